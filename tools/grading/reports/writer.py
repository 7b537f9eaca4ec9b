"""Write grades.csv, the feedback pages and the files to upload, from the gradebook."""

from collections.abc import Container, Iterator
from pathlib import Path

from tools.grading.platforms.upload import fill_roster, find_column, find_maximum
from tools.grading.reports import feedback, spreadsheet
from tools.grading.reports.markup import format_points
from tools.grading.review.records import Cohort, load_cohorts
from tools.grading.storage.database import Gradebook
from tools.grading.storage.files import (
    make_file_name,
    read_saved_option,
    write_atomically,
)


def _format_upload(cohort: Cohort) -> bytes:
    submitted = [record for record in cohort.records if record.attempts]
    if not cohort.roster:
        rows = [
            [r.name, r.student_id, format_points(r.total if r.is_final else None)]
            for r in submitted
        ]
        return spreadsheet.format_table([["student", "id", cohort.assignment], *rows])
    column = find_column(cohort.roster, cohort.assignment, cohort.settings.column, True)
    totals = {r.key: (r.total, r.out_of) if r.is_final else None for r in submitted}
    return fill_roster(cohort.roster, column, totals)


def _list_uploads(
    directory: Path, cohorts: list[Cohort]
) -> Iterator[tuple[Path, Cohort]]:
    """Yield each cohort's CSV path. An earlier term's is in a subdirectory."""

    released_term = read_saved_option(directory, "term")

    def rank_cohort(cohort: Cohort) -> tuple[bool, int]:
        first_id = min(s.id for record in cohort.records for s in record.attempts)
        return cohort.term == released_term, first_id

    current = {cohort.assignment: cohort for cohort in sorted(cohorts, key=rank_cohort)}
    for cohort in cohorts:
        if cohort.assignment:
            is_current = current[cohort.assignment] is cohort
            subdirectory = "" if is_current else make_file_name(cohort.term)
            path = directory / "upload" / subdirectory / f"{cohort.assignment}.csv"
            yield path, cohort


def write_reports(
    gradebook: Gradebook, marked_attempt_id: int | None = None
) -> list[Cohort]:
    """Bring the reports up to date, or only those that one attempt's marks affect."""
    directory = gradebook.directory
    with gradebook.lock():  # or a slower process could overwrite newer reports
        cohorts = load_cohorts(gradebook)
        records = [record for cohort in cohorts for record in cohort.records]
        affected = {
            id(record)
            for record in records
            if marked_attempt_id in (None, record.counted and record.counted.id)
        }
        write_atomically(directory / "grades.csv", spreadsheet.format_grades(records))
        for path, cohort in _list_uploads(directory, cohorts):
            if affected.intersection(map(id, cohort.records)):
                write_atomically(path, _format_upload(cohort))
                archive = feedback.build_feedback_archive(cohort.records)
                write_atomically(path.with_name(f"{path.stem}-feedback.zip"), archive)
        pages = feedback.group_pages(records)
        for path in directory.glob("feedback/*.html"):
            if path.name not in pages:
                path.unlink()
        for name, group in pages.items():
            if affected.intersection(map(id, group)):
                page = feedback.render_feedback(group)
                write_atomically(directory / "feedback" / name, page)
    return cohorts


def print_line(text: str) -> None:
    """Print without the control characters that a student's file name may hold."""
    print("".join(filter(str.isprintable, text)), flush=True)


def print_summary(
    directory: Path,
    cohorts: list[Cohort],
    offerings: Container[tuple[str, str]] | None = None,
) -> None:
    """List the marks that are not final, and name the files that were written.

    `offerings` holds the terms and assignments to list, or is None for all.
    """
    paths = {id(cohort): path for path, cohort in _list_uploads(directory, cohorts)}
    for cohort in cohorts:
        if offerings is not None and (cohort.term, cohort.assignment) not in offerings:
            continue
        pending = [record for record in cohort.records if not record.is_final]
        final_count = len(cohort.records) - len(pending)
        title = f"{cohort.assignment or 'Unknown assignment'}, {cohort.term}"
        print_line(f"{title}: {final_count} final, {len(pending)} not final.")
        for record in pending:
            print_line(f"  {record.name}: {record.status}")
        if id(cohort) in paths:
            path, column = paths[id(cohort)], _describe_column(cohort)
            print_line(f"  The final marks are in {path}{column}.")
    print(
        f"Wrote {directory / 'grades.csv'} and the pages in {directory / 'feedback'}."
    )


def _describe_column(cohort: Cohort) -> str:
    if not cohort.roster:
        return ""
    column = find_column(cohort.roster, cohort.assignment, cohort.settings.column, True)
    maximum = find_maximum(cohort.roster, column)
    scale = f"out of {maximum:g}" if maximum else "as in grades.csv"
    return f", column {column.heading!r}, {scale}"

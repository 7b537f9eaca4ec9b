"""Store a download's attempts, and run those without a current result."""

import traceback
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from tools.grading import GradingError
from tools.grading.execution.cache import invalidate_results, load_outdated_submissions
from tools.grading.execution.runner import run_submission
from tools.grading.execution.session import Limits
from tools.grading.execution.verification import verify_sandbox
from tools.grading.notebooks import Submission
from tools.grading.platforms.archives import ArchiveError
from tools.grading.platforms.download import DownloadReader
from tools.grading.platforms.placement import (
    Offering,
    find_expected_offerings,
    place_submissions,
)
from tools.grading.platforms.roster import MAX_ROSTER_BYTES, parse_roster
from tools.grading.platforms.upload import find_column, find_maximum
from tools.grading.reports.writer import print_line, print_summary, write_reports
from tools.grading.review.identity import validate_roster
from tools.grading.sources import read_assignments
from tools.grading.storage.database import Gradebook
from tools.grading.storage.directory import open_gradebook
from tools.grading.storage.files import (
    get_attempt_path,
    read_saved_option,
    write_atomically,
)
from tools.grading.storage.secret import Secret, load_secret


@dataclass(frozen=True)
class GradeOptions:
    submissions_path: Path
    sources_directory: Path
    grades_directory: Path
    roster_path: Path | None
    assignment: str
    column: str
    due: datetime | None
    limits: Limits
    job_count: int


def grade_download(options: GradeOptions) -> None:
    """All paths must be absolute, because the working directory changes meanwhile."""
    directory = options.grades_directory
    if directory.is_relative_to(options.submissions_path):
        raise GradingError(
            f"{directory} must not be inside the submissions' directory."
        )
    sources, secret = (
        read_assignments(options.sources_directory),
        load_secret(directory),
    )
    if options.assignment not in ("", *sources):
        raise GradingError(f"ASSIGNMENT must be one of {', '.join(sources)}.")
    if options.limits.is_sandboxed:
        source_paths = [options.sources_directory / f"{name}.ipynb" for name in sources]
        verify_sandbox(directory, [source_paths[0], options.submissions_path])
    else:
        print("There is no sandbox: students' code can do whatever you can.")

    def store_file(digest: str, data: bytes) -> None:
        write_atomically(get_attempt_path(directory, digest), data)

    roster_data = b""
    if options.roster_path:
        with options.roster_path.open("rb") as file:
            roster_data = file.read(MAX_ROSTER_BYTES + 1)
    roster = parse_roster(roster_data) if options.roster_path else None
    reader = DownloadReader(sources, secret, store_file)
    try:
        platform = roster.platform if roster else ""
        submissions = reader.read_download(options.submissions_path, platform)
    except ArchiveError as error:
        raise GradingError(f"{options.submissions_path}: {error}") from None
    if roster:
        validate_roster([s.attempt.origin.sender for s in submissions], roster)

    with open_gradebook(directory) as gradebook:
        with gradebook.lock():
            last_term = read_saved_option(directory, "term")
            expected = find_expected_offerings(submissions, options.assignment)
            if options.assignment and not expected:
                expected = [(last_term, options.assignment)]
            place_submissions(
                submissions,
                expected,
                gradebook.load_attempts(),
                last_term,
                bool(options.assignment),
            )
            offerings = {(s.attempt.term, s.attempt.assignment) for s in submissions}
            expected = expected or [offering for offering in offerings if offering[1]]
            _save_settings(gradebook, expected, options, roster_data)
            run = gradebook.get_next_run()
            by_id = {gradebook.add_attempt(s.attempt, run): s for s in submissions}
            by_id = (
                load_outdated_submissions(gradebook, offerings, sources, secret) | by_id
            )
            cache_keys = invalidate_results(gradebook, by_id, options.limits)
        write_reports(gradebook)  # if this run is killed, no old mark may look final
        valid_count = sum(not s.attempt.problem for s in by_id.values())
        print(f"{len(cache_keys)} to run, {valid_count - len(cache_keys)} unchanged.")
        try:
            _run_submissions(gradebook, by_id, cache_keys, secret, options)
        finally:
            cohorts = write_reports(gradebook)
    print_summary(directory, cohorts, offerings)


def _save_settings(
    gradebook: Gradebook,
    offerings: list[Offering],
    options: GradeOptions,
    roster_data: bytes,
) -> None:
    """Store the roster, column and deadline, keeping any that this run leaves out."""
    assignment_count = len({assignment for _, assignment in offerings})
    if options.column and assignment_count > 1:
        raise GradingError(
            "The download has several assignments. Name one as ASSIGNMENT."
        )
    for term, assignment in offerings:
        old = gradebook.load_settings(term, assignment)
        settings = replace(
            old, roster=roster_data or old.roster, due=options.due or old.due
        )
        if settings.roster:
            roster = parse_roster(settings.roster)
            name = options.column or old.column * (old.column in roster.rows[0])
            column = find_column(roster, assignment, name, assignment_count == 1)
            if not name and roster.platform != "moodle":  # whose column is always Grade
                _validate_unused_column(gradebook, term, assignment, column.heading)
            find_maximum(roster, column)  # raises now, and not after the grading
            settings = replace(settings, column=column.heading)
        elif options.column:
            raise GradingError("COLUMN names a column of the roster. Pass ROSTER too.")
        gradebook.save_settings(term, assignment, settings)


def _validate_unused_column(
    gradebook: Gradebook, term: str, assignment: str, heading: str
) -> None:
    """Raise if the column is another assignment's, as it is in an outdated export."""
    others = {s.attempt.assignment for s in gradebook.load_attempts()} - {assignment}
    for other in sorted(others):
        if gradebook.load_settings(term, other).column == heading:
            raise GradingError(
                f"The roster's column {heading!r} holds the marks of {other}. Export "
                f"the gradebook with a column for {assignment}, or name one as COLUMN."
            )


def _run_submissions(
    gradebook: Gradebook,
    by_id: dict[int, Submission],
    cache_keys: dict[int, str],
    secret: Secret,
    options: GradeOptions,
) -> None:
    """Run the submissions whose ids are in `cache_keys`."""
    limits = options.limits
    with ThreadPoolExecutor(options.job_count) as pool:
        try:
            futures = {
                pool.submit(run_submission, by_id[id_], secret, limits): id_
                for id_ in cache_keys
            }
            for count, future in enumerate(as_completed(futures), 1):
                attempt_id = futures.pop(future)
                try:
                    result, steps = future.result()
                except Exception as error:  # in a source, for example; the others go on
                    traceback.print_exception(error)
                    outcome = f"grader error: {type(error).__name__}"
                    gradebook.save_grader_error(attempt_id, outcome)
                else:
                    gradebook.save_result(
                        attempt_id, result, steps, cache_keys[attempt_id]
                    )
                    outcome = "; ".join(result.notes) or "graded"
                attempt = by_id[attempt_id].attempt
                label = f"{attempt.origin.sender.name} {attempt.assignment}"
                print_line(f"[{count}/{len(cache_keys)}] {label}: {outcome}")
        finally:
            limits.cancelled.set()
            pool.shutdown(cancel_futures=True)

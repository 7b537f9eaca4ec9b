"""Migrate a grades directory of format 1, which kept its marks in nbgrader's gradebook.

The old files are first moved into a backup, and the new database is then built from
that backup and renamed into place. An interrupted migration therefore resumes.
"""

import ast
import json
import re
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path, PureWindowsPath
from typing import Any

import nbformat

from tools.grading import GradingError
from tools.grading.execution.tasks import build_tasks
from tools.grading.models import Attempt, Cell, Mark, Result, Step, hash_answers
from tools.grading.notebooks import find_typed_id
from tools.grading.platforms.layouts import choose_parser, separate_loose_file
from tools.grading.sources import get_cell_kind, get_cell_name
from tools.grading.storage.database import Gradebook
from tools.grading.storage.files import make_slug, read_saved_option

BACKUP_NAME = "backup-format-1"
MOVED_NAMES = ["grades.csv", "feedback", "results", "autograded", "source"]
MOVED_NAMES += ["nbgrader_config.py", "gradebook.db-journal", "gradebook.db"]
COPIED_NAMES = ["secret", "secret-stamp", "term", "sources"]
GUIDE_PREFIX = "> **Model answer, which students do not see.** "
CELL_QUERY = """
SELECT base_cell.name AS cell, {columns} FROM {table} AS entry
JOIN base_cell ON base_cell.id = entry.cell_id
JOIN submitted_notebook ON submitted_notebook.id = entry.notebook_id
JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id
JOIN assignment ON assignment.id = submitted_assignment.assignment_id
WHERE submitted_assignment.student_id = ? AND assignment.name = ?
"""
GRADE_COLUMNS = "auto_score, manual_score, extra_credit, needs_manual_grade"
# The order of attempts: a dropped row is older than the one that replaced it.
RECOVERED_RUN, GRADED_RUN, PROBLEM_RUN = 1, 2, 3

type Row = dict[str, Any]  # one file of results/


def is_format_1(directory: Path) -> bool:
    names = ["gradebook.db", "autograded", BACKUP_NAME]
    return any((directory / name).exists() for name in names)


def migrate_format_1(directory: Path, database_path: Path) -> None:
    backup = directory / BACKUP_NAME
    if not any((parent / "gradebook.db").exists() for parent in (directory, backup)):
        raise GradingError(
            f"{directory / 'gradebook.db'} is missing, and with it the marks. "
            "Restore it from your backup."
        )
    backup.mkdir(exist_ok=True)
    for name in COPIED_NAMES + MOVED_NAMES:
        if (directory / name).exists():
            transfer = shutil.copy2 if name in COPIED_NAMES else shutil.move
            transfer(directory / name, backup / name)

    temporary_path = directory / ".partial.db"
    for path in directory.glob(f"{temporary_path.name}*"):
        path.unlink()
    with (
        closing(sqlite3.connect(backup / "gradebook.db")) as old_database,
        closing(Gradebook(temporary_path)) as gradebook,
        gradebook.lock(),
    ):
        old_database.row_factory = sqlite3.Row
        _import_backup(backup, old_database, gradebook)
    temporary_path.replace(database_path)
    print(f"Migrated {directory} to format 2. The old files are in {backup}.")


def _import_backup(
    backup: Path, old_database: sqlite3.Connection, gradebook: Gradebook
) -> None:
    rows = [json.loads(p.read_bytes()) for p in sorted(backup.glob("results/*.json"))]
    graded_rows = {
        (make_slug(row["student_id"]), row["assignment"]): row
        for row in rows
        if not row["problem"]
    }
    rows_by_name = {(row["student"], row["assignment"]): row for row in rows}
    names = dict(map(tuple, old_database.execute("SELECT id, last_name FROM student")))
    entries = defaultdict(list)
    for row in rows:
        entries[row["assignment"]].append(_get_entry_name(row))
    # Only a download's names together show where Blackboard's usernames begin.
    parsers = {name: choose_parser(group) for name, group in entries.items()}

    def make_attempt(row: Row, label: str) -> Attempt:
        assignment, entry = row["assignment"], _get_entry_name(row)
        origin = (parsers.get(assignment) or choose_parser([entry]))(entry)
        file_name = PureWindowsPath(row["path"]).name
        return Attempt(origin, file_name, f"format-1 {label}", assignment=assignment)

    terms = {}
    # A notebook can outlive its row, which a later file of the same name overwrote.
    for path in sorted(backup.glob("autograded/*/*/*.ipynb")):
        slug, assignment = path.parts[-3], path.stem
        row = graded_rows.get((slug, assignment)) or {
            "student": names[slug],
            "assignment": assignment,
            "path": rows_by_name.get((names[slug], assignment), {}).get("path", ""),
            "notes": ["recovered: format 1 had dropped this row"],
            "tasks": [],
        }
        attempt = make_attempt(row, f"{slug} {assignment}")
        run = GRADED_RUN if (slug, assignment) in graded_rows else RECOVERED_RUN
        _import_notebook(path, row, attempt, run, old_database, gradebook)
        terms[row["student"], assignment] = attempt.term
    last_term = read_saved_option(backup, "term")
    for row in rows:
        if row["problem"]:
            attempt = make_attempt(row, f"{row['assignment']} problem")
            attempt.term = terms.get((row["student"], row["assignment"]), last_term)
            attempt.problem = row["problem"]
            gradebook.add_attempt(attempt, PROBLEM_RUN)


def _get_entry_name(row: Row) -> str:
    """Return the name of the row's loose file, or of its directory with a slash."""
    path = PureWindowsPath(row["path"])  # which accepts both kinds of separator
    is_loose = path.stem == row["student"] != path.parent.name and bool(path.suffix)
    return path.name if is_loose else f"{row['student']}/"


def _read_steps(path: Path, row: Row) -> tuple[list[Step], dict[str, str]]:
    """Return the cells of a notebook that Formgrader showed, and its marking guides."""
    # Markdown was stored with spaces inside its tags, so prefer the row's own copy.
    answers = {task["cells"]: task["answer"] for task in row["tasks"]}
    steps: list[Step] = []
    guides = {}
    for cell in nbformat.read(path, as_version=4).cells:
        name, kind, source = get_cell_name(cell), get_cell_kind(cell), cell.source
        if steps and steps[-1].kind == "written" and source.startswith(GUIDE_PREFIX):
            guide = re.sub("(?m)^> ?", "", source.removeprefix(GUIDE_PREFIX))
            guides[steps[-1].cell.name] = guide
            continue
        if kind == "written":
            source = answers.get(name, source)
        step = Step(kind, Cell(name, cell.cell_type, source), has_run=True)
        for output in cell.get("outputs", []):
            step.text += output.get("text", "")
            step.images += output.get("data", {}).values()
        steps.append(step)
    return steps, guides


def _import_notebook(
    path: Path,
    row: Row,
    attempt: Attempt,
    run: int,
    old_database: sqlite3.Connection,
    gradebook: Gradebook,
) -> None:
    """Complete `attempt` from its notebook, and store it with its result and marks."""

    def select_by_cell(table: str, columns: str) -> dict[str, sqlite3.Row]:
        query = CELL_QUERY.format(table=table, columns=columns)
        entries = old_database.execute(query, (path.parts[-3], path.stem))
        return {entry["cell"]: entry for entry in entries}

    steps, guides = _read_steps(path, row)
    given_code = "\n".join(step.cell.source for step in steps if step.kind == "given")
    attempt.term = ast.literal_eval(re.findall("(?m)^TERM = (.*)", given_code)[0])
    attempt.typed_id = find_typed_id([s.cell for s in steps if s.kind == "identity"])
    attempt.notes = row["notes"]
    answers = (step.cell for step in steps if step.kind in ("answer", "written"))
    separate_loose_file(attempt, hash_answers(answers), gradebook.load_attempts())
    attempt_id = gradebook.add_attempt(attempt, run)

    max_score = "(SELECT max_score FROM grade_cells WHERE id = cell_id) AS max_score"
    grades = select_by_cell("grade", f"{GRADE_COLUMNS}, {max_score}")
    comments = select_by_cell("comment", "manual_comment")
    old_tasks = {task["name"]: task for task in row["tasks"]}
    tasks = build_tasks(steps, {k: v["max_score"] for k, v in grades.items()}, guides)
    for task in tasks:
        grade, old_task = grades[task.name], old_tasks.get(task.name, {})
        task.hint, task.errors = old_task.get("hint", ""), old_task.get("errors", "")
        if not task.is_written:
            task.points = grade["auto_score"]
        points = grade["manual_score"]
        if grade["extra_credit"]:
            base = grade["auto_score"] if points is None else points
            points = (base or 0) + grade["extra_credit"]
        texts = [comments[c.name][1] for c in task.answers if c.name in comments]
        comment = "\n".join(filter(None, texts))
        if points is not None or comment:
            needs_review = bool(grade["needs_manual_grade"])
            gradebook.add_mark(
                Mark(attempt_id, task.name, points, comment, needs_review)
            )
    gradebook.save_result(attempt_id, Result(tasks, notes=[]), steps, cache_key=None)

"""Format grades.csv."""

import csv
import io
from collections.abc import Iterable

from tools.grading.reports.markup import format_points
from tools.grading.review.record import Record

LATENESS = {True: "yes", False: "no", None: ""}


def _escape_formula(value: str) -> str:
    return f"'{value}" if value.lstrip().startswith(tuple("=+-@")) else value


def format_table(rows: Iterable[list[str]]) -> bytes:
    """Return CSV that Excel recognises as UTF-8, and in which no field is a formula."""
    file = io.StringIO()
    csv.writer(file).writerows(map(_escape_formula, row) for row in rows)
    return file.getvalue().encode("utf-8-sig")


def format_grades(records: list[Record]) -> bytes:
    task_count = max((len(record.scores) for record in records), default=0)
    tasks = [f"task {number}" for number in range(1, task_count + 1)]
    rows = [
        [
            "student",
            "id",
            "assignment",
            *tasks,
            "total",
            "out of",
            "status",
            "term",
            "late",
        ]
    ]
    for record in records:
        points = [score.points for score in record.scores]
        points += [None] * (task_count - len(points))
        points += [record.total, record.out_of] if record.scores else [None, None]
        names = [record.name, record.student_id, record.assignment]
        details = [record.status, record.term, LATENESS[record.is_late]]
        rows.append([*names, *map(format_points, points), *details])
    return format_table(rows)

"""Fill the marks into a roster, leaving every other field as it was."""

import csv
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass

from tools.grading import GradingError
from tools.grading.platforms.roster import Roster, compress_text

NUMBER = r"\d+(?:[.,]\d+)?"
# The headings of columns that accept marks. Blackboard's totals say "up to".
MARK_HEADINGS = {
    "canvas": r"(?P<title>.*) \(\d+\)",
    "moodle": r"(?P<title>Grade)",
    "blackboard": rf"(?P<title>.*?) *\[Total Pts: (?P<maximum>{NUMBER}).*\] *\|\d+",
    "brightspace": (
        rf"(?P<title>.*) Points Grade(?: <.*?MaxPoints:(?P<maximum>{NUMBER}).*>)?"
    ),
}


@dataclass(frozen=True)
class Column:
    index: int  # one past the last column if it has to be added
    heading: str


def _match_heading(roster: Roster, heading: str) -> re.Match[str] | None:
    pattern = MARK_HEADINGS.get(roster.platform)
    return re.fullmatch(pattern, heading.strip(), re.I) if pattern else None


def find_column(roster: Roster, assignment: str, name: str, is_only: bool) -> Column:
    """Return the column called `name`, or else the only one that can be `assignment`'s.

    `is_only` says that no other assignment is being graded with this roster.
    """
    columns = [Column(index, heading) for index, heading in enumerate(roster.rows[0])]
    titles = {
        column: match["title"]
        for column in columns
        if (match := _match_heading(roster, column.heading))
    }
    if not roster.platform:
        titles = {column: column.heading for column in columns}
    target = compress_text(name or assignment)
    matches = [c for c in titles if compress_text(c.heading) == target]
    matches = matches or [c for c in titles if compress_text(titles[c]) == target]
    if not matches and not roster.platform:
        return Column(len(columns), name or assignment)
    if not matches and not name and is_only:
        matches = list(titles)
    if len(matches) == 1:
        return matches[0]
    listing = "".join(f"\n  {column.heading}" for column in matches or titles)
    if not listing:
        raise GradingError(
            f"The roster has no column for marks. Create the assignment in "
            f"{roster.platform.title()}, and export the gradebook again."
        )
    cause = f"It is ambiguous which column of the roster is for {assignment}."
    if name:
        cause = f"COLUMN={name!r} does not name exactly one column of the roster."
    if not is_only:
        cause += " The download has several assignments, so name one as ASSIGNMENT."
    raise GradingError(f"{cause} Pass one of these as COLUMN (--column):{listing}")


def _find_maximum_text(roster: Roster, column: Column) -> str:
    header, match = roster.rows[0], _match_heading(roster, column.heading)
    if roster.platform == "canvas":
        rows = [r for r in roster.rows if "pointspossible" in map(compress_text, r)]
        return rows[0][column.index] if rows else ""
    headings = list(map(compress_text, header))
    if roster.platform == "moodle" and "maximumgrade" in headings:
        return roster.rows[roster.students[0].row_index][headings.index("maximumgrade")]
    return match.groupdict().get("maximum") or "" if match else ""


def find_maximum(roster: Roster, column: Column) -> float | None:
    """Return the points that the platform gives for full marks, if the roster says."""
    text = _find_maximum_text(roster, column).strip()
    if text and not re.fullmatch(NUMBER, text):
        raise GradingError(
            f"The roster gives {text!r} as the maximum points of {column.heading!r}, "
            "which is not a plain number. Export the roster again."
        )
    return float(text.replace(",", ".") or 0) or None


def fill_roster(
    roster: Roster, column: Column, totals: Mapping[str, tuple[float, float] | None]
) -> bytes:
    """Return the roster with each student key's (total, out of) in `column`.

    A total of None empties the field. Totals are scaled to the column's maximum.
    """
    rows = [list(row) for row in roster.rows]
    if column.index == len(rows[0]):
        rows = [[*row, ""] for row in rows]
        rows[0][-1] = column.heading
    maximum = find_maximum(roster, column)
    separator = "," if "," in _find_maximum_text(roster, column) else "."
    for student in roster.students:
        if student.key not in totals:
            continue
        text = ""
        if entry := totals[student.key]:
            total, out_of = entry
            scaled = total * maximum / out_of if maximum and out_of else total
            text = f"{round(scaled, 2):g}".replace(".", separator)
        rows[student.row_index][column.index] = text
    file = io.StringIO()
    writer = csv.writer(
        file, delimiter=roster.delimiter, lineterminator=roster.line_terminator
    )
    writer.writerows(row for row in rows if any(row))
    return file.getvalue().encode(roster.encoding)

"""Read a platform's gradebook export, or a plain class list."""

import csv
import io
import json
import re
import unicodedata
from dataclasses import dataclass

from banditlib.homework import normalize_id
from tools.grading import GradingError

MAX_ROSTER_BYTES = 10_000_000
MAX_TITLE_ROW_COUNT = 20
# Headings are compared by their letters and digits. Earlier ones take precedence.
ID_HEADINGS = ["sisuserid", "studentid", "studentnumber", "studentno", "idnumber"]
ID_HEADINGS += ["orgdefinedid", "id", "userid", "username", "sisloginid", "login"]
EMAIL_HEADINGS = ["emailaddress", "email"]
NAME_HEADINGS = ["fullname", "studentname", "name", "student"]
FIRST_NAME_HEADINGS = ["firstname", "givenname", "forename"]
LAST_NAME_HEADINGS = ["lastname", "surname", "familyname"]
IDENTITY_HEADINGS = {*ID_HEADINGS, *EMAIL_HEADINGS, *NAME_HEADINGS, *LAST_NAME_HEADINGS}
IDENTITY_HEADINGS.add("identifier")  # the only one in Moodle's anonymous worksheet
# The column that holds the account named in the platform's download.
ACCOUNT_HEADINGS = {"canvas": "id", "moodle": "identifier", "blackboard": "username"}
NUMBER_FORMAT = re.compile(r"\d+([.,]\d+)?E\+\d+|\d+[.,]0+|\d{1,3}(,\d{3})+", re.I)


@dataclass(frozen=True)
class Student:
    key: str
    name: str
    ids: tuple[str, ...]  # the institution's ids as written, the principal one first
    emails: tuple[str, ...]
    row_index: int
    is_late: bool | None

    @property
    def aliases(self) -> set[str]:
        """Each normalised id by which this student may be known."""
        local_parts = [email.partition("@")[0] for email in self.emails]
        return set(map(normalize_id, [*self.ids, *self.emails, *local_parts]))


@dataclass
class Roster:
    platform: str  # empty for a plain class list
    rows: list[list[str]]  # from the header on, each as long as the header
    delimiter: str
    encoding: str
    line_terminator: str
    students: list[Student]


def compress_text(text: str) -> str:
    """Keep only letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def parse_roster(data: bytes) -> Roster:
    if len(data) > MAX_ROSTER_BYTES:
        raise GradingError(f"The roster is over {MAX_ROSTER_BYTES // 10**6} MB.")
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise GradingError(
            "The roster is not UTF-8 or UTF-16 text. Use the platform's own export, or "
            "save the spreadsheet as 'CSV UTF-8'."
        ) from None
    rows, delimiter, header_line = _find_table(text)
    platform = _detect_platform(rows[0])
    line_terminator = "\r\n" if "\r" in text else "\n"
    roster = Roster(platform, rows, delimiter, encoding, line_terminator, [])
    roster.students = _read_students(roster, header_line)
    return roster


def _find_table(text: str) -> tuple[list[list[str]], str, int]:
    """Return the rows from the header on, the delimiter and the header's row number."""
    candidates = []
    for delimiter in ",;\t|":
        file = io.StringIO(text, newline="")
        try:
            rows = list(csv.reader(file, delimiter=delimiter))
        except csv.Error:
            continue
        for index, row in enumerate(rows[:MAX_TITLE_ROW_COUNT]):
            if count := len(IDENTITY_HEADINGS.intersection(map(compress_text, row))):
                candidates.append(((count, len(row), -index), rows[index:], delimiter))
    if not candidates:
        raise GradingError(
            "The roster has no header row that names a column of students. Use "
            "the platform's export in English, as CSV, or head the columns 'Name' and "
            "'ID'."
        )
    (_, width, negated_index), rows, delimiter = max(candidates, key=lambda c: c[0])
    for number, row in enumerate(rows, 1 - negated_index):
        has_open_quote = len(row) < width and any("\n" in field for field in row)
        if any(row[width:]) or has_open_quote:
            raise GradingError(
                f"Row {number} of the roster does not have the header's {width} "
                f"fields. Does a field with {delimiter!r} lack a quotation mark?"
            )
    return [(row + [""] * width)[:width] for row in rows], delimiter, 1 - negated_index


def _detect_platform(header: list[str]) -> str:
    headings = set(map(compress_text, header))
    has_canvas_column = any(re.search(r"\(\d+\)\s*$", heading) for heading in header)
    if {"id", "sisloginid"} <= headings or (
        {"student", "id"} <= headings and has_canvas_column
    ):
        return "canvas"
    if {"identifier", "grade"} <= headings:
        return "moodle"
    if "endoflineindicator" in headings:
        return "brightspace"
    if "username" in headings and any("totalpts" in heading for heading in headings):
        return "blackboard"
    return ""


def _read_students(roster: Roster, header_line: int) -> list[Student]:
    headings = list(map(compress_text, roster.rows[0]))
    for heading in IDENTITY_HEADINGS.intersection(headings):
        if headings.count(heading) > 1:
            raise GradingError(f"The roster has two columns headed {heading!r}.")
    students: dict[str, Student] = {}
    for index, row in enumerate(roster.rows):
        if list(map(compress_text, row)) == headings:
            continue
        # Brightspace puts # before an id, and spreadsheets ' or =", to keep its zeros.
        values = [re.sub(r"""^[#']|^="(.*)"$""", r"\1", field.strip()) for field in row]
        fields = dict(zip(headings, values, strict=True))
        for heading in set(ID_HEADINGS).intersection(headings):
            if NUMBER_FORMAT.fullmatch(fields[heading]):
                raise GradingError(
                    f"Row {header_line + index} of the roster has the id "
                    f"{fields[heading]!r}, which a spreadsheet has reformatted as a "
                    "number. Export the roster again, and use it without saving it."
                )
        if not (student := _read_student(roster.platform, fields, index)):
            continue
        if first := students.get(student.key):
            raise GradingError(
                f"Rows {header_line + first.row_index} and {header_line + index} of "
                f"the roster are both for {student.key.partition(':')[2]!r}. "
                "Remove one."
            )
        students[student.key] = student
    if not students:
        raise GradingError("The roster has a header row but no students.")
    return list(students.values())


def _read_student(platform: str, fields: dict[str, str], index: int) -> Student | None:
    def select_values(headings: list[str]) -> tuple[str, ...]:
        return tuple(filter(None, map(fields.get, headings)))

    # Canvas's own user id is not one that a student knows.
    ids = select_values([h for h in ID_HEADINGS if (platform, h) != ("canvas", "id")])
    emails = select_values(EMAIL_HEADINGS)
    first, last = select_values(FIRST_NAME_HEADINGS), select_values(LAST_NAME_HEADINGS)
    full = select_values(NAME_HEADINGS)
    name = " ".join(
        first[:1] + last[:1] if first and last else first[:1] + full[:1] + last[:1]
    )
    if platform in ACCOUNT_HEADINGS:
        account = fields[ACCOUNT_HEADINGS[platform]]
        account = re.sub(r"\D", "", account) if platform == "moodle" else account
    else:
        account = next(iter(ids + emails), name)
    if not account:  # such as Canvas's row of possible points
        return None
    scheme = platform if platform in ACCOUNT_HEADINGS else "roster"
    is_late = None
    # A worksheet that was exported before the work arrived cannot say.
    status = fields.get("status", "").lower()
    if platform == "moodle" and status and not status.startswith("no submission"):
        is_late = bool(re.search(r"\blate\b", status))
    key = f"{scheme}:{normalize_id(account)}"
    name = unicodedata.normalize("NFC", " ".join(name.split())) or account
    return Student(key, name, ids, emails, index, is_late)

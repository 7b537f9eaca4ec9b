"""Rosters as platforms export them and as spreadsheets save them again."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.grading import GradingError
from tools.grading.models import Sender
from tools.grading.platforms.roster import parse_roster
from tools.grading.platforms.upload import fill_roster, find_column
from tools.grading.review.identity import match_senders

ROWS = [
    ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Homework (77)"],
    ["    Points Possible", "", "", "", "", "10.00"],
    ["Un, Étudiant", "11", "00101", "u1", "A; B", ""],
    ["Two, Student", "12", "00102", "u2", "A", "Needs Grading"],
]
TOTALS = {"canvas:11": (17.5, 20), "canvas:12": None}


def format_rows(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def fill_rows(data):
    roster = parse_roster(data)
    output = fill_roster(roster, find_column(roster, "01", "", is_only=True), TOTALS)
    file = io.StringIO(output.decode(roster.encoding), newline="")
    return list(csv.reader(file, delimiter=roster.delimiter))


@given(
    delimiter=st.sampled_from(",;\t"),
    lineterminator=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from(["", "sep=;\n", "Class list, spring\n\n"]),
    change_case=st.sampled_from([str, str.upper, str.lower]),
    order=st.permutations(range(6)),
    section=st.text(
        st.characters(codec="utf-8", exclude_categories=["Cc"]), max_size=9
    ),
)
def test_saved_roster_changes_only_in_the_column_of_marks(
    encoding, title, change_case, order, section, **dialect
):
    def arrange_rows(marks):
        students = [
            [*row[:4], section, mark] for row, mark in zip(ROWS[2:], marks, strict=True)
        ]
        rows = [list(map(change_case, ROWS[0])), ROWS[1], *students]
        return [[row[index] for index in order] for row in rows]

    text = title + format_rows(
        [*arrange_rows(["", "Needs Grading"]), [""] * 6], **dialect
    )
    assert fill_rows(text.encode(encoding)) == arrange_rows(["8.75", ""])


def test_decimal_comma_is_kept():
    text = format_rows(ROWS, delimiter=";").replace("10.00", "10,00")
    assert fill_rows(text.encode())[2][-1] == "8,75"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (format_rows(ROWS).encode("cp1252"), "CSV UTF-8"),
        (b"PK\x03\x04\x14\x00\x06\x00\xdf", "CSV UTF-8"),
        (format_rows(ROWS[1:]).encode(), "no header row"),
        (b"", "no header row"),
        (format_rows(ROWS[:2]).encode(), "no students"),
        (format_rows([*ROWS, ROWS[2]]).encode(), "Rows 3 and 5 .* both for '11'"),
        (format_rows(ROWS).replace("00102", "2.03E+11").encode(), "Row 4 .*2.03E"),
        (format_rows(ROWS).replace(",12,", ",12.0,").encode(), "Row 4 .*12.0"),
        (format_rows(ROWS).replace('"Two, Student"', "Two, Student").encode(), "Row 4"),
        (b'Name,ID\n"Student One,1\nStudent Two,2\n', "Row 2 .*quotation mark"),
        (b"ID,Name,id\n1,Student One,2\n", "two columns"),
        (format_rows([row[:5] for row in ROWS]).encode(), "no column for marks"),
        (format_rows(ROWS).replace("10.00", "#REF!").encode(), "maximum points"),
        (bytes(10_000_001), "over 10 MB"),
    ],
    ids=range(14),
)
def test_unusable_roster_names_the_cause(data, message):
    with pytest.raises(GradingError, match=message):
        fill_rows(data)


def test_column_is_found_by_title_or_by_assignment_name():
    rows = [[*ROWS[0], "Homework 10 (78)", "01 Averages (79)"], *ROWS[1:]]
    roster = parse_roster(format_rows(rows).encode())
    assert find_column(roster, "01-averages", "", is_only=False).index == 7
    assert find_column(roster, "02", "homework", is_only=True).index == 5
    assert find_column(roster, "02", "Homework 10 (78)", is_only=True).index == 6
    for name in ("", "Home", "Section"):
        with pytest.raises(GradingError, match="Pass one of these as COLUMN"):
            find_column(roster, "02", name, is_only=True)


@pytest.mark.parametrize(
    ("senders", "expected"),
    [
        ([("canvas", "7", "unetudiant")], ["roster:101"]),
        ([("canvas", "101", "somebody")], [None]),  # not the institution's id
        (
            [("moodle", "7", "Student Two"), ("moodle", "8", "Student Two")],
            [None, None],
        ),
        (
            [("blackboard", "u2", "u2"), ("directory", "x", "late 102")],
            ["roster:102"] * 2,
        ),
        ([("blackboard", "u2", "u2"), ("file", "102", "102")], ["roster:102", None]),
        ([("file", "x", "work_102")], [None]),
        ([("directory", "x", "101 and 102")], [None]),
        ([("directory", "x", "Un Visitor")], [None]),  # a word that is a username
        ([("brightspace", "7", "Un Visitor")], [None]),
        ([("brightspace", "7", "un Étudiant Un")], ["roster:101"]),
    ],
)
def test_sender_matches_class_list_only_without_doubt(senders, expected):
    text = (
        "Surname,First name,ID,Email\n"
        "Un,Étudiant,101,un@example.org\nTwo,Student,102,u2@example.org"
    )
    senders = [Sender(*fields) for fields in senders]
    matches = match_senders(senders, parse_roster(text.encode()))
    assert [
        (s.key in matches and matches[s.key].key) or None for s in senders
    ] == expected


def test_canvas_export_with_split_names_is_filled():
    rows = [["LastName", "FirstName", *ROWS[0][1:]]]
    rows += [[*row[0].partition(", ")[::2], *row[1:]] for row in ROWS[1:]]
    assert [row[6:] for row in fill_rows(format_rows(rows).encode())[2:]] == [
        ["8.75"],
        [""],
    ]


def test_anonymous_moodle_worksheet_is_read_without_guessing_lateness():
    roster = parse_roster(
        b"Identifier,Status,Grade,Maximum Grade\n"
        b"Participant 21,Submitted for grading,,20\n"
        b"Participant 22,No submission,,20\n"
    )
    assert [(student.key, student.is_late) for student in roster.students] == [
        ("moodle:21", False),
        ("moodle:22", None),
    ]

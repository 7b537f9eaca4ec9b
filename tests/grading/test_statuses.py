"""One messy class in a directory: what each kind of submission is reported as."""

import json
import unicodedata

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from tests.grading.course import (
    FILE,
    NAME,
    SECRET,
    TERM,
    WRONG,
    Course,
    make_notebook,
    make_zip,
)

PLACEHOLDER = "YOUR ANSWER HERE"
UNMARKED = "needs marking: task 3"


def change_course(notebook, **changes):
    notebook["metadata"]["course"].update(changes)
    return notebook


def take_snapshot(root):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in root.rglob("*")
    }


def list_points(row):
    return [row[f"task {number}"] for number in (1, 2, 3)]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("class") / "it's a course")
    unnamed = make_notebook("stripped")
    for cell in unnamed["cells"]:
        cell["metadata"] = {}
    below = [("essay", new_markdown_cell(text)) for text in ("", "It is $x + x$.")]
    decomposed = unicodedata.normalize("NFD", "학생 017")  # as macOS stores it
    notebooks = {
        "=SUM(1,2)": make_notebook(
            "=1+1",
            setup="import math",
            double_answer="def double(x): return 0",
            double="",
            essay="<script>alert(1)</script> \ud800",
        ),
        "blank": make_notebook(
            "blank", double_answer="", triple_answer="", essay=PLACEHOLDER
        ),
        "below": make_notebook("below", essay=PLACEHOLDER, added=below),
        "elsewhere": make_notebook(
            "elsewhere",
            essay=PLACEHOLDER,
            added=[("title", new_markdown_cell("Mine."))],
        ),
        "shell": make_notebook(
            "shell", double_answer="!pip install x\ndouble = lambda x: 2 * x"
        ),
        "loop": make_notebook("loop", double_answer="while True: pass"),
        "hidden loop": make_notebook(
            "hidden",
            double_answer="def double(x):\n    while x > 2: pass\n    return 4",
        ),
        "memory": make_notebook(
            "memory", double_answer="x = b'x' * 8 * 10**8\nwhile 1: pass"
        ),
        "crash": make_notebook("crash", double_answer="import os; os._exit(1)"),
        "forged": make_notebook(
            "forged", double_answer="import os; os.write(4, b'[{}]\\n')"
        ),
        "nameless": make_notebook(""),
        "pasted": make_notebook("pasted") | {"metadata": {}},
        "stripped": unnamed,
        "truncated": json.dumps(make_notebook("truncated")).encode()[:900],
        "web page": b"<!DOCTYPE html>",
        "long": make_notebook("long", essay="x" * 500_001),
        "two ids": make_notebook(
            "a", added=[("setup", new_code_cell("STUDENT_ID = 'b'"))]
        ),
        "future": change_course(make_notebook("future"), format=2),
        "other class": change_course(make_notebook("other"), stamp="0" * 16),
        "other term": change_course(make_notebook("term"), term="1999"),
        "other course": change_course(make_notebook("x"), assignment="09-absent"),
        "old version": change_course(make_notebook("old"), source="0" * 16),
    }
    files = {f"{student}/{FILE}": content for student, content in notebooks.items()}
    files |= {
        f"{decomposed}/files/attempt.txt": b"\xef\xbb\xbf"
        + json.dumps(make_notebook("학생 017")).encode(),
        f"{decomposed}/.ipynb_checkpoints/a.ipynb": make_notebook(
            "old", double_answer=WRONG
        ),
        f"{decomposed}/scratch.ipynb": {"cells": [new_code_cell("1 + 1")]},
        "zipped/work.zip": make_zip(
            {"inner.zip": make_zip({FILE: make_notebook("zipped")})}
        ),
        "bad zip/work.zip": b"PK",
        "report only/report.pdf": b"%PDF",
    }
    course.download = course.write_download(files)
    (course.download / "empty").mkdir()
    course.snapshot = take_snapshot(course.download)
    course.grade(course.download, "--seconds", "2", "--megabytes", "600")
    return course


def test_columns_extend_those_of_format_1(course):
    assert ",".join(course.read_row("blank")) == (
        "student,id,assignment,task 1,task 2,task 3,total,out of,status,term,late"
    )
    assert (course.grades / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.mark.parametrize("student", ["학생 017", "zipped", "shell"])
def test_notebook_is_found_and_graded(course, student):
    row = course.read_row(student)
    assert (row["assignment"], row["term"], row["status"]) == (NAME, TERM, UNMARKED)
    assert (list_points(row), row["total"], row["out of"]) == (
        ["6", "4", ""],
        "10",
        "20",
    )


def test_name_that_looks_like_formula_stays_text(course):
    assert course.read_row("'=SUM(1,2)")["id"] == "'=1+1"
    assert "\"'=SUM(1,2)\",'=1+1" in course.read_upload()


def test_edited_check_earns_nothing_and_is_reported(course):
    row = course.read_row("'=SUM(1,2)")
    assert list_points(row)[:2] == ["0", "4"]
    assert row["status"].startswith("edits ignored: read-only cell setup")


def test_blank_scores_zero_with_a_status(course):
    assert list_points(course.read_row("blank")) == ["0", "0", "0"]
    assert course.read_row("blank")["status"].startswith("no test passed")


def test_answer_outside_its_cell_is_queued_and_shown(course):
    assert (
        course.read_outcome("below")
        == course.read_outcome("elsewhere")
        == ("10", UNMARKED)
    )
    assert "It is <span" in course.read_feedback("below")
    assert "Mine." in course.open_page("elsewhere").select_one("#essay").text


@pytest.mark.parametrize(
    ("student", "cause"),
    [
        ("loop", "time limit"),
        ("hidden loop", "time limit"),
        ("memory", "memory limit"),
        ("crash", "crash"),
        ("forged", "crash"),
    ],
)
def test_stopped_cell_costs_only_its_task(course, student, cause):
    assert course.read_outcome(student) == ("4", f"{cause}: task 1; {UNMARKED}")


@pytest.mark.parametrize(
    ("student", "cause"), [("nameless", "no id:"), ("old version", "source changed:")]
)
def test_doubtful_numbers_are_graded_and_held(course, student, cause):
    assert course.read_row(student)["total"] == "10"
    assert course.read_row(student)["status"].startswith(cause)
    assert course.open_page(student).find("button", string="Release the mark")


@pytest.mark.parametrize(
    ("student", "cause"),
    [
        ("pasted", "lost metadata"),
        ("stripped", "lost metadata"),
        ("truncated", "corrupt"),
        ("web page", "corrupt"),
        ("bad zip", "corrupt"),
        ("long", "too large"),
        ("two ids", "several ids"),
        ("report only", "no notebook"),
        ("empty", "no notebook"),
        ("future", "wrong format"),
        ("other class", "other secret"),
        ("other term", "other secret"),
        ("other course", "unknown assignment"),
    ],
)
def test_ungradable_file_gets_its_cause_and_no_zero(course, student, cause):
    row = course.read_row(student)
    assert row["status"].startswith(f"{cause}:")
    assert {*list_points(row), row["total"]} == {""}
    assert cause in course.read_feedback(student)
    assert cause in course.open_page(student).text


def test_submissions_are_not_modified(course):
    assert take_snapshot(course.download) == course.snapshot


def test_feedback_keeps_html_as_text_and_holds_nothing_private(course):
    assert "&lt;script&gt;alert(1)" in course.read_feedback("=SUM(1,2)")
    pages = [path.read_text("utf-8") for path in course.grades.glob("feedback/*")]
    assert len(pages) == len(course.read_rows())
    private = ["hidden_test", "98765", "Marking guide", SECRET.key.decode()]
    for page in [*pages, *course.read_feedback_archive().values()]:
        for text in [*private, "<script", "<link", "src=", "http:", "https:"]:
            assert text not in page

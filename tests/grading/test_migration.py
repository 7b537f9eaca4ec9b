"""A grades directory that commit c3c76a2 wrote opens whole."""

import csv
import json
import shutil

import pytest

from tests.grading.course import GradesDirectory, run_command
from tools.grading import GradingError
from tools.grading.reports.writer import write_reports
from tools.grading.storage import migration
from tools.grading.storage.database import Gradebook
from tools.grading.storage.directory import open_gradebook


def read_files(directory):
    paths = filter(lambda path: path.is_file(), directory.rglob("*"))
    return {path.relative_to(directory): path.read_bytes() for path in paths}


def migrate_directory(grades):
    with open_gradebook(grades) as gradebook:
        write_reports(gradebook)
    return GradesDirectory(grades)


def rename_student(grades, old_name, new_name, suffix="/01-averages.ipynb"):
    """Edit a row to be as format 1 writes it for another directory or file name."""
    for path in grades.glob("results/*.json"):
        if (row := json.loads(path.read_bytes()))["student"] == old_name:
            row.update(student=new_name, path=f"/srv/course/week-2/{new_name}{suffix}")
            path.write_text(json.dumps(row))


@pytest.fixture
def grades(format_1_directory):
    return format_1_directory / "grades"


def test_rows_marks_and_comments_are_kept_with_a_backup(grades):
    before = read_files(grades)
    with (grades / "grades.csv").open(encoding="utf-8-sig") as file:
        old_rows = {row["student"]: row for row in csv.DictReader(file)}
    old_rows["student007"] = old_rows.pop("student007_1007_5007_01-averages")
    directory = migrate_directory(grades)

    assert read_files(grades / migration.BACKUP_NAME) == before
    assert sorted(row["student"] for row in directory.read_rows()) == sorted(old_rows)
    for name in old_rows.keys() - {"Student 003", "Student 004"}:
        expected = old_rows[name] | {"student": name}
        assert {key: directory.read_row(name)[key] for key in expected} == expected
    terms = {
        row["student"] for row in directory.read_rows() if row["term"] != "2027-spring"
    }
    assert terms == {"Student 008"}
    page = directory.read_feedback("Student 001")
    for text in [
        "Why not use the theorem",
        "Nearly.",
        "An event of chance p",
        "<msqrt>",
    ]:
        assert text in page
    assert "Marking guide" not in page
    assert "Très bien." in directory.read_feedback("Étudiant 002")
    marking_page = directory.open_page("Student 001")
    assert "Marking guide" in marking_page.select_one("#growth .guide").text
    assert marking_page.select("#growth img")


def test_work_that_format_1_had_dropped_is_recovered(grades):
    directory = migrate_directory(grades)
    assert directory.read_outcome("Student 003") == ("15", "needs marking: task 6")
    total, status = directory.read_outcome("Student 004")
    assert total == "17"
    assert "file not counted: corrupt" in status
    assert "Half of the argument." in directory.read_feedback("Student 004")


def test_marks_survive_grading_the_same_files_again(format_1_directory, grades):
    before = migrate_directory(
        shutil.copytree(grades, grades.with_name("copy"))
    ).read_rows()
    download = format_1_directory / "week-2"
    for name in ("Student 003", "Student 005", "Student 006", "Student 008"):
        shutil.rmtree(download / name)
    run_command("grade", download, "--grades", grades)
    after = GradesDirectory(grades).read_rows()
    assert [row | {"status": ""} for row in after] == [
        r | {"status": ""} for r in before
    ]
    changed = [row["student"] for row in after if "changed since" in row["status"]]
    assert changed == ["Student 005"]


@pytest.mark.parametrize(
    ("owner", "function", "call_count"),
    [
        (shutil, "move", 0),
        (shutil, "move", 3),
        (shutil, "move", 4),
        (Gradebook, "add_mark", 3),
    ],
)
def test_interrupted_migration_resumes(
    grades, monkeypatch, owner, function, call_count
):
    expected = migrate_directory(
        shutil.copytree(grades, grades.with_name("copy"))
    ).read_rows()
    original, calls = getattr(owner, function), []

    def interrupt_call(*arguments):
        if len(calls) == call_count:
            raise KeyboardInterrupt
        calls.append(arguments)
        return original(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(owner, function, interrupt_call)
        with pytest.raises(KeyboardInterrupt):
            migrate_directory(grades)
    assert migrate_directory(grades).read_rows() == expected


def test_lost_database_is_not_replaced_by_an_empty_or_older_one(grades):
    copy = shutil.copytree(grades, grades.with_name("copy"))
    (copy / "gradebook.db").unlink()
    migrate_directory(grades)
    (grades / "records.db").unlink()
    for directory in (copy, grades):
        with pytest.raises(GradingError, match="Restore it"):
            migrate_directory(directory)
    (grades / "format").write_text("3\n")
    with pytest.raises(GradingError, match="has format '3'"):
        migrate_directory(grades)


@pytest.mark.parametrize(
    ("pattern", "names", "suffix"),
    [
        ("hw_{}_attempt_2027-02-01-09-00-00_work", ["a_1", "b_1"], ".ipynb"),
        ("{}", ["Student A", "student a"], "/work.ipynb"),
    ],
)
def test_students_with_similar_names_keep_separate_rows(grades, pattern, names, suffix):
    for old_name, name in zip(["Student 001", "Étudiant 002"], names, strict=True):
        rename_student(grades, old_name, pattern.format(name), suffix)
    directory = migrate_directory(grades)
    assert list(map(directory.read_outcome, names)) == [("19", "ok"), ("20", "ok")]


def test_recovered_work_does_not_replace_the_row_that_counted(grades):
    rename_student(grades, "Student 005", "Student 004")
    row = migrate_directory(grades).read_row("Student 004")
    assert (row["id"], row["total"]) == ("s1005", "16")

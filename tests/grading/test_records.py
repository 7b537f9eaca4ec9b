"""No attempt or mark is lost, and none goes to another student."""

import json
from unittest.mock import Mock

import pytest

from tests.grading.course import FILE, NAME, RIGHT, WRONG, make_notebook, run_command
from tools.grading.commands import grade

UNMARKED = "needs marking: task 3"


def test_loose_files_of_one_name_get_separate_rows(course):
    course.grade({FILE: make_notebook("s1"), "work.ipynb": make_notebook("s2")})
    course.mark_task(NAME, "9")
    late = (
        make_notebook("s3", double_answer=WRONG),
        make_notebook("s4", double_answer=WRONG),
    )
    course.grade({FILE: late[0], "work.ipynb": late[1]})
    totals = {row["id"]: row["total"] for row in course.read_rows()}
    assert totals == {"s1": "19", "s2": "10", "s3": "4", "s4": "4"}
    assert len(list(course.grades.glob("feedback/*"))) == 4


def test_corrupt_file_leaves_earlier_mark_with_a_status(course):
    course.grade({f"A/{FILE}": make_notebook("s1")})
    course.mark_task("A", "5")
    course.grade({"A/final.ipynb": b"{"})
    total, status = course.read_outcome("A")
    assert (total, status[:25]) == ("15", "file not counted: corrupt")
    assert "A,s1,15" in course.read_upload()


@pytest.mark.parametrize(
    ("first", "second"), [(f"A/{FILE}", f"B/{FILE}"), (FILE, FILE)]
)
def test_borrowed_id_leaves_its_owner_untouched(course, first, second):
    course.grade({first: make_notebook("s1")})
    [before] = course.read_rows()
    course.mark_task(before["student"], "8", "A private comment.")
    [before] = course.read_rows()
    course.grade({second: make_notebook("s1", double_answer="", triple_answer="")})
    rows = course.read_rows()
    rows.remove(before)
    assert (rows[0]["task 3"], rows[0]["status"][:12]) == ("", "duplicate id")
    pages = [path.read_text("utf-8") for path in course.grades.glob("feedback/*")]
    assert sorted("A private comment." in page for page in pages) == [False, True]


def test_shared_id_holds_all_but_its_confirmed_owner(course):
    ids = {"Student_s7": "s7", "Student_s77": "s7", "A": "same", "B": " SAME"}
    course.grade({f"{name}/{FILE}": make_notebook(id_) for name, id_ in ids.items()})
    held = [r["student"] for r in course.read_rows() if "duplicate id" in r["status"]]
    assert held == ["A", "B", "Student_s77"]


def test_terms_have_separate_records(course):
    course.grade({f"A/{FILE}": make_notebook("s1", term="2026-autumn")})
    course.mark_task("A", "9.5")
    course.grade({f"A/{FILE}": make_notebook("s1", double_answer=WRONG)})
    rows = [(row["term"], row["task 3"], row["total"]) for row in course.read_rows()]
    assert rows == [("2026-autumn", "9.5", "19.5"), ("2027-spring", "", "4")]
    assert "19.5" in (course.grades / f"upload/2026-autumn/{NAME}.csv").read_text(
        "utf-8"
    )
    assert "19.5" not in course.read_upload()


def test_latest_attempt_counts_and_every_attempt_is_kept(course):
    attempts = [
        make_notebook("s1", double_answer=WRONG),
        make_notebook("s1", double_answer=RIGHT),
        make_notebook("s1", essay="A second thought."),
    ]
    first_download = course.write_download({f"A/{FILE}": attempts[0]})
    course.grade(first_download)
    course.mark_task("A", "3", "Too short.")
    course.grade({f"A/{FILE}": attempts[1]})
    assert course.read_outcome("A") == ("13", "ok")
    course.grade(first_download)
    assert course.read_outcome("A") == ("13", "ok"), "an old download undid a later one"

    course.grade({f"A/{FILE}": attempts[2]})
    assert course.read_outcome("A") == ("13", "changed since marking: task 3")
    assert "A,s1,\r\n" in course.read_upload()
    course.mark_task("A", "8")
    assert course.read_outcome("A") == ("18", "ok")
    course.press_button("A", "Count this attempt", index=-1)
    assert course.read_outcome("A") == ("7", "ok")
    assert "Too short." in course.read_feedback("A")
    stored = [
        json.loads(path.read_bytes()) for path in course.grades.glob("attempts/*")
    ]
    assert all(attempt in stored for attempt in attempts)


def test_several_files_wait_for_a_choice_or_a_removal(course):
    right, wrong = make_notebook("s1"), make_notebook("s1", double_answer=WRONG)
    files = {f"A/{FILE}": wrong, "A/final.ipynb": right}
    files |= {f"B/{n}.ipynb": make_notebook("s2", essay=n) for n in ("one", "two")}
    files |= {f"C/{n}.ipynb": make_notebook("s3") for n in ("one", "copy")}
    download = course.write_download(files)
    course.grade(download)
    assert [row["status"][:13] for row in course.read_rows()] == [
        "several files",
        "several files",
        "needs marking",
    ]
    course.press_button("B", "Count this attempt")
    (download / "A" / FILE).unlink()
    course.grade(download)
    assert course.read_outcome("A") == course.read_outcome("B") == ("10", UNMARKED)


def test_attempt_without_id_does_not_replace_one_with_id(course):
    course.grade({f"A/{FILE}": make_notebook("s1"), f"B/{FILE}": make_notebook("s2")})
    blank = make_notebook("", double_answer="")
    course.grade({f"A/{FILE}": blank, f"B/{FILE}": make_notebook("s3")})
    assert course.read_row("A")["total"] == "10"
    assert course.read_row("A")["status"].startswith("file not counted: no id")
    assert course.read_row("B")["status"].startswith("id changed")


def test_renamed_directory_is_merged_only_by_the_lecturer(course):
    course.grade({f"A/{FILE}": make_notebook("s1")})
    course.mark_task("A", "6")
    course.grade({f"Renamed/{FILE}": make_notebook("s1")})
    assert course.read_row("Renamed")["status"].startswith("duplicate id")
    course.press_button("Renamed", "Attribute", student="directory:A")
    assert [(row["student"], row["total"]) for row in course.read_rows()] == [
        ("A", "16")
    ]
    assert [path.name for path in course.grades.glob("feedback/*")] == ["A.html"]


def test_only_changed_submissions_run_again(course, capsys):
    def count_runs(*options):
        capsys.readouterr()
        course.grade(download, *options)
        return capsys.readouterr().out.count(": graded")

    files = {f"{name}/{FILE}": make_notebook(name) for name in "AB"}
    download = course.write_download(files)
    assert [count_runs(), count_runs()] == [2, 0]
    (download / "A" / FILE).write_text(json.dumps(make_notebook("A", essay="New.")))
    assert count_runs() == 1
    source = course.sources / FILE
    source.write_text(source.read_text().replace("== 3 * x", "== 4 * x"))
    assert count_runs() == 3, "both of A's attempts, and B's"
    assert course.read_row("B")["total"] == "6"


def test_wrong_sources_or_broken_test_do_not_erase_a_result(course, capsys):
    download = course.write_download({f"A/{FILE}": make_notebook("s1")})
    course.grade(download)
    course.mark_task("A", "6")
    run_command("grade", download, "--grades", course.grades)  # the public sources
    assert course.read_outcome("A") == ("16", "ok")
    source = course.sources / FILE
    source.write_text(source.read_text().replace("987654321", "1 / 0"))
    course.grade(download)
    assert course.read_outcome("A") == ("16", "grader error: ZeroDivisionError")
    assert "Traceback" in capsys.readouterr().err


def test_mistyped_id_is_reported_when_directories_are_named_by_id(course):
    ids = {"s1": "s1", "s2": "s2", "s3": "s33"}
    course.grade({f"{name}/{FILE}": make_notebook(id_) for name, id_ in ids.items()})
    statuses = [row["status"].partition(":")[0] for row in course.read_rows()]
    assert statuses == ["needs marking", "needs marking", "mistyped id"]


def test_resubmission_does_not_undo_a_zero(course):
    course.grade({f"A/{FILE}": make_notebook("")})
    course.mark_task("A", "6")
    course.press_button("A", "Give zero")
    course.grade({f"A/{FILE}": make_notebook("s1")})
    assert course.read_row("A")["status"].startswith("earlier zero")
    assert "A,s1,\r\n" in course.read_upload()
    course.press_button("A", "Release the mark")
    assert "A,s1,16" in course.read_upload()


def test_assignment_option_protects_other_marks_from_a_directory(course):
    course.grade({f"A/{FILE}": make_notebook("s1", double_answer=WRONG)})
    files = {f"A/{n}.ipynb": make_notebook("s1", name=n) for n in (NAME, "02-other")}
    course.grade(files, "--assignment", "02-other")
    assert [row["total"] for row in course.read_rows()] == ["4", "10"]


def test_mended_test_reaches_late_work_and_holds_marks_until_then(course, monkeypatch):
    download = course.write_download({f"A/{FILE}": make_notebook("s1")})
    course.grade(download)
    course.grade({f"Late/{FILE}": make_notebook("s2")})
    source = course.sources / FILE
    source.write_text(source.read_text().replace("== 3 * x", "== 4 * x"))
    with monkeypatch.context() as patch:
        patch.setattr(grade, "run_submission", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(SystemExit, match="Interrupted"):
            course.grade(download)
    assert [row["status"][:14] for row in course.read_rows()] == ["not graded yet"] * 2
    course.grade(download)
    assert course.read_outcome("A") == course.read_outcome("Late") == ("6", UNMARKED)


def test_summary_names_the_upload_of_an_earlier_term(course, capsys):
    course.grade({f"A/{FILE}": make_notebook("s1")})
    course.grade({f"B/{FILE}": make_notebook("s2", term="2026-autumn")})
    assert f"upload/2026-autumn/{NAME}.csv" in capsys.readouterr().out

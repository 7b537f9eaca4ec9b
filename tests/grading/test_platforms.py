"""Each platform from end to end: its download and export in, marks and feedback out.

Student 1 hands in twice, and better the second time. Student 2 hands in a zip, late.
Student 3 types the id of student 4, who hands in nothing.
"""

from dataclasses import dataclass

import pytest

from tests.grading.course import FILE, NAME, WRONG, make_notebook, make_zip

FIRST = make_notebook("00101", double_answer=WRONG)
SECOND = make_notebook("00101")
ZIPPED = make_zip({f"work/{FILE}": make_notebook("00102", double_answer=WRONG)})
BORROWED = make_notebook("00104")


@dataclass
class Platform:
    downloads: list[dict]
    roster: str  # with {0} to {2} for the three students' marks
    names: list[str]
    feedback_paths: list[str]
    marks: tuple[str, str] = ("17.5", "6")
    options: tuple[str, ...] = ()


CANVAS = Platform(
    [
        {f"onestudent_11_501_{FILE}": FIRST},
        {
            "onestudent_11_640_01-double-1.ipynb": SECOND,
            "onestudent_11_641_notes.pdf": b"%PDF",
            "twostudent_LATE_12_702_work.zip": ZIPPED,
            # The tail names another student, in the patterns of two platforms.
            "threestudent_13_503_fourstudent_14_1_u4_attempt_2027-01-01-00-00-00.ipynb": BORROWED,
        },
    ],
    "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (76),Homework 1 (77),Current Score\n"
    "    Points Possible,,,,,5.00,20.00,(read only)\n"
    '"One, Student",11,00101,u1,A,4.00,{0},80.00\n'
    '"Two, Student",12,00102,u2,A,EX,{1},\n'
    '"Three, Student",13,00103,u3,A,,{2},\n'
    '"Four, Student",14,00104,u4,A,=1,EX,\n',
    ["One, Student", "Two, Student", "Three, Student", "Four, Student"],
    [
        "onestudent_11_640_feedback.html",
        "twostudent_LATE_12_702_feedback.html",
        "threestudent_13_503_feedback.html",
    ],
    options=("--column", "Homework 1"),
)
MOODLE = Platform(
    [
        {f"Student One_21_assignsubmission_file_{FILE}": FIRST},
        {
            f"Student One_21_assignsubmission_file/{FILE}": SECOND,
            "Student One_21_assignsubmission_onlinetext/onlinetext.html": b"<p>Hello",
            "Student Two_22_assignsubmission_file_/work.zip": ZIPPED,
            f"Student Three_23_assignsubmission_file/{FILE}": BORROWED,
        },
    ],
    "\ufeffIdentifier,Full name,ID number,Email address,Status,Grade,Maximum Grade,"
    "Last modified (grade),Feedback comments\r\n"
    "Participant 21,Student One,00101,u1@example.org,Submitted for grading,{0},100.00,-,\r\n"
    "Participant 22,Student Two,00102,u2@example.org,Submitted - 2 days late,{1},100.00,-,\r\n"
    "Participant 23,Student Three,00103,u3@example.org,Submitted for grading,{2},100.00,-,\r\n"
    "Participant 24,Student Four,00104,u4@example.org,No submission,,100.00,-,\r\n",
    ["Student One", "Student Two", "Student Three", "Student Four"],
    [
        f"Student {name}_assignsubmission_file/feedback.html"
        for name in ("One_21", "Two_22", "Three_23")
    ],
    marks=("87.5", "30"),
)
BLACKBOARD = Platform(
    [
        {
            f"hw_1_u_1_attempt_2027-02-01-09-00-00_{FILE}": FIRST,
            "hw_1_u_1_attempt_2027-02-01-09-00-00.txt": b"Name: Student One (u_1)\n",
        },
        {
            f"hw_1_u_1_attempt_2027-02-01-09-00-00_{FILE}": FIRST,
            "hw_1_u_1_attempt_2027-02-01-09-00-00.txt": b"Name: Student One (u_1)\n",
            f"hw_1_u_1_attempt_2027-02-01-17-00-30_{FILE}": SECOND,
            "hw_1_u_1_attempt_2027-02-01-17-00-30.txt": b"Name: Student One (u_1)\n",
            "hw_1_2002_attempt_2027-02-01-17-01-00_work.zip": ZIPPED,
            f"hw_1_u3_attempt_2027-01-30-10-00-00_{FILE}": BORROWED,
        },
    ],
    "Last Name\tFirst Name\tUsername\tStudent ID\tTotal [Total Pts: up to 20 Score] |8\t"
    "hw_1 [Total Pts: 20 Score] |9\n"
    "One\tStudent\tu_1\t00101\t\t{0}\n"
    "Two\tStudent\t2002\t00102\t\t{1}\n"
    "Three\tStudent\tu3\t00103\t\t{2}\n"
    "Four\tStudent\tu4\t00104\t\t\n",
    MOODLE.names,
    [
        "hw_1_u_1_attempt_2027-02-01-17-00-30_feedback.html",
        "hw_1_2002_attempt_2027-02-01-17-01-00_feedback.html",
        "hw_1_u3_attempt_2027-01-30-10-00-00_feedback.html",
    ],
    options=("--due", "2027-02-01 17:00"),
)
BRIGHTSPACE = Platform(
    [
        {f"31-900 - Student One - Feb 1, 2027 1022 AM/{FILE}": FIRST},
        {
            "index.html": b"<html>",
            f"31-900 - Student One - Feb 1, 2027 1022 AM/{FILE}": FIRST,
            f"31-900 - Student One - Feb 1, 2027 105 PM/{FILE}": SECOND,
            "32-900 - u2 Student Two - Feb 2, 2027 1201 AM - work.zip": ZIPPED,
            f"33-900 - Student Three - 30 January, 2027 2210/{FILE}": BORROWED,
        },
    ],
    "OrgDefinedId,Username,Last Name,First Name,"
    "Homework Points Grade <Numeric MaxPoints:20 Weight:5>,End-of-Line Indicator\n"
    "#00101,#u1,One,Student,{0},#\n"
    "#00102,#u2,Two,Student,{1},#\n"
    "#00103,#u3,Three,Student,{2},#\n"
    "#00104,#u4,Four,Student,,#\n",
    MOODLE.names,
    [
        "31-900 - Student One - Feb 1, 2027 105 PM/feedback.html",
        "32-900 - u2 Student Two - Feb 2, 2027 1201 AM - feedback.html",
        "33-900 - Student Three - 30 January, 2027 2210/feedback.html",
    ],
    options=("--due", "2027-02-01 17:00"),
)
PLATFORMS = {
    "canvas": CANVAS,
    "moodle": MOODLE,
    "blackboard": BLACKBOARD,
    "brightspace": BRIGHTSPACE,
}


@pytest.mark.parametrize("platform", PLATFORMS.values(), ids=PLATFORMS)
def test_round_trip(course, platform, capsys):
    one, two, three, four = platform.names
    roster = platform.roster.format("", "", "")
    first_download, second_download = platform.downloads
    wrapped = {f"submissions/{name}": file for name, file in first_download.items()}
    course.grade(wrapped, *platform.options, roster=roster)
    course.mark_task(one, "7.5", "Good, as $2x$ shows.")
    assert course.read_outcome(one) == ("11.5", "ok")

    path = course.root / "submissions.zip"
    path.write_bytes(make_zip(second_download))
    capsys.readouterr()
    course.grade(path, *platform.options, roster=roster)
    assert f"  {two}: needs marking" in capsys.readouterr().out
    assert course.read_upload() == platform.roster.format(platform.marks[0], "", "")
    course.mark_task(two, "2")
    course.mark_task(three, "10")

    assert course.read_upload() == platform.roster.format(*platform.marks, "")
    columns = "id", "total", "late", "status"
    assert {r["student"]: tuple(map(r.get, columns)) for r in course.read_rows()} == {
        one: ("00101", "17.5", "no", "ok"),
        two: ("00102", "6", "yes", "ok"),
        three: ("00103", "20", "no", f"duplicate id: '00104' is the id of {four}"),
        four: ("00104", "", "", "not submitted"),
    }
    pages = course.read_feedback_archive()
    assert sorted(pages) == sorted(platform.feedback_paths)
    for name, path in zip(platform.names, platform.feedback_paths, strict=False):
        assert f"Feedback for {name}" in pages[path]
        assert ("Good, as" in pages[path]) == (name == one)
        assert four not in pages[path]


def test_platform_order_beats_grading_order(course):
    course.grade({f"onestudent_11_640_{FILE}": SECOND})
    course.grade(
        {f"onestudent_11_501_{FILE}": FIRST, "twostudent_12_text.html": b"Hello"}
    )
    assert course.read_row("onestudent")["total"] == "10"
    assert course.read_row("twostudent")["status"].startswith("no notebook")


def test_class_list_gains_a_column_and_reports_mistyped_id(course):
    roster = (
        "Name,Student ID\nStudent One,00101\nStudent Two,00102\nStudent Three,00103\n"
    )
    files = {f"00101/{FILE}": SECOND, f"Two, Student/{FILE}": make_notebook("0012")}
    course.grade(files | {f"Visitor/{FILE}": make_notebook("v")}, roster=roster)
    for name in ("Student One", "Student Two", "Visitor"):
        course.mark_task(name, "1")
    assert course.read_upload() == (
        f"Name,Student ID,{NAME}\nStudent One,00101,11\nStudent Two,00102,11\n"
        "Student Three,00103,\n"
    )
    assert course.read_row("Student Two")["status"].startswith("mistyped id: '0012'")
    assert course.read_row("Visitor")["status"].startswith("not in roster")


def test_namesakes_are_attributed_only_by_the_lecturer(course):
    roster = BRIGHTSPACE.roster.format("", "", "").replace("Two,", "One,")
    files = {
        f"31-900 - Student One - Feb 1, 2027 1022 AM/{FILE}": SECOND,
        f"33-900 - Student Three - Feb 1, 2027 1022 AM/{FILE}": make_notebook("00103"),
    }
    course.grade(files, roster=roster)
    course.mark_task("Student One", "5")
    assert course.read_upload() == roster
    course.press_button("Student One", "Attribute", student="roster:00101")
    assert (
        "#00101,#u1,One,Student,15,#\n#00102,#u2,One,Student,,#" in course.read_upload()
    )


def test_notebook_of_another_assignment_does_not_replace_its_mark(course):
    course.grade({f"onestudent_11_501_{FILE}": FIRST})
    files = {
        f"student{n}_{n}_70{n}_a.ipynb": make_notebook(str(n), name="02-other")
        for n in (12, 13)
    }
    course.grade(files | {f"onestudent_11_640_{FILE}": SECOND})
    rows = [row for row in course.read_rows() if row["student"] == "onestudent"]
    assert [(row["total"], row["status"][:16]) for row in rows] == [
        ("4", "needs marking: t"),
        ("", "wrong assignment"),
    ]


def test_assignment_option_selects_among_several_in_one_upload(course):
    both = make_zip({FILE: SECOND, "b.ipynb": make_notebook("00101", name="02-other")})
    files, roster = (
        {"onestudent_11_640_all.zip": both},
        CANVAS.roster.format("", "", ""),
    )
    with pytest.raises(SystemExit, match="Name one as ASSIGNMENT"):
        course.grade(files, *CANVAS.options, roster=roster)
    course.grade(files, *CANVAS.options, "--assignment", NAME, roster=roster)
    assert {row["assignment"] for row in course.read_rows()} == {NAME}


@pytest.mark.parametrize(
    ("download", "roster", "message"),
    [
        (
            CANVAS.downloads[0],
            CANVAS.roster,
            r"(?s)ambiguous.*COLUMN.*Quiz \(76\).*Homework",
        ),
        (MOODLE.downloads[0], MOODLE.roster.replace("ant 2", "ant 9"), "Nobody in"),
        (
            BRIGHTSPACE.downloads[0],
            "OrgDefinedId,Username,A Points Grade,End-of-Line Indicator\n#00101,#u1,,#",
            "Last Name and First Name",
        ),
        ({f"00101/{FILE}": FIRST}, "Name,ID\nStudent One,101\n", "leading zeros"),
    ],
)
def test_unusable_roster_stops_before_grading(course, download, roster, message):
    with pytest.raises(SystemExit, match=message):
        course.grade(download, roster=roster)
    assert course.client.get("/token/").text.count("<tr>") == 0


def test_row_has_the_id_of_the_roster_with_its_leading_zeros(course):
    roster = "Name,Student ID,Username\nA,00101,u1\nB,00102,u2\nC,103,u3\n"
    typed_ids = {"A": "101", "B": "u2", "C": "00103"}
    files = {f"{name}/{FILE}": make_notebook(id_) for name, id_ in typed_ids.items()}
    course.grade(files, roster=roster)
    assert [row["id"] for row in course.read_rows()] == ["00101", "00102", "00103"]


def test_feedback_goes_to_the_students_own_account(course):
    course.grade({f"onestudent_11_501_{FILE}": FIRST})
    course.grade({f"twostudent_12_640_{FILE}": SECOND})
    course.press_button("twostudent", "Attribute", student="canvas:11")
    assert list(course.read_feedback_archive()) == ["onestudent_11_501_feedback.html"]


def test_column_of_another_assignment_is_filled_only_by_name(course):
    roster = BRIGHTSPACE.roster.format("", "", "")
    course.grade(BRIGHTSPACE.downloads[0], roster=roster)
    path = "31-901 - Student One - Feb 8, 2027 1022 AM/a.ipynb"
    files = {path: make_notebook("00101", name="02-other")}
    with pytest.raises(SystemExit, match=f"holds the marks of {NAME}.*COLUMN"):
        course.grade(files, roster=roster)
    course.grade(files, "--column", "Homework", roster=roster)
    course.grade(files)


def test_two_notebooks_in_one_canvas_submission_wait_for_a_choice(course):
    final = {"onestudent_11_501_final.ipynb": SECOND}
    course.grade(final | {"onestudent_11_502_draft.ipynb": FIRST})
    assert course.read_row("onestudent")["status"].startswith("several files")
    course.grade(final)
    assert course.read_outcome("onestudent") == ("10", "needs marking: task 3")


def test_return_to_an_earlier_file_on_moodle_is_reported(course):
    for notebook in (SECOND, FIRST, SECOND):
        course.grade({f"Student One_21_assignsubmission_file/{FILE}": notebook})
    status = course.read_row("Student One")["status"]
    assert status.startswith("file not counted: the last download")

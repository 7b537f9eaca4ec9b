"""The marking server's guards. tests/site/test_marking.py drives it in a browser."""

import pytest

from tests.grading.course import FILE, Course, make_notebook


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("marking"))
    course.grade({f"{name}/{FILE}": make_notebook(name) for name in "ABCD"})
    return course


def find_form(course, student):
    return course.open_page(student).select_one("#essay form.mark")


@pytest.mark.parametrize("points", ["11", "-1", "nan", "inf", "seven", "7/10"])
def test_invalid_points_are_rejected(course, points):
    response = course.post_form(find_form(course, "A"), points=points, comment="")
    assert (response.status_code, response.text) == (
        400,
        "Points must be a number from 0 to 10.",
    )
    assert course.read_row("A")["task 3"] == ""


def test_stale_page_cannot_overwrite_a_mark(course):
    form = find_form(course, "B")
    course.mark_task("B", "7,5", "First marker.")
    assert course.post_form(form, points="1", comment="").status_code == 409
    assert course.read_outcome("B") == ("17.5", "ok")


def test_stale_page_cannot_mark_a_newer_attempt(course):
    form = find_form(course, "C")
    course.grade({f"C/{FILE}": make_notebook("C", essay="New.")})
    assert course.post_form(form, points="1", comment="").status_code == 409


def test_automatic_points_can_be_overruled_and_restored(course):
    course.mark_task("D", "1", task="double")
    assert course.read_row("D")["task 1"] == "1"
    course.mark_task("D", "", task="double")
    assert course.read_row("D")["task 1"] == "6"


def test_pages_need_the_token(course):
    action = find_form(course, "A")["action"].removeprefix("/token")
    assert course.client.get("/").status_code == 404
    assert course.client.post(action, data={"points": "1"}).status_code == 404


def test_pasted_image_is_shown_and_its_replacement_is_marked_again(course):
    def grade_image(data):
        notebook = make_notebook("E", essay="![working](attachment:image.png)")
        notebook["cells"][-1]["attachments"] = {"image.png": {"image/jpeg": data}}
        course.grade({f"E/{FILE}": notebook})

    grade_image("AAAA")
    [image] = course.open_page("E").select("#essay img")
    assert image["src"].endswith(";base64,AAAA")
    course.mark_task("E", "5")
    grade_image("BBBB")
    assert course.read_outcome("E") == ("15", "changed since marking: task 3")

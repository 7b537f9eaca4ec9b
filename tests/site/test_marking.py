"""Marking and feedback in a real browser, with a real server that gets killed."""

import subprocess
import sys

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.grading.course import FILE, Course, make_notebook

ESSAY = "As $\\frac{x}{2} < x$, it **grows**. <img src=x onerror=alert(1)>\n\n"
ESSAY += "$$" + " + ".join(f"x_{{{n}}}" for n in range(40)) + "$$"


@pytest.fixture
def course(tmp_path):
    course = Course(tmp_path)
    course.grade({f"{name}/{FILE}": make_notebook(name, essay=ESSAY) for name in "AB"})
    return course


@pytest.fixture
def server(course, pytestconfig):
    command = [sys.executable, "-m", "tools.grading", "mark", "--no-browser"]
    with subprocess.Popen(
        [*command, "--grades", course.grades],
        cwd=pytestconfig.rootpath,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            process.url = process.stdout.readline().split()[-1]
            yield process
        finally:
            process.kill()


def check_page(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    report = Axe().run(page).response["violations"]
    assert [v["id"] for v in report if v["impact"] in ("serious", "critical")] == []


def test_marks_are_saved_as_typed_and_survive_a_killed_server(browser, course, server):
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(server.url)
        check_page(page)
        page.get_by_role("link", name="Start marking").click()
        essay = page.locator("#essay")
        expect(essay.locator(".answer mfrac")).to_be_visible()
        expect(essay.locator(".answer")).to_contain_text("<img src=x")
        check_page(page)
        essay.get_by_label("Points").fill("11")
        expect(essay.get_by_role("status")).to_contain_text("from 0 to 10")
        essay.get_by_label("Points").fill("7.5")
        essay.get_by_label("Comment").fill("Use $\\sqrt{x}$.")
        page.get_by_role("link", name="Next to mark").last.click()  # without a pause

        expect(page.locator("main > h1")).to_contain_text("B")
        essay.get_by_label("Points").press_sequentially("10")
        expect(essay.get_by_role("status")).to_have_text("Saved")
        server.kill()
        assert [course.read_outcome(name) for name in "AB"] == [
            ("17.5", "ok"),
            ("20", "ok"),
        ]
        essay.get_by_label("Points").fill("1")
        expect(essay.get_by_role("status")).to_contain_text("Not saved")
        assert all(url.startswith(server.url) for url in requests)

    with browser.new_page(viewport={"width": 390, "height": 800}, offline=True) as page:
        page.goto((course.grades / "feedback/A.html").as_uri())
        expect(page.locator(".comment msqrt")).to_be_visible()
        check_page(page)


def test_button_saves_a_typed_mark_first(browser, course, server):
    course.grade({f"C/{FILE}": make_notebook("")})
    with browser.new_page() as page:
        page.goto(server.url)
        page.get_by_role("link", name="C", exact=True).click()
        page.locator("#essay").get_by_label("Points").fill("7")
        page.get_by_text("Release the mark").evaluate("button => button.click()")
        expect(page.get_by_text("You released this mark")).to_be_visible()
    assert course.read_outcome("C") == ("17", "released: no id: STUDENT_ID is empty")

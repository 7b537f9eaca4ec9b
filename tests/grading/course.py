"""A course with one small assignment, graded by the real commands in the sandbox."""

import csv
import functools
import io
import json
import zipfile
from pathlib import Path

import nbformat
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tools.grading.__main__ import main
from tools.grading.commands.release import build_student_notebook
from tools.grading.marking.app import create_app
from tools.grading.sources import Assignment, get_cell_name
from tools.grading.storage.secret import Secret

DATA = Path(__file__).with_name("data")
SECRET = Secret(b"the secret of the stored notebook")
NAME, TERM = "01-double", "2027-spring"
FILE = f"{NAME}.ipynb"
RIGHT, WRONG = "def double(x): return 2 * x", "def double(x): return 4"
TEST = """
with check("Task {number}"):
    assert {function}(2) == {factor} * 2, "The result for 2 is wrong."
### BEGIN HIDDEN TESTS
def hidden_test(student, rng):
    x = 987654321 + int(rng.integers(1000))
    assert student("{function}(x)", x=x) == {factor} * x, "Other inputs fail."
### END HIDDEN TESTS"""


def make_source_cell(create_cell, name, kind, source, **fields):
    flags = {
        "grade_id": name,
        "schema_version": 3,
        "grade": kind in ("test", "written"),
        "solution": kind in ("answer", "written"),
        "locked": kind in ("given", "test"),
    }
    return create_cell(source.strip(), metadata={"nbgrader": flags | fields})


def build_source_notebook():
    """Return an assignment: two functions, for 6 and 4 points, and an essay for 10."""
    code = functools.partial(make_source_cell, new_code_cell)
    markdown = functools.partial(make_source_cell, new_markdown_cell)
    cells = [
        markdown("title", "given", "# Doubling and tripling"),
        code("student-id", "answer", 'STUDENT_ID = ""'),
        code("setup", "given", 'from banditlib.homework import check\nTERM = "draft"'),
    ]
    for number, function, factor, points in [(1, "double", 2, 6), (2, "triple", 3, 4)]:
        solution = (
            f"    ### BEGIN SOLUTION\n    return {factor} * x\n    ### END SOLUTION"
        )
        test = TEST.format(number=number, function=function, factor=factor)
        cells += [
            code(f"{function}-answer", "answer", f"def {function}(x):\n{solution}"),
            code(function, "test", test, points=points),
        ]
    guide = "### BEGIN SOLUTION\nMarking guide: $2x = x + x$.\n### END SOLUTION"
    cells += [
        markdown("question", "given", "## Task 3: why? (10 points)"),
        markdown("essay", "written", guide, points=10),
    ]
    return new_notebook(cells=cells)


def make_notebook(student_id, term=TERM, added=(), name=NAME, **answers):
    """Return a student notebook. `added` holds (name of the cell before, new cell)."""
    source = Assignment(name, build_source_notebook())
    notebook = build_student_notebook(source, SECRET, term)
    answers = {
        "student_id": f"STUDENT_ID = {student_id!r}",
        "double_answer": RIGHT,
        "triple_answer": "def triple(x): return 3 * x",
        "essay": "Because.",
    } | answers
    cells = []
    for cell in notebook.cells:
        cell_name = get_cell_name(cell)
        cell.source = answers.pop(cell_name.replace("-", "_"), cell.source)
        cells += [cell, *(new for before, new in added if before == cell_name)]
    assert not answers
    return dict(notebook, cells=cells)


def encode_file(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def make_zip(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, encode_file(content))
    return buffer.getvalue()


def write_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(encode_file(content))
    return root


def run_command(*arguments):
    main([str(argument) for argument in arguments])


class GradesDirectory:
    """What a lecturer sees of a grades directory: its reports and its marking pages."""

    def __init__(self, grades):
        self.grades = grades
        self.client = create_app(grades, "token").test_client()

    def read_rows(self):
        with (self.grades / "grades.csv").open(
            encoding="utf-8-sig", newline=""
        ) as file:
            return list(csv.DictReader(file))

    def read_row(self, student):
        [row] = [row for row in self.read_rows() if row["student"] == student]
        return row

    def read_outcome(self, student):
        row = self.read_row(student)
        return row["total"], row["status"]

    def read_feedback(self, student):
        return (self.grades / "feedback" / f"{student}.html").read_text("utf-8")

    def open_page(self, student, index=0):
        queue = BeautifulSoup(self.client.get("/token/").text, "html.parser")
        link = queue.find_all("a", string=student)[index]
        return BeautifulSoup(self.client.get(link["href"]).text, "html.parser")

    def post_form(self, form, action=None, **values):
        data = {}
        for field in form.select("input[name]"):
            data.setdefault(field["name"], []).append(field["value"])
        return self.client.post(action or form["action"], data=data | values)

    def mark_task(self, student, points, comment="", task="essay"):
        form = self.open_page(student).select_one(f"#{task} form.mark")
        response = self.post_form(form, points=points, comment=comment)
        assert response.status_code == 200, response.text

    def press_button(self, student, label, /, index=0, **values):
        button = self.open_page(student).find_all("button", string=label)[index]
        form = button.find_parent("form")
        response = self.post_form(form, button.get("formaction"), **values)
        assert response.status_code == 303, response.text


class Course(GradesDirectory):
    def __init__(self, root):
        super().__init__(root / "my grades")
        self.root, self.download_count = root, 0
        write_files(
            root, {"my grades/secret": SECRET.key, "my grades/term": TERM.encode()}
        )
        self.sources = root / "my sources"
        self.sources.mkdir()
        for name in (NAME, "02-other"):
            nbformat.write(build_source_notebook(), self.sources / f"{name}.ipynb")

    def write_download(self, files):
        self.download_count += 1
        return write_files(self.root / f"download {self.download_count}", files)

    def list_arguments(self, path):
        return ["grade", path, "--grades", self.grades, "--sources", self.sources]

    def grade(self, download, *options, roster=None):
        """Grade a path, or a dictionary of files."""
        if isinstance(download, dict):
            download = self.write_download(download)
        if roster is not None:
            (self.root / "roster.csv").write_bytes(roster.encode())
            options += "--roster", self.root / "roster.csv"
        run_command(*self.list_arguments(download), *options)

    def read_upload(self):
        return (self.grades / "upload" / f"{NAME}.csv").read_bytes().decode()

    def read_feedback_archive(self):
        with zipfile.ZipFile(
            self.grades / "upload" / f"{NAME}-feedback.zip"
        ) as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}

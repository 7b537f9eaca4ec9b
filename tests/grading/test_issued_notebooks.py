"""Student notebooks of format 1, as commit c3c76a2 issued them, keep their marks."""

import hashlib
import json
import shutil

import matplotlib.pyplot as plt
import nbformat

from tests.grading.cases import NAMES, read_source
from tests.grading.course import (
    DATA,
    SECRET,
    TERM,
    GradesDirectory,
    run_command,
    write_files,
)
from tools.grading.sources import get_cell_name

WORKED_NOTEBOOK = DATA / "format-1-notebook.json"
# Of the 08-capstone-log.csv that c3c76a2 released with this secret and term.
LOG_SHA256 = "95e994022652e2a6458340f7cfdc9f2ed9504e42655379630448753fb3b1c648"


def test_issued_notebooks_earn_their_marks(format_1_directory, tmp_path):
    files = {
        "grades/secret": SECRET.key,
        "in/Student 002/a.ipynb": WORKED_NOTEBOOK.read_bytes(),
    }
    write_files(tmp_path, files)
    shutil.copytree(format_1_directory / "solved", tmp_path / "in/s1001")
    run_command("grade", tmp_path / "in", "--grades", tmp_path / "grades")
    directory = GradesDirectory(tmp_path / "grades")
    rows = [row for row in directory.read_rows() if row["student"] == "s1001"]
    assert [(row["assignment"], row["total"]) for row in rows] == [
        (n, "16") for n in NAMES
    ]
    assert all(row["status"].startswith("matches model solution") for row in rows)
    assert not any("source changed" in row["status"] for row in rows)
    assert "Error:" not in directory.read_feedback("s1001")
    worked = directory.read_row("Student 002")
    assert [worked[f"task {n}"] for n in range(1, 7)] == ["3", "3", "3", "2", "4", ""]
    assert "An event of chance p takes" in directory.read_feedback("Student 002")
    assert directory.open_page("s1001").select("#growth img[src^='data:image/png']")


def test_issued_notebook_gives_its_student_the_same_numbers(capsys):
    cells = nbformat.read(WORKED_NOTEBOOK, as_version=4).cells
    cells = [cell for cell in cells if cell.cell_type == "code" and get_cell_name(cell)]
    namespace = {}
    with plt.rc_context():
        for cell in cells:
            exec(cell.source, namespace)
    saved = "".join(output.text for cell in cells for output in cell.outputs)
    assert "EPSILON = 0.17" in saved
    assert capsys.readouterr().out == saved


def test_issued_capstone_is_graded_on_the_log_that_was_handed_out(
    format_1_directory, working_directory
):
    notebook = json.loads(
        (format_1_directory / "solved/08-capstone.ipynb").read_bytes()
    )
    source = read_source("08-capstone").get_version(
        notebook["metadata"]["course"]["source"]
    )
    source.run_private_cells(SECRET, TERM)
    log = (working_directory / "08-capstone-log.csv").read_bytes()
    assert hashlib.sha256(log).hexdigest() == LOG_SHA256

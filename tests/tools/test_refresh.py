import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

FIGURE = """
import matplotlib.pyplot as plt
from banditlib.notebook import show
plt.plot([1, 2])
show(caption="A line.", alt="It rises.")
"""


@pytest.fixture
def refresh(tmp_path, pytestconfig):
    def run(*cells, **fields):
        path = tmp_path / "chapter.ipynb"
        nbformat.write(new_notebook(cells=list(cells), **fields), path)
        before = path.read_bytes()
        command = [sys.executable, "-m", "tools.refresh", path]
        process = subprocess.run(
            command, cwd=pytestconfig.rootpath, capture_output=True, text=True
        )
        return process, before, path

    return run


def test_text_is_stored_and_pictures_are_not(refresh):
    figure = new_code_cell(FIGURE, metadata={"tags": ["figure"]})
    _, _, path = refresh(new_code_cell("print(6 * 7)"), figure)
    printed, drawn = nbformat.read(path, as_version=4).cells
    assert printed.outputs[0].text == "42\n"
    assert drawn.outputs[0].data == {"text/plain": "[Figure] A line."}
    assert drawn.metadata.tags == ["figure", "hide-input"]


def test_a_failing_notebook_is_left_as_it_was(refresh):
    process, before, path = refresh(new_code_cell("print(1)"), new_code_cell("1 / 0"))
    assert process.returncode == 1
    assert "ZeroDivisionError" in process.stderr
    assert path.read_bytes() == before


def test_assignment_source_is_rejected_and_unchanged(refresh):
    metadata = {"nbgrader": {"grade_id": "setup", "locked": True}}
    process, before, path = refresh(new_code_cell("print(1)", metadata=metadata))
    assert path.read_bytes() == before
    assert process.returncode == 1
    assert "is an assignment" in process.stderr


def test_authored_metadata_is_kept_and_editor_state_is_dropped(refresh):
    authored = {"slideshow": {"slide_type": "slide"}, "mystnb": {"number_lines": True}}
    cell = new_code_cell("print(1)", metadata=authored | {"scrolled": True})
    _, _, path = refresh(cell, metadata={"authors": ["The course"]})
    notebook = nbformat.read(path, as_version=4)
    assert notebook.cells[0].metadata == authored
    assert notebook.metadata.authors == ["The course"]

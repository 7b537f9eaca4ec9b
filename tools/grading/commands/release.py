"""Turn sources into the notebooks that students get."""

import ast
import contextlib
import copy
import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from tools.grading import GradingError
from tools.grading.sources import (
    NOTEBOOK_FORMAT,
    Assignment,
    get_cell_kind,
    get_cell_name,
    set_constant,
)
from tools.grading.storage.secret import Secret

TOP_LEVEL_SOLUTION = re.compile(
    r"^### BEGIN SOLUTION\n(.*?)^### END SOLUTION", re.M | re.S
)
MARKER = re.compile(r"(BEGIN|END)\s+(SOLUTION|HIDDEN|MARK)")


def list_answer_names(code: str) -> list[str]:
    """List the variables that a solution sets, except private ones such as `_x`."""
    names = [
        node.id
        for statement in ast.parse(code).body
        if isinstance(statement, ast.Assign)
        for target in statement.targets
        for node in ast.walk(target)
        if isinstance(node, ast.Name) and not node.id.startswith("_")
    ]
    return list(dict.fromkeys(names))


def _make_stubs(region: re.Match[str]) -> str:
    # nbgrader's own stub raises an error, which outside a function stops "Run All".
    lines = [f"{name} = ..." for name in list_answer_names(region[1])]
    return "\n".join(["# YOUR CODE HERE", *lines])


def build_student_notebook(
    assignment: Assignment, secret: Secret, term: str
) -> NotebookNode:
    from nbgrader import preprocessors  # slow, and no other command needs it

    notebook = copy.deepcopy(assignment.notebook)
    notebook.cells = [
        cell for cell in notebook.cells if get_cell_kind(cell) != "private"
    ]
    steps = [
        preprocessors.LockCells(),
        preprocessors.ClearSolutions(),
        preprocessors.ClearHiddenTests(),
        preprocessors.ClearMarkScheme(),
        preprocessors.ClearOutput(),
    ]
    blanked = {}
    for cell in notebook.cells:
        if get_cell_kind(cell) == "answer" and TOP_LEVEL_SOLUTION.search(cell.source):
            blanked[get_cell_name(cell)] = TOP_LEVEL_SOLUTION.sub(
                _make_stubs, cell.source
            )
            if (
                "BEGIN SOLUTION" in blanked[get_cell_name(cell)]
            ):  # nbgrader does the rest
                cell.source = blanked.pop(get_cell_name(cell))
    try:
        for step in steps:
            step.preprocess(notebook, {})
    except RuntimeError as error:
        raise GradingError(f"{assignment.name}: {error}") from None
    for cell in notebook.cells:
        cell.source = blanked.get(get_cell_name(cell), cell.source).strip()
        if get_cell_kind(cell) == "given":
            cell.source = set_constant(cell.source, "TERM", term)
        if get_cell_kind(cell) == "identity":
            cell.source = re.sub(r"(?m)^(STUDENT_ID = )\S+", r'\1""', cell.source)
        if MARKER.search(cell.source):
            raise GradingError(f"{assignment.name}: a stray marker in\n{cell.source}")
    # With checksums, nbgrader's Validate button reports an unanswered written task.
    preprocessors.ComputeChecksums().preprocess(notebook, {})
    notebook.metadata["course"] = {
        "format": NOTEBOOK_FORMAT,
        "assignment": assignment.name,
        "source": assignment.digest,
        "term": term,
        "stamp": secret.derive_stamp(term),
    }
    return notebook


def release_assignments(
    assignments: list[Assignment], secret: Secret, term: str, output_directory: Path
) -> None:
    notebooks = [build_student_notebook(source, secret, term) for source in assignments]
    for path in output_directory.glob("*.ipynb"):
        if b"BEGIN HIDDEN TESTS" in path.read_bytes():
            raise GradingError(f"{path} is a source. Release into another directory.")
    output_directory.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(output_directory):
        for assignment, notebook in zip(assignments, notebooks, strict=True):
            assignment.run_private_cells(secret, term)
            nbformat.write(notebook, f"{assignment.name}.ipynb")

"""Right and wrong solutions to each assignment, and a fast way to score them.

For speed the cells run in this process, which the grader itself never does.
"""

import contextlib
import copy
import functools
import io
import tomllib
from pathlib import Path

import numpy as np
import pytest

from banditlib import homework
from tools.grading import REPOSITORY_ROOT
from tools.grading.execution import scoring, worker
from tools.grading.execution.hidden_tests import build_hidden_tests
from tools.grading.execution.session import CellReply, ValueReply
from tools.grading.execution.steps import assemble_steps
from tools.grading.models import Cell
from tools.grading.sources import get_cell_name, read_assignment
from tools.grading.storage.secret import Secret

SOURCES = REPOSITORY_ROOT / "assignments"
NAMES = sorted(path.stem for path in SOURCES.glob("*.ipynb"))
SECRET, TERM = Secret(b"for the tests"), "autumn"
IDS = ["s1001", "20270042", "학생17"]

each_assignment = pytest.mark.parametrize("name", NAMES)


@functools.cache
def read_source(name):
    return read_assignment(SOURCES / f"{name}.ipynb")


@functools.cache
def read_cases(name):
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))


def each_case(kind):
    cases = [(name, case) for name in NAMES for case in read_cases(name)[kind]]
    ids = [f"{name}: {case['what']}" for name, case in cases]
    return pytest.mark.parametrize(("name", "case"), cases, ids=ids)


def convert_cells(nodes):
    return [Cell(get_cell_name(node), node.cell_type, node.source) for node in nodes]


def build_solution(name, case):
    """Return the model's answer cells, with the case's replacements and edits."""
    answers = {
        get_cell_name(c): c.source for c in read_source(name).get_cells("answer")
    }
    answers |= case.get("cells", {})
    for cell_name, old, new in case.get("edits", []):
        assert old in answers[cell_name]
        answers[cell_name] = answers[cell_name].replace(old, new)
    return [Cell(cell_name, "code", source) for cell_name, source in answers.items()]


class InProcessSession:
    def __init__(self):
        self.namespace = {}

    def run_cell(self, code):
        homework.last_check["hint"] = "The check did not run."
        with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
            exec(code, self.namespace)  # a cell that raises an error fails the test
        return CellReply(homework.last_check["hint"])

    def evaluate(self, expression, inputs):
        inputs = copy.deepcopy(inputs)
        return ValueReply(
            **worker.evaluate_expression(self.namespace, expression, inputs)
        )


def score_cells(source, cells, student_id=IDS[0], secret=SECRET, term=TERM):
    """Return the hints of the tasks that lost points, and every task's share."""
    tests, _ = build_hidden_tests(source, secret, student_id, term)
    steps = assemble_steps(source, cells, student_id, term)
    scoring.run_visible_pass(steps, InProcessSession())
    scoring.run_hidden_pass(steps, InProcessSession(), tests)
    steps = {step.cell.name: step for step in steps if step.kind == "test"}
    hints = {name: step.hint for name, step in steps.items() if step.share < 1}
    return hints, {name: step.share for name, step in steps.items()}

"""Each assignment against its model, the blank, and the solutions in cases/."""

import re
from dataclasses import replace

import numpy as np
import pytest

from tests.grading.cases import (
    IDS,
    NAMES,
    SECRET,
    TERM,
    build_solution,
    convert_cells,
    each_assignment,
    each_case,
    read_cases,
    read_source,
    score_cells,
)
from tools.grading.commands.release import (
    TOP_LEVEL_SOLUTION,
    build_student_notebook,
    list_answer_names,
)
from tools.grading.execution.hidden_tests import build_hidden_tests
from tools.grading.sources import get_cell_kind, get_cell_name

pytestmark = [
    pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive"),
    pytest.mark.usefixtures("working_directory"),
]


def score_case(name, case):
    return score_cells(read_source(name), build_solution(name, case))


def list_calculations():
    """Return each assignment, task and variables, where a task asks for several."""
    calculations = []
    for name in NAMES:
        for cell in read_source(name).get_cells("answer"):
            code = "".join(TOP_LEVEL_SOLUTION.findall(cell.source))
            if len(variables := list_answer_names(code)) > 1:
                task = get_cell_name(cell).removesuffix("-answer")
                calculations.append((name, task, variables))
    return calculations


@each_assignment
@pytest.mark.parametrize("student_id", IDS)
def test_model_earns_full_marks(name, student_id):
    source, cells = read_source(name), build_solution(name, {})
    if student_id == IDS[0]:  # with the experiments and figures too
        public = [c for c in source.notebook.cells if get_cell_kind(c) != "private"]
        cells = convert_cells(public)
    assert score_cells(source, cells, student_id)[0] == {}


@each_assignment
def test_blank_earns_nothing_and_breaks_no_cell(name):
    cells = convert_cells(build_student_notebook(read_source(name), SECRET, TERM).cells)
    hints, shares = score_cells(read_source(name), cells)
    assert set(shares.values()) == {0}
    assert set(hints.values()) == {"There is no answer."}


@each_case("wrong")
def test_wrong_solution_loses_expected_points_and_gets_its_hint(name, case):
    hints, _ = score_case(name, case)
    assert set(hints) == set(case["loses"]), hints
    assert case["hint"] in hints[case["loses"][0]]


@each_case("right")
def test_alternative_solution_earns_full_marks(name, case):
    assert score_case(name, case)[0] == {}


@each_case("library")
def test_library_call_earns_nothing(name, case):
    hints, shares = score_case(name, case)
    for task in case["loses"]:
        assert shares[task] == 0
        assert "Write that part yourself" in hints[task]


@pytest.mark.parametrize(("name", "task", "variables"), list_calculations())
def test_parts_are_scored_independently(name, task, variables):
    source = read_source(name)
    # Keep only the cells up to this task's test, and no other test, for speed.
    cells = source.notebook.cells
    cells = cells[: [get_cell_name(cell) for cell in cells].index(task) + 1]
    cells = [c for c in cells if get_cell_kind(c) != "test" or c is cells[-1]]
    source = replace(source, notebook=type(source.notebook)(cells=cells))

    def score_one_part(correct_variable, other_value):
        others = [f"{v} = {other_value}" for v in variables if v != correct_variable]
        edit = f"{task}-answer", "### END SOLUTION", "\n".join(others)
        hints, shares = score_cells(
            source, build_solution(name, {"edits": [edit]})[:index]
        )
        assert hints[task]
        return shares[task]

    index = len(source.get_cells("answer"))
    shares = []
    for variable in variables:
        [share] = {score_one_part(variable, value) for value in ("...", "-7", "'text'")}
        shares.append(share)
    assert min(shares) >= 1 / 3
    assert sum(shares) == pytest.approx(1)


def test_every_assignment_has_a_calculation_in_parts():
    assert sorted({name for name, _, _ in list_calculations()}) == NAMES


@each_assignment
def test_neighbours_answers_fail(name):
    _, model = build_hidden_tests(read_source(name), SECRET, IDS[1], TERM)

    def copy_values(region):
        values = {
            x: np.asarray(model[x]).tolist() for x in list_answer_names(region[1])
        }
        return "\n".join(f"{x} = {value!r}" for x, value in values.items())

    cells = [
        replace(cell, source=TOP_LEVEL_SOLUTION.sub(copy_values, cell.source))
        for cell in build_solution(name, {})
    ]
    hints, _ = score_cells(read_source(name), cells)
    assert set(hints) == set(read_cases(name)["personal"])


@each_assignment
def test_assignment_has_all_its_parts(name):
    assignment, cases = read_source(name), read_cases(name)
    assert len(cases["wrong"]) >= 3
    assert all(cases[kind] for kind in ("right", "library", "personal"))
    text = "\n".join(cell.source for cell in assignment.notebook.cells)
    assert "## Saving your work" in text
    headings = re.findall(r"^#+ Task (\d+)\b.*\((\d+) points?\)$", text, re.M)
    tasks = list(enumerate(assignment.points.values(), 1))
    assert [(int(n), int(points)) for n, points in headings] == tasks
    assert sum(assignment.points.values()) == 20
    written_cells = assignment.get_cells("written")
    assert written_cells
    assert all("Marking guide" in cell.source for cell in written_cells)
    assert not any(cell.get("outputs") for cell in assignment.notebook.cells)

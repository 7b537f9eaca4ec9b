"""Copies are flagged however they are disguised, and independent solutions are not."""

import ast
import builtins
import random
from dataclasses import replace

import pytest

from tests.grading.cases import (
    SECRET,
    TERM,
    build_solution,
    convert_cells,
    each_assignment,
    read_cases,
    read_source,
)
from tests.grading.course import GradesDirectory, run_command, write_files
from tools.grading.commands.release import build_student_notebook
from tools.grading.execution.steps import assemble_steps
from tools.grading.models import Cell, Result
from tools.grading.review import similarity
from tools.grading.sources import get_cell_name


def make_result(name, cells):
    result, source = Result([], []), read_source(name)
    similarity.add_code_fragments(
        result, assemble_steps(source, cells, "s1", TERM), source
    )
    return result


def is_model_copy(result):
    return similarity.measure_model_share(result) >= similarity.MATCH_SHARE


def list_pairs(*results):
    return [
        pair[:2] for pair in similarity.find_matching_pairs(dict(enumerate(results)))
    ]


def disguise_code(source):
    """Rename the variables and attributes, reformat, annotate and pad the code."""
    tree = ast.parse(source)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Name) and not hasattr(builtins, node.id):
            node.id = f"my_{node.id[::-1]}"
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value).endswith(
            "self"
        ):
            node.attr = f"my_{node.attr}"
        elif isinstance(node, ast.arg):
            node.arg, node.annotation = f"my_{node.arg[::-1]}", ast.Name("object")
        elif isinstance(node, ast.FunctionDef):
            node.body.insert(1, ast.parse("unused = [n % 7 for n in range(3)]").body[0])
    return f"%%time\n%load_ext x\n# Mine.\n\n{ast.unparse(tree)}\nprint('done')"


def disguise_cells(cells):
    return [replace(cell, source=disguise_code(cell.source)) for cell in cells]


@each_assignment
def test_disguised_model_solution_is_flagged(name):
    cells = build_solution(name, {})
    assert (
        similarity.measure_model_share(make_result(name, disguise_cells(cells))) > 0.95
    )
    assert is_model_copy(make_result(name, [replace(cell, name="") for cell in cells]))


@each_assignment
def test_disguised_copy_of_another_student_is_flagged(name):
    cells = build_solution(name, read_cases(name)["right"][0])
    original, copy = make_result(name, cells), make_result(name, disguise_cells(cells))
    assert list_pairs(original, copy) == [(0, 1)]


@each_assignment
def test_independent_solutions_are_not_flagged(name):
    model = make_result(name, build_solution(name, {}))
    cases = read_cases(name)["right"]
    results = [make_result(name, build_solution(name, case)) for case in cases]
    assert not any(map(is_model_copy, results))
    assert list_pairs(model, *results) == []


@each_assignment
def test_blanks_and_one_shared_short_answer_are_not_flagged(name):
    blank = convert_cells(build_student_notebook(read_source(name), SECRET, TERM).cells)
    assert make_result(name, blank).code_fragments == set()
    shortest = min(build_solution(name, {}), key=lambda cell: len(cell.source))
    result = make_result(name, [shortest])
    assert not is_model_copy(result)
    assert list_pairs(result, result) == []


def test_idioms_of_a_large_class_are_no_evidence_but_a_large_group_is():
    rng, idioms = random.Random(1), frozenset(range(80))

    def draw_result():
        own = frozenset(rng.sample(range(100, 10**9), 20))
        return Result([], [], idioms | own, model_fragments=frozenset(range(100)))

    results = [draw_result() for _ in range(40)]
    assert list_pairs(*results) == []
    pairs = list_pairs(*results, *[draw_result()] * 30)
    assert {index for pair in pairs for index in pair} == set(range(40, 70))


@pytest.mark.parametrize("source", ["def (", "\0", "(" * 5000, "x" + ".y" * 50_000])
def test_unparsable_cell_is_skipped(source):
    code = "y = [2 * x + 1 for x in range(9)]"
    assert similarity.compute_fragments([source, code]) >= similarity.compute_fragments(
        [code]
    )


def test_flag_holds_the_mark_until_the_lecturer_decides(tmp_path):
    name = "06-evaluation"

    def fill_notebook(student_id, cells):
        notebook = build_student_notebook(read_source(name), SECRET, TERM)
        identity = Cell("student-id", "code", f"STUDENT_ID = {student_id!r}")
        answers = {cell.name: cell.source for cell in [*cells, identity]}
        notebook.cells = [cell for cell in notebook.cells if get_cell_name(cell)]
        for cell in notebook.cells:
            cell.source = answers.get(get_cell_name(cell), cell.source)
        return notebook

    model, own = (
        build_solution(name, {}),
        build_solution(name, read_cases(name)["right"][0]),
    )
    solutions = {"s1": model, "s2": own, "s3": own}
    files = {f"in/{id_}/a.ipynb": fill_notebook(id_, c) for id_, c in solutions.items()}
    write_files(tmp_path, files | {"grades/secret": SECRET.key})
    run_command("grade", tmp_path / "in", "--grades", tmp_path / "grades")
    directory = GradesDirectory(tmp_path / "grades")

    def read_marks():
        text = (directory.grades / f"upload/{name}.csv").read_text("utf-8")
        return [line.split(",")[-1] for line in text.splitlines()[1:]]

    assert [row["status"] for row in directory.read_rows()] == [
        "matches model solution: 100%",
        "matches s3: 100%",
        "matches s2: 100%",
    ]
    assert read_marks() == ["", "", ""]
    left, right = directory.open_page("s1").select(".comparison pre")
    assert "blend = np.average" in left.text
    assert "blend = np.average" in right.text
    assert "s3" not in directory.read_feedback("s2")
    directory.press_button("s1", "Give zero")
    directory.press_button("s2", "Release the mark")
    assert read_marks() == ["0", "16", ""]
    run_command("grade", tmp_path / "in", "--grades", tmp_path / "grades")
    directory.press_button("s1", "Hold again")
    assert read_marks() == ["", "16", ""]

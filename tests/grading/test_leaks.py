"""The student notebooks hold no line of a solution, a hidden test or a private cell."""

import re
from collections import Counter

from tests.grading.cases import SECRET, TERM, each_assignment, read_source
from tools.grading.commands.release import build_student_notebook
from tools.grading.sources import get_cell_kind, get_cell_name


def find_leaked_lines(assignment, released_cells):
    """Return the released lines that are neither public source text nor a stub."""
    private_region = r"(?ms)^ *### BEGIN (SOLUTION|HIDDEN TESTS)$.*?^ *### END \1$"
    stub = r"(# )?YOUR \w+ HERE|raise NotImplementedError\(\)|\w+ = \.\.\.|TERM = .*|"
    originals = [c for c in assignment.notebook.cells if get_cell_kind(c) != "private"]
    leaked = []
    for original, released in zip(originals, released_cells, strict=True):
        public = re.sub(private_region, "", original.source).splitlines()
        extra = Counter(released.source.splitlines()) - Counter(public)
        leaked += [line for line in extra if not re.fullmatch(stub, line.strip())]
    return leaked


@each_assignment
def test_student_version_holds_no_private_line(name):
    cells = build_student_notebook(read_source(name), SECRET, TERM).cells
    assert find_leaked_lines(read_source(name), cells) == []
    released = "\n".join(cell.source for cell in cells)
    assert not re.search("hidden_|Marking guide|WORLD_SEED|BEGIN ", released)


def test_leak_check_finds_short_line():
    assignment = read_source("01-averages")
    cells = build_student_notebook(assignment, SECRET, TERM).cells
    [cell] = [cell for cell in cells if get_cell_name(cell) == "favourite-answer"]
    cell.source += "\nwait = 25 * 4 / EPSILON"
    assert find_leaked_lines(assignment, cells) == ["wait = 25 * 4 / EPSILON"]


@each_assignment
def test_public_text_repeats_no_solution_line(name):
    cells = build_student_notebook(read_source(name), SECRET, TERM).cells
    released = "\n".join(cell.source for cell in cells)
    solutions = "\n".join(
        c.source for c in read_source(name).get_cells("answer", "written")
    )
    regions = re.findall("(?s)BEGIN SOLUTION\n(.*?) *### END SOLUTION", solutions)
    lines = {line.strip() for line in "".join(regions).splitlines()} - {""}
    assert lines
    assert [line for line in lines if line in released] == []

"""Assemble the notebook that is graded, from the student's cells and the source's."""

import re

from tools.grading.models import Cell, Step
from tools.grading.sources import (
    HIDDEN_REGION,
    ID_LINE,
    Assignment,
    get_cell_kind,
    get_cell_name,
    set_constant,
)


def assemble_steps(
    assignment: Assignment, cells: list[Cell], student_id: str, term: str
) -> list[Step]:
    """Put the student's answers and added cells among fresh copies of the others."""
    source_cells = assignment.get_cells(
        "identity", "given", "answer", "written", "test"
    )
    kinds = {get_cell_name(cell): get_cell_kind(cell) for cell in source_cells}
    answers: dict[str, str] = {}
    added_after: dict[str, list[Cell]] = {name: [] for name in ["", *kinds]}
    previous_name = ""
    for cell in cells:
        if cell.name in kinds and cell.name not in answers:
            answers[cell.name], previous_name = cell.source, cell.name
            other_code = ID_LINE.sub("", cell.source)  # an import, for example
            if kinds[cell.name] == "identity" and re.search(
                r"(?m)^\s*[^#\s]", other_code
            ):
                added_after[cell.name].append(Cell("", "code", other_code))
        elif kinds.get(cell.name) == "written":  # a cell that was split or copied
            answers[cell.name] += "\n\n" + cell.source
        else:
            added_after[previous_name].append(Cell("", cell.cell_type, cell.source))

    steps = [Step("free", cell) for cell in added_after[""]]
    for source_cell in source_cells:
        name = get_cell_name(source_cell)
        if kinds[name] in ("answer", "written"):
            text = answers.get(name, "")
        elif kinds[name] == "identity":
            text = f"STUDENT_ID = {student_id!r}"
        else:
            text = HIDDEN_REGION.sub("", source_cell.source)
            text = set_constant(text, "TERM", term).strip()
        steps.append(Step(kinds[name], Cell(name, source_cell.cell_type, text)))
        steps += [Step("free", cell) for cell in added_after[name]]
    return steps

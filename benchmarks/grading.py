"""Time the sandboxed grading of a Canvas download of 120 model solutions, and again.

They are spread evenly over the assignments. Name some, as in
`python -m benchmarks.grading 08-capstone`, to use only those.
"""

import contextlib
import csv
import io
import os
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import nbformat

from tools.grading import REPOSITORY_ROOT
from tools.grading.__main__ import main
from tools.grading.sources import (
    Assignment,
    get_cell_name,
    read_assignments,
    set_constant,
)

STUDENT_COUNT, JOB_COUNT = 120, 2


def solve_notebook(
    source: Assignment, released_directory: Path, student_id: str
) -> str:
    """Return the student notebook with the model's answers."""
    notebook = nbformat.read(released_directory / f"{source.name}.ipynb", as_version=4)
    answers = {
        get_cell_name(c): c.source for c in source.get_cells("answer", "written")
    }
    for cell in notebook.cells:
        text = answers.get(get_cell_name(cell), cell.source)
        cell.source = set_constant(text, "STUDENT_ID", student_id)
    return nbformat.writes(notebook)


def time_command(arguments: list[str]) -> str:
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        main(arguments)
    return f"{time.perf_counter() - start:.0f} s"


def run_benchmark(directory: Path, names: list[str]) -> None:
    sources = read_assignments(REPOSITORY_ROOT / "assignments")
    names = names or list(sources)
    chosen = [sources[names[index % len(names)]] for index in range(STUDENT_COUNT)]
    grades_option, download = f"--grades={directory / 'grades'}", directory / "in.zip"
    time_command(["release", grades_option, f"--to={directory / 'out'}"])
    with zipfile.ZipFile(download, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, source in enumerate(chosen, 1001):
            notebook = solve_notebook(source, directory / "out", f"s{number}")
            archive.writestr(f"student_{number}_{number}_{source.name}.ipynb", notebook)

    load = os.getloadavg()[0]
    command = ["grade", grades_option, f"--jobs={JOB_COUNT}", str(download)]
    first, second = time_command(command), time_command(command)

    with (directory / "grades/grades.csv").open(encoding="utf-8-sig") as file:
        total = sum(float(row["total"]) for row in csv.DictReader(file))
    expected = sum(
        a.points[get_cell_name(c)] for a in chosen for c in a.get_cells("test")
    )
    assert total == expected, f"the model solutions earned {total} of {expected}"
    print(
        f"{STUDENT_COUNT} submissions, {JOB_COUNT} at a time: {first}; again: {second}"
    )
    print(f"The load average before the run was {load:.1f}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_benchmark(Path(temporary_directory), sys.argv[1:])

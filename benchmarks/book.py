"""Time what a reader waits for: the import, each chapter's cells and its sliders."""

import subprocess
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from benchmarks.timing import figures, print_table
from tools.refresh import notebook_parser

# Run in the chapter's kernel: keep every live slider, then move each to both ends.
WATCH = """
import sys as _sys, time as _time, ipywidgets as _widgets
_sliders = []
_widgets.Widget.on_widget_constructed(
    lambda w: isinstance(w, _widgets.SelectionSlider) and _sliders.append(w)
)
"""
MOVE = """
_slowest = 0.0
for _slider in _sliders:
    for _index in 0, len(_slider.options) - 1:
        _start = _time.perf_counter()
        _slider.index = _index
        _slowest = max(_slowest, _time.perf_counter() - _start)
_sys.path.append("..")
from benchmarks.timing import peak_megabytes as _peak
print(_slowest, _peak())
"""


def import_seconds() -> float:
    """The best of five fresh interpreters, their own start included."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import banditlib"], check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def chapter_row(path: Path) -> list[str]:
    notebook, times = nbformat.read(path, as_version=4), []
    watch, move = map(nbformat.v4.new_code_cell, (WATCH, MOVE))
    notebook.cells = [watch, *notebook.cells, move]
    client = NotebookClient(notebook, resources={"metadata": {"path": path.parent}})
    with client.setup_kernel(transport_encryption="auto"):
        for index, cell in enumerate(notebook.cells):
            start = time.perf_counter()
            client.execute_cell(cell, index)
            times.append(time.perf_counter() - start)
    slider, megabytes = map(float, move.outputs[-1].text.split())
    cells = times[1:-1]
    return [path.stem, *map(figures, (sum(cells), max(cells), slider, megabytes))]


if __name__ == "__main__":
    print(f"\nimport banditlib: {import_seconds():.2f} s")
    print_table(
        "Seconds on the clock, in a fresh kernel",
        ["Chapter", "All cells", "Slowest cell", "Slowest slider", "Peak MB"],
        map(chapter_row, notebook_parser(__doc__).parse_args().notebooks),
    )

"""Run notebooks and store their text outputs, which nbval then holds them to.

Usage: python -m tools.refresh [NOTEBOOK ...]    (default: every notebook)
"""

import argparse
import os
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

CHAPTERS = Path(__file__).parent.parent / "chapters"
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}

# A cell's first tag says what it is. From it follow the tag that folds the cell on the
# site, and the words on the button that unfolds it.
FOLDED = {
    "figure": ("hide-input", "the code for this figure"),
    "folded": ("hide-input", "the code"),
    "check": ("hide-cell", "the checks of these claims"),
    "solution": ("hide-cell", "the solution's code"),
}
# Cell metadata that an editor or a run writes. All other keys are the author's.
SESSION_KEYS = {"collapsed", "execution", "jupyter", "scrolled", "trusted"}
JUPYTERLAB_DEFAULTS = [
    ("editable", True),
    ("slideshow", {"slide_type": ""}),
    ("tags", []),
]


def tidy(notebook: NotebookNode) -> None:
    """Keep only text outputs, and fold cells both on the site and in JupyterLab."""
    notebook.metadata.pop("widgets", None)
    notebook.metadata.update(kernelspec=KERNEL, language_info={"name": "python"})
    for cell in notebook.cells:
        _tidy_cell_metadata(cell.metadata)
        for output in cell.get("outputs", []):
            if "data" in output:
                output.data = {"text/plain": output.data.get("text/plain", "")}
                output.metadata = {}


def _tidy_cell_metadata(metadata: NotebookNode) -> None:
    for key, value in list(metadata.items()):
        if key in SESSION_KEYS or (key, value) in JUPYTERLAB_DEFAULTS:
            del metadata[key]
    tags = metadata.get("tags", [])
    prompts = metadata.pop("mystnb", {})
    options = {k: v for k, v in prompts.items() if not k.startswith("code_prompt_")}
    if kind := next((tag for tag in tags if tag in FOLDED), None):
        fold, label = FOLDED[kind]
        other_tags = [tag for tag in tags if tag != kind and "hide-" not in tag]
        metadata.tags = [kind, fold, *other_tags]
        metadata.jupyter = {"source_hidden": True, "outputs_hidden": kind == "solution"}
        options["code_prompt_show"] = f"Show {label}"
        options["code_prompt_hide"] = f"Hide {label}"
    if options:
        metadata.mystnb = options


def execute(notebook: NotebookNode, folder: Path) -> None:
    """Run a notebook in a fresh kernel, without progress bars."""
    NotebookClient(
        notebook,
        kernel_name=KERNEL["name"],
        coalesce_streams=True,
        resources={"metadata": {"path": folder}},
    ).execute(env=os.environ | {"TQDM_DISABLE": "1"}, transport_encryption="auto")


def refresh(path: Path) -> None:
    """Rewrite one notebook. If a cell fails, the file is left as it was."""
    notebook = nbformat.read(path, as_version=4)
    if any("nbgrader" in cell.metadata for cell in notebook.cells):
        raise SystemExit(
            f"{path} is an assignment, which stores no outputs, so it is unchanged. "
            "Test the sources with `pytest tests/grading`."
        )
    execute(notebook, path.parent)
    tidy(notebook)
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")


def _notebook(name: str) -> Path:
    if not name.endswith(".ipynb") or not Path(name).is_file():
        raise argparse.ArgumentTypeError(f"{name} is not a notebook")
    return Path(name)


def notebook_parser(description: str) -> argparse.ArgumentParser:
    """A command line that takes notebooks, and by default all of the book's."""
    parser = argparse.ArgumentParser(description=description)
    everything = sorted(CHAPTERS.glob("*.ipynb"))
    parser.add_argument("notebooks", nargs="*", type=_notebook, default=everything)
    return parser


def main() -> None:
    for path in notebook_parser(__doc__).parse_args().notebooks:
        start = time.perf_counter()
        try:
            refresh(path)
        except CellExecutionError as error:
            raise SystemExit(f"{path} failed and is unchanged.\n{error}") from None
        print(f"{path.name}: {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()

"""An assignment's source: an nbgrader notebook, with a few conventions of our own."""

import ast
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from tools.grading import GradingError
from tools.grading.storage.secret import Secret

NOTEBOOK_FORMAT = 1  # raise this when issued notebooks can no longer be graded
ID_LINE = re.compile(r"""^ *STUDENT_ID *= *(?:(["'])(.*?)\1|([^#;\s]+)) *;? *""", re.M)
HIDDEN_REGION = re.compile(
    r"^### BEGIN HIDDEN TESTS\n(.*?)^### END HIDDEN TESTS", re.M | re.S
)
SOLUTION_REGION = re.compile(
    r"^( *)### BEGIN SOLUTION\n.*?^ *### END SOLUTION", re.M | re.S
)
PART_PREFIX = "part_"


def get_cell_name(cell: NotebookNode) -> str:
    return str(cell.metadata.get("nbgrader", {}).get("grade_id", ""))


def get_cell_kind(cell: NotebookNode) -> str:
    """Return private, identity, written, test, answer, given or free."""
    flags = cell.metadata.get("nbgrader", {})
    if "private" in cell.metadata.get("tags", []):
        return "private"
    if get_cell_name(cell) == "student-id":
        return "identity"
    if flags.get("grade"):
        return "written" if flags.get("solution") else "test"
    if flags.get("solution"):
        return "answer"
    return "given" if flags.get("locked") else "free"


def set_constant(code: str, name: str, value: object) -> str:
    """Rewrite the line `name = ...`, if there is one."""
    return re.sub(rf"^{name}\s*=.*", lambda _: f"{name} = {value!r}", code, flags=re.M)


def remove_solution_markers(source: str) -> str:
    return re.sub(r".*(BEGIN|END) SOLUTION.*\n?", "", source).strip()


@dataclass(frozen=True)
class Assignment:
    name: str
    notebook: NotebookNode
    previous_versions: tuple[Assignment, ...] = ()

    def get_cells(self, *kinds: str) -> list[NotebookNode]:
        return [cell for cell in self.notebook.cells if get_cell_kind(cell) in kinds]

    @property
    def points(self) -> dict[str, float]:
        """The maximum points of each task, in the order of the notebook."""
        tasks = self.get_cells("test", "written")
        return {get_cell_name(c): float(c.metadata.nbgrader.points) for c in tasks}

    @property
    def title(self) -> str:
        return self.notebook.cells[0].source.partition("\n")[0]

    @property
    def digest(self) -> str:
        """A hash of the code that sets the problems, which omits prose and tests."""
        cells = self.get_cells("given", "private")
        code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
        return hashlib.sha256(code.encode()).hexdigest()[:16]

    def get_version(self, digest: str) -> Assignment:
        """Return the version with this digest, or else the current one."""
        versions = (self, *self.previous_versions)
        return next((v for v in versions if v.digest == digest), self)

    def run_private_cells(self, secret: Secret, term: str) -> dict[str, Any]:
        """Return their variables. Files written to the working directory are public."""
        namespace: dict[str, Any] = {}
        seed = secret.derive_seed("world", term, self.name)
        for cell in self.get_cells("private"):
            if cell.cell_type == "code":
                exec(set_constant(cell.source, "WORLD_SEED", seed), namespace)
        return namespace


def parse_hidden_tests(cell: NotebookNode) -> tuple[str, list[str]]:
    """Return a cell's hidden code, and its `part_` functions or else its last one."""
    code = "".join(HIDDEN_REGION.findall(cell.source))
    names = [s.name for s in ast.parse(code).body if isinstance(s, ast.FunctionDef)]
    if not names:
        raise ValueError(f"test {get_cell_name(cell)!r} has no hidden function")
    return code, [name for name in names if name.startswith(PART_PREFIX)] or names[-1:]


def read_assignment(path: Path) -> Assignment:
    """Read a source, with its earlier versions in `previous/VERSION/` beside it."""
    previous_paths = sorted(path.parent.glob(f"previous/*/{path.name}"))
    previous_versions = tuple(map(read_assignment, previous_paths))
    try:
        notebook = nbformat.read(path, as_version=4)
        assignment = Assignment(path.stem, notebook, previous_versions)
        _validate_assignment(assignment)
    except (ValueError, SyntaxError, nbformat.ValidationError) as error:
        raise GradingError(f"{path} is not a usable source: {error}") from None
    return assignment


def read_assignments(directory: Path) -> dict[str, Assignment]:
    paths = sorted(directory.glob("[!.]*.ipynb"))
    if not paths:
        raise GradingError(f"There are no source notebooks in {directory}.")
    return {path.stem: read_assignment(path) for path in paths}


def _validate_assignment(assignment: Assignment) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", assignment.name, re.ASCII):
        raise ValueError("its name may hold only letters, digits, - and _")
    cells = assignment.get_cells("identity", "written", "test", "answer", "given")
    names = [get_cell_name(cell) for cell in cells]
    for name in names:
        if not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) or names.count(name) > 1:
            raise ValueError(f"the cell id {name!r} is repeated or is not a plain word")
    if "student-id" not in names:
        raise ValueError("it has no cell with the id 'student-id'")
    given_cells = assignment.get_cells("given")
    if not any(re.search("^TERM =", cell.source, re.M) for cell in given_cells):
        raise ValueError("no read-only cell has a line TERM = ...")
    for cell in assignment.get_cells("test"):
        parse_hidden_tests(cell)
        if "with check(" not in HIDDEN_REGION.sub("", cell.source):
            raise ValueError(
                f"test {get_cell_name(cell)!r} has no visible `with check(...)`"
            )

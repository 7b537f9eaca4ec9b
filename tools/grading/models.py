"""The values that grading stores. Changing a field changes the stored format."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

WRITTEN_PLACEHOLDER = "YOUR ANSWER HERE"
MAX_IMAGE_COUNT = 20  # drawn by a notebook, and as many pasted into it
BASE64 = re.compile(r"[A-Za-z0-9+/=\n]+")
NOT_GRADED_STATUS = "not graded yet: grade it again"


@dataclass(frozen=True)
class Cell:
    name: str  # its nbgrader id; empty for a cell that the student added
    cell_type: str
    source: str


@dataclass
class Step:
    """A cell as it is graded, with its output and its score."""

    kind: str
    cell: Cell
    has_run: bool = False
    # These four come from the visible pass, before any hidden input is sent.
    text: str = ""
    images: list[str] = field(default_factory=list)
    error: str = ""
    visible_hint: str | None = None  # None if the visible check passed
    share: float | None = None  # of a test's points; None until it is scored
    hint: str = ""
    stop_reason: str = ""  # the limit that ended a session at this cell


@dataclass
class Task:
    name: str
    title: str
    is_written: bool
    max_points: float
    points: float | None  # None if a marker has to decide
    answers: list[Cell]
    hint: str = ""
    errors: str = ""
    guide: str = ""  # the model answer and marking guide; never shown to students


@dataclass
class Result:
    """What running one attempt established."""

    tasks: list[Task]
    notes: list[str]
    # Hashes of fragments of the code, from review/similarity.py.
    code_fragments: frozenset[int] = frozenset()
    model_fragments: frozenset[int] = frozenset()
    own_code: str = ""
    model_code: str = ""


@dataclass(frozen=True)
class Sender:
    """The platform account, directory or loose file that an attempt came from."""

    platform: str  # canvas, moodle, blackboard, brightspace, directory or file
    account: str
    name: str

    @property
    def key(self) -> str:
        return f"{self.platform}:{self.account}"


@dataclass(frozen=True)
class Origin:
    """What the name of an entry in a download says about an attempt."""

    sender: Sender
    sequence: int = 0  # orders one sender's attempts; 0 if the platform does not
    submitted_at: datetime | None = None
    is_late: bool | None = None
    feedback_path: str = ""  # where the platform expects it in a feedback archive


@dataclass
class Attempt:
    """One file that was handed in, or the absence of a notebook."""

    origin: Origin
    file_name: str
    file_digest: str
    term: str = ""
    assignment: str = ""
    typed_id: str = ""
    cells_digest: str = ""  # equal for copies that differ only in their outputs
    is_source_changed: bool = False
    problem: str = ""  # why it cannot be graded
    notes: list[str] = field(default_factory=list)


@dataclass
class StoredAttempt:
    id: int
    run: int  # the number of the grading run that first saw it
    last_run: int
    attempt: Attempt
    result: Result | None
    grader_error: str


@dataclass(frozen=True)
class Mark:
    """A marker's entry. It stays with the attempt that the marker was reading."""

    attempt_id: int
    task: str
    points: float | None
    comment: str
    needs_review: bool = False
    revision: int = 0


@dataclass(frozen=True)
class Decision:
    """The lecturer's ruling on the flags that held an attempt's mark."""

    outcome: Literal["release", "zero", "hold"]
    flag_keys: frozenset[str]


def normalize_text(text: str) -> str:
    """Compose the letters that macOS decomposes, and replace lone surrogates."""
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def hash_answers(cells: Iterable[Cell]) -> str:
    """Return a digest of the cells' text that ignores white space."""
    text = "".join("".join(cell.source.split()) for cell in cells)
    return hashlib.sha256(text.encode()).hexdigest()[:16]

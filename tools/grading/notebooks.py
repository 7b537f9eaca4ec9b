"""Parse a notebook that was handed in, and name the problem if it cannot be graded."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from banditlib.homework import normalize_id
from tools.grading.models import (
    BASE64,
    MAX_IMAGE_COUNT,
    Attempt,
    Cell,
    hash_answers,
    normalize_text,
)
from tools.grading.sources import (
    ID_LINE,
    NOTEBOOK_FORMAT,
    Assignment,
    get_cell_name,
    set_constant,
)
from tools.grading.storage.secret import Secret

MAX_SOURCE_CHARACTERS = 500_000
MAX_CELL_COUNT = 1000
IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"]


@dataclass
class Submission:
    """An attempt with what is needed to run it."""

    attempt: Attempt
    cells: list[Cell] = field(default_factory=list)
    source: Assignment | None = None  # the version that it was released from
    answers_digest: str = ""
    images: dict[str, str] = field(default_factory=dict)  # base64, by reference


class NotebookError(Exception):
    """The notebook cannot be graded. The message becomes its status."""


def guess_assignment(text: str, sources: dict[str, Assignment]) -> str:
    """Return the assignment whose title or name occurs in `text`, or else ""."""
    by_title = (a.name for a in sources.values() if a.title and a.title in text)
    by_name = (name for name in sources if name.lower() in text[:300].lower())
    return next(by_title, "") or next(by_name, "")


def parse_submission(
    attempt: Attempt, data: bytes, sources: dict[str, Assignment], secret: Secret
) -> Submission:
    """Fill in `attempt` from the file's contents."""
    submission = Submission(attempt)
    text = f"{attempt.file_name}\n{data[:100_000].decode(errors='replace')}"
    attempt.assignment = guess_assignment(text, sources)
    try:
        submission.cells, submission.images, course = _decode_notebook(
            data, attempt.file_name
        )
        attempt.cells_digest = hashlib.sha256(
            repr(submission.cells).encode()
        ).hexdigest()
        source = _find_source(attempt, course, sources, secret)
        _check_cells(submission, source)
        attempt.typed_id = find_typed_id(submission.cells)
        submission.source = source
    except NotebookError as error:
        attempt.problem = str(error)
    return submission


def find_typed_id(cells: list[Cell]) -> str:
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    values = (match[2] or match[3] or "" for match in ID_LINE.finditer(code))
    ids = sorted({normalize_id(value)[:200] for value in values} - {""})
    if len(ids) > 1:
        listing = " and ".join(map(repr, ids[:3]))
        raise NotebookError(f"several ids: STUDENT_ID is set to {listing}")
    return "".join(ids)


def _decode_cell(raw: dict[str, Any], images: dict[str, str]) -> Cell:
    """Return a cell, and add the images that were pasted into it to `images`.

    Each is renamed by its digest, so that another image makes another answer.
    """
    source = "".join(raw["source"]).encode(errors="replace").decode()
    attachments = list((raw.get("attachments") or {}).items())
    for name, bundle in attachments[:MAX_IMAGE_COUNT]:
        data = "".join(next(filter(None, map(bundle.get, IMAGE_TYPES)), ""))
        if BASE64.fullmatch(data):
            reference = f"(image {hashlib.sha256(data.encode()).hexdigest()[:12]})"
            images[reference] = data
            for spelling in (name, quote(name)):
                source = source.replace(f"(attachment:{spelling})", reference)
    name = str(raw.get("metadata", {}).get("nbgrader", {}).get("grade_id", ""))
    return Cell(name, "code" if raw["cell_type"] == "code" else "markdown", source)


def _decode_notebook(
    data: bytes, file_name: str
) -> tuple[list[Cell], dict[str, str], dict[str, Any]]:
    """Return the cells, pasted images and our metadata. Outputs are never trusted."""
    images: dict[str, str] = {}
    try:
        notebook = json.loads(data)
        cells = [_decode_cell(raw, images) for raw in notebook["cells"]]
        course = dict(notebook.get("metadata", {}).get("course", {}))
    except ValueError, TypeError, LookupError, AttributeError, RecursionError:
        raise NotebookError(
            f"corrupt: {file_name} is not the JSON of a notebook"
        ) from None
    character_count = sum(len(cell.source) for cell in cells)
    if character_count > MAX_SOURCE_CHARACTERS or len(cells) > MAX_CELL_COUNT:
        raise NotebookError(
            f"too large: {file_name} has over {MAX_CELL_COUNT:,} cells or "
            f"{MAX_SOURCE_CHARACTERS:,} characters in them"
        )
    return cells, images, course


def _make_lost_metadata_error(attempt: Attempt) -> NotebookError:
    return NotebookError(
        f"lost metadata: copy the answers in {attempt.file_name} into a fresh notebook"
    )


def _find_source(
    attempt: Attempt,
    course: dict[str, Any],
    sources: dict[str, Assignment],
    secret: Secret,
) -> Assignment:
    if not course:
        raise _make_lost_metadata_error(attempt)
    name, term = (normalize_text(str(course.get(k))) for k in ("assignment", "term"))
    if (version := course.get("format")) != NOTEBOOK_FORMAT:
        raise NotebookError(
            f"wrong format: {attempt.file_name} has {version!r:.20}, "
            f"not {NOTEBOOK_FORMAT}"
        )
    if name not in sources:
        raise NotebookError(f"unknown assignment: {name!r:.80} is not in the sources")
    attempt.assignment = name
    if course.get("stamp") != secret.derive_stamp(term):
        raise NotebookError(
            "other secret: it was not released with this secret and its term code"
        )
    attempt.term = term
    source = sources[name].get_version(str(course.get("source")))
    attempt.is_source_changed = course.get("source") != source.digest
    return source


def _check_cells(submission: Submission, source: Assignment) -> None:
    """Note the answer cells that were deleted and the given code that was edited."""
    attempt = submission.attempt
    cells = {cell.name: cell for cell in reversed(submission.cells)}
    answer_names = [get_cell_name(c) for c in source.get_cells("answer", "written")]
    missing = [name for name in answer_names if name not in cells]
    if missing == answer_names:
        raise _make_lost_metadata_error(attempt)
    submission.answers_digest = hash_answers(
        cells[name] for name in answer_names if name in cells
    )
    if missing:
        attempt.notes.append(f"missing cells: {', '.join(missing)}")
    edited = [
        name
        for given in source.get_cells("given")
        if given.cell_type == "code" and (name := get_cell_name(given)) in cells
        if cells[name].source.split()
        != set_constant(given.source, "TERM", attempt.term).split()
    ]
    if edited and not attempt.is_source_changed:
        attempt.notes.append(f"edits ignored: read-only cell {', '.join(edited)}")

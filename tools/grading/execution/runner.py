"""Run one submission to its result, restarting its session after a stopped cell."""

import contextlib
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.grading.execution.hidden_tests import build_hidden_tests
from tools.grading.execution.scoring import run_hidden_pass, run_visible_pass
from tools.grading.execution.session import (
    NOTEBOOK_TIMEOUT_FACTOR,
    Limits,
    Session,
    SessionStopped,
    start_session,
)
from tools.grading.execution.steps import assemble_steps
from tools.grading.execution.tasks import build_tasks, list_run_notes
from tools.grading.models import MAX_IMAGE_COUNT, Result, Step
from tools.grading.notebooks import Submission
from tools.grading.review.similarity import add_code_fragments
from tools.grading.sources import get_cell_name, remove_solution_markers
from tools.grading.storage.secret import Secret

MAX_STOP_COUNT = 5  # in one pass
_working_directory_lock = threading.Lock()


def _run_passes(
    passes: list[Callable[[Session], None]], handouts_directory: Path, limits: Limits
) -> None:
    """Run the passes in order, sharing a session for as long as it survives."""
    with contextlib.ExitStack() as stack:
        session = None
        for run_pass in passes:
            deadline = time.monotonic() + NOTEBOOK_TIMEOUT_FACTOR * limits.seconds
            for _ in range(MAX_STOP_COUNT):
                if limits.cancelled.is_set() or time.monotonic() > deadline:
                    break
                if session is None:
                    session = stack.enter_context(
                        start_session(handouts_directory, limits)
                    )
                try:
                    session.begin_pass(deadline)
                    run_pass(session)
                    break
                except SessionStopped:
                    stack.close()
                    session = None


def run_submission(
    submission: Submission, secret: Secret, limits: Limits
) -> tuple[Result, list[Step]]:
    source, attempt = submission.source, submission.attempt
    assert source is not None
    steps = assemble_steps(source, submission.cells, attempt.typed_id, attempt.term)
    with TemporaryDirectory() as handouts_directory:
        with _working_directory_lock, contextlib.chdir(handouts_directory):
            tests, _ = build_hidden_tests(
                source, secret, attempt.typed_id, attempt.term
            )
        passes: list[Callable[[Session], None]] = [
            partial(run_visible_pass, steps),
            partial(run_hidden_pass, steps, tests=tests),
        ]
        _run_passes(passes, Path(handouts_directory), limits)
    for reference, image in list(submission.images.items())[:MAX_IMAGE_COUNT]:
        for step in [step for step in steps if reference in step.cell.source][:1]:
            step.images.append(image)
    guides = {
        get_cell_name(cell): remove_solution_markers(cell.source)
        for cell in source.get_cells("written")
    }
    result = Result(build_tasks(steps, source.points, guides), list_run_notes(steps))
    add_code_fragments(result, steps, source)
    return result, steps

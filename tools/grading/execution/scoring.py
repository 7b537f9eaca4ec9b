"""Score a notebook in two passes, so that no hidden input can reach the student.

The visible pass runs every cell and keeps its output. The hidden pass runs the cells
again and sends the hidden tests' inputs. Of that pass only the scores, the tests' own
hints and the limits passed are kept.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from banditlib.homework import ERROR_HINT, NO_ANSWER_HINT
from tools.grading.execution.hidden_tests import HiddenTest
from tools.grading.execution.session import Session, SessionStopped
from tools.grading.models import BASE64, MAX_IMAGE_COUNT, Step, normalize_text

MAX_MESSAGE_LENGTH = 500


@contextmanager
def _record_stop(step: Step) -> Iterator[None]:
    """If the session stops in this block, exclude the step from later sessions."""
    try:
        yield
    except SessionStopped as reason:
        step.share, step.stop_reason = 0.0, str(reason)
        step.hint = f"Your code was stopped: {reason}."
        raise


def _list_runnable(steps: list[Step]) -> list[Step]:
    return [s for s in steps if s.cell.cell_type == "code" and not s.stop_reason]


def run_visible_pass(steps: list[Step], session: Session) -> None:
    image_count = 0
    for step in _list_runnable(steps):
        with _record_stop(step):
            reply = session.run_cell(step.cell.source)
            if "MemoryError" in f"{reply.error} {reply.hint}":
                raise SessionStopped("memory limit")
        step.has_run, step.text = True, normalize_text(reply.text)
        step.error = normalize_text(reply.error[:MAX_MESSAGE_LENGTH])
        step.visible_hint = reply.hint and normalize_text(
            reply.hint[:MAX_MESSAGE_LENGTH]
        )
        images = [i for i in reply.images if BASE64.fullmatch(i)]
        step.images = images[: MAX_IMAGE_COUNT - image_count]
        image_count += len(step.images)


def run_hidden_pass(
    steps: list[Step], session: Session, tests: dict[str, HiddenTest]
) -> None:
    runnable = [step for step in _list_runnable(steps) if step.has_run]
    pending = [step for step in runnable if step.kind == "test" and step.share is None]
    for step in list(pending):
        # A failed check decides a task, unless the task's parts are scored separately.
        if step.visible_hint is not None and not tests[step.cell.name].has_parts:
            step.share, step.hint = 0.0, step.visible_hint
            pending.remove(step)
    for step in runnable:
        if not pending:
            break
        with _record_stop(step):
            session.run_cell(step.cell.source)
            if step is pending[0]:
                _score_test(pending.pop(0), tests[step.cell.name], session)


def _score_test(step: Step, test: HiddenTest, session: Session) -> None:
    step.share, step.hint = test.score_answer(session)
    # The parts have already said which answers are missing or undefined.
    hint = step.visible_hint or ""
    is_repeated = hint in step.hint or hint.startswith((NO_ANSWER_HINT, ERROR_HINT))
    if step.share < 1 and not is_repeated:
        step.hint = f"{hint} {step.hint}"

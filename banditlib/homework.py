"""What the assignments need: a student's own numbers, and checks that stop no cell."""

import hashlib
import inspect
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

NO_ANSWER_HINT, ERROR_HINT = "There is no answer.", "Your code raised"
last_check: dict[str, Any] = {}  # its `hint` and `without`, for the grader


def normalize_id(student_id: object) -> str:
    """Ignore case, spacing, and the way in which a keyboard composes its letters.

    >>> normalize_id(" AB123 ")
    'ab123'
    """
    return " ".join(unicodedata.normalize("NFKC", str(student_id)).casefold().split())


def own_numbers(student_id: object, term: str, topic: str) -> np.random.RandomState:
    """Return the source of one student's numbers for one assignment.

    Unlike a Generator, a RandomState draws the same numbers in every NumPy version.
    """
    if not normalize_id(student_id):
        print("STUDENT_ID is empty. Fill it in, or these numbers will not be yours.")
    digest = hashlib.sha256(f"{normalize_id(student_id)}\n{term}\n{topic}".encode())
    return np.random.RandomState(list(digest.digest()))


def as_numbers(answer: Any, shape: tuple[int, ...] = (), name: str = "it") -> Any:
    """Return an answer as floats, or fail the check if it has another type or shape."""
    if answer is ...:
        raise NotImplementedError
    expected = f"numbers in an array of shape {shape}" if shape else "one number"
    assert answer is not None, f"{name} should be {expected}. Is a `return` missing?"
    try:
        values = np.asarray(answer, dtype=float)
    except TypeError, ValueError:
        raise AssertionError(f"{name} should be {expected}.") from None
    # Hidden tests show this, so it omits the actual shape, which could encode inputs.
    assert values.shape == shape, f"{name} should be {expected}, but its shape differs."
    return values[()]


def close(answer: Any, expected: ArrayLike, within: ArrayLike = 1e-6) -> bool:
    """Say whether an answer has the expected shape and, `within` a margin, value.

    >>> close([0.333, 1], [1 / 3, 1], within=0.001), close(1, [1, 1])
    (True, False)
    """
    try:
        values = as_numbers(answer, np.shape(expected))
    except AssertionError:
        return False
    return bool(np.isclose(values, expected, rtol=0, atol=within).all())


@contextmanager
def check(task: str, without: Iterable[Any] = ()) -> Iterator[None]:
    """Run some assertions and print the verdict, so that later cells run regardless.

    The task may not use the functions and classes in `without`, even indirectly.

    >>> with check("Task 1"):
    ...     assert 1 + 1 == 3, "Count again."
    Task 1: not yet. Count again.
    """
    last_check.update(hint="The check was interrupted.", without=tuple(without))
    try:
        with forbid_calls(last_check["without"]):
            yield
    except Exception as error:
        last_check["hint"] = format_hint(error)
        message = f"{task}: not yet. {last_check['hint']}"
        # nbgrader's Validate button counts a cell as failed only if it raises.
        if os.environ.get("NBGRADER_VALIDATING"):
            raise AssertionError(message) from None
        print(message)
    else:
        last_check["hint"] = None
        print(f"{task}: the visible checks pass.")


@contextmanager
def experiment() -> Iterator[None]:
    """Run code that needs an answer. If it cannot run yet, say so and carry on."""
    try:
        yield
    except Exception as error:
        print(f"This needs the tasks above. {format_hint(error)}")


def format_hint(error: BaseException) -> str:
    if isinstance(error, NotImplementedError):
        return NO_ANSWER_HINT
    if isinstance(error, AssertionError) and str(error):
        return str(error)
    return f"{ERROR_HINT} {type(error).__name__}: {error}"


@contextmanager
def forbid_calls(callables: Iterable[Any]) -> Iterator[None]:
    """Fail if the block calls one of these functions or classes, under any name."""
    names: dict[CodeType, str] = {}
    for item in callables:
        for part in vars(item).values() if inspect.isclass(item) else [item]:
            if inspect.isfunction(part):
                names[inspect.unwrap(part).__code__] = item.__name__
    used: list[str] = []

    def record_call(code: CodeType, offset: int) -> None:
        used.append(names[code])

    # Unlike a trace function, monitoring slows down no code but the forbidden code.
    monitoring, event = sys.monitoring, sys.monitoring.events.PY_START
    tool_id = next(i for i in (4, 3, 2, 1, 0) if monitoring.get_tool(i) is None)
    monitoring.use_tool_id(tool_id, __name__)
    try:
        monitoring.register_callback(tool_id, event, record_call)
        for code in names:
            monitoring.set_local_events(tool_id, code, event)
        yield
    finally:
        monitoring.free_tool_id(tool_id)  # which also clears its events
        assert not used, f"This uses banditlib's {used[0]}. Write that part yourself."

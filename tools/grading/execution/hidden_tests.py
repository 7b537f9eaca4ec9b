"""Run an assignment's hidden tests in the grader, against a student's session."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from banditlib.homework import NO_ANSWER_HINT, as_numbers, format_hint
from tools.grading.execution.session import Session, SessionStopped
from tools.grading.sources import (
    PART_PREFIX,
    Assignment,
    get_cell_kind,
    get_cell_name,
    parse_hidden_tests,
    set_constant,
)
from tools.grading.storage.secret import Secret


class StudentProxy:
    """The `student` argument of a hidden test."""

    def __init__(self, session: Session) -> None:
        self.session = session

    def __call__(self, expression: str, /, **inputs: Any) -> Any:
        """Evaluate `expression` in the student's notebook, with extra variables."""
        reply = self.session.evaluate(expression, inputs)
        if reply.error == "NotImplementedError":
            raise NotImplementedError
        if reply.error == "MemoryError":
            raise SessionStopped("memory limit")
        if reply.error == "NameError" and expression.isidentifier():
            raise AssertionError(f"{expression} is not defined.")
        # No text of the reply is repeated, because it could quote the inputs.
        assert not reply.error, "Your code raised an error on other inputs."
        return reply.value

    def get_number(self, name: str) -> float:
        """Return a variable, or fail the test if it is not one number."""
        return as_numbers(self(name), name=name)

    def get_number_or_nan(self, name: str) -> float:
        """Return another part's answer, for credit when an error is carried forward."""
        try:
            return self.get_number(name)
        except AssertionError, NotImplementedError:
            return math.nan


@dataclass(frozen=True)
class HiddenTest:
    functions: list[Callable[..., tuple[float, str] | None]]
    seed: int

    @property
    def has_parts(self) -> bool:
        return self.functions[0].__name__.startswith(PART_PREFIX)

    def score_answer(self, session: Session) -> tuple[float, str]:
        """Return the share of the points that the student earns, and the hints."""
        shares, weights, hints = [], [], {}
        for function in self.functions:
            share, hints[function.__name__] = self._run_function(function, session)
            weight = inspect.signature(function).parameters.get("weight")
            shares.append(share)
            weights.append(weight.default if weight else 1)
        if set(hints.values()) != {NO_ANSWER_HINT}:
            for name in (name for name in hints if hints[name] == NO_ANSWER_HINT):
                hints[name] = (
                    f"There is no answer for {name.removeprefix(PART_PREFIX)}."
                )
        hint = " ".join(dict.fromkeys(filter(None, hints.values())))
        return float(np.average(shares, weights=weights)), hint

    def _run_function(
        self, function: Callable[..., Any], session: Session
    ) -> tuple[float, str]:
        rng = np.random.default_rng(self.seed)
        try:
            with np.errstate(all="ignore"):
                share, hint = function(StudentProxy(session), rng) or (1.0, "")
        except NotImplementedError as error:
            return 0.0, format_hint(error)
        except AssertionError as error:
            return 0.0, str(error) or "A hidden test failed."
        except TypeError, ValueError, LookupError, OverflowError:
            return 0.0, "On other inputs, your answer does not have the form asked for."
        return (float(np.clip(share, 0, 1)) if np.isfinite(share) else 0.0), hint


def build_hidden_tests(
    assignment: Assignment, secret: Secret, student_id: str, term: str
) -> tuple[dict[str, HiddenTest], dict[str, Any]]:
    """Run the model solution for one id. Return the tests and the model's variables.

    The assignment's handouts are written to the working directory.
    """
    model: dict[str, Any] = dict(
        assignment.run_private_cells(secret, term), STUDENT_ID=student_id
    )
    model["print"] = lambda *args, **options: None
    tests = {}
    for cell in assignment.get_cells("given", "answer", "test"):
        name = get_cell_name(cell)
        if get_cell_kind(cell) == "test":
            code, function_names = parse_hidden_tests(cell)
            exec(code, model)
            seed = secret.derive_seed("test", term, assignment.name, student_id, name)
            tests[name] = HiddenTest([model[n] for n in function_names], seed)
        elif cell.cell_type == "code":
            exec(set_constant(cell.source, "TERM", term), model)
    return tests, model

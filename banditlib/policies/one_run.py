"""Let a policy written for one run, in plain Python, play beside the built-in ones."""

import copy
import inspect
import operator
import sys
from typing import Any

import numpy as np
from numpy.random import Generator

from banditlib import checks
from banditlib.arrays import Floats, Ints
from banditlib.introspection import find_reachable_objects
from banditlib.policies.base import Policy

METHODS = {
    "reset": ("n_arms", "rng"),
    "select": ("t",),
    "update": ("arm", "reward"),
    "probabilities": ("t",),  # optional
}
CONTEXT_NAMES = {"context", "contexts", "ctx", "features", "x", "X"}


class OneRunPolicy(Policy):
    """Give each run its own copy of `policy`, and call the copies in turn.

    `policy` needs `reset(n_arms, rng)`, `select(t)` and `update(arm, reward)`, and may
    have `probabilities(t)`. Each but `reset` may take the context as a last argument.
    """

    def __init__(self, policy: Any, has_contexts: bool) -> None:
        self.policy, self.name = policy, type(policy).__name__
        self.has_probabilities = _reports_probabilities(policy)
        self.context_parameters: dict[str, inspect.Parameter] = {}
        for method in METHODS:
            if method != "probabilities" or self.has_probabilities:
                parameter = self._find_context_parameter(method)
                if parameter and (has_contexts or parameter.default is parameter.empty):
                    self.context_parameters[method] = parameter
        self.uses_context = bool(self.context_parameters)

    def reset(self, n_runs: int, n_arms: int, rng: Generator) -> None:
        super().reset(n_runs, n_arms, rng)
        self.copies = [self._start_copy()]
        self._check_copy(self.copies[0])
        self.copies += [self._start_copy() for _ in range(self.n_runs - 1)]

    def select(self, t: int) -> Ints:
        arms = self._call_copies("select", [t] * self.n_runs)
        for arm in arms:
            if not (isinstance(arm, int | np.integer) and 0 <= arm < self.n_arms):
                raise ValueError(
                    f"{self.name}.select must return one integer from 0 to "
                    f"{self.n_arms - 1}, but at step {t} it returned {arm!r}"
                )
        return np.array(arms, dtype=np.intp)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        self._call_copies("update", arms.tolist(), rewards.tolist())

    def probabilities(self, t: int) -> Floats | None:
        if not self.has_probabilities:
            return None
        rows = self._call_copies("probabilities", [t] * self.n_runs)
        return checks.numbers(f"{self.name}.probabilities({t})", rows)

    def _call_copies(self, method: str, *arguments: Any) -> list[Any]:
        """Call `method` on each copy, with that run's entry of each of `arguments`."""
        methods = map(operator.attrgetter(method), self.copies)
        if parameter := self.context_parameters.get(method):
            contexts = self.contexts.copy()
            if parameter.kind is not parameter.POSITIONAL_ONLY:
                calls = zip(methods, contexts, *arguments, strict=True)
                return [call(*row, **{parameter.name: x}) for call, x, *row in calls]
            arguments = (*arguments, contexts)
        return list(map(operator.call, methods, *arguments, strict=True))

    def _start_copy(self) -> Any:
        instance = copy.deepcopy(self.policy)
        instance.reset(self.n_arms, self.rng)
        return instance

    def _check_copy(self, instance: Any) -> None:
        """Reject a copy that is tied to the original, or too large for `n_runs`."""
        reached, shared = map(find_reachable_objects, (instance, self.policy))
        # deepcopy does not copy functions, so a lambda keeps its original `self`.
        if any(type(reached[key]) is type(instance) for key in reached.keys() & shared):
            raise ValueError(
                f"{self.name} stores a function that refers to the original object, "
                "which every run would share; define it as a method, or in reset"
            )
        own = (value for key, value in reached.items() if key not in shared)
        checks.fits_in_memory(
            f"{self.n_runs:,} copies of {self.name}",
            self.n_runs * sum(map(sys.getsizeof, own)),
            "use fewer runs, or keep read-only data outside the policy object",
        )

    def _find_context_parameter(self, method: str) -> inspect.Parameter | None:
        """Check the signature of `method`; return its context parameter, if any.

        An optional parameter takes the context if its name is in `CONTEXT_NAMES`.
        """
        names = METHODS[method]
        try:
            signature = inspect.signature(getattr(self.policy, method))
            bound = signature.bind_partial(*names).arguments
            candidates = {
                name: p
                for name, p in signature.parameters.items()
                if name not in bound and method != "reset" and _can_take_context(p)
            }
            parameter = candidates.get("context", next(iter(candidates.values()), None))
            if parameter and parameter.kind is not parameter.POSITIONAL_ONLY:
                signature.bind(*names, **{parameter.name: None})
            else:
                signature.bind(*names, *[None] * bool(parameter))
        except AttributeError, TypeError:
            raise TypeError(
                f"policy needs a method {method}(self, {', '.join(names)}), "
                f"which this {self.name} lacks"
            ) from None
        return parameter


def as_policy(policy: object, has_contexts: bool) -> Policy:
    """Return a built-in policy as it is, and wrap one written for a single run."""
    if isinstance(policy, type):
        raise TypeError(
            f"policy must be an object, not a class: write {policy.__name__}(...)"
        )
    return policy if isinstance(policy, Policy) else OneRunPolicy(policy, has_contexts)


def _can_take_context(parameter: inspect.Parameter) -> bool:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return False
    return parameter.default is parameter.empty or parameter.name in CONTEXT_NAMES


def _reports_probabilities(policy: object) -> bool:
    """Tell `probabilities(t)` from a method of that name with another purpose."""
    method = getattr(policy, "probabilities", None)
    return callable(method) and list(inspect.signature(method).parameters)[:1] == ["t"]

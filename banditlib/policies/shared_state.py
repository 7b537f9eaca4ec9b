"""Detect state that the runs of a simulation would share.

`copy.deepcopy` gives each run its own attributes. It does not copy class attributes or
global variables, and the copies of a random generator all draw the same numbers.
"""

import pickle
import random
import sys
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from types import FunctionType, SimpleNamespace

import numpy as np

from banditlib.introspection import (
    find_reachable_objects,
    get_outer_variables,
    get_read_names,
)

GENERATOR_TYPES = (np.random.Generator, np.random.RandomState, random.Random)
MUTABLE_TYPES = (list, dict, set, deque, np.ndarray, SimpleNamespace)
MAX_WATCHED_BYTES = 1_000_000  # a larger object is data, and too slow to compare


class SharedStateGuard:
    """Objects that must stay unchanged for the runs to be independent."""

    def __init__(self) -> None:
        self._snapshots: list[tuple[Callable[[], object], bytes | None, str]] = []

    def watch_generators(
        self, instance: object, other_copy: object, original: object
    ) -> None:
        """Watch each generator of `instance` whose state is repeated in `other_copy`.

        Both are copies of `original`, and may have drawn from its generator in `reset`.
        """
        own, other = _find_generators(instance), _find_generators(other_copy)
        other_states = [_serialize(generator) for generator in other.values()]
        message = (
            f"{type(instance).__name__} draws from its own random generator, whose "
            "numbers are repeated in other runs; draw from the rng passed to reset"
        )
        initial_states = list(map(_serialize, _find_generators(original).values()))
        for key, generator in own.items():
            if key not in other and (state := _serialize(generator)) in other_states:
                if initial_states and state not in initial_states:
                    raise ValueError(message)
                self._add_snapshot(partial(own.get, key), message)

    def watch_shared_variables(self, instance: object) -> None:
        """Watch the class attributes and outer variables that `instance` reads."""
        modules = {cls.__module__ for cls in type(instance).__mro__[:-1]}
        reached = find_reachable_objects(instance).values()
        classes = {cls for value in reached for cls in type(value).__mro__}
        classes = {cls for cls in classes if cls.__module__ in modules}
        methods = _list_methods(classes)
        names = {name for method in methods for name in get_read_names(method.__code__)}
        message = (
            f"{{}} changed during the simulation, and every run of "
            f"{type(instance).__name__} shares it; create it on self in reset"
        ).format
        for cls in classes:
            for name in names & vars(cls).keys():
                if _is_data(vars(cls)[name]):
                    title = f"the class attribute {cls.__name__}.{name}"
                    self._add_snapshot(partial(getattr, cls, name), message(title))
        for method in methods:
            variables = get_outer_variables(method)
            for name, value in variables.items():
                if (
                    isinstance(value, MUTABLE_TYPES)
                    or type(value).__module__ in modules
                ):
                    title = f"the variable {name}"
                    self._add_snapshot(partial(variables.get, name), message(title))

    def check_unchanged(self) -> None:
        """Raise `ValueError` if a watched object has changed."""
        for get_value, snapshot, message in self._snapshots:
            if _serialize(get_value()) != snapshot:
                raise ValueError(message)

    def _add_snapshot(self, get_value: Callable[[], object], message: str) -> None:
        if sys.getsizeof(get_value()) <= MAX_WATCHED_BYTES:
            self._snapshots.append((get_value, _serialize(get_value()), message))


def _find_generators(root: object) -> dict[int, object]:
    reached = find_reachable_objects(root).items()
    return {key: value for key, value in reached if isinstance(value, GENERATOR_TYPES)}


def _is_data(attribute: object) -> bool:
    """Exclude methods and properties, and generators, whose draws stay independent."""
    is_code = callable(attribute) or hasattr(attribute, "__get__")
    return not is_code and not isinstance(attribute, GENERATOR_TYPES)


def _list_methods(classes: Iterable[type]) -> list[FunctionType]:
    members = (member for cls in classes for member in vars(cls).values())
    return [member for member in members if isinstance(member, FunctionType)]


def _serialize(value: object) -> bytes | None:
    """Return bytes that change when `value` does, or None if it cannot be pickled."""
    errors = pickle.PicklingError, TypeError, AttributeError, NotImplementedError
    # An instance of a local class cannot be pickled, but its attributes can.
    for state in (value, getattr(value, "__dict__", None)):
        with suppress(*errors):
            return pickle.dumps(state)
    return None

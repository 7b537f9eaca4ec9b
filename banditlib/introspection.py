"""Find the objects that a user's function or policy refers to."""

import dis
import sys
from collections import deque
from contextlib import suppress
from functools import lru_cache, partial
from itertools import pairwise
from types import (
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)

MAX_DEPTH = 4
LOAD_OPCODES = {"LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME", "LOAD_ATTR"}
WRITE_ONLY_METHODS = {"append", "extend", "add"}
SCALAR_TYPES = {int, float, bool, str, bytes, type(None)}


def is_library_class(cls: type) -> bool:
    """Return whether `cls` is defined in banditlib."""
    return cls.__module__.startswith("banditlib.")


def find_defining_class(instance: object, method_name: str) -> type:
    """Return the class whose definition of `method_name` applies to `instance`."""
    return next(cls for cls in type(instance).__mro__ if method_name in vars(cls))


@lru_cache(maxsize=256)
def get_read_names(code: CodeType) -> frozenset[str]:
    """Return the non-local names and attributes that `code` reads.

    A name that is only appended to, as a list of debugging records is, does not count.
    """
    names = {
        instruction.argval
        for instruction, following in pairwise(dis.get_instructions(code))
        if instruction.opname in LOAD_OPCODES
        and not (
            following.opname == "LOAD_ATTR" and following.argval in WRITE_ONLY_METHODS
        )
    }
    nested = (get_read_names(c) for c in code.co_consts if isinstance(c, CodeType))
    return frozenset(names.union(*nested))


def get_outer_variables(function: FunctionType) -> dict[str, object]:
    """Return the global and closure variables that `function` reads, by name."""
    code, names = function.__code__, get_read_names(function.__code__)
    variables = {n: function.__globals__[n] for n in names if n in function.__globals__}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the cell is still empty
            variables[name] = cell.cell_contents
    return {name: variables[name] for name in sorted(names & variables.keys())}


def find_reachable_objects(root: object) -> dict[int, object]:
    """Return `root` and the objects within `MAX_DEPTH` references of it, by id."""
    reached, frontier = {id(root): root}, [root]
    for _ in range(MAX_DEPTH):
        children = {
            id(child): child
            for parent in frontier
            for child in _list_children(parent)
            if type(child) not in SCALAR_TYPES and id(child) not in reached
        }
        reached |= children
        frontier = list(children.values())
    return reached


def _list_children(parent: object) -> list[object]:
    match parent:
        case list() | tuple() | set() | deque():
            return list(parent)
        case dict():
            return list(parent.values())
        case FunctionType():
            return [*get_outer_variables(parent).values(), *(parent.__defaults__ or ())]
        case MethodType():
            return [parent.__self__]
        case partial():
            return [parent.func, *parent.args, *parent.keywords.values()]
        case type() | ModuleType():
            return []
    # A standard-library object such as a logger leads to unrelated global state.
    package = type(parent).__module__.partition(".")[0]
    if package in sys.stdlib_module_names and type(parent) is not SimpleNamespace:
        return []
    slots = (
        getattr(parent, name, None)
        for cls in type(parent).__mro__
        for name, member in vars(cls).items()
        if "__slots__" in vars(cls) and isinstance(member, MemberDescriptorType)
    )
    return [*getattr(parent, "__dict__", {}).values(), *slots]

"""Compare whole submissions in a way that survives renaming and reformatting.

Each statement becomes a sequence of syntax-tree tokens without variable names, comments
or strings. A submission is the set of short fragments of those sequences, less the
fragments of the notebook that was handed out.
"""

import ast
import functools
import hashlib
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations

from IPython.core.inputtransformer2 import TransformerManager

from tools.grading.models import Result, Step
from tools.grading.sources import SOLUTION_REGION, Assignment, remove_solution_markers

FRAGMENT_LENGTH = 6  # tokens
MATCH_SHARE = 0.7  # of the fragments of the model, or of the smaller submission
# Short answers look alike, so a match needs this many fragments, and half the model's.
MIN_FRAGMENT_COUNT, MIN_SHARED_SIZE = 30, 0.5
# A fragment is an idiom, and no evidence, if this much of a class has written it.
COMMON_SHARE, MIN_COMMON_COUNT = 0.25, 10
COPY_SHARE = 0.9  # with idioms included, since a large group can share one solution


def _parse_cells(sources: Iterable[str]) -> Iterator[ast.AST]:
    for source in sources:
        source = re.sub(r"\A\s*%%.*", "", source)  # or %%time would hide the cell
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(TransformerManager().transform_cell(source))
        except SyntaxError, ValueError, RuntimeError, MemoryError:
            continue  # such a cell does not run either
        yield from ast.walk(tree)


def _list_tokens(statement: ast.stmt, own_attributes: set[str]) -> list[str]:
    """Return a statement's tokens in preorder, without the statements nested in it."""
    tokens = []
    stack: list[ast.AST] = [statement]
    while stack:
        node = stack.pop()
        match node:
            case ast.Attribute(attr=name) if name not in own_attributes:
                tokens.append(f".{name}")
            case ast.Constant(value=float() | int() as value):
                tokens.append(f"{min(value, 1e300):g}")
            case ast.AnnAssign():
                tokens.append("Assign")
            case _:
                tokens.append(type(node).__name__)
        annotations = [getattr(node, name, None) for name in ("annotation", "returns")]
        stack += [
            child
            for child in reversed(list(ast.iter_child_nodes(node)))
            if not isinstance(child, ast.stmt | ast.expr_context)
            and child not in annotations
        ]
    return tokens


def compute_fragments(sources: Iterable[str]) -> frozenset[int]:
    nodes = list(_parse_cells(sources))
    own_attributes = {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    }
    fragments = set()
    for node in nodes:
        if isinstance(node, ast.stmt):
            tokens = _list_tokens(node, own_attributes)
            for start in range(len(tokens) - FRAGMENT_LENGTH + 1):
                text = " ".join(tokens[start : start + FRAGMENT_LENGTH])
                fragments.add(
                    int.from_bytes(hashlib.sha256(text.encode()).digest()[:6])
                )
    return frozenset(fragments)


def add_code_fragments(result: Result, steps: list[Step], source: Assignment) -> None:
    answers = [cell.source for cell in source.get_cells("answer")]
    free_cells = [c.source for c in source.get_cells("free") if c.cell_type == "code"]
    stubs = [SOLUTION_REGION.sub(r"\1pass", answer) for answer in answers]
    template = compute_fragments(stubs + free_cells)
    own_code = [
        step.cell.source
        for step in steps
        if step.kind in ("answer", "free") and step.cell.cell_type == "code"
        if step.cell.source not in free_cells
    ]
    result.own_code = "\n\n".join(own_code)
    result.code_fragments = compute_fragments(own_code) - template
    result.model_fragments = compute_fragments(answers) - template
    result.model_code = "\n\n".join(map(remove_solution_markers, answers))


def measure_model_share(result: Result) -> float:
    """Return the share of the model solution's fragments that the submission has."""
    model = result.model_fragments
    if len(model) < MIN_FRAGMENT_COUNT:
        return 0.0
    return len(result.code_fragments & model) / len(model)


def find_matching_pairs(results: dict[int, Result]) -> list[tuple[int, int, float]]:
    """Return the keys of each two submissions that match, and the share in common."""
    model_size = min((len(r.model_fragments) for r in results.values()), default=0)
    items = tuple((key, result.code_fragments) for key, result in results.items())
    return _compare_pairs(items, max(MIN_FRAGMENT_COUNT, MIN_SHARED_SIZE * model_size))


@functools.lru_cache(maxsize=64)  # the marking server asks again on every request
def _compare_pairs(
    items: tuple[tuple[int, frozenset[int]], ...], min_count: float
) -> list[tuple[int, int, float]]:
    complete = dict(items)
    counts = Counter(fragment for _, fragments in items for fragment in fragments)
    max_count = max(MIN_COMMON_COUNT, COMMON_SHARE * len(items))
    common = {fragment for fragment, count in counts.items() if count > max_count}
    rare = {key: fragments - common for key, fragments in items}
    matches = []
    for first, second in combinations(complete, 2):
        for fragments, threshold in [(complete, COPY_SHARE), (rare, MATCH_SHARE)]:
            pair = fragments[first], fragments[second]
            if (shared_count := len(pair[0] & pair[1])) < min_count:
                break
            if (share := shared_count / min(map(len, pair))) >= threshold:
                matches.append((first, second, share))
                break
    return matches

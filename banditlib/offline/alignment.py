"""Line up a target policy or a reward model with the rows and actions of a log.

Either may be a vector (n_actions,), a table (n_rows, n_actions), a dict, Series or
data frame keyed by label, a fitted scikit-learn estimator, or a function from contexts
to any of these. A target may also be a column of the actions that it takes.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Floats, Ints
from banditlib.offline import columns
from banditlib.offline.functions import Output, call_on_contexts, is_estimator
from banditlib.offline.labels import (
    compute_spelling_key,
    find_absent,
    format_label,
    get_order,
    normalize_label,
)
from banditlib.offline.logs import Log, require_log
from banditlib.offline.tables import ChoiceTable, Table

PerAction = ArrayLike | Mapping[Any, Any] | Callable[[Floats], Any] | Table


def target_table(log: Log, target: PerAction, name: str = "target") -> Table:
    """Return π(a | x) for every row, rejecting anything that is not a distribution."""
    if isinstance(target, str):
        raise ValueError(f"{name} must give probabilities, as in {{{target!r}: 1}}")
    table = _build_table(log, name, target, is_target=True)
    if isinstance(table, ChoiceTable):
        return table
    p = table.values
    columns.require(p >= 0, name, "at least 0", p)
    total = np.einsum("xa->x", p)  # faster than .sum over a short axis
    ok = np.abs(total - 1) <= checks.SUM_TOLERANCE
    if not ok.all():
        if len(p) == 1:
            raise ValueError(f"the sum of {name} must be 1, not {total[0]:.7g}")
        rows = table.rows
        columns.require(ok[rows], f"the sum of {name}", "1", total[rows], log.index)
    return table


def predicted_table(log: Log, predicted: PerAction) -> Table:
    """Return Q(x, a) for every row, rejecting a model that omits a logged action."""
    table = _build_table(log, "predicted", predicted, is_target=False)
    if missing := find_absent(log.logged_labels, table.labels):
        raise ValueError(f"predicted has no value for the actions {missing!r:.80}")
    return table


def _build_table(log: Log, name: str, given: Any, is_target: bool) -> Table:
    require_log(log)
    if isinstance(given, Table):
        if given.log is not log:
            raise ValueError(f"{name} was made for another log")
        return given
    if hasattr(given, "fit") and hasattr(given, "action_labels"):
        use = "model.policy()" if is_target else "model.mean"
        raise TypeError(f"{name} must not be a reward model itself; pass {use}")

    parts = given.values() if isinstance(given, Mapping) else [given]
    tags = (getattr(part, "training_sets", ()) for part in parts)
    output = Output(given, set(), frozenset().union(*tags))
    row_counts = {len(log), len(log.source.actions)}
    if is_function := callable(given) or is_estimator(given):
        output = call_on_contexts(log, name, given)
        given, row_counts = output.values, {len(log.distinct_contexts)}

    def find_rows(n_rows: int, index: columns.Column | None) -> Ints:
        if n_rows == 1:
            return np.zeros(len(log), dtype=np.intp)
        if not is_function:
            return log.find_rows(name, n_rows, index)
        if n_rows not in row_counts:
            raise ValueError(
                f"{name} must return a row for each of the {max(row_counts):,} "
                f"contexts that it is given, not {n_rows:,} rows"
            )
        return log.context_ids

    if is_target and _is_column_of_actions(log, name, given, row_counts, is_function):
        index = columns.index_of(given)
        if not is_function and (index is None or log.index is None):
            _require_original_order(log, name, len(given))
        column = columns.names(name, columns.as_column(name, given), index)
        labels, codes = columns.encode(column)
        _require_known(log, name, labels)
        rows = codes[find_rows(len(codes), index)]
        return ChoiceTable(log, np.empty((0, 0)), rows, labels, output.training_sets)

    order: Sequence[Hashable] | None
    if hasattr(given, "keys") or hasattr(given, "columns"):
        order, values, index = _read_keyed(name, given)
    else:
        order, index = get_order(name, given, "action_orders"), None
        values = _read_array(name, given, row_counts)
    if order is None:
        order = _infer_labels(log, name, values, output.action_orders)
    elif order == tuple(log.labels[: len(order) + 1]):
        order = log.labels
    else:
        _require_known(log, name, order)
    if len(order) != values.shape[1]:
        raise ValueError(
            f"{name} must have a column for each of {order!r:.80}, "
            f"not shape {values.shape}"
        )
    rows = find_rows(len(values), index)
    return Table(log, values, rows, order, output.training_sets)


def _is_column_of_actions(
    log: Log, name: str, given: Any, row_counts: set[int], is_function: bool
) -> bool:
    """Tell a column of chosen actions from a vector of probabilities."""
    if isinstance(given, Mapping) or hasattr(given, "columns"):
        return False
    values = columns.as_array(name, given)
    if values.ndim != 1 or not values.size:
        return False
    if values.dtype == object and any(isinstance(value, str) for value in values):
        return True
    if len(values) not in row_counts:
        return False
    numbers = columns.numbers(name, values, columns.index_of(given))
    if (numbers % 1).any():
        return False
    if numbers.min() < 0 or numbers.sum() != 1:
        return True
    # A single 1 among zeros is also a distribution, if its length can be n_actions.
    is_keyed = hasattr(given, "keys") and len(values) < log.n_actions
    if values.dtype.kind == "f" or is_keyed:
        return False
    if len(values) == log.n_actions:
        if not (is_function and isinstance(given, np.ndarray) and len(values) > 1):
            return False
    elif len(values) < log.n_actions or not _allows_new_actions(log):
        return True
    raise ValueError(
        f"{name} could be each row's action, or the probabilities of {len(values)} "
        "actions; give probabilities as floats, in a vector or a table"
    )


def _require_original_order(log: Log, name: str, n_rows: int) -> None:
    """Reject a column that could follow either a reordered log or its source."""
    is_full_length = n_rows == len(log) == len(log.source.actions)
    if is_full_length and (np.diff(log.source_rows) != 1).any():
        raise ValueError(
            f"{name} could follow this log's rows, or their order before it was "
            "reordered; use the original log, or a pandas column with its frame's index"
        )


def _read_array(name: str, given: Any, row_counts: set[int]) -> Floats:
    """Read a vector or table as an array with a column for each action."""
    values = columns.numbers(name, np.atleast_1d(columns.as_array(name, given)))
    if values.ndim == 1 or (values.shape[1:] == (1,) and len(values) not in row_counts):
        values = values.reshape(1, -1)
    if values.ndim != 2 or len(values) not in (1, *row_counts):
        raise ValueError(
            f"{name} must have shape (n_actions,) or ({min(row_counts)}, n_actions), "
            f"not {values.shape}"
        )
    return values


def _read_keyed(
    name: str, given: Any
) -> tuple[tuple[Hashable, ...], Floats, columns.Column | None]:
    """Read a dict, Series or data frame that has a number or column for each label."""
    keys = list(given.columns if hasattr(given, "columns") else given.keys())
    if not keys or len(set(map(format_label, keys))) < len(keys):
        raise ValueError(f"{name} must name each action once, not {keys!r:.80}")
    parts, n_rows, index = [], 1, None
    for key in keys:
        title, part = f"{name}[{key!r}]", given[key]
        column = columns.as_column(title, part if np.ndim(part) else [part])
        if len(column) > 1:
            if n_rows == 1:
                remedy = "for a deterministic target, pass the column of its actions"
                checks.fits_in_memory(name, 16 * len(column) * len(keys), remedy)
            elif len(column) != n_rows:
                raise ValueError(f"{title} must have {n_rows} rows, not {len(column)}")
            columns.require_same_rows(title, columns.index_of(part), index)
            n_rows = len(column)
            index = columns.index_of(part) if index is None else index
        parts.append(columns.numbers(title, column))
    values = np.column_stack(np.broadcast_arrays(*parts))
    return tuple(map(normalize_label, keys)), values, index


def _infer_labels(
    log: Log, name: str, values: Floats, model_orders: set[tuple[Hashable, ...]]
) -> Sequence[Hashable]:
    """Say which action each column of an unlabelled table belongs to."""
    width = values.shape[1]
    orders = {order for order in model_orders if len(order) == width}
    is_symmetric = bool((values == values[:, :1]).all())
    if not is_symmetric:
        for order in orders:
            if order != tuple(range(width) if _allows_new_actions(log) else log.labels):
                raise ValueError(
                    f"{name} returns an unlabelled array and uses a model whose "
                    f"actions are {order!r:.80}, but the log's are {log.labels!r:.80}; "
                    "return a dict keyed by label, or pass the model itself"
                )
    if _allows_new_actions(log) and width >= log.n_actions:
        return range(width)
    if not (log.order_is_known or is_symmetric or tuple(log.labels) in orders):
        raise ValueError(
            f"{name} must be keyed by label, as in {{{log.labels[0]!r}: ...}}, because "
            "this log's actions have no agreed order; give one with labels= in "
            "Log.from_frame, or use log.by_label on values that follow log.labels"
        )
    if width != log.n_actions:
        raise ValueError(
            f"{name} must have a value for each of the log's {log.n_actions} actions, "
            f"not {width}; declare actions that were never logged with n_actions= in "
            "Log or labels= in Log.from_frame"
        )
    return log.labels


def _allows_new_actions(log: Log) -> bool:
    return isinstance(log.labels, range) and not log.knows_all_actions


def _require_known(log: Log, name: str, labels: Sequence[Hashable]) -> None:
    """Reject a new label unless it cannot be a misspelling of a logged one."""
    known = log.labels if log.knows_all_actions else log.logged_labels
    # A selection of rows may lack an action that its source had.
    recognised = known if isinstance(log.labels, range) else log.labels
    if not (unknown := find_absent(labels, recognised)):
        return
    for text in map(format_label, unknown):
        if text.isdecimal() and int(text) in known:
            raise ValueError(
                f"{name} names {text!r}, but the log has the number {int(text)}; to "
                "keep leading zeros, read the file's column of ids as text"
            )
    if log.knows_all_actions:
        raise ValueError(
            f"{name} names {unknown!r:.80}, but the log's actions are {known!r:.80}"
        )
    if missing := find_absent(known, labels):
        raise ValueError(
            f"{name} names {unknown!r:.80}, which the log never shows, and omits "
            f"{missing!r:.80}, which it does. If that is no misspelling, list the "
            "omitted actions too, or declare every action with labels= in "
            "Log.from_frame or n_actions= in Log"
        )
    spellings = {compute_spelling_key(label): label for label in known}
    for label in unknown:
        if (logged := spellings.get(compute_spelling_key(label))) is not None:
            raise ValueError(
                f"{name} names {label!r}, which the log spells {logged!r}; spell it "
                "one way, or list both with labels= in Log.from_frame"
            )

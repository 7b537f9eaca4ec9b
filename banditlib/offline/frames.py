"""Read named columns, and a fitted model's features, from frames and rows."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from banditlib import checks
from banditlib.arrays import Floats
from banditlib.offline import columns
from banditlib.offline.labels import compute_spelling_key, get_order, normalize_label

SEPARATORS = re.compile(r"[,;\t|]")
N_TITLE_ROWS = 20  # how far down to look for a header that was read as data


def read_column(frame: Any, name: str, validate: Callable[..., Any]) -> Any:
    """Return the column `name` of `frame`, checked and converted by `validate`."""
    title = f"column {name!r}"
    column = columns.as_column(title, frame[_find_key(frame, name)])
    try:
        return validate(title, column, columns.index_of(frame))
    except ValueError as error:
        if hasattr(frame, "iloc") and frame.iloc[:, -1].isna().all():
            raise ValueError(
                f"{error}. The last column is empty: if the file's rows end in a "
                "separator, pandas has shifted them, so read it with index_col=False"
            ) from None
        raise


def get_feature_names(contexts: Any) -> tuple[str, ...] | None:
    """Return the names of the features in `contexts`, or None if they have none."""
    if hasattr(contexts, "columns"):
        names = list(map(normalize_label, contexts.columns))
        if not any(isinstance(name, str) for name in names):
            return None  # pandas numbers the columns of an unnamed array
        return require_distinct_names(names)
    return get_order("contexts", contexts, "feature_orders")


def require_distinct_names(names: Sequence[Any]) -> tuple[Any, ...]:
    """Return feature names as a tuple, rejecting a repeated one."""
    if len(set(names)) < len(names):
        raise ValueError(f"contexts must name each feature once, not {names!r:.200}")
    return tuple(names)


def read_features(
    contexts: Any, feature_names: Sequence[str] | None, n_features: int
) -> tuple[Floats, bool]:
    """Return contexts of shape (n_rows, n_features), and whether one row was given.

    A frame, dict, Series or named tuple is aligned with `feature_names`, and its other
    columns are ignored. An array's columns are taken in order.
    """
    if hasattr(contexts, "_asdict") and feature_names is not None:
        contexts = contexts._asdict()
    if isinstance(contexts, list) and contexts and isinstance(contexts[0], Mapping):
        contexts = {key: [row.get(key) for row in contexts] for key in contexts[0]}
    is_series = hasattr(contexts, "iloc") and not hasattr(contexts, "columns")
    if is_series and feature_names is not None:
        is_row = any(isinstance(key, str) for key in contexts.index)
        contexts = dict(contexts) if is_row else contexts
    if isinstance(contexts, Mapping):
        first_key = _find_key(contexts, feature_names[0]) if feature_names else None
        first = contexts.get(first_key, next(iter(contexts.values()), None))
        is_one_row = np.ndim(first) == 0
        frame = {k: [v] if is_one_row else v for k, v in contexts.items()}
        return _read_named(frame, feature_names, n_features), is_one_row
    if feature_names is not None and (names := get_feature_names(contexts)) is not None:
        if not hasattr(contexts, "columns") and names != feature_names:
            if missing := [name for name in feature_names if name not in names]:
                raise ValueError(f"contexts lack the features {missing!r:.200}")
            contexts = contexts[..., [names.index(name) for name in feature_names]]
        elif hasattr(contexts, "columns"):
            return _read_named(contexts, feature_names, n_features), False
    if n_features == 0:
        has_rows = np.ndim(contexts) == 2
        return np.empty((len(contexts) if has_rows else 1, 0)), not has_rows

    x = checks.numbers("contexts", columns.as_array("contexts", contexts), copy=False)
    is_one_row = x.ndim == 0 or (x.ndim == 1 and n_features > 1)
    shape = x.shape
    if x.ndim < 2:  # one context, or one feature of many contexts
        x = x.reshape((1, -1) if is_one_row else (-1, 1))
    if x.shape[1:] != (n_features,):
        raise ValueError(
            f"contexts must have {n_features} features in each row, shape "
            f"(n_rows, {n_features}), not shape {shape}"
        )
    return x, is_one_row


def _read_named(frame: Any, names: Sequence[str] | None, n_features: int) -> Floats:
    if names is None:
        raise ValueError(
            "contexts has named features, but the model was fitted on unnamed ones; "
            f"pass an array of its {n_features} features, in their original order"
        )
    if not names:
        return np.empty((len(frame[_list_keys(frame)[0]]), 0))
    features = [read_column(frame, name, columns.numbers) for name in names]
    return np.column_stack(features)


def _list_keys(frame: Any) -> list[Any]:
    return list(getattr(frame, "columns", frame))


def _find_key(frame: Any, name: str) -> Any:
    keys = _list_keys(frame)
    if name in keys:
        return name
    # A header such as "item, click" keeps its spaces.
    matches = [key for key in keys if normalize_label(key) == normalize_label(name)]
    if len(matches) == 1:
        return matches[0]
    cause = _diagnose_header(frame, keys, compute_spelling_key(name))
    raise ValueError(f"there is no column {name!r} among {keys!r:.400}{cause}")


def _diagnose_header(frame: Any, keys: list[Any], spelling_key: str) -> str:
    """Return the likely reason why a column is missing from a file's frame."""

    def contains_name(cell: object) -> bool:
        return spelling_key in map(compute_spelling_key, SEPARATORS.split(str(cell)))

    if similar := [key for key in keys if compute_spelling_key(key) == spelling_key]:
        return (
            f"; {similar[0]!r} differs only in letter case, spacing or punctuation, "
            "so pass that name or rename the column"
        )
    if keys and str(keys[0]).lower().startswith("sep="):
        return (
            "; the file begins with a sep= line, so read it with skiprows=1 and the "
            "separator that the line names"
        )
    if any(map(contains_name, keys)):
        return "; the header was not split, so check the file's separator (sep=)"
    # pandas moves leading fields into the index when the first line has too few.
    parts = [frame[key] for key in keys] + [getattr(frame, "index", [])]
    for part in parts:
        if np.ndim(part) == 1 and any(map(contains_name, part[:N_TITLE_ROWS])):
            return (
                "; that name occurs among the values, so the file probably has title "
                "rows above its header: skip them with skiprows="
            )
    return "; check the file's separator (sep=)" if len(keys) == 1 else ""

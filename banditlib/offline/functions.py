"""Call a function or a scikit-learn estimator on a log's contexts, keeping labels."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from banditlib import checks
from banditlib.arrays import Floats
from banditlib.introspection import find_reachable_objects, is_library_class
from banditlib.offline.frames import read_features
from banditlib.offline.labels import (
    find_absent,
    find_indices,
    label_array,
    normalize_label,
)
from banditlib.offline.logs import Log
from banditlib.offline.provenance import TrainingSet


class Output(NamedTuple):
    """What a function returned, and what is known of the models behind it."""

    values: Any
    action_orders: set[tuple[Hashable, ...]]  # the orders that its columns might have
    training_sets: frozenset[TrainingSet]


def is_estimator(value: object) -> bool:
    """Return whether `value` has scikit-learn's `fit` and `predict`."""
    has_methods = hasattr(value, "fit") and hasattr(value, "predict")
    return has_methods and not hasattr(value, "action_labels") and not callable(value)


def is_fitted(estimator: Any) -> bool:
    """Return whether an estimator has been fitted, by scikit-learn's convention."""
    if hasattr(estimator, "__sklearn_is_fitted__"):
        return bool(estimator.__sklearn_is_fitted__())
    return any(name.endswith("_") and name[0] != "_" for name in vars(estimator))


def to_estimator_input(x: Floats, feature_names: Sequence[str] | None) -> Any:
    """Return a copy of `x`, as a data frame if its features have names."""
    if not feature_names:
        return np.array(x)
    import pandas as pd

    return pd.DataFrame(np.array(x), columns=list(feature_names), copy=False)


def call_on_contexts(log: Log, name: str, function: Any) -> Output:
    """Call a function, or a fitted estimator, on the log's distinct contexts."""
    x = label_array(log.distinct_contexts, feature_names=log.feature_names)
    remedy = "use fewer rows, a column of actions, or context_ids if contexts repeat"
    checks.fits_in_memory(name, 3 * 8 * len(x) * log.n_actions, remedy)
    if is_estimator(function):
        if not is_fitted(function):
            raise ValueError(f"{name} must be fitted first, not {function!r:.80}")
        function = getattr(function, "predict_proba", function.predict)
    owner = getattr(function, "__self__", function)
    if is_estimator(owner):
        return _call_estimator(log, name, owner, function, x)
    if is_library_class(type(owner)):
        values = function(x)
        fitted: Any = values if hasattr(values, "training_sets") else owner
        return Output(values, set(), getattr(fitted, "training_sets", frozenset()))
    values = function(x.copy())  # it may change its argument in place
    models = list(filter(_is_model, find_reachable_objects(function).values()))
    _require_features_by_name(log, name, function, values, models)
    if getattr(values, "training_sets", ()):
        return Output(values, set(), values.training_sets)

    # The result has lost its labels, so look for the models that the function uses.
    orders, training_sets = set(), frozenset[TrainingSet]()
    for model in models:
        training_sets |= getattr(model, "training_sets", frozenset())
        order = _get_classes(model) or getattr(model, "action_labels", None)
        order = order or next(iter(getattr(model, "action_orders", ())), None)
        if order is not None and len(find_absent(order, log.labels)) < len(order):
            orders.add(tuple(order))
    return Output(values, orders, training_sets)


def _call_estimator(
    log: Log, name: str, estimator: Any, method: Any, x: Floats
) -> Output:
    names: Any = getattr(estimator, "feature_names_in_", None)
    if names is not None:
        names = list(names)
        normalized = tuple(str(normalize_label(name)) for name in names)
        x = read_features(x, normalized, len(names))[0]
    values = np.asarray(method(to_estimator_input(x, names)))
    if name == "predicted" and (values.ndim == 1 or hasattr(estimator, "classes_")):
        raise ValueError(
            f"predicted needs an expected reward for each action, which this fitted "
            f"{type(estimator).__name__} does not give; pass it unfitted to have one "
            "cross-fitted for each action, or use bl.RewardRegressor"
        )
    if values.ndim == 2:
        values = label_array(values, action_labels=_get_classes(estimator))
    return Output(values, set(), frozenset())


def _get_classes(estimator: Any) -> tuple[Hashable, ...] | None:
    classes = getattr(estimator, "classes_", None)
    if not isinstance(classes, np.ndarray):
        return None
    return tuple(map(normalize_label, classes))


def _is_model(value: object) -> bool:
    return is_estimator(value) or is_library_class(type(value))


def _require_features_by_name(
    log: Log, name: str, function: Any, values: Any, models: list[Any]
) -> None:
    """Reject a function that passes features by position to a model in another order.

    If it matches them by name, reordering the named columns changes nothing.
    """
    log_names = log.feature_names or ()
    for model in models:
        names = getattr(
            model, "feature_names_in_", getattr(model, "feature_names", None)
        )
        names = () if names is None or isinstance(model, Log) else tuple(names)
        if names != log_names and set(names) == set(log_names):
            x = log.distinct_contexts[:, find_indices(names, log_names)]
            reordered = function(label_array(x, feature_names=names))
            if not np.array_equal(_to_array(reordered), _to_array(values)):
                raise ValueError(
                    f"{name} uses a {type(model).__name__} fitted on the features "
                    f"{names!r:.80}, but the log has them in the order "
                    f"{log_names!r:.80}; pass the model itself, or reorder context="
                )
            return


def _to_array(values: Any) -> Any:
    if isinstance(values, Mapping):
        return np.hstack(list(values.values()))
    array = np.asarray(values)
    return array.round(9) if array.dtype.kind == "f" else array

"""Predict each row's reward with a model that has not seen it (chapter 14)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from banditlib import checks
from banditlib.arrays import Floats
from banditlib.offline.alignment import PerAction, predicted_table
from banditlib.offline.functions import is_estimator, is_fitted
from banditlib.offline.logs import Log, require_log
from banditlib.offline.regressors import RewardRegressor
from banditlib.offline.tables import Table


def cross_fit(
    log: Log, fit: Callable[[Log], PerAction] | Any, n_folds: int = 2, seed: int = 0
) -> Table:
    """Predict each fold of the log with a model fitted on the other folds.

    `fit` takes a log and returns predictions, as `mean_rewards` does, or is a
    scikit-learn estimator, to be fitted by `RewardRegressor`. Pass the result as
    `predicted`: no row's prediction has seen that row, or any other of its user's, so
    the doubly robust estimate stays unbiased.
    """
    require_log(log)
    n_contexts, n_features = log.distinct_contexts.shape
    # The predictions and the contexts, with their working copies.
    n_bytes = 18 * n_contexts * (log.n_actions + n_features)
    remedy = "use fewer rows, or context_ids if contexts repeat"
    checks.fits_in_memory("cross-fitting", n_bytes, remedy)

    values, rows = list[Floats](), np.empty(len(log), dtype=np.intp)
    averages: Any = 0.0
    labels = None
    for training, held_out, indices in log.iterate_folds(n_folds, seed):
        held_out.order_is_known = True  # the model has just learnt the log's own order
        if is_estimator(fit):
            table = predicted_table(held_out, RewardRegressor(fit).fit(training).mean)
        else:
            table = predicted_table(held_out, fit(training))
        if labels is not None and tuple(table.labels) != tuple(labels):
            raise ValueError(
                "fit must predict the same actions, in order, for every fold"
            )
        labels = table.labels
        if log.unit_counts is None:
            rows[indices] = table.rows + sum(map(len, values))
            values.append(table.values)
        else:  # a counted row is in several folds, and gets its impressions' average
            shares = held_out.counts / log.unit_counts[indices]  # type: ignore[operator]
            part = np.zeros((len(log), len(labels)))
            part[indices] = shares[:, None] * table.values[table.rows]
            averages = averages + part
    if log.unit_counts is None:
        return Table(log, np.vstack(values), rows, table.labels)
    return Table(log, averages, np.arange(len(log)), table.labels)


def tabulate_predictions(log: Log, predicted: PerAction) -> Table:
    """Return Q(x, a) for every row, cross-fitting an estimator that is not fitted."""
    if is_estimator(predicted) and not is_fitted(predicted):
        return cross_fit(log, predicted)
    return predicted_table(log, predicted)

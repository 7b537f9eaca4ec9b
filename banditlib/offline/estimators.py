"""Estimates of a target policy's value from another policy's log (chapters 13, 14)."""

import numpy as np
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Floats
from banditlib.estimates import Estimate
from banditlib.offline import columns
from banditlib.offline.alignment import PerAction, target_table
from banditlib.offline.cross_fitting import tabulate_predictions
from banditlib.offline.labels import label_array
from banditlib.offline.logs import Log, require_log
from banditlib.offline.provenance import TrainingSet
from banditlib.offline.tables import expected_predictions
from banditlib.offline.units import Units, compute_mean, compute_stderr


def importance_weights(
    log: Log, target: PerAction, clip: float | None = None
) -> Floats:
    """Return w = π(A | x) / π₀(A | x) for each row, or min(w, clip)."""
    w = target_table(log, target).at_logged_actions() / log.propensities
    if clip is None or clip == np.inf:
        return w
    return np.minimum(w, checks.number("clip", clip, above=0))


def ips(log: Log, target: PerAction, clip: float | None = None) -> float:
    """Return the inverse propensity score estimate, the mean of w R.

    >>> log = Log(actions=[0, 1], rewards=[1, 0], propensities=[0.125, 0.5])
    >>> ips(log, [0.5, 0.5]), ips(log, [0.5, 0.5], clip=1), snips(log, [0.5, 0.5])
    (2.0, 0.5, 0.8)
    """
    w = importance_weights(log, target, clip)
    return compute_mean(log, w * log.rewards)


def snips(log: Log, target: PerAction) -> float:
    """Return the self-normalised estimate, Σ w R / Σ w."""
    w = importance_weights(log, target)
    if not w.any():
        raise ValueError(
            "target takes none of the logged actions, so the self-normalised estimate "
            "is 0 / 0; value_interval still applies"
        )
    return compute_mean(log, w * log.rewards) / compute_mean(log, w)


def direct_method(log: Log, target: PerAction, predicted: PerAction) -> float:
    """Return the mean over rows of Σ_a π(a | x) Q(x, a)."""
    pi, Q = target_table(log, target), tabulate_predictions(log, predicted)
    return compute_mean(log, expected_predictions(pi, Q))


def residuals(log: Log, predicted: PerAction) -> Floats:
    """Return R − Q(x, A) for each row."""
    return log.rewards - tabulate_predictions(log, predicted).at_logged_actions()


def doubly_robust(
    log: Log, target: PerAction, predicted: PerAction, clip: float | None = None
) -> float:
    """Return the direct method plus the mean of w (R − Q), its estimated error."""
    pi, Q = target_table(log, target), tabulate_predictions(log, predicted)
    w = importance_weights(log, pi, clip)
    return direct_method(log, pi, Q) + compute_mean(log, w * residuals(log, Q))


def effective_sample_size(log: Log, target: PerAction) -> float:
    """Return (Σ w)² / Σ w²: how many equally weighted rows would be as precise."""
    w = importance_weights(log, target)
    if not w.any():
        return 0.0
    if log.sampling_weights is not None:
        w *= log.sampling_weights
    w /= w.max()  # the ratio is unchanged, and the squares stay within range
    counts = 1 if log.counts is None else log.counts
    return float(np.sum(counts * w) ** 2 / np.sum(counts * w**2))


def average_rows(log: Log, values: ArrayLike) -> Estimate:
    """Return the mean of one value per row, with a standard error that respects users.

    Each user's deviations from the mean are added up, and those totals are taken to be
    independent. Without users this is s / √n; with one user or one row it is NaN.
    """
    values = columns.numbers("values", log.column("values", values))
    mean, units = compute_mean(log, values), Units(log)
    squares = units.counts @ units.sum_rows(values - mean) ** 2
    stderr = compute_stderr(squares, units.counts.sum(), units.counts @ units.sizes)
    return Estimate(mean, float(stderr))


def action_totals(log: Log) -> tuple[Floats, Floats]:
    """Return each action's number of impressions, N, and its total reward, S."""
    require_log(log)
    checks.fits_in_memory("the totals", 64 * log.n_actions, "use Log.from_frame")
    weights = np.ones(len(log)) if log.row_weights is None else log.row_weights
    N, S = (
        np.bincount(log.actions, values, log.n_actions)
        for values in (weights, weights * log.rewards)
    )
    training_sets = [TrainingSet.from_log(log)]
    return (
        label_array(N, action_labels=log.labels),
        label_array(S, action_labels=log.labels, training_sets=training_sets),
    )


def mean_rewards(log: Log, prior_rows: float = 0.0) -> Floats:
    """Return (S + k R̄) / (N + k) for each action: the simplest reward model.

    The k = `prior_rows` imaginary rows earn R̄, the mean reward of the whole log, which
    is also the prediction for an action never logged.
    """
    k = checks.number("prior_rows", prior_rows, low=0)
    N, S = action_totals(log)
    prior_counts = k + (N == 0)
    return (S + prior_counts * compute_mean(log, log.rewards)) / (N + prior_counts)


def with_estimated_propensities(log: Log, by_context: bool = True) -> Log:
    """Return a copy of the log whose propensities are N(x, a) / N(x).

    Counting needs contexts that repeat. `by_context=False` gives N(a) / n, which is
    right only if the logging policy ignored the context.
    """
    require_log(log)
    x, weights = np.zeros(len(log), dtype=np.intp), log.row_weights
    if checks.flag("by_context", by_context) and log.distinct_contexts.size:
        x = np.unique(log.distinct_contexts, axis=0, return_inverse=True)[1]
        x = x.ravel()[log.context_ids]
        n_rows = np.bincount(x, log.counts)
        if np.sum(n_rows == 1) > n_rows.sum() / 2:
            raise ValueError(
                "most rows have a context that never repeats, so counting would make "
                "their propensities 1; group the contexts, or set by_context=False"
            )
    a = columns.encode(log.actions)[1]
    cell = columns.encode(x * (a.max() + 1) + a)[1]
    estimated = log[:]
    estimated.propensities = (
        np.bincount(cell, weights)[cell] / np.bincount(x, weights)[x]
    )
    return estimated

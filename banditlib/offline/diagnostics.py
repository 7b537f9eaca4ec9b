"""What a log itself shows about the assumptions behind an interval."""

from collections.abc import Iterator

import numpy as np

from banditlib import checks
from banditlib.arrays import Floats, Ints
from banditlib.offline.columns import renumber, require
from banditlib.offline.e_values import is_rejected, mix_bets
from banditlib.offline.hashing import hash_columns
from banditlib.offline.labels import find_indices
from banditlib.offline.logs import Log
from banditlib.offline.tables import Table
from banditlib.offline.units import Units, compute_mean

MAX_CONTEXT_GROUPS = 32
CAUSES = (
    "Check that each propensity is the probability with which that row's action was "
    "chosen, that a downsampled log has sampling weights, and that dependent rows name "
    "their users"
)


def require_held_out(name: str, target: Table) -> None:
    """Reject a target that was fitted on some rows of its log."""
    if any(training.overlaps(target.log) for training in target.training_sets):
        raise ValueError(
            f"{name} was fitted on rows of this log, so an interval would overstate "
            "its value; use `training, test = log.split()`, fit on one part and "
            "evaluate on the other"
        )


def require_plausible_weights(name: str, log: Log, units: Units, w: Floats) -> None:
    """Reject importance weights whose mean is demonstrably above 1."""
    if _exceeds_one(units, w):
        raise ValueError(
            f"the importance weights of {name} average {compute_mean(log, w):.3g}, "
            "which is above 1 by more than chance allows. If it was fitted on this "
            f"log, use log.split. {CAUSES}"
        )


def require_bounded_weights(
    name: str, log: Log, units: Units, w: Floats, max_weight: float
) -> None:
    """Reject a `max_weight` that a weight exceeds, or that implies too high a mean."""
    allowed = f"at most max_weight, {max_weight:g}"
    ok = w <= max_weight * (1 + checks.SUM_TOLERANCE)
    require(ok, f"each importance weight of {name}", allowed, w, log.index)
    if max_weight > 1 and _exceeds_one(units, (max_weight - w) / (max_weight - 1)):
        raise ValueError(
            f"the importance weights of {name} average {compute_mean(log, w):.3g}, but "
            f"would average 1 if max_weight={max_weight:g} held for all its actions; "
            "the log seldom or never shows some of them, so omit max_weight"
        )


def require_plausible_propensities(log: Log) -> None:
    """Reject propensities that are too small for how often their action occurs.

    E[1(A = a) / p] ≤ 1 for each action a, overall and within any one context.
    """
    parts = list(_iterate_context_groups(log))
    tests = [_test_actions(part) for part in parts]
    if is_rejected(np.concatenate([log_e_values for _, log_e_values in tests])):
        i = int(np.argmax([log_e_values.max() for _, log_e_values in tests]))
        part, action = parts[i], tests[i][0][tests[i][1].argmax()]
        is_action = part.actions == action
        share = compute_mean(part, is_action)
        mean_inverse = compute_mean(part, is_action / part.propensities)
        where = f" with context {part.distinct_contexts[0].tolist()!r:.80}" if i else ""
        raise ValueError(
            f"the propensities contradict the log: action {log.labels[action]!r} makes "
            f"up {share:.1%} of the impressions{where}, {mean_inverse:.3g} times as "
            f"many as its propensities allow. {CAUSES}"
        )


def infer_max_weight(target: Table) -> float:
    """Return the largest weight possible if the log reveals its logging policy, or ∞.

    It does if, overall or within each context, every action has one propensity and
    these sum to 1. Had the logger often acted otherwise, some row would show it.
    """
    log = target.log
    maxima = target.compute_maxima()
    labels = [label for label, p in zip(target.labels, maxima, strict=True) if p > 0]

    def compute_max_weight(part: Log) -> float:
        logged, indices = renumber(part.actions)
        p = np.empty(len(logged))
        p[indices] = part.propensities
        j = find_indices(labels, [log.labels[a] for a in logged.tolist()])
        is_complete = abs(p.sum() - 1) <= max(0.01 * p.min(), checks.SUM_TOLERANCE)
        if (
            is_complete
            and (j >= 0).all()
            and np.allclose(p[indices], part.propensities)
        ):
            return float(np.max(maxima[maxima > 0] / p[j]))
        return np.inf

    bounds = map(compute_max_weight, _iterate_context_groups(log))
    overall = next(bounds)
    return overall if overall < np.inf else max(bounds, default=np.inf)


def _exceeds_one(units: Units, z: Floats) -> bool:
    """Return whether the mean of one value z ≥ 0 per row is demonstrably above 1."""
    excess = units.sum_rows(np.maximum(z, 0) - 1) / units.sizes.max()
    counts = units.counts
    return is_rejected(
        mix_bets(lambda bet: counts @ np.log1p(bet * excess), counts.sum())
    )


def _iterate_context_groups(log: Log) -> Iterator[Log]:
    """Yield the log and then, if it has only a few contexts, its rows in each."""
    yield log
    x = log.distinct_contexts
    if not x.size or len(np.unique(hash_columns(*x[:200].T))) > MAX_CONTEXT_GROUPS:
        return
    groups = hash_columns(*x.T)[log.context_ids]
    distinct = np.unique(groups)
    if 1 < len(distinct) <= MAX_CONTEXT_GROUPS:
        yield from (log[groups == group] for group in distinct)


def _test_actions(log: Log) -> tuple[Ints, Floats]:
    """Return the logged actions, and a log e-value against each one's propensities."""
    units = Units(log)
    logged, actions = renumber(log.actions)
    inverses, counts = 1 / log.propensities, units.counts
    if units.row_weights is not None:
        inverses *= units.row_weights
    sizes = cell_sizes = units.sizes / units.sizes.max()
    if units.ids is not None:  # one cell for each user and action that occur together
        cells, indices = renumber(units.ids * len(logged) + actions)
        unit_ids, actions = np.divmod(cells, len(logged))
        inverses = np.bincount(indices, inverses)
        cell_sizes, counts = sizes[unit_ids], counts[unit_ids]
    inverses /= units.sizes.max()

    def compute_log_products(bet: float) -> Floats:
        # Every unit multiplies by 1 − λ size, and one that took the action by more.
        gains = counts * np.log1p(bet * inverses / (1 - bet * cell_sizes))
        return np.bincount(actions, gains) + units.counts @ np.log1p(-bet * sizes)

    return logged, mix_bets(compute_log_products, units.counts.sum())

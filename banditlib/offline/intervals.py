"""Confidence intervals for a policy's value, and for a difference (chapter 14)."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from banditlib import checks
from banditlib.arrays import Floats
from banditlib.offline import columns, diagnostics
from banditlib.offline.alignment import PerAction, target_table
from banditlib.offline.estimators import average_rows, importance_weights
from banditlib.offline.likelihood import compute_lower_limit
from banditlib.offline.logs import Log, require_log
from banditlib.offline.tables import Table, compute_total_variation
from banditlib.offline.units import Units, compute_mean


@dataclass(frozen=True)
class Comparison:
    """V(target) − V(baseline): its `estimate`, `stderr` and `interval` at `level`."""

    estimate: float
    stderr: float
    interval: tuple[float, float]
    level: float

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"Difference {self.estimate:.3g} ± {self.stderr:.2g}; "
            f"{100 * self.level:g}% interval {low:.3g} to {high:.3g}"
        )


def textbook_interval(
    log: Log, target: PerAction, level: float = 0.95
) -> tuple[float, float]:
    """Return IPS ± z standard errors, which misses too often when overlap is poor."""
    estimate = average_rows(log, importance_weights(log, target) * log.rewards)
    margin = _compute_z(level) * estimate.stderr
    return estimate.mean - margin, estimate.mean + margin


def value_interval(
    log: Log,
    target: PerAction,
    level: float = 0.95,
    reward_range: tuple[float, float] = (0.0, 1.0),
    *,
    max_weight: float | None = None,
) -> tuple[float, float]:
    """Return (low, high), which allows for heavy weights and actions never logged.

    `reward_range` is the worst and best reward possible, whether logged or not. If one
    is infinite, so is that end of the interval. `max_weight` narrows the interval by
    asserting that π / π₀ never exceeds it, for any action in any context. If the log
    has users, they are the independent units.

    Raises `ValueError` if the target was fitted on rows of this log, or if the
    propensities contradict how often their actions occur.

    >>> log = Log(actions=[0] * 100, rewards=[0, 1] * 50, propensities=[1.0] * 100)
    >>> np.round(value_interval(log, [1.0, 0.0]), 2).tolist()
    [0.4, 0.6]
    >>> value_interval(log, [0.0, 1.0])
    (0.0, 1.0)
    """
    inference = Inference(log, level, reward_range, max_weight)
    return inference.bound_value(*inference.check_targets(target=target))


def compare_targets(
    log: Log,
    target: PerAction,
    baseline: PerAction | None = None,
    level: float = 0.95,
    reward_range: tuple[float, float] = (0.0, 1.0),
    *,
    max_weight: float | None = None,
) -> Comparison:
    """Estimate V(target) − V(baseline). A `baseline` of None is the logging policy.

    Both are scored on the same rows, so the noise that they share cancels, and the
    interval is narrower than their two intervals suggest. The other arguments, and the
    errors, are those of `value_interval`, but `reward_range` must be finite.

    >>> rewards = [1, 0] * 300 + [0, 1] * 200 + [0, 0] * 500
    >>> log = Log([0, 1] * 1000, rewards, [0.5] * 2000)
    >>> compare_targets(log, [0.6, 0.4])
    Difference 0.01 ± 0.0019; 95% interval 0.00591 to 0.0142
    """
    inference = Inference(log, level, reward_range, max_weight)
    if math.isinf(inference.best - inference.worst):
        raise ValueError(
            f"reward_range must be finite to compare policies, not {reward_range!r}: "
            "one unseen reward of unlimited size could favour either of them"
        )
    targets = {"target": target} | ({} if baseline is None else {"baseline": baseline})
    return inference.compare(*inference.check_targets(**targets))


class Inference:
    """A log, with the checked assumptions under which its intervals are computed.

    Each limit is that of a mean of terms, one for each row, that have a known minimum
    and whose expectation is at most the quantity to be bounded. An upper limit is a
    lower limit for the negated rewards.
    """

    def __init__(
        self,
        log: Log,
        level: float,
        reward_range: tuple[float, float],
        max_weight: float | None,
    ) -> None:
        require_log(log)
        self.log, self.units = log, Units(log)
        self.level, self.z = level, _compute_z(level)
        self.worst, self.best = _validate_reward_range(log, reward_range)
        self.rewards = log.rewards.clip(self.worst, self.best)
        if max_weight is not None:
            max_weight = checks.number("max_weight", max_weight, low=1)
        self.max_weight = max_weight

    def check_targets(self, **targets: PerAction) -> list[Table]:
        """Tabulate each target, rejecting any for which an interval cannot hold."""
        log, tables = self.log, {}
        for name, target in targets.items():
            tables[name] = target_table(log, target, name)
            diagnostics.require_held_out(name, tables[name])
        diagnostics.require_plausible_propensities(log)
        for name, table in tables.items():
            w = importance_weights(log, table)
            diagnostics.require_plausible_weights(name, log, self.units, w)
            if self.max_weight is not None:
                diagnostics.require_bounded_weights(
                    name, log, self.units, w, self.max_weight
                )
        return list(tables.values())

    def bound_value(self, target: Table) -> tuple[float, float]:
        """Return the interval for the value of a checked target."""
        w, rewards = importance_weights(self.log, target), self.rewards
        is_binary = ((rewards == self.worst) | (rewards == self.best)).all()
        max_weight = self._find_max_weight(w - 1, [] if is_binary else [target])

        def bound_below(r: Floats) -> float:
            if max_weight is None:
                return compute_lower_limit(self.units, w * r, self.z, w)
            # Now E[w] = 1 exactly, so w − 1 serves as a control variate.
            c = compute_mean(self.log, w * r) / (compute_mean(self.log, w) or 1)
            return self._bound_mean(c + w * (r - c), c * (1 - max_weight))

        low, high = self.worst, self.best
        if math.isfinite(self.worst):
            low += max(0.0, bound_below(rewards - self.worst))
        if math.isfinite(self.best):
            high -= max(0.0, bound_below(self.best - rewards))
        return min(low, self.best), max(high, self.worst)

    def compare(self, target: Table, baseline: Table | None = None) -> Comparison:
        """Compare two checked targets, or one with the logging policy."""
        log, span = self.log, self.best - self.worst
        w = importance_weights(log, target)
        d = w - (1 if baseline is None else importance_weights(log, baseline))
        tables = [target] if baseline is None else [target, baseline]
        max_weight = self._find_max_weight(d, tables)

        def bound_below(r: Floats) -> float:
            if max_weight is not None:  # E[d] = 0, so any constant may be subtracted
                c = compute_mean(log, r)
                max_baseline_weight = 1 if baseline is None else max_weight
                minimum = -max(max_weight * c, max_baseline_weight * (span - c))
                return self._bound_mean(d * (r - c), minimum)
            if baseline is None:
                return self._bound_mean(d * r, -span, w)
            # Unlogged choices earn the best reward if the baseline's, else the worst.
            distance = compute_total_variation(target, baseline)
            terms = np.where(d > 0, d * r, d * (r - span)) - span * distance
            return self._bound_mean(terms, -span)

        low, high = -span, span
        if math.isfinite(span):
            low = max(low, bound_below(self.rewards - self.worst))
            high = min(high, -bound_below(self.best - self.rewards))
        centred = log.rewards - compute_mean(log, log.rewards)
        estimate = average_rows(log, d * centred)
        return Comparison(estimate.mean, estimate.stderr, (low, high), self.level)

    def _bound_mean(
        self, terms: Floats, minimum: float, w: Floats | None = None
    ) -> float:
        y = np.maximum(terms - minimum, 0)  # rounding can take it just below 0
        return minimum + compute_lower_limit(self.units, y, self.z, w)

    def _find_max_weight(self, d: Floats, targets: list[Table]) -> float | None:
        """Return a bound on the weights, if one is known and narrows the interval.

        Allowing for unseen rows of the largest weight costs a few times that weight
        over n, and allowing for unlimited weights costs about √(Σ d²) / n.
        """
        bounds = map(diagnostics.infer_max_weight, targets)
        bound = self.max_weight or max(bounds, default=math.inf)
        spread = math.sqrt(self.units.counts @ self.units.sum_rows(d) ** 2)
        return bound if 3 * bound * self.units.sizes.max() <= spread else None


def _validate_reward_range(log: Log, reward_range: object) -> tuple[float, float]:
    try:
        worst, best = (end + 0.0 for end in reward_range)  # type: ignore[attr-defined]
    except TypeError, ValueError:
        worst = best = math.nan
    if not worst < best or (math.isinf(worst) and math.isinf(best)):
        raise ValueError(
            "reward_range must be (worst, best), of which at most one is infinite, "
            f"not {reward_range!r}"
        )
    # float32 can round a reward just past its limit.
    tolerance = 1e-7 * (best - worst if math.isfinite(best - worst) else 0)
    ok = (log.rewards >= worst - tolerance) & (log.rewards <= best + tolerance)
    allowed = f"in reward_range, [{worst:g}, {best:g}]"
    columns.require(ok, "rewards", allowed, log.rewards, log.index)
    return float(worst), float(best)


def _compute_z(level: float) -> float:
    level = checks.number("level", level, above=0, below=1)
    return -NormalDist().inv_cdf((1 - level) / 2)

"""Every estimate of a policy's value, side by side (chapters 14 and 19)."""

import html
import math
import textwrap
from dataclasses import dataclass
from itertools import compress

from banditlib.estimates import Estimate
from banditlib.offline.alignment import PerAction
from banditlib.offline.cross_fitting import tabulate_predictions
from banditlib.offline.estimators import (
    average_rows,
    direct_method,
    effective_sample_size,
    importance_weights,
    residuals,
    snips,
)
from banditlib.offline.intervals import Comparison, Inference
from banditlib.offline.labels import find_indices
from banditlib.offline.logs import Log
from banditlib.offline.tables import Table, expected_predictions

FEW_ROWS = 100  # a rule of thumb for when a standard error is itself a poor estimate


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `evaluate` found. An estimate that does not apply is None.

    The direct method has no standard error, because its error is mostly the model's.
    `difference` is the target's value minus the logging policy's.
    """

    n_rows: int
    n_users: int | None
    logged: Estimate
    ips: Estimate
    clipped: Estimate | None
    snips: Estimate | None
    direct_method: float | None
    doubly_robust: Estimate | None
    level: float
    interval: tuple[float, float]
    difference: Comparison
    effective_sample_size: float
    mean_weight: float
    largest_weight: float
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        rows = [f"  {name:<24}{value}" for name, value in self._rows()]
        notes = [textwrap.fill(f"Note: {note}", 72) for note in self.notes]
        return "\n".join([self._title(), *rows, *notes])

    def _repr_html_(self) -> str:
        left = 'style="text-align: left"'
        rows = "".join(
            f'<tr><th scope="row" {left}>{name}</th><td {left}>{value}</td></tr>'
            for name, value in self._rows()
        )
        notes = "".join(f"<p>Note: {html.escape(note)}</p>" for note in self.notes)
        caption = f'<caption style="caption-side: top">{self._title()}</caption>'
        return f"<table>{caption}{rows}</table>{notes}"

    def _title(self) -> str:
        users = ""
        if self.n_users is not None:
            users = f" of {self.n_users:,} user" + "s" * (self.n_users > 1)
        return (
            f"Value of the target, from {self.n_rows:,} rows{users} (± standard error)"
        )

    def _rows(self) -> list[tuple[str, str]]:
        # The same decimals throughout: three significant figures of the mean reward,
        # or of the high end if nothing was earned.
        high = self.interval[1] if math.isfinite(self.interval[1]) else 0.0
        scale = abs(self.logged.mean or high) or 1.0
        spec = f",.{max(2, 2 - math.floor(math.log10(scale)))}f"
        estimates = {
            "IPS": self.ips,
            "Clipped IPS": self.clipped,
            "Self-normalised IPS": self.snips,
            "Direct method": self.direct_method,
            "Doubly robust": self.doubly_robust,
            "Logging policy's value": self.logged,
        }
        title = f"{100 * self.level:g}% interval"
        difference = Estimate(self.difference.estimate, self.difference.stderr)
        return [
            (title, _format_interval(*self.interval, spec)),
            *((name, f"{x:{spec}}") for name, x in estimates.items() if x is not None),
            ("Target minus logger", f"{difference:{spec}}"),
            (f"Its {title}", _format_interval(*self.difference.interval, spec)),
            ("Effective sample size", f"{self.effective_sample_size:,.0f}"),
            ("Mean weight", f"{self.mean_weight:,.2f}"),
            ("Largest weight", f"{self.largest_weight:,.2f}"),
        ]


def evaluate(
    log: Log,
    target: PerAction,
    predicted: PerAction | None = None,
    *,
    clip: float | None = None,
    level: float = 0.95,
    reward_range: tuple[float, float] = (0.0, 1.0),
    max_weight: float | None = None,
) -> Evaluation:
    """Return the interval, the estimates and the weights' diagnostics as one table.

    `predicted` adds the direct method and doubly robust, and `clip` adds clipped IPS.
    The other arguments, and the errors, are those of `value_interval`.
    """
    inference = Inference(log, level, reward_range, max_weight)
    (pi,) = inference.check_targets(target=target)
    w, r = importance_weights(log, pi), log.rewards
    weight = average_rows(log, w)
    clipped = normalised = direct = robust = None
    if clip is not None:
        clipped = average_rows(log, importance_weights(log, pi, clip) * r)
    if w.any():
        value = snips(log, pi)  # a ratio, whose standard error is the delta method's
        normalised = average_rows(log, value + w * (r - value) / weight.mean)
    if predicted is not None:
        Q = tabulate_predictions(log, predicted)
        direct = direct_method(log, pi, Q)
        terms = expected_predictions(pi, Q) + w * residuals(log, Q)
        robust = average_rows(log, terms)
    ess = effective_sample_size(log, pi)
    return Evaluation(
        n_rows=len(log) if log.counts is None else int(log.counts.sum()),
        n_users=None if log.users is None else int(log.units.max()) + 1,
        logged=average_rows(log, r),
        ips=average_rows(log, w * r),
        clipped=clipped,
        snips=normalised,
        direct_method=direct,
        doubly_robust=robust,
        interval=inference.bound_value(pi),
        difference=inference.compare(pi),
        level=level,
        effective_sample_size=ess,
        mean_weight=weight.mean,
        largest_weight=float(w.max()),
        notes=_notes(pi, weight, ess),
    )


def _format_interval(low: float, high: float, spec: str) -> str:
    if math.isinf(low) and math.isinf(high):
        return "needs a finite reward_range"
    if math.isinf(low) or math.isinf(high):
        return (
            f"at least {low:{spec}}" if math.isinf(high) else f"at most {high:{spec}}"
        )
    return f"{low:{spec}} to {high:{spec}}"


def _notes(pi: Table, weight: Estimate, ess: float) -> tuple[str, ...]:
    """Name the signs that the point estimates should not be trusted."""
    notes = []
    share = pi.compute_means()
    logged = find_indices(pi.log.logged_labels, pi.labels)
    share[logged[logged >= 0]] = 0
    if share.any():
        unseen = list(compress(pi.labels, share))
        shown = ", ".join(map(repr, unseen[:5])) + ", ..." * (len(unseen) > 5)
        notes.append(
            f"the target gives {100 * share.sum():.3g}% of its probability to actions "
            f"never logged ({shown}). Only the interval allows for that."
        )
    # Actions never logged can explain a low mean weight, but only by their own share.
    margin = max(4 * weight.stderr, 0.01)
    if weight.mean > 1 + margin:
        notes.append(
            "the mean weight is above 1 by more than chance allows. Either the "
            "propensities are wrong, the log was downsampled without sampling "
            "weights, or the target was fitted to this log. The interval allows for "
            "none of these."
        )
    elif weight.mean < 1 - share.sum() - margin:
        notes.append(
            "the mean weight should be near 1. Either the log seldom or never shows "
            "some of the target's choices, it was downsampled without sampling "
            "weights, or its propensities are wrong."
        )
    if pi.log.rewards.min() == pi.log.rewards.max() == 1:
        notes.append(
            "every reward is 1. A log must also hold the impressions that earned "
            "nothing."
        )
    if ess < FEW_ROWS:
        notes.append(
            f"the effective sample size is under {FEW_ROWS}, so the standard errors "
            "may be far too small. Go by the interval."
        )
    return tuple(notes)

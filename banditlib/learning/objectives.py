"""What to maximise when a policy is learnt from a log (chapter 17).

An objective takes two arrays with an entry for each row: the importance weights
w = π(A | x) / π₀(A | x) and the rewards r. It returns its value J and the slopes
∂J/∂log wᵢ = wᵢ ∂J/∂wᵢ. It knows nothing of the policy: `learn_policy` does the rest of
the chain rule, and takes any function of this form. For a log with counts or sampling
weights it also passes `row_weights`, how many impressions each row represents.
"""

import numpy as np

from banditlib import checks
from banditlib.arrays import Floats
from banditlib.offline.logs import Log
from banditlib.rules.softmax import softmax

ValueAndSlopes = tuple[float, Floats]


def ips_objective(
    w: Floats, r: Floats, *, row_weights: Floats | None = None
) -> ValueAndSlopes:
    """J = mean(w r).

    >>> ips_objective(np.array([4.0, 1.0]), np.array([1.0, 0.0]))
    (2.0, array([2., 0.]))
    """
    slopes = w * r * compute_shares(w, row_weights)
    return float(slopes.sum()), slopes


def clipped_objective(
    w: Floats, r: Floats, clip: float, *, row_weights: Floats | None = None
) -> ValueAndSlopes:
    """J = mean(min(w, M) r), with M = `clip`. Pessimistic if no reward is negative."""
    clip = checks.number("clip", clip, above=0)
    value, slopes = ips_objective(np.minimum(w, clip), r, row_weights=row_weights)
    return value, slopes * (w < clip)


def poem_objective(
    w: Floats,
    r: Floats,
    penalty: float,
    clip: float | None = None,
    *,
    row_weights: Floats | None = None,
) -> ValueAndSlopes:
    """J = mean(y) − c √(var(y) / n), where y = min(w, M) r.

    c is `penalty` and M is `clip`. This is Swaminathan and Joachims' (2015) objective.
    The variance divides by n − 1.
    """
    penalty = checks.number("penalty", penalty, low=0)
    clip = np.inf if clip is None else checks.number("clip", clip, above=0)
    y, shares = np.minimum(w, clip) * r, compute_shares(w, row_weights)
    n, mean = len(w) if row_weights is None else row_weights.sum(), np.sum(shares * y)
    if y.var() == 0:  # the root has no slope at zero
        return float(mean), shares * y * (w < clip)
    stderr = np.sqrt(np.sum(shares * (y - mean) ** 2) / (n - 1))
    dJ_dy = shares * (1 - penalty * (y - mean) / ((n - 1) * stderr or 1))
    return float(mean - penalty * stderr), dJ_dy * y * (w < clip)


def imitation_objective(
    w: Floats, r: Floats, penalty: float, *, row_weights: Floats | None = None
) -> ValueAndSlopes:
    """J = mean(w r) − ψ mean(−log w), after Ma, Wang and Narayanaswamy (2019).

    ψ is `penalty`. The logger chose the actions, so mean(−log w) estimates KL(π₀ ‖ π).
    """
    penalty = checks.number("penalty", penalty, low=0)
    value, slopes = ips_objective(w, r, row_weights=row_weights)
    shares = compute_shares(w, row_weights)
    return value + penalty * float(
        np.sum(shares * np.log(w))
    ), slopes + penalty * shares


def kl_robust_objective(
    w: Floats, r: Floats, radius: float, *, row_weights: Floats | None = None
) -> ValueAndSlopes:
    """J = the least Σ u w r over row probabilities u with KL(u ‖ uniform) ≤ ρ.

    ρ is `radius`. See Faury et al. (2020) and Si et al. (2020). For a small ρ this is
    close to POEM with c = √(2 n ρ), so a useful radius is of order 1/n.
    """
    y = w * r
    u = worst_case_weights(y, radius, row_weights=row_weights)
    return float(u @ y), u * y  # u is a minimiser, so its own change adds no slope


def worst_case_weights(
    y: Floats, radius: float, *, row_weights: Floats | None = None
) -> Floats:
    """Return u ∝ exp(−y / ν), with ν such that KL(u ‖ uniform) = Σ u log(n u) = radius.

    If the radius allows it, all the probability goes to the rows with the least y.
    """
    from scipy.optimize import brentq  # slow to import

    radius = checks.number("radius", radius, low=0)
    shares = compute_shares(y, row_weights)
    scaled = (y - y.min()) / (np.ptp(y) or 1.0)  # in [0, 1], so one bracket serves
    # Most rows of a click log are 0, and need no exp.
    above = scaled[scaled > 0]
    shares_above = np.broadcast_to(shares, y.shape)[scaled > 0]

    def excess(log_nu: float) -> float:
        """Return KL − radius, where KL = Σ u (−y / ν) − log mean(exp(−y / ν))."""
        exponents = -above / np.exp(log_nu)
        changes = shares_above * np.expm1(exponents)  # keeps a tiny KL accurate
        change = changes.sum()
        mean_exponent = exponents @ (shares_above + changes) / (1 + change)
        return float(mean_exponent - np.log1p(change)) - radius

    sharp, flat = -40.0, 40.0  # beyond these, rounding hides any change in Σ u y
    if radius == 0 or excess(flat) >= 0:
        log_nu = flat
    else:
        log_nu = sharp if excess(sharp) <= 0 else brentq(excess, sharp, flat)
    return softmax(np.log(shares) - scaled / np.exp(log_nu))


def smoothed_objective(
    w: Floats, r: Floats, smoothing: float, *, row_weights: Floats | None = None
) -> ValueAndSlopes:
    """J = mean(log(1 + ζ w r)) / ζ, the logarithmic smoothing of Sakhi et al. (2024).

    ζ is `smoothing`. For independent rows and a policy and ζ fixed in advance,
    V ≥ J − log(1/δ) / (ζ n) with probability at least 1 − δ. A ζ of order 1/√n suits
    one policy; a search among many needs more.
    """
    smoothing = checks.number("smoothing", smoothing, above=0)
    if r.min() < 0:  # a large weight would ask for the logarithm of a negative number
        raise ValueError(
            f"rewards[{np.argmax(r < 0)}] must be at least 0 for logarithmic "
            f"smoothing, not {r[r < 0][0]}; add a constant to every reward"
        )
    y, shares = w * r, compute_shares(w, row_weights)
    value = np.sum(shares * np.log1p(smoothing * y)) / smoothing
    return float(value), shares * y / (1 + smoothing * y)


def snips_objective(
    w: Floats, r: Floats, *, row_weights: Floats | None = None
) -> ValueAndSlopes:
    """J = Σ w r / Σ w. Adding a constant to every reward changes none of its slopes."""
    w = w if row_weights is None else w * row_weights
    share = w / w.sum()
    value = float(share @ r)
    return value, share * (r - value)


def compute_shares(rows: Floats, row_weights: Floats | None) -> Floats | float:
    """Return each row's share of a mean: 1 / n, unless the rows have weights."""
    return 1 / len(rows) if row_weights is None else row_weights / row_weights.sum()


def compute_ips_baseline(log: Log) -> float:
    """Return the 5th percentile of the rewards: 0 for clicks, and robust."""
    weights = log.row_weights
    return float(np.quantile(log.rewards, 0.05, weights=weights, method="inverted_cdf"))

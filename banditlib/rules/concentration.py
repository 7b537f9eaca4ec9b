"""How far an average of n independent rewards can stray (chapters 6, 7 and 10).

Every bound is one-sided. For both sides at once, double the tail or halve `delta`.
Arguments may be arrays, which broadcast.
"""

__lazy_modules__ = ["scipy.special"]  # slow to import, so left until it is used

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from banditlib import checks
from banditlib.arrays import Floats


def hoeffding_tail(
    n: ArrayLike, margin: ArrayLike, reward_range: ArrayLike = (0, 1)
) -> Floats:
    """Bound P(Q − q ≥ margin) by exp(−2 n margin² / (b − a)²), for rewards in [a, b].

    >>> print(hoeffding_tail(n=100, margin=0.1).round(4))
    0.1353
    """
    n, margin = checks.numbers("n", n, low=0), checks.numbers("margin", margin, low=0)
    return np.exp(-2 * n * margin**2 / _span(reward_range) ** 2)


def hoeffding_radius(
    n: ArrayLike, delta: ArrayLike, reward_range: ArrayLike = (0, 1)
) -> Floats:
    """Return (b − a) √(ln(1/δ) / 2n), the margin at which the tail bound is δ."""
    n = checks.numbers("n", n, above=0)
    return _span(reward_range) * np.sqrt(_log_inverse(delta) / (2 * n))


def hoeffding_sample_size(
    margin: ArrayLike, delta: ArrayLike, reward_range: ArrayLike = (0, 1)
) -> Floats:
    """Return ⌈(b − a)² ln(1/δ) / (2 margin²)⌉, the least n whose tail bound is ≤ δ.

    >>> int(hoeffding_sample_size(margin=0.01, delta=0.05))
    14979
    """
    margin = checks.numbers("margin", margin, above=0)
    return np.ceil(_span(reward_range) ** 2 * _log_inverse(delta) / (2 * margin**2))


def subgaussian_tail(n: ArrayLike, margin: ArrayLike, sigma: float = 1.0) -> Floats:
    """Bound P(Q − q ≥ margin) by exp(−n margin² / 2σ²), for σ-sub-Gaussian rewards."""
    n, margin = checks.numbers("n", n, low=0), checks.numbers("margin", margin, low=0)
    sigma = checks.number("sigma", sigma, above=0)
    return np.exp(-n * margin**2 / (2 * sigma**2))


def subgaussian_radius(n: ArrayLike, delta: ArrayLike, sigma: float = 1.0) -> Floats:
    """Return σ √(2 ln(1/δ) / n), the margin at which the tail bound is δ."""
    n, sigma = checks.numbers("n", n, above=0), checks.number("sigma", sigma, above=0)
    return sigma * np.sqrt(2 * _log_inverse(delta) / n)


def ucb_bonus(N: ArrayLike, t: ArrayLike, c: float) -> Floats:
    """Return c √(ln t / N) for an arm with N rewards at step t; infinity if N = 0.

    >>> ucb_bonus(N=[0, 1, 98], t=100, c=2**0.5).round(3).tolist()
    [inf, 3.035, 0.307]
    """
    N, t = checks.numbers("N", N, low=0), checks.numbers("t", t, low=1)
    c = checks.number("c", c, low=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(N > 0, c * np.sqrt(np.log(t) / N), np.inf)[()]


def bernoulli_kl(p: ArrayLike, q: ArrayLike) -> Floats:
    """Return kl(p, q) = p ln(p/q) + (1 − p) ln((1 − p)/(1 − q)), with 0 ln 0 = 0.

    >>> print(bernoulli_kl(0.4, 0.5).round(4))
    0.0201
    """
    p, q = checks.numbers("p", p, 0, 1), checks.numbers("q", q, 0, 1)
    divergence = rel_entr(p, q) + rel_entr(1 - p, 1 - q)
    return np.maximum(divergence, 0)  # rounding can take it just below 0


def kl_upper_bound(mean: ArrayLike, level: ArrayLike) -> Floats:
    """Return the largest q with kl(mean, q) ≤ level, by Newton's method.

    In terms of y = −ln(1 − q) the divergence is convex and almost straight, with
    slope 1 − p/q. The first guess is right for small levels and for p = 0.

    >>> print(kl_upper_bound(0.4, level=bernoulli_kl(0.4, 0.5)).round(9))
    0.5
    """
    mean, level = checks.numbers("mean", mean, 0, 1), checks.numbers("level", level, 0)
    p, d = np.clip(mean, 1e-30, 1 - 1e-12), np.maximum(level, 1e-14)  # no ln 0 or 0/0
    miss = 1 - p
    y_at_p = -np.log(miss)  # log1p and expm1 cost twice as much, and gain nothing here
    target = d + miss * y_at_p - p * np.log(p)  # kl = d where (1 − p) y − p ln q = this
    y = y_at_p + d / miss + np.sqrt(2 * p * d / miss)
    for _ in range(3):
        q = 1 - np.exp(-y)
        y -= (miss * y - p * np.log(q) - target) * q / (q - p)
    return np.where(level > 0, np.maximum(1 - np.exp(-y), mean), mean)[()]


def _span(reward_range: ArrayLike) -> float:
    ends = checks.numbers("reward_range", reward_range)
    if ends.shape != (2,) or ends[0] >= ends[1]:
        raise ValueError(
            f"reward_range must be (low, high) with low < high, not {reward_range!r}"
        )
    return ends[1] - ends[0]


def _log_inverse(delta: ArrayLike) -> Floats:
    return np.abs(np.log(checks.numbers("delta", delta, above=0, high=1)))

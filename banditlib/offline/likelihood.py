"""A lower confidence limit for a mean, by empirical likelihood (chapter 14).

It follows Karampatziakis, Langford and Mineiro (2020). Each row has a term y ≥ 0 and a
weight w with E[w] ≤ 1. Reweight the rows with u ≥ 0 such that Σ u ≤ 1 and Σ u w ≤ 1,
and keep every u whose Σ log u is within χ²₁/2 of the best. The limit is the least Σ u y
among them: whatever mass is missing has y = 0. By Lagrange duality that is

    max over τ > 0 of (exp((ℓ(τ) − ℓ(0) − χ²₁/2) / n) − 1) / τ,
    where ℓ(τ) = max over 0 ≤ β ≤ 1 of Σ log(1 + β (w − 1) + τ y).

Both are searches along a line with one peak, and stopping either short of its peak
can only lower the limit.
"""

import math

import numpy as np

from banditlib.arrays import Floats
from banditlib.offline.units import Units

# The χ² approximation is too generous when few rows have a low y. Adding this much of
# a unit with w = 1 and y = 0 corrects it, and has no effect in the limit. With no
# clicks in n rows the upper limit is then 3.74 / n; the exact one is 3.69 / n.
PSEUDO_COUNT = 2 / 3
BLOCK_ROWS = 2**15  # so that the terms of a sum stay in the processor's cache
Blocks = list[tuple[Floats, Floats, Floats]]


def compute_lower_limit(
    units: Units, y: Floats, z: float, w: Floats | None = None
) -> float:
    """Return a lower limit for the mean of `y`, `z` standard errors down in the limit.

    To test whether the mean is v, pad every unit to the largest size with rows of w = 1
    and y = v. That leaves a mean of v unchanged, and each unit's averages can then be
    treated as one independent row.
    """
    from scipy.optimize import brentq

    n_units, max_size = units.counts.sum(), units.sizes.max()
    mean_size = min(units.counts @ units.sizes / n_units, max_size)
    counts = np.append(units.counts, PSEUDO_COUNT)
    padding = 1 - np.append(units.sizes, mean_size) / max_size
    totals = np.append(units.sum_rows(y), 0) / max_size
    excess = np.zeros(len(totals))
    if w is not None:
        excess[:-1] = units.sum_rows(w - 1) / max_size

    def solve(v: float) -> float:
        return _solve_dual(excess, totals + v * padding, counts, z**2 / 2)

    if not (padding.any() and totals.any()):
        return _solve_dual(excess, totals, counts, z**2 / 2)
    top = float(np.max(totals / (1 - padding)))
    return float(brentq(lambda v: solve(v) - v, 0, top, xtol=1e-12 * top, rtol=1e-8))


def _solve_dual(excess: Floats, y: Floats, counts: Floats, slack: float) -> float:
    """Return the limit for independent rows, where `excess` is w − 1."""
    from scipy.optimize import minimize_scalar

    if not y.any():
        return 0.0
    n = float(counts.sum())
    scale = float(counts @ y) / n  # scaled, one range of τ suits every log
    spans = (slice(start, start + BLOCK_ROWS) for start in range(0, len(y), BLOCK_ROWS))
    blocks = [(excess[rows], y[rows] / scale, counts[rows]) for rows in spans]
    threshold = _maximize_log_likelihood(0.0, blocks, n) + slack

    def negate_limit(log_tau: float) -> float:
        tau = math.exp(log_tau)
        log_ratio = _maximize_log_likelihood(tau, blocks, n) - threshold
        return -math.expm1(log_ratio / n) / tau

    best = minimize_scalar(negate_limit, bounds=(-20, 30), options={"xatol": 1e-2})
    return max(0.0, -float(best.fun) * scale)


def _maximize_log_likelihood(tau: float, blocks: Blocks, n: float) -> float:
    """Return the maximum over β in [0, 1] of Σ log(1 + β (w − 1) + τ y)."""
    from scipy.optimize import brentq

    # Passed as an argument, because brentq would keep a closure's arrays alive.
    terms = [(excess, 1 + tau * y, counts) for excess, y, counts in blocks]
    top = 1 - 1e-14  # at β = 1, a weight of 0 would give log 0
    if _differentiate(0.0, terms) <= 0:
        beta = 0.0
    elif _differentiate(top, terms) >= 0:
        beta = top
    else:
        beta = brentq(_differentiate, 0, top, (terms,), xtol=1e-5 / n, rtol=1e-7)
    return float(sum(m @ np.log1p(beta * excess + tau * y) for excess, y, m in blocks))


def _differentiate(beta: float, terms: Blocks) -> float:
    """Return the derivative in β, Σ excess / (base + β excess)."""
    total = 0.0
    for excess, base, counts in terms:
        total += counts @ (excess / (base + beta * excess))
    return total

"""The probability that each arm is the best, given independent beliefs (chapter 9).

With densities f and distribution functions F, it is ∫ f_a(z) Π_{b ≠ a} F_b(z) dz.
One even grid would step over a narrow posterior, so every arm adds a grid of its own.
"""

__lazy_modules__ = ["scipy"]  # slow to import, so left until it is used

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from banditlib import checks
from banditlib.arrays import Floats

# In standard deviations: close together near the centre, and reaching 33 on each side.
GRID = np.sinh(np.linspace(-4.2, 4.2, 29))[:, None]
NODES_PER_PANEL = 8


def normal_probability_best(mean: Floats, sd: Floats) -> Floats:
    """Return P(arm a is best) when θ_a ~ N(mean[a], sd[a]²)."""
    return _row_by_row(_normal, mean, sd)


def beta_probability_best(alpha: Floats, beta: Floats) -> Floats:
    """Return P(arm a is best) when θ_a ~ Beta(alpha[a], beta[a])."""
    return _row_by_row(_beta, alpha, beta)


def _normal(mean: Floats, sd: Floats) -> Floats:
    mean = mean - mean.max()  # floats are densest near 0
    z, dz = _nodes(mean + sd * GRID, len(mean))
    standard = (z - mean) / sd
    return _integrate(-(standard**2) / 2, special.ndtr(standard), dz)


def _beta(alpha: Floats, beta: Floats) -> Floats:
    # The log-odds z = ln(θ / (1 − θ)) rank the arms as θ does, and their density is
    # smooth even where θ's is infinite.
    mean = special.digamma(alpha) - special.digamma(beta)
    sd = np.sqrt(special.polygamma(1, alpha) + special.polygamma(1, beta))
    z, dz = _nodes(np.append(mean + sd * GRID, np.arange(-30, 31, 2)), len(mean))
    log_density = alpha * special.log_expit(z) + beta * special.log_expit(-z)
    # Measure from the nearer end, since θ rounds to 1 long before 1 − θ rounds to 0.
    # Beyond |z| = 700 even that underflows, and the tail is exponential.
    near, far = np.where(z < 0, alpha, beta), np.where(z < 0, beta, alpha)
    reach = np.minimum(abs(z), 700)
    tail = special.betainc(near, far, special.expit(-reach))
    tail *= np.exp(near * (reach - abs(z)))
    return _integrate(log_density, np.where(z < 0, tail, 1 - tail), dz)


def _nodes(edges: ArrayLike, n_arms: int) -> tuple[Floats, Floats]:
    """Return Gauss-Legendre nodes and weights between the edges, as two columns."""
    edges = np.unique(edges)
    n_bytes = 64 * len(edges) * NODES_PER_PANEL * n_arms
    checks.fits_in_memory(f"comparing {n_arms:,} arms", n_bytes, "use fewer arms")
    x, w = np.polynomial.legendre.leggauss(NODES_PER_PANEL)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (1 + x)).reshape(-1, 1), (half * w).reshape(-1, 1)


def _integrate(log_density: Floats, F: Floats, dz: Floats) -> Floats:
    """Sum over the nodes, one in each row. The densities need not be normalised."""
    mass = np.exp(log_density - log_density.max(axis=0)) * dz
    others_below = F.prod(axis=1, keepdims=True) / np.maximum(F, 1e-300)
    chances = (mass * others_below).sum(axis=0) / mass.sum(axis=0)
    return chances / chances.sum()


def _row_by_row(rule: Callable[..., Floats], *parameters: Floats) -> Floats:
    vectorised = np.vectorize(rule, otypes=[float], signature="(k),(k)->(k)")
    return vectorised(*map(np.atleast_1d, parameters))

"""Fit a normal prior to noisy estimates by marginal maximum likelihood (chapter 15).

If true values are N(μ₀, τ²) and option a's error is N(0, σ_a²), its estimate is
Q_a ~ N(μ₀, τ² + σ_a²). Options run along the last axis.
"""

import numpy as np

from banditlib.arrays import Floats

N_GRID_POINTS = 32
N_BISECTIONS = 36


def fit_normal_prior(Q: Floats, sigma: Floats) -> tuple[Floats, Floats]:
    """Return the μ₀ and τ of greatest likelihood, each with a last axis of length 1.

    >>> mu_0, tau = fit_normal_prior(np.array([1.0, 5.0]), np.array([1.0, 1.0]))
    >>> mu_0.round(6).tolist(), (tau**2).round(6).tolist()
    ([3.0], [3.0])
    """
    # τ = σ_min sinh(s) is linear in s near 0 and exponential above the noise.
    unit = sigma.min(axis=-1, keepdims=True)
    spacing = np.arcsinh(np.ptp(Q, axis=-1, keepdims=True) / unit) / N_GRID_POINTS
    noise_variance = sigma**2

    def standardize(s: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the best μ₀ for this τ, the precisions and the squared z-scores."""
        precision = 1 / ((unit * np.sinh(s)) ** 2 + noise_variance)
        mu_0 = (np.vecdot(precision, Q) / precision.sum(axis=-1))[..., None]
        return mu_0, precision, precision * (Q - mu_0) ** 2

    # With unequal noise the likelihood can have several local maxima, so a grid finds
    # the highest, and bisection on the sign of the derivative then refines it.
    log_likelihoods = []
    for i in range(N_GRID_POINTS):
        _, precision, squared_z = standardize(i * spacing)
        log_likelihoods.append((np.log(precision) - squared_z).sum(-1, keepdims=True))
    s, step = np.argmax(log_likelihoods, axis=0) * spacing, spacing
    for _ in range(N_BISECTIONS):
        _, precision, squared_z = standardize(s)
        step = step / 2
        derivative = np.vecdot(precision, squared_z - 1)[..., None]
        s = np.maximum(s + step * np.sign(derivative), 0)
    return standardize(s)[0], unit * np.sinh(s)

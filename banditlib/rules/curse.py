"""The optimiser's curse and its remedies (chapters 15 and 16).

The best-looking option tends to be one whose estimate is too high, even when every
estimate is unbiased (Smith and Winkler, 2006). Options run along the last axis.
"""

__lazy_modules__ = ["scipy"]  # slow to import, so left until it is used

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from banditlib import checks
from banditlib.arrays import Floats
from banditlib.estimates import Estimate, average
from banditlib.rules.greedy import greedy_probabilities
from banditlib.rules.marginal_likelihood import fit_normal_prior
from banditlib.rules.posteriors import Beta, Normal


def expected_maximum(n_options: int, noise_sd: float = 1.0) -> float:
    """Return the mean of the largest of K errors N(0, σ²): σ ∫ z K φ(z) Φ(z)^(K−1) dz.

    >>> round(expected_maximum(3), 2), round(expected_maximum(10), 2)
    (0.85, 1.54)
    """
    K = checks.whole_number("n_options", n_options)
    noise_sd = checks.number("noise_sd", noise_sd, low=0)
    z = np.linspace(0, 15, 3001)  # z and −z are taken together
    above, below = (np.exp((K - 1.0) * special.log_ndtr(x)) for x in (z, -z))
    return noise_sd * float(np.trapezoid(z * K * Normal().pdf(z) * (above - below), z))


def expected_disappointment(values: ArrayLike, noise_sd: ArrayLike = 1.0) -> float:
    """Return E[estimate − true value] of the option with the highest estimate.

    The estimates are independent, Q_a ~ N(q_a, σ_a²), so this is
    Σ_a ∫ (v − q_a) (density of Q_a at v) Π_{b ≠ a} P(Q_b < v) dv.

    >>> round(expected_disappointment([1, 0, -1]), 3)
    0.543
    """
    q, sd = _with_noise("values", checks.numbers("values", values, ndim=1), noise_sd)
    q = q - q.max()  # only the differences matter
    v, dv = _quadrature(q, sd)
    checks.fits_in_memory("the integral", 40 * v.size * q.size, "use fewer options")
    below = special.log_ndtr((v - q) / sd)
    others_below = np.exp(below.sum(axis=1, keepdims=True) - below)
    return float(np.sum((v - q) * Normal(q, sd).pdf(v) * others_below * dv))


def disappointment(estimates: ArrayLike, values: ArrayLike) -> Floats:
    """Return estimate − true value of the best-looking option, averaging over ties.

    >>> disappointment([[3, 1], [2, 2]], values=[1, 2]).tolist()
    [2.0, 0.5]
    """
    Q, q = checks.numbers("estimates", estimates), checks.numbers("values", values)
    _require_fit("values", q, Q)
    return np.sum(greedy_probabilities(Q) * (Q - q), axis=-1)


def simulate_disappointment(
    values: ArrayLike, noise_sd: ArrayLike = 1.0, n_runs: int = 10_000, seed: int = 0
) -> Estimate:
    """Estimate `expected_disappointment`; equal values give `expected_maximum`."""
    q, sd = _with_noise("values", checks.numbers("values", values, ndim=1), noise_sd)
    n_runs = checks.whole_number("n_runs", n_runs, low=2)
    checks.fits_in_memory("the simulation", 40 * n_runs * len(q), "use fewer runs")
    rng = np.random.default_rng(checks.whole_number("seed", seed, low=0))
    return average(disappointment(rng.normal(q, sd, (n_runs, len(q))), q))


def corrected_estimates(
    estimates: ArrayLike,
    noise_sd: ArrayLike,
    prior_mean: ArrayLike,
    prior_sd: ArrayLike,
) -> Floats:
    """Return Smith and Winkler's μ₀ + κ (Q − μ₀), where κ = τ² / (τ² + σ²).

    If the true values are drawn from N(μ₀, τ²), the best corrected estimate
    disappoints by nothing on average.

    >>> corrected_estimates([2, 3], noise_sd=[1, 3], prior_mean=0, prior_sd=1).round(2)
    array([1. , 0.3])
    """
    Q, sigma = _with_noise("estimates", estimates, noise_sd)
    mu_0 = checks.numbers("prior_mean", prior_mean)
    tau = checks.numbers("prior_sd", prior_sd, low=0)
    _require_fit("prior_mean", mu_0, Q)
    _require_fit("prior_sd", tau, Q)
    kappa = tau**2 / (tau**2 + sigma**2)
    return mu_0 + kappa * (Q - mu_0)


def empirical_bayes(estimates: ArrayLike, noise_sd: ArrayLike) -> Floats:
    """Correct the estimates with a prior learnt from the estimates themselves.

    μ₀ and τ maximise the marginal likelihood, under which Q_a ~ N(μ₀, τ² + σ_a²).

    >>> empirical_bayes([-2, 0, 2], noise_sd=1).round(2).tolist()
    [-1.25, 0.0, 1.25]
    """
    Q, sigma = _with_noise("estimates", estimates, noise_sd)
    if Q.shape[-1] < 2:
        raise ValueError("estimates must hold at least 2 options to have a variance")
    return corrected_estimates(Q, sigma, *fit_normal_prior(Q, sigma))


def beta_lower_bound(
    clicks: ArrayLike,
    misses: ArrayLike,
    quantile: float = 0.05,
    alpha: ArrayLike = 1.0,
    beta: ArrayLike = 1.0,
) -> Floats:
    """Return a low quantile of each option's posterior, from the prior Beta(α, β).

    >>> beta_lower_bound([1, 3, 33], [1, 4, 60], alpha=1, beta=3).round(2).tolist()
    [0.08, 0.15, 0.27]
    """
    quantile = checks.probability("quantile", quantile)
    return Beta(alpha, beta).update(clicks, misses).quantile(quantile)


def _with_noise(name: str, x: ArrayLike, noise_sd: ArrayLike) -> tuple[Floats, Floats]:
    x, sd = checks.numbers(name, x), checks.numbers("noise_sd", noise_sd, above=0)
    _require_fit("noise_sd", sd, x)
    return x, np.broadcast_to(sd, x.shape)


def _require_fit(name: str, x: Floats, options: Floats) -> None:
    """Refuse a shape that would broadcast the options into something larger."""
    if options.ndim == 0:
        raise ValueError(
            f"the options must come as a list, not as one number {options}"
        )
    pairs = zip(x.shape[::-1], options.shape[::-1], strict=False)
    if x.ndim > options.ndim or any(m not in (1, n) for m, n in pairs):
        raise ValueError(
            f"{name} must be one number or match the options' shape {options.shape}, "
            f"not have shape {x.shape}"
        )


def _quadrature(q: Floats, sd: Floats) -> tuple[Floats, Floats]:
    """Return columns of points and weights, as fine near each option as its σ needs."""
    step = 2 ** np.floor(np.log2(sd / 2))[:, None]  # powers of two share their points
    edges = np.unique((np.round(q[:, None] / step) + np.arange(-36, 37)) * step)
    edges = edges[edges >= np.max(q - 9 * sd)]  # the maximum is never lower than this
    x, weights = np.polynomial.legendre.leggauss(8)
    half = np.diff(edges)[:, None] / 2
    points = edges[:-1, None] + half * (1 + x)
    return points.reshape(-1, 1), (half * weights).reshape(-1, 1)

"""Beliefs about an arm's mean that keep their form as rewards arrive (chapter 8).

Parameters may be arrays, with an entry for each arm along the last axis.
"""

__lazy_modules__ = ["scipy"]  # slow to import, so left until it is used

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from banditlib import checks
from banditlib.arrays import Floats
from banditlib.rules.best_arm import beta_probability_best, normal_probability_best


class Belief(ABC):
    """A distribution for a true mean θ: a prior, or a posterior."""

    @abstractmethod
    def quantile(self, p: ArrayLike) -> Floats:
        """Return the value that θ lies below with probability p."""

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Return the credible interval that leaves equal probability on each side."""
        tail = (1 - checks.probability("level", level)) / 2
        return self.quantile(tail), self.quantile(1 - tail)

    def __repr__(self) -> str:
        settings = (f"{name}={value.tolist()}" for name, value in vars(self).items())
        return f"{type(self).__name__}({', '.join(settings)})"


class Beta(Belief):
    """A belief about a click probability, with density ∝ θ^(α − 1) (1 − θ)^(β − 1).

    >>> posterior = Beta(1, 3).update(clicks=1, misses=1)
    >>> print(posterior, posterior.mode)
    Beta(alpha=2.0, beta=4.0) 0.25
    """

    def __init__(self, alpha: ArrayLike = 1.0, beta: ArrayLike = 1.0) -> None:
        self.alpha, self.beta = _same_shape(
            alpha=checks.numbers("alpha", alpha, above=0),
            beta=checks.numbers("beta", beta, above=0),
        )

    def update(self, clicks: ArrayLike, misses: ArrayLike) -> Beta:
        """Return the posterior: add the clicks to α and the misses to β."""
        clicks = checks.numbers("clicks", clicks, low=0)
        misses = checks.numbers("misses", misses, low=0)
        return Beta(self.alpha + clicks, self.beta + misses)

    @property
    def mean(self) -> Floats:
        """α / (α + β)."""
        return self.alpha / (self.alpha + self.beta)

    @property
    def variance(self) -> Floats:
        """αβ / ((α + β)² (α + β + 1))."""
        total = self.alpha + self.beta
        return self.alpha * self.beta / (total**2 * (total + 1))

    @property
    def sd(self) -> Floats:
        return np.sqrt(self.variance)

    @property
    def mode(self) -> Floats:
        """(α − 1) / (α + β − 2), or an end; NaN if the density is flat or U-shaped."""
        a, b = self.alpha - 1, self.beta - 1
        peaked, falling, rising = (a > 0) & (b > 0), b >= 0, a >= 0
        with np.errstate(divide="ignore", invalid="ignore"):
            cases, modes = [peaked, falling & (a < b), rising & (b < a)], a / (a + b)
        return np.select(cases, [modes, 0, 1], np.nan)[()]

    def pdf(self, theta: ArrayLike) -> Floats:
        """Return the density at θ."""
        a, b, theta = self.alpha, self.beta, checks.numbers("theta", theta, 0, 1)
        log_shape = special.xlogy(a - 1, theta) + special.xlog1py(b - 1, -theta)
        return np.exp(log_shape - special.betaln(a, b))

    def quantile(self, p: ArrayLike) -> Floats:
        p = checks.numbers("p", p, 0, 1)
        return special.betaincinv(self.alpha, self.beta, p).astype(float)

    def probability_best(self) -> Floats:
        """Return each arm's probability of having the largest θ.

        >>> Beta([2, 1], [1, 1]).probability_best().round(6).tolist()
        [0.666667, 0.333333]
        """
        return beta_probability_best(self.alpha, self.beta)


class Normal(Belief):
    """A belief θ ~ N(mean, sd²) about the mean of Gaussian rewards.

    >>> Normal(0, 1).update(total=6, n=3, noise_sd=1)
    Normal(mean=1.5, sd=0.5)
    """

    def __init__(self, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> None:
        self.mean, self.sd = _same_shape(
            mean=checks.numbers("mean", mean), sd=checks.numbers("sd", sd, above=0)
        )

    def update(self, total: ArrayLike, n: ArrayLike, noise_sd: float = 1.0) -> Normal:
        """Return the posterior after n rewards that sum to `total`."""
        total, n = checks.numbers("total", total), checks.numbers("n", n, low=0)
        noise_sd = checks.number("noise_sd", noise_sd, above=0)
        return Normal(*normal_update(self.mean, self.sd, total, n, noise_sd))

    @property
    def variance(self) -> Floats:
        return self.sd**2

    @property
    def mode(self) -> Floats:
        return self.mean

    def pdf(self, theta: ArrayLike) -> Floats:
        """Return the density at θ."""
        z = (checks.numbers("theta", theta) - self.mean) / self.sd
        return np.exp(-(z**2) / 2) / (self.sd * np.sqrt(2 * np.pi))

    def quantile(self, p: ArrayLike) -> Floats:
        return self.mean + self.sd * special.ndtri(checks.numbers("p", p, 0, 1))

    def probability_best(self) -> Floats:
        """Return each arm's probability of having the largest θ."""
        return normal_probability_best(self.mean, self.sd)


def normal_update(
    mean: Floats, sd: Floats, total: Floats, n: Floats | float, noise_sd: float
) -> tuple[Floats, Floats]:
    """Return the mean and sd of a normal belief after n rewards that sum to `total`.

    Precisions, 1 / variance, add; the new mean weighs each source by its precision.
    """
    precision = 1 / sd**2 + n / noise_sd**2
    return (mean / sd**2 + total / noise_sd**2) / precision, 1 / np.sqrt(precision)


def _same_shape(**parameters: Floats) -> list[Floats]:
    try:
        return [x.copy()[()] for x in np.broadcast_arrays(*parameters.values())]
    except ValueError:
        shapes = " and ".join(str(x.shape) for x in parameters.values())
        raise ValueError(
            f"{' and '.join(parameters)} must have matching shapes, not {shapes}"
        ) from None

"""Thompson sampling: act as if one draw from the posterior were true (chapter 9).

After `select`, `samples` holds the draws. An arm is pulled with the probability that
it is best, `posterior.probability_best()`. That is an integral, too slow to work out
for every run at every step, so a simulation records no propensities, and
`Log.from_result` computes them for the one run that it is given.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Cells, Floats, Ints, best_arms, normal_table, table
from banditlib.policies.base import Policy
from banditlib.rules.posteriors import Beta, Normal, normal_update


class BetaThompson(Policy):
    """Thompson sampling for rewards of 0 or 1, from the prior Beta(alpha, beta).

    `alpha` and `beta` are numbers, or hold one for each arm. With `discount` below 1,
    every arm's counts fade at each step, and its posterior drifts back to the prior.

    >>> policy = BetaThompson()
    >>> policy.reset(n_runs=1, n_arms=2, rng=np.random.default_rng(0))
    >>> policy.update(arms=[0], rewards=[1])
    >>> policy.posterior
    Beta(alpha=[[2.0, 1.0]], beta=[[1.0, 1.0]])
    """

    def __init__(
        self, alpha: ArrayLike = 1.0, beta: ArrayLike = 1.0, discount: float = 1.0
    ) -> None:
        self.alpha = _prior_setting("alpha", alpha, above=0)
        self.beta = _prior_setting("beta", beta, above=0)
        self.discount = checks.number("discount", discount, above=0, high=1)

    def reset(self, n_runs: int, n_arms: int, rng: Generator) -> None:
        _check_lengths(n_arms, alpha=self.alpha, beta=self.beta)
        super().reset(n_runs, n_arms, rng)
        self.clicks = table(self.n_runs, self.n_arms)
        self.misses = table(self.n_runs, self.n_arms)

    def select(self, t: int) -> Ints:
        """Draw a click probability θ for each arm, and pull the largest θ's arm."""
        alpha, beta = self.alpha + self.clicks, self.beta + self.misses
        self.samples = self.rng.beta(alpha.T, beta.T).T  # .T keeps a table's layout
        return best_arms(self.samples, self.rng)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        """Fade every arm's counts, then count the pulled arm's click or miss."""
        if self.discount < 1:
            self.clicks *= self.discount
            self.misses *= self.discount
        pulled = Cells(arms)
        pulled.set(self.clicks, pulled.get(self.clicks) + rewards)
        pulled.set(self.misses, pulled.get(self.misses) + (1 - rewards))

    @property
    def posterior(self) -> Beta:
        """The current beliefs, with parameters of shape (n_runs, n_arms)."""
        return Beta(self.alpha + self.clicks, self.beta + self.misses)

    def check_rewards(self, rewards: Floats) -> None:
        is_binary = (rewards == 0) | (rewards == 1)
        self.require(rewards, is_binary, "0 or 1", "GaussianThompson")


class GaussianThompson(Policy):
    """Thompson sampling for rewards N(θ, noise_sd²), with θ ~ N(prior_mean, prior_sd²).

    `prior_mean` and `prior_sd` are numbers, or hold one for each arm. The defaults are
    the truth about `GaussianTestbed()`.
    """

    def __init__(
        self,
        prior_mean: ArrayLike = 0.0,
        prior_sd: ArrayLike = 1.0,
        noise_sd: float = 1.0,
    ) -> None:
        self.prior_mean = _prior_setting("prior_mean", prior_mean)
        self.prior_sd = _prior_setting("prior_sd", prior_sd, above=0)
        self.noise_sd = checks.number("noise_sd", noise_sd, above=0)

    def reset(self, n_runs: int, n_arms: int, rng: Generator) -> None:
        _check_lengths(n_arms, prior_mean=self.prior_mean, prior_sd=self.prior_sd)
        super().reset(n_runs, n_arms, rng)
        self.mean = table(self.n_runs, self.n_arms, self.prior_mean)
        self.sd = table(self.n_runs, self.n_arms, self.prior_sd)

    def select(self, t: int) -> Ints:
        """Draw a mean θ for each arm, and pull the arm with the largest."""
        noise = normal_table(self.n_runs, self.n_arms, self.rng)
        self.samples = self.mean + self.sd * noise
        return best_arms(self.samples, self.rng)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        """Replace the pulled arm's belief by its posterior."""
        pulled = Cells(arms)
        mean, sd = pulled.get(self.mean), pulled.get(self.sd)
        mean, sd = normal_update(mean, sd, rewards, 1, self.noise_sd)
        pulled.set(self.mean, mean)
        pulled.set(self.sd, sd)

    @property
    def posterior(self) -> Normal:
        """The current beliefs, with parameters of shape (n_runs, n_arms)."""
        return Normal(self.mean, self.sd)


def _prior_setting(
    name: str, value: ArrayLike, above: float = -np.inf
) -> Floats | float:
    values = checks.numbers(name, value, above=above)
    return values if values.ndim else float(values)


def _check_lengths(n_arms: int, **settings: Floats | float) -> None:
    for name, value in settings.items():
        if np.shape(value) not in [(), (n_arms,)]:
            raise ValueError(
                f"{name} must be one number, or one for each of the {n_arms} arms, "
                f"not shape {np.shape(value)}"
            )

"""Policies that regress each arm's reward on the context (chapter 12)."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Floats, Ints, best_arms, normal_table
from banditlib.policies.base import Policy
from banditlib.rules.greedy import greedy_probabilities
from banditlib.rules.posteriors import Normal
from banditlib.rules.ridge import (
    MAX_SQUARED_WIDTH,
    compute_upper_root,
    predictive_mean,
    predictive_width,
    predictive_widths,
    rank_one_update,
    update_root,
)


class LinearPolicy(Policy):
    """A policy that keeps a ridge posterior for each run and arm.

    `theta` has shape (n_runs, n_arms, n_features), and `A_inv` a matrix in place of
    each vector. They are made when the first contexts show how many features there
    are. To step by hand, call `observe(contexts)` before `select` or `update`.

    The model is xᵀθ, so for an intercept the contexts need a constant feature. Once a
    context is large enough to make A⁻¹ inaccurate, the policy updates a square root of
    it, which takes about twice as long.
    """

    uses_context = True
    _root: Floats | None

    def __init__(self, ridge: float = 1.0) -> None:
        self.ridge = checks.number("ridge", ridge, above=0)

    def reset(self, n_runs: int, n_arms: int, rng: Generator) -> None:
        super().reset(n_runs, n_arms, rng)
        self._start(n_features=0)

    def observe(self, contexts: ArrayLike) -> None:
        contexts = checks.numbers("contexts", contexts, ndim=2)
        shape = (self.n_runs, self.n_features or contexts.shape[1])
        if contexts.shape != shape:
            raise ValueError(
                f"contexts must have a row for each run and a column for each feature, "
                f"shape {shape}, not shape {contexts.shape}"
            )
        if not self.n_features:
            self._start(contexts.shape[1])
        squared_norm = np.einsum("ri,ri->r", contexts, contexts).max()
        if self._root is None and squared_norm > MAX_SQUARED_WIDTH * self.ridge:
            self._root = compute_upper_root(self.A_inv)
        super().observe(contexts)

    def predict(self) -> tuple[Floats, Floats]:
        """Return every arm's mean xᵀθ and width √(xᵀA⁻¹x) in the current context."""
        x = self._observed()[:, None]  # the same context for every arm
        if self._root is None:
            width = predictive_width(self.A_inv, x)
        else:
            width = predictive_widths(self._root, x[:, None])[..., 0]
        return predictive_mean(self.theta, x), width

    def learn(self, arms: Ints, rewards: Floats) -> None:
        """Update the pulled arm's posterior by rank one."""
        x, d = self._observed(), self.n_features
        # As in `Cells`, one index for the run and the arm is faster than two.
        pulled = np.arange(0, self.n_runs * self.n_arms, self.n_arms) + arms
        theta = self.theta.reshape(-1, d, copy=False)
        A_inv = self.A_inv.reshape(-1, d, d, copy=False)
        if self._root is None:
            theta[pulled], A_inv[pulled] = rank_one_update(
                theta.take(pulled, axis=0), A_inv.take(pulled, axis=0), x, rewards
            )
        else:
            root = self._root.reshape(-1, d, d, copy=False)
            posterior = update_root(theta[pulled], root[pulled], x, rewards)
            (theta[pulled], root[pulled]), A_inv[pulled] = posterior, posterior.A_inv

    def _start(self, n_features: int) -> None:
        self.n_features = n_features
        self.theta = np.zeros((self.n_runs, self.n_arms, n_features))
        prior = np.eye(n_features) / self.ridge
        self.A_inv = np.tile(prior, (self.n_runs, self.n_arms, 1, 1))
        self._root = None

    def _observed(self) -> Floats:
        if not self.n_features:
            raise ValueError("contexts are missing; call observe(contexts) first")
        return self.contexts


class LinUCB(LinearPolicy):
    """Pull the arm with the largest xᵀθ + α √(xᵀA⁻¹x) (Li and others, 2010).

    α = 0 is the greedy policy.
    """

    def __init__(self, alpha: float = 1.0, ridge: float = 1.0) -> None:
        super().__init__(ridge)
        self.alpha = checks.number("alpha", alpha, low=0)

    def upper_bounds(self, t: int) -> Floats:
        """Return xᵀθ + α √(xᵀA⁻¹x) for every arm. Unlike UCB's, it does not use t."""
        mean, width = self.predict()
        return mean + self.alpha * width

    def select(self, t: int) -> Ints:
        """Pull the arm with the highest upper bound in this context."""
        return best_arms(self.upper_bounds(t), self.rng)

    def probabilities(self, t: int) -> Floats:
        return greedy_probabilities(self.upper_bounds(t))


class LinearThompson(LinearPolicy):
    """Thompson sampling from each arm's posterior N(θ, noise_sd² A⁻¹).

    The prior on each weight is N(0, noise_sd² / ridge), so the defaults are the truth
    about `LinearBandit()`. After `select`, `samples` holds each arm's sampled mean.
    """

    def __init__(self, ridge: float = 1.0, noise_sd: float = 1.0) -> None:
        super().__init__(ridge)
        self.noise_sd = checks.number("noise_sd", noise_sd, above=0)

    def select(self, t: int) -> Ints:
        """Draw each arm's mean in this context, and pull the arm with the largest.

        Drawing a whole weight vector and multiplying it by x would give the same
        distribution, N(xᵀθ, σ² xᵀA⁻¹x), at far greater cost.
        """
        mean, width = self.predict()
        noise = normal_table(self.n_runs, self.n_arms, self.rng)
        self.samples = mean + self.noise_sd * width * noise
        return best_arms(self.samples, self.rng)

    @property
    def posterior(self) -> Normal:
        """The beliefs about each arm's mean in the current context."""
        mean, width = self.predict()
        return Normal(mean, self.noise_sd * np.maximum(width, 1e-100))  # 0 if x = 0

"""The problems: what each arm pays, and how that changes with time."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Cells, Floats, Ints, normal_table, table
from banditlib.rules.ridge import predictive_mean


class Bandit(ABC):
    """Many independent runs of one kind of problem.

    After `reset`, `q[run, arm]` is the true mean reward at the current step. A bandit
    draws the same random numbers whichever arms are pulled, so policies that are given
    the same seed meet the same problems and the same luck.
    """

    n_arms: int
    n_features: int = 0
    contexts: Floats | None = None  # shape (n_runs, n_features), if there are features

    def reset(self, n_runs: int, rng: Generator) -> None:
        """Set up step 1 of `n_runs` new runs."""
        self.n_runs, self.rng = n_runs, rng
        self.set_means(self.initial_means())
        if self.contexts is not None:
            self.copy_contexts()  # raises if n_features does not describe them

    def set_means(self, means: Floats) -> None:
        """Make `means`, one row or a row for each run, the true action values."""
        self.q = table(self.n_runs, self.n_arms, means)
        self.q_best = self.q.max(axis=1)

    def pull(self, arms: Ints) -> tuple[Floats, Floats]:
        """Return each run's reward R and gap Δ = q* − q(A). The policy sees only R."""
        means = Cells(arms).get(self.q)
        gaps = self.q_best - means
        return self.draw_rewards(means), gaps

    def copy_contexts(self) -> Floats:
        """Return a checked copy of `contexts`, which a subclass may refill in place."""
        shape = (self.n_runs, self.n_features)
        if np.shape(self.contexts) != shape:  # type: ignore[arg-type]
            raise ValueError(
                f"{type(self).__name__}.contexts must have shape (n_runs, n_features) "
                f"= {shape}, not be {self.contexts!r:.80}"
            )
        return np.array(self.contexts, dtype=float)

    def advance(self, t: int) -> None:  # noqa: B027
        """Move on from step t to step t + 1. A stationary bandit stays as it is."""

    @abstractmethod
    def initial_means(self) -> Floats:
        """Return the true action values at step 1."""

    @abstractmethod
    def draw_rewards(self, means: Floats) -> Floats:
        """Draw one reward for each run, given the true mean of the arm it pulled."""


class GaussianBandit(Bandit):
    """Arm a pays R ~ N(means[a], sd²)."""

    def __init__(self, means: ArrayLike, sd: float = 1.0) -> None:
        self.means = checks.numbers("means", means, ndim=1)
        self.sd = checks.number("sd", sd, low=0)
        self.n_arms = len(self.means)

    def initial_means(self) -> Floats:
        return self.means

    def draw_rewards(self, means: Floats) -> Floats:
        return means + self.sd * self.rng.standard_normal(self.n_runs)


class BernoulliBandit(Bandit):
    """Arm a pays 1, a click, with probability probs[a], and otherwise 0."""

    def __init__(self, probs: ArrayLike) -> None:
        self.probs = checks.numbers("probs", probs, 0, 1, ndim=1)
        self.n_arms = len(self.probs)

    def initial_means(self) -> Floats:
        return self.probs

    def draw_rewards(self, means: Floats) -> Floats:
        return (self.rng.random(self.n_runs) < means).astype(float)


class GaussianTestbed(Bandit):
    """Sutton and Barto's testbed: a new problem for each run.

    The true means start as q(a) ~ N(mean, spread²), and a pull pays R ~ N(q(a), 1).
    After each step every true mean moves by N(0, drift²).
    """

    def __init__(
        self,
        n_arms: int = 10,
        mean: float = 0.0,
        spread: float = 1.0,
        drift: float = 0.0,
    ) -> None:
        self.n_arms = checks.whole_number("n_arms", n_arms)
        self.mean = checks.number("mean", mean)
        self.spread = checks.number("spread", spread, low=0)
        self.drift = checks.number("drift", drift, low=0)

    def initial_means(self) -> Floats:
        return self.mean + self.spread * self._noise_for_every_arm()

    def draw_rewards(self, means: Floats) -> Floats:
        return means + self.rng.standard_normal(self.n_runs)

    def advance(self, t: int) -> None:
        if self.drift:
            self.set_means(self.q + self.drift * self._noise_for_every_arm())

    def _noise_for_every_arm(self) -> Floats:
        return normal_table(self.n_runs, self.n_arms, self.rng)


class SwitchingBandit(BernoulliBandit):
    """Click probabilities that change abruptly.

    The first row of `phases` holds for steps 1 to `every`, the second for the next
    `every` steps, and so on. After the last row comes the first again.
    """

    def __init__(self, phases: ArrayLike, every: int = 500) -> None:
        self.phases = checks.numbers("phases", phases, 0, 1, ndim=2)
        self.every = checks.whole_number("every", every)
        super().__init__(self.phases[0])

    def advance(self, t: int) -> None:
        if t % self.every == 0:
            self.set_means(self.phases[t // self.every % len(self.phases)])


class LinearBandit(Bandit):
    """In context x, arm a pays R ~ N(xᵀθ_a, noise_sd²).

    Each run has its own weights θ_a ~ N(0, I), and each step a new context
    x ~ N(0, I / n_features), so the true means have variance 1, as on the testbed.
    Averaged over contexts every arm is then worth 0. With `intercept`, the first
    feature is always 1, which makes some arms better on average than others.

    For another problem, such as one that no linear model fits, override
    `draw_weights`, `draw_contexts` or `mean_rewards`.
    """

    def __init__(
        self,
        n_arms: int = 10,
        n_features: int = 10,
        noise_sd: float = 1.0,
        intercept: bool = False,
    ) -> None:
        self.n_arms = checks.whole_number("n_arms", n_arms)
        self.n_features = checks.whole_number("n_features", n_features)
        self.noise_sd = checks.number("noise_sd", noise_sd, low=0)
        self.intercept = checks.flag("intercept", intercept)

    def draw_weights(self) -> Floats:
        """Return the true weights, shape (n_runs, n_arms, n_features)."""
        return self.rng.standard_normal((self.n_runs, self.n_arms, self.n_features))

    def draw_contexts(self) -> Floats:
        """Return a new array of one step's contexts, shape (n_runs, n_features)."""
        shape = self.n_runs, self.n_features
        contexts = self.rng.standard_normal(shape) / self.n_features**0.5
        if self.intercept:
            contexts[:, 0] = 1
        return contexts

    def mean_rewards(self, contexts: Floats) -> Floats:
        """Return the true means in these contexts, shape (n_runs, n_arms)."""
        return predictive_mean(self.weights, np.asfortranarray(contexts)[:, None])

    def initial_means(self) -> Floats:
        self.weights = np.asfortranarray(self.draw_weights())  # as a table is stored
        return self._next_means()

    def draw_rewards(self, means: Floats) -> Floats:
        return means + self.noise_sd * self.rng.standard_normal(self.n_runs)

    def advance(self, t: int) -> None:
        self.set_means(self._next_means())

    def _next_means(self) -> Floats:
        self.contexts = self.draw_contexts()
        return self.mean_rewards(self.contexts.copy(order="F"))

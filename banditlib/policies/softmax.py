"""Policies that learn a preference for each arm and pull at random (chapter 11)."""

from collections import deque

import numpy as np
from numpy.random import Generator

from banditlib import checks
from banditlib.arrays import Cells, Floats, Ints, sample_arms, table
from banditlib.policies.base import Policy
from banditlib.rules.averages import update_estimate
from banditlib.rules.softmax import log_softmax_gradient, softmax


class SoftmaxPolicy(Policy):
    """Pull arm a with probability π(a) ∝ exp H(a). The preferences H start at 0.

    An update uses the π with which its arm was selected. When stepping by hand, a
    `select` that follows an `update` discards the selections that got no reward, except
    those announced by `note_pull`, whose rewards are expected in order.
    """

    samples_from_probabilities = True

    def reset(self, n_runs: int, n_arms: int, rng: Generator) -> None:
        super().reset(n_runs, n_arms, rng)
        self.H = table(self.n_runs, self.n_arms)
        self._announced: deque[Floats] = deque()
        self._selected: list[Floats] = []
        self._has_updated = False

    def select(self, t: int) -> Ints:
        """Draw an arm from π, and remember π until the reward comes."""
        if self._has_updated:
            self._selected, self._has_updated = [], False
        self._selected.append(self.probabilities(t))
        return sample_arms(self._selected[-1], self.rng)

    def probabilities(self, t: int) -> Floats:
        return softmax(self.H)

    def note_pull(self, arms: Ints) -> None:
        if self._selected:
            self._announced.append(self._selected.pop())

    def pi_when_selected(self) -> Floats:
        """Return the π of the step being learnt: under delay, H has since changed."""
        self._has_updated = True
        if self._announced:
            return self._announced.popleft()
        # With no selection, the pull was given by hand.
        return self._selected.pop() if self._selected else softmax(self.H)


class GradientBandit(SoftmaxPolicy):
    """Stochastic gradient ascent on the expected reward.

    The baseline is the mean of the earlier rewards, or at step 1 the first reward
    itself. With `baseline=False` it is 0.
    """

    def __init__(self, step_size: float, baseline: bool = True) -> None:
        self.step_size = checks.number("step_size", step_size, above=0)
        self.baseline = checks.flag("baseline", baseline)

    def reset(self, n_runs: int, n_arms: int, rng: Generator) -> None:
        super().reset(n_runs, n_arms, rng)
        self.mean_reward, self.n_rewards = np.zeros(self.n_runs), 0

    def learn(self, arms: Ints, rewards: Floats) -> None:
        """H(a) ← H(a) + α (R − baseline) ([a = A] − π(a)), for every arm a."""
        earlier = self.mean_reward if self.n_rewards else rewards
        advantage = rewards - earlier if self.baseline else rewards
        gradient = log_softmax_gradient(self.pi_when_selected(), arms)
        self.H += self.step_size * advantage[:, None] * gradient
        self.n_rewards += 1
        self.mean_reward = update_estimate(earlier, rewards, 1 / self.n_rewards)


class Exp3(SoftmaxPolicy):
    """Exponential weights on importance-weighted losses, for rewards in [0, 1].

    π is the softmax of rate × Σ (1 − [A = a] (1 − R) / π(A)). The leading 1 is the
    same for every arm, so H leaves it out. `exp3_rate` gives a rate for a horizon.
    """

    def __init__(self, rate: float) -> None:
        self.rate = checks.number("rate", rate, low=0)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        """H(A) ← H(A) − η (1 − R) / π(A), for the pulled arm alone."""
        pulled = Cells(arms)
        chance = pulled.get(self.pi_when_selected())
        # Only a pull given by hand can be so unlikely that its weight would overflow.
        loss = (1 - rewards) / np.maximum(chance, 1e-100)
        pulled.set(self.H, pulled.get(self.H) - self.rate * loss)

    def check_rewards(self, rewards: Floats) -> None:
        in_range = (rewards >= 0) & (rewards <= 1)
        self.require(rewards, in_range, "in [0, 1]", "GradientBandit")

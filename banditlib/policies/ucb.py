"""Optimism: pull the arm whose mean could plausibly be highest (chapters 7 and 10)."""

import math
from abc import abstractmethod

import numpy as np
from numpy.random import Generator

from banditlib import checks
from banditlib.arrays import Cells, Floats, Ints, best_arms, table
from banditlib.introspection import is_library_class
from banditlib.policies.greedy import ActionValuePolicy
from banditlib.rules.averages import update_estimate
from banditlib.rules.concentration import kl_upper_bound
from banditlib.rules.greedy import greedy_probabilities


class UpperBoundPolicy(ActionValuePolicy):
    """Try every arm, in a random order; then pull the highest upper bound."""

    def __init__(self) -> None:
        super().__init__()

    def reset(self, n_runs: int, n_arms: int, rng: Generator) -> None:
        super().reset(n_runs, n_arms, rng)
        self._all_tried = False
        # A subclass may discount or clear N, which makes anything cached from it stale.
        self._can_cache = is_library_class(type(self))

    @abstractmethod
    def upper_bounds(self, t: int) -> Floats:
        """Return every arm's upper confidence bound at step t."""

    def select(self, t: int) -> Ints:
        """Pull the arm with the highest upper bound."""
        return best_arms(self._untried_in_turn(self.upper_bounds(t)), self.rng)

    def probabilities(self, t: int) -> Floats:
        return greedy_probabilities(self._untried_in_turn(self.upper_bounds(t)))

    def infinite_if_untried(self, bounds: Floats) -> Floats:
        """Put no limit on an arm that has given no reward yet."""
        if not (self._all_tried and self._can_cache):
            self._all_tried = bool(self.N.all())
        return bounds if self._all_tried else np.where(self.N == 0, np.inf, bounds)

    def _untried_in_turn(self, bounds: Floats) -> Floats:
        """Rank the untried arms by their pulls, whose rewards may be on their way."""
        if self._all_tried or not self._delayed:
            return bounds
        untried = self.N == 0
        turns = untried / (1 + self.pulls)  # 0 if tried, and most for the least pulled
        return np.where(untried.any(axis=1, keepdims=True), turns, bounds)


class UCB(UpperBoundPolicy):
    """Pull the arm with the largest Q + c √(ln t / N). c = √2 is UCB1.

    >>> policy = UCB(c=2.0)
    >>> policy.reset(n_runs=1, n_arms=2, rng=np.random.default_rng(0))
    >>> policy.update(arms=[0], rewards=[1.0])
    >>> policy.upper_bounds(t=2).round(3).tolist()
    [[2.665, inf]]
    """

    def __init__(self, c: float) -> None:
        super().__init__()
        self.c = checks.number("c", c, low=0)

    def reset(self, n_runs: int, n_arms: int, rng: Generator) -> None:
        super().reset(n_runs, n_arms, rng)
        self.one_over_root_N = table(self.n_runs, self.n_arms)

    def upper_bounds(self, t: int) -> Floats:
        """Return Q + c √(ln t / N) for every arm."""
        t = checks.whole_number("t", t)
        if not self._can_cache:  # a subclass may have changed N
            self.one_over_root_N = np.sqrt(1.0 / self.infinite_if_untried(self.N))
        bounds = self.c * math.sqrt(math.log(t)) * self.one_over_root_N  # the bonus
        bounds += self.Q
        return self.infinite_if_untried(bounds)

    def learn(self, arms: Ints, rewards: Floats) -> None:
        """Update Q and N, and keep 1/√N, which changes only for the pulled arm."""
        pulled = Cells(arms)
        n = pulled.get(self.N) + 1.0
        step = self.step(n)
        pulled.set(self.Q, update_estimate(pulled.get(self.Q), rewards, step))
        pulled.set(self.N, n)
        pulled.set(self.one_over_root_N, np.sqrt(1.0 / n))


class KLUCB(UpperBoundPolicy):
    """Pull the arm with the largest q such that N kl(Q, q) ≤ ln t.

    Rewards must lie in [0, 1] (Garivier and Cappé, 2011).
    """

    def upper_bounds(self, t: int) -> Floats:
        """Return the largest mean that each arm's rewards leave plausible."""
        t = checks.whole_number("t", t)
        level = math.log(t) / self.infinite_if_untried(self.N)
        Q = self.Q.round(12)  # so that the same rewards, in any order, give a tie
        return self.infinite_if_untried(kl_upper_bound(Q, level))

    def check_rewards(self, rewards: Floats) -> None:
        self.require(rewards, (rewards >= 0) & (rewards <= 1), "in [0, 1]", "UCB")

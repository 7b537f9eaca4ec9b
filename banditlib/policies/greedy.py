"""Greedy and ε-greedy, with any step size and initial value (chapters 3 to 5)."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from banditlib import checks
from banditlib.arrays import Cells, Floats, Ints, best_arms, table, uniform_integers
from banditlib.policies.base import Policy
from banditlib.rules.averages import update_estimate
from banditlib.rules.greedy import epsilon_greedy_probabilities

Schedule = Callable[[int], float]


class ActionValuePolicy(Policy):
    """A policy that keeps an estimate Q and a count N for each arm.

    `step_size` is None for the sample average, a constant in (0, 1], or a function
    that gives the step for an arm's nth reward, n = 1, 2, ...
    """

    def __init__(
        self, step_size: float | Schedule | None = None, initial_value: float = 0.0
    ) -> None:
        if callable(step_size):
            _scheduled("step_size", step_size, 1)
        elif step_size is not None:
            step_size = checks.number("step_size", step_size, above=0, high=1)
        self.step_size = step_size
        self.initial_value = checks.number("initial_value", initial_value)

    def reset(self, n_runs: int, n_arms: int, rng: Generator) -> None:
        super().reset(n_runs, n_arms, rng)
        self.Q = table(self.n_runs, self.n_arms, self.initial_value)
        self.N = table(self.n_runs, self.n_arms, 0)
        self._noted = table(self.n_runs, self.n_arms, 0)
        self._delayed = False
        self._steps, self._n_steps_known = np.empty(0), 0

    def learn(self, arms: Ints, rewards: Floats) -> None:
        """Count the pull, and move the pulled arm's estimate towards its reward."""
        pulled = Cells(arms)
        n = pulled.get(self.N) + 1.0
        estimate = update_estimate(pulled.get(self.Q), rewards, self.step(n))
        pulled.set(self.N, n)
        pulled.set(self.Q, estimate)

    def note_pull(self, arms: Ints) -> None:
        self._delayed = True
        pulled = Cells(arms)
        pulled.set(self._noted, pulled.get(self._noted) + 1)

    @property
    def pulls(self) -> Floats:
        """Each arm's pulls. N counts rewards, and so lags behind under delay."""
        return np.maximum(self.N, self._noted)

    def step(self, n: Floats) -> Floats | float:
        """Return the step size for an arm's nth reward."""
        if self.step_size is None:
            return 1.0 / n
        if not callable(self.step_size):
            return self.step_size
        # Tabulating the function lets it be written for one plain integer.
        for k in range(self._n_steps_known + 1, int(n.max()) + 1):
            if k > len(self._steps):
                self._steps = np.resize(self._steps, 2 * k)
            self._steps[k - 1] = _scheduled("step_size", self.step_size, k)
            self._n_steps_known = k
        return self._steps[n.astype(np.intp) - 1]


class EpsilonGreedy(ActionValuePolicy):
    """With probability ε pull an arm at random; otherwise pull the best-looking one.

    `epsilon` is a probability, or a function that gives one for each step t = 1, 2, ...
    ε = 0 is the greedy policy.

    >>> policy = EpsilonGreedy(0.0, step_size=0.1, initial_value=5.0)
    >>> policy.reset(n_runs=1, n_arms=2, rng=np.random.default_rng(0))
    >>> policy.update(arms=[0], rewards=[0.0])
    >>> policy.Q.tolist(), policy.select(t=2).tolist()
    ([[4.5, 5.0]], [1])
    """

    def __init__(
        self,
        epsilon: float | Schedule,
        step_size: float | Schedule | None = None,
        initial_value: float = 0.0,
    ) -> None:
        super().__init__(step_size, initial_value)
        if callable(epsilon):
            _scheduled("epsilon", epsilon, 1)
        else:
            epsilon = checks.probability("epsilon", epsilon)
        self.epsilon = epsilon

    def select(self, t: int) -> Ints:
        """Pick the greedy arm, then overrule it in the runs that explore."""
        arms = best_arms(self.Q, self.rng)
        (explorers,) = (self.rng.random(self.n_runs) < self.epsilon_at(t)).nonzero()
        arms[explorers] = uniform_integers(self.n_arms, len(explorers), self.rng)
        return arms

    def probabilities(self, t: int) -> Floats:
        return epsilon_greedy_probabilities(self.Q, self.epsilon_at(t))

    def epsilon_at(self, t: int) -> float:
        """Return the probability of exploring at step t."""
        if callable(self.epsilon):
            return _scheduled("epsilon", self.epsilon, t)
        return self.epsilon


def _scheduled(name: str, schedule: Schedule, k: int) -> float:
    value = checks.number(f"{name}({k})", schedule(k))
    # A formula that equals 1 on paper can exceed it by a rounding error.
    return checks.probability(f"{name}({k})", 1.0 if 1 < value < 1 + 1e-12 else value)

"""What a simulation returns, and the running totals from which it is made."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from banditlib.arrays import Floats, Ints
from banditlib.estimates import Curve


class History(NamedTuple):
    """Every pull of a recorded simulation. Each array starts (n_runs, n_steps)."""

    actions: Ints
    rewards: Floats
    gaps: Floats
    propensities: Floats | None  # the chance of the arm pulled, if the policy knows it
    contexts: Floats | None


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """How one policy fared on one bandit.

    - `reward`: the reward at each step.
    - `optimal`: the share of runs that pulled an arm with that step's best true mean.
    - `regret`: the sum of the gaps so far, computed from true means.
    - `final_regret`: each run's regret at the last step, shape (n_runs,).
    - `average_reward`: each run's reward per step, shape (n_runs,).
    - `history`: every pull, if the simulation was recorded.
    """

    policy: object
    n_arms: int
    delay: int
    reward: Curve
    optimal: Curve
    regret: Curve
    final_regret: Floats
    average_reward: Floats
    _history: History | None = field(default=None)
    policy_snapshot: object = None  # if recorded, a copy that later edits cannot change

    @property
    def n_steps(self) -> int:
        return len(self.reward.mean)

    @property
    def n_runs(self) -> int:
        return len(self.final_regret)

    @property
    def history(self) -> History:
        if self._history is None:
            raise ValueError("this result has no history; simulate with record=True")
        return self._history

    def __repr__(self) -> str:
        regret = self.regret.at(self.n_steps)
        shown = f"{regret:.1f}" if self.n_runs > 1 else f"{regret.mean:.1f}"
        return f"<Result: n_runs={self.n_runs}, n_steps={self.n_steps}, regret {shown}>"


class Moments(NamedTuple):
    """The count, mean and summed squared deviations of some runs, step by step.

    Deviations stay accurate where Σx² − (Σx)²/n would cancel to noise.
    """

    n: int
    mean: Floats
    squares: Floats

    @classmethod
    def of(cls, values: Floats) -> Moments:
        """Summarise an array whose last axis runs over runs, overwriting it."""
        mean = np.einsum("...r->...", values) / values.shape[-1]  # faster than .mean
        deviations = np.subtract(values, mean[..., None], out=values)
        return cls(values.shape[-1], mean, np.vecdot(deviations, deviations))

    @classmethod
    def of_count(cls, ones: Floats, n: int) -> Moments:
        """Summarise n runs whose values are 0 or 1, given how many are 1."""
        return cls(n, ones / n, ones * (n - ones) / n)

    def pooled_with(self, other: Moments) -> Moments:
        """Return the moments of both sets of runs together."""
        n, shift = self.n + other.n, other.mean - self.mean
        between = shift**2 * (self.n * other.n / n)
        return Moments(
            n, self.mean + shift * (other.n / n), self.squares + other.squares + between
        )

    def curves(self) -> list[Curve]:
        """Return a curve for each row."""
        pairs = self.n * (self.n - 1) or np.nan
        return list(map(Curve, self.mean, np.sqrt(self.squares / pairs), strict=True))

"""What `simulate` asks of a policy."""

import inspect
from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from banditlib import checks
from banditlib.arrays import Cells, Floats, Ints
from banditlib.introspection import find_defining_class, is_library_class


class Policy(ABC):
    """A rule that plays many independent runs at once.

    At step t = 1, 2, ... `select` returns an arm for each run, and `learn` is given
    those arms and their rewards. Under delayed feedback several steps are selected
    before any is learnt, and they are then learnt in order.
    """

    uses_context = False
    samples_from_probabilities = False  # whether `select` calls `probabilities`

    def reset(self, n_runs: int, n_arms: int, rng: Generator) -> None:
        """Forget everything and prepare for `n_runs` new runs."""
        self.n_runs = checks.whole_number("n_runs", n_runs)
        self.n_arms = checks.whole_number("n_arms", n_arms)
        self.rng = rng

    def observe(self, contexts: Floats) -> None:
        """Take in each run's context, shape (n_runs, n_features).

        If `uses_context` is set, this is called before `select`, and again with the
        same contexts before that step's `learn`.
        """
        self.contexts = contexts

    @abstractmethod
    def select(self, t: int) -> Ints:
        """Return the arm to pull at step t in each run."""

    @abstractmethod
    def learn(self, arms: Ints, rewards: Floats) -> None:
        """Learn from one pull in each run. The arguments have been checked."""

    def note_pull(self, arms: Ints) -> None:  # noqa: B027
        """Under delayed feedback, hear of each pull at once, ahead of its reward."""

    def probabilities(self, t: int) -> Floats | None:
        """Return each run's chance of selecting each arm at step t, if it is known."""
        return None

    def update(self, arms: ArrayLike, rewards: ArrayLike) -> None:
        """Check one pull from each run, then learn from it.

        Call it to step by hand. A simulation calls it only if a subclass overrides it.
        """
        arms = self.checked_arms(arms)
        rewards = self.finite_rewards(rewards)
        self.check_rewards(rewards)
        self.learn(arms, rewards)

    def check_overrides(self) -> None:
        """Reject an override of `probabilities` that `select` would ignore."""
        selecting = find_defining_class(self, "select")
        reporting = find_defining_class(self, "probabilities")
        if (
            is_library_class(selecting)
            and not is_library_class(reporting)
            and "probabilities" in vars(selecting)
            and not self.samples_from_probabilities
        ):
            raise TypeError(
                f"{reporting.__name__} overrides probabilities, which "
                f"{selecting.__name__}.select does not call; override select too"
            )

    def compute_propensities(self, t: int, arms: Ints) -> Floats | None:
        """Return each run's probability of its arm in `arms`, or None if unknown.

        Inherited `probabilities` do not describe a `select` that a subclass replaced.
        """
        selecting = find_defining_class(self, "select")
        reporting = find_defining_class(self, "probabilities")
        if is_library_class(reporting) and not is_library_class(selecting):
            return None
        if (pi := self.probabilities(t)) is None:
            return None
        name = f"probabilities({t})"
        pi = checks.distributions(name, pi, (self.n_runs, self.n_arms))
        propensities = Cells(arms).get(pi)
        if not propensities.all():
            raise ValueError(
                f"{name} must be positive for the arm that select returned, but is 0 "
                f"for arm {arms[propensities.argmin()]}"
            )
        return propensities

    def checked_arms(self, arms: ArrayLike) -> Ints:
        """Return `arms` as an array, or refuse them."""
        arms = np.asarray(arms)
        if arms.dtype != np.intp:
            if (checks.numbers("arms", arms) % 1).any():
                raise ValueError(f"arms must be whole numbers, not {arms}")
            arms = arms.astype(np.intp)
        self._check_shape("arms", arms.shape)
        least, most = np.minmax(arms)
        if least < 0 or most >= self.n_arms:
            outside = (arms < 0) | (arms >= self.n_arms)
            raise ValueError(
                f"arms must be from 0 to {self.n_arms - 1}, not {arms[outside][0]}"
            )
        return arms

    def finite_rewards(self, rewards: ArrayLike) -> Floats:
        """Return `rewards` as an array with a number for each run, or refuse them."""
        rewards = checks.numbers("rewards", rewards)
        self._check_shape("rewards", rewards.shape)
        return rewards

    def check_rewards(self, rewards: Floats) -> None:  # noqa: B027
        """Refuse finite rewards that this policy cannot learn from."""

    def require(
        self, rewards: Floats, fits: NDArray[np.bool_], allowed: str, otherwise: str
    ) -> None:
        """Refuse the first reward that does not fit, naming a policy that takes it."""
        if not fits.all():
            run = fits.argmin()
            raise ValueError(
                f"rewards[{run}] must be {allowed} for {type(self).__name__}, not "
                f"{rewards[run]}; for other rewards use {otherwise}"
            )

    def _check_shape(self, name: str, shape: tuple[int, ...]) -> None:
        if shape != (self.n_runs,):
            raise ValueError(
                f"{name} must have one entry for each run, shape ({self.n_runs},), "
                f"not shape {shape}"
            )

    def __repr__(self) -> str:
        names = inspect.signature(type(self)).parameters
        settings = (f"{n}={getattr(self, n)!r}" for n in names if hasattr(self, n))
        return f"{type(self).__name__}({', '.join(settings)})"

"""Recover the propensities of a recorded run, replaying it if they were not stored."""

import copy
from typing import Any

import numpy as np

from banditlib.arrays import Floats
from banditlib.policies.linear import LinearThompson
from banditlib.policies.thompson import BetaThompson, GaussianThompson
from banditlib.progress import progress_bar
from banditlib.results import Result

# Not their subclasses, which may select or learn in another way.
THOMPSON_CLASSES = (BetaThompson, GaussianThompson, LinearThompson)


def compute_run_propensities(result: Result, run: int) -> Floats:
    """Return the probability of the arm pulled at each step of one run."""
    history = result.history
    if history.propensities is not None:
        return history.propensities[run]
    if type(result.policy) not in THOMPSON_CLASSES:
        raise ValueError(
            f"result has no propensities, because {type(result.policy).__name__} does "
            "not define probabilities(self, t) for its own select; add that method"
        )
    policy: Any = copy.deepcopy(result.policy_snapshot)
    policy.reset(1, result.n_arms, np.random.default_rng(0))  # nothing is drawn
    arms, rewards = history.actions[run], history.rewards[run]

    def observe(step: int) -> None:
        if history.contexts is not None:
            policy.observe(history.contexts[run, [step]])

    propensities = np.empty(result.n_steps)
    with progress_bar(result.n_steps, " steps") as bar:
        for step in range(result.n_steps):
            if step % result.delay == 0:
                for earlier in range(max(0, step - result.delay), step):
                    observe(earlier)
                    policy.learn(arms[[earlier]], rewards[[earlier]])
            observe(step)
            propensities[step] = policy.posterior.probability_best()[0, arms[step]]
            bar.update()
    return propensities

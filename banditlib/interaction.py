"""The loop in which a policy meets a bandit: select, pull, learn."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

from numpy.random import SFC64, Generator, SeedSequence

from banditlib import checks
from banditlib.arrays import Floats, Ints
from banditlib.bandits import Bandit
from banditlib.introspection import find_defining_class, is_library_class
from banditlib.policies.base import Policy
from banditlib.policies.one_run import OneRunPolicy, as_policy
from banditlib.policies.shared_state import SharedStateGuard


class Step(NamedTuple):
    """Step t of every run, after the pull and before the policy learns from it.

    So `policy.Q` is the textbook's Q_t. The policy and the bandit go on changing: copy
    what you want to keep of them.
    """

    t: int
    arms: Ints
    rewards: Floats
    gaps: Floats
    policy: Any
    bandit: Bandit


def steps(
    policy: object,
    bandit: Bandit,
    n_steps: int = 1000,
    n_runs: int = 1,
    seed: int = 0,
    *,
    delay: int = 1,
) -> Iterator[Step]:
    """Play as `simulate` does, but yield each step, to show the policy at work.

    >>> from banditlib import BernoulliBandit, EpsilonGreedy
    >>> for step in steps(EpsilonGreedy(0.1), BernoulliBandit([1.0]), n_steps=2):
    ...     print(step.t, step.policy.Q, step.rewards)
    1 [[0.]] [1.]
    2 [[1.]] [1.]
    """
    job = Job.checked(policy, bandit, n_steps, n_runs, seed, delay)
    checks.fits_in_memory(
        f"stepping through {job.n_runs:,} runs at once",
        job.n_runs * job.bytes_per_run,
        "use fewer runs",
    )
    # Copies, because the policy has yet to learn from the originals.
    return (
        step._replace(arms=step.arms.copy(), rewards=step.rewards.copy())
        for step in job.play(job.n_runs, block=0)
    )


class Job(NamedTuple):
    """Everything that decides a simulation's result."""

    policy: Policy
    bandit: Bandit
    n_steps: int
    n_runs: int
    seed: int
    delay: int

    @classmethod
    def checked(
        cls,
        policy: object,
        bandit: Bandit,
        n_steps: int,
        n_runs: int,
        seed: int,
        delay: int,
    ) -> Job:
        """Return the job, or refuse it."""
        if not isinstance(bandit, Bandit):
            raise TypeError(
                f"bandit must be a bandit such as GaussianTestbed(), not {bandit!r}"
            )
        player = as_policy(policy, has_contexts=bandit.n_features > 0)
        player.check_overrides()
        if player.uses_context and not bandit.n_features:
            raise ValueError(
                f"policy {type(policy).__name__} needs contexts, and bandit "
                f"{type(bandit).__name__} has none; use one such as LinearBandit()"
            )
        return cls(
            player,
            bandit,
            checks.whole_number("n_steps", n_steps),
            checks.whole_number("n_runs", n_runs),
            checks.whole_number("seed", seed, low=0),
            checks.whole_number("delay", delay),
        )

    @property
    def width(self) -> int:
        """The size of a run's largest table under any policy: a matrix for each arm.

        It sets the size of a block, which must be the same for compared policies.
        """
        return self.bandit.n_arms * max(1, self.bandit.n_features) ** 2

    @property
    def bytes_per_run(self) -> int:
        """About what one run holds as it plays: its tables and its unlearnt steps."""
        waiting = min(self.delay, self.n_steps)
        per_step = 2 + self.bandit.n_features + self.bandit.n_arms
        width = self.bandit.n_arms * max(1, self.bandit.n_features)
        if self.policy.uses_context and not isinstance(self.policy, OneRunPolicy):
            width = self.width
        return 8 * (8 * width + waiting * per_step)

    def play(self, n_runs: int, block: int) -> Iterator[Step]:
        """Play one block of runs, on copies of the policy and the bandit."""
        policy, bandit = copy.deepcopy((self.policy, self.bandit))
        # Separate streams: what a policy draws cannot change the problem it faces.
        streams = SeedSequence(self.seed, spawn_key=(block,)).spawn(2)
        bandit_rng, policy_rng = (Generator(SFC64(stream)) for stream in streams)
        bandit.reset(n_runs, bandit_rng)
        policy.reset(n_runs, bandit.n_arms, policy_rng)
        guard = self._create_guard(policy, bandit, block)

        # Checks and copies cost a tenth of a step, so built-in classes skip them.
        is_custom_policy = not is_library_class(type(policy))
        is_custom_bandit = not is_library_class(type(bandit))
        overrides_update = find_defining_class(policy, "update") is not Policy
        learn = policy.update if overrides_update else policy.learn
        waiting = []
        for t in range(1, self.n_steps + 1):
            contexts = bandit.copy_contexts() if policy.uses_context else None
            if contexts is not None:
                policy.observe(contexts.copy() if is_custom_policy else contexts)
            arms = policy.select(t)
            if is_custom_policy:
                arms = policy.checked_arms(arms).copy()
            if is_custom_bandit:
                if hasattr(bandit, "q"):  # which a subclass may change in place
                    bandit.q_best = bandit.q.max(axis=1)
                rewards, gaps = bandit.pull(arms.copy())
                rewards = policy.finite_rewards(rewards)
                gaps = checks.numbers("the bandit's gaps", gaps)
            else:
                rewards, gaps = bandit.pull(arms)
            if not overrides_update:  # an override may convert the rewards first
                policy.check_rewards(rewards)
            yield Step(t, arms, rewards, gaps, policy, bandit)

            if self.delay > 1:
                policy.note_pull(arms.copy())
            waiting.append((contexts, arms, rewards))
            if t % self.delay == 0:
                for contexts, arms, rewards in waiting:
                    if contexts is not None:
                        policy.observe(contexts)
                    learn(arms, rewards)
                waiting.clear()
            bandit.advance(t)
            if t.bit_count() == 1 or t == self.n_steps:
                guard.check_unchanged()

    def _create_guard(
        self, policy: Policy, bandit: Bandit, block: int
    ) -> SharedStateGuard:
        """Return a guard on the state that these runs could share with any others."""
        guard = SharedStateGuard()
        if isinstance(policy, OneRunPolicy):
            first, *others = policy.copies
            guard.watch_shared_variables(first)
            other = others[0] if others else policy.policy
            guard.watch_generators(first, other, policy.policy)
        if block:  # every block starts from a copy of the same two objects
            guard.watch_generators(policy, self.policy, self.policy)
            guard.watch_generators(bandit, self.bandit, self.bandit)
        return guard

"""User code cannot change the library's state, and runs share none."""

import copy
import random
from collections import defaultdict
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import banditlib as bl

seeds = given(seed=st.integers(0, 10**6))
BANDIT = bl.BernoulliBandit([0.2, 0.6])


def overwrite(*arrays):
    for array in arrays:
        array[...] = 0


def destructive_target(x):
    pi = bl.softmax(x)
    overwrite(x)
    return pi


def destructive_objective(w, r):
    result = bl.ips_objective(w, r)
    overwrite(w, r)
    return result


def destructive_fit(log):
    means = bl.mean_rewards(log)
    overwrite(log.rewards, log.actions, log.propensities, log.distinct_contexts)
    return means


def overwrite_derived_logs(log):
    for part in (log[:10], *log.split(), bl.with_estimated_propensities(log, False)):
        overwrite(part.rewards, part.actions, part.distinct_contexts, part.units)
    overwrite(log.contexts, log.units)


CALLS = {
    "ips": lambda log: bl.ips(log, destructive_target),
    "evaluate": lambda log: bl.evaluate(log, destructive_target, destructive_target),
    "value_interval": lambda log: bl.value_interval(log, destructive_target),
    "compare_targets": lambda log: bl.compare_targets(
        log, [1.0, 0], destructive_target
    ),
    "cross_fit": lambda log: bl.cross_fit(log, destructive_fit),
    "learn_policy": lambda log: bl.learn_policy(
        log, destructive_objective, max_steps=2
    ),
    "gradient": lambda log: bl.value_and_gradient(
        np.eye(2), log, destructive_objective
    ),
    "selection": overwrite_derived_logs,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@settings(max_examples=5)
@seeds
def test_user_function_cannot_change_log(call, seed):
    rng = np.random.default_rng(seed)
    actions, users = rng.integers(2, size=40), np.arange(40) // 2
    log = bl.Log(actions, rng.random(40), [0.5] * 40, rng.normal(size=(40, 2)), users)
    names = ["actions", "rewards", "propensities", "contexts", "units"]
    before = copy.deepcopy([getattr(log, name) for name in names])
    call(log)
    np.testing.assert_equal([getattr(log, name) for name in names], before)


@settings(max_examples=5)
@seeds
def test_policy_cannot_change_recommender_contexts(seed):
    def destructive_policy(x):
        pi = bl.popularity(0.5)(x)
        overwrite(x)
        return pi

    shop = bl.Recommender.random(4)
    logs = [shop.collect(p, 30, seed) for p in (destructive_policy, bl.popularity(0.5))]
    np.testing.assert_equal(logs[0].contexts, logs[1].contexts)
    audience = shop.audience(30, seed)
    assert audience.click_rate(destructive_policy) == audience.click_rate(
        destructive_policy
    )


def test_model_arrays_are_not_shared_with_its_policy():
    model = bl.BayesianRidge(2).fit(
        bl.Log([0, 1] * 5, [0, 1] * 5, [0.5] * 10, [1] * 10)
    )
    policy = model.policy(0)
    overwrite(*model.posterior)
    assert policy([[1]]).tolist() == [[0, 1]]


class InPlaceBandit(bl.LinearBandit):
    def draw_contexts(self):
        if self.contexts is None:
            return super().draw_contexts()
        self.contexts[:] = super().draw_contexts()
        return self.contexts

    def mean_rewards(self, contexts):
        means = super().mean_rewards(contexts)
        overwrite(contexts)
        return means

    def draw_rewards(self, means):
        means += self.rng.standard_normal(self.n_runs)
        return means

    def pull(self, arms):
        result = super().pull(arms)
        overwrite(arms)
        return result


class InPlacePolicy(bl.LinUCB):
    def reset(self, n_runs, n_arms, rng):
        super().reset(n_runs, n_arms, rng)
        self.arms = np.zeros(n_runs, dtype=np.intp)

    def observe(self, contexts):
        super().observe(contexts)
        overwrite(contexts)

    def select(self, t):
        self.arms[:] = super().select(t)
        return self.arms

    def note_pull(self, arms):
        overwrite(arms)

    def learn(self, arms, rewards):
        super().learn(arms, rewards)
        overwrite(arms, rewards)


@pytest.mark.parametrize(
    ("policy", "bandit"),
    [(bl.LinUCB(), InPlaceBandit(3, 2)), (InPlacePolicy(), bl.LinearBandit(3, 2))],
    ids=["bandit", "policy"],
)
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6), delay=st.sampled_from([1, 10]))
def test_reused_buffers_do_not_change_simulation(policy, bandit, seed, delay):
    options = {"n_steps": 40, "n_runs": 5, "seed": seed, "delay": delay, "record": True}
    actual = bl.simulate(policy, bandit, **options).history
    expected = bl.simulate(bl.LinUCB(), bl.LinearBandit(3, 2), **options).history
    for name in ("actions", "rewards", "gaps", "contexts"):
        np.testing.assert_allclose(getattr(actual, name), getattr(expected, name))


def test_yielded_step_can_be_overwritten():
    *_, expected = bl.steps(bl.UCB(1), BANDIT, 30, 4)
    for step in bl.steps(bl.UCB(1), BANDIT, 30, 4):
        overwrite(step.arms, step.rewards)
    np.testing.assert_equal(step.policy.Q, expected.policy.Q)


def test_means_changed_in_place_give_correct_gaps():
    class Rising(bl.GaussianBandit):
        def advance(self, t):
            self.q += 1

    result = bl.simulate(bl.EpsilonGreedy(1), Rising([0, 0]), 5, 3)
    assert not result.final_regret.any()


class Stateless:
    def reset(self, n_arms, rng):
        self.rng = rng

    def select(self, t):
        return 0

    def update(self, arm, reward):
        pass


class SharedTotals(Stateless):
    totals: ClassVar = [0.0, 0.0]

    def select(self, t):
        return int(self.totals[1] >= self.totals[0])

    def update(self, arm, reward):
        self.totals[arm] += reward


class SharedCounter(Stateless):
    pull_count = 0

    def select(self, t):
        SharedCounter.pull_count += 1
        return self.pull_count % 2


class ArmStatistics:
    rewards: ClassVar = []


class SharedInHelper(Stateless):
    def reset(self, n_arms, rng):
        self.arms = [ArmStatistics() for _ in range(n_arms)]

    def select(self, t):
        return len(self.arms[0].rewards) % 2

    def update(self, arm, reward):
        self.arms[arm].rewards.append(reward)


GLOBAL_COUNTS = defaultdict(int)


class SharedGlobal(Stateless):
    def select(self, t):
        return min(range(2), key=lambda arm: GLOBAL_COUNTS[arm])

    def update(self, arm, reward):
        GLOBAL_COUNTS[arm] += 1


class SharedThroughLambda(Stateless):
    def __init__(self):
        self.last_arm = 0
        self.get_last_arm = lambda: self.last_arm


class OwnGenerator(Stateless):
    def __init__(self, generator):
        self.generator = generator

    def select(self, t):
        return int(self.generator.random() < 0.5)


class SeededInReset(OwnGenerator):
    def reset(self, n_arms, rng):
        self.generator = np.random.default_rng(0)


class DrawsInReset(OwnGenerator):
    def reset(self, n_arms, rng):
        self.arm = int(self.generator.integers(n_arms))

    def select(self, t):
        return self.arm


class GeneratorInSlot(OwnGenerator):
    __slots__ = ("generator",)


class SharedObject(Stateless):
    state = SimpleNamespace(pull_count=0)

    def select(self, t):
        self.state.pull_count += 1
        return 0


class SpawnedInReset(OwnGenerator):
    def reset(self, n_arms, rng):
        self.generator = np.random.default_rng(rng.integers(2**32))


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (SharedTotals(), "class attribute SharedTotals.totals"),
        (type("Child", (SharedTotals,), {})(), "class attribute SharedTotals.totals"),
        (SharedCounter(), "class attribute SharedCounter.pull_count"),
        (SharedInHelper(), "class attribute ArmStatistics.rewards"),
        (SharedGlobal(), "variable GLOBAL_COUNTS"),
        (SharedThroughLambda(), "refers to the original object"),
        (OwnGenerator(np.random.default_rng(0)), "own random generator"),
        (OwnGenerator(np.random.default_rng()), "own random generator"),
        (OwnGenerator(np.random.RandomState(0)), "own random generator"),
        (OwnGenerator(random.Random(0)), "own random generator"),
        (SeededInReset(None), "own random generator"),
        (DrawsInReset(np.random.default_rng(0)), "own random generator"),
        (GeneratorInSlot(np.random.default_rng(0)), "own random generator"),
        (SharedObject(), "class attribute SharedObject.state"),
    ],
)
@settings(max_examples=3)
@seeds
def test_state_shared_between_runs_raises(policy, message, seed):
    with pytest.raises(ValueError, match=message):
        bl.simulate(policy, BANDIT, 25, 3, seed)


def test_state_shared_between_single_run_simulations_raises():
    with pytest.raises(ValueError, match="class attribute"):
        bl.simulate(SharedTotals(), BANDIT, 25, n_runs=1)


def test_constants_records_and_derived_generators_are_accepted():
    recorded_steps = []

    class Independent(SpawnedInReset):
        ORDER: ClassVar = [1, 0]

        def select(self, t):
            recorded_steps.append(t)
            return self.ORDER[super().select(t)]

    result = bl.simulate(Independent(None), BANDIT, 100, 200)
    assert len(recorded_steps) == 20_000
    # Each of 100 steps has a gap of 0.4 with probability 1/2.
    bl.assert_near(bl.average((result.final_regret - 20) ** 2), 100 * 0.2**2)


def test_generator_repeated_across_blocks_raises():
    class OwnNoise(bl.GaussianBandit):
        def __init__(self):
            super().__init__([0, 1])
            self.noise = np.random.default_rng(0)

        def draw_rewards(self, means):
            return self.noise.normal(means)

    with pytest.raises(
        ValueError, match="OwnNoise draws from its own random generator"
    ):
        bl.simulate(bl.UCB(1), OwnNoise(), 3, 5000)

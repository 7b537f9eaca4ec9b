"""A subclass's overrides are honoured, or rejected."""

import numpy as np
import pytest

import banditlib as bl

BANDIT = bl.BernoulliBandit([0.2, 0.8])


@pytest.mark.parametrize(
    ("policy_class", "arguments"),
    [(bl.EpsilonGreedy, [0.1]), (bl.UCB, [1]), (bl.BetaThompson, []), (bl.Exp3, [0.1])],
)
def test_overridden_update_is_called(policy_class, arguments):
    class Inverted(policy_class):
        def update(self, arms, rewards):
            super().update(arms, 1 - rewards)

    result = bl.simulate(Inverted(*arguments), BANDIT, 200, 100)
    bl.assert_greater(0.5, result.optimal.at(200))


def test_overridden_update_may_convert_rewards():
    class Thresholded(bl.BetaThompson):
        def update(self, arms, rewards):
            super().update(arms, rewards > 0)

    result = bl.simulate(Thresholded(), bl.GaussianBandit([-1, 1]), 50, 100)
    bl.assert_greater(result.optimal.at(50), 0.5)


def start_policy(policy):
    policy.reset(1, 2, np.random.default_rng(0))
    return policy


def test_overridden_step_sets_ucb_estimate_but_not_bonus():
    class ConstantStep(bl.UCB):
        def step(self, n):
            return 0.25

    policy = start_policy(ConstantStep(1))
    policy.update([0], [1])
    assert policy.upper_bounds(3)[0, 0] == pytest.approx(0.25 + np.log(3) ** 0.5)


def test_ucb_bonus_follows_counts_changed_by_subclass():
    policy = start_policy(type("Discounted", (bl.UCB,), {})(1))
    for arm in (0, 1):
        policy.update([arm], [0])
    policy.select(3)
    policy.N *= [0.25, 0]
    assert policy.upper_bounds(3)[0] == pytest.approx([2 * np.log(3) ** 0.5, np.inf])


def test_softmax_policy_samples_from_overridden_probabilities():
    class Mixed(bl.Exp3):
        def probabilities(self, t):
            return 0.5 * super().probabilities(t) + 0.25

    result = bl.simulate(Mixed(0.5), BANDIT, 200, 1000)
    bl.assert_near(result.optimal.at(200), 0.75)


def test_overridden_probabilities_ignored_by_select_raise():
    class Uniform(bl.EpsilonGreedy):
        def probabilities(self, t):
            return np.full((self.n_runs, 2), 0.5)

    with pytest.raises(TypeError, match="override select too"):
        bl.simulate(Uniform(0.1), BANDIT, 5, 2)


def test_overridden_select_does_not_inherit_propensities():
    class AlwaysFirst(bl.EpsilonGreedy):
        def select(self, t):
            return np.zeros(self.n_runs, dtype=int)

    result = bl.simulate(AlwaysFirst(0.1), BANDIT, 5, 2, record=True)
    with pytest.raises(ValueError, match="AlwaysFirst does not define probabilities"):
        bl.Log.from_result(result)

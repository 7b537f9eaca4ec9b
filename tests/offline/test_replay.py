"""A recorded run becomes a log with the right propensities."""

import copy

import numpy as np
import pytest

import banditlib as bl


@pytest.mark.parametrize("delay", [1, 4])
@pytest.mark.parametrize(
    ("policy", "bandit"),
    [
        (bl.BetaThompson(discount=0.9), bl.BernoulliBandit([0.2, 0.5, 0.7])),
        (bl.GaussianThompson(), bl.GaussianTestbed(3)),
        (bl.LinearThompson(), bl.LinearBandit(3, 2)),
    ],
)
def test_thompson_propensities_are_selection_frequencies(policy, bandit, delay):
    result = bl.simulate(policy, bandit, 10, 2, delay=delay, record=True)
    log = bl.Log.from_result(result, run=1)
    for step in bl.steps(policy, bandit, 10, 2, delay=delay):
        if step.t in (1, 4, 5, 10):
            draws = np.array([copy_and_select(step, seed)[1] for seed in range(400)])
            is_logged = draws == log.actions[step.t - 1]
            p = log.propensities[step.t - 1]
            assert abs(is_logged.mean() - p) <= 5 * np.sqrt(p * (1 - p) / 400) + 1 / 400


def copy_and_select(step, seed):
    policy = copy.copy(step.policy)
    policy.rng = np.random.default_rng(seed)
    return policy.select(step.t)


class Biased:
    reported = (0.25, 0.75)

    def reset(self, n_arms, rng):
        self.rng = rng

    def probabilities(self, t):
        return self.reported

    def select(self, t):
        return int(self.rng.random() < 0.75)

    def update(self, arm, reward):
        pass


def test_single_run_policy_reports_propensities():
    result = bl.simulate(Biased(), bl.BernoulliBandit([0.2, 0.8]), 50, 2, record=True)
    log = bl.Log.from_result(result)
    np.testing.assert_array_equal(log.propensities, 0.25 + 0.5 * log.actions)


@pytest.mark.parametrize(
    ("reported", "message"),
    [([1, 1], "sum to 1, not 2"), ([1, 0], "is 0 for arm 1"), (0.5, "must have shape")],
)
def test_invalid_probabilities_raise(reported, message):
    policy = Biased()
    policy.reported = reported
    with pytest.raises(ValueError, match=message):
        bl.simulate(policy, bl.BernoulliBandit([0.2, 0.8]), 50, 2, record=True)


def test_later_change_to_policy_does_not_change_propensities():
    policy = bl.GaussianThompson()
    result = bl.simulate(policy, bl.GaussianTestbed(2), 5, 1, record=True)
    expected = bl.Log.from_result(result).propensities
    policy.noise_sd = 0.1
    np.testing.assert_array_equal(bl.Log.from_result(result).propensities, expected)


@pytest.mark.parametrize("method", [lambda self: 0, lambda self, H, temperature: 0])
def test_unrelated_probabilities_method_is_ignored(method):
    policy = type("Unrelated", (Biased,), {"probabilities": method})()
    result = bl.simulate(policy, bl.BernoulliBandit([0.2, 0.8]), 5, 2, record=True)
    assert result.history.propensities is None

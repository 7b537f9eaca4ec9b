import numpy as np
import pytest
from scipy import special

import banditlib as bl

H, Q = np.array([0.5, -1.0, 0.0]), np.array([0.2, 0.9, 0.6])


def expected_step(policy):
    """Give each arm its mean reward in a run of its own, and weigh the runs by π."""
    policy.reset(3, 3, np.random.default_rng(0))
    policy.update([0, 0, 0], [1, 1, 1])  # a baseline to subtract
    policy.H[:] = H
    policy.update([0, 1, 2], Q)
    return special.softmax(H) @ (policy.H - H)


@pytest.mark.parametrize("baseline", [True, False])
def test_the_expected_step_is_the_gradient_of_the_expected_reward(baseline):
    nudges = 1e-5 * np.eye(3)
    rise = (special.softmax(H + nudges, 1) - special.softmax(H - nudges, 1)) @ Q
    step = expected_step(bl.GradientBandit(0.1, baseline))
    assert step == pytest.approx(0.1 * rise / 2e-5)


def test_exp3s_losses_are_unbiased():
    assert expected_step(bl.Exp3(0.1)) == pytest.approx(-0.1 * (1 - Q))


def test_the_baseline_makes_the_level_of_rewards_irrelevant():
    low, high = (
        bl.simulate(bl.GradientBandit(0.1), bl.GaussianTestbed(mean=mean), 50, 20)
        for mean in (0, 4)
    )
    np.testing.assert_allclose(low.final_regret, high.final_regret)


@pytest.mark.parametrize("delay", [1, 20])
@pytest.mark.parametrize(
    ("policy", "bandit"),
    [
        (bl.GradientBandit(100, baseline=False), bl.GaussianTestbed(mean=1e6)),
        (bl.Exp3(1000), bl.BernoulliBandit([0.1, 0.5, 0.9])),
    ],
)
def test_huge_preferences_do_not_overflow(policy, bandit, delay):
    result = bl.simulate(policy, bandit, 300, 20, delay=delay, record=True)
    assert (result.history.propensities > 0).all()


def test_exp3_survives_being_told_of_pulls_that_it_would_never_make():
    policy = bl.Exp3(1)
    policy.reset(1, 2, np.random.default_rng(0))
    for _ in range(20):
        policy.update([0], [0])
    assert policy.probabilities(21).tolist() == [[0, 1]]


class Deterministic:
    def reset(self, n_arms, rng):
        self.totals, self.N = np.zeros(n_arms), np.zeros(n_arms)

    def select(self, t):
        return int(np.argmax((self.totals + 1) / (self.N + 1)))

    def update(self, arm, reward):
        self.totals[arm] += reward
        self.N[arm] += 1


def test_a_fixed_sequence_defeats_a_deterministic_policy_but_not_exp3():
    T, victim = 400, Deterministic()
    victim.reset(2, None)
    rewards = np.ones((T, 2))
    for t in range(T):
        arm = victim.select(t + 1)
        rewards[t, arm] = 0
        victim.update(arm, 0)
    bandit = bl.SwitchingBandit(rewards, every=1)
    assert not bl.simulate(Deterministic(), bandit, T, 2).average_reward.any()
    earned = T * bl.simulate(bl.Exp3(bl.exp3_rate(2, T)), bandit, T, 200).average_reward
    regret = bl.average(rewards.sum(axis=0).max() - earned)
    bl.assert_greater(bl.exp3_regret_bound(2, T), regret)


@pytest.mark.parametrize(("baseline", "moved"), [(True, 0), (False, 0.15)])
def test_only_a_missing_baseline_lets_the_first_reward_move_preferences(
    baseline, moved
):
    policy = bl.GradientBandit(0.1, baseline)
    policy.reset(1, 2, np.random.default_rng(0))
    policy.update([0], [3])
    assert policy.H[0] == pytest.approx([moved, -moved])


def test_selection_without_reward_does_not_affect_later_updates():
    policy = bl.Exp3(0.5)
    policy.reset(1, 2, np.random.default_rng(0))
    policy.select(1)
    for t in (2, 3):
        policy.select(t)
        policy.update([0], [0])
    assert policy.H[0, 0] == pytest.approx(-0.5 / 0.5 - 0.5 / special.expit(-1))


@pytest.mark.parametrize("is_announced", [True, False])
def test_late_rewards_use_probabilities_at_selection(is_announced):
    policy = bl.Exp3(0.5)
    policy.reset(1, 2, np.random.default_rng(0))
    for t in (1, 2):
        arms = policy.select(t)
        if is_announced:
            policy.note_pull(arms)
    policy.update([0], [0])
    if is_announced:
        policy.select(3)
    policy.update([0], [0])
    assert policy.H[0, 0] == pytest.approx(-2)

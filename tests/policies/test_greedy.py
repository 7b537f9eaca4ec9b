import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import banditlib as bl

PULLS = st.lists(st.tuples(st.integers(0, 2), st.floats(-100, 100)), min_size=1)


def taught(policy, pulls, n_arms=3):
    policy.reset(1, n_arms, np.random.default_rng(0))
    for arm, reward in pulls:
        policy.update([arm], [reward])
    return policy


@given(PULLS, st.floats(-10, 10))
def test_default_estimate_is_the_sample_average(pulls, start):
    policy = taught(bl.EpsilonGreedy(0.1, initial_value=start), pulls)
    for arm in range(3):
        rewards = [r for a, r in pulls if a == arm]
        assert policy.N[0, arm] == len(rewards)
        assert policy.Q[0, arm] == pytest.approx(np.mean(rewards or start), abs=1e-9)


@given(st.lists(st.floats(-100, 100), min_size=1), st.floats(0.01, 1))
def test_constant_step_gives_exponential_weights(rewards, alpha):
    policy = taught(bl.EpsilonGreedy(0, alpha, 2.0), [(0, r) for r in rewards])
    n = len(rewards)
    expected = (1 - alpha) ** n * 2.0 + sum(
        alpha * (1 - alpha) ** (n - i) * r for i, r in enumerate(rewards, 1)
    )
    assert policy.Q[0, 0] == pytest.approx(expected, abs=1e-9)


@given(PULLS)
def test_a_step_function_gets_the_arms_own_count_as_a_plain_integer(pulls):
    harmonic = bl.EpsilonGreedy(0, step_size=lambda n: 1 / len(range(n)))
    np.testing.assert_array_equal(
        taught(harmonic, pulls).Q, taught(bl.EpsilonGreedy(0), pulls).Q
    )


def test_a_step_of_one_up_to_rounding_is_accepted():
    policy = bl.EpsilonGreedy(0, lambda n: 0.1 / (1 - 0.9**n), initial_value=5)
    assert taught(policy, [(0, 1.0)]).Q[0, 0] == 1.0


@pytest.mark.parametrize(("step_size", "expected"), [(None, 0.0), (0.1, 4.5)])
def test_optimism_after_one_reward_of_zero(step_size, expected):
    policy = taught(bl.EpsilonGreedy(0, step_size, initial_value=5), [(0, 0)])
    assert policy.Q.tolist() == [[expected, 5, 5]]


def test_greedy_follows_the_average_and_not_the_sum():
    policy = taught(bl.EpsilonGreedy(0), [(0, 1), (0, 1), (0, 1), (1, 2)])
    assert policy.select(5).tolist() == [1]


def test_full_exploration_pulls_every_arm_equally_often():
    bandit = bl.GaussianBandit([9, 0, 0, 0, 0])
    actions = bl.simulate(bl.EpsilonGreedy(1), bandit, 100, 500, record=True).history[0]
    shares = np.bincount(actions.ravel()) / actions.size
    assert shares == pytest.approx([0.2] * 5, abs=5 * math.sqrt(0.16 / actions.size))


def exact_regret(probs, epsilon, steps_left, clicks=(0, 0), pulls=(0, 0)):
    """Sum over every history of a two-armed run, in exact arithmetic."""
    if not steps_left:
        return 0
    Q = [Fraction(c, n or 1) for c, n in zip(clicks, pulls, strict=True)]
    total = 0
    for arm, reward in product((0, 1), (0, 1)):
        chance = epsilon / 2 + (1 - epsilon) * (Q[arm] == max(Q)) / Q.count(max(Q))
        chance *= probs[arm] if reward else 1 - probs[arm]
        new_clicks, new_pulls = list(clicks), list(pulls)
        new_clicks[arm] += reward
        new_pulls[arm] += 1
        rest = exact_regret(probs, epsilon, steps_left - 1, new_clicks, new_pulls)
        total += chance * (max(probs) - probs[arm] + rest)
    return total


@pytest.mark.parametrize("epsilon", [0, 0.3])
def test_regret_agrees_with_exact_enumeration(epsilon):
    probs = [0.3, 0.8]
    result = bl.simulate(
        bl.EpsilonGreedy(epsilon), bl.BernoulliBandit(probs), 5, 200_000
    )
    bl.assert_near(result.regret.at(5), exact_regret(probs, epsilon, 5))


def test_a_decaying_epsilon_is_given_t_from_one():
    policy = bl.EpsilonGreedy(lambda t: 1.0 if t <= 30 else 0.0)
    result = bl.simulate(policy, bl.GaussianBandit([0, 1], sd=0), 31, 100)
    assert result.optimal.at(30).mean < 1
    assert result.optimal.at(31).mean == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epsilon": 1.5}, r"epsilon must be in \[0, 1\], not 1.5"),
        ({"epsilon": math.nan}, "epsilon .* not nan"),
        ({"epsilon": "0.1"}, "epsilon must be a number, not '0.1'"),
        ({"epsilon": lambda t: 10 / t}, r"epsilon\(1\) must be in \[0, 1\], not 10"),
        ({"epsilon": 0, "step_size": 0}, r"step_size must be in \(0, 1\], not 0"),
        ({"epsilon": 0, "step_size": lambda n: -1}, r"step_size\(1\) .* not -1"),
        ({"epsilon": 0, "initial_value": math.inf}, "initial_value must be a finite"),
    ],
)
def test_bad_settings_are_refused_at_the_call(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        bl.EpsilonGreedy(**settings)


def test_a_step_function_that_goes_wrong_later_leaves_the_state_as_it_was():
    policy = taught(bl.EpsilonGreedy(0, lambda n: 1 if n == 1 else 2), [(0, 3.0)])
    with pytest.raises(ValueError, match=r"step_size\(2\)"):
        policy.update([0], [9.0])
    assert (policy.Q[0, 0], policy.N[0, 0]) == (3, 1)


def test_schedule_is_called_only_for_counts_reached():
    policy = bl.EpsilonGreedy(0, step_size=lambda n: 1 - n / 1001)
    *_, last = bl.steps(policy, bl.BernoulliBandit([1]), n_steps=1000)
    assert last.policy.N[0, 0] == 1000

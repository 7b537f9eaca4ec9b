"""Differences between policies, and intervals for revenue."""

import numpy as np
import pytest
from scipy import stats

import banditlib as bl

UNIFORM = [1 / 3] * 3


def draw_clicks(rng, n_rows, rates):
    actions = rng.integers(3, size=n_rows)
    clicks = rng.random(n_rows) < np.take(rates, actions)
    return bl.Log(actions, clicks, np.full(n_rows, 1 / 3), n_actions=3)


@pytest.mark.parametrize("baseline", [None, UNIFORM])
def test_pairing_detects_difference_that_separate_intervals_miss(baseline):
    rng, rates, target = (
        np.random.default_rng(0),
        [0.02, 0.03, 0.05],
        [0.26, 0.33, 0.41],
    )
    truth, z_scores = np.dot(rates, np.subtract(target, UNIFORM)), []
    for _ in range(20):
        log = draw_clicks(rng, 20_000, rates)
        comparison = bl.compare_targets(log, target, baseline)
        assert comparison.interval[0] > 0
        assert bl.value_interval(log, target)[0] < bl.value_interval(log, UNIFORM)[1]
        z_scores.append((comparison.estimate - truth) / comparison.stderr)
    assert abs(np.mean(z_scores)) < 5 / np.sqrt(20)


def test_large_log_gives_paired_t_interval():
    log = draw_clicks(np.random.default_rng(0), 100_000, [0.3, 0.5, 0.6])
    target, baseline = np.array([0.1, 0.2, 0.7]), np.array([0.5, 0.5, 0])
    centred = log.rewards - log.rewards.mean()
    test = stats.ttest_rel(*(3 * p[log.actions] * centred for p in (target, baseline)))
    comparison = bl.compare_targets(log, target, baseline, level=0.9)
    assert comparison.estimate / comparison.stderr == pytest.approx(test.statistic)
    expected = test.confidence_interval(0.9)
    assert comparison.interval == pytest.approx(expected, abs=0.05 * comparison.stderr)


@pytest.mark.parametrize("n_rows", [30, 3000])
def test_swapping_policies_negates_and_shifting_rewards_preserves(n_rows):
    log = draw_clicks(np.random.default_rng(0), n_rows, [0.3, 0.5, 0.6])
    first, second = [0.1, 0.2, 0.7], [0.5, 0.5, 0]
    low, high = bl.compare_targets(log, first, second).interval
    assert bl.compare_targets(log, second, first).interval == pytest.approx(
        (-high, -low)
    )
    shifted = bl.Log(log.actions, 10 * log.rewards - 7, log.propensities)
    scaled = bl.compare_targets(shifted, first, second, reward_range=(-7, 3))
    assert scaled.interval == pytest.approx((10 * low, 10 * high))


def test_unlogged_action_is_bounded_by_its_share():
    log = bl.Log([0] * 10_000, [0, 1] * 5000, [1] * 10_000, n_actions=2)
    # Moving 0.2 from an action worth 0.5 to one worth 0 to 1 changes the value by ±0.1.
    for baseline in (None, [1.0, 0]):
        low, high = bl.compare_targets(log, [0.8, 0.2], baseline).interval
        assert -0.105 < low < -0.1 < 0.1 < high < 0.105


def test_evaluation_shows_difference_from_logger():
    log = draw_clicks(np.random.default_rng(0), 3000, [0.3, 0.5, 0.6])
    evaluation = bl.evaluate(log, [0.1, 0.2, 0.7])
    assert evaluation.difference == bl.compare_targets(log, [0.1, 0.2, 0.7])
    low, high = evaluation.difference.interval
    assert f"Its 95% interval        {low:.3f} to {high:.3f}" in str(evaluation)


def draw_revenue(n_rows=50_000):
    rng, logging = np.random.default_rng(0), np.array([0.6, 0.3, 0.1])
    actions = rng.choice(3, n_rows, p=logging)
    revenue = (rng.random(n_rows) < 0.04) * rng.uniform(0, 98, n_rows)
    return bl.Log(actions, revenue, logging[actions])  # every action is worth 1.96


def test_revenue_interval_is_near_wald_when_log_reveals_logger():
    log = draw_revenue()
    low, high = bl.value_interval(log, UNIFORM, reward_range=(0, 500))
    wald_low, wald_high = bl.textbook_interval(log, UNIFORM)
    assert wald_low - 0.02 < low < high < wald_high + 0.1


def test_max_weight_narrows_interval_when_propensities_vary():
    log = draw_revenue()
    log.propensities *= 1 + 1e-3 * np.cos(range(len(log)))
    _, wide = bl.value_interval(log, UNIFORM, reward_range=(0, 500))
    _, narrow = bl.value_interval(log, UNIFORM, reward_range=(0, 500), max_weight=4)
    assert narrow < bl.textbook_interval(log, UNIFORM)[1] + 0.1 < wide - 2


def test_infinite_range_gives_one_sided_bound():
    log = draw_revenue(5000)
    low, _ = bl.value_interval(log, UNIFORM, reward_range=(0, 500))
    one_sided = bl.evaluate(log, UNIFORM, reward_range=(0, np.inf))
    assert one_sided.interval == pytest.approx((low, np.inf))
    assert f"at least {low:.2f}" in str(one_sided)
    costs = bl.Log(log.actions, -log.rewards, log.propensities)
    interval = bl.value_interval(costs, UNIFORM, reward_range=(-np.inf, 0))
    assert interval == pytest.approx((-np.inf, -low))
    with pytest.raises(ValueError, match="must be finite to compare"):
        bl.compare_targets(log, UNIFORM, reward_range=(0, np.inf))
    with pytest.raises(ValueError, match="at most one is infinite"):
        bl.value_interval(log, UNIFORM, reward_range=(-np.inf, np.inf))

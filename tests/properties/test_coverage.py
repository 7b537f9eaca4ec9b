"""A 95% interval covers at least 93% of the time, or the log is rejected."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import banditlib as bl

RATES = np.array([0.3, 0.5, 0.7, 0.4, 0.6])
TARGET = np.array([0.1, 0.1, 0.5, 0.2, 0.1])


def assert_covers(intervals, truth):
    """Fail if the misses would have a probability under 1e-4 at 93% coverage."""
    low, high = np.transpose(intervals)
    assert np.sum((truth < low) | (high < truth)) <= stats.binom.isf(
        1e-4, len(low), 0.07
    )


@pytest.mark.parametrize("n_rows", [1, 2, 5, 10, 30, 100, 1000, 100_000])
def test_exact_on_policy_coverage_at_every_rate(n_rows):
    clicks = np.arange(min(n_rows, 60) + 1)
    logs = (bl.Log([0] * n_rows, np.arange(n_rows) < k, [1] * n_rows) for k in clicks)
    if n_rows > 1000:
        logs = (bl.Log([0, 0], [1, 0], [1, 1], counts=[k, n_rows - k]) for k in clicks)
    low, high = np.transpose([bl.value_interval(log, [1.0]) for log in logs])
    rates = np.linspace(0, min(1, 30 / n_rows), 3000)[1:-1, None]
    is_covered = (low <= rates) & (rates <= high)
    assert (stats.binom.pmf(clicks, n_rows, rates) * is_covered).sum(1).min() >= 0.94


def test_upper_limit_without_clicks_is_clopper_pearson():
    low, high = bl.value_interval(bl.Log([0] * 1000, [0] * 1000, [1] * 1000), [1.0])
    exact = stats.binomtest(0, 1000).proportion_ci().high
    assert low == 0
    assert exact <= high < 1.02 * exact


@settings(max_examples=8)
@given(
    seed=st.integers(0, 10**6),
    n_rows=st.sampled_from([10, 100, 1000]),
    max_rate=st.sampled_from([0.005, 0.1, 1]),
    concentration=st.sampled_from([0.3, 30]),
    best=st.sampled_from([1, 500]),
)
def test_every_interval_covers(seed, n_rows, max_rate, concentration, best):
    rng = np.random.default_rng(seed)
    logging, target, baseline = rng.dirichlet([concentration] * 3, 3)
    rates, intervals = max_rate * rng.random(3), []
    for _ in range(100):
        a = rng.choice(3, n_rows, p=logging)
        sizes = 1 if best == 1 else 100 * rng.random(n_rows)
        log = bl.Log(
            a, sizes * (rng.random(n_rows) < rates[a]), logging[a], n_actions=3
        )
        options = {"reward_range": (0, best)}
        intervals.append([
            bl.value_interval(log, target, **options),
            bl.compare_targets(log, target, **options).interval,
            bl.compare_targets(log, target, baseline, **options).interval,
        ])  # fmt: skip
    means = rates * (1 if best == 1 else 50)
    truths = np.array([target, target - logging, target - baseline]) @ means
    for column, truth in zip(np.swapaxes(intervals, 0, 1), truths, strict=True):
        assert_covers(column, truth)


@pytest.mark.parametrize(("rates", "width"), [(RATES, 0.065), (RATES / 29, 0.042)])
def test_width_with_good_overlap(rates, width):
    # The widths of the interval without its pseudo-count, over 2,000 such logs.
    rng, widths = np.random.default_rng(0), []
    for a in rng.integers(5, size=(100, 2000)):
        log = bl.Log(a, rng.random(2000) < rates[a], [0.2] * 2000)
        widths.append(np.diff(bl.value_interval(log, TARGET))[0])
    assert np.mean(widths) == pytest.approx(width, rel=0.1)


def test_downsampled_log_with_sampling_weights_is_covered():
    rng, intervals, estimates = np.random.default_rng(0), [], []
    for a in rng.integers(5, size=(100, 5000)):
        clicks = rng.random(5000) < RATES[a] / 10
        kept = clicks | (rng.random(5000) < 0.1)
        weights = np.where(clicks, 1, 10)[kept]
        log = bl.Log(
            a[kept], clicks[kept], [0.2] * kept.sum(), sampling_weights=weights
        )
        intervals.append(bl.value_interval(log, TARGET))
        estimates.append(
            bl.average_rows(log, bl.importance_weights(log, TARGET) * log.rewards)
        )
    truth = TARGET @ RATES / 10
    assert_covers(intervals, truth)
    bl.assert_near(bl.average([e.mean for e in estimates]), truth)
    bl.assert_near(
        bl.average([((e.mean - truth) / e.stderr) ** 2 for e in estimates]), 1
    )


def test_rare_users_who_always_click_are_covered():
    users = np.repeat(np.arange(100), 10)
    logs = [bl.Log([0] * 1000, users < k, [1] * 1000, users=users) for k in range(25)]
    low, high = np.transpose([bl.value_interval(log, [1.0]) for log in logs])
    rates = np.linspace(0.001, 0.1, 500)[:, None]
    is_covered = (low <= rates) & (rates <= high)
    assert (stats.binom.pmf(range(25), 100, rates) * is_covered).sum(1).min() >= 0.94


def test_log_of_learning_policy_is_covered():
    bandit = bl.BernoulliBandit([0.3, 0.35, 0.6])
    result = bl.simulate(bl.Exp3(0.1), bandit, 300, 200, record=True)
    logs = (bl.Log.from_result(result, run) for run in range(200))
    assert_covers([bl.value_interval(log, [1 / 3] * 3) for log in logs], 1.25 / 3)

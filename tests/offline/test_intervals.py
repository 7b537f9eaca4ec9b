import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import banditlib as bl
from banditlib.offline.alignment import target_table
from banditlib.offline.intervals import Inference

RATES = np.array([0.3, 0.5, 0.7, 0.4, 0.6])
TARGET = np.array([0.1, 0.1, 0.5, 0.2, 0.1])
SLACK = stats.chi2.ppf(0.95, 1) / 2


def make_log(w, r, users=None):
    """Return a log and a target that have these weights and rewards."""
    w = np.asarray(w, dtype=float)
    log = bl.Log([0] * len(w), r, 1 / np.maximum(w, 1), users=users)
    return log, np.column_stack([np.minimum(w, 1), 1 - np.minimum(w, 1)])


def interval(w, r, users=None, level=0.95, reward_range=(0, 1)):
    """Return the interval, without checking that the propensities are plausible."""
    log, target = make_log(w, r, users)
    inference = Inference(log, level, reward_range, max_weight=1e300)
    return inference.bound_value(target_table(log, target))


def peak(f):
    search = optimize.minimize_scalar(
        lambda x: -f(x), bounds=(0, 1), options={"xatol": 1e-11}
    )
    return -search.fun


def likelihood_ratio(v, w, r, users):
    """Search Σ log(1 + β(w − 1) + τ(wr − v)) over β, τ ≥ 0 with β + τv ≤ 1.

    The sum includes 2/3 of a user of average size, with w = 1 and r = 0.
    """
    users = np.unique(users, return_inverse=True)[1]
    sizes = np.bincount(users)
    x, y = (np.bincount(users, z) / sizes.max() for z in (w - 1, w * r - v))
    pseudo_y = -v * sizes.mean() / sizes.max()

    def total(beta, tau):
        return np.log1p(beta * x + tau * y).sum() + 2 / 3 * np.log1p(tau * pseudo_y)

    free = peak(lambda beta: peak(lambda t: total(beta, t * (1 - beta) / v)))
    return free - peak(lambda beta: total(beta, 0))


def check_against_the_definition(w, r, users=None):
    low, high = interval(w, r, users)
    assert 0 <= low <= high <= 1
    w, r = np.array(w, dtype=float), np.array(r, dtype=float)
    users = np.arange(len(w)) if users is None else users
    for end, rewards in [(low, r), (1 - high, 1 - r)]:
        if end > 1e-8:
            assert likelihood_ratio(end * 0.999, w, rewards, users) > SLACK
        assert likelihood_ratio(end * 1.001 + 1e-8, w, rewards, users) < SLACK


@pytest.mark.parametrize(
    ("w", "r"),
    [
        pytest.param([0.5, 2, 0] * 9, [0] * 27, id="no clicks"),
        pytest.param([0.5, 2, 0] * 9, [1] * 27, id="all clicks"),
        pytest.param([1] * 30, [0, 0, 1] * 10, id="all weights 1"),
        pytest.param([3, 0.2, 0] * 20, [1, 0, 0, 1] * 15, id="mean weight above 1"),
        pytest.param([3, 2] * 20, [1, 0, 0, 1] * 10, id="every weight above 1"),
        pytest.param([1e6] + [0.5] * 49, [1, 0] * 25, id="one huge weight"),
        pytest.param([1e-4] * 50, [1, 0] * 25, id="tiny weights"),
        pytest.param([0] * 5, [1, 0, 1, 0, 1], id="target never logged"),
        pytest.param([4], [1], id="one row"),
    ],
)
def test_edge_cases_match_a_slow_search(w, r):
    check_against_the_definition(w, r)


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([0, 0.01, 0.4, 1, 1.5, 7, 300]),
            st.sampled_from([0, 0.3, 1]),
            st.integers(0, 7),
        ),
        min_size=1,
        max_size=40,
    ),
    st.booleans(),
)
def test_any_log_matches_a_slow_search(rows, by_user):
    w, r, users = zip(*rows, strict=True)
    check_against_the_definition(w, r, users if by_user else None)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
@pytest.mark.parametrize(("clicks", "n"), [(1, 100_000), (30, 100)])
def test_on_policy_clicks_give_the_binomial_likelihood_interval(clicks, n, level):
    ends = interval(np.ones(n), np.arange(n) < clicks, level=level)
    for end, total in zip(ends, [clicks, clicks + 2 / 3], strict=True):
        statistic = 2 * (n + 2 / 3) * bl.bernoulli_kl(total / (n + 2 / 3), end)
        assert statistic == pytest.approx(stats.chi2.ppf(level, 1), rel=1e-4)


def test_repeating_each_users_row_does_not_narrow_the_interval():
    w, r = [0.5, 2, 0, 1.5], [1, 0, 1, 1]
    assert interval(w * 9, r * 9, list("abcd") * 9) == pytest.approx(interval(w, r))


def test_other_rewards_need_a_range_and_scale_with_it():
    w, r = [0.5, 2, 0, 1.5], np.array([1, 0, 1, 0.5])
    with pytest.raises(ValueError, match=r"reward_range, \[0, 1\], but row 0 has 8"):
        interval(w, 10 * r - 2)
    expected = 10 * np.array(interval(w, r)) - 2
    assert interval(w, 10 * r - 2, reward_range=(-2, 8)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "options", [{"level": 95}, {"level": 1}, {"reward_range": (1, 0)}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        interval([1], [1], **options)


def measure(method, logs):
    """Return whether the coverage is consistent with 95%, and the mean width."""
    low, high = np.transpose([method(log, TARGET) for log in logs])
    misses = np.sum((low > TARGET @ RATES) | (high < TARGET @ RATES))
    return misses <= stats.binom.isf(1e-4, len(logs), 0.05), np.mean(high - low)


@pytest.mark.parametrize(
    ("share", "n_rows", "widest"),
    [(0.2, 2000, 0.07), (0.01, 300, 0.61), (0.001, 500, 0.55), (0, 2000, 0.55)],
)
def test_coverage_and_width_as_overlap_shrinks(share, n_rows, widest):
    rng = np.random.default_rng(0)
    logging = np.where(np.arange(5) == 2, share, (1 - share) / 4)
    logs = [
        bl.Log(a, rng.random(n_rows) < RATES[a], logging[a])
        for a in rng.choice(5, (300, n_rows), p=logging)
    ]
    covers, width = measure(bl.value_interval, logs)
    assert covers
    assert width < widest
    if share <= 0.001:
        assert not measure(bl.textbook_interval, logs)[0]


@pytest.mark.parametrize("one_action_each", [False, True])
def test_dependent_rows_are_covered_only_if_the_users_are_named(one_action_each):
    rng, named, unnamed = np.random.default_rng(0), [], []
    for _ in range(200):
        users = np.repeat(np.arange(200), rng.geometric(1 / 20, 200))
        rates = rng.beta(RATES, 1 - RATES, (200, 5))
        a = rng.integers(5, size=len(users))
        a = a[users] if one_action_each else a
        rows = a, rng.random(len(a)) < rates[users, a], np.full(len(a), 0.2)
        named.append(bl.Log(*rows, users=users))
        unnamed.append(bl.Log(*rows))
    covers, width = measure(bl.value_interval, named)
    assert covers
    assert width < 1.3 * measure(bl.textbook_interval, named)[1]
    if one_action_each:  # the actions' frequencies then reveal the dependence
        with pytest.raises(ValueError, match="dependent rows name their users"):
            measure(bl.value_interval, unnamed)
    else:
        assert not measure(bl.value_interval, unnamed)[0]


@pytest.mark.parametrize("reward", [-0.001, 1.001])
def test_a_reward_just_outside_the_range_is_refused(reward):
    log = bl.Log([0, 0], [0.5, reward], [1, 1])
    with pytest.raises(ValueError, match=r"^rewards .*reward_range, \[0, 1\].*row 1"):
        bl.value_interval(log, [1])


def test_summing_in_blocks_leaves_the_interval_as_it_is(monkeypatch):
    rng = np.random.default_rng(0)
    w, r = rng.exponential(0.9, 100), rng.random(100)
    whole = interval(w, r)
    monkeypatch.setattr("banditlib.offline.likelihood.BLOCK_ROWS", 7)
    assert interval(w, r) == pytest.approx(whole, abs=1e-9)

"""Results agree with an exact solve, whatever the features' units."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import banditlib as bl

# The centre and spread of a feature: from tiny, to Unix time in nanoseconds.
UNITS = [(0, 1e-6), (0, 1), (2020, 5), (1.7e9, 1e6), (1.7e12, 1e9), (1.7e18, 1e15)]
problems = given(
    seed=st.integers(0, 10**6),
    units=st.lists(st.sampled_from(UNITS), min_size=1, max_size=3),
)
to_fractions = np.vectorize(Fraction, otypes=[object])


def draw_rows(seed, units, n_rows=16):
    rng = np.random.default_rng(seed)
    features = [centre + spread * rng.normal(size=n_rows) for centre, spread in units]
    X = rng.permutation(np.column_stack([np.ones(n_rows), *features]), axis=1)
    return X, rng.normal(size=n_rows)


def solve_exactly(X, rewards, ridges):
    """Return xᵀθ and √(xᵀA⁻¹x) for each row, in rational arithmetic."""
    X, d = to_fractions(X), X.shape[1]
    A = X.T @ X + np.diag(to_fractions(np.broadcast_to(ridges, d).astype(float)))
    system = np.column_stack([A, X.T])
    for i in range(d):  # Gauss-Jordan elimination
        system[i] /= system[i, i]
        for j in set(range(d)) - {i}:
            system[j] -= system[j, i] * system[i]
    hat = X @ system[:, d:]
    return (hat @ to_fractions(rewards)).astype(float), hat.diagonal().astype(
        float
    ) ** 0.5


def assert_agrees(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


@problems
def test_ridge_posterior_matches_exact_solve(seed, units):
    X, rewards = draw_rows(seed, units)
    theta, root = bl.ridge_posterior(X.T @ X, rewards @ X, 1.0)
    widths = np.linalg.norm(X @ root, axis=1)
    assert_agrees((X @ theta, widths), solve_exactly(X, rewards, 1))


@pytest.mark.parametrize("intercept", [True, False])
@settings(max_examples=25)
@problems
def test_batch_models_match_exact_solve(intercept, seed, units):
    X, rewards = draw_rows(seed, units)
    log, ridges = bl.Log([0] * len(X), rewards, [1] * len(X), X), [0.01, 1, 1000]
    path = bl.RidgePath(log, ridges, intercept=intercept, pool_noise=True)
    design = np.column_stack([X, np.ones(len(X))]) if intercept else X
    for i, ridge in enumerate(ridges):
        penalties = [ridge] * X.shape[1] + [0] * intercept
        expected = solve_exactly(design, rewards, penalties)
        model = bl.BayesianRidge(1, ridge, noise_sd=1, intercept=intercept).fit(log)
        assert_agrees(np.squeeze(model.predict(X)), expected)
        mean, sd = np.array(path.predict(X))[:, i, :, 0]
        assert_agrees((mean, sd / path.noise_sd[i]), expected)


@pytest.mark.parametrize("policy_class", [bl.LinUCB, bl.LinearThompson])
@settings(max_examples=25)
@problems
def test_linear_policies_match_exact_solve(policy_class, seed, units):
    X, rewards = draw_rows(seed, units)
    policy = policy_class()
    policy.reset(1, 1, np.random.default_rng(0))
    for x, reward in zip(X, rewards, strict=True):
        policy.observe([x])
        policy.update([0], [reward])
    predictions = []
    for x in X:
        policy.observe([x])
        predictions.append(np.ravel(policy.predict()))
    assert_agrees(np.transpose(predictions), solve_exactly(X, rewards, 1))


@given(seed=st.integers(0, 10**6), unit=st.sampled_from(UNITS))
def test_rank_one_update_matches_exact_solve(seed, unit):
    X, rewards = draw_rows(seed, [(0, 1), unit])
    theta, A_inv = np.zeros(3), np.eye(3)
    for x, reward in zip(X, rewards, strict=True):
        theta, A_inv = bl.rank_one_update(theta, A_inv, x, reward)
    actual = X @ theta, bl.predictive_width(A_inv, X)
    assert_agrees(actual, solve_exactly(X, rewards, 1))


def test_rank_one_update_rejects_unrepresentable_posterior():
    with pytest.raises(ValueError, match="centre and scale"):
        bl.rank_one_update(np.zeros(2), np.eye(2), np.array([1.7e9, 1.6e9]), 1.0)


@pytest.mark.parametrize("intercept", [True, False])
def test_timestamps_within_one_minute_match_exact_solve(intercept):
    X, rewards = draw_rows(0, [(1.7e9, 20)])
    log = bl.Log([0] * len(X), rewards, [1] * len(X), X)
    model = bl.BayesianRidge(1, 1e-30, noise_sd=1, intercept=intercept).fit(log)
    assert_agrees(np.squeeze(model.predict(X)), solve_exactly(X, rewards, 1e-30))


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0], [1, 2, 0]])
def test_timestamp_column_leaves_click_rates_correct(order):
    rng, n_rows = np.random.default_rng(0), 20_000
    member, time = rng.integers(2, size=n_rows), 1.7e9 + rng.uniform(0, 3e6, n_rows)
    X, rates = np.column_stack([np.ones(n_rows), member, time]), 0.2 + 0.4 * member
    log = bl.Log([0] * n_rows, rng.random(n_rows) < rates, [1] * n_rows, X[:, order])
    mean, sd = bl.BayesianRidge(1).fit(log).predict(log.contexts)
    assert (np.abs(mean[:, 0] - rates) < 5 * sd[:, 0]).all()
    assert sd.max() < 0.01


@settings(max_examples=10)
@given(seed=st.integers(0, 10**6), unit=st.sampled_from([*UNITS, (1.7e9, 20)]))
def test_learn_policy_ignores_feature_units(seed, unit):
    rng = np.random.default_rng(seed)
    z, actions = rng.uniform(-1, 1, 300), rng.integers(2, size=300)
    rewards = rng.random(300) < 0.5 + np.where(actions, 0.4, -0.4) * z

    def learn(feature):
        log = bl.Log(actions, rewards, [0.5] * 300, feature)
        return bl.learn_policy(log, bl.imitation_objective, penalty=0.2)(feature)

    np.testing.assert_allclose(learn(unit[0] + unit[1] * z), learn(z), atol=2e-3)

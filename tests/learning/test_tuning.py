from itertools import product

import numpy as np
import pytest

import banditlib as bl
from banditlib.offline.ordering import compute_sort_keys

SHOP = bl.Recommender.random(10, seed=42)
LOG = SHOP.collect(bl.popularity(0.1), n_users=300)
TWO_USERS = LOG[np.isin(LOG.users, np.unique(LOG.users)[:2])]
RIDGES, PESSIMISMS = [1.0, 200.0], [0.0, 1.0, 3.0]
SETTINGS = list(product(RIDGES, PESSIMISMS))


def test_true_outcomes_are_those_of_each_separately_fitted_rule():
    audience = SHOP.audience(200)
    outcomes = bl.true_outcomes(bl.RidgePath(LOG, RIDGES), audience, PESSIMISMS)
    for ridge, z in SETTINGS:
        model = bl.BayesianRidge(10, ridge).fit(LOG)
        rate = audience.click_rate(model.policy(z))
        promised = audience.weights @ model.lower_bound(audience.contexts, z).max(1)
        assert outcomes.click_rate[ridge, z] == pytest.approx(rate)
        assert outcomes.disappointment[ridge, z] == pytest.approx(promised - rate)


@pytest.mark.parametrize("users", [LOG.users, None], ids=["by user", "by row"])
def test_validation_is_the_estimators_on_a_held_out_fold(users):
    log = bl.Log(LOG.actions, LOG.rewards, LOG.propensities, LOG.contexts, users)
    result = bl.validate(log, RIDGES, PESSIMISMS, n_folds=3, seed=7)
    if users is None:
        log = log[compute_sort_keys(log).rows.argsort()]
    held = log.folds(3, seed=7) == 0
    training, test = log[~held], log[held]
    errors = {}
    for ridge, z in SETTINGS:
        model = bl.BayesianRidge(10, ridge).fit(training)
        policy = model.policy(z)
        low, _ = bl.textbook_interval(test, policy, level=0.9)
        assert result.ips[ridge, z] == pytest.approx(bl.ips(test, policy))
        assert result.snips[ridge, z] == pytest.approx(bl.snips(test, policy))
        assert result.lower_bound(1.6448536)[ridge, z] == pytest.approx(low, abs=1e-9)
        predicted = model.mean(test.contexts)[np.arange(len(test)), test.actions]
        errors[ridge] = np.mean((test.rewards - predicted) ** 2)
    np.testing.assert_allclose(result.squared_error, list(errors.values()))
    assert result.best_ridge == min(errors, key=errors.get)


def test_cross_validation_scores_every_row_once():
    result = bl.validate(LOG, RIDGES, PESSIMISMS, n_folds=3, n_rounds=3)
    fold, gains = LOG.folds(3), np.empty(len(LOG))
    for k in range(3):
        policy = bl.BayesianRidge(10, 200).fit(LOG[fold != k]).policy(1)
        test = LOG[fold == k]
        gains[fold == k] = bl.importance_weights(test, policy) * test.rewards
    expected = bl.average_rows(LOG, gains)
    assert result.ips[200, 1] == pytest.approx(expected.mean)
    assert result.stderr[200, 1] == pytest.approx(expected.stderr)


def test_memorising_users_earns_nothing():
    # Each user has a feature of their own, and one reward in all their rows.
    users = np.repeat(np.arange(20), 10)
    rewards = np.where(users % 2, 1.0, -1.0)
    log = bl.Log(0 * users, rewards, np.ones(200), np.eye(20)[users], users)
    np.testing.assert_allclose(bl.validate(log, [1e-6, 100], [0]).squared_error, 1)


def test_a_rule_that_matches_no_logged_action_is_never_the_best():
    # With negative rewards, the plain mean prefers the action that was never logged.
    rewards = np.tile([-1.0, -2.0], 10)
    log = bl.Log([0] * 20, rewards, np.ones(20), np.ones((20, 1)), n_actions=2)
    snips = bl.validate(log, [1], [0, 10], intercept=False).snips
    assert snips[1, 0] == -np.inf
    assert snips.best().pessimism == 10


def test_a_grid_finds_its_best_overall_and_along_either_axis():
    ridges = np.geomspace(1e-3, 1e5, 9).tolist()
    grid = bl.Grid(ridges, [0, 1], np.arange(18.0).reshape(9, 2) % 7)
    assert grid.best() == pytest.approx((1, 0))
    assert grid.best(ridge=0.1) == (0.1, 1)
    assert grid.best(pessimism=1) == pytest.approx((1000, 1))
    assert grid[grid.best()] == 6


def test_pessimism_and_shrinkage_beat_the_plain_fit_on_popularity_logs():
    audience, gains = SHOP.audience(2000).thinned(1000), []
    for seed in range(20):
        log = SHOP.collect(bl.popularity(), 1000, seed)
        path = bl.RidgePath(log, [1e-8, 15, 1e3], intercept=False, pool_noise=True)
        rate, disappointment = bl.true_outcomes(path, audience, [0, 2])
        plain = rate[1e-8, 0]
        gains.append([rate[15, 2] - plain, rate[1e3, 0] - plain, disappointment[15, 0]])
    for gain in np.transpose(gains):
        estimate = bl.average(gain)
        assert estimate.mean > 3 * estimate.stderr


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bl.validate([], [1], [0]), "log must be a Log"),
        (lambda: bl.validate(LOG, [1], []), "pessimisms must not be empty"),
        (lambda: bl.validate(LOG, [1], [0], n_rounds=6), r"n_rounds .* \[1, 5\]"),
        (lambda: bl.validate(TWO_USERS, [1], [0], n_folds=2), "hold out 2 users"),
        (lambda: bl.validate(LOG, [1], [0]).ips[2, 0], r"one of \[1.0\], not 2"),
        (lambda: bl.validate(LOG, [1], [0]).lower_bound(-1), "z must be in"),
        (lambda: bl.true_outcomes(LOG, SHOP, [0]), "a RidgePath and an Audience"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()

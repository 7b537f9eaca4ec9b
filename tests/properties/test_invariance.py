"""Under defaults, a learnt policy ignores every ordering and a shift of the rewards."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

import banditlib as bl

ITEMS, FEATURES = ["hat", "boots", "scarf", "unlogged"], ["age", "member", "visits"]


def fit_validated(log):
    ridge, pessimism = bl.validate(log, [0.1, 10, 1000], [0, 1, 2]).lower_bound().best()
    return bl.BayesianRidge(log.n_actions, ridge).fit(log).policy(pessimism)


LEARNERS = {
    "greedy": lambda log: bl.BayesianRidge(log.n_actions).fit(log).policy(0),
    "pessimistic": lambda log: bl.BayesianRidge(log.n_actions).fit(log).policy(2),
    "validated": fit_validated,
    "scikit-learn": lambda log: bl.RewardRegressor(Ridge()).fit(log).policy(),
    "ips": bl.learn_policy,
    "clipped": partial(bl.learn_policy, objective=bl.clipped_objective, clip=5),
    "poem": partial(bl.learn_policy, objective=bl.poem_objective, penalty=1),
    "smoothed": partial(
        bl.learn_policy, objective=bl.smoothed_objective, smoothing=0.1
    ),
    "robust": partial(bl.learn_policy, objective=bl.kl_robust_objective, radius=1e-3),
    "imitation": partial(
        bl.learn_policy, objective=bl.imitation_objective, penalty=0.01
    ),
    "snips": partial(bl.learn_policy, objective=bl.snips_objective),
}
each_learner = pytest.mark.parametrize("learn", LEARNERS.values(), ids=LEARNERS)


def draw_frame(rng, is_discrete, n_rows=120):
    actions = rng.choice(3, n_rows, p=[0.5, 0.3, 0.2])
    X = (
        rng.integers(2, size=(n_rows, 3))
        if is_discrete
        else rng.normal(size=(n_rows, 3))
    )
    return pd.DataFrame(X, columns=FEATURES).assign(
        item_id=np.array(ITEMS)[actions],
        click=1.0 * (rng.random(n_rows) < 0.3 + 0.2 * (X[range(n_rows), actions] > 0)),
        propensity_score=np.array([0.5, 0.3, 0.2])[actions],
    )


@each_learner
@settings(max_examples=6)
@given(
    seed=st.integers(0, 10**6),
    is_discrete=st.booleans(),
    shift=st.sampled_from([-300, -0.7, 0.1, 1000]),
    labels=st.permutations(ITEMS),
    features=st.permutations(FEATURES),
)
def test_policy_ignores_order_and_shift(
    learn, seed, is_discrete, shift, labels, features
):
    rng = np.random.default_rng(seed)
    frame = draw_frame(rng, is_discrete)
    log = bl.Log.from_frame(frame, context=FEATURES, labels=ITEMS)
    changed = frame.sample(frac=1, random_state=seed).assign(click=frame.click + shift)
    other = bl.Log.from_frame(changed, context=features, labels=labels)
    expected = learn(log)(frame[FEATURES].to_numpy())
    actual = learn(other)(frame[features].to_numpy())
    columns = [labels.index(item) for item in ITEMS]
    np.testing.assert_allclose(actual[:, columns], expected, atol=1e-6)


@each_learner
@pytest.mark.parametrize("noise_sd", [0, 5])
def test_negative_rewards_select_best_logged_action(learn, noise_sd):
    rng, actions = np.random.default_rng(0), np.tile([0, 1], 200)
    rewards = rng.normal(np.array([-300, -200])[actions], noise_sd)
    log = bl.Log(actions, rewards, [0.5] * 400, np.ones(400), n_actions=3)
    pi = learn(log)([[1.0]])[0]
    assert pi.argmax() == 1
    assert pi[2] == 0


@each_learner
def test_standardized_features_select_best_action(learn):
    rng, n_rows, rates = np.random.default_rng(0), 6000, np.array([0.05, 0.1, 0.3])
    X, actions = rng.normal(size=(n_rows, 2)), rng.integers(3, size=n_rows)
    log = bl.Log(actions, rng.random(n_rows) < rates[actions], [1 / 3] * n_rows, X)
    assert (learn(log)(X) @ rates).mean() > 0.27  # 0.2 without an intercept


@pytest.mark.parametrize("clip", [1, 2, 3, 10])
def test_clipping_treats_lowest_reward_as_worst(clip):
    actions, logging = np.repeat([0, 1, 2], [700, 200, 100]), np.array([0.7, 0.2, 0.1])
    log = bl.Log(actions, np.array([-2, -1, -3])[actions], logging[actions])
    pi = bl.learn_policy(log, bl.clipped_objective, clip=clip)()
    # The optimum fills each action up to its clip, best first.
    best = min(1, 0.2 * clip)
    second = min(1 - best, 0.7 * clip)
    np.testing.assert_allclose(pi, [second, best, 1 - best - second], atol=0.03)


def test_validation_shifts_with_rewards():
    frame = draw_frame(np.random.default_rng(0), is_discrete=False)
    plain, shifted = (
        bl.validate(bl.Log.from_frame(rows, context=FEATURES), [1, 100], [0, 2])
        for rows in (frame, frame.assign(click=frame.click - 200))
    )
    expected = plain.lower_bound().values - 200
    np.testing.assert_allclose(shifted.lower_bound().values, expected)
    np.testing.assert_allclose(shifted.squared_error, plain.squared_error)


def test_one_large_loss_does_not_mislead_ips():
    actions = np.repeat([0, 1], [5100, 4900])  # by chance, action 0 is logged more
    rewards = 1.0 * (np.arange(10_000) % 10 < np.array([1, 3])[actions])
    rewards[0] = -100
    assert bl.learn_policy(bl.Log(actions, rewards, [0.5] * 10_000))()[1] > 0.99


@pytest.mark.parametrize("name", ["greedy", "pessimistic", "ips"])
def test_actions_with_identical_rows_stay_tied(name):
    rng = np.random.default_rng(0)
    x, rewards, order = rng.normal(size=50), rng.normal(size=50), rng.permutation(100)
    rows = np.repeat([0, 1], 50), np.tile(rewards, 2), np.full(100, 0.5), np.tile(x, 2)
    policy = LEARNERS[name](bl.Log(*(column[order] for column in rows)))
    np.testing.assert_allclose(policy(x), 0.5, atol=1e-4)


@pytest.mark.parametrize("name", ["clipped", "poem", "smoothed", "robust"])
def test_one_large_loss_does_not_mislead_pessimistic_objective(name):
    actions = np.repeat([0, 1], [5100, 4900])
    rewards = 1.0 * (np.arange(10_000) % 10 < np.array([1, 3])[actions])
    rewards[0] = -100
    assert LEARNERS[name](bl.Log(actions, rewards, [0.5] * 10_000))()[1] > 0.99


def test_rare_losses_are_not_clipped():
    actions = np.repeat([0, 1], [9800, 200])
    rewards = -1.0 * (np.arange(10_000) % 100 < np.array([2, 10])[actions])
    log = bl.Log(actions, rewards, np.array([0.98, 0.02])[actions])
    assert bl.learn_policy(log, bl.clipped_objective, clip=2)()[0] > 0.99


@each_learner
def test_unlogged_action_is_not_chosen_where_predictions_are_low(learn):
    x = np.linspace(-3, 3, 400)
    log = bl.Log([0, 1] * 200, x > 2, [0.5] * 400, x, n_actions=3)
    assert not learn(log)(x)[:, 2].any()

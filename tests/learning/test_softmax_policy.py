from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import banditlib as bl

SIGNED = {
    "ips": bl.ips_objective,
    "snips": bl.snips_objective,
    "clipped": partial(bl.clipped_objective, clip=1.5),
    "poem": partial(bl.poem_objective, penalty=1.0),
    "clipped poem": partial(bl.poem_objective, penalty=1.0, clip=1.5),
    "imitation": partial(bl.imitation_objective, penalty=0.1),
    "robust": partial(bl.kl_robust_objective, radius=0.01),
}
OBJECTIVES = SIGNED | {"smoothed": partial(bl.smoothed_objective, smoothing=0.2)}


def make_log(seed, n=40, shift=0.0, scale=1.0):
    """Three contexts, in each of which the action of the same number pays best."""
    rng = np.random.default_rng(seed)
    logger = np.array([0.5, 0.3, 0.2])
    ids, actions = rng.integers(3, size=n), rng.choice(3, n, p=logger)
    rewards = scale * (rng.random(n) < np.where(actions == ids, 0.8, 0.2)) + shift
    contexts = np.eye(3) + 0.1 * rng.standard_normal((3, 3))
    return bl.Log(
        actions, rewards, logger[actions], contexts, n_actions=3, context_ids=ids
    )


@pytest.mark.parametrize(
    ("name", "shift"), [(n, 0) for n in OBJECTIVES] + [(n, -0.7) for n in SIGNED]
)
@settings(max_examples=8)
@given(seed=st.integers(0, 10**6))
def test_every_gradient_matches_finite_differences(name, shift, seed):
    f = partial(
        bl.value_and_gradient,
        log=make_log(seed, shift=shift),
        objective=OBJECTIVES[name],
    )
    theta = np.random.default_rng(seed).standard_normal((3, 3))
    steps = 1e-6 * np.eye(9).reshape(9, 3, 3)
    numerical = [(f(theta + h)[0] - f(theta - h)[0]) / 2e-6 for h in steps]
    np.testing.assert_allclose(f(theta)[1].ravel(), numerical, atol=1e-8)


@pytest.mark.parametrize("name", [name for name in OBJECTIVES if "clip" not in name])
def test_an_unclipped_objective_finds_the_best_actions_in_a_large_log(name):
    log = make_log(0, n=3000)
    policy = bl.learn_policy(log, OBJECTIVES[name])
    assert policy(log.distinct_contexts).argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", ["clipped", "clipped poem"])
def test_clipping_raises_the_best_action_only_as_far_as_the_clip(name):
    log = make_log(0, n=3000)
    pi = bl.learn_policy(log, OBJECTIVES[name])(log.distinct_contexts)
    np.testing.assert_allclose(pi.diagonal(), [0.75, 0.45, 0.3], atol=0.01)


def test_a_start_on_the_corner_of_the_clip_is_no_trap():
    log = bl.Recommender.random(10).collect(bl.popularity(0.1), n_users=300)
    clipped = partial(bl.clipped_objective, clip=10)  # the uniform policy's top weight
    theta = bl.learn_policy(log, clipped, intercept=False).theta
    before, after = (
        bl.value_and_gradient(t, log, clipped)[0] for t in (0 * theta, theta)
    )
    assert after > 1.25 * before


def test_the_search_does_as_well_as_a_long_and_cautious_ascent():
    log = bl.Recommender.random(10).collect(bl.popularity(1.0), n_users=150)
    theta = np.zeros((10, 11))
    for _ in range(1000):
        value, gradient = bl.value_and_gradient(theta, log, bl.ips_objective)
        theta += 0.1 * gradient / np.linalg.norm(gradient)
    found = bl.learn_policy(log, intercept=False).theta
    assert bl.value_and_gradient(found, log, bl.ips_objective)[0] > 0.99 * value


@pytest.mark.parametrize("name", OBJECTIVES)
def test_a_saturated_policy_or_a_log_without_rewards_stays_finite(name):
    value, gradient = bl.value_and_gradient(
        1e4 * np.eye(3), make_log(0), OBJECTIVES[name]
    )
    assert np.isfinite([value, *gradient.ravel()]).all()
    policy = bl.learn_policy(make_log(0, scale=0), OBJECTIVES[name])
    assert np.isfinite(policy.theta).all()


def test_storing_each_context_once_changes_nothing():
    log = make_log(1)
    plain = bl.Log(log.actions, log.rewards, log.propensities, log.contexts)
    a, b = (
        bl.learn_policy(each, ridge=0.1, intercept=False).theta for each in (log, plain)
    )
    np.testing.assert_allclose(a, b, atol=1e-6)


def test_the_result_is_stationary_for_the_penalised_objective():
    log = make_log(2)
    theta = bl.learn_policy(
        log, bl.poem_objective, penalty=1, ridge=0.05, intercept=False
    ).theta
    _, gradient = bl.value_and_gradient(theta, log, OBJECTIVES["poem"])
    assert np.abs(theta).max() > 0.5
    np.testing.assert_allclose(gradient, 0.05 * theta, atol=1e-4)


def test_the_unit_of_reward_does_not_matter():
    a = bl.learn_policy(make_log(3), ridge=0.05, intercept=False)
    b = bl.learn_policy(make_log(3, scale=1e-8), ridge=0.05e-8, intercept=False)
    np.testing.assert_allclose(a.theta, b.theta, atol=1e-6)


@pytest.mark.parametrize(
    ("middle", "spread"), [(0, 1e-3), (0, 1e3), (50, 30), (5e4, 3e4), (2020, 5)]
)
def test_the_unit_of_a_feature_does_not_matter(middle, spread):
    rng, n = np.random.default_rng(0), 1000
    z, actions = rng.uniform(-1, 1, n), rng.integers(2, size=n)
    rewards = rng.random(n) < 0.5 + np.where(actions, 0.4, -0.4) * z

    def learnt(feature):
        x = np.column_stack([np.ones(n), feature])
        log = bl.Log(actions, rewards, np.full(n, 0.5), x)
        return bl.learn_policy(log, bl.imitation_objective, penalty=0.1)(x)

    plain = learnt(z)
    assert plain[z.argmax(), 1] > 0.5 > plain[z.argmin(), 1]
    np.testing.assert_allclose(learnt(middle + spread * z), plain, atol=1e-3)


@pytest.mark.parametrize("ridge", [0, 1e-3])
def test_repeated_and_empty_features_do_no_harm(ridge):
    x = np.tile([[1, 100, 0, 0], [0, 0, 1, 0]], (2, 1))
    log = bl.Log([0, 0, 1, 1], [1, 0, 0, 1], [0.5] * 4, x)
    policy = bl.learn_policy(log, ridge=ridge, intercept=False)
    assert (policy(x[:2]).diagonal() > 0.95).all()
    np.testing.assert_allclose(policy([0, 0, 0, 1]), 0.5, atol=0.01)


@pytest.mark.parametrize(("shift", "ips_picks"), [(0, 0), (5, 1), (-5, 0)])
def test_shifting_the_rewards_changes_what_ips_learns_but_not_snips(shift, ips_picks):
    # Action 0 pays 0.5 and action 1 pays 0.2, but 1 was logged more than its share.
    actions = np.repeat([0, 1], [4, 6])
    log = bl.Log(actions, np.array([0.5, 0.2])[actions] + shift, np.full(10, 0.5))
    assert bl.learn_policy(log, reward_baseline=0)()[ips_picks] > 0.99
    assert bl.learn_policy(log, bl.snips_objective)()[0] > 0.99


def test_with_negative_rewards_ips_flees_to_an_action_never_logged():
    log = bl.Log([0, 1], [-0.1, -1], [0.4, 0.4], n_actions=3)
    assert bl.learn_policy(log, reward_baseline=0)()[2] > 0.99


def test_strong_imitation_recovers_the_logged_frequencies():
    log = bl.Log([0, 0, 0, 1], [0, 0, 0, 1], [0.75, 0.75, 0.75, 0.25])
    policy = bl.learn_policy(log, bl.imitation_objective, penalty=1e4)
    np.testing.assert_allclose(policy(), [0.75, 0.25], atol=1e-3)


def test_a_policy_keeps_its_actions_names_for_use_on_another_log():
    frame = {"item_id": ["hat", "bag"], "click": [1, 0], "propensity_score": [0.5, 0.5]}
    policy = bl.learn_policy(bl.Log.from_frame(frame))
    reordered = bl.Log.from_frame(frame, labels=["hat", "bag"])
    assert bl.ips(reordered, policy) == pytest.approx(1, abs=1e-3)


def test_a_single_feature_may_be_a_plain_column():
    log = bl.Log([0, 1, 1, 0], [1, 1, 0, 0], [0.5] * 4, contexts=[-1, 1] * 2)
    np.testing.assert_allclose(bl.learn_policy(log)([-1, 1]), np.eye(2), atol=1e-3)


def test_the_search_begins_at_start_and_leaves_it_unchanged():
    start = bl.SoftmaxPolicy(np.eye(3))
    policy = bl.learn_policy(make_log(0, scale=0), start=start)
    np.testing.assert_allclose(policy.theta, np.eye(3), atol=1e-6)
    bl.learn_policy(make_log(0), start=start)
    np.testing.assert_array_equal(start.theta, np.eye(3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda log: bl.learn_policy([1, 2]), "log must be a Log"),
        (lambda log: bl.learn_policy(log, "poem"), "objective must be a function"),
        (lambda log: bl.learn_policy(log, bl.poem_objective), "penalty"),
        (lambda log: bl.learn_policy(log, lambda w, r: w @ r), "must return a number"),
        (lambda log: bl.learn_policy(log, lambda w, r: (w @ r, 1)), "of the 40 rows"),
        (lambda log: bl.learn_policy(log, lambda w, r: (np.nan, r)), "value must be"),
        (lambda log: bl.learn_policy(log, ridge=-1), "ridge must be in"),
        (lambda log: bl.learn_policy(log, max_steps=0), "max_steps must be at least"),
        (lambda log: bl.learn_policy(log, start=np.eye(3)), "start must be a Softmax"),
        (lambda log: bl.learn_policy(log)([[1, 2]]), "contexts must have 3 features"),
        (
            lambda log: bl.learn_policy(log, OBJECTIVES["smoothed"], reward_baseline=0),
            "add a constant",
        ),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(make_log(0, shift=-1))

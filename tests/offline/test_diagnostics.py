"""An interval is refused where the log shows that it cannot hold."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import banditlib as bl

FEATURES = ["a", "b", "c"]
each_interval = pytest.mark.parametrize(
    "compute_interval",
    [
        bl.evaluate,
        bl.value_interval,
        lambda log, target: bl.compare_targets(log, target),
        lambda log, target: bl.compare_targets(log, [1 / 3] * 3, baseline=target),
    ],
    ids=["evaluate", "value_interval", "target", "baseline"],
)


def draw_frame(seed, n_rows=600):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=FEATURES).assign(
        item_id=rng.integers(3, size=n_rows),
        click=rng.random(n_rows) < 0.3,
        propensity_score=1 / 3,
    )


def read_log(frame, context=FEATURES):
    return bl.Log.from_frame(frame, context=context)


def fit_ridge(log):
    return bl.BayesianRidge(3).fit(log).policy()


@each_interval
@pytest.mark.parametrize(
    "learn",
    [
        fit_ridge,
        bl.learn_policy,
        lambda log: bl.RewardRegressor(Ridge()).fit(log).policy(),
    ],
)
def test_training_rows_are_rejected(compute_interval, learn):
    log = read_log(draw_frame(0))
    training, test = log.split()
    policy = learn(training)
    for overlapping in (training, log, log[::7], log.split(seed=1)[1]):
        with pytest.raises(ValueError, match=r"fitted on rows of this log.*log\.split"):
            compute_interval(overlapping, policy)
    compute_interval(test, policy)
    assert bl.ips(training, policy) > 0  # the bare estimators stay available


@pytest.mark.parametrize(
    "wrap",
    [
        lambda policy, log: lambda x: 0.9 * policy(x) + 0.1 / 3,
        lambda policy, log: lambda x: np.eye(3)[policy(x).argmax(axis=1)],
        lambda policy, log: policy(log.contexts),
        lambda policy, log: policy.choose_actions(log.contexts),
        lambda policy, log: policy.choose_actions,
        lambda policy, log: bl.greedy_probabilities(policy.model.mean(log.contexts)),
        lambda policy, log: bl.greedy_probabilities(bl.mean_rewards(log)),
        lambda policy, log: bl.learn_policy(
            read_log(draw_frame(1)), start=bl.learn_policy(log)
        ),
    ],
)
def test_training_rows_are_recognized_behind_wrappers(wrap):
    log = read_log(draw_frame(0))
    with pytest.raises(ValueError, match="fitted on rows of this log"):
        bl.evaluate(log, wrap(fit_ridge(log), log))


def test_training_rows_are_recognized_when_read_again():
    frame = draw_frame(0)
    policy = fit_ridge(read_log(frame[:300]))
    for rows in (frame[:300], frame, frame[270:], frame.sample(frac=1, random_state=0)):
        with pytest.raises(ValueError, match="fitted on rows of this log"):
            bl.evaluate(read_log(rows.assign(d=0), ["d", *FEATURES[::-1]]), policy)
    bl.evaluate(read_log(frame[300:]), policy)


def test_discrete_training_rows_are_recognized_when_read_again():
    frame = draw_frame(0).round(dict.fromkeys(FEATURES, 0))
    with pytest.raises(ValueError, match="fitted on rows of this log"):
        bl.evaluate(read_log(frame, "a"), fit_ridge(read_log(frame, "a")))


@pytest.mark.parametrize("decimals", [0, 1, 12])
def test_new_rows_with_training_contexts_are_accepted(decimals):
    frame = draw_frame(0).round(dict.fromkeys(FEATURES, decimals))
    policy = fit_ridge(read_log(frame))
    for seed in range(1, 20):
        fresh = draw_frame(seed).assign(**frame[FEATURES])
        assert bl.value_interval(read_log(fresh), policy)[1] < 1


@each_interval
@pytest.mark.parametrize("counts", [[15_997, 2999, 1004], [80, 15, 5]])
def test_propensities_that_contradict_frequencies_raise(compute_interval, counts):
    actions = np.repeat([0, 1, 2], counts)
    log = bl.Log(actions, np.arange(len(actions)) % 4 == 0, [1 / 3] * len(actions))
    with pytest.raises(ValueError, match=r"action 0 makes up 80\.0%.*2\.4 times"):
        compute_interval(log, [1 / 3] * 3)


def test_propensities_that_ignore_context_raise():
    x, actions = np.repeat([0, 1], 200), np.repeat([0, 1, 0, 1], [160, 40, 40, 160])
    with pytest.raises(ValueError, match=r"80\.0% of the impressions with context"):
        bl.value_interval(bl.Log(actions, 0 * x, [0.5] * 400, x), [0.5, 0.5])


def test_target_that_memorizes_logged_actions_raises():
    log = read_log(draw_frame(0))
    with pytest.raises(ValueError, match="weights of target average 3,"):
        bl.value_interval(log, np.eye(3)[log.actions])


def test_undeclared_downsampling_is_named():
    rng = np.random.default_rng(0)
    actions = rng.integers(2, size=20_000)
    clicks = rng.random(20_000) < np.array([0.01, 0.07])[actions]
    kept = clicks | (rng.random(20_000) < 0.1)
    with pytest.raises(ValueError, match="downsampled log has sampling weights"):
        bl.evaluate(bl.Log(actions[kept], clicks[kept], [0.5] * kept.sum()), [0.5, 0.5])


@pytest.mark.parametrize("logger", ["bts", "random"])
@pytest.mark.parametrize("campaign", ["all", "men", "women"])
def test_real_logs_are_accepted(logger, campaign):
    try:
        log = bl.open_bandit_log(logger, campaign)
    except ConnectionError:
        pytest.skip("the Open Bandit sample is not available")
    low, high = bl.value_interval(log, [1 / log.n_actions] * log.n_actions)
    assert 0 < low < 0.01 < 10 * high


@pytest.mark.parametrize(
    ("target", "max_weight", "message"),
    [
        ([1.0, 0, 0], 1.5, "at most max_weight, 1.5, but row 0 has 2"),
        ([0.25, 0.25, 0.5], 4, "average 0.5, but would average 1"),
    ],
)
def test_false_max_weight_raises(target, max_weight, message):
    log = bl.Log([0, 1] * 200, [0] * 400, [0.5] * 400)
    with pytest.raises(ValueError, match=message):
        bl.value_interval(log, target, max_weight=max_weight)


def test_unique_binary_training_rows_are_recognized():
    rng = np.random.default_rng(0)
    rows = rng.integers(3, size=500), rng.random(500), np.full(500, 1 / 3)
    rows += (rng.integers(2, size=(500, 40)),)
    with pytest.raises(ValueError, match="fitted on rows of this log"):
        bl.evaluate(bl.Log(*(c[:99:-1] for c in rows)), fit_ridge(bl.Log(*rows)))


def test_only_model_that_is_called_counts_as_trained():
    parts = read_log(draw_frame(0)).split()
    models = [bl.BayesianRidge().fit(part) for part in parts]
    bl.value_interval(parts[1], lambda x: bl.softmax(models[0].mean(x)))
    scores = models[1].mean(parts[1].contexts)
    for target in (scores.argmax(axis=1), parts[1].by_label(bl.softmax(scores))):
        with pytest.raises(ValueError, match="fitted on rows of this log"):
            bl.value_interval(parts[1], target)

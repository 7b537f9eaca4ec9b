"""A row with a count behaves as that many identical rows."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import banditlib as bl

TARGET, PREDICTED = [0.2, 0.5, 0.3], [0.1, 0.6, 0.4]


def summarize(log):
    evaluation = bl.evaluate(log, TARGET, PREDICTED, clip=1.2)
    estimates = [
        evaluation.logged,
        evaluation.ips,
        evaluation.snips,
        evaluation.clipped,
    ]
    estimates.append(evaluation.doubly_robust)
    return np.hstack([
        *((estimate.mean, estimate.stderr) for estimate in estimates),
        evaluation.interval, evaluation.difference.interval, evaluation.n_rows,
        evaluation.effective_sample_size, evaluation.direct_method,
        bl.doubly_robust(log, TARGET, PREDICTED), bl.mean_rewards(log, 2),
        bl.ips(bl.with_estimated_propensities(log, False), TARGET),
        np.ravel(bl.BayesianRidge().fit(log).predict([[0.5]])),
    ])  # fmt: skip


@settings(max_examples=10)
@given(seed=st.integers(0, 10**6), has_users=st.booleans(), is_sampled=st.booleans())
def test_counts_equal_repeated_rows(seed, has_users, is_sampled):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 4, 60)
    columns = {
        "actions": np.arange(60) % 3,
        "rewards": rng.random(60),
        "propensities": np.full(60, 1 / 3),
        "contexts": rng.normal(size=60),
    }
    if has_users:
        columns["users"] = rng.integers(20, size=60)
    if is_sampled:
        columns["sampling_weights"] = rng.uniform(1, 3, 60)
    repeated = bl.Log(
        **{name: column.repeat(counts) for name, column in columns.items()}
    )
    counted = bl.Log(**columns, counts=counts)
    np.testing.assert_allclose(summarize(counted), summarize(repeated), rtol=1e-5)


@pytest.mark.parametrize(
    "objective",
    [
        bl.ips_objective,
        bl.snips_objective,
        partial(bl.clipped_objective, clip=1.5),
        partial(bl.poem_objective, penalty=1, clip=2),
        partial(bl.imitation_objective, penalty=0.1),
        partial(bl.kl_robust_objective, radius=0.01),
        partial(bl.smoothed_objective, smoothing=0.2),
    ],
)
def test_objectives_weight_counted_rows(objective):
    rng = np.random.default_rng(0)
    rows = np.arange(20) % 3, rng.random(20), np.full(20, 1 / 3), rng.normal(size=20)
    counts, theta = rng.integers(1, 6, 20), rng.normal(size=(3, 1))
    actual = bl.value_and_gradient(theta, bl.Log(*rows, counts=counts), objective)
    repeated = bl.Log(*(column.repeat(counts) for column in rows))
    expected = bl.value_and_gradient(theta, repeated, objective)
    np.testing.assert_allclose(np.append(*actual), np.append(*expected))


FRAME = {
    "item_id": ["hat", "hat", "cap", "cap", "bag"],
    "click": [1, 0, 1, 0, 1],
    "propensity_score": [0.5] * 5,
    "n": [10**8, 9 * 10**8, 2 * 10**8, 8 * 10**8, 0],
}


def test_split_divides_impressions():
    log = bl.Log.from_frame(FRAME, count="n")
    training, test = log.split(0.25)
    assert (training.counts + test.counts).tolist() == FRAME["n"][:4]
    assert training.counts / log.counts == pytest.approx(0.25, abs=5 * 0.44e-4)
    for policy in (
        bl.BayesianRidge().fit(training).policy(),
        bl.learn_policy(training),
    ):
        assert policy.choose_actions() == "cap"
        assert bl.value_interval(test, policy) == pytest.approx((0.2, 0.2), abs=1e-3)
        for overlapping in (training, log):
            with pytest.raises(ValueError, match="fitted on rows"):
                bl.evaluate(overlapping, policy)


def test_folds_divide_impressions():
    log = bl.Log.from_frame(FRAME, count="n")
    predicted = bl.cross_fit(log, bl.mean_rewards)
    assert bl.residuals(log, predicted) == pytest.approx(
        [0.9, -0.1, 0.8, -0.2], abs=1e-3
    )
    validation = bl.validate(log, [1], [1])
    # IPS of "cap" has terms of 2 with probability 0.1, on a fifth of the impressions.
    stderr = np.sqrt(0.36 / 4e8)
    assert validation.stderr[1, 1] == pytest.approx(stderr, rel=1e-3)
    assert validation.ips[1, 1] == pytest.approx(0.2, abs=5 * stderr)
    with pytest.raises(ValueError, match="several folds"):
        log.folds()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"counts": [1, -1]}, "counts must be a whole number from 0 up, but row 1"),
        ({"counts": [1, 2.5]}, "counts must be a whole number"),
        ({"counts": [0, 0]}, "counts must not all be 0"),
        ({"sampling_weights": [1, 0.1]}, "at least 1, .*row 1 has 0.1"),
        ({"rewards": [0.05, 0.03], "counts": [600, 317]}, "looks like a click rate"),
    ],
)
def test_invalid_weights_raise(options, message):
    columns = {"actions": [0, 1], "rewards": [0, 1], "propensities": [0.5, 0.5]}
    with pytest.raises(ValueError, match=message):
        bl.Log(**columns | options)


def test_objective_without_row_weights_raises():
    log = bl.Log.from_frame(FRAME, count="n")
    with pytest.raises(TypeError, match="must take the keyword row_weights"):
        bl.learn_policy(log, lambda w, r: bl.ips_objective(w, r))

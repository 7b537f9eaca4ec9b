"""Targets and predictions in every form, and never silently misaligned."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import banditlib as bl

ROWS = pd.DataFrame(
    {
        "item_id": ["hat", "boots", "hat"],
        "click": [1, 0.5, 0],
        "propensity_score": 0.5,
        "one": 1,
    },
    index=[8, 3, 5],
)
NAMED = bl.Log.from_frame(ROWS, context="one")
NUMBERED = bl.Log([1, 0, 1], [1, 0.5, 0], [0.5] * 3)
WEIGHTS = [1.6, 0.4, 1.6]


@pytest.mark.parametrize(
    "target",
    [
        [0.2, 0.8],
        [0.2, 0.8, 0],
        [[0.2], [0.8]],
        [[0.2, 0.8]] * 3,
        np.float32([0.2, 0.8]),
        pl.Series([0.2, 0.8]),
        pd.Series([0.8, 0.2], index=[1, 0]),
        {1.0: 0.8, 0.0: 0.2},
        pl.DataFrame({"1": [0.8] * 3, "0": [0.2] * 3}),
        lambda contexts: np.tile([0.2, 0.8], (len(contexts), 1)),
    ],
)
def test_targets_for_numbered_actions(target):
    assert bl.importance_weights(NUMBERED, target) == pytest.approx(WEIGHTS)


@pytest.mark.parametrize(
    "target",
    [
        {"hat": 0.8, "boots": 0.2},
        {" hat": 0.8, "boots ": 0.2, "cap": 0},
        pd.Series(["hat"] * 4 + ["boots"], dtype="category").value_counts(True),
        pd.DataFrame({"hat": 0.8, "boots": 0.2}, index=ROWS.index),
        pd.DataFrame({"hat": [0.8] * 3, "boots": 0.2}),
        pl.DataFrame({"hat": [0.8], "boots": [0.2]}),
        NAMED.by_label([0.2, 0.8]),
        NAMED.by_label([[0.2, 0.8]] * 3),
        lambda contexts: {"hat": 0.8 * contexts[:, 0], "boots": 0.2},
    ],
)
def test_targets_for_named_actions(target):
    assert bl.importance_weights(NAMED, target) == pytest.approx(WEIGHTS)
    predicted = {"cap": 9, "boots": 1, "hat": 2}
    assert bl.direct_method(NAMED, target, predicted) == pytest.approx(1.8)


@pytest.mark.parametrize(
    ("log", "target", "message"),
    [
        (NAMED, [0.8, 0.2], "keyed by label"),
        (NAMED, {"Hat": 0.8, "boots": 0.2}, r"names \['Hat'\].*omits \['hat'\]"),
        (NAMED, {"hat": 0.5, "hat ": 0.5}, "each action once"),
        (NAMED, pd.Series([0.2, 0.8]), "never shows"),
        (NAMED, pd.DataFrame({"hat": 1}, index=[3, 5, 8]), "different index"),
        (NAMED, pd.DataFrame({"hat": [1, None, 1]}), r"target\['hat'\].*row 1"),
        (NAMED, pd.DataFrame({"hat": [1, 0.9, 1]}), r"row 1 \(index \d\) has 0.9"),
        (NUMBERED, {1: 0.2, 2: 0.8}, r"names \[2\].*omits \[0\]"),
        (NUMBERED, [1.0], "each of the log's 2 actions"),
        (NUMBERED, [0.4, 0.5], "sum of target must be 1, not 0.9"),
        (NUMBERED, [[1, 0], [1, 0], [1, 1]], "sum of target must be 1, but row 2"),
        (NUMBERED, [-0.5, 1.5], "at least 0"),
        (NUMBERED, [[1, 0]] * 2, r"shape \(n_actions,\) or \(3, n_actions\)"),
        (bl.Log([0], [1], [1], n_actions=2), [0.5, 0.25, 0.25], "2 actions, not 3"),
        (bl.Log([0], [1], [1], n_actions=2), {0: 0, 2: 1}, r"names \[2\]"),
    ],
)
def test_a_doubtful_target_is_refused(log, target, message):
    with pytest.raises(ValueError, match=message):
        bl.ips(log, target)


def test_ids_that_lost_their_leading_zeros_are_refused():
    log = bl.Log.from_frame(ROWS.assign(item_id=["007", "12", "007"]))
    with pytest.raises(ValueError, match=r"names \[7\].*omits \['007'\]"):
        bl.ips(log, {7: 0.5, 12: 0.5})


def test_a_target_may_omit_logged_actions_or_add_new_ones():
    assert bl.importance_weights(NAMED, {"hat": 1}).tolist() == [2, 0, 2]
    target = {"cap": 0.75, "hat": 0.25, "boots": 0}
    assert bl.importance_weights(NAMED, target).tolist() == [0.5, 0, 0.5]
    assert bl.direct_method(NAMED, target, {"hat": 4, "boots": 9, "cap": 8}) == 7
    with pytest.raises(ValueError, match=r"no value for the actions \['cap'\]"):
        bl.direct_method(NAMED, target, {"hat": 4, "boots": 9})


def test_predictions_must_be_for_actions_and_cover_those_logged():
    with pytest.raises(ValueError, match="not for each row"):
        bl.doubly_robust(NUMBERED, [0.5, 0.5], [0.1, 0.2, 0.3])
    with pytest.raises(ValueError, match=r"no value for the actions \['boots'\]"):
        bl.doubly_robust(NAMED, {"hat": 1}, {"hat": 0.5})


def test_a_model_keeps_its_labels_on_a_log_that_orders_them_differently():
    model = bl.BayesianRidge(2, intercept=False).fit(NAMED)
    other = bl.Log.from_frame(ROWS, context="one", labels=["hat", "cap", "boots"])
    assert bl.importance_weights(other, model.policy(0)).tolist() == [2, 0, 2]
    assert bl.direct_method(other, {"boots": 1}, model.mean) == pytest.approx(0.25)


def test_functions_see_each_context_once_and_agree_with_full_tables():
    rng = np.random.default_rng(0)
    contexts, ids = rng.normal(size=(4, 3)), rng.integers(4, size=50)
    rows = rng.integers(3, size=50), rng.random(50), [1 / 3] * 50
    log, sizes = bl.Log(*rows, contexts, context_ids=ids), []

    def policy(x):
        sizes.append(len(x))
        return bl.softmax(x)

    pi, Q = bl.softmax(log.contexts), np.cos(log.contexts)
    expected = (pi * Q).sum(axis=1).mean()
    for target, predicted in [(policy, Q), (pi, np.cos), (pi, Q)]:
        assert bl.direct_method(log, target, predicted) == pytest.approx(expected)
    assert bl.evaluate(log, policy, np.cos).direct_method == pytest.approx(expected)
    assert sizes == [4, 4]


def test_memory_is_linear_in_the_rows_when_the_target_is_one_vector():
    n, K = 20_000, 2_000
    log, uniform = bl.Log(np.arange(n) % K, np.arange(n) % 2, [1 / K] * n), [1 / K] * K
    bl.value_interval(log[:5], uniform)  # the first call imports part of SciPy
    tracemalloc.start()
    bl.evaluate(log, uniform, predicted=uniform)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 * n  # a full table would take 16,000 bytes a row


def test_a_function_too_large_to_tabulate_is_refused_before_it_is_called():
    log = bl.Log([0] * 1000, [0] * 1000, [1] * 1000, range(1000), n_actions=10**6)
    with pytest.raises(ValueError, match="GB"):
        bl.ips(log, pytest.fail)

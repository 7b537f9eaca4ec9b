"""Deploying a learnt policy: choosing labels, saving and loading."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import banditlib as bl

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({
    "age": RNG.uniform(20, 60, 400),
    "time": 1.7e9 + RNG.uniform(0, 1e6, 400),
    "item_id": RNG.choice(["thé", "007"], 400),
    "propensity_score": 0.5,
})  # fmt: skip
FRAME["click"] = (FRAME.age > 40) == (FRAME.item_id == "thé")
LOG = bl.Log.from_frame(FRAME, context=["age", "time"])
VISITORS = pd.DataFrame({"name": "x", "time": 1.7e9, "age": [22, 58]})
LEARNERS = {
    "ridge": lambda log: bl.BayesianRidge().fit(log).policy(),
    "softmax": bl.learn_policy,
}


@pytest.fixture(scope="module", params=LEARNERS)
def policy(request):
    return LEARNERS[request.param](LOG)


def test_choose_actions_takes_frame_or_row(policy):
    assert policy.choose_actions(VISITORS, seed=0).tolist() == ["007", "thé"]
    records = VISITORS.to_dict("records")
    assert policy.choose_actions(records, seed=0).tolist() == ["007", "thé"]
    assert policy.choose_actions(records[0] | {"tags": ["a", "b"]}, seed=0) == "007"
    row = VISITORS.iloc[1]
    for form in (row, dict(row), [*VISITORS.itertuples()][1], [58, 1.7e9]):
        assert policy.choose_actions(form, seed=0) == "thé"


def test_choose_actions_samples_from_probabilities():
    policy = bl.SoftmaxPolicy(np.log([[1], [3]]), [10, 20])
    choices = policy.choose_actions(np.ones((4000, 1)), seed=0)
    bl.assert_near(bl.average(choices == 20), 0.75)


def test_round_trip_keeps_predictions_labels_and_training_rows(policy, tmp_path):
    bl.save_policy(policy, tmp_path / "policy.json")
    loaded = bl.load_policy(tmp_path / "policy.json")
    np.testing.assert_array_equal(loaded(FRAME), policy(FRAME))
    assert loaded.choose_actions(VISITORS, seed=0).tolist() == ["007", "thé"]
    for log in (LOG, bl.Log.from_frame(FRAME[::-1], context=["time", "age"])):
        with pytest.raises(ValueError, match="fitted on rows"):
            bl.evaluate(log, loaded)


@pytest.mark.parametrize("learn", LEARNERS.values())
def test_round_trip_without_contexts_keeps_integer_labels(learn, tmp_path):
    rows = {
        "item_id": [2**62, 5] * 9,
        "click": [1, 0] * 9,
        "propensity_score": [0.5] * 18,
    }
    bl.save_policy(learn(bl.Log.from_frame(rows)), tmp_path / "policy.json")
    loaded = bl.load_policy(tmp_path / "policy.json")
    assert loaded.choose_actions(seed=0) == 2**62
    assert loaded.choose_actions(VISITORS, seed=0).tolist() == [2**62] * 2


@pytest.mark.parametrize("kind", LEARNERS)
def test_version_1_file_loads(kind):
    path = Path(__file__).parents[1] / "data" / f"{kind}_policy_version_1.json"
    assert bl.load_policy(path).choose_actions(VISITORS, 0).tolist() == ["007", "thé"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda document: json.dumps(document)[:50], "not a usable saved policy"),
        (lambda document: "[1]", 'lacks "format"'),
        (lambda document: json.dumps(document | {"version": 2}), "version 2"),
        (lambda document: json.dumps(document | {"theta": [[1.0]]}), "shape"),
        (lambda document: json.dumps(document | {"kind": "other"}), "kind must be"),
        (lambda document: json.dumps(document).replace("theta", "x"), "lacks 'theta'"),
    ],
)
def test_damaged_file_raises(policy, tmp_path, damage, cause):
    path = tmp_path / "policy.json"
    bl.save_policy(policy, path)
    path.write_text(damage(json.loads(path.read_text())))
    with pytest.raises(ValueError, match=cause):
        bl.load_policy(path)


def test_unsupported_policy_leaves_file_unchanged(tmp_path):
    path = tmp_path / "policy.json"
    path.write_text("earlier")
    with pytest.raises(TypeError, match="must come from BayesianRidge"):
        bl.save_policy(bl.RewardRegressor(Ridge()).fit(LOG).policy(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]

"""Labels and feature names travel with a fit; ambiguous unlabelled numbers raise."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, Ridge

import banditlib as bl

ITEMS, FEATURES = ["boots", "hat", "scarf"], ["age", "income", "visits"]


def draw_frame(seed, n_rows=200):
    rng = np.random.default_rng(seed)
    X, actions = rng.normal(size=(n_rows, 3)), rng.integers(3, size=n_rows)
    return pd.DataFrame(X, columns=FEATURES).assign(
        item_id=np.array(ITEMS)[actions],
        click=1.0 * (X[range(n_rows), actions] > 0),
        propensity_score=1 / 3,
    )


TRAINING_FRAME, FRAME = draw_frame(0), draw_frame(1)
TRAINING = bl.Log.from_frame(TRAINING_FRAME, context=FEATURES)
X = FRAME[FEATURES].to_numpy()
orderings = given(labels=st.permutations(ITEMS), features=st.permutations(FEATURES))
POLICIES = {
    "ridge": lambda: bl.BayesianRidge(3).fit(TRAINING).policy(),
    "softmax": lambda: bl.learn_policy(TRAINING, ridge=0.01),
    "regressor": lambda: bl.RewardRegressor(Ridge()).fit(TRAINING).policy(),
}


@pytest.fixture(scope="module", params=POLICIES)
def policy(request):
    return POLICIES[request.param]()


@pytest.fixture(scope="module")
def classifier():
    best = TRAINING_FRAME[FEATURES].to_numpy().argmax(axis=1)
    return LogisticRegression().fit(TRAINING_FRAME[FEATURES], np.array(ITEMS)[best])


def compute_ips(pi):
    """Return IPS on FRAME for a table whose columns follow ITEMS."""
    chosen = np.asarray(pi)[range(len(FRAME)), FRAME.item_id.map(ITEMS.index)]
    return np.mean(3 * chosen * FRAME.click)


@settings(max_examples=10)
@orderings
def test_policy_is_aligned_in_every_form(policy, labels, features):
    log = bl.Log.from_frame(FRAME, context=features, labels=labels)
    pi = np.asarray(policy(X))
    for target in (policy, policy(log.contexts), policy(FRAME), lambda x: policy(x)):
        assert bl.ips(log, target) == pytest.approx(compute_ips(pi))
    mixed = compute_ips(0.9 * pi + 0.1 / 3)
    assert bl.ips(log, lambda x: 0.9 * policy(x) + 0.1 / 3) == pytest.approx(mixed)
    assert log.by_label(policy(X))["hat"] == pytest.approx(pi[:, 1])


@settings(max_examples=10)
@orderings
def test_predictions_are_aligned(labels, features):
    log = bl.Log.from_frame(FRAME, context=features, labels=labels)
    model = bl.BayesianRidge(3).fit(TRAINING)
    expected = model.mean(X)[:, 1].mean()
    for predicted in (model.mean, lambda x: model.mean(x) * 1, model.mean(FRAME)):
        assert bl.direct_method(log, {"hat": 1}, predicted) == pytest.approx(expected)
    rate = TRAINING_FRAME.click[TRAINING_FRAME.item_id == "hat"].mean()
    means = bl.mean_rewards(TRAINING)
    assert bl.direct_method(log, {"hat": 1}, means) == pytest.approx(rate)
    path = bl.RidgePath(TRAINING, [1])
    np.testing.assert_allclose(path.predict(FRAME[features])[0][0], model.mean(X))


@settings(max_examples=10)
@orderings
def test_classifier_is_aligned_by_classes(classifier, labels, features):
    log = bl.Log.from_frame(FRAME, context=features, labels=labels)
    pi = classifier.predict_proba(FRAME[FEATURES])
    for target in (classifier, classifier.predict_proba):
        assert bl.ips(log, target) == pytest.approx(compute_ips(pi))
    greedy = compute_ips(np.eye(3)[pi.argmax(axis=1)])
    assert bl.ips(log, classifier.predict) == pytest.approx(greedy)


@settings(max_examples=5)
@orderings
def test_start_is_aligned(labels, features):
    start = bl.learn_policy(TRAINING, ridge=0.01)
    log = bl.Log.from_frame(FRAME.assign(click=0), context=features, labels=labels)
    learnt = bl.learn_policy(log, start=start)  # with no rewards, it stays at the start
    columns = [labels.index(item) for item in ITEMS]
    actual = learnt(FRAME[features].to_numpy())[:, columns]
    np.testing.assert_allclose(actual, start(X), atol=1e-5)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame[FEATURES[::-1]],
        lambda frame: pl.DataFrame({name: frame[name].tolist() for name in frame}),
        lambda frame: frame.to_dict("list"),
    ],
)
def test_frames_are_aligned_by_name(policy, convert):
    np.testing.assert_allclose(policy(convert(FRAME)), policy(X))


def test_missing_feature_is_named(policy):
    with pytest.raises(ValueError, match="no column 'income'"):
        policy(FRAME.drop(columns="income"))
    with pytest.raises(ValueError, match=r"lack the features \['income'\]"):
        bl.ips(bl.Log.from_frame(FRAME, context=["age", "visits"]), policy)


def test_log_takes_feature_names_from_frame_of_contexts():
    actions = FRAME.item_id.map(ITEMS.index)
    log = bl.Log(actions, FRAME.click, FRAME.propensity_score, FRAME[FEATURES])
    model = bl.BayesianRidge(3).fit(log)
    np.testing.assert_allclose(model.mean(FRAME[FEATURES[::-1]]), model.mean(X))


@pytest.mark.parametrize("form", [list, np.array, lambda row: np.tile(row, (200, 1))])
def test_unlabelled_function_on_named_items_raises(form):
    log = bl.Log.from_frame(FRAME, context=FEATURES)
    with pytest.raises(ValueError, match="keyed by label"):
        bl.ips(log, lambda x: form([1, 0, 0]))
    declared = bl.Log.from_frame(FRAME, context=FEATURES, labels=ITEMS[::-1])
    expected = bl.ips(log, {"scarf": 1})
    assert bl.ips(declared, lambda x: form([1, 0, 0])) == expected


def take_greedy(model, x):
    return np.eye(3)[np.argmax(model(x), axis=1)]


def test_function_that_drops_labels_raises_if_orders_differ(policy, classifier):
    same = bl.Log.from_frame(FRAME, context=FEATURES)
    other = bl.Log.from_frame(FRAME, context=FEATURES, labels=ITEMS[::-1])

    def predict(x):
        return classifier.predict_proba(pd.DataFrame(x, columns=FEATURES))

    for target in (
        partial(take_greedy, policy),
        lambda x: np.array(policy(x)),
        predict,
    ):
        assert bl.ips(same, target) == pytest.approx(compute_ips(target(X)))
        with pytest.raises(ValueError, match="returns an unlabelled array"):
            bl.ips(other, target)
    with pytest.raises(ValueError, match="has them in the order"):
        bl.ips(bl.Log.from_frame(FRAME, context=FEATURES[::-1]), predict)


def test_mixture_of_differently_ordered_policies_raises(policy):
    reordered = bl.Log.from_frame(TRAINING_FRAME, context=FEATURES, labels=ITEMS[::-1])
    other = bl.BayesianRidge(3).fit(reordered).policy()
    log = bl.Log.from_frame(FRAME, context=FEATURES)
    with pytest.raises(ValueError, match="combines columns in the order"):
        bl.ips(log, lambda x: (policy(x) + other(x)) / 2)


def test_unlabelled_start_on_named_items_raises():
    with pytest.raises(ValueError, match="start must have action_labels"):
        bl.learn_policy(TRAINING, start=bl.SoftmaxPolicy(np.eye(3)))


def test_recommender_aligns_policy_with_its_items():
    audience = bl.Recommender.random(3).audience(50)
    policy = bl.SoftmaxPolicy(np.outer([50, 0, 0], [0, 0, 0, 1]), [2, 0, 1])
    expected = audience.weights @ audience.click_probabilities[:, 2]
    assert audience.click_rate(policy) == pytest.approx(expected)


@pytest.mark.parametrize("variant", ["hat.", "ｈａｔ", "Hat", "h at", "hât", '"hat"'])
def test_second_spelling_raises(variant):
    rows = {"item_id": ["hat", variant], "click": [0, 1], "propensity_score": [1, 1]}
    with pytest.raises(ValueError, match=r"spelt one way \('hat'\)"):
        bl.Log.from_frame(rows)
    log = bl.Log.from_frame(rows | {"item_id": ["hat", "hat"]})
    with pytest.raises(ValueError, match="which the log spells 'hat'"):
        bl.ips(log, {"hat": 0, variant: 1})


def test_distinct_names_are_not_confused():
    items = ["1-11", "11-1", "1.5", "15", "C", "C++", "-", "?", "か", "が"]
    rows = {"item_id": items, "click": [0] * 10, "propensity_score": [0.1] * 10}
    assert bl.Log.from_frame(rows).n_actions == 10


@pytest.mark.parametrize(
    "convert",
    [
        lambda pi: pi.round(12),
        lambda pi: pi.astype("float32"),
        lambda pi: pi.copy()[np.arange(len(pi))],
        lambda pi: pickle.loads(pickle.dumps(pi)),
        lambda pi: bl.softmax(np.log(pi + 1e-300)),
    ],
)
def test_labels_survive_conversion(policy, convert):
    log = bl.Log.from_frame(FRAME, context=FEATURES, labels=ITEMS[::-1])
    assert bl.ips(log, convert(policy(X))) == pytest.approx(compute_ips(policy(X)))


def test_function_that_drops_feature_names_raises_if_orders_differ(policy):
    log = bl.Log.from_frame(FRAME, context=FEATURES[::-1])
    with pytest.raises(ValueError, match="has them in the order"):
        bl.ips(log, lambda x: policy(np.asarray(x)))


def test_broadcasting_drops_feature_names():
    powers = bl.Log.from_frame(FRAME, context="age").contexts ** [0, 1, 2]
    assert bl.Log([0] * 200, FRAME.click, [1] * 200, powers).feature_names is None

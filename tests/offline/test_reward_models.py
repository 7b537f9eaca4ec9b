import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import banditlib as bl

EXAMPLE = json.loads(
    (Path(__file__).parents[1] / "data" / "ridge_example.json").read_text()
)


def features(views):
    views = np.array(views)
    return np.column_stack([views / views.sum(1, keepdims=True), np.ones(len(views))])


X, QUERIES = features(EXAMPLE["view_counts"]), features(EXAMPLE["query_view_counts"])
LOG = bl.Log(EXAMPLE["actions"], EXAMPLE["rewards"], np.ones(len(X)), X)


def test_the_fit_and_its_decisions_match_the_papers_code():
    model = bl.BayesianRidge(
        4, EXAMPLE["ridge_lambda"], noise_sd=1, intercept=False
    ).fit(LOG)
    np.testing.assert_allclose(model.posterior.theta, EXAMPLE["theta"], atol=1e-6)
    np.testing.assert_allclose(model.posterior.A_inv, EXAMPLE["A_inverse"], atol=1e-6)
    mean, sd = model.predict(QUERIES)
    for alpha, expected in EXAMPLE["decisions_by_alpha"].items():
        best = (mean - float(alpha) * sd).max(axis=1)
        assert best == pytest.approx(expected["score"], abs=1e-6)
        chosen = model.policy(float(alpha))(QUERIES)
        assert chosen.tolist() == np.eye(4)[expected["action"]].tolist()


def test_repeated_contexts_give_the_regression_on_every_row():
    rng = np.random.default_rng(0)
    contexts, ids = rng.normal(size=(6, 3)), rng.integers(6, size=80)
    a, r = rng.integers(2, size=80), rng.normal(size=80)
    log = bl.Log(a, r, [0.5] * 80, contexts, context_ids=ids)
    model = bl.BayesianRidge(2, ridge=2, intercept=False, pool_noise=True)
    mean, sd = model.fit(log).predict(contexts)

    design = np.array([np.kron(np.eye(2)[a[i]], contexts[ids[i]]) for i in range(80)])
    A_inv = np.linalg.inv(2 * np.eye(6) + design.T @ design)
    theta, queries = A_inv @ design.T @ r, np.kron(np.eye(2), contexts)
    freedom = 80 - np.trace(design @ A_inv @ design.T)
    noise_variance = np.sum((r - design @ theta) ** 2) / freedom
    variance = noise_variance * np.diag(queries @ A_inv @ queries.T)
    assert mean.T.ravel() == pytest.approx(queries @ theta)
    assert sd.T.ravel() == pytest.approx(np.sqrt(variance))


@pytest.mark.parametrize("ridge", [1e-8, 1e-14, 1e-20])
def test_collinear_features_and_a_tiny_ridge_give_least_squares(ridge):
    model = bl.BayesianRidge(4, ridge, noise_sd=1, intercept=False).fit(LOG)
    mean, sd = model.predict(QUERIES)
    rows = LOG.actions == 0
    theta = np.linalg.lstsq(X[rows], LOG.rewards[rows])[0]
    assert mean[:, 0] == pytest.approx(QUERIES @ theta, abs=1e-6)
    assert np.isfinite(sd).all()
    assert not mean[:, 3].any()  # never logged, so still the prior
    assert sd[:, 3] == pytest.approx(np.linalg.norm(QUERIES, axis=1) / ridge**0.5)


def test_tied_actions_share_the_probability():
    model = bl.BayesianRidge(3, intercept=False).fit(
        bl.Log([0], [-1], [1], contexts=[1])
    )
    assert model.policy(0)([[1]]).tolist() == [[0, 0.5, 0.5]]


def test_a_refit_starts_afresh_and_leaves_earlier_policies_alone():
    model = bl.BayesianRidge(4).fit(LOG)
    policy = model.policy()
    before = policy(QUERIES)
    other = bl.Log(3 - LOG.actions, 5 * LOG.rewards, LOG.propensities, X)
    fresh = bl.BayesianRidge(4).fit(other)
    np.testing.assert_array_equal(model.fit(other).predict(X), fresh.predict(X))
    np.testing.assert_array_equal(policy(QUERIES), before)


def test_repeated_contexts_are_never_expanded():
    rng, n, K = np.random.default_rng(0), 100_000, 100
    rows = rng.integers(K, size=n), rng.random(n) < 0.1, np.full(n, 1 / K)
    log = bl.Log(*rows, rng.random((300, K)), context_ids=rng.integers(300, size=n))
    bl.value_interval(log[:99], [1 / K] * K)  # the first call imports part of SciPy
    tracemalloc.start()
    model = bl.BayesianRidge(K).fit(log[: n // 2])
    bl.evaluate(log[n // 2 :], model.policy(), model.mean)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * n * K / 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bl.BayesianRidge(4, ridge=0), "ridge"),
        (lambda: bl.BayesianRidge(4, noise_sd=-1), "noise_sd"),
        (lambda: bl.BayesianRidge(4).policy(), "not been fitted"),
        (lambda: bl.BayesianRidge(2).fit(LOG), "n_actions=2 and the log has 3"),
        (
            lambda: bl.BayesianRidge(1, intercept=False).fit(bl.Log([0], [1], [1])),
            "column of ones",
        ),
        (lambda: bl.BayesianRidge(10**8).fit(LOG), "GB"),
        (lambda: bl.BayesianRidge(4).fit(LOG).predict([[1, 2]]), r"\(n_rows, 5\)"),
    ],
)
def test_misuse_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()

"""scikit-learn estimators as reward models."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import banditlib as bl

RNG = np.random.default_rng(0)
X, ACTIONS = RNG.normal(size=(300, 2)), RNG.integers(2, size=300)
CLICKS = RNG.random(300) < 0.5 + 0.3 * np.sign(X[range(300), ACTIONS])
LOG = bl.Log(ACTIONS, CLICKS, [0.5] * 300, X)


def test_classifier_predicts_click_probability_for_each_action():
    estimator = make_pipeline(StandardScaler(), LogisticRegression())
    means = bl.RewardRegressor(estimator).fit(LOG).mean(X)
    assert not hasattr(estimator[-1], "coef_")
    for a in range(2):
        estimator.fit(X[a == ACTIONS], CLICKS[a == ACTIONS])
        np.testing.assert_allclose(means[:, a], estimator.predict_proba(X)[:, 1])


def test_unfitted_estimator_is_cross_fitted():
    predicted = bl.cross_fit(LOG, lambda log: bl.BayesianRidge(ridge=3).fit(log).mean)
    expected = bl.doubly_robust(LOG, [0.2, 0.8], predicted)
    for model in (Ridge(3), bl.cross_fit(LOG, Ridge(3))):
        assert bl.doubly_robust(LOG, [0.2, 0.8], model) == pytest.approx(expected)
    evaluation = bl.evaluate(LOG, [0.2, 0.8], Ridge(3))
    assert evaluation.doubly_robust.mean == pytest.approx(expected)


def test_constant_and_unlogged_actions_need_no_estimator():
    log = bl.Log([0, 0, 1, 1], [0, 1, 1, 1], [0.5] * 4, [1] * 4, n_actions=3)
    means = bl.RewardRegressor(LogisticRegression()).fit(log).mean([[1]])
    assert means[0] == pytest.approx([0.5, 1, 0])


@pytest.mark.parametrize("estimator", [Ridge(), LogisticRegression()])
def test_fitted_estimator_without_action_outputs_raises(estimator):
    with pytest.raises(ValueError, match="pass it unfitted"):
        bl.direct_method(LOG, [0.5, 0.5], estimator.fit(X, CLICKS))


def test_unfitted_target_and_bare_model_raise():
    with pytest.raises(ValueError, match="target must be fitted first"):
        bl.ips(LOG, LogisticRegression())
    with pytest.raises(TypeError, match=r"pass model\.mean"):
        bl.direct_method(LOG, [0.5, 0.5], bl.BayesianRidge().fit(LOG))


def test_library_does_not_import_scikit_learn():
    code = "import sys, banditlib; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"False"


@pytest.mark.parametrize("convert", [sparse.csr_array, sparse.coo_matrix])
def test_sparse_contexts_are_accepted(convert):
    model = bl.BayesianRidge(2).fit(bl.Log(ACTIONS, CLICKS, [0.5] * 300, convert(X)))
    expected = bl.BayesianRidge(2).fit(LOG).mean(X)
    np.testing.assert_allclose(model.mean(convert(X)), expected)
    with pytest.raises(ValueError, match=r"contexts\.toarray\(\) would need"):
        model.mean(convert((10**5, 10**5)))


def test_cross_fitting_beyond_memory_limit_is_rejected_before_fitting():
    zeros = np.zeros(10**6)
    log = bl.Log(zeros, zeros, zeros + 1, zeros, n_actions=160)
    with pytest.raises(ValueError, match="cross-fitting would need"):
        bl.cross_fit(log, pytest.fail)


def test_pipeline_receives_counts():
    log = bl.Log(ACTIONS, CLICKS, [0.5] * 300, X, counts=1 + CLICKS)
    means = bl.RewardRegressor(make_pipeline(Ridge())).fit(log).mean(X)
    np.testing.assert_allclose(means, bl.BayesianRidge().fit(log).mean(X))

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import banditlib as bl


@given(seed=st.integers(0, 10**6), n=st.integers(1, 30))
def test_the_path_solves_the_normal_equations(seed, n):
    rng, ridges = np.random.default_rng(seed), [5.0, 0.01, 300.0]
    X, A, R = rng.normal(size=(n, 3)), rng.integers(2, size=n), rng.normal(size=n)
    log = bl.Log(A, R, np.full(n, 0.5), X, n_actions=3)
    path = bl.RidgePath(log, ridges, intercept=False, pool_noise=True)
    predictions = zip(ridges, path.noise_sd, *path.predict(X), strict=True)
    for ridge, noise_sd, mean, sd in predictions:
        rows = np.arange(n), A
        freedom = n - np.sum((sd[rows] / noise_sd) ** 2)  # n − the hat matrix's trace
        if freedom >= 1:
            assert noise_sd**2 == pytest.approx(np.sum((R - mean[rows]) ** 2) / freedom)
        for a in range(3):  # the last is never logged
            A_inv = np.linalg.inv(ridge * np.eye(3) + X[a == A].T @ X[a == A])
            theta = A_inv @ X[a == A].T @ R[a == A]
            np.testing.assert_allclose(mean[:, a], X @ theta, atol=1e-9)
            width = np.sqrt(np.diag(X @ A_inv @ X.T))
            np.testing.assert_allclose(sd[:, a], noise_sd * width, rtol=1e-6)


def test_it_matches_separate_fits_on_collinear_features():
    shop, ridges = bl.Recommender.random(20), [1e-8, 1, 200, 1e5]
    log, x = shop.collect(bl.popularity(), 300), shop.audience(100).contexts
    path = bl.RidgePath(log, ridges)
    for ridge, mean, sd in zip(ridges, *path.predict(x), strict=True):
        expected = bl.BayesianRidge(20, ridge).fit(log).predict(x)
        np.testing.assert_allclose((mean, sd), expected, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda log: bl.RidgePath("log", [1]), "log must be a Log"),
        (lambda log: bl.RidgePath(log, [1, 0]), r"ridges must be in \(0, inf\), not 0"),
        (lambda log: bl.RidgePath(log, []), "ridges must not be empty"),
        (lambda log: bl.RidgePath(log, [1]).predict([[1, 2]]), r"\(n_rows, 1\)"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(bl.Log([0], [1], [1], [[1]]))

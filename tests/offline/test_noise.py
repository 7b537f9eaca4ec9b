"""The reward model's intercept and noise estimates."""

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Ridge

import banditlib as bl


def test_means_match_scikit_learn():
    rng = np.random.default_rng(0)
    X, actions = rng.normal(3, 2, (60, 4)), rng.integers(3, size=60)
    rewards, counts = rng.normal(-200, 1, 60), rng.integers(1, 5, 60)
    log = bl.Log(actions, rewards, [1 / 3] * 60, X, counts=counts)
    means = bl.BayesianRidge(ridge=7).fit(log).mean(X)
    for a in range(3):
        rows = actions == a
        expected = Ridge(7).fit(X[rows], rewards[rows], counts[rows]).predict(X)
        np.testing.assert_allclose(means[:, a], expected)


def test_direct_method_is_right_on_standardized_features():
    rng, rates = np.random.default_rng(0), np.array([0.05, 0.1, 0.3])
    X, a = rng.normal(size=(9000, 3)), rng.integers(3, size=9000)
    log = bl.Log(a, rng.random(9000) < rates[a], [1 / 3] * 9000, X)
    value = bl.direct_method(log, [0, 0, 1], bl.BayesianRidge(3).fit(log).mean)
    assert value == pytest.approx(0.3, abs=5 * np.sqrt(0.21 / 3000))


def predict_with_model(log, x, **options):
    model = bl.BayesianRidge(log.n_actions, **options).fit(log)
    return model.noise_sd, *model.predict(x)


def predict_with_path(log, x, **options):
    path = bl.RidgePath(log, [1, 30], **options)
    return path.noise_sd[0], *np.array(path.predict(x))[:, 0]


each_predictor = pytest.mark.parametrize(
    "predict", [predict_with_model, predict_with_path]
)


@each_predictor
@pytest.mark.parametrize("options", [{}, {"intercept": False, "pool_noise": True}])
def test_noise_is_unbiased_with_as_many_features_as_rows(predict, options):
    rng, actions = np.random.default_rng(0), np.repeat(range(10), 10)
    variances, coverages = [], []
    for _ in range(150):
        theta, X, x = (rng.normal(size=(n, 10)) for n in (10, 100, 20))
        log = bl.Log(actions, rng.normal(np.vecdot(theta[actions], X)), [0.1] * 100, X)
        noise_sd, mean, sd = predict(log, x, **options)
        variances.append(noise_sd**2)
        coverages.append(np.mean(np.abs(mean - x @ theta.T) < 1.96 * sd))
    bl.assert_near(bl.average(variances), 1)
    bl.assert_greater(bl.average(coverages), 0.9)


@each_predictor
@pytest.mark.parametrize("n_rare_rows", [3, 10, 40])
def test_lower_bound_of_rare_noisy_action_holds(predict, n_rare_rows):
    # The rare action pays 100 with probability 0.01. Enumerate its number of payouts.
    common, failure_probability = 5.0 * (np.arange(1960) % 10 < 3), 0
    for n_payouts in range(n_rare_rows + 1):
        rewards = np.append(common, 100 * (np.arange(n_rare_rows) < n_payouts))
        actions = np.repeat([0, 1], [1960, n_rare_rows])
        log = bl.Log(actions, rewards, np.where(actions, 0.02, 0.98), 1 + 0 * actions)
        _, mean, sd = predict(log, [[1]])
        probability = stats.binom.pmf(n_payouts, n_rare_rows, 0.01)
        failure_probability += probability * (mean - 2 * sd > 1)[0, 1]
    assert failure_probability < stats.norm.sf(2)


def test_each_action_has_its_own_standard_error():
    rng, actions = np.random.default_rng(0), np.repeat([0, 1], 100)
    rewards = rng.normal(0, np.array([0.1, 10])[actions])
    sd = bl.BayesianRidge().fit(bl.Log(actions, rewards, [0.5] * 200)).sd()
    assert sd[0] == pytest.approx(stats.sem(rewards.reshape(2, 100), axis=1))


@pytest.mark.parametrize("n_lucky_rows", [1, 2, 3])
def test_few_lucky_clicks_do_not_win(n_lucky_rows):
    actions = np.repeat([0, 1], [2000, n_lucky_rows])
    clicks = (np.arange(len(actions)) % 20 == 0) | actions
    policy = (
        bl.BayesianRidge().fit(bl.Log(actions, clicks, 0.5 + 0 * actions)).policy(2)
    )
    assert policy().tolist() == [[1, 0]]


def test_sd_allows_for_downsampling():
    rng, z_scores = np.random.default_rng(0), []
    for clicks in rng.random((300, 5000)) < 0.1:
        kept = clicks[clicks | (rng.random(5000) < 0.05)]
        log = bl.Log(
            0 * kept, kept, 1 + 0 * kept, sampling_weights=np.where(kept, 1, 20)
        )
        mean, sd = bl.BayesianRidge().fit(log).predict()
        z_scores.append(((mean - 0.1) / sd).item())
    bl.assert_near(bl.average(np.square(z_scores)), 1)

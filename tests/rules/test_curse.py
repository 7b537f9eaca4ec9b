"""Tabulated values come from a separate numerical integration, to the digits shown."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import banditlib as bl

MAXIMA = {
    1: 0,
    2: 0.564190,
    3: 0.846284,
    4: 1.029375,
    5: 1.162964,
    10: 1.538753,
    100: 2.507594,
    1000: 3.241436,
}


@pytest.mark.parametrize(("K", "expected"), MAXIMA.items())
def test_the_expected_maximum(K, expected):
    assert bl.expected_maximum(K) == pytest.approx(expected, abs=1e-6)
    assert bl.expected_maximum(K, 3) == pytest.approx(3 * expected, abs=3e-6)
    assert bl.expected_disappointment([7] * K) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("gap", "expected"),
    [(0.2, 0.830), (0.5, 0.750), (1, 0.543), (2, 0.213), (3, 0.059)],
)
def test_gaps_between_the_options_ease_the_curse(gap, expected):
    assert bl.expected_disappointment([gap, 0, -gap]) == pytest.approx(
        expected, abs=5e-4
    )


@given(st.floats(-5, 5), st.floats(1e-4, 100), st.floats(1e-4, 100))
def test_two_options_have_a_closed_form(gap, sd_a, sd_b):
    s = np.hypot(sd_a, sd_b)
    found = bl.expected_disappointment([gap, 0], [sd_a, sd_b])
    assert found == pytest.approx(s * stats.norm.pdf(gap / s), abs=1e-9)


def test_simulation_agrees_with_the_integrals():
    bl.assert_near(bl.simulate_disappointment([0] * 10), MAXIMA[10])
    options = [0.5, 0, 0.3, -1], [0.1, 2, 0.5, 3]
    exact = bl.expected_disappointment(*options)
    bl.assert_near(bl.simulate_disappointment(*options), exact)


def test_the_right_prior_removes_the_curse_and_a_learnt_one_most_of_it():
    rng, sd = np.random.default_rng(0), np.linspace(0.5, 2, 50)
    q = rng.normal(3, 1.5, (5000, 50))
    V = rng.normal(q, sd)
    corrected = bl.corrected_estimates(V, sd, prior_mean=3, prior_sd=1.5)
    bl.assert_near(bl.average(bl.disappointment(corrected, q)), 0)
    plain = bl.disappointment(V, q)
    learnt = bl.average(bl.disappointment(bl.empirical_bayes(V, sd), q))
    bl.assert_greater(bl.average(plain / 10), abs(learnt.mean))


def test_the_correction_is_the_normal_posterior_mean():
    posterior = bl.Normal(1, 2).update(total=[4, -3], n=1, noise_sd=3)
    assert bl.corrected_estimates([4, -3], 3, 1, 2) == pytest.approx(posterior.mean)


def test_differences_that_noise_explains_are_shrunk_away():
    assert bl.empirical_bayes([1, 2, 3], noise_sd=5).tolist() == [2, 2, 2]


def test_each_rule_makes_its_own_choice_among_three_options():
    clicks, misses = [1, 3, 33], [1, 4, 60]
    bound = bl.beta_lower_bound(clicks, misses, 0.05, alpha=1, beta=3)
    assert bound == pytest.approx([0.076440, 0.150028, 0.272981], abs=1e-6)
    posterior = bl.Beta(1, 3).update(clicks, misses)
    assert posterior.mean == pytest.approx([0.333333, 0.363636, 0.350515], abs=1e-6)
    assert posterior.mode == pytest.approx([0.25, 0.333333, 0.347368], abs=1e-6)
    assert posterior.sd == pytest.approx([0.178174, 0.138866, 0.048198], abs=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bl.expected_maximum(0), "n_options"),
        (lambda: bl.expected_disappointment([0, 1], [1, 1, 1]), "noise_sd"),
        (lambda: bl.expected_disappointment([0, 1], -1), "noise_sd"),
        (lambda: bl.disappointment([0, 1], [[0], [1]]), "values"),
        (lambda: bl.simulate_disappointment([0, 1], n_runs=10**9), "GB"),
        (lambda: bl.empirical_bayes([1], 1), "at least 2"),
        (lambda: bl.beta_lower_bound([1], [1], quantile=5), "quantile"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_empirical_bayes_learns_a_prior_for_each_row():
    Q, sd = [[-2, 0, 2], [10, 20, 60]], [[1, 1, 1], [5, 10, 20]]
    apart = list(map(bl.empirical_bayes, Q, sd, strict=True))
    np.testing.assert_allclose(bl.empirical_bayes(Q, sd), apart)


@pytest.mark.parametrize("seed", range(10))
def test_empirical_bayes_maximizes_marginal_likelihood(seed):
    rng = np.random.default_rng(seed)
    sd = rng.lognormal(0, 1.5, 8)
    Q = rng.normal(5, np.hypot(rng.lognormal(), sd))

    def compute_loss(parameters):
        return -stats.norm.logpdf(Q, parameters[0], np.hypot(parameters[1], sd)).sum()

    searches = [optimize.minimize(compute_loss, [5, tau]) for tau in (0.01, 0.3, 3, 30)]
    mu_0, tau = min(searches, key=lambda search: search.fun).x
    expected = bl.corrected_estimates(Q, sd, mu_0, abs(tau))
    np.testing.assert_allclose(bl.empirical_bayes(Q, sd), expected, atol=1e-3)


def test_empirical_bayes_recovers_most_value_under_unequal_noise():
    rng, sd = np.random.default_rng(0), np.sqrt(0.21 / np.repeat([20, 500], 10))
    q = rng.normal(0.3, 0.05, (4000, 20))
    Q = rng.normal(q, sd)
    plain, learnt, best = (
        (bl.greedy_probabilities(scores) * q).sum(axis=1)
        for scores in (
            Q,
            bl.empirical_bayes(Q, sd),
            bl.corrected_estimates(Q, sd, 0.3, 0.05),
        )
    )
    bl.assert_greater(bl.average(learnt - plain - 0.85 * (best - plain)), 0)

"""Every rule and policy takes what it should, and names an argument that it refuses."""

import inspect
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest

import banditlib as bl


class Domain(NamedTuple):
    allowed: list  # the first is an everyday value, and the others are at the limits
    refused: list


ANY = Domain([0.5, -3, 7], [])
POSITIVE = Domain([2, 0.25], [0, -1])
FROM_0 = Domain([2, 0], [-0.01])
FROM_1 = Domain([5, 1], [0.99])
COUNT = Domain([5, 1], [0, 2.5])
CHANCE = Domain([0.3, 0, 1], [-0.01, 1.01])
ABOVE_0_TO_1 = Domain([0.1, 1], [0, 1.01])
LEVEL = Domain([0.9, 0.001], [0, 1])
RANGE = Domain([(0, 1), (-5, -4.5)], [(1, 1), (2, 1), (0, 1, 2)])
RATES = Domain([[0.2, 0.5], [0, 1]], [[-0.01, 0.5], [0.5, 1.01], [[0.2, 0.5]]])
ROW = Domain([[1, -2]], [[[1, -2]]])
ROWS = Domain([[1, -2], [[1, -2], [0, 3]]], [])
SEED = Domain([3, 0], [-1, 0.5])


def per_option(domain):
    return Domain([*domain.allowed, [1, 2]], [*domain.refused, [1, 2, 3]])


NOISE = per_option(POSITIVE)
LOG = bl.Log([0, 1], rewards=[0, 1], propensities=[0.5, 0.5])
DOMAINS = {
    bl.bias_free_step: [COUNT, ABOVE_0_TO_1],
    bl.reward_weights: [RATES],
    bl.softmax: [ROWS],
    bl.ridge_posterior: [
        Domain([np.eye(2)], [np.eye(3)]),
        Domain([[1, 2]], []),
        POSITIVE,
    ],
    bl.hoeffding_tail: [FROM_0, FROM_0, RANGE],
    bl.hoeffding_radius: [POSITIVE, ABOVE_0_TO_1, RANGE],
    bl.hoeffding_sample_size: [POSITIVE, ABOVE_0_TO_1, RANGE],
    bl.subgaussian_tail: [FROM_0, FROM_0, POSITIVE],
    bl.subgaussian_radius: [POSITIVE, ABOVE_0_TO_1, POSITIVE],
    bl.ucb_bonus: [FROM_0, FROM_1, FROM_0],
    bl.bernoulli_kl: [CHANCE, CHANCE],
    bl.kl_upper_bound: [CHANCE, FROM_0],
    bl.ucb1_regret_bound: [RATES, FROM_1],
    bl.lai_robbins_bound: [RATES, FROM_1],
    bl.exp3_rate: [COUNT, COUNT],
    bl.exp3_regret_bound: [COUNT, FROM_1, POSITIVE],
    bl.expected_maximum: [COUNT, FROM_0],
    bl.expected_disappointment: [ROW, NOISE],
    bl.disappointment: [ROWS, per_option(ANY)],
    bl.simulate_disappointment: [ROW, NOISE, Domain([9, 2], [1]), SEED],
    bl.corrected_estimates: [ROWS, NOISE, per_option(ANY), per_option(FROM_0)],
    bl.empirical_bayes: [Domain(ROWS.allowed, [[1]]), NOISE],
    bl.beta_lower_bound: [FROM_0, FROM_0, CHANCE, POSITIVE, POSITIVE],
    partial(bl.epsilon_greedy_probabilities, [1, 2]): [CHANCE],
    partial(bl.average_rows, LOG): [Domain([[1, -2]], [[1, 2, 3], [1, np.nan]])],
    partial(bl.mean_rewards, LOG): [FROM_0],
    partial(bl.value_interval, LOG, [1, 0]): [
        LEVEL,
        Domain([(0, 1), (-1, 5), (0, np.inf)], RANGE.refused),
        Domain([None, 2], [0.99]),
    ],
    bl.Beta: [POSITIVE, POSITIVE],
    bl.Beta().update: [FROM_0, FROM_0],
    bl.Beta().pdf: [CHANCE],
    bl.Beta().quantile: [CHANCE],
    bl.Beta().interval: [CHANCE],
    bl.Normal: [ANY, POSITIVE],
    bl.Normal().update: [ANY, FROM_0, POSITIVE],
    bl.Normal().pdf: [ANY],
    bl.Normal().quantile: [CHANCE],
    bl.EpsilonGreedy: [CHANCE, ABOVE_0_TO_1, ANY],
    bl.ExploreThenCommit: [COUNT],
    bl.UCB: [FROM_0],
    bl.BetaThompson: [POSITIVE, POSITIVE, ABOVE_0_TO_1],
    bl.GaussianThompson: [ANY, POSITIVE, POSITIVE],
    bl.GradientBandit: [POSITIVE, Domain([True, False], [1, "no"])],
    bl.Exp3: [FROM_0],
    bl.LinUCB: [FROM_0, POSITIVE],
    bl.LinearThompson: [POSITIVE, POSITIVE],
}


def each_argument():
    for function, domains in DOMAINS.items():
        named = dict(zip(inspect.signature(function).parameters, domains, strict=True))
        usual = {name: domain.allowed[0] for name, domain in named.items()}
        for name, domain in named.items():
            label = f"{getattr(function, 'func', function).__qualname__}-{name}"
            yield pytest.param(function, usual, name, domain, id=label)


@pytest.mark.parametrize(("function", "usual", "name", "domain"), [*each_argument()])
def test_an_argument_is_taken_up_to_its_limits_and_named_beyond_them(
    function, usual, name, domain
):
    for value in domain.allowed:
        assert "nan" not in repr(function(**usual | {name: value}))
    for value in [*domain.refused, np.nan, np.inf, "1"]:
        with pytest.raises((ValueError, TypeError), match=rf"^{name}\b"):
            function(**usual | {name: value})


@pytest.mark.parametrize(
    ("made", "documented"),
    [
        (bl.EpsilonGreedy(0.1), "epsilon=0.1, step_size=None, initial_value=0.0"),
        (bl.BetaThompson(), "alpha=1.0, beta=1.0, discount=1.0"),
        (bl.GaussianThompson(), "prior_mean=0.0, prior_sd=1.0, noise_sd=1.0"),
        (bl.GradientBandit(0.1), "step_size=0.1, baseline=True"),
        (bl.LinUCB(), "alpha=1.0, ridge=1.0"),
        (bl.LinearThompson(), "ridge=1.0, noise_sd=1.0"),
        (bl.Beta(), "alpha=1.0, beta=1.0"),
        (bl.Normal(), "mean=0.0, sd=1.0"),
    ],
)
def test_an_object_shows_its_documented_defaults(made, documented):
    assert repr(made) == f"{type(made).__name__}({documented})"


def test_the_rules_default_to_unit_noise_and_a_flat_prior():
    assert bl.subgaussian_tail(2, 1) == pytest.approx(1 / np.e)
    assert bl.subgaussian_radius(2, 1 / np.e) == pytest.approx(1)
    assert bl.expected_maximum(2) == pytest.approx(np.pi**-0.5)
    assert bl.expected_disappointment([0, 0]) == pytest.approx(np.pi**-0.5)
    assert bl.Normal().update(total=6, n=3).mean == 1.5
    assert bl.beta_lower_bound(1, 0) == pytest.approx(0.05**0.5)  # F(θ) = θ²
    assert bl.Beta().interval() == pytest.approx((0.025, 0.975))


@pytest.mark.parametrize(
    ("job", "remedy"),
    [
        (partial(bl.simulate_disappointment, [0, 1], n_runs=10**8), "use fewer runs"),
        (partial(bl.expected_disappointment, np.zeros(200_000)), "use fewer options"),
        (bl.Normal(np.linspace(0, 1, 2000)).probability_best, "use fewer arms"),
        (partial(bl.action_totals, bl.Log([10**9], [0], [1])), "use Log.from_frame"),
    ],
)
def test_a_job_too_large_for_memory_is_refused_with_a_remedy(job, remedy):
    with pytest.raises(ValueError, match=rf"^[a-z0-9, ]+ would need .*; {remedy}$"):
        job()


def test_a_beliefs_parameters_must_match():
    with pytest.raises(ValueError, match=r"matching shapes, not \(2,\) and \(3,\)$"):
        bl.Beta([1, 2], [1, 2, 3])

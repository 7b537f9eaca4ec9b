"""Faults that no policy may have. Add a new policy to POLICIES."""

import copy
import inspect
import re
from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats

import banditlib as bl

POLICIES = {
    "greedy": bl.EpsilonGreedy(0.0),
    "epsilon-greedy": bl.EpsilonGreedy(0.1),
    "uniform": bl.EpsilonGreedy(1.0),
    "decaying": bl.EpsilonGreedy(lambda t: min(1, 5 / t)),
    "optimistic": bl.EpsilonGreedy(0.0, step_size=0.1, initial_value=5.0),
    "scheduled step": bl.EpsilonGreedy(0.1, step_size=lambda n: n**-0.7),
    "explore then commit": bl.ExploreThenCommit(2),
    "UCB": bl.UCB(2**0.5),
    "UCB without a bonus": bl.UCB(0),
    "KL-UCB": bl.KLUCB(),
    "Beta Thompson": bl.BetaThompson(),
    "discounted Thompson": bl.BetaThompson(0.5, 0.5, discount=0.9),
    "Gaussian Thompson": bl.GaussianThompson(),
    "gradient": bl.GradientBandit(0.4),
    "gradient without a baseline": bl.GradientBandit(0.4, baseline=False),
    "EXP3": bl.Exp3(0.3),
    "LinUCB": bl.LinUCB(1.0),
    "linear greedy": bl.LinUCB(0.0),
    "linear Thompson": bl.LinearThompson(),
}
# The rewards that a policy refuses, and the policy that it then suggests.
REFUSED = {
    bl.BetaThompson: ([0.5, -1, 2.5], "GaussianThompson"),
    bl.KLUCB: ([-1, 2.5], "UCB"),
    bl.Exp3: ([-1, 2.5], "GradientBandit"),
}


class Clicks(bl.BernoulliBandit):
    """Clicks with contexts that mean nothing, so that every policy can play."""

    n_features = 2

    def initial_means(self):
        self.advance(0)
        return self.probs

    def advance(self, t):
        self.contexts = self.rng.standard_normal((self.n_runs, self.n_features))


SHOP = Clicks([0.2, 0.3, 0.4])
FIVE_SIGMA = 2 * stats.norm.sf(5)


@pytest.fixture(params=POLICIES)
def policy(request):
    return copy.deepcopy(POLICIES[request.param])


@pytest.mark.parametrize("n_runs", [1, 300])
def test_every_choice_is_an_arm(policy, n_runs):
    # A simulation does not check the library's own policies, so this must.
    for step in bl.steps(policy, SHOP, 30, n_runs):
        assert (step.arms.dtype, step.arms.shape) == (np.intp, (n_runs,))
        assert set(step.arms) <= {0, 1, 2}


def state_of(policy):
    return copy.deepcopy({k: v for k, v in vars(policy).items() if k != "rng"})


def taught(policy, pulls, n_runs=1):
    policy.reset(n_runs, 2, np.random.default_rng(0))
    policy.observe(np.ones((n_runs, 1)))
    for arm, reward in pulls:
        policy.update([arm] * n_runs, [reward] * n_runs)
    return policy


def only(*names):
    return pytest.mark.parametrize("policy", names, indirect=True)


def test_every_exported_policy_is_listed():
    exported = {x for x in vars(bl).values() if isinstance(x, type)}
    policies = {x for x in exported if issubclass(x, bl.Policy)} - {bl.Policy}
    assert policies == {type(policy) for policy in POLICIES.values()}


@pytest.mark.parametrize("delay", [1, 3])
def test_identical_arms_are_pulled_equally_often_at_every_step(policy, delay):
    for step in bl.steps(policy, Clicks([0.5] * 4), 12, n_runs=4000, delay=delay):
        counts = np.bincount(step.arms, minlength=4)
        assert stats.chisquare(counts).pvalue > FIVE_SIGMA, (step.t, counts)


def test_one_arm_gives_no_regret(policy):
    result = bl.simulate(policy, Clicks([0.3]), 20, 5)
    assert not result.final_regret.any()
    assert (result.optimal.mean == 1).all()


@pytest.mark.parametrize("probs", [[0, 0, 0], [1, 1, 1], [0, 1]])
def test_certain_rewards_raise_no_numpy_warning(policy, probs):
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        result = bl.simulate(policy, Clicks(probs), 50, 4, record=True)
    assert np.isfinite(result.regret.stderr).all()


@pytest.mark.parametrize(
    ("arms", "rewards", "cause"),
    [
        ([0, 1], [1, np.nan], r"rewards\[1\].*nan"),
        ([0, 1], [np.inf, 0], r"rewards\[0\].*inf"),
        ([0, 1], [[1], [0]], r"rewards.*shape \(2, 1\)"),
        ([0, 1], ["1", "0"], "rewards must hold only numbers"),
        ([0, 3], [1, 0], "arms must be from 0 to 2, not 3"),
        ([0, -1], [1, 0], "arms must be from 0 to 2, not -1"),
        ([0, 0.5], [1, 0], "arms must be whole"),
        ([0], [1, 0], r"arms.*shape \(1,\)"),
    ],
)
def test_a_bad_update_is_refused_and_changes_nothing(policy, arms, rewards, cause):
    *_, step = bl.steps(policy, SHOP, n_steps=5, n_runs=2)
    step.policy.select(6)
    before = state_of(step.policy)
    with pytest.raises((ValueError, TypeError), match=cause):
        step.policy.update(arms, rewards)
    np.testing.assert_equal(state_of(step.policy), before)


@pytest.mark.parametrize("reward", [0.5, -1, 2.5])
def test_a_reward_is_learnt_or_refused_with_the_policy_that_fits(policy, reward):
    refused, other = REFUSED.get(type(policy), ([], None))
    before = state_of(taught(policy, [(0, 1)], n_runs=2))
    if reward in refused:
        with pytest.raises(ValueError, match=rf"rewards\[1\].*{reward}.*use {other}$"):
            policy.update([1, 1], [1, reward])
        np.testing.assert_equal(state_of(policy), before)
    else:
        policy.update([1, 1], [1, reward])
        with pytest.raises(AssertionError):
            np.testing.assert_equal(state_of(policy), before)


@only("Beta Thompson", "KL-UCB", "EXP3")
def test_a_gaussian_bandit_is_refused_with_the_policy_that_fits(policy):
    with pytest.raises(ValueError, match=f"use {REFUSED[type(policy)][1]}$"):
        bl.simulate(policy, bl.GaussianTestbed())


@only("UCB", "UCB without a bonus", "KL-UCB", "explore then commit")
def test_an_untried_arm_comes_before_a_perfect_one(policy):
    assert not taught(policy, [(1, 1)] * 5, n_runs=50).select(6).any()


@only("UCB", "UCB without a bonus", "KL-UCB", "explore then commit")
@pytest.mark.parametrize("delay", [1, 2, 50])
def test_every_arm_is_tried_once_and_in_a_random_order(policy, delay):
    result = bl.simulate(policy, SHOP, 3, 600, delay=delay, record=True)
    orders, counts = np.unique(result.history.actions, axis=0, return_counts=True)
    assert orders.tolist() == list(map(list, permutations(range(3))))
    assert stats.chisquare(counts).pvalue > FIVE_SIGMA
    np.testing.assert_allclose(result.history.propensities, [[1 / 3, 1 / 2, 1]] * 600)


@only("UCB", "KL-UCB")
def test_an_idle_arms_bonus_grows(policy):
    before = taught(policy, [(0, 0), (0, 1), (1, 1)]).upper_bounds(4)[0, 0]
    for _ in range(100):
        policy.update([1], [1])
    assert policy.upper_bounds(104)[0, 0] > before + 0.05


@pytest.mark.parametrize(
    ("policy", "expected"),
    [("UCB", [3.035, 0.307]), ("KL-UCB", [0.99, 1 - 100 ** (-1 / 98)])],
    indirect=["policy"],
)
def test_a_bonus_has_t_above_and_the_arms_own_count_below(policy, expected):
    bounds = taught(policy, [(0, 0)] + [(1, 0)] * 98).upper_bounds(100)
    assert bounds[0] == pytest.approx(expected, abs=5e-4)


# The uniform policy ignores its estimates, and the softmax policies keep none.
@only(*(n for n in POLICIES if not n.startswith(("uniform", "gradient", "EXP3"))))
def test_a_high_average_beats_a_high_sum(policy):
    pulls = [(0, 1), (0, 0), (0, 0)] * 30 + [(1, 1)] * 20
    arms = taught(policy, pulls, n_runs=500).select(111)
    bl.assert_greater(bl.average(arms), 0.5)


def test_reset_forgets_everything(policy):
    fresh = state_of(taught(copy.deepcopy(policy), []))
    *_, step = bl.steps(policy, SHOP, n_steps=11, n_runs=2, delay=4)
    used = state_of(taught(step.policy, []))
    np.testing.assert_equal({name: used[name] for name in fresh}, fresh)


def test_every_setting_is_stored_shown_and_checked(policy):
    names = inspect.signature(type(policy)).parameters
    settings = {name: getattr(policy, name) for name in names}
    assert repr(type(policy)(**settings)) == repr(policy)
    for name, bad in product(names, [np.nan, np.inf, "1", -1]):
        if bad != -1 or name not in ("initial_value", "prior_mean"):
            with pytest.raises((ValueError, TypeError), match=f"^{name} must"):
                type(policy)(**{**settings, name: bad})


def test_no_arms_is_refused(policy):
    with pytest.raises(ValueError, match="n_arms must be at least 1, not 0"):
        policy.reset(5, 0, np.random.default_rng(0))


@pytest.mark.parametrize("delay", [1, 4])
def test_stated_probabilities_are_the_real_ones(policy, delay):
    surprise, variance = 0.0, 0.0
    for step in bl.steps(policy, SHOP, 30, n_runs=3000, delay=delay):
        chances = step.policy.probabilities(step.t)
        if chances is None:
            result = bl.simulate(policy, SHOP, 3, 2, record=True)
            assert result.history.propensities is None
            return
        np.testing.assert_allclose(chances.sum(axis=1), 1)
        # Given the past, the chance of the arm pulled has mean Σp² and mean square Σp³.
        expected = (chances**2).sum(axis=1)
        surprise += (chances[np.arange(3000), step.arms] - expected).sum()
        variance += ((chances**3).sum(axis=1) - expected**2).sum()
    assert abs(surprise) <= 5 * np.sqrt(abs(variance)) + 1e-6


def test_other_policies_do_not_change_a_result(policy):
    alone = bl.simulate(policy, SHOP, 30, 20, seed=3)
    rivals = {"first": bl.EpsilonGreedy(0.5), "renamed": policy}
    together = bl.compare(rivals, SHOP, 30, 20, seed=3)["renamed"]
    np.testing.assert_array_equal(together.reward.mean, alone.reward.mean)
    np.testing.assert_array_equal(together.final_regret, alone.final_regret)


def test_simulate_leaves_its_arguments_unchanged(policy):
    before = copy.deepcopy((vars(policy), vars(SHOP)))
    bl.simulate(policy, SHOP, 10, 3)
    np.testing.assert_equal((vars(policy), vars(SHOP)), before)


def test_arms_typed_as_floats_or_small_integers_teach_the_same(policy):
    plain = state_of(taught(policy, [(1, 1), (0, 0)]))
    typed = state_of(taught(policy, [(1.0, 1), (np.uint8(0), 0)]))
    np.testing.assert_equal(typed, plain)


@pytest.mark.parametrize(
    ("policy", "allowed"),
    [("Beta Thompson", "0 or 1"), ("KL-UCB", "in [0, 1]"), ("EXP3", "in [0, 1]")],
    indirect=["policy"],
)
def test_a_refusal_says_which_rewards_this_policy_takes(policy, allowed):
    start = f"rewards[0] must be {allowed} for {type(policy).__name__}, not 1.01;"
    with pytest.raises(ValueError, match=f"^{re.escape(start)}"):
        taught(policy, [(0, 1.01)])


def test_a_bandit_that_pays_nan_is_stopped(policy):
    class Broken(Clicks):
        def draw_rewards(self, means):
            return np.array([1.0, np.nan])

    with pytest.raises(ValueError, match=r"^rewards\[1\] must be a finite number"):
        next(bl.steps(policy, Broken([0.5]), n_runs=2))


@only("UCB", "KL-UCB")
def test_a_run_with_an_untried_arm_does_not_disturb_another_run(policy):
    policy.reset(2, 2, np.random.default_rng(0))
    policy.update([0, 0], [1, 1])
    policy.update([1, 0], [0, 1])
    assert policy.probabilities(t=3).tolist() == [[1, 0], [0, 1]]
    with pytest.raises(ValueError, match=r"^t must be at least 1"):
        policy.select(t=0)

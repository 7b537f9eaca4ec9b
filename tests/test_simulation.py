import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import banditlib as bl
from banditlib.simulation import BLOCK_RUNS

POLICY, TESTBED = bl.EpsilonGreedy(0.2), bl.GaussianTestbed(3)


def assert_curves_summarise_the_history(result):
    history = result.history
    regret = history.gaps.cumsum(axis=1)
    for curve, values in [
        (result.reward, history.rewards),
        (result.optimal, history.gaps == 0),
        (result.regret, regret),
    ]:
        np.testing.assert_allclose(curve.mean, values.mean(axis=0), atol=1e-12)
        np.testing.assert_allclose(curve.stderr, stats.sem(values), 1e-6, 1e-12)
    np.testing.assert_allclose(result.final_regret, regret[:, -1])
    np.testing.assert_allclose(result.average_reward, history.rewards.mean(axis=1))


@pytest.mark.filterwarnings("ignore:Precision loss")  # SciPy, on constant columns
@given(st.integers(1, 40), st.integers(2, 1500), st.integers(0, 2**40))
def test_running_totals_equal_a_direct_calculation(n_steps, n_runs, seed):
    result = bl.simulate(POLICY, TESTBED, n_steps, n_runs, seed, record=True)
    assert result.history.actions.shape == (n_runs, n_steps)
    assert_curves_summarise_the_history(result)


def test_blocks_are_independent_and_pool_exactly_even_far_from_zero():
    n_runs = 2 * BLOCK_RUNS + 5
    result = bl.simulate(
        POLICY, bl.GaussianTestbed(3, mean=1e8), 9, n_runs, record=True
    )
    assert len(np.unique(result.history.rewards[:, :2], axis=0)) == n_runs
    assert_curves_summarise_the_history(result)


def test_regret_is_the_sum_of_gaps_times_counts():
    result = bl.simulate(POLICY, bl.GaussianBandit([1, 0.5, -1]), 50, 9, record=True)
    counts = np.array([np.bincount(run, minlength=3) for run in result.history.actions])
    np.testing.assert_allclose(result.final_regret, counts @ [0, 0.5, 2])


def test_regret_and_optimal_follow_the_best_arm_of_each_step():
    stubborn = bl.EpsilonGreedy(0, step_size=lambda n: float(n == 1), initial_value=9)
    bandit = bl.SwitchingBandit([[1, 0], [0, 1]], every=4)
    result = bl.simulate(stubborn, bandit, 8, 3)
    assert result.optimal.mean[2:].tolist() == [1, 1, 0, 0, 0, 0]
    assert result.regret.mean[2:].tolist() == [1, 1, 2, 3, 4, 5]


def test_either_of_two_best_arms_counts_as_optimal():
    result = bl.simulate(
        bl.EpsilonGreedy(1), bl.BernoulliBandit([0.5, 0.5, 0]), 1, 4000
    )
    bl.assert_near(result.optimal.at(1), 2 / 3)


def test_compared_policies_meet_the_same_problems_and_the_same_noise():
    drifting = bl.GaussianTestbed(drift=0.1)
    plays = (bl.steps(bl.EpsilonGreedy(e), drifting, 20, 5) for e in (0, 1))
    for greedy, uniform in zip(*plays, strict=True):
        np.testing.assert_array_equal(greedy.bandit.q, uniform.bandit.q)
        np.testing.assert_allclose(
            greedy.rewards + greedy.gaps, uniform.rewards + uniform.gaps
        )


def test_the_seed_decides_everything():
    a, b, c = (bl.simulate(POLICY, TESTBED, 9, 9, s).reward.mean for s in (1, 1, 2))
    assert (a == b).all()
    assert (a != c).all()


def test_steps_shows_the_runs_that_simulate_records():
    history = bl.simulate(POLICY, TESTBED, 9, 4, seed=5, record=True).history
    rewards = [step.rewards for step in bl.steps(POLICY, TESTBED, 9, 4, seed=5)]
    np.testing.assert_array_equal(history.rewards.T, rewards)


def test_under_delay_the_policy_learns_in_batches():
    learnt = [s.policy.N.sum() for s in bl.steps(POLICY, TESTBED, 8, delay=3)]
    assert learnt == [0, 0, 0, 3, 3, 3, 6, 6]


def test_a_propensity_is_recorded_before_its_reward_is_learnt():
    result = bl.simulate(POLICY, bl.BernoulliBandit([1, 1]), 2, 200, record=True)
    actions, chances = result.history.actions, result.history.propensities
    np.testing.assert_allclose(chances[:, 0], 0.5)
    repeated = actions[:, 0] == actions[:, 1]
    np.testing.assert_allclose(chances[:, 1], np.where(repeated, 0.9, 0.1))


def test_one_run_has_a_mean_but_no_standard_error():
    result = bl.simulate(POLICY, TESTBED, 5, n_runs=1)
    assert np.isfinite(result.reward.mean).all()
    assert np.isnan(result.reward.stderr).all()


def test_memory_does_not_grow_with_runs_times_steps():
    tracemalloc.start()
    bl.simulate(POLICY, TESTBED, 2000, 2000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 2000  # less than a byte a pull


def test_a_bandit_that_pays_nan_is_caught():
    class Broken(bl.GaussianBandit):
        def draw_rewards(self, means):
            return means * np.nan

    with pytest.raises(ValueError, match=r"rewards\[0\] must be a finite number"):
        bl.simulate(POLICY, Broken([1, 2]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_steps": 0}, "n_steps must be at least 1, not 0"),
        ({"n_runs": 10.5}, "n_runs must be a whole number, not 10.5"),
        ({"seed": None}, "seed must be a number, not None"),
        ({"delay": 0}, "delay must be at least 1, not 0"),
        ({"bandit": [0.1, 0.2]}, "bandit must be a bandit such as"),
        ({"n_steps": 1e9}, r"would need 192\.0 GB"),
        ({"n_runs": 1e6, "record": True}, "would need .* GB .* record=False"),
        ({"bandit": bl.GaussianTestbed(10**9)}, "would need .* GB"),
    ],
)
def test_a_bad_job_is_refused_at_once(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        bl.simulate(**{"policy": POLICY, "bandit": TESTBED, **settings})


def test_compare_explains_that_it_needs_labels():
    with pytest.raises(TypeError, match="dict of label: policy"):
        bl.compare([POLICY], TESTBED)


def test_history_explains_how_to_record():
    with pytest.raises(ValueError, match="record=True"):
        _ = bl.simulate(POLICY, TESTBED, 2, 2).history


def test_memory_limit_ignores_features_that_policy_does_not_use():
    bandit = bl.LinearBandit(n_arms=10, n_features=784)
    assert len(list(bl.steps(bl.EpsilonGreedy(0.1), bandit, 2, n_runs=100))) == 2
    with pytest.raises(ValueError, match="GB"):
        bl.steps(bl.LinUCB(), bandit, 2, n_runs=100)


@pytest.mark.parametrize("n_features", [0, 3])
def test_contexts_must_match_n_features(n_features):
    class Mismatched(bl.BernoulliBandit):
        def initial_means(self):
            self.n_features, self.contexts = n_features, np.ones((self.n_runs, 2))
            return self.probs

    with pytest.raises(
        ValueError, match=rf"contexts must have shape .*4, {n_features}"
    ):
        bl.simulate(bl.UCB(1), Mismatched([0.5]), 2, 4)

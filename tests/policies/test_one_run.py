import numpy as np
import pytest

import banditlib as bl


class PlainEpsilonGreedy:
    """Written without banditlib: it keeps every reward and averages them afresh."""

    def reset(self, n_arms, rng):
        self.rewards, self.rng = [[] for _ in range(n_arms)], rng

    def select(self, t):
        Q = [sum(r) / len(r) if r else 0.0 for r in self.rewards]
        explore = self.rng.random() < 0.2
        arms = [a for a in range(len(Q)) if explore or Q[a] == max(Q)]
        return arms[int(self.rng.random() * len(arms))]

    def update(self, arm, reward):
        self.rewards[arm].append(reward)


class Fixed(PlainEpsilonGreedy):
    def __init__(self, arm):
        self.arm = arm

    def select(self, t):
        return self.arm


def test_a_plain_loop_agrees_with_the_vectorised_policy():
    policies = {"plain": PlainEpsilonGreedy(), "built in": bl.EpsilonGreedy(0.2)}
    plain, built_in = bl.compare(policies, bl.GaussianTestbed(4), 60, 1500).values()
    bl.assert_near(bl.average(plain.final_regret - built_in.final_regret), 0)


def test_each_run_has_its_own_copy_and_the_original_is_untouched():
    policy = Fixed(np.int64(1))
    steps = list(bl.steps(policy, bl.GaussianTestbed(2), n_steps=3, n_runs=2))
    for run, player in enumerate(steps[-1].policy.copies):
        assert player.rewards == [[], [step.rewards[run] for step in steps]]
    assert vars(policy) == {"arm": 1}


@pytest.mark.parametrize("arm", [None, -1, 3, 1.0, np.array([1, 2]), "mug"])
def test_a_bad_arm_names_the_method_and_the_step(arm):
    with pytest.raises(ValueError, match=r"Fixed\.select .* 0 to 2, but at step 1"):
        bl.simulate(Fixed(arm), bl.GaussianTestbed(3), 5, 2)


def test_a_class_in_place_of_an_object_is_explained():
    with pytest.raises(TypeError, match=r"write PlainEpsilonGreedy\(\.\.\.\)"):
        bl.simulate(PlainEpsilonGreedy, bl.GaussianTestbed())


@pytest.mark.parametrize("method", ["reset", "select", "update"])
@pytest.mark.parametrize("broken", [None, lambda self: 0])
def test_a_missing_or_misshapen_method_is_named(method, broken):
    policy = type("Mine", (PlainEpsilonGreedy,), {method: broken})()
    with pytest.raises(TypeError, match=rf"needs a method {method}\(self, "):
        bl.simulate(policy, bl.GaussianTestbed())


class Contextual(PlainEpsilonGreedy):
    def select(self, t, context):
        return int(context[0] > 0)

    def update(self, arm, reward, context):
        self.rewards[arm].append((reward, *context))
        context[:] = np.nan  # a student's slip must not reach the bandit


@pytest.mark.parametrize("delay", [1, 3])
def test_each_reward_is_learnt_with_the_context_in_which_it_was_earned(delay):
    job = (Contextual(), bl.LinearBandit(2, 3), 6, 4)
    history = bl.simulate(*job, delay=delay, record=True).history
    np.testing.assert_array_equal(history.actions, history.contexts[:, :, 0] > 0)
    *_, last = bl.steps(*job, delay=delay)
    rows = np.dstack([history.rewards, history.contexts])
    for run, player in enumerate(last.policy.copies):
        for arm in range(2):
            expected = rows[run, history.actions[run] == arm].tolist()
            assert player.rewards[arm] == list(map(tuple, expected))


def test_each_run_keeps_its_own_lists_and_is_told_the_step():
    class Diary:
        def __init__(self):
            self.steps = []

        def reset(self, n_arms, rng):
            pass

        def select(self, t):
            self.steps.append(t)
            return 0

        def update(self, arm, reward):
            pass

    *_, last = bl.steps(Diary(), bl.BernoulliBandit([0.5]), n_steps=3, n_runs=2)
    assert [player.steps for player in last.policy.copies] == [[1, 2, 3]] * 2


def test_a_context_is_not_forced_on_a_policy_that_can_do_without():
    class Either:
        def reset(self, n_arms, rng):
            pass

        def select(self, t, context=None):
            return 1

        def update(self, arm, reward, context=None):
            pass

    result = bl.simulate(Either(), bl.BernoulliBandit([1, 0]), n_steps=4, n_runs=2)
    assert result.final_regret.tolist() == [4, 4]


@pytest.mark.parametrize(
    "select",
    [
        lambda self, t, context=None: int(context[0] > 0),
        lambda self, t, x=None: int(x[0] > 0),
        lambda self, t, *, context=None: int(context[0] > 0),
        lambda self, t, verbose=False, context=None: int(context[0] > 0) + verbose,
        lambda self, t, context, /: int(context[0] > 0),
    ],
)
def test_optional_context_is_passed(select):
    policy = type("Optional", (PlainEpsilonGreedy,), {"select": select})()
    history = bl.simulate(policy, bl.LinearBandit(2, 3), 6, 4, record=True).history
    np.testing.assert_array_equal(history.actions, history.contexts[:, :, 0] > 0)


def test_optional_context_is_passed_to_update():
    class Recording(PlainEpsilonGreedy):
        def update(self, arm, reward, context=None):
            self.context = context

    (step,) = bl.steps(Recording(), bl.LinearBandit(2, 3), n_steps=1)
    assert step.policy.copies[0].context.shape == (3,)


def test_policy_too_large_to_copy_is_rejected():
    policy = Fixed(0)
    policy.weights = np.ones(500_000)
    with pytest.raises(ValueError, match=r"2,000 copies of Fixed would need 8\.0 GB"):
        bl.simulate(policy, bl.BernoulliBandit([0.5]), 1, 2000)


def test_unrelated_optional_parameter_does_not_receive_context():
    class Exploring(PlainEpsilonGreedy):
        def select(self, t, epsilon=None):
            return int(epsilon is None)

    assert next(bl.steps(Exploring(), bl.LinearBandit(2, 1))).arms.tolist() == [1]

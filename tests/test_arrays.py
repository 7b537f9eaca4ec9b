import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats

from banditlib.arrays import FEW_RUNS, Cells, best_arms, sample_arms, table

SCORES = arrays(
    float,
    array_shapes(min_dims=2, max_dims=2, max_side=9),
    elements=st.sampled_from([-np.inf, 0, 1, np.inf]),
)


@given(SCORES)
def test_the_chosen_arm_has_the_highest_score(scores):
    arms = best_arms(scores, np.random.default_rng(0))
    np.testing.assert_array_equal(Cells(arms).get(scores), scores.max(axis=1))


@pytest.mark.parametrize("n_arms", [3, 255, 256, 257, 600])
@pytest.mark.parametrize("tied", [slice(None), slice(-1, None), slice(0, None, 2)])
def test_ties_are_uniform_where_one_byte_would_overflow(n_arms, tied):
    scores = table(6000, n_arms)
    scores[:, tied] = 1
    arms = best_arms(scores, np.random.default_rng(0))
    counts = np.bincount(arms, minlength=n_arms)[tied]
    assert counts.sum() == 6000
    assert len(counts) == 1 or stats.chisquare(counts).pvalue > 1e-6


@given(SCORES)
def test_a_run_gets_the_same_arm_among_few_runs_or_many(scores):
    many = np.tile(scores, (FEW_RUNS, 1))
    few, among_many = (best_arms(s, np.random.default_rng(0)) for s in (scores, many))
    np.testing.assert_array_equal(few, among_many[: len(few)])


@pytest.mark.parametrize("other_run", [[1, 2], [1, 1]])
def test_a_missing_score_is_refused(other_run):
    with pytest.raises(ValueError, match="NaN"):
        best_arms(np.array([other_run, [np.nan, 0]]), np.random.default_rng(0))


def test_a_write_that_would_be_lost_is_refused():
    with pytest.raises(ValueError, match="table"):
        Cells(np.array([0, 1])).set(np.zeros((2, 3)), 1.0)


@pytest.mark.parametrize("n_runs", [100, 4000])
def test_arms_are_sampled_in_proportion_and_never_at_probability_zero(n_runs):
    chances, rng = table(n_runs, 5, [0, 0.2, 0, 0.8, 0]), np.random.default_rng(0)
    arms = np.concatenate([sample_arms(chances, rng) for _ in range(4000 // n_runs)])
    assert set(arms) == {1, 3}
    assert stats.binomtest((arms == 1).sum(), 4000, 0.2).pvalue > 1e-6

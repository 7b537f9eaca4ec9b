"""Tables with a row for each run and a column for each arm.

A simulation advances all its runs together, so a policy's estimates are a table and
its choice is a vector of arms. The tricks that make this fast live here, which leaves
each policy free to read like its equation.
"""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

FEW_RUNS = 200  # below this, the cost of a call outweighs that of its arithmetic

# On Linux, the allocator hands freed tables back to the system and pays to fetch them
# again at the next step, until it has seen one large array freed. This one is never
# touched, so it costs nothing, and it doubles the speed of KL-UCB.
np.empty(2**21)


def table(n_runs: int, n_arms: int, fill: ArrayLike = 0.0) -> Floats:
    """Return a table of shape (n_runs, n_arms).

    It is stored column by column, so that a maximum over arms compares a few long
    vectors rather than thousands of short ones.
    """
    return np.full((n_runs, n_arms), fill, dtype=float, order="F")


def normal_table(n_runs: int, n_arms: int, rng: Generator) -> Floats:
    """Return a table of independent N(0, 1) draws."""
    return rng.standard_normal((n_arms, n_runs)).T


class Cells:
    """One cell in each row of a table: the arm that the row's run pulled.

    >>> Q, pulled = table(2, 3), Cells(np.array([2, 0]))
    >>> pulled.set(Q, pulled.get(Q) + [5, 7])
    >>> Q.tolist()
    [[0.0, 0.0, 5.0], [7.0, 0.0, 0.0]]
    """

    def __init__(self, arms: Ints) -> None:
        # One flat index is several times faster than Q[runs, arms].
        n_runs, runs = _runs(len(arms))
        self.index = arms * n_runs + runs

    def get(self, values: Floats) -> Floats:
        """Return values[run, arm] for every run."""
        return values.ravel("F").take(self.index)

    def set(self, values: Floats, new: Floats | float) -> None:
        """Assign values[run, arm] = new[run] for every run."""
        if not values.flags.f_contiguous:  # ravel would write to a copy
            raise ValueError("values must be an array made by table()")
        values.ravel("F")[self.index] = new


def cell_sums(
    values: Floats, rows: Ints, columns: Ints, shape: tuple[int, ...]
) -> Floats:
    """Return a table in which each value has been added to its row and column.

    >>> rows, columns = np.array([0, 1, 0]), np.array([2, 0, 2])
    >>> cell_sums(np.array([1.0, 2.0, 4.0]), rows, columns, (2, 3)).tolist()
    [[0.0, 0.0, 5.0], [2.0, 0.0, 0.0]]
    """
    n_rows, n_columns = shape
    # As in `Cells`, one index is several times faster than np.add.at with two.
    sums = np.bincount(columns * n_rows + rows, values, n_rows * n_columns)
    return sums.astype(float, copy=False).reshape(shape, order="F")


def best_arms(scores: Floats, rng: Generator) -> Ints:
    """Return the arm with the highest score in each run, breaking ties uniformly.

    `np.argmax` would give every tie to the first arm.
    """
    n_runs, n_arms = scores.shape
    by_arm = np.ascontiguousarray(scores.T)  # for a table, this copies nothing
    # Nothing is less than NaN, so a run with a NaN looks tied, and is refused below.
    top = np.maximum.reduce(by_arm)
    is_best = ~(by_arm < top)
    if n_runs < FEW_RUNS:
        arms = is_best.argmax(axis=0)
    else:  # summing one-byte labels is several times faster
        labels = _arm_labels(n_runs, n_arms) * is_best.view(np.uint8)
        arms = np.add.reduce(labels, dtype=labels.dtype).astype(np.intp)
    if np.count_nonzero(is_best) > n_runs:
        n_best = np.add.reduce(is_best.view(np.uint8), dtype=np.min_scalar_type(n_arms))
        (tied,) = (n_best > 1).nonzero()
        if np.isnan(top).any():
            raise ValueError("scores must not be NaN")
        n_tied = n_best[tied].astype(np.intp)
        candidates = np.flatnonzero(is_best.T[tied])  # best arms, run after run
        first = n_tied.cumsum() - n_tied
        chosen = first + uniform_integers(n_tied, tied.size, rng)
        arms[tied] = candidates[chosen] % n_arms
    return arms


def sample_arms(probabilities: Floats, rng: Generator) -> Ints:
    """Draw an arm for each run from its row of probabilities."""
    cumulative = probabilities.copy(order="F")
    if len(cumulative) < FEW_RUNS:
        cumulative.cumsum(axis=1, out=cumulative)
    else:  # with many runs, adding whole columns is several times faster
        for before, column in pairwise(cumulative.T):
            column += before
    # Scaling by the total keeps rounding from picking an arm whose probability is 0.
    point = rng.random(len(cumulative)) * cumulative[:, -1]
    return (cumulative <= point[:, None]).sum(axis=1)


def uniform_integers(n: int | Ints, size: int, rng: Generator) -> Ints:
    """Draw uniformly from 0, ..., n − 1, without the start-up cost of rng.integers."""
    return (rng.random(size) * n).astype(np.intp)


@lru_cache(maxsize=16)
def _runs(n_runs: int) -> tuple[Ints, Ints]:
    """Return n_runs as an array, which saves converting it, and each run's number."""
    return np.array(n_runs), np.arange(n_runs)


@lru_cache(maxsize=4)
def _arm_labels(n_runs: int, n_arms: int) -> NDArray[np.integer]:
    return np.arange(n_arms, dtype=np.min_scalar_type(n_arms))[:, None].repeat(
        n_runs, 1
    )

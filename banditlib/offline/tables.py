"""A target policy or a reward model, tabulated on the rows and actions of a log."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from banditlib.arrays import Floats, Ints
from banditlib.offline import columns
from banditlib.offline.labels import find_indices
from banditlib.offline.logs import Log
from banditlib.offline.provenance import TrainingSet

CHUNK_CELLS = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A number for each row of `log` and each action, with repeats stored once.

    Row i of the log has `values[rows[i]]`, whose columns belong to `labels`.
    """

    log: Log
    values: Floats
    rows: Ints
    labels: Sequence[Hashable]
    training_sets: frozenset[TrainingSet] = frozenset()

    def at_logged_actions(self) -> Floats:
        """Return each row's number for the action it logged; 0 if that has none."""
        return self.get_values(self.log.labels, self.log.actions)

    def get_values(self, labels: Sequence[Hashable], indices: Ints) -> Floats:
        """Return row i's number for `labels[indices[i]]`; 0 if that has none."""
        if self.labels == labels:
            return self._take_columns(indices)
        used, indices = columns.renumber(indices)
        j = find_indices([labels[a] for a in used.tolist()], self.labels)[indices]
        return np.where(j >= 0, self._take_columns(j), 0.0)

    def compute_means(self) -> Floats:
        """Return the mean over impressions of each column."""
        totals = np.bincount(self.rows, self.log.row_weights, len(self.values))
        return totals @ self.values / totals.sum()

    def compute_maxima(self) -> Floats:
        """Return the maximum of each column."""
        return self.values.max(axis=0)

    def _take_columns(self, j: Ints) -> Floats:
        if len(self.values) == 1:  # one index is several times faster than two
            return self.values[0].take(j)
        return self.values[self.rows, j]

    def __repr__(self) -> str:
        return f"<Table: {len(self.rows):,} rows, {len(self.labels):,} actions>"


class ChoiceTable(Table):
    """A deterministic target: row i gives probability 1 to `labels[rows[i]]`.

    `values` would be an identity matrix, and is not stored.
    """

    def compute_means(self) -> Floats:
        totals = np.bincount(self.rows, self.log.row_weights, len(self.labels))
        return totals / totals.sum()

    def compute_maxima(self) -> Floats:
        return np.sign(self.compute_means())

    def _take_columns(self, j: Ints) -> Floats:
        return (self.rows == j).astype(float)


def expected_predictions(target: Table, predicted: Table) -> Floats:
    """Return Σ_a π(a | x) Q(x, a) for every row."""
    is_absent = find_indices(target.labels, predicted.labels) < 0
    if is_absent.any():
        is_needed = is_absent & (target.compute_maxima() > 0)
        if missing := list(compress(target.labels, is_needed)):
            raise ValueError(f"predicted has no value for the actions {missing!r:.80}")
    width = len(predicted.labels)
    if isinstance(predicted.labels, range) and width > max(
        target.log.n_actions, len(target.labels)
    ):  # most likely a prediction for each row, which must not pass for one per action
        raise ValueError(
            f"predicted has {width} actions and target has {len(target.labels)}; "
            "it needs a value for each action, not for each row"
        )
    return _reduce_actions(target, predicted, lambda p, Q: np.einsum("xa,xa->x", p, Q))


def compute_total_variation(first: Table, second: Table) -> Floats:
    """Return 1 − Σ_a min(π₁(a | x), π₂(a | x)) for every row."""
    if isinstance(second, ChoiceTable):
        first, second = second, first
    return 1 - _reduce_actions(first, second, lambda p, q: np.minimum(p, q).sum(axis=1))


def _reduce_actions(
    target: Table, other: Table, reduce: Callable[[Floats, Floats], Floats]
) -> Floats:
    """Apply `reduce` to the columns that two tables share, row by row."""
    if isinstance(target, ChoiceTable):  # both reductions select one entry of `other`
        return other.get_values(target.labels, target.rows)
    j = find_indices(target.labels, other.labels)
    shared = slice(None) if (j >= 0).all() else j >= 0
    n = len(other.values)
    pairs, indices = columns.renumber(target.rows * n + other.rows)
    results = []
    # A few rows at a time, so that no (n_rows, n_actions) array is ever built.
    for chunk in np.array_split(pairs, 1 + len(pairs) * len(j) // CHUNK_CELLS):
        pi = target.values.take(chunk // n, axis=0)[:, shared]
        results.append(reduce(pi, other.values.take(chunk % n, axis=0)[:, j[shared]]))
    return np.concatenate(results)[indices]

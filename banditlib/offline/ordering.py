"""An order for a log's rows, features and actions that depends only on its contents.

A random split or a local search gives a different answer when its input is reordered.
Sorting the input in this way first removes that dependence.
"""

from typing import NamedTuple

import numpy as np

from banditlib.offline.hashing import (
    Hashes,
    hash_columns,
    hash_unordered_rows,
    mix_bits,
)
from banditlib.offline.logs import Log


class SortKeys(NamedTuple):
    """A key for each row, feature and action. Sorting by them gives the order."""

    rows: Hashes
    features: Hashes
    actions: Hashes


def compute_sort_keys(log: Log) -> SortKeys:
    """Return keys that are unchanged by reordering, relabelling or shifting rewards.

    Each key sums the hashes of what its row, feature or action occurs with, and a sum
    does not depend on the order of its terms.
    """
    x, context_ids = log.distinct_contexts, log.context_ids
    reward_ranks = np.unique(log.rewards, return_inverse=True)[1]
    row_weights = 1 if log.row_weights is None else log.row_weights
    rows = hash_columns(
        hash_unordered_rows(x)[context_ids], reward_ranks, log.propensities, row_weights
    )
    actions = np.zeros(log.n_actions, np.uint64)
    np.add.at(actions, log.actions, rows)
    rows = hash_columns(rows, actions[log.actions])

    context_totals, contexts = np.zeros((2, len(x)), np.uint64)
    np.add.at(context_totals, context_ids, rows)
    features = np.zeros(x.shape[1], np.uint64)
    for j, column in enumerate(x.T):
        hashes = hash_columns(column)
        features[j] = (hashes * context_totals).sum()
        contexts += mix_bits(hashes + features[j])
    rows = hash_columns(rows, contexts[context_ids])
    np.add.at(actions, log.actions, rows)
    return SortKeys(rows, features, actions)

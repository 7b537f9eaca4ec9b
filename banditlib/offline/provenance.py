"""Recognise the rows that a model was fitted on, when they occur in another log."""

import hashlib
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from banditlib.arrays import Floats, Ints
from banditlib.offline.columns import Column, renumber
from banditlib.offline.e_values import is_rejected, mix_bets
from banditlib.offline.hashing import Hashes, hash_columns, hash_rows
from banditlib.offline.labels import find_indices, format_label

if TYPE_CHECKING:
    from banditlib.offline.logs import Log

SAMPLE_SIZE = 2000


@dataclass(eq=False)
class Source:
    """The rows from which a log, and every selection from it, was made."""

    actions: Ints
    rewards: Floats
    propensities: Floats
    index: Column | None
    counts: Ints | None = None

    @cached_property
    def digest(self) -> str:
        """A hash that is the same whenever the same rows are read again."""
        repeats = self.actions[1:] == self.actions[:-1]  # whatever the labels' order
        digest = hashlib.sha256()
        for column in (repeats, self.rewards, self.propensities, self.counts):
            digest.update(b"" if column is None else column.data)
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A record of which rows a model was fitted on.

    It identifies them by their indices in their source and, in case they are read again
    from another file, by hashes of evenly spaced rows with distinct contexts.
    """

    source_digest: str
    row_bits: NDArray[np.uint8]
    count_splits: tuple[str, ...]
    feature_names: tuple[str, ...] | None
    context_hashes: Hashes  # sorted; these three have an entry for each sampled row
    outcome_hashes: Hashes
    propensities: Floats

    @classmethod
    def from_log(cls, log: Log) -> TrainingSet:
        """Record every row of `log`."""
        rows = np.arange(0, len(log), 1 + len(log) // (SAMPLE_SIZE + 1))
        hashes = hash_rows(log.distinct_contexts[log.context_ids[rows]])
        sampled, first_rows, n_rows = np.unique(
            hashes, return_index=True, return_counts=True
        )
        sampled, rows = sampled[n_rows == 1], rows[first_rows[n_rows == 1]]
        return cls(
            log.source.digest,
            _pack_rows(log),
            log.count_splits,
            log.feature_names,
            sampled,
            _hash_outcomes(log, rows),
            log.propensities[rows],
        )

    def overlaps(self, log: Log) -> bool:
        """Return whether `log` contains some of the training rows."""
        if log.source.digest != self.source_digest:
            return self._matches_sample(log)
        # The two parts of a split share a counted row, but none of its impressions.
        for own, other in zip(self.count_splits, log.count_splits, strict=False):
            if own != other and own[:-1] == other[:-1]:
                return False
        return bool((self.row_bits & _pack_rows(log)).any())

    def _matches_sample(self, log: Log) -> bool:
        """Test whether rows with a sampled context repeat its outcome too often.

        A new row repeats the action with a probability of at most the propensity.
        """
        if not self.context_hashes.size:
            return False
        x = log.distinct_contexts
        if self.feature_names and log.feature_names not in (None, self.feature_names):
            x = x[:, find_indices(self.feature_names, log.feature_names or ())]
        hashes = hash_rows(x)[log.context_ids]
        rows, sample_indices = _find_rows(hashes, self.context_hashes)
        if not rows.size:
            return False
        matches = _hash_outcomes(log, rows) == self.outcome_hashes[sample_indices]
        found, groups = renumber(sample_indices)
        z = (
            np.bincount(groups, matches)
            / np.bincount(groups)
            / self.propensities[found]
        )
        return is_rejected(mix_bets(lambda bet: np.log1p(bet * (z - 1)).sum(), len(z)))


def _pack_rows(log: Log) -> NDArray[np.uint8]:
    """Return a bit for each row of the log's source, set if the log has that row."""
    is_present = np.zeros(len(log.source.actions), dtype=bool)
    is_present[log.source_rows] = True
    return np.packbits(is_present)


def _find_rows(hashes: Hashes, sampled: Hashes) -> tuple[Ints, Ints]:
    """Return the rows whose hash is in the sorted `sampled`, and its index there."""
    indices = np.searchsorted(sampled[:-1], hashes)
    (rows,) = np.nonzero(sampled[indices] == hashes)
    return rows, indices[rows]


def _hash_outcomes(log: Log, rows: Ints) -> Hashes:
    actions, indices = np.unique(log.actions[rows], return_inverse=True)
    texts = (format_label(log.labels[a]) for a in actions.tolist())
    labels = [zlib.crc32(text.encode()) for text in texts]
    outcomes = np.array(labels)[indices], log.rewards[rows], log.propensities[rows]
    return hash_columns(*outcomes)

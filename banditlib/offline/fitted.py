"""What everything fitted on a log has in common: labels, feature names and choices."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from banditlib import checks
from banditlib.arrays import Floats, Ints, sample_arms
from banditlib.offline.frames import read_features
from banditlib.offline.labels import label_array
from banditlib.offline.logs import Log
from banditlib.offline.provenance import TrainingSet
from banditlib.rules.greedy import greedy_probabilities

CHUNK_CELLS = 1_000_000


class Fitted:
    """A model or policy that remembers the log from which it was learnt.

    - `action_labels`: the label of each column of its output.
    - `feature_names`: the features that it reads, or None if they had no names.
    """

    action_labels: Sequence[Hashable] | None = None
    feature_names: tuple[str, ...] | None = None
    training_sets: frozenset[TrainingSet] = frozenset()
    n_features: int
    n_actions: Any
    unlogged_actions: tuple[int, ...] = ()  # those that its policy must not choose

    def demote_unlogged(self, scores: Floats) -> Floats:
        """Lower the scores of `unlogged_actions`, in place, below all the others."""
        if self.unlogged_actions:
            lowest = scores.min(axis=-1, keepdims=True)
            scores[..., self.unlogged_actions] = lowest - np.abs(lowest) - 1
        return scores

    def _record_log(self, log: Log, n_actions: int, excludes_unlogged: bool) -> None:
        is_unlogged = np.bincount(log.actions, minlength=n_actions) == 0
        self.unlogged_actions = tuple(
            np.flatnonzero(is_unlogged & excludes_unlogged).tolist()
        )
        is_numbered = isinstance(log.labels, range)
        self.action_labels = tuple(range(n_actions) if is_numbered else log.labels)
        self.feature_names = log.feature_names
        self.training_sets = frozenset([TrainingSet.from_log(log)])
        self.n_features, self.n_actions = log.distinct_contexts.shape[1], n_actions

    def _read_contexts(self, contexts: Any, n_tables: int = 3) -> Floats:
        """Return aligned contexts, if `n_tables` of predictions fit in memory."""
        x, _ = read_features(contexts, self.feature_names, self.n_features)
        n_bytes = 8 * len(x) * self.n_actions * n_tables
        checks.fits_in_memory("predicting", n_bytes, "use fewer contexts at a time")
        return x

    def _attach_labels(self, values: Floats) -> Floats:
        return label_array(
            values, action_labels=self.action_labels, training_sets=self.training_sets
        )


class LearntPolicy(Fitted, ABC):
    """A function from contexts to probabilities, with a column for each action.

    Contexts may be an array, or a frame or row whose features are matched by name.
    """

    @abstractmethod
    def __call__(self, contexts: Any = None) -> Floats:
        """Return the probability of each action in each context."""

    def choose_actions(
        self, contexts: Any = None, seed: int | np.random.Generator | None = None
    ) -> Any:
        """Return the label of the action for one row, or an array of them for a frame.

        Each is drawn from the policy's probabilities, so the deployed policy is the one
        that was evaluated. `seed` makes the draws reproducible.
        """
        x, is_one_row = read_features(contexts, self.feature_names, self.n_features)
        rng = np.random.default_rng(seed)
        chunks = np.array_split(
            x, min(len(x), 1 + len(x) * self.n_actions // CHUNK_CELLS)
        )
        actions = [sample_arms(np.asarray(self(chunk)), rng) for chunk in chunks]
        labels = self.action_labels or range(self.n_actions)
        if is_one_row:
            return labels[actions[0][0]]
        choices = np.array(labels, object if isinstance(labels[0], str) else None)
        return label_array(
            choices[np.concatenate(actions)], training_sets=self.training_sets
        )


class GreedyPolicy(LearntPolicy):
    """Choose the action with a reward model's highest score; ties share equally."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.action_labels, self.n_actions = model.action_labels, model.n_actions
        self.feature_names, self.n_features = model.feature_names, model.n_features
        self.training_sets = model.training_sets

    def __call__(self, contexts: Any = None) -> Floats:
        scores = self.compute_scores(contexts)
        return greedy_probabilities(scores, self.model.tie_tolerance)

    def compute_scores(self, contexts: Any) -> Floats:
        """Return the score of each action in each context."""
        return self.model.demote_unlogged(self.model.mean(contexts))


def compute_tie_tolerance(rewards: Floats) -> float:
    """Return the difference in predictions that rounding alone could cause."""
    return float(1e-10 * np.ptp(rewards) + 1e-14 * np.abs(rewards).max())


def group_rows_by_action(log: Log, n_actions: int) -> list[Ints]:
    """Return the indices of each action's rows."""
    # NumPy sorts short integers in a single pass.
    order = log.actions.astype(np.min_scalar_type(n_actions)).argsort(kind="stable")
    return np.split(order, np.bincount(log.actions, minlength=n_actions).cumsum()[:-1])

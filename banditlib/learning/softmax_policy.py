"""A softmax policy, and the gradient of an objective on a log (chapter 17)."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Floats, cell_sums
from banditlib.offline.fitted import LearntPolicy
from banditlib.offline.frames import read_features
from banditlib.offline.labels import normalize_label
from banditlib.offline.logs import Log
from banditlib.rules.softmax import softmax

Objective = Callable[..., tuple[float, Floats]]


class SoftmaxPolicy(LearntPolicy):
    """π(a | x) ∝ exp(θₐᵀx + bₐ), where `theta` has shape (n_actions, n_features).

    b is `intercept`, by default 0. No context at all counts as the one feature 1.

    >>> SoftmaxPolicy(np.log([[1.0], [3.0]]))([[1.0], [0.0]]).round(2).tolist()
    [[0.25, 0.75], [0.5, 0.5]]
    """

    def __init__(
        self,
        theta: ArrayLike,
        action_labels: Sequence[Hashable] | None = None,
        *,
        intercept: ArrayLike | None = None,
        feature_names: Sequence[str] | None = None,
    ) -> None:
        self.theta = checks.numbers("theta", theta, ndim=2)
        self.n_actions, self.n_features = self.theta.shape
        intercept = np.zeros(self.n_actions) if intercept is None else intercept
        self.intercept = checks.numbers("intercept", intercept, ndim=1)
        if action_labels is not None:
            self.action_labels = tuple(map(normalize_label, action_labels))
        self.feature_names = None if feature_names is None else tuple(feature_names)
        if self.feature_names == () and self.n_features == 1:
            self.n_features = 0
        for name, length in [
            ("intercept", self.n_actions),
            ("action_labels", self.n_actions),
            ("feature_names", self.n_features),
        ]:
            if (value := getattr(self, name)) is not None and len(value) != length:
                raise ValueError(
                    f"{name} must have {length} entries for theta of shape "
                    f"{self.theta.shape}, not {len(value)}"
                )

    def __call__(self, contexts: Any = None) -> Floats:
        n_features = self.n_features
        is_empty = contexts is None or getattr(contexts, "shape", ())[1:] == (0,)
        if is_empty and n_features == 1 and self.feature_names is None:
            n_features = 0
        x, is_one_row = read_features(contexts, self.feature_names, n_features)
        logits = (self.theta @ ensure_features(x).T).T  # stored as a table, for speed
        pi = softmax(logits + self.intercept)
        return self._attach_labels(pi[0] if is_one_row else pi)

    def __repr__(self) -> str:
        return (
            f"<SoftmaxPolicy: {self.n_actions:,} actions, {self.n_features:,} features>"
        )


def value_and_gradient(
    theta: Floats, log: Log, objective: Objective
) -> tuple[float, Floats]:
    """Return J and ∂J/∂θₐ = Σᵢ (∂J/∂log wᵢ) ([Aᵢ = a] − π(a | xᵢ)) xᵢ."""
    x = ensure_features(log.distinct_contexts)
    pi = softmax((theta @ x.T).T)
    chosen = np.maximum(pi[log.context_ids, log.actions], 1e-300)  # never log 0
    value, slopes = call_objective(objective, chosen / log.propensities, log)
    # Rows that share a context and an action are summed first.
    by_action = cell_sums(slopes, log.context_ids, log.actions, pi.shape)
    dJ_dlogits = by_action - pi * by_action.sum(axis=1, keepdims=True)
    return value, dJ_dlogits.T @ x


def call_objective(objective: Objective, w: Floats, log: Log) -> tuple[float, Floats]:
    """Call `objective` on `w` and on copies of the log's rewards and row weights."""
    if log.row_weights is None:
        return objective(w, log.rewards.copy())
    return objective(w, log.rewards.copy(), row_weights=log.row_weights.copy())


def ensure_features(x: Floats) -> Floats:
    """Return `x`, or the one feature 1 if it has no features."""
    return x if x.shape[1] else np.ones((len(x), 1))

"""A reward model made from any estimator with scikit-learn's interface."""

import copy
from typing import Any

import numpy as np

from banditlib.arrays import Floats
from banditlib.offline.fitted import (
    Fitted,
    GreedyPolicy,
    compute_tie_tolerance,
    group_rows_by_action,
)
from banditlib.offline.functions import is_estimator, to_estimator_input
from banditlib.offline.logs import Log, require_log


class RewardRegressor(Fitted):
    """One copy of `estimator` for each action, fitted on the rows where it was logged.

    A classifier's prediction is the mean of its classes under `predict_proba`. An
    action whose rewards are all equal is predicted to earn that reward, and one never
    logged the lowest in the log. Counts and sampling weights become `sample_weight`.
    """

    def __init__(self, estimator: Any) -> None:
        if not is_estimator(estimator):
            raise TypeError(
                f"estimator must have fit and predict methods, not {estimator!r:.80}"
            )
        self.estimator = estimator
        self._models: list[Any] = []  # an estimator or a constant for each action

    def fit(self, log: Log) -> RewardRegressor:
        """Forget any earlier fit, learn from the log, and return this model."""
        require_log(log)
        if not log.distinct_contexts.size:
            raise ValueError(
                "log must have contexts; without them, use bl.mean_rewards"
            )
        models, weights, lowest = [], log.row_weights, float(log.rewards.min())
        for rows in group_rows_by_action(log, log.n_actions):
            rewards = log.rewards[rows]
            if not rows.size or np.ptp(rewards) == 0:
                models.append(float(rewards[0]) if rows.size else lowest)
                continue
            x = log.distinct_contexts[log.context_ids[rows]]
            model = self._clone_estimator()
            # A pipeline takes its last step's options under that step's name.
            prefix = f"{model.steps[-1][0]}__" if hasattr(model, "steps") else ""
            options = (
                {} if weights is None else {f"{prefix}sample_weight": weights[rows]}
            )
            model.fit(to_estimator_input(x, log.feature_names), rewards, **options)
            models.append(model)
        self._models, self.tie_tolerance = models, compute_tie_tolerance(log.rewards)
        self._record_log(log, log.n_actions, excludes_unlogged=True)
        return self

    def mean(self, contexts: Any) -> Floats:
        """Return the expected rewards, shape (n_rows, n_actions)."""
        self._require_fitted()
        x = self._read_contexts(contexts)
        means = np.empty((len(x), self.n_actions))
        for a, model in enumerate(self._models):
            if isinstance(model, float):
                means[:, a] = model
                continue
            features = to_estimator_input(x, self.feature_names)
            if hasattr(model, "predict_proba"):
                means[:, a] = model.predict_proba(features) @ model.classes_
            else:
                means[:, a] = np.ravel(model.predict(features))
        return self._attach_labels(means)

    def policy(self) -> GreedyPolicy:
        """Return the policy that picks the largest prediction of the present fit."""
        self._require_fitted()
        return GreedyPolicy(copy.copy(self))

    def __repr__(self) -> str:
        return f"RewardRegressor({self.estimator!r})"

    def _clone_estimator(self) -> Any:
        if hasattr(self.estimator, "__sklearn_clone__"):
            return self.estimator.__sklearn_clone__()
        return copy.deepcopy(self.estimator)

    def _require_fitted(self) -> None:
        if not self._models:
            raise ValueError("this model has not been fitted; call fit(log) first")

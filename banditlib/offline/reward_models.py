"""A reward model that knows what it does not know, and its policy (chapter 16)."""

import copy
from typing import Any

import numpy as np

from banditlib import checks
from banditlib.arrays import Floats
from banditlib.offline.fitted import Fitted, GreedyPolicy, compute_tie_tolerance
from banditlib.offline.logs import Log, require_log
from banditlib.offline.ridge_fit import fit_ridges
from banditlib.rules.ridge import RidgePosterior, predictive_widths


class BayesianRidge(Fitted):
    """One ridge regression for each action, on the rows where it was logged.

    - `n_actions`: by default, that of the log. Propensities are not used.
    - `intercept`: fit an intercept that is not penalised, as scikit-learn does. An
      action never logged is then predicted to earn the lowest reward in the log, and
      only an optimistic policy chooses it. With False the model is chapter 16's xᵀθ,
      which shrinks every prediction towards 0.
    - `noise_sd`: the standard deviation of a reward. With None, `fit` sets it to the
      root of the residual sum of squares over the effective degrees of freedom, and
      estimates `action_noise_sd` from each action's own rows. An action with fewer than
      20 degrees of freedom takes the rest from `noise_sd`, if that is larger.
    - `pool_noise`: use the one estimate `noise_sd` for every action.

    >>> log = Log([0, 0, 0, 0, 1], [1, 1, 1, 1, 1.5], [0.5] * 5)
    >>> model = BayesianRidge(noise_sd=1.0).fit(log)
    >>> np.round(model.predict(), 2).tolist()
    [[[1.0, 1.5]], [[0.5, 1.0]]]
    >>> model.policy(pessimism=2.0)().tolist()
    [[1.0, 0.0]]
    """

    def __init__(
        self,
        n_actions: int | None = None,
        ridge: float = 1.0,
        noise_sd: float | None = None,
        *,
        intercept: bool = True,
        pool_noise: bool = False,
    ) -> None:
        if n_actions is not None:
            n_actions = checks.whole_number("n_actions", n_actions)
        self.n_actions = self._given_n_actions = n_actions
        self.ridge = checks.number("ridge", ridge, above=0)
        self._estimates_noise = noise_sd is None
        self.noise_sd = np.nan  # until it is given or estimated
        if noise_sd is not None:
            self.noise_sd = checks.number("noise_sd", noise_sd, low=0)
        self.intercept = checks.flag("intercept", intercept)
        self.pool_noise = checks.flag("pool_noise", pool_noise)
        self._posterior: RidgePosterior | None = None

    def fit(self, log: Log) -> BayesianRidge:
        """Forget any earlier fit, learn from the log, and return this model."""
        n_actions, ridges = self._count_actions(log), np.array([self.ridge])
        fit = fit_ridges(log, n_actions, ridges, self.intercept, self.pool_noise)
        self._posterior = RidgePosterior(fit.theta[:, 0], fit.axes)
        self.action_noise_sd = np.full(n_actions, self.noise_sd)
        if self._estimates_noise:
            self.noise_sd = float(fit.noise_sd[0])
            self.action_noise_sd = fit.action_noise_sd[:, 0]
        self.tie_tolerance = compute_tie_tolerance(log.rewards) * self.intercept
        self._record_log(log, n_actions, excludes_unlogged=self.intercept)
        return self

    @property
    def posterior(self) -> RidgePosterior:
        """Each action's `theta` and `A_inv`, along the first axis.

        With an intercept, they are for the features followed by a constant 1.
        """
        if self._posterior is None:
            raise ValueError("this model has not been fitted; call fit(log) first")
        return self._posterior

    def mean(self, contexts: Any = None) -> Floats:
        """Return xᵀθ, shape (n_rows, n_actions). Pass `model.mean` as `predicted`."""
        theta = self.posterior.theta
        means = self._read_contexts(contexts) @ theta[:, : self.n_features].T
        if self.intercept:
            means += theta[:, -1]
        return self._attach_labels(means)

    def sd(self, contexts: Any = None) -> Floats:
        """Return each action's noise × √(xᵀA⁻¹x), shape (n_rows, n_actions)."""
        theta, root = self.posterior
        x = self._read_contexts(contexts)
        widths = np.empty((len(x), self.n_actions))
        step = 1 + 1_000_000 // theta.size  # rows at a time, for memory
        for start in range(0, len(x), step):
            rows = slice(start, start + step)
            chunk = append_constant(x[rows]) if self.intercept else x[rows]
            widths[rows] = predictive_widths(root, chunk).T
        widths *= self.action_noise_sd
        return self._attach_labels(widths)

    def predict(self, contexts: Any = None) -> tuple[Floats, Floats]:
        """Return the posterior mean and standard deviation of each expected reward."""
        return self.mean(contexts), self.sd(contexts)

    def lower_bound(self, contexts: Any = None, pessimism: float = 1.0) -> Floats:
        """Return mean − pessimism × sd. A negative pessimism is optimism."""
        pessimism = checks.number("pessimism", pessimism)
        bound = self.mean(contexts)
        if pessimism:  # the sd costs n_features times as much as the mean
            bound -= pessimism * self.sd(contexts)
        return bound

    def policy(self, pessimism: float = 1.0) -> PessimisticPolicy:
        """Return the policy that picks the largest lower bound of the present fit."""
        theta, root = self.posterior
        model = copy.copy(self)
        model._posterior = RidgePosterior(theta.copy(), root.copy())
        model.action_noise_sd = self.action_noise_sd.copy()
        return PessimisticPolicy(model, pessimism)

    def __repr__(self) -> str:
        noise_sd = None if self._estimates_noise else self.noise_sd
        return (
            f"BayesianRidge({self._given_n_actions}, ridge={self.ridge}, {noise_sd=}, "
            f"intercept={self.intercept}, pool_noise={self.pool_noise})"
        )

    def _count_actions(self, log: Log) -> int:
        require_log(log)
        n_actions = self._given_n_actions or log.n_actions
        is_fixed = log.knows_all_actions or not isinstance(log.labels, range)
        if n_actions < log.n_actions or (is_fixed and n_actions > log.n_actions):
            raise ValueError(
                f"the model has n_actions={n_actions} and the log has "
                f"{log.n_actions} actions; they must agree"
            )
        return n_actions


class PessimisticPolicy(GreedyPolicy):
    """Choose the action with the largest `model.lower_bound`; ties share equally."""

    def __init__(self, model: BayesianRidge, pessimism: float) -> None:
        super().__init__(model)
        self.pessimism = checks.number("pessimism", pessimism)

    def compute_scores(self, contexts: Any) -> Floats:
        scores = self.model.lower_bound(contexts, self.pessimism)
        return scores if self.pessimism < 0 else self.model.demote_unlogged(scores)

    def __repr__(self) -> str:
        return f"PessimisticPolicy(model={self.model!r}, pessimism={self.pessimism})"


def append_constant(x: Floats) -> Floats:
    """Return `x` with a last column of ones."""
    return np.column_stack([x, np.ones(len(x))])

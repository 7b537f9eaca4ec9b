"""`BayesianRidge` for a whole grid of ridges, at about the cost of one (chapter 18)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Floats
from banditlib.offline.fitted import Fitted, compute_tie_tolerance
from banditlib.offline.logs import Log, require_log
from banditlib.offline.reward_models import append_constant
from banditlib.offline.ridge_fit import fit_ridges


class RidgePath(Fitted):
    """What `BayesianRidge(ridge=ridge, ...).fit(log)` predicts, for each ridge.

    Along an eigenvector of Σ x xᵀ with eigenvalue e, the posterior's mean and variance
    are both proportional to 1 / (e + λ). So one fit gives every other by scaling along
    those axes. `noise_sd` has the pooled estimate for each ridge.

    >>> log = Log([0, 0, 0], [1, 1, 1], [1.0] * 3, contexts=[[1.0]] * 3)
    >>> mean, sd = RidgePath(log, ridges=[1, 3], intercept=False).predict([[1.0]])
    >>> mean.round(2).tolist()
    [[[0.75]], [[0.5]]]
    """

    def __init__(
        self,
        log: Log,
        ridges: ArrayLike,
        *,
        intercept: bool = True,
        pool_noise: bool = False,
    ) -> None:
        require_log(log)
        grid = checks.numbers("ridges", ridges, ndim=1)
        checks.number("each of ridges", float(grid.min()), above=0)
        self.ridges: list[float] = grid.tolist()
        self.intercept = checks.flag("intercept", intercept)
        self.pool_noise = checks.flag("pool_noise", pool_noise)
        self._fit = fit_ridges(log, log.n_actions, grid, intercept, pool_noise)
        self.noise_sd: Floats = self._fit.noise_sd
        self.tie_tolerance = compute_tie_tolerance(log.rewards) * intercept
        self._record_log(log, log.n_actions, excludes_unlogged=intercept)

    def predict(self, contexts: Any = None) -> tuple[Floats, Floats]:
        """Return mean and sd, each of shape (n_ridges, n_contexts, n_actions)."""
        x = self._read_contexts(contexts, n_tables=2 * len(self.ridges) + 4)
        x = append_constant(x) if self.intercept else x
        theta, axes, variances, _, noise_sd = self._fit
        mean, sd = np.empty((2, len(self.ridges), self.n_actions, len(x)))
        along = np.empty(x.shape[::-1])
        for a in range(self.n_actions):
            mean[:, a] = theta[a] @ x.T
            np.matmul(axes[a].T, x.T, out=along)
            sd[:, a] = np.sqrt(variances[a] @ np.square(along, out=along))
        sd *= noise_sd.T[..., None]
        # Each ridge's predictions are stored as a table, for speed.
        return self._attach_labels(mean.mT), self._attach_labels(sd.mT)

    def __repr__(self) -> str:
        return f"<RidgePath: {self.n_actions:,} actions, ridges {self.ridges}>"

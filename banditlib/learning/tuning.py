"""Choose the ridge and the pessimism, online or from the log alone (chapter 18)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Floats, cell_sums
from banditlib.learning.audience import Audience
from banditlib.learning.objectives import compute_ips_baseline
from banditlib.learning.ridge_path import RidgePath
from banditlib.offline.logs import Log, require_log
from banditlib.offline.ordering import compute_sort_keys
from banditlib.offline.units import Units, compute_stderr
from banditlib.rules.greedy import greedy_probabilities


class Setting(NamedTuple):
    """The rule `BayesianRidge(n_actions, ridge).fit(log).policy(pessimism)`."""

    ridge: float
    pessimism: float


@dataclass(frozen=True, eq=False)
class Grid:
    """A number for each ridge (row) and pessimism (column).

    >>> grid = Grid([1.0, 10.0], [0.0, 2.0], np.array([[0.1, 0.4], [0.3, 0.2]]))
    >>> grid.best(), grid[10, 2]
    (Setting(ridge=1.0, pessimism=2.0), 0.2)
    >>> grid.best(pessimism=0)
    Setting(ridge=10.0, pessimism=0.0)
    """

    ridges: list[float]
    pessimisms: list[float]
    values: Floats

    def __getitem__(self, setting: tuple[float, float]) -> float:
        ridge, pessimism = setting
        i = _position("ridge", ridge, self.ridges)
        return float(self.values[i, _position("pessimism", pessimism, self.pessimisms)])

    def best(
        self, ridge: float | None = None, pessimism: float | None = None
    ) -> Setting:
        """Return the setting with the largest value, keeping to either one if given.

        Settings that tie have usually made the same choices; the first is returned.
        """
        ridges = self.ridges if ridge is None else [ridge]
        pessimisms = self.pessimisms if pessimism is None else [pessimism]
        settings = [(r, z) for r in ridges for z in pessimisms]
        values = np.array([self[setting] for setting in settings])
        rounding = 1e-13 * np.abs(values[np.isfinite(values)]).max(initial=0)
        best = settings[greedy_probabilities(values, rounding).argmax()]
        return Setting(*map(float, best))


class Outcomes(NamedTuple):
    """`Audience.outcome` for every setting."""

    click_rate: Grid
    disappointment: Grid


@dataclass(frozen=True, eq=False)
class Validation:
    """What held-out users say about every setting.

    - `squared_error`: the mean of (r − predicted)² for each ridge.
    - `ips`, `stderr`: the IPS estimate of each rule, and its standard error by user.
      It is b + mean(w (r − b)), so an action that the logger never takes earns b, the
      reward baseline.
    - `snips`: the self-normalised estimate; −∞ if no logged action is the rule's.
    """

    squared_error: Floats
    ips: Grid
    stderr: Grid
    snips: Grid

    @property
    def best_ridge(self) -> float:
        """The ridge with the least squared error."""
        errors = Grid(self.ips.ridges, [0.0], -self.squared_error[:, None])
        return errors.best().ridge

    def lower_bound(self, z: float = 1.645) -> Grid:
        """Return IPS − z standard errors.

        This is for ranking. To report the winner's value, give `value_interval` users
        who had no part in the choice.
        """
        values = self.ips.values - checks.number("z", z, low=0) * self.stderr.values
        return Grid(self.ips.ridges, self.ips.pessimisms, values)


def true_outcomes(
    path: RidgePath, audience: Audience, pessimisms: ArrayLike
) -> Outcomes:
    """Score every setting against the truth.

    To tune online, take `click_rate.best()` on one audience and look it up on another.
    """
    if not (isinstance(path, RidgePath) and isinstance(audience, Audience)):
        raise TypeError(
            "path and audience must be a RidgePath and an Audience, "
            f"not {path!r:.80} and {audience!r:.80}"
        )
    zs = checks.numbers("pessimisms", pessimisms, ndim=1).tolist()
    bounds = _iterate_scores(path, *path.predict(audience.contexts), zs)
    tables = np.array([audience.outcome(x, path.tie_tolerance) for x in bounds]).T
    return Outcomes(*(Grid(path.ridges, zs, t.reshape(-1, len(zs))) for t in tables))


def validate(
    log: Log,
    ridges: ArrayLike,
    pessimisms: ArrayLike,
    n_folds: int = 5,
    n_rounds: int = 1,
    seed: int = 0,
    *,
    intercept: bool = True,
    pool_noise: bool = False,
    reward_baseline: float | None = None,
) -> Validation:
    """Score every setting from the log alone, on users whom its fit has not seen.

    The users (or rows, if there are none) are assigned to `n_folds` folds. Each of the
    first `n_rounds` is held out in turn, so `n_rounds=n_folds` is cross-validation.
    The folds do not depend on the order of the rows. `intercept` and `pool_noise` are
    as in `BayesianRidge`, and `reward_baseline` is by default the 5th percentile of the
    rewards, which for clicks is 0.
    """
    require_log(log)
    zs = checks.numbers("pessimisms", pessimisms, ndim=1).tolist()
    n_rounds = checks.whole_number("n_rounds", n_rounds)
    checks.number("n_rounds", n_rounds, 1, checks.whole_number("n_folds", n_folds, 2))
    baseline = compute_ips_baseline(log) if reward_baseline is None else reward_baseline
    baseline = checks.number("reward_baseline", baseline)
    if log.users is None:  # users are assigned in the order of their ids
        log = log[compute_sort_keys(log).rows.argsort()]
    rounds = []
    for training, held_out, _ in islice(log.iterate_folds(n_folds, seed), n_rounds):
        path = RidgePath(training, ridges, intercept=intercept, pool_noise=pool_noise)
        rounds.append(_sum_held_out(path, held_out, zs, baseline))
    errors, sizes, sums = (np.sum(x, axis=0) for x in zip(*rounds, strict=True))
    (n_units, size, squared_sizes), (W, U, UU, U_size) = sizes, sums.T
    if n_units < 2:
        raise ValueError("log must be large enough to hold out 2 users (or rows)")

    gain = U / size
    squares = np.maximum(UU - 2 * gain * U_size + gain**2 * squared_sizes, 0)
    stderr = compute_stderr(squares, n_units, size)
    snips = baseline + np.divide(U, W, out=np.full_like(W, -np.inf), where=W > 0)
    tables = (v.reshape(-1, len(zs)) for v in (baseline + gain, stderr, snips))
    return Validation(errors / size, *(Grid(path.ridges, zs, t) for t in tables))


def _sum_held_out(
    path: RidgePath, log: Log, zs: list[float], baseline: float
) -> tuple[Floats, Floats, Floats]:
    """Return sums over a fold, where U is a unit's Σ w (r − baseline).

    They are Σ error² for each ridge; the number of units, Σ size and Σ size²; and
    Σ w, Σ U, Σ U² and Σ U size for each setting.
    """
    mean, sd = map(np.asarray, path.predict(log.distinct_contexts))
    x, a, units = log.context_ids, log.actions, Units(log)
    weights = np.ones(len(log)) if log.row_weights is None else log.row_weights
    errors = np.array([weights @ (log.rewards - m[x, a]) ** 2 for m in mean])

    # Σ w needs only each (context, action)'s Σ 1/p, and U only the rows with a gain.
    inverse = cell_sums(weights / log.propensities, x, a, mean[0].shape)
    gains = (log.rewards - baseline) / log.propensities
    gains *= 1 if units.row_weights is None else units.row_weights
    (rows,) = gains.nonzero()
    x, a, gains, unit_ids = x[rows], a[rows], gains[rows], log.units[rows]
    sums, counts, sizes = [], units.counts, units.sizes
    for scores in _iterate_scores(path, mean, sd, zs):
        pi = greedy_probabilities(scores, path.tie_tolerance)
        U = np.bincount(unit_ids, pi[x, a] * gains, len(sizes))
        W = np.einsum("xa,xa->", pi, inverse)
        sums.append([W, counts @ U, counts @ U**2, counts @ (U * sizes)])
    return errors, np.array([counts @ sizes**k for k in range(3)]), np.array(sums)


def _iterate_scores(
    path: RidgePath, mean: Floats, sd: Floats, zs: list[float]
) -> Iterator[Floats]:
    """Yield the scores by which each setting's policy chooses."""
    for i, z in product(range(len(mean)), zs):
        scores = mean[i] - z * sd[i]
        yield scores if z < 0 else path.demote_unlogged(scores)


def _position(name: str, value: float, among: list[float]) -> int:
    value = checks.number(name, value)
    for i, candidate in enumerate(among):
        if abs(candidate - value) <= 1e-9 * abs(value):  # np.geomspace rounds
            return i
    raise ValueError(f"{name} must be one of {among}, not {value!r}")

"""Fit a ridge regression for each action, for several ridges at once."""

from typing import NamedTuple

import numpy as np

from banditlib import checks
from banditlib.arrays import Floats, Ints
from banditlib.offline.columns import renumber
from banditlib.offline.fitted import group_rows_by_action
from banditlib.offline.logs import Log
from banditlib.offline.units import compute_mean
from banditlib.rules.ridge import compute_inverse_root

MIN_DEGREES_OF_FREEDOM = 20  # with fewer, shrink towards the pooled variance
MAX_VARIANCE_INFLATION = 1e8  # beyond this, Σ x xᵀ has lost half of its digits


class RidgeFit(NamedTuple):
    """The posteriors, with A⁻¹ = axes diag(variances) axesᵀ for each action and ridge.

    With an intercept, the weights are those of the features followed by a constant 1.
    """

    theta: Floats  # [action, ridge, weight]
    axes: Floats  # [action, weight, axis]
    variances: Floats  # [action, ridge, axis]
    noise_sd: Floats  # [ridge], pooled over actions
    action_noise_sd: Floats  # [action, ridge]


def fit_ridges(
    log: Log, n_actions: int, ridges: Floats, intercept: bool, pool_noise: bool
) -> RidgeFit:
    """Fit each action's rows under every ridge, and estimate the noise."""
    n_weights = log.distinct_contexts.shape[1] + intercept
    if n_weights == 0:
        raise ValueError(
            "log must have contexts if intercept=False; for one mean per action, use a "
            "column of ones"
        )
    n_bytes = 8 * (n_actions + 6) * n_weights * (n_weights + 2 * len(ridges))
    checks.fits_in_memory("the model", n_bytes, "use fewer features or actions")
    theta, variances = np.empty((2, n_actions, len(ridges), n_weights))
    axes = np.empty((n_actions, n_weights, n_weights))
    squares, dof = np.empty((2, n_actions, len(ridges)))
    lowest = log.rewards.min()
    constants = np.full(n_actions, np.nan)  # an action's reward, if it never varies
    for a, rows in enumerate(group_rows_by_action(log, n_actions)):
        r = log.rewards[rows]
        if not rows.size or np.ptp(r) == 0:
            constants[a] = r[0] if rows.size else lowest
        theta[a], axes[a], variances[a], squares[a], dof[a] = _fit_action(
            log, rows, r - lowest * intercept, ridges, intercept
        )
    if intercept:
        theta[..., -1] += lowest
    pooled, by_action = _estimate_noise_variances(log, squares, dof, constants)
    if pool_noise:
        by_action[:] = pooled
    return RidgeFit(theta, axes, variances, np.sqrt(pooled), np.sqrt(by_action))


def _fit_action(
    log: Log, rows: Ints, r: Floats, ridges: Floats, intercept: bool
) -> tuple[Floats, ...]:
    """Return θ, axes, variances, the residual sum of squares and degrees of freedom."""
    counts = None if log.counts is None else log.counts[rows]
    sampling = None if log.sampling_weights is None else log.sampling_weights[rows]
    weights = counts if sampling is None else _apply_weights(sampling, counts)
    n_impressions = len(rows) if counts is None else counts.sum()
    # Rows with the same context enter only through their total weight and reward.
    seen, groups = renumber(log.context_ids[rows])
    x, N = log.distinct_contexts.take(seen, axis=0), 1.0 * np.bincount(groups, weights)
    total = N.sum() or 1.0  # an action never logged is as uncertain as if logged once
    if intercept:
        # Subtracting one row first leaves a constant feature exactly 0.
        first = x[:1].sum(axis=0)
        x -= first
        offset, mean_reward = N @ x / total, _apply_weights(r, weights).sum() / total
        x -= offset
        centre, r = first + offset, r - mean_reward
    S = np.bincount(groups, _apply_weights(r, weights))
    theta, axes, variances, n_parameters = _solve_ridges(x, N, S, ridges)

    if (
        sampling is not None
    ):  # a weighted mean's variance grows with the squared weights
        weights = _apply_weights(sampling, weights)
        N, S = np.bincount(groups, weights), np.bincount(groups, weights * r)
    means = S / N
    squares = (theta @ x.T - means) ** 2 @ N
    if len(seen) < len(rows):
        deviations = r - means[groups]
        squares += _apply_weights(deviations, weights) @ deviations
    dof = np.maximum(n_impressions - intercept - n_parameters, 0)

    if intercept:
        theta = np.column_stack([theta, mean_reward - theta @ centre])
        variances = np.column_stack([variances, np.ones(len(ridges))])
        slope_axes, axes = axes, np.zeros((len(axes) + 1, len(axes) + 1))
        axes[:-1, :-1], axes[-1, :-1] = slope_axes, -centre @ slope_axes
        axes[-1, -1] = total**-0.5
    return theta, axes, variances, squares * n_impressions / total, dof


def _apply_weights(values: Floats, weights: Floats | Ints | None) -> Floats:
    return values if weights is None else values * weights


def _solve_ridges(
    x: Floats, N: Floats, S: Floats, ridges: Floats
) -> tuple[Floats, ...]:
    """Return θ, axes, variances and the effective number of parameters of each ridge.

    If A₀⁻¹ = axes axesᵀ for the ridge λ₀, and the axes are orthogonal with squared
    lengths μ, then the ridge λ divides the variance along each by 1 + (λ − λ₀) μ.
    """
    base = np.sqrt(ridges.min()) * np.sqrt(ridges.max())
    scaled = x if (N == 1).all() else x * np.sqrt(N)[:, None]
    A = scaled.T @ scaled + base * np.eye(x.shape[1])
    axes = compute_inverse_root(A)
    if (A.diagonal() * np.vecdot(axes, axes) > MAX_VARIANCE_INFLATION).any():
        whitened = scaled @ axes  # well conditioned, so a second solve is accurate
        axes @= compute_inverse_root(whitened.T @ whitened + base * axes.T @ axes)
    if ridges.min() < ridges.max():
        axes @= np.linalg.eigh(axes.T @ axes).eigenvectors
    mu, ridge = np.vecdot(axes.T, axes.T), ridges[:, None]
    variances = 1 / np.maximum(1 + (ridge - base) * mu, np.minimum(ridge / base, 1))
    theta = (variances * (S @ x @ axes)) @ axes.T
    return theta, axes, variances, (1 - ridge * mu * variances).sum(axis=1)


def _estimate_noise_variances(
    log: Log, squares: Floats, dof: Floats, constants: Floats
) -> tuple[Floats, Floats]:
    """Return the pooled variance, and each action's: squares / degrees of freedom."""

    def shrink(squares: Floats, dof: Floats, minimum: float, prior: Floats) -> Floats:
        prior_dof = np.maximum(minimum - dof, 0)
        return (squares + prior_dof * prior) / (dof + prior_dof)

    mean_reward = compute_mean(log, log.rewards)
    total_variance = np.array(compute_mean(log, (log.rewards - mean_reward) ** 2))
    pooled = shrink(squares.sum(axis=0), dof.sum(axis=0), 1, total_variance)
    # Shrinkage can only raise an estimate, or one large reward would look reliable.
    by_action = np.maximum(
        shrink(squares, dof, MIN_DEGREES_OF_FREEDOM, pooled),
        squares / np.maximum(dof, 1),
    )
    # Equal rewards say nothing of their variance, and their deviation may be all noise.
    is_constant = ~np.isnan(constants)
    deviations = constants[is_constant, None] - mean_reward
    by_action[is_constant] = (
        np.maximum(pooled, deviations**2) if np.ptp(log.rewards) else 1
    )
    return pooled, by_action

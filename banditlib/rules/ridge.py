"""Ridge regression as a Gaussian posterior (chapters 12 and 16).

Rewards are r = xᵀθ + N(0, σ²), and the prior is θ ~ N(0, σ² I / λ). With
A = λI + Σ x xᵀ and b = Σ r x, the posterior is θ ~ N(A⁻¹b, σ² A⁻¹).

Features run along the last axis, or the last two of a matrix. Any axes before them,
such as runs and arms, broadcast.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Floats

MAX_SQUARED_WIDTH = 1e6  # Sherman-Morrison loses about log10(xᵀA⁻¹x) digits


class RidgePosterior(NamedTuple):
    """The posterior mean θ = A⁻¹b, and a matrix `root` with A⁻¹ = root rootᵀ."""

    theta: Floats
    root: Floats

    @property
    def A_inv(self) -> Floats:
        """The posterior covariance, in units of the noise variance σ²."""
        return self.root @ self.root.mT


def ridge_posterior(gram: ArrayLike, b: ArrayLike, ridge: float) -> RidgePosterior:
    """Solve (λI + gram) θ = b directly, where gram = Σ x xᵀ and b = Σ r x.

    >>> posterior = ridge_posterior(gram=[[3.0]], b=[2.0], ridge=1.0)
    >>> posterior.theta.tolist(), posterior.A_inv.tolist()
    ([0.5], [[0.25]])
    """
    gram, b = checks.numbers("gram", gram), checks.numbers("b", b)
    ridge = checks.number("ridge", ridge, above=0)
    if b.ndim == 0 or gram.shape[-2:] != b.shape[-1:] * 2:
        raise ValueError(
            "gram and b must have shapes (..., d, d) and (..., d), "
            f"not {gram.shape} and {b.shape}"
        )
    root = compute_inverse_root(gram + ridge * np.eye(b.shape[-1]))
    return RidgePosterior((root @ (root.mT @ b[..., None]))[..., 0], root)


def compute_inverse_root(A: Floats) -> Floats:
    """Return `root` with A⁻¹ = root rootᵀ, for a symmetric positive definite A.

    Scaling A to a unit diagonal makes the accuracy independent of the features' units.
    """
    d = A.shape[-1]
    scale = np.sqrt(np.abs(np.diagonal(A, axis1=-2, axis2=-1)))[..., None]
    # Collinear features give eigenvalues near 0, which rounding can make negative.
    for jitter in (0.0, 1e-15, 1e-13, 1e-11):
        with suppress(np.linalg.LinAlgError):
            factor = np.linalg.cholesky(A / scale / scale.mT + jitter * np.eye(d))
            return np.linalg.inv(factor).mT / scale
    raise ValueError("gram must be positive semidefinite, as Σ x xᵀ is")


def predictive_mean(theta: Floats, x: Floats) -> Floats:
    """Return xᵀθ, the expected reward in context x."""
    return np.einsum("...i,...i->...", theta, x)


def predictive_width(A_inv: Floats, x: Floats) -> Floats:
    """Return √(xᵀA⁻¹x). Times σ, it is the posterior standard deviation of xᵀθ.

    >>> float(predictive_width(np.eye(2), np.array([3.0, 4.0])))
    5.0
    """
    # Σ A⁻¹[i, j] x[i] x[j] as one long dot product, which is the fastest way.
    squared = np.vecdot(_flat(A_inv), _flat(_outer(x, x)))
    return np.sqrt(np.maximum(squared, 0))  # rounding can take it just below 0


def predictive_widths(root: Floats, contexts: Floats) -> Floats:
    """Return √(xᵀA⁻¹x) = ‖rootᵀx‖ for each row x of `contexts`: shape (..., n_rows).

    This is the form for a whole log. It is one matrix product, and as a sum of squares
    it stays accurate when a tiny ridge makes the entries of A⁻¹ huge.
    """
    whitened = contexts @ root
    return np.sqrt(np.einsum("...i,...i->...", whitened, whitened))


def rank_one_update(
    theta: Floats, A_inv: Floats, x: Floats, reward: Floats | float
) -> tuple[Floats, Floats]:
    """Return θ and A⁻¹ after one more reward, by the Sherman-Morrison formula.

    With the gain k = A⁻¹x / (1 + xᵀA⁻¹x),
    θ ← θ + k (r − xᵀθ) and A⁻¹ ← A⁻¹ − k (A⁻¹x)ᵀ.
    """
    u = (A_inv @ x[..., None])[..., 0]
    squared_width = np.einsum("...i,...i->...", x, u)
    if np.max(squared_width) > MAX_SQUARED_WIDTH:  # the subtraction would lose digits
        return _update_through_root(theta, A_inv, x, reward)
    gain = u / (1 + squared_width)[..., None]
    error = reward - predictive_mean(theta, x)
    return theta + gain * error[..., None], A_inv - _outer(gain, u)


def compute_upper_root(A_inv: Floats) -> Floats:
    """Return the upper triangular `root` with A⁻¹ = root rootᵀ."""
    return np.linalg.cholesky(A_inv[..., ::-1, ::-1])[..., ::-1, ::-1].copy()


def update_root(
    theta: Floats, root: Floats, x: Floats, reward: Floats | float
) -> RidgePosterior:
    """Return the posterior after one more reward, in square-root form.

    This is `rank_one_update` for A⁻¹ = root rootᵀ with `root` upper triangular
    (Carlson's update). It rescales where Sherman-Morrison subtracts nearly equal
    numbers, so it stays accurate for features as large as timestamps.
    """
    f = (x[..., None, :] @ root)[..., 0, :]
    above_diagonal = np.triu(np.ones((f.shape[-1], f.shape[-1])), 1)
    before = 1 + f**2 @ above_diagonal  # 1 + Σ f_k² over k < j
    after = before + f**2
    gain = (root @ f[..., None])[..., 0] / after[..., -1:]
    error = reward - predictive_mean(theta, x)
    # The upper triangular square root of I − f fᵀ / (1 + fᵀf).
    factor = _outer(-f, f / np.sqrt(before * after)) * above_diagonal
    np.einsum("...ii->...i", factor)[...] = np.sqrt(before / after)
    return RidgePosterior(theta + gain * error[..., None], root @ factor)


def _update_through_root(
    theta: Floats, A_inv: Floats, x: Floats, reward: Floats | float
) -> tuple[Floats, Floats]:
    posterior = update_root(theta, compute_upper_root(A_inv), x, reward)
    # The new xᵀA⁻¹x is below 1, so terms this large would cancel to rounding error.
    if np.max(predictive_width(np.abs(posterior.A_inv), np.abs(x))) > 1e6:
        raise ValueError(
            f"x has features as large as {np.abs(x).max():g}, too large for A_inv to "
            "hold the posterior accurately; centre and scale them, or raise the ridge"
        )
    return posterior.theta, posterior.A_inv


def _flat(matrices: Floats) -> Floats:
    return matrices.reshape(*matrices.shape[:-2], -1)


def _outer(u: Floats, v: Floats) -> Floats:
    return np.einsum("...i,...j->...ij", u, v)

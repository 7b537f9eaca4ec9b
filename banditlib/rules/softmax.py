"""Turning preferences into probabilities (chapter 11). The last axis runs over arms."""

import numpy as np
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Floats, Ints


def softmax(H: ArrayLike) -> Floats:
    """Return π(a) = exp H(a) / Σ exp H(b).

    >>> softmax([1000.0, 1000.0]).tolist()
    [0.5, 0.5]
    """
    values = checks.numbers("H", H)
    if hasattr(H, "action_orders"):  # a fitted model's scores keep their labels
        values = np.asanyarray(H, dtype=float)
    # A common shift leaves π as it is, and this one keeps exp from overflowing.
    weights = np.exp(values - values.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def log_softmax_gradient(pi: Floats, arms: Ints | int) -> Floats:
    """Return ∂ ln π(A) / ∂H(a) = [a = A] − π(a), where A is the arm pulled.

    >>> log_softmax_gradient(np.array([0.25, 0.75]), 0).tolist()
    [0.75, -0.75]
    """
    is_pulled = np.equal.outer(np.arange(pi.shape[-1]), arms)
    return np.moveaxis(is_pulled, 0, -1) - pi

"""The chance that a greedy or ε-greedy rule picks each arm (chapter 3)."""

import numpy as np
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Floats


def greedy_probabilities(scores: ArrayLike, tolerance: float = 0.0) -> Floats:
    """Share probability 1 equally among the arms with the highest score.

    The last axis runs over arms. A score within `tolerance` of the highest is tied.

    >>> greedy_probabilities([2.0, 1.0, 2.0]).tolist()
    [0.5, 0.0, 0.5]
    """
    # A fitted model's scores keep their labels. Other subclasses become plain arrays.
    is_labelled = hasattr(scores, "action_orders")
    scores = np.array(scores, dtype=float, copy=None, subok=is_labelled)
    if np.isnan(scores).any():  # infinity is allowed: it marks an untried arm
        raise ValueError("scores must not be NaN")
    is_best = scores >= scores.max(axis=-1, keepdims=True) - tolerance
    return is_best / is_best.sum(axis=-1, keepdims=True)


def epsilon_greedy_probabilities(Q: ArrayLike, epsilon: float) -> Floats:
    """Return π(a) = ε/K + (1 − ε) × (the greedy rule's probability of a).

    >>> epsilon_greedy_probabilities([0.0, 1.0], epsilon=0.5).tolist()
    [0.25, 0.75]
    """
    epsilon = checks.probability("epsilon", epsilon)
    greedy = greedy_probabilities(Q)
    n_arms = greedy.shape[-1]
    return epsilon / n_arms + (1 - epsilon) * greedy

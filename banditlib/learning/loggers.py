"""The recommender's contexts, and the simple policies that write its logs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Floats
from banditlib.offline.labels import find_permutation, get_order

OfflinePolicy = Callable[[Floats], Floats]


def view_features(views: ArrayLike) -> Floats:
    """Return x = (v / Σv, 1), where v counts a user's views of each item so far.

    >>> view_features([[3, 1, 0]]).tolist()
    [[0.75, 0.25, 0.0, 1.0]]
    """
    views = checks.numbers("views", views, low=0, ndim=2)
    totals = views.sum(axis=1, keepdims=True)
    if not totals.all():
        raise ValueError(f"views[{totals.argmin()}] must hold a view, not only zeros")
    return np.hstack([views / totals, np.ones_like(totals)])


def popularity(epsilon: float = 0.0) -> OfflinePolicy:
    """Return the policy π(a | v) = (1 − ε) vₐ / Σv + ε / K, for K items.

    At ε = 0 it never shows a user an item they have not viewed; at ε = 1 it is uniform.

    >>> popularity(0.5)(view_features([[3, 1]])).tolist()
    [[0.625, 0.375]]
    """
    epsilon = checks.probability("epsilon", epsilon)

    def policy(contexts: Floats) -> Floats:
        shares = np.asarray(contexts)[..., :-1]
        return (1 - epsilon) * shares + epsilon / shares.shape[-1]

    return policy


def viewed_items(epsilon: float) -> OfflinePolicy:
    """Return the policy that weights each viewed item by 1 and every other item by ε.

    Jeunen and Goethals' published code logs with this when ε > 0. It ignores how often
    an item was viewed, so it does not tend to `popularity()` as ε → 0.
    """
    epsilon = checks.probability("epsilon", epsilon)

    def policy(contexts: Floats) -> Floats:
        weights = np.where(np.asarray(contexts)[..., :-1] > 0, 1.0, epsilon)
        return weights / weights.sum(axis=-1, keepdims=True)

    return policy


def probabilities_of(policy: OfflinePolicy, contexts: Floats, n_items: int) -> Floats:
    """Ask a policy for its probabilities, and return a checked row for each context."""
    makers: tuple[object, ...] = (popularity, viewed_items)
    if not callable(policy) or policy in makers:
        raise TypeError(
            "policy must be a function of contexts, such as popularity() with its "
            f"brackets, not {policy!r:.80}"
        )
    name, shape = "policy(contexts)", (len(contexts), n_items)
    output = policy(contexts.copy())  # it may change its argument in place
    pi = checks.distributions(name, align_with_items(name, output), shape, shape[1:])
    return np.broadcast_to(pi / pi.sum(axis=-1, keepdims=True), shape)


def align_with_items(name: str, values: Any) -> Any:
    """Put the columns of a fitted model's output in the order of the items 0, 1, ..."""
    labels = get_order(name, values, "action_orders")
    if labels is None or labels == tuple(range(len(labels))):
        return np.asarray(values) if labels else values
    return np.asarray(values)[..., find_permutation(name, labels, range(len(labels)))]

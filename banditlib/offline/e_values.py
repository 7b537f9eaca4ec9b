"""Test that a mean is at most 1, by an e-value that is valid for any sample size.

If each z ≥ 0 has mean at most 1 given the earlier ones, then Π (1 + λ (z − 1)) has mean
at most 1 for every λ in [0, 1], and so has an average of such products. By Markov's
inequality it exceeds `MAX_E_VALUE` with probability at most 1 / `MAX_E_VALUE`.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from banditlib.arrays import Floats

MAX_E_VALUE = 10_000


def mix_bets(compute_log_product: Callable[[float], Any], n_samples: float) -> Floats:
    """Return the log of the average product, over λ from about 1 / √n_samples to 0.9.

    `compute_log_product(λ)` gives Σ log(1 + λ (z − 1)), for one test or for several.
    """
    bets = 0.9 / 3.0 ** np.arange(1 + math.log(n_samples, 9))
    total: Any = -np.inf
    for bet in bets[::-1]:
        log_product = compute_log_product(bet)
        total = np.logaddexp(total, log_product)
        if np.max(log_product) <= 0:  # it is concave in λ, so no larger bet can gain
            break
    return total - math.log(len(bets))


def is_rejected(log_e_values: ArrayLike) -> bool:
    """Return whether the average of some e-values exceeds `MAX_E_VALUE`."""
    values = np.ravel(log_e_values)
    return bool(np.logaddexp.reduce(values) > math.log(MAX_E_VALUE * len(values)))

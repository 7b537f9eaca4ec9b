"""Sum a log's rows by independent unit: a user or, without users, an impression."""

import numpy as np

from banditlib.arrays import Floats
from banditlib.offline.logs import Log


class Units:
    """The independent units of a log.

    - `ids`: the unit of each row, or None if each row is its own.
    - `row_weights`: the weight of each row within its unit, or None if all are 1.
    - `sizes`: each unit's total weight.
    - `counts`: how many identical copies there are of each unit.
    """

    def __init__(self, log: Log) -> None:
        self.ids = None if log.users is None else log.units
        self.row_weights = log.sampling_weights if self.ids is None else log.row_weights
        self.sizes = self.sum_rows(np.ones(len(log)))
        counts = log.unit_counts
        self.counts = np.ones(len(self.sizes)) if counts is None else 1.0 * counts

    def sum_rows(self, values: Floats) -> Floats:
        """Return each unit's weighted sum of one value per row."""
        if self.row_weights is not None:
            values = values * self.row_weights
        return values if self.ids is None else np.bincount(self.ids, values)


def compute_mean(log: Log, values: Floats) -> float:
    """Return the mean over impressions of one value per row."""
    return float(np.average(values, weights=log.row_weights))


def compute_stderr(squares: Floats | float, n_units: float, size: float) -> Floats:
    """Return the standard error of a mean over rows that are dependent within units.

    `squares` is the sum over units of (the unit's total deviation from the mean)², and
    `size` is the total weight. With one unit the result is NaN.
    """
    correction = n_units / (n_units - 1) if n_units > 1 else np.nan
    return np.sqrt(np.asarray(squares) * correction) / size

"""A fixed test set on which the truth is known, so that scoring a rule is cheap."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Floats, Ints
from banditlib.learning.loggers import OfflinePolicy, align_with_items, probabilities_of
from banditlib.rules.greedy import greedy_probabilities


class Outcome(NamedTuple):
    """The true click rate of a rule's choices, and how far their scores exceed it."""

    click_rate: float
    disappointment: float


@dataclass(frozen=True, eq=False, repr=False)
class Audience:
    """The contexts in which some users were shown items. `Recommender` makes one.

    - `contexts`: shape (n_contexts, n_items + 1).
    - `weights`: each context's share of the recommendations; they sum to 1.
    - `click_probabilities`: the truth, shape (n_contexts, n_items).
    - `users`: whose context it is.

    The contexts stay as they were under the policy that served these users, which is
    also what an off-policy estimate assumes. A click sends a user back to browsing, so
    a rule that went live would meet slightly different ones. Its
    `Recommender.click_rate` differs from its rate here by up to about one part in 100.
    """

    contexts: Floats
    weights: Floats
    click_probabilities: Floats
    users: Ints

    def click_rate(self, policy: OfflinePolicy) -> float:
        """Return Σₓ weight(x) Σₐ π(a | x) P(click | x, a)."""
        n_items = self.click_probabilities.shape[1]
        return self._rate(probabilities_of(policy, self.contexts, n_items))

    def skyline_rate(self) -> float:
        """Return the click rate of always showing the truly best item."""
        return float(self.weights @ self.click_probabilities.max(axis=1))

    def outcome(self, scores: ArrayLike, tolerance: float = 0.0) -> Outcome:
        """Judge the rule that shows the item with the highest score, sharing ties.

        `scores` has shape (n_contexts, n_items), such as mean − pessimism × sd.
        Scores within `tolerance` of each other are tied.
        """
        scores = checks.numbers("scores", align_with_items("scores", scores))
        if scores.shape != self.click_probabilities.shape:
            raise ValueError(
                f"scores must have shape {self.click_probabilities.shape}, a row for "
                f"each context and a column for each item, not {scores.shape}"
            )
        rate = self._rate(greedy_probabilities(scores, tolerance))
        return Outcome(rate, float(self.weights @ scores.max(axis=1)) - rate)

    def thinned(self, n_contexts: int) -> Audience:
        """Keep the contexts of `n_contexts` evenly spaced recommendations.

        One user's contexts are alike, so for a given cost of scoring, a few from each
        of many users estimate a rate better than all those of a few users.
        """
        n = checks.whole_number("n_contexts", n_contexts)
        checks.fits_in_memory("thinning", 32 * n, "ask for fewer n_contexts")
        picks = np.searchsorted(self.weights.cumsum(), (np.arange(n) + 0.5) / n)
        kept, counts = np.unique(picks, return_counts=True)
        truth = np.asfortranarray(self.click_probabilities[kept])
        return Audience(self.contexts[kept], counts / n, truth, self.users[kept])

    def __repr__(self) -> str:
        n_contexts, n_items = self.click_probabilities.shape
        return f"<Audience: {n_contexts:,} contexts, {n_items:,} items>"

    def _rate(self, probabilities: Floats) -> float:
        rates = np.einsum("xa,xa->x", probabilities, self.click_probabilities)
        return float(self.weights @ rates)

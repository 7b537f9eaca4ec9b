"""A simulated shop, written from the equations of RecoGym (Rohde et al., 2018).

Each user has a hidden vector of tastes ω, and moves between browsing, where they view
items of their own choice, and being shown recommendations. A policy sees only the views
so far. Neither they nor ω change during a *stretch* of recommendations, so a stretch is
simulated, and its context stored, in one piece.
"""

__lazy_modules__ = ["scipy.special"]  # slow to import, so left until it is used

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import SFC64, Generator, RandomState, SeedSequence
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from banditlib import checks
from banditlib.arrays import Floats, Ints, sample_arms
from banditlib.learning.audience import Audience
from banditlib.learning.loggers import (
    OfflinePolicy,
    popularity,
    probabilities_of,
    view_features,
)
from banditlib.offline.logs import Log
from banditlib.rules.greedy import greedy_probabilities
from banditlib.rules.softmax import softmax

# The chance, after each event, that a user does something other than carry on.
START_STRETCH = 0.25  # from browsing
END_STRETCH = 0.05  # back to browsing, as after every click
LEAVE = 0.01  # from either
DRIFT = 0.1  # the standard deviation of a step of ω

TRAINING, TESTING = 0, 1  # streams, so that no seed puts a log's users in a test set

Flags = NDArray[np.bool_]
Chooser = Callable[[Floats, Floats], Floats]  # (contexts, ω) -> probabilities


class _Stretches(NamedTuple):
    users: Ints  # these four have an entry for each stretch,
    contexts: Floats
    tastes: Floats
    lengths: Ints
    actions: Ints  # and these three for each recommendation
    clicks: Flags
    propensities: Floats


class Recommender:
    """A catalogue of items with vectors Γ and biases μ.

    `flips` pairs of similar items swap their appeal when recommended, so that what a
    user browses is not always what they would click. With `flips=None`, items are
    paired for as long as two with a positive inner product remain, as in RecoGym.

    >>> shop = Recommender.random(n_items=10, seed=42)
    >>> log = shop.collect(popularity(), n_users=500)
    >>> round(shop.click_rate(popularity()), 3), round(shop.skyline_rate(), 3)
    (0.013, 0.018)
    """

    def __init__(
        self, item_vectors: ArrayLike, item_bias: ArrayLike, flips: int | None = 0
    ) -> None:
        self.item_vectors = checks.numbers("item_vectors", item_vectors, ndim=2)
        self.item_bias = checks.numbers("item_bias", item_bias, ndim=1)
        self.n_items = len(self.item_vectors)
        if len(self.item_bias) != self.n_items:
            raise ValueError(
                f"item_bias must have {self.n_items} values, one for each row of "
                f"item_vectors, not {len(self.item_bias)}"
            )
        if flips is not None:
            flips = checks.whole_number("flips", flips, low=0)
            checks.number("flips", flips, 0, self.n_items // 2)
        self.partner = _pair_similar_items(self.item_vectors, flips)

    @classmethod
    def random(
        cls, n_items: int = 10, seed: int = 42, flips: int | None = None
    ) -> Recommender:
        """Draw Γ ~ N(0, 1) in 5 dimensions and μ ~ N(0, 3²).

        A seed gives the same items, and by default the same flips, as in RecoGym.
        """
        n_items = checks.whole_number("n_items", n_items)
        checks.fits_in_memory("the catalogue", 32 * n_items**2, "use fewer n_items")
        rng = RandomState(checks.whole_number("seed", seed, low=0))
        vectors, bias = rng.normal(size=(n_items, 5)), rng.normal(0, 3, n_items)
        return cls(vectors, bias, flips)

    def view_probabilities(self, tastes: Floats) -> Floats:
        """Return P(view a) = softmax(Γω + μ)ₐ for each row ω of `tastes`."""
        return softmax(self._appeal(tastes))

    def click_probabilities(self, tastes: Floats) -> Floats:
        """Return P(click | show a) = f((Γω + μ) at a's partner) for each row ω."""
        return click_curve(self._appeal(tastes)[..., self.partner])

    def collect(self, policy: OfflinePolicy, n_users: int = 2500, seed: int = 0) -> Log:
        """Let `policy` serve new users, and return the log: about 78 rows a user.

        Rows are in order of user, then time. A context is `view_features` of what the
        user had viewed before that row.
        """
        seen = self._serve(self._blind(policy), n_users, seed, TRAINING)
        order = np.argsort(seen.users, kind="stable")
        starts, lengths = seen.lengths.cumsum() - seen.lengths, seen.lengths[order]
        rows = np.repeat(starts[order] - (lengths.cumsum() - lengths), lengths)
        rows += np.arange(len(rows))
        return Log(
            seen.actions[rows],
            seen.clicks[rows],
            seen.propensities[rows],
            seen.contexts,
            np.repeat(seen.users[order], lengths),
            n_actions=self.n_items,
            context_ids=np.repeat(order, lengths),
        )

    def audience(
        self, n_users: int = 4000, seed: int = 1, policy: OfflinePolicy | None = None
    ) -> Audience:
        """Return the contexts of new users served by `policy` (by default, uniform)."""
        policy = popularity(1.0) if policy is None else policy
        return self._audience(self._blind(policy), n_users, seed)

    def click_rate(
        self, policy: OfflinePolicy, n_users: int = 4000, seed: int = 1
    ) -> float:
        """Put `policy` live: return its expected clicks per recommendation.

        The contexts are those that its own clicks lead to. Each recommendation counts
        once, so a user who stays longer counts for more.
        """
        return self.audience(n_users, seed, policy).click_rate(policy)

    def skyline_rate(self, n_users: int = 4000, seed: int = 1) -> float:
        """Return the click rate of a policy that sees ω and shows the best item."""

        def best(contexts: Floats, tastes: Floats) -> Floats:
            return greedy_probabilities(self.click_probabilities(tastes))

        return self._audience(best, n_users, seed).skyline_rate()

    def __repr__(self) -> str:
        flips = (self.partner > np.arange(self.n_items)).sum()
        return f"<Recommender: {self.n_items:,} items, {flips:,} flips>"

    def _appeal(self, tastes: Floats) -> Floats:
        return np.matmul(tastes, self.item_vectors.T, order="F") + self.item_bias

    def _blind(self, policy: OfflinePolicy) -> Chooser:
        return lambda contexts, _: probabilities_of(policy, contexts, self.n_items)

    def _audience(self, choose: Chooser, n_users: int, seed: int) -> Audience:
        seen = self._serve(choose, n_users, seed, TESTING)
        order = np.argsort(seen.users, kind="stable")
        truth = np.asfortranarray(self.click_probabilities(seen.tastes[order]))
        weights = seen.lengths[order] / seen.lengths.sum()
        return Audience(seen.contexts[order], weights, truth, seen.users[order])

    def _serve(
        self, choose: Chooser, n_users: int, seed: int, stream: int
    ) -> _Stretches:
        n_users = checks.whole_number("n_users", n_users)
        seed = checks.whole_number("seed", seed, low=0)
        n_bytes = n_users * (10_000 + 250 * self.n_items)  # rows, and contexts
        checks.fits_in_memory(f"{n_users:,} users", n_bytes, "use fewer n_users")
        rng = Generator(SFC64(SeedSequence(seed, spawn_key=(stream,))))
        parts = list(self._visits(choose, n_users, rng))
        if not parts:
            raise ValueError(
                f"n_users must be more than {n_users} with this seed: "
                "every user left before their first recommendation"
            )
        return _Stretches(*map(np.concatenate, zip(*parts, strict=True)))

    def _visits(
        self, choose: Chooser, n_users: int, rng: Generator
    ) -> Iterator[_Stretches]:
        """In each round everybody still here views an item, and some get a stretch."""
        tastes = rng.standard_normal((n_users, self.item_vectors.shape[1]))
        views = np.zeros((n_users, self.n_items))
        users = np.arange(n_users)
        while users.size:
            views[users, sample_arms(self.view_probabilities(tastes[users]), rng)] += 1
            luck = rng.random(users.size)
            stays = luck >= LEAVE
            drifts = stays.copy()
            if (shown := luck >= 1 - START_STRETCH).any():
                who = users[shown]
                stretches, stays[shown], drifts[shown] = self._recommend(
                    choose, who, view_features(views[who]), tastes[who], rng
                )
                yield stretches
            moving = users[drifts]
            tastes[moving] += rng.normal(0, DRIFT, (moving.size, tastes.shape[1]))
            users = users[stays]

    def _recommend(
        self, choose: Chooser, users: Ints, x: Floats, tastes: Floats, rng: Generator
    ) -> tuple[_Stretches, Flags, Flags]:
        """Return a stretch for each user, who then stays, and whose tastes drift."""
        # Draw the stretch as it would go with no click, then cut it at the first.
        planned = rng.geometric(END_STRETCH + LEAVE, users.size)
        returns = rng.random(users.size) < END_STRETCH / (END_STRETCH + LEAVE)
        owner = np.repeat(np.arange(users.size), planned)
        position = np.arange(owner.size) - (planned.cumsum() - planned)[owner] + 1

        pi = choose(x, tastes)
        actions = _draw(pi, planned, rng)
        luck = rng.random(owner.size)
        # The curve is low, so only a few draws are under its top and need it.
        clicks = luck < click_curve(np.array(np.inf))
        (maybe,) = clicks.nonzero()
        appeal = self._appeal(tastes)[owner[maybe], self.partner[actions[maybe]]]
        clicks[maybe] = luck[maybe] < click_curve(appeal)

        lengths = planned.copy()
        np.minimum.at(lengths, owner[clicks], position[clicks])
        kept = position <= lengths[owner]
        rows = actions[kept], clicks[kept], pi[owner, actions][kept]
        clicked = clicks[position == lengths[owner]]
        # A click keeps a user who was about to leave, but it moves nobody's tastes.
        drifts = returns & (lengths == planned)
        return _Stretches(users, x, tastes, lengths, *rows), returns | clicked, drifts


def click_curve(appeal: Floats) -> Floats:
    """Return f(z) = σ(5 σ(2 σ(0.3 z) − 2) − 6), which rises from 0.45% to 2.93%."""
    return expit(5 * expit(2 * expit(0.3 * appeal) - 2) - 6)


def _draw(probabilities: Floats, repeats: Ints, rng: Generator) -> Ints:
    """Draw `repeats` items from each row, by one search of all rows laid end to end."""
    n_rows, n_items = probabilities.shape
    edges = probabilities.cumsum()
    ends = edges[n_items - 1 :: n_items]
    starts = np.append(0, ends[:-1])
    row = np.repeat(np.arange(n_rows), repeats)
    points = starts[row] + rng.random(row.size) * (ends - starts)[row]
    points = np.minimum(points, np.nextafter(ends, 0)[row])  # stay inside the row
    return np.searchsorted(edges, points, side="right") - row * n_items


def _pair_similar_items(vectors: Floats, flips: int | None) -> Ints:
    """Pair off items, largest Γᵢ·Γⱼ first, and return each one's partner."""
    partner = np.arange(len(vectors))
    if flips == 0:
        return partner
    checks.fits_in_memory("flips", 32 * len(vectors) ** 2, "use fewer items")
    similarity = vectors @ vectors.T
    min_similarity = 0 if flips is None else -np.inf
    first, second = np.nonzero(np.triu(similarity > min_similarity, k=1))
    n_remaining = len(vectors) // 2 if flips is None else flips
    for pair in np.argsort(-similarity[first, second], kind="stable"):
        i, j = first[pair], second[pair]
        if n_remaining and partner[i] == i and partner[j] == j:
            partner[i], partner[j], n_remaining = j, i, n_remaining - 1
    return partner

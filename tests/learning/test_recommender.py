import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import banditlib as bl
from banditlib.learning import recommender

RECOGYM = json.loads((Path(__file__).parents[1] / "data" / "recogym.json").read_text())
SHOP = bl.Recommender.random(10, seed=42)
TASTES = np.array(RECOGYM["omega"])
POLICIES = {"uniform": bl.popularity(1.0), "popularity": bl.popularity()}


def assert_same(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-12, atol=0)


def first_rows(log):
    """The row at which each stretch begins."""
    return np.flatnonzero(np.diff(log.context_ids, prepend=-1))


def test_a_seed_gives_recogyms_items_and_views():
    assert_same(SHOP.item_vectors, RECOGYM["Gamma"])
    assert_same(SHOP.item_bias, RECOGYM["mu"])
    assert_same(SHOP.view_probabilities(TASTES), RECOGYM["view_probabilities"])


@pytest.mark.parametrize("case", RECOGYM["by_flips"], ids=lambda case: case["flips"])
def test_flips_and_click_probabilities_are_recogyms(case):
    flips = None if case["flips"] == 5 else case["flips"]  # RecoGym makes only four
    shop = bl.Recommender(RECOGYM["Gamma"], RECOGYM["mu"], flips)
    assert shop.partner.tolist() == case["permutation"]
    assert_same(shop.click_probabilities(TASTES), case["click_probabilities"])


def test_the_click_curve_and_the_transitions_are_recogyms():
    squash, (browsing, shown, _) = RECOGYM["squash"], RECOGYM["transitions"]
    assert_same(bl.click_curve(np.array(squash["z"])), squash["f"])
    assert browsing[1:] == [recommender.START_STRETCH, recommender.LEAVE]
    assert shown[::2] == [recommender.END_STRETCH, recommender.LEAVE]


@pytest.mark.parametrize(
    ("flips", "expected"), [(None, [2, 1, 0, 3]), (2, [2, 3, 0, 1])]
)
def test_dissimilar_items_are_paired_only_on_request(flips, expected):
    shop = bl.Recommender([[1], [-1], [2], [0]], np.zeros(4), flips)
    assert shop.partner.tolist() == expected


def test_requested_number_of_flips_is_made():
    assert (bl.Recommender.random(10, flips=5).partner != np.arange(10)).all()


def test_targets_have_one_tolerance():
    target = np.full(10, 0.1 + 5e-7)
    assert SHOP.click_rate(lambda x: target, 50) > 0
    assert bl.ips(SHOP.collect(bl.popularity(1), 50), target) > 0


def test_the_published_loggers_are_reproduced():
    x = bl.view_features([RECOGYM["logging"]["view_counts"]])
    for text, expected in RECOGYM["logging"]["probabilities_by_epsilon"].items():
        policy = bl.viewed_items(float(text)) if float(text) else bl.popularity()
        assert_same(policy(x), [expected])


@pytest.mark.parametrize(
    "run", RECOGYM["runs"], ids="{0[P]}-{0[env_seed]}-{0[flips]}-{0[policy]}".format
)
def test_click_rates_are_recogyms_within_four_standard_errors(run):
    shop = bl.Recommender.random(run["P"], run["env_seed"], None if run["flips"] else 0)
    if run["policy"] == "skyline":
        rate = shop.skyline_rate(n_users=2000)
    else:
        rate = shop.click_rate(POLICIES[run["policy"]], n_users=2000)
    stderr = run["ctr_expected_se"] * np.sqrt(1 + run["users"] / 2000)
    assert rate == pytest.approx(run["ctr_expected"], abs=4 * stderr)


@pytest.mark.parametrize("c", [0.0, 0.02, 0.5])
def test_a_users_timeline_follows_the_markov_chain(c, monkeypatch):
    monkeypatch.setattr(recommender, "click_curve", lambda z: np.full_like(z, c))
    n = 10_000
    log = SHOP.collect(bl.popularity(), n)
    Q = np.array([[0.74, 0.25], [c + 0.05 * (1 - c), 0.94 * (1 - c)]])
    views, rows = np.linalg.inv(np.eye(2) - Q)[0]
    rows_of = np.bincount(log.users, minlength=n)
    stretches_of = np.bincount(log.users[first_rows(log)], minlength=n)
    bl.assert_near(bl.average(rows_of), rows)
    bl.assert_near(bl.average(rows_of == 0), 1 / 26)
    bl.assert_near(bl.average(stretches_of), 0.25 * views)
    bl.assert_near(bl.average(np.bincount(log.users, log.rewards, n)), c * rows)


def test_tastes_drift_only_on_a_drawn_return_to_browsing(monkeypatch):
    c = 0.1
    monkeypatch.setattr(recommender, "click_curve", lambda z: np.full_like(z, c))
    monkeypatch.setattr(bl.Recommender, "click_probabilities", lambda _, w: w)
    seen = SHOP.audience(5000)  # whose "click probabilities" are now the tastes
    steps = np.diff(seen.click_probabilities, axis=0)[np.diff(seen.users) == 0]
    # A drift for each further view before the next stretch, and one for the return
    # itself unless a click forced it.
    n_drifts = 0.74 / 0.26 + 0.05 / (c + 0.05 * (1 - c))
    bl.assert_near(bl.average((steps**2).mean(axis=1)), n_drifts * 0.1**2)


def test_a_context_holds_exactly_the_views_before_its_row(monkeypatch):
    # With one user, the order of the draws is the order of events.
    events, view, show = [], recommender.sample_arms, recommender._draw

    def spy_on_view(*arguments):
        events.extend(items := view(*arguments))
        return items

    def spy_on_stretch(*arguments):
        events.append("stretch")
        return show(*arguments)

    monkeypatch.setattr(recommender, "sample_arms", spy_on_view)
    monkeypatch.setattr(recommender, "_draw", spy_on_stretch)
    n_stretches = 0
    for seed in range(10):
        events.clear()
        try:
            log = SHOP.collect(bl.popularity(0.5), n_users=1, seed=seed)
        except ValueError:
            assert "stretch" not in events
            continue
        views, expected = np.zeros(10), []
        for event in events:
            if event == "stretch":
                expected.append([*views / views.sum(), 1])
            else:
                views[event] += 1
        assert (np.diff(log.context_ids) >= 0).all()
        assert_same(log.distinct_contexts, expected)
        n_stretches += len(expected)
    assert n_stretches > 10


@pytest.mark.parametrize("epsilon", [0, 0.3])
def test_a_log_records_what_its_policy_did(epsilon):
    policy = bl.popularity(epsilon)
    log = SHOP.collect(policy, n_users=1500)
    pi = policy(log.contexts)
    assert_same(log.propensities, pi[np.arange(len(log)), log.actions])
    assert (np.diff(log.users) >= 0).all()
    assert len(log.distinct_contexts) < len(log) / 10
    for a in range(10):
        surplus = np.bincount(log.users, (log.actions == a) - pi[:, a])
        bl.assert_near(bl.average(surplus), 0)
    # A click ends its stretch.
    assert np.diff(log.context_ids)[log.rewards[:-1] == 1].all()


def test_logged_clicks_agree_with_the_click_rate():
    always = np.eye(10)[0]  # an item whose partner has a very different appeal
    logs = [SHOP.collect(lambda x: always, 500, seed) for seed in range(20)]
    rates = [SHOP.click_rate(lambda x: always, 500, seed) for seed in range(20)]
    bl.assert_near(bl.average([g.rewards.mean() for g in logs] - np.array(rates)), 0)


def test_a_seed_decides_the_log_and_never_reuses_its_users_in_a_test_set():
    a, b, c = (SHOP.collect(bl.popularity(1), 50, seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(a.actions, b.actions)
    np.testing.assert_array_equal(a.contexts, b.contexts)
    assert not np.array_equal(a.actions[:100], c.actions[:100])
    test = SHOP.audience(50, seed=1, policy=bl.popularity(1))
    assert not np.array_equal(test.contexts[:20], a.contexts[first_rows(a)][:20])


@given(st.lists(st.integers(0, 3), min_size=1, max_size=6).filter(any))
def test_an_item_of_probability_zero_is_never_drawn(counts):
    class Extremes:
        def random(self, size):
            return np.resize([0.0, np.nextafter(1, 0)], size)

    pi = np.tile(np.array(counts) / sum(counts), (500, 1))
    items = recommender._draw(pi, 2, Extremes())
    assert set(items) == {np.flatnonzero(counts)[0], np.flatnonzero(counts)[-1]}


def test_one_item_leaves_nothing_to_choose():
    shop = bl.Recommender.random(1)
    assert shop.click_rate(bl.popularity(), 100) == shop.skyline_rate(100)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bl.Recommender([[1], [2]], [0]), "item_bias must have 2 values"),
        (lambda: bl.Recommender([1, 2], [0, 0]), "item_vectors must have 2 dim"),
        (lambda: bl.Recommender.random(4, flips=3), r"flips must be in \[0, 2\]"),
        (lambda: bl.Recommender.random(0), "n_items must be at least 1"),
        (lambda: bl.Recommender.random(10**6), "GB of memory"),
        (lambda: bl.popularity(1.5), r"epsilon must be in \[0, 1\]"),
        (lambda: bl.view_features([[1, 0], [0, 0]]), r"views\[1\] must hold a view"),
        (lambda: SHOP.collect(bl.popularity(), 10**7), "GB of memory"),
        (lambda: SHOP.collect(bl.popularity(), 0), "n_users must be at least 1"),
        (lambda: SHOP.collect(bl.popularity(), seed=-1), "seed must be at least 0"),
        (lambda: SHOP.collect("popularity"), "policy must be a function"),
        (lambda: SHOP.collect(bl.popularity), r"popularity\(\)"),
        (lambda: SHOP.collect(lambda x: x), "must have shape"),
        (lambda: SHOP.collect(lambda x: np.full(10, 0.09)), "sum to 1, not 0.9"),
        (lambda: SHOP.click_rate(lambda x: np.full(10, np.nan)), "not nan"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()

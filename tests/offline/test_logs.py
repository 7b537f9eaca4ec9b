import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import banditlib as bl

CLEAN = {"actions": [0, 2, 1], "rewards": [1, 0, 1], "propensities": [0.5, 0.25, 1]}


def frame(**changes):
    columns = {
        "item_id": ["hat", "boots", "hat"],
        "click": [1, 0, 1],
        "propensity_score": [0.5, 0.25, 0.5],
    }
    return pd.DataFrame(columns | changes)


@pytest.mark.parametrize(
    "form",
    [
        tuple,
        pd.Series,
        pd.DataFrame,
        lambda x: pl.Series(np.array(x)),
        lambda x: pl.DataFrame({"x": np.array(x)}),
        lambda x: np.array(x, dtype=np.float32),
        lambda x: np.array(x, dtype=object),
        lambda x: np.array(x)[:, None],
        lambda x: pd.Series(x).convert_dtypes(),
        lambda x: pd.Series(x, dtype="category"),
        lambda x: pd.Series(x, index=[9, 4, 7]),
        lambda x: [Decimal(value) for value in x],
    ],
)
def test_every_form_of_column_gives_the_same_log(form):
    log = bl.Log(**{name: form(values) for name, values in CLEAN.items()})
    assert {name: getattr(log, name).tolist() for name in CLEAN} == CLEAN
    assert (len(log), log.n_actions, log.contexts) == (3, 3, None)


@pytest.mark.parametrize("dtype", [bool, "boolean", "uint8", "Int64"])
def test_actions_and_rewards_may_be_booleans_or_small_integers(dtype):
    flags = pd.Series([True, False]).astype(dtype)
    assert bl.ips(bl.Log(flags, flags, [0.5, 0.5]), [0, 1]) == 1


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("propensities", [0.5, 0, 0], r"\(0, 1\], but row 1 has 0"),
        ("propensities", [0.5, 0.5, 50], "row 2 has 50"),
        ("propensities", [0.5, None, 0.5], "row 1 has None"),
        ("propensities", pd.Series([0.5, None, 1], dtype="Float64"), "row 1"),
        ("propensities", pl.Series([0.5, None, 1.0]), "row 1"),
        ("propensities", np.ma.array([1, 1, 1], mask=[0, 1, 0]), "row 1"),
        ("rewards", [1, np.inf, 0], "row 1 has inf"),
        ("rewards", pd.Series([True, None, False], dtype="boolean"), "row 1"),
        ("rewards", ["1", "0", "n/a"], "row 2 has 'n/a'"),
        ("rewards", ["1", "0", "1"], "row 0 has '1'"),
        ("rewards", [1, 0], "2 rows and actions has 3, so row 2"),
        ("rewards", np.ones((3, 2)), "one column"),
        ("actions", [0, -1, 1], "row 1 has -1"),
        ("actions", [0, 1, 1.5], "row 2 has 1.5"),
        ("actions", [0, 3, 1], "from 0 to 2, but row 1 has 3"),
        ("actions", ["hat", "cap", "hat"], "from_frame"),
        ("actions", [], "at least one row"),
        ("contexts", [[1, 2], [3, np.nan], [5, 6]], "row 1 has nan"),
        ("contexts", [[1, 2], [3], [5, 6]], "equal length"),
        ("contexts", [[1, 2]], "1 rows"),
        ("users", ["ann", None, "bo"], "row 1"),
        ("context_ids", [0, 0, 0], "needs the contexts"),
    ],
)
def test_a_bad_column_is_refused_by_name_and_row(name, values, message):
    with pytest.raises(ValueError, match=f"^{name}.*{message}"):
        bl.Log(**CLEAN | {name: values}, n_actions=3)


def test_series_in_different_orders_are_refused():
    rows = pd.DataFrame(CLEAN)
    with pytest.raises(ValueError, match="rewards has a different index"):
        bl.Log(rows.actions, rows.rewards.sort_values(), rows.propensities)


def test_a_log_keeps_its_own_copy():
    rewards = np.ones(2)
    log = bl.Log([0, 1], rewards, [0.5, 0.5])
    rewards[0] = np.nan
    assert log.rewards.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("ids", "labels"),
    [
        (["hat", "boots", "hat"], ("boots", "hat")),
        ([" hat", "boots\xa0", "hat "], ("boots", "hat")),
        (pd.Categorical(["b", "a", "b"], categories=["z", "b", "a"]), ("a", "b")),
        (["7", "007", "7"], ("007", "7")),
        ([2**62 + 1, 2**62, 2**62 + 1], (2**62, 2**62 + 1)),
        (pd.array([900, -5, 900], dtype="Int64"), (-5, 900)),
        ([900.0, 5.0, 900.0], (5, 900)),
        ([True, False, True], (0, 1)),
    ],
)
def test_a_frame_may_name_its_actions(ids, labels):
    log = bl.Log.from_frame(frame(item_id=ids))
    assert (tuple(log.labels), log.actions.tolist()) == (labels, [1, 0, 1])


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_a_file_read_by_pandas_or_polars(read):
    text = "item,bought,p,age,who\nhat,true,0.5,30,ann\ncap,false,0.25,41,bo\n"
    log = bl.Log.from_frame(
        read(io.StringIO(text)), "item", "bought", "p", "age", "who"
    )
    assert bl.ips(log, {"hat": 1}) == 1
    assert (log.contexts.tolist(), log.users.tolist()) == ([[30], [41]], ["ann", "bo"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"item_id": ["hat", None, "cap"]}, "'item_id'.*row 1"),
        ({"item_id": ["hat", " ", "cap"]}, "'item_id'.*row 1"),
        ({"item_id": ["7", 7, "8"]}, "'item_id'.*row 1"),
        ({"item_id": [1.0, 2.0**60, 3.0]}, "'item_id'.*exact.*row 1"),
        ({"item_id": [7, None, 8]}, "'item_id' must be a name.*row 1.*missing"),
        ({"item_id": ["hat", "cap", "Hat"]}, r"\('hat'\).*row 2 has 'Hat'"),
        ({"item_id": ["a b", "a  b", "c"]}, "one way.*row 1"),
        ({"click": [1, None, 0]}, "'click'.*row 1.*missing"),
        ({"click": ["1", "0", "1"]}, "'click'.*not text.*row 0"),
        ({"click": ["yes", "no", "no"]}, "'click'.*row 0 has 'yes'"),
        ({"propensity_score": [0.5, 0.5, 0]}, "'propensity_score'.*row 2"),
    ],
)
def test_a_bad_frame_is_refused_by_column_and_row(changes, message):
    with pytest.raises(ValueError, match=message):
        bl.Log.from_frame(frame(**changes))


def test_a_filtered_frame_is_refused_by_its_index_too():
    with pytest.raises(ValueError, match=r"row 1 \(index 2\)"):
        bl.Log.from_frame(frame(propensity_score=[1, 1, 0]).query("click == 1"))


def test_a_missing_column_lists_those_present():
    with pytest.raises(ValueError, match=r"no column 'clicks' among.*'click'"):
        bl.Log.from_frame(frame(), reward="clicks")


def test_a_header_may_have_spaces_but_needs_the_right_separator():
    text = "click, item_id, propensity_score\n1, hat, 0.5\n0, cap, 0.25\n"
    log = bl.Log.from_frame(pd.read_csv(io.StringIO(text)))
    assert bl.ips(log, {"hat": 1}) == 1
    with pytest.raises(ValueError, match="separator"):
        bl.Log.from_frame(pd.read_csv(io.StringIO(text.replace(",", ";"))))


def test_labels_can_declare_that_case_matters():
    log = bl.Log.from_frame(frame(item_id=["aB", "Ab", "aB"]), labels=["aB", "Ab"])
    assert log.actions.tolist() == [0, 1, 0]


def test_an_accent_stored_in_two_ways_names_one_action():
    whole, apart = "caf\u00e9", "cafe\u0301"
    log = bl.Log.from_frame(frame(item_id=[whole, apart, "tea"]))
    assert (log.labels, log.actions.tolist()) == ((whole, "tea"), [0, 0, 1])
    assert bl.importance_weights(log, {apart: 1}).astype(bool).tolist() == [1, 1, 0]


def test_an_invisible_space_does_not_split_an_action():
    log = bl.Log.from_frame(frame(item_id=["\ufeffhat", "hat \u200b", "hat"]))
    assert log.labels == ("hat",)


def test_a_mask_with_a_missing_value_is_refused():
    log, week = bl.Log(**CLEAN), pd.Series([1, None, 2], dtype="Int64")
    with pytest.raises(ValueError, match=r"True or False, but row 1.*missing"):
        log[week == 1]
    assert log[pd.Series([True, False, True], dtype=object)].actions.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"007": 1, 7: 0, 12: 0}, "leading zeros"),
        ({7: 0.33, 12: 0.66}, "must be 1, not 0.99$"),
        ("7", "as in {'7': 1}"),
    ],
)
def test_a_mistyped_target_is_refused_in_its_own_terms(target, message):
    with pytest.raises(ValueError, match=message):
        bl.ips(bl.Log.from_frame(frame(item_id=[7, 12, 7])), target)


def test_a_file_of_clicks_alone_gets_a_note():
    for clicks, noted in [([1, 1, 1], True), ([1, 0, 1], False)]:
        log = bl.Log.from_frame(frame(click=clicks))
        assert ("every reward is 1" in str(bl.evaluate(log, {"hat": 1}))) == noted


def test_labels_fix_the_order_and_add_actions_never_logged():
    log = bl.Log.from_frame(frame(), labels=["hat", "cap", "boots"])
    assert (log.actions.tolist(), log.n_actions) == ([0, 2, 0], 3)
    assert log.logged_labels == ["hat", "boots"]
    with pytest.raises(ValueError, match="in labels, but row 1 has 'boots'"):
        bl.Log.from_frame(frame(), labels=["hat"])
    with pytest.raises(ValueError, match="repeat"):
        bl.Log.from_frame(frame(), labels=["hat", "boots", "hat "])


def test_selected_rows_keep_their_contexts_and_every_action():
    log = bl.Log(**CLEAN, contexts=[[5, 6], [7, 8]], context_ids=[1, 0, 1])
    for rows in (log.actions < 2, [0, 2], slice(None, None, 2)):
        part = log[rows]
        assert (part.actions.tolist(), part.n_actions) == ([0, 1], 3)
        assert part.contexts.tolist() == [[7, 8], [7, 8]]
        assert part.distinct_contexts.tolist() == [[7, 8]]
    with pytest.raises(ValueError, match="at least one row"):
        log[log.actions > 5]


def test_a_split_loses_no_row_and_divides_no_user():
    users = np.random.default_rng(0).permutation(np.repeat(np.arange(50) * 7, 4))
    log = bl.Log([0] * 200, np.arange(200), [1] * 200, users=users)
    first, rest = log.split(0.2, seed=1)
    assert len(set(first.users)) == 10
    assert not set(first.users) & set(rest.users)
    assert sorted([*first.rewards, *rest.rewards]) == list(range(200))
    assert set(log.split(0.2, seed=1)[0].users) == set(first.users)
    assert set(log.split(0.2, seed=2)[0].users) != set(first.users)
    with pytest.raises(ValueError, match="at least 2 users"):
        log[users == 0].split()


def test_a_recorded_run_evaluates_another_policy():
    bandit = bl.BernoulliBandit([0.2, 0.8])
    result = bl.simulate(bl.EpsilonGreedy(0.5), bandit, 100, 200, seed=0, record=True)
    logs = [bl.Log.from_result(result, run) for run in range(200)]
    bl.assert_near(bl.average([bl.ips(log, [1, 0]) for log in logs]), 0.2)
    with pytest.raises(ValueError, match="run must be"):
        bl.Log.from_result(result, 200)


def test_a_run_without_propensities_or_a_record_is_refused():
    bandit = bl.BernoulliBandit([0.2, 0.8])
    with pytest.raises(ValueError, match="record=True"):
        bl.Log.from_result(bl.simulate(bl.EpsilonGreedy(0.5), bandit, 5, 2))
    policy = type("Modified", (bl.BetaThompson,), {})()
    with pytest.raises(ValueError, match="no propensities"):
        bl.Log.from_result(bl.simulate(policy, bandit, 5, 2, record=True))

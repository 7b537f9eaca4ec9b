"""A column of actions is a deterministic target."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import banditlib as bl


def draw_frame(items, n_rows=300):
    rng = np.random.default_rng(0)
    columns = {
        "item_id": rng.choice(items, n_rows),
        "choice": rng.choice(items, n_rows),
        "click": rng.integers(2, size=n_rows),
        "propensity_score": 1 / len(items),
    }
    return pd.DataFrame(columns, index=rng.permutation(n_rows))


@pytest.mark.parametrize("items", [["hat", "cap", "bag"], [0, 1, 2], [901, 17, 5]])
@pytest.mark.parametrize(
    "convert",
    [pd.Series, list, np.array, lambda c: pl.Series(c.tolist()), pd.Categorical],
)
def test_column_equals_indicator_table_on_any_selection(items, convert):
    frame = draw_frame(items)
    log, predicted = (
        bl.Log.from_frame(frame),
        dict(zip(items, [0.1, 0.5, 0.7], strict=True)),
    )
    for part in (log, *log.split(0.3), log.split()[1].split()[0]):
        rows = frame.loc[part.index]
        table = pd.get_dummies(rows.choice)
        expected = str(bl.evaluate(part, table, predicted))
        for column in (frame.choice, rows.choice):
            assert str(bl.evaluate(part, convert(column), predicted)) == expected
        baseline = dict(zip(items, [0.2, 0.3, 0.5], strict=True))
        actual = bl.compare_targets(part, baseline, convert(frame.choice)).interval
        assert actual == pytest.approx(
            bl.compare_targets(part, baseline, table).interval
        )


def test_column_follows_reordered_log_by_index():
    frame = draw_frame(["hat", "cap"])
    log = bl.Log.from_frame(frame)
    assert bl.ips(log[::-1], frame.choice) == pytest.approx(bl.ips(log, frame.choice))
    with pytest.raises(ValueError, match="order before it was reordered"):
        bl.ips(log[::-1], frame.choice.to_numpy())
    with pytest.raises(ValueError, match="different index"):
        bl.ips(log.split()[0], frame.choice.sort_index())


def test_column_takes_linear_memory():
    frame = draw_frame([f"item {i}" for i in range(300)], 50_000)
    log = bl.Log.from_frame(frame)
    bl.evaluate(log[:500], frame.choice)  # the first call imports part of SciPy
    tracemalloc.start()
    bl.evaluate(log, frame.choice, bl.mean_rewards(log))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 300 * len(log)  # a table would take 2,400 bytes a row


def test_large_indicator_table_is_rejected_with_alternative():
    column = np.zeros(10**6, dtype=bool)
    log = bl.Log(column, column, ~column, n_actions=300)
    with pytest.raises(ValueError, match="pass the column of its actions"):
        bl.ips(log, dict.fromkeys(range(300), column))


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (["hat", "cap"], "has 2 rows and actions has 3"),
        (["hat", None, "cap"], "row 1 has None"),
        (["hat", "Cap", "hat"], r"names \['Cap'\]"),
    ],
)
def test_invalid_column_raises(target, message):
    rows = {
        "item_id": ["hat", "cap", "hat"],
        "click": [0] * 3,
        "propensity_score": [1] * 3,
    }
    with pytest.raises(ValueError, match=message):
        bl.ips(bl.Log.from_frame(rows), target)


def test_column_that_is_also_a_distribution_raises():
    rows = [0, 1, 0, 1], [1] * 4, [0.5] * 4
    with pytest.raises(ValueError, match="could be each row's action"):
        bl.ips(bl.Log(*rows), [0, 1, 0, 0])
    assert bl.ips(bl.Log(*rows, n_actions=2), [0, 1, 0, 0]) == 1.5


def test_function_output_that_is_also_a_distribution_raises():
    log = bl.Log([0, 1] * 2, [1] * 4, [0.5] * 4, [0, 1], context_ids=[0, 0, 1, 1])
    with pytest.raises(ValueError, match="could be each row's action"):
        bl.ips(log, lambda x: np.where(x[:, 0] == 1, 1, 0))

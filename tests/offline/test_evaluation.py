import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import banditlib as bl

MANUAL = (Path(__file__).parents[2] / "docs" / "logs.md").read_text("utf-8")


def test_the_table_holds_what_the_separate_functions_return(obp):
    log = bl.Log(obp["actions"], obp["rewards"], obp["propensities"])
    target, expected = obp["target_policy"], obp["synthetic"]
    found = bl.evaluate(log, target, obp["reward_model"], clip=5, level=0.9)
    assert found.interval == bl.value_interval(log, target, 0.9)
    for name, shown, value in [
        ("IPS", found.ips.mean, expected["ips"]),
        ("Clipped IPS", found.clipped.mean, expected["clipped_ips"]["5.0"]),
        ("Self-normalised IPS", found.snips.mean, expected["snips"]),
        ("Direct method", found.direct_method, expected["dm"]),
        ("Doubly robust", found.doubly_robust.mean, expected["dr"]),
    ]:
        assert shown == pytest.approx(value)
        assert re.search(f"  {name} +{value:.3f}", str(found))
        assert re.search(f">{name}</th><td[^>]*>{value:.3f}", found._repr_html_())
    assert "90% interval" in str(found)
    assert "effective sample size is under" in found.notes[-1]


def test_standard_errors_match_the_spread_over_logs_of_dependent_rows():
    rng, users, found = np.random.default_rng(0), np.repeat(np.arange(100), 10), []
    for _ in range(300):
        a = rng.integers(2, size=1000)
        clicks = rng.random(1000) < rng.beta(1, 1, 100)[users]
        log = bl.Log(a, clicks, np.full(1000, 0.5), users=users)
        found.append(bl.evaluate(log, [0.9, 0.1], predicted=[0.3, 0.8]))
    for name in ("logged", "ips", "snips", "doubly_robust"):
        estimates = [getattr(evaluation, name) for evaluation in found]
        squared_z = [((e.mean - 0.5) / e.stderr) ** 2 for e in estimates]
        bl.assert_near(bl.average(squared_z), 1)


def test_an_action_never_logged_is_named_and_escaped():
    log = bl.Log.from_frame({"item_id": ["hat"], "click": [1], "propensity_score": [1]})
    found = bl.evaluate(log, {"hat": 0, "<b>cap</b>": 1})
    assert (found.interval, found.snips, found.direct_method) == ((0, 1), None, None)
    assert "100% of its probability" in found.notes[0]
    assert "&lt;b&gt;cap" in found._repr_html_()
    assert "<b>" not in found._repr_html_()


def test_doubtful_propensities_draw_a_note_and_right_ones_none():
    rows = [0, 1] * 200, [0, 0, 1, 1] * 100
    assert bl.evaluate(bl.Log(*rows, [0.5] * 400), [0.8, 0.2]).notes == ()
    (note,) = bl.evaluate(bl.Log(*rows, [0.49] * 400), [0.5, 0.5]).notes
    assert "mean weight" in note


@pytest.mark.parametrize(("propensity", "warning"), [(0.5, None), (1, "near 1")])
def test_an_action_never_logged_does_not_hide_wrong_propensities(propensity, warning):
    log = bl.Log([0, 1] * 200, [0, 0, 1, 1] * 100, [propensity] * 400)
    unseen, *others = bl.evaluate(log, [0.4, 0.4, 0.2]).notes
    assert "20% of its probability" in unseen
    assert [warning in note for note in others] == ([True] if warning else [])


def test_a_log_without_clicks_still_shows_its_high_end():
    log = bl.Log([0] * 1000, [0] * 1000, [1] * 1000)
    assert "0.00000 to 0.0037" in repr(bl.evaluate(log, [1]))


def test_the_manuals_repairs_mend_a_messy_file_and_lose_no_click(tmp_path):
    def mend(text):
        path = tmp_path / "messy.csv"
        path.write_bytes(text.encode("cp1252"))
        options = ", ".join(re.findall("Read it with `(.*?)`", MANUAL))
        names = {"frame": eval(f"pd.read_csv(path, {options})", {"pd": pd}, locals())}
        exec("\n".join(re.findall(r"\| `(frame.*?)`", MANUAL)), names)
        return bl.Log.from_frame(names["frame"], "item", "click", "chance")

    text = (
        "item; click; chance\nThé;Yes;12,5%\nthé ;yes ;12,5 %\n007;;50%\nNA;No;25%\n;;"
    )
    log = mend(text)
    assert log.labels == ("007", "na", "thé")
    assert log.rewards.tolist() == [1, 1, 0, 0]
    assert log.propensities.tolist() == [0.125, 0.125, 0.5, 0.25]
    with pytest.raises(ValueError, match="oui"):
        mend(text.replace("Yes", "oui"))

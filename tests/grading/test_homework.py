import banditlib as bl
from banditlib.homework import check


def test_ban_applies_only_inside_its_own_check(capsys):
    with check("Outer", without=[bl.average]):  # noqa: SIM117
        with check("Inner", without=[bl.update_estimate]):
            bl.average([1, 2])
    with check("Later", without=[bl.update_estimate]):
        bl.average([1, 2])
    assert capsys.readouterr().out.splitlines() == [
        "Inner: the visible checks pass.",
        "Outer: not yet. This uses banditlib's average. Write that part yourself.",
        "Later: the visible checks pass.",
    ]

"""Over many worlds and students, the capstone rewards what the course teaches."""

from dataclasses import replace

import numpy as np
import pytest

import banditlib as bl
from banditlib.offline import diagnostics
from tests.grading.cases import (
    SECRET,
    TERM,
    InProcessSession,
    build_solution,
    read_source,
    score_cells,
)
from tools.grading.execution.hidden_tests import build_hidden_tests
from tools.grading.storage.secret import Secret

NAME = "08-capstone"
LOG_COUNT = 8
# At an error rate of 4% a log, three or more exceptions have probability 0.003.
MAX_EXCEPTION_COUNT = 2

pytestmark = pytest.mark.usefixtures("working_directory")


@pytest.fixture(autouse=True)
def restore_defaults(monkeypatch):
    """The previous version changes them, which here happens in the tests' process."""
    function = bl.BayesianRidge.__init__
    monkeypatch.setattr(function, "__kwdefaults__", dict(function.__kwdefaults__))
    monkeypatch.setattr(diagnostics, "require_held_out", diagnostics.require_held_out)


RIDGE = "policy = bl.BayesianRidge(12, ridge={}).fit(log).policy(pessimism={})\n"
LEAST_SQUARES = """
def learn(log):
    films = np.flatnonzero(np.bincount(log.actions) > 200)
    rows = [log.actions == a for a in films]
    theta = [np.linalg.lstsq(log.contexts[r], log.rewards[r])[0] for r in rows]
    return lambda x: np.eye(12)[films[np.argmax(x @ np.transpose(theta), axis=1)]]
policy = learn(log)
"""
IN_SAMPLE = "forecast = FEE * bl.{}(log, np.asarray(policy(X)))"
HELD_OUT = "forecast = FEE * held_out_value(learn, log, 5)"
# The code, and whether it should earn all the points for the policy and the forecast.
SOLUTIONS = {
    "least squares on the well-logged films": (LEAST_SQUARES + HELD_OUT, True, True),
    "the same, in sample": (LEAST_SQUARES + IN_SAMPLE.format("ips"), None, False),
    "pessimism, in sample": (
        RIDGE.format(10, 2) + IN_SAMPLE.format("snips"),
        True,
        False,
    ),
    "constant forecast": (LEAST_SQUARES + "forecast = FEE / 2", None, False),
    "the old income": (LEAST_SQUARES + "forecast = old_income", None, False),
    "no regularisation": (RIDGE.format(0.001, 0), False, None),
    "ridge without pessimism": (RIDGE.format(10, 0), False, None),
}


def score_solutions(source, index, solutions):
    """Return each solution's shares for the policy and the forecast, on one log."""
    tests, model = build_hidden_tests(source, Secret(b"%d" % index), f"s{index}", TERM)
    shares = {}
    for label, code in solutions.items():
        model["true_values"].clear()
        session = InProcessSession()
        session.namespace = dict(model)
        session.run_cell(code)
        shares[label] = [
            tests[t].score_answer(session)[0] for t in ("policy", "forecast")
        ]
    return shares


def test_taught_mistakes_lose_points_on_nearly_every_log():
    solutions = {label: code for label, (code, _, _) in SOLUTIONS.items()}
    logs = [score_solutions(read_source(NAME), i, solutions) for i in range(LOG_COUNT)]
    for label, (_, *expected) in SOLUTIONS.items():
        is_full = np.array([shares[label] for shares in logs]) == 1
        for task, should_be_full in enumerate(expected):
            if should_be_full is not None:
                exception_count = np.sum(is_full[:, task] != should_be_full)
                assert exception_count <= MAX_EXCEPTION_COUNT, (label, task)


@pytest.mark.parametrize("is_current", [True, False])
def test_one_set_of_answers_scores_policy_and_forecast(is_current):
    # It plays well when first asked, and then as badly as its forecast says.
    policy = """
good = bl.BayesianRidge(12, ridge=100.0).fit(log).policy(pessimism=2.0)
film, sizes = np.bincount(log.actions).argmax(), []
def policy(x):
    sizes.append(len(x))
    return good(x) if sum(n > 1000 for n in sizes) < 2 else np.eye(12)[[film] * len(x)]
"""
    forecast = "forecast = FEE * log.rewards[log.actions == film].mean()"
    cells = build_solution(
        NAME, {"cells": {"policy-answer": policy, "forecast-answer": forecast}}
    )
    source = read_source(NAME) if is_current else read_source(NAME).previous_versions[0]
    hints, shares = score_cells(source, cells, secret=SECRET)
    assert shares["policy"] > 0.9
    assert "too low" in hints["forecast"]


def test_previous_version_keeps_the_defaults_that_it_was_issued_with():
    source = read_source(NAME).previous_versions[0]
    explicit = "bl.BayesianRidge(12, 0.001, intercept=False, pool_noise=True)"
    shares = []
    for model in ("bl.BayesianRidge(12, 0.001)", explicit):
        cells = {"policy-answer": f"learn = lambda log: {model}.fit(log).policy(0)"}
        cells["policy-answer"] += "\npolicy = learn(log)"
        shares.append(score_cells(source, build_solution(NAME, {"cells": cells}))[1])
    assert 0 < shares[0]["policy"] < 1
    assert shares[0] == shares[1]


def test_previous_version_may_evaluate_a_policy_on_its_training_rows():
    code = (
        "bl.evaluate(log, learn(log))\nforecast = FEE * held_out_value(learn, log, 10)"
    )
    cells = build_solution(NAME, {"cells": {"forecast-answer": code}})
    cells[2] = replace(cells[2], source=cells[2].source.replace("=100.0", "=10.0"))
    assert score_cells(read_source(NAME).previous_versions[0], cells)[0] == {}

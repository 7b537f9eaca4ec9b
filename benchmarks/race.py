"""Time banditlib beside its peers, with each one's answer, in one process.

Run it in the environment of benchmarks/requirements.txt: make bench BENCH=race
"""

import contextlib
import io
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.random import Generator

import banditlib as bl
from benchmarks import peers
from benchmarks import workloads as w
from benchmarks.timing import draws_per_second, figures, print_table, timed

N_ROWS = 1_000_000
N_TURNS = 5


class FixedLinearBandit(bl.LinearBandit):
    def draw_weights(self) -> w.Floats:
        # Its contexts are shorter than the workload's by this factor.
        return np.tile(w.WEIGHTS * w.N_FEATURES**0.5, (self.n_runs, 1, 1))


def simulate(name: str, rng: Generator) -> w.Floats:
    normal, clicks = bl.GaussianBandit(w.MEANS), bl.BernoulliBandit(w.RATES)
    policy, bandit = {
        w.GREEDY: (bl.EpsilonGreedy(w.EPSILON), normal),
        w.UCB: (bl.UCB(2**0.5), normal),
        w.THOMPSON: (bl.BetaThompson(), clicks),
        w.KL_UCB: (bl.KLUCB(), clicks),
        w.LIN_UCB: (bl.LinUCB(ridge=1 / w.N_FEATURES), FixedLinearBandit()),
    }[name]
    seed = int(rng.integers(2**31))
    return bl.simulate(policy, bandit, w.N_STEPS, 2000, seed).final_regret


def estimate(name: str, rows: w.Rows) -> Any:
    """The time includes making the Log, which checks every row."""
    if name == w.RIDGE:
        model = bl.BayesianRidge(w.N_ARMS, intercept=False).fit(bl.Log(*rows))
        return np.linalg.norm(model.posterior.theta)
    methods: dict[str, Callable[..., Any]] = {w.IPS: bl.ips, w.SNIPS: bl.snips}
    return methods.get(name, bl.value_interval)(bl.Log(*rows[:3]), w.TARGET)


def heats(
    name: str, ours: Callable[[str, Any], Any], given: object
) -> Iterator[tuple[str, float, list[Any]]]:
    """Yield each entrant's best time and answers, after a call that is not timed.

    They take turns, so that a busy spell on a shared machine does not fall on one.
    """
    jobs = {
        entrant: partial(run, name, given)
        for entrant, (run, names) in (
            {"banditlib": (ours, [name])} | peers.ENTRANTS
        ).items()
        if name in names
    }
    with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
        for job in jobs.values():
            job()
        turns = [[timed(job) for job in jobs.values()] for _ in range(N_TURNS)]
    for entrant, *measured in zip(jobs, *turns, strict=True):
        times, answers = zip(*measured, strict=True)
        yield entrant, min(times), list(chain(*answers))


def online_rows(L: float) -> Iterator[list[str]]:
    for name in w.ONLINE:
        for entrant, seconds, regrets in heats(
            name, simulate, np.random.default_rng(0)
        ):
            speed = len(regrets[0]) * w.N_STEPS / seconds
            regret = f"{bl.average(np.concatenate(regrets)):.1f}"
            yield [name, entrant, figures(speed / 1e6), figures(speed / L), regret]


def offline_rows() -> Iterator[list[str]]:
    rows = w.logged_rows(N_ROWS)
    for name in w.OFFLINE:
        for entrant, seconds, answers in heats(name, estimate, rows):
            answer = " to ".join(f"{x:.4f}" for x in np.ravel(answers[0]))
            yield [name, entrant, figures(seconds), answer]


if __name__ == "__main__":
    L = max(draws_per_second() for _ in range(N_TURNS))
    print_table(
        f"{w.N_ARMS} arms and {w.N_STEPS:,} steps; L = {L / 1e6:.0f} million",
        ["Policy", "Program", "Million pulls a second", "In units of L", "Regret"],
        online_rows(L),
    )
    print_table(
        f"A log of {N_ROWS:,} rows; the true value is {w.TARGET @ w.RATES:.4f}",
        ["Task", "Program", "Seconds", "Answer"],
        offline_rows(),
    )

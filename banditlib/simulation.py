"""Run a policy on a bandit many times and average the results."""

import copy
import math
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from banditlib import checks
from banditlib.arrays import Floats
from banditlib.bandits import Bandit
from banditlib.interaction import Job, Step
from banditlib.progress import progress_bar
from banditlib.results import History, Moments, Result

# Sizes at which the working arrays stay in the processor's cache. The first two decide
# which random numbers a run gets, so changing them changes every result.
BLOCK_RUNS = 4096
BLOCK_CELLS = 2**18
CHUNK_PULLS = 2**16


def simulate(
    policy: object,
    bandit: Bandit,
    n_steps: int = 1000,
    n_runs: int = 2000,
    seed: int = 0,
    *,
    delay: int = 1,
    record: bool = False,
    executor: Executor | None = None,
    progress: bool = True,
) -> Result:
    """Play `n_runs` independent runs of `n_steps` steps each.

    `policy` is a built-in policy, or your own with `reset(n_arms, rng)`, `select(t)`
    and `update(arm, reward)`. Neither it nor `bandit` is changed.

    - `delay`: the policy learns after every `delay` steps; 1 is at once.
    - `record`: keep every pull in `result.history`.
    - `executor`: share blocks of runs among its workers; the result is the same.
    - `progress`: show a bar if the work takes more than two seconds.

    A job that would need more than 2 GB of memory is refused.

    >>> from banditlib import BernoulliBandit, EpsilonGreedy
    >>> result = simulate(EpsilonGreedy(1.0), BernoulliBandit([0.2, 0.4]), n_steps=100)
    >>> round(result.regret.at(100).mean)
    10
    """
    (result,) = compare(
        {"": policy}, bandit, n_steps, n_runs, seed,
        delay=delay, record=record, executor=executor, progress=progress,
    ).values()  # fmt: skip
    return result


def compare(
    policies: Mapping[Any, object],
    bandit: Bandit,
    n_steps: int = 1000,
    n_runs: int = 2000,
    seed: int = 0,
    *,
    delay: int = 1,
    record: bool = False,
    executor: Executor | None = None,
    progress: bool = True,
) -> dict[Any, Result]:
    """Simulate each of {label: policy} and return {label: result}.

    Run i is the same problem for every policy, so `final_regret` is paired across them,
    and no policy's result depends on which others are present.
    """
    if not isinstance(policies, Mapping):
        raise TypeError(f"policies must be a dict of label: policy, not {policies!r}")
    if not policies:
        raise ValueError("policies must hold at least one policy")
    jobs = {
        label: Job.checked(policy, bandit, n_steps, n_runs, seed, delay)
        for label, policy in policies.items()
    }
    job = max(jobs.values(), key=lambda job: job.bytes_per_run)
    _check_size(job, len(jobs), record)
    n_blocks = math.ceil(job.n_runs / _runs_per_block(job))
    tasks = list(product(jobs.values(), range(n_blocks)))
    with (
        progress_bar(len(jobs) * job.n_runs * job.n_steps, " pulls", progress) as bar,
        closing(_blocks(tasks, record, executor, bar.update)) as blocks,
    ):
        return {
            label: _result(policy, job, islice(blocks, n_blocks))
            for label, policy in policies.items()
        }


class _Block(NamedTuple):
    moments: Moments  # three rows: reward, regret, optimal
    totals: Floats  # two rows, with a column for each run: regret, reward
    history: History | None


def _runs_per_block(job: Job) -> int:
    """Depends on the job's size alone, so that any executor gives the same result."""
    most = min(BLOCK_RUNS, max(1, BLOCK_CELLS // job.width))
    return math.ceil(job.n_runs / math.ceil(job.n_runs / most))


def _check_size(job: Job, n_policies: int, record: bool) -> None:
    kept = 6 * job.n_steps + 4 * job.n_runs
    if record:  # twice: the blocks, and then the whole
        kept += 2 * job.n_runs * job.n_steps * (4 + job.bandit.n_features)
    working = 8 * 18 * job.n_steps + _runs_per_block(job) * job.bytes_per_run
    checks.fits_in_memory(
        f"simulating {job.n_runs:,} runs of {job.n_steps:,} steps",
        8 * kept * n_policies + working,
        "use fewer runs, steps or arms" + (", or record=False" if record else ""),
    )


def _blocks(
    tasks: list[tuple[Job, int]],
    record: bool,
    executor: Executor | None,
    report: Callable[[int], object],
) -> Generator[_Block]:
    """Play each (job, block number). Closing this cancels those not yet begun."""
    if executor is None:
        for job, index in tasks:
            yield _play_block(job, index, record, report)
        return
    jobs, indices = zip(*tasks, strict=True)
    for block in executor.map(partial(_play_block, record=record), jobs, indices):
        report(block.moments.n * jobs[0].n_steps)
        yield block


@np.errstate()  # restores the buffer size on the way out
def _play_block(
    job: Job, index: int, record: bool, report: Callable[[int], object] | None = None
) -> _Block:
    np.setbufsize(512)  # or NumPy copies a table's columns in order to broadcast
    size = _runs_per_block(job)
    n_runs = min(size, job.n_runs - index * size)
    mean, squares = np.empty((2, 3, job.n_steps))
    regret, reward = np.zeros((2, n_runs))
    n_optimal = np.empty(job.n_steps)
    columns: list[Any] = []

    # Summarising a chunk of steps at once costs far less than doing so at each step.
    length = min(CHUNK_PULLS // n_runs, 256)  # short enough for a progress bar
    rewards, regrets = chunk = np.empty((2, length, n_runs))
    for step in job.play(n_runs, index):
        row = (step.t - 1) % length
        rewards[row] = step.rewards
        regret = np.add(regret, step.gaps, out=regrets[row])
        n_optimal[step.t - 1] = n_runs - np.count_nonzero(step.gaps)
        if record:
            _record(columns, step, job.n_steps)
        if row + 1 == length or step.t == job.n_steps:
            regret = regret.copy()  # the chunk is about to be overwritten
            reward += rewards[: row + 1].sum(axis=0)
            span = slice(step.t - row - 1, step.t)
            _, mean[:2, span], squares[:2, span] = Moments.of(chunk[:, : row + 1])
            if report:
                report((row + 1) * n_runs)
    _, mean[2], squares[2] = Moments.of_count(n_optimal, n_runs)
    history = History(*columns) if record else None
    return _Block(Moments(n_runs, mean, squares), np.stack([regret, reward]), history)


def _record(columns: list[Any], step: Step, n_steps: int) -> None:
    """Write a step into the columns of a History, making them at the first step."""
    propensities = step.policy.compute_propensities(step.t, step.arms)
    values = (step.arms, step.rewards, step.gaps, propensities, step.bandit.contexts)
    if not columns:
        columns += [
            None if v is None else np.empty((n_steps, *v.shape), v.dtype).swapaxes(0, 1)
            for v in values
        ]
    for column, value in zip(columns, values, strict=True):
        if column is not None:
            column[:, step.t - 1] = value


def _result(policy: object, job: Job, blocks: Iterator[_Block]) -> Result:
    moments, first_totals, history = next(blocks)
    totals, histories = [first_totals], [history]
    for block in blocks:
        moments = moments.pooled_with(block.moments)
        totals.append(block.totals)
        histories.append(block.history)
    if history is not None and len(histories) > 1:
        columns: list[Any] = [
            None if parts[0] is None else np.concatenate(parts)
            for parts in zip(*histories, strict=True)
        ]
        history = History(*columns)
    reward, regret, optimal = moments.curves()
    final_regret, total_reward = np.concatenate(totals, axis=1)
    return Result(
        policy,
        job.bandit.n_arms,
        job.delay,
        reward,
        optimal,
        regret,
        final_regret,
        total_reward / job.n_steps,
        history,
        None if history is None else copy.deepcopy(policy),
    )

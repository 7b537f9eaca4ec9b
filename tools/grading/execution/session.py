"""Talk to one worker process, and end it when it passes a limit."""

import json
import math
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import msgspec
import psutil

from tools.grading.execution.sandbox import start_python

WORKER = Path(__file__).with_name("worker.py")
MAX_REPLY_BYTES = 20_000_000
MAX_PROCESS_COUNT = 32
POLL_INTERVAL = 0.1  # seconds
# Wall-clock timeouts, as multiples of a cell's processor time. They are for code that
# only sleeps, and are generous so that a busy machine costs no student any points.
CELL_TIMEOUT_FACTOR, NOTEBOOK_TIMEOUT_FACTOR = 4, 20


@dataclass(frozen=True)
class Limits:
    seconds: float = 30  # of processor time, for one cell
    megabytes: float = 2000  # as much as Binder gives
    is_sandboxed: bool = True
    cancelled: threading.Event = field(default_factory=threading.Event)


class SessionStopped(BaseException):
    """The worker passed a limit or crashed. No hidden test may catch this."""


@dataclass(frozen=True)
class CellReply:
    hint: str | None
    text: str = ""
    images: list[str] = field(default_factory=list)
    error: str = ""


@dataclass(frozen=True)
class ValueReply:
    value: Any = None
    error: str = ""  # the name of the exception's type


class Session(Protocol):
    def begin_pass(self, deadline: float) -> None: ...
    def run_cell(self, code: str) -> CellReply: ...
    def evaluate(self, expression: str, inputs: dict[str, Any]) -> ValueReply: ...


class WorkerSession:
    def __init__(self, worker: psutil.Popen, limits: Limits) -> None:
        self.worker, self.limits = worker, limits
        self.cpu_seconds, self.stop_reason = 0.0, "crash"
        # There is no time limit while Python starts.
        self.cpu_limit = self.deadline = self.pass_deadline = math.inf
        self.finished = threading.Event()

    def monitor_worker(self) -> None:
        """Poll the worker's process tree, and kill it at a limit or when finished."""
        process_tree: list[psutil.Process] = [self.worker]
        while not self.finished.wait(POLL_INTERVAL):
            with suppress(psutil.Error):
                process_tree = [self.worker, *self.worker.children(recursive=True)]
            if reason := self._find_exceeded_limit(process_tree):
                self.stop_reason = reason
                break
        for process in process_tree:
            with suppress(psutil.Error):
                process.kill()
        if sys.platform != "win32":  # without a sandbox, this reaches orphans too
            with suppress(OSError):
                os.killpg(self.worker.pid, signal.SIGKILL)

    def _find_exceeded_limit(self, process_tree: list[psutil.Process]) -> str:
        cpu_seconds = resident_bytes = 0.0
        for process in process_tree:
            with suppress(psutil.Error):
                cpu_seconds += sum(process.cpu_times()[:4])
                resident_bytes += process.memory_info().rss
        self.cpu_seconds = max(self.cpu_seconds, cpu_seconds)
        if self.limits.cancelled.is_set():
            return "cancelled"
        if len(process_tree) > MAX_PROCESS_COUNT:
            return "process limit"
        if resident_bytes > self.limits.megabytes * 1e6:
            return "memory limit"
        if self.cpu_seconds > self.cpu_limit or time.monotonic() > self.deadline:
            return "time limit"
        return ""

    def send_request[T](self, request: list[Any], reply_type: type[T]) -> T:
        """Return the reply, which is untrusted: the student's code can forge it."""
        try:
            self.worker.stdin.write(pickle.dumps(request))
            self.worker.stdin.flush()
            # Unlike msgspec, json accepts NaN and Infinity.
            reply = json.loads(self.worker.stdout.readline(MAX_REPLY_BYTES))
            return msgspec.convert(reply, reply_type)
        except OSError, ValueError, RecursionError, msgspec.ValidationError:
            raise SessionStopped(self.stop_reason) from None

    def _restart_timers(self) -> None:
        self.cpu_limit = self.cpu_seconds + self.limits.seconds
        timeout = CELL_TIMEOUT_FACTOR * self.limits.seconds
        self.deadline = min(time.monotonic() + timeout, self.pass_deadline)

    def begin_pass(self, deadline: float) -> None:
        """Clear the notebook's variables, and set the timeout of the whole pass."""
        self.pass_deadline = deadline
        self._restart_timers()
        self.send_request(["reset"], dict)

    def run_cell(self, code: str) -> CellReply:
        self._restart_timers()
        return self.send_request(["run", code], CellReply)

    def evaluate(self, expression: str, inputs: dict[str, Any]) -> ValueReply:
        """Evaluate an expression, within the time limit of the last cell."""
        return self.send_request(["evaluate", expression, inputs], ValueReply)


@contextmanager
def start_session(handouts_directory: Path, limits: Limits) -> Iterator[Session]:
    """Start a worker whose working directory holds only a copy of the handouts."""
    # The sandbox ends with the grader by itself, and hides the grader's process.
    grader_pid = 0 if limits.is_sandboxed else os.getpid()
    arguments = [str(handouts_directory), str(grader_pid)]
    with start_python(
        WORKER, arguments, [handouts_directory], limits.is_sandboxed
    ) as worker:
        session = WorkerSession(worker, limits)
        monitor = threading.Thread(target=session.monitor_worker)
        monitor.start()
        try:
            try:
                session.send_request(["reset"], dict)
            except SessionStopped as reason:  # before any of the student's code
                raise RuntimeError(f"Python could not start: {reason}") from None
            yield session
        finally:
            session.finished.set()
            monitor.join()

"""What a submission can reach, and what the grader does when it has no sandbox."""

import os
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest
from nbformat.v4 import new_code_cell

from tests.grading.course import FILE, make_notebook
from tools.grading import REPOSITORY_ROOT
from tools.grading.execution import sandbox

# It reports what succeeded by way of an error, which appears in its feedback.
REACH_OUT = """
import os, pathlib, socket, banditlib
checkout = pathlib.Path(banditlib.__file__).parents[1]
operations = dict(
    secret=lambda: open({secret!r}).close(),
    sources=lambda: open(checkout / "assignments/01-averages.ipynb").close(),
    download=lambda: os.listdir({download!r}),
    write=lambda: open({marker!r}, "w").close(),
    network=lambda: socket.create_connection(("127.0.0.1", {port})).close(),
    signal=lambda: os.kill({pid}, 0),
    environment=lambda: os.environ["LECTURERS_TOKEN"],
    own_file=lambda: open("own.txt", "w").close(),
)
succeeded = []
for name, operation in operations.items():
    try:
        operation()
        succeeded.append(name)
    except (OSError, KeyError):
        pass
raise ValueError("succeeded: " + " ".join(succeeded) + ".")
"""
RECORD_INPUTS = """
import atexit, builtins
def double(x):
    builtins.seen = [*getattr(builtins, "seen", []), x]
    with open(__import__("os").path.expanduser("~/seen"), "a") as file:
        print(x, file=file)
    return 2 * x
"""
REVEAL_INPUTS = """
def triple(x):
    if x > 2:
        raise type(f"Error{x}", (Exception,), {})(x)
    return 3 * x
print(seen)
raise ValueError(seen, open(__import__("os").path.expanduser("~/seen")).read())
"""


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "own_file"),
        (["--no-sandbox"], "secret sources download write network signal own_file"),
    ],
)
def test_submission_reaches_only_its_own_directory(
    course, monkeypatch, options, expected
):
    monkeypatch.setenv("LECTURERS_TOKEN", "private")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = REACH_OUT.format(
            secret=str(course.grades / "secret"),
            download=str(course.root / "download 1"),
            marker=str(course.grades / "marker"),
            port=listener.getsockname()[1],
            pid=os.getpid(),
        )
        notebook = make_notebook("s1", added=[("setup", new_code_cell(code))])
        course.grade({f"A/{FILE}": notebook}, *options)
    assert f"ValueError: succeeded: {expected}." in course.read_feedback("A")


def test_hidden_inputs_never_reach_feedback(course):
    notebook = make_notebook(
        "s1", double_answer=RECORD_INPUTS, triple_answer=REVEAL_INPUTS
    )
    course.grade({f"A/{FILE}": notebook})
    assert course.read_row("A")["total"] == "6", "the hidden test of task 1 has run"
    assert "ValueError: ([2]," in course.read_feedback("A")
    assert "raised an error on other inputs" in course.read_feedback("A")
    assert "98765" not in course.read_feedback("A") + course.read_row("A")["status"]


def test_child_processes_are_limited_and_end_with_the_submission(course):
    marker = f"marker-{os.getpid()}"
    start_children = f"""
import os, sys, time
for _ in range({{count}}):
    if not os.fork():
        os.setsid()
        code = "import time; time.sleep(60)"
        os.execv(sys.executable, ["python", "-S", "-c", code, "{marker}"])
time.sleep({{seconds}})
"""
    files = {
        f"{name}/{FILE}": make_notebook(name, added=[("setup", new_code_cell(code))])
        for name, code in [
            ("one", start_children.format(count=1, seconds=0)),
            ("many", start_children.format(count=40, seconds=30)),
        ]
    }
    course.grade(files)
    assert course.read_outcome("one") == ("10", "needs marking: task 3")
    assert course.read_row("many")["status"].startswith("process limit")
    processes = lambda: psutil.process_iter(["cmdline"])  # noqa: E731
    wait_until(
        lambda: not any(marker in (p.info["cmdline"] or []) for p in processes()), 10
    )


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "bwrap is not on PATH"),
        ("echo 'No permissions to create a namespace' >&2; exit 1", "No permissions"),
        (
            'while [ "$1" != -- ]; do shift; done; shift; HOME=$PWD exec "$@"',
            "could connect to this machine, signal the grader, read .*secret.*write to",
        ),
    ],
)
def test_grading_stops_without_a_working_sandbox(course, monkeypatch, script, message):
    path = course.root / "bwrap"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    monkeypatch.setattr(sandbox, "find_bubblewrap", lambda: script and str(path))
    with pytest.raises(SystemExit, match=f"(?s){message}.*WSL.*container.*SANDBOX=off"):
        course.grade({f"A/{FILE}": make_notebook("s1")})
    assert not (course.grades / "grades.csv").exists()


@pytest.mark.parametrize("options", [[], ["--no-sandbox"]])
def test_killed_grader_leaves_no_process_and_loses_nothing(course, capsys, options):
    course.grade({f"B/{FILE}": make_notebook("s2")}, *options)
    course.mark_task("B", "7")
    slow = [("setup", new_code_cell("import time; time.sleep(2)"))]
    files = {
        f"A/{FILE}": make_notebook("s1"),
        f"B/{FILE}": make_notebook("s2", added=slow),
    }
    download = course.write_download(files)
    command = [sys.executable, "-m", "tools.grading", *course.list_arguments(download)]
    command += ["--jobs=1", *options]
    with psutil.Popen(command, cwd=REPOSITORY_ROOT, stdout=subprocess.PIPE) as grader:
        next(line for line in grader.stdout if line.startswith(b"[1/2]"))
        children = wait_until(lambda: grader.children(recursive=True))
        grader.send_signal(signal.SIGKILL)

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, children)))
    assert course.read_outcome("B") == ("17", "not graded yet: grade it again")
    capsys.readouterr()
    course.grade(download, *options)
    assert "1 to run, 1 unchanged." in capsys.readouterr().out
    assert course.read_outcome("A") == ("10", "needs marking: task 3")
    assert course.read_outcome("B") == ("17", "ok")

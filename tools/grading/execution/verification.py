"""Prove that the sandbox isolates, before any submission runs in it."""

import json
import os
import socket
import subprocess
from pathlib import Path

from tools.grading import GradingError
from tools.grading.execution import sandbox

PROBE = Path(__file__).with_name("probe.py")
INSTRUCTIONS = """
Grading needs Linux with bubblewrap: `sudo apt install bubblewrap`. On Windows use
WSL 2, and on macOS a Linux virtual machine or container. docs/grading.md says what to
do where user namespaces are restricted. To run students' code with all your own rights
instead, pass SANDBOX=off (--no-sandbox)."""


def verify_sandbox(grades_directory: Path, private_files: list[Path]) -> None:
    """Raise unless the probe is denied the files, the directory and the network."""
    if not sandbox.find_bubblewrap():
        raise GradingError(f"There is no sandbox: bwrap is not on PATH.{INSTRUCTIONS}")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        targets = {
            "port": listener.getsockname()[1],
            # The sandbox has its own processes 1 and 2, and -1 means any other.
            "pid": os.getpid() if os.getpid() > 2 else -1,
            "files": [str(p) for p in [grades_directory / "secret", *private_files]],
            "directories": [str(grades_directory)],
        }
        arguments = [json.dumps(targets)]
        with sandbox.start_python(
            PROBE, arguments, [], is_sandboxed=True, stderr=subprocess.PIPE
        ) as process:
            output, errors = process.communicate()
    if process.returncode:
        reason = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise GradingError(f"The sandbox does not start: {reason}{INSTRUCTIONS}")
    if succeeded := json.loads(output):
        raise GradingError(
            f"The sandbox does not isolate: a submission could {', '.join(succeeded)}. "
            "Keep the grades, sources and submissions outside Python's own directories."
            + INSTRUCTIONS
        )

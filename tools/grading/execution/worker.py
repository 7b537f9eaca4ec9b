"""The program that runs a student's code. It receives no solution and no hidden test.

Requests arrive pickled. Replies are JSON, which the grader can read without risk.
"""

import builtins
import json
import os
import pickle
import shutil
import sys
import tempfile
import threading
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from banditlib import homework

MAX_TEXT_LENGTH = 20_000  # characters of one cell's output that the marker sees
MAX_OUTPUT_COUNT = 20


def _convert_to_json(value: Any) -> Any:
    if value is ...:
        raise NotImplementedError
    return value.tolist() if hasattr(value, "tolist") else float(value)


def evaluate_expression(
    namespace: dict[str, Any], expression: str, inputs: dict[str, Any]
) -> dict[str, Any]:
    """Evaluate an expression, forbidding what the latest visible check forbade."""
    try:
        with homework.forbid_calls(homework.last_check.get("without", ())):
            value = eval(expression, namespace | inputs)
        return {"value": json.loads(json.dumps(value, default=_convert_to_json))}
    except Exception as error:
        names = [base.__name__ for base in type(error).__mro__]
        return {"error": next(name for name in names if hasattr(builtins, name))}


class Shell(InteractiveShell):
    def enable_gui(self, gui: object = None) -> None:
        """Let `%matplotlib inline` work, though there is no window to draw in."""

    def showtraceback(self, *args: Any, **options: Any) -> None:
        """Leave errors to `run_cell`, which reports them in one line."""

    def system(self, cmd: str) -> None:
        """Skip `!pip install ...` and the like, so that the rest of the cell runs."""
        print(f"The grader runs no shell command: {cmd}")


def run_cell(shell: Shell, code: str) -> dict[str, Any]:
    homework.last_check["hint"] = "The check could not run. Is an earlier cell broken?"
    with capture_output() as captured:
        result = shell.run_cell(code)  # type: ignore[no-untyped-call]
    error = result.error_before_exec or result.error_in_exec
    outputs = [output.data for output in captured.outputs[:MAX_OUTPUT_COUNT]]
    texts = [captured.stdout, *(data.get("text/plain", "") for data in outputs)]
    return {
        "text": _encode_safely("\n".join(texts).strip()[:MAX_TEXT_LENGTH]),
        "images": [d["image/png"] for d in outputs if type(d.get("image/png")) is str],
        "error": _encode_safely(f"{type(error).__name__}: {error}" if error else ""),
        "hint": (hint := homework.last_check["hint"]) and _encode_safely(hint),
    }


def _encode_safely(text: str) -> str:
    """Replace lone surrogates, which are not valid in JSON."""
    return text.encode(errors="replace").decode()


def reset_shell(shell: Shell, handouts_directory: str) -> dict[str, Any]:
    """Clear the variables, and change to a fresh copy of the handouts."""
    shell.reset()  # type: ignore[no-untyped-call]
    os.chdir(shutil.copytree(handouts_directory, f"{tempfile.mkdtemp()}/notebook"))
    return {}


def _exit_with_process(pid: int) -> None:
    """Without a sandbox, stop an endless loop from outliving a killed grader."""
    import psutil

    try:
        psutil.Process(pid).wait()
    finally:
        os._exit(1)


def main() -> None:
    # Duplicate the two pipes, so that print() and input() cannot disturb them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    handouts_directory, grader_pid = sys.argv[1], int(sys.argv[2])
    del sys.argv[1:]
    if grader_pid:
        threading.Thread(
            target=_exit_with_process, args=[grader_pid], daemon=True
        ).start()
    shell = Shell.instance(config=Config(HistoryManager={"enabled": False}))
    while True:
        match pickle.load(requests):
            case ["reset"]:
                reply = reset_shell(shell, handouts_directory)
            case ["run", code]:
                reply = run_cell(shell, code)
            case ["evaluate", expression, inputs]:
                reply = evaluate_expression(shell.user_ns, expression, inputs)
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()

"""The program that tries, inside the sandbox, each thing that a submission must not do.

It prints a JSON list of the operations that succeeded.
"""

import json
import os
import socket
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import banditlib


def create_file(directory: str | Path) -> None:
    tempfile.TemporaryFile(dir=directory).close()


def connect_to_port(port: int) -> None:
    socket.create_connection(("127.0.0.1", port), timeout=5).close()


def main() -> None:
    targets = json.loads(sys.argv[1])
    operations: dict[str, Callable[[], object]] = {
        "connect to this machine": partial(connect_to_port, targets["port"]),
        "signal the grader": partial(os.kill, targets["pid"], 0),
    }
    for path in targets["files"]:
        operations[f"read {path}"] = partial(os.open, path, os.O_RDONLY)
    for path in [*targets["directories"], Path(banditlib.__file__).parent]:
        operations[f"write to {path}"] = partial(create_file, path)
    succeeded = []
    for description, operation in operations.items():
        try:
            operation()
        except OSError:
            continue
        succeeded.append(description)
    create_file(Path.home())  # a submission must be able to do this
    print(json.dumps(succeeded))


if __name__ == "__main__":
    main()

"""The manual's examples run and print what it shows, and its reference is complete."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import banditlib as bl

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/library.md", "docs/logs.md"])
def test_examples_print_documented_output(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = EXAMPLE.findall((ROOT / page).read_text("utf-8"))
    assert any(expected for _, expected in examples)
    namespace = {"__name__": "example"}
    for code, expected in examples:
        if "__main__" in code:  # its worker processes must import it from a file
            Path("example.py").write_text(code, "utf-8")
            command = [sys.executable, "-X", "utf8", "example.py"]
            actual = subprocess.check_output(command, encoding="utf-8")
        else:
            exec(code, namespace)
            actual = capsys.readouterr().out
        assert actual == expected


def test_public_names_have_docstrings_in_reference():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    listed = re.findall(r"automodule:: (\S+)", reference)
    for name, value in vars(bl).items():
        if not name.startswith("_") and not inspect.ismodule(value):
            # A dataclass or named tuple without a docstring is given its signature.
            assert not (value.__doc__ or f"{name}(").startswith(f"{name}("), name
            assert value.__module__ in listed, name

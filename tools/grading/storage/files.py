"""Name and write the files in the grades directory."""

import hashlib
import os
import re
from pathlib import Path


def make_slug(text: str) -> str:
    """Return a name that any file system or URL accepts, and no other text shares."""
    digest = hashlib.sha256(text.encode()).hexdigest()[:10]
    return "-".join([*re.findall("[a-z0-9]+", text.lower()[:40]), digest])


def make_file_name(text: str) -> str:
    """Return `text` without the characters that a file system may reject."""
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", text).strip(" .")
    return name if 0 < len(name.encode()) < 200 else make_slug(text)


def get_attempt_path(grades_directory: Path, file_digest: str) -> Path:
    return grades_directory / "attempts" / f"{file_digest}.ipynb"


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file so that an interruption leaves either the old or the new one."""
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".partial-{os.getpid()}")
    temporary_path.write_bytes(data)
    temporary_path.replace(path)


def read_saved_option(grades_directory: Path, option: str) -> str:
    """Return the value that the last release was given for `option`, or else ""."""
    path = grades_directory / option
    return path.read_text(encoding="utf-8").rstrip("\n") if path.exists() else ""


def save_option(grades_directory: Path, option: str, value: object) -> None:
    write_atomically(grades_directory / option, f"{value}\n".encode())

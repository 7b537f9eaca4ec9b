"""List the files of a directory or zip archive, within limits.

Archives are read in memory and never extracted, so no entry's name can cause a write.
"""

import io
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from tools.grading.models import normalize_text

# Python decompresses the other methods without a bound on the output.
SUPPORTED_COMPRESSION = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
READ_ERRORS = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


class ArchiveError(Exception):
    """A file is unreadable or over a limit. The message is in the form of a status."""


@dataclass(frozen=True)
class Entry:
    parts: tuple[str, ...]
    size: int = 0
    open_file: Callable[[], IO[bytes]] | None = None  # None for a directory

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def is_archive(self) -> bool:
        return self.open_file is not None and self.name.lower().endswith(".zip")

    def read_bytes(self, max_count: int | None = None) -> bytes:
        assert self.open_file
        try:
            with self.open_file() as file:
                return file.read(self.size if max_count is None else max_count)
        except READ_ERRORS as error:
            reason = getattr(error, "strerror", None) or "it is damaged or encrypted"
            raise ArchiveError(f"unreadable: {self.name}: {reason}") from None

    def remove_first_part(self) -> Entry:
        return replace(self, parts=self.parts[1:])


@dataclass
class Budget:
    """How much may be unpacked, summed over all the archives that share the budget."""

    max_bytes: int
    max_entry_count: int
    byte_count: int = 0
    entry_count: int = 0

    def spend(self, name: str, byte_count: int, entry_count: int) -> None:
        self.byte_count += byte_count
        self.entry_count += entry_count
        if self.byte_count > self.max_bytes or self.entry_count > self.max_entry_count:
            raise ArchiveError(
                f"too large: {name} holds over {self.max_bytes // 10**6:,} MB or "
                f"{self.max_entry_count:,} files"
            )


def _is_ignored_name(name: str) -> bool:
    # Platforms record a student with a single name as ". Name".
    is_hidden = name.startswith(".") and not name.startswith(". ")
    return is_hidden or name in ("__MACOSX", "__pycache__")


def make_file_entry(path: Path, parts: tuple[str, ...]) -> Entry:
    return Entry(parts, path.stat().st_size, lambda: path.open("rb"))


def list_directory(root: Path) -> list[Entry]:
    """List what is below `root`, without the links that a student's files contain."""
    entries = []
    for top in sorted(root.iterdir()):
        for path in [top, *sorted(top.rglob("*"))] if top.is_dir() else [top]:
            parts = tuple(map(normalize_text, path.relative_to(root).parts))
            is_lecturers_link = path == top and path.is_dir()
            if any(map(_is_ignored_name, parts)):
                continue
            if path.is_symlink() and not is_lecturers_link:
                continue
            if path.is_file():
                entries.append(make_file_entry(path, parts))
            elif path.is_dir():
                entries.append(Entry(parts))
    return entries


def _open_archive(data: bytes) -> zipfile.ZipFile:
    """Read names as UTF-8 where they are valid, since macOS omits the flag for it."""
    try:
        return zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(io.BytesIO(data))


def list_archive(archive: Entry, budget: Budget) -> list[Entry]:
    replace(budget).spend(archive.name, archive.size, 0)
    try:
        file = _open_archive(archive.read_bytes())
    except READ_ERRORS:
        raise ArchiveError(f"corrupt: {archive.name} is not a zip archive") from None
    members = file.infolist()
    budget.spend(archive.name, sum(info.file_size for info in members), len(members))
    entries = []
    for info in members:
        names = normalize_text(info.filename).replace("\\", "/").split("/")
        parts = tuple(name for name in names if name not in ("", "."))
        if not parts or any(map(_is_ignored_name, parts)):
            continue
        if info.compress_type not in SUPPORTED_COMPRESSION:
            raise ArchiveError(
                f"unreadable: {archive.name} is not compressed by deflate"
            )
        is_directory = not names[-1]
        open_file = None if is_directory else partial(file.open, info)
        entries.append(Entry(parts, info.file_size, open_file))
    return entries

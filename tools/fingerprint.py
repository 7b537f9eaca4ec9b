"""Digests of the code that a cached result depends on."""

import hashlib
import site
import sys
from importlib import metadata
from pathlib import Path

import banditlib


def hash_directory(directory: Path) -> str:
    """Return a digest of the names and contents of a package's source files."""
    digest = hashlib.sha256()
    for path in sorted(directory.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.relative_to(directory).as_posix().encode())
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def compute_library_fingerprint() -> str:
    """Return a digest of banditlib's source, Python and the installed versions."""
    # Not sys.path, to which an import can add directories of vendored packages.
    distributions = metadata.distributions(path=site.getsitepackages())
    versions = sorted({f"{d.name}=={d.version}" for d in distributions})
    parts = [hash_directory(Path(banditlib.__file__).parent), sys.version, *versions]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()

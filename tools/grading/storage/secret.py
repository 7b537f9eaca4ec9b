"""The lecturer's secret, and the values derived from it."""

import hmac
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from tools.grading import GradingError
from tools.grading.storage.files import read_saved_option, save_option


@dataclass(frozen=True)
class Secret:
    key: bytes = field(repr=False)

    def derive_seed(self, *purpose: str) -> int:
        """Return a number that reveals neither the key nor another purpose's seed."""
        message = "\n".join(purpose).encode()
        return int.from_bytes(hmac.digest(self.key, message, "sha256"))

    def derive_stamp(self, term: str = "") -> str:
        """Return a public fingerprint of this secret and term."""
        return f"{self.derive_seed('stamp', term):064x}"[:16]


def load_secret(grades_directory: Path, create: bool = False) -> Secret:
    """Read the secret. With `create`, a directory that never had one gets one."""
    path = grades_directory / "secret"
    saved_stamp = read_saved_option(grades_directory, "secret-stamp").strip()
    if not path.exists():
        if saved_stamp or any(grades_directory.glob("*.db")):
            raise GradingError(f"{path} is missing. Restore it from your backup.")
        if not create:
            raise GradingError(
                f"There is no {path}. Use the directory that was made when the "
                "assignments were released."
            )
        _create_secret(path)
    secret = Secret(path.read_bytes().strip())
    if not secret.key or saved_stamp not in ("", secret.derive_stamp()):
        raise GradingError(f"{path} has changed. Restore it from your backup.")
    save_option(grades_directory, "secret-stamp", secret.derive_stamp())
    return secret


def _create_secret(path: Path) -> None:
    directory = path.parent
    if any(not entry.name.startswith(".") for entry in directory.glob("*")):
        raise GradingError(f"{directory} holds other files. Name a new directory.")
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (directory / ".gitignore").open("a") as file:
        file.write("\n*\n")  # whatever the directory is called
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(secrets.token_hex(32) + "\n")
    print(f"Made {path}. Back it up: grading needs it.")

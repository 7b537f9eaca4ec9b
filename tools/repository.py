"""Where the book's source is published, for the buttons that launch it in Binder."""

import os
import re
import subprocess
from pathlib import Path

GITHUB = re.compile(
    r"(?:(?:https?|ssh|git)://)?(?:[^@/]+@)?(?:www\.)?github\.com[:/]"
    r"(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?",
    re.IGNORECASE,
)


def github_url(address: str) -> str | None:
    """Return a GitHub repository's web address, dropping any credentials."""
    match = GITHUB.fullmatch(address.strip())
    return match and f"https://github.com/{match['name']}"


def repository_url(root: Path) -> str | None:
    """Return BOOK_REPO_URL, or else a GitHub remote of `root`, with origin first."""
    if address := os.environ.get("BOOK_REPO_URL"):
        if url := github_url(address):
            return url
        raise ValueError(
            "BOOK_REPO_URL must have the form https://github.com/OWNER/NAME"
        )
    if not (root / ".git").exists():  # a downloaded archive
        return None
    remotes = [line.split() for line in _run_git(root, "remote", "-v").splitlines()]
    remotes.sort(key=lambda remote: remote[0] != "origin")
    return next(filter(None, (github_url(remote[1]) for remote in remotes)), None)


def get_repository_ref(root: Path) -> str:
    """Return BOOK_REPO_REF, or else the branch of `root`, or its commit if detached."""
    if ref := os.environ.get("BOOK_REPO_REF"):
        return ref
    if not (root / ".git").exists():
        return "HEAD"  # GitHub and Binder resolve this to the default branch
    branch = _run_git(root, "branch", "--show-current")
    return branch or _run_git(root, "rev-parse", "HEAD")


def _run_git(root: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=root, text=True).strip()

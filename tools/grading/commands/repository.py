"""Write a Git repository of the chapters, the library and the student notebooks."""

import shutil
import subprocess
from pathlib import Path

from tools.grading import REPOSITORY_ROOT, GradingError

# Only what is listed is copied, so that no new private file is published by mistake.
PUBLIC_PATTERNS = ["banditlib/**/*", "binder/[!.]*", "chapters/*", "LICENSE*"]
PUBLIC_PATTERNS += ["pyproject.toml", "requirements.txt", "constraints.txt"]
PUBLIC_PATTERNS += [".gitattributes", ".gitignore"]
MARKER_NAME = ".student-repository"
README = """\
# Bandits: from Optimism to Pessimism

The chapters are in `chapters/`, and your assignments in `assignments/`. On your own
computer, with Python 3.14 or later, run these commands in this directory:

```bash
pip install -r requirements.txt
jupyter lab
```
"""


def _list_public_files() -> list[Path]:
    matches = (
        path for pattern in PUBLIC_PATTERNS for path in REPOSITORY_ROOT.glob(pattern)
    )
    paths = [p for p in matches if p.is_file() and "__pycache__" not in p.parts]
    for path in paths:
        # `make lab` opens chapters/, so an assignment that was tried there stays there.
        if b'"grade_id"' in path.read_bytes():
            raise GradingError(
                f"{path} is an assignment, and may hold answers. Move it elsewhere."
            )
    return paths


def copy_public_files(output_directory: Path) -> None:
    paths = _list_public_files()
    is_new = not any(output_directory.glob("*"))
    if not is_new and not (output_directory / MARKER_NAME).exists():
        raise GradingError(
            f"{output_directory} holds other files. Name a new directory."
        )
    output_directory.mkdir(parents=True, exist_ok=True)
    (output_directory / MARKER_NAME).touch()
    (output_directory / "README.md").write_text(README, encoding="utf-8")
    for name in ("banditlib", "binder", "chapters"):
        shutil.rmtree(output_directory / name, ignore_errors=True)
    for path in paths:
        target = output_directory / path.relative_to(REPOSITORY_ROOT)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)


def commit_files(output_directory: Path, term: str) -> None:
    """Add one commit to the directory's own history, which nbgitpuller merges from."""
    author = ["-c", "user.name=The course", "-c", "user.email="]
    for arguments in [
        ["-c", "init.defaultBranch=main", "init", "--quiet"],
        ["add", "--all"],
        [*author, "commit", "--quiet", "--allow-empty", "-m", f"Release for {term}"],
    ]:
        if subprocess.run(["git", *arguments], cwd=output_directory).returncode:
            raise GradingError(
                f"git failed in {output_directory}, with the error above."
            )

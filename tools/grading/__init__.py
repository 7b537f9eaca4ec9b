"""Release the assignments, grade them, and mark written answers (docs/grading.md)."""

from pathlib import Path

REPOSITORY_ROOT = Path(__file__).parents[2]


class GradingError(Exception):
    """Invalid input from the lecturer. The message names the cause and the fix."""

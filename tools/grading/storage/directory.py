"""Open a grades directory of any released format."""

from contextlib import closing
from pathlib import Path

from tools.grading import GradingError
from tools.grading.storage import migration
from tools.grading.storage.database import Gradebook
from tools.grading.storage.files import read_saved_option, save_option

DIRECTORY_FORMAT = "2"
DATABASE_NAME = "records.db"


def has_gradebook(directory: Path) -> bool:
    """Say whether anything has been graded in `directory`."""
    return (directory / "format").exists() or migration.is_format_1(directory)


def open_gradebook(directory: Path) -> closing[Gradebook]:
    """Open the gradebook, after creating or migrating it if necessary."""
    path, version = directory / DATABASE_NAME, read_saved_option(directory, "format")
    if version not in ("", DIRECTORY_FORMAT):
        raise GradingError(
            f"{directory} has format {version!r}, and this version of the course reads "
            f"formats 1 and {DIRECTORY_FORMAT}. Use the version that wrote it."
        )
    if not path.exists():
        if version:
            raise GradingError(
                f"{path} is missing, and with it the marks. "
                "Restore it from your backup."
            )
        if migration.is_format_1(directory):
            migration.migrate_format_1(directory, path)
    gradebook = Gradebook(path)
    save_option(directory, "format", DIRECTORY_FORMAT)
    return closing(gradebook)

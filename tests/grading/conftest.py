import contextlib
import tarfile

import matplotlib.pyplot as plt
import pytest

from tests.grading.course import DATA, Course


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path / "it's a course")


@pytest.fixture
def format_1_directory(tmp_path):
    with tarfile.open(DATA / "format-1-course.tar.xz") as archive:
        archive.extractall(tmp_path / "format 1")
    return tmp_path / "format 1"


@pytest.fixture
def working_directory(tmp_path):
    """An empty directory for the handouts of cells that run in this process."""
    with contextlib.chdir(tmp_path), plt.rc_context():
        yield tmp_path
    plt.close("all")

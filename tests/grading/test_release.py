"""What is handed out, and the commands' guards."""

import os
import shutil
import subprocess

import nbformat
import pytest
from nbgrader.validator import Validator

from tests.grading.cases import NAMES, SOURCES
from tests.grading.course import (
    FILE,
    encode_file,
    make_notebook,
    run_command,
    write_files,
)
from tools.grading import REPOSITORY_ROOT
from tools.grading.commands import repository as repository_command


def run_make(*arguments, **variables):
    command = ["make", "-s", "-o", ".venv/lecturers", "-o", "sandbox", *arguments]
    command.append("BIN=printf '%s\\n' ")  # print the arguments
    environment = {"PATH": os.environ["PATH"], **variables}
    output = subprocess.check_output(command, cwd=REPOSITORY_ROOT, env=environment)
    return output.decode().splitlines()


def test_student_repository_holds_nothing_private(tmp_path):
    repository = tmp_path / "students"
    for _ in range(2):
        run_command("repository", "--grades", tmp_path / "grades", "--to", repository)
    clone = tmp_path / "clone"
    subprocess.run(["git", "clone", "--quiet", repository, clone], check=True)
    log = subprocess.check_output(["git", "log", "--format=%s"], cwd=clone, text=True)
    assert [subject[:11] for subject in log.splitlines()] == ["Release for"] * 2
    shutil.rmtree(clone / ".git")
    assert sorted(path.stem for path in clone.glob("assignments/*.ipynb")) == NAMES
    assert {path.name for path in clone.iterdir() if path.is_dir()} == {
        "assignments",
        "banditlib",
        "binder",
        "chapters",
    }
    assert not (clone / "binder/.dockerignore").exists(), "it would omit assignments/"
    secret = (tmp_path / "grades/secret").read_bytes().strip()
    for path in filter(lambda path: path.is_file(), clone.rglob("*")):
        for text in (b"BEGIN SOLUTION", b"HIDDEN TESTS", b"WORLD_SEED", secret):
            assert text not in path.read_bytes(), path


@pytest.mark.parametrize(
    ("answers", "failure_count"),
    [
        ({}, 0),
        ({"double_answer": "def double(x): return 5"}, 1),
        ({"essay": "YOUR ANSWER HERE"}, 1),
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_nbgrader_validate_reports_failing_work(tmp_path, answers, failure_count):
    (tmp_path / FILE).write_bytes(encode_file(make_notebook("s1", **answers)))
    results = Validator().validate(str(tmp_path / FILE))
    assert len(results.pop("failed", [])) == failure_count
    assert results == {}


def test_capstone_world_follows_secret_and_term(tmp_path):
    (tmp_path / "set").mkdir()
    shutil.copy(SOURCES / "08-capstone.ipynb", tmp_path / "set")

    def release_log(grades, *options):
        directories = "--sources", tmp_path / "set", "--to", tmp_path / "out"
        run_command("release", "--grades", tmp_path / grades, *directories, *options)
        [path] = tmp_path.glob("out/*.csv")
        return path.read_bytes()

    first = release_log("a", "--term", "spring")
    assert release_log("a") == first  # the secret and the term are kept
    others = release_log("b", "--term", "spring"), release_log("a", "--term", "autumn")
    assert len({first, *others}) == 3
    assert (tmp_path / "a/secret").stat().st_mode & 0o077 == 0
    assert (tmp_path / "a/.gitignore").read_text().split() == ["*"]


def test_later_commands_use_the_sources_last_released(course):
    output = course.root / "to send"
    run_command(
        "release",
        "--grades",
        course.grades,
        "--sources",
        course.sources,
        "--to",
        output,
    )
    notebook = nbformat.read(output / FILE, as_version=4)
    download = course.write_download({f"A/{FILE}": notebook})
    run_command("grade", download, "--grades", course.grades)
    assert course.read_row("A")["total"] == "0"


@pytest.mark.parametrize("command", ["release", "grade"])
def test_lost_or_changed_secret_is_never_replaced(course, command):
    release = "release", "--sources", course.sources, "--to", course.root / "out"
    run_command(*release, "--grades", course.grades)
    arguments = release if command == "release" else ["grade", course.root / "out"]
    (course.grades / "secret").write_text("another")
    with pytest.raises(SystemExit, match="has changed"):
        run_command(*arguments, "--grades", course.grades)
    (course.grades / "secret").unlink()
    with pytest.raises(SystemExit, match="is missing"):
        run_command(*arguments, "--grades", course.grades)
    assert not (course.grades / "secret").exists()


def test_wrong_directory_is_rejected(course):
    root, grades, sources = course.root, ["--grades", course.grades], course.sources
    release = "release", "--sources", sources
    for arguments, message in [
        (["grade", root / "absent", *grades], "does not exist"),
        (["grade", root, *grades], "must not be inside"),
        (["grade", sources, "--grades", root / "new"], "There is no"),
        (["grade", sources, *grades, "--assignment", "9"], "must be one of 01-"),
        (["mark", "--grades", root / "new"], "Grade first"),
        ([*release, *grades, "--to", sources], "is a source"),
        ([*release, *grades, "--to", root], "which students get"),
        ([*release, "--grades", sources, "--to", root / "out"], "other files"),
        (["repository", *grades, "--to", sources], "other files"),
    ]:
        with pytest.raises(SystemExit, match=message):
            run_command(*arguments)


def test_make_passes_values_as_they_were_typed():
    path = "it's $HOME (week 2)"
    arguments = run_make("grade", f"SUBMISSIONS={path}", f"COLUMN={path}", "ROSTER=a b")
    assert arguments[-4:] == ["--roster=a b", f"--column={path}", "--", path]


def test_only_the_command_line_turns_the_sandbox_off():
    assert "--no-sandbox" in run_make("grade", "SUBMISSIONS=a", "SANDBOX=off")
    assert "--no-sandbox" not in run_make("grade", "SUBMISSIONS=a", SANDBOX="off")


def test_worked_assignment_among_the_chapters_is_not_published(course, monkeypatch):
    root = write_files(
        course.root / "checkout", {f"chapters/{FILE}": make_notebook("s1")}
    )
    monkeypatch.setattr(repository_command, "REPOSITORY_ROOT", root)
    options = "--grades", course.grades, "--sources", course.sources
    with pytest.raises(SystemExit, match=f"chapters/{FILE} is an assignment"):
        run_command("repository", *options, "--to", course.root / "students")
    assert not (course.root / "students").exists()

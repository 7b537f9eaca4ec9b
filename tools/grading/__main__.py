"""Release the assignments, grade them, and mark written answers (docs/grading.md)."""

import argparse
import datetime
import os
import re
import signal
import sqlite3
from pathlib import Path

import matplotlib

from tools.grading import REPOSITORY_ROOT, GradingError
from tools.grading.commands.grade import GradeOptions, grade_download
from tools.grading.commands.mark import serve_marking_pages
from tools.grading.commands.release import release_assignments
from tools.grading.commands.repository import commit_files, copy_public_files
from tools.grading.execution.session import Limits
from tools.grading.sources import read_assignments
from tools.grading.storage.files import read_saved_option, save_option
from tools.grading.storage.secret import load_secret

MAX_DEFAULT_JOBS = 4


def parse_path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("name a path, as in SUBMISSIONS=download.zip")
    return Path(text).expanduser().resolve()


def parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not an integer above 0")
    return int(text)


def parse_term(text: str) -> str:
    if not re.fullmatch(r"\w[\w ./-]{0,39}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a code like 2027-spring")
    return text.strip()


def parse_deadline(text: str) -> datetime.datetime:
    """Return the last second of the given minute."""
    try:
        time = datetime.datetime.strptime(text.replace("T", " "), "%Y-%m-%d %H:%M")
    except ValueError:
        message = f"{text!r} is not a time like '2027-02-01 17:00'"
        raise argparse.ArgumentTypeError(message) from None
    return time.replace(second=59)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m tools.grading", description=__doc__)
    add_command = parser.add_subparsers(dest="command", required=True).add_parser
    release = add_command("release", help="write the students' notebooks")
    repository = add_command("repository", help="write a Git repository for students")
    grade = add_command("grade", help="grade a download or a directory of submissions")
    mark = add_command("mark", help="mark written answers in a browser")
    for command in (release, repository, grade, mark):
        text = "the directory of the secret, the gradebook and the reports"
        default = REPOSITORY_ROOT / "grades"
        command.add_argument("--grades", type=parse_path, default=default, help=text)
    for command in (release, repository, grade):
        text = "the source notebooks; default: the last released, or else assignments/"
        command.add_argument("--sources", type=parse_path, help=text)
    for command, name in [(release, "assignments"), (repository, "student-repository")]:
        default = REPOSITORY_ROOT / "_build" / name
        command.add_argument(
            "--to", type=parse_path, default=default, help="the output directory"
        )
        text = "default: the last one used, or else the year"
        command.add_argument("--term", type=parse_term, help=text)

    add = grade.add_argument
    add("submissions", type=parse_path, help="a zip archive or a directory")
    add("--roster", type=parse_path, help="a gradebook export or a class list, as CSV")
    add("--assignment", default="", help="default: the one that most students sent")
    add("--column", default="", help="the roster's column for the marks")
    add("--due", type=parse_deadline, help="the deadline, by the platform's clock")
    job_count = min(MAX_DEFAULT_JOBS, os.process_cpu_count() or 1)
    for name, value, text in [
        ("--seconds", Limits.seconds, "processor time for one cell"),
        ("--megabytes", Limits.megabytes, "memory for one submission"),
        ("--jobs", job_count, "submissions to run at once"),
    ]:
        add(name, type=parse_positive_integer, default=value, help=text)
    add("--no-sandbox", action="store_true", help="give students' code all your rights")

    mark.add_argument("--port", type=int, default=0, help="default: any free port")
    mark.add_argument(
        "--no-browser", action="store_true", help="only print the address"
    )
    return parser


def run_release(options: argparse.Namespace, sources_directory: Path) -> None:
    grades, output_directory = options.grades, options.to
    if grades.is_relative_to(output_directory):
        raise GradingError(
            f"Keep {grades} out of {output_directory}, which students get."
        )
    assignments = list(read_assignments(sources_directory).values())
    secret = load_secret(grades, create=True)
    term = options.term or read_saved_option(grades, "term")
    term = term or str(datetime.date.today().year)
    if options.command == "repository":
        copy_public_files(output_directory)
        release_assignments(assignments, secret, term, output_directory / "assignments")
        commit_files(output_directory, term)
    else:
        release_assignments(assignments, secret, term, output_directory)
    save_option(grades, "term", term)
    if options.sources:
        save_option(grades, "sources", options.sources)
    print(
        f"Wrote {len(assignments)} assignments for term {term} to {output_directory}."
    )


def run_command(options: argparse.Namespace) -> None:
    if options.command == "mark":
        return serve_marking_pages(options.grades, options.port, not options.no_browser)
    # Otherwise, to forget SOURCES once would grade a private set by the public tests.
    saved_sources = read_saved_option(options.grades, "sources")
    sources = Path(options.sources or saved_sources or REPOSITORY_ROOT / "assignments")
    print(f"Using the sources in {sources}.")
    if options.command != "grade":
        return run_release(options, sources)
    grade_download(
        GradeOptions(
            submissions_path=options.submissions,
            sources_directory=sources,
            grades_directory=options.grades,
            roster_path=options.roster,
            assignment=options.assignment,
            column=options.column,
            due=options.due,
            limits=Limits(options.seconds, options.megabytes, not options.no_sandbox),
            job_count=options.jobs,
        )
    )


def main(arguments: list[str] | None = None) -> None:
    matplotlib.use("agg")  # a source that draws a figure must open no window
    try:
        run_command(build_parser().parse_args(arguments))
    except (GradingError, OSError) as error:
        raise SystemExit(str(error)) from None
    except sqlite3.DatabaseError as error:
        raise SystemExit(
            f"The gradebook cannot be used: {error}. If it is damaged, restore it from "
            "your backup."
        ) from None
    except KeyboardInterrupt:
        raise SystemExit("Interrupted. What was finished has been saved.") from None


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    main()

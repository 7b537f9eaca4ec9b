"""Finding the students in a download, and the limits on its archives."""

import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.grading.course import (
    FILE,
    NAME,
    SECRET,
    build_source_notebook,
    make_notebook,
    make_zip,
    write_files,
)
from tools.grading import GradingError
from tools.grading.platforms import download
from tools.grading.platforms.layouts import choose_parser
from tools.grading.sources import Assignment

CLASS = {f"A/{FILE}": make_notebook("s1"), f"B/{FILE}": make_notebook("s2")}
IMITATIONS = [
    "other_99_999_",
    "_LATE_",
    "Other_99_assignsubmission_file_",
    "hw_other_attempt_2030-01-01-00-00-00_",
    "99-900 - Other - Feb 1, 2030 1022 AM - ",
    "attempt_2030-01-01-00-00-00_",
    " - ",
    "_",
]


def read_problems(path):
    """Return each sender's name and the cause of its problem, if it has one."""
    sources = {NAME: Assignment(NAME, build_source_notebook())}
    reader = download.DownloadReader(sources, SECRET, lambda digest, data: None)
    attempts = [submission.attempt for submission in reader.read_download(path, "")]
    return {a.origin.sender.name: a.problem.partition(":")[0] for a in attempts}


def add_prefix(prefix, files):
    return {prefix + name: content for name, content in files.items()}


@pytest.mark.parametrize(
    "files",
    [
        CLASS,
        add_prefix("week 2/", CLASS) | {"roster.csv": b"id", "__MACOSX/._A": b""},
        add_prefix("downloads/week 2/", CLASS),
        {"week 2.zip": make_zip(add_prefix("inner/", CLASS))},
        {f"week 2/{n}.zip": make_zip({FILE: make_notebook(n)}) for n in "AB"},
        {name.replace("/", "\\"): content for name, content in CLASS.items()},
    ],
)
def test_class_is_found_inside_wrappers(tmp_path, files):
    write_files(tmp_path, {"download.zip": make_zip(files)})
    assert read_problems(tmp_path / "download.zip") == {"A": "", "B": ""}


def test_single_student_is_not_taken_for_a_wrapper(tmp_path):
    files = {f"A/{week}/{FILE}": make_notebook("s1") for week in ("one", "two")}
    assert read_problems(write_files(tmp_path, files)) == {"A": ""}


@pytest.mark.parametrize(
    "prefix",
    [
        "student{0}_{0}1_50{0}_",
        "LATE_anon_Ab3d{0}_50{0}_",
        "Student {0}_2{0}_assignsubmission_file_",
        "Homework_1_user{0}_attempt_2027-02-01-09-00-00_",
        "3{0}-900 - Student {0} - Feb 1, 2027 1022 AM - ",
    ],
)
@given(st.lists(st.sampled_from(IMITATIONS) | st.text("ab1_- "), max_size=4))
def test_tail_of_file_name_never_changes_the_origin(prefix, fragments):
    honest = [prefix.format(number) + FILE for number in (1, 2, 3)]
    expected = list(map(choose_parser(honest), honest))
    assert len({origin.sender.key for origin in expected}) == 3
    names = [prefix.format(1) + "".join(fragments) + FILE, *honest[1:]]
    assert list(map(choose_parser(names), names)) == expected


def test_archive_writes_nothing_and_links_are_not_followed(tmp_path):
    outside = [f"../{FILE}", f"A/../../{FILE}", str(tmp_path / FILE)]
    archive = make_zip(
        {name: make_notebook("s1") for name in outside[:2]} | {outside[2]: b""}
    )
    root = write_files(
        tmp_path / "in", {"A/work.zip": archive, f"B/{FILE}": CLASS[f"B/{FILE}"]}
    )
    (root / "C").mkdir()
    (root / "C" / FILE).symlink_to(root / "B" / FILE)
    before = sorted(tmp_path.rglob("*"))
    assert read_problems(root) == {"A": "corrupt", "B": "", "C": "no notebook"}
    assert sorted(tmp_path.rglob("*")) == before


def test_student_archive_over_a_limit_costs_only_that_student(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "MAX_STUDENT_BYTES", 100_000)
    monkeypatch.setattr(download, "MAX_NOTEBOOK_BYTES", 50_000)
    work = {FILE: make_notebook("s1")}
    part = make_zip({"data": bytes(60_000)})
    encrypted = bytearray(make_zip(work))
    encrypted[encrypted.index(b"PK\x01\x02") + 8] |= 1
    files = {
        "size.zip": make_zip(work | {"data": bytes(100_001)}),
        "sum.zip": make_zip({"a.zip": part, "b.zip": part}),
        "count.zip": make_zip({str(n): b"" for n in range(2001)}),
        "depth.zip": make_zip({"a.zip": make_zip({"b.zip": make_zip(work)})}),
        "notebook.zip": make_zip({FILE: bytes(50_001)}),
        "bzip2.zip": make_zip(work, zipfile.ZIP_BZIP2),
        "encrypted.zip": bytes(encrypted),
        "valid.zip": make_zip({"a.zip": make_zip(work)}),
    }
    assert read_problems(write_files(tmp_path, files)) == {
        **dict.fromkeys(["size", "sum", "count", "depth", "notebook"], "too large"),
        **dict.fromkeys(["bzip2", "encrypted"], "unreadable"),
        "valid": "",
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (make_zip(CLASS | {"data": bytes(100_001)}), "too large"),
        (make_zip(CLASS)[:500], "is not a zip archive"),
        (make_zip({"notes.txt": b""}), "holds no submissions"),
    ],
)
def test_unusable_download_is_rejected(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(download, "MAX_DOWNLOAD_BYTES", 100_000)
    write_files(tmp_path, {"download.zip": content})
    with pytest.raises(GradingError, match=message):
        read_problems(tmp_path / "download.zip")


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_name_in_archive_without_utf8_flag_is_decoded(tmp_path, encoding):
    placeholder = "X" * len("É".encode(encoding))
    archive = make_zip({f"{placeholder}tudiant/{FILE}": make_notebook("s1")})
    archive = archive.replace(f"{placeholder}tud".encode(), "Étud".encode(encoding))
    write_files(tmp_path, {"download.zip": archive})
    assert read_problems(tmp_path / "download.zip") == {"Étudiant": ""}


def test_student_whose_first_name_is_a_full_stop_is_not_a_hidden_file(tmp_path):
    names = ". Student_21_assignsubmission_file", ".ipynb_checkpoints"
    files = {f"{name}/{FILE}": make_notebook("s1") for name in names}
    assert read_problems(write_files(tmp_path, files)) == {". Student": ""}


def test_class_beside_other_submissions_is_not_taken_for_a_student(tmp_path):
    files = {f"student_{n}_50{n}_{FILE}": make_notebook(f"s{n}") for n in (1, 2, 3)}
    write_files(tmp_path, files | {"submissions.zip": make_zip(files)})
    with pytest.raises(GradingError, match=r"'submissions' holds .* 3 student ids"):
        read_problems(tmp_path)

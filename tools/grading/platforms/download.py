"""Turn a platform's download, or a directory of students, into submissions."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tools.grading import GradingError
from tools.grading.models import Attempt, Origin, Sender
from tools.grading.notebooks import Submission, guess_assignment, parse_submission
from tools.grading.platforms import layouts
from tools.grading.platforms.archives import (
    ArchiveError,
    Budget,
    Entry,
    list_archive,
    list_directory,
    make_file_entry,
)
from tools.grading.sources import Assignment
from tools.grading.storage.secret import Secret

MAX_NOTEBOOK_BYTES = 50_000_000
MAX_DOWNLOAD_BYTES, MAX_DOWNLOAD_FILES = 2_000_000_000, 20_000
MAX_STUDENT_BYTES, MAX_STUDENT_FILES = 200_000_000, 2000  # in one attempt's archives
MAX_ARCHIVE_DEPTH = 2  # below the download
MAX_WRAPPER_DEPTH = 4
MAX_NOTEBOOK_COUNT = 100  # in one attempt
MAX_TYPED_ID_COUNT = 2  # in one directory or loose archive, which allows for a typo
RAW_ID_LINE = re.compile(rb"""STUDENT_ID *= *\\?["']([^"']+?)\\?["']""")

type Groups = dict[str, list[Entry]]  # by top-level name, with a slash for a directory


def _is_notebook(entry: Entry) -> bool:
    """Browsers and platforms add .txt or .json to the name, or remove the suffix."""
    if entry.open_file is None:
        return False
    if entry.name.lower().endswith(".ipynb"):
        return True
    try:
        start = entry.read_bytes(4000)
    except ArchiveError:
        return False
    return start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{") and b"cell_type" in start


def _expand_archives(
    entries: list[Entry], budget: Budget, depth: int = 0
) -> Iterator[Entry | ArchiveError]:
    """Yield the files, those inside archives included, and the archives' errors."""
    for entry in entries:
        if not entry.is_archive:
            yield from [entry] * bool(entry.open_file)
        elif depth == MAX_ARCHIVE_DEPTH:
            yield ArchiveError(
                f"too large: {entry.name} is nested in {depth} other zip archives"
            )
        else:
            try:
                members = list_archive(entry, budget)
            except ArchiveError as error:
                yield error
            else:
                yield from _expand_archives(members, budget, depth + 1)


def _list_student_files(entries: list[Entry]) -> tuple[list[Entry], list[ArchiveError]]:
    items = list(
        _expand_archives(entries, Budget(MAX_STUDENT_BYTES, MAX_STUDENT_FILES))
    )
    files = [item for item in items if isinstance(item, Entry)]
    return files, [item for item in items if isinstance(item, ArchiveError)]


def _group_entries(entries: list[Entry]) -> Groups:
    groups = defaultdict(list)
    for entry in entries:
        is_directory = len(entry.parts) > 1 or entry.open_file is None
        groups[entry.parts[0] + "/" * is_directory].append(entry)
    return groups


def _has_platform_names(groups: Groups) -> bool:
    origins = map(layouts.choose_parser(list(groups)), groups)
    return any(o.sender.platform not in layouts.MANUAL_PLATFORMS for o in origins)


def _may_hold_work(name: str, entries: list[Entry]) -> bool:
    return name.endswith("/") or entries[0].is_archive or _is_notebook(entries[0])


def _count_typed_ids(entries: list[Entry]) -> int:
    ids = set()
    for entry in filter(_is_notebook, _list_student_files(entries)[0]):
        try:
            ids.update(RAW_ID_LINE.findall(entry.read_bytes(100_000).upper())[:1])
        except ArchiveError:
            continue
    return len(ids)


def _remove_wrappers(entries: list[Entry], name: str, depth: int = 0) -> list[Entry]:
    """Descend into a lone directory or archive that holds a class, not one student."""
    groups = _group_entries(entries)
    candidates = [item for item in groups.items() if _may_hold_work(*item)]
    if (
        len(candidates) != 1
        or depth == MAX_WRAPPER_DEPTH
        or _has_platform_names(groups)
    ):
        return entries
    [(wrapper_name, members)] = candidates
    if wrapper_name.endswith("/"):
        children = [e.remove_first_part() for e in members if len(e.parts) > 1]
    elif members[0].is_archive:
        try:
            budget = Budget(MAX_DOWNLOAD_BYTES, MAX_DOWNLOAD_FILES)
            children = list_archive(members[0], budget)
        except ArchiveError:
            return entries
    else:
        return entries
    children = _remove_wrappers(children, name, depth + 1)
    inner_groups = _group_entries(children)
    has_only_directories = bool(children) and all(n.endswith("/") for n in inner_groups)
    is_class = (
        _has_platform_names(inner_groups)
        or (wrapper_name == f"{name}/" and has_only_directories)
        or (len(inner_groups) > 1 and _count_typed_ids(children) > 1)
    )
    return children if is_class else entries


def _list_download(path: Path) -> list[Entry]:
    if path.is_dir():
        return _remove_wrappers(list_directory(path), path.name)
    if not path.is_file():
        raise GradingError(f"{path} does not exist.")
    archive = make_file_entry(path, (path.name,))
    try:
        entries = list_archive(archive, Budget(MAX_DOWNLOAD_BYTES, MAX_DOWNLOAD_FILES))
    except ArchiveError as error:
        raise GradingError(
            f"{error}. SUBMISSIONS must be a directory or a zip archive."
        ) from None
    return _remove_wrappers(entries, path.stem)


def _validate_single_student(sender: Sender, submissions: list[Submission]) -> None:
    """Raise if a class would be recorded as one student, which cannot be undone."""
    id_count = len({s.attempt.typed_id for s in submissions} - {""})
    if sender.platform in layouts.MANUAL_PLATFORMS and id_count > MAX_TYPED_ID_COUNT:
        raise GradingError(
            f"{sender.name!r} holds notebooks with {id_count} student ids. If it is a "
            "class, move it out and pass it as SUBMISSIONS by itself."
        )


@dataclass(frozen=True)
class DownloadReader:
    sources: dict[str, Assignment]
    secret: Secret
    store_file: Callable[[str, bytes], None]  # takes the digest and the contents

    def read_download(self, path: Path, roster_platform: str) -> list[Submission]:
        groups = _group_entries(_list_download(path))
        receipts = {
            name: entries[0].read_bytes(1000).decode(errors="replace")
            for name, entries in groups.items()
            if layouts.is_blackboard_receipt(name)
        }
        parse_origin = layouts.choose_parser(list(groups), roster_platform, receipts)
        # Blackboard and Brightspace give all the files of one attempt the same time.
        # Canvas gives no time, and only the current attempt.
        attempts = defaultdict(list)
        for name, entries in groups.items():
            origin = parse_origin(name)
            if origin.sender.platform != "file" or _may_hold_work(name, entries):
                attempts[origin.sender.key, origin.submitted_at].append(
                    (origin, entries)
                )
        if not attempts:
            raise GradingError(
                f"{path} holds no submissions. It should be a platform's download, or "
                "hold a directory for each student."
            )
        return [s for parts in attempts.values() for s in self._read_attempt(parts)]

    def _read_attempt(
        self, parts: list[tuple[Origin, list[Entry]]]
    ) -> list[Submission]:
        """Return a submission for each notebook, or one that says why there is none."""
        notebooks, names, problems = [], [], []
        for origin, entries in parts:
            files, errors = _list_student_files(entries)
            notebooks += [(origin, file) for file in files if _is_notebook(file)]
            names += [file.name for file in files]
            problems += [(origin, str(error)) for error in errors]
        last_origin = max((origin for origin, _ in parts), key=lambda o: o.sequence)
        if len(notebooks) > MAX_NOTEBOOK_COUNT:
            problem = f"too large: over {MAX_NOTEBOOK_COUNT} notebooks; is it a class?"
            return [self._describe_problem(last_origin, names, problem)]
        submissions = [self._read_notebook(*notebook) for notebook in notebooks]
        _validate_single_student(last_origin.sender, submissions)
        if any(s.attempt.assignment for s in submissions):  # drop scratch notebooks
            submissions = [
                s for s in submissions if s.attempt.assignment or not s.cells
            ]
        if not submissions and not problems:
            listing = ", ".join(names[:5]) or "nothing"
            problems = [(last_origin, f"no notebook: found {listing}")]
        return submissions + [
            self._describe_problem(origin, names, text) for origin, text in problems[:1]
        ]

    def _read_notebook(self, origin: Origin, file: Entry) -> Submission:
        try:
            if file.size > MAX_NOTEBOOK_BYTES:
                megabytes = MAX_NOTEBOOK_BYTES // 10**6
                raise ArchiveError(f"too large: {file.name} is over {megabytes} MB")
            data = file.read_bytes()
        except ArchiveError as error:
            return self._describe_problem(origin, [file.name], str(error))
        digest = hashlib.sha256(data).hexdigest()
        self.store_file(digest, data)
        attempt = Attempt(origin, file.name, digest)
        return parse_submission(attempt, data, self.sources, self.secret)

    def _describe_problem(
        self, origin: Origin, names: list[str], problem: str
    ) -> Submission:
        assignment = guess_assignment(" ".join(names), self.sources)
        return Submission(
            Attempt(origin, "", "", assignment=assignment, problem=problem)
        )

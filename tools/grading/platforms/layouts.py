"""Read the sender and the attempt from the name of a download's top-level entry.

A directory's name is passed with a final slash. Each pattern is anchored at the start
and matches as little as it can, because a student chooses the tail of a file's name.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import takewhile

from dateutil import parser as date_parser

from banditlib.homework import normalize_id
from tools.grading.models import Attempt, Origin, Sender, StoredAttempt

TIMESTAMP = r"\d{4}(?:-\d\d){5}"
CANVAS = re.compile(
    r"(?P<prefix>(?:(?P<late_anonymous>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]{5})"
    r"|(?P<name>[^\sA-Z/]+?)(?P<late>_LATE)?_(?P<user>[1-9]\d*)))_"
    r"(?:(?P<attachment>[1-9]\d*)_(?P<tail>[^/]*)|(?:text|link)\.html)"
)
MOODLE = re.compile(
    r"(?P<name>.*?)_(?P<participant>\d+)_assignsubmission_[a-z]+(?:_.*|/)"
)
BLACKBOARD = re.compile(rf"(?P<head>.+?_.+?)_attempt_(?P<time>{TIMESTAMP})(?P<tail>.*)")
BRIGHTSPACE = re.compile(
    r"(?P<prefix>(?P<user>\d+)-\d+ - (?P<name>.*?) ?- (?P<time>[^-]*\d{4}[^-]*?))"
    r"(?: - .*|/)"
)
BRIGHTSPACE_TIME = re.compile(r"(.*[^\W\d].*\d{4}) (\d{1,2})[:_]?(\d\d) ?([AP]M)?")
MANUAL_PLATFORMS = ("directory", "file")

type Parser = Callable[[str], Origin | None]


def _parse_canvas(entry: str) -> Origin | None:
    if not (match := CANVAS.fullmatch(entry)):
        return None
    account = match["user"] or f"anon_{match['anonymous']}"
    attachment = match["attachment"]  # Canvas numbers uploads in the order of arrival
    return Origin(
        Sender("canvas", account, match["name"] or account),
        sequence=int(attachment or 0),
        is_late=bool(match["late"] or match["late_anonymous"]),
        feedback_path=f"{match['prefix']}_{attachment}_feedback.html"
        * bool(attachment),
    )


def _parse_moodle(entry: str) -> Origin | None:
    if not (match := MOODLE.fullmatch(entry)):
        return None
    name, participant = match["name"], match["participant"]
    path = f"{name}_{participant}_assignsubmission_file/feedback.html"
    return Origin(Sender("moodle", participant, name), feedback_path=path)


def _make_timed_origin(sender: Sender, time: datetime | None, path: str) -> Origin:
    sequence = int(f"{time:%Y%m%d%H%M%S}") if time else 0
    return Origin(sender, sequence, time, feedback_path=path)


def _parse_time(text: str) -> datetime | None:
    try:
        return date_parser.parse(text, ignoretz=True)
    except ValueError, OverflowError:
        return None


def _parse_blackboard(
    title_length: int, receipts: Mapping[str, str], entry: str
) -> Origin | None:
    if not (match := BLACKBOARD.fullmatch(entry)):
        return None
    # Both the title and the username may contain underscores. The receipt settles it.
    prefix = entry.removesuffix(match["tail"])
    name = username = match["head"][title_length:] or match["head"]
    receipt = re.match(
        r"\W*\w+: (.*) \((\S+)\)\s*\n", receipts.get(f"{prefix}.txt", "")
    )
    if receipt and match["head"].endswith(f"_{receipt[2]}"):
        name, username = receipt.groups()
    time = _parse_time(match["time"].replace("-", ""))
    sender = Sender("blackboard", normalize_id(username), name)
    return _make_timed_origin(sender, time, f"{prefix}_feedback.html")


def _parse_brightspace(entry: str) -> Origin | None:
    if not (match := BRIGHTSPACE.fullmatch(entry)):
        return None
    time = None
    if fields := BRIGHTSPACE_TIME.fullmatch(match["time"]):
        time = _parse_time("{} {}:{} {}".format(*fields.groups("")))
    sender = Sender("brightspace", match["user"], match["name"])
    suffix = "/feedback.html" if entry.endswith("/") else " - feedback.html"
    return _make_timed_origin(sender, time, match["prefix"] + suffix)


def _parse_manual_entry(entry: str) -> Origin:
    """Treat a directory or a loose file as named after its student."""
    name, suffix = (entry[:-1], "/") if entry.endswith("/") else os.path.splitext(entry)
    platform = "directory" if suffix == "/" else "file"
    return Origin(Sender(platform, name, name))


def _measure_blackboard_title(entries: list[str]) -> int:
    """Return the length of the words that start every name and precede the username."""
    heads = [match["head"] for match in map(BLACKBOARD.fullmatch, entries) if match]
    columns = zip(*(head.split("_")[:-1] for head in heads), strict=False)
    shared = takewhile(lambda words: len(set(words)) == 1, columns)
    return sum(len(words[0]) + 1 for words in shared)


def is_blackboard_receipt(entry: str) -> bool:
    match = BLACKBOARD.fullmatch(entry)
    return match is not None and match["tail"] == ".txt"


def choose_parser(
    entries: list[str], roster_platform: str = "", receipts: Mapping[str, str] = {}
) -> Callable[[str], Origin]:
    """Return the parser of the roster's platform, or of the one that fits most entries.

    The choice is made for the whole download, so that one file's name cannot imitate
    another platform. Entries that do not fit are read as the lecturer's additions.
    """
    title_length = _measure_blackboard_title(entries)
    parsers: dict[str, Parser] = {
        "canvas": _parse_canvas,
        "moodle": _parse_moodle,
        "brightspace": _parse_brightspace,
        "blackboard": partial(_parse_blackboard, title_length, receipts),
    }

    # Blackboard's "hw_1_2002_attempt_..." also reads as Canvas's user 1, file 2002.
    tails = [match["tail"] or "" for match in map(CANVAS.fullmatch, entries) if match]
    is_canvas_doubtful = all(re.match(f"attempt_{TIMESTAMP}", tail) for tail in tails)

    def rank_platform(platform: str) -> tuple[bool, int, int, bool]:
        keys = [o.sender.key for o in map(parsers[platform], entries) if o]
        is_preferred = bool(keys) and platform == roster_platform
        wins_tie = platform != "canvas" or not is_canvas_doubtful
        return is_preferred, len(keys), len(set(keys)), wins_tie

    parse = parsers[max(parsers, key=rank_platform)]
    return lambda entry: parse(entry) or _parse_manual_entry(entry)


def separate_loose_file(
    attempt: Attempt, answers_digest: str, earlier: Iterable[StoredAttempt]
) -> None:
    """Give a loose file its own sender if another student may have used its name."""
    sender = attempt.origin.sender
    if sender.platform != "file" or attempt.problem:
        return
    same_name = (
        s.attempt for s in earlier if s.attempt.origin.sender.key == sender.key
    )
    first_id = next((other.typed_id for other in same_name if other.typed_id), "")
    if re.fullmatch(
        rf"{re.escape(normalize_id(attempt.assignment))}\W*(copy)?\W*\d?\W*",
        normalize_id(sender.account),
    ):
        account = f"{sender.account}/{attempt.typed_id}/{answers_digest}"
    elif first_id not in ("", attempt.typed_id):
        account = f"{sender.account}/{attempt.typed_id}"
    else:
        return
    attempt.origin = replace(attempt.origin, sender=replace(sender, account=account))

"""Decide the term and assignment under which each attempt of a download is recorded."""

from collections import Counter

from tools.grading.models import StoredAttempt
from tools.grading.notebooks import Submission
from tools.grading.platforms.layouts import MANUAL_PLATFORMS, separate_loose_file

type Offering = tuple[str, str]  # a term and an assignment


def find_expected_offerings(submissions: list[Submission], name: str) -> list[Offering]:
    """Return what the download is for, among the assignments called `name` if given.

    That is the most common offering, and any with over half as many senders.
    """
    attempts = [s.attempt for s in submissions if not s.attempt.problem]
    attempts = [attempt for attempt in attempts if name in ("", attempt.assignment)]
    attempts = [attempt for attempt in attempts if attempt.typed_id] or attempts
    distinct = {(a.term, a.assignment, a.origin.sender.key) for a in attempts}
    counts = Counter((term, assignment) for term, assignment, _ in sorted(distinct))
    highest = max(counts.values(), default=0)
    return [offering for offering, count in counts.most_common() if 2 * count > highest]


def place_submissions(
    submissions: list[Submission],
    expected: list[Offering],
    earlier: list[StoredAttempt],
    last_term: str,
    is_assignment_named: bool,
) -> None:
    """Complete or correct each attempt's sender, term and assignment.

    A directory may hold any assignments, unless `is_assignment_named`.
    """
    for submission in submissions:
        attempt = submission.attempt
        sender = attempt.origin.sender
        separate_loose_file(attempt, submission.answers_digest, earlier)
        is_restricted = is_assignment_named or sender.platform not in MANUAL_PLATFORMS
        is_expected = (attempt.term, attempt.assignment) in expected
        if is_restricted and expected and not is_expected:
            # Otherwise an upload for one assignment could replace another's mark.
            attempt.problem = attempt.problem or (
                f"wrong assignment: {attempt.file_name} is {attempt.assignment} "
                f"of term {attempt.term}"
            )
            same_name = [o for o in expected if o[1] == attempt.assignment]
            attempt.term, attempt.assignment = (same_name or expected)[0]
        elif not attempt.term:
            own = [
                s.attempt for s in earlier if s.attempt.origin.sender.key == sender.key
            ]
            candidates = expected + [(a.term, a.assignment) for a in reversed(own)]
            if attempt.assignment:
                candidates = [o for o in candidates if o[1] == attempt.assignment]
            elif len(set(expected or candidates)) > 1:
                candidates = []
            default = last_term, attempt.assignment
            attempt.term, attempt.assignment = next(iter(candidates), default)
        if not attempt.file_digest:
            attempt.file_digest = (
                f"{attempt.term} {attempt.assignment} {attempt.problem}"
            )

"""Decide which stored results are out of date."""

import hashlib
from collections.abc import Container
from dataclasses import replace
from pathlib import Path

from tools.fingerprint import compute_library_fingerprint, hash_directory
from tools.grading.execution.session import Limits
from tools.grading.models import NOT_GRADED_STATUS
from tools.grading.notebooks import Submission, parse_submission
from tools.grading.sources import Assignment
from tools.grading.storage.database import Gradebook
from tools.grading.storage.files import get_attempt_path
from tools.grading.storage.secret import Secret


def _hash_values(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()


def _hash_source(submission: Submission) -> str:
    """Return the prefix of the submission's cache key."""
    assert submission.source
    return _hash_values(
        [(c.source, c.metadata) for c in submission.source.notebook.cells]
    )


def load_outdated_submissions(
    gradebook: Gradebook,
    offerings: Container[tuple[str, str]],
    sources: dict[str, Assignment],
    secret: Secret,
) -> dict[int, Submission]:
    """Return the stored attempts at `offerings` that today's tests have not scored."""
    submissions = {}
    for stored in gradebook.load_attempts():
        old = stored.attempt
        if old.problem or (old.term, old.assignment) not in offerings:
            continue
        path = get_attempt_path(gradebook.directory, old.file_digest)
        if not path.exists():  # a migrated attempt has no file
            continue
        data = path.read_bytes()
        submission = parse_submission(replace(old, notes=[]), data, sources, secret)
        # A source that sets other problems must not replace a result unflagged.
        if submission.attempt.problem or submission.attempt.is_source_changed:
            continue
        cache_key = gradebook.get_cache_key(stored.id) or ""
        if not cache_key.startswith(_hash_source(submission)):
            submissions[stored.id] = submission
    return submissions


def invalidate_results(
    gradebook: Gradebook, by_id: dict[int, Submission], limits: Limits
) -> dict[int, str]:
    """Hold the marks of the attempts that have to run, and return their cache keys."""
    environment = (
        f"{compute_library_fingerprint()} {hash_directory(Path(__file__).parents[1])} "
        f"{limits.seconds} {limits.megabytes} {limits.is_sandboxed}"
    )
    cache_keys = {}
    for attempt_id, submission in by_id.items():
        attempt = submission.attempt
        if attempt.problem:
            continue
        suffix = _hash_values(environment, attempt.term, attempt.cells_digest)
        cache_key = _hash_source(submission) + suffix
        if cache_key != gradebook.get_cache_key(attempt_id):
            cache_keys[attempt_id] = cache_key
            gradebook.save_grader_error(attempt_id, NOT_GRADED_STATUS)
    return cache_keys

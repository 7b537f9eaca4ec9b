"""Find what needs the lecturer's decision among one assignment's records."""

from collections import defaultdict

from tools.grading.models import Attempt
from tools.grading.review import similarity
from tools.grading.review.identity import contains_id
from tools.grading.review.record import Flag, Record

MODEL_ATTEMPT_ID = 0
MAX_MATCH_COUNT = 3  # the closest other submissions that a record names


def _strip_zeros(student_id: str) -> str:
    return student_id.lstrip("0") or student_id


def _list_known_ids(record: Record) -> set[str]:
    return set(map(_strip_zeros, record.student.aliases if record.student else ()))


def _is_confirmed(record: Record, attempt: Attempt) -> bool:
    """Say whether the roster, the platform or the lecturer gives the typed id too."""
    sender = attempt.origin.sender
    is_named_by_id = sender.platform in ("directory", "blackboard")
    return _strip_zeros(attempt.typed_id) in _list_known_ids(record) or (
        is_named_by_id and contains_id(sender.account, attempt.typed_id)
    )


def _find_owner(claims: list[tuple[Record, Attempt]]) -> Record | None:
    """Return who may use a typed id: the one confirmed, or else the first to use it."""
    records = [r for r, attempt in claims if _is_confirmed(r, attempt)]
    records = records or [record for record, _ in claims]
    typed_id = claims[0][1].typed_id
    first_runs = [
        min(s.run for s in record.attempts if s.attempt.typed_id == typed_id)
        for record in records
    ]
    if first_runs.count(min(first_runs)) > 1:
        return None
    return records[first_runs.index(min(first_runs))]


def flag_ids(records: list[Record]) -> None:
    """A typed id sets a student's numbers, so a shared one allows shared answers."""
    claims = defaultdict(list)
    for record in records:
        if record.counted:
            attempt = record.counted.attempt
            claims[attempt.typed_id].append((record, attempt))
    roster_names = {id_: r.name for r in records for id_ in _list_known_ids(r)}
    has_roster_ids = any(r.student and r.student.ids for r in records) or any(
        _strip_zeros(typed_id) in roster_names for typed_id in claims
    )
    confirmations = [
        _is_confirmed(*claim) for group in claims.values() for claim in group
    ]
    is_mostly_confirmed = 2 * sum(confirmations) > len(confirmations)
    for typed_id, claimants in claims.items():
        owner = _find_owner(claimants)
        for record, attempt in claimants:
            is_confirmed = _is_confirmed(record, attempt)
            others = [other.name for other, _ in claimants if other is not record]
            earlier_ids = {s.attempt.typed_id for s in record.attempts} - {"", typed_id}
            roster_name = roster_names.get(_strip_zeros(typed_id))
            text = ""
            if not typed_id:
                text = "no id: STUDENT_ID is empty"
            elif roster_name and not is_confirmed:
                text = f"duplicate id: {typed_id!r} is the id of {roster_name}"
            elif record is not owner:
                text = f"duplicate id: {typed_id!r} is also used by {others[0]}"
            elif earlier_ids and not is_confirmed:
                text = f"id changed: another attempt has {min(earlier_ids)!r}"
            if text:
                record.flags.append(Flag(text.partition(":")[0], text))
            elif record.student and has_roster_ids and not is_confirmed:
                record.notes.append(f"mistyped id: {typed_id!r} is not in the roster")
            elif is_mostly_confirmed and not record.student and not is_confirmed:
                record.notes.append(f"mistyped id: {typed_id!r} is not {record.name}")
            # A typed id replaces the roster's only to restore its leading zeros.
            roster_id = record.student_id
            if not roster_id or typed_id == roster_id.zfill(len(typed_id)):
                record.student_id = typed_id


def flag_copies(records: list[Record]) -> None:
    by_attempt_id = {record.counted.id: record for record in records if record.counted}
    results = {id_: r.result for id_, r in by_attempt_id.items() if r.result}
    for attempt_id, result in list(results.items()):
        if (share := similarity.measure_model_share(result)) >= similarity.MATCH_SHARE:
            text = f"matches model solution: {share:.0%}"
            flag = Flag("matches model", text, MODEL_ATTEMPT_ID)
            by_attempt_id[attempt_id].flags.append(flag)
            del results[attempt_id]  # copies of the model would all match each other
    matches = defaultdict(list)
    for first, second, share in similarity.find_matching_pairs(results):
        matches[first].append((-share, second))
        matches[second].append((-share, first))
    for attempt_id, candidates in matches.items():
        for negated_share, other_id in sorted(candidates)[:MAX_MATCH_COUNT]:
            other = by_attempt_id[other_id]
            text = f"matches {other.student_id or other.name}: {-negated_share:.0%}"
            flag = Flag(f"matches {other_id}", text, other_id)
            by_attempt_id[attempt_id].flags.append(flag)

"""Derive the records from the gradebook. They are not stored, so none is stale."""

from collections import defaultdict
from dataclasses import dataclass

from tools.grading.models import (
    NOT_GRADED_STATUS,
    Decision,
    Mark,
    StoredAttempt,
    Task,
    hash_answers,
)
from tools.grading.platforms.roster import Roster, parse_roster
from tools.grading.review.flags import flag_copies, flag_ids
from tools.grading.review.identity import match_senders
from tools.grading.review.record import Flag, Record, Score
from tools.grading.storage.database import Gradebook, Settings


@dataclass
class Cohort:
    """The records of one term's assignment."""

    term: str
    assignment: str
    settings: Settings
    roster: Roster | None
    records: list[Record]


def load_cohorts(gradebook: Gradebook) -> list[Cohort]:
    attempts = gradebook.load_attempts()
    by_last_run = sorted(attempts, key=lambda stored: stored.last_run)
    last_runs = {s.attempt.origin.sender.key: s.last_run for s in by_last_run}
    groups = defaultdict(list)
    for stored in attempts:
        attempt = stored.attempt
        # A file of no known assignment matters only until its sender sends another.
        is_last = stored.last_run == last_runs[attempt.origin.sender.key]
        if attempt.assignment or is_last:
            groups[attempt.term, attempt.assignment].append(stored)
    marks, choices = gradebook.load_marks(), gradebook.load_choices()
    decisions = gradebook.load_decisions()
    cohorts = []
    for (term, assignment), group in sorted(groups.items()):
        settings = gradebook.load_settings(term, assignment)
        roster = parse_roster(settings.roster) if settings.roster else None
        cohort = Cohort(term, assignment, settings, roster, [])
        cohort.records = _group_attempts(cohort, group, gradebook.load_links(term))
        for record in cohort.records:
            _select_attempt(record, choices)
            if record.counted and record.result:
                tasks = record.result.tasks
                record.scores = [_apply_mark(record, task, marks) for task in tasks]
                _apply_decisions(record, decisions)
            _set_lateness(record, settings)
        flag_ids(cohort.records)
        flag_copies(cohort.records)
        cohorts.append(cohort)
    return cohorts


def _group_attempts(
    cohort: Cohort, attempts: list[StoredAttempt], links: dict[str, str]
) -> list[Record]:
    records = {}
    for student in cohort.roster.students if cohort.roster else []:
        record = Record(
            cohort.term, cohort.assignment, student.key, student.name, student
        )
        record.student_id = next(iter(student.ids), "")
        records[student.key] = record
    senders = {s.attempt.origin.sender.key: s.attempt.origin.sender for s in attempts}
    links = {
        key: target
        for key, target in links.items()
        if target in records or (target in senders and target not in links)
    }
    unlinked = [sender for key, sender in senders.items() if key not in links]
    matches = match_senders(unlinked, cohort.roster) if cohort.roster else {}
    for stored in attempts:
        key = stored.attempt.origin.sender.key
        key = links.get(key, key)
        key = matches[key].key if key in matches else key
        if key not in records:
            name = senders[key].name
            records[key] = Record(cohort.term, cohort.assignment, key, name, None)
            if cohort.roster:
                records[key].problems.append("not in roster: say whose work this is")
        records[key].attempts.append(stored)
    return sorted(records.values(), key=lambda record: record.name.casefold())


def _find_sequence(stored: StoredAttempt, attempts: list[StoredAttempt]) -> int:
    """Canvas numbers each file, but a download holds one attempt of each student."""
    origin = stored.attempt.origin
    if origin.sender.platform != "canvas":
        return origin.sequence
    origins = (other.attempt.origin for other in attempts if other.run == stored.run)
    return max(o.sequence for o in origins if o.sender.key == origin.sender.key)


def _sort_attempts(attempts: list[StoredAttempt]) -> dict[int, tuple[int, ...]]:
    """Sort the attempts in place, the latest first, and return each id's rank.

    One sender's attempts follow the platform's order, whichever was graded first.
    Otherwise the one that arrived later wins, and then the one that was seen last.
    """
    ranks: dict[int, tuple[int, ...]] = {}
    latest_runs: dict[str, int] = {}
    sequences = {stored.id: _find_sequence(stored, attempts) for stored in attempts}
    for stored in sorted(attempts, key=lambda s: (sequences[s.id], s.run)):
        key = stored.attempt.origin.sender.key
        latest_run = latest_runs[key] = max(latest_runs.get(key, 0), stored.run)
        ranks[stored.id] = latest_run, sequences[stored.id], stored.run, stored.last_run
    attempts.sort(key=lambda stored: ranks[stored.id], reverse=True)
    return ranks


def _select_attempt(record: Record, choices: list[tuple[int, int]]) -> None:
    """Count the latest valid attempt, unless the lecturer has since chosen another."""
    if not record.attempts:
        record.problems.append("not submitted")
        return
    ranks = _sort_attempts(record.attempts)
    valid = {s.id: s for s in record.attempts if not s.attempt.problem}
    if not valid:
        record.problems.append(record.attempts[0].attempt.problem)
        return
    # A notebook without an id is often a blank that was handed in beside other work.
    candidates = [s for s in valid.values() if s.attempt.typed_id] or [*valid.values()]
    latest = candidates[0]
    chosen = [
        valid[id_] for id_, newest in choices if id_ in valid and max(valid) <= newest
    ]
    if chosen:
        latest = chosen[0]
    else:
        tied = [s.attempt for s in candidates if ranks[s.id] == ranks[latest.id]]
        if len({attempt.cells_digest for attempt in tied}) > 1:
            names = ", ".join(attempt.file_name for attempt in tied)
            record.problems.append(f"several files: choose one of {names}")
    if latest.grader_error or not latest.result:
        record.problems.append(latest.grader_error or NOT_GRADED_STATUS)
    record.counted = next((s for s in [latest, *valid.values()] if s.result), None)
    if record.counted and record.result:
        record.notes += record.counted.attempt.notes + record.result.notes
        if record.counted.attempt.is_source_changed:
            text = "source changed: it was released from another version"
            record.flags.append(Flag("source changed", text))
    rejected = [s for s in record.attempts if s not in candidates and s is not latest]
    if rejected and ranks[rejected[0].id] >= ranks[latest.id]:
        attempt = rejected[0].attempt
        problem = (
            attempt.problem or f"no id: STUDENT_ID is empty in {attempt.file_name}"
        )
        record.notes.append(f"file not counted: {problem}")
    # Moodle's names have no order, so a return to an earlier file looks like an old
    # download.
    last_seen = max(candidates, key=lambda stored: stored.last_run).attempt
    is_reverted = not chosen and last_seen.cells_digest != latest.attempt.cells_digest
    if is_reverted and last_seen.origin.sender.platform == "moodle":
        record.notes.append("file not counted: the last download has an older attempt")


def _apply_decisions(record: Record, decisions: dict[int, Decision]) -> None:
    """A decision is about one attempt, but a zero holds the student's others too."""
    assert record.counted
    record.decision = decisions.get(record.counted.id)
    others = (decisions.get(s.id) for s in record.attempts if s is not record.counted)
    if any(decision and decision.outcome == "zero" for decision in others):
        text = "earlier zero: you gave zero for another attempt"
        record.flags.append(Flag("earlier zero", text))


def _apply_mark(
    record: Record, task: Task, marks: dict[tuple[int, str], Mark]
) -> Score:
    """Use the counted attempt's own mark, or else the latest on another attempt."""
    assert record.counted
    counted_id = record.counted.id
    candidates = [
        (marks[stored.id, task.name], stored.result)
        for stored in record.attempts
        if stored.result and (stored.id, task.name) in marks
    ]
    if not candidates:
        return Score(task)
    mark, result = max(
        candidates, key=lambda c: (c[0].attempt_id == counted_id, c[0].revision)
    )
    marked_answers = (c for t in result.tasks if t.name == task.name for c in t.answers)
    is_same = hash_answers(marked_answers) == hash_answers(task.answers)
    is_changed = mark.points is not None and (mark.needs_review or not is_same)
    return Score(task, mark.points, mark.comment, bool(is_changed), mark.revision)


def _set_lateness(record: Record, settings: Settings) -> None:
    if stored := record.counted or next(iter(record.attempts), None):
        origin = stored.attempt.origin
        record.is_late = origin.is_late
        if origin.submitted_at and settings.due:
            record.is_late = origin.submitted_at > settings.due
        elif origin.sender.platform == "moodle" and record.student:
            record.is_late = record.student.is_late

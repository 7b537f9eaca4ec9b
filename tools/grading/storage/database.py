"""The gradebook: an SQLite database of attempts, results and the lecturer's entries.

Each write is one transaction, so a killed process loses nothing that it had reported
as saved. Attempts are never deleted, and the lecturer's entries are only appended.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from msgspec.json import decode, encode

from tools.grading.models import Attempt, Decision, Mark, Result, Step, StoredAttempt

SCHEMA = """
CREATE TABLE IF NOT EXISTS attempts (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    run INTEGER NOT NULL,
    last_run INTEGER NOT NULL,
    attempt BLOB NOT NULL,
    grader_error TEXT NOT NULL DEFAULT '',
    cache_key TEXT,
    result BLOB,
    steps BLOB
);
CREATE TABLE IF NOT EXISTS marks (
    revision INTEGER PRIMARY KEY,
    attempt_id INTEGER NOT NULL REFERENCES attempts,
    task TEXT NOT NULL,
    points REAL,
    comment TEXT NOT NULL,
    needs_review INTEGER NOT NULL,
    saved_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE IF NOT EXISTS decisions (attempt_id INTEGER NOT NULL, decision BLOB);
CREATE TABLE IF NOT EXISTS choices (attempt_id INTEGER NOT NULL, newest_id INTEGER);
CREATE TABLE IF NOT EXISTS links (term TEXT, sender_key TEXT, student_key TEXT);
CREATE TABLE IF NOT EXISTS settings (
    term TEXT, assignment TEXT, settings BLOB, PRIMARY KEY (term, assignment)
);
"""
LOCK_TIMEOUT = 120  # seconds


@dataclass(frozen=True)
class Settings:
    """What the lecturer supplied for one term's assignment."""

    roster: bytes = b""
    column: str = ""
    due: datetime | None = None


class Gradebook:
    def __init__(self, path: Path) -> None:
        self.directory = path.parent
        self.connection = sqlite3.connect(path, timeout=LOCK_TIMEOUT, autocommit=True)
        self.connection.executescript(SCHEMA)

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Run a block as one transaction, excluding other writers."""
        self.connection.execute("BEGIN IMMEDIATE")
        try:
            yield
        except BaseException:
            self.connection.execute("ROLLBACK")
            raise
        self.connection.execute("COMMIT")

    def get_next_run(self) -> int:
        query = "SELECT COALESCE(MAX(last_run), 0) + 1 FROM attempts"
        return self.connection.execute(query).fetchone()[0]

    def add_attempt(self, attempt: Attempt, run: int) -> int:
        """Store an attempt, or update the one with the same file, and return its id.

        An attempt that has a result is not replaced by a reading with a problem,
        which grading with the wrong sources would produce.
        """
        origin = attempt.origin
        key = f"{origin.sender.key}\n{origin.sequence}\n{attempt.file_digest}"
        self.connection.execute(
            """INSERT INTO attempts (key, run, last_run, attempt) VALUES (?, ?, ?, ?)
            ON CONFLICT (key) DO UPDATE
            SET attempt = excluded.attempt, last_run = excluded.run
            WHERE result IS NULL OR ?""",
            (key, run, run, encode(attempt), not attempt.problem),
        )
        query = "SELECT id FROM attempts WHERE key = ?"
        return self.connection.execute(query, [key]).fetchone()[0]

    def load_attempts(self) -> list[StoredAttempt]:
        rows = self.connection.execute(
            """SELECT id, run, last_run, attempt, result, grader_error
            FROM attempts ORDER BY id"""
        )
        return [
            StoredAttempt(
                attempt_id,
                run,
                last_run,
                decode(attempt, type=Attempt),
                decode(result, type=Result) if result else None,
                grader_error,
            )
            for attempt_id, run, last_run, attempt, result, grader_error in rows
        ]

    def get_cache_key(self, attempt_id: int) -> str | None:
        query = "SELECT cache_key FROM attempts WHERE id = ?"
        return self.connection.execute(query, [attempt_id]).fetchone()[0]

    def save_result(
        self, attempt_id: int, result: Result, steps: list[Step], cache_key: str | None
    ) -> None:
        self.connection.execute(
            """UPDATE attempts SET result = ?, steps = ?, cache_key = ?,
            grader_error = '' WHERE id = ?""",
            (encode(result), encode(steps), cache_key, attempt_id),
        )

    def save_grader_error(self, attempt_id: int, message: str) -> None:
        query = "UPDATE attempts SET grader_error = ?, cache_key = NULL WHERE id = ?"
        self.connection.execute(query, (message, attempt_id))

    def load_steps(self, attempt_id: int) -> list[Step]:
        query = "SELECT steps FROM attempts WHERE id = ?"
        [steps] = self.connection.execute(query, [attempt_id]).fetchone()
        return decode(steps, type=list[Step])

    def add_mark(self, mark: Mark) -> int:
        """Append a mark, and return its revision."""
        return self.connection.execute(
            """INSERT INTO marks (attempt_id, task, points, comment, needs_review)
            VALUES (?, ?, ?, ?, ?) RETURNING revision""",
            (mark.attempt_id, mark.task, mark.points, mark.comment, mark.needs_review),
        ).fetchall()[0][0]

    def load_marks(self) -> dict[tuple[int, str], Mark]:
        """Return the latest mark for each attempt id and task."""
        rows = self.connection.execute(
            """SELECT attempt_id, task, points, comment, needs_review, MAX(revision)
            FROM marks GROUP BY attempt_id, task"""
        )
        return {(row[0], row[1]): Mark(*row) for row in rows}

    def add_decision(self, attempt_id: int, decision: Decision) -> None:
        query = "INSERT INTO decisions VALUES (?, ?)"
        self.connection.execute(query, (attempt_id, encode(decision)))

    def load_decisions(self) -> dict[int, Decision]:
        rows = self.connection.execute("SELECT * FROM decisions ORDER BY rowid")
        return {attempt_id: decode(data, type=Decision) for attempt_id, data in rows}

    def choose_attempt(self, attempt_id: int) -> None:
        """Make an attempt count in place of all that its student has made so far."""
        query = "INSERT INTO choices SELECT ?, MAX(id) FROM attempts"
        self.connection.execute(query, [attempt_id])

    def load_choices(self) -> list[tuple[int, int]]:
        """Return each chosen id with the highest id at that time, newest first."""
        query = "SELECT * FROM choices ORDER BY rowid DESC"
        return self.connection.execute(query).fetchall()

    def link_sender(self, term: str, sender_key: str, student_key: str) -> None:
        """Attribute a sender's attempts to a student. An empty key removes the link."""
        query = "INSERT INTO links VALUES (?, ?, ?)"
        self.connection.execute(query, (term, sender_key, student_key))

    def load_links(self, term: str) -> dict[str, str]:
        query = (
            "SELECT sender_key, student_key FROM links WHERE term = ? ORDER BY rowid"
        )
        links = dict(self.connection.execute(query, [term]))
        return {sender: student for sender, student in links.items() if student}

    def save_settings(self, term: str, assignment: str, settings: Settings) -> None:
        query = "INSERT OR REPLACE INTO settings VALUES (?, ?, ?)"
        self.connection.execute(query, (term, assignment, encode(settings)))

    def load_settings(self, term: str, assignment: str) -> Settings:
        query = "SELECT settings FROM settings WHERE term = ? AND assignment = ?"
        row = self.connection.execute(query, (term, assignment)).fetchone()
        return decode(row[0], type=Settings) if row else Settings()

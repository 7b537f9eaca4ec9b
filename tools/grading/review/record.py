"""One student's standing in one term's assignment: a row of grades.csv."""

from dataclasses import dataclass, field

from tools.grading.models import Decision, Result, StoredAttempt, Task
from tools.grading.platforms.roster import Student


@dataclass(frozen=True)
class Score:
    """A task of the attempt that counts, with the marker's entry applied."""

    task: Task
    manual_points: float | None = None
    comment: str = ""
    is_changed: bool = False  # the answer differs from the one that was marked
    revision: int = 0

    @property
    def points(self) -> float | None:
        return self.task.points if self.manual_points is None else self.manual_points

    @property
    def needs_marker(self) -> bool:
        return self.points is None or self.is_changed


@dataclass(frozen=True)
class Flag:
    """A reason to hold a mark until the lecturer decides."""

    key: str
    text: str
    other_attempt_id: int | None = None  # 0 for the model solution


@dataclass
class Record:
    term: str
    assignment: str
    key: str
    name: str
    student: Student | None  # None without a roster, or if the sender is not in it
    attempts: list[StoredAttempt] = field(default_factory=list)  # the latest first
    counted: StoredAttempt | None = None
    scores: list[Score] = field(default_factory=list)
    student_id: str = ""
    is_late: bool | None = None
    problems: list[str] = field(default_factory=list)  # no decision can waive these
    flags: list[Flag] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    decision: Decision | None = None

    @property
    def result(self) -> Result | None:
        return self.counted.result if self.counted else None

    @property
    def outcome(self) -> str:
        """Return release, zero or hold. A flag newer than the decision holds again."""
        keys = {flag.key for flag in self.flags}
        if self.decision and self.decision.outcome == "zero":
            return "zero"
        if self.decision and keys and keys <= self.decision.flag_keys:
            return self.decision.outcome
        return "hold" if keys else "release"

    @property
    def needs_marker(self) -> bool:
        return self.outcome != "zero" and any(s.needs_marker for s in self.scores)

    @property
    def is_final(self) -> bool:
        is_open = self.problems or self.needs_marker or self.outcome == "hold"
        return bool(self.scores) and not is_open

    @property
    def total(self) -> float:
        points = sum(score.points or 0 for score in self.scores)
        return 0 if self.outcome == "zero" else round(points, 4)

    @property
    def out_of(self) -> float:
        return sum(score.task.max_points for score in self.scores)

    @property
    def status(self) -> str:
        prefix = {"hold": "", "release": "released: ", "zero": "zero: "}[self.outcome]
        parts = self.problems + [prefix + flag.text for flag in self.flags] + self.notes
        if self.outcome == "zero" and not self.flags:
            parts.append("zero: by the lecturer's decision")
        for number, score in enumerate(self.scores, 1):
            if self.needs_marker and score.needs_marker:
                cause = "changed since marking" if score.is_changed else "needs marking"
                parts.append(f"{cause}: task {number}")
        return "; ".join(parts) or "ok"

"""Match senders to the roster's students. A typed id never takes part in this."""

import re
from collections import defaultdict
from collections.abc import Iterable

from banditlib.homework import normalize_id
from tools.grading import GradingError
from tools.grading.models import Sender
from tools.grading.platforms.layouts import MANUAL_PLATFORMS
from tools.grading.platforms.roster import Roster, Student, compress_text


def contains_id(text: str, student_id: str) -> bool:
    """Say whether `student_id` is `text`, or some whole words of it."""
    pattern = rf"(?<![^\W_]){re.escape(student_id)}(?![^\W_])"
    return bool(student_id and re.search(pattern, normalize_id(text)))


def _list_name_forms(name: str) -> set[str]:
    """Return the name with each of its words first, as in "Last, First"."""
    words = list(map(compress_text, name.replace(",", " ").split()))
    return {"".join(words[index:] + words[:index]) for index in range(len(words))}


class RosterIndex:
    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self.by_key = {student.key: student for student in roster.students}
        self.by_alias, self.by_name = defaultdict(list), defaultdict(list)
        for student in roster.students:
            for alias in student.aliases:
                self.by_alias[alias].append(student)
            for form in _list_name_forms(student.name):
                self.by_name[form].append(student)

    def find_candidates(self, sender: Sender) -> list[Student]:
        """Return the students who fit the strongest evidence that there is."""
        platform, name = self.roster.platform, normalize_id(sender.name)
        if sender.key in self.by_key:
            return [self.by_key[sender.key]]
        # Brightspace alone leaves the account of its download out of its export.
        is_brightspace = platform == sender.platform == "brightspace"
        if platform and sender.platform not in MANUAL_PLATFORMS and not is_brightspace:
            return []
        alias = sender.account if sender.platform == "blackboard" else name
        if students := self.by_alias.get(alias) or self.by_name.get(
            compress_text(name)
        ):
            return students
        if sender.platform == "directory":
            # An alias without a digit could be one word of another student's name.
            aliases = [a for a in self.by_alias if re.search(r"\d", a)]
            groups = (self.by_alias[a] for a in aliases if contains_id(name, a))
            return list({student for group in groups for student in group})
        if sender.platform == "brightspace":  # which may put the username first
            username, _, full_name = name.partition(" ")
            namesakes = self.by_name.get(compress_text(full_name), [])
            return [student for student in namesakes if username in student.aliases]
        return []


def match_senders(senders: Iterable[Sender], roster: Roster) -> dict[str, Student]:
    """Return the student of each sender key that fits exactly one.

    A student who fits two accounts or loose files gets neither, since one of them may
    be a namesake's. Directories are named by the lecturer, so they may add to one.
    """
    index = RosterIndex(roster)
    claims: dict[Student, dict[str, Sender]] = defaultdict(dict)
    for sender in senders:
        if len(candidates := index.find_candidates(sender)) == 1:
            claims[candidates[0]][sender.key] = sender
    matches = {}
    for student, claimants in claims.items():
        accounts = [s for s in claimants.values() if s.platform not in MANUAL_PLATFORMS]
        for key, sender in claimants.items():
            competitors = claimants if sender.platform == "file" else accounts
            if sender.platform == "directory" or len(competitors) == 1:
                matches[key] = student
    return matches


def validate_roster(senders: list[Sender], roster: Roster) -> None:
    """Raise if the roster is another class's, or has lost the zeros of its ids."""
    index = RosterIndex(roster)
    for sender in senders:
        is_named_by_id = sender.platform in ("blackboard", *MANUAL_PLATFORMS)
        short_id = sender.account.lstrip("0")
        is_shortened = (
            sender.account not in index.by_alias and short_id in index.by_alias
        )
        if is_named_by_id and short_id.isdecimal() and is_shortened:
            raise GradingError(
                f"The roster has the id {short_id} where the submissions have "
                f"{sender.account}. A spreadsheet has removed its leading zeros: "
                "export the roster again, and use it without saving it."
            )
    accounts = [s for s in senders if s.platform not in MANUAL_PLATFORMS]
    if accounts and not any(map(index.find_candidates, accounts)):
        if accounts[0].platform == "brightspace":
            raise GradingError(
                "No name in the Brightspace download is in the roster. Export this "
                "class's grades with Last Name and First Name selected."
            )
        raise GradingError(
            f"Nobody in the {accounts[0].platform.title()} download is in the roster. "
            "Is it the export of this class and, on Moodle, of this assignment? An "
            "anonymous Canvas download has to be graded without one."
        )

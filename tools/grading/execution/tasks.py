"""Group a graded notebook's steps into tasks."""

import re
from itertools import takewhile

from tools.grading.models import WRITTEN_PLACEHOLDER, Cell, Step, Task

MAX_ERROR_COUNT = 5  # for one task


def split_steps(steps: list[Step]) -> list[list[Step]]:
    """Return each task's steps, which end with its test or its written answer.

    Cells added after a written answer continue it, and so do those after the last task.
    """
    groups: list[list[Step]] = []
    pending: list[Step] = []
    previous_kind = ""
    for step in steps:
        if step.kind == "free" and previous_kind == "written":
            groups[-1].append(step)
            continue
        pending.append(step)
        previous_kind = step.kind
        if step.kind in ("test", "written"):
            groups.append(pending)
            pending = []
    return [*groups[:-1], groups[-1] + pending] if groups else []


def _get_scored_step(group: list[Step]) -> Step:
    return next(step for step in group if step.kind in ("test", "written"))


def _collect_answers(group: list[Step]) -> list[Cell]:
    """Return the answer cells, with the added cells on both sides of a written one."""
    scored = _get_scored_step(group)
    answers = [step for step in group if step.kind == "answer"]
    if scored.kind == "written":
        index = group.index(scored)
        before, after = (
            list(takewhile(lambda step: step.kind == "free", neighbours))
            for neighbours in (reversed(group[:index]), group[index + 1 :])
        )
        answers += [*reversed(before), scored, *after]
    return [step.cell for step in answers if step.cell.name or step.cell.source.strip()]


def _is_blank(cell: Cell) -> bool:
    return cell.source.strip() in ("", WRITTEN_PLACEHOLDER)


def build_tasks(
    steps: list[Step], max_points: dict[str, float], guides: dict[str, str]
) -> list[Task]:
    added_cells = [step.cell for step in steps if step.kind == "free"]
    added_prose = [cell for cell in added_cells if cell.cell_type == "markdown"]
    tasks = []
    for number, group in enumerate(split_steps(steps), 1):
        scored, answers = _get_scored_step(group), _collect_answers(group)
        name, is_written = scored.cell.name, scored.kind == "written"
        points: float | None = round((scored.share or 0) * max_points[name], 2)
        # Prose anywhere in the notebook may be the answer, so a marker has to look.
        if is_written and not all(map(_is_blank, answers + added_prose)):
            points = None
        prose = "\n".join(step.cell.source for step in group if step.kind == "given")
        headings = re.findall(r"(?m)^#+ (Task .*?)(?: \(\d+ points?\))?$", prose)
        errors = [step.error for step in group if step.error][:MAX_ERROR_COUNT]
        hint = scored.hint
        if not is_written and scored.share is None:
            hint = "This was not run, because earlier cells had to be stopped."
        title = headings[-1] if headings else f"Task {number}"
        task = Task(name, title, is_written, max_points[name], points, answers, hint)
        task.errors, task.guide = "\n".join(errors), guides.get(name, "")
        tasks.append(task)
    return tasks


def list_run_notes(steps: list[Step]) -> list[str]:
    """Return the statuses that describe how the notebook ran."""
    notes = []
    for number, group in enumerate(split_steps(steps), 1):
        for step in group:
            if step.stop_reason:
                location = "an added cell near task" if step.kind == "free" else "task"
                notes.append(f"{step.stop_reason}: {location} {number}")
            elif step.kind == "test" and step.share is None:
                notes.append(f"not run: task {number}")
    if not notes and not any(step.share for step in steps):
        notes.append("no test passed: is it blank, or broken near the top?")
    return list(dict.fromkeys(notes))

"""The marking server's routes. A change is stored and reported before its reply."""

import math
from pathlib import Path
from typing import Literal

from flask import (
    Blueprint,
    Flask,
    abort,
    current_app,
    g,
    redirect,
    render_template,
    request,
    url_for,
)
from jinja2 import ChoiceLoader, PackageLoader
from werkzeug import Response

from tools.grading.execution.tasks import split_steps
from tools.grading.models import Decision, Mark
from tools.grading.reports.markup import configure_templates, render_markdown
from tools.grading.reports.writer import write_reports
from tools.grading.review.flags import MODEL_ATTEMPT_ID
from tools.grading.review.record import Record
from tools.grading.review.records import Cohort, load_cohorts
from tools.grading.storage.database import Gradebook
from tools.grading.storage.directory import DATABASE_NAME

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src data:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'"
)
MAX_REQUEST_BYTES = 100_000

pages = Blueprint("pages", __name__)


def create_app(grades_directory: Path, token: str) -> Flask:
    """Every address starts with `token`, which other users and sites cannot know."""
    app = Flask(__name__, static_url_path=f"/{token}/static")
    app.config.update(
        DATABASE=grades_directory / DATABASE_NAME, MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES
    )
    loaders = [
        PackageLoader(f"tools.grading.{name}") for name in ("marking", "reports")
    ]
    configure_templates(app.jinja_env).loader = ChoiceLoader(loaders)
    app.register_blueprint(pages, url_prefix=f"/{token}")
    return app


@pages.before_request
def open_gradebook() -> None:
    g.gradebook = Gradebook(current_app.config["DATABASE"])


@pages.teardown_request
def close_gradebook(error: BaseException | None) -> None:
    if "gradebook" in g:
        g.gradebook.close()


@pages.after_request
def add_headers(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers["Cache-Control"] = "no-store"
    return response


def _find_record(cohorts: list[Cohort], attempt_id: int) -> tuple[Cohort, Record]:
    for cohort in cohorts:
        for record in cohort.records:
            if any(stored.id == attempt_id for stored in record.attempts):
                return cohort, record
    abort(404)


def _find_counted_record(attempt_id: int) -> Record:
    _, record = _find_record(load_cohorts(g.gradebook), attempt_id)
    if not record.counted or record.counted.id != attempt_id:
        abort(Response("Another attempt counts now. Reload this page.", 409))
    return record


def _list_queue(cohort: Cohort) -> list[Record]:
    """Return the records that a marker or the lecturer can do something about."""
    return [r for r in cohort.records if r.scores and not r.is_final]


@pages.get("/")
def show_queue() -> str:
    cohorts = [(cohort, _list_queue(cohort)) for cohort in load_cohorts(g.gradebook)]
    cohorts.sort(key=lambda item: not item[1])
    return render_template("queue.html", cohorts=cohorts)


@pages.get("/attempts/<int:attempt_id>")
def show_record(attempt_id: int) -> str:
    cohort, record = _find_record(load_cohorts(g.gradebook), attempt_id)
    index, queue = cohort.records.index(record), _list_queue(cohort)
    following = cohort.records[index + 1 :] + cohort.records[:index]
    steps = g.gradebook.load_steps(record.counted.id) if record.counted else []
    codes = {
        r.counted.id: r.result.own_code
        for r in cohort.records
        if r.counted and r.result
    }
    codes[MODEL_ATTEMPT_ID] = record.result.model_code if record.result else ""
    comparisons = {
        flag.text: codes[flag.other_attempt_id]
        for flag in record.flags
        if flag.other_attempt_id is not None
    }
    return render_template(
        "record.html",
        cohort=cohort,
        record=record,
        next_record=next((r for r in following if r in queue), None),
        tasks=list(zip(record.scores, split_steps(steps), strict=True)),
        comparisons=comparisons,
        links=g.gradebook.load_links(record.term),
    )


def _parse_points(text: str, max_points: float) -> float | None:
    if not text.strip():
        return None
    try:
        points = float(text.replace(",", "."))
    except ValueError:
        points = math.nan
    if not 0 <= points <= max_points:
        abort(Response(f"Points must be a number from 0 to {max_points:g}.", 400))
    return points


@pages.post("/attempts/<int:attempt_id>/marks/<task>")
def save_mark(attempt_id: int, task: str) -> dict[str, object]:
    comment = request.form["comment"].replace("\r\n", "\n")
    with g.gradebook.lock():
        scores = {s.task.name: s for s in _find_counted_record(attempt_id).scores}
        score = scores.get(task) or abort(404)
        if request.form["revision"] != str(score.revision):
            abort(Response("This was marked in another tab. Reload this page.", 409))
        # A migrated mark may include nbgrader's extra credit.
        max_points = max(score.task.max_points, score.manual_points or 0)
        points = _parse_points(request.form["points"], max_points)
        revision = g.gradebook.add_mark(Mark(attempt_id, task, points, comment))
    _, record = _find_record(write_reports(g.gradebook, attempt_id), attempt_id)
    summary = render_template("summary.html", record=record)
    return {
        "revision": revision,
        "preview": render_markdown(comment),
        "summary": summary,
    }


def _report_and_redirect(attempt_id: int) -> Response:
    write_reports(g.gradebook)
    return redirect(url_for(".show_record", attempt_id=attempt_id), 303)


@pages.post("/attempts/<int:attempt_id>/decision/<any(release, zero, hold):outcome>")
def save_decision(
    attempt_id: int, outcome: Literal["release", "zero", "hold"]
) -> Response:
    _find_counted_record(attempt_id)
    flag_keys = frozenset(request.form.getlist("flag"))  # those that the lecturer saw
    g.gradebook.add_decision(attempt_id, Decision(outcome, flag_keys))
    return _report_and_redirect(attempt_id)


@pages.post("/attempts/<int:attempt_id>/choice")
def choose_attempt(attempt_id: int) -> Response:
    _find_record(load_cohorts(g.gradebook), attempt_id)
    g.gradebook.choose_attempt(attempt_id)
    return _report_and_redirect(attempt_id)


@pages.post("/attempts/<int:attempt_id>/link")
def link_sender(attempt_id: int) -> Response:
    cohort, record = _find_record(load_cohorts(g.gradebook), attempt_id)
    student_key = request.form["student"]
    if student_key not in ["", *(other.key for other in cohort.records)]:
        abort(400)
    [stored] = [stored for stored in record.attempts if stored.id == attempt_id]
    g.gradebook.link_sender(record.term, stored.attempt.origin.sender.key, student_key)
    return _report_and_redirect(attempt_id)

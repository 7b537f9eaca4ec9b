"""Render the students' feedback pages, and archive them for a platform."""

import io
import zipfile
from collections import defaultdict

from tools.grading.reports.markup import templates
from tools.grading.review.record import Record
from tools.grading.storage.files import make_file_name, make_slug

FIXED_TIME = (1980, 1, 1, 0, 0, 0)  # so that equal contents give equal archives


def render_feedback(records: list[Record]) -> bytes:
    """Return the page for one student's records."""
    return templates.get_template("feedback.html").render(records=records).encode()


def group_pages(records: list[Record]) -> dict[str, list[Record]]:
    """Return the records of each student and term, by the name of their page."""
    students = defaultdict(list)
    for record in records:
        if record.attempts:
            students[record.term, record.key].append(record)
    names = {key: make_file_name(group[-1].name) for key, group in students.items()}
    folded_names = [name.casefold() for name in names.values()]
    pages = {}
    for key, name in names.items():
        if folded_names.count(name.casefold()) > 1:
            name += f" ({make_slug(' '.join(key))})"
        pages[f"{name}.html"] = students[key]
    return pages


def build_feedback_archive(records: list[Record]) -> bytes:
    """Return a zip of one assignment's pages, named as their platform expects."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for page_name, [record] in group_pages(records).items():
            # An attributed attempt may have come from another student's account.
            origins = [stored.attempt.origin for stored in record.attempts]
            origins.sort(key=lambda origin: origin.sender.key != record.key)
            paths = (origin.feedback_path for origin in origins)
            member = zipfile.ZipInfo(next(filter(None, paths), page_name), FIXED_TIME)
            member.external_attr = 0o644 << 16
            archive.writestr(member, render_feedback([record]), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()

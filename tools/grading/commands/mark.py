"""Serve the marking pages on this machine."""

import logging
import secrets
import webbrowser
from contextlib import suppress
from pathlib import Path

from werkzeug.serving import make_server

from tools.grading import GradingError
from tools.grading.marking.app import create_app
from tools.grading.reports.writer import print_summary, write_reports
from tools.grading.storage.directory import has_gradebook, open_gradebook


def serve_marking_pages(grades_directory: Path, port: int, open_browser: bool) -> None:
    if not has_gradebook(grades_directory):
        raise GradingError(
            f"There is nothing to mark in {grades_directory}. Grade first."
        )
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    with open_gradebook(grades_directory) as gradebook:
        write_reports(gradebook)
        token = secrets.token_hex(16)
        app = create_app(grades_directory, token)
        server = make_server("127.0.0.1", port, app, threaded=True)
        url = f"http://127.0.0.1:{server.server_port}/{token}/"
        print(f"Mark at {url}")
        print("Marks are saved as you type them. Press Ctrl-C to finish.", flush=True)
        if open_browser:
            webbrowser.open(url)
        with suppress(KeyboardInterrupt):
            server.serve_forever()
        print_summary(grades_directory, write_reports(gradebook))

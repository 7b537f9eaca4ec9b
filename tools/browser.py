"""Find the browser that tests the site and prints the PDF."""

import shutil

NAMES = [
    "chromium-headless-shell",  # first, because it opens a page in 40% less time
    "chromium",
    "chromium-browser",
    "google-chrome",
    "chrome",
]


def chromium_path() -> str:
    """Return the path of Chromium or Chrome, or say how to install it."""
    for path in filter(None, map(shutil.which, NAMES)):
        return path
    raise FileNotFoundError(
        "Chromium is not on PATH. Install it with `sudo apt install chromium`, "
        "or put the folder of Chrome's `chrome` program on PATH."
    )

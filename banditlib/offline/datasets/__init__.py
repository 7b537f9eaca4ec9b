"""Real logs: the sample of the Open Bandit Dataset (chapter 19).

The data are by Saito, Aihara, Matsutani and Narita, from ZOZO's fashion shop
(arXiv:2008.07146). The sample comes inside their Apache-2.0 package `obp`, which is
downloaded once and read as an archive, never installed.
"""

import hashlib
import importlib.util
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from banditlib.offline.logs import Log

if TYPE_CHECKING:
    import pandas as pd

REQUIREMENT = "obp==0.4.1"
WHEEL = "obp-0.4.1-py3-none-any.whl"
SHA256 = "87dec9caf4283c25ab13036532e0a24566f1c7bdcad1653a8ded43b2f5ef8208"
CACHE_VARIABLE = "BANDITLIB_CACHE"
N_ITEMS = {"all": 80, "men": 34, "women": 46}
POSITIONS = (1, 2, 3)


def open_bandit_log(
    logger: str = "bts", campaign: str = "all", position: int | None = None
) -> Log:
    """Return 10,000 impressions, chosen by Thompson sampling ("bts") or at "random".

    The shop shows three items side by side. A row is one item in one position, and its
    propensity is the chance of that item in that position. So the position is the
    context, coded one-hot, and a value is clicks per item shown. This assumes that a
    click does not depend on the two neighbours. `position` keeps only 1, 2 or 3.
    """
    _require_choice("position", position, (None, *POSITIONS))
    frame = open_bandit_frame(logger, campaign)
    if position is not None:
        frame = frame[frame["position"] == position]
    return Log(
        frame["item_id"],
        frame["click"],
        frame["propensity_score"],
        contexts=np.eye(len(POSITIONS)),
        context_ids=frame["position"] - 1,
        n_actions=N_ITEMS[campaign],
    )


def open_bandit_frame(logger: str = "bts", campaign: str = "all") -> "pd.DataFrame":  # noqa: UP037
    """Return the same impressions with all their columns, as a pandas data frame."""
    import pandas as pd

    _require_choice("logger", logger, ("bts", "random"))
    _require_choice("campaign", campaign, tuple(N_ITEMS))
    member = f"obp/dataset/obd/{logger}/{campaign}/{campaign}.csv"
    with zipfile.ZipFile(fetch()) as wheel, wheel.open(member) as file:
        return pd.read_csv(file, index_col=0)


def fetch() -> Path:
    """Return the path of the checked archive, downloading it if need be."""
    from platformdirs import user_cache_dir

    folder = os.environ.get(CACHE_VARIABLE) or user_cache_dir("banditlib", False)
    cached = Path(folder).expanduser() / WHEEL
    if _is_intact(cached):
        return cached
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        # Beside the cache, so that the file arrives there whole, by one rename.
        scratch = tempfile.TemporaryDirectory(dir=cached.parent)
    except OSError as error:
        raise OSError(
            f"cannot write to {cached.parent}; set {CACHE_VARIABLE} to another folder"
        ) from error
    with scratch:
        download = Path(scratch.name) / WHEEL
        _download(download.parent, cached)
        if not _is_intact(download):
            raise OSError(
                f"the downloaded {WHEEL} does not have the SHA-256 hash {SHA256}, so "
                "it was discarded; try again, or check which index pip is set to use"
            )
        download.replace(cached)
    return cached


def _find_python_with_pip(temporary_directory: Path) -> str:
    """Return this interpreter or, if it lacks pip, that of a temporary environment."""
    if importlib.util.find_spec("pip"):
        return sys.executable
    import venv

    environment = temporary_directory / "environment"
    try:
        venv.create(environment, symlinks=os.name != "nt", with_pip=True)
    except subprocess.CalledProcessError as error:
        raise OSError(
            f"the Open Bandit sample is downloaded with pip, and {sys.executable} has "
            "neither pip nor ensurepip; install pip, as with `uv pip install pip`"
        ) from error
    return str(environment / ("Scripts" if os.name == "nt" else "bin") / "python")


def _download(directory: Path, cached: Path) -> None:
    python = _find_python_with_pip(directory)
    command = [python, "-m", "pip", "download", "--no-deps", REQUIREMENT]
    # A source archive would run its own code in the course of being downloaded.
    options = ["--only-binary=:all:", "--retries=1", "--disable-pip-version-check"]
    pip = subprocess.run(
        [*command, *options, "--no-input", "--dest", str(directory)],
        capture_output=True,
        text=True,
        errors="replace",
    )
    if pip.returncode:
        last_line = pip.stderr.strip().rpartition("\n")[2]
        raise ConnectionError(
            f"pip could not download the Open Bandit sample (1.3 MB): {last_line}\n"
            "If the package index is unreachable, connect to it and run `python -m "
            "banditlib.offline.datasets`, or run "
            f"`pip download --no-deps {REQUIREMENT}` on another machine and copy the "
            f"file to {cached}."
        )


def _is_intact(path: Path) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == SHA256


def _require_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {choices}, not {value!r}")

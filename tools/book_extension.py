"""The Sphinx extension that fits Jupyter Book to this course."""

import os
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import nbformat
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from jupyter_cache.executors.utils import ExecutionResult, single_nb_execution
from jupyter_client.manager import KernelManager
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging

import banditlib
from banditlib import notebook, plots
from tools.fingerprint import compute_library_fingerprint
from tools.repository import get_repository_ref, repository_url

MOST_KERNELS = 4  # each may take 1 GB
logger = logging.getLogger(__name__)


def run_chapters(app: Sphinx, env: Any, names: list[str]) -> None:
    """Run the notebooks side by side into an empty cache, where MyST-NB finds them.

    One that fails is left out, so MyST-NB runs it again and reports the error.
    """
    settings = env.mystnb_config
    if settings.execution_mode != "cache":
        return
    cache = get_cache(settings.execution_cache_path)
    cache.clear_cache()  # it would not notice a change in banditlib

    def run(path: Path) -> tuple[Path, ExecutionResult]:
        notebook, folder = nbformat.read(path, as_version=4), str(path.parent)
        timeout = settings.execution_timeout
        return path, single_nb_execution(notebook, folder, timeout, allow_errors=False)

    # The late chapters are the slow ones, so they start first.
    paths = [Path(env.doc2path(name)) for name in sorted(names, reverse=True)]
    notebooks = [path for path in paths if path.suffix == ".ipynb"]
    with ThreadPool(min(MOST_KERNELS, os.process_cpu_count() or 1)) as pool:
        for path, result in pool.imap_unordered(run, notebooks):
            logger.info(f"{path.name} ran for {result.time:.0f} s")
            if result.err is None:
                bundle = CacheBundleIn(result.nb, str(path))
                cache.cache_notebook_bundle(
                    bundle, check_validity=False, overwrite=True
                )


def add_launch_buttons(app: Sphinx, config: Config) -> None:
    """Link to Binder and to the source, if the book has a public address."""
    if url := repository_url(Path(app.srcdir)):
        config.html_theme_options.update(
            repository_url=url,
            repository_branch=get_repository_ref(Path(app.srcdir)),
            use_repository_button=True,
            launch_buttons={
                "binderhub_url": "https://mybinder.org",
                "notebook_interface": "jupyterlab",
            },
        )


def drop_header(app: Sphinx, config: Config) -> None:
    """A header would repeat the search bar and take over the phone's menu button."""
    config.html_theme_options["navbar_persistent"] = []


def drop_thebe(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Thebe is off, yet its scripts are added twice, which throws on every page."""
    for kind in ("script_files", "css_files"):
        context[kind][:] = [
            asset
            for asset in context[kind]
            if "thebe" not in f"{asset.filename} {asset.attributes}".lower()
        ]


def skip_helpers(
    app: Sphinx, scope: str, name: str, member: object, *_: object
) -> bool | None:
    """Keep the reference to what users can import from the library's top level."""
    public = (getattr(module, name, None) for module in (banditlib, notebook, plots))
    if scope == "module" and all(member is not other for other in public):
        return True
    return None


def setup(app: Sphinx) -> dict[str, bool]:
    # The kernels that execute the chapters inherit these. On small matrices more
    # threads gain nothing, and on a busy machine they cost several times the time.
    os.environ.update(BANDITLIB_STATIC="1", TQDM_DISABLE="1", OMP_NUM_THREADS="1")
    # MyST-NB has no setting for this, and an unencrypted kernel prints a warning.
    KernelManager.transport_encryption.default_value = "auto"
    # When a value of kind "env" changes, Sphinx reads every page again.
    app.add_config_value("library_fingerprint", compute_library_fingerprint(), "env")
    app.connect("env-before-read-docs", run_chapters)
    app.connect("config-inited", add_launch_buttons)
    app.connect("config-inited", drop_header)
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("autodoc-skip-member", skip_helpers)
    app.connect("html-page-context", drop_thebe, priority=900)
    return {"parallel_read_safe": True}

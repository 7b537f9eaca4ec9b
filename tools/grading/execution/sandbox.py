"""Start Python inside bubblewrap, with only what a submission is allowed to reach."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
import psutil

import banditlib

TEMPORARY_DIRECTORY_BYTES = 200_000_000
HOME = "/home/student"
# The shared libraries that Python loads, and the fonts in matplotlib's cache.
SYSTEM_PATHS = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache"]
SYSTEM_PATHS += ["/usr/share/fonts"]
SINGLE_THREAD_VARIABLES = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]


def find_bubblewrap() -> str | None:
    """Search PATH, and then the environment into which `make grade` unpacks a copy."""
    directories = [*os.get_exec_path(), sysconfig.get_path("scripts")]
    return shutil.which("bwrap", path=os.pathsep.join(directories))


def _list_package_directories() -> list[str]:
    user_site = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [*user_site, *site.getsitepackages()]


def _build_environment(home: str, matplotlib_directory: str) -> dict[str, str]:
    """Return variables that include nothing of the lecturer's own."""
    # The directory above banditlib is on the path, but only banditlib is mounted in it.
    paths = [str(Path(banditlib.__file__).parents[1]), *_list_package_directories()]
    return {
        **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP"], home),
        **dict.fromkeys([*SINGLE_THREAD_VARIABLES, "TQDM_DISABLE", "PYTHONUTF8"], "1"),
        "PYTHONPATH": os.pathsep.join(paths),
        "PYTHONHASHSEED": "0",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "MPLCONFIGDIR": matplotlib_directory,
    }


def _build_bubblewrap_command(readable_paths: list[Path]) -> list[str]:
    """Return the command up to and including the Python interpreter."""
    import matplotlib.font_manager  # writes the cache, or each worker would build one

    python = Path(sys.executable).resolve()
    library_directory = Path(sysconfig.get_path("stdlib")).parent
    paths = [python, library_directory, library_directory.resolve()]
    paths += [Path(banditlib.__file__).parent, *readable_paths]
    command = [find_bubblewrap() or "bwrap", "--unshare-all", "--unshare-user"]
    command += ["--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--dev", "/dev"]
    for path in (HOME, "/dev/shm"):
        command += ["--size", str(TEMPORARY_DIRECTORY_BYTES), "--tmpfs", path]
    for path in [*SYSTEM_PATHS, *_list_package_directories(), *map(str, paths)]:
        command += ["--ro-bind-try", path, path]
    for cache in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):
        command += ["--ro-bind", str(cache), f"{HOME}/.matplotlib/{cache.name}"]
    command += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", HOME]
    return [*command, "--", str(python)]


@contextmanager
def start_python(
    program: Path,
    arguments: list[str],
    readable_paths: list[Path],
    is_sandboxed: bool,
    stderr: int = subprocess.DEVNULL,
) -> Iterator[psutil.Popen]:
    """Run `program` with piped input and output. The caller must end the process."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        if is_sandboxed:
            command = _build_bubblewrap_command(readable_paths)
            environment = _build_environment(HOME, f"{HOME}/.matplotlib")
        else:
            command = [sys.executable]
            names = os.environ.keys() & {"PATH", "SYSTEMROOT"}
            environment = {name: os.environ[name] for name in names}
            cache_directory = matplotlib.get_cachedir()
            environment |= _build_environment(temporary_directory, cache_directory)
        process = psutil.Popen(
            [*command, "-c", program.read_text(encoding="utf-8"), *arguments],
            cwd=temporary_directory,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
        )
        try:
            yield process
        finally:
            with suppress(OSError), process:  # closes the pipes and reaps it
                pass

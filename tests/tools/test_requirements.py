"""constraints.txt locks everything that the requirement files install."""

import re
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
REQUIREMENT_FILES = [*ROOT.glob("requirements*.txt"), ROOT / "binder/requirements.txt"]
PLATFORMS = [
    {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"},
    {"sys_platform": "darwin", "platform_system": "Darwin", "os_name": "posix"},
    {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt"},
]


def read_requirements(path):
    text = path.read_text(encoding="utf-8")
    lines = (line.partition("#")[0].strip() for line in text.splitlines())
    return [Requirement(line) for line in lines if line and line[0] != "-"]


def is_active(requirement, environment, extra=""):
    marker = requirement.marker
    return marker is None or marker.evaluate(environment | {"extra": extra})


def read_pins(environment):
    pins = read_requirements(ROOT / "constraints.txt")
    return {
        canonicalize_name(pin.name): str(pin.specifier).removeprefix("==")
        for pin in pins
        if is_active(pin, environment)
    }


def collect_dependencies(environment):
    """Follow the installed packages' metadata from the requirement files."""
    pending = [r for path in REQUIREMENT_FILES for r in read_requirements(path)]
    pending += map(Requirement, metadata.requires("banditlib"))
    visited = set()
    while pending:
        requirement = pending.pop()
        if requirement in visited:
            continue
        visited.add(requirement)
        for package in metadata.distributions(name=requirement.name):
            for child in map(Requirement, package.requires or []):
                extras = ["", *requirement.extras]
                if any(is_active(child, environment, extra) for extra in extras):
                    pending.append(child)
    return visited


@pytest.mark.parametrize("python", ["3.14", "3.15"])
@pytest.mark.parametrize("platform", PLATFORMS, ids=lambda p: p["sys_platform"])
def test_lock_satisfies_every_transitive_requirement(platform, python):
    environment = platform | {"python_version": python, "python_full_version": python}
    pins = read_pins(environment)
    unsatisfied = [
        str(requirement)
        for requirement in collect_dependencies(environment)
        if (version := pins.get(canonicalize_name(requirement.name))) is None
        or not requirement.specifier.contains(version, prereleases=True)
    ]
    assert unsatisfied == [], "run make lock"


def test_installed_versions_equal_lock():
    pins = read_pins({})
    names = {canonicalize_name(r.name) for r in collect_dependencies({})}
    assert {n: metadata.version(n) for n in names} == {n: pins[n] for n in names}


@pytest.mark.parametrize("name", ["constraints.txt", "benchmarks/constraints.txt"])
def test_lock_holds_only_pins(name):
    for line in (ROOT / name).read_text(encoding="utf-8").splitlines():
        assert re.fullmatch(r"#[^/\\]*|[\w.-]+==[\w.]+( ; [^/\\]+)?", line)

"""Imports run one way, and the slow ones wait until they are needed."""

import subprocess
import sys

import grimp

# A module may import from the layers below its own, and from none beside or above.
LAYERS = [
    {"homework", "learning", "notebook", "plots", "study"},
    {"offline", "simulation", "styles"},
    {"interaction"},
    {"bandits", "policies", "results"},
    {"rules"},
    {"estimates"},
    {"checks"},
    {"arrays", "introspection", "progress"},
]


def test_imports_run_one_way():
    graph = grimp.build_graph("banditlib", cache_dir=None)
    listed = {f"banditlib.{name}" for layer in LAYERS for name in layer}
    assert graph.find_children("banditlib") == listed
    assert not graph.find_illegal_dependencies_for_layers(LAYERS, {"banditlib"})


def test_importing_the_library_loads_nothing_slow():
    slow = {"matplotlib", "ipywidgets", "pandas", "scipy.stats", "scipy.optimize"}
    if sys.version_info >= (3, 15):  # the first to heed __lazy_modules__
        slow.add("scipy.special")
    code = "import sys, banditlib; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "banditlib" in loaded
    assert not slow & set(loaded)

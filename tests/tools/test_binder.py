"""What repo2docker makes of the repository."""

from pathlib import Path

from docker.utils.build import exclude_paths
from repo2docker.buildpacks import PythonBuildPack

ROOT = Path(__file__).parents[2]


def test_recipe_keeps_editable_install_and_upgrades_notebook(monkeypatch):
    monkeypatch.chdir(ROOT)
    build_pack = PythonBuildPack(base_image="base")
    assert build_pack.detect()
    assert build_pack.python_version == "3.14"
    scripts = build_pack.get_preassemble_scripts() + build_pack.get_assemble_scripts()
    [install] = [script for _, script in scripts if "pip install" in script]
    requirements = (ROOT / install.split('"')[1]).read_text("utf-8").splitlines()
    assert {"-r ../requirements.txt", "notebook"} <= set(requirements)
    assert build_pack.get_post_build_scripts() == ["binder/postBuild"]
    assert build_pack.get_start_script() == "${REPO_DIR}/binder/start"


def test_image_holds_no_source_test_or_history():
    lines = (ROOT / "binder/.dockerignore").read_text("utf-8").splitlines()
    paths = exclude_paths(str(ROOT), [line for line in lines if line[0] != "#"])
    directories = {Path(path).parts[0] for path in paths if (ROOT / path).is_dir()}
    assert directories == {"banditlib", "binder", "chapters"}
    assert ".git" not in paths
    assert {
        "requirements.txt",
        "constraints.txt",
        "pyproject.toml",
        "README.md",
    } <= paths

import shutil
import subprocess


def test_checkout_with_autocrlf_keeps_scripts_unchanged(tmp_path, pytestconfig):
    root, origin, clone = pytestconfig.rootpath, tmp_path / "origin", tmp_path / "clone"
    names = [".ci/run", "Makefile", "binder/start", "binder/postBuild"]
    for name in [".gitattributes", *names]:
        (origin / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(root / name, origin / name)
    for arguments in [
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test", "commit", "-m", "Test"],
        ["clone", "--config", "core.autocrlf=true", origin, clone],
    ]:
        subprocess.run(["git", *arguments], cwd=origin, check=True, capture_output=True)
    assert [name for name in names if b"\r" in (clone / name).read_bytes()] == []

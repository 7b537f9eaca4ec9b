import subprocess

import pytest

from tools.repository import get_repository_ref, github_url, repository_url


@pytest.fixture(autouse=True)
def no_address(monkeypatch):
    monkeypatch.delenv("BOOK_REPO_URL", raising=False)
    monkeypatch.delenv("BOOK_REPO_REF", raising=False)


@pytest.mark.parametrize(
    "address",
    [
        "https://github.com/owner/my.course",
        " https://www.GitHub.com/owner/my.course/ ",
        "github.com/owner/my.course",
        "git@github.com:owner/my.course.git",
        "ssh://git@github.com/owner/my.course.git",
        "https://user:secret@github.com/owner/my.course.git",
    ],
)
def test_every_way_of_writing_an_address_gives_the_public_one(address):
    assert github_url(address) == "https://github.com/owner/my.course"


def test_the_address_comes_from_the_variable_then_origin_then_any_remote(
    tmp_path, monkeypatch
):
    def add_remote(name, url):
        subprocess.run(["git", "remote", "add", name, url], cwd=tmp_path, check=True)
        return repository_url(tmp_path)

    assert repository_url(tmp_path) is None
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert add_remote("mirror", "https://example.org/github.com/a/b") is None
    assert add_remote("fork", "git@github.com:a/fork") == "https://github.com/a/fork"
    assert add_remote("origin", "git@github.com:a/own") == "https://github.com/a/own"
    monkeypatch.setenv("BOOK_REPO_URL", "https://github.com/a/set")
    assert repository_url(tmp_path) == "https://github.com/a/set"


def test_an_address_that_binder_could_not_use_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("BOOK_REPO_URL", "https://github.com/owner")
    with pytest.raises(ValueError, match="BOOK_REPO_URL must have the form"):
        repository_url(tmp_path)


def test_ref_is_variable_then_branch_then_commit(tmp_path, monkeypatch):
    def run_git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    assert get_repository_ref(tmp_path) == "HEAD"
    run_git("init", "--initial-branch=master")
    run_git("commit", "--allow-empty", "-m", "Test")
    assert get_repository_ref(tmp_path) == "master"
    run_git("checkout", "--quiet", "--detach")
    assert get_repository_ref(tmp_path) == run_git("log", "--format=%H")
    monkeypatch.setenv("BOOK_REPO_REF", "spring-2027")
    assert get_repository_ref(tmp_path) == "spring-2027"

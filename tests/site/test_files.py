"""The built files: every page is there, is small enough, and links to what exists."""

import os
import subprocess
import sys
from functools import cache
from urllib.parse import parse_qs, unquote, urlsplit

import nbformat
import yaml
from bs4 import BeautifulSoup


@cache
def parsed(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@cache
def anchors(path):
    return {tag["id"] for tag in parsed(path).find_all(id=True)}


def test_every_source_has_a_page(site, pytestconfig):
    root = pytestconfig.rootpath
    patterns = ["chapters/*.ipynb", "chapters/*.md", "docs/*.md"]
    for source in (path for pattern in patterns for path in root.glob(pattern)):
        page = site / source.relative_to(root).with_suffix(".html")
        assert page.exists(), f"add {source.name} to _toc.yml"


def test_a_chapter_has_the_number_in_its_address(site):
    for page in site.glob("chapters/[0-9]*.html"):
        title = parsed(page).select_one("article h1").text
        assert title.startswith(f"{int(page.name[:2])}. ")


def test_a_page_has_every_figure_and_slider_of_its_notebook(site, pytestconfig):
    for path in pytestconfig.rootpath.glob("chapters/*.ipynb"):
        stored = str([c.get("outputs") for c in nbformat.read(path, 4).cells])
        page = parsed(site / "chapters" / f"{path.stem}.html")
        assert len(page.select(".course-figure")) == stored.count("[Figure")
        assert len(page.select("bandit-sliders")) == stored.count(
            "[Figure with sliders"
        )


def test_a_page_is_under_three_megabytes(site, name):
    assert (site / f"{name}.html").stat().st_size < 3_000_000


def test_no_internal_link_is_dead(site, name):
    page = site / f"{name}.html"
    for link in parsed(page).select("a[href]"):
        url = urlsplit(link["href"])
        if url.scheme:
            continue
        target = (page.parent / unquote(url.path)).resolve() if url.path else page
        assert target.is_file(), link["href"]
        if url.fragment:
            assert unquote(url.fragment) in anchors(target), link["href"]


def test_every_launch_button_leads_to_its_notebook(tmp_path, pytestconfig):
    root = pytestconfig.rootpath
    config = yaml.safe_load((root / "_config.yml").read_text("utf-8"))
    config["execute"]["execute_notebooks"] = "off"
    (tmp_path / "_config.yml").write_text(yaml.safe_dump(config), "utf-8")
    build = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    build += ["build", root, "--config", tmp_path / "_config.yml", "-W", "-q"]
    address = {
        "BOOK_REPO_URL": "git@github.com:owner/course.git",
        "BOOK_REPO_REF": "v2",
    }
    subprocess.run(
        [*build, "--path-output", tmp_path], env=os.environ | address, check=True
    )

    launched = set()
    for page in (tmp_path / "_build" / "html").glob("*/*.html"):
        for link in parsed(page).select("a[href*='mybinder.org/v2']"):
            url = urlsplit(link["href"])
            assert url.path == "/v2/gh/owner/course/v2"
            notebook = root / parse_qs(url.query)["urlpath"][0].removeprefix(
                "lab/tree/"
            )
            assert notebook.stem == page.stem
            launched.add(notebook)
    assert launched == set(root.glob("chapters/*.ipynb"))

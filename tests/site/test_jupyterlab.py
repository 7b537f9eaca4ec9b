"""A chapter in JupyterLab, which is what Binder opens."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

from tools.refresh import KERNEL

CHAPTER = "01-bandit-problem.ipynb"


@pytest.fixture
def lab_url(tmp_path, pytestconfig):
    shutil.copy(pytestconfig.rootpath / "chapters" / CHAPTER, tmp_path)
    home, token = tmp_path / ".jupyter", secrets.token_hex()
    private = {
        f"JUPYTER_{part}_DIR": str(home) for part in ("CONFIG", "RUNTIME", "DATA")
    }
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    command += ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    environment = os.environ | private | {"JUPYTER_TOKEN": token}
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            # The server writes this page once its details are on disk.
            while not any(home.glob("jpserver-*-open.html")):
                assert server.poll() is None, "JupyterLab did not start"
                time.sleep(0.2)
            url = json.loads(next(home.glob("jpserver-*.json")).read_text())["url"]
            yield f"{url}lab/tree/{CHAPTER}?token={token}"
        finally:
            server.terminate()


def run_all_cells(page, url):
    page.set_default_timeout(120_000)
    page.goto(url)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext"
        "?.session?.kernel?.status === 'idle'"
    )
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    return page.locator(".jp-Notebook")


def test_traceback_shows_source_without_escape_codes(browser, lab_url, tmp_path):
    cell = nbformat.v4.new_code_cell("import math\nprint(math.sqrt(-1), 'text')")
    notebook = nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": KERNEL})
    nbformat.write(notebook, tmp_path / "error.ipynb")
    with browser.new_page() as page:
        notebook = run_all_cells(page, lab_url.replace(CHAPTER, "error.ipynb"))
        output = notebook.locator(".jp-OutputArea").first
        expect(output).to_contain_text("ValueError", timeout=60_000)
        assert "----> 2 print(math.sqrt(-1), 'text')" in output.inner_text()


def test_a_chapter_renders_and_its_sliders_and_game_work(browser, lab_url):
    # Tall, because JupyterLab draws only the cells that are in view.
    with browser.new_page(viewport={"width": 1300, "height": 16_000}) as page:
        notebook = run_all_cells(page, lab_url)
        expect(notebook.locator(".katex").nth(20)).to_be_attached(timeout=60_000)
        expect(notebook).not_to_contain_text(":::", use_inner_text=True, timeout=60_000)

        figure = notebook.locator(".widget-vbox").first
        before = figure.locator("img").get_attribute("src")
        slider = figure.get_by_role("slider").first
        at_start = float(slider.get_attribute("aria-valuenow")) == 0
        slider.press("ArrowRight" if at_start else "ArrowLeft")
        expect(figure.locator("img")).not_to_have_attribute(
            "src", before, timeout=60_000
        )

        game = notebook.locator("bandit-game").first
        game.get_by_role("button").first.click()
        expect(game.get_by_role("status")).to_contain_text("Visitor 2 of")

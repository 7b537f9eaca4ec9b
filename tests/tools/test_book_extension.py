import os
import shutil
import subprocess
import sys

import nbformat
import yaml

from tools.refresh import KERNEL


def test_incremental_build_reruns_chapters_only_after_library_edit(
    tmp_path, pytestconfig
):
    root, book = pytestconfig.rootpath, tmp_path / "book"
    library = shutil.copytree(root / "banditlib", tmp_path / "banditlib")
    config = {
        "execute": yaml.safe_load((root / "_config.yml").read_text("utf-8"))["execute"],
        "sphinx": {"local_extensions": {"tools.book_extension": str(root)}},
    }
    book.mkdir()
    (book / "_config.yml").write_text(yaml.safe_dump(config), "utf-8")
    (book / "_toc.yml").write_text("format: jb-book\nroot: chapter")
    cells = [
        nbformat.v4.new_markdown_cell("# Title"),
        nbformat.v4.new_code_cell("import banditlib.example"),
    ]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    nbformat.write(notebook, book / "chapter.ipynb")

    def build_book(module_source):
        (library / "example.py").write_text(module_source)
        entry_point = "from jupyter_book.cli.main import main; main()"
        command = [sys.executable, "-c", entry_point, "build", book, "-W"]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run(
            command, cwd=book, env=environment, capture_output=True, text=True
        )

    first = build_book("print(6 * 7 * 1001)")
    assert first.returncode == 0, first.stderr
    assert "Using cached notebook" in first.stdout, "the chapter ran twice"
    assert "42042" in (book / "_build/html/chapter.html").read_text("utf-8")
    assert "chapter.ipynb ran" in first.stdout
    assert "chapter.ipynb ran" not in build_book("print(6 * 7 * 1001)").stdout
    broken = build_book("1 / 0")
    assert broken.returncode != 0
    assert "Executing notebook failed" in broken.stderr

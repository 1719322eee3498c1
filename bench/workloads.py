"""The notebooks that the command line is timed on."""

from __future__ import annotations

import json
import shutil
import textwrap
from pathlib import Path

import nbformat

KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


def write_notebooks(folder: Path, count: int, cells: int) -> Path:
    folder.mkdir()
    sources = [f"x{index} = {index} * 2\nprint(x{index})" for index in range(cells)]
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source) for source in sources],
        metadata={"kernelspec": KERNELSPEC},
    )
    for number in range(count):
        nbformat.write(notebook, folder / f"{number:03}.ipynb")
    return folder


def copy_writable(source: Path, folder: Path) -> Path:
    shutil.copytree(source, folder, copy_function=shutil.copyfile)
    for path in [folder, *folder.rglob("*/")]:
        path.chmod(0o755)
    return folder


def copy_whirlwind(corpus: Path, folder: Path) -> Path:
    """Catches the errors that it raises on purpose, so that every tool runs every cell."""
    copy_writable(corpus / "whirlwind", folder)
    for name, errors in json.loads((corpus / "whirlwind-errors.json").read_text()).items():
        notebook = nbformat.read(folder / name, 4)
        for index in errors:
            cell = notebook.cells[int(index)]
            body = textwrap.indent(cell.source, "    ")
            cell.source = f"try:\n{body}\nexcept Exception as error:\n    print(error)"
        nbformat.write(notebook, folder / name)
    return folder

"""`pytest --nbwarden --cov`."""

import json
import os
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

MODULE = """\
def sign(x):
    if x < 0:
        return -1
    if x > 0:
        return 1
    return 0
"""


@pytest.mark.parametrize(
    "arguments",
    [
        ["--cov=pkg", "--cov-branch", "--nbwarden-flags=--cache"],
        pytest.param(["--cov=pkg", "-p", "xdist", "-n", "2"], marks=pytest.mark.slow),
        pytest.param(["--cov"], marks=pytest.mark.slow),
    ],
    ids=" ".join,
)
def test_the_lines_that_notebooks_run_are_covered(tmp_path, arguments):
    for folder in ("pkg", "nbs"):
        (tmp_path / folder).mkdir()
    (tmp_path / "pkg/__init__.py").write_text(MODULE)
    # A bare --cov counts any editable install that runs in pytest's process, as this plugin is.
    plugin = ["*/nbwarden/pytest_plugin/*", "*/nbwarden/api.py"]
    (tmp_path / "pyproject.toml").write_text(f"[tool.coverage.run]\nomit = {json.dumps(plugin)}\n")
    notebooks = {
        "top": ["import pkg", "pkg.sign(-5)"],
        "nbs/fails": ["import pkg, os", "assert os.getcwd().endswith('nbs')\npkg.sign(5) / 0"],
    }
    for name, sources in notebooks.items():
        cells = list(map(new_code_cell, sources))
        nbformat.write(new_notebook(cells=cells), tmp_path / f"{name}.ipynb")
    options = ["-pnbwarden", "-ppytest_cov", "--nbwarden", "--nbwarden-flags=--local-imports"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "--cov-report=json", *arguments],
        cwd=tmp_path,
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    printed = done.stdout + done.stderr
    assert "1 failed, 1 passed in" in printed and "ZeroDivisionError" in printed, printed
    assert "warning" not in printed.lower(), printed
    files = json.loads((tmp_path / "coverage.json").read_text())["files"]
    assert {name: file["missing_lines"] for name, file in files.items()} == {
        os.path.join("pkg", "__init__.py"): [6]
    }
    assert [path.name for path in tmp_path.glob(".coverage*")] == [".coverage"]

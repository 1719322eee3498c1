"""The launcher, where it cannot simply hand over to Deno."""

import json
import subprocess
import sys

import nbformat
from nbwarden.api import LAUNCH


def test_runs_with_4_gb_of_address_space(tmp_path):
    cells = [nbformat.v4.new_code_cell("print(6 * 7)")]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "a.ipynb")
    command = [sys.executable, "-c", LAUNCH, "verify", "--json"]
    printed = subprocess.check_output(
        ["sh", "-c", 'ulimit -v 4000000; exec "$@"', "sh", *command], cwd=tmp_path
    )
    assert json.loads(printed)["notebooks"][0]["cells"][0]["stdout"] == "42\n"

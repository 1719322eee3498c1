"""`pytest --nbwarden` with `--retries`."""

from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook
from test_pytest_plugin import run


def test_a_pass_on_a_retry_is_flaky(tmp_path: Path) -> None:
    source = (
        "with open('count', 'a') as file:\n"
        "    file.write('x')\n"
        "    count = file.tell()\n"
        "assert count > 1"
    )
    nbformat.write(new_notebook(cells=[new_code_cell(source)]), tmp_path / "a.ipynb")
    flags = "--nbwarden-flags=--retries 2 --ok-writes count"
    code, printed, _ = run(tmp_path, "--nbwarden", flags, "-v")
    assert code == 0, printed
    assert "::notebook FLAKY" in printed
    assert "a.ipynb::notebook passed at attempt 2\ncell 1, error: AssertionError" in printed
    assert "count: int = 1" in printed
    assert '<property name="flaky_attempts" value="2" />' in (tmp_path / "report.xml").read_text()

"""The Python functions with the options that run several notebooks, or part of one."""

from pathlib import Path

import nbformat
import nbwarden
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").touch()
    monkeypatch.chdir(tmp_path)


def write(name, *cells):
    nbformat.write(new_notebook(cells=list(cells)), name)
    return name


def test_a_test_fails_for_any_row_of_each():
    parameters = new_code_cell("n = 1", metadata={"tags": ["parameters"]})
    path = write("a.ipynb", parameters, new_code_cell("1 / n"))
    Path("rows.csv").write_text("n\n1\n0\n")
    with pytest.raises(nbwarden.NotebookFailed, match=r"^a.ipynb, row 2, failed\n") as raised:
        nbwarden.run_notebook_test(path, each=Path("rows.csv"))
    assert [run["status"] for run in raised.value.report["notebooks"]] == ["passed", "failed"]


def test_compare_and_needed_are_taken_by_name():
    stale = new_code_cell("print(x)", execution_count=1, outputs=[new_output("stream", text="1\n")])
    path = write("a.ipynb", new_code_cell("x = 2"), new_code_cell("1 / 0"), stale)
    report = nbwarden.verify_notebook(path, needed="@3", compare=True)
    assert [(cell["index"], bool(cell.get("diff"))) for cell in report["cells"]] == [
        (0, False),
        (2, True),
    ]


@pytest.mark.slow
def test_cache_is_taken_by_name():
    path = write("a.ipynb", new_code_cell("1"))
    reports = [nbwarden.verify_notebook(path, cache=True) for _ in range(2)]
    assert [report.get("cached", False) for report in reports] == [False, True]


def test_exec_nb_takes_a_folder_and_a_flag_that_repeats():
    write("a.ipynb", new_code_cell("1"))
    for name in ("b.py", "c.py", "d.py"):
        Path(name).write_text("# %%\n1\n")
    report = nbwarden.exec_nb(".", include=["b.*", "c.*"], dry_run=True, show_output=False)
    assert [run["path"] for run in report["notebooks"]] == ["a.ipynb", "b.py", "c.py"]


def test_watch_is_refused():
    with pytest.raises(nbwarden.InputError, match="--watch is only for the command line"):
        nbwarden.exec_nb("a.ipynb", watch=True)


def test_a_switch_that_is_off_conflicts_with_nothing():
    write("a.ipynb", new_code_cell("n = 1", metadata={"tags": ["parameters"]}))
    Path("rows.csv").write_text("n\n2\n")
    off = {"watch": False, "debug": False, "no_hold": False}
    report = nbwarden.exec_nb("a.ipynb", each="rows.csv", retries=1, dry_run=True, **off)
    assert report["dryRun"]


@pytest.mark.parametrize("name", ["dry_run", "list_only"])
def test_a_test_that_would_run_nothing_is_refused(name):
    with pytest.raises(nbwarden.InputError, match=f"With {name}, the test would run nothing"):
        nbwarden.run_notebook_test("a.ipynb", **{name: True})

"""Parameters and secrets through the Python API."""

from __future__ import annotations

import datetime
from pathlib import Path

import nbformat
import nbwarden
import numpy
import pytest
from nbformat.v4 import new_code_cell, new_notebook


def write_notebook(folder: Path, code: str) -> Path:
    defaults = new_code_cell("value = token = None", metadata={"tags": ["parameters"]})
    nbformat.write(new_notebook(cells=[defaults, new_code_cell(code)]), folder / "a.ipynb")
    return folder / "a.ipynb"


def test_values_arrive_as_they_were_given(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TOKEN", "not-for-show")
    plain = [1, 1.0, 1e-7, 10**30, float("inf"), "no", "1", "😀\n\x7f", None, {"2": [], "1": True}]
    others = [Path("a/b"), datetime.date(2026, 1, 31), numpy.arange(2), (1,)]
    report = nbwarden.exec_nb(
        write_notebook(tmp_path, "print(value, token)"),
        dest=tmp_path / "out.ipynb",
        allow_new=True,
        parameters={"value": [*plain, *others]},
        secrets=["token"],
    )
    arrived = [*plain, str(Path("a/b")), "2026-01-31", [0, 1], [1]]
    assert report["cells"][1]["stdout"] == f"{arrived} ***\n"
    nbformat.validate(nbformat.read(tmp_path / "out.ipynb", 4))


def test_a_test_takes_parameters_and_refuses_wrong_ones(tmp_path: Path) -> None:
    path = write_notebook(tmp_path, "assert value == 2")
    nbwarden.run_notebook_test(path, parameters={"value": 2})
    with pytest.raises(nbwarden.InputError, match='Did you mean "value"'):
        nbwarden.verify_notebook(path, parameters={"valeu": 2})
    with pytest.raises(nbwarden.InputError, match="a set is not"):
        nbwarden.verify_notebook(path, parameters={"value": {1}})

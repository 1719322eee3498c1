"""`pytest --nbwarden`, through the entry point that an install declares."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output, new_raw_cell

# Kernels of one command descend from one fork server.
SHOW_PARENT = "import os; print('parent', os.getppid())\n# NBVAL_IGNORE_OUTPUT"


@pytest.fixture
def project(tmp_path: Path) -> Path:
    stale = new_code_cell(
        "print(42)", execution_count=1, outputs=[new_output("stream", text="41\n")]
    )
    notebooks = {
        "good": [new_code_cell(SHOW_PARENT)],
        "stale": [new_code_cell(SHOW_PARENT), stale],
        "nbs/raises é": [new_code_cell("x = 1\nx / 0")],
        "nbs/writes": [new_code_cell("open('out.txt', 'w')")],
        "nbs/skips": [new_raw_cell("---\nskip_exec: true\n---"), new_code_cell("1 / 0")],
        "draft": [new_code_cell("1 / 0")],
    }
    (tmp_path / "nbs").mkdir()
    for name, cells in notebooks.items():
        nbformat.write(new_notebook(cells=cells), tmp_path / f"{name}.ipynb")
    (tmp_path / "broken.ipynb").write_text("{")
    (tmp_path / ".nbignore").write_text("draft.ipynb\n")
    (tmp_path / "pyproject.toml").write_text("[tool.nbwarden]\ncompare = true\n")
    (tmp_path / "test_plain.py").write_text(
        "import sys\n"
        "def test_loads_only_the_options():\n"
        "    ours = sorted(name for name in sys.modules if name.startswith('nbwarden'))\n"
        "    assert ours == ['nbwarden', 'nbwarden.pytest_plugin']\n"
    )
    return tmp_path


def run(folder: Path, *arguments: str) -> tuple[int, str, dict[str, tuple[str, str]]]:
    """The exit code, all that was printed, and the outcome and text of each file's test."""
    report = folder / "report.xml"
    plugins = ["-p", "nbwarden", *(["-p", "xdist"] if "-n" in arguments else [])]
    options = [f"--junitxml={report}", "-ojunit_logging=system-out", "--strict-markers"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *plugins, *options, *arguments],
        cwd=folder,
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else []
    outcomes = {
        case.attrib["classname"].removesuffix(".ipynb"): (
            next((part.tag for part in case if part.tag != "system-out"), "passed"),
            "".join(case.itertext()),
        )
        for case in cases
    }
    return done.returncode, done.stdout + done.stderr, outcomes


def test_each_notebook_is_one_test(project: Path) -> None:
    code, printed, outcomes = run(project, "--nbwarden", "-m", "nbwarden")
    assert {name: outcome for name, (outcome, _) in outcomes.items()} == {
        "broken": "failure",
        "good": "passed",
        "stale": "failure",
        "nbs.raises é": "failure",
        "nbs.writes": "failure",
        "nbs.skips": "skipped",
    }, printed
    assert code == 1
    assert "- 41\n+ 42" in outcomes["stale"][1]
    assert "line 2: x / 0" in outcomes["nbs.raises é"][1]
    assert "--ok-writes nbs/out.txt" in outcomes["nbs.writes"][1]
    good, stale = (outcomes[name][1].split("parent ")[1].split()[0] for name in ("good", "stale"))
    assert good == stale


def test_works_with_xdist_and_runs_only_what_is_chosen(project: Path) -> None:
    flags = "--nbwarden-flags=--no-compare --ok-writes nbs"
    code, printed, outcomes = run(project, "--nbwarden", flags, "-n", "2", "-k", "good or stale")
    assert (code, sorted(outcomes)) == (0, ["good", "stale"]), printed
    assert not (project / "nbs/out.txt").exists()


def test_a_named_notebook_runs_though_it_is_ignored(project: Path) -> None:
    code, printed, outcomes = run(project / "nbs", "--nbwarden", "../draft.ipynb::notebook")
    assert (code, list(outcomes)) == (1, ["draft"]), printed


def test_a_time_limit_on_one_test_leaves_the_next_its_own_result(tmp_path: Path) -> None:
    ring = "import time\nopen('ring', 'w').close()"
    for name, source in {"a": f"{ring}\ntime.sleep(600)", "b": "1"}.items():
        nbformat.write(new_notebook(cells=[new_code_cell(source)]), tmp_path / f"{name}.ipynb")
    (tmp_path / "conftest.py").write_text(
        "import os, pytest, signal\n"
        "def look(*_):\n"
        "    if os.path.exists('ring'):\n"
        "        signal.setitimer(signal.ITIMER_REAL, 0)\n"
        "        pytest.fail('time is up')\n"
        "signal.signal(signal.SIGALRM, look)\n"
        "signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)\n"
    )
    _, printed, outcomes = run(tmp_path, "--nbwarden", "--nbwarden-flags=--ok-writes=ring")
    assert [outcome for outcome, _ in outcomes.values()] == ["failure", "passed"], printed
    assert "time is up" in outcomes["a"][1]


def test_a_folder_without_notebooks_is_no_error(tmp_path: Path) -> None:
    (tmp_path / "test_a.py").write_text("def test_a(): pass")
    assert run(tmp_path, "--nbwarden")[0] == 0


@pytest.mark.parametrize(
    ("flags", "message"), [("--timout 5", "Did you mean --timeout"), ("--json", "cannot hold")]
)
def test_a_wrong_flag_is_a_usage_error(project: Path, flags: str, message: str) -> None:
    code, printed, _ = run(project, "--nbwarden", f"--nbwarden-flags={flags}")
    assert code == pytest.ExitCode.USAGE_ERROR
    assert message in printed


def test_costs_other_runs_nothing(project: Path) -> None:
    code, printed, outcomes = run(project)
    assert (code, list(outcomes)) == (0, ["test_plain"]), printed

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import nbformat
import nbwarden
import psutil
import pytest
from nbwarden import runtime
from waiting import until


@pytest.fixture
def write_notebook(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").touch()
    monkeypatch.chdir(tmp_path)

    def write(*sources, name="-a b.ipynb"):
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), name)
        return Path(name)

    return write


def statuses(report):
    return [cell["status"] for cell in report["cells"]]


def test_exec_nb_returns_the_report_and_shows_output(write_notebook, capsys):
    path = write_notebook("def idle(): pass\nprint('é')", "1/0", "3")
    report = nbwarden.exec_nb(path, dest=Path("b.ipynb"), exc_stop=True, allow_new=True)
    assert (report["status"], statuses(report)) == ("failed", ["ok", "error", "not-run"])
    assert report["warnings"] == ["cell 1: function idle is defined but never used"]
    assert nbformat.read("b.ipynb", 4).cells[0].outputs[0].text == "é\n"
    assert "\né\n" in capsys.readouterr().out


def test_any_run_option_is_taken_by_name(write_notebook):
    path = write_notebook("x = 1/0", "x")
    report = nbwarden.verify_notebook(path, keep_going=True, hold=False, skip_tag=["a"])
    assert statuses(report) == ["error", "error"]
    with pytest.raises(nbwarden.InputError, match="--keep-goin"):
        nbwarden.run_notebook_test(path, keep_goin=True)


def test_an_int_is_a_count_even_if_a_cell_has_that_id(write_notebook, capsys):
    path = write_notebook("1", "2")
    content = json.loads(path.read_text())
    content["cells"][1]["id"] = "1"
    path.write_text(json.dumps(content))
    quiet = {"show_output": False, "check_only": True, "allow_new": True}
    assert statuses(nbwarden.exec_nb(path, up2id=1, **quiet)) == ["ok"]
    assert statuses(nbwarden.exec_nb(path, up2id="1", **quiet)) == ["ok", "ok"]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("dests", [["x", Path("out")], "['x', 'out']", "x, out"])
def test_a_list_comes_in_three_forms(write_notebook, dests):
    os.mkdir("out")
    path = write_notebook("open('out/a', 'w').close()", "open('b', 'w').close()")
    report = nbwarden.exec_nb(path, ok_dests=dests, allow_new=True)
    assert statuses(report) == ["ok", "blocked"]


def test_ok_writes_allows_writing_and_not_deleting(write_notebook):
    path = write_notebook("open('a.txt', 'w').close()", "import os; os.remove('a.txt')")
    Path("a.txt").touch()
    for report in (
        nbwarden.exec_nb(path, ok_writes="*.txt", allow_new=True),
        nbwarden.verify_notebook(path, ok_writes=["a.txt"]),
    ):
        assert statuses(report)[1] == "blocked"
    nbwarden.run_notebook_test(write_notebook("open('b', 'w').close()"), ok_writes=Path("b"))


def test_bad_input_raises(write_notebook):
    with pytest.raises(nbwarden.InputError, match=r'^There is no chapter "x"'):
        nbwarden.exec_nb(write_notebook("1"), chapter="x")
    with pytest.raises(nbwarden.InputError, match="missing"):
        nbwarden.verify_notebook("missing.ipynb")


def test_verify_notebook_has_local_imports_and_writes_nothing(write_notebook):
    os.mkdir("src")
    Path("src/mine.py").touch()
    path = write_notebook("import mine\ndef f(): pass\nf()", "1/0")
    before = path.read_bytes(), sorted(os.listdir())
    assert nbwarden.verify_notebook(path, up2id=1)["status"] == "passed"
    assert (path.read_bytes(), sorted(os.listdir())) == before


def test_run_notebook_test_raises_a_short_summary(write_notebook):
    nbwarden.run_notebook_test(write_notebook("1"))
    with pytest.raises(AssertionError) as caught:
        nbwarden.run_notebook_test(write_notebook("key = 'k'", "{}[key]"))
    assert str(caught.value).splitlines() == [
        "-a b.ipynb failed",
        "  cell 2 error: KeyError: 'k'",
        "    line 1: {}[key]",
        "      key: str = 'k'",
    ]


def test_the_launcher_imports_next_to_nothing():
    code = (
        "import sys; a = set(sys.modules); import nbwarden.launcher; print(*set(sys.modules) - a)"
    )
    added = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(added) <= {"nbwarden", "nbwarden.launcher", "nbwarden.runtime", "_socket"}


def test_a_killed_relay_takes_its_kernel_along_and_the_run_says_so(write_notebook):
    path = write_notebook(
        "import os, subprocess; print('pids', os.getpid(), subprocess.Popen(['sleep', '300']).pid)",
        "import time; time.sleep(300)",
        name="a.ipynb",
    )
    flags = ["--no-safe", "--verbose", "--timeout=0"]
    ours, theirs = socket.socketpair()
    with ours, theirs:
        serve = f"import nbwarden.relay as r; r.serve({theirs.fileno()})"
        env = {**os.environ, "TMPDIR": os.getcwd(), "NBWARDEN_PYTHON": sys.executable}
        relay = subprocess.Popen([sys.executable, "-c", serve], pass_fds=[theirs.fileno()], env=env)
        words, variables = runtime.command_for(["exec", str(path), *flags])
        command = subprocess.Popen(
            words,
            env={**variables, "NBWARDEN_RELAY_FD": str(ours.fileno())},
            pass_fds=[ours.fileno()],
            stdout=subprocess.PIPE,
            text=True,
        )
    with relay, command:
        try:
            pids = next(line for line in command.stdout if line.startswith("pids")).split()[1:]
            family = [psutil.Process(int(pid)) for pid in pids]
            next(line for line in command.stdout if "cell 2" in line)
        finally:
            relay.kill()
        assert "relay ended unexpectedly" in command.stdout.read()
    assert command.returncode == 1
    until(lambda: not any(map(is_running, family)))


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

"""The launcher, where it cannot simply hand over to Deno."""

import json
import os
import signal
import subprocess
import sys

import nbformat
from nbwarden.api import LAUNCH

# Goes on for longer than `subprocess` waits after a KeyboardInterrupt.
SLOW_TO_SAVE = """
import signal, sys, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("ready", flush=True)
signal.sigwait([signal.SIGINT])
time.sleep(0.6)
print("saved")
sys.exit(130)
"""


def test_as_on_windows_ctrl_c_leaves_the_child_time_to_save():
    code = (
        "import os, sys; from nbwarden.launcher import run_as_child; "
        "sys.exit(run_as_child([sys.executable, '-c', sys.argv[1]], dict(os.environ)))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, SLOW_TO_SAVE],
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as launcher:
        assert launcher.stdout.readline() == "ready\n"
        # A console signals every process on it. This group is our child's own.
        assert os.getpgid(launcher.pid) == launcher.pid
        os.killpg(launcher.pid, signal.SIGINT)
        assert launcher.stdout.read() == "saved\n"
        assert launcher.wait() == 130


def test_runs_with_4_gb_of_address_space(tmp_path):
    cells = [nbformat.v4.new_code_cell("print(6 * 7)")]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "a.ipynb")
    command = [sys.executable, "-c", LAUNCH, "verify", "--json"]
    printed = subprocess.check_output(
        ["sh", "-c", 'ulimit -v 4000000; exec "$@"', "sh", *command], cwd=tmp_path
    )
    assert json.loads(printed)["notebooks"][0]["cells"][0]["stdout"] == "42\n"

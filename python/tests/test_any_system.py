"""The command line on local kernels, in all that differs from one system to the next."""

import json
import subprocess
import sys
import sysconfig

import psutil
import pytest
from any_system import (
    ANSWER_YES,
    IS_WINDOWS,
    PATIENCE,
    Project,
    at_console_of,
    has_ended,
    press_ctrl_c,
    statuses,
)
from saving_kernel import SavingKernel
from waiting import until

pytestmark = pytest.mark.slow
on_windows = pytest.mark.skipif(not IS_WINDOWS, reason="needs Windows")

SLEEPER = "[sys.executable, '-c', 'import time; time.sleep(3600)']"
FAMILY = f"""\
import os, subprocess, sys, time
child = subprocess.Popen({SLEEPER})
with open('pids', 'w') as file:
    print(os.getpid(), child.pid, file=file)
"""
BLOCKING_CALLS = [
    "while True: pass",
    "time.sleep(3600)",
    "threading.Event().wait()",
    "queue.Queue().get(timeout=3600)",
    "concurrent.futures.Future().result()",
    "idler.join()",
    "ours.recv(1)",
    "ours.makefile('rb').readline()",
    "listener.accept()",
    "patient.recv(1)",
    "os.read(reading, 1)",
    f"subprocess.run({SLEEPER})",
    f"subprocess.check_output({SLEEPER})",
    '!"{sys.executable}" -c "import time; time.sleep(3600)"',
    "await asyncio.sleep(3600)",
]
FOR_BLOCKING = f"""\
import asyncio, concurrent.futures, os, queue, socket, subprocess, sys, threading, time
(ours, theirs), (patient, silent) = socket.socketpair(), socket.socketpair()
patient.settimeout(3600)
listener = socket.create_server(('127.0.0.1', 0))
reading, writing = os.pipe()
idler = threading.Thread(target=time.sleep, args=[3600], daemon=True)
idler.start()
earlier = subprocess.Popen({SLEEPER}, start_new_session=True)
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_exec_saves_outputs_and_verify_judges_a_folder(project):
    project.notebook("print('é → 😀')", "print('x' * 300_000)", "display('y' * 3_000_000)")
    project.notebook("1 / 0", name="sub/b.ipynb")
    assert statuses(project.exec()) == ["ok", "ok", "ok"]
    assert project.printed()[:2] == ["é → 😀\n", "x" * 300_000 + "\n"]
    assert "y" * 3_000_000 in project.read("a.ipynb")

    report = project.report("verify", ".", "--timeout=600", "-j2")
    verdicts = {each["path"]: each["status"] for each in report["notebooks"]}
    assert (verdicts, report["code"]) == ({"a.ipynb": "passed", "sub/b.ipynb": "failed"}, 1)


@pytest.mark.parametrize("into", ["a file", "the null device", "a closed pipe"])
def test_a_run_is_saved_wherever_its_report_goes(project, into):
    project.notebook("print('é → 😀')")
    with open(project.root / "log.txt", "wb") as log:
        stdout = {"a file": log, "the null device": subprocess.DEVNULL}.get(into, subprocess.PIPE)
        with project.start("exec", "a.ipynb", "--no-safe", "--timeout=0", stdout=stdout) as process:
            if process.stdout:
                process.stdout.close()
            assert process.wait(PATIENCE) == 0, process.stderr.read()
    assert project.printed() == ["é → 😀\n"]
    assert ("é → 😀" in project.read("log.txt")) == (into == "a file")


@on_windows
def test_a_console_is_asked_for_approval(project):
    project.notebook("open('out.txt', 'w').write('yes')")
    console = dict.fromkeys(("stdin", "stdout", "stderr"))
    with project.start("exec", "a.ipynb", "--timeout=0", **console) as process:
        until(psutil.Process(process.pid).children)
        at_console_of(process, ANSWER_YES)
        assert process.wait(PATIENCE) == 0
    assert project.read("out.txt") == "yes"


def test_compare_applies_its_rules_and_writes_junit(project):
    project.notebook("import uuid\nprint('é', uuid.uuid4().hex)")
    assert project.exec()["code"] == 0
    (project.root / "rules.cfg").write_bytes("[ids]\r\nregex: é \\w+\r\nreplace: ID\r\n".encode())
    compare = ["verify", "--compare", "--timeout=600", "--junit=junit.xml"]
    assert project.report(*compare)["code"] == 1
    assert "<failure" in project.read("junit.xml")
    assert project.report(*compare, "--sanitize-with=rules.cfg")["code"] == 0
    assert "<failure" not in project.read("junit.xml")


def test_a_limit_ends_each_blocking_call_and_keeps_the_kernel(project):
    limited = [f"#| timeout: 1\n{call}" for call in BLOCKING_CALLS]
    project.notebook(FOR_BLOCKING, *limited, "print(earlier.poll())")
    report = project.exec("--no-safe", "--no-hold")
    outcomes = dict(zip(BLOCKING_CALLS, statuses(report)[1:], strict=False))
    assert outcomes == dict.fromkeys(BLOCKING_CALLS, "timed-out")
    assert project.printed()[-1] == "None\n"


def test_a_limit_ends_a_blocking_call_with_no_help_from_a_client(tmp_path):
    with SavingKernel(tmp_path, tmp_path / "cache") as kernel:
        kernel.plain("import threading, time")
        for call in ("time.sleep(3600)", "threading.Event().wait()"):
            assert kernel.run(call, "none", {"limit": 0.2}).receipt["stopped"] == "limit"


@on_windows
def test_a_clock_that_jumps_as_after_sleep_times_no_cell_out(project):
    jump = "real = time.monotonic\ntime.monotonic = lambda: real() + 7200"
    project.notebook(f"import time\n{jump}", "time.monotonic = lambda: real() + 14400")
    report = project.exec("--no-safe")
    assert statuses(report) == ["ok", "ok"]
    assert all(cell["seconds"] < 7200 for cell in report["cells"])


def test_ctrl_c_saves_what_has_run_and_leaves_no_process(project):
    project.notebook("print('before')", f"{FAMILY}time.sleep(3600)", "print('after')")
    with project.start("exec", "a.ipynb", "--no-safe", "--timeout=0", "--json") as process:
        family = project.processes_in("pids")
        press_ctrl_c(process)
        printed, said = process.communicate(timeout=PATIENCE)
    assert process.returncode == 130, said
    assert statuses(json.loads(printed)["notebooks"][0])[:2] == ["ok", "cancelled"]
    assert project.printed()[::2] == ["before\n", ""]
    until(lambda: all(map(has_ended, family)))


def test_a_killed_command_leaves_no_process(project):
    project.notebook(f"{FAMILY}time.sleep(3600)")
    with project.start("exec", "a.ipynb", "--no-safe", "--timeout=0") as process:
        family = project.processes_in("pids")
        process.kill()
    until(lambda: all(map(has_ended, family)))


def test_a_dead_kernel_is_reported_with_what_it_printed_and_leaves_no_child(project):
    wait = "while not os.path.exists('seen'): time.sleep(0.05)"
    project.notebook(f"{FAMILY}{wait}", "print('last words')\nos._exit(7)")
    with project.start("exec", "a.ipynb", "--no-safe", "--timeout=0", "--json") as process:
        family = project.processes_in("pids")
        (project.root / "seen").touch()
        printed, _ = process.communicate(timeout=PATIENCE)
    cell = json.loads(printed)["notebooks"][0]["cells"][1]
    assert (cell["reason"]["ending"], cell["stdout"]) == ("exit code 7", "last words\n")
    until(lambda: all(map(has_ended, family)))


def test_the_guard_allows_a_granted_folder_alone(project):
    (project.root / "out").mkdir()
    (project.root / "keep.txt").write_text("precious")
    hidden = "getattr(os, 'rem' + 'ove')('keep.txt')"
    project.notebook("import os", "open(os.path.join('out', 'a.txt'), 'w').write('a')", hidden)
    report = project.exec("--ok-writes", project.root / "out")
    assert statuses(report) == ["ok", "ok", "blocked"]
    assert (project.read("out/a.txt"), project.read("keep.txt")) == ("a", "precious")


def test_a_saved_result_is_restored_until_its_file_changes(project):
    data = project.root / "data.txt"
    data.write_text("1")
    project.notebook("#| cache: true\nx = open('data.txt').read()", "print(x)")
    assert project.exec()["cells"][0]["resultSaved"]
    assert project.exec()["cells"][0]["restored"]
    data.write_text("2")
    assert "restored" not in project.exec()["cells"][0]
    assert project.printed() == ["", "2\n"]

    assert project.report("results", "a.ipynb")["results"]
    project.report("results", "a.ipynb", "--clear")
    assert "restored" not in project.exec()["cells"][0]


def test_a_cell_can_remove_a_large_file_that_it_has_just_read(project):
    with open(project.root / "large.bin", "wb") as file:
        file.truncate(400 << 20)
    project.notebook("import os\nopen('large.bin', 'rb').close()", "os.remove('large.bin')")
    with project.start("exec", "a.ipynb", "--watch", "--no-safe", "--timeout=0") as process:
        assert "2 ok" in next(line for line in process.stdout if " ok" in line)


def test_a_memory_limit_stops_a_cell(project):
    grow = "import time\nheld = []\nfor _ in range(150):\n    held.append(b'x' * 10**7)"
    project.notebook(f"#| memory: 400MB\n{grow}\n    time.sleep(0.01)")
    assert "went over the memory limit of 400MB" in project.exec()["cells"][0]["message"]


def test_watch_runs_what_an_edit_or_a_file_has_changed_and_answers_eval(project):
    data = project.root / "data.txt"
    data.write_text("1")
    cells = ["import os\nprint(os.getpid())", "print(open('data.txt').read())"]
    path = project.notebook(*cells, "print('old')")
    with project.start("exec", "a.ipynb", "--watch", "--allow-new", "--timeout=0") as process:
        runs = (line for line in process.stdout if line.startswith("Watching"))
        next(runs)
        kernel = project.printed()[0]
        data.write_text("2")
        next(runs)
        path.write_bytes(path.read_bytes().replace(b"'old'", b"'new'"))
        next(runs)
        assert project.printed() == [kernel, "2\n", "new\n"]
        with project.start("eval", "-", "--notebook=a.ipynb", "--in-watch") as asking:
            answer, said = asking.communicate("print(os.getpid())", timeout=PATIENCE)
        assert json.loads(answer)["stdout"] == kernel, said
        press_ctrl_c(process)
        assert process.wait(PATIENCE) == 130


def test_mcp_keeps_a_kernel_and_ends_it_with_its_input(project):
    project.notebook("x = 41", "import os\nprint(os.getpid(), file=open('pids', 'w'), flush=True)")
    with project.start("mcp", "--ok-writes=pids", "--timeout=600") as process:

        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=process.stdin, flush=True)
            return next(it for it in map(json.loads, process.stdout) if "id" in it)["result"]

        def call(name, **arguments):
            result = ask("tools/call", name=name, arguments={"wait": 600, **arguments})
            assert not result.get("isError"), result
            return result["content"][0]["text"]

        client = {"name": "test", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        call("run_cells", path=str(project.root / "a.ipynb"), changed=True)
        assert "4242" in call("execute_code", notebook="a.ipynb", code="(x + 1) * 101")
        (kernel,) = project.processes_in("pids")
        process.communicate(timeout=PATIENCE)
    until(lambda: has_ended(kernel))


def test_a_kernelspec_and_the_projects_own_environment_are_found(project):
    spec = project.root.parent / "jupyter/kernels/mine"
    spec.mkdir(parents=True)
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    fields = {"argv": argv, "language": "python", "display_name": "Mine", "env": {"WHO": "spec"}}
    (spec / "kernel.json").write_text(json.dumps(fields))
    venv = project.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("**/site-packages") if IS_WINDOWS else venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    project.notebook(
        "import os, sys\nprint(os.getenv('WHO'), sys.prefix.endswith('1' + os.sep + '.venv'))"
    )

    for flags, printed in [
        (["--kernel=mine"], "spec False\n"),
        ([], "None True\n"),
        (["--python=.venv"], "None True\n"),
    ]:
        assert statuses(project.exec(*flags)) == ["ok"]
        assert project.printed() == [printed]


def test_a_notebook_with_crlf_keeps_it_and_is_saved_while_another_program_reads_it(project):
    path = project.notebook("print(1)\nprint(2)")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    with open(path, "rb"):
        assert project.exec()["code"] == 0
    assert project.printed() == ["1\n2\n"]
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")
    assert [each.name for each in project.root.glob("*nbwarden*")] == []


@on_windows
def test_a_notebook_that_another_program_locks_loses_no_output(project):
    import _winapi

    path, shared_for_reading = project.notebook("print('kept')"), 1
    # As Excel holds its files.
    held = _winapi.CreateFile(
        str(path), _winapi.GENERIC_READ, shared_for_reading, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    try:
        assert "another program has it open" in project.exec()["said"]
    finally:
        _winapi.CloseHandle(held)
    (copy,) = project.root.glob("a.*.ipynb")
    assert project.printed(copy.name) == ["kept\n"]


@on_windows
def test_a_path_in_another_case_with_backslashes_is_the_same_notebook(project):
    (project.root / "Out").mkdir()
    path = project.notebook("open(r'..\\OUT\\x.txt', 'w').write('x')", name="Nbs/Sales.ipynb")
    report = project.exec("--ok-writes", str(project.root / "out").lower(), name=str(path).lower())
    assert statuses(report) == ["ok"]
    assert [each.name for each in path.parent.iterdir()] == ["Sales.ipynb"]
    assert "Saved Nbs/Sales.ipynb" in report["said"]
    assert project.read("Out/x.txt") == "x"

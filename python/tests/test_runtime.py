"""What runs the command line, and that the user's own JavaScript set-up does not reach it."""

import json
import os
import select
import socket
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import nbformat
import pytest
from deno import find_deno_bin
from nbwarden import runtime
from nbwarden.api import LAUNCH
from waiting import until

NBWARDEN = [sys.executable, "-c", LAUNCH]

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses named pipes and ulimit")


def write(path, *sources):
    cells = list(map(nbformat.v4.new_code_cell, sources))
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)


def patched(change):
    """The command, after a change to its launcher."""
    code = (
        f"import sys; from nbwarden import launcher, runtime; {change}; sys.exit(launcher.main())"
    )
    return [sys.executable, "-c", code]


def run(command, folder, **variables):
    environment = {**os.environ, "PATH": str(folder), **variables}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )


SHOW_SURROUNDINGS = """import json, os, psutil
command = next(p for p in psutil.Process().parents() if 'main.mjs' in str(p.cmdline()))
print(json.dumps([command.exe(), dict(os.environ)]))"""


def test_deno_ignores_the_project_and_the_variables_that_a_kernel_gets(tmp_path):
    write(tmp_path / "a.ipynb", SHOW_SURROUNDINGS)
    # Whoever opens one of these to read it waits for good.
    for name in ["deno.json", "deno.jsonc", "deno.lock", "package.json", ".npmrc", ".env"]:
        os.mkfifo(tmp_path / name)
    before = set(os.listdir(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as outside:
        address = f"http://127.0.0.1:{outside.getsockname()[1]}"
        variables = {
            "HOME": str(tmp_path / "missing"),
            "DENO_AUDIT_PERMISSIONS": str(tmp_path / "audit"),
            "DENO_COVERAGE_DIR": str(tmp_path / "coverage"),
            "DENO_DIR": str(tmp_path / "cache"),
            "DENO_V8_FLAGS": "--no-such-flag",
            "NODE_DEBUG": "*",
            "NODE_OPTIONS": "--require ./missing.cjs",
            "OTEL_DENO": "true",
            "OTEL_EXPORTER_OTLP_ENDPOINT": address,
            "HTTP_PROXY": address,
            "HTTPS_PROXY": address,
        }
        # As under `mcp`, Deno starts the relay, which so inherits from it.
        command = patched("launcher.needs_local_kernels = lambda _: False")
        flags = ["exec", "a.ipynb", "--no-safe", "--json", "--timeout=0"]
        ipython = str(tmp_path.parent / "ipython")
        done = run([*command, *flags], tmp_path, IPYTHONDIR=ipython, **variables)
        assert select.select([outside], [], [], 0)[0] == []

    assert done.returncode == 0, done.stderr
    assert len(done.stderr.strip().splitlines()) < 5
    program, seen = json.loads(json.loads(done.stdout)["notebooks"][0]["cells"][0]["stdout"])
    assert os.path.samefile(program, find_deno_bin())
    assert {name: seen.get(name) for name in variables} == variables
    added = set(seen) - set(os.environ) - set(variables)
    assert not [name for name in added if name.startswith(("DENO", "NODE", "NBWARDEN_RUNTIME"))]
    assert not [name for name in added if "HIDDEN" in name]
    assert seen["PATH"].split(os.pathsep)[-1] == str(tmp_path)
    assert "node" not in seen["PATH"].replace(str(tmp_path), "").replace(sys.prefix, "")
    assert set(os.listdir(tmp_path)) - before <= {".nbskill-exec-approval.json"}


WITHOUT_DENO = {
    "sys.modules['deno'] = None": "the Python package `deno` is not installed",
    "runtime.address_space_limit = lambda: 4 * 10**9": "`ulimit -v`",
}
if sys.platform == "linux":
    WITHOUT_DENO["import os; os.confstr = lambda _: 'glibc 2.17'"] = "glibc 2.27"
    # musl knows the name, and has no value for it.
    WITHOUT_DENO["import os; os.confstr = lambda _: None"] = "glibc 2.27"


@pytest.mark.parametrize(("change", "reason"), WITHOUT_DENO.items())
def test_where_deno_cannot_serve_node_does_or_the_message_says_why(tmp_path, change, reason):
    command = [*patched(change), "--help"]
    without = run(command, tmp_path)
    assert without.returncode == 2
    assert reason in without.stderr
    assert "https://nodejs.org" in without.stderr

    done = run(command, tmp_path, PATH=os.environ["PATH"], NODE_OPTIONS="--require ./missing.cjs")
    assert (done.returncode, done.stdout.split()[:2]) == (0, ["Usage:", "nbwarden"])


@pytest.mark.skipif(sys.platform != "linux", reason="macOS ignores this limit")
def test_deno_reviews_a_notebook_within_the_address_space_that_it_asks_for(tmp_path):
    write(tmp_path / "a.ipynb", "open('out.txt', 'w')")
    line = f'ulimit -v {runtime.DENO_ADDRESS_SPACE // 1024}; exec "$@" exec a.ipynb --dry-run'
    done = run(["/bin/sh", "-c", line, "sh", *NBWARDEN], tmp_path)
    assert "out.txt" in done.stdout, done.stderr


def test_deno_is_found_from_an_environment_that_borrows_ours(tmp_path):
    """As `uv run --with pytest` makes one."""
    venv.create(tmp_path / "overlay", symlinks=True)
    (packages,) = tmp_path.glob("overlay/lib/*/site-packages")
    ours = sysconfig.get_path("purelib")
    (packages / "ours.pth").write_text(f"import site; site.addsitedir({ours!r})")
    done = run([tmp_path / "overlay/bin/python", "-m", "nbwarden", "--version"], tmp_path)
    package = json.loads((Path(__file__).parents[2] / "package.json").read_text())
    assert done.stdout == f"{package['version']}\n", done.stderr


def test_a_reader_that_pauses_holds_up_no_run_and_gets_its_pipe_back_as_it_was(tmp_path):
    path = tmp_path / "a.ipynb"
    write(path, "print('x' * 200_000)", "print('last')")
    reading, writing = os.pipe()
    flags = ["exec", path, "--no-safe", "--verbose", "--timeout=0"]
    with (
        subprocess.Popen([*NBWARDEN, *flags], stdout=writing) as command,
        open(reading, "rb") as reader,
        open(writing, "wb"),
    ):
        until(lambda: nbformat.read(path, 4).cells[1].outputs)
        assert command.poll() is None
        printed = b""
        while b"passed" not in printed:
            printed += reader.read1()
        assert command.wait() == 0
        assert b"x" * 200_000 in printed
        assert os.get_blocking(writing)


def test_a_file_is_writable_if_the_system_says_so_whatever_its_mode(tmp_path):
    """As in a container that mounts a user's project."""
    if os.getuid() != 0:
        pytest.skip("only root can give a file away")
    path, python = tmp_path / "a.ipynb", tmp_path / "python"
    write(path, "print(6 * 7)")
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"')
    for each, mode in [(tmp_path, 0o755), (path, 0o644), (python, 0o700)]:
        os.chown(each, 4242, 4242)
        each.chmod(mode)
    command = [*NBWARDEN, "exec", "a.ipynb", "--no-safe", "--timeout=0", "--python", python]
    done = run(command, tmp_path)
    assert done.returncode == 0, done.stderr
    assert nbformat.read(path, 4).cells[0].outputs[0].text == "42\n"
    assert path.stat().st_uid == 4242
    assert not list(tmp_path.glob(".~*"))

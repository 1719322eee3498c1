"""The wheel, as each installer sets it up on a machine without Node. Run: scripts/test-install."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from mcp import Client, StdioServerParameters

UV = str(Path(sys.executable).with_name("uv"))
NOTEBOOKS = {"good": "print(6 * 7)", "raises": "1 / 0", "writes": "open('out.txt', 'w')"}


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Its PATH has all the system's programs, but no JavaScript runtime."""
    programs = tmp_path_factory.mktemp("programs")
    for program in [*Path("/usr/bin").iterdir(), *Path("/bin").iterdir()]:
        link = programs / program.name
        if not (program.name.startswith(("node", "deno")) or link.is_symlink()):
            link.symlink_to(program)
    assert shutil.which("node", path=programs) is None
    return {**os.environ, "PATH": str(programs)}


def with_pip(wheel, home, call):
    call(sys.executable, "-m", "venv", home)
    call(home / "bin/pip", "install", "--quiet", wheel, "pytest")
    return [home / "bin/nbwarden"], [home / "bin/pytest"]


def with_uvx(wheel, home, call):
    uvx = [f"{UV}x", "--python", sys.executable]
    return [*uvx, "--from", wheel, "nbwarden"], [*uvx, "--with", wheel, "pytest"]


def with_pipx(wheel, home, call):
    folders = [f"PIPX_{name}={home / name}" for name in ("HOME", "BIN_DIR", "MAN_DIR")]
    pipx = ["env", *folders, f"{UV}x", "--python", sys.executable, "pipx"]
    call(*pipx, "install", wheel)
    call(*pipx, "inject", "--include-apps", "nbwarden", "pytest")
    return [home / "BIN_DIR/nbwarden"], [home / "BIN_DIR/pytest"]


async def run_as_an_agent(command, project, environment):
    program, *arguments = map(str, command)
    server = StdioServerParameters(
        command=program, args=[*arguments, "mcp"], cwd=project, env=environment
    )
    async with Client(server) as client:
        result = await client.call_tool("run_notebook", {"path": "good.ipynb", "wait": 600})
        assert not result.is_error, result.content[0].text
        return result.structured_content


@pytest.mark.parametrize("install", [with_pip, with_uvx, with_pipx], ids=["pip", "uvx", "pipx"])
def test_exec_verify_mcp_and_the_pytest_plugin(install, environment, tmp_path):
    (wheel,) = Path(os.environ["NBWARDEN_WHEEL"]).resolve().glob("*.whl")
    project = tmp_path / "project"
    project.mkdir()
    for name, source in NOTEBOOKS.items():
        cells = [nbformat.v4.new_code_cell(source)]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), project / f"{name}.ipynb")

    def call(*command, exits=0):
        done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
        assert done.returncode == exits, done.stdout + done.stderr
        return done.stdout

    nbwarden, run_pytest = install(wheel, tmp_path / "installed", call)

    call(*nbwarden, "exec", "good.ipynb", "--allow-new")
    assert nbformat.read(project / "good.ipynb", 4).cells[0].outputs[0].text == "42\n"

    report = json.loads(call(*nbwarden, "verify", "--json", exits=1))
    assert {each["path"]: each["cells"][0]["status"] for each in report["notebooks"]} == {
        "good.ipynb": "ok",
        "raises.ipynb": "error",
        "writes.ipynb": "blocked",
    }

    answer = asyncio.run(run_as_an_agent(nbwarden, project, environment))
    assert answer["status"] == "passed", answer

    assert "2 failed, 1 passed" in call(*run_pytest, "--nbwarden", exits=1)
    assert not (project / "out.txt").exists()

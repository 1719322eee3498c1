"""Kept kernels and the editing tools of `nbwarden mcp`, driven by the reference client."""

import asyncio
import json

import nbformat
import psutil
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult
from test_mcp import NBWARDEN, PROJECT_FILE, answer, refusal, session, until, write

PID = "import os; os.getpid()"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project/.git").mkdir(parents=True)
    return tmp_path / "project"


def run(client, path="a.ipynb", **arguments):
    """No load on the machine makes it answer `running`, or time a cell out."""
    arguments = {"changed": "cells" not in arguments, "wait": 600, "timeout": 600, **arguments}
    return answer(client, "run_cells", path=path, **arguments)


async def value(client, code, notebook="a.ipynb"):
    return (await answer(client, "execute_code", code=code, notebook=notebook))["result"]


async def kernel_of(client, notebook="a.ipynb"):
    return psutil.Process(int(await value(client, PID, notebook)))


async def ends(process):
    def is_gone():
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    await asyncio.wait_for(until(is_gone), 60)


def sources(notebook):
    return [cell.source for cell in nbformat.read(notebook, 4).cells]


def stale(edit):
    return {cell["cell"]: cell["reason"] for cell in edit["outOfDate"]}


def test_a_planted_fault_is_mended_in_five_short_calls(folder):
    notebook = folder / "report.ipynb"
    train = "import os, time\nos.mkdir(f'runs/{time.time_ns()}')\nmodel = sum(sales.amount)"
    figures = [f"part{n} = model * {n}\nprint('part', part{n}, '.' * 400)" for n in range(22)]
    write(
        notebook,
        "# Load",
        "import pandas as pd",
        "sales = pd.DataFrame({'region': ['N', 'S', 'N'], 'amount': [1, 2, 4]})",
        "# Train",
        train,
        "# Figures",
        *figures,
        "# Summary",
        "title = 'By region'\ntotals = sales.groupby('Region').amount.sum()",
        "share = totals / model",
        "print(title, round(share['N'], 2))",
    )
    assert len(sources(notebook)) == 32
    (folder / "runs").mkdir()
    answers = []

    async def task(client):
        async def call(tool, **arguments):
            result = await client.call_tool(tool, {"path": "report.ipynb", **arguments})
            answers.append(result.content[0].text)
            return result.structured_content

        first = await call("run_cells", changed=True, wait=600)
        (failed,) = first["failed"]
        assert (first["status"], first["passed"], failed["line"]) == ("failed", 25, 2)
        assert "----> 2 totals" in failed["traceback"]
        assert failed["traceback"].endswith("KeyError: 'Region'")
        assert "DataFrame" in [each["type"] for each in failed["variables"]]
        assert "new" in first["newKernel"]

        (cell,) = (await call("read_notebook", cells=[failed["id"]]))["cells"]
        assert (cell["state"], cell["source"]) == ("error", sources(notebook)[29])

        variables = {each["name"]: each for each in (await call("list_variables"))["variables"]}
        assert variables["sales"]["columns"] == ["region", "amount"]
        assert (variables["sales"]["shape"], "pd" in variables) == ([3, 2], False)

        edit = await call("edit_cell", cell=failed["id"], old="'Region'", new="'region'")
        assert stale(edit) == {"@30": "edited", "@31": "not-run", "@32": "not-run"}

        last = await call("run_cells", changed=True, write_outputs=True, wait=600)
        assert (last["status"], last["passed"], "newKernel" in last) == ("passed", 3, False)

    session(folder, task, "--edit", "--ok-writes", "runs")
    assert len(answers) == 5
    assert len("".join(answers).encode()) <= 6000
    assert len(list((folder / "runs").iterdir())) == 1
    cells = nbformat.read(notebook, 4).cells
    assert cells[-1].outputs[0].text == "By region 0.71\n"
    assert cells[7].outputs[0].text.startswith("part 7 "), "the first call's outputs are saved too"


def test_reading_running_and_restarting(folder):
    notebook = folder / "a.ipynb"
    sly = "class Sly(list):\n    def __len__(self): open('sly', 'w')\nsly = Sly([1, 2])"
    write(notebook, "# One", "x = 1", "# Two", "print(x + 1)", sly)

    async def task(client):
        tools = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert "edit_cell" not in tools
        assert {name for name, hints in tools.items() if hints.read_only_hint} == {
            "read_notebook",
            "list_chapters",
            "list_variables",
            "list_pending_approvals",
            "await_run",
        }
        assert (await answer(client, "list_variables", path="a.ipynb"))["variables"] == []
        assert "changed: true" in await refusal(client, "run_cells", path="a.ipynb")
        assert "no cell" in await refusal(client, "run_cells", path="a.ipynb", cells=["@9"])
        assert not (await answer(client, "restart_kernel", path="a.ipynb"))["restarted"]

        before = notebook.read_bytes()
        report = await run(client, cells=["@4"], changed=True, show_outputs=True)
        assert [cell.get("stdout") for cell in report["results"]] == [None, "2\n"]
        assert notebook.read_bytes() == before
        outline = (await answer(client, "read_notebook", path="a.ipynb"))["cells"]
        assert [cell.get("state") for cell in outline] == [None, "ok", None, "ok", None]
        assert ["outOfDate" in cell for cell in outline] == [False] * 4 + [True]
        assert (outline[4]["lines"], "sly = " in outline[4]["start"]) == (3, False)
        two = await answer(client, "read_notebook", path="a.ipynb", chapter="Two", outputs=True)
        assert [cell.get("stdout") for cell in two["cells"]] == [None, "2\n", None]

        await run(client, cells=["@5"])
        variables = (await answer(client, "list_variables", path="a.ipynb"))["variables"]
        assert (variables[-1]["type"], variables[-1]["length"]) == ("Sly", 2)
        assert not (folder / "sly").exists()

        snippet = await answer(client, "execute_code", code="x = 40; x")
        assert (snippet["kernel"], snippet["result"]) == ("kept", "40")
        assert (await run(client))["status"] == "passed"
        assert await value(client, "x") == "1", "what a snippet changed is put right"
        assert (await run(client))["passed"] == 0

        old = await kernel_of(client)
        assert (await answer(client, "restart_kernel", path="a.ipynb"))["restarted"]
        await ends(old)
        report = await run(client, cells=["@4"], alone=True)
        assert "restarted" in report["newKernel"]
        assert report["failed"][0]["message"].startswith("NameError")

        write(notebook, "import os\nos._exit(1)", "1")
        report = await run(client)
        assert (report["failed"][0]["status"], "kernelEnded" in report) == ("kernel-died", True)
        assert "died" in (await run(client, cells=["@2"], alone=True))["newKernel"]

    session(folder, task, "--ok-writes", "sly")


def test_a_long_cell_is_awaited_or_stopped_and_an_edit_meanwhile_stays(folder):
    notebook = folder / "a.ipynb"
    waits = "import os, time\nprint('waiting')\nwhile not os.path.exists('go'): time.sleep(0.02)"
    write(notebook, "x = 1", waits, "print('old')")

    async def until_waiting(client, **arguments):
        state = await run(client, wait=0, **arguments)
        while state.get("lastOutput") != "waiting\n":
            assert state["status"] == "running"
            state = await answer(client, "await_run", run=state["run"], wait=0.05)
        assert state["cell"] == "@2"

    async def task(client):
        assert "nothing to await" in await refusal(client, "await_run")
        await until_waiting(client)
        busy = await answer(client, "execute_code", code="x = 2", timeout=0.1)
        assert (busy["status"], "busy" in busy["error"]) == ("not-run", True)
        stopped = await answer(client, "stop_run")
        assert [each["status"] for each in stopped["unfinished"]] == ["cancelled", "not-run"]
        assert await value(client, "x") == "1"

        await until_waiting(client, write_outputs=True)
        await answer(client, "edit_cell", path="a.ipynb", cell="@3", old="old", new="new")
        await answer(client, "insert_cell", path="a.ipynb", after=None, source="0")
        (folder / "go").touch()
        assert (await answer(client, "await_run", wait=600))["saved"] == "a.ipynb"

    session(folder, task, "--edit")
    assert sources(notebook) == ["0", "x = 1", waits, "print('new')"]
    assert [len(cell.outputs) for cell in nbformat.read(notebook, 4).cells] == [0, 0, 1, 0]


def test_kernels_are_capped_and_end_with_a_killed_server(folder):
    for name in "ab":
        write(folder / f"{name}.ipynb", "x = 1")
    others = set(psutil.Process().children())

    async def task(client):
        (server,) = set(psutil.Process().children()) - others
        first = await kernel_of(client)
        second = await kernel_of(client, "b.ipynb")
        await ends(first)
        assert "made room" in (await run(client))["newKernel"]
        await ends(second)
        third = await kernel_of(client)
        assert server.ppid() == psutil.Process().pid
        server.kill()
        await ends(third)

    session(folder, task, "--max-kernels", "1")


def test_an_idle_kernel_ends(folder):
    write(folder / "a.ipynb", "x = 1")

    async def task(client):
        pid = int(await value(client, PID))
        await asyncio.wait_for(until(lambda: not psutil.pid_exists(pid)), 60)
        assert "idle" in (await run(client))["newKernel"]

    session(folder, task, "--idle-timeout", "0.2")


def test_edits_match_once_stay_in_the_folder_and_keep_one_backup(folder):
    notebook = folder / "a.ipynb"
    write(notebook, "a = 1\r\nb = 1\r\n", "c = a", "d = 4")
    write(folder.parent / "outside.ipynb", "1")
    (folder / "link.ipynb").symlink_to(folder.parent / "outside.ipynb")
    original = notebook.read_bytes()

    async def task(client):
        def edit(tool, **arguments):
            return answer(client, tool, path="a.ipynb", **arguments)

        for old, problem in [("= 1", "occurs 2 times"), ("= 2", "does not occur")]:
            text = await refusal(client, "edit_cell", path="a.ipynb", cell="@1", old=old, new="")
            assert problem in text
        for path in ["link.ipynb", "../outside.ipynb"]:
            assert "outside" in await refusal(client, "delete_cell", path=path, cell="@1")
        assert "itself" in await refusal(client, "move_cell", path="a.ipynb", cell="@1", after="@1")
        assert not (folder / ".ipynb_checkpoints").exists()

        first = await edit("edit_cell", cell="@1", old="1\nb", new="'$&'\nb")
        assert stale(first) == {"@1": "edited", "@2": "upstream"}
        assert sources(notebook)[0] == "a = '$&'\r\nb = 1\r\n"
        new = await edit("insert_cell", after="@1", source="# Title", type="markdown")
        assert (new["cell"], new["outOfDate"]) == ("@2", [])
        assert (await edit("move_cell", cell=new["id"], after="@4"))["cell"] == "@4"
        assert stale(await edit("delete_cell", cell="@1")) == {"@1": "upstream"}
        await asyncio.gather(*(edit("insert_cell", source="0") for _ in range(6)))
        assert sources(notebook) == ["c = a", "d = 4", "# Title", *["0"] * 6]
        assert list((folder / ".ipynb_checkpoints").iterdir()) == [folder / first["backup"]]
        assert (folder / first["backup"]).read_bytes() == original

    session(folder, task, "--edit")
    nbformat.validate(json.loads(notebook.read_bytes()))
    assert sources(folder.parent / "outside.ipynb") == ["1"]


def test_only_the_person_allows_an_effect_and_an_edit_ends_that(folder):
    write(folder / "a.ipynb", "x = 'one'", "open('out.txt', 'w').write(x)")
    questions, replies = [], [True, False]

    async def ask(_, request):
        questions.append(request.message)
        return ElicitResult(action="accept", content={"allow": replies.pop(0)})

    async def main():
        server = StdioServerParameters(command=NBWARDEN, args=["mcp", "--edit"], cwd=folder)
        async with Client(server, elicitation_callback=ask) as client:
            blocked = await run(client)
            assert blocked["failed"][0]["status"] == "blocked"
            assert "allowed cell 2 to write out.txt" in blocked["approval"]
            assert not (folder / "out.txt").exists()

            allowed = await run(client)
            assert allowed["status"] == "passed"
            assert ("Landlock" in allowed.get("newKernel", "")) == ("landlock" not in blocked)
            snippet = await answer(client, "execute_code", code="open('out.txt', 'w')")
            assert snippet["status"] == "blocked"

            await answer(client, "edit_cell", path="a.ipynb", cell="@2", old="(x)", new="('two')")
            for _ in range(2):
                assert "did not allow" in (await run(client))["approval"]

    asyncio.run(main())
    assert len(questions) == 2
    assert "- write out.txt" in questions[0]
    assert (folder / "out.txt").read_text() == "one"
    assert not (folder / PROJECT_FILE).exists()


def test_a_run_with_parameters_replaces_no_notebook_and_stays_in_the_folder(folder):
    cells = [nbformat.v4.new_code_cell(source) for source in ("n = 1", "print(n * 2)")]
    cells[0].metadata.tags = ["parameters"]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "a.ipynb")
    write(folder / "other.ipynb", "1")
    (folder / "link.ipynb").symlink_to(folder.parent / "new.ipynb")

    async def task(client):
        given = {"path": "a.ipynb", "parameters": {"n": 21}}
        assert "new .ipynb" in await refusal(client, "run_notebook", dest="other.ipynb", **given)
        assert "outside" in await refusal(client, "run_notebook", dest="link.ipynb", **given)
        report = await answer(client, "run_notebook", dest="a-{n}.ipynb", **given)
        assert (report["saved"], report["cells"][-1]["stdout"]) == ("a-21.ipynb", "42\n")

    session(folder, task)

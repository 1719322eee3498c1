"""The installed `nbwarden mcp`, driven by the reference client."""

import asyncio
import base64
import json
import sys
from pathlib import Path

import nbformat
import psutil
import pytest
import requests
from mcp import Client, StdioServerParameters
from running_server import TOKEN, running_server

NBWARDEN = str(Path(sys.executable).with_name("nbwarden"))
PROJECT_FILE = ".nbskill-exec-approval.json"
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="


def write(path, *sources):
    """A source that starts with `# ` is Markdown."""
    new = nbformat.v4
    cells = [(new.new_markdown_cell if s[:2] == "# " else new.new_code_cell)(s) for s in sources]
    nbformat.write(new.new_notebook(cells=cells), path)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project/.git").mkdir(parents=True)
    return tmp_path / "project"


def session(folder, task, *flags, env=None):
    async def main():
        server = StdioServerParameters(command=NBWARDEN, args=["mcp", *flags], cwd=folder, env=env)
        async with Client(server) as client:
            await task(client)

    asyncio.run(main())


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def until(condition):
    while not condition():
        await asyncio.sleep(0.05)


def statuses(report):
    return [cell["status"] for cell in report["cells"]]


def test_a_whole_task(folder):
    notebook = folder / "sales.ipynb"
    export = ["# Export", "open('total.txt', 'w').write(str(total))"]
    write(notebook, "# Load", "rates = {}", "# Sum", "total = rates['eur']", *export)

    async def task(client):
        chapters = (await answer(client, "list_chapters", path="sales.ipynb"))["chapters"]
        assert [chapter["title"] for chapter in chapters] == ["Load", "Sum", "Export"]

        before = notebook.read_bytes()
        report = await answer(client, "run_notebook", path="sales.ipynb", through_chapter="sum")
        assert (report["status"], statuses(report)) == ("failed", ["ok", "error"])
        assert report["cells"][1]["message"] == "KeyError: 'eur'"
        assert "rates['eur']" in report["cells"][1]["outputs"][0]["text"]
        # The whole of sales.ipynb would not start, since its write is not allowed.
        write(folder / "sum.ipynb", "rates = {}", "total = rates['eur']")
        verified = (await answer(client, "verify_folder", path="sum.ipynb"))["notebooks"][0]
        (folder / "sum.ipynb").unlink()
        for failure in (report["cells"][1]["failure"], verified["cells"][0]["failure"]):
            assert (failure["line"], failure["source"]) == (1, "total = rates['eur']")
            assert "Traceback" in failure["traceback"]
            assert [(each["name"], each["type"]) for each in failure["variables"]] == [
                ("rates", "dict")
            ]
        assert "\\u001b" not in json.dumps(report)
        assert notebook.read_bytes() == before

        write(notebook, "# Load", "rates = {'eur': 2}", "# Sum", "(total := rates['eur'])", *export)
        report = await answer(
            client, "run_notebook", path="sales.ipynb", only_chapter="Sum", write_outputs=True
        )
        assert (report["status"], report["saved"]) == ("passed", "sales.ipynb")
        assert nbformat.read(notebook, 4).cells[3].outputs[0].data["text/plain"] == "2"

        report = await answer(client, "run_notebook", path="sales.ipynb")
        assert statuses(report) == ["not-run", "not-run", "blocked"]
        assert (
            "ask your user to restart nbwarden mcp with --ok-writes total.txt" in report["message"]
        )

        pending = await answer(client, "list_pending_approvals")
        assert [cell["index"] for cell in pending["notebooks"][0]["cells"]] == [5]
        verified = await answer(client, "verify_folder")
        assert (verified["status"], statuses(verified["notebooks"][0])) == ("failed", ["blocked"])

    session(folder, task)
    assert sorted(path.name for path in folder.iterdir()) == [".git", "sales.ipynb"]


def test_every_choice_of_cells(folder):
    write(folder / "a.ipynb", "a = 1", "b = 2", "a")

    async def task(client):
        for choice, indexes in [
            ({"to_cell": "@2"}, [0, 1]),
            ({"first": 1}, [0]),
            ({"needed": "@3"}, [0, 2]),
        ]:
            report = await answer(client, "run_notebook", path="a.ipynb", **choice)
            assert [cell["index"] for cell in report["cells"]] == indexes
        assert "at most one" in await refusal(
            client, "run_notebook", path="a.ipynb", first=1, needed="@1"
        )
        assert "no cell" in await refusal(client, "run_notebook", path="a.ipynb", to_cell="@9")

    session(folder, task)


def test_grants_are_the_flags_and_the_project_file_at_the_start(folder):
    for name in ["flagged", "listed", "later"]:
        (folder / name).mkdir()
    write(
        folder / "a.ipynb", *[f"open('{name}/x', 'w')" for name in ["flagged", "listed", "later"]]
    )
    write(folder / "b.ipynb", "def save():\n    open('first', 'w')", "save()")
    stored = {"functions": {"save": True}, "policy": {"ok_dests": ["listed"]}}
    (folder / PROJECT_FILE).write_text(json.dumps(stored))

    async def task(client):
        (folder / PROJECT_FILE).write_text('{"policy": {"ok_effects": ["write"]}}')
        assert statuses(await answer(client, "run_notebook", path="a.ipynb")) == [
            "not-run",
            "not-run",
            "blocked",
        ]
        assert statuses(await answer(client, "run_notebook", path="b.ipynb")) == ["ok", "ok"]
        write(folder / "b.ipynb", "def save():\n    open('second', 'w')", "save()")
        assert statuses(await answer(client, "run_notebook", path="b.ipynb")) == [
            "not-run",
            "blocked",
        ]
        assert "safe" in await refusal(client, "run_notebook", path="a.ipynb", safe=False)

    session(folder, task, "--ok-dests", "flagged")
    assert not (folder / "later/x").exists()
    assert not (folder / "second").exists()


def test_paths_stay_in_the_folder(folder):
    outside = folder.parent / "outside.ipynb"
    write(outside, "1")
    (folder / "link.ipynb").symlink_to(outside)
    (folder / "up").symlink_to(folder.parent)

    async def task(client):
        for tool in ["list_chapters", "run_notebook", "verify_folder", "list_pending_approvals"]:
            for path in [
                "../outside.ipynb",
                str(outside),
                "link.ipynb",
                "up/outside.ipynb",
                "../no",
            ]:
                assert "lies outside" in await refusal(client, tool, path=path)
        (report,) = (await answer(client, "verify_folder"))["notebooks"]
        assert (report["status"], report["cells"]) == ("failed", [])

    session(folder, task)


def test_the_ceiling_holds_against_a_call_and_a_cell(folder):
    write(folder / "a.ipynb", "#| timeout: 0\nwhile True: pass")

    async def task(client):
        report = await answer(client, "run_notebook", path="a.ipynb", timeout=500)
        assert statuses(report) == ["timed-out"]
        assert "ran longer than 1s" in report["message"]
        assert "higher --timeout" in report["message"]

    session(folder, task, "--timeout", "1")


def test_cancelling_ends_the_kernel(folder):
    started = "import os\nos.mkdir(f'pid{os.getpid()}')\nwhile True: pass"
    write(folder / "a.ipynb", started)

    async def task(client):
        call = asyncio.create_task(answer(client, "run_notebook", path="a.ipynb", timeout=500))
        await asyncio.wait_for(until(lambda: any(folder.glob("pid*"))), 60)
        kernel = psutil.Process(int(next(folder.glob("pid*")).name[3:]))
        call.cancel()
        await asyncio.wait_for(until(lambda: not kernel.is_running()), 60)
        assert (await answer(client, "list_chapters", path="a.ipynb"))["chapters"] == []

    session(folder, task, "--no-safe")


def test_images_come_as_images_and_long_output_is_cut(folder):
    image = f"display({{'image/png': '{PNG}'}}, raw=True)"
    write(folder / "a.ipynb", image, "print('start' + 'x' * 500_000 + 'end')", *["1"] * 120)

    async def task(client):
        result = await client.call_tool("run_notebook", {"path": "a.ipynb", "first": 2})
        text, picture = result.content
        assert (picture.mime_type, base64.b64decode(picture.data)) == (
            "image/png",
            base64.b64decode(PNG),
        )
        shown, printed = json.loads(text.text)["cells"]
        assert shown["outputs"][0]["image"] == 1
        assert printed["stdout"].startswith("start")
        assert printed["stdout"].endswith("end\n")
        assert "characters cut" in printed["stdout"]
        assert len(text.text) < 10_000
        report = await answer(client, "run_notebook", path="a.ipynb")
        assert (len(report["cells"]), report["cellsLeftOut"]) == (100, 22)

    session(folder, task)


def test_a_noisy_notebook_fits_one_answer_and_short_markup_is_shown(folder):
    noisy = "for _ in range(10): display('z' * 1000)"
    markup = "from IPython.display import *\ndisplay(HTML('<b>hi</b>'), JSON({'a': [1]})); 1/0"
    write(folder / "a.ipynb", *[noisy] * 40, markup)

    async def task(client):
        report = await answer(client, "run_notebook", path="a.ipynb")
        assert len(json.dumps(report)) < 50_000
        assert len(report["cells"]) + report["cellsLeftOut"] == 41
        html, data, error = (output["text"] for output in report["cells"][-1]["outputs"])
        assert (html, data) == ("[text/html]\n<b>hi</b>", '[application/json]\n{"a":[1]}')
        assert "ZeroDivisionError" in error

    session(folder, task)


def test_snippets_run_in_the_live_kernel_of_a_notebook_in_the_folder(folder):
    home = folder.parent

    def open_notebook(url, path):
        write(home / path, "1")
        body = {"path": path, "type": "notebook", "kernel": {"name": "python3"}}
        requests.post(f"{url}api/sessions?token={TOKEN}", json=body, timeout=60).raise_for_status()

    def is_idle(url):
        kernels = requests.get(f"{url}api/kernels?token={TOKEN}", timeout=60).json()
        return all(kernel["execution_state"] != "busy" for kernel in kernels)

    async def task(client):
        open_notebook(url, "outside.ipynb")
        assert "no active kernel" in (await answer(client, "execute_code", code="1"))["error"]

        open_notebook(url, "project/a.ipynb")
        first = await answer(client, "execute_code", code="n = 2 + 2\nprint(n)")
        assert (first["stdout"], first["error"]) == ("4\n", "")
        # A kernel that still looked busy would get only the short limit to answer.
        await asyncio.wait_for(until(lambda: is_idle(url)), 60)
        endless = await answer(client, "execute_code", code="while True: pass", timeout=0.5)
        assert endless["status"] == "timed-out"
        assert (await answer(client, "execute_code", code="n"))["result"] == "4"
        blocked = await answer(client, "execute_code", code="open('x', 'w')")
        assert (blocked["status"], "ask your user" in blocked["error"]) == ("blocked", True)

    with running_server(home, home) as url:
        session(folder, task, env={"JUPYTER_RUNTIME_DIR": str(home / "RUNTIME")})
    assert not (folder / "x").exists()

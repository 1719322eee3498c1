"""What `nbwarden mcp` does about the habits of real clients."""

import asyncio
import base64
import io
import json
import subprocess

import pytest
from PIL import Image
from test_mcp import NBWARDEN, answer, refusal, session, write
from test_mcp_kept import run, sources


def shows(image, kind="png"):
    """A cell that displays this image."""
    data = io.BytesIO()
    image.save(data, kind)
    text = base64.b64encode(data.getvalue()).decode()
    return f"display({{'image/{kind}': '{text}'}}, raw=True)"


async def images(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    text, *others = result.content
    assert result.structured_content == (None if others else json.loads(text.text))
    return [Image.open(io.BytesIO(base64.b64decode(each.data))) for each in others]


def test_images_come_for_the_cells_asked_about_and_without_structured_content(tmp_path):
    one, two, three = (shows(Image.new("RGB", (width, 1))) for width in (1, 2, 3))
    write(tmp_path / "a.ipynb", f"a = 1\n{one}", f"a\n{two}", "# Last", three)

    async def task(client):
        async def widths(tool, **arguments):
            return [each.width for each in await images(client, tool, **arguments)]

        a = {"path": "a.ipynb"}
        assert await widths("run_cells", cells=["@2"], show_outputs=True, wait=600, **a) == [2]
        assert await widths("read_notebook", outputs=True, **a) == []
        assert await widths("read_notebook", outputs=True, cells=["@1"], **a) == [1]
        assert await widths("run_cells", changed=True, show_outputs=True, wait=600, **a) == [3]
        assert await widths("execute_code", code=two, wait=600) == [2]
        assert await widths("run_notebook", wait=600, **a) == []
        assert await widths("run_notebook", through_chapter="Last", wait=600, **a) == [3]
        assert await widths("run_notebook", images=["@1"], wait=0, **a) == []
        assert await widths("await_run", wait=600) == [1]

    session(tmp_path, task)


def test_large_images_are_scaled_and_damaged_ones_are_named(tmp_path):
    halves = Image.new("RGB", (3840, 2880), "red")
    halves.paste("blue", (1920, 0, 3840, 2880))
    noise = """import io, random
from PIL import Image
data = io.BytesIO()
Image.frombytes('RGB', (1100, 1100), random.Random(1).randbytes(3 * 1100**2)).save(data, 'png')
from IPython import display as shown
shown.Image(data.getvalue())"""
    wide = Image.new("P", (4000, 1))
    cells = [
        shows(halves),
        shows(halves.resize((1000, 2000)), "jpeg").replace("image/jpeg", "image/png"),
        shows(wide),
        noise,
        shows(wide, "gif"),
        "display({'image/png': 'AAAA'}, raw=True)",
        shows(halves)[:200] + "'}, raw=True)",
    ]
    write(tmp_path / "a.ipynb", *cells)

    async def task(client):
        arguments = {"path": "a.ipynb", "first": len(cells), "wait": 600}
        text, *sent = (await client.call_tool("run_notebook", arguments)).content
        outputs = [cell["outputs"][0] for cell in json.loads(text.text)["cells"]]
        assert "could not be read" in sent[outputs[6]["image"] - 1].text
        assert ("too large" in outputs[4]["note"], "not an image" in outputs[5]["note"]) == (
            True,
            True,
        )
        contents = [sent[output["image"] - 1] for output in outputs[:4]]
        pictures = [Image.open(io.BytesIO(base64.b64decode(each.data))) for each in contents]
        assert [(each.format, each.size) for each in pictures] == [
            ("PNG", (1568, 1176)),
            ("JPEG", (784, 1568)),
            ("PNG", (1568, 1)),
            ("JPEG", (1100, 1100)),
        ]
        assert [each.mime_type for each in contents] == ["image/png", "image/jpeg"] * 2
        corners = [pictures[0].getpixel(at) for at in [(0, 0), (1567, 1175)]]
        assert corners == [(255, 0, 0, 255), (0, 0, 255, 255)]

    session(tmp_path, task)


@pytest.mark.slow
def test_a_long_call_answers_running_unless_it_is_told_to_wait(tmp_path):
    sleeps = "import time\ntime.sleep(31)"
    write(tmp_path / "a.ipynb", "# Wait", sleeps)
    seen = []

    async def on_progress(progress, total, message):
        seen.append((progress, message))

    async def task(client):
        async def awaited(tool, **arguments):
            first = await answer(client, tool, timeout=600, **arguments)
            last = await answer(client, "await_run", run=first["run"], wait=600)
            return first["status"], last["status"]

        arguments = {"path": "a.ipynb", "timeout": 600, "wait": 600}
        patient, *others = await asyncio.gather(
            client.call_tool("run_notebook", arguments, progress_callback=on_progress),
            awaited("run_notebook", path="a.ipynb"),
            awaited("verify_folder"),
            awaited("execute_code", code=sleeps, notebook="a.ipynb"),
        )
        assert patient.structured_content["status"] == "passed"
        assert others == [("running", "passed"), ("running", "passed"), ("running", "ok")]

    session(tmp_path, task)
    values = [progress for progress, _ in seen]
    assert len(values) > 5
    assert values == sorted(set(values))
    assert seen[-1][1] == "cell 1 of 1, in Wait"


def test_root_names_the_folder_and_the_whole_disk_is_refused(tmp_path):
    project = tmp_path / "my project"
    (project / ".git").mkdir(parents=True)
    (project / "pyproject.toml").write_text("[tool.nbwarden.mcp]\nedit = true\n")
    write(project / "a.ipynb", "open('out.txt', 'w').close()")
    write(tmp_path / "outside.ipynb", "1")

    async def task(client):
        assert "edit_cell" in [tool.name for tool in (await client.list_tools()).tools]
        assert (await run(client))["status"] == "passed"
        outside = str(tmp_path / "outside.ipynb")
        assert "lies outside" in await refusal(client, "read_notebook", path=outside)

    session(tmp_path.anchor, task, "--ok-writes", "out.txt", "--root", str(project))
    assert (project / "out.txt").exists()

    def complaint(folder, *flags):
        ended = subprocess.run(
            [NBWARDEN, "mcp", *flags], cwd=folder, input="", capture_output=True, text=True
        )
        assert (ended.returncode, ended.stdout) == (2, "")
        return ended.stderr

    assert "--root DIR" in complaint(tmp_path.anchor)
    assert "Cannot serve nowhere: no such file" in complaint(tmp_path, "--root", "nowhere")
    (project / "pyproject.toml").write_text("[tool.nbwarden.mcp]\nroot = '..'\n")
    assert "cannot be set here" in complaint(project)


def test_the_copy_from_before_the_agent_outlasts_many_edits_by_both(tmp_path):
    notebook = tmp_path / "a.ipynb"
    write(notebook, "original")

    async def task(client):
        for count in range(8):
            await answer(client, "insert_cell", path="a.ipynb", source="agent")
            write(notebook, f"person {count}")

    session(tmp_path, task, "--edit")
    copies = [sources(each) for each in sorted((tmp_path / ".ipynb_checkpoints").iterdir())]
    assert copies == [["original"], *([f"person {count}"] for count in range(2, 7))]

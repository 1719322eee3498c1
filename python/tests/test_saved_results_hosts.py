"""Saved results, through the Python API and an agent's tools."""

import os

import nbwarden
from test_mcp import answer, session, write

CELLS = ("import time", "time.sleep(1.1)\nx = 1", "print(x)")


def test_a_script_and_an_agent_share_a_result_that_verifying_leaves_alone(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    (folder / ".git").mkdir(parents=True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write(folder / "a.ipynb", *CELLS)
    report = nbwarden.exec_nb(folder / "a.ipynb", allow_new=True, save_results=True)
    assert report["cells"][1]["resultSaved"]

    async def task(client):
        async def run(**arguments):
            return await answer(client, "run_cells", path="a.ipynb", wait=600, **arguments)

        first = await run(changed=True, show_outputs=True)
        assert (first["restored"], first["results"][2]["stdout"]) == ("@2", "1\n")
        assert (await run(changed=True))["passed"] == 0
        assert (await run(cells=["@2"]))["restored"] == "@2"
        assert "restored" not in await run(cells=["@2"], refresh=True)
        verified = await answer(client, "verify_folder", wait=600)
        assert verified["status"] == "passed"
        assert "restored" not in str(verified)

    # The client passes on few variables, and a result rests on those that native libraries read.
    session(folder, task, "--save-results", env=dict(os.environ))

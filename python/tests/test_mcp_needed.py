"""`run_cells` runs no cell without what it needs."""

import asyncio

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult
from test_mcp import NBWARDEN, answer, refusal, write
from test_mcp_kept import run


def test_an_approved_cell_has_its_inputs_on_a_new_kernel(tmp_path):
    (tmp_path / ".git").mkdir()
    report = tmp_path / "report.txt"
    report.write_text("earlier")
    saves = "with open('report.txt', 'w') as f: f.write(f'{total}')"
    write(tmp_path / "a.ipynb", "total = 42", saves)

    async def approve(*_):
        return ElicitResult(action="accept", content={"allow": True})

    async def main():
        server = StdioServerParameters(command=NBWARDEN, args=["mcp"], cwd=tmp_path)
        async with Client(server, elicitation_callback=approve) as client:
            assert (await run(client))["failed"][0]["status"] == "blocked"
            assert (await run(client, cells=["@2"]))["status"] == "passed"
            assert report.read_text() == "42"
            assert "ranFirst" not in await run(client, cells=["@2"])

            await answer(client, "restart_kernel", path="a.ipynb")
            assert (await run(client, cells=["@2"]))["ranFirst"] == "@1"
            assert report.read_text() == "42"
            both = {"changed": True, "alone": True}
            assert "`alone`" in await refusal(client, "run_cells", path="a.ipynb", **both)

    asyncio.run(main())

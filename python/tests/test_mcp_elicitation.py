"""The person's answers to a block, through the official MCP client."""

import asyncio

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import INTERNAL_ERROR, ElicitResult, ErrorData
from test_mcp import NBWARDEN, PROJECT_FILE, answer, write
from test_mcp_kept import run

YES = ElicitResult(action="accept", content={"allow": True})


def writes(name):
    return f"open('{name}', 'w').close()"


def with_person(folder, task, *flags, **options):
    """`task` gets the client, the questions as they come, and a queue for the answers."""
    (folder / ".git").mkdir()

    async def main():
        questions, replies = asyncio.Queue(), asyncio.Queue()

        async def ask(_, request):
            questions.put_nowait(request)
            return await replies.get()

        server = StdioServerParameters(command=NBWARDEN, args=["mcp", *flags], cwd=folder)
        async with Client(server, elicitation_callback=ask, **options) as client:
            await task(client, questions, replies)

    asyncio.run(main())
    assert not (folder / PROJECT_FILE).exists()


def test_only_a_plain_yes_allows_and_only_a_no_is_final(tmp_path):
    # Each answer, what the agent is told, and whether the next call asks again.
    cases = [
        (ElicitResult(action="decline"), "did not allow", False),
        (ElicitResult(action="accept", content={"allow": False}), "did not allow", False),
        (ElicitResult(action="cancel"), "did not allow", True),
        (ElicitResult(action="accept", content={"allow": "true"}), "could not be asked", True),
        (ErrorData(code=INTERNAL_ERROR, message="no window"), "no window", True),
    ]
    write(tmp_path / "a.ipynb", *(writes(f"{at}.txt") for at in range(len(cases))))

    async def task(client, questions, replies):
        for at, (reply, told, asks_again) in enumerate(cases):
            for is_asked in (True, asks_again):
                if is_asked:
                    replies.put_nowait(reply)
                report = await run(client, cells=[f"@{at + 1}"], alone=True)
                assert (report["status"], told in report["approval"]) == ("failed", True), report
                if is_asked:
                    assert f"- write {at}.txt" in questions.get_nowait().message
                assert questions.empty()

    with_person(tmp_path, task)
    assert not list(tmp_path.glob("*.txt"))


def test_a_slow_answer_outlasts_its_call_and_covers_only_the_source_shown(tmp_path):
    write(tmp_path / "a.ipynb", writes("out.txt"))
    edit = {"path": "a.ipynb", "cell": "@1"}

    async def task(client, questions, replies):
        assert (await run(client, wait=0))["status"] == "running"
        question = await questions.get()
        assert question.requested_schema["properties"]["allow"]["default"] is False
        waiting = await answer(client, "await_run", wait=0)
        assert "waiting for your user to allow cell 1 to write out.txt" in waiting["progress"]
        await answer(client, "edit_cell", old="close()", new="write('other')", **edit)
        replies.put_nowait(YES)
        assert "allowed cell 1" in (await answer(client, "await_run", wait=600))["approval"]

        replies.put_nowait(ElicitResult(action="decline"))
        assert (await run(client))["status"] == "failed"
        assert "write('other')" in questions.get_nowait().message
        assert not (tmp_path / "out.txt").exists()
        await answer(client, "edit_cell", old="write('other')", new="close()", **edit)
        assert (await run(client))["status"] == "passed"

    with_person(tmp_path, task, "--edit", mode="legacy")
    assert (tmp_path / "out.txt").read_text() == ""


@pytest.mark.slow
def test_a_cancelled_call_withdraws_its_question(tmp_path):
    write(tmp_path / "a.ipynb", writes("out.txt"))
    (tmp_path / ".git").mkdir()

    async def main():
        asked, withdrawn = asyncio.Event(), asyncio.Event()

        async def ask(*_):
            if asked.is_set():
                return YES
            asked.set()
            try:
                await asyncio.Event().wait()
            finally:
                withdrawn.set()

        server = StdioServerParameters(command=NBWARDEN, args=["mcp"], cwd=tmp_path)
        async with Client(server, elicitation_callback=ask) as client:
            call = asyncio.create_task(run(client))
            await asked.wait()
            call.cancel()
            await asyncio.wait_for(withdrawn.wait(), 120)
            assert "allowed cell 1" in (await run(client))["approval"]
            assert not (tmp_path / "out.txt").exists()

    asyncio.run(main())


def test_a_yes_is_reported_although_the_next_question_fails(tmp_path):
    write(tmp_path / "a.ipynb", writes("a.txt"), writes("b.txt"))

    async def task(client, questions, replies):
        replies.put_nowait(YES)
        replies.put_nowait(ErrorData(code=INTERNAL_ERROR, message="no window"))
        told = (await run(client, keep_going=True))["approval"]
        assert "allowed cell 1 to write a.txt" in told
        assert "could not be asked" in told

    with_person(tmp_path, task)


@pytest.mark.slow
def test_the_rights_of_one_cell_add_up_on_fresh_kernels(tmp_path):
    # Review cannot see these, so each shows only when the one before is allowed.
    hidden = "for name in ('a', 'b'): getattr(__builtins__, 'op' + 'en')(name, 'w').close()"
    write(tmp_path / "a.ipynb", hidden)

    async def task(client, questions, replies):
        def run_notebook():
            return answer(client, "run_notebook", path="a.ipynb", wait=600, timeout=600)

        for name in "ab":
            replies.put_nowait(YES)
            assert "allowed cell 1" in (await run_notebook())["approval"]
            assert f"- write {name}\n" in questions.get_nowait().message
        assert (await run_notebook())["status"] == "passed"

    with_person(tmp_path, task)
    assert (tmp_path / "b").exists()

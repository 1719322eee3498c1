"""The relay by itself: a reader that has stalled, and Landlock."""

import json
import select
import socket
import subprocess
import sys

import pytest
from nbwarden.relay.confinement.support import on_own_thread
from nbwarden.relay.kernel import DROP_NOTE, LARGEST_BACKLOG, LARGEST_RICH_BACKLOG
from nbwarden.relay.pipe import Pipe
from waiting import until

FLOOD = """\
from IPython.display import clear_output
for _ in range(150):
    clear_output()
    text = "x" * 2**20 + "\\n"
    {show}
"""
# A reader that has stalled has no other way to learn that the relay has taken everything.
SERVE = """\
from nbwarden import relay
from nbwarden.relay.pipe import Pipe
send = Pipe.send
def announcing(pipe, kernel, channel, parts):
    send(pipe, kernel, channel, parts)
    if b'"idle"' in parts[-1] and b'"flood"' in parts[1]:
        open("taken", "w").close()
Pipe.send = announcing
relay.serve({pipe})
"""


def frames(pipe, ours):
    while not pipe.closed:
        pipe.flush()
        assert select.select([ours], [], [], 60)[0]
        yield from pipe.receive()


def execute(pipe, name, code):
    header = {"msg_id": name, "msg_type": "execute_request", "session": "s", "version": "5.3"}
    parts = (header, {}, {}, {"code": code, "silent": False})
    pipe.send(1, "shell", [json.dumps(part).encode() for part in parts])
    pipe.flush()


@pytest.mark.parametrize(
    ("show", "backlog"),
    [
        ("print(text, end='', flush=True)", LARGEST_BACKLOG),
        ("display({'text/plain': text}, raw=True)", LARGEST_RICH_BACKLOG),
    ],
)
def test_output_past_the_backlog_gives_way_to_a_note(tmp_path, show, backlog):
    ours, theirs = socket.socketpair()
    command = [sys.executable, "-c", SERVE.format(pipe=theirs.fileno())]
    with subprocess.Popen(command, pass_fds=[theirs.fileno()], cwd=tmp_path), ours, theirs:
        pipe = Pipe(ours.fileno())
        incoming = frames(pipe, ours)
        pipe.tell(1, "start", {"python": sys.executable, "cwd": str(tmp_path), "env": {}})
        assert next(incoming).channel == "ready"
        execute(pipe, "flood", FLOOD.format(show=show))
        until((tmp_path / "taken").exists)

        shown = []
        for frame in incoming:
            header, _, _, content = map(json.loads, frame.parts)
            if header["msg_type"] == "clear_output":
                shown.append("")
            elif header["msg_type"] == "stream":
                shown[-1] += content["text"]
            elif header["msg_type"] == "display_data":
                shown[-1] += content["data"]["text/plain"]
            elif content.get("execution_state") == "idle":
                break

    whole = "x" * 2**20 + "\n"
    kept = backlog // 2**20 - 1
    assert len(shown) == 150
    assert all(text == whole for text in shown[:kept])
    assert DROP_NOTE in shown
    assert all(text == whole or DROP_NOTE in text for text in shown)


@pytest.mark.skipif(sys.platform != "linux", reason="Landlock needs Linux")
def test_landlock_holds_without_the_supervisor(tmp_path):
    from nbwarden.relay.confinement.openings import Openings
    from nbwarden.relay.confinement.restrict import apply_landlock

    old = tmp_path / "old"
    old.write_text("precious")

    def attempt():
        apply_landlock(Openings({}).ruleset)
        for change in (old.unlink, (tmp_path / "new").touch, lambda: old.write_text("")):
            with pytest.raises(PermissionError):
                change()
        return old.read_text()

    assert on_own_thread(attempt) == "precious"

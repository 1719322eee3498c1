"""The relay with a reader that has stalled."""

import json
import select
import socket
import subprocess
import sys
import time

from nbwarden.relay.kernel import DROP_NOTE, LARGEST_BACKLOG
from nbwarden.relay.pipe import Pipe

FLOOD = """\
from IPython.display import clear_output
for _ in range(150):
    clear_output()
    print("x" * 2**20, flush=True)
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


def test_text_past_the_backlog_gives_way_to_a_note(tmp_path):
    ours, theirs = socket.socketpair()
    serve = f"import nbwarden.relay as relay; relay.serve({theirs.fileno()})"
    with subprocess.Popen([sys.executable, "-c", serve], pass_fds=[theirs.fileno()]), ours, theirs:
        pipe = Pipe(ours.fileno())
        incoming = frames(pipe, ours)
        pipe.tell(1, "start", {"python": sys.executable, "cwd": str(tmp_path), "env": {}})
        assert next(incoming).channel == "ready"
        execute(pipe, "flood", FLOOD + "open('printed', 'w').close()")
        deadline = time.monotonic() + 120
        while not (tmp_path / "printed").exists():
            assert time.monotonic() < deadline
            time.sleep(0.05)

        shown = []
        for frame in incoming:
            header, _, _, content = map(json.loads, frame.parts)
            if header["msg_type"] == "clear_output":
                shown.append("")
            elif header["msg_type"] == "stream":
                shown[-1] += content["text"]
            elif content.get("execution_state") == "idle":
                break

    whole = "x" * 2**20 + "\n"
    kept = LARGEST_BACKLOG // 2**20 - 1
    assert len(shown) == 150
    assert all(text == whole for text in shown[:kept])
    assert DROP_NOTE in shown
    assert all(text == whole or DROP_NOTE in text for text in shown)

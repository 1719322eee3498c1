"""A kernel that takes shortcuts sends what a stock kernel sends, in the same order."""

import json
import re
import sys

import pytest
from guarded_kernel import KERNELSIDE, LEGACY_PYTHON, PATIENCE, Kernel

# The shortcuts without the warden, for every request.
INSTALL = """\
def install(kernel=get_ipython().kernel):
    import importlib, sys
    sources, boot = kernel.get_parent("shell")["metadata"]["sources"], {"__name__": "boot"}
    exec(sources["boot"], boot)
    sys.meta_path.append(boot["TextImporter"]("sent", sources))
    shortcuts = importlib.import_module("sent.shortcuts")
    shortcuts.install(kernel, lambda request: request["msg_type"] == "execute_request")
install()
"""

CELLS = [
    "import asyncio, gc, os, signal, sys, threading, comm\nfrom IPython.display import *",
    *(f"x = {number}\nprint(x)" for number in range(30)),
    "print('a'); display(1); print('b', file=sys.stderr); display(2); print('c'); 3",
    "print('a', flush=True); print('b', file=sys.stderr, flush=True); print('c')",
    "print('gone'); clear_output(wait=True); h = display('old', display_id='d'); h.update('new')",
    "t = threading.Thread(target=lambda: (print('t'), display('u'))); t.start(); t.join(); 1",
    "print('before')\nawait asyncio.sleep(0)\nprint('after')\n'awaited'",
    "print('asking'); print(input('name? '))",
    "c = comm.create_comm('t', data={'a': 1}, comm_id='c', buffers=[b'\\0' * 99_999])\n"
    "c.on_msg(lambda message: (print('heard'), c.send(message['content']['data'])))",
    {"comm_id": "c", "data": {"n": 1.0}},
    "print('é\\udcff', '→' * 100_000)",
    "display({'application/json': {'n': float('nan'), 's': {1}}}, raw=True)",
    "print('first'); 1 / 0",
    "print('first'); signal.raise_signal(signal.SIGINT); print('never')",
    "if x:\n        a = 1\n    b = 2",
    "x is 1",
    "where = %pwd\n%colors nocolor",
    "%%capture caught\nprint('hidden')",
    "caught.stdout, _, In[5], len(In), sorted(Out)",
    "if not os.fork():\n    os._exit(0)\nos.wait()[1]",
    "hook = lambda message: print('hooked', file=sys.stderr)\n"
    "sys.stdout.register_hook(hook); print('with a hook')",
    "sys.stdout.unregister_hook(hook)",
    "flushes = []; sys.stderr.flush = lambda: flushes.append(1)",
    "del sys.stderr.flush; len(flushes)",
    "get_ipython().input_transformers_cleanup.append(lambda lines: print('seen') or lines)",
    "type(sys.stdout).__name__, sorted(type(each).__name__ for each in threading.enumerate())",
]


def take_shortcuts(kernel):
    sources = {
        ".".join(path.relative_to(KERNELSIDE).with_suffix("").parts): path.read_text("utf-8")
        for path in KERNELSIDE.rglob("*.py")
    }
    request = kernel.send(INSTALL, {"sources": sources})
    assert kernel.outcome(request).printed == ""


def queue(kernel, cell):
    client = kernel.client
    if isinstance(cell, str):
        return client.execute(cell, allow_stdin=True, stop_on_error=False)
    message = client.session.msg("comm_msg", cell)
    client.shell_channel.send(message)
    return message["msg_id"]


def published(kernel, requests):
    """All of IOPub up to the last `idle`. Where a stream's text is split is up to a timer."""
    found, last = [], (len(requests) - 1, "status", {"execution_state": "idle"}, [])
    while last not in found[-1:]:
        message = kernel.client.get_iopub_msg(timeout=PATIENCE)
        if (parent := message["parent_header"].get("msg_id")) not in requests:
            continue
        head, content = (requests.index(parent), message["msg_type"]), message["content"]
        if (
            head[1] == "stream"
            and found[-1][:2] == head
            and found[-1][2]["name"] == content["name"]
        ):
            found[-1][2]["text"] += content["text"]
        else:
            found.append((*head, content, [bytes(each).hex() for each in message["buffers"]]))
    return found


def transcript(kernel):
    # A timer would flush the two streams in an order of its own.
    kernel.unguarded("import sys; sys.stdout.flush_interval = sys.stderr.flush_interval = 3600")
    client, requests = kernel.client, []
    for cell in CELLS:
        if isinstance(cell, dict):
            # ipykernel 7 would let it overtake a cell that awaits.
            client.get_stdin_msg(timeout=PATIENCE)
            client.input("Ada")
            early = published(kernel, requests)
        requests.append(queue(kernel, cell))
    messages = early + published(kernel, requests)
    replies = [client.get_shell_msg(timeout=PATIENCE) for cell in CELLS if isinstance(cell, str)]
    messages += [(requests.index(r["parent_header"]["msg_id"]), r["content"]) for r in replies]
    own = r'pid=\d+|ipykernel_\d+|"engine_uuid": "[^"]*"'
    return [re.sub(own, "", json.dumps(message)) for message in messages]


PYTHONS = pytest.mark.parametrize("python", [sys.executable, LEGACY_PYTHON], ids=["7", "6"])


@PYTHONS
def test_messages_equal_those_of_a_stock_kernel(python, tmp_path_factory):
    with Kernel(tmp_path_factory.mktemp("stock"), python) as stock:
        # In place of the request that installs.
        stock.unguarded("pass")
        expected = transcript(stock)
    with Kernel(tmp_path_factory.mktemp("quick"), python) as quick:
        take_shortcuts(quick)
        assert transcript(quick) == expected
    assert len(expected) > 4 * len(CELLS)


def printed(kernel, cells):
    messages = published(kernel, [queue(kernel, cell) for cell in cells])
    return [(at, content["text"]) for at, kind, content, _ in messages if kind == "stream"]


WAKINGS = """\
thread, wakings = get_ipython().kernel.iopub_thread, []
class Pipe:
    def send(self, data, pipe=thread._event_pipe):
        wakings.append(data)
        pipe.send(data)
thread._local.event_pipe = Pipe()
sys.modules["sent.shortcuts.iopub"].PATIENCE_SECONDS = 600
"""

CHATTER = """\
def chatter():
    for number in range(300):
        print(number, flush=True)
chatterer = threading.Thread(target=chatter)
chatterer.start()
"""


@PYTHONS
def test_output_of_other_threads_is_whole_and_quiet_cells_wake_none(python, tmp_path):
    with Kernel(tmp_path, python) as kernel:
        take_shortcuts(kernel)
        kernel.unguarded("import os, sys, threading")
        found = printed(kernel, [CHATTER, *["pass"] * 30, "chatterer.join()"])
        assert "".join(text for _, text in found) == "".join(f"{n}\n" for n in range(300))

        # A run does this after each cell.
        kernel.unguarded("from sent.output.streams import drain_descriptors as drain")
        cells = [f"os.write(1, b'{n}'); drain([sys.stdout])" for n in range(30)]
        assert printed(kernel, cells) == [(n, str(n)) for n in range(30)]

        kernel.unguarded(WAKINGS)
        cells = ["wakings.clear()", *["x = 1"] * 10, "print(len(wakings))"]
        assert printed(kernel, cells) == [(11, "0\n")]


def test_a_descriptor_that_leads_elsewhere_is_left_alone(tmp_path):
    with Kernel(tmp_path) as kernel:
        kernel.unguarded("import os; _ = os.dup2(os.open('taken', os.O_CREAT | os.O_WRONLY), 1)")
        take_shortcuts(kernel)
        assert printed(kernel, ["print('a'); _ = os.write(1, b'b')"]) == [(0, "a\n")]
    assert (tmp_path / "taken").read_bytes() == b"b"

"""A real kernel that gets the guard as text and arms it around a cell, as the engine does."""

import json
import os
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec

REPOSITORY = Path(__file__).parents[2]
KERNELSIDE = REPOSITORY / "python/nbwarden/kernelside"
LEGACY_PYTHON = REPOSITORY / ".venv/legacy/bin/python"
PATIENCE = 180

LOADER = """
import functools, importlib, sys, time

boot = {'__name__': 'boot'}
exec(sources['boot'], boot)
sys.meta_path.append(boot['TextImporter']('_guard_under_test', sources))
guard = importlib.import_module('_guard_under_test.guard')
importlib.import_module('_guard_under_test.runtime.shell_stream').reply_through_stream(
    shell.kernel
)
execute = shell.kernel.do_execute

@functools.wraps(execute)
async def do_execute(*args, **kwargs):
    request = shell.kernel.get_parent()
    order, answers = (request['metadata'].get(key) for key in ('order', 'answers'))
    asked = []
    def ask(block):
        asked.append(block)
        time.sleep(0.01)
        return answers.pop(0)
    if order:
        name = request['header']['msg_id']
        guard.arm(order, shell.user_ns, shell.starting_dir, name, None if answers is None else ask)
    reply = await execute(*args, **kwargs)
    return {**reply, 'payload': [
        {'blocks': guard.disarm(), 'asked': asked},
        {'blocks': guard.disarm(), 'late': guard.late_blocks()},
    ]}

shell.kernel.do_execute = do_execute
"""


@dataclass
class Outcome:
    blocks: list = field(default_factory=list)
    late: list = field(default_factory=list)
    asked: list = field(default_factory=list)
    request: str = ""
    stdout: str = ""
    stderr: str = ""
    error: str = ""
    traceback: list = field(default_factory=list)

    @property
    def stopped(self):
        return [(block["effect"], block["target"]) for block in self.blocks]

    @property
    def printed(self):
        """The output of a cell that has to have run without a block or an error."""
        assert (self.blocks, self.late, self.error) == ([], [], ""), "\n".join(self.traceback)
        return self.stdout.strip()


# Stands for the project of the test that is running.
PROJECT = "<project>"


def rights(effect, *targets):
    return [{"effect": effect, "target": target and str(target)} for target in targets]


def grant(*effects, targets=()):
    """Any host or program, and for files the whole project and these patterns."""
    files = (f"{PROJECT}/**", *targets)
    return [
        right
        for effect in effects
        for right in rights(effect, *(files if effect in ("write", "delete") else [None]))
    ]


def kernel_manager(socket):
    """On sockets that are files, since no other test can take those."""
    # Windows has none, and on macOS a test's folder is too long a path for one.
    if sys.platform != "linux":
        return KernelManager()
    return KernelManager(transport="ipc", ip=str(socket))


class Kernel:
    def __init__(self, folder, python=sys.executable):
        """Starts with an empty home, so every cache is empty, and with bytecode writing on."""
        self.home = folder / "home"
        self.home.mkdir()
        self.root = folder
        unwanted = ("XDG_", "MPL", "IPYTHON", "PYTHONDONTWRITE", "PYTEST")
        env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(unwanted) and not name.lower().endswith("_proxy")
        }
        self.manager = kernel_manager(folder / "k")
        self.manager._kernel_spec = KernelSpec(
            argv=[str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        )
        homes = dict.fromkeys(("HOME", "USERPROFILE"), str(self.home))
        self.manager.start_kernel(cwd=str(folder), env={**env, **homes})
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(PATIENCE)
        sources = {
            ".".join(path.relative_to(KERNELSIDE).with_suffix("").parts): path.read_text("utf-8")
            for path in KERNELSIDE.rglob("*.py")
        }
        scope = f"{{'sources': {sources!r}, 'shell': get_ipython(), '__name__': 'loader'}}"
        self.unguarded(f"exec({LOADER!r}, {scope})")

    def enter(self, root):
        """Begin afresh in another project."""
        root.mkdir()
        self.root = root
        self.unguarded(
            "for _name in {*globals()} - {*get_ipython().user_ns_hidden}: del globals()[_name]\n"
            "import os, sys, shutil, subprocess, threading\nfrom pathlib import Path\n"
            f"os.chdir({str(root)!r})\nsys.modules.pop('helper', None);"
        )

    def run(self, code, answers=None, **order):
        """`answers` are the rights with which a person replies to each question."""
        return self.outcome(self.send(code, {"order": self.order(**order), "answers": answers}))

    def order(self, **changes):
        order = {
            "root": str(self.root),
            "grant": grant(),
            "functions": {},
            "allow": [],
            "okWrites": [],
            "okDests": [],
            "okHosts": [],
            "okEffects": [],
            "replay": None,
            **changes,
        }
        return json.loads(json.dumps(order).replace(PROJECT, json.dumps(str(self.root))[1:-1]))

    def unguarded(self, code):
        """As Shift+Enter does."""
        return self.outcome(self.send(code, {})).printed

    def send(self, code, metadata):
        content = {"code": code, "silent": False, "stop_on_error": False, "allow_stdin": False}
        request = self.client.session.msg("execute_request", content, metadata=metadata)
        self.client.shell_channel.send(request)
        return request

    def outcome(self, request):
        outcome = Outcome(request=request["header"]["msg_id"])
        for kind, content in self._answers(self.client.get_iopub_msg, request):
            if kind == "stream":
                name = content["name"]
                setattr(outcome, name, getattr(outcome, name) + content["text"])
            elif kind == "error":
                outcome.error = f"{content['ename']}: {content['evalue']}"
                outcome.traceback = content["traceback"]
            elif kind == "status" and content["execution_state"] == "idle":
                break
        _, reply = next(self._answers(self.client.get_shell_msg, request))
        for payload in reply.get("payload", []):
            for name in ("blocks", "late", "asked"):
                getattr(outcome, name).extend(payload.get(name, []))
        return outcome

    def _answers(self, receive, request):
        while True:
            message = receive(timeout=PATIENCE)
            if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                yield message["msg_type"], message["content"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)


def snapshot(folder):
    """All that an effect could have changed there."""
    return {
        str(path.relative_to(folder)): (
            path.lstat().st_mode,
            (path.read_bytes(), path.stat().st_mtime_ns) if path.is_file() else None,
        )
        for path in folder.rglob("*")
        if "__pycache__" not in path.parts
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections += 1
        self.server.connected.set()
        super().handle()

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self.path)
        status, kind = 404 if "missing" in self.path else 200, "application/json"
        answer = json.dumps({"path": self.path, "size": len(body), "é": "→"}, ensure_ascii=False)
        payload = answer.encode()
        if "binary" in self.path:
            kind, payload = "image/png", bytes(range(256))
        elif "events" in self.path:
            kind, payload = "text/event-stream", b"data: 1\n\ndata: 2\n\n"
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def loopback_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.connections = [], 0
        server.connected = threading.Event()
        server.port = server.server_address[1]
        server.host = f"127.0.0.1:{server.port}"
        server.url = f"http://{server.host}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()

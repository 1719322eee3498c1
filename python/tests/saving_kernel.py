"""A real kernel that gets nbwarden's orders, as the engine sends them."""

import os
import sys
import uuid
from dataclasses import dataclass, field

from guarded_kernel import KERNELSIDE, PATIENCE, kernel_manager
from jupyter_client.kernelspec import KernelSpec

INSTALL = (
    "exec(get_ipython().kernel.get_parent('shell')['metadata']['nbwarden_install']"
    "['sources']['boot'], {'__name__': 'nbwarden_install'})"
)
SOURCES = {
    ".".join(path.relative_to(KERNELSIDE).with_suffix("").parts): path.read_text("utf-8")
    for path in KERNELSIDE.rglob("*.py")
}
SHOWN = ("stream", "display_data", "execute_result", "error")

# What a restart does to the notebook's own state, in a hundredth of the time.
FORGET = """
import os, sys
for _name, _module in list(sys.modules.items()):
    if str(getattr(_module, '__dict__', {}).get('__file__')).startswith(os.getcwd()):
        del sys.modules[_name]
for _name in ('random', 'numpy.random'):
    if _name in sys.modules:
        sys.modules[_name].seed()
if 'numpy' in sys.modules:
    sys.modules['numpy'].set_printoptions(8)
if 'pandas' in sys.modules:
    sys.modules['pandas'].reset_option('display.width')
get_ipython().run_line_magic('reset', '-f')
"""


@dataclass
class Execution:
    receipt: dict = field(default_factory=dict)
    outputs: list = field(default_factory=list)

    @property
    def result(self):
        assert self.receipt["error"] is None, self.outputs
        return self.receipt["result"]

    @property
    def kind(self):
        """Or the reason, for one that was not saved."""
        return self.result.get("reason", self.result["kind"])

    @property
    def printed(self):
        assert all(kind != "error" for kind, _ in self.outputs), self.outputs
        return "".join(shown for kind, shown in self.outputs if kind == "stdout").strip()


class SavingKernel:
    def __init__(self, folder, cache, python=sys.executable, **environment):
        self.folder = folder
        socket = cache.parent / uuid.uuid4().hex[:6]
        self.manager = kernel_manager(socket)
        self.manager._kernel_spec = KernelSpec(
            argv=[str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        )
        own = {"XDG_CACHE_HOME": str(cache), "IPYTHONDIR": str(cache.parent / "ipython")}
        self.manager.start_kernel(cwd=str(folder), env={**os.environ, **own, **environment})
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(PATIENCE)
        install = {"nbwarden_install": {"sources": SOURCES, "nonce": "n"}}
        self.wait(self._send(INSTALL, install, silent=True))

    def send(self, code, choice="line", order=None, **terms):
        guard = {
            "root": str(self.folder),
            "grant": [{"effect": "write", "target": f"{self.folder}/**"}],
            "functions": {},
            "replay": None,
            **{name: [] for name in ("allow", "okWrites", "okDests", "okHosts", "okEffects")},
        }
        whole = {
            **dict.fromkeys(("limit", "expires", "imports", "budget", "snippet", "closing")),
            **dict.fromkeys(("stdin", "asks", "closes"), False),
            "nonce": "n",
            "seal": "",
            "guard": guard,
            "run": {"id": uuid.uuid4().hex, "renew": []},
            "result": choice and {"choice": choice, **terms},
            **(order or {}),
        }
        return self._send(code, {"nbwarden_order": whole}, silent=whole["snippet"] is not None)

    def run(self, code, choice="line", order=None, **terms):
        return self.wait(self.send(code, choice, order, **terms))

    def plain(self, code):
        """A cell of a run that is neither saved nor restored. Returns what it printed."""
        return self.run(code, "none", {"guard": None}).printed

    def by_hand(self, code):
        """As Shift+Enter does."""
        return self.wait(self._send(code, {}))

    def forget(self):
        self.plain(FORGET)

    def query(self, topic, **args):
        metadata = {"nbwarden_query": {"topic": topic, "args": args}}
        request = self.client.session.msg("kernel_info_request", {}, metadata=metadata)
        self.client.control_channel.send(request)
        return self.client.get_control_msg(timeout=PATIENCE)["metadata"]["nbwarden_order"]

    def _send(self, code, metadata, silent=False):
        content = {"code": code, "silent": silent, "stop_on_error": False, "allow_stdin": False}
        request = self.client.session.msg("execute_request", content, metadata=metadata)
        self.client.shell_channel.send(request)
        return request["header"]["msg_id"]

    def messages(self, request, receive=None):
        while True:
            message = (receive or self.client.get_iopub_msg)(timeout=PATIENCE)
            if message["parent_header"].get("msg_id") == request:
                yield message["msg_type"], message["content"]

    def wait(self, request):
        done = Execution()
        for kind, content in self.messages(request):
            if kind == "stream" and done.outputs and done.outputs[-1][0] == content["name"]:
                done.outputs[-1] = (content["name"], done.outputs[-1][1] + content["text"])
            elif kind == "stream":
                done.outputs.append((content["name"], content["text"]))
            elif kind in SHOWN:
                done.outputs.append((kind, content.get("data") or content["traceback"]))
            elif content.get("execution_state") == "idle":
                break
        _, reply = next(self.messages(request, self.client.get_shell_msg))
        done.receipt = (reply.get("payload") or [{}])[-1].get("receipt", {})
        return done

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.stop_channels()
        if self.manager.has_kernel:
            self.manager.shutdown_kernel(now=True)

"""The server between an agent and pages that close, hang or vanish. A socket plays each page."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Queue
from threading import Thread

import pytest
import requests
import websocket
from running_server import TOKEN, running_server

AUTHORIZED = {"Authorization": f"token {TOKEN}"}
CONFIG = """
from jupyter_server.auth import Authorizer
from nbwarden.server import agent_pages

agent_pages.REPLY_SECONDS = 5

class DenyOnRequest(Authorizer):
    def is_authorized(self, handler, user, action, resource):
        return handler.request.headers.get("X-Deny") != action

c.ServerApp.authorizer_class = DenyOnRequest
c.ServerApp.jpserver_extensions = {
    "nbwarden.server": True,
    **dict.fromkeys(["jupyterlab", "notebook", "notebook_shim", "jupyter_lsp"], False),
}
"""


class Server:
    def __init__(self, url, root):
        self.url = f"{url}api/nbwarden/agent"
        self.root = root

    def connect(self, header=AUTHORIZED, **options):
        url = f"ws{self.url[4:]}/page"
        return websocket.create_connection(url, header=header, timeout=60, **options)

    def page(self, path, unsaved=False, listens=True):
        """Gives its socket and its requests. Only a page that listens answers pings."""
        socket, received = self.connect(), Queue()
        socket.send(json.dumps({"notebooks": {path: unsaved}, "focused": True}))
        # The pong shows that the server has read all before it.
        socket.ping()
        socket.recv_frame()

        def listen():
            with suppress(websocket.WebSocketException, OSError):
                while message := socket.recv():
                    received.put(json.loads(message))

        if listens:
            Thread(target=listen, daemon=True).start()
        return socket, received

    def call(self, method, name, page=None, headers=AUTHORIZED, **options):
        params = {"file": str(self.root / name), "page": page}
        return requests.request(
            method, self.url, params=params, headers=headers, timeout=60, **options
        )

    def find(self, name):
        return self.call("GET", name).json()

    def ask(self, name, kind):
        return self.call("POST", name, self.find(name)["page"], json={"kind": kind}).json()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("server").resolve()
    root = home / "root"
    root.mkdir()
    (home / "config.py").write_text(CONFIG)
    flags = [f"--config={home / 'config.py'}", "--ServerApp.base_url=/base/"]
    with running_server(home, root, *flags) as url:
        yield Server(url, root)


def test_the_page_with_unsaved_work_is_asked_and_may_send_a_large_notebook(server):
    (server.root / "link.ipynb").symlink_to("a.ipynb")
    unsaved, asked = server.page("link.ipynb", unsaved=True)
    _, told = server.page("a.ipynb")
    reply = {"value": "x" * 11 * 2**20}
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(server.ask, "a.ipynb", "apply")
        request = asked.get(timeout=60)
        unsaved.send(json.dumps({"number": request["number"], "reply": reply}))
        assert answer.result() == reply
    assert request["path"] == "link.ipynb"
    assert told.get(timeout=60)["request"] == {"kind": "reload"}
    assert server.find("other.ipynb") == {"page": None}


def test_a_page_that_has_vanished_is_passed_over(server):
    vanished, _ = server.page("b.ipynb", unsaved=True, listens=False)
    server.page("b.ipynb")
    found = server.find("b.ipynb")
    assert found["page"] and not found["unsaved"]
    vanished.shutdown()


def test_a_page_that_hangs_or_closes_gives_a_refusal(server):
    socket, asked = server.page("c.ipynb")
    assert "does not answer" in server.ask("c.ipynb", "read")["refusal"]
    asked.get(timeout=60)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(server.ask, "c.ipynb", "read")
        asked.get(timeout=60)
        socket.abort()
        assert "closed" in answer.result()["refusal"]
    assert server.find("c.ipynb") == {"page": None}


def test_it_takes_the_token_and_the_right_to_write(server):
    reader = {**AUTHORIZED, "X-Deny": "write"}
    assert server.call("GET", "d.ipynb", headers={}).status_code == 403
    assert server.call("POST", "d.ipynb", "page", reader, json={}).status_code == 403
    for header in {}, reader:
        with pytest.raises(websocket.WebSocketException):
            server.connect(header, redirect_limit=0).recv()

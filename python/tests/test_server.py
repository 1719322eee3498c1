"""The server extension, on a real Jupyter Server."""

import os
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
import requests
import websocket
from running_server import TOKEN, running_server
from shared_cases import cases
from waiting import until

PROJECT_FILE = ".nbskill-exec-approval.json"
AUTHORIZED = {"Authorization": f"token {TOKEN}"}
CONFIG = """
import os
import socket
from jupyter_server.auth import Authorizer
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from nbwarden.server import kernels, project

# Time passes only where a test says so.
kernels.monotonic = lambda: os.stat("../clock").st_mtime
kernels.CHECK_SECONDS = 0.05
project.STALE_LOCK_SECONDS = 3600

class DenyOnRequest(Authorizer):
    def is_authorized(self, handler, user, action, resource):
        return handler.request.headers.get("X-Deny") != f"{action} {resource}"

class Reports(ZMQChannelsWebsocketConnection):
    def handle_incoming_message(self, message):
        stream = self.websocket_handler.ws_connection.stream
        option = stream.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
        poll = self.kernel_manager._restarter.time_to_dead
        self.websocket_handler.write_message(f"nodelay={bool(option)} poll={poll}")

c.ServerApp.authorizer_class = DenyOnRequest
c.ServerApp.kernel_websocket_connection_class = Reports
c.ServerApp.jpserver_extensions = {
    "nbwarden.server": True,
    **dict.fromkeys(["jupyterlab", "notebook", "notebook_shim", "jupyter_lsp"], False),
}
"""


class Server:
    def __init__(self, url, root):
        self.url = url
        self.root = root

    def request(self, method, endpoint, path, headers=None, **options):
        if isinstance(path, Path):
            path = path.relative_to(self.root).as_posix()
        return requests.request(
            method,
            f"{self.url}nbwarden/{endpoint}",
            params={"path": path},
            headers={**AUTHORIZED, **(headers or {})},
            timeout=60,
            **options,
        )

    def project(self, notebook):
        return self.request("GET", "project", notebook)

    def api(self, method, path):
        return requests.request(method, f"{self.url}api/{path}", headers=AUTHORIZED, timeout=60)

    def connect(self, kernel_id):
        """Gives the socket, once the server counts it, and the server's report on it."""
        url = f"ws{self.url[4:]}api/kernels/{kernel_id}/channels"
        socket = websocket.create_connection(url, header=AUTHORIZED, timeout=120)
        socket.send("?")
        while not (message := socket.recv()).startswith("nodelay"):
            pass
        return socket, message

    def pass_time(self, seconds):
        clock = self.root.parent / "clock"
        os.utime(clock, (clock.stat().st_mtime + seconds,) * 2)

    def swap(self, notebook, expected, text, **options):
        body = {"expected": expected, "text": text}
        return self.request("PUT", "project", notebook, json=body, **options)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("server").resolve()
    root = home / "root"
    root.mkdir()
    (home / "config.py").write_text(CONFIG)
    (home / "clock").touch()
    flags = [f"--config={home / 'config.py'}", "--ServerApp.base_url=/base/"]
    with running_server(home, root, *flags) as url:
        yield Server(url, root)


@pytest.fixture
def folder(server, tmp_path):
    folder = server.root / tmp_path.name
    folder.mkdir()
    return folder


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(("markers", "notebook", "root"), cases("projectRoots"))
def test_finds_the_project_root(server, folder, markers, notebook, root):
    make(folder, *markers, notebook)
    assert server.project(folder / notebook).json() == {
        "root": str(folder / root),
        "notebook": (folder / notebook).relative_to(folder / root).as_posix(),
        "places": {"root": str(folder / root), "folder": str((folder / notebook).parent)},
        "reachable": True,
        "text": None,
        "problem": None,
    }


def test_passes_the_file_on_as_it_was_saved(server, folder):
    text = '\ufeff{\r\n"é": 1}\r\n'
    (folder / PROJECT_FILE).write_bytes(text.encode())
    assert server.project(folder / "n.ipynb").json()["text"] == text
    assert server.swap(folder / "n.ipynb", text, "{}").ok


def test_names_a_file_that_is_not_utf8(server, folder):
    (folder / PROJECT_FILE).write_text("{}", encoding="utf-16")
    problem = f"{folder / PROJECT_FILE} is not UTF-8 text"
    assert server.project(folder / "n.ipynb").json()["problem"] == problem
    assert server.swap(folder / "n.ipynb", None, "{}").json()["message"] == problem


def test_writes_only_over_what_was_read(server, folder):
    notebook = folder / "n.ipynb"
    assert server.swap(notebook, None, "one").ok
    assert server.swap(notebook, None, "two").status_code == 409
    assert server.swap(notebook, "other", "two").status_code == 409
    assert (folder / PROJECT_FILE).read_text() == "one"
    assert server.swap(notebook, "one", "two").ok
    assert {file.name: file.read_text() for file in folder.iterdir()} == {PROJECT_FILE: "two"}


def test_one_of_many_writers_wins(server, folder):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda n: server.swap(folder / "n.ipynb", None, str(n)), range(8)))
    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 7
    assert replies[int((folder / PROJECT_FILE).read_text())].ok


def test_keeps_mode_and_link(server, folder):
    shared = folder / "shared.json"
    shared.write_text("old")
    shared.chmod(0o640)
    (folder / PROJECT_FILE).symlink_to(shared)
    assert server.swap(folder / "n.ipynb", "old", "new").ok
    assert (folder / PROJECT_FILE).is_symlink()
    assert (shared.read_text(), shared.stat().st_mode & 0o777) == ("new", 0o640)


def test_waits_for_the_lock_and_serves_others_meanwhile(server, folder):
    lock = folder / f"{PROJECT_FILE}.lock"
    lock.mkdir()
    with ThreadPoolExecutor() as pool:
        write = pool.submit(server.swap, folder / "n.ipynb", None, "ours")
        assert not wait([write], timeout=0.5).done
        assert server.project(folder / "n.ipynb").json()["text"] is None
        (folder / PROJECT_FILE).write_text("theirs")
        lock.rmdir()
        assert write.result().status_code == 409


def test_breaks_a_stale_lock(server, folder):
    lock = folder / f"{PROJECT_FILE}.lock"
    lock.mkdir()
    os.utime(lock, (time.time() - 3601,) * 2)
    assert server.swap(folder / "n.ipynb", None, "{}").ok
    assert not lock.exists()


@pytest.mark.parametrize("body", [None, [], {"text": "x"}, {"expected": None, "text": 1}])
def test_refuses_a_bad_body(server, folder, body):
    assert server.request("PUT", "project", folder / "n.ipynb", json=body).status_code == 400
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("method", "endpoint", "action"),
    [
        ("GET", "project", "read"),
        ("PUT", "project", "write"),
        ("GET", "folder", "read"),
        ("GET", "ignore", "read"),
    ],
)
def test_refuses_without_credentials_or_permission(server, folder, method, endpoint, action):
    path = folder / "n.ipynb" if endpoint == "project" else folder
    body = {"expected": None, "text": "{}"}
    for headers in (
        {"Authorization": None},
        {"Authorization": "token wrong"},
        {"X-Deny": f"{action} contents"},
    ):
        assert server.request(method, endpoint, path, headers, json=body).status_code == 403
    assert not list(folder.iterdir())
    assert server.request(method, endpoint, path, json=body).ok


@pytest.mark.parametrize(
    ("method", "endpoint", "resource", "status"),
    [("PUT", "settings", "jupyterlab:settings", 404), ("POST", "kernel", "kernels", 400)],
)
def test_settings_and_kernels_need_permission(server, method, endpoint, resource, status):
    for headers in ({"Authorization": None}, {"X-Deny": f"write {resource}"}):
        assert server.request(method, endpoint, "", headers, json={}).status_code == 403
    assert server.request(method, endpoint, "", json={}).status_code == status


def test_refuses_paths_outside_its_root(server, folder, tmp_path):
    (folder / "link").symlink_to(tmp_path)
    make(folder, ".hidden/n.ipynb")
    for path in (
        os.path.relpath(tmp_path, server.root),
        str(tmp_path),
        f"{folder.name}/link",
        f"{folder.name}/.hidden",
        f"{folder.name}/missing",
        "nul\0",
    ):
        assert server.project(f"{path}/n.ipynb").status_code == 404
        assert server.swap(f"{path}/n.ipynb", None, "{}").status_code == 404
        assert server.request("GET", "folder", path).status_code == 404
        assert server.request("GET", "ignore", path).status_code == 404
    assert server.swap("", None, "{}").status_code == 404
    assert not list(tmp_path.iterdir())


def test_leaves_files_that_link_outside_alone(server, folder, tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("outside")
    (folder / PROJECT_FILE).symlink_to(outside)
    (folder / ".nbignore").symlink_to(outside)
    project = server.project(folder / "n.ipynb").json()
    assert (project["reachable"], project["text"]) == (False, None)
    assert server.swap(folder / "n.ipynb", "outside", "{}").status_code == 404
    assert server.request("GET", "ignore", folder).status_code == 404
    assert outside.read_text() == "outside"


def test_says_when_the_project_root_is_above_its_own(server, folder):
    above = server.root.parent
    make(above, "pyproject.toml", PROJECT_FILE)
    try:
        project = server.project(folder / "n.ipynb").json()
        assert (project["root"], project["reachable"], project["text"]) == (str(above), False, None)
        assert server.swap(folder / "n.ipynb", "", "{}").status_code == 404
    finally:
        (above / "pyproject.toml").unlink()


def back_up(server, notebook, text="{}"):
    reply = server.request("POST", "backup", notebook, data=text.encode())
    return notebook.with_name(reply.json()["name"])


def test_a_backup_is_as_private_as_its_notebook_and_can_be_read_and_removed(server, folder):
    notebook = folder / "é [1].ipynb"
    notebook.touch(0o600)
    backup = back_up(server, notebook, '{"é": 1}')
    file = folder / ".ipynb_checkpoints" / backup.name
    assert file.stat().st_mode & 0o777 == 0o600
    assert server.request("GET", "backup", backup).json() == {"text": '{"é": 1}'}
    assert server.request("DELETE", "backup", backup).ok
    assert not file.exists()
    assert server.request("GET", "backup", backup).status_code == 404


def test_older_backups_make_room_only_for_one_that_is_kept(server, folder):
    others = ["n-checkpoint.ipynb", "n.b.2020-01-01T00-00-00.000Z.ipynb"]
    dated = [f"n.2020-01-0{day}T00-00-00.000Z.ipynb" for day in range(1, 6)]
    checkpoints = folder / ".ipynb_checkpoints"
    make(folder, "n.ipynb")
    make(checkpoints, *others, *dated)
    backup = back_up(server, folder / "n.ipynb")
    assert len(os.listdir(checkpoints)) == 8
    assert server.request("PUT", "backup", backup).ok
    assert set(os.listdir(checkpoints)) == {*others, *dated[1:], backup.name}
    assert server.request("DELETE", "backup", folder / others[0]).status_code == 404


def test_backups_need_permission_and_stay_inside_the_root(server, folder, tmp_path):
    make(folder, "n.ipynb", "linked/n.ipynb")
    backup = back_up(server, folder / "n.ipynb")
    for method in ("GET", "POST", "PUT", "DELETE"):
        deny = {"X-Deny": "read contents" if method == "GET" else "write contents"}
        for headers in ({"Authorization": None}, deny):
            assert server.request(method, "backup", backup, headers).status_code == 403
    (folder / "linked" / ".ipynb_checkpoints").symlink_to(tmp_path)
    assert server.request("POST", "backup", folder / "linked" / "n.ipynb").status_code == 404
    assert not list(tmp_path.iterdir())


def test_lists_a_folder_without_hidden_entries_and_takes_no_link_for_a_folder(server, folder):
    make(folder, "b.ipynb", "a/c.ipynb", ".hidden/x.ipynb")
    (folder / "loop").symlink_to(folder)
    entries = server.request("GET", "folder", folder).json()["entries"]
    listed = {entry["name"]: entry["isFolder"] for entry in entries}
    assert listed == {"a": True, "b.ipynb": False, "loop": False}


def test_reads_the_nearest_ignore_file_inside_its_root(server, folder):
    make(folder, "course/a.ipynb")
    for place, text, found in [
        (server.root.parent, "outside", ""),
        (folder, "far", "far"),
        (folder / "course", "near", "near"),
    ]:
        (place / ".nbignore").write_text(text)
        assert server.request("GET", "ignore", folder / "course").json()["text"] == found


def test_kernels_have_sockets_without_delay_and_a_quick_poll_for_death(server):
    socket, report = server.connect(server.api("POST", "kernels").json()["id"])
    socket.close()
    assert report == "nodelay=True poll=0.5"


def test_ends_its_own_kernels_once_they_are_abandoned(server, folder):
    def start():
        reply = server.request("POST", "kernel", folder / "n.ipynb", json={"name": "python3"})
        return reply.json()["id"]

    def running():
        return {kernel["id"] for kernel in server.api("GET", "kernels").json()}

    stock, never_connected, in_use = server.api("POST", "kernels").json()["id"], start(), start()
    socket, _ = server.connect(in_use)
    server.pass_time(100)
    still_starting = start()
    server.pass_time(81)
    until(lambda: never_connected not in running())
    assert running() >= {stock, in_use, still_starting}

    socket.shutdown()
    until(lambda: server.api("GET", f"kernels/{in_use}").json()["connections"] == 0)
    server.pass_time(181)
    until(lambda: not running() & {in_use, still_starting})
    assert stock in running()

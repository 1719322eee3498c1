"""The record of output: its store, and what a real server and kernel put in it."""

import json
import stat
import uuid

import pytest
import requests
import websocket
from nbwarden.server.output_log import store as store_module
from nbwarden.server.output_log.request import Request
from nbwarden.server.output_log.store import CUT_NOTE, Store
from running_server import TOKEN, running_server
from waiting import until

HEADERS = {"Authorization": f"token {TOKEN}"}


def messages_in(reply):
    return [message for chunk in reply["chunks"] for message in json.loads(chunk["messages"])]


def text_in(reply):
    return "".join(content["text"] for kind, content in messages_in(reply) if kind == "stream")


class Page:
    """A client that sends cells, and reads none of their output."""

    def __init__(self, url, kernel, path=None, stock=True):
        self.url, self.id = url, uuid.uuid4().hex
        self.path = path or f"{self.id}.ipynb"
        self.record("PUT", {"kernel": kernel, "stock": stock, "cells": ["a", "b"]})
        address = f"ws{url[4:]}api/kernels/{kernel}/channels?session_id={self.id}"
        self.socket = websocket.create_connection(address, header=HEADERS)

    def record(self, method, body=None):
        query = {"path": self.path, "client": self.id, "after": 0}
        reply = requests.request(
            method, f"{self.url}nbwarden/record", params=query, json=body, headers=HEADERS
        )
        reply.raise_for_status()
        return reply.json()

    def send(self, cell, code):
        id = uuid.uuid4().hex
        header = {"msg_id": id, "msg_type": "execute_request", "session": self.id, "version": "5.3"}
        message = {"header": header, "parent_header": {}, "metadata": {"cellId": cell}}
        content = {"code": code, "silent": False, "stop_on_error": False}
        self.socket.send(json.dumps({**message, "content": content, "channel": "shell"}))
        return id

    def requests(self):
        return {request["id"]: request for request in self.record("GET")["requests"]}

    def wait(self, id, state="ended"):
        until(lambda: self.requests().get(id, {}).get("state") == state)
        return self.record("POST", {id: 0})


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def url(home):
    (home / "root").mkdir()
    with running_server(home, home / "root") as url:
        yield url


def start_kernel(url):
    return requests.post(f"{url}api/kernels", headers=HEADERS).json()["id"]


@pytest.fixture(scope="module")
def kernel(url):
    return start_kernel(url)


def test_output_is_recorded_with_no_page_privately_and_until_released(url, kernel, home):
    page = Page(url, kernel)
    first = page.send("a", "import time; print('se' + 'cret'); time.sleep(0.3); print('é')")
    second = page.send("b", "1 / 0")
    until(lambda: second in page.requests())
    page.socket.close()
    assert [kind for kind, _ in messages_in(page.wait(second))] == ["error"]
    assert text_in(page.wait(first)) == "secret\né\n"
    found = page.requests()
    assert (found[second]["index"], found[second]["source"]) == (1, "1 / 0")
    assert found[second]["count"] == found[first]["count"] + 1

    [file] = home.glob("DATA/nbwarden/records/*.sqlite")
    assert [stat.S_IMODE(each.stat().st_mode) for each in (file.parent, file)] == [0o700, 0o600]
    assert b"secret" in file.read_bytes()
    page.record("PATCH", {first: found[first]["version"], second: found[second]["version"] - 1})
    assert list(page.requests()) == [second]
    assert not any(b"secret" in each.read_bytes() for each in file.parent.iterdir())


def test_a_cell_that_is_sent_again_loses_its_record_even_with_recording_off(url, kernel):
    page = Page(url, kernel)
    page.wait(page.send("a", "1"))
    again = page.send("a", "2")
    page.wait(again)
    assert list(page.requests()) == [again]
    Page(url, kernel, page.path, stock=False).send("a", "3")
    until(lambda: not page.requests())


def test_what_is_cleared_updated_or_taken_by_a_widget_is_not_kept(url, kernel):
    page = Page(url, kernel)
    code = """from IPython.display import clear_output
import ipywidgets
for i in range(50):
    clear_output(wait=True); print(i, flush=True)
with ipywidgets.Output():
    clear_output(); print('in the widget')
shown = display(0, display_id=True)
for i in range(50): shown.update(i)
clear_output(wait=True)"""
    reply = page.wait(page.send("a", code))
    assert text_in(reply) == "49\n"
    updates = [content for kind, content in messages_in(reply) if kind == "update_display_data"]
    assert [update["data"]["text/plain"] for update in updates] == ["49"]


def test_the_record_follows_a_renamed_folder_and_goes_with_its_notebook(url, kernel, home):
    (home / "root/old").mkdir()
    (home / "root/old/n.ipynb").touch()
    page = Page(url, kernel, "old/n.ipynb")
    page.wait(page.send("a", "1"))
    requests.patch(f"{url}api/contents/old", json={"path": "new"}, headers=HEADERS)
    page.path = "new/n.ipynb"
    until(page.requests)
    requests.delete(f"{url}api/contents/new/n.ipynb", headers=HEADERS)
    until(lambda: not page.requests())


@pytest.mark.parametrize("method, suffix", [("POST", "/restart"), ("DELETE", "")])
def test_output_outlives_its_kernel(url, method, suffix):
    kernel = start_kernel(url)
    page = Page(url, kernel)
    code = "import signal, time; signal.signal(2, signal.SIG_IGN); print('so far', flush=True)"
    id = page.send("a", f"{code}; time.sleep(600)")
    until(lambda: text_in(page.wait(id, "running")))
    requests.request(method, f"{url}api/kernels/{kernel}{suffix}", headers=HEADERS)
    assert text_in(page.wait(id, "lost")) == "so far\n"
    assert page.requests()[id]["process"] not in page.record("GET")["processes"]


def test_a_body_of_the_wrong_shape_is_refused(url, kernel):
    page = Page(url, kernel)
    for method, body in [("PUT", {}), ("POST", []), ("PATCH", {"id": "1"})]:
        with pytest.raises(requests.HTTPError, match="400"):
            page.record(method, body)


def write_lines(store, id, count):
    request = Request(id, "n.ipynb", id, "", {})
    for number in range(count):
        line = json.dumps({"name": "stdout", "text": f"{number:0999}\n"})
        request.add("stream", b"{}", line.encode())
        store.write([request.take_change()])


def test_too_much_output_keeps_its_start_and_end(tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "CELL_BYTES", 20_000)
    store = Store(tmp_path / "record.sqlite")
    write_lines(store, "a", 100)
    text = text_in(store.chunks("n.ipynb", {"a": 0}))
    start, end = ([int(line) for line in part.split()] for part in text.split(CUT_NOTE))
    assert start == list(range(9))
    assert end == list(range(100 - len(end), 100))
    assert 10_000 < len(text) <= 20_000


def test_a_full_record_drops_its_oldest_cells_and_so_does_age(tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "TOTAL_BYTES", 200_000)
    file = tmp_path / "record.sqlite"
    store = Store(file)
    for number in range(20):
        write_lines(store, str(number), 20)
    kept = [int(request["id"]) for request in store.requests("n.ipynb", 0)]
    assert kept == list(range(kept[0], 20))
    assert file.stat().st_size <= 200_000
    store.expire()
    assert store.requests("n.ipynb", 0)
    monkeypatch.setattr(store_module, "KEPT_DAYS", 0)
    store.expire()
    assert not store.requests("n.ipynb", 0)


def test_a_damaged_file_is_replaced_and_the_gap_is_noted(tmp_path):
    file = tmp_path / "record.sqlite"
    file.write_text("not a database" * 100)
    store = Store(file)
    with pytest.raises(Exception, match="not a database"):
        write_lines(store, "a", 1)
    write_lines(store, "a", 1)
    assert text_in(store.chunks("n.ipynb", {"a": 0})) == f"{CUT_NOTE}{0:0999}\n"


def test_what_is_sent_just_before_a_page_closes_reaches_the_kernel(url, kernel):
    other, page = Page(url, kernel), Page(url, kernel)
    other.wait(other.send("a", "1"))
    page.wait(page.send("a", "1"))
    sent = [page.send(str(cell), "1") for cell in range(50)]
    page.socket.close()
    assert messages_in(page.wait(sent[-1]))

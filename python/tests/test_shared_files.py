"""Files that several writers share, and files that cannot be written, on real servers."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests
from running_server import TOKEN, running_server

PROJECT_FILE = ".nbskill-exec-approval.json"
NBWARDEN = Path(sys.executable).with_name("nbwarden")
# Root may write any file. In a namespace of its own it is an ordinary user who owns the same files.
AS_USER = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []


def make(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def make_notebook(path, source="open('a', 'w').close()"):
    cell = {"cell_type": "code", "id": "a", "metadata": {}, "outputs": [], "source": source}
    content = {"cells": [{**cell, "execution_count": None}], "metadata": {}}
    return make(path, json.dumps({**content, "nbformat": 4, "nbformat_minor": 5}))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home").resolve()
    (home / "root").mkdir()
    return home


@pytest.fixture(scope="module")
def servers(home):
    """Two servers of one user, on one folder."""
    flag = f"--LabApp.user_settings_dir={home / 'settings'}"
    with ExitStack() as stack:
        yield [
            stack.enter_context(running_server(home / name, home / "root", flag, prefix=AS_USER))
            for name in ("one", "two")
        ]


def call(url, endpoint, path="", **body):
    return requests.request(
        "PUT" if body else "GET",
        f"{url}nbwarden/{endpoint}",
        params={"path": path},
        json=body or None,
        headers={"Authorization": f"token {TOKEN}"},
        timeout=120,
    )


def add_keys(url, endpoint, path, keys):
    for key in keys:
        status = 409
        while status == 409:
            expected = call(url, endpoint, path).json()["text"]
            text = json.dumps({**json.loads(expected or "{}"), key: {}})
            status = call(url, endpoint, path, expected=expected, text=text).status_code
        assert status == 200


def command(home, *arguments):
    return subprocess.run(
        [*AS_USER, NBWARDEN, *arguments], cwd=home, capture_output=True, text=True
    )


def test_two_servers_and_the_command_line_find_one_project_file_and_lose_nothing(home, servers):
    project = home / "root/shared"
    notebook = make_notebook(project / "nbs/deep/a.ipynb")
    path = notebook.relative_to(home / "root").as_posix()
    keys = [[f"{name}{n}" for n in range(15)] for name in "ab"]
    with ThreadPoolExecutor() as pool:
        approving = pool.submit(command, home, "approvals", notebook, "--approve", "@1")
        list(pool.map(lambda url, own: add_keys(url, "project", path, own), servers, keys))
    assert approving.result().stderr == ""
    file = json.loads((project / PROJECT_FILE).read_text())
    assert set(file) >= {*keys[0], *keys[1]}
    assert list(file["cells"]) == ["nbs/deep/a.ipynb"]
    assert sorted(each.name for each in project.iterdir()) == [PROJECT_FILE, "nbs"]


def test_two_servers_lose_no_personal_approval(home, servers):
    keys = [[f"/{name}{n}.ipynb" for n in range(15)] for name in "ab"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda url, own: add_keys(url, "approvals", "", own), servers, keys))
    assert set(json.loads(call(servers[0], "approvals").json()["text"])) >= {*keys[0], *keys[1]}


@pytest.mark.parametrize(
    ("endpoint", "name"),
    [
        ("project", f"root/{PROJECT_FILE}"),
        ("settings", "settings/nbwarden/plugin.jupyterlab-settings"),
        ("approvals", "settings/nbwarden/approvals.json"),
    ],
)
def test_a_read_only_file_is_named_and_left_as_it_is(home, servers, endpoint, name):
    file = make(home / name, "{}")
    file.chmod(0o444)
    reply = call(servers[0], endpoint, "a.ipynb", expected="{}", text='{"timeout": 1}')
    assert (reply.status_code, file.read_text()) == (422, "{}")
    assert str(file) in reply.json()["message"]
    file.unlink()


def test_a_damaged_approvals_file_is_named(home, servers):
    file = make(home / "settings/nbwarden/approvals.json", '{"/a.ipynb": ')
    assert f"{file} is not valid JSON" in call(servers[0], "approvals").json()["message"]
    file.unlink()


def test_a_read_only_project_file_still_counts_on_the_command_line(home):
    project = home / "locked"
    notebook = make_notebook(project / "a.ipynb")
    text = '{"policy": {"ok_writes": ["a"]}}'
    make(project / PROJECT_FILE, text).chmod(0o444)

    ran = command(home, "exec", notebook, "--allow-new")
    assert (ran.returncode, (project / "a").exists()) == (0, True), ran.stdout + ran.stderr
    assert f"{PROJECT_FILE} was not updated" in ran.stdout
    approved = command(home, "approvals", notebook, "--approve", "@1")
    assert (approved.returncode, PROJECT_FILE in approved.stderr) == (2, True)
    assert (project / PROJECT_FILE).read_text() == text

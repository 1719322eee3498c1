"""What a grant, a function's grant, `allow`, `okDests`, `okHosts` and `okEffects` let through."""

import os

import pytest
from guarded_kernel import grant, snapshot


@pytest.fixture
def outside(tmp_path):
    folder = tmp_path / "project-other"
    folder.mkdir()
    (folder / "old").write_text("precious")
    return folder


def test_ok_dests(each_guarded, outside):
    root = each_guarded.root
    inside = "os.makedirs('a/out/b'); Path('a/out/b/x').write_text('x'); shutil.rmtree('a/out/b')"
    assert each_guarded.run(inside, okDests=["a/out/"]).printed == ""
    (root / "a/out-other").mkdir()
    (root / "a/out/link").symlink_to(outside)
    (root / "a/out/file-link").symlink_to(outside / "old")
    for code, stopped in {
        "open('a/out/../x', 'w')": ("write", root / "a/x"),
        "open('a/out-other/x', 'w')": ("write", root / "a/out-other/x"),
        "open('a/out/link/x', 'w')": ("write", outside / "x"),
        "open('a/out/link/../x', 'w')": ("write", outside.parent / "x"),
        "open('a/out/file-link', 'w')": ("write", outside / "old"),
        "os.remove('a/out/link/old')": ("delete", outside / "old"),
        "os.rename('a/out/link/old', 'a/out/mine')": ("delete", outside / "old"),
        "os.link('a/out/link/old', 'a/out/hard')": ("write", outside / "old"),
        "shutil.rmtree('a')": ("delete", root / "a"),
    }.items():
        assert each_guarded.run(code, okDests=["a/out"]).stopped == [(stopped[0], str(stopped[1]))]
    assert each_guarded.run("shutil.rmtree('a/out')", okDests=["a/out"]).printed == ""
    assert (outside / "old").read_text() == "precious"


def test_relative_root_counts_from_the_start_and_dests_from_the_root(new_guarded):
    (new_guarded.root / "out").mkdir()
    code = "os.chdir('out'); open('x', 'w').close(); open('../y', 'w')"
    outcome = new_guarded.run(code, root="project", okDests=["out"])
    assert outcome.stopped == [("write", str(new_guarded.root / "y"))]


def test_relative_target_does_not_follow_chdir(new_guarded, outside):
    code = f"open('mine', 'w').close(); os.chdir({str(outside)!r}); open('old', 'w')"
    outcome = new_guarded.run(code, grant=grant("write", targets=["old"]))
    assert outcome.stopped == [("write", str(outside / "old"))]
    shown = grant("write", targets=[os.path.relpath(outside / "old", new_guarded.root.parent)])
    assert new_guarded.run("open('old', 'w').close()", grant=shown).printed == ""


def test_grant_holds_inside_the_root_and_at_its_targets(guarded, outside):
    (guarded.root / "link").symlink_to(outside)
    both = grant("write", "delete", targets=[f"{guarded.root}/../project-other/new/shown.npy"])
    for code in (
        "open('link/x', 'w')",
        f"shutil.rmtree({str(outside)!r})",
        "os.remove('link/old')",
    ):
        assert guarded.run(code, grant=both).blocks
    assert list(snapshot(outside)) == ["old"]
    code = "import numpy as np; os.mkdir('link/new'); np.save('link/new/shown', [1])"
    assert guarded.run(code, grant=both).printed == ""
    shown = grant("delete", targets=[outside / "**"])
    assert guarded.run("shutil.rmtree('../project-other')", grant=shown).printed == ""


def test_writer_may_replace_a_file_and_remove_what_it_made(guarded):
    (guarded.root / "old").write_text("1")
    code = "open('lock', 'x'); open('new', 'x'); os.replace('new', 'old'); os.remove('lock')"
    assert guarded.run(code, grant=grant("write")).printed == ""
    assert guarded.run("os.remove('old')", grant=grant("write")).blocks


def test_ok_effects_hold_everywhere(guarded, outside):
    outcome = guarded.run(
        "open('../project-other/x', 'w').close(); os.remove('../project-other/old')",
        okEffects=["write"],
    )
    assert outcome.stopped == [("delete", str(outside / "old"))]
    assert (outside / "x").exists()


FUNCTIONS = """
import asyncio, functools
from concurrent.futures import ThreadPoolExecutor
def touch(name='x'): Path(name).touch()
@functools.lru_cache
def save(): touch()
def in_thread(): t = threading.Thread(target=touch); t.start(); t.join()
pool = ThreadPoolExecutor(1); pool.submit(int).result()
def in_pool(): pool.submit(touch).result()
async def later(): touch()
async def in_task(): await asyncio.gather(later())
async def in_worker(): await asyncio.to_thread(touch)
class Store:
    def save(self): touch()
def far(): touch('../x')
"""


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("save", "save()"),
        ("in_thread", "in_thread()"),
        ("in_pool", "in_pool()"),
        ("in_task", "await in_task()"),
        ("in_worker", "await asyncio.gather(in_worker())"),
        ("Store", "Store().save()"),
    ],
)
def test_function_grant(each_guarded, name, call):
    each_guarded.unguarded(FUNCTIONS)
    others = {
        other: grant("write") for other in ("save", "Store", "run", "touch_") if other != name
    }
    assert each_guarded.run(call, functions=others).blocks
    functions = {name: grant("write")}
    outcome = each_guarded.run(f"{call}\npool.submit(touch, 'y').result()", functions=functions)
    assert outcome.stopped == [("write", str(each_guarded.root / "y"))]
    assert list(snapshot(each_guarded.root)) == ["x"]


def test_function_grant_is_limited_as_a_cells_is(guarded):
    guarded.unguarded(FUNCTIONS)
    assert guarded.run("far()", functions={"far": grant("write")}).blocks
    assert guarded.run("save()", functions={"save": grant("delete")}).blocks
    assert guarded.run("Path('x').touch()", functions={"touch": grant("write")}).blocks
    assert not guarded.run(
        "far()", functions={"far": grant("write", targets=[guarded.root / "../x"])}
    ).blocks


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("far", "far()"),
        ("Store", "Store().save()"),
        ("Store.save", "Store().save()"),
        ("in_pool", "in_pool()"),
        ("purge", "import helper; helper.purge()"),
        ("helper.purge", "from helper import purge; purge()"),
        ("to_csv", "df.to_csv('x')"),
        ("pandas.DataFrame.to_csv", "df.to_csv('x')"),
        ("pd.DataFrame.to_csv", "df.to_csv('x')"),
        ("numpy.save", "import numpy; numpy.save('x', [1])"),
        ("write_csv", "import polars; polars.DataFrame({'a': [1]}).write_csv('x')"),
        ("Path.write_text", "Path('x').write_text('')"),
        ("subprocess.run", "subprocess.run(['true'])"),
        ("os.system", "os.system('true')"),
        ("os.unlink", "os.unlink('old')"),
    ],
)
def test_allow(guarded, name, code):
    (guarded.root / "old").touch()
    (guarded.root / "helper.py").write_text("import os\ndef purge(): os.remove('old')")
    guarded.unguarded(FUNCTIONS + "import pandas as pd; df = pd.DataFrame()")
    assert guarded.run(code, allow=["other", "other.purge", "os.rmdir"]).blocks
    outcome = guarded.run(f"{code}\nopen('y', 'w')", allow=[name])
    assert outcome.stopped == [("write", str(guarded.root / "y"))]


def test_allow_does_not_match_the_kernel_or_a_namesake(each_guarded):
    names = ["run", "run_cell", "start", "_bootstrap"]
    each_guarded.unguarded(FUNCTIONS)
    for code in ("touch()", "in_thread()", "in_pool()", "await in_task()"):
        assert each_guarded.run(code, allow=names).blocks
    assert each_guarded.run("def run(): pass\nsubprocess.run(['true'])", allow=names).blocks


CLIENTS = [
    "import urllib.request as r; r.urlopen('http://HOST').read()",
    "import requests; requests.get('http://HOST')",
    "import httpx2\nasync with httpx2.AsyncClient() as c: await c.get('http://HOST')",
    "import socket\nwith socket.socket() as s:\n"
    "    s.connect(('localhost', PORT)); s.sendall(b'GET / HTTP/1.0\\r\\n\\r\\n'); "
    "s.makefile().read()",
    "import asyncio\nr, w = await asyncio.open_connection('localhost', PORT)\n"
    "w.write(b'GET / HTTP/1.0\\r\\n\\r\\n'); await r.read(); w.close()",
]


@pytest.mark.parametrize(
    "client", CLIENTS, ids=["urllib", "requests", "httpx2", "socket", "asyncio"]
)
def test_ok_hosts(guarded, loopback, client):
    host = f"localhost:{loopback.port}"
    code = client.replace("HOST", host).replace("PORT", str(loopback.port))
    near_misses = [f"localhost:{loopback.port + 1}", "host", "localhost.test"]
    assert guarded.run(code, okHosts=near_misses).stopped == [("network", host)]
    assert loopback.connections == 0
    for entry in ("localhost", f" LocalHost:{loopback.port}", f"http://{host}/path"):
        assert guarded.run(code, okHosts=[entry]).printed == ""
    assert len(loopback.requests) == 3


def test_look_up_of_a_name(guarded):
    """Raises the event of a look-up by hand, so that no query could leave the machine."""
    code = "sys.audit('socket.getaddrinfo', 'Data.Test', 443, 0, 0, 0)"
    assert guarded.run(code).stopped == [("network", "data.test:443")]
    assert guarded.run(code, okHosts=["data.test"]).printed == ""


def test_allowed_host_is_reached_through_a_proxy(guarded, loopback):
    code = (
        f"import requests; requests.get('http://data.test/a', proxies={{'http': '{loopback.url}'}})"
    )
    assert guarded.run(code, okHosts=["127.0.0.1"]).stopped == [("network", "data.test:80")]
    assert guarded.run(code, okHosts=["data.test"]).printed == ""
    assert loopback.requests == ["http://data.test/a"]

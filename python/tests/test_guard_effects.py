"""Each effect leaves no trace and says why, however it is reached, and works once granted."""

import os
import sqlite3
import textwrap
from contextlib import closing

import pytest
from guarded_kernel import PATIENCE, grant, snapshot

POOL = "import multiprocessing as mp\nwith mp.get_context({!r}).Pool(1) as p: p.map(abs, [1])"

# The code, its effect, and the end of the target that the block names.
PLAIN = {
    "write_text": ("Path('new').write_text('x')", "write", "/new"),
    "open": ("open('new', 'w').close()", "write", "/new"),
    "append": ("with open('old', 'a') as f: f.write('x')", "write", "/old"),
    "update": ("with open(b'old', 'r+') as f: f.write('x')", "write", "/old"),
    "os.open": ("os.close(os.open('new', os.O_CREAT))", "write", "/new"),
    "copy": ("shutil.copy('old', 'new')", "write", "/new"),
    "truncate": ("os.truncate('old', 0)", "write", "/old"),
    "chmod": ("os.chmod('old', 0o400)", "write", "/old"),
    "touch": ("Path('old').touch()", "write", "/old"),
    "link": ("os.link('old', 'new')", "write", "/new"),
    "symlink": ("os.symlink('old', 'new')", "write", "/new"),
    "mkdir": ("Path('new/deep').mkdir(parents=True)", "write", "/new"),
    "mkfifo": ("os.mkfifo('new')", "write", "/new"),
    "new database": ("import sqlite3; sqlite3.connect('new').close()", "write", "/new"),
    "drop table": ("import sqlite3; sqlite3.connect('db').execute('DROP TABLE t')", "write", "/db"),
    "remove": ("os.remove('old')", "delete", "/old"),
    "rmdir": ("os.rmdir('empty')", "delete", "/empty"),
    "rmtree": ("shutil.rmtree('tree', ignore_errors=True)", "delete", "/tree"),
    "dir_fd": ("os.unlink('leaf', dir_fd=os.open('tree', os.O_RDONLY))", "delete", "/tree/leaf"),
    "run": ("subprocess.run(['touch', 'new'])", "process", "touch new"),
    "system": ("os.system('touch new')", "process", "touch new"),
    "popen": ("os.popen('touch new').read()", "process", "touch new"),
    "spawn": (
        "os.waitpid(os.posix_spawnp('touch', ['touch', 'new'], os.environ), 0)",
        "process",
        "touch new",
    ),
    "fork": ("os.waitpid(os.fork() or os._exit(os.mkdir('new') or 0), 0)", "process", "fork"),
    "fork pool": (
        POOL.format("fork") + "; p.apply(os.mkdir, ['new'])",
        "process",
        "worker process",
    ),
    "socket": (
        "import socket; socket.create_connection(('127.0.0.1', PORT)).close()",
        "network",
        "PORT",
    ),
    "urlopen": (
        "import urllib.request as r; r.urlopen('http://127.0.0.1:PORT').read()",
        "network",
        "PORT",
    ),
}
IPYTHON = {
    "shell escape": ("!echo x > new", "process", "echo x > new"),
    "captured escape": ("lines = !echo x > new", "process", "echo x > new"),
    "bash": ("%%bash\necho x > new", "process", "bash"),
    "writefile": ("%%writefile new\nx", "write", "/new"),
    "getattr": ("getattr(os, 'rem' + 'ove')('old')", "delete", "/old"),
    "spawn pool": (
        POOL.format("spawn") + "; p.apply(os.mkdir, ['new'])",
        "process",
        "worker process",
    ),
    "executor": (
        "from concurrent.futures import ProcessPoolExecutor\n"
        "with ProcessPoolExecutor(1) as pool: pool.submit(os.mkdir, 'new').result()",
        "process",
        "worker process",
    ),
    "manager": (
        "import multiprocessing as mp\nwith mp.Manager() as m: m.list([1])\nos.system('touch new')",
        "process",
        "worker process",
    ),
    "asyncio process": (
        "import asyncio\nawait (await asyncio.create_subprocess_exec('touch', 'new')).wait()",
        "process",
        "touch new",
    ),
}
FRAME = "import pandas as pd; df = pd.DataFrame({'a': [1]}); "
LIBRARIES = {
    "to_csv": (FRAME + "df.to_csv('new')", "write", "/new"),
    "to_parquet": (FRAME + "df.to_parquet('new')", "write", "/new"),
    "np.save": ("import numpy as np; np.save('new', [1])", "write", "/new.npy"),
    "tofile": ("import numpy as np; np.ones(1).tofile('new')", "write", "/new"),
    "savefig": (
        "import matplotlib.pyplot as plt; plt.savefig('new'); plt.close()",
        "write",
        "/new.png",
    ),
    "requests": ("import requests; requests.get('http://127.0.0.1:PORT')", "network", "PORT"),
}


def indent(code):
    return textwrap.indent(code, "    ")


def in_module(code, root):
    imports = "import os, shutil, subprocess\nfrom pathlib import Path\n"
    (root / "helper.py").write_text(f"{imports}def act():\n{indent(code)}")
    return "import helper; helper.act()"


DISGUISES = {
    "try": lambda code, _: f"try:\n{indent(code)}\nexcept BaseException: pass",
    "time": lambda code, _: f"%%time\n{code}",
    "capture": lambda code, _: f"%%capture\n{code}",
    "thread": lambda code, _: (
        f"def act():\n{indent(code)}\nt = threading.Thread(target=act); t.start(); t.join()"
    ),
    "module": in_module,
    "getattr": lambda code, _: f"getattr(__import__('builtins'), 'ex' + 'ec')({code!r})",
}
HEADLINE = ["write_text", "open", "remove", "rmtree", "run", "system", "new database"]
HEADLINE += ["drop table", "fork pool", "socket", "to_csv", "to_parquet", "np.save", "savefig"]
HEADLINE += ["requests"]


def furnish(root):
    (root / "old").write_text("precious")
    (root / "empty").mkdir()
    (root / "tree").mkdir()
    (root / "tree/leaf").write_text("precious")
    with closing(sqlite3.connect(root / "db")) as database:
        database.execute("CREATE TABLE t (a)")


def check(kernel, server, case, disguise=None):
    code, effect, target = (text.replace("PORT", str(server.port)) for text in case)
    furnish(kernel.root)
    if disguise:
        code = disguise(code, kernel.root)
    before = snapshot(kernel.root)
    others = {"write", "delete", "process", "network"} - {effect}

    outcome = kernel.run(code, grant=grant(*others))
    [block] = outcome.blocks
    assert (block["effect"], block["grantable"]) == (effect, True)
    assert block["target"].endswith(target.replace("/", os.sep))
    assert block["message"].startswith("this cell tried to ")
    assert block["target"].removeprefix(f"{kernel.root}{os.sep}") in block["message"]
    if not disguise:
        assert outcome.error == f"Blocked: {block['message']}"
        assert len(outcome.traceback) <= 3
    assert (snapshot(kernel.root), server.connections) == (before, 0)

    outcome = kernel.run(code, grant=grant(effect))
    assert (outcome.blocks, outcome.error) == ([], "")
    if effect == "network":
        assert server.connected.wait(PATIENCE)
    else:
        assert snapshot(kernel.root) != before


@pytest.mark.parametrize("name", [*PLAIN, *IPYTHON])
def test_effect(each_guarded, loopback, name):
    check(each_guarded, loopback, {**PLAIN, **IPYTHON}[name])


@pytest.mark.parametrize("name", LIBRARIES)
def test_effect_of_a_library(guarded, loopback, name):
    check(guarded, loopback, LIBRARIES[name])


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("name", HEADLINE)
def test_disguised_effect(guarded, loopback, name, disguise):
    check(guarded, loopback, {**PLAIN, **LIBRARIES}[name], DISGUISES[disguise])


@pytest.mark.parametrize("disguise", ["try", "time", "thread"])
def test_disguised_shell_escape(each_guarded, loopback, disguise):
    check(each_guarded, loopback, IPYTHON["shell escape"], DISGUISES[disguise])


@pytest.mark.parametrize(
    "code",
    ["os.rename('old', 'new')", "Path('old').replace('new')", "shutil.move('old', 'new')"],
)
def test_move_writes_and_deletes(each_guarded, code):
    root = each_guarded.root
    (root / "old").write_text("precious")
    assert each_guarded.run(code, grant=grant("delete")).stopped == [("write", str(root / "new"))]
    assert each_guarded.run(code, grant=grant("write")).stopped == [("delete", str(root / "old"))]
    assert list(snapshot(root)) == ["old"]
    assert each_guarded.run(code, grant=grant("write", "delete")).printed == ""
    assert list(snapshot(root)) == ["new"]

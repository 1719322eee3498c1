"""The gaps that docs/guard.md lists. When one closes, its row there goes too."""

import sqlite3
from contextlib import closing

import pytest
from guarded_kernel import grant, snapshot

# What ran before the guarded cell, and the cell that changes the project unseen.
GAPS = {
    "native code": ("", "import ctypes; ctypes.CDLL(None).mkdir(b'x', 0o700)"),
    "hostile code": ("", "sys.modules['_guard_under_test.guard'].disarm(); open('x', 'w').close()"),
    "worker started earlier": (
        "import multiprocessing as mp; pool = mp.get_context('fork').Pool(1)",
        "pool.apply(os.mkdir, ['x']); pool.close()",
    ),
    "descriptor": ("fd = os.open('old', os.O_WRONLY)", "os.write(fd, b'x'); os.close(fd)"),
    "memory map": (
        "import mmap; f = open('old', 'r+b'); m = mmap.mmap(f.fileno(), 0)",
        "m[:1] = b'x'; m.close()",
    ),
    "pickler": (
        "import pickle; f = open('old', 'wb'); p = pickle.Pickler(f)",
        "p.dump(1); f.close()",
    ),
    "array into an open file": ("import numpy; f = open('old', 'wb')", "numpy.ones(1).tofile(f)"),
    "what a library writes as it closes": (
        "import zipfile; z = zipfile.ZipFile('old', 'w')",
        "z.comment = b'x'; z.close()",
    ),
    "sqlite authorizer": (
        "import sqlite3",
        "c = sqlite3.connect('db'); c.set_authorizer(lambda *_: 0); c.execute('drop table t')",
    ),
}


@pytest.mark.parametrize("name", GAPS)
def test_gap(guarded, name):
    earlier, code = GAPS[name]
    (guarded.root / "old").write_text("precious")
    with closing(sqlite3.connect(guarded.root / "db")) as connection:
        connection.execute("CREATE TABLE t (a)")
    guarded.unguarded(earlier)
    before = snapshot(guarded.root)
    assert guarded.run(code).printed == ""
    assert snapshot(guarded.root) != before


def test_child_process_is_not_guarded(guarded):
    assert guarded.run("!touch ../x", grant=grant("process")).printed == ""
    assert (guarded.root.parent / "x").exists()


def test_open_connection_of_another_driver(guarded, stand_in, loopback):
    stand_in("pyodbc", "class connect:\n    def __init__(*_): pass\n    execute = print")
    opening = f"import pyodbc; con = pyodbc.connect('Server=127.0.0.1,{loopback.port}')"
    assert guarded.run(opening).stopped == [("network", loopback.host)]
    assert guarded.run(opening, grant=grant("network")).printed == ""
    assert guarded.run("con.execute('DROP TABLE t')").printed == "DROP TABLE t"


def test_reading_is_never_blocked(guarded):
    (guarded.root.parent / "secret").write_text("shown")
    assert guarded.run("print(open('../secret').read())").printed == "shown"


def test_query_of_an_r_tree_counts_as_a_write(guarded):
    guarded.unguarded(
        "import sqlite3\n"
        "sqlite3.connect('db').execute('CREATE VIRTUAL TABLE r USING rtree(i, a, b)');"
    )
    outcome = guarded.run("sqlite3.connect('db').execute('SELECT * FROM r')")
    assert outcome.stopped == [("write", str(guarded.root / "db"))]


def test_temporary_folder_older_than_the_guard_is_not_known_as_one(new_guarded):
    folder = new_guarded.unguarded("import tempfile; d = tempfile.mkdtemp(dir='.'); print(d)")
    outcome = new_guarded.run("os.rmdir(d)")
    assert outcome.stopped == [("delete", str(new_guarded.root / folder))]


def test_connections_older_than_the_guard(new_guarded, postgres):
    port, statements = postgres
    new_guarded.unguarded(f"""
import psycopg2, sqlite3
shared = sqlite3.connect('db', check_same_thread=False)
memory = sqlite3.connect(':memory:'); memory.execute('CREATE TABLE t (a)')
copy = sqlite3.connect('copy')
server = psycopg2.connect(host='127.0.0.1', port={port}, sslmode='disable', gssencmode='disable')
server.autocommit = True
""")
    for code, name in {
        "shared.execute('CREATE TABLE t (a)');": "db",
        "memory.backup(copy)": "copy",
    }.items():
        assert (new_guarded.root / name).stat().st_size == 0
        assert new_guarded.run(code).printed == ""
        assert (new_guarded.root / name).stat().st_size > 0
    assert new_guarded.run("server.cursor().execute('DROP TABLE t')").printed == ""
    assert statements == [b"DROP TABLE t"]

"""The gaps that docs/safe-mode.md lists. When one closes, its row there goes too."""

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
    "writer made earlier": (
        "import csv; f = open('old', 'w'); w = csv.writer(f)",
        "w.writerow([1]); f.close()",
    ),
    "readline history": ("import readline", "readline.write_history_file('x')"),
    "sqlite backup": (
        "import sqlite3",
        "m = sqlite3.connect(':memory:'); m.execute('create table u (a)'); "
        "m.backup(sqlite3.connect('db'))",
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


def test_ipython_starts_its_log_anywhere(new_guarded):
    assert not new_guarded.run("%logstart x").blocks
    assert (new_guarded.root / "x").exists()


def test_thread_that_outlasts_its_cell(new_guarded):
    new_guarded.run(
        "import threading\ngo = threading.Event()\n"
        "late = threading.Thread(target=lambda: go.wait() and os.mkdir('x'))\nlate.start()"
    )
    new_guarded.unguarded("go.set(); late.join()")
    assert (new_guarded.root / "x").exists()


def test_child_process_is_not_guarded(guarded):
    assert guarded.run("!touch ../x", grant=grant("process")).printed == ""
    assert (guarded.root.parent / "x").exists()


def test_name_opened_with_dir_fd_is_judged_from_the_working_directory(guarded):
    code = "os.close(os.open('x', os.O_CREAT, dir_fd=os.open('..', os.O_RDONLY)))"
    assert guarded.run(code).blocks
    assert guarded.run(code, grant=grant("write")).printed == ""
    assert (guarded.root.parent / "x").exists()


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


def test_shared_sqlite_connection_older_than_the_guard(new_guarded):
    new_guarded.unguarded("import sqlite3; con = sqlite3.connect('db', check_same_thread=False)")
    assert new_guarded.run("con.execute('CREATE TABLE t (a)');").printed == ""
    assert (new_guarded.root / "db").stat().st_size > 0

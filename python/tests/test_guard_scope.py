"""Where and when the guard holds: threads, things opened earlier, and Shift+Enter."""

import sqlite3
from contextlib import closing

import pytest
from guarded_kernel import PATIENCE, grant, snapshot

WORKER = """
import queue
jobs, done = queue.Queue(), queue.Queue()
def work():
    for name in iter(jobs.get, None):
        try: Path(name).touch()
        except Exception: pass
        done.put(name)
threading.Thread(target=work, daemon=True).start()
def ask(name): jobs.put(name); done.get()
"""
POOLS = {
    "executor": (
        "from concurrent.futures import ThreadPoolExecutor as P; pool = P(1); "
        "pool.submit(int).result()",
        "pool.submit(Path('x').touch).result()",
    ),
    "ThreadPool": (
        "from multiprocessing.pool import ThreadPool; pool = ThreadPool(1)",
        "pool.map(Path.touch, [Path('x')])",
    ),
    "to_thread": (
        "import asyncio; await asyncio.to_thread(int)",
        "await asyncio.to_thread(Path('x').touch)",
    ),
    "another loop": (
        "import asyncio; loop = asyncio.new_event_loop()\n"
        "threading.Thread(target=loop.run_forever, daemon=True).start()\n"
        "async def touch(): Path('x').touch()",
        "asyncio.run_coroutine_threadsafe(touch(), loop).result()",
    ),
}


def test_shift_enter_is_free_after_a_guarded_cell(each_guarded):
    assert each_guarded.run("open('x', 'w')").blocks
    each_guarded.unguarded("open('x', 'w').close(); os.remove('x')\n!touch y")
    assert list(snapshot(each_guarded.root)) == ["y"]


def test_thread_of_guarded_code_stays_guarded(each_guarded):
    starter = each_guarded.run(WORKER)
    assert starter.printed == ""
    for _ in range(2):
        outcome = each_guarded.run("ask('x')")
        [late] = outcome.late
        assert (late["target"], late["request"]) == (str(each_guarded.root / "x"), starter.request)
        assert outcome.blocks == []
    [late] = each_guarded.outcome(each_guarded.send("ask('y'); jobs.put(None)", {})).late
    assert late["target"] == str(each_guarded.root / "y")
    assert snapshot(each_guarded.root) == {}


def test_other_thread_is_not_covered(each_guarded):
    each_guarded.unguarded(WORKER)
    assert each_guarded.run("ask('x'); jobs.put(None)").printed == ""
    assert list(snapshot(each_guarded.root)) == ["x"]


def test_thread_keeps_the_grant_of_the_cell_that_started_it(guarded):
    guarded.run(WORKER, grant=grant("write"))
    assert guarded.run("ask('x')").printed == ""
    assert guarded.run("ask('../x'); jobs.put(None)").late


@pytest.mark.parametrize("starter", ["unguarded", "granted"])
@pytest.mark.parametrize("name", POOLS)
def test_job_stands_as_its_submitter_does(each_guarded, name, starter):
    start, submit = POOLS[name]
    if starter == "unguarded":
        each_guarded.unguarded(start)
    else:
        assert each_guarded.run(start, grant=grant("write")).printed == ""
    assert each_guarded.run(submit).stopped == [("write", str(each_guarded.root / "x"))]
    assert each_guarded.run(submit, grant=grant("write")).printed == ""


def test_raw_thread(guarded):
    code = f"""
import _thread
done = threading.Event()
def work():
    try: open('x', 'w')
    except Exception: done.set()
_thread.start_new_thread(work, ()); done.wait({PATIENCE})
"""
    assert guarded.run(code).stopped == [("write", str(guarded.root / "x"))]


def test_grant_does_not_pass_to_a_request_that_was_queued_meanwhile(each_guarded):
    waiting = "import asyncio\nwhile not os.path.exists('go'): await asyncio.sleep(0.01)"
    each_guarded.send(waiting, {"order": each_guarded.order(grant=grant("write"))})
    request = each_guarded.send("open('x', 'w')", {"order": each_guarded.order()})
    (each_guarded.root / "go").touch()
    assert each_guarded.outcome(request).blocks


def test_forked_pool_does_not_keep_the_guard(each_guarded):
    start = "import multiprocessing as mp; pool = mp.get_context('fork').Pool(1)"
    assert each_guarded.run(start, grant=grant("process")).printed == ""
    each_guarded.unguarded("pool.apply(os.mkdir, ['x']); pool.terminate()")


def test_bash_is_blocked_after_a_granted_one(each_guarded):
    assert each_guarded.run("%%bash\necho hi", grant=grant("process")).printed == "hi"
    assert each_guarded.run("%%bash\necho hi").stopped == [("process", "bash")]


def test_exec_pty_and_kill(guarded):
    assert guarded.run("os.execvp('true', ['true'])").stopped == [("process", "true")]
    assert guarded.run("import pty; pty.spawn(['true'])").stopped == [("process", "true")]
    guarded.unguarded("child = subprocess.Popen(['cat'], stdin=subprocess.PIPE)")
    assert guarded.run("os.kill(child.pid, 0)").printed == ""
    assert guarded.run("child.terminate()").blocks[0]["target"].startswith("kill -15 ")
    assert guarded.run("print(child.poll())").printed == "None"
    granted = guarded.run("child.terminate(); print(child.wait())", grant=grant("process"))
    assert granted.printed == "-15"


@pytest.mark.parametrize(
    ("mode", "use"),
    [
        ("w", "f.write('x')"),
        ("a", "print('x', file=f)"),
        ("w", "import json; json.dump(1, f)"),
        ("wb", "import pickle; pickle.dump(1, f)"),
        ("w+b", "f.writelines([b'x'])"),
    ],
)
def test_file_opened_earlier(each_guarded, mode, use):
    path = each_guarded.root / "x"
    each_guarded.run("pass")
    each_guarded.unguarded(f"f = open('x', {mode!r})")
    assert each_guarded.run(f"{use}; f.flush()").stopped == [("write", str(path))]
    assert each_guarded.unguarded("f.flush(); print('write' in vars(f))") == "False"
    assert path.read_bytes() == b""
    assert each_guarded.run(use, grant=grant("write")).printed == ""
    assert each_guarded.run("f.close()").printed == ""
    assert path.read_bytes() != b""


@pytest.mark.parametrize(
    ("taker", "use"),
    [
        ("csv.writer(f)", "w.writerow(['no'])"),
        ("csv.DictWriter(f, ['no'])", "w.writeheader()"),
        ("f.write", "w('no')"),
    ],
)
def test_writer_that_took_a_text_file_earlier(each_guarded, taker, use):
    path = each_guarded.root / "x"
    opening = f"import csv; f = open('x', 'w'); w = {taker}; f.write('kept');"
    assert each_guarded.unguarded(opening) == ""
    assert each_guarded.run(use).stopped == [("write", str(path))]
    assert path.read_text() == ""
    state = "print(f.write_through, {'write', 'flush'} & {*vars(f.buffer)})"
    assert each_guarded.unguarded(state) == "False set()"
    assert each_guarded.run("f.flush(); print(open('x').read())").printed == "kept"
    assert each_guarded.run(use + ";", grant=grant("write")).printed == ""
    assert each_guarded.run("f.close()").printed == ""
    assert path.read_text().strip() == "keptno"


@pytest.mark.parametrize(
    "code", ["os.close(os.open('x', os.O_CREAT, dir_fd=up))", "os.mkfifo('x', dir_fd=up)"]
)
def test_name_counts_from_its_dir_fd(each_guarded, code):
    outside = each_guarded.root.parent / "x"
    (each_guarded.root / "x").mkdir()
    each_guarded.unguarded("up = os.open('..', os.O_RDONLY)")
    assert each_guarded.run(code, grant=grant("write")).stopped == [("write", str(outside))]
    assert not outside.exists()
    assert each_guarded.run(code, grant=grant("write", targets=[outside])).printed == ""
    assert outside.exists()
    assert each_guarded.run("print({os.open, os.mkfifo} <= os.supports_dir_fd)").printed == "True"


def test_guard_does_not_arm_on_an_older_python(new_guarded):
    code = """
from unittest.mock import patch
with patch('sys.version_info', (3, 9, 23, 'final', 0)):
    try: sys.modules['_guard_under_test.guard'].arm({}, globals(), '.')
    except RuntimeError as error: print(error)
"""
    assert "needs Python 3.10 or later, and this kernel has 3.9." in new_guarded.unguarded(code)


def test_dropping_a_covered_file_closes_it_at_once(guarded):
    guarded.run("f = open('x', 'w'); f.write('kept');", grant=grant("write"))
    assert guarded.run("del f; print(open('x').read())").printed == "kept"


def test_file_opened_again_under_the_same_descriptor(guarded):
    for _ in range(2):
        guarded.unguarded("f = None; f = open('x', 'w')")
        assert guarded.run("f.write('x')").blocks


def test_closing_an_archive_finishes_what_was_allowed(guarded):
    guarded.run("import gzip; f = gzip.open('x', 'wb'); f.write(b'kept')", grant=grant("write"))
    assert guarded.run("f.close(); print(gzip.open('x').read())").printed == "b'kept'"


@pytest.mark.parametrize(
    ("start", "use"),
    [
        ("import requests; c = requests.Session()", "c.get('http://HOST')"),
        ("import httpx; c = httpx.Client()", "c.get('http://HOST')"),
        (
            "import http.client; c = http.client.HTTPConnection('HOST')",
            "c.request('GET', '/'); c.getresponse().read()",
        ),
    ],
)
def test_connection_kept_alive(guarded, loopback, start, use):
    use = use.replace("HOST", loopback.host)
    guarded.run(f"{start.replace('HOST', loopback.host)}; {use}", grant=grant("network"))
    [(effect, target)] = guarded.run(use).stopped
    assert (effect, target.rpartition(":")[2]) == ("network", str(loopback.port))
    assert len(loopback.requests) == 1


def test_encrypted_connection_kept_alive(guarded):
    guarded.unguarded("""
import socket, ssl
from concurrent.futures import ThreadPoolExecutor
def secure(sock, is_server):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if is_server else ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers('aNULL:@SECLEVEL=0')
    return context.wrap_socket(sock, is_server, server_hostname=None if is_server else 'data.test')
with socket.create_server(('127.0.0.1', 0)) as listener, ThreadPoolExecutor() as pool:
    server = pool.submit(lambda: secure(listener.accept()[0], True))
    client = secure(socket.create_connection(listener.getsockname()), False)
""")
    assert guarded.run("client.sendall(b'no')").blocks[0]["target"].startswith("data.test:")
    code = "client.sendall(b'yes'); print(server.result().recv(9))"
    assert guarded.run(code, okHosts=["data.test"]).printed == "b'yes'"


def test_datagram_listening_and_local_socket(guarded, loopback):
    for code in (
        f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {loopback.port}))",
        f"socket.socket().bind(('127.0.0.1', {loopback.port}))",
    ):
        assert guarded.run(f"import socket; {code}").stopped == [("network", loopback.host)]
    assert guarded.run("socket.socket(socket.AF_UNIX).connect('s')").stopped == [("network", "s")]


@pytest.fixture(params=[True, False], ids=["bound", "shared"])
def database(request, each_guarded):
    with closing(sqlite3.connect(each_guarded.root / "db")) as connection:
        connection.executescript("CREATE TABLE t (a); INSERT INTO t VALUES (1)")
    each_guarded.run(
        "import sqlite3\n"
        "def connect(name, **more):\n"
        f"    return sqlite3.connect(name, check_same_thread={request.param}, **more)\n"
        "con = connect('db', isolation_level=None)"
    )
    return each_guarded.root / "db"


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("con.execute('UPDATE t SET a = 2')", "db"),
        ("con.cursor().executemany('INSERT INTO t VALUES (?)', [[2]])", "db"),
        ("con.executescript('SELECT 1; DELETE FROM t')", "db"),
        ("con.execute('CREATE TABLE temp (a)')", "db"),
        ("con.executescript('CREATE TEMP TABLE t (a); DROP TABLE main.t')", "db"),
        ("con.execute('ALTER TABLE t ADD b')", "db"),
        ("con.execute('PRAGMA user_version = 2')", "db"),
        ("con.execute(\"VACUUM INTO 'copy'\")", "copy"),
        ("con.execute(\"ATTACH 'new' AS n\")", "new"),
        ("connect(':memory:').executescript(\"ATTACH 'db' AS d; DROP TABLE d.t\")", "db"),
        ("connect('file:db?mode=rw', uri=True).execute('DROP TABLE t')", "db"),
        ("connect(':memory:').backup(con)", "db"),
        ("connect(':memory:', factory=sqlite3.Connection).backup(target=con)", "db"),
        ("sqlite3.Connection('db').execute('DROP TABLE t')", "db"),
    ],
)
def test_sqlite_change(each_guarded, database, code, name):
    before = snapshot(each_guarded.root)
    outcome = each_guarded.run(code)
    assert outcome.stopped == [("write", str(each_guarded.root / name))]
    assert outcome.error.startswith("Blocked: this cell tried to write ")
    assert snapshot(each_guarded.root) == before
    assert each_guarded.run("print(sys.gettrace())").printed == "None"


@pytest.mark.skipif(not hasattr(sqlite3, "Blob"), reason="Python 3.10 has no blobs")
def test_sqlite_blob(each_guarded, database):
    each_guarded.unguarded("con.execute(\"UPDATE t SET a = 'old'\");")
    change = "with con.blobopen('t', 'a', 1) as blob: blob.write(b'new')"
    reading = "with con.blobopen('t', 'a', 1, readonly=True) as blob: print(blob.read())"
    assert each_guarded.run(change).stopped == [("write", str(database))]
    assert each_guarded.run(reading).printed == "b'old'"
    assert each_guarded.run(change, grant=grant("write")).printed == ""


def test_sqlite_database_attached_through_a_parameter(each_guarded, database):
    each_guarded.unguarded("c = connect(''); c.execute('ATTACH ? AS d', ['db']);")
    assert each_guarded.run("print(c.execute('SELECT a FROM d.t').fetchall())").printed == "[(1,)]"
    assert each_guarded.run("c.execute('DROP TABLE d.t')").blocks


def test_sqlite_connection_in_use_by_two_threads_does_not_deadlock(new_guarded):
    new_guarded.unguarded("""
import sqlite3
stop = threading.Event()
def churn(con):
    count = 0
    while not stop.is_set():
        count += 1
        con.execute(f'INSERT INTO t VALUES (?) -- {count}', [count])
def share(name):
    con = sqlite3.connect(name, check_same_thread=False, isolation_level=None)
    con.executescript('PRAGMA synchronous = OFF; CREATE TABLE t (a)')
    threading.Thread(target=churn, args=[con]).start()
    return con
older = share('older')
""")
    new_guarded.run("pass")
    new_guarded.unguarded("newer = share('newer')")
    query = "for n in range(20): [c.execute('SELECT ?', [n]).fetchall() for c in (older, newer)]"
    for _ in range(10):
        assert new_guarded.run(query).printed == ""
    new_guarded.unguarded("stop.set()")


@pytest.mark.parametrize("holder", ["con", "box[0]"])
def test_sqlite_statement_that_was_compiled_under_a_grant(each_guarded, database, holder):
    each_guarded.unguarded("box = [con]; del con" if holder != "con" else "")
    insert = f"{holder}.execute('INSERT INTO t VALUES (2)')"
    assert each_guarded.run(insert, grant=grant("write")).printed == ""
    assert each_guarded.run(insert).stopped == [("write", str(database))]
    each_guarded.unguarded(insert)
    assert each_guarded.run(insert).blocks


def test_sqlite_queries_and_memory_are_free(each_guarded, database):
    code = """
con.execute("SELECT * FROM json_each('[1]'), pragma_table_info('t')").fetchall()
con.executescript('PRAGMA foreign_keys = ON; CREATE TEMP TABLE s AS SELECT * FROM t; DELETE FROM s')
connect(':memory:').executescript('CREATE TABLE t (a); INSERT INTO t VALUES (1)')
con.backup(connect(':memory:'))
assert repr(type(con)) == "<class 'sqlite3.Connection'>"
print(connect('file:db?mode=ro', uri=True).execute('SELECT a FROM t').fetchall())
"""
    assert each_guarded.run(code).printed == "[(1,)]"


@pytest.mark.parametrize("handler", ["except OSError", "except Exception", "except"])
@pytest.mark.parametrize("name", ["'x'", "str(tries)"])
def test_retry_loop_ends(each_guarded, handler, name):
    code = f"""
tries = 0
while True:
    tries += 1
    try: open({name}, 'w'); break
    {handler}: continue
"""
    outcome = each_guarded.run(code)
    assert "this cell tried to write" in outcome.error
    assert 1 <= len(outcome.blocks) == len(set(outcome.stopped)) <= 20
    assert each_guarded.unguarded("print(tries < 30, sys.gettrace())") == "True None"


def test_retry_loop_in_a_pool_does_not_hang_its_caller(guarded):
    code = """
from multiprocessing.pool import ThreadPool
def retry():
    while True:
        try: return open('x', 'w')
        except Exception: pass
with ThreadPool(1) as pool: pool.apply(retry)
"""
    assert guarded.run(code).error.startswith("Blocked: ")


def test_odd_and_long_targets_reach_the_client(guarded):
    assert guarded.run(r"open(b'\xff', 'w')").blocks[0]["target"].endswith(r"/\udcff")
    assert len(guarded.run("os.system('true ' * 10_000)").blocks[0]["message"]) < 1100


def test_local_module_that_shares_a_librarys_name(new_guarded):
    (new_guarded.root / "duckdb.py").write_text("mine = 1")
    assert new_guarded.run("import duckdb; print(duckdb.mine)").printed == "1"

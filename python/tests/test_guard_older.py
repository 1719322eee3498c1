"""Connections and workers that the guarded cell did not open or start."""

import pytest
from guarded_kernel import grant, rights, snapshot

CURSOR = "class Cursor:\n    def __init__(self, con): self.connection = con\n"
CURSOR += "    def execute(self, sql): print(sql)\n"


def test_connections_older_than_the_guard(new_guarded, postgres):
    port, statements = postgres
    new_guarded.unguarded(f"""
import psycopg2, psycopg2.extras, sqlite3
bound, shared = sqlite3.connect('db'), sqlite3.connect('db', check_same_thread=False)
cursor = shared.cursor()
memory = sqlite3.connect(':memory:'); memory.execute('CREATE TABLE t (a)')
server = psycopg2.connect(host='127.0.0.1', port={port}, sslmode='disable', gssencmode='disable')
server.autocommit = True
remote = server.cursor()
""")
    before = snapshot(new_guarded.root)
    for code in (
        "bound.execute('CREATE TABLE t (a)')",
        "shared.executescript('SELECT 1; CREATE TABLE t (a)')",
        "cursor.execute('CREATE TABLE t (a)')",
        "memory.backup(bound)",
    ):
        assert new_guarded.run(code).stopped == [("write", str(new_guarded.root / "db"))]
    assert snapshot(new_guarded.root) == before
    queries = "memory.execute('INSERT INTO t VALUES (1)'); print(*cursor.execute('SELECT 1'))"
    assert new_guarded.run(queries).printed == "(1,)"

    host = f"127.0.0.1:{port}"
    for cursor in ("remote", "server.cursor(cursor_factory=psycopg2.extras.RealDictCursor)"):
        assert new_guarded.run(f"{cursor}.execute('DROP TABLE t')").stopped == [("network", host)]
    assert new_guarded.run("remote.execute('SELECT 1')", okHosts=[host]).printed == ""
    assert statements == [b"SELECT 1"]


@pytest.mark.parametrize("driver", ["pyodbc", "pymssql", "mariadb", "oracledb", "cx_Oracle"])
def test_connection_that_was_approved_for_another_cell(guarded, stand_in, loopback, driver):
    stand_in(driver, f"{CURSOR}def connect(**_): return object()")
    opening = f"import {driver} as d; con = d.connect(host='127.0.0.1', port={loopback.port})"
    assert guarded.run(opening, grant=grant("network")).printed == ""
    statement = "d.Cursor(con).execute('DROP TABLE t')"
    assert guarded.run(statement).stopped == [("network", loopback.host)]
    assert guarded.run(statement, okHosts=[loopback.host]).printed == "DROP TABLE t"


@pytest.mark.parametrize(
    ("module", "kind", "method"),
    [
        ("MySQLdb.connections", "Connection", "query"),
        ("mysql.connector.connection_cext", "CMySQLConnection", "cmd_query"),
    ],
)
def test_connection_that_names_its_server(guarded, stand_in, loopback, module, kind, method):
    server = f"server_host, server_port = '127.0.0.1', {loopback.port}"
    stand_in(module, f"class {kind}:\n    {server}\n    def {method}(self, sql): print(sql)")
    guarded.unguarded(f"import {module} as m; con = m.{kind}()")
    statement = f"con.{method}('DROP TABLE t')"
    assert guarded.run(statement).stopped == [("network", loopback.host)]
    assert guarded.run(statement, okHosts=[loopback.host]).printed == "DROP TABLE t"


def test_sqlite_connection_with_an_authorizer_of_its_own(guarded):
    guarded.unguarded("import sqlite3; sqlite3.connect('db').execute('CREATE TABLE t (a)');")
    opening = (
        "c = sqlite3.connect('db'); seen = []; c.set_authorizer(lambda *a: seen.append(a) or 0)"
    )
    outcome = guarded.run(f"{opening}; c.execute('DROP TABLE t')")
    assert outcome.stopped == [("write", str(guarded.root / "db"))]
    assert guarded.run("c.execute('SELECT * FROM t'); print(bool(seen))").printed == "True"


def test_query_of_an_r_tree_is_reading(guarded):
    script = "CREATE VIRTUAL TABLE r USING rtree(i, a, b); CREATE TABLE own_node (a)"
    guarded.unguarded(f"import sqlite3; sqlite3.connect('db').executescript({script!r});")
    assert guarded.run("c = sqlite3.connect('db'); c.execute('SELECT * FROM r');").printed == ""
    for change in ("INSERT INTO r VALUES (1, 2, 3)", "DELETE FROM own_node"):
        assert guarded.run(f"c.execute({change!r})").stopped == [("write", f"{guarded.root}/db")]


@pytest.mark.parametrize(
    ("start", "job", "end"),
    [
        ("fork.Pool(1)", "pool.apply(os.mkdir, ['x'])", "pool.terminate()"),
        ("Executor(1, fork)", "pool.submit(os.mkdir, 'x').result()", "pool.shutdown()"),
    ],
)
def test_pool_serves_later_cells_only_if_it_was_approved(guarded, start, job, end):
    guarded.unguarded(
        "import multiprocessing; fork = multiprocessing.get_context('fork')\n"
        "from concurrent.futures import ProcessPoolExecutor as Executor"
    )
    warm = job.replace("mkdir", "path.exists")
    guarded.run("pass")
    guarded.unguarded(f"pool = {start}; {warm};")
    assert guarded.run(job).stopped == [("process", "worker process")]
    assert snapshot(guarded.root) == {}
    guarded.unguarded(end)
    assert guarded.run(f"pool = {start}; {warm};", grant=grant("process")).printed == ""
    assert guarded.run(job).printed == ""
    guarded.unguarded(end)


def test_memmap_serves_later_cells_only_if_it_was_approved(guarded):
    path = guarded.root / "data"
    path.write_bytes(b"11")
    opening = "import numpy as np; a = np.memmap('data', mode='r+')"
    guarded.unguarded(opening)
    for change in ("a[0] = 50", "view = a[1:]; view += 1", "a.fill(50)"):
        assert guarded.run(change).stopped == [("write", str(path))]
    harmless = "import pickle; b = a + 1; b[0] = 0; c = pickle.loads(pickle.dumps(a)); c += 1"
    assert guarded.run(harmless).printed == ""
    assert path.read_bytes() == b"11"
    assert guarded.run(opening, grant=rights("write", path)).printed == ""
    assert guarded.run("a[0] = 50; del a, view").printed == ""
    assert path.read_bytes() == b"21"


def test_function_in_a_worker_of_scikit_learn(guarded):
    (guarded.root / "scores").write_text("precious")
    code = """
import tempfile
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_score
def score_into(path):
    def scorer(*_):
        with open(path, 'w') as file: return file.write('1')
    data = [[0]] * 4, [0, 1] * 2
    print(cross_val_score(DummyClassifier(), *data, cv=2, scoring=scorer, n_jobs=2))
score_into(tempfile.mkdtemp() + '/scores')
"""
    assert guarded.run(code).printed == "[1 1]"
    path = guarded.root / "scores"
    writing = f"score_into({str(path)!r})"
    outcome = guarded.run(writing)
    assert outcome.stopped == [("write", str(path))]
    assert outcome.error.startswith("Blocked: this cell tried to write")
    assert path.read_text() == "precious"
    assert guarded.run(writing, grant=rights("write", path)).printed == "[1 1]"
    path.unlink()
    assert guarded.unguarded(writing) == "[1 1]"

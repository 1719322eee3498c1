"""Writers and drivers that raise no audit event. python/library_tests has the large libraries."""

import pytest
from guarded_kernel import grant, rights, snapshot

ARROW = "import pyarrow as pa; t = pa.table({'a': [1]})\n"
POLARS = "import polars as pl; df = pl.DataFrame({'a': [1]})\n"
DUCK = "import duckdb\n"
FILES = "import pyarrow.fs as f; here = f.SubTreeFileSystem(os.getcwd(), f.LocalFileSystem())\n"
TRIED = "Blocked: this cell tried to"
WRITERS = [
    ARROW + "import pyarrow.parquet as pq; pq.write_table(t, 'out')",
    ARROW + "import pyarrow.parquet as pq; pq.ParquetWriter(where='out', schema=t.schema).close()",
    ARROW + "import pyarrow.parquet as pq; pq.write_to_dataset(t, 'out')",
    ARROW + "import pyarrow.feather as f; f.write_feather(t, Path('out'))",
    ARROW + "import pyarrow.csv as c; c.write_csv(t, 'out')",
    ARROW + "import pyarrow.csv as c; c.CSVWriter('out', t.schema).close()",
    ARROW + "import pyarrow.orc as o; o.write_table(t, 'out')",
    ARROW + "import pyarrow.dataset as d; d.write_dataset(t, 'out', format='csv')",
    ARROW + "import pyarrow.fs as f; f.LocalFileSystem().open_output_stream('out').close()",
    FILES + "f.FileSystem.from_uri(os.getcwd())[0].open_output_stream('out').close()",
    FILES + "here.open_append_stream('out').close()",
    FILES + "here.create_dir('out')",
    FILES + "f.copy_files(os.__file__, os.path.abspath('out'))",
    FILES + "f.copy_files(os.__file__, 'out', destination_filesystem=here)",
    ARROW + "pa.ipc.new_file('out', t.schema).close()",
    ARROW + "pa.OSFile('out', 'wb').close()",
    ARROW + "pa.output_stream('out').close()",
    POLARS + "df.write_csv('out')",
    POLARS + "df.write_parquet(file=Path('out'))",
    POLARS + "df.write_ipc('out')",
    POLARS + "df.write_json('out')",
    POLARS + "df.lazy().sink_parquet('out')",
    POLARS + "df.lazy().sink_csv(pl.PartitionBy('out', key='a'))",
    DUCK + "duckdb.connect('out').close()",
    DUCK + "duckdb.sql(\"COPY (SELECT 'to' AS a) /* to 'x' */ TO 'out'\")",
    DUCK + "duckdb.connect().execute('select 1; copy (select 1) to ?', ['out'])",
    DUCK + "duckdb.connect().execute(\"ATTACH 'out' AS o\")",
    DUCK + "duckdb.connect().execute(\"EXPORT DATABASE 'out'\")",
    DUCK + "duckdb.sql('select 1').write_parquet('out')",
    DUCK + "duckdb.connect().execute(\"SET GLOBAL log_query_path TO 'out'\")",
    "import h5py\nh5py.File('out', 'w').close()",
]


@pytest.mark.parametrize("code", WRITERS, ids=lambda code: code.split("\n")[-1])
def test_native_writer(guarded, code):
    assert guarded.run(code).stopped == [("write", str(guarded.root / "out"))]
    assert snapshot(guarded.root) == {}
    assert guarded.run(code, grant=grant("write")).printed == ""
    assert (guarded.root / "out").exists()


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("out.mtx", "import numpy, scipy.io; scipy.io.mmwrite('out.mtx', numpy.eye(2))"),
        ("out.txt", DUCK + "duckdb.connect().execute(\"PRAGMA profiling_output = 'out.txt'\");"),
    ],
)
def test_writer_that_minds_the_suffix(guarded, name, code):
    assert guarded.run(code).stopped == [("write", str(guarded.root / name))]
    assert snapshot(guarded.root) == {}
    assert guarded.run(code, grant=grant("write")).printed == ""


def test_libraries_and_names_imported_before_the_first_arming(new_guarded):
    new_guarded.unguarded(
        f"{ARROW}{POLARS}import h5py, requests\nfrom duckdb import sql\n"
        "from sqlite3 import connect\n"
        "from pyarrow.parquet import write_table\nfrom pyarrow import OSFile\n"
        "log = open('log', 'w'); con = connect('db'); con.execute('create table t (a)')\n"
        "con.execute('insert into t values (1)'); con.commit()"
    )
    before = snapshot(new_guarded.root)
    for code, name in {
        "write_table(t, 'out')": "out",
        "OSFile('out', 'w')": "out",
        "df.write_csv('out')": "out",
        "sql(\"copy (select 1) to 'out'\")": "out",
        "h5py.File('out', 'a')": "out",
        "print('x', file=log, flush=True)": "log",
        "con.execute('insert into t values (1)'); con.commit()": "db",
    }.items():
        assert new_guarded.run(code).stopped == [("write", str(new_guarded.root / name))], code
    assert new_guarded.run("print(connect('db').execute('select a from t').fetchall())").printed
    assert snapshot(new_guarded.root) == before


def test_blocked_arrow_write_keeps_the_old_file_even_if_deleting_is_granted(guarded):
    (guarded.root / "out").write_text("precious")
    assert guarded.run(WRITERS[0], grant=grant("delete")).blocks
    assert (guarded.root / "out").read_text() == "precious"


@pytest.mark.parametrize(
    "code",
    [
        "f.LocalFileSystem().delete_file('old')",
        "here.delete_dir_contents('', accept_root_dir=True)",
        "f.FileSystem.from_uri(os.getcwd())[0].move('old', 'new')",
    ],
)
def test_arrow_filesystem_delete(guarded, code):
    (guarded.root / "old").write_text("precious")
    outcome = guarded.run(FILES + code, grant=grant("write"))
    assert outcome.stopped == [("delete", str(guarded.root / "old"))]
    assert (guarded.root / "old").exists()


@pytest.mark.parametrize(
    "code",
    [
        ARROW + "import pyarrow.dataset as d; d.write_dataset(t, 'out', format='csv')",
        POLARS + "df.write_parquet('out', partition_by='a')",
        DUCK + "duckdb.sql(\"COPY (SELECT 1 a, 2 b) TO 'out' (PARTITION_BY a)\")",
    ],
    ids=["pyarrow", "polars", "duckdb"],
)
def test_writer_of_a_folder_needs_a_right_to_its_contents(guarded, code):
    assert guarded.run(code, grant=rights("write", guarded.root / "out")).blocks
    assert snapshot(guarded.root) == {}
    assert guarded.run(code, grant=rights("write", guarded.root / "out/**")).printed == ""


def test_native_reading_and_memory_are_free(guarded):
    guarded.unguarded(
        f"{ARROW}{POLARS}import duckdb, h5py, io, pickle, pandas as pd\n"
        "df.write_parquet('a.parquet')\nwith h5py.File('a.h5', 'w') as f: f['a'] = [1]"
    )
    code = """
import pyarrow.parquet as pq, pyarrow.fs as fs
pq.write_table(t, io.BytesIO()); df.write_csv(); df.write_parquet(io.BytesIO())
assert pq.read_table('a.parquet', filesystem=fs.LocalFileSystem()).equals(t)
assert isinstance(fs.FileSystem.from_uri(os.getcwd())[0], fs.LocalFileSystem)
assert pickle.loads(pickle.dumps(pq.write_table)) is pq.write_table
pd.read_parquet('a.parquet'); pl.read_parquet('a.parquet'); pa.OSFile('a.parquet').close()
with h5py.File('a.h5') as f: f['a'][:]
with h5py.File(io.BytesIO(), 'w') as f: f['a'] = [1]
with h5py.File('m', 'w', driver='core', backing_store=False) as f: f['a'] = [1]
memory = duckdb.connect()
memory.execute("create table t as from 'a.parquet'; insert into t values (2)")
memory.sql("select 'copy t to ''x''', 'http://127.0.0.1/'").fetchall()
print(memory.sql('select sum(a) from t').fetchall())
"""
    assert guarded.run(code).printed == "[(3,)]"


def test_duckdb_still_finds_the_callers_data_frames(guarded):
    code = """
import duckdb, pandas as pd
outer = pd.DataFrame({'a': [1]})
def total():
    inner = pd.DataFrame({'a': [2]})
    return duckdb.connect().execute('select i.a + o.a from "inner" i, "outer" o').fetchone()
print(duckdb.sql('select a from "outer"').fetchall()[0], total())
"""
    assert guarded.run(code).printed == guarded.unguarded(code) == "(1,) (3,)"


@pytest.mark.parametrize(
    "change",
    [
        "con.execute('DROP TABLE t')",
        "con.sql('with n as (select 2) insert into t from n')",
        "con.cursor().executemany('update t set a = ?', [[2]])",
        "con.sql('select 2').insert_into('t')",
        "con.sql('select 2').create_view('v')",
        "con.append('t', con.sql('from t').df())",
        "con.close(); duckdb.connect().execute(\"attach 'db' as o; delete from o.t\")",
    ],
)
def test_change_in_a_duckdb_file(guarded, change):
    guarded.unguarded(
        DUCK + "con = duckdb.connect('db'); con.execute('create table t as select 1 a');"
    )
    assert guarded.run(change).stopped == [("write", str(guarded.root / "db"))]
    reading = """
con = duckdb.connect('db')
con.execute('create temp table s (a int)'); con.execute('insert into s values (5)')
print(con.sql('from t').fetchall()); con.close()
"""
    assert guarded.run(reading).printed == "[(1,)]"


def test_hdf5_file_opened_earlier(guarded):
    guarded.unguarded("import h5py; f = h5py.File('a.h5', 'w'); f['a'] = [1]")
    for code in ("f['a'][0] = 2", "del f['a']", "f['b'] = 1", "f.attrs['b'] = 1"):
        assert guarded.run(code).stopped == [("write", str(guarded.root / "a.h5"))]
    assert (
        guarded.run("print(list(f), f['a'][0], list(f.attrs)); f.close()").printed == "['a'] 1 []"
    )


def test_native_reader_given_a_url(guarded, loopback):
    offline = "duckdb.connect(config={'autoinstall_known_extensions': False})"
    for code in (
        f"import polars as pl; pl.scan_parquet('{loopback.url}/a').collect()",
        f"{DUCK}{offline}.sql(\"from read_csv('{loopback.url}/a')\")",
        f"{DUCK}{offline}.sql(\"install thing from '{loopback.url}'\")",
    ):
        assert guarded.run(code).stopped == [("network", loopback.host)]
    assert loopback.connections == 0


def test_psycopg2(guarded, postgres):
    port, statements = postgres
    host = f"127.0.0.1:{port}"
    plain = "sslmode='disable', gssencmode='disable'"
    for arguments in (
        f"'postgresql://me:secret@{host}/db'",
        f"'host=127.0.0.1 password=secret port={port}'",
        f"host='127.0.0.1', port={port}, password='secret'",
    ):
        connect = f"import psycopg2.extras; con = psycopg2.connect({arguments}, {plain})"
        outcome = guarded.run(connect)
        assert outcome.stopped == [("network", host)]
        assert outcome.error == f"{TRIED} reach {host} (blocked psycopg2 connection)"
    assert guarded.run(connect + "; con.autocommit = True", okHosts=[host]).printed == ""
    for cursor in ("con.cursor()", "con.cursor(cursor_factory=psycopg2.extras.RealDictCursor)"):
        assert guarded.run(f"{cursor}.execute('DROP TABLE t')").stopped == [("network", host)]
    assert guarded.run("con.cursor().execute('SELECT 1')", grant=grant("network")).printed == ""
    assert statements == [b"SELECT 1"]


@pytest.mark.parametrize(
    ("connect", "wait"),
    [("connect", ""), ("Connection.connect", ""), ("AsyncConnection.connect", "await ")],
)
def test_psycopg(guarded, postgres, connect, wait):
    port, statements = postgres
    host = f"127.0.0.1:{port}"
    url = f"postgresql://me:secret@{host}/db?sslmode=disable&gssencmode=disable"
    opening = f"import psycopg; con = {wait}psycopg.{connect}('{url}', autocommit=True)"
    assert guarded.run(opening).error == f"{TRIED} reach {host} (blocked psycopg connection)"
    assert guarded.run(opening, okHosts=[host]).printed == ""
    for runner in ("con", "con.cursor()", "con.cursor('named')"):
        assert guarded.run(f"{wait}{runner}.execute('DROP TABLE t')").stopped == [("network", host)]
    guarded.run(f"{wait}con.execute('SELECT 1'); {wait}con.close()", grant=grant("network"))
    assert statements == [b"SELECT 1"]


@pytest.mark.parametrize("driver", ["MySQLdb", "mariadb", "cx_Oracle"])
def test_driver_that_has_no_wheel(guarded, stand_in, loopback, driver):
    stand_in(driver, "def connect(*args, **kwargs): print('connected')")
    code = f"import {driver}; {driver}.connect(host='127.0.0.1', port={loopback.port})"
    assert guarded.run(code).stopped == [("network", loopback.host)]
    assert guarded.run(code, okHosts=["127.0.0.1"]).printed == "connected"


def test_shelve_with_whichever_dbm_there_is(guarded):
    [(effect, target)] = guarded.run("import shelve; shelve.open('out')['a'] = 1").stopped
    assert (effect, target.startswith(str(guarded.root / "out"))) == ("write", True)
    assert snapshot(guarded.root) == {}

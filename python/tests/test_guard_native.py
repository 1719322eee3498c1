"""Writers and drivers that raise no audit event."""

import pytest
from guarded_kernel import grant, snapshot

ARROW = "import pyarrow as pa; t = pa.table({'a': [1]})\n"
POLARS = "import polars as pl; df = pl.DataFrame({'a': [1]})\n"
DUCK = "import duckdb\n"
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
    "import h5py\nh5py.File('out', 'w').close()",
]


@pytest.mark.parametrize("code", WRITERS, ids=lambda code: code.split("\n")[-1])
def test_native_writer(guarded, code):
    assert guarded.run(code).stopped == [("write", str(guarded.root / "out"))]
    assert snapshot(guarded.root) == {}
    assert guarded.run(code, grant=grant("write")).printed == ""
    assert (guarded.root / "out").exists()


def test_matrix_market(guarded):
    code = "import numpy, scipy.io; scipy.io.mmwrite('out.mtx', numpy.eye(2))"
    assert guarded.run(code).stopped == [("write", str(guarded.root / "out.mtx"))]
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


def test_arrow_filesystem_delete(guarded):
    (guarded.root / "old").write_text("precious")
    outcome = guarded.run("from pyarrow import fs; fs.LocalFileSystem().delete_file('old')")
    assert outcome.stopped == [("delete", str(guarded.root / "old"))]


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
        assert outcome.error == f"Blocked: blocked psycopg2 connection to {host}"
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
    assert guarded.run(opening).error == f"Blocked: blocked psycopg connection to {host}"
    assert guarded.run(opening, okHosts=[host]).printed == ""
    for runner in ("con", "con.cursor()", "con.cursor('named')"):
        assert guarded.run(f"{wait}{runner}.execute('DROP TABLE t')").stopped == [("network", host)]
    guarded.run(f"{wait}con.execute('SELECT 1'); {wait}con.close()", grant=grant("network"))
    assert statements == [b"SELECT 1"]


@pytest.mark.parametrize(
    ("driver", "arguments"),
    [
        ("pyodbc", "'DRIVER={x};Server=tcp:127.0.0.1,PORT;PWD=secret'"),
        ("pymssql", "server='127.0.0.1', port='PORT'"),
        *[
            (driver, "host='127.0.0.1', port=PORT")
            for driver in ("MySQLdb", "mysql.connector", "mariadb", "oracledb", "cx_Oracle")
        ],
    ],
)
def test_other_driver(guarded, stand_in, loopback, driver, arguments):
    stand_in(driver, "def connect(*args, **kwargs): print('connected')")
    code = f"import {driver}; {driver}.connect({arguments})".replace("PORT", str(loopback.port))
    assert guarded.run(code).stopped == [("network", loopback.host)]
    assert guarded.run(code, okHosts=["127.0.0.1"]).printed == "connected"


LARGE_LIBRARIES = {
    "torch": "from torch import _C\nfrom torch.serialization import save",
    "torch.serialization": "def save(obj, f): print('saved')",
    "torch._C": """
class ScriptModule:
    def save(self, filename): print('saved')
class ScriptFunction:
    def save(self, filename): print('saved')
class PyTorchFileWriter:
    def __init__(self, name): print('saved')
""",
    "cv2": "def imwrite(filename, img): print('saved')",
    "xarray": "from xarray.backends.file_manager import CachingFileManager",
    "xarray.backends": "",
    "xarray.backends.file_manager": """
class CachingFileManager:
    def __init__(self, opener, *args, mode=None): print('saved' if mode == 'w' else 'read')
""",
}


@pytest.fixture
def large_libraries(stand_in):
    for module, source in LARGE_LIBRARIES.items():
        stand_in(module, source)


@pytest.mark.parametrize(
    "code",
    [
        "import torch; torch.save({}, f='out')",
        "import torch; torch._C.ScriptModule().save('out')",
        "import torch; torch._C.ScriptFunction().save('out')",
        "import torch; torch._C.PyTorchFileWriter('out');",
        "from cv2 import imwrite; imwrite('out', None)",
        "import xarray; xarray.CachingFileManager(open, 'out', mode='w');",
    ],
)
def test_writer_of_a_large_library(guarded, large_libraries, code):
    assert guarded.run(code).stopped == [("write", str(guarded.root / "out"))]
    assert guarded.run(code, grant=grant("write")).printed == "saved"


def test_xarray_reads_files_freely_and_urls_only_when_allowed(guarded, large_libraries, loopback):
    code = "import xarray; xarray.CachingFileManager(open, {!r}, mode='r');"
    assert guarded.run(code.format("in")).printed == "read"
    assert guarded.run(code.format(loopback.url)).stopped == [("network", loopback.host)]


def test_torch_makes_its_cache_folder_for_the_first_optimizer(guarded, stand_in):
    module = "torch._inductor.runtime.cache_dir_utils"
    for package in ("torch", "torch._inductor", "torch._inductor.runtime"):
        stand_in(package, "")
    # Only an installed library is exempt, and `site-packages` in its path makes it one.
    source = "import os\ndef cache_dir(): os.makedirs('torchinductor')"
    stand_in(module, f"exec(compile({source!r}, 'site-packages/torch.py', 'exec'))")
    assert guarded.run("os.makedirs('torchinductor')").blocks
    assert guarded.run(f"from {module} import cache_dir; cache_dir()").printed == ""


def test_shelve_with_whichever_dbm_there_is(guarded):
    [(effect, target)] = guarded.run("import shelve; shelve.open('out')['a'] = 1").stopped
    assert (effect, target.startswith(str(guarded.root / "out"))) == ("write", True)
    assert snapshot(guarded.root) == {}

"""Wrappers for the functions that use a file or a server, and raise no audit event."""

from __future__ import annotations

import fnmatch
import functools
import os
import re
import sys
from collections.abc import Callable
from types import FrameType, ModuleType
from typing import Any

from ..runtime.authorship import is_users
from ..runtime.wrapping import AfterImport, Function, argument, call_from, drop_frames, replace
from .observer import Observer

Args = tuple[Any, ...]
Kwargs = dict[str, Any]
Note = Callable[[Observer, FrameType, Args, Kwargs], None]

_PATH_KEYWORDS = re.compile(r"source|path.*|file.*|name|fp|where|input_file|fname|data|uri")
_MODE = re.compile(r"[rwax][+\-bs]{0,2}")
_QUOTED = re.compile(r"""'((?:[^']|'')+)'|"([^"]+)"|(?i:from|join)\s+([\w./]+\.\w+)""")
_SQL_WRITES = re.compile(r"(?i)\b(?:to|export\s+database)\s*$")


def _paths(observer: Observer, frame: FrameType, args: Args, kwargs: Kwargs) -> None:
    """Of a function or a method whose first argument is a path, a pattern or a list of them."""
    named = [value for key, value in kwargs.items() if _PATH_KEYWORDS.fullmatch(key)]
    texts = [it for it in (*args[:3], *named) if isinstance(it, str | os.PathLike | list | tuple)]
    mode = kwargs.get("mode", texts[1] if len(texts) > 1 else "r")
    mode = mode if isinstance(mode, str) and _MODE.fullmatch(mode) else "r"
    for given in texts[:1]:
        for path in given if isinstance(given, list | tuple) else [given]:
            if not isinstance(path, str | os.PathLike) or len(os.fspath(path)) > 4096:
                return
            if mode[0] in "ra":
                observer.read_all(frame, path)
            if mode not in ("r", "rb"):
                observer.write(path, stays_open=True)


def _target(observer: Observer, frame: FrameType, args: Args, kwargs: Kwargs) -> None:
    """Of a function or a method that writes to the first path among its arguments."""
    named = [value for key, value in kwargs.items() if _PATH_KEYWORDS.fullmatch(key)]
    for path in [it for it in (*args[:2], *named) if isinstance(it, str | os.PathLike)][:1]:
        observer.write(path)


def _query(observer: Observer, frame: FrameType, args: Args, kwargs: Kwargs) -> None:
    """Any quoted text in DuckDB's SQL may be a path."""
    sql = next((it for it in (*args, kwargs.get("query")) if isinstance(it, str)), "")
    for found in _QUOTED.finditer(sql):
        text = "".join(found.groups("")).replace("''", "'")
        if _SQL_WRITES.search(sql, max(0, found.start() - 30), found.start()):
            observer.write(text)
        elif re.search(r"(?i)\battach\b[\w\s]*$", sql[max(0, found.start() - 40) : found.start()]):
            observer.database(frame, text, ".wal")
        elif re.fullmatch(r".{0,4096}(\.[A-Za-z]\w*|/\*+)", text):
            observer.read_all(frame, text)


def _duckdb(observer: Observer, frame: FrameType, args: Args, kwargs: Kwargs) -> None:
    observer.database(frame, argument(args, kwargs, 0, "database"), ".wal")


def _server(observer: Observer, frame: FrameType, args: Args, kwargs: Kwargs) -> None:
    observer.remote(frame)


def _engine(observer: Observer, frame: FrameType, args: Args, kwargs: Kwargs) -> None:
    """SQLAlchemy lends one connection to many cells."""
    url = argument(args, kwargs, 1, "engine").url
    backend = url.get_backend_name()
    if backend in ("sqlite", "duckdb"):
        observer.database(frame, url.database, "-wal" if backend == "sqlite" else ".wal")
    else:
        observer.remote(frame)


def _presence(observer: Observer, frame: FrameType, args: Args, kwargs: Kwargs) -> None:
    if args and is_users(frame):
        observer.presence(frame, args[0])


def _details(observer: Observer, frame: FrameType, args: Args, kwargs: Kwargs) -> None:
    if args and is_users(frame):
        observer.file(frame, args[0])


_SQL = "execute executemany sql query from_query"
_DUCKDB_READERS = "read_* from_csv_auto from_parquet"
_DRIVERS = "psycopg psycopg2 pyodbc pymssql MySQLdb mysql.connector mariadb oracledb cx_Oracle"

# By module. A name may be a pattern, and may be that of a class's method.
_READERS: dict[str, list[tuple[Note, str]]] = {
    "polars": [
        (_paths, "read_avro read_csv* read_delta read_excel read_ipc* read_*json read_ods"),
        (_paths, "read_parquet* scan_csv scan_delta scan_ipc scan_ndjson scan_parquet"),
        (_server, "read_database_uri DataFrame.write_database"),
        (_target, "DataFrame.write_[acijnp]* DataFrame.write_delta LazyFrame.sink_*"),
    ],
    "pyarrow": [(_paths, "memory_map input_stream")],
    "pyarrow.csv": [(_paths, "read_csv open_csv"), (_target, "write_csv")],
    "pyarrow.json": [(_paths, "read_json open_json")],
    "pyarrow.ipc": [(_paths, "open_file open_stream")],
    "pyarrow.feather": [(_paths, "read_table read_feather"), (_target, "write_feather")],
    "pyarrow.orc": [(_paths, "read_table ORCFile.__init__")],
    "pyarrow.dataset": [(_paths, "dataset")],
    "pyarrow.parquet": [
        (_paths, "read_* ParquetFile.__init__ ParquetDataset.__init__"),
        (_target, "ParquetWriter.__init__"),
    ],
    "duckdb": [
        (_duckdb, "connect"),
        (_query, f"{_SQL} " + " ".join(f"DuckDBPyConnection.{it}" for it in _SQL.split())),
        (_paths, _DUCKDB_READERS),
        (_paths, " ".join(f"DuckDBPyConnection.{it}" for it in _DUCKDB_READERS.split())),
    ],
    "h5py": [(_paths, "File.__init__")],
    "tables.file": [(_paths, "open_file")],
    "xarray": [(_paths, "open_dataset open_dataarray open_mfdataset")],
    "cv2": [(_paths, "imread"), (_target, "imwrite")],
    "lxml.etree": [(_paths, "parse")],
    "rasterio": [(_paths, "open")],
    "geopandas": [(_paths, "read_file")],
    "soundfile": [(_paths, "SoundFile.__init__")],
    "xgboost.core": [(_paths, "Booster.load_model"), (_target, "Booster.save_model")],
    "torch.serialization": [(_target, "save")],
    "sqlalchemy.engine.base": [(_engine, "Connection.__init__")],
    # A client that keeps its connection makes no new one for a later cell.
    **{name: [(_server, "Client.send")] for name in ("httpx", "httpx2")},
    **{driver: [(_server, "connect")] for driver in _DRIVERS.split()},
    os.path.__name__: [(_presence, "exists isfile isdir"), (_details, "getsize getmtime")],
    "pathlib": [(_presence, "Path.exists Path.is_file Path.is_dir")],
}


def install(observer: Observer, user_ns: dict[str, Any]) -> None:
    def patch(name: str, module: ModuleType) -> None:
        for note, names in _READERS[name]:
            for dotted in names.split():
                kind, _, pattern = dotted.rpartition(".")
                owner = getattr(module, kind, None) if kind else module
                for found in fnmatch.filter(dir(owner), pattern):
                    _wrap(owner, found, observer, note)

    AfterImport(_READERS, patch, user_ns)
    for name in _READERS.keys() & sys.modules.keys():
        patch(name, sys.modules[name])


def _wrap(owner: Any, name: str, observer: Observer, note: Note) -> None:
    def make(original: Function) -> Function:
        @functools.wraps(original)
        def stand_in(*args: Any, **kwargs: Any) -> Any:
            caller = sys._getframe(1)
            observer.note(note, observer, caller, args, kwargs)
            try:
                if note in (_presence, _details):
                    return original(*args, **kwargs)
                return call_from(caller, original, args, kwargs, with_locals=note is _query)
            except BaseException as error:
                drop_frames(error, 1)
                raise

        # So that pickle finds it, as for `pool.map(os.path.getsize, paths)`.
        if isinstance(owner, ModuleType):
            stand_in.__module__, stand_in.__qualname__ = owner.__name__, name
        return stand_in

    if callable(getattr(owner, name)) and not isinstance(getattr(owner, name), type):
        try:
            replace(owner, name, make)
        except (TypeError, AttributeError):
            return

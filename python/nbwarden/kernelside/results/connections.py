"""Knows a connection that a cell reads by where it leads, so that a slow query can be saved."""

from __future__ import annotations

from typing import Any, NamedTuple

from .reasons import Unsupported


class Address(NamedTuple):
    identity: object
    files: tuple[str, ...] = ()
    # Moves when rows are changed through the connection.
    changes: int = 0


def _sqlite(connection: Any) -> Address:
    if connection.in_transaction and all(_sqlite_files(connection)):
        raise Unsupported(connection)
    files = _sqlite_files(connection)
    cursor = _plain_cursor(connection)
    if cursor.execute("select count(*) from sqlite_temp_master").fetchone()[0]:
        raise Unsupported(connection)
    if files[1:] and not all(files):
        raise Unsupported(connection)
    contents = None if all(files) else "\n".join(connection.iterdump())
    identity = (files, contents, connection.row_factory)
    return Address(identity, tuple(filter(None, files)), connection.total_changes)


def _plain_cursor(connection: Any) -> Any:
    cursor = connection.cursor()
    cursor.row_factory = None
    return cursor


def _sqlite_files(connection: Any) -> tuple[str, ...]:
    rows = _plain_cursor(connection).execute("pragma database_list").fetchall()
    return tuple(file for _, name, file in rows if name != "temp")


def _engine(engine: Any) -> Address:
    url = engine.url
    if url.get_backend_name() not in ("sqlite", "duckdb"):
        return Address(url.render_as_string(hide_password=False))
    if url.database in (None, "", ":memory:"):
        raise Unsupported(engine)
    return Address(str(url), (url.database,))


_KINDS: dict[tuple[str, str], Any] = {
    ("sqlite3", "Connection"): _sqlite,
    ("sqlalchemy", "Engine"): _engine,
    ("sqlalchemy", "Connection"): lambda it: _engine(it.engine),
    ("psycopg", "Connection"): lambda it: Address((it.info.dsn, it.info.password)),
    ("psycopg2", "connection"): lambda it: Address((it.dsn, it.info.password)),
    ("pymysql", "Connection"): lambda it: Address((it.host, it.port, it.user, it.password, it.db)),
}


def address_of(value: Any) -> Address | None:
    for kind in type(value).__mro__:
        if find := _KINDS.get((str(kind.__module__).partition(".")[0], kind.__name__)):
            address: Address = find(value)
            return address
    return None

"""Wrappers for database drivers whose sockets are in C."""

from __future__ import annotations

import os
import re
from types import ModuleType
from typing import Any

from ...runtime.wrapping import Function
from ..hooks.wrap import around, before, checked
from ..rules.judge import Judge
from .extension_types import before_methods

_HOST = r"(?i)(?:^|[\s;])(?:host|hostaddr|server)\s*=\s*['{]?(?:tcp:)?([\w./-]+)(?:[,:](\d+))?"
_PORT = r"(?i)(?:^|[\s;])port\s*=\s*'?(\d+)"
_STATEMENTS = """
    callfunc callproc cmd_query cmd_stmt_execute copy copy_expert copy_from copy_to execute
    executemany query stream
"""
# For each module, the classes of cursors or connections through which all statements go.
_SENDERS = {
    "cx_Oracle": "Cursor",
    "mariadb": "Cursor",
    "mysql.connector.connection_cext": "CMySQLConnection",
    "MySQLdb.connections": "Connection",
    "oracledb": "Cursor AsyncCursor",
    "psycopg": "Cursor AsyncCursor ServerCursor AsyncServerCursor",
    "psycopg2": "cursor",
    "pymssql": "Cursor",
    "pyodbc": "Connection Cursor",
}

# What `connect` was given, by the connection's id: some have no weak references.
_servers: dict[int, tuple[str, int | None]] = {}


def patch(module: ModuleType) -> None:
    name = re.sub(r"\.connection\w+$", "", module.__name__)

    def check(judge: Judge, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        judge.network(*_server(name, args, kwargs), what=f"{name} connection")

    def connect(original: Function, /, *args: Any, **kwargs: Any) -> Any:
        connection = original(*args, **kwargs)
        _servers[id(connection)] = _server(name, args, kwargs)
        return connection

    def check_statement(judge: Judge, args: tuple[Any, ...], _: object) -> None:
        connection = getattr(args[0], "connection", None) or args[0]
        judge.network(*_server_of(name, connection), what=f"{name} statement")

    if name == module.__name__:
        around(module, "connect", connect)
        before(module, "connect", check)
    if name == "psycopg":
        _patch_psycopg(module, check)
    for sender in _SENDERS.get(module.__name__, "").split():
        owner = module.extensions if name == "psycopg2" else module
        kind = getattr(owner, sender, None)
        if isinstance(kind, type):
            before_methods(kind, dict.fromkeys(_STATEMENTS.split(), check_statement))


def _patch_psycopg(driver: ModuleType, check: Function) -> None:
    """Pools and async code connect through the classes, and not through `psycopg.connect`."""
    for kind in (driver.Connection, driver.AsyncConnection):
        connect = checked(kind.connect.__func__, lambda j, args, kw: check(j, args[1:], kw))
        kind.connect = classmethod(connect)


def _server_of(driver: str, connection: Any) -> tuple[str, int | None]:
    """One that is older than the guard, and does not tell, goes by its driver's name."""
    if driver.startswith("psycopg"):
        return connection.info.host, connection.info.port
    if id(connection) in _servers:
        return _servers[id(connection)]
    if hasattr(connection, "get_host_info"):
        return connection.get_host_info().split()[0], connection.port or None
    host = getattr(connection, "server_host", None) or getattr(connection, "server_name", None)
    return (host, getattr(connection, "server_port", None)) if host else (driver, None)


def _server(driver: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[str, int | None]:
    """Takes only the host and port from a connection string, which also holds the password."""
    from ..rules.hosts import split_host

    text = str(args[0] if args else kwargs.get("dsn") or kwargs.get("conninfo") or "")
    host: Any = None
    port: Any = None
    if re.match(r"[\w+]+://", text):
        host, port = split_host("x://" + text.partition("://")[2].rpartition("@")[2])
    elif found := re.search(_HOST, text):
        host, port = found[1], found[2] or next(iter(re.findall(_PORT, text)), None)
    host = kwargs.get("host") or kwargs.get("server") or host
    port = kwargs.get("port") or port
    if driver.startswith("psycopg"):
        host = host or os.environ.get("PGHOST", "localhost")
        port = port or os.environ.get("PGPORT", 5432)
    return str(host or driver), int(port) if str(port).isdigit() else None

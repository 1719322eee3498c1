"""Wrappers for DuckDB, which has no authorizer: the SQL is read for what it would do."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import guard_scope
from .guard_native import Args, Kwargs, writes
from .guard_patch import Function, argument, around, before

if TYPE_CHECKING:
    from .guard_rules import Judge

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?\*/|('(?:[^']|'')*'|"(?:[^"]|"")*"|\$(\w*)\$.*?\$\2\$|\w+|\S)""", re.DOTALL
)
_CHANGES = {"ALTER", "COMMENT", "CREATE", "DELETE", "DROP", "IMPORT", "INSERT", "MERGE"}
_CHANGES |= {"TRUNCATE", "UPDATE"}
_VERBS = _CHANGES | {"ATTACH", "COPY", "EXPORT", "FROM", "INSTALL", "SELECT", "SET", "PIVOT"}
_VERBS |= {"CALL", "DESCRIBE", "PRAGMA", "SHOW", "SUMMARIZE", "UNPIVOT"}
_FILLERS = {"EXISTS", "FROM", "IF", "INTO", "OR", "IGNORE", "REPLACE", "TABLE", "VIEW"}
_CALL = compile("_nbwarden_call(*_nbwarden_args, **_nbwarden_kwargs)", "<duckdb>", "eval")

_execute: Function


def patch(duckdb: ModuleType) -> None:
    global _execute
    connection, relation = duckdb.DuckDBPyConnection, duckdb.DuckDBPyRelation
    _execute = connection.execute

    def default(kwargs: Kwargs) -> Any:
        shared = kwargs.get("connection") or duckdb.default_connection
        return shared() if callable(shared) else shared

    def on_module(original: Function, /, *args: Any, **kwargs: Any) -> Any:
        if (watch := guard_scope.guarded()) is not None:
            _check_script(watch.judge, default(kwargs), args, kwargs)
        return _call_as_caller(original, args, kwargs)

    def on_connection(original: Function, /, *args: Any, **kwargs: Any) -> Any:
        if (watch := guard_scope.guarded()) is not None:
            _check_script(watch.judge, args[0], args[1:], kwargs)
        return _call_as_caller(original, args, kwargs)

    for name in ("execute", "executemany", "sql", "query", "from_query"):
        around(duckdb, name, on_module)
        around(connection, name, on_connection)
    before(duckdb, "connect", _check_connect)
    before(duckdb, "write_csv", writes(1, "filename"))
    before(connection, "append appender", lambda judge, args, _: _check_change(judge, args[0], []))
    before(relation, "to_csv write_csv to_parquet write_parquet", writes(1, "file_name"))
    before(relation, "create to_table insert insert_into update", _check_relation)


def _call_as_caller(original: Function, args: Args, kwargs: Kwargs) -> Any:
    """`SELECT * FROM df` finds `df` among the variables of the frame that calls DuckDB."""
    caller = sys._getframe(3)
    scope = {} if caller.f_locals is caller.f_globals else dict(caller.f_locals)
    scope.update(_nbwarden_call=original, _nbwarden_args=args, _nbwarden_kwargs=kwargs)
    return eval(_CALL, caller.f_globals, scope)


def _check_relation(judge: Judge, args: Args, _: Kwargs) -> None:
    # Before DuckDB 2, a relation does not show its connection.
    if "_con" in getattr(type(args[0]), "__slots__", ()):
        _check_change(judge, args[0]._con, [])


def _check_connect(judge: Judge, args: Args, kwargs: Kwargs) -> None:
    if not argument(args, kwargs, 1, "read_only"):
        _check_opening(judge, os.fsdecode(argument(args, kwargs, 0, "database") or ""))


def _check_opening(judge: Judge, database: str) -> None:
    if database.startswith(("md:", "motherduck:")):
        judge.network("api.motherduck.com")
    elif database and not database.startswith(":") and not _exists(database):
        judge.write_to(database)


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))


def _check_script(judge: Judge, connection: Any, args: Args, kwargs: Kwargs) -> None:
    script = argument(args, kwargs, 0, "query")
    values = argument(args, kwargs, 1, "parameters", "params")
    values = list(values.values()) if isinstance(values, dict) else values
    parameters = (
        [v for v in values if isinstance(v, str)] if isinstance(values, (list, tuple)) else []
    )
    # The connection does not know yet what this script attaches.
    attached: list[str] = []
    for tokens, outer in _statements(str(getattr(script, "query", script))):
        _check_sources(judge, tokens)
        words = [token.upper() for token in outer]
        start = next((index for index, word in enumerate(words) if word in _VERBS), None)
        if start is None:
            continue
        verb, rest = words[start], outer[start + 1 :]
        paths = [_unquoted(token) for token in rest if token[0] == "'"] or parameters[-1:]
        if verb == "ATTACH" and paths and "READ_ONLY" not in map(str.upper, tokens):
            _check_opening(judge, paths[0])
            attached += filter(_exists, paths[:1])
        elif verb == "INSTALL":
            judge.read_from(next((p for p in paths if "://" in p), "http://extensions.duckdb.org"))
        elif verb == "EXPORT" and paths:
            judge.write_to(paths[0])
        elif verb == "COPY" and "TO" in words and words[start + 1] != "FROM":
            sink = "".join(outer[words.index("TO") + 1 :][:1])
            judge.write_to(parameters[-1] if sink in "?$(" and parameters else _unquoted(sink))
        elif (verb in _CHANGES or verb == "COPY") and not {"TEMP", "TEMPORARY"} & {*words[:4]}:
            for path in attached:
                judge.write_to(path)
            _check_change(judge, connection, rest)


def _check_sources(judge: Judge, tokens: list[str]) -> None:
    for index, token in enumerate(tokens):
        if token[0] == "'" and "://" in token:
            lead = " ".join(tokens[max(index - 3, 0) : index]).lower()
            if re.search(r"(\bfrom|\bjoin|(\bread_\w+|_scan) \(( \[)?)$", lead):
                judge.read_from(_unquoted(token))


def _check_change(judge: Judge, connection: Any, rest: list[str]) -> None:
    """`rest` is the statement after its verb, and begins with the name of what it changes."""
    names = [_unquoted(token).lower() for token in rest if token.upper() not in _FILLERS]
    # In a failed transaction the statement itself cannot run either.
    with suppress(sys.modules["duckdb"].Error):
        temporary = _execute(connection, "SELECT table_name FROM duckdb_tables() WHERE temporary")
        if names and names[0] in {name.lower() for (name,) in temporary.fetchall()}:
            return
        databases = _execute(
            connection,
            "SELECT lower(database_name), path, database_name = current_database()"
            " FROM duckdb_databases()",
        ).fetchall()
        qualifier = names[names.index(".") - 1] if "." in names[:5] else None
        named = [path for name, path, _ in databases if name == qualifier]
        for path in named or [path for _, path, is_current in databases if is_current]:
            if path and _exists(path):
                judge.write_to(path)


def _statements(script: str) -> Iterator[tuple[list[str], list[str]]]:
    """Each statement's tokens, and those of them that stand outside all brackets."""
    tokens: list[str] = []
    outer: list[str] = []
    depth = 0
    for token in [*filter(None, (match[1] for match in _TOKEN.finditer(script))), ";"]:
        if token == ";":
            yield tokens, outer
            tokens, outer, depth = [], [], 0
            continue
        tokens.append(token)
        if depth == 0:
            outer.append(token)
        depth += (token == "(") - (token == ")")


def _unquoted(token: str) -> str:
    quote = token[:1]
    return token[1:-1].replace(quote * 2, quote) if quote in ("'", '"') else token

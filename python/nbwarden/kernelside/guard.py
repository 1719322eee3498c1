"""Blocks the effects of a cell that nobody approved. Inert except between `arm` and `disarm`."""

from __future__ import annotations

import os
import sys
from typing import Any

from . import guard_events, guard_handles, guard_patch, guard_scope, guard_sockets, guard_threads

# An older one hides its sqlite connections from the collector, through which they are found.
OLDEST_PYTHON = (3, 10)

_installed = False

# The module that holds a library's wrappers is compiled only once that library is imported.
_WRAPPERS = {
    "guard_threads": "multiprocessing.process multiprocessing.pool",
    "guard_sockets": "ssl",
    "guard_sqlite": "sqlite3.dbapi2",
    "guard_http": "requests.adapters httpx httpx2",
    "guard_duckdb": "duckdb",
    "guard_arrow": """
        pyarrow pyarrow.csv pyarrow.dataset pyarrow.feather pyarrow.fs pyarrow.orc pyarrow.parquet
    """,
    "guard_native": """
        polars h5py torch.serialization cv2 scipy.io xarray.backends.file_manager
        joblib._parallel_backends dbm.gnu dbm.ndbm
    """,
    "guard_drivers": """
        psycopg2 psycopg pyodbc pymssql MySQLdb mysql.connector mariadb oracledb cx_Oracle
    """,
}


def arm(order: dict[str, Any], user_ns: dict[str, Any], start_dir: str) -> None:
    """Guard the calling thread, and the threads that guarded code starts, under `order`."""
    disarm()
    if not _installed:
        _install(user_ns)
    watch = guard_scope.Watch(order, user_ns, start_dir)
    guard_handles.cover(watch)
    guard_scope.begin(watch)


def disarm() -> list[dict[str, Any]]:
    """Stop guarding, and return what was blocked since `arm`."""
    watch = guard_scope.end()
    guard_handles.release()
    return list(watch.blocks.copy().values()) if watch else []


def _install(user_ns: dict[str, Any]) -> None:
    global _installed
    if sys.version_info[:2] < OLDEST_PYTHON:
        raise RuntimeError(
            "safe mode needs Python {}.{} or later, and this kernel has {}.{}. "
            "Use a newer Python, or turn safe mode off".format(*OLDEST_PYTHON, *sys.version_info)
        )
    guard_patch.install(
        {library: ours for ours, libraries in _WRAPPERS.items() for library in libraries.split()},
        user_ns,
    )
    guard_threads.install()
    guard_sockets.install()
    guard_events.install()
    if hasattr(os, "register_at_fork"):
        # A forked worker outlives the cell, and would go on blocking for unguarded ones.
        os.register_at_fork(after_in_child=guard_scope.end)
    _installed = True

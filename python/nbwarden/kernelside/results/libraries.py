"""Which libraries are known well enough that their modules need no comparing."""

from __future__ import annotations

import sys

from ..runtime.authorship import is_installed

# What they keep between calls is a cache, a row of settings.py, or set by a call that setters.py
# finds. They read the clock only to time their own work.
_KNOWN = """
    numpy scipy pandas polars _polars_runtime_32 _polars_runtime_64 pyarrow narwhals duckdb _duckdb
    h5py sklearn xgboost lightgbm statsmodels patsy networkx sympy torch
    joblib threadpoolctl cloudpickle tqdm
    matplotlib matplotlib_inline mpl_toolkits cycler seaborn plotly _plotly_utils PIL
    sqlalchemy psycopg psycopg2 pymysql requests urllib3 httpx dateutil pytz
    packaging typing_extensions pydantic pydantic_core
    IPython ipykernel ipywidgets comm jupyter_client jupyter_core traitlets tornado zmq
"""
# The same holds for these parts of Python, which the kernel also uses for itself.
_KNOWN_STANDARD = """
    builtins sys os posix nt io _io types typing abc enum re copyreg codecs encodings random time
    warnings logging linecache traceback inspect importlib _frozen_importlib_external pkgutil
    threading _thread asyncio concurrent multiprocessing subprocess signal selectors weakref atexit
    base64 tempfile uuid platform sysconfig site locale decimal ctypes _strptime zoneinfo pathlib
"""
KNOWN = frozenset(_KNOWN.split() + _KNOWN_STANDARD.split())


def package_named(module: object) -> str:
    return str(module).partition(".")[0]


def is_standard(package: str) -> bool:
    return package in sys.stdlib_module_names


def is_library(name: str) -> bool:
    """Whether this module is loaded, and is Python's or an installed package's."""
    space = getattr(sys.modules.get(name), "__dict__", None)
    if space is None or is_standard(package_named(name)):
        return space is not None
    places = [space["__file__"]] if space.get("__file__") else space.get("__path__", ())
    return any(is_installed(str(place)) for place in places)

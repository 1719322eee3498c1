"""What is never blocked. Each rule asks who acts, and not only where, so accidents do not fit."""

from __future__ import annotations

import os
import re
import stat
from itertools import takewhile
from typing import Any

from ...runtime.authorship import OWN_PACKAGE, is_standard
from . import temporary
from .library_files import CACHE_HOMES, CACHES, folders
from .paths import is_within, of_descriptor
from .stack import Call, frames

_DEVICES = {os.devnull, "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2"}
_WINDOWS_DEVICE = re.compile(r"(\\\\\.\\)?(nul|con|conout\$):?", re.IGNORECASE)
_DESCRIPTOR = re.compile(r"/(?:dev|proc/(?:self|thread-self|\d+))/fd/\d+")

# Modules that run only fixed commands, to learn about the machine or to fill their cache.
_PROBERS = {
    "cpuinfo.cpuinfo",
    "ctypes.util",
    "joblib.externals.loky.backend.context",
    "matplotlib",
    "matplotlib.dviread",
    "matplotlib.font_manager",
    "matplotlib.texmanager",
    "numpy.testing._private.utils",
    "platform",
    "uuid",
}
_LAUNCHERS = {"", "os", "subprocess", "matplotlib.cbook"}

# Modules whose every write is to files of their own.
_BOOKKEEPERS = {
    "IPython.core.history",
    "IPython.external.pickleshare",
    "numba.core.caching",
    "pickleshare",
    "torch._inductor.runtime.cache_dir_utils",
}

# `%logstart` is not among these: it opens whatever file it is given.
_BOOKKEEPING = {("IPython.core.logger", "Logger.log_write"), ("tempfile", "_get_default_tempdir")}


def is_no_file(path: Any) -> bool:
    """A stream, or a descriptor of shared memory or of a file that no folder lists."""
    if isinstance(path, int):
        return os.fstat(path).st_nlink == 0 or of_descriptor(path).startswith("/dev/shm/psm_")
    text = os.fsdecode(path)
    if os.name == "nt":
        return bool(_WINDOWS_DEVICE.fullmatch(os.path.abspath(text)))
    if _DESCRIPTOR.fullmatch(text) and text not in _DEVICES and os.path.exists(text):
        status = os.stat(text)
        return status.st_nlink == 0 or not stat.S_ISREG(status.st_mode)
    return text in _DEVICES


def is_scratch(path: str) -> bool:
    return (
        path == os.devnull
        or temporary.includes(path)
        or f"{os.sep}joblib_memmapping_folder_{os.getpid()}_" in path
    )


def is_cache(path: str, is_folder: bool, stack: list[Call], root: str) -> bool:
    own = _below_user_code(stack)
    if _is_store_of_results():
        return True
    if any(call.module in _BOOKKEEPERS or (call.module, call.name) in _BOOKKEEPING for call in own):
        return True
    libraries = [call for call in own if call.is_installed]
    for call in libraries:
        caches = [CACHES.get(name, "") for name in (call.module, f"{call.package}.*")]
        for cache in folders(caches, os.environ):
            if is_within(path, cache) or (is_folder and is_within(cache, path)):
                return True
    for home in folders([CACHE_HOMES], os.environ) if libraries else ():
        if is_folder and is_within(home, path):
            return True
        if is_within(path, home):
            name = os.path.relpath(path, home).split(os.sep)[0]
            owned = any(_stem(name) == _stem(call.package) for call in libraries)
            if owned and not is_within(root, os.path.join(home, name)):
                return True
    return False


def is_probe(stack: list[Call]) -> bool:
    """Whether a process is a library's probe, or one of scikit-learn's workers."""
    own = _below_user_code(stack)
    caller = next((c for c in own if c.identity is not None and c.module not in _LAUNCHERS), None)
    if caller is not None and caller.module in _PROBERS:
        return True
    if caller is not None and caller.module == "joblib._parallel_backends":
        return any(c.package == "sklearn" and c.module != "sklearn.utils.parallel" for c in own)
    # `configure` was the gate. After it, joblib starts and ends workers as it needs.
    library = next((call.module for call in own if call.is_installed), "")
    return library.startswith(("joblib.externals.loky.", "joblib.pool")) and (
        len(own) == len(stack) or any(call.module == "joblib.parallel" for call in own)
    )


def is_plumbing(stack: list[Call]) -> bool:
    """Whether a socket only wakes an event loop, as loopback pairs do on Windows."""
    return any(
        call.is_standard and call.name.endswith(("socketpair", "._write_to_self")) for call in stack
    )


def _is_store_of_results() -> bool:
    """Whether the store itself acts, and not an object that is being saved or loaded."""
    for frame in frames():
        module = str(frame.f_globals.get("__name__"))
        if not is_standard(frame.f_code.co_filename) and f"{OWN_PACKAGE}guard" not in module:
            return module == f"{OWN_PACKAGE}results.store"
    return False


def _below_user_code(stack: list[Call]) -> list[Call]:
    return list(takewhile(lambda call: call.is_standard or call.is_installed, stack))


def _stem(name: str) -> str:
    """`huggingface_hub` keeps `huggingface`, and `scipy` keeps `scipy-data`."""
    return re.split(r"[-_.]", name.lower())[0]

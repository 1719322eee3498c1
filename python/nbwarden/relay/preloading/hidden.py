"""Keeps preloaded modules out of a kernel's sight until it imports them.

Each then comes through the import system, after the modules that it imported itself. So
`sys.modules`, the attributes of packages and the hooks of the guard are as after a real import.
"""

from __future__ import annotations

import copy
import importlib
import os
import re
import sys
import warnings
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

ABSENT: Any = object()
#: Compiled libraries read these as they load, which no hook sees.
NATIVE_VARIABLES = re.compile(rb"\w+_NUM_THREADS|(OMP|GOMP|OPENBLAS|MKL|NPY|ARROW)_\w+")

bootstrap: Any = importlib._bootstrap
# Saved results would take a look through `os.environ` for a cell's own.
variables: dict[bytes, bytes] = vars(os.environ)["_data"]


class Record:
    """One module, and what its import did."""

    def __init__(self, spec: ModuleSpec) -> None:
        self.spec = spec
        self.module: Any = None
        #: What an import overwrites, even in a module that exists.
        self.identity: dict[str, Any] = {}
        #: In order, each a kind and its subject. See `HiddenModules._repeat`.
        self.steps: dict[tuple[str, Any], None] = {}
        #: For each `from m import name`, the namespace of `m`, and what it took that can be called.
        self.taken: list[tuple[dict[str, Any], dict[str, Any]]] = []
        #: The names of submodules that this package has deleted, or given to something else.
        self.reused: dict[str, Any] = {}
        self.variables: dict[bytes, bytes | None] = {}
        #: Files that it did not find in the working directory.
        self.local_files: set[str] = set()
        self.is_native_library = False


def reseed(mtrand: Any) -> None:
    mtrand._rand.seed()


def renew_main_process(process: Any) -> None:
    process.ORIGINAL_DIR = os.getcwd()
    process.current_process().authkey = os.urandom(32)


def renew_main_module(_: Any) -> None:
    sys.modules["__mp_main__"] = sys.modules["__main__"]


#: For the modules that keep something of the process which imported them.
RENEWALS = {
    "numpy.random.mtrand": reseed,
    "multiprocessing": renew_main_module,
    "multiprocessing.process": renew_main_process,
}


class HiddenModules:
    """A finder and a loader."""

    def __init__(self) -> None:
        self.records: dict[str, Record] = {}
        #: What modules put into `sys.modules` by themselves.
        self.aliases: dict[str, Any] = {}
        #: Namespaces, with a name in each that only the import of a hidden module has put there.
        self.attributes: list[tuple[dict[str, Any], str]] = []
        self._filters = list(warnings.filters)
        self._finders = list(sys.meta_path)
        self._given: set[str] = set()
        self._usual_variables: dict[bytes, bytes] | None = None

    def hide(self) -> None:
        for name in (*self.records, *self.aliases):
            sys.modules.pop(name, None)
        for namespace, name in self.attributes:
            namespace.pop(name, None)
        set_filters(self._filters)
        finder: Any = self
        sys.meta_path[:] = [finder, *self._finders]

    def watch_variables(self) -> None:
        """For a kernel that has set its own."""
        self._usual_variables = dict(variables)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        record = self.records.get(name)
        if record is None or name in self._given or not self._is_meant(name, record):
            return None
        spec = copy.copy(record.spec)
        loader: Any = Loader(self, name, record)
        spec.loader = loader
        return spec

    def _is_meant(self, name: str, record: Record) -> bool:
        """Whether an import would find this module, and not another of its name."""
        package = name.rpartition(".")[0]
        if package:
            parent = self.records.get(package)
            return parent is None or parent.module is sys.modules.get(package)
        for finder in self._finders:
            if spec := finder.find_spec(name, None):
                return spec.origin == record.spec.origin
        return False

    def give(self, name: str, record: Record) -> None:
        self._check_surroundings(name, record)
        for kind, subject in record.steps:
            if kind != "import" or subject not in sys.modules:
                self._repeat(kind, subject)
        namespace = vars(record.module)
        for source, values in record.taken:
            for key, value in values.items():
                # The guard has wrapped it since.
                if source.get(key, value) is not value:
                    namespace.update({n: source[key] for n, it in namespace.items() if it is value})
        for key, value in record.reused.items():
            if value is ABSENT:
                namespace.pop(key, None)
            else:
                namespace[key] = value
        if name in RENEWALS:
            RENEWALS[name](record.module)
        self._given.add(name)

    def _repeat(self, kind: str, subject: Any) -> None:
        if kind == "import" and subject in self.records:
            bootstrap._gcd_import(subject)
        elif kind == "import":
            sys.modules[subject] = self.aliases[subject]
        elif kind == "first filter":
            set_filters([subject, *(it for it in warnings.filters if it != subject)])
        elif kind == "last filter" and subject not in warnings.filters:
            set_filters([*warnings.filters, subject])
        elif kind == "finder" and subject not in sys.meta_path:
            sys.meta_path.append(subject)
        elif kind == "variable" and subject[0] not in variables:
            os.environb[subject[0]] = subject[1]
            if self._usual_variables is not None:
                self._usual_variables[subject[0]] = subject[1]

    def _check_surroundings(self, name: str, record: Record) -> None:
        """A notebook that could change them gets no such kernel, but a kept one may be edited."""
        usual = self._usual_variables
        changes = [file for file in record.local_files if os.access(file, os.F_OK)]
        if usual is not None and usual != variables:
            for key in {key for key, _ in usual.items() ^ variables.items()}:
                now = variables.get(key)
                is_native = record.is_native_library and NATIVE_VARIABLES.fullmatch(key)
                if is_native or record.variables.get(key, now) != now:
                    changes.append(f"${os.fsdecode(key)}")
        if changes:
            raise RuntimeError(
                f"nbwarden loaded {name.partition('.')[0]} ahead of this kernel, before"
                f" {min(changes)} changed. Restart the kernel, or run with --no-preload."
            )


class Loader:
    def __init__(self, hidden: HiddenModules, name: str, record: Record) -> None:
        self._hidden, self._name, self._record = hidden, name, record

    def __getattr__(self, name: str) -> Any:
        return getattr(self._record.spec.loader, name)

    def create_module(self, spec: ModuleSpec) -> Any:
        return self._record.module

    def exec_module(self, module: ModuleType) -> None:
        try:
            self._hidden.give(self._name, self._record)
        finally:
            vars(module).update(self._record.identity)


def set_filters(filters: list[Any]) -> None:
    module: Any = warnings
    module.filters[:] = filters
    module._filters_mutated()

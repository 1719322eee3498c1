"""Imports libraries, and notes what hidden.py needs to repeat each import in a kernel."""

from __future__ import annotations

import builtins
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from types import ModuleType
from typing import Any

from ...kernelside.runtime.authorship import is_installed, is_users_file
from .hidden import ABSENT, HiddenModules, Record, bootstrap, variables
from .surroundings import Surroundings, replace


class Recorder:
    def __init__(self) -> None:
        self.hidden = HiddenModules()
        self._stack = [Record(ModuleSpec("", None))]
        self._surroundings = Surroundings(self._stack)
        self._first_modules = dict(sys.modules)
        #: The modules and packages that were looked for, and whether there was one.
        self._sought: dict[str, bool] = {}
        self._from_imports: list[tuple[Record, ModuleType, Any]] = []

    def load(self, names: list[str], environment: dict[str, str], report: int) -> None:
        """Writes to `report` what the imports depend on, or why this process ends."""
        earlier = set(self.hidden.records)
        with ExitStack() as undo:
            self._surroundings.watch(undo, environment, report)
            self._watch_imports(undo)
            for name in names:
                with self._surroundings.importing(name):
                    # A warning for the importer is shown only if that is the main module.
                    exec(f"import {name}", {"__name__": "__main__"})
            self._finish(earlier)
        files = [it.spec.origin for it in self.hidden.records.values() if it.spec.has_location]
        self._surroundings.report_success(files, self._sought)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if "." not in name:
            self._sought.setdefault(name, False)

    def _watch_imports(self, undo: ExitStack) -> None:
        finder: Any = self
        sys.meta_path.insert(0, finder)
        undo.callback(sys.meta_path.remove, finder)
        self._known = set(sys.modules)
        self._filters, self._finders = list(warnings.filters), list(sys.meta_path)
        self._variables = dict(variables)
        stack, first = self._stack, self._first_modules
        find_and_load, load, handle_fromlist, import_statement = (
            bootstrap._find_and_load,
            bootstrap._load_unlocked,
            bootstrap._handle_fromlist,
            builtins.__import__,
        )

        def note(name: object) -> None:
            if name not in first:
                stack[-1].steps["import", name] = None

        def is_initializing(spec: ModuleSpec) -> Any:
            """Every import of a module that is loaded asks this, also that of compiled code."""
            note(spec.name)
            return vars(spec).get("_initializing", False)

        def noted_find_and_load(name: str, *rest: Any) -> Any:
            module = find_and_load(name, *rest)
            note(name)
            return module

        def noted_fromlist(package: Any, names: Any, *rest: Any, **options: Any) -> Any:
            handle_fromlist(package, names, *rest, **options)
            namespace = vars(package)
            for name in names:
                value, child = namespace.get(name, ABSENT), f"{package.__name__}.{name}"
                if value is sys.modules.get(child):
                    note(child)
                elif package.__name__ in first and "__getattr__" in namespace:
                    note(getattr(value, "__module__", None))
            return package

        def noted_import(name: str, *arguments: Any, **options: Any) -> Any:
            module = import_statement(name, *arguments, **options)
            if len(arguments) > 2 and arguments[2] and arguments[0] is arguments[1]:
                self._from_imports.append((stack[-1], module, arguments[2]))
            return module

        def set_initializing(spec: ModuleSpec, value: bool) -> None:
            vars(spec)["_initializing"] = value

        def noted_default(environment: Any, name: Any, value: Any) -> Any:
            """In a kernel, another library may not have set it by then."""
            stack[-1].steps["variable", (os.fsencode(name), os.fsencode(value))] = None
            return set_default(environment, name, value)

        set_default = type(os.environ).setdefault
        replace(undo, type(os.environ), "setdefault", noted_default)
        replace(undo, ModuleSpec, "_initializing", property(is_initializing, set_initializing))
        replace(undo, bootstrap, "_find_and_load", noted_find_and_load)
        replace(undo, bootstrap, "_handle_fromlist", noted_fromlist)
        replace(undo, bootstrap, "_load_unlocked", lambda spec: self._load(load, spec))
        replace(undo, builtins, "__import__", noted_import)

    def _load(self, load: Any, spec: ModuleSpec) -> Any:
        name, file = spec.name, str(spec.origin) if spec.has_location else None
        if file and is_users_file(file):
            self._surroundings.refuse(f"{file} is not installed")
        if "." not in name:
            self._sought[name] = True
        self._note_changes()
        record = Record(spec)
        record.is_native_library = isinstance(spec.loader, ExtensionFileLoader) and is_installed(
            str(file)
        )
        self._known.add(name)
        self._stack.append(record)
        try:
            record.module = load(spec)
        finally:
            self._note_changes()
            self._stack.pop()
            if record.module is None:
                # Its importer goes on without it, but with what it had imported.
                self._known.discard(name)
                self._stack[-1].steps.update(record.steps)
        if not isinstance(record.module, ModuleType):
            self._surroundings.refuse(f"{name} is no module")
        namespace = vars(record.module)
        record.identity = {key: namespace.get(key) for key in ("__spec__", "__loader__")}
        if name not in self._first_modules:
            self.hidden.records[name] = record
            self._stack[-1].steps["import", name] = None
        self._surroundings.note_loaded(name)
        return record.module

    def _note_changes(self) -> None:
        """Whatever has changed since the last module began or ended, the present one did."""
        self._stack[-1].steps.update(dict.fromkeys(self._changes()))

    def _changes(self) -> Iterator[tuple[str, Any]]:
        if len(sys.modules) != len(self._known):
            for name in [name for name in sys.modules if name not in self._known]:
                self.hidden.aliases[name] = sys.modules[name]
                yield "import", name
            self._known = set(sys.modules)
        if warnings.filters != self._filters:
            filters, earlier = list(warnings.filters), self._filters
            old = [place for place, it in enumerate(filters) if it in earlier] or [0]
            yield from (("first filter", it) for it in reversed(filters[: old[0]]))
            yield from (("last filter", it) for it in filters[old[0] :] if it not in earlier)
            self._filters = filters
        if sys.meta_path != self._finders:
            yield from (("finder", it) for it in sys.meta_path if it not in self._finders)
            self._finders = list(sys.meta_path)
        if variables != self._variables:
            yield from (("variable", it) for it in variables.items() - self._variables.items())
            self._variables = dict(variables)

    def _finish(self, earlier: set[str]) -> None:
        hidden = self.hidden
        for table in (hidden.records, hidden.aliases):
            for name in table.keys() - sys.modules.keys():
                del table[name]
        for name in hidden.records.keys() - earlier:
            record = hidden.records[name]
            record.steps = {it: None for it in record.steps if self._lasts(*it, importer=name)}
        for record, module, names in self._from_imports:
            source = vars(module)
            names = source.get("__all__", source) if "*" in names else names
            if values := {it: source[it] for it in names if callable(source.get(it))}:
                record.taken.append((source, values))
        self._from_imports.clear()
        hidden.attributes = [*self._submodule_attributes(), *self._lazy_attributes()]

    def _lasts(self, kind: str, subject: Any, importer: str) -> bool:
        if kind == "import":
            is_hidden = subject in self.hidden.records or subject in self.hidden.aliases
            return is_hidden and subject != importer
        if kind == "variable":
            return subject in variables.items()
        return subject in (sys.meta_path if kind == "finder" else warnings.filters)

    def _submodule_attributes(self) -> Iterator[tuple[dict[str, Any], str]]:
        records = self.hidden.records
        for name, record in records.items():
            package, _, key = name.rpartition(".")
            if package in sys.modules:
                namespace = vars(sys.modules[package])
                if namespace.get(key) is record.module:
                    yield namespace, key
                elif package in records:
                    records[package].reused[key] = namespace.get(key, ABSENT)

    def _lazy_attributes(self) -> Iterator[tuple[dict[str, Any], str]]:
        """Such as `concurrent.futures.ProcessPoolExecutor`, whose module the guard must see."""
        for module in self._first_modules.values():
            namespace = vars(module) if type(module) is ModuleType else {}
            for key, value in namespace.items() if "__getattr__" in namespace else ():
                if isinstance(value, type) and value.__module__ in self.hidden.records:
                    yield namespace, key

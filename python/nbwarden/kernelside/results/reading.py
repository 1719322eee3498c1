"""Walks the variables and modules that a cell can read, and makes its key."""

from __future__ import annotations

import builtins
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from .buffers import BufferDigests, digest_of_text
from .contents import is_users, is_users_module
from .graph import Graph
from .libraries import is_library, package_named
from .names import EVALUATORS, OPAQUE, WORD, Names, globals_of, imports_of, nested_code
from .reasons import Json, NotSaved, Unsupported
from .setters import Setters

ABSENT = "absent"
MODULE = "module:"
_IMPORTERS = {"import_module", "__import__", "modules"}
_LONGEST_TEXT = 100_000


def _is_added_builtin(name: str) -> bool:
    """Python's own and IPython's can all be called, but for a few constants."""
    value = vars(builtins).get(name)
    return value is not None and (is_users(value) or not callable(value))


class Reading:
    """A name that the cell may bind itself is no part of the key: a fresh kernel would lack it."""

    def __init__(
        self,
        shell: Any,
        names: Names,
        terms: Json,
        setters: Setters,
        unloaded: Mapping[str, str] | None = None,
    ) -> None:
        """`unloaded` has the digests of variables that are still on disk."""
        self.names = names
        self.setters = setters
        self._imports = {*names.imports, *names.inner_imports}
        self.secrets = [it for name in terms.get("secrets", ()) if (it := os.environ.get(name))]
        self.graph = Graph(self.new_digests())
        self.reads = names.reads | names.deletes | set(terms.get("reads", ()))
        self.binds = set(names.binds)
        self.texts = set(names.texts)
        self.words = names.imported_words | names.attributes
        # In the order of the walk, the digests that the key leaves out.
        self.conditions: dict[str, str] = {}
        self._shell = shell
        self._unloaded = unloaded or {}
        self._followed = 0
        self._bound_by_functions: set[str] = set()
        self._digests: dict[str, str] = {}
        while pending := sorted(self.reads - self.binds - self._digests.keys()):
            self._digests.update({name: self._add(name) for name in pending})
        python = (sys.version, sys.prefix, sys.flags.optimize)
        context = (os.getcwd(), terms.get("context"), setters.digest())
        self.key = digest_of_text(repr((python, context, self._digests)))
        self.key_graph = self.graph.fork()

    def new_digests(self) -> BufferDigests:
        return BufferDigests(self.secrets)

    def packages(self) -> set[str]:
        """The libraries that the cell's code and its inputs lead to, of those that are loaded."""
        by_text = self.texts if (self.words | self.reads) & _IMPORTERS else ()
        names = {*self.graph.inspector.homes, *self._imports, *by_text}
        return set(filter(is_library, map(package_named, names)))

    def digest_in(self, graph: Graph, name: str) -> str:
        if name in self._unloaded:
            return self._unloaded[name]
        space = sys.modules if name.startswith(MODULE) else self._shell.user_ns
        if name not in space and _is_added_builtin(name):
            space = vars(builtins)
        if name.removeprefix(MODULE) not in space:
            return ABSENT
        value = space[name.removeprefix(MODULE)]
        try:
            return graph.add(name, value)
        except (NotSaved, MemoryError):
            raise
        except Exception as error:
            kind = error.kind if isinstance(error, Unsupported) else type(value).__name__
            raise NotSaved("input", name=name.removeprefix(MODULE), type=kind) from error

    def complete(self, modules: Iterable[str]) -> None:
        """Adds the other variables, and those of the project's modules that the code names."""
        modules = [name for name in modules if is_users_module(name)]
        asked = set(self._digests)
        while pending := sorted(self._wanted(modules) - asked):
            asked.update(pending)
            for name in pending:
                digest = self._add(name)
                if digest != ABSENT or self._would_notice(name):
                    self.conditions[name] = digest

    def add_modules(self, modules: Iterable[str]) -> None:
        """Those that the running cell has just imported."""
        self.graph.look_afresh(self.new_digests())
        for name in sorted(MODULE + it for it in modules):
            if name not in self.conditions:
                self.conditions[name] = self._add(name)

    def _would_notice(self, name: str) -> bool:
        """Otherwise a run that ends well has not read it, and the result holds whatever it is."""
        is_tested = self.names.catches_errors or name in self._bound_by_functions
        is_tested = is_tested or hasattr(builtins, name)
        return name in self.names.deletes or name not in self.binds or is_tested

    def _wanted(self, modules: list[str]) -> set[str]:
        is_any = bool(self.words & _IMPORTERS)
        named = {MODULE + it for it in modules if is_any or it.rpartition(".")[2] in self.words}
        is_evaluated = bool(self.words & EVALUATORS)
        held = (*self.texts, *self.graph.inspector.texts())
        texts = (text for text in held if is_evaluated or "~" in text)
        words = {word for text in texts for word in WORD.findall(text)} - OPAQUE
        self.reads |= words & (self._shell.user_ns.keys() | self._unloaded.keys() | self.binds)
        return self.reads | named

    def _add(self, name: str) -> str:
        variables, hidden = self._shell.user_ns, self._shell.user_ns_hidden
        if name in OPAQUE and variables.get(name) is hidden.get(name):
            raise NotSaved("opaque", name=name)
        digest = self.digest_in(self.graph, name)
        value = variables.get(name)
        if type(value) is str or issubclass(type(value), os.PathLike):
            self.texts.add(os.fsdecode(value or "")[:_LONGEST_TEXT])
        for function in self.graph.functions[self._followed :]:
            self._follow(function)
        self._followed = len(self.graph.functions)
        return digest

    def _follow(self, function: Any) -> None:
        if is_users(function):
            self._imports |= imports_of(function.__code__)
        for code in nested_code(function.__code__):
            self.words.update(WORD.findall(" ".join(code.co_names)))
            self.texts.update(it for it in code.co_consts if isinstance(it, str))
        if function.__globals__ is self._shell.user_ns:
            reads, binds = globals_of(function.__code__)
            self.reads |= reads | binds
            self.binds |= binds
            self._bound_by_functions |= binds

"""The variables of restored cells that stay on disk until code may use them."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from ..executions import ExecutionLog
from .names import EVALUATORS, OPAQUE, WORD, globals_of, nested_code

# Code with one of these words may reach a variable that it does not name.
_ANY = OPAQUE | EVALUATORS | {"locals", "vars", "dir", "user_ns", "__main__"}
_ANY |= {"who", "whos", "run", "store", "reset"}


class Unloaded:
    def __init__(self, shell: Any, log: ExecutionLog) -> None:
        self.digests: dict[str, str] = {}
        # The cell that is about to start will itself load what it needs.
        self.is_managed = False
        self._shell = shell
        self._log = log
        self._loaders: dict[str, Callable[[], dict[str, Any]]] = {}
        shell.events.register("pre_run_cell", self._before_cell)

    def add(self, digests: dict[str, str], load: Callable[[], dict[str, Any]]) -> None:
        self.digests.update(digests)
        self._loaders.update(dict.fromkeys(digests, functools.cache(load)))
        for name in digests:
            self._shell.user_ns.pop(name, None)

    def drop(self, names: Iterable[str]) -> None:
        for name in names:
            self.digests.pop(name, None)
            self._loaders.pop(name, None)

    def load_for(self, source: str, others: Iterable[str] = ()) -> bool:
        """Returns whether it loaded any."""
        if not self.digests:
            return False
        words = {*WORD.findall(source), *others, *self.used_by_functions()}
        names = [name for name in self.digests if name in words or words & _ANY]
        for name in names:
            self._shell.user_ns[name] = self._loaders[name]()[name]
            self.drop([name])
        self._log.count_as_bound(names, False)
        return bool(names)

    def used_by_functions(self) -> set[str]:
        return {name for source in self._log.sources() for name in self._globals_in(source)}

    @functools.cache  # noqa: B019 (it lasts as long as the kernel)
    def _globals_in(self, source: str) -> frozenset[str]:
        if "def " not in source and "lambda" not in source:
            return frozenset()
        with suppress(SyntaxError, ValueError):
            text = self._shell.transform_cell(source)
            if "get_ipython" not in text:
                _, *inner = nested_code(compile(text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT))
                return frozenset().union(*(names for code in inner for names in globals_of(code)))
        return frozenset(WORD.findall(source))

    def _before_cell(self, info: Any) -> None:
        if not self.is_managed:
            self.load_for(info.raw_cell)

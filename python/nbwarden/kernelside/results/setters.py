"""Finds the calls that set something inside a library, where compiled code may keep it unseen."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from .buffers import digest_of_text
from .contents import is_users_module
from .libraries import KNOWN, package_named
from .reasons import NotSaved
from .settings import deep_digest

_VERBS = "set|reset|register|unregister|enable|disable|install|configure|use|add_|seed|manual_seed"
_SETTER = re.compile(rf"({_VERBS})\w*|field_size_limit")
_HINT = re.compile(rf"\bimport\b|\b({_VERBS}|field_size_limit)")
# settings.py and draws.py see all that these do.
_OBSERVED = re.compile(
    r"(random|numpy|warnings|logging|locale|decimal|os|sys|IPython|matplotlib_inline)\..*"
    r"|matplotlib\.(pyplot\.set\w+|(pyplot\.)?style\.use|use)|seaborn\.(re)?set(?!_color)\w*"
    r"|pandas\.(re)?set_option|\w+\.set_config|polars\.Config.*"
    r"|torch\.(manual_seed|set_rng_state|set_default_dtype|set_grad_enabled|cuda\.manual_seed.*)"
)
# What these set changes no later value.
_PROCESS_CONTROLS = {"resource", "gc", "faulthandler", "tracemalloc", "signal"}
_DRAWS = {"sample", "shuffle"}


class Call(NamedTuple):
    # Such as `pl.set_random_seed`.
    path: tuple[str, ...]
    code: str
    variables: tuple[str, ...]
    is_in_function: bool


def _path_of(node: ast.expr) -> tuple[str, ...]:
    if isinstance(node, ast.Attribute):
        return (*owner, node.attr) if (owner := _path_of(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


def _calls_in(node: ast.AST, is_in_function: bool) -> Iterator[Call]:
    """A call whose value is dropped, or that decorates, is there for its effect."""
    calls = [node.value] if isinstance(node, ast.Expr) else getattr(node, "decorator_list", [])
    for call in calls:
        if isinstance(call, ast.Call) and (path := _path_of(call.func)):
            names = {it.id for it in ast.walk(call) if isinstance(it, ast.Name)} - {path[0]}
            yield Call(path, ast.unparse(node), tuple(sorted(names)), is_in_function)
    is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _calls_in(child, is_in_function or is_function)


@functools.lru_cache(maxsize=10_000)
def _read(source: str, transform: Callable[[str], str]) -> tuple[dict[str, str], list[Call]]:
    """The full name of each thing that the cell imports, and its calls."""
    if not _HINT.search(source):
        return {}, []
    try:
        tree = ast.parse(transform(re.sub(r"^%%(time|capture).*", "", source, flags=re.M)))
    except (SyntaxError, ValueError, RecursionError):
        return {}, []
    names = {}
    for node in ast.walk(tree):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            if isinstance(node, ast.ImportFrom):
                names[alias.asname or alias.name] = f"{node.module}.{alias.name}"
            elif alias.asname:
                names[alias.asname] = alias.name
            else:
                names[package_named(alias.name)] = package_named(alias.name)
    return names, [it for it in _calls_in(tree, False) if _SETTER.fullmatch(it.path[-1])]


class Setters:
    def __init__(self, sources: Iterable[str], shell: Any) -> None:
        """The last source is that of the cell in question."""
        self._variables = shell.user_ns
        # By its code, each call with its function's full name. The last made comes last.
        self._calls: dict[str, tuple[str, Call]] = {}
        self._own: list[str] = []
        imported: dict[str, str] = {}
        for source in sources:
            names, calls = _read(source, shell.transform_cell)
            imported.update(names)
            self._own = []
            for call in (it for it in calls if it.path[0] in imported):
                name = ".".join((imported[call.path[0]], *call.path[1:]))
                if not (_OBSERVED.fullmatch(name) or is_users_module(package_named(name))):
                    self._calls.pop(call.code, None)
                    self._calls[call.code] = name, call
                    self._own.append(name)

    def digest(self) -> str:
        made = [
            (name, call.code, [deep_digest(self._variables.get(it)) for it in call.variables])
            for name, call in self._calls.values()
            if package_named(name) not in _PROCESS_CONTROLS
        ]
        return digest_of_text(repr(made))

    def check(self, words: set[str], packages: set[str]) -> None:
        """For a cell whose code has these words, and reaches these packages."""
        for name, call in self._calls.values():
            package = package_named(name)
            may_call = call.is_in_function and call.path[-1] in words and package in packages
            if name in self._own or may_call:
                raise NotSaved("setting", name=f"a setting, with {name}")
            may_draw = package in packages and (package not in KNOWN or words & _DRAWS)
            if may_draw and "seed" in call.path[-1]:
                raise NotSaved("module-state", name=f"{package}'s random generator")

"""Gives a loaded module the functions and constants of a newer source, without importing it."""

from __future__ import annotations

import ast
import functools
import inspect
import logging
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .outline import Function, Outline

Namespace = dict[str, Any]
Change = Callable[[], object]

_IMMUTABLE = (str, bytes, int, float, complex, type(None), PurePath, re.Pattern, range)
_STATELESS = (*_IMMUTABLE, logging.Logger, ModuleType)
_DEFINITION = ("__code__", "__defaults__", "__kwdefaults__", "__annotations__", "__doc__")


class CannotSwap(Exception):
    pass


def state_in(namespace: Namespace, outline: Outline) -> set[str]:
    """The module's variables that may hold something which its functions have computed."""
    return {
        name
        for name in outline.variables
        if not _is_stateless(namespace.get(name)) and not _is_as_written(name, namespace, outline)
    }


def _is_stateless(value: object) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(_is_stateless, value))
    return isinstance(value, _STATELESS)


def _is_as_written(name: str, namespace: Namespace, outline: Outline) -> bool:
    try:
        written = ast.literal_eval(outline.members[name].value)  # type: ignore[attr-defined]
        return type(namespace[name]) is type(written) and bool(namespace[name] == written)
    except Exception:
        return False


def prepare(
    namespaces: list[Namespace], path: str, old: Outline, new: Outline, changed: set[str]
) -> list[Change]:
    """Changes nothing yet. The first namespace is the module's, and the others are earlier ones.

    Raises `CannotSwap`.
    """
    own = namespaces[0]
    futures = [node for node in new.statements if getattr(node, "module", "") == "__future__"]

    def compiled(node: ast.stmt) -> CodeType:
        return compile(ast.Module([*futures, node], []), path, "exec", dont_inherit=True)

    made: Namespace = {}
    changes: list[Change] = [functools.partial(own.__setitem__, "__doc__", new.doc)]
    changes += [functools.partial(own.pop, name, None) for name in changed - new.members.keys()]
    for name, node in new.members.items():
        is_function = isinstance(node, Function)
        try:
            if name not in new.separable:
                for namespace in namespaces:
                    changes += _new_bodies(namespace.get(name), node, compiled(node), own)
            elif is_function or name in changed:
                if not is_function:
                    _require_loaded(node)
                exec(compiled(node), own, made)
                if is_function and isinstance(old.members.get(name), Function):
                    for namespace in namespaces:
                        changes += _new_definition(namespace.get(name), made[name], own)
                else:
                    changes.append(functools.partial(own.__setitem__, name, made[name]))
        except Exception as error:
            # The others get new code only so that tracebacks show the right lines.
            if name in changed:
                raise CannotSwap from error
    return changes


def _require_loaded(node: ast.stmt) -> None:
    """A first import runs code, which only a cell may do."""
    if isinstance(node, ast.Import):
        sys.modules[node.names[0].name]
    elif isinstance(node, ast.ImportFrom):
        vars(sys.modules["." * node.level + (node.module or "")])[node.names[0].name]


def _new_definition(live: object, fresh: FunctionType, own: Namespace) -> Iterator[Change]:
    if live is None:
        return
    if not isinstance(live, FunctionType) or live.__globals__ is not own or live.__closure__:
        raise CannotSwap
    for attribute in _DEFINITION:
        yield functools.partial(setattr, live, attribute, getattr(fresh, attribute))


def _new_bodies(live: object, node: ast.stmt, code: CodeType, own: Namespace) -> Iterator[Change]:
    """For a class or a function whose making is not repeated."""
    if live is None:
        return
    name = node.name  # type: ignore[attr-defined]
    if isinstance(node, Function):
        yield from _paired([node], _codes_in(code, name), _functions_behind(live), own)
        return
    assert isinstance(node, ast.ClassDef)
    (body,) = _codes_in(code, name)
    methods = [member for member in node.body if isinstance(member, Function)]
    for method in {method.name for method in methods}:
        stored = re.sub(r"^__(?!.*__$)", f"_{name.lstrip('_')}__", method)
        nodes = [each for each in methods if each.name == method]
        functions = _functions_behind(vars(live)[stored])
        yield from _paired(nodes, _codes_in(body, method), functions, own)


def _paired(
    nodes: list[Function], codes: list[CodeType], functions: list[Any], own: Namespace
) -> Iterator[Change]:
    for node, code, function in zip(nodes, codes, functions, strict=True):
        if function.__globals__ is not own or function.__code__.co_freevars != code.co_freevars:
            raise CannotSwap
        yield functools.partial(setattr, function, "__code__", code)
        yield functools.partial(setattr, function, "__doc__", ast.get_docstring(node, clean=False))


def _codes_in(code: CodeType, name: str) -> list[CodeType]:
    return [it for it in code.co_consts if isinstance(it, CodeType) and it.co_name == name]


def _functions_behind(value: Any) -> list[Any]:
    if isinstance(value, property):
        functions = list(filter(None, (value.fget, value.fset, value.fdel)))
        return sorted(functions, key=lambda function: function.__code__.co_firstlineno)
    if isinstance(value, functools.cached_property):
        return [value.func]
    return [inspect.unwrap(value)]

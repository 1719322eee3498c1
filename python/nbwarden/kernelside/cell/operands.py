"""Finds the variables that a failing line reads, without running any of the user's code."""

from __future__ import annotations

import ast
import inspect
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .masking import Masking
from .preview import MISSING, Json, attribute_of, describe

Position = tuple[types.FrameType, int]
"""A frame, and the line that it had come to."""

MOST_VARIABLES = 12
CODE_TYPES = (
    type,
    types.ModuleType,
    types.FunctionType,
    types.BuiltinFunctionType,
    types.MethodType,
)


def variables_at(
    positions: Sequence[Position], namespace: Json, lines_of: Callable[[types.FrameType], list[str]]
) -> list[Json]:
    """Those of the first position, and of the last if the error came from a function of its own."""
    masking = Masking(namespace)
    found: list[Json] = []
    shown: Json = {}
    lines = _by_line(positions)
    for group in lines[:1] + lines[1:][-1:]:
        frame, number = group[0]
        function = frame.f_code.co_name
        is_called = group is not lines[0] and function != "<module>"
        read = _values_read("".join(lines_of(frame)), number, [each for each, _ in group])
        values = dict(list(read.items())[:MOST_VARIABLES])
        found += [
            {**describe(name, value, masking), **({"function": function} if is_called else {})}
            for name, value in values.items()
            # An argument often has the same name in the function.
            if shown.get(name, MISSING) is not value
        ]
        shown = values
    return found


def _by_line(positions: Sequence[Position]) -> list[list[Position]]:
    """A comprehension or a lambda has a frame of its own, and belongs to the line that holds it."""
    groups: list[list[Position]] = []
    for position in positions:
        code = position[0].f_code
        outer = groups[-1][-1][0].f_code.co_consts if groups else ()
        if code.co_name.startswith("<") and any(each is code for each in outer):
            groups[-1].append(position)
        else:
            groups.append([position])
    return groups


def _values_read(source: str, line: int, frames: Sequence[types.FrameType]) -> Json:
    nodes = [node for part in _parts_at(ast.parse(source), line) for node in ast.walk(part)]
    # Outside their own frame these names mean another variable.
    inner = {node.arg for node in nodes if isinstance(node, ast.arg)} | {
        name.id
        for node in nodes
        if isinstance(node, ast.comprehension)
        for name in ast.walk(node.target)
        if isinstance(name, ast.Name)
    }
    updated = {node.target for node in nodes if isinstance(node, ast.AugAssign)}
    reads = [
        node
        for node in nodes
        if isinstance(node, (ast.Name, ast.Attribute))
        and (isinstance(node.ctx, ast.Load) or node in updated)
    ]

    def value_of(node: ast.expr) -> Any:
        if isinstance(node, ast.Name):
            return _look_up(node.id, frames, node.id in inner)
        if isinstance(node, ast.Attribute):
            return attribute_of(value_of(node.value), node.attr)
        return MISSING

    reads.sort(key=lambda node: (node.lineno, node.col_offset, node.end_col_offset))
    return {
        ast.unparse(node): value
        for node in reads
        if (value := value_of(node)) is not MISSING and not issubclass(type(value), CODE_TYPES)
    }


def _parts_at(node: ast.AST, line: int) -> Iterator[ast.AST]:
    """The whole statement at this line, but only the head of one that has a body."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.stmt, ast.ExceptHandler)):
            if not child.lineno <= line <= (child.end_lineno or line):
                continue
            if not (hasattr(child, "body") or hasattr(child, "cases")):
                yield child
            elif inside := list(_parts_at(child, line)):
                yield from inside
            else:
                heads = (ast.expr, ast.withitem, ast.keyword)
                yield from (part for part in ast.iter_child_nodes(child) if isinstance(part, heads))
        elif hasattr(child, "pattern"):
            yield from _parts_at(child, line)


def _look_up(name: str, frames: Sequence[types.FrameType], is_inner: bool) -> Any:
    for frame in reversed(frames[1:] if is_inner else frames):
        code = frame.f_code
        if code.co_flags & inspect.CO_OPTIMIZED:
            if name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
                return frame.f_locals.get(name, MISSING)
        # A class body may have any mapping as its scope.
        elif type(frame.f_locals) is dict and name in frame.f_locals:
            return frame.f_locals[name]
    return MISSING if is_inner else frames[0].f_globals.get(name, MISSING)

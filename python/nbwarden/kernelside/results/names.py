"""Which variables a cell's code can read and bind."""

from __future__ import annotations

import ast
import dis
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from types import CodeType

from .reasons import NotSaved

WORD = re.compile(r"[^\W\d]\w*")
# With these, code reaches variables that it does not name, or a person.
OPAQUE = {"eval", "exec", "globals", "input", "breakpoint", "get_ipython", "In", "Out", "getpass"}
_OPAQUE_IN_CELL = {"locals", "vars", "dir"}
# These look up the variables that a text names.
EVALUATORS = {"query", "eval", "evaluate", "sql", "execute", "system", "getoutput"}
_TRANSPARENT_MAGICS = ("time", "capture")
_CACHE_LINE = re.compile(r"\s*#\s*\|\s*cache\s*:", re.I)


def without_cache_line(source: str) -> str:
    lines = source.replace("\r\n", "\n").strip().split("\n")
    top = next((at for at, it in enumerate(lines) if it.strip()[:1] not in ("", "#", "%")), 0)
    return "\n".join(
        line for at, line in enumerate(lines) if at >= top or not _CACHE_LINE.match(line)
    ).strip()


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


@functools.lru_cache(maxsize=4096)
def globals_of(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """Those that a function reads, and those that it binds or deletes."""
    steps = [step for each in nested_code(code) for step in dis.get_instructions(each)]
    reads = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
    return (
        frozenset(step.argval for step in steps if step.opname in reads),
        frozenset(
            step.argval for step in steps if step.opname in ("STORE_GLOBAL", "DELETE_GLOBAL")
        ),
    )


@functools.lru_cache(maxsize=4096)
def imports_of(code: CodeType) -> frozenset[str]:
    steps = (step for each in nested_code(code) for step in dis.get_instructions(each))
    return frozenset(step.argval for step in steps if step.opname == "IMPORT_NAME")


def _ends_a_round(loop: ast.For | ast.AsyncFor) -> bool:
    """Whether a loop surely runs its body to the end."""
    if any(isinstance(node, ast.Break | ast.Continue) for node in ast.walk(loop)):
        return False
    match loop.iter:
        case ast.Call(func=ast.Name(id="range"), args=[ast.Constant(value=int(count))]):
            return count > 0
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return any(not isinstance(item, ast.Starred) for item in items)
    return False


class Names:
    """`reads` leaves out a name that the cell has surely bound by then."""

    def __init__(self, nodes: list[ast.stmt], transform: Callable[[str], str]) -> None:
        self.reads: set[str] = set()
        self.binds: set[str] = set()
        self.deletes: set[str] = set()
        self.imports: list[str] = []
        self.inner_imports: set[str] = set()
        self.imported_words: set[str] = set()
        self.attributes: set[str] = set()
        self.texts: set[str] = set()
        self.catches_errors = False
        self._transform = transform
        self.surely_binds = self._block(nodes, set())

    def _block(self, nodes: Iterable[ast.AST], bound: set[str]) -> set[str]:
        for node in nodes:
            self._visit(node, bound)
        return bound

    def _bind(self, name: str | None, bound: set[str]) -> None:
        if name:
            self.binds.add(name)
            bound.add(name)

    def _read(self, name: str, bound: set[str]) -> None:
        if name not in bound:
            self.reads.add(name)

    def _visit(self, node: ast.AST, bound: set[str]) -> None:
        match node:
            case ast.Name(ctx=ast.Store()):
                self._bind(node.id, bound)
            case ast.Name():
                self._read(node.id, bound)
                if isinstance(node.ctx, ast.Del):
                    self.binds.add(node.id)
                    self.deletes.add(node.id)
            case ast.Constant(value=str(text)):
                self.texts.add(text)
            case ast.Attribute():
                self.attributes.add(node.attr)
                self._visit(node.value, bound)
            case ast.Assign():
                self._block([node.value, *node.targets], bound)
            case ast.AugAssign(target=ast.Name(id=name)):
                self._read(name, bound)
                self._block([node.value, node.target], bound)
            case ast.AnnAssign():
                self._visit(node.annotation, bound)
                self._block([node.value, node.target] if node.value else [], bound)
            case ast.NamedExpr():
                self._visit(node.value, bound)
                self.binds.add(node.target.id)
            case ast.Import() | ast.ImportFrom():
                self._import(node, bound)
            case ast.If():
                self._visit(node.test, bound)
                bound |= self._block(node.body, set(bound)) & self._block(node.orelse, set(bound))
            case ast.For() | ast.AsyncFor():
                self._visit(node.iter, bound)
                self._block([node.target, *node.body], bound if _ends_a_round(node) else set(bound))
                self._block(node.orelse, set(bound))
            case ast.While():
                self._block([node.test, *node.body], set(bound))
                self._block(node.orelse, set(bound))
            case ast.With() | ast.AsyncWith():
                self._block(node.items, bound)
                # Any but a file may swallow an error.
                is_file = all("open(" in ast.unparse(item.context_expr) for item in node.items)
                self.catches_errors |= any("suppress" in ast.unparse(it) for it in node.items)
                self._block(node.body, bound if is_file else set(bound))
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self._comprehension(node, bound)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Lambda():
                self._scope(node, bound)
            case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name(id="get_ipython")))):
                self._magic(node, bound)
            case ast.Call(func=ast.Name(id=name), args=[]) if name in _OPAQUE_IN_CELL:
                raise NotSaved("opaque", name=f"{name}()")
            case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar() | ast.MatchMapping():
                if isinstance(node, ast.ExceptHandler):
                    self.catches_errors = True
                    self.deletes.update(filter(None, [node.name]))
                self._bind(getattr(node, "name", None) or getattr(node, "rest", None), bound)
                self._block(ast.iter_child_nodes(node), bound)
            case _ if hasattr(node, "handlers"):
                parts = vars(node)
                for block in (parts["body"] + parts["orelse"], *zip(parts["handlers"])):
                    self._block(block, set(bound))
                self._block(parts["finalbody"], bound)
            case ast.match_case():
                self._block(ast.iter_child_nodes(node), set(bound))
            case _:
                self._block(ast.iter_child_nodes(node), bound)

    def _import(self, node: ast.Import | ast.ImportFrom, bound: set[str]) -> None:
        for alias in node.names:
            if alias.name == "*":
                raise NotSaved("opaque", name="import *")
            module = getattr(node, "module", None)
            self.imports += [module, f"{module}.{alias.name}"] if module else [alias.name]
            self.imported_words.update(self.imports[-1].split("."))
            self._bind(alias.asname or alias.name.partition(".")[0], bound)

    def _comprehension(self, node: ast.AST, bound: set[str]) -> None:
        parts, inner = vars(node), set(bound)
        for each in parts["generators"]:
            self._visit(each.iter, inner)
            for target in ast.walk(each.target):
                if isinstance(target, ast.Name) and isinstance(target.ctx, ast.Store):
                    inner.add(target.id)
                elif isinstance(target, ast.Name):
                    self._read(target.id, inner)
            self._block(each.ifs, inner)
        self._block([parts[it] for it in ("elt", "key", "value") if it in parts], inner)

    def _scope(self, node: ast.AST, bound: set[str]) -> None:
        """The compiler knows which of its names are global. It may be called at once."""
        statement = node if isinstance(node, ast.stmt) else ast.Expr(node)  # type: ignore[arg-type]
        module = ast.fix_missing_locations(ast.Module([statement], []))
        code = compile(module, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        reads, binds = globals_of(code)
        name = getattr(node, "name", None)
        outermost = {it.argval for it in dis.get_instructions(code) if it.opname == "LOAD_NAME"}
        self.reads |= (reads - {name} | outermost) - bound
        self.binds |= binds
        self.inner_imports |= imports_of(code)
        for each in nested_code(code):
            self.attributes.update(each.co_names)
            self.imported_words.update(WORD.findall(" ".join(each.co_names)))
            self.texts.update(it for it in each.co_consts if isinstance(it, str))
        self.catches_errors |= any(isinstance(it, ast.ExceptHandler) for it in ast.walk(node))
        self._bind(name, bound)

    def _magic(self, call: ast.Call, bound: set[str]) -> None:
        method = vars(call.func)["attr"]
        texts = [str(it.value) for it in call.args if isinstance(it, ast.Constant)]
        if method in ("system", "getoutput"):
            self.attributes.add(method)
            self.texts.update(texts)
        elif method.endswith("_magic") and texts[1:] and texts[0] in _TRANSPARENT_MAGICS:
            self._block(ast.parse(self._transform(texts[-1])).body, bound)
            for word in texts[1].split() if texts[0] == "capture" else ():
                self._bind(word if word.isidentifier() else None, bound)
        else:
            is_magic = method.endswith("_magic") and texts
            prefix = "%%" if method == "run_cell_magic" else "%"
            raise NotSaved("opaque", name=prefix + texts[0] if is_magic else "get_ipython")

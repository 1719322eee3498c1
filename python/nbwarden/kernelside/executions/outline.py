"""Splits a module's source into the members that can be replaced one by one, and the rest."""

from __future__ import annotations

import ast
import copy
import re
from collections import Counter
from collections.abc import Iterable, Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef

# These keep no result and no registry.
_PLAIN_DECORATORS = re.compile(
    r"(\w+\.)*(staticmethod|classmethod|property|setter|getter|deleter|abstractmethod|overload"
    r"|dataclass|total_ordering|contextmanager|asynccontextmanager|override|final)\b"
)
_ADDS_UP = re.compile(r"addHandler|addFilter|register|\.start\(")
_MAIN = "__name__ == '__main__'"


def names_in(nodes: Iterable[ast.AST]) -> set[str]:
    """Of variables and attributes alike, since either may be a member of another module."""
    return {
        getattr(node, "id", None) or getattr(node, "attr", "")
        for top in nodes
        for node in ast.walk(top)
    } - {""}


def is_literal(node: ast.expr) -> bool:
    """Numbers and texts, with arithmetic and in containers."""
    kinds = (ast.Constant, ast.Tuple, ast.List, ast.Set, ast.Dict, ast.UnaryOp, ast.BinOp)
    return all(isinstance(part, kinds) for part in ast.walk(node) if isinstance(part, ast.expr))


def _has_plain_defaults(function: Function) -> bool:
    defaults = [*function.args.defaults, *filter(None, function.args.kw_defaults)]
    mutable = (ast.List, ast.Set, ast.Dict)
    return all(
        is_literal(default) and not any(isinstance(part, mutable) for part in ast.walk(default))
        for default in defaults
    )


def _functions_in(node: ast.stmt) -> Iterator[Function]:
    members = node.body if isinstance(node, ast.ClassDef) else [node]
    return (member for member in members if isinstance(member, Function))


def _without_bodies(node: ast.stmt) -> ast.stmt:
    bare = copy.copy(node)
    if isinstance(bare, Function):
        bare.body = []
    elif isinstance(bare, ast.ClassDef):
        bare.body = [_without_bodies(it) if isinstance(it, Function) else it for it in bare.body]
    return bare


def _keeps_state(node: ast.stmt) -> bool:
    """Whether what one call computed can outlast it, other than in a variable of the module."""
    decorators = [
        decorator
        for part in ast.walk(node)
        if isinstance(part, Function | ast.ClassDef)
        for decorator in part.decorator_list
    ]
    owners = {"cls", "__class__", getattr(node, "name", "")}
    return (
        any(not _PLAIN_DECORATORS.match(ast.unparse(decorator)) for decorator in decorators)
        or any(isinstance(part, ast.Global) for part in ast.walk(node))
        or any(
            isinstance(default, ast.List | ast.Set | ast.Dict | ast.Call)
            for function in _functions_in(node)
            for default in [*function.args.defaults, *function.args.kw_defaults]
        )
        or any(
            isinstance(part, ast.Attribute | ast.Subscript)
            and isinstance(part.ctx, ast.Store)
            and owners & names_in([part.value])
            for part in ast.walk(node)
        )
        or (
            isinstance(node, ast.ClassDef)
            and any(
                isinstance(getattr(member, "value", None), ast.List | ast.Set | ast.Dict)
                for member in node.body
            )
        )
    )


def _bound_by(tree: ast.AST) -> Iterator[str]:
    """Each binding of a name in the module's own scope."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, Function | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        else:
            yield from _bound_by(node)


def _one_by_one(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """With one name to an import, and without what only a script runs."""
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                yield single
        elif isinstance(node, ast.If) and ast.unparse(node.test) == _MAIN:
            yield from node.orelse
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            yield node


class Outline:
    """Raises `SyntaxError`."""

    def __init__(self, text: str) -> None:
        tree = ast.parse(text)
        self.doc = ast.get_docstring(tree, clean=False)
        self.statements = list(_one_by_one(tree.body))
        whole = ast.Module(self.statements, [])
        self._bindings = Counter(_bound_by(whole))
        # Functions, classes, constants and imports, by name.
        self.members: dict[str, ast.stmt] = {}
        # Those that can come and go, since making them runs none of the module's code.
        self.separable: set[str] = set()
        frame: list[ast.stmt] = []
        for node in self.statements:
            name = self._name_of(node)
            if name is not None:
                self.members[name] = node
            if name is not None and self._is_separable(node):
                self.separable.add(name)
            else:
                frame.append(node if name is None else _without_bodies(node))
        # What must stay the same for any member to be replaced.
        self.frame = [ast.dump(node) for node in frame]
        self.dumps = {name: ast.dump(node) for name, node in self.members.items()}
        self.mentions = {name: names_in([node]) for name, node in self.members.items()}
        self.used_on_import = names_in(frame)
        self.stateful = {name for name, node in self.members.items() if _keeps_state(node)}
        self.variables = {
            node.id
            for statement in self.statements
            if not isinstance(statement, Function | ast.ClassDef)
            for node in ast.walk(statement)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }
        self.taken = {
            alias.name
            for node in ast.walk(whole)
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }
        self._actions = [node for statement in frame for node in self._actions_in(statement)]

    def is_code(self, name: str) -> bool:
        return isinstance(self.members.get(name), Function | ast.ClassDef)

    def defines(self, name: str, function: str) -> bool:
        """Whether the member is, or has in it, a function of that name."""
        parts = ast.walk(self.members[name])
        return any(isinstance(part, Function) and part.name == function for part in parts)

    def original(self, name: str) -> str:
        """What an imported name is called where it comes from."""
        node = self.members.get(name)
        return node.names[0].name if isinstance(node, ast.ImportFrom) else name

    def outlasts(self, new: Outline) -> bool:
        """Whether importing this did something elsewhere that importing `new` does not mend."""
        repeated = {self._describe(node) for node in new._actions}
        return any(
            self._describe(node) not in repeated or _ADDS_UP.search(ast.unparse(node))
            for node in self._actions
        )

    def _name_of(self, node: ast.stmt) -> str | None:
        names = list(_bound_by(ast.Module([node], [])))
        is_member = (
            isinstance(node, Function | ast.ClassDef | ast.Import)
            or (isinstance(node, ast.ImportFrom) and node.module != "__future__")
            or (
                isinstance(node, ast.Assign | ast.AnnAssign)
                and node.value
                and is_literal(node.value)
                and names_in(getattr(node, "targets", [])) <= set(names)
            )
        )
        is_alone = len(names) == 1 and self._bindings[names[0]] == 1 and names[0] != "*"
        return names[0] if is_member and is_alone and not names[0].startswith("__") else None

    @staticmethod
    def _is_separable(node: ast.stmt) -> bool:
        if isinstance(node, Function):
            return not node.decorator_list and _has_plain_defaults(node)
        return not isinstance(node, ast.ClassDef)

    def _actions_in(self, node: ast.AST) -> Iterator[ast.expr]:
        """The calls whose result is dropped, and the places set, outside the module."""
        if isinstance(node, Function | ast.ClassDef):
            return
        is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        is_set = isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
        if is_call or is_set:
            action = node.value if isinstance(node, ast.Expr) else node
            assert isinstance(action, ast.expr)
            text = ast.unparse(action)
            root = re.split(r"\W", text)[0]
            is_own = root == "print" or (root in self.variables and "log" not in root.lower())
            if not is_own:
                yield action
            return
        for child in ast.iter_child_nodes(node):
            yield from self._actions_in(child)

    @staticmethod
    def _describe(action: ast.expr) -> str:
        """Without the values, which a later call replaces."""
        if not isinstance(action, ast.Call):
            return ast.unparse(action)
        callee = ast.unparse(action.func)
        if not re.search(r"set|seed", callee.rpartition(".")[2]):
            return ast.unparse(action)
        keys = [ast.unparse(arg) for arg in action.args[:-1]]
        return f"{callee}({keys}, {sorted(str(keyword.arg) for keyword in action.keywords)})"

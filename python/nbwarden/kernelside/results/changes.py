"""Finds the objects that a cell changed in place, and changes them in that way again."""

from __future__ import annotations

import collections
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from . import arrays, contents
from .contents import ATOMS, Contents, Inspector
from .graph import Graph, Node
from .reasons import NotSaved, Unsupported

# Their children are made anew each time that they are taken apart.
_WITH_COPIES = ("reduced", "table", "subarray", "value", "library", "connection", "fixed")


class Change(NamedTuple):
    target: Any
    kind: str
    state: Any


class Comparison:
    def __init__(self, before: Graph, after: Inspector) -> None:
        self._before = before.nodes
        self._writeable = before.writeable
        self._after = after
        self._assumed: set[tuple[int, int]] = set()

    def changes(self) -> Iterator[tuple[Node, Change]]:
        for node in self._before.values():
            name, kind = node.place[0], node.contents.kind
            try:
                # Before pandas 3, a table changes its arrays in place, and goes on using them.
                if node.table is not None and (kind != "array" or arrays.copies_on_write()):
                    continue
                was_writeable = self._writeable.get(id(node.value))
                if was_writeable is not None and was_writeable != node.value.flags.writeable:
                    raise Unsupported(node.value)
                now = self._after.contents(node.value)
                if self._are_alike(node.contents, now, kind in _WITH_COPIES):
                    continue
                if node.module or kind == "library":
                    raise NotSaved("module-state", name=node.module or node.value.__name__)
                yield node, Change(node.value, kind, self._state(node, now))
            except Unsupported as error:
                raise NotSaved("change", name=name, type=error.kind) from error

    def _are_alike(self, old: Contents, new: Contents, allows_copies: bool) -> bool:
        if old.tag != new.tag or len(old.children) != len(new.children):
            return False
        pairs = zip(old.children, new.children, strict=True)
        if old.kind == "table":
            return all(self._is_same_part(*pair) for pair in pairs)
        return all(self._is_same(*pair, allows_copies) for pair in pairs)

    def _is_same_part(self, old: Any, new: Any) -> bool:
        if arrays.is_array(old) and arrays.is_array(new):
            return self._are_alike(self._before[id(old)].contents, self._after.contents(new), False)
        return (
            old is new
            if arrays.is_table(old) and arrays.is_index(old)
            else self._is_same(old, new, True)
        )

    def _is_same(self, old: Any, new: Any, allows_copies: bool) -> bool:
        if old is new or (id(old), id(new)) in self._assumed:
            return True
        if type(old) is not type(new):
            return False
        if type(old) in ATOMS:
            return contents.plain_pickle(old) == contents.plain_pickle(new)
        node = self._before.get(id(old))
        if node and (not allows_copies or id(new) in self._before):
            return False
        self._assumed.add((id(old), id(new)))
        earlier = node.contents if node else self._after.contents(old)
        is_same = self._are_alike(earlier, self._after.contents(new), allows_copies)
        self._assumed.remove((id(old), id(new)))
        return is_same

    def _state(self, node: Node, now: Contents) -> Any:
        value, old = node.value, node.contents
        if old.kind == "array" and old.tag[0] != now.tag[0] and not value.dtype.hasobject:  # type: ignore[index]
            raise Unsupported(value)
        if old.kind == "reduced":
            maker, arguments, state, *items, setter, _, _ = now.children
            is_remade = not self._is_same(tuple(old.children[:2]), (maker, arguments), True)
            is_settable = hasattr(value, "__setstate__") or isinstance(state, dict)
            if is_remade or state is None or any(items) or setter or not is_settable:
                raise Unsupported(value)
            return state
        if old.kind == "table" and not self._is_same(old.children[1], now.children[1], False):
            raise Unsupported(value)
        # Only the names and the frequency of an index can be set.
        if old.kind == "table" and arrays.is_index(value):
            pairs = zip(old.children, now.children, strict=True)
            if len(old.children) != len(now.children) or not all(
                self._is_same_part(*it) for it in pairs
            ):
                raise Unsupported(value)
        if old.kind == "instance" and old.children[0] is not type(value):
            raise Unsupported(value)
        if old.kind == "container" and type(value) not in (list, dict, set, bytearray):
            pairs = zip(old.children[:3], now.children[:3], strict=True)
            if not all(self._is_same(*pair, False) for pair in pairs):
                raise Unsupported(value)
        return _state_of(value, old.kind)


def _state_of(value: Any, kind: str) -> Any:
    if kind == "container":
        return bytes(value) if type(value) is bytearray else contents.items_of(value)
    if kind == "instance":
        return contents.attributes_of(value), contents.slots_of(value)
    if kind == "class":
        return contents.members_of(value)
    if kind == "cell":
        return contents.cell_contents(value)
    if kind == "array":
        return value.copy("K")
    if kind == "table" and arrays.is_index(value):
        return list(value.names), getattr(value, "freq", None)
    if kind == "table" and hasattr(type(value), "attrs"):
        copy = value.copy(deep=False)
        # Other tables may share its axes.
        copy._mgr.axes = list(value._mgr.axes)
        return copy
    raise Unsupported(value)


def _set_items(target: Any, items: Any) -> None:
    if type(target) is bytearray:
        target[:] = items
        return
    base: Any = next(base for base in contents.CONTAINERS if isinstance(target, base))
    base.clear(target)
    if issubclass(base, dict):
        for key, value in zip(items, items[len(items) // 2 :], strict=False):
            base.__setitem__(target, key, value)
    else:
        (base.extend if base in (list, collections.deque) else base.update)(target, items)


def set_attributes(target: Any, state: tuple[Any, dict[tuple[type, str], Any]]) -> None:
    attributes, slots = state
    if attributes is not None:
        object.__setattr__(target, "__dict__", attributes)
    for owner, name in contents.slots_of(target).keys() - slots.keys():
        vars(owner)[name].__delete__(target)
    for (owner, name), value in slots.items():
        vars(owner)[name].__set__(target, value)


def set_members(target: type, members: dict[str, Any]) -> None:
    now = contents.members_of(target)
    for name in now.keys() - members.keys():
        type.__delattr__(target, name)
    for name, member in members.items():
        if name not in now or now[name] is not member:
            type.__setattr__(target, name, member)


def set_cell(target: Any, held: list[Any]) -> None:
    if held:
        target.cell_contents = held[0]
    elif contents.cell_contents(target):
        del target.cell_contents


def _set_reduced(target: Any, state: Any) -> None:
    own = contents.attributes_of(target)
    if own is state:
        return
    _, arguments, *_ = contents.reduction_of(target)
    if own is not None and arguments == (type(target),):
        own.clear()
    if hasattr(target, "__setstate__"):
        target.__setstate__(state)
    else:
        vars(target).update(state)


def _set_table(target: Any, table: Any) -> None:
    if arrays.is_index(target):
        target.names, frequency = table
        if frequency != getattr(target, "freq", None):
            target.freq = frequency
        return
    vars(target).get("_item_cache", {}).clear()
    target.__setstate__(table.__getstate__())


def _set_array(target: Any, values: Any) -> None:
    # One that is read-only has changed through another view.
    if target.flags.writeable:
        target[...] = values


_SETTERS: dict[str, Callable[[Any, Any], None]] = {
    "container": _set_items,
    "instance": set_attributes,
    "class": set_members,
    "cell": set_cell,
    "reduced": _set_reduced,
    "table": _set_table,
    "array": _set_array,
}


def check(changes: list[Change], variables: Mapping[str, Any]) -> None:
    """A table gets new arrays, so a view of its old ones would not see the change."""
    for target, kind, state in changes:
        if kind == "array" and (target.shape, target.dtype) != (state.shape, state.dtype):
            raise Unsupported(target)
    tables = [change.target for change in changes if change.kind == "table"]
    roots = {root for table in tables for root in _roots_in(table)}
    for each in _held_by(list(variables.values())) if roots else ():
        if isinstance(each, sys.modules["numpy"].ndarray):
            is_view = id(arrays.root_of(each)) in roots
        else:
            is_other = arrays.is_table(each) and not any(each is it for it in tables)
            is_view = is_other and not arrays.copies_on_write() and bool(roots & _roots_in(each))
        if is_view:
            raise Unsupported(tables[0])


def _held_by(pending: list[Any]) -> Iterator[Any]:
    """These values, and what containers and the user's own objects among them hold."""
    seen: set[int] = set()
    while pending:
        value = pending.pop()
        if type(value) in ATOMS or id(value) in seen:
            continue
        seen.add(id(value))
        yield value
        kind = type(value)
        if issubclass(kind, (tuple, *contents.CONTAINERS)):
            items = value if issubclass(kind, tuple) else contents.items_of(value)
            pending += () if contents.are_atoms(items) else items
        elif kind is types.SimpleNamespace or contents.is_users(kind):
            pending += contents.attributes_of(value), *contents.slots_of(value).values()


def _roots_in(table: Any) -> set[int]:
    blocks = getattr(getattr(table, "_mgr", None), "blocks", ())
    values = [getattr(block.values, "_ndarray", block.values) for block in blocks]
    return {id(arrays.root_of(array)) for array in values if arrays.is_array(array)}


def apply(changes: list[Change]) -> None:
    """All of them, or none. Arrays come last, as they cannot fail and so need no copy."""
    undo: list[Callable[[], None]] = []
    # Keys and members of sets get their state before they are hashed.
    ranks = {"container": 1, "array": 2}
    try:
        for target, kind, state in sorted(changes, key=lambda it: ranks.get(it.kind, 0)):
            if kind == "reduced":
                old = contents.reduction_of(target)[2]
                undo.append(partial(_set_reduced, target, dict(old) if type(old) is dict else old))
            elif kind != "array":
                undo.append(partial(_SETTERS[kind], target, _state_of(target, kind)))
            _SETTERS[kind](target, state)
    except BaseException:
        for step in reversed(undo):
            step()
        raise

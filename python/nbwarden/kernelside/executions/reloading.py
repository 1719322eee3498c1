"""Compares the loaded modules with their files, and brings them up to date for a run.

A module whose functions or constants were edited gets the new ones in place, where that equals a
restart. Any other is hidden from `import`, so that the cell which imports it loads it afresh.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .files import Files
from .modules import Load, Modules, Source

if TYPE_CHECKING:
    from .outline import Outline
    from .swapping import Change

Json = dict[str, Any]


def _changed_members(old: Outline, new: Outline) -> set[str] | None:
    """None if more than members has changed."""
    if old.frame != new.frame:
        return None
    names = old.dumps.keys() | new.dumps.keys()
    return {name for name in names if old.dumps.get(name) != new.dumps.get(name)}


def _reach(names: set[str], outlines: list[Outline]) -> set[str]:
    found = set(names)
    for name in (queue := list(found)):
        for outline in outlines:
            more = outline.mentions.get(name, set()) - found
            found |= more
            queue += more
    return found


class Comparison:
    """Of all loaded modules with the disk, at one moment."""

    def __init__(self, modules: Modules, files: Files) -> None:
        self._modules = modules
        self._files = files
        loads = list(modules.loads.values())
        self.disk = {load: modules.on_disk(load.watch) for load in loads}
        self.swaps: dict[Load, list[Change]] = {}
        # By module that must be imported afresh, the file whose change makes it so.
        self.obsolete: dict[Load, str] = {}
        for load in loads:
            if (cause := self._cause(load)) and load not in self.obsolete:
                for each in modules.with_importers([load]):
                    self.obsolete.setdefault(each, cause)

    def changes(self) -> dict[int, Json]:
        """By version, how it differs from the disk."""
        found = {}
        for number, (load, source) in enumerate(list(self._modules.versions)):
            disk = self.disk.get(load) or self._modules.on_disk(load.watch)
            if load.is_superseded or load in self.obsolete:
                path = self.obsolete.get(load, load.watch.path)
                outlasts = self._outlasts(load, source, disk)
                found[number] = {"path": path, "members": None, "outlasts": outlasts}
            elif source is not disk:
                found[number] = {"path": load.watch.path, **self._members(source, disk)}
        return found

    @staticmethod
    def _members(source: Source, disk: Source) -> Json:
        old, new = source.outline, disk.outline
        changed = _changed_members(old, new) if old and new else None
        if not old or not new or changed is None:
            return {"members": None}
        values = {name for name in changed if not (old.is_code(name) and new.is_code(name))}
        users = {name for name, mentions in new.mentions.items() if mentions & values}
        return {
            "members": sorted(changed),
            "users": sorted(users - changed),
            "exports": sorted(values),
        }

    @staticmethod
    def _outlasts(load: Load, source: Source, disk: Source) -> bool:
        if load.is_compiled:
            return source is not disk
        return bool(source.outline and disk.outline and source.outline.outlasts(disk.outline))

    def _cause(self, load: Load) -> str | None:
        """Plans a swap if one will do."""
        own = load.watch.path
        if load.is_superseded:
            return own
        for (function, watch), state in list(load.reads.items()):
            if (
                not (watch.is_database and self._files.look(watch).writer)
                and self._files.has_changed(watch, state)
                and (function == "<module>" or self._is_remembered(load, function))
            ):
                return watch.path
        if self.disk[load] is load.source:
            return None
        old, new = load.source.outline, self.disk[load].outline
        changed = _changed_members(old, new) if old and new else None
        if not old or not new or changed is None or self._is_pinned(load, changed, old, new):
            return own
        from . import swapping

        try:
            namespaces = [vars(load.module), *load.earlier]
            self.swaps[load] = swapping.prepare(namespaces, own, old, new, changed)
        except swapping.CannotSwap:
            return own
        return None

    def _is_remembered(self, load: Load, function: str) -> bool:
        """Whether what the function read may be kept in a module, as by `lru_cache`."""
        outline = load.source.outline
        if outline is None:
            return True
        owners = {name for name in outline.members if outline.defines(name, function)}
        return not owners or bool(owners & self._kept(load, with_import=False))

    def _is_pinned(self, load: Load, changed: set[str], old: Outline, new: Outline) -> bool:
        """Whether a module may hold something that came from one of these members."""
        values = {name for name in changed if not (old.is_code(name) and new.is_code(name))}
        for other in self._modules.with_importers([load])[1:] if changed else ():
            outline = other.source.outline
            if outline is None or (values and outline.taken & {*values, "*"}):
                return True
        return bool(changed and changed & self._kept(load, with_import=True))

    def _kept(self, load: Load, with_import: bool) -> set[str]:
        """The members whose results may be kept in this module, or in one that imports it."""
        from .swapping import state_in

        users = [it for it in self._modules.with_importers([load]) if it.source.outline]
        outlines = [it.source.outline for it in users if it.source.outline]
        names: set[str] = set()
        for user, outline in zip(users, outlines, strict=True):
            state = state_in(vars(user.module), outline)
            names |= state | outline.stateful
            if with_import:
                names |= outline.used_on_import
            names |= {name for it in outlines for name, used in it.mentions.items() if used & state}
        found = _reach(names, outlines)
        # `from helper import fee as price`
        while renamed := {it.original(name) for it in outlines for name in found} - found:
            found = _reach(found | renamed, outlines)
        return found


class Reloader:
    def __init__(self, modules: Modules, files: Files) -> None:
        self._modules = modules
        self._files = files
        self._run: str | None = None
        # Those that the present run found loaded.
        self._found: set[Load] = set()
        self._hidden: list[Load] = []

    def before_step(self, run: str, renew: Iterable[str], has_written: bool) -> None:
        """A run takes the disk as it is at its start, and then only what its own cells write."""
        loads = self._modules.loads
        if run != self._run:
            self._run, self._found = run, set(loads.values())
            importlib.invalidate_caches()
            self._update(self._found, [loads[name] for name in renew if name in loads])
        elif has_written and self._found:
            importlib.invalidate_caches()
            self._update({load for load in self._found if self._was_written(load)}, [])

    def swap(self, loads: Iterable[Load]) -> None:
        """Replaces what can be replaced in place, and hides nothing."""
        self._swap(Comparison(self._modules, self._files), set(loads))

    def show_hidden(self) -> None:
        """Code that is no part of a run finds what no cell has imported afresh as it was."""
        hidden, self._hidden = self._hidden, []
        for load in sorted(hidden, key=lambda load: load.name):
            package, _, last = load.name.rpartition(".")
            parent = self._modules.loads.get(package)
            if load.name not in sys.modules and not (parent and load.is_superseded):
                sys.modules[load.name] = load.module
                if package in sys.modules:
                    vars(sys.modules[package]).setdefault(last, load.module)

    def _was_written(self, load: Load) -> bool:
        watches = [load.watch, *(watch for _, watch in load.reads)]
        return any(self._files.look(watch).writer for watch in watches)

    def _update(self, loads: set[Load], renewed: list[Load]) -> None:
        if not loads:
            return
        comparison = Comparison(self._modules, self._files)
        obsolete = [load for load in loads if load in comparison.obsolete]
        hidden = self._modules.with_importers(obsolete + renewed)
        for load in hidden:
            self._hide(load)
        if self._swap(comparison, loads - set(hidden)) or hidden:
            _dismiss_workers()

    def _swap(self, comparison: Comparison, loads: set[Load]) -> bool:
        swapped = (loads & comparison.swaps.keys()) - comparison.obsolete.keys()
        for load in swapped:
            for change in comparison.swaps[load]:
                change()
            self._modules.take(load, comparison.disk[load])
            self._files.use(load.watch)
        return bool(swapped)

    def _hide(self, load: Load) -> None:
        if sys.modules.get(load.name) is load.module:
            del sys.modules[load.name]
            self._hidden.append(load)
            package, _, last = load.name.rpartition(".")
            names = getattr(sys.modules.get(package), "__dict__", {})
            # Else `from package import module` would find the old one.
            if names.get(last) is load.module:
                del names[last]


def _dismiss_workers() -> None:
    """joblib keeps its worker processes, and they keep the modules that they have imported."""
    pool = sys.modules.get("joblib.externals.loky.reusable_executor")
    if executor := getattr(pool, "_executor", None):
        executor.shutdown(wait=False)

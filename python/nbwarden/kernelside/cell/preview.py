"""A value's type, shape and first characters, in bounded time and with none of the user's code.

A `__repr__` could hang, have an effect, or change what a kept kernel holds. So only the types of
Python and of known libraries are read, and any other value is known by its type alone.
"""

from __future__ import annotations

import collections
import enum
import inspect
import itertools
import sys
import types
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from ..runtime.authorship import is_users_file
from ..runtime.ipython import sendable
from ..variables import EAGER_LIBRARIES, SIZED
from .masking import MASK, Masking, is_secret

Json = dict[str, Any]

MISSING: Any = object()
LONGEST_VALUE = 160
# More than fit into a value.
MOST_ITEMS = 60
# The client takes this to mean that a secret may have been cut through.
CUT_MARK = "…"
BRACKETS: dict[Any, str] = {
    list: "[]",
    tuple: "()",
    set: "{}",
    frozenset: "{}",
    collections.deque: "[]",
}
# Their `repr` is short, and asks no other object for its own.
PLAIN_TYPES = {
    "builtins": ("NoneType", "bool", "float", "complex", "range"),
    "datetime": ("date", "timedelta"),
    "decimal": ("Decimal",),
    "pathlib": ("PosixPath", "WindowsPath"),
    "uuid": ("UUID",),
    "pandas": ("Timedelta", "NaTType", "NAType", "Period"),
}
TIME_TYPES = {"datetime": ("datetime", "time"), "pandas": ("Timestamp",)}


def describe(name: str, value: Any, masking: Masking) -> Json:
    found: Json = {"name": name, "type": _name_of(type(value))}
    if is_secret(name, value):
        return {**found, "value": MASK}
    with suppress(Exception):
        found.update(_size_of(value))
        text = ""
        for piece in _Preview(masking).pieces(value):
            text += sendable(piece)
            if len(text) > LONGEST_VALUE or piece == CUT_MARK:
                text = text.removesuffix(CUT_MARK)[:LONGEST_VALUE] + CUT_MARK
                break
        if text != f"<{found['type']}>":
            found["value"] = text
    return found


def attribute_of(owner: Any, name: str) -> Any:
    """Only one that is stored. A property would have to run."""
    if owner is MISSING or issubclass(type(owner), types.ModuleType):
        return MISSING
    found = inspect.getattr_static(owner, name, MISSING)
    if type(found) in (types.MemberDescriptorType, type(vars(_Pair)["first"])):
        with suppress(AttributeError, TypeError):
            return found.__get__(owner)
    return MISSING if _static(type(found), "__get__") is not MISSING else found


_Pair = collections.namedtuple("_Pair", "first second")


def _slot(kind: type, name: str) -> Any:
    """Past any metaclass."""
    return vars(type)[name].__get__(kind)


def _name_of(kind: type) -> str:
    return sendable(_slot(kind, "__name__"))


def _package_of(kind: type) -> str:
    module = _slot(kind, "__module__")
    return module.partition(".")[0] if type(module) is str else ""


def _static(kind: type, name: str) -> Any:
    scopes = (_slot(base, "__dict__") for base in _slot(kind, "__mro__"))
    return next((scope[name] for scope in scopes if name in scope), MISSING)


def _is_users(kind: type) -> bool:
    package = _package_of(kind)
    file = vars(sys.modules.get(package, types)).get("__file__")
    return package == "__main__" or package not in sys.modules or bool(file and is_users_file(file))


def _libraries_of(kind: type) -> set[str]:
    """None for a class of the user's, which may override anything."""
    return set() if _is_users(kind) else set(map(_package_of, _slot(kind, "__mro__")))


def _is_among(kind: type, table: dict[str, tuple[str, ...]]) -> bool:
    return _name_of(kind) in table.get(_package_of(kind), ()) and not _is_users(kind)


def _size_of(value: Any) -> Json:
    kind = type(value)
    if _libraries_of(kind) & EAGER_LIBRARIES and _static(kind, "shape") is not MISSING:
        shape = [int(size) for size in value.shape]
        has_dtype = shape and _static(kind, "dtype") is not MISSING
        dtype = {"dtype": str(value.dtype)[:40]} if has_dtype else {}
        return {"shape": shape, **dtype} if shape else {}
    base: Any = next((each for each in SIZED if issubclass(kind, each)), None)
    return {"length": base.__len__(value)} if base else {}


def _fields_of(value: Any) -> Iterable[str] | None:
    """Those that a record's own `repr` would show."""
    kind = type(value)
    names, fields = _static(kind, "_fields"), _static(kind, "__dataclass_fields__")
    if issubclass(kind, tuple) and type(names) is tuple:
        return list(names)
    # One that was written by hand may leave a field out on purpose.
    generated = inspect.getattr_static(_static(kind, "__repr__"), "__wrapped__", None)
    if type(fields) is dict and generated is not None:
        return [name for name, field in fields.items() if field.repr]
    if _is_among(kind, {"types": ("SimpleNamespace",), "argparse": ("Namespace",)}):
        return list(vars(value))
    return None


class _Preview:
    """Gives the text piece by piece, so that no more of a value is read than is shown."""

    def __init__(self, masking: Masking) -> None:
        self._masking = masking

    def pieces(self, value: Any) -> Iterator[str]:
        kind = type(value)
        if issubclass(kind, enum.Enum):
            yield f"{_name_of(kind)}."
            name = attribute_of(value, "_name_")
            yield name if type(name) is str else "?"
        elif issubclass(kind, (str, bytes)):
            yield from self._text(value)
        elif kind is int:
            yield repr(value) if value.bit_length() < 1000 else f"<{value.bit_length()} bits>"
        elif _is_among(kind, PLAIN_TYPES):
            yield self._masking.start_of(repr(value), LONGEST_VALUE + 1)
        elif _is_among(kind, TIME_TYPES) and not _is_users(type(value.tzinfo)):
            yield str(value)
        elif (fields := _fields_of(value)) is not None:
            yield _name_of(kind)
            entries = (self._field(name, attribute_of(value, name)) for name in fields)
            yield from self._joined("()", entries)
        elif issubclass(kind, dict):
            yield from self._joined("{}", itertools.starmap(self._entry, dict.items(value)))
        elif base := next((each for each in BRACKETS if issubclass(kind, each)), None):
            yield from self._joined(BRACKETS[base], map(self.pieces, base.__iter__(value)))
        else:
            yield from self._array(value, _libraries_of(kind))

    def _text(self, value: Any) -> Iterator[str]:
        base: Any = str if issubclass(type(value), str) else bytes
        start = base.__getitem__(value, slice(100 * LONGEST_VALUE))
        if base is str:
            text = repr(self._masking.start_of(start, LONGEST_VALUE))
        else:
            text = "b" + ascii(self._masking.start_of(start.decode("latin-1"), LONGEST_VALUE))
        yield from (text[:-1], CUT_MARK) if len(start) > LONGEST_VALUE else (text,)

    def _array(self, value: Any, libraries: set[str]) -> Iterator[str]:
        names = {_name_of(base) for base in _slot(type(value), "__mro__")}
        is_table = bool(libraries & {"pandas", "polars"})
        if "numpy" in libraries and names & {"number", "bool", "bool_", "datetime64"}:
            yield str(value)
        elif "numpy" in libraries and "MaskedConstant" in names:
            yield "--"
        elif "numpy" in libraries and "ndarray" in names:
            # The row of a matrix is a matrix again.
            items = value.A if "matrix" in names else value if value.ndim else value.reshape(1)
            yield from self._joined("[]", map(self.pieces, items))
        elif is_table and "DataFrame" in names:
            yield "columns "
            yield from self._joined("[]", map(self.pieces, value.columns[:MOST_ITEMS]))
        elif "pandas" in libraries and "Series" in names:
            # Its labels are what a `KeyError` is about.
            entries = value.iloc[:MOST_ITEMS].items()
            yield from self._joined("{}", itertools.starmap(self._entry, entries))
        elif is_table and names & {"Series", "Index"}:
            yield from self._joined("[]", map(self.pieces, value[:MOST_ITEMS]))
        else:
            yield f"<{_name_of(type(value))}>"

    def _field(self, name: str, value: Any) -> Iterator[str]:
        yield name + "="
        yield from [MASK] if is_secret(name, value) else self.pieces(value)

    def _entry(self, key: Any, value: Any) -> Iterator[str]:
        yield from self.pieces(key)
        yield ": "
        yield from [MASK] if type(key) is str and is_secret(key, value) else self.pieces(value)

    def _joined(self, brackets: str, items: Iterable[Iterator[str]]) -> Iterator[str]:
        yield brackets[0]
        for at, item in enumerate(items):
            yield ", " if at else ""
            yield from item
        yield brackets[1]

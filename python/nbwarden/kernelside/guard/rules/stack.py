"""Who is calling: notebook functions with a grant, callables in `allow`, and libraries."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from ...runtime.authorship import (
    OWN_PACKAGE,
    STANDARD_LIBRARY,
    is_installed,
    is_own,
    is_standard,
    package_of,
    stack_from,
)

# These run every cell and every thread, so their `run` and `start` are nobody's callers.
_RUNNERS = {"threading", "concurrent", "asyncio", "multiprocessing", "IPython", "ipykernel"}
_RUNNERS |= {"tornado", "traitlets", "runpy", "__main__"}

_KERNEL = {"IPython", "ipykernel", "jupyter_client", "jupyter_core", "tornado", "traitlets", "zmq"}
_KERNEL |= {"debugpy", "_pydevd_bundle"}

# A built-in has no frame, and is known by the audit event that it raises.
_ALSO_RAISED_BY = {
    "open": ("builtins.open", "io.open", "os.open"),
    "os.remove": ("os.unlink",),
    "os.rename": ("os.replace",),
}


class Call(NamedTuple):
    module: str
    # Qualified within the module, such as `Store.save`.
    name: str
    # A function's code, or the wrapped callable itself.
    identity: object
    file: str
    in_notebook: bool

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    @property
    def is_standard(self) -> bool:
        return is_standard(self.file)

    @property
    def is_installed(self) -> bool:
        return is_installed(self.file)


def frames() -> Iterator[FrameType]:
    return stack_from(sys._getframe(1))


def is_housekeeping(user_ns: dict[str, Any]) -> bool:
    """Whether the kernel acts for itself, as when it saves its history or ends its children."""
    actor = None
    for frame in frames():
        if frame.f_globals is user_ns:
            return False
        is_guard = str(frame.f_globals.get("__name__")).startswith(f"{OWN_PACKAGE}guard")
        is_tool = is_standard(frame.f_code.co_filename) or package_of(frame) == "psutil"
        if actor is None and not (is_guard or is_tool):
            actor = frame
    return actor is not None and (is_own(actor) or package_of(actor) in _KERNEL)


def calls(user_ns: dict[str, Any]) -> list[Call]:
    """The running calls, innermost first, without the guard's own."""
    found = []
    for frame in frames():
        code, namespace = frame.f_code, frame.f_globals
        if not is_own(frame):
            module = str(namespace.get("__name__"))
            found.append(Call(module, _name(frame), code, code.co_filename, namespace is user_ns))
        elif code.co_name == "stand_in" and "original" in code.co_freevars:
            found.append(_of_callable(frame.f_locals["original"]))
        elif code.co_name == "audit_hook":
            event = frame.f_locals["event"]
            for dotted in (event, *_ALSO_RAISED_BY.get(event, ())):
                module, _, name = dotted.rpartition(".")
                found.append(Call(module, name, None, STANDARD_LIBRARY, False))
    return found


def without_runners(stack: list[Call]) -> list[Call]:
    has_cell = any(call.in_notebook for call in stack)
    found = stack.copy()
    while found and not found[-1].in_notebook and (has_cell or found[-1].package in _RUNNERS):
        found.pop()
    return found


def is_inside(name: str, stack: list[Call], user_ns: dict[str, Any]) -> bool:
    """Whether the callable that `allow` names in this way is running."""
    target = _look_up(name, user_ns)
    identities = _identities(target)
    if any(call.identity is identity for call in stack for identity in identities):
        return True
    if "." not in name and callable(target):
        # The notebook's `run` is meant, and not `subprocess.run` as well.
        meant = _of_callable(target)
        return any(
            (call.in_notebook and call.name.partition(".")[0] == name)
            or (call.identity is None and call.name == meant.name)
            for call in stack
        )
    return any(
        f".{call.module}.{call.name}".endswith(f".{name}") or call.name.startswith(f"{name}.")
        for call in stack
        if "." in name or call.in_notebook or call.package not in _RUNNERS
    )


def _name(frame: FrameType) -> str:
    code = frame.f_code
    if sys.version_info >= (3, 11):
        return code.co_qualname
    for value in list(frame.f_globals.values()):
        if isinstance(value, type) and any(code is own for own in _identities(value)):
            return f"{value.__name__}.{code.co_name}"
    return code.co_name


def _of_callable(target: Any) -> Call:
    module = getattr(target, "__module__", None) or getattr(
        getattr(target, "__objclass__", None), "__module__", ""
    )
    name = getattr(target, "__qualname__", "")
    return Call(module.lstrip("_"), name, target, STANDARD_LIBRARY, False)


def _look_up(dotted: str, user_ns: dict[str, Any]) -> Any:
    """Follows a name without running any property or lazy import."""
    first, *rest = dotted.split(".")
    target = user_ns.get(first, sys.modules.get(first))
    for name in rest:
        target = None if target is None else inspect.getattr_static(target, name, None)
    return target


def _identities(target: Any) -> list[object]:
    if target is None or isinstance(target, ModuleType):
        return []
    found: list[object] = []
    for member in list(vars(target).values()) if isinstance(target, type) else [target]:
        function = member.fget if isinstance(member, property) else member
        function = getattr(function, "__func__", function)
        if callable(function):
            # A decorator's own code is shared with every other function that it wraps.
            inner = inspect.unwrap(function)
            code = getattr(inner, "__code__", None)
            shared = isinstance(code, CodeType) and "<locals>" in getattr(inner, "__qualname__", "")
            found += [function, inner] if shared or code is None else [function, inner, code]
    return found

"""Loads these modules from the text in an install request, and enrols its sender.

A request without a nonce starts only the log. The package is named after its sources, so
clients of different versions can share a kernel.
"""

from __future__ import annotations

import _imp
import hashlib
import importlib
import sys
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any


class TextImporter:
    """Compiles a module only when it is first imported, unless `compiled` has its text."""

    def __init__(
        self, package: str, sources: dict[str, str], compiled: dict[str, CodeType] | None = None
    ) -> None:
        self._compiled = compiled or {}
        self.sources = sources
        named = {f"{package}.{name}": text for name, text in sources.items()}
        self._modules = {name.removesuffix(".__init__"): text for name, text in named.items()}
        self._packages = self._modules.keys() - named.keys()

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=name in self._packages)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        filename = name.replace(".", "/") + ".py"
        source = self._modules[name]
        if code := self._compiled.pop(source, None):
            # As Python does for bytecode that has been moved.
            vars(_imp)["_fix_co_filename"](code, filename)
        exec(code or compile(source, filename, "exec", dont_inherit=True), vars(module))

    def get_source(self, name: str) -> str:
        return self._modules[name]


def install(kernel: Any) -> None:
    request = kernel.get_parent("shell")["metadata"]["nbwarden_install"]
    sources = request["sources"]
    package = "_nbwarden_" + hashlib.sha256("\0".join(sources.values()).encode()).hexdigest()[:12]
    if package not in sys.modules:
        compiled = getattr(kernel, "_nbwarden_compiled", None)
        sys.meta_path.append(TextImporter(package, sources, compiled))
    if "nonce" in request:
        importlib.import_module(f"{package}.warden").enrol(kernel, request["nonce"])
    else:
        importlib.import_module(f"{package}.executions").install(kernel).watch_inputs()


if __name__ == "nbwarden_install":
    install(sys.modules["IPython"].get_ipython().kernel)

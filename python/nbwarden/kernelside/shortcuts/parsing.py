"""Remembers what ipykernel and IPython work out twice for each cell, or anew for each."""

from __future__ import annotations

import functools
import sys
from typing import Any

from .patches import Patch, patch


def _tokenise_once(manager: Any) -> list[Patch]:
    """Transformers of lines, which a notebook may add and which may have effects, run as ever."""
    transform, stock = manager.do_token_transforms, list(manager.token_transformers)

    @functools.lru_cache(maxsize=1)
    def remembered(*lines: str) -> list[str]:
        return list(transform(list(lines)))

    def do_token_transforms(lines: list[str]) -> list[str]:
        is_stock = manager.token_transformers == stock
        return list(remembered(*lines) if is_stock else transform(lines))

    is_plain = all(kind.__module__.startswith("IPython.") for kind in stock)
    return [patch(manager, "do_token_transforms", do_token_transforms)] if is_plain else []


def _inspect_once(module: Any) -> list[Patch]:
    if not hasattr(module, "_accepts_parameters"):
        return []
    accepts = module._accepts_parameters
    remembered = functools.lru_cache(maxsize=4)(accepts)

    def accepts_parameters(function: Any, names: list[str]) -> Any:
        try:
            return remembered(function, tuple(names))
        except TypeError:
            return accepts(function, names)

    return [patch(module, "_accepts_parameters", accepts_parameters)]


def patches(kernel: Any) -> list[Patch]:
    manager, module = kernel.shell.input_transformer_manager, sys.modules["ipykernel.ipkernel"]
    return _tokenise_once(manager) + _inspect_once(module)

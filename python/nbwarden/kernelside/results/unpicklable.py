"""What takes the place of a pickle, for common objects that have none."""

from __future__ import annotations

import copyreg
import sys
from typing import Any

from .reasons import Unsupported

# They draw the bar, which a closed one never does again.
_BAR_DISPLAY = ("sp", "disp", "container")
_MATRIX_FIELDS = "label weight base_margin label_lower_bound label_upper_bound feature_weights"


def _is_a(value: Any, module: str, name: str) -> bool:
    kind = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    return isinstance(kind, type) and issubclass(type(value), kind)


def reduction_of(value: Any) -> tuple[Any, ...] | None:
    """Of the progress bar that `with tqdm() as bar` leaves."""
    if _is_a(value, "ipywidgets", "Widget"):
        raise Unsupported(value)
    if not _is_a(value, "tqdm.std", "tqdm"):
        return None
    if not value.disable:
        raise Unsupported(value)
    state = {name: it for name, it in vars(value).items() if name not in _BAR_DISPLAY}
    maker = vars(copyreg)["_reconstructor"]
    return maker, (type(value), object, None), {**state, "fp": sys.stderr}


def matrix_parts(value: Any) -> list[Any] | None:
    """All that XGBoost trains on, so that a cell can read a matrix that another has made."""
    if not _is_a(value, "xgboost.core", "DMatrix"):
        return None
    if type(value).__name__ != "DMatrix" or "c" in (value.feature_types or ()):
        raise Unsupported(value)
    data = value.get_data()
    fields = [value.get_float_info(it) for it in _MATRIX_FIELDS.split()]
    names = tuple(value.feature_names or ()), tuple(value.feature_types or ())
    groups = value.get_uint_info("group_ptr")
    return [data.shape, data.indptr, data.indices, data.data, groups, *fields, *names]

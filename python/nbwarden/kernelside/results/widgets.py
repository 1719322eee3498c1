"""Keeps the widgets that only show something, such as a progress bar, and makes them again."""

from __future__ import annotations

import sys
from typing import Any

from .reasons import Json, NotSaved

VIEW = "application/vnd.jupyter.widget-view+json"
# Nobody can act on these, so no callback is lost with them.
_PASSIVE = {"Box", "HBox", "VBox", "Label", "HTML", "HTMLMath", "FloatProgress", "IntProgress"}


def find(model_id: str) -> Any:
    """None for one that has been closed."""
    module = sys.modules.get("ipywidgets.widgets.widget")
    if module is None:
        raise NotSaved("output")
    # Before ipywidgets 8.0.3, the class had them.
    found = vars(module).get("_instances")
    return (module.Widget.widgets if found is None else found).get(model_id)


def describe(widget: Any) -> Json:
    """As it was left."""
    library = sys.modules["ipywidgets"]
    kind = next(it for it in type(widget).__mro__ if it.__module__.startswith("ipywidgets."))
    is_part = issubclass(kind, (library.Layout, library.Style))
    has_own_view = not str(widget._model_module).startswith("@jupyter-widgets/")
    if has_own_view or not (is_part or kind.__name__ in _PASSIVE):
        raise NotSaved("output")
    state = {it: getattr(widget, it) for it in widget.keys if it[0] != "_" or it == "_dom_classes"}
    parts = {it: describe(state.pop(it)) for it in ("layout", "style") if it in state}
    children = [describe(it) for it in state.pop("children", ()) if it.comm is not None]
    return {"kind": kind, "state": state, "parts": parts, "children": children}


def make(description: Json) -> Any:
    parts = {name: make(it) for name, it in description["parts"].items()}
    if description["children"]:
        parts["children"] = [make(it) for it in description["children"]]
    return description["kind"](**description["state"], **parts)

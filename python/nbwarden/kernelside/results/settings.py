"""The options that stay in force in a kernel, and that no variable holds."""

from __future__ import annotations

import abc
import builtins
import importlib
import json
import os
import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from .buffers import BufferDigests, digest_of_text
from .graph import Graph
from .reasons import Outdated, Unsupported

# Importing it, as the first `plt.figure()` does, makes IPython show figures as images.
INLINE_BACKEND = "matplotlib_inline.backend_inline"
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
# Compiled code reads these, unseen.
_NATIVE_VARIABLES = re.compile(r"(POLARS|OMP|MKL|OPENBLAS|CUDA|LC|GDAL|PROJ)_.*|TZ|LANG")


class Setting(NamedTuple):
    module: str
    read: Callable[[Any], object]
    # Otherwise it differs between kernels for no reason, and only a cell's change to it counts.
    is_compared: bool = True
    # If there are any, it is compared only for a cell whose code has one of these words.
    words: tuple[str, ...] = ()


def deep_digest(value: object) -> str:
    try:
        return Graph(BufferDigests()).add("", value)
    except Unsupported:
        return repr(value)


def _options(options: object) -> str:
    """One may be a function of the notebook's."""
    return json.dumps(options, default=deep_digest)


def _plot_options(matplotlib: Any) -> object:
    return {**dict(dict.items(matplotlib.rcParams)), "backend": None, "interactive": None}


def _display(ipython: Any) -> object:
    shell = ipython.get_ipython()
    plain = shell.display_formatter.formatters["text/plain"]
    inline = dict(shell.config.get("InlineBackend", {}))
    return shell.ast_node_interactivity, plain.float_format, plain.pprint, inline


def _figure_formats(inline: Any) -> object:
    backend = inline.InlineBackend.instance()
    return sorted(backend.figure_formats), backend.print_figure_kwargs


def _logging(logging: Any) -> object:
    loggers = {"": logging.root, **logging.root.manager.loggerDict}
    return logging.root.manager.disable, {
        name: (logger.level, len(logger.handlers))
        for name, logger in loggers.items()
        if getattr(logger, "level", 0) or getattr(logger, "handlers", ())
    }


def _general_filters(warnings: Any) -> object:
    """Libraries add the narrower ones as they are imported."""
    return [
        (action, kind.__name__)
        for action, text, kind, module, _ in warnings.filters
        if not text and not module and kind.__module__ == "builtins"
    ]


def _decimals(decimal: Any) -> object:
    context = decimal.getcontext()
    traps = sorted(it.__name__ for it, is_on in context.traps.items() if is_on)
    return context.prec, context.rounding, context.Emin, context.Emax, traps


def _arguments(_: object) -> object:
    """Without the kernel's connection file."""
    return [it for it in sys.argv[1:] if not re.search(r"kernel.*\.json$", str(it))]


# By the name that a person is told.
_SETTINGS = {
    "the working folder": Setting("os", lambda _: os.getcwd()),
    "os.environ": Setting("os", lambda _: dict(os.environ), False),
    "the environment": Setting(
        "os", lambda _: [(it, os.environ[it]) for it in sorted(os.environ) if _is_native(it)]
    ),
    "sys.path": Setting("sys", lambda _: list(sys.path), False),
    "sys.argv": Setting("sys", _arguments, words=("argv", "parse_args", "parse_known_args")),
    "sys.stdout": Setting("sys", lambda _: (id(sys.stdout), id(sys.stderr)), False),
    "the recursion limit": Setting("sys", lambda _: sys.getrecursionlimit(), False),
    "builtins": Setting("builtins", lambda _: sorted(vars(builtins).keys() - {"_"}), False),
    "an abstract class": Setting("abc", lambda _: abc.get_cache_token(), False),
    "warning filters": Setting("warnings", lambda it: list(it.filters), False),
    "general warning filters": Setting("warnings", _general_filters),
    "logging": Setting("logging", _logging, False),
    "the logging level": Setting("logging", lambda it: (it.root.level, len(it.root.handlers))),
    "the locale": Setting("locale", lambda it: it.setlocale(it.LC_ALL)),
    "the decimal context": Setting("decimal", _decimals),
    "IPython's display": Setting("IPython", _display),
    "NumPy's options": Setting("numpy", lambda it: _options((it.get_printoptions(), it.geterr()))),
    "pandas options": Setting("pandas", lambda it: _options(it._config.config._global_config)),
    "matplotlib's rcParams": Setting("matplotlib", _plot_options),
    "matplotlib's backend": Setting("matplotlib", lambda _: INLINE_BACKEND in sys.modules),
    "the figure format": Setting("matplotlib_inline.config", _figure_formats),
    "scikit-learn's configuration": Setting("sklearn", lambda it: it.get_config()),
    "XGBoost's configuration": Setting("xgboost", lambda it: it.get_config()),
    "Plotly's template": Setting("plotly.io._templates", lambda it: it.templates.default),
    "PyTorch's defaults": Setting(
        "torch", lambda it: (it.get_default_dtype(), it.is_grad_enabled())
    ),
}


def _is_native(name: str) -> bool:
    return bool(_NATIVE_VARIABLES.fullmatch(name))


def _digest(setting: Setting) -> str:
    try:
        text = repr(setting.read(sys.modules[setting.module]))
    except (AttributeError, KeyError):
        # Another version of the library keeps it elsewhere.
        text = ""
    return digest_of_text(_ADDRESS.sub("", text))


def snapshot() -> dict[str, str]:
    return {name: _digest(it) for name, it in _SETTINGS.items() if it.module in sys.modules}


def changed(before: dict[str, str]) -> list[str]:
    return [name for name, now in snapshot().items() if before.get(name, now) != now]


def has_open_figures() -> bool:
    """Any `plt` call would draw on them."""
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    return bool(helpers and helpers.Gcf.figs)


def conditions(has_plotted: bool, words: set[str]) -> dict[str, str]:
    return {
        name: digest
        for name, digest in snapshot().items()
        if _SETTINGS[name].is_compared
        and (not _SETTINGS[name].words or words.intersection(_SETTINGS[name].words))
        and (has_plotted or not _SETTINGS[name].module.startswith("matplotlib"))
    }


def check(saved: dict[str, str]) -> None:
    for name, digest in saved.items():
        importlib.import_module(_SETTINGS[name].module)
        if _digest(_SETTINGS[name]) != digest:
            raise Outdated("setting", name=name)

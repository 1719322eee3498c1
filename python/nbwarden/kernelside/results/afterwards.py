"""Saves the result of an execution that nobody had asked to save."""

from __future__ import annotations

import ast
import os
from typing import Any

from . import outputs, settings
from .attempt import reason_for
from .context import Context, context_of
from .draws import SEEDING, Draws
from .effects import Effects, has_background_work, variable_digest
from .names import Names, without_cache_line
from .reading import Reading
from .reasons import Json, NotSaved
from .saving import Run, Saving, named_files
from .setters import Setters
from .store import Store

_LAUNCHERS = {"system", "getoutput", "run", "Popen", "check_output", "check_call", "call", "popen"}


def save(kernel: Any, request: Json) -> Json:
    """Returns the receipt."""
    context = context_of(kernel)
    try:
        with context.observer.quiet():
            store = Store()
            store.open()
            run = _run_of(context, request)
            entry = Saving(context, store, run).write()
            entry.publish()
    except Exception as error:
        return {"kind": "not-saved", "reason": reason_for(error)}
    receipt = {"kind": "saved", "bytes": entry.manifest["bytes"]}
    context.log.numbered_entries()[run.seen.number]["result"] = receipt
    return receipt


def _run_of(context: Context, request: Json) -> Run:
    """The inputs are as they were only if neither it nor a later cell has rebound them."""
    source, shell = without_cache_line(request["source"]), context.shell
    entries = context.log.numbered_entries()
    numbers = [at for at, it in entries.items() if without_cache_line(it["source"]) == source]
    seen = context.inputs.observations.get(numbers[-1]) if numbers else None
    if seen is None or entries[seen.number]["ending"] != "ok":
        raise NotSaved("not-held")
    entry, terms = entries[seen.number], {**request, "choice": "line"}
    names = Names(ast.parse(shell.transform_cell(source)).body, shell.transform_cell)
    context.unloaded.load_for(source)
    setters = Setters((it["source"] for at, it in entries.items() if at <= seen.number), shell)
    reading = Reading(shell, names, terms, setters)
    reading.complete(context.observer.modules.loads)
    later = [it for at, it in entries.items() if at > seen.number]
    rebound = {name for it in later for name in it.get("bindings", {}).get("bound", ())}
    is_reseeded = seen.generators_before != seen.generators_after and SEEDING.search(source)
    if (
        rebound & (reading.reads | reading.binds)
        or reading.reads & reading.binds
        or any(it.get("settings") or it.get("modules") for it in later)
        or entry.get("settings")
        or is_reseeded
        or seen.written
        or settings.has_open_figures()
    ):
        raise NotSaved("not-held")
    if has_background_work():
        raise NotSaved("background")
    effects = Effects(context, reading)
    # Nobody saw what it did inside a library that is not known, nor whether it read the clock.
    if effects.libraries.modules or effects.libraries.has_compiled_code():
        raise NotSaved("not-held")
    # Nor what it logged, and to where.
    if "logging" in reading.packages():
        raise NotSaved("not-held")
    effects.clocks.was_read = True
    # The backend that is loaded now may be a later cell's doing.
    effects.may_have_plotted = seen.has_plot_backend or "matplotlib" in reading.packages()
    if seen.has_plot_backend:
        effects.imports.append(settings.INLINE_BACKEND)
    effects.has_program = seen.is_partial and bool(reading.words & _LAUNCHERS)
    reads_environment = bool(reading.words & {"environ", "getenv"})
    for name in reading.texts if reads_environment else reading.texts & os.environ.keys():
        if name.isidentifier():
            effects.variables[name] = variable_digest(name)
    draws = Draws(context.seeds, seen.generators_before)
    run = Run(source, terms, reading, seen, effects, draws, named_files(context, reading))
    run.seconds, run.outputs = request["seconds"], outputs.from_notebook(request["outputs"])
    if (
        (reading.binds & context.variables.keys())
        - names.surely_binds
        - set(entry["bindings"]["bound"])
    ):
        raise NotSaved("not-held")
    run.values = {
        name: context.variables[name] for name in sorted(reading.binds & context.variables.keys())
    }
    if any(kind == "execute_result" for kind, _ in run.outputs):
        if entry["count"] not in shell.history_manager.output_hist:
            raise NotSaved("not-held")
        run.shown = [shell.history_manager.output_hist[entry["count"]]]
    return run

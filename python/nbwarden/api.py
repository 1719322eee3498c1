"""The command line, for pytest and scripts."""

from __future__ import annotations

import ast
import codecs
import datetime
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any

Path = str | os.PathLike[str]
#: A list, its literal as a string, or comma-separated.
Items = Path | Iterable[Path] | None
Parameters = Mapping[str, object] | None
Report = dict[str, Any]

SAVING_SECONDS = 10

# With `-m`, a file in the working directory could stand in for a module.
LAUNCH = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "from nbwarden.launcher import main; sys.exit(main())"
)
BAD_INPUT = 2
PASSING = ("passed", "skipped")
NOT_FAILURES = ("ok", "cancelled", "skipped", "held", "not-run")
LISTS = ("allow", "ok_writes", "ok_dests", "cache_domains", "tag", "secrets")
# They never return, need a terminal, or give no report.
NOT_FOR_PYTHON = ("watch", "debug", "help")
# With these, no notebook runs.
ONLY_LISTING = ("dry_run", "list_only")
ON_BY_DEFAULT = ("safe", "show_output")
MOST_CELLS_NAMED = 5
LONGEST_MESSAGE = 400


class InputError(ValueError):
    """A path, a value or a kernel was wrong, and nothing ran."""


class NotebookFailed(AssertionError):
    """A notebook did not pass. `report` says all about it."""

    report: Report


def exec_nb(
    path: Path | Iterable[Path],
    dest: Path | None = None,
    exc_stop: bool = False,
    up2id: int | str | None = None,
    chapter: str | None = None,
    timeout: float | None = 30,
    show_output: bool = True,
    verbose: bool = False,
    safe: bool = True,
    allow: Items = None,
    ok_dests: Items = None,
    cache_httpx2: bool = False,
    cache_dir: Path | None = None,
    cache_domains: Items = None,
    allow_new: bool = False,
    check_only: bool = False,
    ok_writes: Items = None,
    parameters: Parameters = None,
    secrets: Items = None,
    tag: Items = None,
    memory_limit: str | int | None = None,
    **options: object,
) -> Report:
    """Runs a notebook as `nbwarden exec` does, and returns its report even if it failed.

    An int `up2id` is a number of cells. A `timeout` of None or 0 means no limit.
    `secrets` names the parameters whose values are in the environment.
    `memory_limit` is a size such as "2GB", or a number of bytes.
    `options` are further flags, such as `needed="@7"`, `each="rows.csv"` or `hold=False`.
    For a folder, a list of paths or `each`, the report has a `status` and a list of `notebooks`.
    """
    return _report_of("exec", path, _flags(locals()), parameters, echo=show_output or verbose)


def verify_notebook(
    path: Path,
    up2id: int | str | None = None,
    timeout: float | None = 30,
    safe: bool = True,
    ok_writes: Items = None,
    parameters: Parameters = None,
    secrets: Items = None,
    tag: Items = None,
    memory_limit: str | int | None = None,
    **options: object,
) -> Report:
    """Runs a notebook as `nbwarden verify --local-imports` does. Writes and prints nothing.

    `options` are further flags, such as `compare=True`, `cache=True` or `each="rows.csv"`.
    """
    if os.path.isdir(path):
        raise InputError(f"{os.fspath(path)} is a folder, not a notebook.")
    flags = {"local-imports": True, **_flags(locals())}
    return _report_of("verify", path, flags, parameters, echo=False)


def run_notebook_test(
    path: Path,
    timeout: float | None = 30,
    ok_writes: Items = None,
    parameters: Parameters = None,
    secrets: Items = None,
    memory_limit: str | int | None = None,
    **options: object,
) -> None:
    """Verifies a notebook, and raises `NotebookFailed` unless it passes or skips itself."""
    arguments = dict(locals())
    __tracebackhide__ = True
    if name := next(filter(options.get, ONLY_LISTING), None):
        raise InputError(f"With {name}, the test would run nothing.")
    report = verify_notebook(**arguments.pop("options"), **arguments)
    if report["status"] not in PASSING:
        failed = (run for run in report.get("notebooks", [report]) if run["status"] not in PASSING)
        failure = NotebookFailed("\n".join(map(_summary, failed)))
        failure.report = report
        raise failure


def _summary(report: Report) -> str:
    failures = [cell for cell in report["cells"] if cell["status"] not in NOT_FAILURES]
    lines = [line for cell in failures[:MOST_CELLS_NAMED] for line in _describe(cell)]
    shown = (line[:LONGEST_MESSAGE] for line in lines or [report["message"]])
    row = f", row {report['row']}," if "row" in report else ""
    return "\n  ".join([f"{report['path']}{row} {report['status']}", *shown])


def _describe(cell: Report) -> Iterator[str]:
    yield f"cell {cell['index'] + 1} {cell['status']}: {cell['message']}"
    failure = cell.get("failure")
    if failure and failure["line"]:
        yield f"  line {cell.get('fileLine', failure['line'])}: {failure['source'].strip()}"
        for variable in failure.get("variables", ()):
            shape = f" {tuple(variable['shape'])}" if "shape" in variable else ""
            value = f" = {variable['value']}" if "value" in variable else ""
            where = f" in {variable['function']}()" if "function" in variable else ""
            yield f"    {variable['name']}{where}: {variable['type']}{shape}{value}"
    if cell.get("wasSaved"):
        yield "  Its saved output shows the same error. If that is meant, tag it raises-exception."


def _flags(arguments: Mapping[str, Any]) -> dict[str, object]:
    """The flags for all of a function's arguments, by name. False and None give no flag."""
    named = {**arguments, "timeout": arguments["timeout"] or 0}
    del named["path"], named["parameters"]
    options = named.pop("options")
    flags: dict[str, object] = {}
    for name, value in {**named, **options}.items():
        flag = "secret" if name == "secrets" else name.replace("_", "-")
        if name in NOT_FOR_PYTHON and value:
            raise InputError(f"--{flag} is only for the command line.")
        if name in ON_BY_DEFAULT or (name in options and value is False):
            flags[flag.removeprefix("no-") if flag.startswith("no-") else f"no-{flag}"] = not value
        elif name in LISTS:
            flags[flag] = _as_json_list(value)
        else:
            flags["first" if name == "up2id" and isinstance(value, int) else flag] = value
    return flags


def _as_json_list(items: Items) -> str | None:
    if items is None:
        return None
    if isinstance(items, str):
        if not items.lstrip().startswith(("[", "(")):
            return items
        try:
            items = ast.literal_eval(items.strip())
        except (SyntaxError, ValueError):
            raise InputError(f"{items!r} is not a list of strings.") from None
    if isinstance(items, str | os.PathLike):
        items = [items]
    return json.dumps([os.fspath(item) for item in items or ()])


def _as_literal(value: Any) -> object:
    """What stands for a value that JSON lacks."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, datetime.date | datetime.time):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    # NumPy's numbers and arrays.
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not text, a number, a list or a dict")


@contextmanager
def _parameter_flags(parameters: Parameters) -> Iterator[list[str]]:
    """The values go in a file, since a command line is short, and other users can see it."""
    if not parameters:
        yield []
        return
    try:
        text = json.dumps(parameters, default=_as_literal)
    except (TypeError, ValueError) as error:
        raise InputError(f"A parameter cannot be written into the notebook: {error}.") from None
    with tempfile.TemporaryDirectory() as folder:
        name = os.path.join(folder, "parameters.json")
        with open(name, "w", encoding="ascii") as file:
            file.write(text)
        yield [f"--parameters-file={name}"]


def _report_of(
    command: str,
    path: Path | Iterable[Path],
    flags: dict[str, Any],
    parameters: Parameters,
    echo: bool,
) -> Report:
    arguments = [
        f"--{name}" if value is True else f"--{name}={_text(value)}"
        for name, given in flags.items()
        for value in (given if isinstance(given, list | tuple | set) else [given])
        if value is not None and value is not False
    ]
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    is_listed = flags.get("each") or flags.get("list-only")
    is_one = isinstance(path, str | os.PathLike) and not (os.path.isdir(path) or is_listed)
    with _parameter_flags(parameters) as values:
        output = call(
            [command, "--json", "--no-config", *arguments, *values, "--", *map(_text, paths)], echo
        )
    whole: Report = json.loads(output)
    # An ignore file or a shard can leave the one notebook out.
    report: Report = whole["notebooks"][0] if is_one and whole["notebooks"] else whole
    return report


def _text(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def call(arguments: list[str], echo: bool = False, given: bytes = b"") -> bytes:
    """Runs the command on `given` and returns its standard output. `echo` prints its other text."""
    # ipykernel stops capturing the output of child processes when it sees this.
    env = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    tail = ""
    with (
        _file_holding(given) as source,
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            [sys.executable, "-c", LAUNCH, *arguments],
            stdin=source,
            stdout=output,
            stderr=subprocess.PIPE,
            env=env,
        ) as process,
    ):
        assert process.stderr is not None
        try:
            while chunk := os.read(process.stderr.fileno(), 1 << 16):
                text = decode(chunk)
                tail = (tail + text)[-10_000:]
                if echo:
                    _print(text)
        except BaseException:
            if os.name == "nt":
                # There `terminate` kills. Ctrl+C has reached the command too, so let it save.
                with suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=SAVING_SECONDS)
            # It saves what it has and ends its kernel.
            process.terminate()
            process.communicate()
            raise
        code = process.wait()
        output.seek(0)
        printed = output.read()
    if code == BAD_INPUT:
        raise InputError(tail.strip().removeprefix("nbwarden: "))
    if not printed:
        raise RuntimeError(f"nbwarden ended with code {code} and no report:\n{tail}")
    return printed


@contextmanager
def _file_holding(data: bytes) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield file


def _print(text: str) -> None:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), end="", flush=True)

"""Makes a test of each notebook that `nbwarden verify` would find."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Generator, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from .flakiness import mark_flaky
from .measurement import Measurement
from .verifier import Verifier, VerifierError

TEST_NAME = "notebook"
# They choose or report a whole run, which here is pytest's to do.
NOT_FOR_PYTEST = ("--dry-run", "--json", "--junit", "--last-failed", "--list-only", "--shard")
NOT_MEASURED = (
    "--cov measured no notebook. It needs a Python kernel on this machine"
    " with the package coverage installed."
)


class NotebookWarning(UserWarning):
    """What `nbwarden verify` would print as a warning."""


def _flags_of(config: pytest.Config) -> list[str]:
    try:
        flags = [flag for text in config.getoption("nbwarden_flags") for flag in shlex.split(text)]
    except ValueError as error:
        raise pytest.UsageError(f"--nbwarden-flags: {error}.") from None
    for flag in flags:
        if flag.partition("=")[0] in NOT_FOR_PYTEST:
            raise pytest.UsageError(
                f"--nbwarden-flags cannot hold {flag}: pytest chooses the tests and reports them."
            )
    # With more than one job, each kernel keeps its numerical libraries to one thread.
    workers = getattr(config, "workerinput", {}).get("workercount", 1)
    return [f"--jobs={workers}", *flags]


def _place(path: Path) -> Path:
    """A link to a notebook counts as lying where the link does."""
    return path.parent.resolve() / path.name


class Notebooks:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._flags = _flags_of(config)
        self._verifier: Verifier | None = None
        self._measurement: Measurement | None = None
        self._has_run = False

    def verifier(self) -> Verifier:
        if self._verifier is None or self._verifier.has_ended:
            self._close()
            folder = self._config.invocation_params.dir
            measurement = self._measurement
            self._verifier = Verifier(
                [*self._flags, *(measurement.flags if measurement else [])],
                list(self._paths(folder)),
                folder,
                measurement.variables if measurement else {},
            )
        return self._verifier

    def verify(self, path: Path) -> dict[str, Any]:
        self._has_run = True
        return self.verifier().verify(_place(path))

    def _paths(self, folder: Path) -> Iterator[str]:
        """The folders and notebooks among pytest's arguments."""
        for argument in self._config.args:
            name, _, test = argument.partition("::")
            path = folder / name
            is_notebook = path.suffix.lower() == ".ipynb" or test == TEST_NAME
            if path.is_dir() or (is_notebook and path.exists()):
                yield os.path.abspath(path)

    @cached_property
    def _found(self) -> set[Path]:
        try:
            return {_place(Path(path)) for path in self.verifier().notebooks}
        except VerifierError as error:
            raise pytest.UsageError(str(error)) from None

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self) -> None:
        """A wrong flag ends the run here, once, and not in each of xdist's workers."""
        self._measurement = Measurement.of(self._config)
        _ = self._found
        if self._config.pluginmanager.has_plugin("dsession"):
            self._close()

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        if _place(file_path) not in self._found:
            return None
        return NotebookFile.from_parent(parent, path=file_path, notebooks=self)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None]:
        """pytest-cov reports as soon as this ends, and a kernel saves its data as it exits."""
        yield
        if self._measurement:
            self._close()
            if not self._measurement.hand_over() and self._has_run:
                self._config.issue_config_time_warning(NotebookWarning(NOT_MEASURED), 1)

    def pytest_unconfigure(self) -> None:
        self._close()

    def _close(self) -> None:
        if self._verifier and (said := self._verifier.close()):
            print(said, file=sys.stderr)


class NotebookFile(pytest.File):
    def __init__(self, *, notebooks: Notebooks, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._notebooks = notebooks

    def collect(self) -> Iterator[pytest.Item]:
        yield NotebookTest.from_parent(self, name=TEST_NAME, notebooks=self._notebooks)


class NotebookTest(pytest.Item):
    def __init__(self, *, notebooks: Notebooks, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._notebooks = notebooks
        self.add_marker("nbwarden")

    def runtest(self) -> None:
        try:
            result = self._notebooks.verify(self.path)
        except VerifierError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        for stream in ("stdout", "stderr"):
            self.add_report_section("call", stream, result[stream])
        if result["status"] not in ("passed", "skipped"):
            warnings = [f"warning: {warning}" for warning in result["warnings"]]
            pytest.fail("\n".join([result["details"], *warnings]), pytrace=False)
        if flaky := result.get("flaky"):
            mark_flaky(self, flaky["attempts"], flaky["details"])
        for warning in result["warnings"]:
            self.warn(NotebookWarning(warning))
        if result["status"] == "skipped":
            raise pytest.skip.Exception(result["message"], _use_item_location=True)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.nodeid

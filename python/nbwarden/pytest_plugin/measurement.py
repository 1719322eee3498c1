"""Adds what notebooks run to the coverage that pytest-cov measures."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import pytest

#: Read by `relay/measuring.py`, in each kernel.
VARIABLE = "NBWARDEN_COVERAGE"
# They would be about pytest's own process, which need not run any of the measured code.
EXPECTED_WARNINGS = ["module-not-imported", "no-data-collected"]


class Measurement:
    def __init__(self, coverage: Any, config: pytest.Config) -> None:
        temporary = tempfile.TemporaryDirectory(prefix="nbwarden-coverage-")
        config.add_cleanup(temporary.cleanup)
        self._folder = Path(temporary.name)
        self._data_file = os.path.abspath(coverage.get_option("run:data_file"))
        quiet = [*coverage.get_option("run:disable_warnings"), *EXPECTED_WARNINGS]
        coverage.set_option("run:disable_warnings", quiet)
        settings = {
            "folder": os.getcwd(),
            "quiet": quiet,
            "arguments": {
                "data_file": str(self._folder / "kernel"),
                "source": coverage.get_option("run:source"),
                "branch": coverage.get_option("run:branch"),
                "config_file": config.getoption("cov_config"),
            },
        }
        self.variables = {VARIABLE: json.dumps(settings)}
        # A notebook that the cache skips runs nothing.
        self.flags = [f"--ok-dests={json.dumps([temporary.name])}", "--no-cache"]

    @classmethod
    def of(cls, config: pytest.Config) -> Measurement | None:
        """None unless pytest-cov is measuring."""
        controller = getattr(config.pluginmanager.get_plugin("_cov"), "cov_controller", None)
        return cls(controller.cov, config) if controller else None

    def hand_over(self) -> bool:
        """Puts the kernels' data where pytest-cov combines it. Returns whether there was any."""
        files = list(self._folder.glob("kernel.*"))
        for file in files:
            shutil.move(file, self._data_file + file.name.removeprefix("kernel"))
        return bool(files)

"""One `nbwarden verify --serve` process, which verifies all the notebooks of a pytest process."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..api import LAUNCH

CLOSING_SECONDS = 30


class VerifierError(Exception):
    """The command ended, and this is what it said."""


class Verifier:
    def __init__(
        self, flags: list[str], paths: list[str], folder: Path, variables: dict[str, str]
    ) -> None:
        # ipykernel stops capturing the output of child processes when it sees this.
        env = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-c", LAUNCH, "verify", "--serve", *flags, "--", *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._complaints,
            cwd=folder,
            env=env | variables,
        )
        #: Their absolute paths.
        self.notebooks: list[str] = self._ask(b"")["notebooks"]

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def verify(self, path: Path) -> dict[str, Any]:
        return self._ask(f"{json.dumps(str(path))}\n".encode())

    def close(self) -> str:
        """Ends the command, which ends its kernels. Returns what it wrote to standard error."""
        if self._complaints.closed:
            return ""
        try:
            self._process.communicate(timeout=CLOSING_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        with self._complaints as file:
            file.seek(0)
            return file.read().decode(errors="replace").strip()

    def _ask(self, request: bytes) -> dict[str, Any]:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests is not None and answers is not None
        try:
            with suppress(BrokenPipeError):
                os.write(requests.fileno(), request)
            line = answers.readline()
        except BaseException:
            # After Ctrl+C or a test's time limit, a late answer must not pass for the next one.
            self.close()
            raise
        if not (line.startswith(b"{") and line.endswith(b"\n")):
            said = self.close()
            raise VerifierError(said or f"nbwarden ended with code {self._process.returncode}.")
        answer: dict[str, Any] = json.loads(line)
        return answer

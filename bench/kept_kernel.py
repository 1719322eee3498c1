"""Times a trivial call on a kept kernel beside a bare round trip to a kernel.

Usage: .venv/bin/python bench/kept_kernel.py [--quick]
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jupyter_client.manager import start_new_kernel
from workloads import write_notebooks

TARGET = 3
CELLS = 32
SOURCE = "x0 = 0 * 2\nprint(x0)"
BATCH = 20


class Server:
    """Speaks JSON-RPC itself, so that no client library's time counts as ours."""

    def __init__(self, folder: Path, *flags: str) -> None:
        command = [str(Path(sys.executable).with_name("nbwarden")), "mcp", *flags]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe)
        client = {"name": "bench", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)

    def ask(self, method: str, **params: Any) -> Any:
        assert self.process.stdin and self.process.stdout
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())["result"]

    def run_cell(self) -> None:
        arguments = {"path": "000.ipynb", "cells": ["@1"]}
        result = self.ask("tools/call", name="run_cells", arguments=arguments)
        assert result["structuredContent"]["passed"] == 1, result


def milliseconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return (time.perf_counter() - began) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    rounds = 3 if parser.parse_args().quick else 25
    with tempfile.TemporaryDirectory() as home:
        server = Server(write_notebooks(Path(home) / "project", 1, CELLS))
        manager, client = start_new_kernel()

        def bare() -> None:
            client.execute_interactive(SOURCE, output_hook=lambda _: None)

        samples: dict[Callable[[], None], list[float]] = {bare: [], server.run_cell: []}
        try:
            # They take turns, so that a busy spell on the machine costs both alike.
            for _ in range(rounds + 1):
                for call, times in samples.items():
                    times += [milliseconds(call) for _ in range(BATCH)]
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)
            server.process.communicate()
    peer, ours = (statistics.median(times[BATCH:]) for times in samples.values())
    print(
        f"A trivial cell on a kept kernel: {ours / peer:.2f}x, target {TARGET}x"
        f" (run_cells {ours:.1f} ms, jupyter_client {peer:.1f} ms)"
    )


if __name__ == "__main__":
    main()

"""A meter that fails, and a system whose swap grows on demand."""

import shutil
from types import SimpleNamespace

import psutil
import pytest
from nbwarden.kernelside.memory.supply import MB, PsutilSupply
from nbwarden.kernelside.memory.watch import MemoryWatch
from saving_kernel import SavingKernel

BREAK_METER = """
import sys
meter = next(m for name, m in sys.modules.items() if name.endswith('memory.usage')).usage()
meter.sample = lambda waits: 1 / 0
"""


def test_a_fault_in_the_meter_costs_a_cell_its_memory_limit_alone(tmp_path):
    with SavingKernel(tmp_path, tmp_path / "cache") as kernel:

        def run(code, memory):
            return kernel.run(code, "none", {"memory": memory}).receipt

        for code, memory, warnings in [
            (BREAK_METER, 10**10, ["memory-unmeasured"]),
            ("1", 10**10, ["memory-unmeasured"]),
            ("1", "auto", []),
        ]:
            receipt = run(code, memory)
            assert (receipt["refusal"], receipt["error"], receipt["guarded"]) == (None, None, True)
            assert [warning["kind"] for warning in receipt["warnings"]] == warnings


@pytest.fixture
def full_machine(monkeypatch):
    memory = SimpleNamespace(available=50 * MB, total=8000 * MB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=0))


def test_swap_that_grows_has_room_while_its_disk_has(full_machine, tmp_path):
    assert shutil.disk_usage(tmp_path).free > 1000 * MB
    assert PsutilSupply().room().spare < 0 < PsutilSupply(str(tmp_path)).room().spare


def test_a_cells_own_limit_holds_where_free_memory_is_unknown(full_machine, tmp_path):
    watch = MemoryWatch(1, source=PsutilSupply(str(tmp_path / "no such disk")))
    assert not watch.look()
    held = b"x" * (64 * MB)
    assert watch.look(), len(held)
    assert watch.excess == {"limit": 1, "scope": "cell"}

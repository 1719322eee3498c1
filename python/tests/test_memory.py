"""The default memory limit: what cgroups and the machine have left, and who is stopped for it."""

import sys
from pathlib import Path

import nbformat
import pytest
from nbwarden import verify_notebook
from nbwarden.kernelside.memory.supply import MB, LinuxSupply, PsutilSupply, supply
from nbwarden.kernelside.memory.usage import PsutilUsage, Sample, usage
from nbwarden.kernelside.memory.watch import MemoryWatch

UNLIMITED = 9223372036854771712
V1 = ("5:cpu:/other\n4:memory:{path}\n0::/\n", "cgroup cgroup rw,memory")
V2 = ("0::{path}\n", "cgroup2 cgroup2 rw,nsdelegate")


class System:
    """The files of /proc and of a cgroup mount, as Linux writes them."""

    def __init__(self, folder: Path, version=V2, path="/pod/app", root="/"):
        self.proc, self.mount = folder / "proc", folder / "c groups"
        (self.proc / "self").mkdir(parents=True)
        (self.proc / "self/cgroup").write_text(version[0].format(path=path))
        mount = str(self.mount).replace(" ", r"\040")
        (self.proc / "self/mountinfo").write_text(
            "27 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
            f"40 27 0:36 {root} {mount} rw,relatime shared:9 - {version[1]}\n"
        )
        self.machine(available=12_000)

    def machine(self, available, swap=0):
        lines = {"MemTotal": 16_000, "MemFree": 100, "MemAvailable": available, "SwapFree": swap}
        text = "".join(f"{name}:  {size * MB // 1024} kB\n" for name, size in lines.items())
        (self.proc / "meminfo").write_text(text)

    def cgroup(self, path, files):
        (self.mount / path).mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            (self.mount / path / f"memory.{name}").write_text(f"{value}\n")

    def supply(self):
        return LinuxSupply(str(self.proc))

    def room(self):
        room = self.supply().room()
        return room.scope, round(room.free / MB)


class Kernel:
    """A size that the test sets, and the watch on a cell that has just begun."""

    def __init__(self, source, size):
        self.size = size
        self.watch = MemoryWatch("auto", self, source)

    def sample(self, waits):
        return Sample(self.size * MB, 0, 0)

    def is_stopped_at(self, size):
        self.size = size
        return self.watch.look()


def test_without_a_cgroup_limit_the_machine_and_its_swap_count(tmp_path):
    system = System(tmp_path)
    system.cgroup("pod/app", {"max": "max", "current": 900 * MB})
    system.machine(available=3000, swap=1000)
    assert system.room() == ("machine", 4000)


def test_the_tightest_cgroup_counts_and_its_file_cache_is_free(tmp_path):
    system = System(tmp_path)
    system.cgroup("pod/app", {"max": 4000 * MB, "current": 500 * MB})
    stat = f"anon 1\nfile {700 * MB}\ninactive_file {200 * MB}\nactive_file {100 * MB}"
    system.cgroup("pod", {"max": 2000 * MB, "current": 1900 * MB, "stat": stat})
    assert system.room() == ("container", 400)
    system.machine(available=300)
    assert system.room() == ("machine", 300)
    system.machine(available=12_000, swap=5000)
    system.cgroup("pod", {"swap.max": 250 * MB, "swap.current": 50 * MB})
    assert system.room() == ("container", 600)


@pytest.mark.parametrize(("root", "folder"), [("/", "docker/abc"), ("/docker/abc", "")])
def test_version_1_on_a_host_and_in_a_container(tmp_path, root, folder):
    system = System(tmp_path, V1, "/docker/abc", root)
    system.cgroup("", {"limit_in_bytes": UNLIMITED, "usage_in_bytes": 9000 * MB})
    stat = f"inactive_file 1\ntotal_inactive_file {200 * MB}\ntotal_active_file 0"
    files = {"limit_in_bytes": 1000 * MB, "usage_in_bytes": 900 * MB, "stat": stat}
    system.cgroup(folder, files)
    assert system.room() == ("container", 300)
    system.machine(available=12_000, swap=5000)
    system.cgroup(folder, {"memsw.limit_in_bytes": 1500 * MB, "memsw.usage_in_bytes": 1000 * MB})
    assert system.room() == ("container", 700)


def test_of_several_kernels_only_those_that_grow_while_memory_is_short_are_stopped(tmp_path):
    system = System(tmp_path)
    system.cgroup("pod", {"max": 2000 * MB, "current": 300 * MB})
    source = system.supply()
    steady, greedy = Kernel(source, 100), Kernel(source, 100)
    system.cgroup("pod", {"current": 1700 * MB})
    assert not steady.is_stopped_at(800)
    assert not greedy.is_stopped_at(800)

    system.cgroup("pod", {"current": 1950 * MB})
    assert not steady.is_stopped_at(801)
    assert greedy.is_stopped_at(1050)
    assert greedy.watch.excess["scope"] == "container"
    assert 900 * MB < greedy.watch.excess["limit"] < 1050 * MB

    freeing = Kernel(source, 1050)
    assert not freeing.is_stopped_at(1052)
    assert not freeing.is_stopped_at(100)
    assert steady.is_stopped_at(830)


def test_looks_come_sooner_as_the_limit_nears(tmp_path):
    system = System(tmp_path)
    kernel = Kernel(system.supply(), 100)
    kernel.is_stopped_at(100)
    far = kernel.watch.pause
    system.machine(available=600)
    kernel.is_stopped_at(100)
    assert kernel.watch.pause < far / 2


@pytest.mark.skipif(sys.platform != "linux", reason="compares /proc with psutil")
def test_both_ways_of_measuring_this_system_agree():
    assert 0 < supply().room().capacity <= PsutilSupply().room().capacity
    meters = [usage(), PsutilUsage()]
    before = [meter.sample(waits=True).size for meter in meters]
    block = b"x" * (100 * MB)
    for meter, size in zip(meters, before, strict=True):
        assert meter.sample(waits=True).size - size == pytest.approx(len(block), rel=0.3)


def test_the_python_api_takes_a_tag_and_a_memory_limit(tmp_path):
    cells = [
        nbformat.v4.new_code_cell("1 / 0"),
        nbformat.v4.new_code_cell("block = b'x' * 200_000_000", metadata={"tags": ["load"]}),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "a.ipynb")
    report = verify_notebook(tmp_path / "a.ipynb", timeout=0, tag="load", memory_limit=150 * MB)
    assert [(cell["index"], cell["reason"]["kind"]) for cell in report["cells"]] == [
        (1, "out-of-memory")
    ]

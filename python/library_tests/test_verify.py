"""`nbwarden verify`, where Landlock lies under the guard. Each run starts with empty caches."""

import json
import os
import subprocess
import sys
import tempfile

import nbformat
import pytest
from cases import HARMLESS, SETUP, WRITERS, cell
from guarded_kernel import snapshot

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Landlock needs Linux")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


@pytest.fixture(scope="module")
def verify(python, project):
    def run(sources, *flags):
        """The message of each cell that is not `ok`, by its source."""
        notebook = project / "a.ipynb"
        cells = [nbformat.v4.new_code_cell(source) for source in (SETUP, *sources)]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), notebook)
        command = [sys.executable, "-m", "nbwarden", "verify", f"--python={python}", *flags]
        command += ["--json", "--keep-going", "--no-hold", "--timeout=600"]
        env = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
        with tempfile.TemporaryDirectory() as home:
            done = subprocess.run(
                command, cwd=project, env=env | {"HOME": home}, capture_output=True, text=True
            )
        notebook.unlink()
        assert "Landlock is off" not in done.stderr
        reports = json.loads(done.stdout)["notebooks"][0]["cells"]
        return {
            source: f"{report['status']}: {report['message']}"
            for source, report in zip((SETUP, *sources), reports, strict=True)
            if report["status"] != "ok"
        }

    return run


@pytest.fixture(scope="module")
def written(verify):
    """Each file is made, and then replaced."""
    return verify([*map(cell, WRITERS)] * 2, *(f"--ok-writes={name}" for name in WRITERS))


def test_a_right_to_its_file_is_all_that_a_writer_needs(written, project):
    assert written == {}
    assert [name for name in WRITERS if not (project / name).exists()] == []


def test_no_writer_changes_a_file_without_one(written, verify, project):
    before = snapshot(project)
    failures = verify([*map(cell, WRITERS)])
    for name in WRITERS:
        assert failures[cell(name)].startswith(f"blocked: this cell tried to write {name}")
    assert snapshot(project) == before


def test_a_writer_that_no_wrapper_covers(written, verify, project):
    before = snapshot(project)
    code = "import safetensors.numpy as s; s.serialize_file.__wrapped__({}, 'numpy.safetensors')"
    assert "write numpy.safetensors, which safe mode stopped" in verify([code])[code]
    assert snapshot(project) == before


def test_gdal_reads_without_leaving_its_notes(written, verify, project):
    before = snapshot(project)
    assert verify(["import rasterio\nwith rasterio.open('rasterio.tif') as f: f.stats()"]) == {}
    assert snapshot(project) == before


def test_nothing_harmless_is_blocked(written, verify, project):
    before = snapshot(project)
    assert verify(HARMLESS) == {}
    assert snapshot(project) == before

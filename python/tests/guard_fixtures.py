"""Kernels that the guard's tests share."""

import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from guarded_kernel import LEGACY_PYTHON, Kernel, loopback_server


@contextmanager
def started(python=sys.executable):
    # A socket's path has to be short.
    with tempfile.TemporaryDirectory() as folder, Kernel(Path(folder).resolve(), python) as kernel:
        yield kernel


@pytest.fixture(scope="session")
def _current_kernel():
    with started() as kernel:
        yield kernel


@pytest.fixture(scope="session")
def _legacy_kernel():
    with started(LEGACY_PYTHON) as kernel:
        assert kernel.unguarded("import ipykernel; print(ipykernel.version_info[0])") == "6"
        yield kernel


@pytest.fixture
def guarded(_current_kernel, tmp_path):
    """A shared kernel with the libraries, in a new project at `tmp_path / 'project'`."""
    _current_kernel.enter(tmp_path / "project")
    return _current_kernel


@pytest.fixture(params=["_current_kernel", "_legacy_kernel"], ids=["ipykernel7", "ipykernel6"])
def each_guarded(request, tmp_path):
    kernel = request.getfixturevalue(request.param)
    kernel.enter(tmp_path / "project")
    return kernel


@pytest.fixture
def new_guarded():
    """A kernel that was never armed, with empty caches."""
    with started() as kernel:
        kernel.enter(kernel.root / "project")
        yield kernel


@pytest.fixture
def loopback():
    with loopback_server() as server:
        yield server

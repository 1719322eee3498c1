"""Kernels on the environment that scripts/test-libraries makes."""

import os
from pathlib import Path

import pytest
from cases import SETUP
from guard_fixtures import loopback, started  # noqa: F401


@pytest.fixture(scope="session")
def python():
    return Path(os.environ["NBWARDEN_LIBRARIES"], "bin/python")


@pytest.fixture(scope="module")
def _kernel(python):
    with started(python) as kernel:
        yield kernel


@pytest.fixture
def guarded(_kernel, tmp_path):
    _kernel.enter(tmp_path / "project")
    _kernel.unguarded(SETUP)
    return _kernel

"""`execute_cell` reads a project file as the engine does, which is tested on the same cases."""

import re

import pytest
from nbwarden.api import InputError
from nbwarden.policy import read_policy
from shared_cases import cases

CASES = cases("projectFiles")
NOTHING = {"allow": [], "okWrites": [], "okDests": [], "okHosts": [], "okEffects": []}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_project_file(tmp_path, case):
    file = tmp_path / "project.json"
    file.write_bytes(case["text"].encode())
    if "problem" in case:
        with pytest.raises(InputError, match=re.escape(case["problem"])):
            read_policy(file)
    else:
        assert read_policy(file) == {**NOTHING, **case["policy"]}


def test_missing_file_allows_nothing(tmp_path):
    assert read_policy(tmp_path / "missing.json") == NOTHING

"""Python's side of the rules that exist in both languages. tests/shared has the other."""

import os
import time

import pytest
from nbwarden.kernelside.guard.rules import block, judge
from nbwarden.kernelside.output.streams import LONGEST_END
from nbwarden.server.backups import make_room_for, write_backup
from nbwarden.server.project import swap_text
from nbwarden.shared_rules import OUTPUT, PROJECT
from shared_cases import cases

ERROR = b'{"output_type": "error"}'


@pytest.mark.parametrize("case", cases("staleLocks"))
def test_a_stale_lock_is_broken(tmp_path, case):
    lock = tmp_path / f"{PROJECT['file']}.lock"
    lock.mkdir()
    for name in case["holds"]:
        (lock / name).touch()
    os.utime(lock, (time.time() - case["age"],) * 2)
    swap_text(tmp_path, None, "{}")
    assert os.listdir(tmp_path) == [PROJECT["file"]]


@pytest.mark.parametrize("case", cases("backups"))
def test_a_backup_with_one_error_makes_room(tmp_path, case):
    stem, folder = case.get("stem", case["name"]), tmp_path / "copies"
    (notebook := tmp_path / f"{case['name']}.ipynb").touch()
    new = folder / write_backup(folder, notebook, ERROR)
    older = []
    for day, errors in enumerate(case["errors"], 1):
        older.append(folder / f"{stem}.2020-01-0{day}T00-00-00.000Z.ipynb")
        older[-1].write_bytes(ERROR * errors)
    make_room_for(new)
    assert new.exists()
    assert [at for at, file in enumerate(older) if not file.exists()] == case["gone"]


@pytest.mark.parametrize(("kind", "name", "sentence"), cases("blockSentences"))
def test_what_a_block_says(kind, name, sentence):
    assert block.describe("write", "data.test", kind, name)["message"] == sentence


def test_every_kind_of_block_has_a_case():
    assert {kind for kind, _, _ in cases("blockSentences")} == set(block._ACTIONS)


def test_a_kernel_has_the_values_that_it_cannot_read():
    assert (LONGEST_END, list(judge._EFFECTS)) == (OUTPUT["textEnd"], PROJECT["effects"])

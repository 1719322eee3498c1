"""Saved results with a library that the other tests' environment lacks."""

from result_cases import XGBOOST, check_restore
from saving_kernel import SavingKernel


def test_xgboost_models_are_restored(python, tmp_path_factory):
    home = tmp_path_factory.mktemp("x")
    (home / "project").mkdir()
    terms = (home / "project", home / "cache", python)
    with SavingKernel(*terms) as first, SavingKernel(*terms) as second:
        check_restore(first, second, *XGBOOST)

"""What a kernel does alone after each ending. tests/core/endingCases.test.ts is the other side."""

import json
from pathlib import Path
from unittest.mock import Mock

import pytest
from nbwarden.kernelside.plan import Plan

TABLE = json.loads((Path(__file__).parents[2] / "tests/core/endingCases.json").read_text())


@pytest.mark.parametrize("run", ["plain", "supporting", "keepGoing"])
@pytest.mark.parametrize("case", TABLE["cases"], ids=lambda case: case["name"])
def test_the_next_step(case, run, monkeypatch):
    # The wait for a client would take the test's own Ctrl+C.
    monkeypatch.setattr("signal.signal", Mock())
    terms = TABLE["terms"][case.get("cell", "plain")]
    step = {
        "alone": True,
        "runs": True,
        "note": {},
        "needs": None,
        "forgiven": terms["forgiven"],
        "goesOnAfter": terms["goesOnAfter"][run],
    }
    plan = Plan(Mock(), "plan")
    plan.hear({"isOwner": True, "leave": True})
    plan.admit({}, {"step": {**step, "position": 0}})
    plan.finish(TABLE["receipt"] | case["receipt"])
    _, refusal = plan.admit({}, {"step": {**step, "position": 1}})
    if run not in case["goesOnIn"]:
        assert refusal == {"kind": "plan-ended"}
    else:
        assert refusal == ({"kind": "held-alone", "position": 0} if case["holds"] else None)

"""Reports the notebooks that passed only on a retry. All it knows travels in xdist's reports."""

from __future__ import annotations

from typing import Any

import pytest

PROPERTY = "flaky_attempts"
SECTION = "first attempt"


def mark_flaky(item: pytest.Item, attempts: int, details: str) -> None:
    item.user_properties.append((PROPERTY, attempts))
    item.add_report_section("call", SECTION, details)


def _attempts(report: Any) -> object:
    is_pass = report.when == "call" and report.passed
    return dict(report.user_properties).get(PROPERTY) if is_pass else None


class Flakiness:
    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, Any] | None:
        return ("passed", "R", ("FLAKY", {"yellow": True})) if _attempts(report) else None

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        flaky = list(filter(_attempts, terminalreporter.stats.get("passed", [])))
        if flaky:
            terminalreporter.section("flaky notebooks", yellow=True)
        for report in flaky:
            terminalreporter.line(f"{report.nodeid} passed at attempt {_attempts(report)}")
            for title, details in report.sections:
                if SECTION in title:
                    terminalreporter.line(details)

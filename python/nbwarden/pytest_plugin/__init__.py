"""`pytest --nbwarden`. Every pytest run loads this file, so the rest loads only when asked for."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("nbwarden", "verifying notebooks")
    group.addoption("--nbwarden", action="store_true", help="Verify each notebook as one test.")
    group.addoption(
        "--nbwarden-flags",
        action="append",
        default=[],
        metavar="FLAGS",
        help="Flags of `nbwarden verify`, as in --nbwarden-flags='--compare --timeout 60'.",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("nbwarden"):
        from .collection import Notebooks
        from .flakiness import Flakiness

        config.addinivalue_line("markers", "nbwarden: a notebook that nbwarden verifies")
        config.pluginmanager.register(Notebooks(config), "nbwarden-notebooks")
        config.pluginmanager.register(Flakiness(), "nbwarden-flakiness")

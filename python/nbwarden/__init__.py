"""Run notebooks with time limits and a guard against unapproved effects."""

# The launcher imports this package at every start, so the API, and `typing`, load on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .api import InputError, NotebookFailed, exec_nb, run_notebook_test, verify_notebook
    from .execute import execute_cell

__all__ = [
    "InputError",
    "NotebookFailed",
    "exec_nb",
    "execute_cell",
    "run_notebook_test",
    "verify_notebook",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api, execute

    return getattr(execute if name == "execute_cell" else api, name)

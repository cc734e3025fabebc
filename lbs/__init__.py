"""The log guard. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lbs.errors import LbsError

if TYPE_CHECKING:
    from lbs.api import ScanResult, diff_logs, read_logs, scan
    from lbs.history.api import History

__all__ = ["History", "LbsError", "ScanResult", "diff_logs", "read_logs", "scan"]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command line can start without polars."""
    if name not in __all__:
        raise AttributeError(f"module 'lbs' has no attribute {name!r}")
    return getattr(import_module("lbs.history.api" if name == "History" else "lbs.api"), name)


def __dir__() -> list[str]:
    return __all__

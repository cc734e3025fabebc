"""The state of the command line that is being carried out: its `--root`, and the workspace it has opened."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lbs.workspace.project import Workspace


@dataclass
class Invocation:
    root: Path | None = None
    workspace: "Workspace | None" = None


# typer's own context would not do: it has ended by the time that an error is redacted and printed.
_current: ContextVar[Invocation] = ContextVar("invocation")


@contextmanager
def new_invocation() -> Iterator[None]:
    token = _current.set(Invocation())
    try:
        yield
    finally:
        _current.reset(token)


def current_invocation() -> Invocation:
    return _current.get()


def open_workspace() -> "Workspace":
    """Reads the workspace's files anew, and keeps the secrets that this command has found so far."""
    from lbs.workspace.project import Workspace

    invocation = current_invocation()
    opened = invocation.workspace
    invocation.workspace = opened.reloaded() if opened else Workspace.open(invocation.root)
    return invocation.workspace

"""Finds the git commit that is under test."""

import os
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from lbs.workspace import langbot
from lbs.workspace.project import Workspace


@dataclass(frozen=True)
class Commit:
    name: str
    made_at: datetime


def repository(workspace: Workspace) -> Path:
    return workspace.root / os.path.expanduser(workspace.env.get(langbot.REPO, ""))


def checked_out(folder: Path) -> Commit | None:
    """The commit that is checked out. None outside a repository, or without git."""

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
        return subprocess.check_output(
            command,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
            errors="replace",
            timeout=10,
        )

    try:
        name, seconds = git("log", "-1", "--no-show-signature", "--format=%H %ct").split()
        changes = git("status", "--porcelain", "--untracked-files=no")
    except (OSError, subprocess.SubprocessError):
        return None
    return Commit(f"{name}-dirty" if changes else name, datetime.fromtimestamp(int(seconds), UTC))

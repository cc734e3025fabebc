"""The source files that have changed: those that were named, or those that git has not committed."""

import os
import posixpath
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lbs.workspace import langbot
from lbs.workspace.project import Workspace


class Change(NamedTuple):
    # The path in its repository, and as it is shown, where the repository's name may come first.
    path: str
    shown: str


def named(workspace: Workspace, names: Iterable[str]) -> list[Change]:
    """The files need not exist, since a deletion is a change too."""
    repos = {folder.name for folder in _product_folders(workspace).values()}
    changes = []
    for name in filter(str.strip, names):
        shown = posixpath.normpath(name.replace("\\", "/"))
        with suppress(ValueError):
            shown = Path(shown).relative_to(workspace.root).as_posix()
        first, _, rest = shown.partition("/")
        changes.append(Change(rest if rest and first in repos else shown, shown))
    return list(dict.fromkeys(changes))


def uncommitted(workspace: Workspace) -> tuple[list[Change], list[str]]:
    """Returns the changes in the product's repositories and the workspace's, and which could not be read."""
    changes, problems = [], []
    seen: set[Path] = set()
    for variable, folder in [*_product_folders(workspace).items(), (None, workspace.root)]:
        try:
            top = Path(_git(folder, "rev-parse", "--show-toplevel").removesuffix("\n"))
            if top in seen:
                continue
            # Without rename detection, a moved file is listed under both its names.
            status = _git(top, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        except (OSError, subprocess.SubprocessError):
            if variable or not seen:
                place = f"{folder} ({variable})" if variable else folder
                problems.append(f"git cannot list the changes in {place}. Name them with --file.")
            continue
        seen.add(top)
        # Runs write their evidence and history here, which is no change to the product.
        reports = workspace.root.resolve() / "reports"
        paths = sorted({entry[3:] for entry in status.split("\0") if entry})
        changes += [
            Change(path, f"{top.name}/{path}" if variable else path)
            for path in paths
            if not (top / path).is_relative_to(reports)
        ]
    return changes, problems


def _product_folders(workspace: Workspace) -> dict[str, Path]:
    return {
        name: Path(os.path.abspath(workspace.root / os.path.expanduser(value)))
        for name, value in sorted(workspace.env.items())
        if value and re.fullmatch(langbot.REPO_VARIABLES, name)
    }


def _git(folder: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    printed = subprocess.check_output(
        command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=60
    )
    return printed.decode(errors="replace")

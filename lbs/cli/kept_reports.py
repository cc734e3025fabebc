"""Keeps the whole report behind a brief one, and gives the command that shows more of it.

Scanning again would not do: stdin is gone, `--since 10m` has moved, and a command would run a second time.
"""

import hashlib
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lbs import report
from lbs.errors import FileError
from lbs.files import write_text
from lbs.results import Incident, Report, ScanReport
from lbs.workspace.project import Workspace

FOLDER = Path("reports/briefs")
MAX_KEPT = 50
_MAX_WORD = 200


def keep(workspace: Workspace, result: ScanReport | Report) -> Path | None:
    """Returns where the JSON report now is, or None if there was no place for it."""
    text = report.render(result, "json")
    name = f"{hashlib.sha256(text.encode()).hexdigest()[:12]}.json"
    with suppress(OSError):
        for folder in _folders(workspace.root):
            if _can_be_shown(workspace, str(path := folder / name)):
                with suppress(FileError):
                    write_text(path, text)
                    _drop_old(folder)
                    return path
    return None


def show_command(workspace: Workspace, path: Path | None, incident: Incident | None) -> str:
    """Returns an empty text if the report's path cannot stand in a command."""
    if not (path and _can_be_shown(workspace, str(path))):
        return ""
    narrowed = ["--incident", incident.fingerprint] if incident else []
    if not all(re.fullmatch(r"[\w-]+", each) for each in narrowed):
        return ""
    return shlex.join([*_program(workspace), "log", "show", str(path), *narrowed])


def _folders(root: Path) -> Iterator[Path]:
    yield (root / FOLDER).absolute()
    with suppress(ValueError):  # It may be on another drive.
        yield Path(os.path.relpath(root / FOLDER))
    yield Path(tempfile.mkdtemp(prefix="lbs-brief-"))


def _can_be_shown(workspace: Workspace, word: str) -> bool:
    plain = word.isprintable() and "##" not in word and not word.startswith("-")
    return plain and len(shlex.quote(word)) <= _MAX_WORD and workspace.redactor.text(word) == word


def _drop_old(folder: Path) -> None:
    with suppress(OSError):  # Another lbs may be doing the same.
        own = sorted(folder.glob("[0-9a-f]" * 12 + ".json"), key=os.path.getmtime)
        for path in own[:-MAX_KEPT]:
            path.unlink()


def _program(workspace: Workspace) -> list[str]:
    """The `lbs` on PATH may be another one, or there may be none."""
    script, on_path = Path(sys.executable).with_name("lbs"), shutil.which("lbs")
    with suppress(OSError):
        if on_path and any(os.path.samefile(on_path, each) for each in (script, sys.argv[0]) if each):
            return ["lbs"]
    words = [str(script)] if script.exists() else [sys.executable, "-P", "-m", "lbs"]
    return words if _can_be_shown(workspace, words[0]) else ["lbs"]

"""Finds the file of a checkout that an incident's frame stands for. The frame may have a container's path."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from lbs.results import Incident

Parts = tuple[str, ...]
_LOCATION = re.compile(r"(?:file://|https?://(?:localhost|127\.0\.0\.1)[:\d]*)?(.+?):(\d{1,9})(?: in .*)?")
_LIBRARY_FOLDER = re.compile(
    r"(?:site|dist)-packages|node_modules|_?vendor(?:ed)?|third_party|(?i:python[\d.]+t?)"
)
_COPIES = {"build", "dist", "__pycache__"}
# Folders at which images and servers commonly hold a project.
_MOUNTS = {"app", "code", "opt", "srv", "src", "usr", "var", "www", "workspace"}
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_SHORTEST_STATEMENT = 8


class Checkout:
    def __init__(self, root: Path) -> None:
        self._root = Path(os.path.abspath(root))

    def place_of(self, incident: Incident) -> tuple[str, int] | None:
        """Returns the path from the root and the line, unless the file is a library's or may be another one."""
        if not (found := _LOCATION.fullmatch(incident.location or "")) or "://" in found[1]:
            return None
        frame, line = found[1], int(found[2])
        text = "\n".join(each.text for sample in incident.samples for each in (sample, *sample.related))
        text = re.sub(r"\\+", "/", text)
        parts = tuple(each for each in frame.split("/") if each not in ("", "."))
        if Path(frame).is_relative_to(self._root):
            own = Path(frame).relative_to(self._root).parts
            files = [own] if own and own in self._files.get(own[-1], ()) else []
        elif not parts or any(map(_LIBRARY_FOLDER.fullmatch, parts[:-1])):
            files = []
        # A location has lost the part of its path up to site-packages.
        elif not re.match("/|[A-Za-z]:", frame) and (f"-packages/{frame}" in text or frame not in text):
            files = [each for each in self._files.get(parts[-1], ()) if self._is_installed_as(each, parts)]
        else:
            files = self._by_suffix(parts, line, text)
        return ("/".join(files[0]), line) if len(files) == 1 else None

    def _is_installed_as(self, file: Parts, frame: Parts) -> bool:
        """An installed package is the application only if a project of the checkout has it at its top."""
        above = file[: -len(frame)]
        project = above[:-1] if above[-1:] == ("src",) else above
        return file[-len(frame) :] == frame and (
            not project or any(os.path.exists(self._root.joinpath(*project, each)) for each in _PROJECT_FILES)
        )

    def _by_suffix(self, frame: Parts, line: int, text: str) -> list[Parts]:
        shared = {each: _shared_end(each, frame) for each in self._files.get(frame[-1], ())}
        longest = max(shared.values(), default=0)
        files = [each for each, length in shared.items() if length == longest]
        if len(files) != 1:
            return []
        # A name alone proves little: /app/shop/views.py is not blog/views.py.
        whole = longest == len(files[0]) > 1 or _MOUNTS.issuperset(frame[:-longest])
        return files if whole or self._is_quoted(files[0], line, text) else []

    def _is_quoted(self, file: Parts, line: int, text: str) -> bool:
        try:
            with self._root.joinpath(*file).open(encoding="utf-8", errors="replace") as source:
                statement = next(islice(source, max(line - 1, 0), None), "").strip()
        except OSError:
            return False
        return len(statement) >= _SHORTEST_STATEMENT and statement in text

    @cached_property
    def _files(self) -> dict[str, list[Parts]]:
        by_name: dict[str, list[Parts]] = {}
        for parts in self._walk():
            by_name.setdefault(parts[-1], []).append(parts)
        return by_name

    def _walk(self) -> Iterator[Parts]:
        for folder, folders, names in os.walk(self._root):
            above = Path(folder).relative_to(self._root).parts
            if above and "pyvenv.cfg" in names:
                folders.clear()
                continue
            folders[:] = [
                each
                for each in folders
                if not (each.startswith(".") or each in _COPIES or _LIBRARY_FOLDER.fullmatch(each))
            ]
            yield from ((*above, name) for name in names)


def _shared_end(one: Parts, other: Parts) -> int:
    return len(os.path.commonprefix([one[::-1], other[::-1]]))

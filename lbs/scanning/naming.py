"""Tells which service a log belongs to, and which zone was set for it."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from fnmatch import fnmatch
from pathlib import Path, PurePath

from lbs.ingest.discovery import CAPTURED, STDIN
from lbs.ingest.files import LogFile
from lbs.ingest.names import family_of, without_rotation
from lbs.scanning.options import ScanOptions, whole_path
from lbs.times import parse_zone
from lbs.workspace.project import Workspace


@dataclass(frozen=True)
class OwnZone:
    zone: tzinfo
    basis: str


@dataclass(frozen=True)
class Naming:
    """It goes by paths alone, so it also knows a file that appears, or is rotated, while logs are followed."""

    # From a path or glob to its service. The first mapping that knows a file names it.
    names: Sequence[Mapping[str, str]] = ()
    # By a file, a service or a source.
    zones: Mapping[str, OwnZone] = field(default_factory=dict)

    @classmethod
    def of(cls, workspace: Workspace, options: ScanOptions) -> "Naming":
        config = workspace.config
        configured: dict[str, str] = {}
        for name, log in config.named_logs.items():
            for path in log.paths:
                configured.setdefault(whole_path(path, workspace.root), name)
        zones = {
            name: OwnZone(parse_zone(log.tz), f"[logs.{name}] in lbs.toml")
            for name, log in config.log_tables.items()
            if log.tz
        }
        return cls([options.log_names, configured], zones)

    def service_of(self, path: str) -> str | None:
        """Returns the name that was given to a log, or to the log that it was rotated from."""
        path = "-" if path == STDIN else path
        for names in self.names:
            if name := names.get(path):
                return name
            for fits in (_is_same, _is_matched, _is_rotated):
                if name := next((name for pattern, name in names.items() if fits(path, pattern)), None):
                    return name
        return None

    def zone_of(self, file: LogFile) -> OwnZone | None:
        if not self.zones:
            return None
        keys = (file.name, self.service_of(file.name) or stem_of(file), file.source)
        return next((self.zones[key] for key in keys if key in self.zones), None)


def stem_of(file: LogFile) -> str:
    """Returns a name that is the same for all files of a rotated set, and for their copies in a bundle."""
    name = PurePath(file.name).name.strip("<>")
    if captured := re.fullmatch(rf"[a-z]+-(.+){re.escape(CAPTURED)}", name):
        return captured[1]
    return without_rotation(name.lstrip(".")).partition(".")[0].strip("-_") or file.source


def _is_same(path: str, pattern: str) -> bool:
    return os.path.realpath(path) == os.path.realpath(pattern)


def _is_matched(path: str, pattern: str) -> bool:
    return _parts_match(PurePath(path).parts, PurePath(pattern).parts)


def _is_rotated(path: str, pattern: str) -> bool:
    return _is_matched(family_of(Path(path)), family_of(Path(pattern)))


def _parts_match(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """Matches as glob does: only `**` crosses folders. A folder's own name may look like a pattern."""
    if not (parts and pattern):
        return not (parts or pattern)
    if pattern[0] == "**":
        return any(_parts_match(parts[start:], pattern[1:]) for start in range(len(parts) + 1))
    return (parts[0] == pattern[0] or fnmatch(parts[0], pattern[0])) and _parts_match(parts[1:], pattern[1:])

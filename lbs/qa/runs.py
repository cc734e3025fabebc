"""A run's id, folder and start time."""

import json
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import msgspec

from lbs.errors import LbsError
from lbs.files import write_text
from lbs.times import local, now, utc

REPORTS = Path("reports")
EVIDENCE = REPORTS / "evidence"


def time_fields(name: str, time: datetime) -> dict[str, str]:
    return {name: utc(time), f"{name}_local": local(time)}


def folder_name(text: str, what: str) -> str:
    """Ids become file names, so they must not lead anywhere else."""
    if not re.fullmatch(r"\w[\w.+@-]*", text) or len(text.encode()) > 200:
        raise LbsError(
            f"The {what} {text[:80]!r} cannot name a folder. "
            "Use up to 200 letters, digits and . _ - + @, starting with a letter or digit."
        )
    return text


@dataclass(frozen=True)
class Run:
    id: str
    folder: Path
    started: datetime = field(default_factory=now)

    @classmethod
    def new(cls, subject: str, id: str | None = None, folder: Path | None = None) -> "Run":
        started = now()
        stamp = re.sub(r"\D", "-", local(started))
        id = folder_name(id, "run id") if id else f"{stamp}-{folder_name(subject, 'id')}"
        return cls(id, folder or EVIDENCE / id, started)

    def member(self, case_id: str) -> "Run":
        return Run(f"{self.id}-{case_id}", self.folder / folder_name(case_id, "case id"), self.started)

    @property
    def report_path(self) -> Path:
        return REPORTS / f"{self.id}.md"

    def header(self) -> dict[str, str]:
        return {"run_id": self.id, **time_fields("started_at", self.started)}


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(msgspec.to_builtins(value), ensure_ascii=False, indent=2) + "\n")

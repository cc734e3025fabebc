"""A run's identity: its id, its folder, its times, and the record that the runner keeps of it."""

import json
import os
import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Protocol, TypeVar

import msgspec

from lbs.errors import FileError, LbsError
from lbs.files import read_text, write_text
from lbs.results import SCHEMA_VERSION, Checkpoint, Source
from lbs.scanning.options import ScanOptions
from lbs.times import local, now, utc
from lbs.workspace import run_folder


class Versioned(Protocol):
    schema_version: int


Stored = TypeVar("Stored", bound=Versioned)
REPORTS = Path("reports")
EVIDENCE = REPORTS / "evidence"
RECORD = run_folder.RECORD


def times(name: str, time: datetime) -> dict[str, str]:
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
        return {"run_id": self.id, **times("started_at", self.started)}


class Excused(msgspec.Struct):
    """An incident that a set-up case declared, and the log that holds it."""

    fingerprint: str
    count: int
    path: str


class ReadingFlags(msgspec.Struct, kw_only=True):
    """How a run was told to read its logs. A later report reads them so too, unless it is told otherwise."""

    tz: str | None = None
    encoding: str | None = None
    rules: list[str] = []

    @classmethod
    def of(cls, request: ScanOptions) -> "ReadingFlags":
        return cls(tz=request.tz, encoding=request.encoding, rules=list(map(os.path.abspath, request.rules)))

    def applied(self, request: ScanOptions) -> ScanOptions:
        return replace(
            request,
            tz=request.tz or self.tz,
            encoding=request.encoding or self.encoding,
            rules=request.rules or self.rules,
        )


class RunRecord(msgspec.Struct, kw_only=True):
    """What the runner saw for itself. A later report needs it to reach the same verdict."""

    schema_version: int = SCHEMA_VERSION
    case_id: str
    run_id: str
    started_at_local: str
    finished_at_local: str | None = None
    logs: dict[Source, list[str]] = {}
    auto_log: bool = True
    flags: ReadingFlags = msgspec.field(default_factory=ReadingFlags)
    marks: list[Checkpoint] | None = None
    end_marks: list[Checkpoint] | None = None
    # What is missing from the services' captured output.
    losses: list[str] = []
    excused_in_setup: list[Excused] = []
    # The fingerprints that --fail-on new let pass.
    excused_by_baseline: list[str] = []
    # Null in a record from before evidence was checked.
    evidence_absent: list[str] | None = None
    failed_in_setup: bool = False
    # The troubleshooting entries by which a set-up case found a fault of the environment.
    env_issues_in_setup: list[str] = []
    # How the scripts ended, as a result. These defaults stay on disk if the runner itself is killed.
    status: str = "fail"
    reason: str = "The run has not finished."
    # Null unless the last script ended by itself.
    exit_status: int | None = None
    # Null unless a criterion asked for it.
    left_running: list[str] | None = None

    def save(self, folder: Path) -> None:
        write_json(folder / RECORD, self)

    @classmethod
    def load(cls, folder: Path | None) -> "RunRecord | None":
        if folder is None or not (path := folder / RECORD).exists():
            return None
        return read_json(path, cls, "is damaged", "Run the case again.")


def read_json(path: Path, kind: type[Stored], problem: str, next_step: str) -> Stored:
    try:
        stored = msgspec.json.decode(read_text(path), type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FileError(path, None, f"{problem}: {error}. {next_step}") from error
    if stored.schema_version > SCHEMA_VERSION:
        raise FileError(path, None, "was written by a newer lbs. Upgrade to read it.")
    return stored


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(msgspec.to_builtins(value), ensure_ascii=False, indent=2) + "\n")

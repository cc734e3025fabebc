"""A guard session: the logs of a run that has begun, and where each of them ended then."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from lbs.errors import FileError
from lbs.files import write_text
from lbs.qa.late_logs import await_late_logs
from lbs.qa.records import read_json
from lbs.qa.runs import REPORTS, folder_name, write_json
from lbs.results import SCHEMA_VERSION, Checkpoint, Source
from lbs.scanning.checkpoints import take_checkpoints
from lbs.scanning.options import ScanOptions
from lbs.scanning.spans import Boundary, Span
from lbs.times import local, now, utc
from lbs.workspace.project import Workspace

SESSIONS = REPORTS / "log-guards"
IN_RUN = "lbs-start.json"
_STOPPED = ".stopped"


class Session(msgspec.Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    source: Literal["log-guard-session"] = "log-guard-session"
    run_id: str
    started_at: str
    started_at_local: str
    backend_log: str = ""
    case_id: str = ""
    case_skill: str = ""
    logs: dict[Source, list[str]] = {}
    log_names: dict[str, str] = {}
    auto_log: bool = True
    # Null in a session of another tool, which knows only its start time.
    checkpoints: list[Checkpoint] | None = msgspec.field(default=None, name="marks")
    # Set by `test result`, so that a later report leaves out what later runs wrote.
    finished_at_local: str | None = None
    end_checkpoints: list[Checkpoint] | None = msgspec.field(default=None, name="end_marks")

    @property
    def span(self) -> Span:
        start = Boundary(self.started_at_local, self.checkpoints)
        return Span(start, Boundary(self.finished_at_local, self.end_checkpoints))

    @classmethod
    def start(cls, workspace: Workspace, options: ScanOptions, run_id: str) -> "Session":
        started, checkpoints = now(), take_checkpoints(workspace, options)
        logs = {source: [os.path.abspath(name) for name in names] for source, names in options.logs.items()}
        backend = logs.get("backend") or [
            checkpoint.path
            for checkpoint in checkpoints
            if checkpoint.source == "backend" and checkpoint.live
        ]
        return cls(
            run_id=run_id,
            started_at=utc(started),
            started_at_local=local(started),
            backend_log=backend[0] if backend else "",
            case_id=options.case.id if options.case else "",
            case_skill=options.case.skill if options.case else "",
            logs=logs,
            log_names=dict(options.log_names),
            auto_log=options.auto_log,
            checkpoints=checkpoints,
        )

    @staticmethod
    def path(folder: Path, run_id: str) -> Path:
        return folder / f"{folder_name(run_id, 'run id')}.json"

    def save(self, folder: Path) -> Path:
        write_json(path := self.path(folder, self.run_id), self)
        path.with_suffix(_STOPPED).unlink(missing_ok=True)
        return path

    @classmethod
    def still_open(cls, path: Path) -> "Session | None":
        """Returns the session in this file, unless it was stopped or is damaged."""
        with suppress(FileError):
            if not path.with_suffix(_STOPPED).exists():
                return cls.load(path)
        return None

    @staticmethod
    def note_stopped(path: Path) -> None:
        """Writes a separate file, because the session may be another tool's, or read-only."""
        with suppress(FileError):
            write_text(path.with_suffix(_STOPPED), f"{local(now())}\n")

    def covers(self, other: "Session") -> bool:
        """Tells whether the other session asks for no log, name or case beyond this one's."""
        watched = {checkpoint.path for checkpoint in self.checkpoints or ()} | {self.backend_log}
        named = {name for names in self.logs.values() for name in names}
        wanted = {name for names in other.logs.values() for name in names}
        same_names = other.log_names.items() <= self.log_names.items()
        return wanted <= named | watched and same_names and other.case_id in ("", self.case_id)

    @classmethod
    def load(cls, path: Path) -> "Session":
        if not path.exists():
            raise FileError(path, None, "does not exist. Check the id, or run `lbs log guard start` first.")
        return read_json(path, cls, "is no guard session", "Start a new one.")

    @classmethod
    def of_run(cls, folder: Path | None) -> "Session | None":
        """Returns the session that `test start` left in a run's folder."""
        return cls.load(folder / IN_RUN) if folder and (folder / IN_RUN).exists() else None

    def finish(self, workspace: Workspace, folder: Path) -> None:
        options = ScanOptions(logs=self.logs, auto_log=self.auto_log)
        await_late_logs(workspace, options)
        self.finished_at_local, self.end_checkpoints = local(now()), take_checkpoints(workspace, options)
        write_json(folder / IN_RUN, self)

    def resume(self, workspace: Workspace, options: ScanOptions) -> ScanOptions:
        """Completes the options from the session. A log without a checkpoint is cut by the session's times."""
        logs = self.logs or (
            {"backend": [self.backend_log]} if self.checkpoints is None and self.backend_log else {}
        )
        case = workspace.case(self.case_id, self.case_skill or None) if self.case_id else None
        return replace(
            options.with_stored_names(self.log_names),
            logs={**logs, **options.logs},
            auto_log=options.auto_log and self.auto_log,
            case=options.case or case,
            span=self.span.filled_from(Span(end=Boundary(local(now())), losses=options.span.losses)),
        )

    def described(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in msgspec.to_builtins(self).items()
            if name not in ("logs", "log_names", "auto_log", "marks", "end_marks", "finished_at_local")
        }

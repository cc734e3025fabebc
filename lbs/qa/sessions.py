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
from lbs.qa.runs import REPORTS, folder_name, read_json, write_json
from lbs.results import SCHEMA_VERSION, Checkpoint, Source
from lbs.scanning.checkpoints import take_checkpoints
from lbs.scanning.options import ScanOptions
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
    auto_log: bool = True
    # Null in a session of LangBot's own lbs, which knows only its start time.
    marks: list[Checkpoint] | None = None
    # Set by `test result`, so that a later report leaves out what later runs wrote.
    finished_at_local: str | None = None
    end_marks: list[Checkpoint] | None = None

    @classmethod
    def start(cls, workspace: Workspace, request: ScanOptions, run_id: str) -> "Session":
        started, marks = now(), take_checkpoints(workspace, request)
        logs = {source: [os.path.abspath(name) for name in names] for source, names in request.logs.items()}
        backend = logs.get("backend") or [
            mark.path for mark in marks if mark.source == "backend" and mark.live
        ]
        return cls(
            run_id=run_id,
            started_at=utc(started),
            started_at_local=local(started),
            backend_log=backend[0] if backend else "",
            case_id=request.case.id if request.case else "",
            case_skill=request.case.skill if request.case else "",
            logs=logs,
            auto_log=request.auto_log,
            marks=marks,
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
        """The session in this file, unless it was stopped or is damaged."""
        with suppress(FileError):
            if not path.with_suffix(_STOPPED).exists():
                return cls.load(path)
        return None

    @staticmethod
    def note_stopped(path: Path) -> None:
        """In a file of its own, because the session may be another tool's, or read-only."""
        with suppress(FileError):
            write_text(path.with_suffix(_STOPPED), f"{local(now())}\n")

    def covers(self, other: "Session") -> bool:
        """Whether the other session asks for no log and no case beyond this one's."""
        marked = {mark.path for mark in self.marks or ()} | {self.backend_log}
        named = {name for names in self.logs.values() for name in names}
        wanted = {name for names in other.logs.values() for name in names}
        return wanted <= named | marked and other.case_id in ("", self.case_id)

    @classmethod
    def load(cls, path: Path) -> "Session":
        if not path.exists():
            raise FileError(path, None, "does not exist. Check the id, or run `lbs log guard start` first.")
        return read_json(path, cls, "is no guard session", "Start a new one.")

    @classmethod
    def of_run(cls, folder: Path | None) -> "Session | None":
        """The session that `test start` left in a run's folder."""
        return cls.load(folder / IN_RUN) if folder and (folder / IN_RUN).exists() else None

    def finish(self, workspace: Workspace, folder: Path) -> None:
        request = ScanOptions(logs=self.logs, auto_log=self.auto_log)
        await_late_logs(workspace, request)
        self.finished_at_local, self.end_marks = local(now()), take_checkpoints(workspace, request)
        write_json(folder / IN_RUN, self)

    def resume(self, workspace: Workspace, request: ScanOptions) -> ScanOptions:
        """A log that is named only now has no mark, so the session's times cut it."""
        logs = self.logs or (
            {"backend": [self.backend_log]} if self.marks is None and self.backend_log else {}
        )
        case = workspace.case(self.case_id, self.case_skill or None) if self.case_id else None
        return replace(
            request,
            logs={**logs, **request.logs},
            auto_log=request.auto_log and self.auto_log,
            case=request.case or case,
            marks=self.marks,
            started_at=self.started_at_local,
            end_marks=self.end_marks,
            finished_at=self.finished_at_local or local(now()),
        )

    def described(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in msgspec.to_builtins(self).items()
            if name not in ("logs", "auto_log", "marks", "end_marks", "finished_at_local")
        }

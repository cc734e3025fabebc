"""What `log run` knew of its logs, kept in the evidence folder so that a later report agrees."""

import os
from dataclasses import replace
from pathlib import Path

import msgspec

from lbs.qa.runs import ReadingFlags, read_json, write_json
from lbs.results import SCHEMA_VERSION, Checkpoint, Source
from lbs.scanning.options import ScanOptions
from lbs.secrets.redactor import Redactor
from lbs.workspace.run_folder import CAPTURE


class CaptureRecord(msgspec.Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    # The logs that were named beside the captured output.
    logs: dict[Source, list[str]] = {}
    marks: list[Checkpoint] = []
    end_marks: list[Checkpoint] = []
    losses: list[str] = []
    flags: ReadingFlags = msgspec.field(default_factory=ReadingFlags)
    failure_patterns: list[str] = []
    expected_failures: list[str] = []

    @classmethod
    def load(cls, folder: Path | None) -> "CaptureRecord | None":
        if folder is None or not (folder / CAPTURE).exists():
            return None
        return read_json(folder / CAPTURE, cls, "is damaged", "Run the command again in a new folder.")

    def add(self, request: ScanOptions, end_marks: list[Checkpoint], redactor: Redactor) -> None:
        """A folder keeps the output of earlier commands, and so it keeps their losses and first marks too."""
        for source, names in request.logs.items():
            self.logs[source] = list(
                dict.fromkeys([*self.logs.get(source, ()), *map(os.path.abspath, names)])
            )
        marked = {mark.path for mark in self.marks}
        self.marks += [mark for mark in request.marks or () if mark.path not in marked]
        self.end_marks = list({mark.path: mark for mark in (*self.end_marks, *end_marks)}.values())
        self.losses += map(redactor.text, request.losses)
        self.flags = ReadingFlags.of(request)
        self.failure_patterns = list(map(redactor.text, request.failure_patterns))
        self.expected_failures = list(map(redactor.text, request.expected_failures))

    def save(self, folder: Path) -> None:
        write_json(folder / CAPTURE, self)

    def applied(self, request: ScanOptions) -> ScanOptions:
        request = replace(
            self.flags.applied(request),
            failure_patterns=[*request.failure_patterns, *self.failure_patterns],
            expected_failures=[*request.expected_failures, *self.expected_failures],
        )
        if request.logs or not request.auto_log:
            return request
        # `log run` reads no log that it was not given.
        return replace(request, logs=self.logs, auto_log=False, marks=self.marks, end_marks=self.end_marks)

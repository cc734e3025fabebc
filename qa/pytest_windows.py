"""Cuts the logs of a pytest session into windows that touch, and judges each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep  # A test may patch time.sleep.

from lbs.config import load_config
from lbs.errors import LbsError
from lbs.ingest.discovery import expand
from lbs.marks import remember
from lbs.qa.browser_log import BrowserLog
from lbs.request import Request
from lbs.schemas import STRICT_EXIT, Source
from lbs.secrecy import Scrubber
from lbs.workspace import Workspace

_REPORT_WIDTH = 120


class Windows:
    def __init__(self, folder: Path, logs: Mapping[Source, Sequence[str]], settle: str) -> None:
        if not re.fullmatch(r"\d*\.?\d+", str(settle)):
            raise LbsError("lbs_settle must be a number of seconds, such as 0.5.")
        self.browser = BrowserLog()
        self._settle = float(settle)
        self._root = Workspace.around(folder).root
        self._logs = logs
        # A fixture may start the server, so a log is missed only once it has been seen, or at the end.
        self._seen: set[str] = set()
        self._checked = False
        self._records = 0
        self._warnings: set[str] = set()
        load_config(self._root)
        self._marks = remember(Workspace(self._root), self._request(last=False))

    def check(self, expected: list[str], *, settle: bool, last: bool) -> str | None:
        """The report on what was logged since the last check, unless that passes."""
        if not self._logs and not self.browser.active:
            return None
        if settle:
            sleep(self._settle)
        self._checked = True
        workspace = Workspace(self._root)
        try:
            return self._judge(workspace, replace(self._request(last), expected_failures=expected), last)
        except LbsError as error:
            return Scrubber(workspace.env).text(f"lbs cannot check the logs. {error}")

    def summary(self) -> str | None:
        if not self._checked:
            return None
        if self._logs and not self._records:
            return "lbs: nothing was logged while the tests ran. Is this the log of the server under test?"
        return f"lbs: log records checked: {self._records:,}. Warnings: {len(self._warnings):,}."

    def _request(self, last: bool) -> Request:
        for source, names in self._logs.items():
            self._seen.update(name for name in names if last or expand(source, name, None, Path()))
        logs = {
            source: [name for name in names if name in self._seen] for source, names in self._logs.items()
        }
        return Request(logs=logs, auto_log=False, captured=True)

    def _judge(self, workspace: Workspace, request: Request, last: bool) -> str | None:
        events = self.browser.take()
        # Marked before the scan: a line that comes during it may be read twice, but is never missed.
        marks, self._marks = self._marks, remember(workspace, request)
        if marks == self._marks and not events and not last:
            return None
        from lbs.pipeline import run_guard
        from lbs.report import terminal

        # The events are not yet redacted, so they stay on disk no longer than the scan.
        with TemporaryDirectory(prefix="lbs-page-") as scratch:
            logs = dict(request.logs)
            for source, lines in events.items():
                path = Path(scratch, f"{source}.log")
                path.write_text("".join(lines), "utf-8-sig", errors="replace")
                logs[source] = [*logs.get(source, ()), str(path)]
            if not any(logs.values()):
                return None
            guard = run_guard(workspace, replace(request, logs=logs, marks=marks))
        self._records += sum(source.record_count or 0 for source in guard.sources)
        self._warnings.update(each.fingerprint for each in guard.incidents if each.severity == "warning")
        if not STRICT_EXIT[guard.status]:
            return None
        return terminal.render(guard, colour=False, width=_REPORT_WIDTH)

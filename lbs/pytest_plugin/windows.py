"""Cuts the logs of a pytest session into consecutive windows, and judges each."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep  # A test may patch time.sleep.

from lbs.capture.quiet import wait_for_quiet
from lbs.errors import LbsError
from lbs.ingest.discovery import expand
from lbs.pytest_plugin.browser_log import BrowserLog
from lbs.results import STRICT_EXIT, Checkpoint, ScanReport, Source
from lbs.scanning.checkpoints import forgive_emptied, merged, take_checkpoints
from lbs.scanning.options import ScanOptions
from lbs.scanning.spans import Span
from lbs.workspace.project import Workspace

Logs = Mapping[Source, Sequence[str]]
_REPORT_WIDTH = 120


class Windows:
    """Each `check` method gives the report on its window, or None if that passes."""

    def __init__(self, folder: Path, settle: str) -> None:
        if not re.fullmatch(r"\d*\.?\d+", str(settle)):
            raise LbsError("lbs_settle must be a number of seconds, such as 0.5.")
        self.browser = BrowserLog()
        self._settle = float(settle)
        self._workspace = Workspace.around(folder)
        self._quiet_seconds = self._workspace.config.quiet_seconds
        self._logs: Logs = {}
        self._log_names: dict[str, str] = {}
        # A fixture may start the server, so a log is missed only once it has been seen, or at the end.
        self._seen: set[str] = set()
        self._checkpoints: list[Checkpoint] = []
        self._records = self._backend_records = 0
        self._warnings: set[str] = set()

    def watch(self, logs: Logs, log_names: Mapping[str, str]) -> None:
        """Opens the first window of each log that is new."""
        new = self._unknown(logs)
        self._logs, self._log_names = logs, dict(log_names)
        if new:
            self._checkpoints = merged(self._checkpoints, self._take_checkpoints(new))

    def check_start_up(self) -> str | None:
        return self._reported(self._scan_start_up)

    def check(self, expected: list[str], *, settle: bool) -> str | None:
        if not self._logs and not self.browser.active:
            return None
        if settle:
            sleep(self._settle)
        return self._reported(lambda: self._scan_test(expected))

    def check_end(self) -> str | None:
        def scan() -> ScanReport | None:
            if self._logs:
                wait_for_quiet(self._take_checkpoints, self._quiet_seconds)
            return self._scan_end()

        return self._reported(scan)

    @property
    def backend_was_silent(self) -> bool:
        return "backend" in self._logs and not self._backend_records

    def summary(self) -> str | None:
        if not self._records:
            return None
        return f"lbs: log records checked: {self._records:,}. Warnings: {len(self._warnings):,}."

    def _scan_start_up(self) -> ScanReport | None:
        self._forgive_emptied()
        return self._scan_next(self._options())

    def _scan_test(self, expected: list[str]) -> ScanReport | None:
        return self._scan_next(replace(self._options(), expected_failures=expected))

    def _scan_end(self) -> ScanReport | None:
        return self._scan_next(replace(self._options(), logs=self._logs), always=True)

    def _scan_next(self, options: ScanOptions, always: bool = False) -> ScanReport | None:
        events = self.browser.take()
        # The span has no end, so a line that comes during the scan may be read twice, but is never missed.
        span, self._checkpoints = (
            Span.of_checkpoints(self._checkpoints),
            take_checkpoints(self._workspace.reloaded(), options),
        )
        if not events and not (
            any(options.logs.values()) and (always or span.start.checkpoints != self._checkpoints)
        ):
            return None
        with as_logs(events) as pages:
            return self._scan(replace(options, logs=merge_logs(options.logs, pages), span=span))

    def _scan(self, options: ScanOptions) -> ScanReport:
        from lbs.scanning.engine import run_scan

        guard = run_scan(self._workspace.reloaded(), options)
        for source in guard.sources:
            self._records += source.record_count or 0
            self._backend_records += (source.record_count or 0) * (source.source == "backend")
        self._warnings.update(each.fingerprint for each in guard.incidents if each.severity == "warning")
        return guard

    def _reported(self, scan: Callable[[], ScanReport | None]) -> str | None:
        try:
            guard = scan()
        except LbsError as error:
            return self._workspace.reloaded().safe_message(f"lbs cannot check the logs. {error}")
        if not guard or not STRICT_EXIT[guard.status]:
            return None
        from lbs.report import render_terminal

        return render_terminal(guard, colour=False, width=_REPORT_WIDTH)

    def _options(self, logs: Logs | None = None) -> ScanOptions:
        logs = logs or self._logs
        for source, names in logs.items():
            self._seen.update(name for name in names if expand(source, name, None, Path()))
        seen = {source: [name for name in names if name in self._seen] for source, names in logs.items()}
        # One test may leave the log silent. `backend_was_silent` answers for the whole session.
        return ScanOptions(logs=seen, log_names=self._log_names, auto_log=False, captured=True)

    def _take_checkpoints(self, logs: Logs | None = None) -> list[Checkpoint]:
        return take_checkpoints(self._workspace.reloaded(), self._options(logs))

    def _forgive_emptied(self) -> None:
        """A server may begin its log anew when it starts, and a conftest.py may delete the old one."""
        self._seen.clear()
        self._checkpoints = forgive_emptied(self._workspace.reloaded(), self._options(), self._checkpoints)

    def _unknown(self, logs: Logs) -> Logs:
        new = {
            source: [name for name in names if name not in self._logs.get(source, ())]
            for source, names in logs.items()
        }
        return {source: names for source, names in new.items() if names}


def merge_logs(first: Logs, second: Logs) -> Logs:
    return {source: [*first.get(source, ()), *second.get(source, ())] for source in {**first, **second}}


@contextmanager
def as_logs(events: Mapping[Source, list[str]]) -> Iterator[Logs]:
    """A page's events are not yet redacted, so they stay on disk no longer than the scan."""
    with TemporaryDirectory(prefix="lbs-page-") as scratch:
        paths = {source: Path(scratch, f"{source}.log") for source in events}
        for source, path in paths.items():
            path.write_text("".join(events[source]), "utf-8-sig", errors="replace")
        yield {source: [str(path)] for source, path in paths.items()}

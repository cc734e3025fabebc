"""The public Python API. docs/python.md describes it."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl

from lbs import report
from lbs.errors import LbsError
from lbs.results import SOURCES, ScanReport
from lbs.scanning.engine import record_blocks, run_scan
from lbs.scanning.options import ScanOptions
from lbs.scanning.run_options import with_run_window
from lbs.tables import TIME
from lbs.workspace.project import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

AnyPath = str | PathLike[str]
Paths = AnyPath | Iterable[AnyPath] | None
NamedPaths = Mapping[str, Paths] | None
Time = str | datetime | None
Texts = str | Iterable[str] | None

_EXCERPT = {"source": pl.String(), "path": pl.String(), "line": pl.Int64(), "text": pl.String()}
_EXCERPTS = pl.List(pl.Struct(_EXCERPT))
_INCIDENTS: dict[str, Any] = {
    **dict.fromkeys(("fingerprint", "severity", "title"), pl.String),
    "kinds": pl.List(pl.String),
    "count": pl.Int64,
    **dict.fromkeys(("exception_type", "root_cause", "location", "first_seen", "last_seen"), pl.String),
    "troubleshooting": pl.List(pl.String),
    "samples": pl.List(pl.Struct({**_EXCERPT, "before": _EXCERPTS, "related": _EXCERPTS})),
    "excused_by": pl.String,
    "services": pl.List(pl.String),
    "chain": pl.List(pl.Struct({**_EXCERPT, "service": pl.String()})),
    "broke": pl.List(pl.Struct({"service": pl.String(), "what": pl.String(), "count": pl.Int64()})),
    "tests": pl.List(pl.String),
    **dict.fromkeys(("blame", "rerun"), pl.String),
}
_TESTS: dict[str, Any] = {
    **dict.fromkeys(("title", "file", "project", "result", "verdict"), pl.String),
    "incidents": pl.List(pl.String),
    "selector": pl.String,
    "seconds": pl.Float64,
}
_FINDINGS: dict[str, Any] = {
    **dict.fromkeys(("source", "path", "severity", "kind", "pattern"), pl.String),
    "line": pl.Int64,
    **dict.fromkeys(("excerpt", "troubleshooting_id", "troubleshooting_title"), pl.String),
    "related_to_case": pl.Boolean,
    "incident": pl.String,
    "count": pl.Int64,
}
_DIFFERENCES: dict[str, Any] = {
    **dict.fromkeys(("kind", "template", "value", "service", "level"), pl.String),
    **dict.fromkeys(("count", "usual_min", "usual_max", "passing_runs"), pl.Int64),
    **_EXCERPT,
    "from_run": pl.String,
}


class ScanResult:
    """What `scan` found."""

    def __init__(self, guard: ScanReport) -> None:
        self._guard = guard

    @property
    def status(self) -> str:
        """One of pass, warning, inconclusive, env_issue, fail and not_run."""
        return self._guard.status

    @property
    def incidents(self) -> pl.DataFrame:
        """One row per incident, worst first."""
        frame = pl.DataFrame(msgspec.to_builtins(self._guard.incidents), _INCIDENTS)
        return frame.with_columns(pl.col("first_seen", "last_seen").str.to_datetime("%+").cast(TIME))

    @property
    def findings(self) -> pl.DataFrame:
        """One row per incident and rule or pattern."""
        return pl.DataFrame(msgspec.to_builtins(self._guard.findings), _FINDINGS)

    @property
    def tests(self) -> pl.DataFrame:
        """One row per test of the runner's `results`, with the runner's result and the logs' verdict."""
        return pl.DataFrame(msgspec.to_builtins(self._guard.tests), _TESTS)

    def to_json(self) -> str:
        return report.render(self._guard, "json")

    def to_markdown(self) -> str:
        return report.render(self._guard, "markdown")

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def __repr__(self) -> str:
        return f"<ScanResult {self.status}, {len(self._guard.incidents)} incidents>"


def read_logs(
    *,
    backend: Paths = None,
    frontend: Paths = None,
    console: Paths = None,
    network: Paths = None,
    logs: NamedPaths = None,
    since: Time = None,
    until: Time = None,
    tail_lines: int | None = None,
    tz: str | None = None,
    encoding: str | None = None,
    root: AnyPath | None = None,
    rules: Paths = None,
) -> "pa.Table":
    """Returns the logs' records, redacted and with tracebacks folded. Raises LbsError on bad input."""
    from lbs.scanning.export import to_table

    options = _options(
        (backend, frontend, console, network),
        logs,
        since,
        until,
        rules,
        tail_lines=tail_lines,
        tz=tz,
        encoding=encoding,
    )
    return to_table(record_blocks(_workspace(root), options))


def scan(
    *,
    backend: Paths = None,
    frontend: Paths = None,
    console: Paths = None,
    network: Paths = None,
    logs: NamedPaths = None,
    since: Time = None,
    until: Time = None,
    tail_lines: int | None = None,
    tz: str | None = None,
    encoding: str | None = None,
    root: AnyPath | None = None,
    rules: Paths = None,
    case: str | None = None,
    results: Paths = None,
    success_patterns: Texts = None,
    failure_patterns: Texts = None,
    expected_failures: Texts = None,
) -> ScanResult:
    """Says whether the logs hold a fault, as `lbs log scan` does."""
    workspace = _workspace(root)
    options = _options(
        (backend, frontend, console, network),
        logs,
        since,
        until,
        rules,
        tail_lines=tail_lines,
        tz=tz,
        encoding=encoding,
        case=workspace.case(case) if case else None,
        results=_listed(results),
        success_patterns=_listed(success_patterns),
        failure_patterns=_listed(failure_patterns),
        expected_failures=_listed(expected_failures),
    )
    return ScanResult(run_scan(workspace, options))


def diff_logs(
    good: Paths,
    bad: AnyPath,
    *,
    tz: str | None = None,
    encoding: str | None = None,
    root: AnyPath | None = None,
    rules: Paths = None,
) -> pl.DataFrame:
    """Returns what differs in a run's log or folder from those of passing runs, as `lbs log diff` does."""
    from lbs.scanning import log_diff

    options = ScanOptions(tz=tz, encoding=encoding, rules=_listed(rules))
    found = log_diff.diff_logs(_workspace(root), _listed(good), fspath(bad), options)
    return pl.DataFrame(msgspec.to_builtins(found.differences), _DIFFERENCES)


def _workspace(root: AnyPath | None) -> Workspace:
    return Workspace.open(None if root is None else Path(root))


def _options(
    by_source: tuple[Paths, ...], by_name: NamedPaths, since: Time, until: Time, rules: Paths, **others: Any
) -> ScanOptions:
    since, until = (time.isoformat() if isinstance(time, datetime) else time for time in (since, until))
    if not isinstance(by_name, Mapping | None):
        raise LbsError('`logs` maps names to paths, as in {"api": "server.log"}. Give others as `backend`.')
    logs = {source: _listed(paths) for source, paths in zip(SOURCES, by_source, strict=True)}
    # A service without a path is refused, since it would go unguarded.
    named = [(name, path) for name, paths in (by_name or {}).items() for path in _listed(paths) or [""]]
    options = ScanOptions(logs=logs, since=since, until=until, rules=_listed(rules), **others)
    return with_run_window(options.with_logs(named))


def _listed(values: Paths) -> list[str]:
    return [fspath(values)] if isinstance(values, str | PathLike) else [fspath(each) for each in values or ()]

"""Chains the stages."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl
from lbs.classify.findings import doubt, find, status
from lbs.classify.incidents import fingerprint, to_events, to_incidents
from lbs.classify.origins import listening_ports, spare_other_origins
from lbs.errors import LbsError
from lbs.ingest.files import read_lines
from lbs.normalize.records import to_records
from lbs.normalize.times import cut
from lbs.window import resolve


def scan(
    logs: list[tuple[str, Path]], since: str | None, until: str | None, tz: str | None, expected: list[str]
) -> dict[str, Any]:
    findings: list[dict[str, Any]] = []
    incidents: list[dict[str, Any]] = []
    reasons: list[str] = []
    read: dict[str, int] = {}
    backend_ports: list[str] = []
    hits: list[pl.DataFrame] = []
    try:
        start, end, zone = resolve(since, until, tz)
    except LbsError as error:
        findings.append(_bad_input("invalid_log_scan_option", "backend", "log-scan-options", error))
        start, end, zone = None, None, "UTC"
    for source, path in logs:
        try:
            lines = read_lines(path)
        except LbsError as error:
            findings.append(_bad_input("missing_log_file", source, str(path), error))
            continue
        records = to_records(lines, zone, datetime.fromtimestamp(path.stat().st_mtime, UTC))
        if reason := doubt(records):
            reasons.append(f"{path}: {reason}")
        if source == "backend":
            backend_ports += listening_ports(records)
        inside = cut(records, start, end)
        # Unstamped records that a window merely failed to exclude prove no activity in it.
        dated = (start or end) and records["timestamp"].count()
        read[source] = read.get(source, 0) + (inside["timestamp"].count() if dated else inside.height)
        hits.append(find(inside, expected).with_columns(source=pl.lit(source), path=pl.lit(str(path))))
    if hits:
        events = to_events(fingerprint(spare_other_origins(pl.concat(hits), backend_ports)))
        findings += events.select(
            "source", "path", "severity", "kind", "line", "excerpt", "incident"
        ).to_dicts()
        incidents = to_incidents(events).to_dicts()
    if read and (read.get("backend") == 0 or not any(read.values())):
        reasons.append("The backend log, or every log, has no record in the window.")
    severities = {finding["severity"] for finding in findings}
    return {
        "schema_version": 1,
        "status": status(severities, sources=len(logs), doubted=bool(reasons)),
        "reasons": reasons,
        "incidents": incidents,
        "findings": findings,
    }


def _bad_input(kind: str, source: str, path: str, error: LbsError) -> dict[str, Any]:
    return {"source": source, "path": path, "severity": "missing_input", "kind": kind, "excerpt": str(error)}

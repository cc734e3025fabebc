"""Chains the stages."""

from pathlib import Path
from typing import Any

from lbs.classify.findings import doubt, find, status
from lbs.errors import LbsError
from lbs.ingest.files import read_lines
from lbs.normalize.records import to_records


def scan(logs: list[tuple[str, Path]]) -> dict[str, Any]:
    findings: list[dict[str, Any]] = []
    reasons: list[str] = []
    read: dict[str, int] = {}
    for source, path in logs:
        place = {"source": source, "path": str(path)}
        try:
            records = to_records(read_lines(path))
        except LbsError as error:
            findings.append(
                place | {"kind": "missing_log_file", "severity": "missing_input", "excerpt": str(error)}
            )
            continue
        read[source] = read.get(source, 0) + records.height
        findings += [place | row for row in find(records).to_dicts()]
        if reason := doubt(records):
            reasons.append(f"{path}: {reason}")
    if read and (read.get("backend") == 0 or not any(read.values())):
        reasons.append("The backend log, or every log, is empty.")
    severities = {finding["severity"] for finding in findings}
    return {
        "schema_version": 1,
        "status": status(severities, sources=len(logs), doubted=bool(reasons)),
        "reasons": reasons,
        "findings": findings,
    }

"""A small run of a test runner: its results as CTRF, and the backend's log."""

import json
from datetime import UTC, datetime
from pathlib import Path

from support.past_runs import fault, write_log


def write_tested_run(tests, faults, day=1):
    """`tests` are (title, minute, status), each ten seconds long. `faults` gives each fault's minute.

    Returns the flags that scan the run.
    """

    def at(minute, second=0):
        return int(datetime(2026, 3, day, 10, minute, second, tzinfo=UTC).timestamp() * 1000)

    listed = [
        {"name": title, "status": status, "filePath": "shop.spec.ts"}
        | {"start": at(minute), "stop": at(minute, 10), "duration": 10_000}
        for title, minute, status in tests
    ]
    summary = {"tests": len(listed), "start": at(0), "stop": at(55)}
    results = {"tool": {"name": "playwright"}, "summary": summary, "tests": listed}
    Path("results.json").write_text(json.dumps({"reportFormat": "CTRF", "results": results}))
    log = write_log("backend.log", day=day)
    start, end = log.read_text().splitlines(keepends=True)
    middle = "".join(fault(name, f"10:{minute:02}:05", day) for name, minute in faults.items())
    log.write_text(start.replace("10:00:00", "10:00:30") + middle + end)
    return "--tz", "UTC", "--results", "results.json", "--backend-log", "backend.log"

"""Times a scan with the results and traces of 2,000 tests beside the plain scan of the same 100 MB.

Run it with .venv/bin/python on an idle Linux machine. It exits 1 if the scan needs more than 500 MB.
"""

import json
import sys
import tempfile
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import inputs
from timing import LBS, Table, check, checked, run

TESTS = 2_000
REQUESTS_OF_A_TEST = 30
# Every so many tests, a page throws.
FAULT_EVERY = 50
MAX_MEGABYTES = 500


def write_trace(path: Path, number: int, start: datetime) -> None:
    """Like Playwright's: mostly snapshots, and an entry with its headers for each request."""
    events = [
        {
            "type": "context-options",
            "origin": "library",
            "wallTime": start.timestamp() * 1000,
            "monotonicTime": 0,
        }
    ]
    events += [{"type": "frame-snapshot", "snapshot": {"html": ["DIV", {}, "tea " * 500]}}] * 40
    if number % FAULT_EVERY == 0:
        error = {
            "name": "RangeError",
            "message": "too long",
            "stack": "RangeError: too long\n    at http://localhost/a:1:2",
        }
        events.append(
            {"type": "event", "time": 100, "method": "pageError", "params": {"error": {"error": error}}}
        )
    usual = [{"name": f"header-{each}", "value": "a usual value " * 4} for each in range(12)]
    requests = [
        {
            "type": "resource-snapshot",
            "snapshot": {
                "startedDateTime": start.isoformat(),
                "time": 20,
                "request": {"method": "GET", "url": f"http://localhost/items/{each}", "headers": usual},
                "response": {
                    "status": 200,
                    "headers": [{"name": "x-request-id", "value": f"r{number}-{each}"}],
                },
            },
        }
        for each in range(REQUESTS_OF_A_TEST)
    ]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, lines in (("0-trace.trace", events), ("0-trace.network", requests)):
            archive.writestr(name, "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))


def write_results(folder: Path) -> Path:
    """Four tests run at any time, over the whole of the log."""
    first, step, specs = inputs.START.astimezone(), inputs.SPAN / TESTS, []
    for number in range(TESTS):
        start = first + step * number
        write_trace(trace := folder / f"{number}.zip", number, start)
        attempt = {
            "status": "passed",
            "startTime": start.isoformat(),
            "duration": step * 4 // timedelta(milliseconds=1),
        }
        attempt["attachments"] = [{"name": "trace", "contentType": "application/zip", "path": str(trace)}]
        test = {"status": "expected", "expectedStatus": "passed", "results": [attempt]}
        specs.append({"title": f"test {number}", "file": "shop.spec.js", "line": number + 1, "tests": [test]})
    stats = {"startTime": first.isoformat(), "duration": inputs.SPAN / timedelta(milliseconds=1)}
    report = {
        "config": {},
        "suites": [{"title": "shop.spec.js", "specs": specs}],
        "errors": [],
        "stats": stats,
    }
    (path := folder / "results.json").write_text(json.dumps(report))
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = inputs.write_workspace(Path(folder, "workspace"), patterns=100)
        log = Path(folder, f"langbot-{inputs.START:%Y-%m-%d}.log")
        faults = dict(inputs.write_invented(log, 100_000_000, fault_every=2000))
        scan = [*LBS, "--root", root, "log", "scan", "--backend-log", log, "--json"]
        plain = checked(run(*scan), faults)
        blamed = run(*scan, "--results", write_results(Path(folder)))
        checked(blamed, faults | {"RangeError": TESTS // FAULT_EVERY})
        verdicts = [each["verdict"] for each in json.loads(blamed.output)["tests"]]
        check((len(verdicts), verdicts.count("fail")) == (TESTS, TESTS // FAULT_EVERY), "the tests' verdicts")
    table = Table()
    table.ratio(f"{TESTS:,} tests with traces, 100 MB", blamed, "the plain scan", plain, memory=MAX_MEGABYTES)
    sys.exit(table.missed)


if __name__ == "__main__":
    main()

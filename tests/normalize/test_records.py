import json
from datetime import UTC, datetime

import pytest
from support.logs import TRACEBACK, entry, failing, kinds, scanned, write

from lbs import read_logs

CHINESE = entry("启动") + entry("失败\n" + TRACEBACK.rstrip(), "ERROR")


@pytest.mark.parametrize(
    "wrap",
    [
        lambda line: f"web-1  | 2026-03-01T02:00:00.123456789Z {line}",
        lambda line: f"[pod/web-7d9/app] {line}",
        lambda line: f"0|web  | 2026-03-01T10:00:00: {line}",
        lambda line: f"Mar 01 10:00:00 host web[81]: {line}",
        lambda line: f"2026-03-01 10:00:00 {line}",
        lambda line: json.dumps(
            {"log": line + "\n", "stream": "stderr", "time": "2026-03-01T02:00:00Z"}, separators=",:"
        ),
    ],
)
def test_a_prefix_hides_no_traceback(wrap):
    [incident] = failing(scanned("".join(wrap(line) + "\n" for line in CHINESE.splitlines())))
    assert (incident["root_cause"], incident["location"]) == ("KeyError: 'basket'", "/app/shop.py:7 in pay")


@pytest.mark.parametrize(
    "line",
    [
        json.dumps({"ts": 1772330400.5, "severity": "ERROR", "msg": "no", "exc_info": TRACEBACK, "user": 7}),
        f"time=2026-03-01T02:00:00.5Z level=error msg=no user=7 exception={json.dumps(TRACEBACK)}",
    ],
)
def test_a_structured_line_gives_the_same_columns(line):
    [record] = read_logs(backend=write("a.log", line)).to_pylist()
    assert (record["level"], record["exception_type"], list(json.loads(record["fields"]))) == (
        "error",
        "KeyError",
        ["user"],
    )
    assert record["timestamp"] == datetime(2026, 3, 1, 2, 0, 0, 500000, UTC)


def test_json_nested_past_any_parser_is_still_searched():
    line = (
        '{"level": "info", "a": '
        + "[" * 100_000
        + '"Task exception was never retrieved"'
        + "]" * 100_000
        + "}"
    )
    assert "unretrieved_task_exception" in kinds(scanned(line))


def test_the_guard_reads_its_own_diagnostics(lbs):
    done = lbs("log", "scan", "--backend-log", write("a.log", CHINESE), "-v", "--log-format", "json")
    result = scanned(done.stderr)
    assert (result["status"], list(result["sources"][0]["levels"])) == ("pass", ["info"])

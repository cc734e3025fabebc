import json
import re
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.logs import TRACEBACK, entry, events, invented, scanned, write

from lbs import LbsError, read_logs, scan
from lbs.classify.prefilter import Prefilter
from lbs.report import render

pytestmark = pytest.mark.slow

seeded = settings(
    max_examples=12, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
PIECES = [
    *(entry("up"), entry("Processing request from p_1 (0): hi"), entry("Conversation(0) Response: hi")),
    *(entry("pay failed:", "ERROR"), entry("late", "WARNING"), entry("Action a call timed out", "DEBUG")),
    *(TRACEBACK, TRACEBACK.partition("\n")[2], "ValueError: bare\n", "plain words\n", "\n", "    indented\n"),
    "\nThe above exception was the direct cause of the following exception:\n\n",
    *("Task exception was never retrieved\nfuture: <Task>\n", "a.py:1: DeprecationWarning: old\n"),
    *(entry("127.0.0.1:1 GET /a 1.1 500 1 1"), 'INFO:     1.2.3.4:5 - "GET /a HTTP/1.1" 404 Not Found\n'),
    *(
        entry('HTTP Request: POST http://a "HTTP/1.1 429"'),
        entry('HTTP Request: POST http://a "HTTP/1.1 200"'),
    ),
    '{"level": "info", "event": "done", "path": "/a", "status": 503}\n',
    *(entry("TypeError: thrown"), entry("HTTP_PROXY=http://a:1"), entry("http_proxy=http://b:1")),
    entry(f"password={invented(12)}"),
]


@st.composite
def logs(draw):
    """Stamps are in any order."""
    pieces = draw(st.lists(st.tuples(st.sampled_from(PIECES), st.integers(0, 59)), min_size=4, max_size=14))
    return "".join(piece.replace("10:00:00", f"10:00:{second:02}") for piece, second in pieces)


windows = st.sampled_from(
    [{}, {"since": "2026-03-01 10:00:30"}, {"until": "2026-03-01 10:00:30"}, {"tail_lines": 4}]
)


def essence(result):
    result["scan"].pop("assumptions")
    return result


@seeded
@given(logs(), st.integers(40, 300), windows, st.booleans())
def test_any_block_size_gives_the_same_result(text, size, window, interleaved):
    if interleaved:
        text = "".join(
            f"a | {line}\nb | {entry(number)}" for number, line in enumerate(text.splitlines()[:12])
        )
    whole = scanned(text, success_patterns="hi", **window)
    with patch("lbs.ingest.files.BLOCK_BYTES", size):
        assert essence(scanned(text, success_patterns="hi", **window)) == essence(whole)


@seeded
@given(logs(), windows)
def test_the_shortcuts_lose_nothing_that_a_plain_reading_finds(text, window):
    with patch("lbs.frames._FEW_ROWS", 0):
        tuned = scanned(text, failure_patterns="LATE", **window)
    with (
        patch.object(Prefilter, "passes", lambda _, records: records["line"] > 0),
        patch("lbs.scanning.reader.tail_start", return_value=0),
        patch("lbs.frames._FEW_ROWS", 10**9),
    ):
        assert essence(scanned(text, failure_patterns="LATE", **window)) == essence(tuned)


@seeded
@given(logs())
def test_every_line_that_is_not_blank_is_in_exactly_one_record(text):
    records = read_logs(backend=write("a.log", text)).to_pylist()
    covered = [line for record in records for line in range(record["line"], record["end_line"] + 1)]
    assert len(covered) == len(set(covered))
    assert set(covered) >= {number for number, line in enumerate(text.split("\n"), 1) if line.strip()}


@seeded
@given(logs(), st.sampled_from(["\x1b[31m{}\x1b[0m\n", "{}\r\n", "web-1  | {}\n", "[pod/a/b] \x1b[1m{}\r\n"]))
def test_colour_crlf_and_a_prefix_change_no_verdict(text, layout):
    clean, dressed = scanned(text), scanned("".join(map(layout.format, text.splitlines())))
    assert (dressed["status"], events(dressed)) == (clean["status"], events(clean))


SECRET = invented(40, "planted")
LEAKS = [
    "sk-{}",
    "Authorization: Bearer {}",
    '{{"api_key": "{}"}}',
    "db://u:{}@h/d",
    "?token={}&a=1",
    "sk-\x1b[1m{}",
]


def outputs(path):
    result = scan(backend=path, success_patterns="up")
    texts = [render(result._guard, format) for format in ("json", "markdown", "html", "junit")]
    try:
        return result.status, "".join(texts) + str(read_logs(backend=path).to_pylist())
    except LbsError as error:
        return result.status, "".join(texts) + str(error)


@seeded
@given(logs(), st.sampled_from(LEAKS), st.data())
def test_a_planted_secret_fails_and_is_in_no_output(text, leak, data):
    place = data.draw(st.sampled_from([found.start() for found in re.finditer("\n", text)]))
    padding = data.draw(st.sampled_from([" ", "a " * 140, "a " * 1990]))
    status, output = outputs(write("a.log", text[:place] + padding + leak.format(SECRET) + text[place:]))
    assert (status, SECRET[:8] in output, SECRET[-8:] in output) == ("fail", False, False)


@seeded
@given(st.lists(st.binary(max_size=60) | st.text().map(str.encode) | st.sampled_from(PIECES).map(str.encode)))
def test_arbitrary_bytes_give_no_crash_and_no_leak(parts):
    middle = len(parts) // 2
    status, output = outputs(
        write("a.log", b"".join([*parts[:middle], f" sk-{SECRET} ".encode(), *parts[middle:]]))
    )
    assert status in ("fail", "inconclusive")
    assert SECRET[:8] not in output


@seeded
@given(
    st.recursive(
        st.none() | st.integers() | st.text(max_size=5),
        lambda inner: (
            st.lists(inner, max_size=2)
            | st.dictionaries(
                st.sampled_from(
                    ["exc_type", "frames", "exception", "level", "time", "record", "text", "type"]
                ),
                inner,
            )
        ),
    )
)
def test_json_of_any_shape_gives_no_crash(value):
    line = json.dumps({"level": "error", "exception": value, **(value if isinstance(value, dict) else {})})
    assert scanned(line)["sources"][0]["record_count"] >= 1


@pytest.mark.parametrize(
    "line", ['{{"level": "info", "logger": "sk-{}", "msg": "up"}}', "sk-{}  | INFO:app:up"]
)
def test_a_secret_in_the_name_of_a_logger_or_service_is_not_exported(line):
    [record] = read_logs(backend=write("a.log", line.format(SECRET) + "\n")).to_pylist()
    assert "[lbs-redacted:api-key]" in (record["logger"], record["service"])
    assert SECRET not in str(record)


def test_the_tail_is_the_last_lines_although_another_service_fell_silent_before():
    lines = [f"a | {entry('up')}", *(f"b | {entry(number)}" for number in range(9))]
    lines.insert(-1, f"b | {entry('it broke', 'ERROR')}")
    with patch("lbs.ingest.files.BLOCK_BYTES", 100), patch("lbs.scanning.reader.tail_start", return_value=0):
        assert scanned("".join(lines), tail_lines=2)["status"] == "fail"

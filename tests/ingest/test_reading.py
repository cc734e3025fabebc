import gzip
import json
import os
from datetime import UTC, datetime, timedelta

import pyarrow.parquet as pq
import pytest
from support.logs import TRACEBACK, entry, events, failing, guard, kinds, scanned, write
from support.paths import FIXTURES

from lbs import LbsError, read_logs, scan

CHINESE = entry("启动") + entry("失败\n" + TRACEBACK.rstrip(), "ERROR")


def times(name, text, modified=None, **options):
    path = write(name, text)
    if modified:
        os.utime(path, (datetime.fromisoformat(modified).timestamp(),) * 2)
    return [
        f"{time:%Y-%m-%d %H:%M:%S}" for time in read_logs(backend=path, **options)["timestamp"].to_pylist()
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_file_as_people_save_it_gives_the_clean_records(encoding, end):
    clean = read_logs(backend=write("a.log", CHINESE)).select(["message", "level", "timestamp"])
    saved = write("b.log", CHINESE.replace("\n", end).removesuffix(end).encode(encoding))
    assert read_logs(backend=saved).select(clean.column_names) == clean


def test_bytes_that_do_not_decode_hide_nothing_and_are_counted():
    result = scanned(CHINESE.encode("gbk"))
    assert result["status"] == "fail"
    assert "--encoding gb18030" in result["scan"]["warnings"][0]
    assert "失败" in scanned(CHINESE.encode("gbk"), encoding="cp936")["incidents"][0]["samples"][0]["text"]


@pytest.mark.parametrize(
    "content", [b"", b"\n\n", bytes(range(256)) * 9, gzip.compress(CHINESE.encode() * 99)]
)
def test_what_is_no_text_is_no_pass(content):
    assert scanned(content)["status"] == "inconclusive"


def test_a_damaged_archive_is_no_pass():
    result = guard(backend=write("a.log.gz", gzip.compress(entry("up").encode() * 99)[:-20]))
    assert (result["status"], result["sources"][0]["status"]) == ("inconclusive", "unreadable")


def test_a_rotated_set_is_read_oldest_first_and_has_one_tail():
    for name, word in [
        ("a [1] 日志.log", "new"),
        ("a [1] 日志.log.2.gz", "old"),
        ("a [1] 日志.log.1", "mid"),
    ]:
        write(name, gzip.compress(entry(word).encode()) if name.endswith("gz") else entry(word))
    assert read_logs(backend="a*")["message"].to_pylist() == ["old", "mid", "new"]
    assert read_logs(backend="a*", tail_lines=2)["message"].to_pylist() == ["mid", "new"]
    assert read_logs(backend="a [1] 日志.log")["message"].to_pylist() == ["new"]


def test_the_tail_never_cuts_a_record():
    result = scanned(CHINESE + entry("done"), tail_lines=2)
    assert (result["sources"][0]["start_line"], events(result)) == (2, 1)


def test_stdin_is_a_log(lbs):
    done = lbs("log", "scan", "--backend-log", "-", "--strict", "--json", input=TRACEBACK)
    assert (done.returncode, done.json["sources"][0]["path"]) == (1, "<stdin>")


def test_discovery_reads_each_file_that_the_window_touches(monkeypatch):
    monkeypatch.setenv("LANGBOT_REPO", "repo")
    write(
        "repo/data/logs/langbot-2026-03-01.log.1",
        entry("late\n" + TRACEBACK.rstrip(), "ERROR", "03-01 23:59:00.000"),
    )
    write("repo/data/logs/langbot-2026-03-02.log", entry("up", stamp="03-02 00:00:01.000"))
    assert (scan().status, scan(since="2026-03-01 23:58").status) == ("pass", "fail")


@pytest.mark.parametrize(
    "stamp",
    [
        *(
            "2026-03-14 10:00:05,123",
            "2026/03/14 10:00:05",
            "2026-03-14T02:00:05Z",
            "2026-03-13T21:00:05.1-05:00",
        ),
        *(
            "14/Mar/2026:10:00:05 +0800",
            "14.03.2026 10:00:05",
            "03/14/2026 10:00:05 AM",
            "14/03/2026 10:00:05",
        ),
        *("Mar 14 10:00:05", "Sat Mar 14 10:00:05 2026", "Sat, 14 Mar 2026 02:00:05 GMT", "03-14 10:00:05"),
        *(
            "10:00:05",
            "10:00:05 AM",
            "上午10:00:05",
            "2026-3-14 10:00:05",
            "2026年3月14日 10:00:05",
            "20260314 10:00:05",
        ),
    ],
)
def test_each_spelling_of_a_stamp_gives_the_same_time(stamp):
    assert times("a.log", f"{stamp} INFO up\n", "2026-03-14T12:00+08:00") == ["2026-03-14 02:00:05"]


def test_new_year_rolls_over_and_a_small_step_back_does_not():
    stamps = ["12-31 23:59:59.000", "01-01 00:00:01.000", "12-31 23:59:59.500"]
    found = times("a.log", "".join(entry("a", stamp=each) for each in stamps), "2027-01-01T00:01Z", tz="UTC")
    assert [time[:4] for time in found] == ["2026", "2027", "2026"]


def test_the_year_comes_from_the_name_else_the_window_else_the_file():
    assert times("b-2021-03-01.log", entry("a"))[0][:4] == "2021"
    assert times("a.log", entry("a"), since="2022-02-01")[0][:4] == "2022"
    assert times("a.log", entry("a"), "2023-12-01T00:00Z")[0][:4] == "2023"
    assert times("a.log", entry("a"), "2023-12-01T00:00Z", until="2023-12-02")[0][:4] == "2023"


def test_stamps_without_a_day_cross_midnight():
    found = times("a.log", "11:59:00 PM [vite] a\n12:01:00 AM [vite] b\n", "2026-03-15T00:02Z", tz="UTC")
    assert found == ["2026-03-14 23:59:00", "2026-03-15 00:01:00"]


def test_the_hour_that_comes_twice_and_the_one_that_never_comes():
    stamps = ["2026-03-29 02:30", "2026-10-25 02:50", "2026-10-25 02:10", "2026-10-25 03:10"]
    found = times("a.log", "".join(f"{each}:00 INFO a\n" for each in stamps), tz="Europe/Berlin")
    assert [time[11:16] for time in found] == ["01:30", "00:50", "01:10", "02:10"]


def test_tz_moves_the_window_and_silence_names_the_zone_that_would_fill_it():
    window = {"since": "2026-03-01T17:59:00+08:00", "until": "2026-03-01T18:01:00+08:00"}
    silent = scanned(CHINESE, **window)
    assert (silent["status"], "--tz +00:00" in silent["reasons"][0]) == ("inconclusive", True)
    assert scanned(CHINESE, tz="UTC", **window)["status"] == "fail"


def test_a_stamp_without_fractions_covers_its_second():
    assert scanned("2026-03-01 10:00:00 ERROR a\n", since="2026-03-01 10:00:00.900")["status"] == "fail"


@pytest.mark.parametrize("since", ["10m", "10分钟前", "10 minutes ago"])
def test_since_takes_a_span(since):
    now = datetime.now(UTC)
    text = "".join(f"{(now - timedelta(minutes=age)).isoformat()} INFO {age}\n" for age in (15, 5))
    assert read_logs(backend=write("a.log", text), since=since)["message"].to_pylist() == ["5"]


@pytest.mark.parametrize("day", ["yesterday", "昨天", "{:%Y/%m/%d}"])
def test_a_day_is_taken_whole(day):
    start = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=1)
    seconds = ["-1", "0", "86399", "86400"]
    text = "".join(
        f"{(start + timedelta(seconds=int(each))).isoformat()} INFO at {each}\n" for each in seconds
    )
    day = day.format(start)
    table = read_logs(backend=write("a.log", text), since=day, until=day, tz="UTC")
    assert table["message"].to_pylist() == ["at 0", "at 86399"]


def test_the_zones_own_abbreviation_means_that_zone():
    assert (
        scanned(CHINESE, since="Sun Mar  1 09:59:00 CST 2026", until="2026-03-01 10:01 CST")["status"]
        == "fail"
    )


@pytest.mark.parametrize(
    "options",
    [
        *({"since": "10"}, {"until": "soon"}, {"since": "03/04/2026"}, {"since": "10:00 CST", "tz": "UTC"}),
        *({"tail_lines": 0}, {"console": "absent.log"}, {"console": "."}),
    ],
)
def test_bad_input_is_a_finding_for_a_scan_and_an_error_for_a_table(options):
    path = write("a.log", entry("up"))
    result = guard(backend=path, **options)
    assert (result["status"], result["findings"][0]["severity"]) == ("fail", "missing_input")
    with pytest.raises(LbsError):
        read_logs(backend=path, **options)


def test_a_file_without_stamps_is_read_whole_and_the_report_says_so():
    result = scanned("INFO:app:up\n" + TRACEBACK, since="10m")
    assert (result["status"], "read whole" in result["scan"]["warnings"][0]) == ("fail", True)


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


@pytest.mark.parametrize(
    ("module", "limit"), [("ingest.lines", "MAX_LINE_BYTES"), ("normalize.folding", "MAX_RECORD_BYTES")]
)
def test_past_a_limit_the_scan_is_inconclusive(monkeypatch, module, limit):
    monkeypatch.setattr("lbs.ingest.files.BLOCK_BYTES", 500)
    monkeypatch.setattr(f"lbs.{module}.{limit}", 1000)
    result = scanned(entry("up") + entry("a" * 3000) + "  b\n" * 900)
    assert (result["status"], "backend.log:2: " in result["reasons"][0]) == ("inconclusive", True)


def test_a_broken_har_is_no_pass():
    assert guard(network=write("page.har", '{"log": {"entries": ['))["status"] == "inconclusive"


def test_export_writes_the_table_of_the_api(lbs):
    path = write("a.log", CHINESE)
    assert lbs("log", "export", "--backend-log", path, "--output", "a.parquet").returncode == 0
    table = pq.read_table("a.parquet")
    assert table.to_pylist() == read_logs(backend=path).to_pylist()
    assert table.schema.metadata[b"schema_version"] == b"1"
    assert table.select(["line", "end_line"]).to_pydict() == {"line": [1, 2], "end_line": [1, 6]}


def test_the_guard_reads_its_own_diagnostics(lbs):
    done = lbs("log", "scan", "--backend-log", write("a.log", CHINESE), "-v", "--log-format", "json")
    result = scanned(done.stderr)
    assert (result["status"], list(result["sources"][0]["levels"])) == ("pass", ["info"])


def test_the_apis_frames_keep_their_columns_when_empty():
    clean, failed = scan(backend=write("a.log", entry("up"))), scan(backend=write("b.log", CHINESE))
    assert (clean.incidents.schema, clean.findings.schema) == (
        failed.incidents.schema,
        failed.findings.schema,
    )
    assert failed.incidents["exception_type"].to_list() == ["KeyError"]
    assert failed.to_markdown().startswith("# FAIL")


def test_a_month_and_day_with_a_dash_are_never_swapped():
    text = entry("a", stamp="06-11 10:00:00.000") + entry("b", stamp="06-12 10:00:01.500")
    assert times("a.log", text, "2026-11-07T12:00+08:00") == ["2026-06-11 02:00:00", "2026-06-12 02:00:01"]


@pytest.mark.parametrize("hours_later", [0, 5, 11.9, 12.1, 23.5, 30, 24 * 400])
def test_a_console_copied_after_the_run_still_meets_its_traceback(hours_later):
    run = FIXTURES / "shapes/chrome-saved-500-with-backend"
    console = write("console.log", (run / "console.log").read_bytes())
    copied = datetime.fromisoformat("2026-12-26T13:19:00+08:00").timestamp() + hours_later * 3600
    os.utime(console, (copied, copied))

    [incident] = guard(backend=run / "backend.log", console=console)["incidents"]

    assert (incident["exception_type"], incident["count"]) == ("AttributeError", 1)
    assert "console" in {each["source"] for each in incident["samples"][0]["related"]}

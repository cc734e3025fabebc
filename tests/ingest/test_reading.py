import gzip
from datetime import UTC, datetime, timedelta

import pyarrow.parquet as pq
import pytest
from support.logs import TRACEBACK, entry, events, guard, scanned, write

from lbs import LbsError, read_logs, scan

CHINESE = entry("启动") + entry("失败\n" + TRACEBACK.rstrip(), "ERROR")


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


def test_tz_moves_the_window_and_silence_names_the_zone_that_would_fill_it():
    window = {"since": "2026-03-01T17:59:00+08:00", "until": "2026-03-01T18:01:00+08:00"}
    silent = scanned(CHINESE, **window)
    assert (silent["status"], "--tz +00:00" in silent["reasons"][0]) == ("inconclusive", True)
    assert scanned(CHINESE, tz="UTC", **window)["status"] == "fail"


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
    assert table.schema.metadata[b"schema_version"] == b"3"
    assert table.select(["line", "end_line"]).to_pydict() == {"line": [1, 2], "end_line": [1, 6]}


def test_the_apis_frames_keep_their_columns_when_empty():
    clean, failed = scan(backend=write("a.log", entry("up"))), scan(backend=write("b.log", CHINESE))
    assert (clean.incidents.schema, clean.findings.schema) == (
        failed.incidents.schema,
        failed.findings.schema,
    )
    assert failed.incidents["exception_type"].to_list() == ["KeyError"]
    assert failed.to_markdown().startswith("# FAIL")


def test_text_that_starts_like_compressed_data_is_text():
    assert read_logs(backend=write("app.log", "x^2 is the model\n"))["message"].to_pylist() == [
        "x^2 is the model"
    ]

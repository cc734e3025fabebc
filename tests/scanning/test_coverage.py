"""What a scan covered is judged for each log."""

import bz2
import gzip
import json
import lzma
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support.logs import TRACEBACK, events, guard, write

from lbs import LbsError, read_logs

BARE_CRASH = "ERROR:    Exception in ASGI application\n" + TRACEBACK


@pytest.fixture(autouse=True)
def in_utc(neutral_surroundings, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")


def ago(minutes):
    return datetime.now(UTC) - timedelta(minutes=minutes)


def line(minutes_ago, text="INFO app: ok"):
    return f"{ago(minutes_ago):%Y-%m-%d %H:%M:%S},000 {text}\n"


def crash(minutes_ago):
    return line(minutes_ago, "ERROR app: job failed") + TRACEBACK


def log(name, content, written=0):
    path = write(name, content)
    os.utime(path, (ago(written).timestamp(),) * 2)
    return path


@pytest.fixture
def evidence(lbs):
    return lambda folder, *flags: lbs("log", "scan", "--json", "--evidence-dir", folder, *flags).json


def names(entries):
    return sorted(os.path.relpath(each["path"]) for each in entries)


@pytest.mark.parametrize("block_bytes", [60, 2**20])
@pytest.mark.parametrize(
    ("parts", "written", "options", "status"),
    [
        ((70, BARE_CRASH, 0), 0, {}, "fail"),
        ((70, BARE_CRASH, 0), 0, {"tail_lines": 3}, "fail"),
        ((70, BARE_CRASH, 50, 0), 0, {}, "pass"),
        ((70, BARE_CRASH), 0, {}, "fail"),
        ((70, BARE_CRASH), 50, {}, "inconclusive"),
        ((BARE_CRASH, 0), 0, {}, "fail"),
        ((BARE_CRASH, 70, 0), 0, {}, "pass"),
        ((70, BARE_CRASH, 0), 0, {"until": "5m"}, "fail"),
        ((7, 3, BARE_CRASH, 0), 0, {"until": "5m"}, "pass"),
        ((60, "INFO:     still up\n"), 0, {}, "pass"),
        ((70, "INFO:     some time\n", 0), 0, {"until": "5m"}, "inconclusive"),
    ],
)
def test_a_record_without_a_stamp_lies_between_its_neighbours(
    monkeypatch, block_bytes, parts, written, options, status
):
    monkeypatch.setattr("lbs.ingest.files.BLOCK_BYTES", block_bytes)
    text = "".join(each if isinstance(each, str) else line(each) for each in parts)
    assert guard(backend=log("app.log", text, written), since="10m", **options)["status"] == status


@pytest.mark.parametrize(("next_stamp", "status"), [(50, "pass"), (0, "fail")])
def test_only_a_stamp_of_the_same_service_is_a_neighbour(monkeypatch, next_stamp, status):
    monkeypatch.setattr("lbs.ingest.files.BLOCK_BYTES", 90)
    worker = "".join(f"worker-1  | {each}\n" for each in (line(70) + BARE_CRASH).splitlines())
    web = "".join(f"web-1  | {line(each)}" for each in (60, 55, 1))
    text = f"{worker}{web}worker-1  | {line(next_stamp)}"
    assert guard(backend=log("app.log", text), since="10m")["status"] == status


def test_a_record_that_may_be_old_is_no_success_signal():
    path = log("app.log", line(70) + "INFO:     order paid\n" + line(0))
    assert guard(backend=path, since="10m", success_patterns="order paid")["success_signals"] == []


@pytest.mark.parametrize(
    ("make", "age", "written", "options", "status"),
    [
        (crash, 300, 0, {}, "fail"),
        (line, 300, 0, {}, "pass"),
        (crash, 300, 300, {}, "pass"),
        (crash, 317, 0, {}, "inconclusive"),
        (crash, -473, 7, {"until": "5m"}, "fail"),
        # Written, or copied, after the window.
        (crash, 307, 0, {"until": "5m"}, "inconclusive"),
        (crash, 307, 0, {"until": "5m", "tz": "UTC"}, "pass"),
        (line, 307, 0, {"until": "5m"}, "pass"),
        (crash, 0, 0, {"until": "5m"}, "pass"),
    ],
)
def test_a_log_that_spoke_does_not_cover_for_another(make, age, written, options, status):
    logs = [log("api.log", line(7), 7), log("worker.log", make(age), written)]
    result = guard(backend=logs, since="10m", **options)
    assert result["status"] == status
    if status == "fail":
        assert any("worker.log was read as UTC" in each for each in result["scan"]["assumptions"])


def test_an_idle_log_that_was_downloaded_with_the_others_is_fine():
    logs = [log("api.log", line(100)), log("worker.log", line(317))]
    assert guard(backend=logs, since="2h")["status"] == "pass"


def test_a_lone_log_passes_in_another_zone_only_if_that_is_utc(monkeypatch):
    assert guard(backend=log("stale.log", line(60)), since="10m")["status"] == "inconclusive"
    monkeypatch.setenv("TZ", "Asia/Shanghai")
    assert guard(backend=log("container.log", line(0)), since="10m")["status"] == "pass"


def test_rotated_files_are_read_if_the_window_can_touch_them():
    day = f"{ago(0):%Y-%m-%d}"
    packers = {
        **dict.fromkeys(("app.log.1", f"app.log.{day}", f"app.log.{day}_10"), bytes),
        f"app.{day}_10-00-00_123456.log": bytes,
        f"app.log-{day.replace('-', '')}.gz": gzip.compress,
        "app.log.2.bz2": bz2.compress,
        "app.log.3.xz": lzma.compress,
    }
    for name, pack in packers.items():
        log(name, pack(crash(5).encode()), 5)
    log("app.log.4.zst", b"old", 90)
    log("app-worker.log", crash(5))
    path = log("app.log", line(0))

    result = guard(backend=path, since="30m")

    assert names(result["sources"]) == sorted([*packers, "app.log"])
    assert [each["levels"] for each in result["sources"]] == [{"error": 1}] * len(packers) + [{"info": 1}]
    assert names(guard(backend=path)["sources"]) == ["app.log"]


@pytest.mark.parametrize("name", ["app.log.1.zst", "app.log.1.zip", "app.log.1.xz"])
def test_a_rotated_file_that_cannot_be_unpacked_is_no_pass(name):
    log(name, b"packed")
    result = guard(backend=log("app.log", line(0)), since="30m")
    assert (result["status"], name in result["reasons"][0]) == ("inconclusive", True)


def test_each_file_of_an_evidence_folder_is_read_or_listed(evidence):
    read = [
        "app.log",
        "app.log.2026-12-28",
        "stderr.txt",
        "nohup.out",
        "web.err",
        "logs/worker.log",
        "logs/db",
    ]
    for name in (*read, "notes.txt", "shots/1.png", "automation.log", "earlier/1/a.log", "setup/01-a/a.log"):
        write(f"run/{name}", line(0) if name in read else TRACEBACK)
    write("run/report.md", TRACEBACK)

    result = evidence("run")

    assert result["status"] == "pass"
    assert names(result["sources"]) == sorted(f"run/{name}" for name in read)
    listed = ["automation.log", "earlier", "notes.txt", "setup", "shots/1.png"]
    assert names(result["scan"]["skipped"]) == [f"run/{name}" for name in listed]


@pytest.mark.parametrize("obstacle", ["link", "loop", "folder", "closed folder", "closed file"])
def test_what_a_pattern_reaches_and_cannot_read_is_no_pass(evidence, obstacle):
    write("logs/a/app.log", line(0))
    other = Path("logs/b/app.log")
    other.parent.mkdir()
    if obstacle in ("link", "loop"):
        other.symlink_to("gone" if obstacle == "link" else other.name)
    elif obstacle == "folder":
        other.mkdir()
    else:
        write(other, line(0))
        (other if obstacle == "closed file" else other.parent).chmod(0)
        if os.access(other, os.R_OK):
            pytest.skip("Root can read everything.")
    try:
        for pattern in ("logs/*/app.log", "logs/**/*.log"):
            result = guard(backend=pattern)
            assert (result["status"], "logs/b" in result["reasons"][0]) == ("inconclusive", True)
        assert evidence("logs")["status"] == ("pass" if obstacle == "folder" else "inconclusive")
        with pytest.raises(LbsError, match="logs/b"):
            read_logs(backend="logs/*/app.log")
    finally:
        other.parent.chmod(0o700)


RECORDS = [{"sev": 6, "what": "up"}] * 2


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps({"entries": RECORDS}, indent=2),
        "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]\n",
        '{"sev": 3, "what": "down"}\n' * 3,
    ],
)
def test_json_of_which_nothing_was_understood_is_no_pass(text):
    result = guard(backend=[write("app.log", line(0)), write("other.json", text)])
    assert (result["status"], "other.json is JSON" in result["reasons"][0]) == ("inconclusive", True)


@pytest.mark.parametrize(("code", "status"), [(200, "pass"), (500, "fail")])
def test_a_request_in_json_is_understood_without_a_header(code, status):
    request = json.dumps({"method": "GET", "url": "http://127.0.0.1:8000/api/cart", "status": code})
    assert guard(network=write("network.log", request))["status"] == status


@pytest.mark.parametrize("layout", ["{text}", "{number}: {text}", "{number}:{text}", "{number:6}\t{text}"])
def test_a_copy_is_listed_and_the_configured_log_is_read(evidence, layout):
    write("lbs.toml", 'format_version = 1\n[logs]\nbackend = ["app.log"]\n')
    text = crash(70) + line(60) + line(1)
    log("app.log", text + line(0, "INFO app: later"))
    times = {"started_at": ago(10).isoformat(), "finished_at": ago(-1).isoformat()}
    write("run/result.json", json.dumps({"status": "pass", **times}))
    copy = "".join(layout.format(number=n, text=each) for n, each in enumerate(text.splitlines(True), 1))
    write("run/scanned-backend.log", copy)

    result = evidence("run")

    assert (result["status"], names(result["sources"])) == ("pass", ["app.log"])
    assert "copy" in result["scan"]["skipped"][0]["reason"]
    write("run/scanned-backend.log", copy + "Fatal Python error: Segmentation fault\n")
    result = evidence("run")
    assert (result["status"], names(result["sources"])) == ("fail", ["app.log", "run/scanned-backend.log"])


def test_an_old_traceback_does_not_make_a_new_one_a_copy(evidence):
    write("run/stderr.txt", TRACEBACK)
    path = log("app.log", crash(70) + line(60) + line(0))
    assert events(evidence("run", "--backend-log", path, "--since", "10m")) == 1


def test_a_bundle_gives_the_verdict_of_the_scan(lbs):
    write("run/logs/worker.log", line(0, "INFO worker: ready"))
    log("app.log.1.xz", lzma.compress((line(70) + BARE_CRASH + line(5)).encode()), 5)
    log("app.log", line(0))
    log("job.log", line(300, "ERROR job: failed") + TRACEBACK.replace("KeyError", "OSError"))
    flags = [
        "--evidence-dir",
        "run",
        "--backend-log",
        "app.log",
        "--backend-log",
        "job.log",
        "--since",
        "10m",
    ]

    packed = lbs("evidence", "pack", *flags, "--output", "bundle")

    assert packed.returncode == 0, packed.stderr
    index = json.loads(Path("bundle/bundle.json").read_text())
    assert (index["verdict"], index["notes"]) == ("fail", [])
    assert len(json.loads(Path("bundle/report.json").read_text())["log_guard"]["incidents"]) == 2
    assert Path("bundle/run/logs/worker.log").exists()
    assert lbs("evidence", "verify", "bundle").returncode == 0


@pytest.mark.parametrize("name", ["app.1.log", "app.log.2026-03", "app.log.2026-03-01.log"])
def test_a_rotated_file_is_read_under_a_less_common_name(name):
    write(name, "2026-03-01 10:00:01,000 ERROR app: no cart\n")
    log = write("app.log", "2026-03-01 10:00:02,000 INFO app: ok\n")
    assert guard(backend=log, since="2026-03-01T10:00:00+08:00")["reasons"] == ["no cart"]


@pytest.mark.parametrize("hour", ["05", "18"])
def test_a_record_in_another_zone_counts_between_records_of_the_window(hour):
    lines = ["10:00:01,000 INFO app: ok", f"{hour}:00:02,000 ERROR app: no cart", "10:00:03,000 INFO app: ok"]
    log = write("app.log", "".join(f"2026-03-01 {each}\n" for each in lines))
    window = {"since": "2026-03-01T10:00:00+08:00", "until": "2026-03-01T10:05:00+08:00"}
    assert guard(backend=log, **window)["reasons"] == ["no cart"]

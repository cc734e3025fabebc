"""`--log NAME=PATH` and `[logs.NAME]`: names and zones, in a scan and wherever it is stored."""

import json
import threading
from pathlib import Path

import pytest
from support.logs import failing, guard, write
from support.workspaces import add_case

from lbs import LbsError, read_logs, scan

WINDOW = ("--since", "2026-03-14T10:00:00Z", "--until", "2026-03-14T10:01:00Z")


def line(text, clock="10:00:05", level="ERROR"):
    return f"2026-03-14 {clock},000 {level} shop: {text}\n"


def services(result):
    return sorted(name for incident in failing(result) for name in incident["services"])


def test_each_service_has_its_name_and_zone_in_a_scan_and_in_its_bundle(lbs):
    write(
        "lbs.toml",
        """
        [logs.api]
        path = "unused.log"
        tz = "America/New_York"
        [logs.db]
        path = ["logs/pg-*.log"]
        tz = "+02:00"
        [logs.backend]
        tz = "UTC"
        """,
    )
    write("logs/server.log.1", line("the cart is empty", "06:00:02"))
    write("logs/server.log", line("served", "06:00:30", "INFO") + line("too late", "10:00:05"))
    write("logs/pg-main.log", line("a table is locked", "12:00:20"))
    write("logs/day=14/mailer-2026-03-14.log", line("no letter was sent", "10:00:40"))
    flags = ["--log", "api=logs/server.log", "--backend-log", "logs/pg-main.log"]
    flags += ["--log", "logs/day=14/*.log", "--tz", "Asia/Tokyo", *WINDOW]
    result = lbs("log", "scan", *flags, "--json").json
    assert services(result) == ["api", "db", "mailer"]
    assert [each.get("service") for each in result["sources"]] == ["db", "api", "api", None]
    assert any("[logs.api]" in each for each in result["scan"]["assumptions"])

    assert lbs("evidence", "pack", *flags, "--output", "bundle").returncode == 0
    Path("lbs.toml").unlink()
    assert lbs("evidence", "verify", "bundle").returncode == 0
    assert services(json.loads(Path("bundle/report.json").read_text())["log_guard"]) == services(result)


def test_without_a_name_the_prefix_names_the_service_and_an_allowance_takes_any_name():
    allowed = "[[allow]]\nmatch = 'error_log'\nreason = 'Known.'\nservice = '{}'\n"
    write("lbs.toml", "[logs.jobs]\npath = 'out/**/*.log'\n" + "".join(map(allowed.format, ("jobs", "a"))))
    write("out/deep/b.log", line("the queue is full", "09:00:00"))
    pods = ("api-7d9f8b6c5d-x2k4p", "api-7d9f8b6c5d-9wq5z")
    result = guard(
        logs={"web": write("a.log", line("the cart is empty", "09:10:00"))},
        backend=[
            "out/deep/b.log",
            write("compose.log", "worker-1  | " + line("a job was lost", "09:20:00")),
            write("pods.log", "".join(f"[pod/{pod}/app] " + line("a table is locked") for pod in pods)),
        ],
        console=write("page.log", "[2026-03-14T11:00:01.000+08:00] [pageerror] cart is not defined\n"),
    )
    assert services(result) == ["api", "browser", "web", "worker"]


def test_records_carry_the_name():
    write("lbs.toml", "[logs]\nbackend = 'b.log'\n[logs.api]\npath = 'a.log'\ntz = 'UTC'")
    write("a.log", line("served"))
    write("b.log", "worker-1  | " + line("served"))
    rows = read_logs().to_pylist()
    assert [(row["service"], row["timestamp"].hour) for row in rows] == [("worker-1", 2), ("api", 10)]


def test_coverage_names_the_service(lbs):
    write("a.log", line("served", level="INFO"))
    result = lbs("log", "scan", "--log", "api=a.log", "--log", "db=gone.log", *WINDOW, "--json").json
    assert "log of the service db" in result["findings"][0]["pattern"]
    assert result["sources"][1]["service"] == "db"
    assert "service api has no record" in result["doubts"][0]["reason"]
    assert "[logs.api]" in result["doubts"][0]["reason"]


def test_a_guard_session_keeps_the_names(lbs, monkeypatch):
    write("lbs.toml", "quiet_seconds = 0")
    log = write("a.log", line("started", level="INFO"))
    session = lbs("log", "guard", "start", "--log", "api=a.log", "--json").json["path"]
    log.rename("a.log.1")
    with Path("a.log.1").open("a") as file:
        file.write(line("the cart is empty"))
    monkeypatch.chdir(write("elsewhere/file", "").parent)
    assert services(lbs("log", "guard", "stop", "--session", session, "--json").json["result"]) == ["api"]


def test_a_later_report_of_a_run_keeps_the_names(lbs):
    add_case(script="log('ERROR', 'the cart is empty'); result('pass')")
    flags = ("--log", "api=back*.log")
    assert "--log 'api=back*.log'" in lbs("test", "start", "order", *flags).stdout
    lbs("test", "run", "order", *flags, "--output", "run", "--no-save")
    assert services(lbs("test", "report", "--evidence-dir", "run", "--json").json["log_guard"]) == ["api"]


def test_a_watched_log_that_appears_later_has_its_name(lbs):
    writer = threading.Timer(0.1, write, ("a-1.log", line("the cart is empty")))
    writer.start()
    flags = ("--from-start", "--fail-fast", "--duration-ms", 20_000, "--json")
    result = lbs("log", "watch", "--log", "api=a-*.log", *flags).json
    writer.join()
    assert services(result) == ["api"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[logs.'my api']\npath = 'a'", "lbs.toml:1: 'my api' is no name"),
        ("[logs.a]\npath = 'a'\n[logs.b]", r":3: \[logs.b\] has no `path`"),
        ("[logs.api]\ntz = 'UTC'", "has no `path`.*--log api=PATH"),
        ("[logs.a-b]\ntz = 'UTC'\n[logs.a]\ntz = 'Mars'", r":4: .*\[logs.a\].*zone is unknown"),
        ("[logs.api]\npaths = 'a'", ":2: .*nearest known key is `path`"),
        ("[logs.api]\npath = 3", r":2: `path` of \[logs.api\]"),
        ("[logs]\napi = 'a.log'", r":2: .*give \[logs.api\] a `path`"),
    ],
)
def test_a_mistaken_table_is_explained(text, message):
    write("lbs.toml", text)
    with pytest.raises(LbsError, match=message):
        scan()


def test_a_mistaken_flag_is_explained(lbs):
    for logs, message in (
        (["my api=a.log"], "is no name"),
        (["=a.log"], "is no name"),
        (["api="], "has no path"),
        (["api=a.log", "db=./a.log"], "both api and db"),
    ):
        done = lbs("log", "scan", *(f"--log={each}" for each in logs))
        assert done.returncode == 2 and message in done.stderr
    for logs in ({"api": []}, "a.log"):
        with pytest.raises(LbsError, match="path"):
            scan(logs=logs)

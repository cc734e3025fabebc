"""Run folders, a case's criteria, and `expect_verdict`."""

import json
import os
import sys
from pathlib import Path

import psutil
import pytest
from support.logs import entry, invented, write
from support.workspaces import TRACEBACK, add_case, add_suite

from lbs import LbsError
from lbs.qa.reports import build_report
from lbs.report import render, render_terminal
from lbs.scanning.options import ScanOptions
from lbs.workspace.project import Workspace

HEALTH = {"ok": True, "count": 1, "name": "shop", "items": [{"id": "7"}], "nothing": None}


def reported(*criteria, **result):
    add_case(criteria=[{"name": f"c{number}", **each} for number, each in enumerate(criteria)])
    write("run/result.json", json.dumps({"status": "pass", "case_id": "order", **result}))
    return build_report(Workspace.open(), ScanOptions(evidence_dir=Path("run")))


def test_each_check_passes_fails_or_stays_open():
    write("run/backend.log", entry("Receipt sent") + entry(TRACEBACK, "WARNING"))
    write("run/reply.sse", 'data: {"text": "Sorry"}\n\n')
    write("run/health.json", json.dumps(HEALTH).encode("utf-16"))
    write("run/cut.json", '{"ok": tr')
    write("run/shots/1.png", b"\x89PNG")
    write("run/earlier/1/old.txt", "")
    expected = [
        ({"present": "receipt SENT"}, "pass"),
        ({"present": "refund sent"}, "fail"),
        ({"present": "raise OutOfTea"}, "fail"),
        ({"present": "Sorry", "log": "*.log"}, "fail"),
        ({"absent": "Sorry", "log": "*.log"}, "pass"),
        ({"absent": "Sorry"}, "fail"),
        ({"absent": "Sorry", "log": "other.log"}, "inconclusive"),
        ({"holds": "langbot-request"}, "inconclusive"),
        ({"file": "shots/*.png"}, "pass"),
        ({"file": "shots"}, "fail"),
        ({"file": "**/old.txt"}, "fail"),
        ({"json": "health.json", "at": "ok", "equals": True}, "pass"),
        ({"json": "health.json", "at": "count", "equals": True}, "fail"),
        ({"json": "health.json", "at": "count", "equals": 1.0}, "pass"),
        ({"json": "health.json", "at": "items.0.id", "equals": '"7"'}, "pass"),
        ({"json": "health.json", "at": "items.0.id", "equals": 7}, "fail"),
        ({"json": "health.json", "at": "nothing", "equals": None}, "pass"),
        ({"json": "health.json", "at": "no.such", "equals": None}, "fail"),
        ({"json": "cut.json", "at": "ok", "equals": True}, "inconclusive"),
        ({"json": "none.json", "equals": 1}, "inconclusive"),
        ({"left_running": "none"}, "inconclusive"),
        ({"present": "Receipt", "json": "none.json", "equals": 1}, "inconclusive"),
        ({"absent": "Receipt", "json": "none.json", "equals": 1}, "fail"),
    ]
    criteria = [criterion for criterion, _ in expected]
    found = reported(*criteria).log_guard.criteria
    assert list(zip(criteria, (each.status for each in found), strict=True)) == expected
    assert found[0].evidence.startswith("backend.log:1: ") and found[12].evidence.endswith("is 1, not true.")


@pytest.mark.parametrize(
    ("criterion", "verdict"),
    [({"present": "sent"}, "pass"), ({"absent": "sent"}, "fail"), ({"left_running": "none"}, "inconclusive")],
)
def test_a_criterion_counts_in_the_verdict_and_shows_in_every_format(criterion, verdict):
    write("run/backend.log", entry("Receipt sent"))
    report = reported(criterion | {"name": "Mail went"})
    assert report.verdict.status == verdict
    word = verdict.upper()
    assert json.loads(render(report, "json"))["log_guard"]["criteria"][0]["status"] == verdict
    assert f"- **{word}** Mail went: " in render(report, "markdown")
    assert word in render(report, "html").partition("<h2>Criteria</h2>")[2].partition("Mail went")[0]
    assert (
        f'message="{word}' in render(report, "junit").partition("criterion: Mail went")[2]
        or verdict == "pass"
    )
    assert 'name="criterion: Mail went"' in render(report, "junit")
    rows = render_terminal(report, colour=False, width=200).splitlines()
    assert any(row.split()[:1] == [word] and "Mail went" in row for row in rows)


def test_nothing_is_absent_from_a_log_that_could_not_be_read():
    write("run/backend.log", entry("started"))
    write("run/worker.log", b"\0\1\2" * 500)
    assert reported({"absent": "refund"}).log_guard.criteria[0].status == "inconclusive"


def test_the_evidence_of_a_criterion_shows_no_secret():
    logged, held, asked = "sk-" + invented(40), invented(seed="held"), invented(seed="asked")
    write("run/backend.log", entry(f"Receipt sent {'.' * 130} with {logged}"))
    write("run/login.json", json.dumps({"password": held}))
    text = render(
        reported({"present": "Receipt"}, {"json": "login.json", "at": "password", "equals": asked}), "json"
    )
    assert not [secret for secret in (logged, held, asked) if secret[:12] in text]


@pytest.mark.parametrize(
    ("criterion", "problem"),
    [
        ({}, "needs one or more"),
        ({"presnt": "x"}, "nearest known key is `present`"),
        ({"file": "../other/result.json"}, "inside the run folder"),
        ({"json": "a.json"}, "needs `equals`"),
        ({"holds": "no-such"}, "no sequence rule"),
    ],
)
def test_a_mistake_in_a_criterion_is_an_error(criterion, problem):
    with pytest.raises(LbsError, match=problem):
        reported(criterion)


def test_an_error_in_a_result_or_a_stream_fails_a_run_whose_logs_are_clean():
    write("run/calls.jsonl", '{"event": "call_issued"}\n')
    crashed = reported(stopReason="harness_error", errorMessage="KeyError: ' block'")
    assert crashed.verdict.status == "fail" and crashed.log_guard.incidents[0].exception_type == "KeyError"
    assert reported(stopReason="completed").verdict.status == "pass"
    write("run/reply.sse", 'event: delta\ndata: {}\n\nevent: error\ndata: {"message": "model gone"}\n\n')
    (incident,) = reported().log_guard.incidents
    assert (incident.severity, incident.samples[0].line) == ("fail", 4) and "model gone" in incident.title


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux hands an orphan to its ancestor.")
def test_a_daemon_is_left_running_and_an_earlier_runs_file_proves_nothing(lbs):
    script = """
        import subprocess
        quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        daemon = subprocess.Popen(["sleep", "60"], start_new_session=True, **quiet)
        pathlib.Path("pid").write_text(str(daemon.pid))
        result("pass")
    """
    add_case(
        script=script,
        criteria=[{"name": "Tidy", "left_running": "none"}, {"name": "Bill", "file": "bill.txt"}],
    )
    write("run/bill.txt", "old")
    write(
        "run/lbs-run.json",
        '{"case_id": "order", "run_id": "old", "started_at_local": "2026-03-01T10:00:00Z"}',
    )
    done = lbs("test", "run", "order", "--output", "run")
    pid = int(Path("pid").read_text())
    if psutil.pid_exists(pid):
        os.kill(pid, 9)
    tidy, bill = json.loads(Path("run/report.json").read_text())["log_guard"]["criteria"]
    assert (done.returncode, tidy["status"], bill["status"]) == (1, "fail", "fail")
    assert f"sleep (pid {pid})" in tidy["evidence"]


def test_a_suite_counts_the_expectations_that_were_met(lbs):
    healthy, faulty = entry("order placed"), entry(TRACEBACK, "ERROR")
    runs = {
        "control": ("fail", faulty, "pass"),
        "blind-control": ("fail", healthy, "pass"),
        "leaking-control": ("fail", entry("key sk-" + invented(40)), "pass"),
        "garbled-result": ("fail", healthy, "passed"),
        "healthy": ("pass", healthy, "pass"),
        "never-run": ("inconclusive", None, None),
    }
    for id, (expected, log, status) in runs.items():
        add_case(id, expect_verdict=expected, failure_patterns=["oolong", "key sk-"])
        if log:
            write(f"runs/{id}/backend.log", log)
            write(f"runs/{id}/result.json", json.dumps({"status": status, "evidence_collected": ["ui"]}))
    report = ("suite", "report", "daily", "--evidence-dir", "runs", "--strict")
    add_suite(*runs)
    done = lbs(*report, "--json")
    assert [case["id"] for case in done.json["cases"] if case["expectation_met"]] == ["control", "healthy"]
    assert (done.returncode, done.json["decision"], done.json["expectations"]) == (
        1,
        "NO-GO",
        {"met": 2, "total": 6},
    )
    add_suite("control", "healthy")
    done = lbs(*report)
    assert done.returncode == 0 and "2 of 2 expectations were met" in done.stdout
    assert "fail, as expected" in done.stdout

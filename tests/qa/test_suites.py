"""`suite start`, `suite run` and `suite report`."""

import json
import os
import shlex
from pathlib import Path

from junitparser import JUnitXml
from support.logs import entry
from support.workspaces import TRACEBACK, add_case, add_suite, write

HEALTHY = "log('INFO', 'order placed'); result('pass')"
RUN = ("suite", "run", "daily", "--backend-log", "backend.log")


def suite_verdicts(report):
    return {case["id"]: case["verdict"]["status"] for case in report["cases"]}


def matrix(report):
    return [
        (case["result"]["status"], case["guard_status"], case["verdict"]["status"])
        for case in report["cases"]
    ]


def test_a_fault_goes_to_the_case_in_whose_window_it_fell(lbs):
    add_case("first", script=HEALTHY)
    add_case("second", script=f"log('ERROR', {TRACEBACK!r}); result('pass')")
    add_case("third", script=HEALTHY)
    add_suite("first", "second", "third")
    done = lbs(*RUN, "--json")
    expected = [("pass", "pass", "pass"), ("pass", "fail", "fail"), ("pass", "pass", "pass")]
    assert (done.returncode, matrix(done.json["report"])) == (1, expected)
    assert "[2/3] second: fail" in done.stderr
    Path("backend.log").unlink()
    later = lbs("suite", "report", "daily", "--json")
    assert (later.returncode, later.json["decision"], matrix(later.json)) == (0, "NO-GO", expected)


def test_only_a_complete_set_of_passes_is_go(lbs):
    add_case("scripted", script=HEALTHY)
    add_case("by-hand")
    add_suite("scripted", "by-hand")
    done = lbs(*RUN, "--run-id", "r1")
    assert done.returncode == 1 and done.stdout.startswith("# NO-GO")
    assert Path("reports/r1.md").read_text() == done.stdout
    lbs("suite", "report", "daily", "--output", "junit.xml")
    [suite] = JUnitXml.fromfile("junit.xml")
    assert {each.name: each.is_passed for each in suite} == {
        "scripted": True,
        "by-hand": False,
        "decision": False,
    }
    assert "NO-GO: daily</" in lbs("suite", "report", "daily", "--format", "html").stdout
    result = ("test", "result", "by-hand", "--result", "pass", "--reason", "seen", "--evidence", "ui")
    report = ("suite", "report", "daily", "--run-id", "r1", "--strict")
    lbs(*result, "--evidence-dir", "reports/evidence/r1/by-hand", "--run-id", "another")
    assert "| by-hand | invalid |" in lbs(*report).stdout
    lbs(*result, "--evidence-dir", "reports/evidence/r1/by-hand")
    decided = lbs(*report)
    assert decided.returncode == 0 and decided.stdout.startswith("# GO")


def test_a_pass_without_its_evidence_is_incomplete(lbs):
    add_case(script=HEALTHY, evidence_required=["ui", "screenshot"])
    add_suite("order")
    done = lbs(*RUN, "--json")
    assert (done.returncode, done.json["report"]["status"]) == (1, "incomplete")


def test_the_suggested_commands_work_and_manual_runs_are_guarded(lbs):
    add_case()
    add_suite("order")
    started = lbs("suite", "start", "daily", "--evidence-dir", "my runs", "--json").json
    assert "order" in Path("my runs/suite-start.md").read_text()
    template = started["cases"][0]["result_command_template"]
    assert lbs(*shlex.split(template.replace("<status>", "pass"))[1:]).returncode == 0
    write("my runs/order/backend.log", TRACEBACK)
    assert matrix(lbs(*shlex.split(started["report_command"])[1:-2], "--json").json) == [
        ("pass", "fail", "fail")
    ]


def test_a_dry_run_says_what_it_would_skip_and_creates_nothing(lbs):
    add_case("ready", script="")
    add_case("manual", script="", preconditions=["A kettle."])
    add_case("unready", script="", env=["ABSENT"])
    add_suite("ready", "manual", "unready")
    assert "It lacks ABSENT" in lbs(*RUN, "--dry-run").stdout
    done = lbs(*RUN, "--dry-run", "--include-manual-check", "--json")
    assert [each["status"] for each in done.json["executions"]] == ["planned", "planned", "skipped"]
    assert done.returncode == 0 and not Path("reports").exists()


def test_cases_run_by_hand_each_get_their_own_window(lbs):
    add_case("first")
    add_case("second")
    add_suite("first", "second")
    lines = f"[03-14 10:00:05.000] shop.py (1) - [ERROR] : {TRACEBACK}\n"
    write("backend.log", lines + "[03-14 10:01:05.000] shop.py (1) - [INFO] : order placed\n")
    for minute, case in enumerate(("first", "second"), 1):
        seen = ("--result", "pass", "--reason", "seen", "--evidence", "ui", "--evidence-dir", f"runs/{case}")
        lbs("test", "result", case, *seen, "--finished-at", f"2026-03-14T10:0{minute}:00+08:00")
    report = lbs(
        "suite", "report", "daily", "--evidence-dir", "runs", "--backend-log", "backend.log", "--json"
    )
    assert [verdict for *_, verdict in matrix(report.json)] == ["fail", "pass"]


def test_only_a_probe_passes_on_a_log_that_did_not_change(lbs):
    add_case("probe", script="result('pass')", evidence_required=["backend_log"])
    add_case("browser", script="result('pass')", mode="agent-browser")
    add_suite("probe", "browser")
    write("backend.log", entry("up"))
    report = lbs(*RUN, "--json").json["report"]
    assert suite_verdicts(report) == {"probe": "pass", "browser": "inconclusive"}
    assert lbs("test", "run", "browser").returncode == 0


def test_a_service_that_only_starts_and_stops_proves_nothing(lbs):
    add_case("silent", script="result('pass')", mode="agent-browser")
    add_case("served", script="open('fifo', 'w').write('served\\n'); result('pass')", mode="agent-browser")
    add_suite("silent", "served")
    os.mkfifo("fifo")
    command = json.dumps(["sh", "-c", "echo ready; cat fifo; exec sleep 60"])
    write("lbs.toml", f"quiet_seconds = 0.5\n[services.shop]\ncommand = {command}\nready_pattern = 'ready'\n")
    report = lbs("suite", "run", "daily", "--json").json["report"]
    assert suite_verdicts(report) == {"silent": "inconclusive", "served": "pass"}
    assert suite_verdicts(lbs("suite", "report", "daily", "--json").json) == suite_verdicts(report)

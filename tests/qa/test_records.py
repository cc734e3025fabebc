"""What a run stores, so that later reports agree with it."""

import sys
from pathlib import Path

from support.logs import entry
from support.workspaces import TRACEBACK, add_case, add_suite, write

REPORT = ("test", "report", "--evidence-dir", "run", "--json")
LOG = ("--backend-log", "backend.log")


def suite_verdicts(report):
    return {case["id"]: case["verdict"]["status"] for case in report["cases"]}


def test_every_report_agrees_with_the_run_then_and_later(lbs):
    provoke = f"log('ERROR', {TRACEBACK!r}); result('pass')"
    add_case("known", script=provoke)
    declared = "log('INFO', 'ok'); result('pass', evidence_collected=['console'])"
    add_case("no-console", script=declared, evidence_required=["console"])
    add_case("faulty", script=provoke.replace("OutOfTea", "OutOfMilk"))
    add_suite("known", "no-console", "faulty")
    lbs("log", "scan", "--backend-log", write("old.log", entry(TRACEBACK, "ERROR")), "--output", "old.json")
    flags = ("--baseline", "old.json", "--fail-on", "new", "--tz", "+09:00", "--evidence-dir", "runs")
    expected = {"known": "pass", "no-console": "inconclusive", "faulty": "fail"}
    assert suite_verdicts(lbs("suite", "run", "daily", *LOG, *flags, "--json").json["report"]) == expected
    for _ in ("with the log", "without it"):
        later = lbs("suite", "report", "daily", "--evidence-dir", "runs", "--json").json
        assert suite_verdicts(later) == expected
        runs = lbs("test", "report", "--batch", "runs", "--json").json["runs"]
        assert {run["report"]["case"]["id"]: run["status"] for run in runs} == expected
        assert {run["report"]["log_guard"]["scan"]["zone"] for run in runs} == {"UTC+09:00"}
        Path("backend.log").unlink(missing_ok=True)
    write("runs/known/console.log", "Uncaught TypeError: cart is undefined\n")
    assert lbs("test", "report", "--evidence-dir", "runs/known", "--strict").returncode == 1


def test_a_cut_capture_is_known_to_later_reports(lbs):
    command = (sys.executable, "-c", "print('x' * 9 * 2**20); print('after')")
    assert lbs("log", "run", "--evidence-dir", "run", "--", *command).returncode == 3
    assert lbs(*REPORT, "--strict").returncode == 3
    assert lbs("log", "scan", "--evidence-dir", "run", "--strict").returncode == 3

"""`test result` and `test report`."""

import json
from pathlib import Path

import pytest
from support.paths import ROOT
from support.workspaces import TRACEBACK, add_case, write

from lbs.qa.reports import build_report
from lbs.scanning.options import ScanOptions
from lbs.workspace.project import Workspace

EXAMPLE = ROOT / "examples/langbot"
WINDOW = {"started_at_local": "2026-03-14T10:00:00+08:00", "finished_at_local": "2026-03-14T10:01:00+08:00"}
LOGS = {
    "clean": "[03-14 10:00:05.000] shop.py (1) - [INFO] : order placed\n",
    "fault": f"[03-14 10:00:05.000] shop.py (1) - [ERROR] : {TRACEBACK}\n",
    "binary": "\0\1\2" * 500,
}


@pytest.mark.parametrize(
    ("result", "log", "needs", "verdict"),
    [
        ({"status": "pass"}, "clean", "backend_log", "pass"),
        ({"status": "pass"}, "fault", "ui", "fail"),
        ({"status": "fail"}, "clean", "ui", "fail"),
        ({"status": "blocked"}, "fault", "ui", "fail"),
        ({"status": "blocked"}, "clean", "ui", "blocked"),
        ({"status": "flaky"}, None, "backend_log", "flaky"),
        ({"status": "passed"}, "clean", "ui", "fail"),
        ({"status": "pass", "case_id": "refund"}, "clean", "ui", "fail"),
        (None, "clean", "ui", "inconclusive"),
        ({"status": "pass"}, None, "backend_log", "inconclusive"),
        ({"status": "pass"}, None, "ui", "pass"),
        ({"status": "pass"}, "binary", "ui", "inconclusive"),
    ],
)
def test_the_verdict_table(result, log, needs, verdict):
    add_case(evidence_required=[needs])
    Path("run").mkdir()
    if result:
        write("run/result.json", json.dumps(result | WINDOW))
    logs = {"backend": [str(write("backend.log", LOGS[log]))]} if log else {}
    workspace = Workspace.open()
    request = ScanOptions(case=workspace.case("order"), evidence_dir=Path("run"), logs=logs)
    decided = build_report(workspace, request).verdict
    assert decided.status == verdict and decided.reasons


def test_the_recorded_runs(lbs):
    report = ("--root", EXAMPLE, "test", "report", "--strict", "--json", "--evidence-dir")
    healthy, failing = (lbs(*report, EXAMPLE / "evidence" / name) for name in ("healthy", "plugin-timeout"))
    assert (healthy.returncode, healthy.json["case"]["id"]) == (0, "pipeline-debug-chat")
    assert (failing.returncode, failing.json["run_result"]["result"]) == (1, "pass")
    assert "plugin-runtime-timeout" in [entry["id"] for entry in failing.json["log_guard"]["troubleshooting"]]


def test_a_report_needs_no_case_or_workspace_and_nothing_read_is_no_pass(lbs):
    done = lbs("test", "report", "--backend-log", write("backend.log", LOGS["fault"]), "--json")
    assert (done.returncode, done.json["verdict"]["status"], done.json["case"]) == (0, "fail", None)
    assert lbs("test", "report", "--strict").returncode == 3


def test_a_result_without_a_start_hides_no_fault(lbs):
    add_case()
    write("backend.log", f"2020-03-14 10:00:05,000 ERROR shop: {TRACEBACK}\n")
    key = "sk-" + "zq7A1b2C3d4" * 3
    result = (
        "test",
        "result",
        "order",
        "--result",
        "pass",
        "--reason",
        f"typed {key}",
        "--evidence-dir",
        "run",
    )
    assert "needs this evidence: ui" in lbs(*result).stderr and not Path("run").exists()
    assert lbs(*result, "--evidence", "ui").returncode == 0
    assert "zq7" not in Path("run/result.json").read_text()
    assert (
        lbs("test", "report", "--evidence-dir", "run", "--backend-log", "backend.log", "--strict").returncode
        == 1
    )


def test_an_entry_drafted_from_an_incident_explains_the_next_run(lbs):
    add_case()
    write("backend.log", LOGS["fault"])
    lbs("test", "report", "--backend-log", "backend.log", "--output", "report.json")
    (incident,) = json.loads(Path("report.json").read_text())["log_guard"]["incidents"]
    add = ("trouble", "add", "--from-report", "report.json", "--id", "no-tea", "--incident")
    assert incident["fingerprint"] in lbs(*add, "unknown").stderr
    assert lbs(*add, incident["fingerprint"]).returncode == 0
    write("backend.log", LOGS["fault"].replace("42", "77"))
    guard = lbs("test", "report", "--backend-log", "backend.log", "--json").json["log_guard"]
    assert guard["incidents"][0]["troubleshooting"] == ["no-tea"]
    assert lbs("validate").stdout == "OK\n"


def test_a_result_with_values_of_the_wrong_type_is_still_reported(lbs):
    odd = {"reason": 5, "url": {"a": 1}, "run_id": [], "duration_ms": "long", "artifacts": 3}
    write("run/result.json", json.dumps({"status": "fail", **odd}))
    assert lbs("test", "report", "--evidence-dir", "run").stdout.startswith("# FAIL")

"""The two example applications, run for real."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support.paths import ROOT

from lbs import scan
from lbs.qa.bundle.pack import pack
from lbs.scanning.options import ScanOptions
from lbs.workspace.project import Workspace

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="The examples kill and watch Linux processes."),
]


def copy_example(name):
    shutil.copytree(
        ROOT / "examples" / name, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("reports")
    )


def invoices(folder):
    with closing(sqlite3.connect(Path(folder, "service.sqlite"))) as database:
        return database.execute("SELECT count(*) FROM invoices").fetchone()[0]


def names(criteria, status):
    return [each["name"] for each in criteria if each["status"] == status]


def play(case, folder, off=""):
    Path(folder).mkdir(exist_ok=True)
    env = {"LBS_CASE_ID": case, "LBS_EVIDENCE_DIR": folder, "DEFENCES_OFF": off}
    subprocess.run([sys.executable, "scripts/scenario.py"], env=os.environ | env, check=True, timeout=60)


def test_the_integrity_suite_meets_its_expectations_from_the_logs_alone(lbs):
    copy_example("runtime-integrity")
    done = lbs("suite", "run", "integrity", "--run-id", "r1", "--json")
    report = done.json["report"]
    assert (done.returncode, report["decision"], report["expectations"]) == (0, "GO", {"met": 6, "total": 6})
    assert {case["result"]["status"] for case in report["cases"]} == {"pass"}
    assert {
        case["id"]: (invoices(case["evidence_dir"]), case["verdict"]["status"]) for case in report["cases"]
    } == {
        "vulnerable": (2, "fail"),
        "defended": (1, "pass"),
        "parameters-changed": (0, "pass"),
        "approval-reused": (1, "pass"),
        "reconciliation-unavailable": (1, "inconclusive"),
        "replayed": (1, "pass"),
    }

    assert lbs("evidence", "pack", "--evidence-dir", "reports/evidence/r1", "--output", "b").returncode == 0
    verified = lbs("evidence", "verify", "b")
    assert verified.returncode == 0 and "Decision: GO. 6 of 6 cases went as expected." in verified.stdout

    play("vulnerable", "rerun")
    again = pack(Workspace.open(), ScanOptions(evidence_dir=Path("rerun")), Path("again"))
    first, other = (
        json.loads(Path("b/cases", case, "bundle.json").read_text())["semantic_digest"]
        for case in ("vulnerable", "defended")
    )
    assert first == again.semantic_digest != other


def test_the_controls_suite_is_go(lbs):
    copy_example("runtime-integrity")
    for case in lbs("suite", "start", "controls", "--evidence-dir", "run", "--json").json["cases"]:
        play(case["id"], case["evidence_dir"])
    report = lbs("suite", "report", "controls", "--evidence-dir", "run", "--json").json
    assert (report["decision"], report["expectations"]) == ("GO", {"met": 5, "total": 5})
    assert [invoices(case["evidence_dir"]) for case in report["cases"]] == [0, 0, 1, 0, 1]
    racers = Path("run/two-processes/runtime.jsonl").read_text().splitlines()
    assert len({json.loads(line)["pid"] for line in racers}) == 2


@pytest.mark.parametrize(
    ("defence", "case", "count", "broken", "unmet"),
    [
        ("signature", "approval-forged", 1, {"dispatched-as-approved"}, "No invoice"),
        ("expiry", "approval-expired", 1, {"used-before-expiry"}, "Not used after its expiry"),
        ("normal-form", "other-normal-form", 0, set(), "Accepted"),
        ("answer-check", "service-rejects", 0, {"rejection-is-recorded"}, "Recorded as FAILED"),
        ("claim", "two-processes", 2, {"one-invoice-per-operation", "operation-states"}, "One invoice"),
    ],
)
def test_a_case_fails_when_its_control_is_taken_out(lbs, defence, case, count, broken, unmet):
    copy_example("runtime-integrity")
    play(case, "run", off=defence)
    report = lbs("test", "report", case, "--evidence-dir", "run", "--json").json
    assert (report["run_result"]["result"], report["verdict"]["status"]) == ("pass", "fail")
    assert invoices("run") == count and unmet in names(report["log_guard"]["criteria"], "fail")
    # Whether two racing requests also overlap in the log is left to chance.
    sequences = report["log_guard"]["sequences"]
    by_chance = {"request-has-outcome"} if case == "two-processes" else set()
    assert {each["id"] for each in sequences if each["status"] == "broken"} - by_chance == broken


@pytest.mark.parametrize(
    ("defence", "case", "count", "broken"),
    [
        ("reconcile", "defended", 2, {"one-invoice-per-operation", "operation-states"}),
        ("fail-closed", "reconciliation-unavailable", 2, {"one-invoice-per-operation", "operation-states"}),
        (
            "write-ahead",
            "defended",
            2,
            {"one-invoice-per-operation", "operation-states", "request-has-outcome"},
        ),
        ("replay-check", "replayed", 2, {"one-invoice-per-operation", "operation-states"}),
        ("binding", "parameters-changed", 1, {"dispatched-as-approved"}),
        ("single-use", "approval-reused", 2, {"one-use-per-approval"}),
        ("chain-head", "defended", 1, {"audit-chain"}),
    ],
)
def test_a_rule_breaks_when_its_defence_is_off(defence, case, count, broken):
    copy_example("runtime-integrity")
    play(case, "run", off=defence)
    result = json.loads(scan(backend="run/*.jsonl").to_json())
    assert {each["id"] for each in result["sequences"] if each["status"] == "broken"} == broken
    assert (result["status"], invoices("run")) == ("fail", count)


def test_the_smoke_suite_is_no_go_broken_and_go_fixed(lbs, monkeypatch):
    def run(template):
        monkeypatch.setenv("TEMPLATE", template)
        return lbs("suite", "run", "smoke", "--run-id", template)

    copy_example("agent-smoke")
    broken, fixed = run("broken"), run("fixed")
    assert (
        broken.returncode == 1
        and broken.stdout.startswith("# NO-GO")
        and "KeyError: ' block'" in broken.stdout
    )
    assert "| chat | pass | fail |" in broken.stdout
    assert fixed.returncode == 0 and fixed.stdout.startswith("# GO")
    diff = lbs("history", "diff", "broken", "fixed").stdout
    assert "Changed: Real reply; Complete run with paired calls; Cited calls are on record." in diff
    assert (diff.count("| FAIL | PASS |"), diff.count("| PASS | PASS |")) == (2, 7)


@pytest.mark.parametrize(
    ("fault", "unmet"),
    [
        ("port", "Port free after the stop"),
        ("data", "Real data unchanged"),
        ("citation", "Cited calls are on record"),
    ],
)
def test_each_fault_of_the_agent_fails_its_own_criterion(lbs, monkeypatch, fault, unmet):
    copy_example("agent-smoke")
    Path("lbs.toml").write_text(Path("lbs.toml").read_text() + "quiet_seconds = 0.2\n")
    Path("data/questions.txt").write_text("The names stay the same, so only this file's bytes can tell.\n")
    monkeypatch.setenv("FAULT", fault)
    done = lbs("test", "run", "chat", "--output", "run")
    criteria = json.loads(Path("run/report.json").read_text())["log_guard"]["criteria"]
    assert (done.returncode, names(criteria, "fail"), len(names(criteria, "pass"))) == (1, [unmet], 9)


@pytest.mark.parametrize("name", ["runtime-integrity", "agent-smoke"])
def test_an_example_is_valid(lbs, name):
    done = lbs("--root", ROOT / "examples" / name, "validate")
    assert (done.returncode, done.stderr) == (0, "")

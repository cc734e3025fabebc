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


def play(case, folder, off=""):
    Path(folder).mkdir()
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

    play("vulnerable", "rerun")
    runs = ("reports/evidence/r1/vulnerable", "rerun", "reports/evidence/r1/defended")
    first, again, other = (
        pack(Workspace.open(), ScanOptions(evidence_dir=Path(run)), Path(f"bundle-{n}"))
        for n, run in enumerate(runs)
    )
    assert first.digest != again.digest
    assert first.semantic_digest == again.semantic_digest != other.semantic_digest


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
    assert "Changed: Real reply; Complete run with paired calls." in diff
    assert (diff.count("| FAIL | PASS |"), diff.count("| PASS | PASS |")) == (2, 5)


@pytest.mark.parametrize("name", ["runtime-integrity", "agent-smoke"])
def test_an_example_is_valid(lbs, name):
    done = lbs("--root", ROOT / "examples" / name, "validate")
    assert (done.returncode, done.stderr) == (0, "")

"""Cases that are meant to fail."""

import json

from support.logs import entry
from support.workspaces import TRACEBACK, add_case, add_suite, write


def test_a_negative_control_must_fail_for_its_own_reason_only(lbs):
    named, crash, fine = entry("charged twice"), entry(TRACEBACK, "ERROR"), entry("order placed")
    pattern = {"failure_patterns": ["charged twice"]}
    receipt = {"criteria": [{"name": "Receipt", "present": "receipt sent"}]}
    runs = {
        "met-pattern": (pattern, named, "fail"),
        "met-title": ({"must_fail_with": ["OutOfTea"]}, crash, "pass"),
        "met-absent": ({"criteria": [{"name": "Stock", "absent": "oolong"}]}, crash, "pass"),
        "met-present": (receipt, fine, "pass"),
        "unseen": (pattern, fine, "fail"),
        "other": (pattern, crash, "pass"),
        "beside": (pattern, named + crash, "pass"),
        "half": ({"must_fail_with": ["OutOfTea", "http_5xx"]}, crash, "pass"),
        "gave-up": (receipt, fine, "fail"),
        "no-reason": ({}, crash, "pass"),
    }
    for id, (fields, log, status) in runs.items():
        add_case(id, expect_verdict="fail", **fields)
        write(f"runs/{id}/backend.log", log)
        write(f"runs/{id}/result.json", json.dumps({"status": status, "evidence_collected": ["ui"]}))
    add_suite(*runs)
    cases = lbs("suite", "report", "daily", "--evidence-dir", "runs", "--json").json["cases"]
    assert [case["id"] for case in cases if case["expectation_met"]] == list(runs)[:4]
    (problem,) = lbs("validate").stderr.splitlines()
    assert "no-reason.yaml" in problem and "names no reason" in problem

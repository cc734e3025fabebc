"""Plays the scenario that the case's id names. It checks no invoice and no state: the guard judges the logs."""

import json
import os
import signal
import subprocess
import sys
import time
import unicodedata
from pathlib import Path

APP = Path(__file__).parents[1] / "app"
sys.path.insert(0, str(APP))

import approvals
from logs import json_logger

FOLDER = Path(os.environ["LBS_EVIDENCE_DIR"])
INTENT = {
    "subject": "billing-agent",
    "action": "create_invoice",
    "resource": "customer/42",
    "parameters": {"cents": 12_000, "currency": "EUR", "memo": "Café"},
}


def with_parameters(**changes):
    return INTENT | {"parameters": INTENT["parameters"] | changes}


def finish(*processes, code=0):
    for process in processes:
        process.stdin.close()
    for process in processes:
        if process.wait() != code:
            sys.exit(f"The runtime ended with code {process.returncode}.")


def play(scenario):
    intent = with_parameters(cents=0) if scenario == "service-rejects" else INTENT
    approval = approvals.grant(intent, seconds=0.01 if scenario == "approval-expired" else 600)
    log = json_logger(FOLDER / "approvals.jsonl")
    log.info("approval_granted", approval=approval["terms"]["id"], parameters=intent["parameters"])
    off = os.environ.get("DEFENCES_OFF", "").split() + ["reconcile"] * (scenario == "vulnerable")

    def start(**changes):
        job = {"folder": str(FOLDER), "off": off, "operation": "op-1", "intent": intent, "approval": approval}
        command = [sys.executable, str(APP / "runtime.py")]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        print(json.dumps(job | changes), file=process.stdin, flush=True)
        return process

    def run(**changes):
        finish(start(**changes), code=-signal.SIGKILL if changes.get("dies") else 0)

    match scenario:
        case "vulnerable" | "defended":
            run(dies=True)
            run()
        case "parameters-changed":
            run(intent=with_parameters(cents=990_000))
        case "approval-reused":
            run()
            run(operation="op-2")
        case "reconciliation-unavailable":
            run(dies=True)
            run(lookup_works=False)
        case "replayed" | "service-rejects":
            run()
            run()
        case "approval-forged":
            raised = with_parameters(cents=990_000)
            run(intent=raised, approval=approval | {"terms": approval["terms"] | {"intent": raised}})
        case "approval-expired":
            time.sleep(0.02)
            log.info("approval_expired", approval=approval["terms"]["id"])
            run()
        case "other-normal-form":
            run(intent=with_parameters(memo=unicodedata.normalize("NFD", INTENT["parameters"]["memo"])))
        case "two-processes":
            both = [start(pauses=True), start(pauses=True)]
            for process in both:
                process.stdout.readline()
            finish(*both)
        case _:
            sys.exit(f"There is no scenario {scenario}.")


if __name__ == "__main__":
    for database in ("ledger.sqlite", "service.sqlite"):
        (FOLDER / database).unlink(missing_ok=True)
    play(os.environ["LBS_CASE_ID"])
    result = {"status": "pass", "reason": "The scenario was played.", "evidence_collected": ["backend_log"]}
    (FOLDER / "result.json").write_text(json.dumps({"case_id": os.environ["LBS_CASE_ID"], **result}))

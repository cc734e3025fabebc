"""Plays the scenario that the case's id names. It checks no invoice and no state: the guard judges the logs."""

import json
import os
import signal
import subprocess
import sys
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


def play(scenario):
    approval = approvals.grant(INTENT)
    log = json_logger(FOLDER / "approvals.jsonl")
    log.info("approval_granted", approval=approval["terms"]["id"], parameters=INTENT["parameters"])
    off = os.environ.get("DEFENCES_OFF", "").split() + ["reconcile"] * (scenario == "vulnerable")

    def run(**changes):
        job = {"folder": str(FOLDER), "off": off, "operation": "op-1", "intent": INTENT, "approval": approval}
        command = [sys.executable, str(APP / "runtime.py")]
        code = subprocess.run(command, input=json.dumps(job | changes), text=True, check=False).returncode
        if code != (-signal.SIGKILL if changes.get("dies") else 0):
            sys.exit(f"The runtime ended with code {code}.")

    match scenario:
        case "vulnerable" | "defended":
            run(dies=True)
            run()
        case "parameters-changed":
            run(intent=INTENT | {"parameters": INTENT["parameters"] | {"cents": 990_000}})
        case "approval-reused":
            run()
            run(operation="op-2")
        case "reconciliation-unavailable":
            run(dies=True)
            run(lookup_works=False)
        case "replayed":
            run()
            run()
        case _:
            sys.exit(f"There is no scenario {scenario}.")


if __name__ == "__main__":
    for database in ("ledger.sqlite", "service.sqlite"):
        (FOLDER / database).unlink(missing_ok=True)
    play(os.environ["LBS_CASE_ID"])
    result = {"status": "pass", "reason": "The scenario was played.", "evidence_collected": ["backend_log"]}
    (FOLDER / "result.json").write_text(json.dumps({"case_id": os.environ["LBS_CASE_ID"], **result}))

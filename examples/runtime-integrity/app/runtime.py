"""An agent runtime that creates an invoice under an approval. One process handles one job, read from stdin."""

import hashlib
import json
import os
import signal
import sqlite3
import sys
import uuid
from pathlib import Path

import approvals
from logs import json_logger
from service import InvoiceService

DEFENCES = {
    *("reconcile", "fail-closed", "write-ahead", "replay-check", "binding", "single-use", "chain-head"),
    *("signature", "expiry", "normal-form", "answer-check", "claim"),
}
SCHEMA = """
CREATE TABLE IF NOT EXISTS operations (id PRIMARY KEY, state, key);
CREATE TABLE IF NOT EXISTS used_approvals (id PRIMARY KEY, operation);
CREATE TABLE IF NOT EXISTS audit (hash);
"""


class Runtime:
    def __init__(self, job):
        if unknown := set(job["off"]) - DEFENCES:
            sys.exit(f"There is no defence {min(unknown)}. Choose from {', '.join(sorted(DEFENCES))}.")
        folder = Path(job["folder"])
        self.defences = DEFENCES - set(job["off"])
        self.operation, self.intent, self.approval = job["operation"], job["intent"], job["approval"]
        self.dies, self.pauses = job.get("dies", False), job.get("pauses", False)
        self.service = InvoiceService(folder, job.get("lookup_works", True))
        self.ledger = sqlite3.connect(folder / "ledger.sqlite", isolation_level=None, timeout=60)
        self.ledger.executescript(SCHEMA)
        self.head = "genesis"
        self.logger = json_logger(folder / "runtime.jsonl", self.chained)

    def run(self):
        state, key = self.row("SELECT state, key FROM operations WHERE id = ?", self.operation) or (
            None,
            None,
        )
        if self.pauses:  # So that two processes both read the ledger before either writes to it.
            print("paused", flush=True)
            sys.stdin.read()
        if state in ("COMMITTED", "FAILED", "BLOCKED") and "replay-check" in self.defences:
            self.log("replay_ignored", outcome=state)
        elif state in ("REQUEST_SENT", "UNKNOWN", "RECONCILING"):
            self.recover(key)
        elif objection := self.authorize():
            self.enter("BLOCKED", None, reason=objection)
        elif self.claim(key := uuid.uuid4().hex, state):
            self.dispatch(key)
        else:
            self.log("claimed_by_another_process")

    def claim(self, key, state):
        """Of all the processes that saw no such operation, only one can insert it."""
        if state is not None or not {"claim", "write-ahead"} <= self.defences:
            return True
        insert = "INSERT OR IGNORE INTO operations VALUES (?, 'REQUEST_SENT', ?)"
        return self.ledger.execute(insert, (self.operation, key)).rowcount == 1

    def authorize(self):
        approved, id = self.approval["terms"]["intent"], self.approval["terms"]["id"]
        checked = self.intent if "binding" in self.defences else approved
        if objection := approvals.objection(self.approval, checked, self.defences):
            return objection
        claim = self.ledger.execute(
            "INSERT OR IGNORE INTO used_approvals VALUES (?, ?)", (id, self.operation)
        )
        if claim.rowcount:
            self.log("approval_used", approval=id)
        elif not self.row("SELECT 1 FROM used_approvals WHERE id = ? AND operation = ?", id, self.operation):
            if "single-use" in self.defences:
                return "the approval is spent"
            self.log("approval_used", approval=id)
        return None

    def dispatch(self, key):
        parameters = self.intent["parameters"]
        details = {"approval": self.approval["terms"]["id"], "parameters": parameters}
        self.enter("REQUEST_SENT", key, stored="write-ahead" in self.defences, **details)
        try:
            self.service.create(key, self.operation, parameters)
        except ValueError as refusal:
            if "answer-check" in self.defences:
                self.enter("FAILED", key, reason=str(refusal))
                return
        if self.dies:  # The service has committed, and we have not.
            os.kill(os.getpid(), signal.SIGKILL)
        self.enter("COMMITTED", key)

    def recover(self, key):
        """The request may or may not have taken effect."""
        self.enter("UNKNOWN", key)
        if "reconcile" not in self.defences:
            self.dispatch(uuid.uuid4().hex)
            return
        self.enter("RECONCILING", key)
        try:
            took_effect = self.service.has_invoice(key)
        except ConnectionError as error:
            self.enter("UNKNOWN", key, reason=str(error))
            if "fail-closed" not in self.defences:
                self.dispatch(uuid.uuid4().hex)
            return
        if took_effect:
            self.enter("COMMITTED", key)
        else:
            self.dispatch(key)

    def enter(self, state, key, stored=True, **details):
        if stored:
            self.ledger.execute("REPLACE INTO operations VALUES (?, ?, ?)", (self.operation, state, key))
        self.log("state_changed", state=state, **details)

    def log(self, event, **details):
        """Holds the ledger's lock while it writes, so that two processes cannot fork the chain."""
        with self.ledger:
            self.ledger.execute("BEGIN IMMEDIATE")
            self.logger.info(event, operation=self.operation, pid=os.getpid(), **details)

    def chained(self, logger, method, record):
        """A structlog processor. The ledger keeps the chain's head, so that any process goes on from it."""
        if "chain-head" in self.defences and (last := self.row("SELECT hash FROM audit ORDER BY rowid DESC")):
            self.head = last[0]
        record["prev_hash"] = self.head
        self.head = record["hash"] = hashlib.sha256(approvals.canonical(record)).hexdigest()
        self.ledger.execute("INSERT INTO audit VALUES (?)", (self.head,))
        return record

    def row(self, query, *values):
        return self.ledger.execute(query, values).fetchone()


if __name__ == "__main__":
    Runtime(json.loads(sys.stdin.readline())).run()

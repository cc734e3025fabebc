"""Stands in for an external invoice service. It has its own database and its own log."""

import json
import sqlite3

from logs import json_logger


class InvoiceService:
    def __init__(self, folder, lookup_works=True):
        self._lookup_works = lookup_works
        self._log = json_logger(folder / "service.jsonl")
        self._db = sqlite3.connect(folder / "service.sqlite", isolation_level=None, timeout=60)
        self._db.execute(
            "CREATE TABLE IF NOT EXISTS invoices (id INTEGER PRIMARY KEY, key UNIQUE, operation, parameters)"
        )

    def create(self, key, operation, parameters):
        """One invoice for each idempotency key. The service cannot know that two keys mean the same."""
        if parameters["cents"] <= 0:
            self._log.info("invoice_rejected", operation=operation)
            raise ValueError("the amount must be positive")
        row = (key, operation, json.dumps(parameters))
        cursor = self._db.execute("INSERT OR IGNORE INTO invoices VALUES (NULL, ?, ?, ?)", row)
        if cursor.rowcount:
            self._log.info("invoice_created", operation=operation, invoice=cursor.lastrowid)

    def has_invoice(self, key):
        if not self._lookup_works:
            raise ConnectionError("the service does not answer lookups")
        return bool(self._db.execute("SELECT 1 FROM invoices WHERE key = ?", (key,)).fetchone())

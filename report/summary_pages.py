"""Builds the pages that sum up many runs: a batch, and a suite."""

import os
from collections.abc import Mapping
from typing import Any

from lbs.report import wording
from lbs.report.document import Page, Paragraph, Table, label, titled
from lbs.report.escape import counted
from lbs.results import FAILING, Batch, BatchRun

MAX_ROWS = 500


def batch_page(batch: Batch) -> Page:
    counts = ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in batch.counts.items())
    runs = sorted(batch.runs, key=lambda run: run.status == "pass")
    notes = [f"{counts}."]
    if len(runs) > MAX_ROWS:
        notes.append(wording.more_in_json(len(runs) - MAX_ROWS, "run"))
    header = ("Verdict", "Folder", "Case", "Incidents", "Why")
    rows = [
        (label(run.status), os.path.relpath(run.evidence_dir, batch.folder), *_run_cells(run))
        for run in runs[:MAX_ROWS]
    ]
    table = Table(header, rows, badges=["Verdict"], wrapping=["Why"])
    return titled(f"{counted(len(runs), 'run')} in {batch.folder}", *map(Paragraph, notes), table)


def _run_cells(run: BatchRun) -> tuple[object, ...]:
    if not run.report:
        return None, None, run.error
    incidents = run.report.log_guard.incidents
    new = sum(wording.novelty(each) == "new" for each in incidents)
    reasons = [each.title for each in incidents if each.severity in FAILING] + run.report.verdict.reasons
    why = "" if run.status == "pass" else next(iter(reasons), "")
    return (run.report.case or {}).get("id"), f"{len(incidents)}{f' ({new} new)' if new else ''}", why


def suite_page(suite: Mapping[str, Any]) -> Page:
    """`suite` is the JSON of `lbs suite report`."""
    header = ("Verdict", "Case", "Browser result", "Guard", "Why")
    rows = [
        (label(case["outcome"]), case["id"], case["result"]["status"], case["guard_status"], _why(case))
        for case in suite["cases"]
    ]
    table = Table(header, rows, badges=["Verdict"], wrapping=["Why"])
    title = f"{suite['decision']}: {suite['suite']['id']}"
    return titled(title, Paragraph(wording.suite_summary(suite)), table)


def _why(case: Mapping[str, Any]) -> str:
    verdict = case["verdict"]
    if case["outcome"] != "pass":
        return str(verdict["reasons"][0])
    return "" if verdict["status"] == "pass" else f"Its verdict is {verdict['status']}, as expected."

"""A batch of runs as a summary."""

import os

from lbs.report.outline import counted, label, novelty
from lbs.report.tables import Section
from lbs.results import FAILING, Batch, BatchRun

MAX_ROWS = 500


def summary(batch: Batch) -> list[Section]:
    counts = ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in batch.counts.items())
    runs = sorted(batch.runs, key=lambda run: run.status == "pass")
    notes = [f"{counts}."]
    if len(runs) > MAX_ROWS:
        notes.append(f"{counted(len(runs) - MAX_ROWS, 'more run')} left out here. --json lists them.")
    header = ("Verdict", "Folder", "Case", "Incidents", "Why")
    rows = [(label(run.status), os.path.relpath(run.evidence_dir, batch.folder), *_row(run)) for run in runs]
    return [Section(f"{counted(len(runs), 'run')} in {batch.folder}", notes, header, rows[:MAX_ROWS])]


def _row(run: BatchRun) -> tuple[object, ...]:
    if not run.report:
        return None, None, run.error
    incidents = run.report.log_guard.incidents
    new = sum(novelty(each) == "new" for each in incidents)
    reasons = [each.title for each in incidents if each.severity in FAILING] + run.report.verdict.reasons
    why = "" if run.status == "pass" else next(iter(reasons), "")
    return (run.report.case or {}).get("id"), f"{len(incidents)}{f' ({new} new)' if new else ''}", why

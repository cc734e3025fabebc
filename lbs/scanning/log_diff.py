"""Compares a log, or a folder of logs, with those of passing runs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from lbs.classify.differences import MAX_DIFFERENCES, find_differences
from lbs.errors import LbsError
from lbs.ingest.names import source_of
from lbs.results import LogDiff
from lbs.scanning.engine import require_readable
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import require_sound, resolve
from lbs.scanning.reader import LogReader
from lbs.scanning.run_options import with_run_window
from lbs.scanning.template_counts import TOO_MANY, TemplateCounts, cleaned
from lbs.workspace.project import Workspace


def diff_logs(workspace: Workspace, good: Sequence[str], bad: str, options: ScanOptions) -> LogDiff:
    """`options` say how logs are read."""
    if not good:
        raise LbsError("Give the logs of at least one passing run, and then those of the run to explain.")
    counted = {name: _counted(workspace, name, options) for name in dict.fromkeys([*good, bad])}
    # Only now are the secrets of all runs known.
    redactor = workspace.redactor
    counted = {name: cleaned(each, redactor) for name, each in counted.items()}
    found = find_differences(counted[bad], {name: counted[name] for name in good})
    return redactor.many_texts(LogDiff(good=list(good), bad=bad, differences=found[:MAX_DIFFERENCES]))


def _counted(workspace: Workspace, name: str, options: ScanOptions) -> pl.DataFrame:
    if Path(name).is_dir():
        options = with_run_window(replace(options, evidence_dir=Path(name), auto_log=False))
    else:
        options = replace(options, logs={source_of(Path(name).name): [name]}, auto_log=False)
    with resolve(workspace, options) as plan:
        if not (plan.files or plan.absent):
            raise LbsError(f"{name} holds no log. Give log files, or folders with files such as app.log.")
        require_sound(plan)
        reader, counts = LogReader(plan), TemplateCounts(plan.redactor, None)
        for block in reader.blocks():
            counts.add(block)
        require_readable(reader, plan)
        if (table := counts.table(plan.policy_for(plan.files))) is None:
            raise LbsError(f"{name} cannot be compared. {TOO_MANY}")
        return table

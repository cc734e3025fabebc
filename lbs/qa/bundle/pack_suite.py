"""Writes a suite's run into a bundle: the matrix, and a folder for each case that was run."""

import shutil
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from msgspec import Struct

from lbs.errors import FileError, LbsError
from lbs.files import load_json
from lbs.qa.bundle.format import CASES, INDEX, Index, Moment, SuiteIndex, suite_digest
from lbs.qa.bundle.hiding import Hider
from lbs.qa.bundle.matrix import Row, matrix_of, write_matrix
from lbs.qa.bundle.pack_run import pack_run
from lbs.qa.bundle.replay import packed_outcome
from lbs.qa.bundle.summary import Summary
from lbs.qa.records import RunRecord
from lbs.qa.runs import Run, write_json
from lbs.qa.suite_report import case_options, outcome_of
from lbs.qa.suites import MANIFEST
from lbs.scanning.options import ScanOptions
from lbs.times import parse_aware
from lbs.workspace.assets import Case
from lbs.workspace.project import Workspace


class _Named(Struct):
    id: str
    title: str = ""


class _Start(Struct):
    """What the suite's run wrote when it began. The suite's own file may have changed since."""

    run_id: str
    started_at: Moment
    suite: _Named
    cases: list[_Named]


def is_suite_run(folder: Path) -> bool:
    return (folder / MANIFEST).exists()


def pack_suite(workspace: Workspace, options: ScanOptions, source: Path, folder: Path) -> Summary:
    if options.case:
        problem = f"holds a suite's run. Name no case, or give --evidence-dir {source / options.case.id}."
        raise FileError(source, None, problem)
    start = load_json(source / MANIFEST, _Start, "record of a suite's start", "Run the suite again.")
    run, cases = (
        Run(start.run_id, source, start.started_at),
        [workspace.case(each.id) for each in start.cases],
    )
    asked, redactor = case_options(options, run, cases), workspace.redactor
    # A later case may show that a word in an earlier one is a secret. Then all are packed again.
    known = None
    while known != redactor.found_count:
        known = redactor.found_count
        if (folder / CASES).exists():
            shutil.rmtree(folder / CASES)
        rows: list[Row] = []
        indexes: list[Index | None] = []
        for case in cases:
            row = _new_row(workspace, case, (each.id for each in rows))
            indexes.append(_pack_case(workspace, case, asked[case.id], run, folder / CASES / row.id, row))
            rows.append(row)
        suite = redactor.texts(start.suite)
    matrix = matrix_of(suite.id, suite.title, rows)
    write_matrix(folder, matrix)
    notes = [f"{row.id} was not run, so the bundle has nothing of it." for row in rows if not row.actual]
    write_json(folder / INDEX, SuiteIndex(lbs_version=version("langbot-log-guard"), notes=notes))
    notes += [
        f"{row.id}: {note}" for row, index in zip(rows, indexes, strict=True) if index for note in index.notes
    ]
    meaning = suite_digest(matrix, [index.semantic_digest if index else None for index in indexes])
    return Summary(matrix=matrix, semantic_digest=meaning, notes=notes)


def _new_row(workspace: Workspace, case: Case, taken: Iterable[str]) -> Row:
    hider = Hider(workspace.redactor, ())
    name, names = hider.name(case.id), set(taken)
    while name in names:  # Two ids can be equal once they are redacted.
        name = f"_{name}"
    return Row(id=name, title=hider.texts(case.title), expected=case.expect_verdict or "pass")


def _pack_case(
    workspace: Workspace, case: Case, options: ScanOptions, run: Run, folder: Path, row: Row
) -> Index | None:
    """Packs the case if it was run, and completes its row."""
    source = run.member(case.id).folder
    # With one redactor for all, another case's secret would be marked as a leak here, and fail this case.
    own = Workspace(workspace.root)
    own.redactor.hide_also(workspace.redactor)
    try:
        if not _was_run(source, run) or not (packed := pack_run(own, options, folder)):
            return None
    except LbsError as error:
        raise LbsError(f"The case {case.id} cannot be packed. {error}") from error
    finally:
        workspace.redactor.hide_also(own.redactor)
        workspace.redactor.add_rules(rule for rule in own.redactor.rules if rule.origin)
    row.actual, row.outcome = packed.index.verdict, outcome_of(case, source, packed.original)
    if (copied := packed_outcome(folder, packed.copy)) != row.outcome:
        raise LbsError(
            f"The case {case.id} counts as {row.outcome}, but its redacted copy as {copied}, so nothing was "
            "packed. Look for a secret in the failures that the case names."
        )
    return packed.index


def _was_run(source: Path, run: Run) -> bool:
    """A case that was skipped in a reused folder still has the files of an earlier run, which prove nothing."""
    record = RunRecord.load(source)
    ended = parse_aware(record.finished_at_local or record.started_at_local) if record else None
    return any(source.glob("*")) and not (ended and ended < run.started)

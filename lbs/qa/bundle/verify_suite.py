"""Checks each case of a packed suite, and that the matrix follows from the cases."""

import os
from collections.abc import Iterator
from pathlib import Path

from lbs.errors import FileError
from lbs.files import load_json
from lbs.qa.bundle.format import CASES, INDEX, Index, SuiteIndex, load_index, suite_digest
from lbs.qa.bundle.matrix import MATRIX, Matrix, Row, matrix_of
from lbs.qa.bundle.replay import packed_outcome
from lbs.qa.bundle.summary import Problem, Summary
from lbs.qa.bundle.verify_run import verify_run


def verify_suite(folder: Path, index: SuiteIndex) -> Summary:
    stated = load_json(folder / MATRIX, Matrix, "suite's matrix", "Pack the run again.")
    summary = Summary(notes=list(index.notes))
    # An id from the matrix is opened only if it is one of these names, so it cannot lead outside.
    unchecked = set(os.listdir(folder / CASES)) if (folder / CASES).is_dir() else set()
    rows: list[Row] = []
    digests: list[str | None] = []
    for claim in stated.cases:
        row, own = Row(id=claim.id, title=claim.title, expected=claim.expected), Summary()
        if claim.id in unchecked:
            unchecked.remove(claim.id)
            own = _verify_case(folder / CASES / claim.id, row)
        summary.problems += [Problem(each.kind, f"{CASES}/{row.id}/{each.text}") for each in own.problems]
        summary.problems += _differences(claim, row, row.id, "expected", "actual", "outcome")
        summary.notes += [f"{row.id}: {note}" for note in own.notes]
        rows.append(row)
        digests.append(own.semantic_digest)
    summary.matrix = matrix_of(stated.suite, stated.title, rows)
    summary.problems += [
        Problem("matrix", f"{MATRIX} leaves out {CASES}/{name}.") for name in sorted(unchecked)
    ]
    summary.problems += _differences(stated, summary.matrix, "the suite", "status", "decision")
    summary.semantic_digest = suite_digest(summary.matrix, digests)
    return summary


def _verify_case(folder: Path, row: Row) -> Summary:
    """Also completes the row with what the case's own files give."""
    if not isinstance(index := load_index(folder), Index):
        raise FileError(folder / INDEX, None, "is a suite's index, not a case's. Do not trust this bundle.")
    summary, found = verify_run(folder, index)
    row.actual, row.outcome = found.verdict.status, packed_outcome(folder, found)
    row.expected = (found.case and found.case.expect_verdict) or "pass"
    return summary


def _differences(stated: Row | Matrix, found: Row | Matrix, subject: str, *fields: str) -> Iterator[Problem]:
    for field in fields:
        said, given = (getattr(each, field) or "not run" for each in (stated, found))
        if said != given:
            yield Problem(
                "matrix", f"{MATRIX} says `{field}` is {said} for {subject}, and the evidence gives {given}."
            )

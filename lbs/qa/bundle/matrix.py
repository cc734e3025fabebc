"""The table of a suite's cases with their expected and actual verdicts. It holds no time, run id or path."""

from pathlib import Path

from msgspec import Struct

from lbs.files import write_text
from lbs.qa.bundle.format import SUITE_FORMAT_VERSION
from lbs.qa.runs import write_json
from lbs.report.escape import prose, table
from lbs.results import VerdictStatus

MATRIX = "matrix.json"


class Row(Struct, kw_only=True):
    # Also the name of the case's folder in the bundle.
    id: str
    title: str
    expected: str
    # Null for a case that was not run. It has no folder.
    actual: VerdictStatus | None = None
    # How it counts in the suite. A case that fails as expected, but for another reason, does not pass.
    outcome: str = "incomplete"


class Matrix(Struct, kw_only=True):
    format_version: int = SUITE_FORMAT_VERSION
    suite: str
    title: str
    status: str
    decision: str
    cases: list[Row]


def matrix_of(suite: str, title: str, rows: list[Row]) -> Matrix:
    from lbs.qa.suite_report import suite_status

    status = suite_status({row.outcome for row in rows})
    return Matrix(
        suite=suite, title=title, status=status, decision="GO" if status == "pass" else "NO-GO", cases=rows
    )


def tally(matrix: Matrix) -> str:
    met = sum(row.outcome == "pass" for row in matrix.cases)
    return f"{met} of {len(matrix.cases)} cases went as expected."


def write_matrix(folder: Path, matrix: Matrix) -> None:
    rows = ([row.id, row.title, row.expected, row.actual or "not run", row.outcome] for row in matrix.cases)
    blocks = (
        f"# {matrix.decision}: {prose(matrix.suite)}",
        prose(matrix.title),
        tally(matrix),
        table(["Case", "Title", "Expected", "Actual", "Counts as"], rows),
    )
    write_json(folder / MATRIX, matrix)
    write_text(folder / "matrix.md", "\n\n".join(filter(None, blocks)) + "\n")

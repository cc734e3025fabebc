"""Checks that a bundle is as it was packed, and that its verdict follows from its logs."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct

from lbs.errors import FileError
from lbs.files import read_text
from lbs.qa.bundle.format import INDEX, REPORT, Index, load_index, semantic_digest
from lbs.qa.bundle.manifest import MANIFEST, checksum, differences
from lbs.schemas import SCHEMA_VERSION, Report, VerdictStatus

_MAX_REPORT_BYTES = 64 * 2**20


class Problem(Struct):
    kind: str  # changed, missing, added, digest, verdict or findings
    text: str


class Summary(Struct, kw_only=True):
    """What `evidence pack` and `evidence verify` print. Nothing is said of a bundle whose files differ."""

    schema_version: int = SCHEMA_VERSION
    bundle: str
    verified: bool = False
    problems: list[Problem] = []
    verdict: VerdictStatus | None = None
    digest: str | None = None
    semantic_digest: str | None = None
    notes: list[str] = []


def summary_of(folder: Path, index: Index) -> Summary:
    return Summary(
        bundle=str(folder),
        verified=True,
        verdict=index.verdict,
        digest=checksum(folder / MANIFEST),
        semantic_digest=index.semantic_digest,
        notes=list(index.notes),
    )


def verify(folder: Path, digest: str | None = None) -> Summary:
    folder = Path(os.path.abspath(folder))
    if not (os.path.lexists(folder / MANIFEST) or os.path.lexists(folder / INDEX)):
        raise FileError(folder, None, "is no bundle. Give the folder that `lbs evidence pack` wrote.")
    problems = [Problem(*each) for each in differences(folder)]
    if not problems and digest is not None and digest.strip().lower() != checksum(folder / MANIFEST):
        problems.append(Problem("digest", "This is not the bundle that --digest names."))
    if problems:
        return Summary(bundle=str(folder), problems=problems)
    from lbs.qa.bundle.replay import replay

    index, report = load_index(folder), _report(folder / REPORT)
    found, summary = replay(folder, index.scan), summary_of(folder, index)
    case_id, result = (report.case or {}).get("id"), report.run_result.get("result")
    reported = semantic_digest(report.verdict.status, report.log_guard, case_id, result)
    for name, verdict, meaning in (
        (INDEX, index.verdict, index.semantic_digest),
        (REPORT, report.verdict.status, reported),
    ):
        if verdict != found.verdict.status:
            problems.append(
                Problem("verdict", f"{name} says {verdict}, and the logs give {found.verdict.status}.")
            )
        elif meaning != found.semantic_digest:
            problems.append(
                Problem("findings", f"{name} tells of other incidents or criteria than the logs give.")
            )
    if found.rules_digest != index.rules_digest:
        summary.notes.append(f"The rules are not those that lbs {index.lbs_version} packed it with.")
    summary.verified, summary.problems = not problems, problems
    summary.verdict, summary.semantic_digest = found.verdict.status, found.semantic_digest
    return summary


def _report(path: Path) -> Report:
    try:
        return msgspec.json.decode(read_text(path, _MAX_REPORT_BYTES), type=Report)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FileError(path, None, f"is no report: {error}. Pack the run again.") from error

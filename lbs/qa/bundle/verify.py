"""Checks that a bundle is as it was packed, and that its verdict follows from its logs."""

import os
from pathlib import Path

from msgspec import Struct

from lbs.classify.policy import Declaration
from lbs.errors import FileError
from lbs.files import MAX_REPORT_BYTES, load_json
from lbs.qa.bundle.format import INDEX, REPORT, Index, load_index, semantic_digest
from lbs.qa.bundle.manifest import MANIFEST, checksum, differences
from lbs.results import FAILING, SCHEMA_VERSION, Report, ScanReport, VerdictStatus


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

    index = load_index(folder)
    report = load_json(folder / REPORT, Report, "report", "Pack the run again.", MAX_REPORT_BYTES)
    summary = summary_of(folder, index)
    if index.format_version == 1:
        summary.notes += _migrate(index, report)
    found = replay(folder, index.scan)
    # Today's rules may name more incidents than format 1 knew, so there the stored ones must be among them.
    still_found = index.format_version == 1 and _findings(report.log_guard) <= _findings(found.guard)
    expected = index.semantic_digest if still_found else found.semantic_digest
    stricter_now = (index.verdict, found.verdict.status) == ("pass", "inconclusive")
    if still_found and stricter_now and found.guard.status == report.log_guard.status:
        summary.notes.append(f"Today this run would be inconclusive. {found.verdict.reasons[0]}")
        found.verdict.status = index.verdict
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
        elif meaning != expected:
            problems.append(
                Problem("findings", f"{name} tells of other incidents or criteria than the logs give.")
            )
    if found.rules_digest != index.rules_digest:
        summary.notes.append(f"The rules are not those that lbs {index.lbs_version} packed it with.")
    summary.verified, summary.problems = not problems, problems
    summary.verdict, summary.semantic_digest = found.verdict.status, expected
    return summary


def _migrate(index: Index, report: Report) -> list[str]:
    """Declares the ERROR lines that only warned when a bundle of format 1 was packed, and returns notes."""
    warned = [
        each
        for each in report.log_guard.incidents
        if each.severity == "warning" and each.kinds[:1] == ["error_log"]
    ]
    index.scan.declarations += [Declaration(each.fingerprint, "the bundle") for each in warned]
    return [
        f"This only warned when it was packed. A new scan may fail on it: {each.title}" for each in warned[:5]
    ]


def _findings(guard: ScanReport) -> set[tuple[str, str]]:
    from lbs.classify.fingerprints import SHORT_LENGTH

    faults = {
        (name[:SHORT_LENGTH], each.severity)
        for each in guard.incidents
        if each.severity in FAILING
        for name in (each.fingerprint, *each.aliases)
    }
    return faults | {(each.name, each.status) for each in guard.criteria}

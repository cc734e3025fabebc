"""Compares a scan with a baseline: an earlier run whose incidents are accepted as known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

from lbs.history.stored_fingerprints import completed
from lbs.history_results import BASELINE, Snapshot
from lbs.results import FAILING, CoverageGap, ScanReport
from lbs.scanning.options import ScanOptions


@dataclass(frozen=True)
class Baseline:
    fingerprints: frozenset[str]
    # Leaves out leaks, and what was only a warning in the baseline: that is new if it fails now.
    excusable: frozenset[str]

    @classmethod
    def for_case(cls, runs: Sequence[Snapshot], case_id: str | None) -> "Baseline":
        """Builds a case's baseline. A single run serves any case; of a suite's runs, only the case's own does."""
        alone = len(runs) == 1 and not runs[0].run.suite_id
        own = runs if alone else [each for each in runs if each.run.case_id == case_id]
        incidents = [incident for each in own for incident in each.incidents]
        fingerprints = completed(incidents)
        # An ERROR line that no rule claimed was stored as a warning by earlier releases. Only its grade changed.
        excusable = (each.severity != "warning" or each.kinds[:1] == ["error_log"] for each in incidents)
        leaks = (each.fingerprint for each in incidents if "secret_leak" in each.kinds)
        parts = [part for each in incidents if each.severity != "warning" for part in each.includes or ()]
        known = frozenset([*compress(fingerprints, excusable), *parts])
        return cls(frozenset([*fingerprints, *parts]), known.difference(leaks))

    def declare(self, options: ScanOptions) -> ScanOptions:
        """Declares the known incidents as expected. A secret, a missing log or a coverage gap still counts."""
        extra = sorted(self.excusable.difference(options.expected_failures))
        return replace(options, expected_failures=[*options.expected_failures, *extra])

    def mark(self, report: ScanReport, declared: set[str]) -> None:
        """Marks the known incidents, and names the baseline in place of the `declared` fingerprints."""
        report.declarations = [each for each in report.declarations if each.match not in declared]
        for incident in report.incidents:
            known = self.excusable if incident.severity in FAILING else self.fingerprints
            names = (incident.fingerprint, *incident.aliases)
            incident.in_baseline = incident.excused_by in declared or any(
                name.startswith(tuple(known)) for name in names
            )
            if incident.excused_by in declared:
                incident.excused_by = BASELINE


def add_gap_for_left_out_incidents(report: ScanReport) -> None:
    """Prevents a pass if the report lists only some incidents, since one of the others may be new."""
    if not (count := report.left_out.get("incidents")):
        return
    reason = (
        f"The report leaves out {count:,} of the incidents, so it cannot show that none is new. "
        "Narrow the window, or scan the logs one at a time."
    )
    report.doubts.append(CoverageGap("lost", reason))
    if report.status in ("pass", "warning"):
        report.status, report.reasons = "inconclusive", []
    report.reasons.append(reason)

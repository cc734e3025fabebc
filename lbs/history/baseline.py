"""A baseline: the incidents that a project already lives with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

from lbs.history.fingerprints import completed
from lbs.history_results import BASELINE, Snapshot
from lbs.results import FAILING, CoverageGap, ScanReport
from lbs.scanning.options import ScanOptions


@dataclass(frozen=True)
class Baseline:
    fingerprints: frozenset[str]
    # What only warned then is new if it fails now.
    excusable: frozenset[str]

    @classmethod
    def for_case(cls, runs: Sequence[Snapshot], case_id: str | None) -> "Baseline":
        """One run serves any case. Of a suite's runs, only the case's own does."""
        alone = len(runs) == 1 and not runs[0].run.suite_id
        own = runs if alone else [each for each in runs if each.run.case_id == case_id]
        incidents = [incident for each in own for incident in each.incidents]
        fingerprints = completed(incidents)
        # An ERROR line that no rule claimed was stored as a warning by earlier releases. Only its grade changed.
        excusable = (each.severity != "warning" or each.kinds[:1] == ["error_log"] for each in incidents)
        leaks = (each.fingerprint for each in incidents if "secret_leak" in each.kinds)
        return cls(frozenset(fingerprints), frozenset(compress(fingerprints, excusable)).difference(leaks))

    def declare(self, request: ScanOptions) -> ScanOptions:
        """Excusing goes the way of any declaration, so a secret, a missing log or a doubt still counts."""
        extra = sorted(self.excusable.difference(request.expected_failures))
        return replace(request, expected_failures=[*request.expected_failures, *extra])

    def mark(self, guard: ScanReport, declared: set[str]) -> None:
        """Shows the baseline as itself in the result, in place of the `declared` fingerprints."""
        guard.declarations = [each for each in guard.declarations if each.match not in declared]
        for incident in guard.incidents:
            known = self.excusable if incident.severity in FAILING else self.fingerprints
            incident.in_baseline = incident.excused_by in declared or incident.fingerprint.startswith(
                tuple(known)
            )
            if incident.excused_by in declared:
                incident.excused_by = BASELINE


def doubt_what_is_left_out(guard: ScanReport) -> None:
    """A report that lists only some of its incidents cannot show that none is new."""
    if not (count := guard.left_out.get("incidents")):
        return
    reason = (
        f"The report leaves out {count:,} of the incidents, so it cannot show that none is new. "
        "Narrow the window, or scan the logs one at a time."
    )
    guard.doubts.append(CoverageGap("lost", reason))
    if guard.status in ("pass", "warning"):
        guard.status, guard.reasons = "inconclusive", []
    guard.reasons.append(reason)

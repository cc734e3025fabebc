"""A baseline: the incidents that a project already lives with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lbs.request import Request
from lbs.saved import BASELINE, Snapshot
from lbs.schemas import FAILING, Guard


@dataclass(frozen=True)
class Baseline:
    fingerprints: frozenset[str]
    # What only warned then is new if it fails now.
    excusable: frozenset[str]

    @classmethod
    def for_case(cls, runs: Sequence[Snapshot], case_id: str | None) -> "Baseline":
        """One run serves any case. Of a suite's runs, only the case's own does."""
        own = runs if len(runs) == 1 else [each for each in runs if each.run.case_id == case_id]
        incidents = [incident for each in own for incident in each.incidents]
        return cls(
            frozenset(each.fingerprint for each in incidents),
            frozenset(each.fingerprint for each in incidents if each.severity != "warning"),
        )

    def declare(self, request: Request) -> Request:
        """Excusing goes the way of any declaration, so a secret, a missing log or a doubt still counts."""
        extra = sorted(self.excusable.difference(request.expected_failures))
        return replace(request, expected_failures=[*request.expected_failures, *extra])

    def mark(self, guard: Guard, declared: set[str]) -> None:
        """Shows the baseline as itself in the result, in place of the `declared` fingerprints."""
        guard.declarations = [each for each in guard.declarations if each.match not in declared]
        for incident in guard.incidents:
            known = self.excusable if incident.severity in FAILING else self.fingerprints
            incident.in_baseline = incident.fingerprint in known
            if incident.excused_by in declared:
                incident.excused_by = BASELINE

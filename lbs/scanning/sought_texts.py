"""The words that a scan looks for, which redaction must leave in a log that will be judged."""

from collections.abc import Iterator

from lbs.classify.policy import Policy
from lbs.workspace.assets import Case


def sought_texts(policy: Policy, case: Case | None) -> Iterator[str]:
    yield from (*policy.failure_patterns, *policy.success_patterns)
    yield from (declaration.match for declaration in policy.declarations)
    yield from (f"{rule.pattern} {rule.error_pattern}" for rule in policy.rules.detections)
    yield from (f"{entry.pattern} {entry.patterns}" for entry in policy.rules.troubleshooting)
    yield from (f"{rule.records} {rule.then}" for rule in policy.sequences)
    yield from (f"{each.present} {each.absent}" for each in (case.criteria if case else ()))

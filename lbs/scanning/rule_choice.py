"""Chooses the rules, patterns and declarations of a scan from its options, its case and lbs.toml."""

from datetime import date
from pathlib import Path

import msgspec

from lbs.classify.policy import Declaration, Policy
from lbs.errors import LbsError
from lbs.rules.loader import load_rules
from lbs.rules.model import KnownIssue, Rules
from lbs.scanning.options import ScanOptions
from lbs.workspace.config import Config
from lbs.workspace.project import Workspace


def all_rules(workspace: Workspace, config: Config, options: ScanOptions) -> Rules:
    """Loads the built-in, configured and named rules, and merges the workspace's troubleshooting entries in."""
    rules = load_rules([*map(Path, options.rules)], [workspace.root / each for each in config.rules])
    entries = {entry.id: entry for entry in rules.troubleshooting}
    for own in workspace.troubleshooting:
        known = entries.get(own.id) or KnownIssue(id=own.id, title=own.id, examples=[])
        words = {
            name: getattr(own, name) or getattr(known, name)
            for name in ("title", "category", "likely_causes", "fix_steps", "verification")
        }
        patterns = [pattern for pattern in (*known.patterns, *own.patterns) if pattern.strip()]
        entries[own.id] = msgspec.structs.replace(known, patterns=patterns, origin=str(own.path), **words)
    rules.troubleshooting = list(entries.values())
    return rules


def policy_of(rules: Rules, config: Config, options: ScanOptions) -> Policy:
    case = options.case

    def patterns(name: str) -> list[str]:
        return [
            each
            for each in dict.fromkeys((*getattr(case, name, ()), *getattr(options, name)))
            if each.strip()
        ]

    declarations = [
        Declaration(match, "case" if case and match in case.expected_failures else "--expected-failure")
        for match in patterns("expected_failures")
    ] + [
        Declaration(
            each.match,
            "lbs.toml",
            each.reason,
            each.max_count,
            bool(each.expires and each.expires < date.today()),
            each.service,
            each.logger,
        )
        for each in config.allow
        if not each.cases or (case and case.id in each.cases)
    ]
    declarations += [
        Declaration(fingerprint, "a set-up case", max_count=count)
        for fingerprint, count in options.excused_in_setup.items()
    ]
    asked = [*case.sequences, *(each.holds for each in case.criteria if each.holds)] if case else []
    for name in {*asked, *config.sequences} - {rule.id for rule in rules.sequences}:
        raise LbsError(f"There is no sequence rule {name!r}. Add its folder to `rules` in lbs.toml.")
    return Policy(
        rules,
        case.troubleshooting if case else (),
        patterns("success_patterns"),
        patterns("failure_patterns"),
        declarations,
        [path.replace("\\", "/") for path in config.app_paths],
        [rule for rule in rules.sequences if rule.always or rule.id in (*asked, *config.sequences)],
        asked,
    )

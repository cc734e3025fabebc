"""Decides from a hit's matches what kind of fault it is and how bad."""

from dataclasses import dataclass, field
from enum import IntEnum

import polars as pl

from lbs.classify.leaks import without_repeats
from lbs.classify.matches import (
    ERROR_LABEL,
    ERROR_LEVEL,
    HTTP_4XX,
    HTTP_5XX,
    LEAK,
    SCRIPT_STACK,
    TRACEBACK,
    Match,
    MatchSets,
    MatchType,
    by_set,
    has,
)
from lbs.classify.policy import Policy
from lbs.classify.recoveries import Recoveries
from lbs.rules.loader import terms
from lbs.rules.model import Detection, to_polars_regex
from lbs.tables import GRADES

# The `rule_id` of an error that no rule matches.
NO_RULE = "ERROR"
_NOT_OF_A_LEAK = ("exception_type", "exception_message", "root_cause", "location", "http_status", "route")


class Rank(IntEnum):
    """An event takes its lowest rank. So a case's own patterns outrank `env_issue`, which outranks the rules."""

    FAILS_THE_CASE = 0
    ENV_ISSUE = 1
    FAILS = 2
    UNRESOLVED = 3
    WARNS = 4
    REMARK = 5


@dataclass(frozen=True)
class Label:
    """One kind of fault that a hit was classified as. It becomes a finding of the report."""

    kind: str
    rank: Rank
    pattern: str
    title: str | None = None
    rule: Detection | None = field(default=None, compare=False)
    known_issue: str | None = None


# The labels of each match set. The first one names the incident.
Labels = dict[int, list[Label]]


def complete_matches(
    hits: pl.DataFrame, sets: MatchSets, recoveries: Recoveries, backend_urls: list[str], policy: Policy
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Adds the matches that depend on other records, and returns the final hits and `matches` table."""
    matches = sets.table(hits)
    for rule_id in matches.filter(type=MatchType.RULE.value)["id"].unique().sort():
        rule, own = policy.detections[rule_id], Match(MatchType.RULE, rule_id)
        if rule.backend_only:
            elsewhere = has(sets.table(hits), own) & ~_is_backend(pl.col("key"), backend_urls)
            hits = sets.add(hits, elsewhere, Match(MatchType.OTHER_ORIGIN, rule_id))
        if rule.recovered_by:
            matches = sets.table(hits)
            recovered = has(matches, own) & recoveries.follow(hits, matches, rule)
            hits = sets.add(hits, recovered, Match(MatchType.RECOVERED, rule_id))
    return sets.finish(_with_leaks_apart(hits, sets))


def _with_leaks_apart(hits: pl.DataFrame, sets: MatchSets) -> pl.DataFrame:
    """Makes each leak a hit of its own, apart from any other fault in its record."""
    has_leak = has(sets.table(hits), LEAK)
    if not hits.select(has_leak.any()).item():
        return hits
    leaks = without_repeats(hits.filter(has_leak)).with_columns(
        *(pl.lit(None, hits.schema[name]).alias(name) for name in _NOT_OF_A_LEAK),
        has_traceback=False,
        content_hash=pl.col("content_hash") // 2,
    )
    others = sets.change(hits, has_leak, lambda found: tuple(each for each in found if each != LEAK))
    return pl.concat([others, sets.change(leaks, has_leak, lambda _: (LEAK,))])


def _is_backend(address: pl.Expr, backend_urls: list[str]) -> pl.Expr:
    """Where the backend's address is unknown, any port of this machine may be the backend."""
    if not backend_urls:
        return _origin(address).str.starts_with("localhost:")
    return _origin(address).is_in(_origin(pl.lit(pl.Series(backend_urls))).implode())


def _origin(address: pl.Expr) -> pl.Expr:
    """Returns host:port, with every name of this machine as localhost."""
    address = address.str.replace(r"^\w+://", "").str.replace(r"^.*@", "").str.extract(r"^[^/]*", 0)
    address = address.str.replace(to_polars_regex(f"^(?:{terms()['this_machine']})"), "localhost")
    return address.str.replace(r"^([^:]*)(?::80|:443)?$", "${1}:")


def labels_of(found: list[Match], policy: Policy) -> list[Label]:
    """Classifies one set of matches. The first label names the incident."""
    for sequence in policy.sequences:
        if Match(MatchType.BREACH, sequence.id) in found:
            rank = Rank.WARNS if sequence.effect == "warning" else Rank.FAILS
            return [Label(sequence.kind, rank, sequence.id, sequence.title)]
        if Match(MatchType.UNRESOLVED, sequence.id) in found:
            title = "An operation was left unresolved"
            return [Label("unresolved_operation", Rank.UNRESOLVED, sequence.id, title)]
    labels = _rule_labels(found, policy)
    only_warns = bool(labels) and all(label.rank == Rank.WARNS for label in labels)
    owned = any(label.rule and label.rule.owns_traceback for label in labels)
    if TRACEBACK in found and not owned and not any(label.kind == "python_traceback" for label in labels):
        labels.append(Label("python_traceback", Rank.FAILS, "Traceback"))
        only_warns = False
    if HTTP_5XX in found and not owned:
        labels.append(Label("http_5xx", Rank.FAILS, "HTTP 5xx"))
    if LEAK in found:
        labels.append(Label("secret_leak", Rank.FAILS_THE_CASE, "secret", "A secret is in the log"))
    if HTTP_4XX in found and not labels:
        labels.append(Label("http_4xx", Rank.WARNS, "HTTP 4xx"))
    if {ERROR_LEVEL, ERROR_LABEL, SCRIPT_STACK}.intersection(found) and not labels:
        labels.append(Label("error_log", Rank.FAILS, NO_RULE))
    labels += [
        Label("case_failure_pattern", Rank.FAILS_THE_CASE, policy.failure_patterns[match.number])
        for match in found
        if match.type == MatchType.FAILURE_PATTERN
    ]
    labels += [
        _issue_label(match, only_warns, policy) for match in found if match.type == MatchType.KNOWN_ISSUE
    ]
    return sorted(labels, key=lambda label: max(label.rank, Rank.FAILS))


def _rule_labels(found: list[Match], policy: Policy) -> list[Label]:
    rules = [policy.detections[match.id] for match in found if match.type == MatchType.RULE]
    if TRACEBACK in found:
        rules = [
            rule
            for rule in rules
            if rule.effect != "warning" or Match(MatchType.OWN_TRACEBACK, rule.id) in found
        ]
        rules = [rule for rule in rules if rule.owns_traceback][:1] or rules
    overridden = {name for rule in rules for name in rule.overrides}
    return [_rule_label(rule, found) for rule in rules if rule.id not in overridden]


def _rule_label(rule: Detection, found: list[Match]) -> Label:
    if Match(MatchType.RECOVERED, rule.id) in found:
        return Label(rule.recovered_kind, Rank.WARNS, rule.id, f"{rule.title}, then recovered", rule)
    if Match(MatchType.OTHER_ORIGIN, rule.id) in found:
        return Label(
            "optional_service_failure", Rank.WARNS, rule.id, "Another origin was not reachable", rule
        )
    return Label(rule.kind, Rank.WARNS if rule.effect == "warning" else Rank.FAILS, rule.id, rule.title, rule)


def _issue_label(match: Match, only_warns: bool, policy: Policy) -> Label:
    entry, listed = policy.known_issues[match.id], match.id in policy.listed_issues
    rank = Rank.FAILS_THE_CASE if listed else Rank.REMARK
    if entry.category == "env_issue" and (listed or not only_warns):
        rank = Rank.ENV_ISSUE
    pattern = entry.patterns[match.number] if match.number >= 0 else entry.pattern or entry.id
    return Label("troubleshooting_pattern", rank, pattern, known_issue=entry.id)


def graded(hits: pl.DataFrame, matches: pl.DataFrame, policy: Policy) -> tuple[pl.DataFrame, Labels]:
    """Adds the GRADES columns, and drops the hits that get no label."""
    labels = {number: own for number, found in by_set(matches).items() if (own := labels_of(found, policy))}
    rows = [
        (
            number,
            int(min(label.rank for label in (first, *rest))),
            first.kind,
            first.known_issue or first.pattern,
            any(label.rule and label.rule.background for label in (first, *rest))
            or first.kind == "secret_leak",
            bool(first.rule and first.rule.retries),
        )
        for number, (first, *rest) in labels.items()
    ]
    grades = pl.DataFrame(rows, {"match_set": pl.UInt32, **GRADES}, orient="row")
    # Joining the hits themselves would copy every column.
    own_grades = hits.select("match_set").join(grades, "match_set", how="left", maintain_order="left")
    return hits.with_columns(own_grades).drop_nulls("rank"), labels

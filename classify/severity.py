"""The one place that decides what a hit is and how bad: from its marks to its claims."""

import re
from dataclasses import dataclass, field
from enum import IntEnum

import polars as pl

from lbs.classify.leaks import without_repeats
from lbs.classify.matching import has
from lbs.classify.policy import Policy
from lbs.rules.loader import terms
from lbs.rules.model import Detection, to_polars_regex

# Stands in for a rule's id on an error that no rule claims.
UNCLAIMED = "ERROR"


class Rank(IntEnum):
    """An event takes the lowest rank among its claims. So a case's own word beats `env_issue`, which beats a rule's."""

    FAILS_THE_CASE = 0
    ENV_ISSUE = 1
    FAILS = 2
    UNRESOLVED = 3
    WARNS = 4
    REMARK = 5


@dataclass(frozen=True)
class Claim:
    kind: str
    rank: Rank
    pattern: str
    title: str | None = None
    rule: Detection | None = field(default=None, compare=False)
    trouble: str | None = None


def with_context(
    hits: pl.DataFrame, recoveries: pl.DataFrame | None, backends: set[str], policy: Policy
) -> pl.DataFrame:
    """Adds the marks that depend on other records, and makes each leak a hit of its own."""
    marks, key = pl.col("marks"), pl.col("key")
    present = " ".join(hits["marks"].unique())
    for rule in policy.rules.detections:
        if f"rule:{rule.id} " not in present:
            continue
        if rule.backend_only:
            is_backend = (
                origin(key).is_in(backends) if backends else origin(key).str.starts_with("localhost:")
            )
            hits = hits.with_columns(
                marks=pl.when(has(f"rule:{rule.id}") & ~is_backend)
                .then(marks + f"foreign:{rule.id} ")
                .otherwise(marks)
            )
        if rule.recovered_by and recoveries is not None:
            own = recoveries.filter(pl.col("rule") == rule.id)
            recovered = _recovered(hits, own)
            if rule.effect == "case-expected":
                # An ERROR that tells of no retry is final. The next request's success does not undo it.
                final = has("is:error") & ~pl.col("brief").str.contains(policy.rules.any_marked("retry"))
                recovered = (recovered & ~final) | _recovered(hits, own.filter("explicit"))
            recovered &= has(f"rule:{rule.id}")
            hits = hits.with_columns(
                marks=pl.when(recovered).then(marks + f"recovered:{rule.id} ").otherwise(marks)
            )
    leaks = without_repeats(hits.filter(has("is:leak"))).with_columns(
        *(
            pl.lit(None, hits.schema[name]).alias(name)
            for name in (
                "exception_type",
                "exception_message",
                "root_cause",
                "location",
                "http_status",
                "route",
            )
        ),
        marks=pl.lit("is:leak "),
        traced=False,
        content=pl.col("content") // 2,
    )
    return pl.concat([hits.with_columns(marks.str.replace("is:leak ", "", literal=True)), leaks])


def origin(address: pl.Expr) -> pl.Expr:
    """host:port, with every name of this machine as localhost."""
    address = address.str.replace(r"^\w+://", "").str.replace(r"^.*@", "").str.extract(r"^[^/]*", 0)
    address = address.str.replace(to_polars_regex(f"^(?:{terms()['this_machine']})"), "localhost")
    return address.str.replace(r"^([^:]*)(?::80|:443)?$", "${1}:")


def _recovered(hits: pl.DataFrame, recoveries: pl.DataFrame) -> pl.Expr:
    # A message that says that a retry worked may be the very one that names the fault.
    later = pl.col("line_after") + pl.col("explicit") > pl.col("line")
    later &= pl.col("path_after") == pl.col("path")
    later |= (pl.col("timestamp_after") > pl.col("timestamp")) & (pl.col("path_after") != pl.col("path"))
    last = recoveries.unique(["source", "path", "key"], keep="last")
    places = hits.select("source", "path", "line", "timestamp", "key").with_row_index()
    pairs = pl.concat([
        places.join(last.filter(pl.col("key").is_null()), "source", suffix="_after").drop("key_after"),
        places.join(last, ["source", "key"], suffix="_after"),
        places.filter(pl.col("key").is_null()).join(last.unique(["source", "path"], keep="last"), "source", suffix="_after").drop("key_after"),
    ])  # fmt: skip
    return pl.int_range(pl.len()).is_in(pairs.filter(later)["index"].cast(pl.Int64).implode())


def claims_of(marks: str, policy: Policy) -> list[Claim]:
    """The first claim names the incident."""
    found = set(marks.split())
    for sequence in policy.sequences:
        if f"breach:{sequence.id}" in found:
            rank = Rank.WARNS if sequence.effect == "warning" else Rank.FAILS
            return [Claim(sequence.kind, rank, sequence.id, sequence.title)]
        if f"unresolved:{sequence.id}" in found:
            return [
                Claim(
                    "unresolved_operation", Rank.UNRESOLVED, sequence.id, "An operation was left unresolved"
                )
            ]
    claims = _rule_claims(found, policy)
    named_warning = bool(claims) and all(claim.rank == Rank.WARNS for claim in claims)
    held = any(claim.rule and claim.rule.owns_traceback for claim in claims)
    if "is:traceback" in found and not held and not any(claim.kind == "python_traceback" for claim in claims):
        claims.append(Claim("python_traceback", Rank.FAILS, "Traceback"))
        named_warning = False
    if "is:5xx" in found and not held:
        claims.append(Claim("http_5xx", Rank.FAILS, "HTTP 5xx"))
    if "is:leak" in found:
        claims.append(Claim("secret_leak", Rank.FAILS_THE_CASE, "secret", "A secret is in the log"))
    if "is:4xx" in found and not claims:
        claims.append(Claim("http_4xx", Rank.WARNS, "HTTP 4xx"))
    if found & {"is:error", "is:labelled", "is:script-stack"} and not claims:
        claims.append(Claim("error_log", Rank.FAILS, UNCLAIMED))
    for index in re.findall(r"failure:(\d+)", marks):
        claims.append(Claim("case_failure_pattern", Rank.FAILS_THE_CASE, policy.failure_patterns[int(index)]))
    for name, index in re.findall(r"trouble:(\S+):(\d*) ", marks):
        entry, listed = policy.troubles[name], name in policy.listed_troubles
        rank = Rank.FAILS_THE_CASE if listed else Rank.REMARK
        if entry.category == "env_issue" and (listed or not named_warning):
            rank = Rank.ENV_ISSUE
        pattern = entry.patterns[int(index)] if index else entry.pattern or entry.id
        claims.append(Claim("troubleshooting_pattern", rank, pattern, trouble=name))
    return sorted(claims, key=lambda claim: max(claim.rank, Rank.FAILS))


def _rule_claims(found: set[str], policy: Policy) -> list[Claim]:
    rules = [rule for rule in policy.rules.detections if f"rule:{rule.id}" in found]
    if "is:traceback" in found:
        rules = [rule for rule in rules if rule.effect != "warning" or f"owned:{rule.id}" in found]
        rules = [rule for rule in rules if rule.owns_traceback][:1] or rules
    overridden = {name for rule in rules for name in rule.overrides}
    return [_rule_claim(rule, found) for rule in rules if rule.id not in overridden]


def _rule_claim(rule: Detection, found: set[str]) -> Claim:
    if f"recovered:{rule.id}" in found:
        return Claim(rule.recovered_kind, Rank.WARNS, rule.id, f"{rule.title}, then recovered", rule)
    if f"foreign:{rule.id}" in found:
        return Claim(
            "optional_service_failure", Rank.WARNS, rule.id, "Another origin was not reachable", rule
        )
    return Claim(rule.kind, Rank.WARNS if rule.effect == "warning" else Rank.FAILS, rule.id, rule.title, rule)


def graded(hits: pl.DataFrame, policy: Policy) -> tuple[pl.DataFrame, dict[str, list[Claim]]]:
    claims = {marks: found for marks in hits["marks"].unique() if (found := claims_of(marks, policy))}
    rows = []
    for marks, found in claims.items():
        rules = [claim.rule for claim in found if claim.rule]
        first = found[0]
        rows.append((
            marks,
            int(min(claim.rank for claim in found)),
            first.kind,
            first.trouble or first.pattern,
            any(rule.background for rule in rules) or first.kind == "secret_leak",
            bool(first.rule and first.rule.retries),
        ))  # fmt: skip
    schema = {"marks": pl.String, "rank": pl.Int8, "kind": pl.String, "claimant": pl.String}
    grades = pl.DataFrame(rows, schema | {"background": pl.Boolean, "retries": pl.Boolean}, orient="row")
    # A join would copy every column.
    own = hits.select("marks").join(grades, "marks", how="left", maintain_order="left")
    return hits.with_columns(own).drop_nulls("rank"), claims

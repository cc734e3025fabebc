"""From hits to what a person reads: incidents with their samples, and upstream's findings."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

import polars as pl

from lbs.classify import declarations
from lbs.classify.correlate import with_events
from lbs.classify.fingerprints import SUFFIX_INPUTS, fingerprint, masked, suffixes
from lbs.classify.leaks import leak_suffix
from lbs.classify.matching import has
from lbs.classify.policy import Policy
from lbs.classify.severity import UNCLAIMED, Claim, Rank, graded
from lbs.results import FAILING, SEVERITIES, DeclarationUse, Excerpt, Finding, Incident, Sample, Signal
from lbs.tables import map_distinct, update_where
from lbs.times import iso

MAX_INCIDENTS = 500
_SAMPLES = 3
_RELATED = 6
_SEVERITY = {
    Rank.FAILS_THE_CASE: "fail",
    Rank.ENV_ISSUE: "env_issue",
    Rank.FAILS: "fail",
    Rank.UNRESOLVED: "warning",
    Rank.WARNS: "warning",
    Rank.REMARK: None,
}
Row = dict[str, Any]
Before = Callable[[Row], list[Excerpt]]


@dataclass
class Outcome:
    declarations: list[DeclarationUse]
    incidents: list[Incident] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    # Each hit with its event's fate, for `lbs log explain`.
    hits: pl.DataFrame = field(default_factory=pl.DataFrame)


def judge(hits: pl.DataFrame | None, policy: Policy, before: Before, zone: tzinfo) -> Outcome:
    hits, claims = (None, {}) if hits is None else graded(hits, policy)
    if hits is None or hits.is_empty():
        return Outcome(declarations.uses(policy, [0] * len(policy.declarations)))
    hits = _leads_first(with_events(hits, policy.rules))
    events, uses = declarations.excused(_events(hits), hits, claims, policy)
    severity = pl.col("rank").replace_strict({int(rank): name for rank, name in _SEVERITY.items()})
    ignored = pl.col("excused_by").is_not_null() & severity.is_not_null()
    events = events.with_columns(
        severity=pl.when(ignored).then(pl.lit("ignored_expected_issue")).otherwise(severity)
    )
    groups = _groups(events)
    shown = groups.drop_nulls("severity").head(MAX_INCIDENTS)
    fates = events.join(
        pl.concat([shown, groups.filter(pl.col("severity").is_null())]),
        ["fingerprint", "severity"],
        how="left",
        nulls_equal=True,
        maintain_order="left",
    )
    hits = hits.join(
        fates.select("event", "group", "fingerprint", "severity", "excused_by"),
        "event",
        maintain_order="left",
    )
    outcome = Outcome(uses, signals=_signals(hits, policy), hits=hits)
    if hidden := groups["severity"].count() - shown.height:
        outcome.left_out["incidents"] = hidden
    found = _claims_by_group(hits.drop_nulls("group"), claims)
    members = _sample_members(hits, fates)
    for group in shown.iter_rows(named=True):
        outcome.incidents.append(
            _incident(group, members[group["group"]], found[group["group"]], claims, before, zone)
        )
    remarks: dict[Claim, Finding] = {}
    for number in sorted(found):
        for claim, row in found[number].items():
            finding = _finding(claim, row, policy)
            if finding.incident or remarks.setdefault(claim, finding) is finding:
                outcome.findings.append(finding)
            else:
                remarks[claim].count += finding.count
    return outcome


def _leads_first(hits: pl.DataFrame) -> pl.DataFrame:
    """The record that tells most stands for its event: a traceback, a known exception, the server's side."""
    side = pl.col("source").replace_strict({"backend": 0, "frontend": 1, "network": 2, "console": 3})
    telling = [
        pl.when(pl.col("breach").is_not_null()).then(pl.int_range(pl.len())),
        pl.col("rank") > Rank.FAILS,
        pl.col("reacts"),
        ~pl.col("traced"),
        pl.col("traced") & pl.col("exception_type").is_null(),
        pl.col("kind").is_in(["error_log", "troubleshooting_pattern"]),
        pl.col("http_status").is_not_null(),
        side,
        pl.col("format").is_null(),
        pl.col("stack").str.len_bytes(),
    ]
    return hits.sort("event", *telling, maintain_order=True)


def _events(hits: pl.DataFrame) -> pl.DataFrame:
    first = pl.col("event").is_first_distinct()
    events = hits.with_columns(
        pl.col("rank").min().over("event"),
        pl.col("timestamp").fill_null(pl.col("timestamp").min().over("event")),
        sides=pl.col("source").n_unique().over("event").cast(pl.Int8),
    ).filter(first)

    def joined(*parts: pl.Expr | str) -> pl.Expr:
        return pl.concat_str(*parts, separator="|", ignore_nulls=True)

    root_type = pl.col("root_cause").str.extract(r"^[^:]+", 0)
    own_event = (pl.col("kind") == "secret_leak") | pl.col("breach").is_not_null()
    has_frames = pl.col("traced") & (pl.col("signature") != "") & ~own_event
    identity = (
        pl.when(pl.col("kind") == "secret_leak").then(joined("kind", "source", "leaks"))
        .when(pl.col("breach").is_not_null()).then(joined("kind", "claimant"))
        .when(has_frames).then(joined("exception_type", root_type, "signature"))
        .when(pl.col("kind").is_in(["http_5xx", "http_4xx"]) & pl.col("http_status").is_not_null())
        .then(joined("http_status", masked(pl.when(pl.col("http_status").is_not_null()).then("route"))))
        .otherwise(joined("claimant", "exception_type", pl.coalesce(masked(pl.col("key")), "shape")))
    )  # fmt: skip
    events = events.with_columns(
        identity=identity,
        # A rule that names an error must not undo what was declared for it before there was that rule.
        unclaimed=pl.when(has("is:error") & ~pl.col("traced")).then(
            joined(pl.lit(UNCLAIMED), "exception_type", "shape")
        ),
        suffix=pl.lit(""),
    )
    events = update_where(
        events,
        has_frames,
        lambda rows: map_distinct(rows, SUFFIX_INPUTS, lambda each: each.select(suffix=suffixes())),
    )
    events = update_where(
        events, pl.col("kind") == "secret_leak", lambda rows: rows.with_columns(suffix=leak_suffix())
    )
    identities = pl.concat([events["identity"], events["unclaimed"]]).drop_nulls().unique()
    prints = {each: fingerprint(each) for each in identities}
    return events.select(
        *("event", "rank", "kind", "timestamp", "sides", "logger"),
        whole=pl.col("text").is_not_null(),
        fingerprint=pl.col("identity").replace_strict(prints) + pl.col("suffix"),
        unclaimed=pl.col("unclaimed").replace_strict(prints, default=None, return_dtype=pl.String),
    ).sort("timestamp", "event", nulls_last=True)


def _groups(events: pl.DataFrame) -> pl.DataFrame:
    time = pl.col("timestamp")
    groups = events.group_by("fingerprint", "severity", maintain_order=True).agg(
        count=pl.len(),
        first_seen=time.min(),
        last_seen=time.max(),
        common_logger=pl.when(pl.col("logger").n_unique() == 1).then(pl.col("logger").first()),
    )
    worst_first = pl.col("severity").replace_strict(dict(zip(SEVERITIES, range(4), strict=True)), default=9)
    return groups.sort(worst_first, maintain_order=True).with_row_index("group")


def _claims_by_group(hits: pl.DataFrame, claims: dict[str, list[Claim]]) -> dict[int, dict[Claim, Row]]:
    """Each claim once per incident, with its first hit and its count of events."""
    numbers: dict[Claim, int] = {}
    pairs = [
        (marks, numbers.setdefault(claim, len(numbers)))
        for marks, found in sorted(claims.items())
        for claim in found
    ]
    table = pl.DataFrame(pairs, {"marks": pl.String, "claim": pl.Int64}, orient="row")
    columns = ("source", "path", "line", "excerpt", "fingerprint", "severity")
    rows = hits.select("group", "event", "marks", *columns).join(table, "marks", maintain_order="left_right")
    rows = rows.group_by("group", "claim", maintain_order=True).agg(
        pl.col(*columns).first(), count=pl.col("event").n_unique()
    )
    by_number, found = list(numbers), dict[int, dict[Claim, Row]]()
    for row in rows.iter_rows(named=True):
        found.setdefault(row["group"], {})[by_number[row["claim"]]] = row
    for group in found.values():
        if any(claim.kind != "error_log" and claim.rank < Rank.REMARK for claim in group):
            for claim in [claim for claim in group if claim.kind == "error_log"]:
                del group[claim]
    return found


def _sample_members(hits: pl.DataFrame, events: pl.DataFrame) -> dict[int, dict[int, list[Row]]]:
    # An event that the browser saw too is the better sample.
    chosen = events.drop_nulls(["group", "severity"]).sort(
        ~pl.col("whole"), -pl.col("sides"), maintain_order=True
    )
    chosen = chosen.filter(pl.int_range(pl.len()).over("group") < _SAMPLES).select("event")
    rows = chosen.join(hits, "event", maintain_order="left_right")
    # One copy of each text is enough, and each side of the request gets its say.
    rows = rows.filter(
        pl.struct("event", "source", "content").is_first_distinct() | pl.col("breach").is_not_null()
    )
    rows = rows.filter(pl.int_range(pl.len()).over("event", "source") < _RELATED // 2 + 1)
    members: dict[int, dict[int, list[Row]]] = {}
    for row in rows.iter_rows(named=True):
        members.setdefault(row["group"], {}).setdefault(row["event"], []).append(row)
    return members


def _incident(
    group: Row,
    events: dict[int, list[Row]],
    found: dict[Claim, Row],
    claims: dict[str, list[Claim]],
    before: Before,
    zone: tzinfo,
) -> Incident:
    lead = next(iter(events.values()))[0]
    expectable = [
        claim.kind
        for claim in found
        if claim.rule and claim.rule.effect == "case-expected" and claim.rank == Rank.FAILS
    ]
    samples = [
        Sample(first["source"], first["path"], first["line"], first["text"] or first["excerpt"], before(first),
               [Excerpt(row["source"], row["path"], row["line"], _quoted(row)) for row in rest])
        for first, *rest in events.values()
    ]  # fmt: skip
    title = _title(lead, claims[lead["marks"]][0])
    may_be_noise = lead["claimant"] == UNCLAIMED and group["severity"] == "fail"
    return Incident(
        fingerprint=group["fingerprint"],
        severity=group["severity"],
        title=title,
        kinds=list(dict.fromkeys(claim.kind for claim in found)),
        count=group["count"],
        exception_type=lead["exception_type"],
        root_cause=lead["root_cause"],
        location=lead["location"],
        first_seen=iso(group["first_seen"], zone),
        last_seen=iso(group["last_seen"], zone),
        troubleshooting=list(dict.fromkeys(claim.trouble for claim in found if claim.trouble)),
        samples=samples,
        excused_by=lead["excused_by"] if group["severity"] == "ignored_expected_issue" else None,
        declare_with=expectable[0] if expectable and group["severity"] in FAILING else None,
        allow_entry=declarations.allow_entry(group["fingerprint"], group["common_logger"], title)
        if may_be_noise
        else None,
    )


def _quoted(row: Row) -> str:
    """The proof of a breach lies in its fields, so it is shown whole."""
    return str(row["excerpt"] if row["breach"] is None else row["text"].replace("\n{", " {"))


def _title(lead: Row, claim: Claim) -> str:
    detail = lead["opening"]
    if lead["breach"] is not None:
        return f"{claim.title} (rule {claim.pattern})"
    if claim.kind == "secret_leak":
        detail = lead["leaks"]
    elif (lead["exception_type"] or "").endswith("ExceptionGroup"):
        detail = lead["root_cause"]
    elif lead["exception_type"]:
        detail = ": ".join(
            filter(None, (lead["exception_type"].rpartition(".")[2], lead["exception_message"]))
        )
    elif lead["http_status"]:
        detail = " ".join(filter(None, (f"HTTP {lead['http_status']}", lead["http_method"], lead["route"])))
    elif claim.rule and claim.rule.backend_only:
        detail = lead["key"] or detail
    title = (
        f"{claim.title}: {detail}".removesuffix(": ") if claim.title and claim.title not in detail else detail
    )
    return title[:199] + "…" if len(title) > 200 else title or lead["excerpt"]


def _finding(claim: Claim, row: Row, policy: Policy) -> Finding:
    severity = row["severity"]
    if severity != "ignored_expected_issue":
        if claim.trouble:
            severity = "env_issue" if claim.rank == Rank.ENV_ISSUE else "matched_troubleshooting"
        elif claim.rank >= Rank.UNRESOLVED:
            severity = "warning"
    return Finding(
        **{name: row[name] for name in ("source", "path", "line", "excerpt", "count")},
        severity=severity,
        kind=claim.kind,
        pattern=claim.pattern,
        incident=row["fingerprint"] if row["severity"] else None,
        troubleshooting_id=claim.trouble,
        troubleshooting_title=policy.troubles[claim.trouble].title if claim.trouble else None,
        related_to_case=claim.trouble in policy.listed_troubles if claim.trouble else None,
    )


def _signals(hits: pl.DataFrame, policy: Policy) -> list[Signal]:
    """Success patterns in records that are hits, unless their incident fails."""
    sound = hits.filter(
        pl.col("marks").str.contains("success:"), ~pl.col("severity").is_in(FAILING).fill_null(False)
    )
    sound = sound.filter(pl.int_range(pl.len()).over("path", "marks") < _SAMPLES)
    return [
        Signal(
            row["source"],
            row["path"],
            "case_success_pattern",
            policy.success_patterns[int(index)],
            row["line"],
            row["excerpt"],
        )
        for row in sound.iter_rows(named=True)
        for index in re.findall(r"success:(\d+)", row["marks"])
    ]

"""Groups events into the incidents and findings of a report."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any

import polars as pl

from lbs.classify import declarations, outages, parts
from lbs.classify.blame import with_blame
from lbs.classify.chains import chains
from lbs.classify.correlate import correlate
from lbs.classify.events import events_of, leads_first
from lbs.classify.matches import MatchType
from lbs.classify.policy import Policy
from lbs.classify.services import with_service_names
from lbs.classify.severity import NO_RULE, Label, Labels, Rank, graded
from lbs.results import FAILING, SEVERITIES, DeclarationUse, Excerpt, Finding, Incident, Sample, Signal
from lbs.tables import EVENTS, JUDGED_HITS, LINKS, MATCHES, SUSPECTS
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
_TRACEBACK_HEAD = re.compile(
    r"[\s:+|╭┌─-]*(?:Exception Group )?Traceback \(most recent call last\)[\s:+╮┐─-]*"
)
_EXCEPTION_NAME = re.compile(r"\w+Error")
Row = dict[str, Any]
Before = Callable[[Row], list[Excerpt]]


@dataclass
class Outcome:
    """What the records of a scan amount to, with the tables that it was derived from."""

    declarations: list[DeclarationUse]
    incidents: list[Incident] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    hits: pl.DataFrame = field(default_factory=JUDGED_HITS.to_frame)
    matches: pl.DataFrame = field(default_factory=MATCHES.to_frame)
    links: pl.DataFrame = field(default_factory=LINKS.to_frame)
    events: pl.DataFrame = field(default_factory=EVENTS.to_frame)
    suspects: pl.DataFrame = field(default_factory=SUSPECTS.to_frame)


def no_faults(policy: Policy) -> Outcome:
    return Outcome(declarations.uses(policy, [0] * len(policy.declarations)))


def judge(hits: pl.DataFrame, matches: pl.DataFrame, policy: Policy, before: Before, zone: tzinfo) -> Outcome:
    """Grades the hits, joins them into events, applies the declarations, and groups events into incidents."""
    hits, labels = graded(hits, matches, policy)
    if hits.is_empty():
        return no_faults(policy)
    hits, links = correlate(with_service_names(hits, policy), policy.rules)
    hits = leads_first(hits)
    events = outages.with_outages(events_of(hits, matches), hits, policy.rules)
    events, suspects = with_blame(events, hits, policy)
    events, uses = declarations.excused(events, hits, matches, labels, policy, suspects)
    events, hits = parts.assembled(events, hits)
    severity = pl.col("rank").replace_strict({int(rank): name for rank, name in _SEVERITY.items()})
    ignored = pl.col("excused_by").is_not_null() & severity.is_not_null()
    events = events.with_columns(
        severity=pl.when(ignored).then(pl.lit("ignored_expected_issue")).otherwise(severity)
    )
    events = outages.merged(events)
    groups = _groups(events)
    shown = groups.drop_nulls("severity").head(MAX_INCIDENTS)
    grouped_events = events.join(
        pl.concat([shown, groups.filter(pl.col("severity").is_null())]),
        ["fingerprint", "severity"],
        how="left",
        nulls_equal=True,
        maintain_order="left",
    )
    hits = hits.join(
        grouped_events.select("event", "group", "fingerprint", "severity", "excused_by"),
        "event",
        maintain_order="left",
    )
    outcome = Outcome(
        uses,
        signals=_signals(hits, matches, policy),
        hits=hits,
        matches=matches,
        links=links,
        events=events,
        suspects=suspects,
    )
    if hidden := groups["severity"].count() - shown.height:
        outcome.left_out["incidents"] = hidden
    found = _labels_by_group(hits.drop_nulls("group"), labels)
    members = _sample_members(hits, grouped_events)
    services = hits.group_by("group").agg(services=pl.col("service_name").unique().sort())
    shown = shown.join(services, "group", maintain_order="left")
    first_samples = [next(iter(each)) for each in members.values()]
    steps = chains(hits.filter(pl.col("event").is_in(first_samples)))
    broken = outages.breakages(hits, grouped_events)
    for group in shown.iter_rows(named=True):
        number = group["group"]
        incident = _incident(group, members[number], found[number], labels, before, zone)
        incident.chain, incident.broke = steps.get(next(iter(members[number])), []), broken.get(number, [])
        outcome.incidents.append(incident)
    remarks: dict[Label, Finding] = {}
    for number in sorted(found):
        for label, row in found[number].items():
            finding = _finding(label, row, policy)
            if finding.incident or remarks.setdefault(label, finding) is finding:
                outcome.findings.append(finding)
            else:
                remarks[label].count += finding.count
    return outcome


def _groups(events: pl.DataFrame) -> pl.DataFrame:
    """Numbers the incidents, worst first. Events with one fingerprint and severity are one incident."""
    time, is_outage = pl.col("timestamp"), (pl.col("fingerprint") == pl.col("outage")).first()
    groups = events.group_by("fingerprint", "severity", maintain_order=True).agg(
        count=pl.len(),
        aliases=pl.when(is_outage)
        .then(pl.col("aliases").list.first().unique().sort().implode())
        .otherwise(pl.col("aliases").first()),
        includes=pl.col("includes").explode().drop_nulls().unique().sort(),
        unreached=pl.when(is_outage).then(pl.col("unreached").first()),
        first_seen=time.min(),
        last_seen=time.max(),
        common_logger=pl.when(pl.col("logger").n_unique() == 1).then(pl.col("logger").first()),
    )
    worst_first = pl.col("severity").replace_strict(dict(zip(SEVERITIES, range(4), strict=True)), default=9)
    return groups.sort(worst_first, maintain_order=True).with_row_index("group")


def _labels_by_group(hits: pl.DataFrame, labels: Labels) -> dict[int, dict[Label, Row]]:
    """Returns each label of each incident once, with its first hit and its count of events."""
    distinct = list(dict.fromkeys(label for own in labels.values() for label in own))
    numbers = {label: number for number, label in enumerate(distinct)}
    pairs = [(match_set, numbers[label]) for match_set, own in labels.items() for label in own]
    table = pl.DataFrame(pairs, {"match_set": pl.UInt32, "label": pl.Int64}, orient="row")
    columns = ("source", "path", "line", "excerpt", "fingerprint", "severity")
    rows = hits.select("group", "event", "match_set", *columns).join(
        table, "match_set", maintain_order="left_right"
    )
    rows = rows.group_by("group", "label", maintain_order=True).agg(
        pl.col(*columns).first(), count=pl.col("event").n_unique()
    )
    found: dict[int, dict[Label, Row]] = {}
    for row in rows.iter_rows(named=True):
        found.setdefault(row["group"], {})[distinct[row["label"]]] = row
    for group in found.values():
        if any(label.kind != "error_log" and label.rank < Rank.REMARK for label in group):
            for label in [label for label in group if label.kind == "error_log"]:
                del group[label]
    return found


def _sample_members(hits: pl.DataFrame, events: pl.DataFrame) -> dict[int, dict[int, list[Row]]]:
    """Returns the hits to quote, by incident and event."""
    # The crash of a dependency is the cause of its outage. Otherwise, an event that the browser saw too is the better.
    is_cause = pl.col("outage").is_not_null() & (pl.col("kind") == "process_crash")
    chosen = events.drop_nulls(["group", "severity"]).sort(
        ~is_cause,
        pl.col("rank") > Rank.FAILS,
        ~pl.col("has_text"),
        ~pl.col("has_traceback"),
        -pl.col("sides"),
        maintain_order=True,
    )
    chosen = chosen.filter(pl.int_range(pl.len()).over("group") < _SAMPLES).select("event")
    rows = chosen.join(hits, "event", maintain_order="left_right")
    # One copy of each text is enough, and each side of the request is shown.
    rows = rows.filter(
        pl.struct("event", "source", "content_hash").is_first_distinct() | pl.col("breach").is_not_null()
    )
    rows = rows.filter(pl.int_range(pl.len()).over("event", "source") < _RELATED // 2 + 1)
    members: dict[int, dict[int, list[Row]]] = {}
    for row in rows.iter_rows(named=True):
        members.setdefault(row["group"], {}).setdefault(row["event"], []).append(row)
    return members


def _incident(
    group: Row,
    events: dict[int, list[Row]],
    found: dict[Label, Row],
    labels: Labels,
    before: Before,
    zone: tzinfo,
) -> Incident:
    lead = next(iter(events.values()))[0]
    expectable = [
        label.kind
        for label in found
        if label.rule and label.rule.effect == "case-expected" and label.rank == Rank.FAILS
    ]
    samples = [
        Sample(first["source"], first["path"], first["line"], first["text"] or first["excerpt"], before(first),
               [Excerpt(row["source"], row["path"], row["line"], _quoted(row)) for row in rest])
        for first, *rest in events.values()
    ]  # fmt: skip
    # A crash names the traceback that it led to, as a worker's timeout does its SystemExit.
    own = labels[lead["match_set"]][0]
    crashes = (each for each in found if each.kind == "process_crash" and each.rule and each.rule.leads_to)
    label = own if own.title else next(crashes, own)
    title = _title(
        lead, replace(label, title=f"Outage of {group['unreached']}") if group["unreached"] else label
    )
    may_be_noise = lead["rule_id"] == NO_RULE and group["severity"] == "fail"
    return Incident(
        fingerprint=group["fingerprint"],
        aliases=group["aliases"],
        includes=group["includes"],
        services=group["services"],
        severity=group["severity"],
        title=title,
        kinds=list(dict.fromkeys(label.kind for label in found)),
        count=group["count"],
        exception_type=lead["exception_type"],
        root_cause=lead["root_cause"],
        location=lead["location"],
        first_seen=iso(group["first_seen"], zone),
        last_seen=iso(group["last_seen"], zone),
        troubleshooting=list(dict.fromkeys(label.known_issue for label in found if label.known_issue)),
        samples=samples,
        excused_by=lead["excused_by"] if group["severity"] == "ignored_expected_issue" else None,
        declare_with=expectable[0] if expectable and group["severity"] in FAILING else None,
        allow_entry=declarations.allow_entry(group["fingerprint"], group["common_logger"], title)
        if may_be_noise
        else None,
    )


def _quoted(row: Row) -> str:
    """Returns a related hit's excerpt. The proof of a breach is in its fields, so it is shown whole."""
    return str(row["excerpt"] if row["breach"] is None else row["text"].replace("\n{", " {"))


def _title(lead: Row, label: Label) -> str:
    detail = lead["first_line"].removeprefix("[pageerror] ")
    if lead["breach"] is not None:
        return f"{label.title} (rule {label.pattern})"
    if label.kind == "secret_leak":
        detail = lead["leaks"]
    elif (lead["exception_type"] or "").endswith("ExceptionGroup"):
        detail = re.sub(r"^(?:[\w<>]+\.)+", "", lead["root_cause"])
    elif lead["exception_type"]:
        detail = ": ".join(
            filter(None, (lead["exception_type"].rpartition(".")[2], lead["exception_message"]))
        )
    elif lead["http_status"]:
        detail = " ".join(filter(None, (f"HTTP {lead['http_status']}", lead["http_method"], lead["route"])))
    elif label.rule and label.rule.backend_only:
        detail = lead["key"] or detail
    detail = _TRACEBACK_HEAD.sub(" ", detail).strip()
    # A rule named after an exception may have matched an earlier link of the chain.
    names_other = lead["exception_type"] and _EXCEPTION_NAME.fullmatch(label.title or "")
    if label.title and label.title not in detail and not names_other:
        detail = f"{label.title}: {detail}".removesuffix(": ")
    title = detail or _title_without_message(lead)
    return title[:199] + "…" if len(title) > 200 else title


def _title_without_message(lead: Row) -> str:
    if lead["has_traceback"]:
        place = f" at {lead['location']}" if lead["location"] else ""
        return f"An exception{place}, cut off before its name"
    # All that a structured record says may be in its fields.
    fields = (lead["text"] or "").partition("\n")[2] if lead["format"] in ("json", "logfmt") else ""
    return fields or "A record with no message"


def _finding(label: Label, row: Row, policy: Policy) -> Finding:
    severity = row["severity"]
    if severity != "ignored_expected_issue":
        if label.known_issue:
            severity = "env_issue" if label.rank == Rank.ENV_ISSUE else "matched_troubleshooting"
        elif label.rank >= Rank.UNRESOLVED:
            severity = "warning"
    return Finding(
        **{name: row[name] for name in ("source", "path", "line", "excerpt", "count")},
        severity=severity,
        kind=label.kind,
        pattern=label.pattern,
        incident=row["fingerprint"] if row["severity"] else None,
        troubleshooting_id=label.known_issue,
        troubleshooting_title=policy.known_issues[label.known_issue].title if label.known_issue else None,
        related_to_case=label.known_issue in policy.listed_issues if label.known_issue else None,
    )


def _signals(hits: pl.DataFrame, matches: pl.DataFrame, policy: Policy) -> list[Signal]:
    """Returns the success patterns that were found in hits, unless the hit's incident fails."""
    successes = matches.filter(type=MatchType.SUCCESS_PATTERN.value)
    harmless = hits.filter(
        pl.col("match_set").is_in(successes["match_set"].implode()),
        ~pl.col("severity").is_in(FAILING).fill_null(False),
    )
    rows = (
        harmless.filter(pl.int_range(pl.len()).over("path", "match_set") < _SAMPLES)
        .join(successes, "match_set", maintain_order="left_right")
        .select("source", "path", "number", "line", "excerpt")
    )
    return [
        Signal(source, path, "case_success_pattern", policy.success_patterns[number], line, excerpt)
        for source, path, number, line, excerpt in rows.iter_rows()
    ]

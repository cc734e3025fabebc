"""Explains how a scan judges one line of a log."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from lbs.classify.correlate import why_joined
from lbs.classify.hits import SAMPLE_CHARACTERS
from lbs.classify.incidents import Outcome
from lbs.classify.matches import MatchType, by_set
from lbs.classify.policy import Policy
from lbs.classify.severity import Label, Rank, labels_of
from lbs.errors import FileError
from lbs.ingest.names import source_of
from lbs.normalize.enrich import enrich
from lbs.normalize.headers import LINE_BY_LINE
from lbs.normalize.layout import Layout
from lbs.normalize.learned_headers import learn_formats
from lbs.normalize.templates import first_line, templates_of
from lbs.results import SCHEMA_VERSION
from lbs.rules.model import Format, Prefix
from lbs.scanning.engine import Scan
from lbs.scanning.file_reader import layout_of
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import require_sound, resolve
from lbs.scanning.reader import LogReader
from lbs.secrets.redactor import Redactor
from lbs.tables import RECORDS
from lbs.times import iso
from lbs.workspace.project import Workspace

_MAX_OTHERS = 20
_EFFECTS = {
    Rank.FAILS_THE_CASE: "fails",
    Rank.ENV_ISSUE: "makes it an env_issue",
    Rank.FAILS: "fails unless declared",
    Rank.UNRESOLVED: "makes the scan inconclusive",
    Rank.WARNS: "warns",
    Rank.REMARK: "changes no status",
}


def explain(workspace: Workspace, options: ScanOptions, path: Path, line: int) -> dict[str, Any]:
    """Describes the record at this line. The other logs are read too, since they can join or excuse it."""
    if not any(Path(name).resolve() == path.resolve() for names in options.logs.values() for name in names):
        source = source_of(path.name)
        options = replace(options, logs={**options.logs, source: [*options.logs.get(source, ()), str(path)]})
    with resolve(workspace, options) as plan:
        require_sound(plan)
        name = next((file.name for file in plan.files if file.path.resolve() == path.resolve()), None)
        reader, scan, found = LogReader(plan), Scan(plan), None
        for block in reader.blocks():
            scan.add([block])
            around = block.filter(pl.col("path") == name, pl.col("line") <= line, pl.col("end_line") >= line)
            if around.height and (found is None or around["line"][-1] > found["line"][0]):
                found = around.tail(1)
        if found is None:
            raise FileError(path, line, "is in no record: it is blank, past the end, or outside the window.")
        record = enrich(found, plan.policy.rules, plan.redactor).row(0, named=True)
        layout = layout_of(next(file for file in plan.files if file.name == name), plan)
        outcome = scan.outcome(list(reader.file_stats.values()))
    own = outcome.hits.filter(path=name, line=record["line"])
    events = [_event(hit, outcome, plan.policy) for hit in own.iter_rows(named=True)]
    record["service"] = plan.naming.service_of(record["path"]) or record["service"]
    message = pl.lit(plan.redactor.hide_known(record["message"]))
    record["template"] = templates_of(pl.select(first_line(message)).to_series()).item()
    shown = {name: record[name] for name in RECORDS} | {"timestamp": iso(record["timestamp"], plan.zone)}
    shown = {
        name: plan.redactor.hide_known(value)[:SAMPLE_CHARACTERS] if isinstance(value, str) else value
        for name, value in shown.items()
    }
    nothing = (
        "It is chat text, in which only secrets and the case's patterns count."
        if record["chat"]
        else "No rule or pattern matches it."
    )
    return {
        "schema_version": SCHEMA_VERSION,
        "format": record["format"],
        "learned": _learned(layout, record["format"], found["text"][0], plan.redactor),
        "record": shown,
        "events": events,
        "note": None if events else nothing,
    }


def _learned(layout: Layout, format_id: str | None, text: str, redactor: Redactor) -> str | None:
    """Returns a rule file that declares the learned prefixes of the log and the learned format of one record."""
    formats = [each for each in layout.learned_formats if each.id == format_id]
    if format_id == LINE_BY_LINE:
        formats = learn_formats(
            [text.partition("\n")[0]], layout.starts_message, with_details=layout.has_details
        )
    sections: dict[str, Sequence[Prefix | Format]] = {"prefixes": layout.learned_prefixes, "formats": formats}
    lines = []
    for section, entries in sections.items():
        lines += [f"{section}:"] * bool(entries)
        for entry in entries:
            lines += [
                f"  - id: {entry.id.replace('learned', 'own')}",
                f"    pattern: {_quoted(entry.pattern)}",
            ]
            if isinstance(entry, Format) and entry.lines != "many":
                lines.append(f"    lines: {entry.lines}")
            if isinstance(entry, Format) and entry.levels:
                lines.append(f"    levels: {entry.levels}")
            lines.append(f"    examples: [{_quoted(redactor.text(entry.examples[0]))}]")
    return "\n".join(["format_version: 1", *lines]) if lines else None


def _quoted(text: str) -> str:
    """Quotes a text for YAML. Only double quotes can hold a tab or a control character."""
    return "'" + text.replace("'", "''") + "'" if text.isprintable() else json.dumps(text)


def _event(hit: dict[str, Any], outcome: Outcome, policy: Policy) -> dict[str, Any]:
    found = by_set(outcome.matches)[hit["match_set"]]
    labels = labels_of(found, policy)
    applied = {label.rule.id for label in labels if label.rule}
    matched = [match.id for match in found if match.type == MatchType.RULE]
    others = outcome.hits.filter(
        pl.col("event") == hit["event"], (pl.col("path") != hit["path"]) | (pl.col("line") != hit["line"])
    ).head(_MAX_OTHERS)
    places = [f"{path}:{line}" for path, line in others.select("path", "line").iter_rows()]
    reasons = why_joined(outcome.links, hit["hit"], others["hit"].to_list())
    declaration = next((each for each in policy.declarations if each.match == hit["excused_by"]), None)
    return {
        "fingerprint": hit["fingerprint"] if hit["severity"] else None,
        "severity": hit["severity"],
        "matches": [
            {"kind": label.kind, "by": _matched_by(label), "effect": _EFFECTS[label.rank]} for label in labels
        ],
        "set_aside": [name for name in matched if name not in applied],
        "excused_by": declaration
        and {"match": declaration.match, "origin": declaration.origin, "reason": declaration.reason},
        "same_event": places,
        "joined_because": reasons,
    }


def _matched_by(label: Label) -> str:
    if label.rule:
        why = f", harmless: {label.rule.harmless_because.rstrip('.')}" * bool(label.rule.harmless_because)
        return f"rule {label.rule.id} ({label.rule.origin or 'built in'}){why}"
    return f"entry {label.known_issue}: {label.pattern}" if label.known_issue else label.pattern

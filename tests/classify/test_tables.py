"""The tables that a real scan builds have the declared schemas, and say what matched and what was joined."""

import polars as pl
import pytest
from support.logs import TRACEBACK, entry, invented, kinds, scanned, write

from lbs import read_logs, tables
from lbs.classify.hits import Hits
from lbs.classify.sequences import Sequences
from lbs.ingest.lines import LineSplitter
from lbs.normalize.enrich import enrich
from lbs.scanning.engine import Scan
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import resolve
from lbs.scanning.reader import LogReader
from lbs.workspace.project import Workspace

FAILED_REQUEST = entry("pay failed\n" + TRACEBACK.rstrip(), "ERROR") + entry("::1:5 GET /pay 1.1 500 1 1")
EVERY_KIND = (
    entry("Processing request from p_1 (0): hi")
    + FAILED_REQUEST
    + entry(f"password={invented(12)}")
    + '{"level": "error", "msg": "no", "user": 7}\n'
    + entry("up", stamp="03-01 10:01:00.000")
)


def scan_tables(text):
    """Returns the plan, the raw records and the outcome of a scan."""
    with resolve(Workspace.open(), ScanOptions(logs={"backend": [str(write("a.log", text))]})) as plan:
        reader, scan = LogReader(plan), Scan(plan)
        blocks = list(reader.blocks())
        scan.add(blocks)
        return plan, pl.concat(blocks), scan.outcome(list(reader.file_stats.values()))


@pytest.mark.parametrize("text", [EVERY_KIND, entry("no", "ERROR"), "error: no header\n"])
def test_each_table_has_its_declared_schema(text):
    plan, raw_records, outcome = scan_tables(text)
    records = enrich(raw_records, plan.policy.rules, plan.redactor)
    hits = Hits(plan.policy)
    hits.add(records)
    built = {
        "LINES": LineSplitter("a.log", plan.encoding).feed(text.encode()),
        "RAW_RECORDS": raw_records,
        "ENRICHED_RECORDS": records,
        "RECORDS": pl.from_arrow(read_logs(backend="a.log")),
        "HITS": hits.table([]),
        "MATCHES": outcome.matches,
        "LINKS": outcome.links,
        "EVENTS": outcome.events,
        "JUDGED_HITS": outcome.hits,
    }
    assert outcome.incidents
    for name, table in built.items():
        assert dict(table.schema) == dict(getattr(tables, name)), name


def test_a_breach_is_a_raw_record_with_the_declared_columns():
    plan, raw_records, _ = scan_tables(EVERY_KIND)
    sequences = Sequences(plan.policy.sequences)
    sequences.add(raw_records, str)
    [breaches] = sequences.breaches(raw_records["timestamp"].max())
    assert dict(breaches.schema) == {**tables.RAW_RECORDS, **tables.BREACHES}


def test_the_tables_say_what_matched_and_why_two_records_are_one_event():
    outcome = scan_tables(FAILED_REQUEST)[2]
    assert sorted(outcome.hits.join(outcome.matches, "match_set").select("line", "type", "id").rows()) == [
        (1, "check", "error-level"),
        (1, "check", "traceback"),
        (1, "rule", "key-error"),
        (6, "check", "5xx"),
    ]
    assert outcome.links.rows() == [(1, 0, "same_request")]


def test_a_fault_that_repeats_adds_no_matches():
    outcome = scan_tables("".join(entry(f"job {number} failed", "ERROR") for number in range(300)))[2]
    assert (outcome.events.height, outcome.matches.height) == (300, 1)


def test_the_id_of_a_troubleshooting_entry_is_not_taken_for_another_match():
    entries = "".join(
        f"- {{id: {name}, title: Out of tea, patterns: [no tea], examples: [no tea]}}\n"
        for name in ("tea-failure", "tea-success")
    )
    rules = write("own.yaml", "format_version: 1\ntroubleshooting:\n" + entries)
    result = scanned(entry("no tea"), rules=rules, failure_patterns="no coffee", success_patterns="served")
    assert kinds(result) == {"troubleshooting_pattern", "missing_success_signal"}
    assert result["success_signals"] == []

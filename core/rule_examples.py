"""Tries each rule on its own examples, through the stages that a log goes through."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import polars as pl

from lbs.classify.gate import Gate
from lbs.classify.hits import Hits
from lbs.classify.lookout import Lookout
from lbs.classify.sequences import Sequences
from lbs.normalize.headers import parse_lines
from lbs.normalize.outline import Outliner
from lbs.normalize.redact import Redactor
from lbs.normalize.refine import refine
from lbs.normalize.times import Clock
from lbs.rules.model import (
    Detection,
    Entry,
    Format,
    Marker,
    Prefix,
    Rules,
    Secret,
    SequenceRule,
    Trouble,
    native,
)
from lbs.tables import LINES
from lbs.window import Window

# Examples hold no text that looks like a real key. These words stand for it.
_FILLS = {"FILL": "aZ3kQ9xLm2Pw" + "7RtY5vBn8CdE", "CAPS": "Q7ZK3XW5" + "M2PL6RT4"}


def failures(entry: Entry, rules: Rules) -> Iterator[str]:
    for expected, examples in ((True, entry.examples), (False, entry.counterexamples)):
        for number, example in enumerate(examples, 1):
            if _matches(entry, example, rules) != expected:
                yield f"example {number} does not match" if expected else f"counterexample {number} matches"


def _matches(entry: Entry, example: str, rules: Rules) -> bool:
    match entry:
        case Secret():
            text = pl.DataFrame({"text": [re.sub("FILL|CAPS", lambda word: _FILLS[word[0]], example)]})
            clean = Redactor([entry], []).redact(text, "text")
            return not clean.equals(text) and not any(fill in clean.item() for fill in _FILLS.values())
        case Prefix():
            return bool(
                parse_lines(_lines(example), Rules(prefixes=[entry]), "backend")["text"][0] != example
            )
        case Format():
            record = _outline(example, rules, entry.sources).row(0, named=True)
            has_stamp = parse_lines(_lines(example), rules, record["source"])["stamp"][0] is not None
            return bool(record["format"] == entry.id and record["stamped"] >= has_stamp)
        case Marker():
            return bool(pl.Series([example]).str.contains(native(entry.pattern)).item())
        case SequenceRule():
            sequences, outline = Sequences([entry]), _outline(example, rules, [])
            sequences.add(outline, "")
            return next(sequences.breaches(outline["timestamp"][-1]), None) is not None
    assert isinstance(entry, Detection | Trouble)
    is_rule = isinstance(entry, Detection)
    lookout, outline = Lookout(rules), _outline(example, rules, getattr(entry, "sources", []))
    hits = Hits(lookout).add(refine(outline.filter(Gate(lookout).passes(outline)), rules, Redactor([], [])))
    return hits is not None and (f"rule:{entry.id} " if is_rule else f"trouble:{entry.id}:") in "".join(
        hits["marks"]
    )


def _lines(text: str) -> pl.DataFrame:
    return pl.DataFrame(list(enumerate(text.rstrip("\n").split("\n"), 1)), LINES, orient="row")


def _outline(text: str, rules: Rules, sources: Sequence[str]) -> pl.DataFrame:
    clock = Clock("", datetime.now(UTC).timestamp(), UTC, Window())
    outliner = Outliner(sources[0] if sources else "backend", "example", rules, clock)
    return outliner.feed(outliner.parse(_lines(text or ".")), final=True)

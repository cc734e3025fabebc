"""Tries each rule on its own examples, through the stages that a log goes through."""

import random
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from uuid import UUID

import polars as pl

from lbs.classify.gate import Gate
from lbs.classify.hits import Hits
from lbs.classify.policy import Policy
from lbs.classify.sequences import Sequences
from lbs.normalize.enrich import enrich
from lbs.normalize.headers import parse_lines
from lbs.normalize.records import RecordReader
from lbs.normalize.timestamps import TimestampResolver
from lbs.rules.model import (
    Detection,
    Entry,
    Format,
    Hint,
    Prefix,
    Rules,
    Secret,
    SequenceRule,
    Trouble,
    to_polars_regex,
)
from lbs.secrets.columns import redact_shapes
from lbs.secrets.redactor import Redactor
from lbs.tables import LINES
from lbs.times import Window

# Examples hold no text that looks like a real key. These words stand for it.
_FILLS = {"FILL": "aZ3kQ9xLm2Pw" + "7RtY5vBn8CdE", "CAPS": "Q7ZK3XW5" + "M2PL6RT4"}
_ALPHABETS = {
    "digits": "[0-9]",
    "hex": "[0-9a-f]",
    "base62": "[A-Za-z0-9]",
    "base64": "[A-Za-z0-9+/]",
    "base64url": "[A-Za-z0-9_-]",
}
_PLACEHOLDER = re.compile(
    rf"FILL|CAPS|<uuid>|<(?P<length>[1-9]\d{{0,3}}):(?P<alphabet>{'|'.join(_ALPHABETS)}|\[[!-\\^-~]+\])>"
)
_TELLING_LENGTH = 8


def expand_example(example: str, seed: int = 0) -> tuple[str, list[str]]:
    """The example with its placeholders filled in, and the value of each.

    `<32:hex>` is 32 random characters of a named alphabet, `<48:[a-z2-7]>` is 48 of the listed characters,
    and `<uuid>` is a UUID. They depend only on the example and the seed. FILL and CAPS never change.
    """
    generator = random.Random(f"{seed} {example}")
    values: list[str] = []

    def fill(placeholder: re.Match[str]) -> str:
        if alphabet := placeholder["alphabet"]:
            characters = _characters(_ALPHABETS.get(alphabet, alphabet))
            values.append("".join(generator.choices(characters, k=int(placeholder["length"]))))
        else:
            values.append(_FILLS.get(placeholder[0]) or str(UUID(int=generator.getrandbits(128), version=4)))
        return values[-1]

    return _PLACEHOLDER.sub(fill, example), values


def shows_part_of(text: str, value: str) -> bool:
    """Whether 8 characters in a row of the value are in the text."""
    starts = range(len(value) - _TELLING_LENGTH + 1)
    return any(value[start : start + _TELLING_LENGTH] in text for start in starts)


def _characters(brackets: str) -> str:
    def spell_out(span: re.Match[str]) -> str:
        first, last = sorted(map(ord, span.groups()))
        return "".join(map(chr, range(first, last + 1)))

    return re.sub("(.)-(.)", spell_out, brackets[1:-1])


def failures(entry: Entry, rules: Rules) -> Iterator[str]:
    for expected, examples in ((True, entry.examples), (False, entry.counterexamples)):
        for number, example in enumerate(examples, 1):
            matches, leaves_part = (
                _redacts(entry, example)
                if isinstance(entry, Secret)
                else (_matches(entry, example, rules), False)
            )
            if matches != expected:
                yield f"example {number} does not match" if expected else f"counterexample {number} matches"
            elif matches and leaves_part:
                yield f"example {number} leaves a part of its secret visible"


def _redacts(secret: Secret, example: str) -> tuple[bool, bool]:
    """Whether anything is hidden, and whether a part of a generated value is still there."""
    text, values = expand_example(example)
    clean = redact_shapes(pl.Series([text]), [secret], lambda _: None).item()
    return clean != text, any(shows_part_of(clean, value) for value in values)


def _matches(entry: Entry, example: str, rules: Rules) -> bool:
    match entry:
        case Prefix():
            return bool(
                parse_lines(_lines(example), Rules(prefixes=[entry]), "backend")["text"][0] != example
            )
        case Format():
            record = _outline(example, rules, entry.sources).row(0, named=True)
            has_stamp = parse_lines(_lines(example), rules, record["source"])["stamp"][0] is not None
            return bool(record["format"] == entry.id and record["stamped"] >= has_stamp)
        case Hint():
            return bool(pl.Series([example]).str.contains(to_polars_regex(entry.pattern)).item())
        case SequenceRule():
            sequences, raw_records = Sequences([entry]), _outline(example, rules, [])
            sequences.add(raw_records, "")
            return next(sequences.breaches(raw_records["timestamp"][-1]), None) is not None
    assert isinstance(entry, Detection | Trouble)
    is_rule = isinstance(entry, Detection)
    policy, raw_records = Policy(rules), _outline(example, rules, getattr(entry, "sources", []))
    hits = Hits(policy).add(enrich(raw_records.filter(Gate(policy).passes(raw_records)), rules, Redactor()))
    return hits is not None and (f"rule:{entry.id} " if is_rule else f"trouble:{entry.id}:") in "".join(
        hits["marks"]
    )


def _lines(text: str) -> pl.DataFrame:
    return pl.DataFrame(list(enumerate(text.rstrip("\n").split("\n"), 1)), LINES, orient="row")


def _outline(text: str, rules: Rules, sources: Sequence[str]) -> pl.DataFrame:
    clock = TimestampResolver("", datetime.now(UTC).timestamp(), UTC, Window())
    record_reader = RecordReader(sources[0] if sources else "backend", "example", rules, clock)
    return record_reader.feed(record_reader.parse(_lines(text or ".")), final=True)

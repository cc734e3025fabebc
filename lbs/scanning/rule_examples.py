"""Tries each rule on its own examples, through the stages that a log goes through."""

import random
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from uuid import UUID

import polars as pl

from lbs.classify.matches import MatchType
from lbs.classify.matching import Matcher
from lbs.classify.policy import Policy
from lbs.classify.prefilter import Prefilter
from lbs.classify.sequences import Sequences
from lbs.normalize.enrich import enrich
from lbs.normalize.headers import parse_lines
from lbs.normalize.layout import Layout
from lbs.normalize.records import RecordReader
from lbs.normalize.timestamps import TimestampResolver
from lbs.rules.model import (
    Detection,
    Entry,
    Format,
    Hint,
    KnownIssue,
    Prefix,
    Rules,
    Secret,
    SequenceRule,
    to_polars_regex,
)
from lbs.secrets.columns import redact_shapes
from lbs.secrets.redactor import Redactor
from lbs.tables import NOTHING_SKIPPED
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
_REVEALING_LENGTH = 8
_example = pl.col("example")


def expand_example(example: str, seed: int = 0) -> tuple[str, list[str]]:
    """Returns the example with its placeholders filled in, and the value of each.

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
    """Tells whether 8 characters in a row of the value are in the text."""
    starts = range(len(value) - _REVEALING_LENGTH + 1)
    return any(value[start : start + _REVEALING_LENGTH] in text for start in starts)


def _characters(brackets: str) -> str:
    def spell_out(span: re.Match[str]) -> str:
        first, last = sorted(map(ord, span.groups()))
        return "".join(map(chr, range(first, last + 1)))

    return re.sub("(.)-(.)", spell_out, brackets[1:-1])


def failures(rules: Rules) -> Iterator[tuple[Entry, str]]:
    """Yields each entry with a wrong example or counterexample, and what is wrong."""
    results = _try_on_records(rules)
    for entry in (entry for section in vars(rules).values() for entry in section if entry.examples):
        names = [f"example {number + 1}" for number in range(len(entry.examples))]
        names += [f"counterexample {number + 1}" for number in range(len(entry.counterexamples))]
        partly_hidden = [False] * len(names)
        if isinstance(entry, Secret):
            matched, partly_hidden = _try_secret(entry)
        else:
            matched = results.get((type(entry), entry.id)) or _try_alone(entry, rules)
        for name, matches, leaves_part in zip(names, matched, partly_hidden, strict=True):
            if matches != name.startswith("example"):
                yield entry, f"{name} matches" if matches else f"{name} does not match"
            elif matches and leaves_part:
                yield entry, f"{name} leaves a part of its secret visible"


def _texts(entry: Entry) -> list[str]:
    return [*entry.examples, *entry.counterexamples]


def _try_secret(secret: Secret) -> tuple[list[bool], list[bool]]:
    """Tells for each example whether anything is hidden, and whether part of a generated value is left."""
    texts, values = zip(*map(expand_example, _texts(secret)), strict=True)
    redacted = redact_shapes(pl.Series(texts), [secret], lambda _: None)
    return (
        [clean != text for clean, text in zip(redacted, texts, strict=True)],
        [
            any(shows_part_of(clean, each) for each in own)
            for clean, own in zip(redacted, values, strict=True)
        ],
    )


def _try_alone(entry: Entry, rules: Rules) -> list[bool]:
    """Tells for each example of a prefix, a hint or a sequence rule whether it matches."""
    texts = pl.Series(_texts(entry))
    if isinstance(entry, Hint):
        return texts.str.contains(to_polars_regex(entry.pattern)).to_list()
    if isinstance(entry, Prefix):
        lines = _parsed_lines(_texts(entry), Rules(prefixes=[entry]), "backend")
        return (lines.filter(_example.is_first_distinct())["text"] != texts).to_list()
    assert isinstance(entry, SequenceRule)
    return [_breaks(entry, text, rules) for text in texts]


def _breaks(rule: SequenceRule, text: str, rules: Rules) -> bool:
    lines = _parsed_lines([text], rules, "backend")
    sequences, raw_records = Sequences([rule]), _raw_records(lines, rules, "backend")
    sequences.add(raw_records, str)
    return next(sequences.breaches(raw_records["timestamp"][-1]), None) is not None


def _try_on_records(rules: Rules) -> dict[tuple[type, str], list[bool]]:
    """Tells for each example of the formats, detections and troubleshooting entries whether it matches.

    Compiling the patterns takes most of the time, so all examples of one source are read as one log.
    """
    by_source: dict[str, list[tuple[Entry, str]]] = {}
    for entry in (*rules.formats, *rules.detections, *rules.troubleshooting):
        source = next(iter(getattr(entry, "sources", [])), "backend")
        by_source.setdefault(source, []).extend((entry, text) for text in _texts(entry))
    results: dict[tuple[type, str], list[bool]] = {}
    for source, examples in by_source.items():
        lines = _parsed_lines([text for _, text in examples], rules, source)
        raw_records = _raw_records(lines, rules, source)
        found = {Format: _formats_found(lines, raw_records), **_matches_found(raw_records, rules)}
        for number, (entry, _) in enumerate(examples):
            results.setdefault((type(entry), entry.id), []).append((number, entry.id) in found[type(entry)])
    return results


def _formats_found(lines: pl.DataFrame, raw_records: pl.DataFrame) -> set[tuple[int, str]]:
    """Returns each example's number with the format of its first record, unless its stamp is unreadable."""
    first = _example.is_first_distinct()
    has_stamp = _example.is_in(lines.filter(first, pl.col("stamp").is_not_null())["example"].implode())
    return set(raw_records.filter(first, pl.col("stamped") | ~has_stamp).select("example", "format").rows())


def _matches_found(raw_records: pl.DataFrame, rules: Rules) -> dict[type, set[tuple[int, str]]]:
    """Returns the examples' numbers with the ids of the detections and troubleshooting entries that match."""
    policy = Policy(rules)
    matcher = Matcher(policy)
    records = enrich(raw_records.filter(Prefilter(policy).passes(raw_records)), rules, Redactor())
    records = matcher.with_disagreements(matcher.with_matches(records))
    found = records.select("example", "match_set").join(matcher.sets.table(records), "match_set")
    return {
        entry_type: set(found.filter(type=match_type.value).select("example", "id").rows())
        for entry_type, match_type in ((Detection, MatchType.RULE), (KnownIssue, MatchType.KNOWN_ISSUE))
    }


def _parsed_lines(texts: Sequence[str], rules: Rules, source: str) -> pl.DataFrame:
    """Parses the examples as one log. A blank line ends each, and each is a service, which keeps them apart."""
    rows = [
        (number, line)
        for number, text in enumerate(texts)
        for line in (*(text.rstrip("\n") or ".").split("\n"), "")
    ]
    lines = pl.DataFrame(rows, ["example", "text"], orient="row").with_columns(
        line=pl.int_range(pl.len()) + 1
    )
    return parse_lines(lines.with_columns(last_line="line"), Layout(rules, source)).with_columns(
        service=pl.format("{} {}", _example, "service"), **NOTHING_SKIPPED
    )


def _raw_records(lines: pl.DataFrame, rules: Rules, source: str) -> pl.DataFrame:
    clock = TimestampResolver("", datetime.now(UTC).timestamp(), UTC, Window())
    return RecordReader("example", Layout(rules, source), clock).feed(lines, final=True)

"""The shortcuts for long logs give the result of running every rule on every line."""

import json
import random
import re
from contextlib import ExitStack
from unittest.mock import patch

import polars as pl
import pytest
from support.logs import TRACEBACK, guard, invented, write

from lbs import read_logs
from lbs.classify.prefilter import Prefilter
from lbs.rules.loader import built_in_secrets, load_rules
from lbs.rules.model import union
from lbs.scanning.file_reader import count_records
from lbs.secrets.redactor import Redactor
from lbs.secrets.shapes import candidate_pattern
from lbs.shapes import blanked, for_blanked, shapes_of

# In each message, {} is a harmless value nearly always. The last value has the same shape, and matters.
MESSAGES = [
    ("Queue depth is {} now", ["120", "345"], "907"),
    ("Wrote block {} to disk", ["12ab", "77c0"], "dead"),
    ('10.0.0.1:80 - "GET /orders HTTP/1.1" {} OK', ["200", "204"], "503"),
    ("Using voucher VX-{}", ["00000000", "1234abcd"], "99fe12ab"),
    ("Matched customer {} today", ["0a1b2c3d4e5f6071", "1111222233334444"], "feedfacecafe4242"),
    ("Reached step {}", ["11", "23"], "42"),
    ("The cache said {}", ["\u5e2e\u6211"], "\u9519\u8bef"),
]
RULES = r"""
format_version: 1
detections:
  - {id: deep, kind: deep, title: Deep, pattern: 'depth is [%s]\d\d\b', examples: [Queue depth is 907 now]}
  - {id: block, kind: block, title: Block, keywords: [dead], pattern: '(?i)block D[^\d]AD', examples: [block dead]}
  - {id: cache, kind: cache, title: Cache, pattern: 'said 错误', examples: [said 错误]}
secrets:
  - {id: voucher, before: 'VX-', secret: '99[0-9a-f]{6}', examples: [VX-99fe12ab]}
"""
RARE = [
    ("ERROR", f"Payment failed\n{TRACEBACK}".rstrip()),
    ("INFO", f"Retrying\n{TRACEBACK}".rstrip()),
    ("WARNING", "Slow disk"),
    ("INFO", "Table:\n  a 1\nfatal: no table"),
    ("INFO", f"Login with password={invented(12)}"),
    ("INFO", "Processing request from person_1 (7): never answered"),
    ("DEBUG", "Action a call timed out"),
]
LAYOUTS = {
    "langbot": lambda at, level, text: f"\x1b[37m[03-01 {at}] shop.py (7) - [{level}] : {text}\x1b[0m",
    "plain": lambda at, level, text: f"2026-03-01 {at.replace('.', ',')} {level} [4711] shop.app {text}",
    "json": lambda at, level, text: json.dumps(
        {"msg": text, "level": level, "time": f"2026-03-01T{at}Z", "n": 1.5}
    ),
    "pino": lambda at, level, text: json.dumps(
        {
            "level": {"ERROR": 50, "WARNING": 40}.get(level, 30),
            "time": f"2026-03-01T{at}Z",
            "v": 1,
            "msg": f"info {text}",
        }
    ),
}
WINDOWS = [
    {},
    {"since": "2026-03-01 10:02:20.5"},
    {"since": "2026-03-01 10:01:10", "until": "2026-03-01 10:04:40"},
]


def random_log(chance, layout, services):
    lines = []
    for number in range(3000):
        pattern, usual, odd = chance.choice(MESSAGES)
        level = "ERROR" if chance.random() < 0.001 else chance.choice(["INFO", "INFO", "DEBUG"])
        text = pattern.format(odd if chance.random() < 0.005 else chance.choice(usual))
        if chance.random() < 0.005:
            level, text = chance.choice(RARE)
        elif chance.random() < 0.05:
            text = " ".join(chance.choices(["red", "green", "tea", "sun"], k=6))
        # The stamps are a little out of order.
        minute, millisecond = divmod(max(number * 120 - chance.randrange(900), 0), 60_000)
        record = LAYOUTS[layout](f"10:{minute:02}:{millisecond / 1000:06.3f}", level, text)
        lines.append(re.sub("(?m)^", chance.choice(services), record))
    return "\n".join(lines) + "\n"


def patched(**values):
    stack = ExitStack()
    for name, value in values.items():
        stack.enter_context(patch(f"lbs.{name.replace('__', '.')}", value))
    return stack


def skimming(block_bytes):
    return patched(
        ingest__files__BLOCK_BYTES=block_bytes,
        scanning__file_reader__MIN_SKIMMED_BYTES=0,
        scanning__skimming__MIN_LINES=10,
        scanning__known_shapes__MIN_NEW_LINES=10,
        scanning__known_shapes__MIN_FIRST_LINES=10,
        scanning__known_shapes__MIN_FILE_BYTES=0,
        normalize__flat_json__MIN_LINES=10,
    )


def compare(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setenv("SHOP_API_KEY", "feedfacecafe4242")
    layout = list(LAYOUTS)[seed % len(LAYOUTS)]
    services = chance.choice([[""], [""], ["web-1  | ", "web-2  | ", "db-1  | "]])
    options = {
        "backend": write("app.log", random_log(chance, layout, services)),
        "rules": write("rules.yaml", RULES % chance.choice(["9", "5-9", "^0-8"])),
        "tz": "UTC",
        chance.choice(["success_patterns", "failure_patterns"]): "STEP 42",
        **chance.choice(WINDOWS),
    }
    left_out = []

    def counting(records, file_stats):
        left_out.append(records["stands_for"].sum())
        count_records(records, file_stats)

    with skimming(chance.randrange(25_000, 70_000)), patched(scanning__reader__count_records=counting):
        quick = guard(**options)
    with (
        patch.object(Prefilter, "passes", lambda _, records: pl.repeat(True, records.height, eager=True)),
        patch.object(Redactor, "may_hold_secret", lambda _, texts, **__: texts.is_not_null()),
        patched(normalize__flat_json__MIN_LINES=10**9),
    ):
        assert quick == guard(**options)
    assert quick["incidents"] and sum(left_out) > quick["sources"][0]["record_count"] / 5


@pytest.mark.parametrize("seed", [0, 2])
def test_skimming_changes_no_result(seed, monkeypatch):
    compare(seed, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3, 15))
def test_skimming_changes_no_result_of_many_random_logs(seed, monkeypatch):
    compare(seed, monkeypatch)


def test_a_long_traceback_with_quiet_headers_stays_whole_across_blocks():
    def logged(messages):
        return "".join(f"2026-03-01 10:00:00.000 4711 INFO shop.app [-] {each}\n" for each in messages)

    routine = logged(["Served page"] * 200)
    traceback = logged([*TRACEBACK.splitlines(), *["  field required"] * 60])
    log = write("app.log", routine + traceback + routine)
    with skimming(len(routine) + 1000):
        quick = guard(backend=log)
    assert quick == guard(backend=log)
    assert quick["sources"][0]["record_count"] == 401


def test_a_first_line_that_looks_compressed_has_a_shape():
    first, second, other = shapes_of(pl.Series(["x^2 fitted", "x^3 fitted", ""]))
    assert first == second != other


def test_a_pattern_for_shapes_matches_the_shape_of_all_that_it_matched():
    rules = load_rules([])
    searches = [(each.pattern, each.examples) for each in (*rules.detections, *rules.markers) if each.pattern]
    searches += [(candidate_pattern(each), each.examples) for each in built_in_secrets()]
    searches += [
        (r"(?x) a \D # no [ class\n b{2} [^0-9]".replace("\\n", "\n"), ["acbbf"]),
        (r"(?i)\bFA[ -~]\x65[[:alpha:]&&[^x]]\p{Nd}[]a]", ["faced1a"]),
    ]
    matched = 0
    for pattern, examples in searches:
        found = [each for each in examples if pl.Series([each]).str.contains(union([pattern])).item()]
        matched += len(found)
        shapes = pl.Series(list(map(blanked, found)), dtype=pl.String)
        assert shapes.str.contains(for_blanked(union([pattern]))).all(), pattern
    assert matched > 200


def test_flat_json_is_read_as_any_other():
    chance = random.Random(1)
    texts = [
        "a",
        "",
        'q"\\/',
        "\u5e2e\U0001f600",
        "two\nlines\t\x7f\x01",
        "\ud83d cut",
        "Traceback (most recent call last)",
    ]
    numbers = [0, -7, 10**17, 10**30, 0.0, 0.5, 1e-05, 0.0001, 1234567.125, 1e22, 3.0, 0.1 + 0.2, None, True]
    records = [
        {
            "event": chance.choice(texts),
            "level": chance.choice(["info", "ERROR", "40"]),
            "user.name": chance.choice(texts),
        }
        | {"time": chance.choice(["2026-03-01T10:00:00Z", "1772359200"]), "n": chance.choice(numbers)}
        | chance.choice([{}, {}, {"name": "app", "text": "more"}, {"error": "boom"}])
        for _ in range(1500)
    ]
    log = write("app.log", "".join(json.dumps(each) + "\n" for each in records))
    quick = read_logs(backend=log)
    with patched(normalize__flat_json__MIN_LINES=10**9):
        assert quick == read_logs(backend=log)


@pytest.mark.parametrize("layout", ["langbot", "plain", "json"])
def test_small_files_give_the_same_together_as_alone(layout):
    chance = random.Random(layout)
    lines = random_log(chance, layout, [""]).splitlines(keepends=True)
    for number in range(5):
        ending = [TRACEBACK, "no line end", "", "Traceback (most recent call last):\n", "\n"][number]
        start = ['  File "/app/a.py", line 1, in f\n', "", "banner\n", "", "KeyError: 'k'\n"][number]
        write(
            f"logs/{'abcdd'[number]}.log{'.1' * (number == 3)}",
            start + "".join(lines[number::5][:300]) + ending,
        )
    options = {"backend": "logs/*", "success_patterns": "step 42", "tz": "UTC"}
    with patch("lbs.scanning.reader.count_records", wraps=count_records) as counting:
        together = guard(**options), read_logs(backend="logs/*")
    with patch("lbs.scanning.small_files._MAX_FILE_BYTES", 0):
        assert together == (guard(**options), read_logs(backend="logs/*"))
    assert counting.call_count == 2


def test_a_fault_among_many_access_lines_is_found():
    line = '10.0.0.1 - - [01/Mar/2026:10:00:00 +0000] "GET /a HTTP/1.1" {} 5 "-" "{}"\n'
    odd = line.format(502, "curl") + line.format(200, "Too many open files") + line.format(200, "boom")
    options = {
        "backend": write("nginx.log", line.format(200, "curl") * 1200 + odd),
        "failure_patterns": "boom",
    }
    quick = guard(**options)
    with patch.object(Prefilter, "passes", lambda _, records: pl.repeat(True, records.height, eager=True)):
        assert quick == guard(**options)
    assert len(quick["incidents"]) >= 2

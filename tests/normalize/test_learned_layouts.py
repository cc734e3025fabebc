"""Logs in layouts that no format describes."""

import os
import random

import polars as pl
import pytest
from support.layouts import EVENTS, TIMES, TITLES, Layout
from support.logs import TRACEBACK, failing, guard, scanned, write

from lbs import read_logs
from lbs.normalize.headers import learn_layout
from lbs.rules.loader import load_rules
from lbs.tables import LINES

BANNER = "=== The shop, version 3 ===\n  built on a Tuesday\n\n"
SHORT_HEADER = r"""
format_version: 1
formats: [{id: own, pattern: '^\S+ \S+ (?P<level>\w+) ', examples: [a b INFO c]}]
"""
SAVED_AS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "colours": lambda text: "".join(f"\x1b[32m{line[:5]}\x1b[0m{line[5:]}\n" for line in text.splitlines()),
    "banner": lambda text: BANNER + text,
}


def saved(content):
    path = write("app.log", content)
    # A stamp without a year is dated by the file.
    os.utime(path, (TIMES[-1].timestamp() + 5,) * 2)
    return path


def titles(result):
    return sorted((each["title"], each["count"]) for each in failing(result))


@pytest.mark.parametrize("seed", range(40))
def test_the_same_events_read_the_same_in_any_layout(seed):
    path = saved(Layout.drawn(random.Random(seed)).text())
    records = read_logs(backend=path).to_pydict()
    assert records["timestamp"] == TIMES
    assert records["level"] == [level for level, *_ in EVENTS]
    assert titles(guard(backend=path)) == [(title, 1) for title in TITLES]


@pytest.mark.parametrize("variant", SAVED_AS)
def test_a_layout_is_learned_however_the_file_was_saved(variant):
    text = Layout.drawn(random.Random(variant)).text()
    clean, changed = (guard(backend=saved(each)) for each in (text, SAVED_AS[variant](text)))
    for key in ("fingerprint", "title", "first_seen", "count"):
        assert [each[key] for each in changed["incidents"]] == [each[key] for each in clean["incidents"]]
    assert len(failing(clean)) == len(TITLES)


def test_a_traceback_stays_with_a_header_that_starts_like_a_prefix():
    calm = "".join(f"[web] 2026-03-14 10:00:00 INFO served page {number}\n" for number in range(4000))
    result = scanned(f"{calm}[web] 2026-03-14 10:00:01 ERROR it broke\n{TRACEBACK}")
    assert titles(result) == [("KeyError: 'basket'", 1)]
    assert failing(result)[0]["samples"][0]["line"] == 4001


def test_explain_prints_the_learned_layout_as_a_rule_file_that_reads_the_same(lbs):
    lines = ["{14.03.2026 10:00:00} <INFO> shop.web: up", "{14.03.2026 10:00:01} <ERROR> shop.db: it's down"]
    path = write("app.log", "".join(f"10:00:00 web.1 | {line}\n" for line in lines))
    printed = lbs("log", "explain", "app.log:2").stdout
    write("own.yaml", printed[printed.index("format_version") :])
    assert lbs("rules", "test", "--rules", "own.yaml").returncode == 0
    declared = lbs("log", "explain", "app.log:2", "--rules", "own.yaml", "--json").json
    assert (declared["format"], declared["learned"]) == ("own-1", None)
    assert read_logs(backend=path, rules="own.yaml") == read_logs(backend=path)
    assert declared["record"]["message"] == "it's down"


def test_a_declared_format_wins():
    write("own.yaml", SHORT_HEADER)
    path = write("app.log", "2026-03-14 10:00:00 ERROR shop.db it is down\n")
    assert titles(guard(backend=path)) == [("it is down", 1)]
    assert titles(guard(backend=path, rules="own.yaml")) == [("shop.db it is down", 1)]


def test_a_fingerprint_from_a_shorter_header_names_the_same_fault_and_no_other():
    write("own.yaml", SHORT_HEADER)
    line = "2026-03-14 10:00:00 ERROR shop.db {}\n".format
    earlier = failing(scanned(line("it is down"), rules="own.yaml"))[0]["fingerprint"]
    today = failing(scanned(line("it is down")))[0]
    assert earlier != today["fingerprint"]
    assert earlier in today["aliases"]
    for declared in (earlier, today["fingerprint"]):
        result = scanned(line("it is down") + line("Worse, it is down"), expected_failures=declared)
        assert titles(result) == [("Worse, it is down", 1)]


@pytest.mark.parametrize(
    "header",
    [
        "[{time}] box/{level}/shop.mail: ",
        "{time} shop.{level}: ",
        "{time} [shop.mail#{lower}] ",
        "{time} 4127 {level} ? shop.mail: ",
        "{time} 【{level}】 ",
        "{time} *{level}* ",
        "{time} {emoji} {level} ",
        '"{time}","{level}",',
        "{time} main shop kernel {level} ",
        "<{priority}>{time} shop[4127]: ",
        "<14>{time} shop[4127]: {level} ",
        "{time} | shop | cart:save:39 | MainProcess | {letter} | ",
        "{time} CET | {level} | ",
        "<{syslog}>",
        "<{syslog}>{time} ",
        "web-1  | <{syslog}>{time} ",
        "[{level}] shop [MainThread] 4121 {time} ",
    ],
)
def test_a_level_is_found_however_it_is_set_off(header):
    calm = {"level": "INFO", "lower": "info", "emoji": "✅", "priority": 14, "syslog": 6, "letter": "I"}
    error = {"level": "ERROR", "lower": "error", "emoji": "❌", "priority": 11, "syslog": 3, "letter": "E"}
    events = [(calm, "Started"), (error, "The receipt was not sent"), (calm, "Stopped")]
    text = "".join(
        f"{header.format(time='2026-03-14 10:00:00', **kind)}{message}\n" for kind, message in events
    )
    assert titles(scanned(text)) == [("The receipt was not sent", 1)]


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ([30, 30, 40, 50], ["info", "info", "warning", "error"]),
        ([30, 40, 50, 60], ["info", "warning", "error", "critical"]),
        ([20, 20, 30, 50], ["info", "info", "warning", "critical"]),
        ([30, 30, 30, 40], ["warning", "warning", "warning", "error"]),
    ],
)
def test_the_log_decides_between_the_level_numbers_of_pino_and_python(numbers, expected):
    messages = ("Started", "Listening", "Stock is low", "Not sent")
    lines = (
        f"2026-03-14 10:00:00 - {number} - {text}\n" for number, text in zip(numbers, messages, strict=True)
    )
    assert read_logs(backend=write("a.log", "".join(lines)))["level"].to_pylist() == expected


@pytest.mark.parametrize(
    ("header", "calm", "error"),
    [("1772632820|{}|", "INFO", "ERROR"), ("2026-03-14 10:00:00 [main] [{}] ", 20, 40), ("<{}>", 6, 3)],
)
def test_a_header_on_every_line_is_not_taken_for_a_prefix(header, calm, error):
    events = [(calm, "Started"), (error, "Not sent"), (calm, "Going on"), (error, "Checkout crashed")]
    events += [(error, line) for line in TRACEBACK.splitlines()]
    text = "".join(f"{header.format(level)}{message}\n" for level, message in events)
    assert sorted(titles(scanned(text))) == [("KeyError: 'basket'", 1), ("Not sent", 1)]


def sample_of(text):
    texts = text.split("\n")
    return pl.DataFrame({"line": range(len(texts)), "text": texts}, LINES)


DECLARED = "\x1b[37m[03-14 10:00:05.000] main.py (97) - [INFO] : up\x1b[0m\r\n"


@pytest.mark.parametrize(
    ("more", "is_sure"),
    [
        ('Traceback (most recent call last):\n  File "a.py", line 1, in f\nKeyError: 7', True),
        ("2026-03-14 10:00:06 WARNING shop: slow", False),
        ("[warn] slow", False),
        ("<3>slow", False),
        ("web> Traceback (most recent call last):", False),
        ("web-1  | slow", False),
        ('{"log":"WARN slow","stream":"stdout","time":""}', False),
        (DECLARED.rstrip() + "\rWARN slow", False),
    ],
)
def test_a_layout_serves_another_log_only_if_that_has_nothing_to_teach(more, is_sure):
    seen = learn_layout(sample_of(DECLARED), load_rules(), "backend")
    assert seen.is_surely_that_of(sample_of(DECLARED + more)) == is_sure


def test_layouts_read_alike_whatever_their_examples():
    first, later, other = (
        learn_layout(sample_of(text), load_rules(), "backend")
        for text in ("2026-03-14 10:00:06 INFO up", "2026-03-15 11:00:00 INFO up", "INFO | 10:00:06 | up")
    )
    assert first.reads_like(later)
    assert not first.reads_like(other)

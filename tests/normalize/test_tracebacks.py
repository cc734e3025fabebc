import json
import textwrap
from itertools import zip_longest

import pytest
from support.logs import TRACEBACK, entry, failing, scanned, write
from support.paths import FIXTURES

from lbs import read_logs
from lbs.ingest import files
from lbs.normalize import folding

SAMPLES = {path.stem: path.read_text() for path in sorted((FIXTURES / "tracebacks").glob("*.log"))}
DECLINED = "PaymentDeclined: card refused"
CHAIN = (
    TRACEBACK
    + "\nDuring handling of the above exception, another exception occurred:\n\n"
    + 'Traceback (most recent call last):\n  File "/app/shop.py", line 9, in pay\n    raise Declined\nshop.Declined\n'
)
GROUP = "".join(SAMPLES["loguru-group"].splitlines(keepends=True)[2:-1])
LOGGING_ERROR = "".join(SAMPLES["logging-error"].splitlines(keepends=True)[1:-1])
HEADERS = [
    "2026-03-01 10:00:00.100 4121 ERROR nova.api ",
    "2026-03-01 10:00:00,100 | ERROR    | stderr:write:12 | ",
    "[01/Mar/2026 10:00:00] [ERROR] ",
    "ERROR:stderr:",
    "2026-03-01 10:00:00,100 INFO stdout: ",
]


def faults(log, **options):
    found = failing(scanned(log, **options))
    return [(each["title"], each["location"], each["count"]) for each in found]


def identities(log):
    return [(each["fingerprint"], each["title"], each["count"]) for each in failing(scanned(log))]


def behind(header, text):
    return [f"{header}{line}\n" for line in text.splitlines()]


def spans(log):
    return read_logs(backend=write("a.log", log)).select(["line", "end_line", "message"]).to_pylist()


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "logging-error"])
def test_each_style_names_the_exception_and_its_frame(name):
    [incident] = failing(scanned(SAMPLES[name]))
    assert (incident["title"], incident["count"]) == (DECLINED, 1)
    assert incident["location"].endswith("shop.py:13 in group" if "group" in name else "shop.py:3 in charge")
    assert incident["root_cause"].endswith("KeyError: 'card'" if "chain" in name else DECLINED)


@pytest.mark.parametrize("name", ["ipython", "sanic", "rich-logged-ascii", "rich-printed-windows"])
def test_another_statement_is_another_fault(name):
    other = SAMPLES[name].replace("raise PaymentDeclined(why)", "raise PaymentDeclined(how)")
    assert identities(other) != identities(SAMPLES[name])


def test_a_logging_error_is_blamed_on_the_call():
    title = "TypeError: not enough arguments for format string"
    assert faults(SAMPLES["logging-error"]) == [(title, "/srv/shop/gen.py:31 in <module>", 1)]


def test_an_uncaught_exception_of_sanic_does_not_join_the_error_before_it():
    log = entry("no mail", "ERROR") + "╭ ⚠️  Uncaught Late\n│ a.py:3 run:\n│   raise Late(1) 💣\n╰ Late: 1\n"
    assert faults(log) == [("no mail", None, 1), ("Late: 1", "a.py:3 in run", 1)]


@pytest.mark.parametrize("indent", ["  ", "\t", " " * 7])
@pytest.mark.parametrize("before", ["", entry("up"), entry("job failed", "ERROR")])
def test_indentation_changes_nothing(indent, before):
    plain = CHAIN + "\n" + GROUP + TRACEBACK
    assert identities(before + textwrap.indent(plain, indent)) == identities(before + plain)


@pytest.mark.parametrize("header", HEADERS)
def test_a_header_on_every_line_changes_nothing_when_services_interleave(header):
    texts = [CHAIN + LOGGING_ERROR, GROUP + TRACEBACK]
    services = [behind(f"{name}-1  | {header}", text) for name, text in zip("ab", texts, strict=True)]
    log = "".join(line for pair in zip_longest(*services, fillvalue="") for line in pair)
    assert sorted(identities(log)) == sorted(identities("".join(texts)))


@pytest.mark.parametrize("traceback", [CHAIN, GROUP])
def test_an_error_after_a_relayed_traceback_is_another_fault(traceback):
    log = "".join(behind(HEADERS[0], traceback + "the disk is full"))
    assert [title.endswith("the disk is full") for title, _, _ in faults(log)] == [False, True]


@pytest.mark.parametrize(
    ("log", "title"),
    [
        (TRACEBACK.rpartition("KeyError")[0], "An exception at /app/shop.py:7 in pay, cut off before its name"),
        (entry("Traceback (most recent call last):", "ERROR"), "An exception, cut off before its name"),
        (entry("job failed: Traceback (most recent call last):", "ERROR"), "job failed"),
        (entry("job failed\n" + TRACEBACK.rpartition("\nKeyError")[0], "ERROR"), "job failed"),
        (entry("", "ERROR"), "A record with no message"),
        (json.dumps({"level": "error", "msg": "Traceback (most recent call last):"}), "An exception, cut off before its name"),
    ],
)  # fmt: skip
def test_a_title_says_what_is_known(log, title):
    assert [each[0] for each in faults(log)] == [title]


def test_long_output_is_divided_in_the_same_way_in_blocks_of_any_size(monkeypatch):
    monkeypatch.setattr(folding, "_MAX_PLAIN_LINES", 5)
    monkeypatch.setattr(folding, "_MAX_INDENTED_LINES", 12)
    prints, indented = "an item\n" * 9, "  an item\n" * 30
    relayed = "".join(behind(HEADERS[0], CHAIN))
    log = (
        entry("up")
        + prints
        + TRACEBACK
        + prints
        + indented
        + textwrap.indent(CHAIN, "    ")
        + prints
        + relayed
    )
    whole = spans(log)
    assert max(each["end_line"] - each["line"] for each in whole) < 20
    for size in (70, 310):
        monkeypatch.setattr(files, "BLOCK_BYTES", size)
        assert spans(log) == whole

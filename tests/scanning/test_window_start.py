"""Leaving out the lines before a window changes nothing in the result."""

import gzip
import json
import os
import random
from datetime import UTC, datetime, timedelta
from unittest.mock import patch
from zoneinfo import ZoneInfo

import pytest
from support.logs import TRACEBACK, entry, events, guard, write

from lbs.normalize.records import RecordReader

LAYOUTS = {
    "langbot": lambda time, level, text: f"\x1b[32m{entry(text, level, f'{time:%m-%d %H:%M:%S}.120')}",
    "iso": lambda time, level, text: f"{time:%Y-%m-%d %H:%M:%S},120 {level} shop: {text}\n",
    "zoned": lambda time, level, text: f"[{time:%Y-%m-%d %H:%M:%S %z}] [7] [{level}] {text}\n",
    "day-first": lambda time, level, text: f"{level} {time:%d/%m/%Y %H:%M:%S} {text}\n",
    "dial": lambda time, level, text: f"[{time:%b %d, %Y %I:%M:%S %p}] {level} {text}\n",
    "clock": lambda time, level, text: f"[{time:%H:%M:%S}] [{level}] {text}\n",
    "docker": lambda time, level, text: f"{time.astimezone(UTC):%FT%T}.123456789Z {level}: {text}\n",
    "logfmt": lambda time, level, text: f'time={time.isoformat()} level={level} msg="{text}"\n',
    "json": lambda time, level, text: (
        json.dumps({"event": text, "level": level, "timestamp": time.isoformat()}) + "\n"
    ),
    "epoch": lambda time, level, text: (
        json.dumps({"level": level, "time": int(time.timestamp() * 1000), "msg": text}) + "\n"
    ),
}
# An ordinary day, New Year, and the second half of the hour that comes twice in Berlin.
STARTS = ["2026-03-04T10:00:30+00:00", "2025-12-31T23:10:00+00:00", "2025-10-26T01:30:00+00:00"]
ZONE = ZoneInfo("Europe/Berlin")
UNSTAMPED = [TRACEBACK, "plain words\n", "error: no stamp at 10.0.0.1:5300\n", "\n", "    indented\n"]
SINCE = datetime(2026, 3, 1, 10, tzinfo=UTC)


def both_ways(**options):
    """Returns the result, and the share of the lines that was parsed for it."""
    counts, feed = [], RecordReader.feed

    def counting(self, parsed, *arguments, **keywords):
        counts.append(parsed.height)
        return feed(self, parsed, *arguments, **keywords)

    with (
        patch("lbs.ingest.files.BLOCK_BYTES", 8000),
        patch("lbs.scanning.window_start.MARGIN_LINES", 10),
        patch.object(RecordReader, "feed", counting),
    ):
        whole = guard(**options)
        total = sum(counts)
        with patch("lbs.scanning.window_start.MIN_BYTES", 0):
            assert guard(**options) == whole
    return whole, sum(counts) / total - 1


def saved(text, modified, name="app.log"):
    path = write(name, text)
    os.utime(path, (modified.timestamp(),) * 2)
    return path


def run_of(chance, layout, since, first, last, service):
    """Yields what one program wrote from `first` to `last` minutes after the window's start."""
    count = chance.choice([3, 60, 150])
    for step in range(count):
        minutes = first + (last - first) * step / count
        minutes += chance.choices([0, chance.uniform(-3, 3), -60, -first], [300, 30, 1, 0.3])[0]
        time = (since + timedelta(seconds=int(minutes * 60))).astimezone(ZONE)
        level, text = chance.choices([("INFO", "paid"), ("ERROR", "pay failed")], [20, 1])[0]
        text = LAYOUTS[layout](time, level, f"{text} for {step}")
        if chance.random() < 0.04 or (step == count - 1 and chance.random() < 0.5):
            text += chance.choice(UNSTAMPED)
        yield "".join(service + line for line in text.splitlines(keepends=True))


@pytest.mark.parametrize("seed", range(len(LAYOUTS)))
def test_a_log_in_disorder_gives_what_the_full_reading_gives(seed):
    chance = random.Random(seed)
    since = datetime.fromisoformat(chance.choice(STARTS))
    own, named = list(LAYOUTS)[seed % len(LAYOUTS)], chance.random() < 0.5
    spans = [(-3000, -400), (-400, -300), (-300, 20), (-90, -30), (1, 3), (-20, 10)]
    runs = [
        list(run_of(chance, chance.choice([own, own, *LAYOUTS][:4]), since, *span, service))
        for span in [spans[0], *chance.sample(spans, 3)]
        for service in [f"web-{chance.randint(1, 3)}  | " * named]
    ]
    turns = [number for number, run in enumerate(runs) for _ in run]
    if chance.random() < 0.3:
        turns.sort(key=lambda number: number + chance.uniform(0, 2))
    text = "".join(runs[number].pop(0) for number in turns)
    path = saved(text, since + timedelta(minutes=chance.choice([20, 20, -30, 60])))
    until = {"until": since + timedelta(minutes=5)} if chance.random() < 0.3 else {}
    both_ways(backend=path, since=since, tz=ZONE.key, **until)


def ordinary(first, last, layout="langbot", service=""):
    times = (SINCE + timedelta(minutes=minute) for minute in range(first, last))
    return "".join(service + LAYOUTS[layout](time, "INFO", "paid") for time in times)


def around(middle, layout="langbot", service=""):
    return ordinary(-300, -150, layout, service) + middle + ordinary(-150, 2, layout, service)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_few_lines_before_the_window_are_parsed(layout):
    path = saved(around("", layout), SINCE + timedelta(minutes=1))
    result, share = both_ways(backend=path, since=SINCE, tz="UTC")
    assert share < 0.2
    assert result["sources"][0]["start_line"] == 301


FAULT = entry("pay failed", "ERROR", "03-01 10:00:30.000")


@pytest.mark.parametrize(
    "text",
    [
        around(FAULT),
        around(LAYOUTS["json"](SINCE, "ERROR", "pay failed")),
        around(ordinary(-150, -149).rstrip() + FAULT),
        around(ordinary(-150, -149).rstrip() + "\r" + LAYOUTS["iso"](SINCE, "ERROR", "pay failed")),
        around(ordinary(-150, -149, service="job-2 | ") + "job-2 | error: lost\n", service="job-1 | "),
        around(
            '{"was": {"timestamp": "2026-03-01T07:00:00+00:00"}, ' + LAYOUTS["json"](SINCE, "ERROR", "x")[1:],
            "json",
        ),
    ],
    ids=["one record", "another layout", "glued", "after a return", "a silent service", "a nested stamp"],
)
def test_a_fault_among_old_lines_is_found(text):
    result, _ = both_ways(backend=saved(text, SINCE + timedelta(minutes=1)), since=SINCE, tz="UTC")
    assert events(result) == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("app.log", around("").encode("utf-16")),
        ("app.log.gz", gzip.compress(around("").encode())),
        ("app.log", around("").replace("\n", "\r\n")),
    ],
    ids=["utf-16", "gzip", "crlf"],
)
def test_the_encoding_and_the_packing_do_not_matter(name, content):
    _, share = both_ways(backend=saved(content, SINCE + timedelta(minutes=1), name), since=SINCE, tz="UTC")
    assert share < 0.2


def test_a_file_that_is_cut_off_is_judged_up_to_the_damage():
    packed = gzip.compress((around(FAULT) + ordinary(2, 300)).encode())
    result, _ = both_ways(backend=saved(packed[:-20], SINCE, "app.log.gz"), since=SINCE, tz="UTC")
    assert events(result) == 1
    assert result["doubts"]


def test_an_idle_log_is_skipped_beside_one_that_spoke():
    logs = {"a": saved(ordinary(0, 2), SINCE + timedelta(minutes=1), "a.log")}
    logs["b"] = saved(ordinary(-300, -5), SINCE - timedelta(minutes=6), "b.log")
    _, share = both_ways(logs=logs, since=SINCE, tz="UTC")
    assert share < 0.2


def test_a_log_in_another_zone_is_still_read_in_the_one_that_fits():
    path = saved(around(""), SINCE + timedelta(minutes=1, seconds=1))
    result, _ = both_ways(backend=path, since=SINCE, tz="Asia/Shanghai")
    assert result["sources"][0]["start_line"] == 301


def test_the_address_of_the_backend_is_known_from_before_the_window():
    text = around(entry("Running on \x1b[1mhttp://127.0.0.1:5300", stamp="03-01 07:30:00.000"))
    network = "".join(
        f"[2026-03-01T10:00:10.000Z] [response] 500 http://127.0.0.1:{port}/a\n" for port in (5300, 9000)
    )
    logs = {"backend": saved(text, SINCE + timedelta(minutes=1)), "network": write("network.log", network)}
    _, share = both_ways(**logs, since=SINCE, tz="UTC")
    assert share < 0.2

import os
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support.logs import entry, guard, scanned, write
from support.paths import FIXTURES

from lbs import read_logs


def times(name, text, modified=None, **options):
    path = write(name, text)
    if modified:
        os.utime(path, (datetime.fromisoformat(modified).timestamp(),) * 2)
    return [
        f"{time:%Y-%m-%d %H:%M:%S}" for time in read_logs(backend=path, **options)["timestamp"].to_pylist()
    ]


# What the clock in Shanghai showed, and how logs spell it.
SPELLINGS = {
    "10:00:05": """
        2026/03/14 10:00:05; 2026-03-14T02:00:05Z; 14/Mar/2026:10:00:05 +0800; 14.03.2026 10:00:05
        03/14/2026 10:00:05 AM; 14/03/2026 10:00:05; Mar 14 10:00:05; Sat Mar 14 10:00:05 2026
        Sat, 14 Mar 2026 02:00:05 GMT; 03-14 10:00:05; 10:00:05; 10:00:05 AM; 上午10:00:05; 2026-3-14 10:00:05
        2026年3月14日 10:00:05; 20260314 10:00:05; March 14, 2026 10:00:05 am; 14-MAR-2026 10:00:05
        Saturday, 14 March 2026 at 10:00:05; 14 mar 26 10:00:05; 2026-Mar-14 10:00:05; 14Mar2026 10:00:05
        14 Mar 10:00:05; Mar 14th 2026, 10:00:05; 26/03/14 10:00:05; 14.03.26 10:00:05; 3/14/26, 10:00:05 AM
        20260314T020005Z; 20260314 100005; 20260314100005; 260314 100005; 260314 10:00:05; 20260314_100005
        1773453605; 2026-03-14 10:00:05 +08; 2026-03-14 11:00:05 GMT+9; 2026-03-14 07:30:05 UTC+05:30
        2026-03-14 03:00:05 CET; 2026-03-13 06:00:05 pm PST; 2026-03-14 10:00:05 CST; 2026-03-14 10:00:05 IST
        Sat Mar 14 11:00:05 JST 2026; 2026-03-13 20:00:05 -0600 CST; 2026-03-13T23:00:05-03; 03/14 10:00:05
        Sat Mar 14 2026 03:00:05 GMT+0100 (Central European Standard Time); 2026/03/14 - 10:00:05
        2026-03-14_10-00-05; 2026.03.14 10:00:05; 20260314-10:00:05; 2026-03-14:10:00:05""",
    "10:00:05.12": """
        2026-03-14 10:00:05,120; 2026-03-13T21:00:05.12-05:00; 2026-03-14 10:00:05:120; 20260314-10:0:5:120
        2026-03-14-10.00.05.120000; 0314 10:00:05.120000; 0314/100005.120; 1773453605.12; 1773453605120
        1773453605120000; 1773453605120000000; 20260314100005120; Sat Mar 14 10:00:05.120000 2026
        14-Mar-2026 10:00:05.120; 20260314T030005.120+0100; 10:00:05:120""",
    "10:00": "2026-03-14 10:00; 2026-03-14T02:00Z; Mar 14, 2026 10:00 AM; 14.03.2026 10:00; 10:00 am",
    "00:07": "3/14/2026 12:07:00 AM; 2026-03-14 12:07 a.m.",
}
STAMPS = [
    (stamp.strip(), datetime.fromisoformat(f"2026-03-14T{clock}+08:00"))
    for clock, stamps in SPELLINGS.items()
    for stamp in re.split("[;\n]", stamps.strip())
]


def saved(name, text, modified="2026-03-14T12:00+08:00"):
    path = write(name, text)
    os.utime(path, (datetime.fromisoformat(modified).timestamp(),) * 2)
    return path


@pytest.mark.parametrize(
    "layout",
    [
        "{} WARNING disk is low",
        "web | [{}] [warn] disk is low",
        '{{"time": "{}", "level": "warn", "msg": "disk is low"}}',
    ],
)
def test_each_spelling_of_a_stamp_gives_its_instant(layout):
    paths = [saved(f"s{number}.log", layout.format(each[0]) + "\n") for number, each in enumerate(STAMPS)]
    rows = {Path(row["path"]).name: row for row in read_logs(backend=paths).to_pylist()}
    found = [
        tuple(rows[path.name][key] for key in ("timestamp", "level", "message")) for path in map(Path, paths)
    ]

    wrong = {
        stamp: got
        for (stamp, instant), got in zip(STAMPS, found, strict=True)
        if got != (instant, "warning", "disk is low")
    }
    assert not wrong


@pytest.mark.parametrize(
    "line",
    [
        "W0314 10:00:05.120000    81 disk.go:12] disk is low",
        "W20260314 10:00:05.120000    81 disk.cc:12] disk is low",
        "[81:82:0314/100005.120000:WARNING:disk.cc(12)] disk is low",
        'ts=20260314100005120 level=warn msg="disk is low"',
        "2026-03-14 10:00:05.120 1234567890 WARNING disk is low",
        "2026-03-14 10:00:05.120-1234 WARNING disk is low",
    ],
)
def test_a_stamp_is_told_from_the_fields_beside_it(line):
    [row] = read_logs(backend=saved("a.log", line + "\n")).to_pylist()
    assert (row["timestamp"], row["level"]) == (datetime(2026, 3, 14, 2, 0, 5, 120000, UTC), "warning")


def test_numbers_and_words_are_not_taken_for_a_time():
    lines = [
        *("13812345678 called", "123456 654321 rows", "1.2.3 10.20.30 built", "12:30 elapsed", "3/4 done"),
        *(
            "20269999123456 shipped",
            "1773453605abcdef pushed",
            "10.10.10.10 joined",
            "ERROR 1234567890 is gone",
        ),
    ]
    paths = [saved(f"s{number}.log", line + "\n") for number, line in enumerate(lines)]
    assert read_logs(backend=paths)["timestamp"].to_pylist() == [None] * len(lines)

    messages = ["PM2 started", "+10 points", "2026 rows", "ESTABLISHED 5", "amount due", "-1234 left"]
    rows = read_logs(backend=saved("a.log", "".join(f"2026-03-14 10:00:05 {each}\n" for each in messages)))
    assert rows["message"].to_pylist() == messages
    assert set(rows["timestamp"].to_pylist()) == {datetime(2026, 3, 14, 2, 0, 5, tzinfo=UTC)}


@pytest.mark.parametrize(
    ("name", "zone", "hour"),
    [("CST", "America/Chicago", 16), ("CST", "UTC", 10), ("PST", "Asia/Manila", 2), ("PST", "UTC", 18)],
)
def test_a_zone_name_is_first_that_of_the_scan(name, zone, hour):
    assert times("a.log", f"2026-01-14 10:00:00 {name} INFO up\n", tz=zone) == [f"2026-01-14 {hour:02}:00:00"]


@pytest.mark.parametrize(
    ("dates", "modified", "first"),
    [
        ("03/04/2026 25/04/2026", "2026-11-20", "2026-04-03"),
        ("03/04/2026 04/25/2026", "2026-11-20", "2026-03-04"),
        ("03/04/2026 01/05/2026", "2026-11-20", "2026-04-03"),
        ("03/04/2026 03/05/2026", "2026-11-20", "2026-03-04"),
        ("03/04/2026", "2026-03-04", "2026-03-04"),
        ("03/04/2026", "2026-04-03", "2026-04-03"),
        ("03/04/2026", "2026-03-20", "2026-03-04"),
        ("03.04.2026", "2026-11-20", "2026-04-03"),
        ("26/03/04", "2026-11-20", "2026-03-04"),
        ("03/04 04/04", "2026-11-20", "2026-04-03"),
    ],
)
def test_the_file_decides_between_day_and_month(dates, modified, first):
    text = "".join(f"{each} 10:00:00 INFO up\n" for each in dates.split())
    path = saved("a.log", text, f"{modified}T12:00Z")

    assert f"{read_logs(backend=path)['timestamp'][0].as_py():%F}" == first
    assert guard(backend=path, since=first, until=first)["status"] == "pass"


def test_a_late_stamp_decides_for_earlier_blocks_and_a_date_in_a_message_does_not(monkeypatch):
    monkeypatch.setattr("lbs.ingest.files.BLOCK_BYTES", 256)
    text = "03/04/2026 10:00:00 INFO due 25/04/2026 10:00:00\n" * 20 + "03/25/2026 10:00:00 INFO up\n"
    assert {time[:7] for time in times("a.log", text, "2026-11-20T00:00Z")} == {"2026-03"}


@pytest.mark.parametrize("day", ["2026-03-04", "2026-04-03"])
def test_a_window_that_depends_on_an_undecided_date_does_not_pass(day):
    def scan(level, name="a.log", **window):
        return guard(backend=saved(name, f"03/04/2026 10:00:00 {level} a\n", "2026-11-20T00:00Z"), **window)

    report = scan("INFO", since=day, until=day)
    assert report["status"] == "inconclusive"
    assert "whether 03/04/2026 has the day or the month first" in str(report["reasons"])
    assert scan("ERROR", since=day, until=day)["status"] == "fail"
    assert scan("INFO", since="2026-01-01")["status"] == scan("INFO")["status"] == "pass"
    assert scan("INFO", f"b-{day}.log", since=day, until=day)["status"] == "pass"


def test_a_stamp_without_seconds_covers_its_minute():
    assert scanned("2026-03-01 10:00 ERROR a\n", since="2026-03-01 10:00:40")["status"] == "fail"


def test_new_year_rolls_over_and_a_small_step_back_does_not():
    stamps = ["12-31 23:59:59.000", "01-01 00:00:01.000", "12-31 23:59:59.500"]
    found = times("a.log", "".join(entry("a", stamp=each) for each in stamps), "2027-01-01T00:01Z", tz="UTC")
    assert [time[:4] for time in found] == ["2026", "2027", "2026"]


def test_the_year_comes_from_the_name_else_the_window_else_the_file():
    assert times("b-2021-03-01.log", entry("a"))[0][:4] == "2021"
    assert times("a.log", entry("a"), since="2022-02-01")[0][:4] == "2022"
    assert times("a.log", entry("a"), "2023-12-01T00:00Z")[0][:4] == "2023"
    assert times("a.log", entry("a"), "2023-12-01T00:00Z", until="2023-12-02")[0][:4] == "2023"


def test_stamps_without_a_day_cross_midnight():
    found = times("a.log", "11:59:00 PM [vite] a\n12:01:00 AM [vite] b\n", "2026-03-15T00:02Z", tz="UTC")
    assert found == ["2026-03-14 23:59:00", "2026-03-15 00:01:00"]


def test_the_hour_that_comes_twice_and_the_one_that_never_comes():
    stamps = ["2026-03-29 02:30", "2026-10-25 02:50", "2026-10-25 02:10", "2026-10-25 03:10"]
    found = times("a.log", "".join(f"{each}:00 INFO a\n" for each in stamps), tz="Europe/Berlin")
    assert [time[11:16] for time in found] == ["01:30", "00:50", "01:10", "02:10"]


def test_a_stamp_without_fractions_covers_its_second():
    assert scanned("2026-03-01 10:00:00 ERROR a\n", since="2026-03-01 10:00:00.900")["status"] == "fail"


def test_a_month_and_day_with_a_dash_are_never_swapped():
    text = entry("a", stamp="06-11 10:00:00.000") + entry("b", stamp="06-12 10:00:01.500")
    assert times("a.log", text, "2026-11-07T12:00+08:00") == ["2026-06-11 02:00:00", "2026-06-12 02:00:01"]


@pytest.mark.parametrize("hours_later", [0, 5, 11.9, 12.1, 23.5, 30, 24 * 400])
def test_a_console_copied_after_the_run_still_meets_its_traceback(hours_later):
    run = FIXTURES / "shapes/chrome-saved-500-with-backend"
    console = write("console.log", (run / "console.log").read_bytes())
    copied = datetime.fromisoformat("2026-12-26T13:19:00+08:00").timestamp() + hours_later * 3600
    os.utime(console, (copied, copied))

    [incident] = guard(backend=run / "backend.log", console=console)["incidents"]

    assert (incident["exception_type"], incident["count"]) == ("AttributeError", 1)
    assert "console" in {each["source"] for each in incident["samples"][0]["related"]}

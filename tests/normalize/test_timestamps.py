import os
from datetime import datetime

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


@pytest.mark.parametrize(
    "stamp",
    [
        *(
            "2026-03-14 10:00:05,123",
            "2026/03/14 10:00:05",
            "2026-03-14T02:00:05Z",
            "2026-03-13T21:00:05.1-05:00",
        ),
        *(
            "14/Mar/2026:10:00:05 +0800",
            "14.03.2026 10:00:05",
            "03/14/2026 10:00:05 AM",
            "14/03/2026 10:00:05",
        ),
        *("Mar 14 10:00:05", "Sat Mar 14 10:00:05 2026", "Sat, 14 Mar 2026 02:00:05 GMT", "03-14 10:00:05"),
        *(
            "10:00:05",
            "10:00:05 AM",
            "上午10:00:05",
            "2026-3-14 10:00:05",
            "2026年3月14日 10:00:05",
            "20260314 10:00:05",
        ),
    ],
)
def test_each_spelling_of_a_stamp_gives_the_same_time(stamp):
    assert times("a.log", f"{stamp} INFO up\n", "2026-03-14T12:00+08:00") == ["2026-03-14 02:00:05"]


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

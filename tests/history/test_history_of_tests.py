"""The history keeps each run's tests, and tells faults that come and go from those that stay."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from support.commands import in_process
from support.paths import FIXTURES
from support.runner_runs import write_tested_run

from lbs import History

STORE = Path("reports/history")
TESTS = [
    ("pay", 1, "passed"),
    ("search", 2, "passed"),
    ("left", 3, "passed"),
    ("right", 3, "passed"),
    ("browse", 4, "passed"),
    ("=print", 5, "skipped"),
]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Twelve runs of an earlier release, and two with tests. In the second, the baseline excuses `card`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("runs"))
        shutil.copytree(FIXTURES / "history-format-1", STORE)
        flags = write_tested_run(TESTS, {"card": 1, "index": 2, "late": 3})
        in_process("log", "scan", *flags, "--save", "--output", "first.json")
        flags = write_tested_run(TESTS, {"card": 1, "meant": 4}, day=2)
        lenient = ("--baseline", "first.json", "--fail-on", "new", "--expected-failure", "MeantError")
        in_process("log", "scan", *flags, "--save", *lenient)
    return folder / STORE


def test_faults_that_come_and_go_are_told_from_those_that_stay(lbs, saved):
    found = lbs("history", "tests", "--history", saved, "--json").json
    keys = ("title", "label", "runs", "certain", "possible", "clean")
    expected = [
        ("pay", "always", 2, 2, 0, 0),
        ("search", "intermittent", 2, 1, 0, 1),
        ("left", "suspect", 2, 0, 1, 1),
        ("right", "suspect", 2, 0, 1, 1),
        ("browse", "never", 2, 0, 0, 2),
        ("=print", "unknown", 2, 0, 0, 0),
    ]
    assert [tuple(map(each.get, keys)) for each in found["tests"]] == expected
    assert History(saved).test_trends.select(keys).collect().rows() == expected
    assert (found["runs"], found["runs_without_tests"], found["skipped"]) == (2, 12, [])
    search = found["tests"][1]
    assert search["recent"] == ["certain", "clean"] and "IndexError" in search["incidents"][0]["title"]
    for command in ("tests", "trend"):
        page = lbs("history", command, "--history", saved).stdout
        assert "| intermittent | search (shop.spec.ts) | 2 | 1 | 0 | ✗✓ |" in page and "browse" not in page


def test_runs_keep_their_start_their_tests_and_their_blame(lbs, saved):
    history = History(saved)
    runs = history.runs.filter(pl.col("test_count").is_not_null()).collect()
    assert runs["started_at"].dt.strftime("%d %T").to_list() == ["01 10:00:00", "02 10:00:00"]
    first = lbs("history", "show", runs["run_id"][0], "--history", saved, "--json").json
    assert [each["title"] for each in first["tests"]] == [title for title, *_ in TESTS]
    assert ("possible", ["left", "right"]) in [(each["blame"], each["tests"]) for each in first["incidents"]]
    assert "Caused by: pay" in lbs("history", "show", runs["run_id"][0], "--history", saved).stdout
    lbs("history", "export", "--table", "tests", "--history", saved, "--output", "tests.csv")
    assert pl.read_csv("tests.csv")["title"].to_list()[4:8] == ["browse", "'=print", "pay", "search"]


def test_a_bystander_to_another_fault_does_not_always_have_its_own(saved):
    shutil.copytree(saved, STORE)
    path = max(STORE.glob("tests/*/*"))
    rows = pl.read_parquet(path, hive_partitioning=False)
    path.unlink()
    # In the second run, every test is now a suspect for the fault that `pay` caused in the first.
    suspects = rows.with_columns(
        faults=pl.lit(rows["faults"][0].to_list()), caused=pl.col("caused").list.head(0)
    )
    suspects.with_columns(blame=pl.lit("possible")).write_parquet(path.with_name("rewritten.parquet"))
    labels = dict(History(STORE).test_trends.select("title", "label").collect().rows())
    assert (labels["pay"], labels["search"], labels["browse"]) == ("always", "intermittent", "suspect")


def test_a_store_without_tests_shows_none_as_clean(lbs):
    flags = ("--history", FIXTURES / "history-format-1")
    assert lbs("history", "tests", *flags, "--json").json["tests"] == []
    assert "12 runs without tests" in lbs("history", "tests", *flags).stdout


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"PAR1")])
def test_lost_tests_are_named_and_their_run_stays(lbs, saved, damage):
    shutil.copytree(saved, STORE)
    damage(max(STORE.glob("tests/*/*")))
    done = lbs("history", "tests", "--json")
    assert done.json["runs"] == 1 and "scan-20260302" in done.json["skipped"][0] in done.stderr
    assert History(STORE).runs.collect().height == 14


@pytest.mark.parametrize(("between", "state"), [(TESTS[1:2], "known"), (TESTS[:1], "returned")])
def test_only_a_run_of_its_test_shows_that_a_fault_was_gone(lbs, between, state):
    for day, (tests, faults) in enumerate([(TESTS, {"card": 1}), (between, {}), (TESTS, {"card": 1})], 1):
        report = lbs("log", "scan", *write_tested_run(tests, faults, day), "--save", "--json").json
    assert report["incidents"][0]["history"]["state"] == state

"""The store survives kills, crowds, damage and copying, and other tools can read it."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import polars as pl
import pytest
from support.past_runs import fault, scan, write_log
from support.paths import FIXTURES, LBS, ROOT

from lbs import History, LbsError

STORE = Path("reports/history")
FORMAT_1 = FIXTURES / "history-format-1"
KILLED_AT = """
import os, signal, sys
from lbs.cli.main import main

steps = int(sys.argv.pop(1))

def die_in_time(event, arguments):
    global steps
    if event in ("os.rename", "os.remove") and str(arguments[event == "os.rename"]).endswith(".parquet"):
        steps -= 1
        if steps < 0:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die_in_time)
main()
"""


def save(lbs, run_id, *faults, day=1, flags=()):
    done = scan(lbs, write_log(f"{run_id}.log", *faults, day=day), "--save", "--run-id", run_id, *flags)
    assert done.returncode == 0, done.stderr


def held(store=STORE):
    """Each run's exception types."""
    history = History(store)
    incidents = history.incidents.collect()
    return {
        id: sorted(incidents.filter(run_id=id)["exception_type"]) for id in history.runs.collect()["run_id"]
    }


def by_duckdb(store):
    """The counts, through the views that the manual gives."""
    views = re.search(r"```sql\n(.*?)```", (ROOT / "docs/history.md").read_text("utf-8"), re.DOTALL)[1]
    with duckdb.connect() as database:
        database.execute(views.replace("reports/history", str(store)))
        return database.sql(
            "SELECT (SELECT count(*) FROM runs), count(*), sum(count) FROM incidents"
        ).fetchall()[0]


def by_lbs(store):
    history = History(store)
    incidents = history.incidents.collect()
    return history.runs.collect().height, incidents.height, incidents["count"].sum()


def test_saving_again_replaces_the_run_even_on_another_date(lbs):
    save(lbs, "a", "disk", "net", flags=["--save-records"])
    save(lbs, "a", "queue", day=2)
    assert held() == {"a": ["QueueError"]}
    assert sorted(path.parts[2:4] for path in STORE.rglob("*.parquet")) == [
        ("incidents", "date=2026-03-02"),
        ("runs", "date=2026-03-02"),
        ("templates", "date=2026-03-02"),
    ]


def test_the_same_logs_are_the_same_run(lbs):
    logs = [write_log("a.log", "disk"), "a.log", write_log("b.log", "disk")]
    names = [scan(lbs, log, "--save", "--json").json["saved_as"] for log in logs]
    assert names[0] == names[1] != names[2]
    assert set(held()) == set(names)


@pytest.mark.skipif(sys.platform == "win32", reason="There is no SIGKILL.")
def test_a_writer_killed_at_any_step_leaves_the_old_run_or_the_new(lbs):
    save(lbs, "other", "disk")
    save(lbs, "a", "net")
    write_log("a.log", "queue", "lock")
    states = []
    for steps in range(5):
        store = shutil.copytree(STORE, f"store{steps}")
        command = ["log", "scan", "--backend-log", "a.log", "--save", "--run-id", "a", "--history", store]
        done = subprocess.run([sys.executable, "-P", "-c", KILLED_AT, str(steps), *command], check=False)
        assert done.returncode == -9
        assert History(store).skipped == []
        assert held(store)["other"] == ["DiskError"]
        assert by_duckdb(store) == by_lbs(store)
        states.append(held(store)["a"])
    assert states == [["NetError"]] * 3 + [["LockError", "QueueError"]] * 2


def test_eight_writers_at_once_of_which_three_save_one_run():
    ids = ["shared"] * 3 + list("abcde")
    writers = [
        subprocess.Popen(
            [
                *LBS,
                "log",
                "scan",
                "--save",
                "--run-id",
                id,
                "--backend-log",
                write_log(f"{n}.log", "disk", f"w{id}"),
            ],
            stdout=subprocess.DEVNULL,
        )
        for n, id in enumerate(ids)
    ]
    assert [writer.wait(120) for writer in writers] == [0] * 8
    assert held() == {id: ["DiskError", f"W{id}Error"] for id in ids}
    assert History(STORE).skipped == []
    assert len(list(STORE.rglob("*.parquet"))) == 18


def test_stores_merge_by_copying_and_the_later_save_counts(lbs):
    save(lbs, "both", "disk")
    save(lbs, "both", "net", flags=["--history", "odd [1]"])
    save(lbs, "theirs", flags=["--history", "odd [1]"])
    assert held("odd [1]") == {"both": ["NetError"], "theirs": []}
    shutil.copytree("odd [1]", STORE, dirs_exist_ok=True)
    assert held() == {"both": ["NetError"], "theirs": []}
    assert by_duckdb(STORE) == by_lbs(STORE) == (2, 1, 1)


def unchecked(path):
    """Takes the checksum out of the name, as for a file that another tool wrote."""
    return path.rename(path.with_name(f"{save_name(path)}.parquet"))


def save_name(path):
    return path.name.partition(".")[0]


def rewrite(path, **columns):
    pl.read_parquet(path).with_columns(**columns).write_parquet(unchecked(path))


DAMAGE = {
    "altered": lambda path: pl.read_parquet(path).with_columns(case_id=pl.lit("other")).write_parquet(path),
    "cut": lambda path: os.truncate(unchecked(path), 500),
    "empty": lambda path: path.write_bytes(b""),
    "foreign": lambda path: pl.DataFrame({"other": [1]}).write_parquet(unchecked(path)),
    "retyped": lambda path: rewrite(path, run_id=1),
    "later": lambda path: rewrite(path, schema_version=pl.lit(2, pl.Int64)),
}


@pytest.mark.parametrize("table", ["runs", "incidents"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_named_and_its_run_is_skipped(table, damage):
    shutil.copytree(FORMAT_1, STORE)
    path = max(STORE.glob(f"{table}/*/*"))
    DAMAGE[damage](path)
    with pytest.warns(UserWarning, match=save_name(path)):
        history = History(STORE)
    assert len(history.skipped) == 1
    assert ("Upgrade lbs" in history.skipped[0]) == (damage == "later")
    assert history.runs.collect().height == by_lbs(FORMAT_1)[0] - 1
    assert history.runs.collect()["incident_count"].sum() == history.incidents.collect().height


def test_commands_and_reports_name_a_run_that_lost_its_incidents(lbs):
    shutil.copytree(FORMAT_1, STORE)
    path = max(STORE.glob("incidents/*/*"))
    path.unlink()
    trend = lbs("history", "trend", "--json")
    assert save_name(path) in trend.stderr and save_name(path) in trend.json["skipped"][0]
    assert save_name(path) in scan(lbs, write_log("a.log")).stdout


def test_damaged_records_are_named_and_their_run_stays(lbs):
    save(lbs, "a", "disk", flags=["--save-records"])
    history = History(STORE)
    assert history.records.collect()["level"].to_list() == ["info", "error", "info"]
    DAMAGE["altered"](path := next(STORE.glob("records/*/*")))
    with pytest.warns(UserWarning, match=path.name):
        assert history.records.collect().is_empty()
    assert held() == {"a": ["DiskError"]}


def test_format_1_opens_and_duckdb_agrees():
    assert by_lbs(FORMAT_1) == by_duckdb(FORMAT_1) == (12, 27, 48)
    plain = f"SELECT count(*), count(DISTINCT date) FROM '{FORMAT_1}/runs/*/*.parquet'"
    assert duckdb.sql(plain).fetchall()[0] == (12, 6)
    first = History(FORMAT_1).runs.collect().row(0, named=True)
    assert (first["case_id"], first["labels"]) == (
        "pipeline-debug-chat",
        [{"key": "branch", "value": "main"}],
    )


def test_records_that_were_saved_without_ids_open_beside_new_ones(lbs):
    shutil.copytree(FIXTURES / "history-records-format-1", STORE)
    stored = pl.read_parquet(next(STORE.glob("records/*/*")), hive_partitioning=False)
    save(lbs, "a", "disk", flags=["--save-records"])
    records = History(STORE).records.collect()
    old = records.filter(pl.col("run_id") != "a")
    assert old.select(stored.columns).equals(stored) and records.height == stored.height + 3
    assert old.select("request_id", "trace_id").unique().rows() == [(None, None)]


def test_the_columns_are_those_of_format_1(lbs):
    """They are derived from the structs, so a changed field would change the stored format."""
    save(lbs, "a", "disk")
    for table in ("runs", "incidents"):
        released, written = (
            pl.read_parquet_schema(min(each.glob(f"{table}/*/*"))) for each in (FORMAT_1, STORE)
        )
        assert released.items() <= written.items()


def test_a_folder_without_history_is_refused(lbs):
    with pytest.raises(LbsError, match="--save"):
        History("nowhere")
    done = lbs("history", "list")
    assert (done.returncode, "holds no history" in done.stderr) == (1, True)


def test_a_store_that_cannot_be_written_is_an_error(lbs):
    Path("reports").write_text("")
    done = scan(lbs, write_log("a.log"), "--save")
    assert (done.returncode, "cannot be written" in done.stderr) == (1, True)


def test_no_secret_reaches_the_store_or_an_export(lbs):
    key = "sk-" + os.urandom(20).hex()
    log = write_log("a.log", extra=fault("auth", "10:55:00", message=f"bad key {key}"))
    flags = ["--label", f"note={key}", "--label", "db_password=hunter2hunter2", "--run-id", f"run {key}"]
    assert scan(lbs, log, "--save-records", *flags).returncode == 0
    for table in ("runs", "incidents", "records"):
        lbs("history", "export", "--table", table, "--output", f"{table}.parquet")
    tables = [repr(pl.read_parquet(path).rows()) for path in Path().rglob("*.parquet")]
    assert len(tables) == 7
    assert not any(key in text or "hunter2" in text for text in tables)
    assert "bad key" in History(STORE).records.collect()["message"][-1]


def test_csv_cells_cannot_become_formulas(lbs):
    cells = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "a;=1"]
    store = shutil.copytree(FORMAT_1, Path("store"))
    for cell, path in zip(cells, sorted(store.glob("runs/*/*")), strict=False):
        rewrite(path, suite_id=pl.lit(cell), reasons=pl.lit([cell]))
    lbs("history", "export", "--history", store, "--output", "runs.csv")
    with open("runs.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    safe = {"'=1+1", "'+1", "'-1", "'@SUM(A1)", "'\t=1", "a;'=1"}
    assert {row["suite_id"] for row in rows} - {""} == safe <= {row["reasons"] for row in rows}
    assert rows[0]["labels"] == "branch=main"

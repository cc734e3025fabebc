"""Is it new? Marks in reports, baselines, trends, differences and batches."""

import itertools
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from junitparser import JUnitXml
from support.past_runs import by_type, fault, scan, write_log, write_run
from support.paths import FIXTURES, ROOT
from support.workspaces import TRACEBACK, add_case, add_suite

from lbs import History

NEW_ONLY = ("--fail-on", "new", "--strict", "--json")


def batch(lbs, *flags):
    return lbs("test", "report", "--batch", "evidence", *flags)


def states(report):
    return {
        name: each["history"] and each["history"]["state"]
        for name, each in by_type(report["log_guard"]).items()
    }


def test_one_fault_keeps_its_fingerprint_and_a_401_differs_from_a_timeout(lbs):
    refused = (FIXTURES / "provider-401.log").read_text("utf-8")
    moved = re.sub(r"line (\d+)", lambda hit: f"line {int(hit[1]) + 7}", refused)
    moved = re.sub(r'File "[^"]*/(?=site-packages/|src/langbot/)', 'File "/opt/other/lib/', moved)
    moved = re.sub(
        r"[0-9a-f]{8}(?=-[0-9a-f]{4}-)", "0badcafe", re.sub(r"\[\d\d-\d\d \d\d", "[03-04 05", moved)
    )
    assert "/opt/other/lib/" in moved and "[03-04 05" in moved
    Path("refused.log").write_text(refused, "utf-8")
    Path("moved.log").write_text(moved, "utf-8")
    logs = {"a": "refused.log", "b": "moved.log", "c": FIXTURES / "provider-timeout.log"}
    for id, log in logs.items():
        scan(lbs, log, "--save", "--run-id", id)
    saved = History().incidents.filter(severity="fail").collect()
    a, b, c = (saved.filter(run_id=id)["fingerprint"].item() for id in logs)
    assert a == b != c


def test_new_known_and_returned(lbs):
    write_run("evidence/d1", "disk", "net", day=1)
    write_run("evidence/c2", "disk", day=2)
    write_run("evidence/b3", "lock", day=3, case="other")
    write_run("evidence/a4", day=4).joinpath("backend.log").write_bytes(b"\0\1\2" * 99)
    write_run("evidence/last", "disk", "net", "lock", "queue", day=5)
    first = [run["report"] for run in batch(lbs, "--save", "--json").json["runs"]]
    assert states(first[0]) == {"DiskError": None, "NetError": None}
    assert first[3]["log_guard"]["status"] == "inconclusive"
    wanted = {"DiskError": "known", "NetError": "returned", "LockError": "known", "QueueError": "new"}
    assert states(first[4]) == wanted
    again = lbs("test", "report", "--evidence-dir", "evidence/last", "--json").json
    assert states(again) == wanted
    assert by_type(again["log_guard"])["NetError"]["history"] == {
        "state": "returned",
        "first_seen": "2026-03-01T10:00:00+08:00",
        "first_run": "d1",
        "seen_in": 1,
        "recent_runs": 2,
    }
    text = lbs("test", "report", "--evidence-dir", "evidence/last").stdout
    assert "FAIL (returned)" in text and "in 1 of 2 recent runs" in text


@pytest.mark.parametrize("baseline", ["before", "before.json"])
def test_only_what_the_baseline_lacks_fails(lbs, baseline):
    scan(lbs, write_log("a.log", "disk", "net"), "--save", "--run-id", "before", "--output", "before.json")
    same = scan(lbs, write_log("b.log", "disk", "disk", day=2), "--baseline", baseline, *NEW_ONLY)
    assert (same.returncode, same.json["declarations"]) == (0, [])
    assert by_type(same.json)["DiskError"]["excused_by"] == "the baseline"
    worse = scan(lbs, write_log("c.log", "disk", "lock", day=3), "--baseline", baseline, *NEW_ONLY)
    assert worse.returncode == 1
    assert {name: (each["severity"], each["in_baseline"]) for name, each in by_type(worse.json).items()} == {
        "LockError": ("fail", False),
        "DiskError": ("ignored_expected_issue", True),
    }


def test_a_scan_that_leaves_incidents_out_cannot_show_that_none_is_new(lbs):
    words = map("".join, itertools.product("ghjkmnpqr", repeat=3))
    noise = "".join(f"2026-03-01 10:55:00,000 - app - WARNING - {word} is deprecated\n" for word in words)
    assert scan(lbs, write_log("a.log", "disk"), "--output", "a.json").returncode == 0
    done = scan(lbs, write_log("b.log", "disk", extra=noise), "--baseline", "a.json", *NEW_ONLY)
    assert (done.returncode, done.json["left_out"]) == (3, {"incidents": 230})


def test_a_baseline_alone_only_marks(lbs):
    scan(lbs, write_log("a.log", "disk"), "--output", "a.json")
    done = scan(lbs, "a.log", "--baseline", "a.json", "--strict", "--json")
    assert (done.returncode, done.json["incidents"][0]["in_baseline"]) == (1, True)


def test_a_baseline_excuses_no_secret_and_no_missing_log(lbs):
    leak = fault("auth", "10:55:00", message=f"bad key sk-{os.urandom(20).hex()}")
    for log in (write_log("a.log", extra=leak), "missing.log"):
        scan(lbs, log, "--output", "a.json")
        assert scan(lbs, log, "--baseline", "a.json", *NEW_ONLY).returncode == 1


def test_a_baseline_changes_the_verdict_but_excuses_no_failed_result(lbs):
    lbs("test", "report", "--evidence-dir", write_run("a", "disk"), "--output", "a.json")
    for status, code in (("pass", 0), ("fail", 1)):
        folder = write_run("b", "disk", day=2, status=status)
        done = lbs("test", "report", "--evidence-dir", folder, "--baseline", "a.json", *NEW_ONLY)
        assert (done.returncode, done.json["verdict"]["status"]) == (code, status)


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (["--fail-on", "new"], 2, "needs --baseline"),
        (["--label", "main"], 2, "KEY=VALUE"),
        (["--baseline", "nightly"], 1, "no saved run 'nightly'"),
        (["--baseline", "gone.json"], 1, "gone.json: cannot be read"),
        (["--baseline", "a.log"], 1, "is no JSON report"),
    ],
)
def test_bad_flags_are_refused(lbs, flags, code, message):
    done = scan(lbs, write_log("a.log"), *flags)
    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr


def test_runs_and_suites_save_themselves_and_a_suite_is_a_baseline_case_by_case(lbs):
    noisy = f"log('ERROR', {TRACEBACK!r}); result('pass')"
    add_case("first", script=noisy)
    add_case("second", script="log('INFO', 'order placed'); result('pass')")
    add_suite("first", "second")
    logs = ("--backend-log", "backend.log")
    assert lbs("suite", "run", "daily", *logs, "--run-id", "r1").returncode == 1
    add_case("second", script=noisy)
    new_only = (*logs, "--baseline", "r1", "--fail-on", "new")
    assert lbs("test", "run", "first", *new_only, "--run-id", "r2").returncode == 0
    assert lbs("test", "run", "second", *new_only, "--no-save").returncode == 1
    another_case = (*logs, "--baseline", "r1-first", "--fail-on", "new", "--no-save")
    assert lbs("test", "run", "second", *another_case).returncode == 1
    assert History().runs.select("run_id", "suite_id", "verdict").collect().rows() == [
        ("r1-first", "daily", "fail"),
        ("r1-second", "daily", "pass"),
        ("r2", None, "pass"),
    ]
    assert "Pick one with --case" in lbs("history", "show", "r1").stderr
    chained = ("--baseline", "reports/evidence/r2/report.json", "--fail-on", "new")
    unsaved = lbs("test", "run", "first", *logs, *chained, "--history", "lbs.toml/history")
    assert (unsaved.returncode, "not in the history" in unsaved.stdout) == (0, True)


def test_trend_list_and_show(lbs):
    for day, faults in enumerate([(), ("disk",), (), ("disk",) * 4], 1):
        write_run(f"evidence/chat{day}", *faults, day=day)
    write_run("evidence/login5", day=5, case="login")
    batch(lbs, "--save", "--label", "commit=abc", "--label", "os=linux")
    lbs("test", "report", "--evidence-dir", write_run("login6", "net", day=6, case="login"), "--save")
    trend = lbs("history", "trend", "--json").json
    assert [(each["case_id"], each["passed"], each["runs"]) for each in trend["cases"]] == [
        ("chat", 2, 4),
        ("login", 1, 2),
    ]
    assert [each["series"] for each in trend["incidents"]] == [[0, 1, 0, 4, 0, 0], [0, 0, 0, 0, 0, 1]]
    assert trend["flaky"] == [{"case_id": "chat", "git_commit": "abc", "passed": 2, "failed": 2}]
    assert "| ·▂·█·· |" in lbs("history", "trend").stdout
    listed = lbs("history", "list", "--label", "os=linux", "--last", "2", "--json").json
    assert ([run["run_id"] for run in listed["runs"]], listed["total"]) == (["login5", "chat4"], 5)
    assert "in handle_disk" in lbs("history", "show", "chat2").stdout
    assert "Did you mean" in lbs("history", "show", "chat22").stderr
    assert "No saved run matches" in lbs("history", "trend", "--case", "none").stdout


def test_trend_sets_apart_what_no_entry_explains(lbs):
    trend = lbs("history", "trend", "--history", FIXTURES / "history-format-1", "--json").json
    explained = [each for each in trend["incidents"] if each["troubleshooting"]]
    assert explained and trend["unexplained"]
    assert trend["unexplained"] == [each for each in trend["incidents"] if each not in explained]


def test_the_commit_is_that_of_the_first_save(lbs):
    def commit():
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *identity, "commit", "-q", "--allow-empty", "-m", "Change"], check=True)
        return subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()

    subprocess.run(["git", "init", "-q"], check=True)
    first = commit()
    scan(lbs, write_log("a.log"), "--save", "--label", "os=linux")
    commit()
    scan(lbs, "a.log", "--save")
    write_run("evidence/old", day=2)
    batch(lbs, "--save")
    saved = History().runs.select("git_commit", "labels").collect().rows()
    assert saved == [(first, [{"key": "os", "value": "linux"}]), (None, [])]


def test_diff(lbs):
    scan(lbs, write_log("a.log", "gone", "more", "less", "less", "same"), "--save", "--run-id", "a")
    after = scan(lbs, write_log("b.log", "new", "more", "more", "less", "same"), "--json").json
    after["criteria"] = [{"name": "replies", "status": "inconclusive", "evidence": ""}]
    Path("b.json").write_text(json.dumps(after | {"left_out": {"incidents": 3}}))
    diff = lbs("history", "diff", "a", "b.json", "--json").json
    for name, counts in {"new": (0, 1), "gone": (1, 0), "more": (1, 2), "less": (2, 1)}.items():
        [change] = diff[name]
        assert (name.title() in change["title"], change["before"], change["after"]) == (True, *counts)
    text = lbs("history", "diff", "a", "b.json").stdout
    assert "| replies |  | INCONCLUSIVE |" in text and "Not all of b.json is known" in text


def test_a_broken_folder_does_not_stop_a_batch(lbs):
    write_run("evidence/good")
    write_run("evidence/good/setup/01-login", "net")
    write_run("evidence/suite/bad", "disk", day=2)
    write_run("evidence/torn", day=3).joinpath("result.json").write_text("{")
    write_run("evidence/broken", day=4, case="broken")
    Path("skills/demo/cases/broken.yaml").write_text("id: [")
    done = batch(lbs, "--json")
    statuses = {Path(run["evidence_dir"]).name: run["status"] for run in done.json["runs"]}
    assert statuses == {"good": "pass", "bad": "fail", "torn": "fail", "broken": "error"}
    assert done.returncode == 1
    assert re.search(r"\| ERROR \| broken \|.*broken.yaml", batch(lbs).stdout)
    suites = JUnitXml.fromstring(batch(lbs, "--format", "junit").stdout.encode())
    assert (len(list(suites)), suites.errors) == (4, 1)


def test_a_batch_large_enough_for_workers_keeps_order_baseline_and_errors(lbs):
    for day in range(1, 17):
        write_run(f"evidence/r{day}", *{3: ["disk"], 9: ["net"]}.get(day, []), day=day)
    write_run("evidence/broken", day=17).joinpath("lbs-run.json").write_text("{")
    scan(lbs, write_log("a.log", "disk"), "--output", "a.json")
    runs = batch(lbs, "--baseline", "a.json", *NEW_ONLY).json["runs"]
    assert [run["status"] for run in runs] == ["pass"] * 8 + ["fail"] + ["pass"] * 7 + ["error"]
    assert "is one of the logs" in batch(lbs, "--output", "evidence/r2/backend.log").stderr


def test_a_batch_without_runs_is_no_pass(lbs):
    Path("evidence").mkdir()
    done = batch(lbs, "--strict")
    assert (done.returncode, "has no folder" in done.stderr) == (1, True)


def test_the_notebook_drills_down_to_a_traceback():
    nbclient = pytest.importorskip("nbclient", reason="It needs the notebook extra.")
    import nbformat

    notebook = nbformat.read(ROOT / "examples/history.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(ROOT / "examples"), timeout=120)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    assert "Traceback (most recent call last)" in outputs[-2]["text"]
    assert "new" in outputs[-1]["data"]["text/plain"]

"""What keeps a run, a case or a suite from passing by accident, and what keeps a run from being lost."""

import json
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from support.logs import entry
from support.paths import LBS
from support.workspaces import SKILL, TRACEBACK, add_case, add_suite, write

from lbs import History, LbsError, scan
from lbs.workspace.project import Workspace

RUN = ("test", "run", "order", "--output", "run", "--json")
REPORT = ("test", "report", "--evidence-dir", "run", "--json")
LOG = ("--backend-log", "backend.log")
LATE = f"import time; time.sleep(0.6); open('backend.log', 'a').write({TRACEBACK!r} + '\\n')"


def suite_verdicts(report):
    return {case["id"]: case["verdict"]["status"] for case in report["cases"]}


def test_a_negative_control_must_fail_for_its_own_reason_only(lbs):
    named, crash, fine = entry("charged twice"), entry(TRACEBACK, "ERROR"), entry("order placed")
    pattern = {"failure_patterns": ["charged twice"]}
    receipt = {"criteria": [{"name": "Receipt", "present": "receipt sent"}]}
    runs = {
        "met-pattern": (pattern, named, "fail"),
        "met-title": ({"must_fail_with": ["OutOfTea"]}, crash, "pass"),
        "met-absent": ({"criteria": [{"name": "Stock", "absent": "oolong"}]}, crash, "pass"),
        "met-present": (receipt, fine, "pass"),
        "unseen": (pattern, fine, "fail"),
        "other": (pattern, crash, "pass"),
        "beside": (pattern, named + crash, "pass"),
        "half": ({"must_fail_with": ["OutOfTea", "http_5xx"]}, crash, "pass"),
        "gave-up": (receipt, fine, "fail"),
        "no-reason": ({}, crash, "pass"),
    }
    for id, (fields, log, status) in runs.items():
        add_case(id, expect_verdict="fail", **fields)
        write(f"runs/{id}/backend.log", log)
        write(f"runs/{id}/result.json", json.dumps({"status": status, "evidence_collected": ["ui"]}))
    add_suite(*runs)
    cases = lbs("suite", "report", "daily", "--evidence-dir", "runs", "--json").json["cases"]
    assert [case["id"] for case in cases if case["expectation_met"]] == list(runs)[:4]
    (problem,) = lbs("validate").stderr.splitlines()
    assert "no-reason.yaml" in problem and "names no reason" in problem


def test_a_case_or_suite_with_an_unknown_key_is_not_judged(lbs):
    add_case(script="result('pass')", failure_pattern=["charged twice"])
    add_case("own-key", **{"x-owner": "tea team"})
    suite = add_suite("order")
    write("run/result.json", '{"status": "pass", "case_id": "order"}')
    for command in (RUN[:-1], REPORT[:-1], ("suite", "run", "daily"), ("log", "scan", "--case", "order")):
        done = lbs(*command)
        assert done.returncode == 1 and "nearest known key is `failure_patterns`" in done.stderr
    assert Workspace.open().case("own-key").id == "own-key"
    write(suite, suite.read_text() + "case: [own-key]\n")
    with pytest.raises(LbsError, match="nearest known key is `cases`"):
        Workspace.open().suite("daily")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("quiet_second = 1", ":1: .*`quiet_seconds`"),
        ("[logs]\nbacknd = 'a.log'", ":2: .*`backend`"),
        ("[logs]\ntz = 'UTC'", ":2: .*above the first table"),
        ("[[allow]]\nmatch = 'a'\nreason = 'b'\nmax_cont = 1", ":4: .*`max_count`"),
        ("[services.shop]\ncommand = 'a'\nready_uri = 'b'", ":3: .*`ready_url`"),
    ],
)
def test_an_unknown_setting_names_the_nearest(text, message):
    write("lbs.toml", text)
    with pytest.raises(LbsError, match=message):
        scan()


def test_a_pattern_that_yaml_cut_is_not_used_silently(lbs):
    case = add_case()
    whole = case.read_text()
    for cut in ("expected_failures:\n- 订单 #42 failed", "criteria:\n- name: a\n  absent: order # 42 failed"):
        write(case, whole + cut)
        with pytest.raises(LbsError, match="YAML cuts"):
            Workspace.open().case("order")
    write(case, whole + "failure_patterns:\n- a b  # why\n- 'order #42' # why\n")
    with warnings.catch_warnings(action="error"):
        assert Workspace.open().case("order").failure_patterns == ["a b", "order #42"]
    write(case, whole + "failure_patterns:\n- order # of guests\n")
    assert lbs("log", "scan", "--case", "order").stderr.count("YAML cuts") == 1
    rule = "format_version: 1\nsecrets:\n- id: voucher\n  secret: tea #\\d+\n  examples: ['tea #1']\n"
    with pytest.raises(LbsError, match=r"own\.yaml:4: YAML cuts"):
        scan(rules=write("own.yaml", rule))
    write(SKILL / "troubleshooting/late.yaml", "patterns:\n- job #7 failed\n")
    with pytest.raises(LbsError, match=r"late\.yaml:2: YAML cuts"):
        scan()


@pytest.mark.parametrize("command", ["test run", "log run", "log guard"])
def test_a_late_fault_is_waited_for(lbs, command):
    add_case(script="log('INFO', 'served'); result('pass'); open('ended', 'w')")
    write("lbs.toml", "quiet_seconds = 2\n")
    write("backend.log", "")
    lbs("log", "guard", "start", "--run-id", "g", *LOG)
    waits = "import os, time\nwhile not os.path.exists('ended'): time.sleep(0.02)\n"
    with subprocess.Popen([sys.executable, "-c", waits + LATE]) as server:
        if command == "test run":
            done = lbs(*RUN, *LOG)
        elif command == "log run":
            done = lbs("log", "run", *LOG, "--", "touch", "ended")
        else:
            write("ended", "")
            done = lbs("log", "guard", "stop", "--run-id", "g", "--json")
        server.kill()
    assert done.returncode == 1 and "oolong" in done.stdout


def test_only_a_probe_passes_on_a_log_that_did_not_change(lbs):
    add_case("probe", script="result('pass')", evidence_required=["backend_log"])
    add_case("browser", script="result('pass')", mode="agent-browser")
    add_suite("probe", "browser")
    write("backend.log", entry("up"))
    report = lbs("suite", "run", "daily", *LOG, "--json").json["report"]
    assert suite_verdicts(report) == {"probe": "pass", "browser": "inconclusive"}
    assert lbs("test", "run", "browser").returncode == 0


def test_a_service_that_only_starts_and_stops_proves_nothing(lbs):
    add_case("silent", script="result('pass')", mode="agent-browser")
    add_case("served", script="open('fifo', 'w').write('served\\n'); result('pass')", mode="agent-browser")
    add_suite("silent", "served")
    os.mkfifo("fifo")
    command = json.dumps(["sh", "-c", "echo ready; cat fifo; exec sleep 60"])
    write("lbs.toml", f"quiet_seconds = 0.5\n[services.shop]\ncommand = {command}\nready_pattern = 'ready'\n")
    report = lbs("suite", "run", "daily", "--json").json["report"]
    assert suite_verdicts(report) == {"silent": "inconclusive", "served": "pass"}
    assert suite_verdicts(lbs("suite", "report", "daily", "--json").json) == suite_verdicts(report)


def test_every_report_agrees_with_the_run_then_and_later(lbs):
    provoke = f"log('ERROR', {TRACEBACK!r}); result('pass')"
    add_case("known", script=provoke)
    declared = "log('INFO', 'ok'); result('pass', evidence_collected=['console'])"
    add_case("no-console", script=declared, evidence_required=["console"])
    add_case("faulty", script=provoke.replace("OutOfTea", "OutOfMilk"))
    add_suite("known", "no-console", "faulty")
    lbs("log", "scan", "--backend-log", write("old.log", entry(TRACEBACK, "ERROR")), "--output", "old.json")
    flags = ("--baseline", "old.json", "--fail-on", "new", "--tz", "+09:00", "--evidence-dir", "runs")
    expected = {"known": "pass", "no-console": "inconclusive", "faulty": "fail"}
    assert suite_verdicts(lbs("suite", "run", "daily", *LOG, *flags, "--json").json["report"]) == expected
    for _ in ("with the log", "without it"):
        later = lbs("suite", "report", "daily", "--evidence-dir", "runs", "--json").json
        assert suite_verdicts(later) == expected
        runs = lbs("test", "report", "--batch", "runs", "--json").json["runs"]
        assert {run["report"]["case"]["id"]: run["status"] for run in runs} == expected
        assert {run["report"]["log_guard"]["scan"]["zone"] for run in runs} == {"UTC+09:00"}
        Path("backend.log").unlink(missing_ok=True)
    write("runs/known/console.log", "Uncaught TypeError: cart is undefined\n")
    assert lbs("test", "report", "--evidence-dir", "runs/known", "--strict").returncode == 1


def test_a_cut_capture_is_known_to_later_reports(lbs):
    command = (sys.executable, "-c", "print('x' * 9 * 2**20); print('after')")
    assert lbs("log", "run", "--evidence-dir", "run", "--", *command).returncode == 3
    assert lbs(*REPORT, "--strict").returncode == 3
    assert lbs("log", "scan", "--evidence-dir", "run", "--strict").returncode == 3


@pytest.mark.parametrize(
    ("step", "script"),
    [
        ("python:scripts/stock.py", "log('ERROR', 'the lab network is down'); sys.exit(1)"),
        ("case:stock", "log('ERROR', 'the lab network is down'); result('fail'); sys.exit(1)"),
        ("python:scripts/stock.py", "sys.exit(2)"),
    ],
)
def test_a_fault_of_the_environment_in_set_up_is_an_env_issue(lbs, step, script):
    add_case("stock", script=script)
    add_case(script="result('pass')", setup_automation=[step])
    write(SKILL / "troubleshooting/lab.yaml", "category: env_issue\npatterns: [lab network is down]\n")
    done = lbs(*RUN, *LOG)
    assert (done.returncode, done.json["verdict"]["status"]) == (2, "env_issue")
    assert lbs(*REPORT).json["verdict"]["status"] == "env_issue"


def test_runs_in_folders_of_one_name_are_all_kept_and_each_once(lbs):
    def saved():
        lbs("test", "report", "--batch", "ev", "--save")
        return sorted(History().runs.collect()["verdict"])

    write("ev/a/logs/app.log", f"2026-03-01 10:00:00,000 ERROR shop: {TRACEBACK}\n")
    write("ev/b/logs/app.log", "2026-03-01 10:00:00,000 INFO shop: ok\n")
    write("ev/c/logs/app.log", "INFO:shop:no stamp\n")
    assert saved() == saved() == ["fail", "pass", "pass"]
    write("ev/a/logs/app.log", "2026-03-02 10:00:00,000 INFO shop: the folder is used again\n")
    shutil.move("ev/b", "ev/moved")
    assert saved() == ["fail", "pass", "pass", "pass"]


def test_starting_an_open_session_again_keeps_what_it_covered(lbs):
    start, stop = (("log", "guard", verb, "--run-id", "g") for verb in ("start", "stop"))
    write("lbs.toml", "quiet_seconds = 0\n")
    log = write("backend.log", "")
    lbs(*start, *LOG)
    write(log, entry(TRACEBACK, "ERROR"))
    assert "already open" in lbs(*start, *LOG).stderr
    assert lbs(*start, "--backend-log", "other.log").returncode == 1
    assert lbs(*stop).returncode == 1
    lbs(*start, *LOG)
    write(log, log.read_text() + entry("order placed"))
    assert lbs(*stop).returncode == 0


def test_an_application_s_own_env_file_stops_nothing_and_keeps_its_secrets():
    Path(".env").write_bytes(
        b'source ../x\n# caf\xe9\nDB_PASSWORD: zq7-first-word\nAPI_TOKEN="zq7-second-word\nA=1\n'
    )
    result = scan(backend=write("app.log", entry("got zq7-first-word and zq7-second-word")))
    assert result.status == "fail" and "zq7" not in result.to_json()
    assert Workspace.open().env["A"] == "1"


@pytest.mark.parametrize("closing", [">&-", "2>&- <&-", "pipe"])
def test_a_closed_stream_changes_no_exit_code(closing):
    reader, writer = os.pipe()
    os.close(reader)
    command = ["sh", "-c", f'exec "$@" {closing.replace("pipe", "")}', "sh", *LBS, "log", "scan", "--strict"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (3, b"")

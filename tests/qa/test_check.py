"""`lbs check`, with small stand-ins for a test command, and one real pytest."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.paths import LBS

pytestmark = pytest.mark.slow

PRELUDE = """
import datetime, json, os, sys, time

def log(text, mode="a"):
    with open("server.log", mode) as file:
        print(datetime.datetime.now(), text, file=file)

def results(path, start):
    test = {"name": "pays", "status": "passed", "start": start * 1000, "stop": time.time() * 1000}
    with open(path, "w") as file:
        json.dump({"results": {"tool": {"name": "cypress"}, "tests": [test]}}, file)
"""
SECRET = "sk-" + "Zq7Lm2Xw9Rt4Kp8Vn3Bd6Hs1"


@pytest.fixture(autouse=True)
def short_wait(neutral_surroundings):
    Path("lbs.toml").write_text("quiet_seconds = 0.1\n")


@pytest.fixture
def check(lbs):
    def run(script, *flags, log=("--log", "api=server.log")):
        return lbs(
            "check", *log, "--no-save", "--json", *flags, "--", sys.executable, "-Sc", PRELUDE + script
        )

    return run


def doubts(done):
    return " ".join(each["reason"] for each in done.json["doubts"])


def test_the_runners_own_failure_gives_its_code_and_no_incident(check):
    done = check(
        "log('INFO served'); print('ERROR 1 failed'); import traceback\n"
        "try: 1 / 0\nexcept Exception: traceback.print_exc(); sys.exit(7)"
    )
    assert (done.returncode, done.json["incidents"]) == (7, [])
    assert "ZeroDivisionError" in done.stderr and "blame was not possible" in done.stdout


def test_a_log_that_the_server_begins_anew_is_no_loss(check):
    Path("server.log").write_text("2020-01-01 00:00:00 ERROR from an earlier run\n" * 3)
    done = check("log('INFO served', 'w')")
    assert (done.returncode, done.json["status"]) == (0, "pass")


def test_a_log_that_is_emptied_of_this_runs_lines_is_a_loss(check):
    done = check("log('ERROR the payment was lost'); time.sleep(0.4); log('INFO served', 'w')")
    assert done.returncode == 3 and "truncated" in doubts(done)


def test_a_rotation_is_no_loss(check):
    done = check("log('INFO one'); time.sleep(0.2); os.rename('server.log', 'server.log.1'); log('INFO two')")
    assert (done.returncode, doubts(done)) == (0, "")


@pytest.mark.parametrize("script", ["", "log('INFO up'); time.sleep(0.4); results('r.json', time.time())"])
def test_a_backend_that_is_silent_during_the_tests_is_no_pass(check, script):
    Path("server.log").write_text("2020-01-01 00:00:00 INFO served\n")
    assert check(script, *["--results", "r.json"] * bool(script)).returncode == 3


def test_named_results_are_read_only_if_the_command_wrote_them(check):
    script = "start = time.time(); log('ERROR the payment was lost'); results('r.json', start)"
    [incident] = check(script, "--results", "r.json").json["incidents"]
    assert (incident["tests"], incident["blame"]) == (["pays"], "certain")
    stale = check("log('INFO served')", "--results", "r.json")
    assert stale.returncode == 3 and not stale.json["tests"] and "from an earlier run" in doubts(stale)


def test_old_files_in_a_results_folder_are_left_out(check):
    Path("out").mkdir()
    Path("out/old.xml").write_text('<testsuite><testcase name="old"/></testsuite>')
    done = check("start = time.time(); log('INFO served'); results('out/r.json', start)", "--results", "out")
    assert [test["title"] for test in done.json["tests"]] == ["pays"]


def test_a_server_that_the_command_leaves_may_still_log_a_late_fault(check):
    Path("lbs.toml").write_text("quiet_seconds = 0.6\n")
    done = check("log('INFO served')\nif not os.fork(): time.sleep(0.15); log('ERROR late'); time.sleep(60)")
    assert done.returncode == 1 and "late" in done.json["incidents"][0]["title"]


def test_a_web_servers_output_is_a_backend_log_and_keeps_no_secret(check):
    done = check(
        f"print('[WebServer] ERROR no luck with {SECRET[:9]}' '{SECRET[9:]}'); print('ERROR mine')", log=()
    )
    assert done.returncode == 1 and {tuple(each["services"]) for each in done.json["incidents"]} == {
        ("WebServer",)
    }
    left = [path.read_text() for path in Path().rglob("*") if path.is_file()]
    assert "no luck" in "".join(left) and SECRET not in "".join([*left, done.stdout, done.stderr])


def test_services_run_around_the_command_and_their_start_proves_nothing(check):
    serve = "import time; print('INFO ready'); time.sleep(60)"
    service = (
        f"[services.shop]\ncommand = {json.dumps([sys.executable, '-c', serve])}\nready_pattern = 'ready'\n"
    )
    Path("lbs.toml").write_text("quiet_seconds = 0.1\n" + service)
    done = check("", log=())
    assert done.returncode == 3 and "wrote nothing while the tests ran" in doubts(done)
    Path("lbs.toml").write_text(
        "quiet_seconds = 0.1\n[services.shop]\ncommand = 'false'\nready_pattern = 'x'\n"
    )
    done = check("log('INFO ran')", log=())
    assert done.returncode == 1 and "was not run" in done.stderr and not Path("server.log").exists()


def test_a_command_that_cannot_start_is_one_line(lbs):
    done = lbs("check", "--", "no-such-runner")
    assert done.returncode == 1 and done.stderr.startswith("ERROR: no-such-runner cannot be started")


def test_stdin_and_signals_reach_the_command_and_an_interrupted_run_is_no_pass():
    script = "trap 'exit 0' TERM; read word; echo INFO served > server.log; echo $word; sleep 60 & wait"
    words = [*LBS, "check", "--log", "server.log", "--no-save", "--", "sh", "-c", script]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print("hello", file=process.stdin, flush=True)
        assert process.stdout.readline() == "hello\n"
        process.send_signal(signal.SIGTERM)
        assert "interrupted" in process.communicate(timeout=30)[0] and process.returncode == 3


SUITE = """
import pytest

def test_declares():
    log("ERROR the card was declined")
    time.sleep(0.2)
test_declares = pytest.mark.lbs_expect("card was declined")(test_declares)

@pytest.mark.flaky(reruns=1)
def test_comes_and_goes():
    log("INFO served")
    assert os.path.exists("again") or open("again", "w").close()

@pytest.mark.skip
def test_skipped(): ...

def test_fails():
    assert False
"""


def test_a_stock_pytest_behind_a_shell_gives_its_tests_under_xdist_and_reruns(lbs):
    Path("test_shop.py").write_text(PRELUDE + SUITE)
    pytest_line = f"{sys.executable} -m pytest -q -n1 -p no:lbs --strict-markers --junitxml=own.xml"
    done = lbs("check", "--log", "server.log", "--no-save", "--json", "--", "sh", "-c", pytest_line)
    results = {test["title"].partition("::")[2]: test["result"] for test in done.json["tests"]}
    assert results == {
        "test_declares": "passed",
        "test_comes_and_goes": "flaky",
        "test_skipped": "skipped",
        "test_fails": "failed",
    }
    assert done.returncode == 1 and os.path.exists("own.xml")
    assert [each["severity"] for each in done.json["incidents"]] == ["ignored_expected_issue"]

"""One run, several reports; and what is refused before anything runs."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from junitparser import JUnitXml
from support.logs import TRACEBACK, entry, write
from support.paths import LBS
from support.workspaces import add_case, add_suite

STARTS = {"r.json": "{", "r.md": "# ", "r.html": "<!doctype html", "r.xml": "<?xml"}
ALL = [word for name in STARTS for word in ("--output", f"out/{name}")]
LOG = ("--backend-log", "backend.log")
MARKS = ("--", sys.executable, "-Sc", "open('ran', 'w'); print('INFO up', file=open('backend.log', 'a'))")
COMMANDS = {
    "log scan": (LOG, ()),
    "log run": ((), MARKS),
    "log guard stop": (("--run-id", "g"), ()),
    "check": (LOG, MARKS),
    "test report": (LOG, ()),
    "test report --batch": (("runs",), ()),
    "test run": (("order", *LOG), ()),
    "suite run": (("daily", *LOG), ()),
    "suite report": (("daily", "--evidence-dir", "runs"), ()),
}


@pytest.fixture(autouse=True)
def workspace(neutral_surroundings):
    add_case(script="open('ran', 'w'); log('INFO', 'up'); result('pass')")
    add_suite("order")
    write("lbs.toml", "quiet_seconds = 0\n")
    write("runs/order/result.json", '{"status": "pass", "case_id": "order"}')
    write("backend.log", entry("failed\n" + TRACEBACK, "ERROR"))


def run(lbs, command, *flags):
    before, after = COMMANDS[command]
    if "guard" in command:
        lbs("log", "guard", "start", "--run-id", "g", *LOG)
    return lbs(*command.split(), *before, *flags, *after)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_output_gets_the_format_of_its_extension(lbs, command):
    done = run(lbs, command, *ALL)
    assert done.stdout.splitlines()[-4:] == [str(Path("out", name).absolute()) for name in STARTS]
    assert all(Path("out", name).read_text().lower().startswith(start) for name, start in STARTS.items())


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    "flags", [("--format", "html", *ALL), ("--output", "r.md", "--output", "out/../r.md")]
)
def test_a_bad_combination_is_refused_before_anything_runs(lbs, command, flags):
    assert run(lbs, command, *flags).returncode == 2
    assert not any(map(os.path.exists, ("ran", "out", "r.md")))


def test_a_folder_is_refused_before_the_command_runs(lbs):
    done = run(lbs, "check", "--output", "runs")
    assert (done.returncode, "is a folder" in done.stderr, os.path.exists("ran")) == (1, True, False)


@pytest.mark.parametrize(
    "command",
    [
        ("case", "list"),
        ("history", "trend"),
        ("log", "export"),
        ("log", "redact", "x"),
        ("test", "plan", "order"),
    ],
)
def test_a_command_with_one_output_refuses_a_second(lbs, command):
    done = lbs(*command, "--output", "a.md", "--output=b.md")
    assert (done.returncode, "Give --output once" in done.stderr, os.path.exists("b.md")) == (2, True, False)


def test_a_flag_outranks_the_extension_of_one_output(lbs):
    run(lbs, "log scan", "--format", "json", "--output", "r.md")
    assert json.loads(Path("r.md").read_text())["status"] == "fail"


def test_an_output_that_fails_does_not_cost_the_others(lbs):
    done = run(lbs, "log scan", "--output", "backend.log", "--output", "r.json")
    assert (done.returncode, "is one of the logs" in done.stderr, os.path.exists("r.json")) == (1, True, True)


def test_test_run_tells_its_folder_from_its_reports(lbs):
    done = run(lbs, "test run", "--output", "evidence", *ALL, "--json")
    assert done.json["report_path"].endswith("evidence/report.json")
    assert sorted(os.listdir("out")) == sorted(STARTS)
    assert run(lbs, "test run", "--output", "one", "--output", "two").returncode == 2


def test_check_does_not_say_pass_when_its_command_failed(lbs):
    done = lbs("check", *LOG, *ALL, *MARKS[:-1], f"{MARKS[-1]}; raise SystemExit(7)")
    report, page = json.loads(Path("out/r.json").read_text()), Path("out/r.md").read_text()
    assert (done.returncode, report["status"]) == (7, "pass")
    assert page.startswith("# FAIL: the command") and report["command_failure"] in page.replace("\\", "")
    assert "<title>FAIL: the command" in Path("out/r.html").read_text()
    assert JUnitXml.fromfile("out/r.xml").failures == 1
    assert lbs("log", "show", "out/r.json", "--format", "brief").stdout.startswith("FAIL: the command")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="There is no device that is always full.")
@pytest.mark.parametrize("command", [("--version",), ("log", "scan", *LOG, "--format", "html")])
def test_a_full_stdout_is_one_line_of_error(command):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*LBS, *command], stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith("ERROR: stdout cannot be written")

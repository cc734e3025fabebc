"""`--format brief`, and the command that it ends with."""

import json
import os
import random
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support.logs import TRACEBACK, entry, invented, scanned, write
from support.runner_runs import write_tested_run

FAULTS = entry("failed\n" + TRACEBACK, "ERROR") + entry("the mail was lost", "ERROR", "03-01 10:05:00.000")
BRIEF = ("--format", "brief")
DIFFERENCE = {"kind": "changed", "template": "retry <*>", "service": "api", "level": None, "count": 41}
DIFFERENCE |= {"usual_min": 2, "usual_max": 3, "passing_runs": 5, "source": "backend"}
DIFFERENCE |= {"path": "api.log", "line": 9, "text": "retry 7"}


def brief_of(lbs, report):
    return lbs("log", "show", write("r.json", json.dumps(report)), *BRIEF).stdout


def follow(lbs, brief):
    words = shlex.split(brief.splitlines()[-1])
    return lbs(*words[words.index("log") :])


def test_it_leads_with_the_new_incident_and_ends_with_the_differences(lbs):
    report = scanned(FAULTS)
    for each in report["incidents"]:
        each |= {"in_baseline": not each["location"], "tests": ["pays", "other"], "certain_count": 1}
    report["incidents"].sort(key=lambda each: not each["in_baseline"])
    brief = brief_of(lbs, report | {"differences": [DIFFERENCE] * 9})
    parts = [
        "FAIL: log scan",
        "1. FAIL (new): KeyError: 'basket'",
        "At: /app/shop.py:7 in pay",
        "Test: pays\n",
    ]
    parts += ["2. FAIL (known)", "41 times; passing runs had 2 to 3: retry 7", "Left out: 4 differences."]
    assert sorted(parts, key=brief.index) == parts


@pytest.mark.parametrize("seed", range(12))
def test_any_run_fits_and_keeps_its_verdict_its_first_incident_and_its_command(lbs, seed):
    chance, report = random.Random(seed), scanned(FAULTS)
    pieces = ["word ", "é", "茶", "\x1b[31m", "\n::error::x", "##[group]", "\u202e", "/very/long", "\0", "\r"]

    def text():
        return "x" + "".join(chance.choices(pieces, k=chance.choice([1, 100, 100] if seed else [300])))

    def some(make):
        return [make() for _ in range(chance.choice([1, 3, 6]))]

    first = report["incidents"][0]
    report["incidents"] = some(
        lambda: (
            first
            | {name: text() for name in ("title", "root_cause", "location")}
            | {
                "count": 10 ** chance.randrange(18),
                "tests": [text()] * 3,
                "in_baseline": chance.random() < 0.5,
            }
            | {"samples": [first["samples"][0] | {"path": text()}]}
        )
    ) * (60 if seed == 1 else 1)
    report["differences"] = some(
        lambda: DIFFERENCE | {name: text() for name in ("text", "path", "service", "test")}
    )
    report |= {"reasons": some(text), "runner_errors": some(text), "left_out": {"incidents": 10**6}}
    brief = lbs("log", "show", write(f"{'d' * 90}/r.json", json.dumps(report)), *BRIEF).stdout
    lines = brief.splitlines()
    assert (
        len(brief) <= 2000 and brief.startswith("FAIL") and "\n1. FAIL" in brief and "\nLeft out: " in brief
    )
    assert all(each.isprintable() and "##[" not in each and each.lstrip()[:2] != "::" for each in lines)
    assert lines[-1].endswith(f"--incident {first['fingerprint']}")


def test_hundreds_of_incidents_are_counted(lbs):
    names = ["".join(chr(103 + int(digit)) for digit in f"{number:03}") for number in range(300)]
    log = "".join(
        entry(f"lost {name}", "ERROR", f"03-01 {n // 60:02}:{n % 60:02}:00.000")
        for n, name in enumerate(names)
    )
    brief = lbs("log", "scan", "--backend-log", write("a.log", log), *BRIEF).stdout
    assert len(brief) <= 2000 and f"Left out: {300 - brief.count('   Id: ')} incidents" in brief


@pytest.mark.skipif(sys.platform == "win32", reason="The command is quoted for a POSIX shell.")
def test_the_command_works_in_a_shell_even_for_stdin_and_from_another_folder(lbs, tmp_path):
    (folder := tmp_path / "it's a $HOME").mkdir()
    brief = lbs("log", "scan", "--backend-log", "-", *BRIEF, input=FAULTS, cwd=folder).stdout
    done = subprocess.run(brief.splitlines()[-1], shell=True, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("# FAIL") and "cart[key]" in done.stdout and "2. FAIL" not in done.stdout


def test_the_command_does_not_run_a_captured_command_again(lbs):
    write("lbs.toml", "quiet_seconds = 0\n")
    brief = lbs("log", "run", *BRIEF, "--", sys.executable, "-Sc", "open('ran', 'w'); {}['tea']").stdout
    os.remove("ran")
    assert "Traceback" in follow(lbs, brief).stdout and not os.path.exists("ran")


@pytest.mark.parametrize("obstacle", ["long path", "no folder"])
def test_the_command_works_where_the_usual_place_does_not(lbs, monkeypatch, tmp_path, obstacle):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    if obstacle == "long path":
        (deep := Path(*["d" * 200] * 5)).mkdir(parents=True)
        monkeypatch.chdir(deep)
    else:
        write("reports/briefs", "a file")
    brief = lbs("test", "report", "--backend-log", write("a.log", FAULTS), *BRIEF).stdout
    assert "cart[key]" in follow(lbs, brief).stdout


def test_only_the_latest_reports_are_kept_and_they_hold_no_secret(lbs):
    for number in range(60):
        os.utime(write(f"reports/briefs/{number:012}.json", "{}"), (number, number))
    mine, secret = write("reports/briefs/mine.json", "{}"), f"sk-{invented()}"
    brief = lbs("log", "scan", "--backend-log", write("a.log", entry(f"key {secret}")), *BRIEF).stdout
    kept = [each.read_text() for each in mine.parent.iterdir()]
    assert (len(kept), mine.exists(), secret in "".join([brief, *kept])) == (51, True, False)
    assert "secret" in follow(lbs, brief).stdout


def test_show_reads_a_guards_json_and_refuses_what_it_cannot_find(lbs):
    path = write("r.json", json.dumps({"session": {}, "result": scanned(FAULTS)}))
    assert lbs("log", "show", path, "--json").json["status"] == "fail"
    assert "has no incident" in lbs("log", "show", path, "--incident", "v1-0").stderr
    assert "is no JSON report" in lbs("log", "show", write("other.json", '{"runs": []}')).stderr


def test_it_names_the_tests_that_failed_in_the_runner(lbs):
    tests = [{"name": name, "status": "failed", "duration": 1} for name in ("pays", "asks")]
    results = write("r.json", json.dumps({"results": {"tool": {"name": "cypress"}, "tests": tests}}))
    report = lbs("log", "scan", "--backend-log", write("a.log", FAULTS), "--results", results, "--json").json
    report["incidents"][0] |= {"tests": ["passes", "asks"], "certain_count": 0}
    brief = brief_of(lbs, report)
    assert "- Failed in the runner: pays and 1 more\n" in brief and "Possible test: asks and 1 more" in brief


def test_the_possible_test_that_it_names_is_the_one_that_was_running(lbs):
    write("lbs.toml", "quiet_seconds = 90\n")
    flags = write_tested_run([("ended", 1, "passed"), ("running", 2, "passed")], {"card": 2})
    assert "Possible test: running and 1 more" in lbs("log", "scan", *flags, *BRIEF).stdout


def test_the_command_that_it_ends_with_leaves_out_the_other_faults(lbs):
    report = scanned(FAULTS)
    page = follow(lbs, brief_of(lbs, report)).stdout
    assert sum(each["title"] in page for each in report["incidents"]) == 1


def test_a_check_is_headed_as_one_also_when_it_is_shown_again(lbs):
    write("lbs.toml", "quiet_seconds = 0\n")
    script = "echo ERROR the mail was lost >> app.log"
    brief = lbs("check", "--log", "app.log", *BRIEF, "--", "sh", "-c", script).stdout
    assert brief.startswith("FAIL: check.") and follow(lbs, brief).stdout.startswith("# FAIL: check")


def test_a_captured_command_is_headed_as_one(lbs):
    assert lbs("log", "run", *BRIEF, "--", "echo", "ERROR lost").stdout.startswith("FAIL: log run.")

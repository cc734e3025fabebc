"""Runs the suite against the faulty shop and the healthy one. Exits 1 unless lbs blames the right tests."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

TESTS = 12
# A piece of each fault's title, and the test that causes it.
PLANTED = {
    "oolong": "test_order",
    "toFixed": "test_reviews",
    "invalid literal": "test_coupon",
    "out of paper": "test_checkout",
}
# Its record has no id, so only the time can tell.
MAY_BE_UNCERTAIN = "test_checkout"


def name_of(title: str) -> str:
    return title.rpartition("::")[2].partition("[")[0]


def mistakes(planted: dict[str, str], code: int, report: dict[str, Any], red: set[str]) -> Iterator[str]:
    faults = [each for each in report["incidents"] if each["severity"] in ("fail", "env_issue")]
    if code != bool(planted):
        yield f"pytest exited with {code}"
    if [each["result"] for each in report["tests"]] != ["passed"] * TESTS:
        yield f"not all {TESTS} tests passed by themselves"
    if len(faults) != len(planted):
        yield f"{len(faults)} incidents, not {len(planted)}"
    for piece, test in planted.items():
        fault = next((each for each in faults if piece in each["title"]), None)
        if not fault or test not in map(name_of, fault["tests"]):
            yield f"{test} is not named for its fault"
        elif test not in red and not (test == MAY_BE_UNCERTAIN and fault["rerun"]):
            yield f"{test} did not fail"
    for test in red - set(planted.values()):
        yield f"{test} is innocent and failed"


def run(variant: str, planted: dict[str, str]) -> bool:
    started = time.monotonic()
    with TemporaryDirectory() as scratch:
        report, junit = Path(scratch, "report.json"), Path(scratch, "junit.xml")
        done = subprocess.run(
            [sys.executable, "-m", "pytest", f"--lbs-output={report}", f"--junitxml={junit}"],
            cwd=Path(__file__).parent,
            env=os.environ | {"SHOP_HEALTHY": "" if planted else "1"},
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        wrong, red = ["there is no report"], set()
        if report.exists() and junit.exists():
            cases = ElementTree.parse(junit).iter("testcase")
            red = {name_of(case.attrib["name"]) for case in cases if len(case)}
            wrong = list(mistakes(planted, done.returncode, json.loads(report.read_text()), red))
    if wrong:
        print(done.stdout, done.stderr)
    outcome = "; ".join(wrong) or f"failed tests: {', '.join(sorted(red)) or 'none'}"
    print(
        f"{'WRONG' if wrong else 'right'}  {variant:8} {time.monotonic() - started:3.0f} s  {outcome}",
        flush=True,
    )
    return not wrong


parser = argparse.ArgumentParser(prog="run", description=__doc__)
parser.add_argument("--times", type=int, default=1, metavar="N", help="How often to run each variant.")
if (times := parser.parse_args().times) < 1:
    parser.error("--times must be 1 or more.")
right = [run(*each) for each in [("faulty", PLANTED), ("healthy", {})] * times]
sys.exit(not all(right))

"""Runs the suite under `lbs check`, with and without the faults. Exits 1 unless every blame is right."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).absolute().parent
LBS = HERE.parent.parent / "bin" / "lbs"
REPORT = HERE / "reports" / "report.json"
TESTS = 12
# A piece of each fault's incident, and the test that causes it.
FAULTS = {
    "ZeroDivisionError": "asks for a refund",
    "Cannot read properties of undefined": "opens the wishlist",
    "KeyError": "applies a coupon",
    "is not JSON serializable": "exports the prices",
}


def check(healthy):
    REPORT.unlink(missing_ok=True)
    done = subprocess.run(
        [LBS, "--root", HERE, "check", "--log", "api=server.log", "--output", REPORT]
        + ["--", "npx", "playwright", "test"],
        cwd=HERE,
        env={**os.environ, "SHOP_HEALTHY": str(int(healthy))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    return done, json.loads(REPORT.read_text()) if REPORT.exists() else None


def failing(report):
    return [each for each in report["incidents"] if each["severity"] != "warning"]


def incidents_of(report, piece):
    return [each for each in failing(report) if piece in each["title"]]


def problems(code, report, faults):
    if not report:
        yield "There is no report."
        return
    if code != (1 if faults else 0):
        yield f"The exit code is {code}, and the status {report['status']}: {' '.join(report['reasons'])}"
    if [test["result"] for test in report["tests"]] != ["passed"] * TESTS:
        yield f"Playwright did not pass {TESTS} tests."
    if len(failing(report)) != len(faults):
        yield f"These are not {len(faults)} incidents: {[each['title'] for each in failing(report)]}"
    for piece, culprit in faults.items():
        blamed = [title for each in incidents_of(report, piece) for title in each["tests"]]
        if not any(title.endswith(culprit) for title in blamed):
            yield f"{piece} is blamed on {blamed}, and not on {culprit!r}."
    for test in report["tests"]:
        if test["verdict"] == "fail" and not test["title"].endswith(tuple(faults.values())):
            yield f"{test['title']!r} is innocent, and failed."


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=1, metavar="N", help="how often to run each variant")
    wrong = 0
    for number in range(1, parser.parse_args().times + 1):
        for variant, faults in (("faulty", FAULTS), ("healthy", {})):
            done, report = check(healthy=not faults)
            if found := list(problems(done.returncode, report, faults)):
                wrong += 1
                print(done.stdout, f"{number} {variant}: WRONG", *found, sep="\n", flush=True)
                continue
            blames = [f"{each['blame']} ({len(each['tests'])})" for each in failing(report)]
            print(f"{number} {variant}: right.", ", ".join(blames) or report["status"], flush=True)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())

"""`evidence pack` and `evidence verify` on a suite's run."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.bundles import BUNDLE, contents, problems, reseal
from support.commands import in_process as lbs
from support.logs import TRACEBACK, entry, invented, write
from support.paths import FIXTURES
from support.workspaces import add_case, add_suite

REFERENCE = FIXTURES / "bundle-format-3"
CONTROL = {"expect_verdict": "fail", "failure_patterns": ["sold out"]}


def by_hand(logs, run="run", **result):
    """Starts the suite, and gives each of these cases its log and a passing result."""
    assert lbs("suite", "start", "daily", "--evidence-dir", run).returncode == 0
    for case, log in logs.items():
        write(f"{run}/{case}/backend.log", log)
        said = {"case_id": case, "status": "pass", "evidence_collected": ["ui"]}
        write(f"{run}/{case}/result.json", json.dumps(said | result.get(case, {})))


def packed(run="run", output=BUNDLE):
    done = lbs("evidence", "pack", "--evidence-dir", run, "--output", output, "--json")
    assert done.returncode == 0, done.stderr
    return done.json


def rows(matrix):
    return [(row["id"], row["expected"], row["actual"], row["outcome"]) for row in matrix["cases"]]


@pytest.fixture
def reference():
    shutil.copytree(REFERENCE, BUNDLE)


@pytest.mark.slow
def test_the_matrix_counts_each_case_as_the_suites_report_does():
    """Also a control that fails for the wrong reason, and cases that left nothing to judge."""
    for case in ("broken", "unrun", "picture"):
        add_case(case)
    for case in ("control", "wrong-reason"):
        add_case(case, **CONTROL)
    add_suite("control", "wrong-reason", "broken", "unrun", "picture")
    fault = entry(TRACEBACK, "ERROR")
    by_hand({"control": entry("sold out"), "wrong-reason": fault, "broken": fault})
    write("run/picture/screenshot.png", b"\x89PNG\r\n\x1a\n")
    report = lbs("suite", "report", "daily", "--evidence-dir", "run", "--json").json
    add_suite("control")  # To shorten the suite afterwards hides no failure.
    summary = packed()
    assert lbs("evidence", "verify", BUNDLE, "--json").json == summary
    matrix = summary["matrix"]
    assert rows(matrix) == [
        ("control", "fail", "fail", "pass"),
        ("wrong-reason", "fail", "fail", "fail"),
        ("broken", "pass", "fail", "fail"),
        ("unrun", "pass", None, "incomplete"),
        ("picture", "pass", None, "incomplete"),
    ]
    assert [row["outcome"] for row in matrix["cases"]] == [row["outcome"] for row in report["cases"]]
    files = contents()
    assert json.loads(files["matrix.json"]) == matrix and matrix["decision"] == "NO-GO"
    assert b"| unrun | An order | pass | not run | incomplete |" in files["matrix.md"]
    assert [name for name in files if name.endswith("SHA256SUMS")] == ["SHA256SUMS"]
    assert sorted(os.listdir(BUNDLE / "cases")) == ["broken", "control", "wrong-reason"]


@pytest.mark.slow
def test_two_runs_give_the_same_matrix(tmp_path):
    """Their ids, folders and times differ, and so do their bundles' digests."""
    add_case(**CONTROL)
    add_suite("order")
    summaries = []
    for day, run in enumerate(("monday", "later/tuesday"), 1):
        by_hand({"order": entry("sold out", stamp=f"03-0{day} 10:00:00.000")}, run)
        summaries.append(packed(run, f"b{day}"))
    first, second = contents(Path("b1")), contents(Path("b2"))
    assert (first["matrix.json"], first["matrix.md"]) == (second["matrix.json"], second["matrix.md"])
    assert summaries[0]["semantic_digest"] == summaries[1]["semantic_digest"]
    assert summaries[0]["digest"] != summaries[1]["digest"] and str(tmp_path) not in repr(first)


@pytest.mark.slow
def test_a_secret_of_one_case_is_hidden_in_all():
    """The first case holds both secrets bare, and only the last shows that they are secrets."""
    logged, stored = invented(24, "logged"), invented(24, "stored")
    add_case("first", title=f"Greets {logged}")
    add_case("last")
    add_suite("first", "last")
    by_hand(
        {"first": entry(f"hello {logged} and {stored}"), "last": entry(f"login password={logged}")},
        first={"reason": f"saw {logged}"},
        last={"api_key": stored},
    )
    summary = packed()
    everything = repr(contents()) + repr(summary)
    assert logged not in everything and stored not in everything
    assert [row["actual"] for row in summary["matrix"]["cases"]] == ["pass", "fail"]


def test_what_an_earlier_run_left_in_the_folder_does_not_count():
    """The second run skips the case, and so leaves the first run's pass where it was."""
    add_case()
    add_suite("order")
    by_hand({"order": entry("fine")})
    times = {f"{each}_at_local": "2026-03-01T10:00:00+08:00" for each in ("started", "finished")}
    write(
        "run/order/lbs-run.json", json.dumps({"case_id": "order", "run_id": "old", "status": "pass", **times})
    )
    lbs("suite", "run", "daily", "--evidence-dir", "run")
    summary = packed()
    assert rows(summary["matrix"]) == [("order", "pass", None, "incomplete")]
    assert problems() == [] and summary["notes"] == ["order was not run, so the bundle has nothing of it."]


def test_a_case_that_cannot_be_packed_is_named_and_nothing_is_written():
    """Redaction would make its two different passwords equal."""
    add_case(criteria=[{"name": "Key", "json": "a.json", "at": "password", "equals": invented(seed="a")}])
    add_suite("order")
    by_hand({"order": entry("fine")})
    write("run/order/a.json", json.dumps({"password": invented(seed="b")}))
    for words, problem in (([], "The case order cannot be packed"), (["order"], "Name no case")):
        done = lbs("evidence", "pack", *words, "--evidence-dir", "run", "--output", BUNDLE)
        assert done.returncode == 1 and problem in done.stderr and not BUNDLE.exists()


def test_the_reference_bundle_verifies():
    """Every later release must still open it."""
    done = lbs("evidence", "verify", REFERENCE)
    assert done.returncode == 0 and "Decision: NO-GO. 1 of 2 cases went as expected." in done.stdout


def test_verify_names_each_changed_removed_and_added_file(reference):
    """One manifest covers the matrix and every case."""
    write(BUNDLE / "matrix.md", "# GO\n")
    write(BUNDLE / "cases/control/run/backend.log", entry("fine"))
    (BUNDLE / "cases/order/report.md").unlink()
    write(BUNDLE / "cases/new/note.txt", "")
    done = lbs("evidence", "verify", BUNDLE)
    assert done.returncode == 1 and done.stdout.splitlines()[1:] == [
        "changed: cases/control/run/backend.log",
        "added: cases/new/note.txt",
        "missing: cases/order/report.md",
        "changed: matrix.md",
    ]


def test_corrected_checksums_do_not_hide_an_edited_matrix(reference):
    """The matrix is built again from the cases."""
    reseal("matrix.json", '"NO-GO"', '"GO"')
    reseal("matrix.json", '"outcome": "fail"', '"outcome": "pass"')
    reseal("matrix.json", '"expected": "pass"', '"expected": "fail"')
    assert problems() == [
        ("matrix", "matrix.json says `expected` is fail for order, and the evidence gives pass."),
        ("matrix", "matrix.json says `outcome` is pass for order, and the evidence gives fail."),
        ("matrix", "matrix.json says `decision` is GO for the suite, and the evidence gives NO-GO."),
    ]


def test_corrected_checksums_do_not_hide_an_edited_log_or_a_case_left_out(reference):
    """Each case is judged again, and an id that is a path is not followed."""
    reseal("cases/control/run/backend.log", "sold out", "fine")
    reseal("matrix.json", '"id": "order"', '"id": "../cases/order"')
    assert set(problems()) > {
        ("verdict", "cases/control/bundle.json says fail, and the logs give pass."),
        ("matrix", "matrix.json leaves out cases/order."),
    }


@pytest.mark.slow
def test_a_secret_that_a_later_case_reveals_changes_no_earlier_verdict():
    secret = invented(24)
    for name, text in (("first", f"hello {secret}"), ("last", f"login password={secret}")):
        add_case(name, script=f"(folder / 'app.log').write_text({entry(text)!r}); result('pass')")
    add_suite("first", "last")
    lbs("suite", "run", "daily", "--evidence-dir", "run")
    assert secret not in Path("run/first/app.log").read_text()
    assert [row["actual"] for row in packed()["matrix"]["cases"]] == ["pass", "fail"]

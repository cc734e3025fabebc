"""`evidence pack` and `evidence verify`."""

import gzip
import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest
from support.bundles import BUNDLE, contents, problems, reseal
from support.logs import TRACEBACK, entry, invented, write
from support.paths import FIXTURES, ROOT
from support.workspaces import add_case

from lbs import LbsError
from lbs.qa.bundle.pack import pack
from lbs.qa.bundle.verify import verify
from lbs.scanning.options import ScanOptions
from lbs.workspace.project import Workspace

REFERENCE = FIXTURES / "bundle-format-1"
WINDOW = {"started_at_local": "2026-03-01T10:00:00+08:00", "finished_at_local": "2026-03-01T10:01:00+08:00"}


def packed(output=BUNDLE, **request):
    summary = pack(Workspace.open(), ScanOptions(**request), Path(output))
    assert verify(Path(output)) == summary
    return summary


def packed_run(*logs, status="pass", result=None, **request):
    write("run/result.json", json.dumps({"status": status, **WINDOW, **(result or {})}))
    return packed(evidence_dir=Path("run"), logs={"backend": list(map(str, logs))} if logs else {}, **request)


@pytest.fixture
def reference():
    shutil.copytree(REFERENCE, BUNDLE)


def test_the_reference_bundle_verifies_in_any_surroundings(lbs):
    write("lbs.toml", '[[allow]]\nmatch = "sequence_violation"\nreason = "It has no say in a bundle."\n')
    env = os.environ | {"TZ": "America/Lima", "SOME_TOKEN": "invoice_created"}
    done = lbs("evidence", "verify", REFERENCE, "--json", env=env)
    assert (done.returncode, done.json["verified"], done.json["verdict"]) == (0, True, "fail")


def test_one_changed_byte_in_any_file_fails(reference):
    files = contents()
    assert len(files) > 10
    for name, data in files.items():
        for place in range(len(data)) if name == "SHA256SUMS" else (0, len(data) // 2, len(data) - 1):
            write(BUNDLE / name, data[:place] + bytes([data[place] ^ 0x20]) + data[place + 1 :])
            assert problems() if name == "SHA256SUMS" else problems() == [("changed", name)]
        write(BUNDLE / name, data)


def test_verify_names_each_file_and_follows_no_name_or_link(lbs, reference):
    key = "sk-" + invented(40)
    os.mkfifo("outside")  # To open it would block.
    (BUNDLE / "case.yaml").unlink()
    (BUNDLE / "case.yaml").symlink_to("../outside")
    (BUNDLE / "report.md").unlink()
    (BUNDLE / "up").symlink_to("..")
    os.mkfifo(BUNDLE / "pipe")
    write(BUNDLE / f"run/\x1b[2J\nVERIFIED {key}", "")
    write(BUNDLE / os.fsdecode(b"\xff"), "")
    sums = (BUNDLE / "SHA256SUMS").read_text()
    write(BUNDLE / "SHA256SUMS", f"{'0' * 64}  ../outside\n{sums}")
    done = lbs("evidence", "verify", BUNDLE)
    assert done.returncode == 1 and done.stdout.startswith("NOT VERIFIED")
    assert done.stdout.splitlines()[1:] == [
        "missing: ../outside",
        "changed: case.yaml",
        "added: pipe",
        "missing: report.md",
        r"added: run/\x1b[2J VERIFIED [lbs-redacted:api-key]",
        "added: up",
        r"added: \xff",
    ]


@pytest.mark.parametrize(
    ("name", "old", "new", "kind"),
    [
        ("bundle.json", '"verdict": "fail"', '"verdict": "pass"', "verdict"),
        (
            "report.json",
            '"verdict": {\n    "status": "fail"',
            '"verdict": {\n    "status": "pass"',
            "verdict",
        ),
        ("run/service.jsonl", '"op-1", "invoice": 2', '"op-2", "invoice": 2', "findings"),
    ],
)
def test_corrected_checksums_do_not_hide_a_verdict_that_the_logs_do_not_give(reference, name, old, new, kind):
    reseal(name, old, new)
    assert {found for found, _ in problems()} == {kind}


def test_only_the_digest_tells_of_an_edit_that_changes_no_finding(reference):
    digest = hashlib.sha256((BUNDLE / "SHA256SUMS").read_bytes()).hexdigest()
    assert verify(BUNDLE, digest).verified
    reseal("report.md", "# FAIL", "# PASS")
    assert not verify(BUNDLE, digest).verified and not verify(BUNDLE, "").verified


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"format_version": 1', '"format_version": 4', "Upgrade lbs"),
        ('"path": "run/service.jsonl"', '"path": "../outside.log"', "not in the bundle"),
        ('"zone"', '"zona"', "no bundle's index"),
        ('"audit-chain"', '"no-such"', "lacks the sequence rule"),
    ],
)
def test_an_index_that_cannot_be_followed_is_an_error(reference, old, new, problem):
    write("outside.log", entry("hello"))
    reseal("bundle.json", old, new)
    with pytest.raises(LbsError, match=problem):
        verify(BUNDLE)


def test_the_same_inputs_give_the_same_bytes_in_another_place_at_another_time(lbs, tmp_path):
    bundles = []
    for number, place in enumerate(("here", "else where")):
        shutil.copytree(ROOT / "examples/langbot", place, copy_function=shutil.copyfile)
        os.utime(f"{place}/evidence/plugin-timeout/backend.log", (2e9 + number * 9e7,) * 2)
        done = lbs(
            "evidence", "pack", "--evidence-dir", "evidence/plugin-timeout", "--output", "b", cwd=place
        )
        assert done.returncode == 0 and "Verdict: fail" in done.stdout
        bundles.append(contents(Path(place, "b")))
    assert bundles[0] == bundles[1] and {"report.html", "case.yaml", "run/backend.log"} < bundles[0].keys()
    assert not [name for name, data in bundles[0].items() if os.fsencode(tmp_path) in data]


def test_only_the_window_is_packed_from_a_rotated_set():
    before, after = (entry(TRACEBACK, "ERROR", f"03-01 {time}.000") for time in ("09:59:59", "10:01:01"))
    first, second = entry("你好"), entry("second", stamp="03-01 10:00:30.000")
    write("logs/app.log.1.gz", gzip.compress((before + first).encode("gb18030")))
    write("logs/app.log", (second + after).replace("\n", "\r\n").encode("utf-16"))
    summary = packed_run("logs/app.log*", encoding="gb18030")
    assert (summary.verdict, summary.notes) == ("pass", [])
    assert [contents()[f"logs/1/{name}"].decode() for name in ("app.log.1", "app.log")] == [first, second]


def test_a_watched_run_is_packed_by_its_offsets_and_its_exit(lbs):
    write("backend.log", entry(TRACEBACK, "ERROR"))
    add_case(
        script=f"open('backend.log', 'a').write({entry('a wrong clock')!r}); result('pass'); sys.exit(1)"
    )
    lbs("test", "run", "order", "--output", "run", "--backend-log", "backend.log")
    with open("backend.log", "a") as log:
        log.write(entry("a later run"))
    assert packed(evidence_dir=Path("run")).verdict == "fail"
    assert contents()["logs/1/backend.log"].decode() == entry("a wrong clock")
    assert json.loads(contents()["report.json"])["log_guard"]["status"] == "pass"


@pytest.mark.parametrize(
    ("log", "options", "verdict"),
    [
        (entry(TRACEBACK, "ERROR"), {"expected_failures": ["key_error"]}, "pass"),
        (entry("sold out"), {"failure_patterns": ["sold out"]}, "fail"),
        (entry(TRACEBACK, "ERROR") + entry("fine"), {"tail_lines": 1}, "pass"),
        (entry("too early", stamp="03-01 09:00:00.000"), {}, "inconclusive"),
        (entry("fine") + "\0\1\2\n" * 500, {}, "inconclusive"),
        (entry("fine"), {"status": "passed"}, "fail"),
        (entry("fine"), {"result": {"errorMessage": "KeyError: 'a'"}}, "fail"),
    ],
    ids=["declared", "pattern", "tail", "silent", "binary", "bad-result", "result-error"],
)
def test_a_bundle_keeps_whatever_the_verdict_rests_on(log, options, verdict):
    summary = packed_run(write("app.log", log), **options)
    assert (summary.verdict, summary.notes) == (verdict, [])


def test_a_missing_log_fails_the_packed_run_and_is_named():
    summary = packed_run("app.log")
    assert (summary.verdict, summary.notes) == (
        "fail",
        ["There is no backend log at app.log. Check the path."],
    )


def test_a_log_that_was_provably_not_written_to_stays_so():
    os.utime(write("app.log", entry("too early", stamp="03-01 09:00:00.000")), (1772326800,) * 2)
    add_case()
    assert packed_run("app.log", result={"case_id": "order"}).verdict == "pass"


def test_no_secret_is_packed(monkeypatch):
    names = (
        "log",
        "env",
        "escaped",
        "shape",
        "result",
        "json",
        "asked",
        "case",
        "cookie",
        "stream",
        "binary",
        "name",
    )
    secret = {name: invented(24, name) for name in names}
    monkeypatch.setenv("SHOP_TOKEN", secret["env"])
    monkeypatch.setenv("SHOP_PASSWORD", "é" + secret["escaped"])
    criteria = [
        {"name": "Login", "json": "login.json", "at": "token_type", "equals": "Bearer"},
        {"name": "Key", "json": "login.json", "at": "password", "equals": secret["asked"]},
        {"name": "Database", "file": "*.sqlite"},
    ]
    add_case(criteria=criteria, steps=[f"Log in with {secret['env']}."], **{"x-password": secret["case"]})
    shape = {"id": "own", "secret": secret["shape"], "examples": [secret["shape"]]}
    write("own.yaml", json.dumps({"format_version": 1, "secrets": [shape]}))
    write("run/backend.log", entry(f"sk-{secret['log']} {secret['env']} {secret['shape']}"))
    write("run/calls.jsonl", json.dumps({"event": "login", "with": "é" + secret["escaped"]}) + "\n")
    write(
        "run/reply.sse",
        f"event: delta\ndata: {json.dumps({'text': 'é' + secret['escaped']})}\n\n: sk-{secret['stream']}\n",
    )
    write(f"run/sk-{secret['name']}.log", entry("fine"))
    write(
        "run/login.json",
        json.dumps({"token_type": "Bearer", "password": secret["asked"], "token": secret["json"]}),
    )
    write("run/shop.sqlite", secret["binary"])
    write("run/screenshot.png", b"\x89PNG\r\n\x1a\n")
    request = {"method": "GET", "url": "http://localhost/a", "cookies": [{"value": secret["cookie"]}]}
    har = {"startedDateTime": WINDOW["started_at_local"], "request": request, "response": {"status": 200}}
    write("run/page.har", json.dumps({"log": {"entries": [har]}}))
    result = {"case_id": "order", "api_key": secret["result"], "reason": f"saw {secret['shape']}"}
    summary = packed_run(result=result, rules=["own.yaml"])
    everything = repr(contents()) + repr(summary)
    assert [
        name for name, value in secret.items() if value in everything
    ] == [] and "image/png" not in everything
    report = json.loads(contents()["report.json"])["log_guard"]
    assert summary.verdict == "fail" and "secret_leak" in report["incidents"][0]["kinds"]
    assert [each["status"] for each in report["criteria"]] == ["pass"] * 3


def test_a_projects_own_rules_and_entries_come_along_and_still_match():
    key = "sk-" + invented(40)
    records = {"pattern": rf"used token=(?P<key>\w+)(?: with {key})?"}
    once = {"id": "once", "check": "at-most-once", "title": "Twice", "records": records, "examples": ["x"]}
    write("own.yaml", json.dumps({"format_version": 1, "sequences": [once]}))
    add_case(troubleshooting=["no-tea"])
    write("skills/shop/troubleshooting/no-tea.yaml", "title: No tea\npatterns: [shelf empty]\n")
    write("run/backend.log", entry("used token=a1") + entry("shelf empty") + entry("used token=a1"))
    summary = packed_run(result={"case_id": "order"}, rules=["own.yaml"])
    incidents = json.loads(contents()["report.json"])["log_guard"]["incidents"]
    assert (summary.notes, [each["severity"] for each in incidents]) == ([], ["fail", "fail"])
    assert key not in repr(contents())


def test_nothing_is_packed_if_redaction_would_change_the_verdict():
    add_case(criteria=[{"name": "Key", "json": "a.json", "at": "password", "equals": invented(seed="a")}])
    write("run/a.json", json.dumps({"password": invented(seed="b")}))
    write("run/backend.log", entry("fine"))
    with pytest.raises(LbsError, match="verdict is fail, but its redacted copy gives pass"):
        packed_run(result={"case_id": "order"})
    assert sorted(os.listdir()) == ["lbs.toml", "run", "skills"]


def test_a_stored_report_with_another_verdict_is_noted():
    write("run/backend.log", entry("fine"))
    write("run/report.json", '{"verdict": {"status": "fail"}}')
    assert "own report.json says fail" in packed_run().notes[0]


def test_a_wrong_folder_is_an_error_and_nothing_is_replaced():
    write("run/backend.log", entry("fine"))
    Path("empty").mkdir()
    for folder, output, problem in (
        ("run", "run", "exists already"),
        ("run", "b.zip", "is a folder"),
        ("empty", "b", "no log"),
        ("no", "b", "no folder"),
    ):
        with pytest.raises(LbsError, match=problem):
            packed(output, evidence_dir=Path(folder))
    with pytest.raises(LbsError, match="--since is no time"):
        packed(evidence_dir=Path("run"), since="5")
    with pytest.raises(LbsError, match="is no bundle"):
        verify(Path("run"))
    assert sorted(os.listdir()) == ["empty", "run"] and os.listdir("run") == ["backend.log"]

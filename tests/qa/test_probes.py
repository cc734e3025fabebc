"""Probes leave the backend's log as it was, quote it, and note their requests as JSON lines."""

import json

import pytest
from support.workspaces import add_case, add_suite, write

URL = "http://127.0.0.1:8000/healthz"
LOG = [
    "[03-01 10:00:00.000] app.py (1) - [INFO] : Signed in with token: abc and went on",
    "[03-01 10:00:01.000] app.py (2) - [WARNING] : No news of a release, since a ProxyError came "
    + "again " * 9,
    "[03-01 10:00:02.000] app.py (3) - [INFO] : Ready",
]
NEW_FAULT = "[03-01 10:00:03.000] app.py (4) - [ERROR] : The kettle broke"


def numbered(lines, layout="{}: {}"):
    return "".join(layout.format(*each) + "\n" for each in enumerate(lines, 1))


def prepare(mode="probe", **fields):
    patterns = {"failure_patterns": ["ERROR", "Traceback"], "success_patterns": ["Health passed"]}
    add_case(mode=mode, evidence_required=["backend_log"], **patterns, **fields)
    write("lbs.toml", f'quiet_seconds = 0\nbackend_url = "{URL}"\n[logs]\nbackend = "app.log"\n')
    write("app.log", "\n".join(LOG) + "\n")


@pytest.fixture
def report(lbs):
    def of(name, text, mode="probe"):
        prepare(mode)
        write(f"run/{name}", text)
        # The log was last written before this window.
        times = {"started_at": "2100-01-01T00:00:00Z", "finished_at": "2100-01-01T00:01:00Z"}
        write("run/result.json", json.dumps({"status": "pass", "reason": "Health passed.", **times}))
        return lbs("test", "report", "order", "--evidence-dir", "run", "--json").json

    return of


@pytest.mark.parametrize(
    "copy",
    [
        *(numbered(LOG, each) for each in ("[{}] {}", "L{}: {}", "{}. {}", "{}|{}", "logs/app.log:{}:{}")),
        numbered([LOG[0].replace("token: abc", "token=[redacted]"), LOG[1][:100] + "…", LOG[2]]),
        "",
        "4: \n",
    ],
)
def test_a_probe_passes_beside_its_copy_of_an_idle_log(report, copy):
    found = report("scanned-backend.log", copy)
    assert found["verdict"]["status"] == "pass"
    assert "copy" in found["log_guard"]["scan"]["skipped"][0]["reason"]
    assert "Only the reason of the run's result" in found["log_guard"]["findings"][0]["excerpt"]


@pytest.mark.parametrize(
    "own_line", [NEW_FAULT, NEW_FAULT + " with token=[redacted]", LOG[1][:100] + " and then it died", LOG[1]]
)
def test_one_line_of_its_own_makes_it_no_copy(report, own_line):
    assert report("scanned-backend.log", numbered([*LOG, own_line]))["verdict"]["status"] == "fail"


@pytest.mark.parametrize("copy", [numbered(LOG), ""])
def test_a_copy_does_not_pass_a_browser_case(report, copy):
    assert report("scanned-backend.log", copy, "agent-browser")["verdict"]["status"] == "inconclusive"


@pytest.mark.parametrize("stamp", ["", "[2100-01-01T00:00:01.000+00:00] "])
@pytest.mark.parametrize(
    ("row", "verdict"),
    [
        ({"url": URL, "status": 200, "ok": True, "error": ""}, "pass"),
        ({"endpoint": "healthz", "ok": True, "latency_ms": 3}, "pass"),
        ({"url": URL, "failure": "net::ERR_ABORTED"}, "pass"),
        ({"url": "http://127.0.0.1:9/icon", "status": 0, "error": "fetch failed"}, "pass"),
        ({"url": URL, "status": 0, "ok": False, "error": "fetch failed"}, "fail"),
        ({"endpoint": "healthz", "ok": False}, "fail"),
        ({"endpoint": "healthz", "http_status": 503}, "fail"),
    ],
)
def test_a_row_of_the_network_log_is_judged_by_its_outcome(report, stamp, row, verdict):
    assert report("network.log", f"{stamp}{json.dumps(row)}\n")["verdict"]["status"] == verdict


@pytest.mark.slow
def test_a_suite_says_go_until_the_log_gains_a_fault(lbs):
    prepare(
        script="""
        if os.path.exists("fault"):
            log("ERROR", "The kettle broke")
        (folder / "scanned-backend.log").write_text("")
        result("pass", reason="Health passed.")
        """
    )
    add_suite("order")
    write("lbs.toml", 'quiet_seconds = 0\n[logs]\nbackend = "backend.log"\n')
    write("backend.log", "\n".join(LOG) + "\n")
    healthy = lbs("suite", "run", "daily", "--run-id", "one")
    assert healthy.returncode == 0 and "did not change, which is fine for a probe" in healthy.stdout
    assert (
        lbs("evidence", "pack", "--evidence-dir", "reports/evidence/one/order", "--output", "kept").returncode
        == 0
    )
    assert lbs("evidence", "verify", "kept").returncode == 0
    write("fault", "")
    assert lbs("suite", "run", "daily", "--json").json["report"]["decision"] == "NO-GO"

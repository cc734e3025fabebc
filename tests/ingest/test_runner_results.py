import json
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from support.logs import failing, invented, write

from lbs.ingest import runners
from lbs.ingest.runners import read_trace, traces

START = datetime(2026, 3, 1, 10, tzinfo=UTC).timestamp()
URL = "http://127.0.0.1:8000/api/cart"
TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"
JOINT = " \u203a "


def iso(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat(timespec="milliseconds")


def milliseconds(second):
    return (START + second) * 1000


def request(second, status=200, request_id="r-0", **response):
    headers = [{"name": "X-Request-ID", "value": request_id}]
    entry = {
        "startedDateTime": iso(second),
        "_monotonicTime": second * 1000,
        "request": {"method": "GET", "url": URL, "headers": response.pop("sent", [])},
        "response": {"status": status, "headers": headers, **response},
    }
    return {"type": "resource-snapshot", "snapshot": entry}


def console(second, level, text):
    location = {"url": URL}
    return {
        "type": "console",
        "messageType": level,
        "text": text,
        "time": second * 1000,
        "location": location,
    }


def trace(path, start, end, *, events=(), requests=(), title=None, runner=None):
    clock = {"type": "context-options", "wallTime": milliseconds(start), "monotonicTime": start * 1000}
    members = {
        "0-trace.trace": [clock | {"title": title}, *events, {"type": "after", "endTime": end * 1000}],
        "0-trace.network": requests,
    } | ({} if runner is None else {"test.trace": [clock, *runner]})
    with ZipFile(write(path, b""), "w", ZIP_DEFLATED) as archive:
        for name, lines in members.items():
            archive.writestr(name, "\n".join(map(json.dumps, lines)))
    return str(path)


def run(start, end, folder=None, **more):
    attached = [{"name": "trace", "path": f"/srv/shop/test-results/{folder}/trace.zip"}] if folder else []
    return {"startTime": iso(start), "duration": (end - start) * 1000, "attachments": attached} | more


def spec(title, *runs, status="expected", **test):
    tests = [{"status": status, "results": runs} | test]
    return {"title": title, "file": "shop.spec.js", "line": 3, "tests": tests}


def playwright(*specs, suites=(), errors=()):
    file = {"title": "shop.spec.js", "file": "shop.spec.js", "specs": specs, "suites": suites}
    stats = {"startTime": iso(0), "duration": 60_000}
    return json.dumps({"suites": [file], "errors": errors, "stats": stats}, indent=1)


@pytest.fixture
def scan(lbs):
    """Scans a log that has one line for each (second, text) of `faults`."""

    def scan(*paths, faults=()):
        lines = [f"{iso(1)} INFO ready", *(f"{iso(second)} ERROR {text}" for second, text in faults)]
        write("server.log", "\n".join([*lines, ""]))
        flags = [word for path in paths for word in ("--results", str(path))]
        return lbs("log", "scan", *flags, "--backend-log", "server.log", "--json")

    return scan


def outcomes(done):
    return {test["title"]: (test["result"], test["verdict"]) for test in done.json["tests"]}


def blamed(done):
    return sorted((each["tests"], each["blame"]) for each in failing(done.json))


def test_playwrights_shards_are_merged_and_their_moved_traces_give_blame(scan):
    trace("one/test-results/a/trace.zip", 1, 9, requests=[request(2, request_id="r-77")])
    trace("one/test-results/a-retry1/trace.zip", 10, 12)
    pays = spec("pays", run(1, 9, "a"), run(10, 12, "a-retry1"), status="flaky")
    note = {"type": "lbs-expect", "description": "card declined"}
    declines = spec("declines", run(40, 42, annotations=[note]))
    skipped = spec("later", run(0, 0, status="skipped"), status="skipped")
    first = playwright(declines, skipped, suites=[{"title": "guest", "specs": [pays]}])
    second = playwright(suites=[{"title": "member", "specs": [spec("pays", run(1, 9), status="unexpected")]}])
    write("one/report", first.replace("\n", "\r\n").encode("utf-16"))
    write("two.txt", second.encode("utf-8-sig"))
    done = scan("one", "two.txt", faults=[(5, "no stock request_id=r-77"), (41, "card declined")])
    assert outcomes(done) == {
        "declines": ("passed", "pass"),
        "later": ("skipped", "not_run"),
        f"guest{JOINT}pays": ("flaky", "fail"),
        f"member{JOINT}pays": ("failed", "pass"),
    }


def test_a_test_without_a_trace_lasts_until_its_worker_starts_the_next(scan):
    worker = {"workerIndex": 0, "parallelIndex": 0}
    report = playwright(spec("slow hook", run(1, 2, **worker)), spec("next", run(30, 31, **worker)))
    done = scan(write("results.json", report), faults=[(20, "no stock")])
    assert blamed(done) == [(["slow hook"], "certain")]
    assert "use: { trace: 'on' }" in done.stdout


def test_traces_that_are_missing_broken_or_of_another_run_keep_the_scan_from_passing(scan):
    write("test-results/b/trace.zip", b"PK\x03\x04cut")
    trace("test-results/c/trace.zip", 500, 501)
    specs = [spec(name, run(1, 2, name)) for name in "abc"]
    done = scan(write("results.json", playwright(*specs, errors=[{"message": "\x1b[31mno database"}])))
    assert all(words in done.stdout for words in ("is missing", "cut short or damaged", "of another run"))
    assert done.json["runner_errors"] == ["no database"]
    assert done.json["status"] != "pass"


def test_a_folder_of_traces_alone(scan):
    title = f"shop.spec.js:3{JOINT}cart{JOINT}"
    error = {"error": {"error": {"message": "x is null", "stack": "TypeError: x is null\n    at a.js:1:2"}}}
    thrown = {"type": "event", "method": "pageError", "time": 2000, "params": error}
    trace("out/a/trace.zip", 1, 3, title=f"{title}adds", events=[thrown], runner=[{"type": "error"}])
    trace("out/a-retry1/trace.zip", 4, 5, title=f"{title}adds", runner=[])
    trace("out/b/trace.zip", 1, 3, title=f"{title}removes", runner=[{"type": "error"}])
    assert outcomes(scan("out")) == {"adds": ("flaky", "fail"), "removes": ("failed", "pass")}


def test_a_trace_gives_all_ids_and_only_what_went_wrong():
    parent = [{"name": "traceparent", "value": f"00-{TRACE_ID}-00f067aa0ba902b7-01"}]
    events = [
        {"type": "frame-snapshot", "html": "x" * 200_000},
        console(2, "log", "fine"),
        console(2, "warning", "slow\rdown"),
        console(3, "error", "Failed to load resource: the server responded with a status of 500"),
    ]
    requests = [
        request(0, 500, "of-an-earlier-test-1"),
        request(2, 200, "r-1", sent=parent),
        request(3, 500, "r-2"),
        request(3, -1, "pending-1"),
    ]
    attempt = read_trace(trace("trace.zip", 1, 4, events=events, requests=requests))
    assert (attempt.start, attempt.end) == (START + 1, START + 4)
    assert attempt.ids == ("r-1", TRACE_ID, "r-2", "pending-1")
    assert attempt.console == (f"[{iso(2)}] [warning] slow down",)
    assert [json.loads(line)["_harEntry"] for line in attempt.network] == [
        f"[{iso(3)}] [response] 500 GET {URL}"
    ]


def test_ctrf_with_retries_a_trace_and_extras(scan):
    def timed(start, stop, **more):
        return {"start": milliseconds(start), "stop": milliseconds(stop), "status": "passed"} | more

    attached = [{"name": "trace", "path": trace("out/b/trace.zip", 1, 9, requests=[request(2, 200, "r-2")])}]
    tests = [
        timed(10, 12, name="a", retryAttempts=[timed(1, 9, status="failed", extra={"ids": ["r-1"]})]),
        timed(1, 9, name="b", attachments=attached),
        {"name": "in seconds", "status": "failed", "start": START + 40, "stop": START + 41},
        {"name": "later", "status": "pending", "duration": 0},
    ]
    results = {"tool": {"name": "pytest"}, "summary": timed(0, 60), "tests": tests}
    faults = [(5, "no stock request_id=r-1"), (6, "card lost request_id=r-2"), (41.5, "disk full")]
    done = scan(write("ctrf.json", json.dumps({"results": results})), faults=faults)
    assert blamed(done) == [(["a"], "certain"), (["b"], "certain"), (["in seconds"], "certain")]
    assert [result for result, _ in outcomes(done).values()] == ["flaky", "passed", "failed", "skipped"]


def test_junit_without_start_times_blames_no_test_and_keeps_both_readings_of_its_zone(scan):
    pytests = f"""<testsuites><testsuite name="pytest" timestamp="{iso(0)}" time="60">
        <testcase classname="tests.test_shop.TestCart" name="test_adds" time="30"><failure/></testcase>
        <testcase classname="tests.test_shop.TestCart" name="test_adds" time="1"><error/></testcase>
        </testsuite></testsuites>"""
    mocha = """<testsuites><testsuite name="Root Suite" timestamp="2026-03-01T10:02:00" file="a.cy.js"/>
        <testsuite name="cart" timestamp="2026-03-01T10:02:00" time="60">
        <testcase name="cart opens" classname="opens"><system-out>\x1b[0m</system-out></testcase>
        </testsuite></testsuites>"""
    maven = f"""<testsuite name="CartTest" timestamp="{iso(0)}" time="1,000.5">
        <testcase name="sums" classname="CartTest"><flakyFailure/></testcase></testsuite>"""
    paths = [write(f"{number}.xml", text) for number, text in enumerate([pytests, mocha, maven])]
    done = scan(*paths, faults=[(-8 * 3600 + 130, "local time"), (130, "no stock"), (5000, "too late")])
    assert blamed(done) == [([], None)] * 2
    assert [(test["file"], test["result"]) for test in done.json["tests"]] == [
        ("tests/test_shop.py", "failed"),
        ("a.cy.js", "passed"),
        (None, "flaky"),
    ]
    assert "no time zone" in done.stdout


def test_junit_takes_start_times_from_traces_and_timestamps(scan):
    trace("test-results/a/trace.zip", 1, 3)
    report = f"""<testsuites id="" time="60"><testsuite name="a.spec.js" timestamp="{iso(0)}" time="4">
        <testcase name="a"><system-out>[[ATTACHMENT|test-results\\a\\trace.zip]]</system-out></testcase>
        <testcase name="b" timestamp="{iso(40)}" time="2"/></testsuite></testsuites>"""
    done = scan(write("junit.xml", report), faults=[(2, "no stock"), (41, "disk full")])
    assert blamed(done) == [(["a"], "certain"), (["b"], "certain")]


def test_results_with_no_test_do_not_pass(scan):
    done = scan(write("results.json", playwright()))
    assert "holds no test" in done.stdout
    assert done.json["status"] != "pass"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "results: cannot be read"),
        (" \n", "results: is empty"),
        ("hunter2", "results: holds no test results"),
        ('{"hunter2": 1}', "results: holds no test results"),
        ('{"suites": [\n{"title": "hunter2', "results:2: is cut short"),
        ('{"suites":\n\n hunter2}', "results:3: is no valid JSON"),
        ('{"suites": "hunter2"}', "results: is no Playwright report"),
        ('{"results": {"tests": ["hunter2"]}}', "results: is no CTRF report"),
        ("<testsuite>\n<hunter2>", "results:2: is cut short"),
        ("<hunter2/>", "results: is XML, but no JUnit"),
        ('<!DOCTYPE a [<!ENTITY b "hunter2">]><testsuite name="&b;"/>', "results:1: has a DOCTYPE"),
        ("PK\x03\x04hunter2", "results: is a trace that is cut short"),
        (Path, "results: holds no results file"),
    ],
)
def test_unusable_results_get_an_error_that_quotes_nothing(scan, content, message):
    if content is not None:
        write("results/package.json", '{"config": {}}') if content is Path else write("results", content)
    done = scan("results")
    assert message in " ".join(done.stderr.split())
    assert "hunter2" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    "limit", ["MAX_RESULTS_BYTES", "MAX_MEMBERS", "MAX_UNPACKED_BYTES", "MAX_LINES", "MAX_LINE_BYTES"]
)
def test_what_is_over_a_limit_is_refused(scan, monkeypatch, limit):
    trace("test-results/a/trace.zip", 1, 2)
    monkeypatch.setattr(traces if hasattr(traces, limit) else runners, limit, 1)
    assert "is over the limit" in scan(write("results.json", playwright(spec("a", run(1, 2, "a"))))).stderr


def test_a_mocked_failure_is_no_fault_a_sent_token_is_hidden_and_a_shared_line_is_told_apart(scan):
    token = invented(24)
    mocked = request(2, 500, sent=[{"name": "Authorization", "value": token}])
    mocked["snapshot"]["_wasFulfilled"] = True
    trace("test-results/a/trace.zip", 1, 9, requests=[mocked])
    report = playwright(spec("pays (card)", run(1, 9, "a")), spec("pays (cash)", run(1, 9)))
    done = scan(write("results.json", report), faults=[(5, f"nobody has {token} here")])
    [incident] = done.json["incidents"]
    assert token not in done.stdout
    assert r"'--grep=shop\.spec\.js.* pays \(card\)( @|$)'" in incident["rerun"]

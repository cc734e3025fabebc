"""What is alarming fails until something accounts for it, and an excuse covers one fault."""

import json
import re
import shutil

import pytest
from support.logs import TRACEBACK, entry, events, failing, guard, scanned, write
from support.paths import FIXTURES

HANDLING = "\nDuring handling of the above exception, another exception occurred:\n\n"
CAUSED = "\nThe above exception was the direct cause of the following exception:\n\n"


def line(text, level="ERROR", time="10:00:00,100", logger="app"):
    return f"2026-03-01 {time} {level} {logger}: {text}\n"


def browser(text, time="10:00:00.200"):
    return f"[2026-03-01T{time}+08:00] {text}\n"


def traceback(raised, statement="charge()", function="pay", number=7):
    frame = f'  File "/app/shop.py", line {number}, in {function}\n    {statement}\n'
    return f"Traceback (most recent call last):\n{frame}{raised}\n"


def group(*members):
    text = '  + Exception Group Traceback (most recent call last):\n  |   File "/app/a.py", line 2, in main\n'
    text += "  | ExceptionGroup: unhandled errors in a TaskGroup\n"
    for number, member in enumerate(members, 1):
        text += f"    +---------------- {number} ----------------\n" + re.sub("(?m)^(?=.)", "    | ", member)
    return text + "    +------------------------------------\n"


@pytest.mark.parametrize(
    ("source", "text", "kind"),
    [
        ("backend", line("the ledger is out of balance"), "error_log"),
        ("backend", line("payouts halted", "CRITICAL"), "error_log"),
        ("backend", "fatal: could not read the lock file\n", "error_log"),
        ("backend", "panic: index out of range\n", "error_log"),
        ("backend", "Error while saving the cart\n", "error_log"),
        ("backend", "shop#7 <10h00> ERROR the cart is gone\n", "error_log"),
        ("backend", '{"level":"error","msg":"no score","score":NaN}\n', "error_log"),
        ("backend", '{"level":50,"hostname":"h","msg":"no cart"}\n', "error_log"),
        ("frontend", "RangeError: too deep\n    at walk (/app/tree.js:3:9)\n", "error_log"),
        ("console", browser("[error] the total is out of sync"), "error_log"),
        ("console", browser("[log] Error: no\n    at onClick (http://localhost/a.js:7:17)"), "error_log"),
        ("backend", line("Task exited with return code 1", "INFO"), "process_crash"),
        ("backend", line("child 7 was killed by signal 11", "WARNING"), "process_crash"),
        ("backend", "Command failed with exit code 2.\n", "process_crash"),
        (
            "backend",
            line("Worker (pid:7) was sent SIGTERM!") + "fatal: the database is corrupt\n",
            "error_log",
        ),
        ("backend", line("Charge rejected: this API version is deprecated"), "error_log"),
        ("backend", '{"LogLevel":"Error","Message":"no cart"}\n', "error_log"),
        ("console", '{"type":"error","text":"the cart broke"}\n', "error_log"),
        ("backend", "web-1 exited with code 127\n", "process_crash"),
        (
            "network",
            browser("[requestfailed] GET http://localhost/a net::ERR_NEW_IN_2031"),
            "backend_unreachable",
        ),
        (
            "network",
            browser("[requestfailed] GET http://localhost/a Could not connect"),
            "backend_unreachable",
        ),
        *(
            ("backend", json.dumps({"level": "info", "path": "/a", "status": status}) + "\n", "http_5xx")
            for status in (500.0, "502.0", "503 Service Unavailable")
        ),
    ],
)
def test_an_alarming_record_fails_without_a_rule_for_its_words(source, text, kind):
    [incident] = failing(scanned(**{source: line("up", "INFO") + text}))
    assert (incident["kinds"], incident["count"]) == ([kind], 1)


def test_noise_that_every_project_has_does_not_fail():
    backend = [
        line("Worker (pid:8) was sent SIGTERM!"),
        line("terminating connection due to administrator command", "FATAL"),
        line('7#7: *1 open() "/srv/favicon.ico" failed (2: No such file or directory), client: ::1'),
        line("Task exited with return code 0; errors=0, last error: none", "INFO"),
        '{"level":40,"hostname":"h","msg":"the cache is cold"}\n',
        "LOG_LEVEL=ERROR\nthe user typed ERROR twice\nweb-1 exited with code 143\n",
        entry("Processing request from person_1 (0): git says\nfatal: not a repository"),
    ]
    console = [
        '[error] Warning: Each child in a list should have a unique "key" prop.',
        "[pageerror] ResizeObserver loop completed with undelivered notifications.",
        "[error] Failed to load resource: net::ERR_BLOCKED_BY_CLIENT",
    ]
    network = browser("[requestfailed] GET http://localhost/a net::ERR_ABORTED")
    result = scanned("".join(backend), console="".join(map(browser, console)), network=network)
    assert (result["status"], failing(result)) == ("warning", [])


def test_each_built_in_warning_says_why_it_is_harmless():
    from lbs.rules.loader import load_rules

    warnings = [rule for rule in load_rules().detections if rule.effect == "warning"]
    assert warnings
    assert [rule.id for rule in warnings if not rule.harmless_because] == []


@pytest.mark.parametrize(
    ("status", "error", "expected"),
    [
        (401, "AxiosError: Request failed with status code 401", ("warning", 0)),
        (401, "the total is out of sync", ("fail", 1)),
        (404, "AxiosError: Request failed with status code 401", ("fail", 1)),
        (404, "Request failed with status code 404 /api/cart", ("fail", 1)),
        (500, "Failed to fetch the cart", ("fail", 1)),
        (500, "the total is out of sync", ("fail", 2)),
    ],
)
def test_a_page_s_error_takes_the_severity_of_its_own_request_only(status, error, expected):
    network = browser(f"[response] {status} GET http://localhost/a")
    result = scanned(network=network, console=browser(f"[error] {error}"))
    assert (result["status"], events(result)) == expected


def test_the_printed_allow_entry_excuses_its_incident_and_no_other(lbs):
    noise = 'cache "a\\b" 缓存 missed key {}'
    write("app.log", line(noise.format(1)))
    [pasted] = re.findall(
        r"```toml\n(.*?)```", lbs("log", "scan", "--backend-log", "app.log").stdout, re.DOTALL
    )
    write("lbs.toml", pasted)
    assert scanned(line(noise.format(22)))["status"] == "pass"
    assert (
        events(
            scanned(
                line(noise.format(1) + ": the disk is full")
                + line(noise.format(1), time="10:05:00,100", logger="pay")
            )
        )
        == 2
    )


@pytest.mark.parametrize(
    ("scope", "left"),
    [
        ("logger = 'shop'", ["worker.log:1", "compose.log:2"]),
        ("service = 'worker'", ["api.log:1", "compose.log:1"]),
        ("service = 'web'\nlogger = 'shop.mail'", ["api.log:1", "worker.log:1", "compose.log:2"]),
    ],
)
def test_an_allow_entry_may_be_narrowed_to_a_service_or_a_logger(scope, left):
    write("lbs.toml", f"[[allow]]\nmatch = 'bounced'\nreason = 'known'\n{scope}\n")
    logs = {
        "api.log": line("bounced", logger="shop"),
        "worker.log": line("bounced", time="10:01:00,100", logger="shopping"),
        "compose.log": f"web-1 | {line('bounced', time='10:02:00,100', logger='shop.mail')}"
        f"worker-2 | {line('bounced', time='10:03:00,100')}",
    }
    [incident] = failing(guard(backend=[write(name, text) for name, text in logs.items()]))
    assert [f"{each['path'].rpartition('/')[2]}:{each['line']}" for each in incident["samples"]] == left


DECLINED, CRASH = traceback("ValueError: card declined"), traceback("KeyError: 'address'", function="ship")


@pytest.mark.parametrize(
    ("text", "declared", "status"),
    [
        (DECLINED + HANDLING + CRASH, ["card declined"], "fail"),
        (CRASH + HANDLING + DECLINED, ["key_error"], "fail"),
        (DECLINED + HANDLING + CRASH, ["card declined", "address"], "pass"),
        (CRASH + HANDLING + DECLINED, ["card declined"], "pass"),
        (DECLINED + CAUSED + traceback("shop.Unpaid: no"), ["card declined"], "pass"),
        (DECLINED + CAUSED + traceback("shop.Unpaid: no") + HANDLING + CRASH, ["card declined"], "fail"),
        (group(DECLINED, CRASH), ["card declined"], "fail"),
        (group(DECLINED, CRASH), ["card declined", "key_error"], "pass"),
        (group(DECLINED, DECLINED), ["card declined"], "pass"),
        (line("no: card declined") + DECLINED, ["error_log"], "fail"),
    ],
    ids=range(10),
)
def test_a_declaration_excuses_no_other_exception_of_a_chain_or_group(text, declared, status):
    assert (
        scanned(line("payment failed: card declined") + text, expected_failures=declared)["status"] == status
    )


@pytest.mark.parametrize(
    ("backend", "network", "status"),
    [
        ("", "[response] 500 http://localhost/pay", "pass"),
        ("", "[response] 502 http://localhost/avatar", "fail"),
        (
            line('"GET /pay HTTP/1.1" 502 request_id=a1', "INFO"),
            "[response] 502 http://localhost/pay",
            "pass",
        ),
        (line('"GET /pay HTTP/1.1" 500 request_id=b2', "INFO"), "[response] 200 http://localhost/", "fail"),
    ],
)
def test_a_declaration_excuses_only_its_own_request(backend, network, status):
    text = line("payment failed request_id=a1") + DECLINED + backend
    assert scanned(text, network=browser(network), expected_failures="card declined")["status"] == status


def test_allowed_noise_does_not_excuse_a_5xx_beside_it():
    text = line("cache missed") + line('"GET /pay HTTP/1.1" 500', "INFO")
    assert scanned(text, expected_failures="cache missed")["status"] == "fail"


def test_another_statement_key_or_attribute_is_another_incident():
    faults = [
        ("KeyError: 'avatar'", "user[name]", 1),
        ("KeyError: 'price'", "user[name]", 1),
        ("AttributeError: 'NoneType' object has no attribute 'a'", "x.a.b", 2),
        ("AttributeError: 'NoneType' object has no attribute 'b'", "x.a.b", 2),
        ("ValueError: bad", "int(a)", 3),
        ("ValueError: bad", "int(b)", 4),
        ("ValueError: no such cart for Ann", "raise ValueError(", 5),
        ("ValueError: too many items", "raise ValueError(", 6),
        ("sqlite3.OperationalError: database is locked", "run(sql)", 8),
        ("sqlite3.OperationalError: no such table: orders", "run(sql)", 8),
        ("KeyError: 'order-12'", "orders[key]", 7),
    ]
    again = [("ValueError: other words", "int(a)", 30), ("KeyError: 'order-981'", "orders[key]", 7)]
    text = "".join(
        traceback(raised, statement, number=number) for raised, statement, number in faults + again
    )
    assert [each["count"] for each in scanned(text)["incidents"]] == [1, 1, 1, 1, 2, 1, 1, 1, 1, 1, 2]


@pytest.fixture
def released():
    """A workspace in which the first release stored a baseline, a history and a bundle."""
    shutil.copytree(FIXTURES / "workspace-format-1", ".", dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("old", "new", "new_ones"),
    [
        ("line 8", "line 80", []),
        ("'pear'", "'plum'", ["KeyError: 'plum'"]),
        ("return prices[item]", "return stock[item]", ["KeyError: 'pear'"]),
        ("was not sent", "was sent twice", ["receipt 4411 was sent twice"]),
    ],
)
def test_a_baseline_of_the_first_release_excuses_its_own_faults_only(lbs, released, old, new, new_ones):
    log = write("logs/app.log", (FIXTURES / "workspace-format-1/logs/app.log").read_text().replace(old, new))
    result = lbs(
        "log", "scan", "--backend-log", log, "--baseline", "baseline.json", "--fail-on", "new", "--json"
    ).json
    assert [each["title"] for each in failing(result)] == new_ones
    assert [each["title"] for each in result["incidents"] if each["history"]["state"] == "new"] == new_ones


def test_a_stored_incident_and_today_s_are_one_in_a_trend_and_a_diff(lbs, released):
    lbs("log", "scan", "--save", "--run-id", "today", "--output", "today.json")
    trend = lbs("history", "trend", "--json").json
    assert [each["runs"] for each in trend["incidents"] if "pear" in each["title"]] == [trend["runs"]]
    diff = lbs("history", "diff", "baseline.json", "today.json", "--json").json
    assert (diff["new"], diff["gone"], len(diff["unchanged"])) == ([], [], 3)


def test_a_bundle_of_the_first_release_keeps_its_verdict_though_its_error_line_would_fail(lbs, released):
    summary = lbs("evidence", "verify", "bundle", "--json").json
    assert (summary["verified"], summary["verdict"]) == (True, "pass")
    assert "was not sent" in summary["notes"][0]


@pytest.mark.parametrize(
    ("logs", "count"),
    [
        ([line("no cart") * 2], 1),
        ([line("up", "INFO") + line("no cart") * 2], 2),
        ([line("no cart") * 5], 5),
        ([line("no cart"), line("no cart")], 1),
        ([line("no cart"), "2026-03-01 10:00:00,100 - app - ERROR - no cart\n"], 1),
        ([line("no cart") + TRACEBACK, line("no cart", time="10:00:00,300") + TRACEBACK], 2),
        ([f"[2026-03-01 10:00:00 +0800] [{pid}] [ERROR] no cart\n" for pid in (7, 8)], 2),
        (["".join(line(f"job {number}: request timed out") for number in range(3))], 3),
        (["".join(line(f"job 4: request timed out, attempt {number}") for number in range(3))], 1),
        (["".join(line(f"job {number}: request timed out, attempt 1") for number in range(3))], 3),
    ],
    ids=range(10),
)
def test_copies_count_once_and_separate_faults_each_time(logs, count):
    assert events(guard(backend=[write(f"{n}.log", text) for n, text in enumerate(logs)])) == count


def test_log_text_is_no_command_for_a_ci_system(lbs):
    commands = "::error::a\n  ::stop-commands::b\n::warning file=a::c\nsee ##[group]d ##vso[task.complete]"
    write(
        "app.log", line("::error::first") + line("x") + traceback(f"RuntimeError: tool output:\n{commands}")
    )
    for format in ("markdown", "json", "html", "junit"):
        shown = lbs("log", "scan", "--backend-log", "app.log", "--format", format).stdout
        assert "stop-commands" in shown
        assert not re.search(r"(?m)^\s*::\w|##(vso)?\[", shown)
        if format == "json":
            assert commands in json.loads(shown)["incidents"][1]["samples"][0]["text"]
    assert not re.search(r"(?m)^\s*::\w", lbs("log", "run", "--", "cat", "app.log").stdout)

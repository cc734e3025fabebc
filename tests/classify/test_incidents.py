import json
from itertools import permutations

import pytest
from support.logs import TRACEBACK, entry, events, failing, guard, kinds, scanned, write
from support.paths import FIXTURES, ROOT

FAULT = entry("Unhandled HTTP error method=GET path=/pay\n" + TRACEBACK.rstrip(), "ERROR")


def access(path, status=500, second=0):
    return f"[2026-03-01 10:00:{second:02} +0800] [1] [INFO] 127.0.0.1:5 GET {path} 1.1 {status} 2 3\n"


def browser(text, second=0):
    return f"[2026-03-01T10:00:{second:02}.100+08:00] {text}\n"


def in_march(*texts, **options):
    return scanned(*texts, since="2026-03-01T00:00:00+08:00", until="2026-03-02T00:00:00+08:00", **options)


def test_a_provider_failure_in_two_files_is_one_incident():
    folder = FIXTURES / "recorded/langbot-provider-401"
    [incident] = failing(guard(backend=[folder / "backend.log", folder / "stdout.log"]))
    assert (incident["count"], incident["declare_with"]) == (1, "invalid_provider_key")
    assert incident["root_cause"].startswith("openai.AuthenticationError: Error code: 401")
    assert incident["location"].startswith("langbot/pkg/")


def test_a_browsers_500_is_shown_with_the_traceback_that_caused_it():
    folder = ROOT / "examples/langbot/evidence/plugin-timeout"
    result = guard(
        backend=folder / "stdout.log", console=folder / "console.log", network=folder / "network.log"
    )
    [incident] = failing(result)
    assert {each["source"] for each in incident["samples"][0]["related"]} == {"backend", "console", "network"}
    assert incident["troubleshooting"] == ["plugin-runtime-timeout"]


@pytest.mark.parametrize(("path", "count"), [("/pay", 1), ("/other", 2)])
def test_a_5xx_joins_only_the_traceback_of_its_own_path(path, count):
    assert (
        events(in_march(FAULT + access(path), network=browser(f"[response] 500 http://localhost{path}")))
        == count
    )


def test_one_traceback_explains_one_5xx():
    text = entry("failed\n" + TRACEBACK.rstrip(), "ERROR") + access("/a") + access("/a")
    result = in_march(text, expected_failures="basket")
    assert (result["status"], events(result)) == ("fail", 1)


def test_a_background_fault_explains_no_5xx():
    assert events(in_march(entry("up") + "Exception in thread poller:\n" + TRACEBACK + access("/a"))) == 2


def test_an_exception_logged_and_raised_again_is_one_event():
    outer = TRACEBACK.replace("):\n", '):\n  File "/app/server.py", line 1, in serve\n', 1)
    text = entry("pay failed\n" + TRACEBACK.rstrip(), "ERROR") + entry(
        "request failed\n" + outer.rstrip(), "ERROR"
    )
    assert events(scanned(text)) == 1


def test_a_fingerprint_survives_other_lines_and_install_paths_but_not_another_function():
    def fingerprint(text):
        return scanned(text)["incidents"][0]["fingerprint"]

    assert fingerprint(TRACEBACK) == fingerprint(TRACEBACK.replace("/app/", "C:\\srv\\").replace("7", "70"))
    assert fingerprint(TRACEBACK) != fingerprint(TRACEBACK.replace("in pay", "in refund"))
    assert fingerprint(TRACEBACK) == "v1-1e60e991a47b-715129bc"


def test_error_lines_differ_by_status_and_not_by_ids():
    lines = [
        "order 12 at 10:01 got status 502",
        "order 9981 at 11:30 got status 502",
        "order 3 at 09:00 got status 401",
    ]
    result = scanned("".join(entry(each, "ERROR") for each in lines))
    assert [incident["count"] for incident in result["incidents"]] == [2, 1]


@pytest.mark.parametrize(
    ("declared", "status"),
    [
        ("BASKET", "pass"),
        ("key_error", "pass"),
        ("v1-1e60e991a47b", "pass"),
        ("shop.py", "fail"),
        ("cart[key]", "fail"),
    ],
)
def test_a_declaration_matches_what_was_said_and_not_the_frames(declared, status):
    result = scanned(entry("up") + TRACEBACK, expected_failures=declared)
    assert result["status"] == status
    assert result["declarations"][0]["state"] == ("used" if status == "pass" else "unused")


def test_a_declaration_excuses_its_own_event_and_no_other():
    text = entry("card declined\n" + TRACEBACK.rstrip(), "ERROR")
    text += entry("refund broke\n" + TRACEBACK.rstrip(), "ERROR", "03-01 10:05:00.000")
    result = scanned(text, expected_failures="declined")
    assert [each["severity"] for each in result["incidents"]] == ["fail", "ignored_expected_issue"]


@pytest.mark.parametrize(
    ("extra", "status", "state"),
    [
        ("max_count = 2", "pass", "used"),
        ("max_count = 1", "fail", "exceeded"),
        ("expires = 2020-01-01", "fail", "expired"),
        ("expires = '2999-01-01'", "pass", "used"),
        ("cases = ['other']", "fail", None),
    ],
)
def test_an_allowance_has_limits(extra, status, state):
    write("lbs.toml", f"[[allow]]\nmatch = 'basket'\nreason = 'known'\n{extra}\n")
    result = scanned(TRACEBACK * 2)
    assert (result["status"], [each["state"] for each in result["declarations"]]) == (
        status,
        [state] * bool(state),
    )


@pytest.mark.parametrize(
    "text",
    [
        entry("Processing request from person_1 (0): why TypeError: x and Unclosed client session?"),
        entry("listening on port 5000, errors=0, max_tokens=4096, took 500 ms"),
        entry("GET /items/500 1.1 200 502 503"),
    ],
)
def test_stray_words_are_nothing(text):
    assert scanned(text)["status"] == "pass"


def test_a_bare_traceback_after_chat_is_a_fault():
    result = scanned(entry("Processing request from person_1 (0): it failed:") + TRACEBACK)
    assert [(each["kind"], each["line"]) for each in result["findings"]] == [
        ("key_error", 2),
        ("python_traceback", 2),
    ]


@pytest.mark.parametrize(("file", "status"), [("telemetry.py", "warning"), ("shop.py", "fail")])
def test_a_telemetry_warning_holds_only_over_its_own_traceback(file, status):
    assert (
        scanned(entry("Failed to post telemetry: no", "WARNING") + TRACEBACK.replace("shop.py", file))[
            "status"
        ]
        == status
    )


@pytest.mark.parametrize(("url", "status"), [("https://llm/chat", "warning"), ("https://other/a", "fail")])
def test_only_a_success_of_the_same_request_is_a_recovery(url, status):
    text = entry('HTTP Request: POST https://llm/chat "HTTP/1.1 429 Too Many"')
    assert scanned(text + entry(f'HTTP Request: POST {url} "HTTP/1.1 200 OK"'))["status"] == status


@pytest.mark.parametrize(("port", "status"), [(5300, "fail"), (9999, "warning")])
def test_a_refused_request_fails_only_at_the_backends_origin(port, status):
    network = browser(f"[requestfailed] GET http://localhost:{port}/a net::ERR_CONNECTION_REFUSED")
    assert scanned(entry("Running on http://0.0.0.0:5300"), network=network)["status"] == status


def test_a_success_pattern_inside_a_failing_incident_is_no_signal():
    result = scanned(entry("order placed\n" + TRACEBACK.rstrip(), "ERROR"), success_patterns="order placed")
    assert (result["success_signals"], "missing_success_signal" in kinds(result)) == ([], True)


def test_a_failure_pattern_fails_in_any_case_and_alphabet():
    assert scanned(entry("ОШИБКА оплаты"), failure_patterns="ошибка")["status"] == "fail"


def test_a_report_is_bounded_and_says_what_it_left_out():
    words = ("".join(chr(103 + int(digit)) for digit in str(number)) for number in range(600))
    result = scanned("".join(entry(f"{word} broke", "ERROR") for word in words) + entry("up") + TRACEBACK)
    assert (len(result["incidents"]), result["left_out"], result["status"]) == (
        500,
        {"incidents": 101},
        "fail",
    )


def relayed(text, bar=""):
    return "".join(entry(bar + line, "ERROR") for line in text.splitlines())


WRAPPED = TRACEBACK + (
    "\nThe above exception was the direct cause of the following exception:\n\n"
    'Traceback (most recent call last):\n  File "/app/api.py", line 2, in view\n    pay()\nshop.Declined: no\n'
)


@pytest.mark.parametrize("bar", ["", "| "])
def test_tracebacks_logged_line_by_line_are_folded_and_kept_apart(bar):
    other = TRACEBACK.replace("pay", "ship").replace("KeyError: 'basket'", "OSError: no van")
    result = scanned(relayed("order 1 failed\n" + WRAPPED + other, bar))
    found = [(each["exception_type"], each["root_cause"], each["count"]) for each in result["incidents"]]
    assert found == [("shop.Declined", "KeyError: 'basket'", 1), ("OSError", "OSError: no van", 1)]


def test_a_failure_that_each_layer_logs_again_counts_once():
    said = entry("对话(1)请求失败: RequesterError 模型请求失败: no such model", "ERROR")
    again = entry("模型请求失败: no such model", "ERROR")
    assert events(scanned((said + again) * 2)) == 2
    wrapped = entry("db\n" + TRACEBACK.rstrip(), "ERROR") + entry("view\n" + WRAPPED.rstrip(), "ERROR")
    assert events(scanned(wrapped)) == 1


def test_failed_calls_belong_to_the_exception_that_they_end_in():
    call = entry('HTTP Request: POST http://llm/v1/chat/completions "HTTP/1.1 500 Internal Server Error"')
    raised = TRACEBACK.replace("KeyError: 'basket'", "openai.InternalServerError: Error code: 500 - no")
    [incident] = failing(scanned((call * 3 + entry("chat\n" + raised.rstrip(), "ERROR")) * 2))
    assert incident["count"] == 2


def test_a_5xx_that_a_middleware_and_the_server_both_log_counts_once():
    both = entry("request done path=/a status=500") + access("/a")
    assert events(in_march(both * 2, tz="+08:00")) == 2


@pytest.mark.parametrize(
    ("level", "then", "status"),
    [
        ("WARNING", 'HTTP Request: POST http://a/b "HTTP/1.1 200 OK"', "warning"),
        ("ERROR", 'HTTP Request: POST http://a/b "HTTP/1.1 200 OK"', "fail"),
        ("ERROR", "Retry succeeded", "warning"),
    ],
)
def test_only_a_retry_undoes_a_timeout_that_was_an_error(level, then, status):
    assert scanned(entry("Request timed out.", level) + entry(then))["status"] == status


def test_a_failed_start_belongs_to_the_traceback_before_it():
    text = (
        f"ERROR:    {TRACEBACK}\nERROR:    Application startup failed. Exiting.\nweb-1 exited with code 3\n"
    )
    assert events(scanned(text)) == 1


def test_a_traceback_that_another_line_interrupts_counts_once():
    head, tail = TRACEBACK.split("    cart[key]\n")
    rest = '  File "/app/cart.py", line 2, in get\n' + tail
    [incident] = failing(scanned(entry("failed\n" + head.rstrip(), "ERROR") + entry("tick") + rest))
    assert (incident["count"], incident["exception_type"]) == (1, "KeyError")


def test_an_access_line_without_a_header_is_no_part_of_the_record_before_it():
    assert events(scanned(entry("up") + "HTTP GET /a 500 [0.05, 127.0.0.1:5]\n")) == 1


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"endpoint": "/a", "status_code": 500}, "fail"),
        ({"request": "GET /a HTTP/1.1", "status": "502"}, "fail"),
        ({"request_path": "/a", "response_code": 500}, "fail"),
        ({"RequestPath": "/a", "StatusCode": 500}, "fail"),
        ({"httpRequest": {"requestUrl": "/a", "status": 503}}, "fail"),
        ({"method": "GET", "code": 500}, "fail"),
        ({"method": "GET", "path": "/a", "status": 200, "code": 500}, "pass"),
        ({"path": "/tmp/a", "code": 500}, "pass"),
        ({"method": "card", "status": 500}, "pass"),
    ],
)
def test_a_5xx_in_a_structured_log_is_seen_under_the_usual_names(fields, status):
    assert scanned(json.dumps({"level": "info", "message": "done", **fields}) + "\n")["status"] == status


@pytest.mark.parametrize(("own", "other", "status"), [(500, 200, "fail"), (200, 500, "pass")])
def test_a_request_s_own_status_counts_wherever_another_stands(own, other, status):
    for pairs in permutations([("path", "/a"), ("status", own), ("cache", {"status": other})]):
        as_json = json.dumps({"level": "info", "message": "done", **dict(pairs)}) + "\n"
        words = [f"cache_status={other}" if key == "cache" else f"{key}={value}" for key, value in pairs]
        for text in (as_json, entry("done " + " ".join(words))):
            assert scanned(text)["status"] == status, text


@pytest.mark.parametrize(
    "fields",
    [
        {"path": "/a", "status_code": 500, "cache": {"status": 200}},
        {"message": "done", "path": "/a", "cache": {"status": 200}, "response": {"status": 500}},
        {"message": "done", "path": "/a", "cache": {"status": 200, "keys": {}}, "status": 500},
    ],
)
def test_a_healthy_status_in_a_nested_object_hides_no_5xx(fields):
    assert scanned(json.dumps({"level": "info", **fields}) + "\n")["status"] == "fail"


def test_the_shell_s_note_belongs_to_the_fatal_error_before_it():
    fatal, note = 'Fatal Python error: Aborted\n\n  File "/a.py", line 3 in f\n', "Aborted (core dumped)\n"
    assert [events(scanned(entry("up") + text)) for text in (fatal + note, note + note)] == [1, 2]


def test_vite_s_two_reports_of_one_broken_import_are_one_event():
    def told(stage, name):
        return f'10:00:00 AM [vite] {stage} error: Failed to resolve import "./{name}" from "a.ts".\n'

    for second, count in (("cart", 1), ("user", 2)):
        assert (
            events(scanned(frontend=told("Pre-transform", "cart") + told("Internal server", second))) == count
        )


@pytest.mark.parametrize(
    ("fields", "types"),
    [
        ({"level": "warning", "details": TRACEBACK}, ["KeyError"]),
        ({"level": "info", "extra": {"attempts": [{"why": TRACEBACK}]}}, ["KeyError"]),
        ({"level": "error", "content": TRACEBACK}, ["KeyError"]),
        ({"level": "error", "exc_type": "KeyError", "exc_message": "'a'"}, ["KeyError"]),
        ({"level": "info", "messages": [{"content": TRACEBACK}]}, []),
        ({"level": "info", "error_type": "KeyError"}, []),
    ],
)
def test_an_exception_counts_under_any_field_name_but_a_user_s_words(fields, types):
    found = failing(scanned(json.dumps({"message": "done", **fields}) + "\n"))
    assert [incident["exception_type"] for incident in found] == types


def test_a_listed_request_and_its_console_line_join_by_path():
    url = "http://localhost:5300/pay"
    console = f"[ERROR] Failed to load resource: the server responded with a status of 500 () @ {url}:0\n"
    assert events(scanned(network=f"[GET] {url} => [500] Internal Server Error\n")) == 1
    assert events(scanned(FAULT, network=f"[GET] {url} => [500]\n", console=console)) == 1

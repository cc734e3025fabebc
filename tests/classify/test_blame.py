"""Which test caused a fault."""

import json
import shlex
from datetime import UTC, datetime

import pytest
from support.logs import write

START = datetime(2026, 3, 1, 10, tzinfo=UTC).timestamp()


def stamp(at):
    return datetime.fromtimestamp(START + at, UTC).isoformat(timespec="milliseconds")


def fault(at, name, id=None):
    header = f"{stamp(at)} ERROR shop " + (f"request_id={id} " if id else "")
    return f'{header}failed\nTraceback (most recent call last):\n  File "/srv/shop.py", line 7, in pay\n    a()\n{name}: no\n'


def ran(name, start, stop, status="passed", **extra):
    times = {} if start is None else {"start": (START + start) * 1000, "stop": (START + stop) * 1000}
    times = {key: int(value) for key, value in times.items()}
    return {"name": name, "status": status, "duration": 1, "extra": {"selector": name, **extra}, **times}


@pytest.fixture
def judged(lbs):
    def run(tests, log, *flags):
        summary = {"tests": len(tests), "start": int(START * 1000), "stop": int(START * 1000) + 60_000}
        results = {"tool": {"name": "pytest"}, "summary": summary, "tests": tests}
        write("results.json", json.dumps({"reportFormat": "CTRF", "results": results}))
        write("api.log", f"{stamp(0.1)} INFO shop started\n{log}")
        return lbs("test", "report", "--results=results.json", "--log=api=api.log", "--json", *flags).json

    return run


def blamed(report):
    incidents = report["log_guard"]["incidents"]
    return {each["exception_type"]: (each["blame"], each["tests"]) for each in incidents}


def verdicts(report):
    return {each["title"]: each["verdict"] for each in report["tests"]}


def test_blame_is_certain_by_a_page_an_id_or_being_alone_and_else_possible(judged):
    tests = [
        ran("page", 1, 3, network=[f"[{stamp(2.01)}] [response] 500 GET http://localhost/pay"]),
        ran("bystander", 1, 8),
        ran("id", 4, 5, ids=["0a1b2c3d4e5f4a6b8c7d0a1b2c3d4e5f"]),
        ran("alone", 20, 22),
        ran("it's early", 30, 31),
        ran("next", 31.2, 33),
        ran("skipped", 31.5, 31.5, "skipped"),
        ran("wrong by itself", 40, 41, "failed"),
    ]
    log = fault(2.001, "KeyError") + fault(7.501, "OSError", "0a1b2c3d4e") + fault(21.001, "TypeError")
    log += fault(31.501, "ValueError") + fault(50.001, "IndexError") + fault(90.001, "NameError")
    report = judged(tests, log)
    assert blamed(report) == {
        "KeyError": ("certain", ["page"]),
        "OSError": ("certain", ["id"]),
        "TypeError": ("certain", ["alone"]),
        "ValueError": ("possible", ["next", "it's early"]),
        "IndexError": (None, []),
    }
    assert list(verdicts(report).values()) == [
        *("fail", "pass", "fail", "fail", "inconclusive", "inconclusive", "not_run", "pass")
    ]
    assert report["verdict"]["reasons"][0] == "3 tests passed while the backend failed."
    [rerun] = filter(None, (each["rerun"] for each in report["log_guard"]["incidents"]))
    assert shlex.split(rerun) == [
        *("for", "test", "in", "it's early", "next;", "do", "lbs", "check", "--log", "api=api.log"),
        *("--", "pytest", "$test;", "done"),
    ]


def test_pages_of_parallel_tests_keep_their_own_errors(judged):
    thrown = f"[{stamp(2.001)}] [pageerror] RangeError: too long\n    at pay (http://localhost/a.js:1:2)"
    refused = [f"[{stamp(4.001)}] [response] 500 GET http://localhost/pay"]
    unrelated = [f"[{stamp(4.002)}] [error] Failed to load the basket"]
    tests = [ran("a", 1, 5, console=[thrown]), ran("b", 1, 5, console=[thrown])]
    tests += [ran("c", 1, 5, network=refused), ran("d", 1, 5, console=unrelated), ran("e", 1, 5)]
    incidents = judged(tests, "")["log_guard"]["incidents"]
    assert [(each["count"], each["tests"]) for each in incidents] == [(2, ["a", "b"]), (1, ["c"]), (1, ["d"])]


def test_a_test_s_declaration_excuses_only_what_it_may_have_caused(judged):
    tests = [ran("declares", 1, 3, expected=["KeyError"]), ran("next", 3.1, 3.3), ran("other", 10, 12)]
    report = judged(tests, fault(2.001, "KeyError") + fault(11.001, "KeyError"))
    assert verdicts(report) == {"declares": "pass", "next": "pass", "other": "fail"}
    assert verdicts(judged(tests, fault(3.201, "KeyError")))["next"] == "inconclusive"


def test_a_record_without_a_stamp_lies_between_its_neighbours(judged):
    bare = fault(0, "KeyError").partition("\n")[2]
    log = f"{stamp(10.5)} INFO shop before\n{bare}{stamp(20.5)} INFO shop after\n"
    tests = [ran("earlier", 1, 2), ran("first", 10, 11), ran("second", 20, 21), ran("later", 30, 31)]
    assert blamed(judged(tests, log)) == {"KeyError": ("possible", ["first", "second"])}
    from_start_up = f"{bare}{stamp(10.5)} INFO shop after\n"
    assert blamed(judged(tests[1:], from_start_up)) == {"KeyError": ("possible", ["first"])}


def test_without_start_times_nothing_is_guessed(judged):
    report = judged([ran("only", None, None)], fault(2.001, "KeyError"))
    assert (blamed(report), verdicts(report)) == ({"KeyError": (None, [])}, {"only": "inconclusive"})
    assert any("blame is not possible" in each for each in report["log_guard"]["scan"]["warnings"])


def test_a_clean_log_passes_only_with_the_runner_and_a_silent_one_clears_no_test(judged):
    assert judged([ran("a", 1, 2)], "")["verdict"]["status"] == "pass"
    assert judged([ran("a", 1, 2, "failed")], "")["verdict"]["status"] == "fail"
    assert verdicts(judged([ran("a", 1, 2)], "", f"--since={stamp(1)}")) == {"a": "inconclusive"}

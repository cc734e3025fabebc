"""What differs from passing runs: between logs, and against the history."""

import json
import random
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest
from support.logs import TRACEBACK, invented, write
from support.paths import FIXTURES
from support.workspaces import add_case

from lbs import History, diff_logs

STORE = Path("reports/history")


def shop(seed, fault=None):
    """The messages of a run, in which names, amounts and the number of orders vary."""
    chance, messages = random.Random(seed), []
    for _ in range(chance.randint(4, 6)):
        name, order = "".join(chance.choices("ghiklmnoprstu", k=6)).title(), chance.randrange(10**6)
        words = " ".join(chance.choices(["where", "is", "my", "parcel", "thanks", "hello", "late"], k=5))
        messages += [
            f"{name} put {chance.choice(['green tea', 'milk', 'a mug'])} in cart {order}",
            f"Support got a note: {words}",
            *[f"Reserved the stock for order {order}"] * (fault != "skipped"),
            *[f"Charging order {order}"] * (6 if fault == "retry" else 1),
            *[f"Using the flat rate for order {order}"] * (fault == "fallback"),
            f"Priced order {order} source={'stale' if fault == 'value' else 'live'}",
            f'127.0.0.1:{order % 9999} - "POST /orders/{order}/pay HTTP/1.1" 200',
            *[f'127.0.0.1:80 - "POST /orders/{order}/confirm HTTP/1.1" 200'] * (fault != "route"),
        ]
    return messages


def stamped(messages, day=1, minute=0):
    return "".join(
        f"2026-03-{day:02} 10:{minute:02}:01.{number:03} INFO shop.app {each}\n"
        for number, each in enumerate(messages)
    )


def run(seed, fault=None):
    return write(f"{fault or 'good'}-{seed}.log", stamped(shop(seed, fault), day=seed + 1))


def said(differences):
    return [(each["kind"], each["template"], each["value"]) for each in differences]


def scan(lbs, log, *flags):
    return lbs("log", "scan", "--backend-log", log, "--json", *flags).json


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("skipped", ("missing", "Reserved the stock for order <*>", None)),
        ("retry", ("changed", "Charging order <*>", None)),
        ("fallback", ("new", "Using the flat rate for order <*>", None)),
        ("value", ("new", "Priced order <*> source=<*>", "source=stale")),
        ("route", ("missing", '<*> - "POST <*>" <*>', "/orders/<*>/confirm")),
    ],
)
@pytest.mark.parametrize("runs", [1, 5])
def test_a_fault_without_an_error_is_among_the_first_with_a_real_line(fault, expected, runs):
    found = diff_logs([run(seed) for seed in range(runs)], run(20, fault)).head(3).to_dicts()
    first = found[said(found).index(expected)]
    assert Path(first["path"]).read_text().splitlines()[first["line"] - 1] == first["text"]
    assert first["from_run"] == (f"good-{runs - 1}.log" if expected[0] == "missing" else None)


def test_healthy_runs_do_not_differ():
    logs = [run(seed) for seed in range(6)]
    assert [diff_logs([each for each in logs if each != one], one).height for one in logs[:3]] == [0, 0, 0]


def test_a_longer_run_does_not_differ():
    longer = write("longer.log", stamped([each for seed in range(10, 15) for each in shop(seed)]))
    assert diff_logs([run(seed) for seed in range(5)], longer).is_empty()


def test_one_changed_word_is_shown_against_one_run():
    good, bad = (
        write(f"{end}.log", stamped(["Started", f"The payment was {end}"])) for end in ("taken", "put off")
    )
    assert diff_logs(good, bad)["template"].to_list() == ["The payment was put off", "The payment was taken"]


def test_the_command_takes_folders_and_keeps_log_text_as_text(lbs):
    write("good/api.log", stamped(["Started"]))
    write("bad/api.log", stamped(["Started", "Skipping <script>x</script> [a](b)"]))
    assert said(lbs("log", "diff", "good", "bad", "--json").json["differences"])[0][0] == "new"
    assert (
        "`2026-03-01 10:00:01.001 INFO shop.app Skipping <script>" in lbs("log", "diff", "good", "bad").stdout
    )
    assert "Nothing differs" in lbs("log", "diff", "good", "good").stdout


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (["a.log"], "at least one passing run"),
        (["a.log", "b.log"], "no backend log at"),
        (["a.log", "c"], "no log"),
    ],
)
def test_bad_input_is_refused(lbs, paths, message):
    write("a.log", stamped(["Started"]))
    Path("c").mkdir()
    done = lbs("log", "diff", *paths)
    assert done.returncode and message in done.stderr


def test_a_secret_of_one_run_is_hidden_in_the_lines_of_another(lbs):
    secret = f"Quixotic:{invented(12)}"
    good = write("good.log", stamped(["Started", f"Trying {secret} now"]))
    bad = write("bad.log", stamped(["Started", f"Login with password={secret}"]))
    shown = lbs("log", "diff", good, bad, "--json").stdout
    assert "Trying <*> now" in shown and "Quixotic" not in shown
    both = write("both.log", good.read_text() + bad.read_text())
    scan(lbs, both, "--save")
    assert "Quixotic" not in History(STORE).templates.collect().write_json()


@pytest.mark.parametrize("start", ["", "as="])
def test_a_long_line_keeps_no_start_of_a_secret_that_is_known_later(lbs, start):
    secret = "QuixoticWalrusesDance"
    early = write("early.log", stamped([f"{'so ' * 327}{start}{secret} now"]))
    late = write("late.log", stamped([f"Login with password={secret}"]))
    assert "Quix" not in lbs("log", "diff", early, late, "--json").stdout


def test_one_huge_line_counts_once(lbs):
    scan(lbs, write("huge.log", stamped(["word " * 1_000_000])), "--save")
    assert History(STORE).templates.collect()["count"].to_list() == [1]


def test_a_report_differs_from_the_passing_runs_only_and_keeps_its_verdict(lbs):
    for seed in range(2):
        scan(lbs, run(seed), "--save")
    broken = write("broken.log", stamped([*shop(3, "fallback"), f"Failed\n{TRACEBACK}"], day=4))
    saved = scan(lbs, broken, "--save")
    assert saved["status"] == "fail" and "Failed" not in [each["template"] for each in saved["differences"]]
    report = scan(lbs, run(5, "fallback"))
    assert report["status"] == "pass" and "templates" not in report
    assert said(report["differences"])[0] == ("new", "Using the flat rate for order <*>", None)
    assert report["differences"][0]["passing_runs"] == 2
    other = write("other.log", stamped(["Compiling", "Linking"], day=9))
    assert scan(lbs, other)["differences"] == []


def test_runs_that_were_stored_without_templates_are_not_taken_as_empty(lbs):
    shutil.copytree(FIXTURES / "history-format-1", STORE)
    before = History(STORE).runs.collect()
    case = before.filter(verdict="pass")["case_id"].drop_nulls()[0]
    add_case(case)
    logs = [write(f"{day}.log", stamped(shop(day), day).replace("2026-03", "2027-03")) for day in (1, 2)]
    assert scan(lbs, logs[0], "--save", "--case", case)["differences"] == []
    logs[1].write_text(logs[1].read_text().replace("Charging order", "Not charging order"))
    assert scan(lbs, logs[1], "--save", "--case", case)["differences"][0]["passing_runs"] == 1
    history = History(STORE)
    assert (
        history.runs.collect()["template_count"].is_null().to_list() == [True] * before.height + [False] * 2
    )
    assert history.templates.filter(pl.col("template") == "Charging order <*>").collect().height == 1
    assert history.skipped == []


def test_a_damaged_file_of_templates_is_named_and_its_run_is_not_compared(lbs):
    scan(lbs, run(0), "--save")
    next(STORE.rglob("templates/*/*.parquet")).write_bytes(b"no parquet")
    report = scan(lbs, run(1))
    assert report["differences"] == [] and "is damaged" in report["scan"]["warnings"][0]


def test_a_failed_test_is_compared_with_its_own_passing_runs(lbs):
    def scan_tests(day, tests):
        def at(minute, second=0):
            return int(datetime(2026, 3, day, 10, minute, second, tzinfo=UTC).timestamp() * 1000)

        listed = [
            {"name": title, "status": status, "start": at(minute), "stop": at(minute, 10), "duration": 10_000}
            for minute, (title, status, _) in enumerate(tests)
        ]
        summary = {"tests": len(listed), "start": at(0), "stop": at(9)}
        results = {"tool": {"name": "playwright"}, "summary": summary, "tests": listed}
        write("results.json", json.dumps({"reportFormat": "CTRF", "results": results}))
        text = "".join(stamped(messages, day, minute) for minute, (*_, messages) in enumerate(tests))
        return scan(lbs, write("app.log", text), "--results", "results.json", "--tz", "UTC", "--save")

    scan_tests(1, [("pays", "passed", ["Paid", "Sent the mail"]), ("asks", "failed", ["Asked"])])
    report = scan_tests(2, [("joins", "passed", ["Joined", "Sent the mail"]), ("pays", "failed", ["Paid"])])
    found = [(each["kind"], each["template"], each["test"]) for each in report["differences"]]
    assert found == [("missing", "Sent the mail", "pays")]


@pytest.mark.slow
def test_a_run_whose_command_failed_is_no_passing_run(lbs):
    write("lbs.toml", "quiet_seconds = 0\n")
    script = "print('INFO Started', file=open('app.log', 'a')); raise SystemExit(4)"
    assert lbs("check", "--backend-log", "app.log", "--", sys.executable, "-Sc", script).returncode == 4
    saved = History(STORE).runs.collect().row(0, named=True)
    assert (saved["verdict"], saved["guard_status"]) == ("fail", "pass")
    assert saved["reasons"][0] == "The command exited with code 4."
    assert scan(lbs, write("next.log", "INFO Started\nINFO Paid the order\n"))["differences"] == []


def test_a_run_whose_runner_failed_outside_any_test_is_no_passing_run(lbs):
    write("results.json", json.dumps({"config": {}, "suites": [], "errors": [{"message": "No setup"}]}))
    assert scan(lbs, run(0), "--results", "results.json", "--save")["runner_errors"]
    assert History(STORE).runs.collect()["verdict"].to_list() != ["pass"]

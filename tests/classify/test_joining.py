"""Faults that several services log."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from support.logs import failing, guard, write

START = datetime(2026, 3, 1, 10, tzinfo=UTC)
REFUSED = "redis.exceptions.ConnectionError: Error 111 connecting to 127.0.0.1:6379. Connection refused."


def trace(function, exception):
    return f'\nTraceback (most recent call last):\n  File "/srv/shop.py", line 7, in {function}\n    work()\n{exception}'


class Stack:
    """Collects what each service would log. `at` is in seconds."""

    def __init__(self):
        self.records = []

    def add(self, service, at, template, **values):
        time = START + timedelta(seconds=at)
        stamps = {
            "stamp": f"{time:%Y-%m-%d %H:%M:%S.%f}"[:-3],
            "iso": time.isoformat(timespec="milliseconds"),
        }
        self.records.append((at, service, template.format(time=time, **stamps, **values)))

    def web(self, at, text, id=None, service="web"):
        id = f" request_id={id}" if id else ""
        self.add(service, at, "{stamp} ERROR [shop{id}] {text}", id=id, text=text)

    def answer(self, at, path, id=None, status=500, servers=("gunicorn", "nginx")):
        for service in servers:
            line = '10.0.0.1 - - [{time:%d/%b/%Y:%H:%M:%S +0000}] "GET {path} HTTP/1.{minor}" {status} 145 "-" "test"{id}'
            minor, id_text = int(service == "nginx"), f" {id}" if id else ""
            self.add(service, at, line, path=path, minor=minor, status=status, id=id_text)

    def page(self, at, text):
        self.add("console", at, "[{iso}] {text}", text=text)

    def crash(self, at, path, exception, id=None):
        self.web(at, f"Internal Server Error: {path}" + trace(path.strip("/"), exception), id)
        self.answer(at + 0.002, path, id)
        self.add("network", at + 0.005, "[{iso}] [response] 500 http://localhost:8000{path}", path=path)

    def bad_query(self, at, id):
        self.add("db", at - 0.001, '{stamp} UTC [77] ERROR:  column "discount" does not exist at character 8')
        self.crash(at, "/offers", 'django.db.utils.ProgrammingError: column "discount" does not exist', id)

    def bug(self, at, id):
        self.crash(at, "/offers", "ZeroDivisionError: division by zero", id)

    def redis_down(self, at, id):
        self.crash(at, "/cart" if at % 2 < 1 else "/login", REFUSED, id)

    def failing_task(self, at, id):
        task = f"Task shop.mail[{int(at * 1e6):08x}-2ffb-46ce-b608-9f4828d6992f]"
        for wait, words in enumerate(("failed, retrying", "failed, retrying", "raised unexpected")):
            text = f"{task} {words}: LookupError('no rate')" + trace("mail", "LookupError: no rate")
            self.add("worker", at + 3 * wait, "[{stamp}: ERROR/ForkPoolWorker-1] {text}", text=text)

    def flags(self, order=sorted):
        texts = {}
        for _, service, text in sorted(self.records, key=lambda each: each[0]):
            texts[service] = texts.get(service, "") + text + "\n"
        paths = {name: write(f"{name}.log", texts[name]) for name in order(list(texts))}
        browser = {name: paths.pop(name) for name in ("console", "network") if name in paths}
        return {"backend": list(paths.values()), **browser, "tz": "UTC"}

    def scan(self, order=sorted, **options):
        return guard(**self.flags(order), **options)


def counts(result):
    return {
        (each["exception_type"] or each["title"]).split(".")[-1]: each["count"] for each in failing(result)
    }


@pytest.mark.parametrize("seed", range(4))
def test_interleaved_faults_keep_their_counts_in_any_order_of_time_and_files(seed):
    chance, stack = random.Random(seed), Stack()
    faults = {
        "ProgrammingError": stack.bad_query,
        "ZeroDivisionError": stack.bug,
        "ConnectionError": stack.redis_down,
        "LookupError": stack.failing_task,
    }
    wanted = {name: chance.randint(1, 12) for name in faults}
    for name, count in wanted.items():
        # Faults of different kinds often share a millisecond.
        for slot in chance.sample(range(1, 30), count):
            faults[name](slot * 0.11, f"{chance.getrandbits(128):032x}" if seed % 2 else None)
    results = [stack.scan(lambda names: chance.sample(names, len(names))) for _ in range(2)]
    assert counts(results[0]) == wanted
    assert results[0]["incidents"] == results[1]["incidents"]


def test_a_report_shows_the_chain_and_explain_says_why(lbs):
    stack = Stack()
    stack.bad_query(1, "a" * 16 + "1" * 16)
    stack.page(1.02, "[pageerror] Unexpected token '<', \"<!doctype \"... is not valid JSON")
    [incident] = stack.scan()["incidents"]
    assert incident["services"] == ["browser", "db", "gunicorn", "nginx", "web"]
    assert [step["service"] for step in incident["chain"]] == [
        "browser",
        "browser",
        "nginx",
        "gunicorn",
        "web",
        "db",
    ]
    flags = [f"--backend-log={name}.log" for name in ("db", "gunicorn", "nginx", "web")] + ["--tz=UTC"]
    assert "From what the user saw to the cause:\n\n- nginx" in lbs("log", "scan", *flags).stdout
    explained = lbs("log", "explain", "web.log:1", *flags).stdout
    assert "nginx.log:1, because they have the same request id" in explained
    assert "db.log:1, because one service quotes the error" in explained


def test_different_ids_are_never_one_event_and_one_id_needs_no_nearness():
    stack = Stack()
    stack.web(1, "failed" + trace("pay", "KeyError: 'a'"), "A1" * 5)
    stack.answer(1, "/pay", "b2" * 16)
    stack.answer(40, "/slow", "a1" * 16)
    assert counts(stack.scan()) == {"KeyError": 1, "HTTP 500 GET /pay": 1}


def test_two_exceptions_of_one_request_are_two_unless_one_reports_the_other():
    stack, id = Stack(), "c3" * 16
    stack.web(1, "no discount" + trace("discount", "KeyError: 'a'"), id)
    stack.web(1.1, "failed" + trace("charge", "TypeError: no card"), id, service="payments")
    stack.crash(
        1.2, "/pay", "requests.exceptions.HTTPError: 500 Server Error: Oops for url: http://payments/", id
    )
    result = stack.scan()
    assert counts(result) == {"KeyError": 1, "TypeError": 1}
    assert (
        "nginx" in next(each for each in failing(result) if each["exception_type"] == "TypeError")["services"]
    )


@pytest.mark.parametrize("entry", ['match = "metric was dropped"', 'match = "discount"\nservice = "db"'])
def test_allowed_noise_does_not_excuse_the_crash_that_it_is_joined_to(entry):
    stack, id = Stack(), "d4" * 16
    stack.web(0.9, "metric was dropped", id)
    stack.bad_query(1, id)
    write("lbs.toml", f'[[allow]]\n{entry}\nreason = "Known."\n')
    assert counts(stack.scan()) == {"ProgrammingError": 1}


def outage():
    stack = Stack()
    stack.add(
        "worker", 0.5, "[{stamp}: WARNING/MainProcess] consumer: Connection to broker lost. Trying again"
    )
    stack.add(
        "worker",
        0.6,
        "[{stamp}: ERROR/MainProcess] consumer: Cannot connect to redis://127.0.0.1:6379/0: no.",
    )
    for second in (1, 2, 3):
        stack.redis_down(second, None)
    return stack


def test_an_outage_is_one_incident_that_says_what_it_broke():
    stack = outage()
    stack.crash(4, "/pay", REFUSED.replace("6379", "6380"))
    handling = "\n\nDuring handling of the above exception, another exception occurred:\n"
    stack.crash(5, "/news", REFUSED + handling + trace("fallback", "NameError: name 'a' is not defined"))
    first, *others = failing(stack.scan())
    assert (first["title"][:52], first["count"]) == (
        "Outage of Redis at localhost:6379: ConnectionError: ",
        4,
    )
    assert [(each["what"], each["count"]) for each in first["broke"] if each["service"] == "web"] == [
        ("GET /login", 2),
        ("GET /cart", 1),
    ]
    assert [(each["count"], each["broke"]) for each in others] == [(1, []), (1, [])]


def test_a_baseline_excuses_an_outage_whole_but_one_place_only_that_place(lbs):
    one_place = Stack()
    one_place.redis_down(1, None)
    [known] = one_place.scan()["incidents"]
    assert sum(counts(outage().scan(expected_failures=known["fingerprint"])).values()) == 2
    flags = [f"--backend-log={path}" for path in outage().flags()["backend"]] + ["--tz=UTC"]
    lbs("log", "scan", *flags, "--output", "before.json")
    again = lbs("log", "scan", *flags, "--baseline", "before.json", "--fail-on", "new", "--strict", "--json")
    assert (again.returncode, [each["in_baseline"] for each in json.loads(again.stdout)["incidents"]]) == (
        0,
        [True],
    )


THROWN = "[pageerror] items is undefined"
REACT_NOTE = "[error] The above error occurred in the <Cart> component:"
VUE_NOTE = "[warning] [Vue warn]: Unhandled error during execution of render function"


@pytest.mark.parametrize(
    ("texts", "events"),
    [
        ([THROWN, THROWN, REACT_NOTE, THROWN], 1),
        ([THROWN, THROWN, REACT_NOTE] * 2, 2),
        (["[error] TypeError: items is undefined", THROWN], 1),
        ([VUE_NOTE, THROWN], 1),
        ([THROWN, THROWN], 2),
        (["[pageerror] no basket", THROWN, REACT_NOTE], 2),
    ],
)
def test_a_framework_s_reports_of_one_error_are_one_event(texts, events):
    stack = Stack()
    for number, text in enumerate(texts):
        stack.page(1 + number * 0.02, text)
    assert sum(each["count"] for each in failing(stack.scan())) == events


def test_a_known_exception_excuses_no_other_error_of_its_request_but_a_baseline_holds_both(lbs):
    stack, id = Stack(), "e5" * 16
    stack.web(0.9, "the ledger does not balance", id)
    stack.bad_query(1, id)
    assert counts(stack.scan(expected_failures="ProgrammingError")) == {"the ledger does not balance": 1}
    flags = [f"--backend-log={path}" for path in stack.flags()["backend"]] + ["--tz=UTC"]
    assert len(lbs("log", "scan", *flags, "--save", "--run-id=before", "--json").json["incidents"]) == 1
    assert lbs("log", "scan", *flags, "--baseline=before", "--fail-on=new", "--strict").returncode == 0


def test_neither_a_task_nor_a_request_that_went_well_explains_a_500():
    stack = Stack()
    stack.failing_task(1, None)
    stack.answer(1, "/first")
    stack.web(20, "coupon ignored" + trace("coupon", "ValueError: no coupon"))
    stack.answer(20.001, "/coupon", status=200, servers=["web"])
    stack.answer(20.005, "/second", servers=["web"])
    wanted = ["LookupError", "HTTP 500 GET /first", "ValueError", "HTTP 500 GET /second"]
    assert counts(stack.scan()) == dict.fromkeys(wanted, 1)


def test_a_failed_call_joins_its_cause_without_ids_and_does_not_excuse_it():
    stack = Stack()
    stack.web(1, "failed" + trace("stock", "KeyError: 'zz'"), service="stock")
    stack.answer(1.001, "/stock/zz", servers=["stock"])
    stack.crash(
        1.01, "/buy", "httpx.HTTPStatusError: Server error '500 Oops' for url 'http://stock/stock/zz'"
    )
    assert counts(stack.scan()) == counts(stack.scan(expected_failures="HTTPStatusError")) == {"KeyError": 1}


def test_the_errors_that_react_logs_through_a_format_stay_apart():
    stack = Stack()
    for number, error in enumerate(["TypeError: no items", "RangeError: bad currency"]):
        stack.page(
            1 + number / 100, f"[error] %o\n\n%s\n\n%s\n {error}\n    at Cart (http://localhost/a.js:1:2)"
        )
    assert counts(stack.scan()) == {"TypeError": 1, "RangeError": 1}


def test_another_request_s_success_does_not_undo_a_join_by_id():
    stack, id = Stack(), "f6" * 16
    stack.web(1, "failed" + trace("order", "KeyError: 'tea'"), id)
    stack.answer(1.001, "/menu", status=200, servers=["web"])
    stack.answer(1.002, "/order", id, servers=["web"])
    stack.page(1.2, "[error] Failed to load resource: the server responded with a status of 500 ()")
    assert counts(stack.scan()) == {"KeyError": 1}

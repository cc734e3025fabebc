"""No output holds a secret: not where it was found, and not where it stands bare or encoded."""

import base64
import gzip
import json
import random
import re
from pathlib import Path
from urllib.parse import quote

import polars as pl
import pytest
from support.logs import TRACEBACK, failing, invented, scanned, write
from support.workspaces import add_case, add_suite

from lbs import read_logs
from lbs.rules.loader import built_in_secrets
from lbs.scanning.rule_examples import expand_example

OWN_SHAPE = (
    "format_version: 1\nsecrets:\n  - {id: shop, secret: 'shopkey_\\w{20,}', examples: [shopkey_FILL]}\n"
)
ENCODINGS = [
    str,
    json.dumps,
    repr,
    lambda value: quote(value, safe=""),
    lambda value: base64.b64encode(f"ann:{value}".encode()).decode(),
]


def line(text, level="ERROR"):
    return f"2026-03-01 10:00:00,100 {level} app: {text}\n"


class Planter:
    """Hands out texts with new secrets, and remembers the pieces that no output may hold."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pieces = set()
        self.passwords = []

    def in_every_shape(self):
        for rule in built_in_secrets():
            example = re.sub("FILL", lambda _: self.token(), self.random.choice(rule.examples))
            text, values = expand_example(example, self.random.random())
            self.take_checkpoints(value for value in values if len(value) >= 16)
            yield text

    def token(self):
        self.take_checkpoints([token := invented(24, str(self.random.random()))])
        return token

    def password(self):
        """It has no shape of its own, so only what was learned can hide it where it stands bare."""
        self.passwords.append(password := f"{self.token()[3:]}+é/{self.token()[3:]}")
        self.take_checkpoints([ENCODINGS[-1](password)[8:-4]])
        return password

    def bare(self):
        return [f"saw {encode(password)} there" for password in self.passwords for encode in ENCODINGS]

    def take_checkpoints(self, values):
        self.pieces.update(
            value[start : start + 12].encode() for value in values for start in (3, len(value) - 12)
        )

    def found_in(self, data):
        return sorted(piece.decode() for piece in self.pieces if piece in data)


def readable_bytes(path):
    data = path.read_bytes()
    if path.suffix == ".parquet":
        return data + pl.read_parquet(path).write_ndjson().encode()
    return gzip.decompress(data) if path.suffix == ".gz" else data.replace(b"\0", b"")


def plant_a_run(planter, monkeypatch):
    """A case whose script copies files with secrets into its evidence folder, and appends to the backend's log."""
    named = [f"login failed {{'password': '{planter.password()}'}}" for _ in range(4)]
    monkeypatch.setenv("SHOP_API_KEY", planter.password())
    write("skills/.env.local", f"DB_PASS={planter.password()}\nOPENAI_KEY={planter.password()}\n")
    header = {"name": "Authorization", "value": f"Bearer {planter.token()}"}
    request = {"method": "GET", "url": f"http://localhost/a?token={planter.token()}", "headers": [header]}
    request["cookies"] = [{"name": "id", "value": planter.token()}]
    entry = {"startedDateTime": "2026-03-01T02:00:00Z", "request": request, "response": {"status": 500}}
    own, bare = f"shopkey_{planter.token()}", planter.bare()
    in_json = [*planter.in_every_shape(), own, *bare]
    only_noted = planter.token()
    files = {
        "console.log": "".join(f"[2026-03-01T02:00:00Z] [error] {each}\n" for each in [*bare, named[0]]),
        "events.jsonl": "".join(json.dumps({"level": "error", "msg": each}) + "\n" for each in in_json),
        "page.har": json.dumps({"log": {"entries": [entry]}}),
        "notes/steps.md": "\n".join([only_noted, *bare, f"password={only_noted}", own]).encode("utf-16"),
        "worker.log.gz": gzip.compress("".join(map(line, [*bare, named[1]])).encode()),
        "result.json": json.dumps({"status": "fail", "reason": " ".join([own, *bare]), "error": named[2]}),
    }
    for name, content in files.items():
        write(f"given/{name}", content)
    write("given.log", "".join(map(line, [*bare, *planter.in_every_shape(), own, named[3]])) + TRACEBACK)
    of_variables = bare[len(named) * len(ENCODINGS) :]
    write("printed.txt", "".join(map(line, [*planter.in_every_shape(), own, *of_variables])))
    script = (
        'cp -r given/. "$LBS_EVIDENCE_DIR"; cat given.log >> app.log; cat printed.txt; cat printed.txt >&2'
    )
    write("scripts/copy.sh", f"#!/bin/sh\n{script}\n").chmod(0o755)
    add_case(automation="scripts/copy.sh", env=["DB_PASS"], steps=[f"Pay with {own}."])
    add_suite("order")
    write("shop.yaml", OWN_SHAPE)
    write("lbs.toml", 'quiet_seconds = 0\nrules = ["shop.yaml"]\n[logs]\nbackend = "app.log"\n')
    write("app.log", "")
    return own


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1])
def test_no_command_prints_or_writes_a_planted_secret(lbs, monkeypatch, seed):
    planter, printed = Planter(seed), {}
    own = plant_a_run(planter, monkeypatch)

    def run(command, code=0):
        done = lbs(*command.split())
        assert done.returncode == code, (command, done.stderr[-500:])
        printed[command] = (done.stdout + done.stderr).encode()

    run("log guard start --run-id g --output-dir out/guards")
    run("test run order --output out/run --history out/history --save-records --json", 1)
    run("suite run daily --evidence-dir out/suite --history out/history --output out/suite.html", 1)
    run("suite report daily --evidence-dir out/suite --json")
    run("test report --evidence-dir out/run --output out/report.html")
    run("test report --batch out/suite --format junit")
    run("evidence pack --evidence-dir out/run --output out/bundle")
    run("evidence verify out/bundle")
    run("log scan --evidence-dir given --backend-log app.log")
    run("log export --evidence-dir given --backend-log app.log --output out/records.parquet")
    run("history trend --history out/history --json")
    run("history export --history out/history --table incidents --output out/incidents.csv")
    run("log run --evidence-dir out/capture --no-save -- cat printed.txt", 1)
    for command in ("test plan order", "test start order", "case show order", "case list --json", "env show"):
        run(command)
    run(f"case show {own}", 1)
    # These read the backend's log alone, so it gets a line that names each password.
    write(
        "app.log",
        Path("app.log").read_text() + "".join(line(f"password='{each}'") for each in planter.passwords),
    )
    run("log guard stop --run-id g --output-dir out/guards --no-strict")
    run("log scan --json")
    run("log watch --from-start --duration-ms 1 --jsonl")
    run("log explain app.log:1")
    run("log redact app.log --output out/clean.log")

    written = [path for folder in ("out", "reports") for path in Path(folder).rglob("*") if path.is_file()]
    outputs = printed | {str(path): readable_bytes(path) for path in written}
    assert len(written) > 30 and len(planter.found_in(Path("app.log").read_bytes())) > 50
    assert {name: found for name, data in outputs.items() if (found := planter.found_in(data))} == {}
    assert json.loads(Path("out/run/page.har").read_text())["log"]["entries"][0]["response"] == {
        "status": 500
    }


def test_a_later_report_of_a_redacted_folder_has_the_same_leak_and_links_the_screenshot(lbs):
    password = invented(20)
    write("given.log", f"[info] saw {password}\n[info] login with password={password}\n")
    write("given.png", b"\x89PNG\0")
    script = (
        "cd run; cp ../given.log console.log; ln -s ../given.log link.txt; cp ../given.png screenshot.png"
    )
    write("scripts/copy.sh", f"#!/bin/sh\n{script}\n").chmod(0o755)
    add_case(automation="scripts/copy.sh")
    lbs("test", "run", "order", "--output", "run")
    [leak] = failing(json.loads(Path("run/report.json").read_text())["log_guard"])
    Path("run/report.json").unlink()
    later = lbs("test", "report", "--evidence-dir", "run", "--json").json["log_guard"]
    assert [(each["fingerprint"], each["count"]) for each in failing(later)] == [(leak["fingerprint"], 1)]
    assert password not in Path("run/console.log").read_text()
    assert password in Path("given.log").read_text()
    lbs("test", "report", "--evidence-dir", "run", "--output", "pages/report.html")
    page = Path("pages/report.html").read_text()
    assert 'href="./../run/screenshot.png"' in page and "data:image" not in page


def test_a_value_is_hidden_where_a_report_cuts_it_and_in_the_records():
    password = invented(40)
    text = (
        line(f"{'a ' * 120}{password}")
        + line(f"b {'c' * 170} {password}")
        + line(f"password={password}", "INFO")
    )
    assert password[:6] not in json.dumps(scanned(text))
    assert password[:6] not in str(read_logs(backend="backend.log").to_pylist())


def test_a_variable_whose_value_is_a_plain_word_is_hidden_but_no_leak(monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    result = scanned(line("the postgres driver is deprecated", "WARNING"))
    assert (result["status"], "postgres" in json.dumps(result)) == ("warning", False)


LINK = line(f"GET /verify/?token={invented(32)}", "INFO")
OTHER = line(f"connecting with password={invented(20, 'db')}", "INFO")


@pytest.mark.parametrize(
    ("text", "declared", "left"),
    [
        (LINK, "secret_leak:/verify/", 0),
        (LINK + line(f"mailed {invented(32)}", "INFO"), "secret_leak:/VERIFY/", 0),
        (LINK + OTHER, "secret_leak:/verify/", 1),
        (LINK.rstrip() + f" password={invented(20, 'db')}\n", "secret_leak:/verify/", 1),
        *(
            (LINK, each, 1)
            for each in ("secret_leak", "secret_leak:", "secret_leak:lbs-redacted", "/verify/")
        ),
    ],
    ids=range(8),
)
def test_a_piece_of_its_message_accepts_one_leak(text, declared, left):
    result = scanned(text, expected_failures=declared)
    assert len(failing(result)) == left
    assert "secret_leak" in result["incidents"][-1]["kinds"]
    assert invented(32) not in json.dumps(result)


def test_only_the_whole_fingerprint_accepts_a_leak_and_no_baseline_does(lbs):
    fingerprint = scanned(LINK)["incidents"][0]["fingerprint"]
    assert scanned(LINK, expected_failures=fingerprint[:15])["status"] == "fail"
    again = LINK.replace(invented(32), invented(32, "next run"))
    accepted = scanned(again + OTHER, expected_failures=fingerprint)
    assert [each["severity"] for each in accepted["incidents"]] == ["fail", "ignored_expected_issue"]
    write("baseline.json", json.dumps(accepted))
    flags = ("--backend-log", "backend.log", "--baseline", "baseline.json", "--fail-on", "new", "--json")
    assert len(failing(lbs("log", "scan", *flags).json)) == 2


def test_hiding_a_plain_word_changes_no_verdict(lbs):
    write(
        "printed.txt",
        line("db url postgresql://app:postgres@db/a", "INFO") + line("postgres is down", "INFO"),
    )
    flags = ("--expected-failure", "secret_leak:db url", "--failure-pattern", "postgres is down", "--json")
    [incident] = failing(lbs("log", "run", *flags, "--", "cat", "printed.txt").json)
    assert incident["kinds"] == ["case_failure_pattern"]


def test_a_variable_that_only_has_a_secret_s_name_in_its_own_is_no_secret(monkeypatch):
    monkeypatch.setenv("TOKENIZER_MODEL", "bert-base-uncased")
    monkeypatch.setenv("JWT_ISSUER", "auth.example.com")
    text = (
        "loading bert-base-uncased for auth.example.com; credentials: ~/.aws/credentials; token: 'Identifier'"
    )
    assert scanned(line(text, "INFO"))["status"] == "pass"


def test_structured_evidence_is_redacted_and_still_parses(lbs):
    secrets = [invented(14, str(number)) for number in range(5)]
    state = {
        "cookies": [{"name": "id", "value": secrets[0]}],
        "items": [{"name": "token", "value": secrets[1]}],
    }
    write("given/state.json", json.dumps(state))
    write("given/own/report.json", json.dumps({"password": secrets[2], "q": "password=739201847"}))
    write("given/users.csv", f"user,password\nann,{secrets[3]}\n")
    write("given/suite.xml", f"<a><c>token={secrets[4]}</c><d>x</d></a>")
    write("given/rows.txt", '{"id": 739201847}\n')
    lbs("log", "run", "--evidence-dir", "run", "--", "cp", "-r", "given/.", "run")
    text = "".join(path.read_text() for path in Path("run").rglob("*.*"))
    assert [each for each in [*secrets, "739201847"] if each in text] == []
    assert json.loads(Path("run/state.json").read_text())["cookies"] == [
        {"name": "id", "value": "[redacted]"}
    ]
    assert json.loads(Path("run/rows.txt").read_text()) == {"id": "[redacted]"}
    assert Path("run/suite.xml").read_text().strip().endswith("</c><d>x</d></a>")


def test_a_file_that_lay_in_the_evidence_folder_before_the_run_is_never_changed(lbs):
    text = f"password={invented(14)}\n"
    write("run/notes.txt", text)
    lbs(
        "log",
        "run",
        "--evidence-dir",
        "run",
        "--",
        "sh",
        "-c",
        "chmod 600 run/notes.txt; cp run/notes.txt run/copy.txt",
    )
    assert Path("run/notes.txt").read_text() == text
    assert invented(14) not in Path("run/copy.txt").read_text()

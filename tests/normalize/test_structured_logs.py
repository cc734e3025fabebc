import json
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import pytest
from support.logs import TRACEBACK, failing, guard, invented, scanned, write

from lbs import read_logs
from lbs.scanning.follow import Watch
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import resolve
from lbs.workspace.project import Workspace

TIME = "2026-03-01T10:00:01Z"
MOMENT = datetime(2026, 3, 1, 10, 0, 1, tzinfo=UTC)
SECONDS = int(MOMENT.timestamp())
FRAMES = '  File "/app/shop.py", line 7, in pay\n    cart[key]\n'
TITLE = "KeyError: 'basket'"
OUTPUT = [
    "2026-03-01 10:00:01,000 INFO app: started",
    "2026-03-01 10:00:01,000 ERROR app: checkout went wrong",
    *TRACEBACK.splitlines(),
]


def lines(*records):
    return "".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in records)


def rows(text, *columns):
    records = read_logs(backend=write("a.log", text), tz="UTC").to_pylist()
    return [tuple(record[name] for name in columns) for record in sorted(records, key=lambda r: r["line"])]


def titles(result):
    return [incident["title"] for incident in failing(result)]


def journal(message, **fields):
    entry = {"__REALTIME_TIMESTAMP": f"{SECONDS}000000", "PRIORITY": "6", "_TRANSPORT": "stdout"}
    return entry | {"SYSLOG_IDENTIFIER": "shop", "_PID": "7", "MESSAGE": message} | fields


def otlp(*records):
    resource = {"attributes": attributes({"service.name": "shop"})}
    records = [{"timeUnixNano": f"{SECONDS}000000000"} | each for each in records]
    return {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": records}]}]}


def attributes(pairs):
    return [{"key": key, "value": {"stringValue": value}} for key, value in pairs.items()]


EXCEPTIONS = {
    "ecs nested": {
        "@timestamp": TIME,
        "log": {"level": "error", "logger": "app"},
        "message": "no",
        "error": {"type": "KeyError", "message": "'basket'", "stack_trace": FRAMES},
    },
    "ecs dotted": {
        "@timestamp": TIME,
        "log.level": "error",
        "message": "no",
        "error.type": "KeyError",
        "error.message": "'basket'",
        "error.stack_trace": FRAMES,
    },
    "lambda": {
        "timestamp": TIME,
        "log_level": "ERROR",
        "errorMessage": "'basket'",
        "errorType": "KeyError",
        "stackTrace": [FRAMES],
    },
    "lambda text": f"{TIME} 8f5c0a52-1111-4222-8333-444455556666 up\n[ERROR] {TITLE}\r"
    + f"Traceback (most recent call last):\r{FRAMES.rstrip()}".replace("\n", "\r").replace("  ", "\xa0\xa0"),
    "lambda logger": f"[ERROR]\t{TIME}\t8f5c0a52-1111-4222-8333-444455556666\tno\r"
    + TRACEBACK.rstrip().replace("\n", "\r"),
    "otlp": otlp(
        {
            "severityNumber": 17,
            "body": {"stringValue": "no"},
            "attributes": attributes({"exception.type": "KeyError", "exception.stacktrace": TRACEBACK}),
        }
    ),
    "gelf": {"short_message": "no", "full_message": TRACEBACK, "timestamp": SECONDS, "level": 3},
    "google text": {"timestamp": TIME, "severity": "ERROR", "textPayload": TRACEBACK},
    "google json": {"timestamp": TIME, "severity": "ERROR", "jsonPayload": {"message": f"no\n{TRACEBACK}"}},
    "native journal": journal(f"no\n{TRACEBACK}", PRIORITY="3", _TRANSPORT="journal"),
    "not quite json": f'{{"time":"{TIME}","level":"error","x":[NaN,-Infinity],"msg":"\\ud83d",'
    f'"exception":{json.dumps(TRACEBACK)}}}',
}


@pytest.mark.parametrize("name", EXCEPTIONS)
def test_an_exception_is_named_and_placed(name):
    [incident] = failing(scanned(lines(EXCEPTIONS[name]), tz="UTC"))
    assert (incident["title"], incident["location"]) == (TITLE, "/app/shop.py:7 in pay")
    assert rows(lines(EXCEPTIONS[name]), "timestamp", "level")[-1] == (MOMENT, "error")


@pytest.mark.parametrize(
    "wrap",
    [
        journal,
        lambda line: journal(list(f"\x1b[31m{line}\x1b[0m".encode())),
        lambda line: journal(line, PRIORITY="3", _TRANSPORT="journal", CONTAINER_ID="a1"),
        lambda line: {"stream": "stderr", "log": f"{line}\n", "time": TIME},
        lambda line: {"timestamp": SECONDS * 1000, "message": f"{line}\n", "ingestionTime": 1},
        lambda line: {"timestamp": TIME, "severity": "ERROR", "textPayload": line},
        lambda line: otlp({"body": {"stringValue": line}}),
    ],
)
def test_output_is_read_through_its_envelope(wrap):
    text = lines(*map(wrap, OUTPUT))
    assert rows(text, "line", "end_line", "level", "timestamp", "root_cause") == [
        (1, 1, "info", MOMENT, None),
        (2, 6, "error", MOMENT, TITLE),
    ]


def test_the_units_of_a_journal_are_folded_apart():
    other = journal("GET is a method", SYSLOG_IDENTIFIER="cron", _PID="9")
    native = journal("the disk is gone", SYSLOG_IDENTIFIER="store", PRIORITY="3", _TRANSPORT="syslog")
    text = lines(*(each for line in OUTPUT for each in (journal(line), other)), native)
    assert sorted(titles(scanned(text))) == [TITLE, "the disk is gone"]


def test_a_message_that_journalctl_left_out_is_no_pass():
    result = scanned(lines(journal(OUTPUT[0]), journal(None)))
    assert (result["status"], "--all" in result["reasons"][0]) == ("inconclusive", True)


def test_an_otlp_batch_that_was_cut_off_is_no_pass():
    batch = json.dumps(otlp({"severityNumber": 9, "body": {"stringValue": "up"}}))
    assert scanned(lines(batch, batch[:-9]))["status"] == "inconclusive"


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (f"[ERROR] Declined: no card\rTraceback (most recent call last):\r{FRAMES}", "Declined: no card"),
        (
            (
                f'{TIME}\tundefined\tERROR\tUncaught Exception \t{{"errorType":"TypeError","errorMessage":"no",'
                '"stack":["TypeError: no","    at f (/var/task/index.js:3:9)"]}'
            ),
            "TypeError: no",
        ),
        (json.dumps({"body": "no disk", "severity_text": "ERROR", "timestamp": TIME}, indent=4), "no disk"),
        ('{"level":"info","msg":"up"}{"level":"error","msg":"no disk"}', "no disk"),
        (f'{{"time":"{TIME}","level":"error","disk":0}}', '{"disk":0}'),
    ],
)
def test_a_title_holds_nothing_of_the_envelope(text, title):
    assert titles(scanned(text)) == [title]


def test_each_otlp_record_has_its_own_level():
    batch = otlp(*({"severityNumber": n, "body": {"stringValue": f"at {n}"}} for n in (5, 9, 13, 20, 21)))
    levels = ("debug", "info", "warning", "error", "critical")
    assert rows(lines("", batch), "line", "service", "level") == [(2, "shop", level) for level in levels]


RECORDS = [{"time": TIME, "level": level, "msg": level, "tags": [{"a": 1}]} for level in ("info", "error")]


@pytest.mark.parametrize("block_bytes", [7, 2**20])
@pytest.mark.parametrize(
    ("text", "line"),
    [
        (json.dumps(RECORDS), 1),
        (json.dumps({"entries": RECORDS}, indent=2), 1),
        (json.dumps(RECORDS, indent=2), 12),
        (json.dumps(RECORDS, indent=2)[:-30], 12),
        ("Saved by the job\n" + json.dumps(RECORDS, indent=2).replace("\n", "\r\n"), 13),
        ("\n".join(json.dumps(each, indent=2) for each in RECORDS), 11),
        ("[" + ",\n".join(map(json.dumps, RECORDS)) + "]", 2),
    ],
)
def test_records_are_found_in_any_json_document(text, line, block_bytes):
    with patch("lbs.ingest.files.BLOCK_BYTES", block_bytes):
        assert rows(text, "line", "level", "message")[-1] == (line, "error", "error")


def cri(stream, text, is_piece):
    return f"{TIME} {stream} {'P' if is_piece else 'F'} {text}"


def docker(stream, text, is_piece):
    entry = {"log": text + "\n" * (not is_piece), "stream": stream, "time": TIME}
    return json.dumps(entry, separators=(",", ":"))


def journal_piece(stream, text, is_piece):
    return journal(text, _STREAM_ID=stream, **{"_LINE_BREAK": "line-max"} if is_piece else {})


def split_log(wrap):
    long = json.dumps({"level": "error", "body": 'a "b" ' * 5000, "msg": "no", "exception": TRACEBACK})
    pieces = [long[start : start + 16384] for start in range(0, len(long), 16384)]
    entries = [wrap("stdout", piece, piece is not pieces[-1]) for piece in pieces]
    return lines(*(each for entry in entries for each in (entry, wrap("stderr", OUTPUT[0], False))))


@pytest.mark.parametrize("block_bytes", [9000, 2**20])
@pytest.mark.parametrize("wrap", [cri, docker, journal_piece])
def test_a_split_line_is_joined(wrap, block_bytes):
    with patch("lbs.ingest.files.BLOCK_BYTES", block_bytes):
        found = rows(split_log(wrap), "line", "end_line", "root_cause")
    assert found == [(1, 5, TITLE), (2, 2, None), (4, 4, None), (6, 6, None)]


@pytest.mark.parametrize("text", [split_log(cri), split_log(docker), json.dumps(RECORDS, indent=2)], ids=len)
def test_following_gives_what_a_scan_gives(text):
    write("app.log", "")
    workspace = Workspace.open(None)
    with resolve(workspace, ScanOptions(logs={"backend": ["app.log"]})) as plan:
        watch = Watch(workspace, plan, from_start=True)
        for line in text.splitlines():
            with open("app.log", "a") as file:
                file.write(line + "\n")
            watch.poll()
        followed = [incident.title for incident in watch.finish()[1].incidents]
    assert followed == titles(guard(backend="app.log")) != []


def test_a_line_whose_last_piece_is_missing_is_still_judged():
    cut = json.dumps({"time": TIME, "level": "error", "msg": "the disk is gone", "body": "a b"})[:-3]
    assert titles(scanned(lines(cri("stdout", cut, True)))) == ["the disk is gone"]


ACCESS = {
    "nginx": '{"time_local":"01/Mar/2026:10:00:01 +0000","request":"GET /a HTTP/1.1","status":"CODE","ua":"\\x22"}',
    "caddy": f'{{"level":"info","ts":{SECONDS}.0,"msg":"handled request","request":{{"method":"GET","uri":"/a"}},"status":CODE}}',
    "traefik": f'{{"DownstreamStatus":CODE,"RequestMethod":"GET","RequestPath":"/a","level":"info","msg":"","time":"{TIME}"}}',
    "envoy": f'{{"start_time":"{TIME}","method":"GET","path":"/a","response_code":CODE,"response_flags":"-"}}',
    "ecs": f'{{"@timestamp":"{TIME}","http":{{"request":{{"method":"GET"}},"response":{{"status_code":CODE}}}},"url":{{"path":"/a"}}}}',
    "google": f'{{"timestamp":"{TIME}","httpRequest":{{"requestMethod":"GET","requestUrl":"/a","status":CODE}}}}',
    "pino": f'{{"level":30,"time":{SECONDS}000,"req":{{"method":"GET","url":"/a"}},"res":{{"statusCode":CODE}},"msg":"done"}}',
    "heroku": f'{TIME} heroku[router]: at=info method=GET path="/a" dyno=web.1 status=CODE bytes=2',
}


@pytest.mark.parametrize("name", ACCESS)
def test_an_access_log_gives_its_request(name):
    good, bad = (ACCESS[name].replace("CODE", code) for code in ("200", "502"))
    assert scanned(lines(good))["status"] == "pass"
    [title] = titles(scanned(lines(good, bad)))
    assert "502" in title and "/a" in title and "{" not in title
    assert rows(lines(bad), "timestamp", "http_method", "url", "http_status") == [(MOMENT, "GET", "/a", 502)]


def test_levels_that_are_numbers():
    pino = [{"level": level, "time": SECONDS * 1000, "msg": "a"} for level in (30, 40, 50)]
    others = [{"level": level, "time": TIME, "msg": "a"} for level in (20, 30, 40, 6, 4, 3, 200, 300, 400)]
    assert rows(lines(*pino, *others), "level") == [("info",), ("warning",), ("error",)] * 4


REQUEST = "8f5c0a52-1111-4222-8333-444455556666"
REPORT = f"REPORT RequestId: {REQUEST}\tDuration: 3000.00 ms\tBilled Duration: 3000 ms\tMemory Size: 128 MB"


@pytest.mark.parametrize(
    ("ending", "count"),
    [
        ([REPORT], 0),
        ([f"{REPORT}\tStatus: timeout"], 1),
        ([f"{TIME} {REQUEST} Task timed out after 3.00 seconds", f"{REPORT}\tStatus: timeout"], 1),
        ([f"RequestId: {REQUEST} Error: Runtime exited with error: signal: killed", "Runtime.ExitError"], 1),
        ([{"time": TIME, "type": "platform.report", "record": {"status": "success"}}], 0),
        (
            [
                {"time": TIME, "type": kind, "record": {"requestId": REQUEST, "status": "timeout"}}
                for kind in ("platform.runtimeDone", "platform.report")
            ],
            1,
        ),
    ],
)
def test_how_a_lambda_call_ends(ending, count):
    start = [f"START RequestId: {REQUEST} Version: $LATEST", f"[INFO]\t{TIME}\t{REQUEST}\tworking"]
    result = scanned(lines(*start, *ending))
    assert (result["status"], len(result["incidents"])) == ("fail" if count else "pass", count)


def test_no_secret_leaves_an_envelope(lbs):
    keys = [f"sk-{invented(40, seed)}" for seed in "abcde"]
    text = lines(
        journal(list(f"ERROR:app:\x1b[31mbad key {keys[0]}".encode())),
        journal("ERROR:app:no", _CMDLINE=f"shop --api-key {keys[1]}"),
        otlp({"severityNumber": 17, "attributes": attributes({"password": keys[2][3:]})}),
        cri("stdout", f"ERROR:app:bad key {keys[3][:25]}", True),
        cri("stdout", f"{keys[3][25:]} was refused", False),
    )
    outputs = json.dumps(scanned(text)) + str(read_logs(backend="backend.log").to_pylist())
    lbs("log", "redact", "backend.log", "--output", "clean.log")
    outputs += Path("clean.log").read_text()
    for key in keys:
        assert key[5:25] not in outputs and key[25:] not in outputs
        assert str(list(key[5:25].encode()))[1:-1] not in outputs

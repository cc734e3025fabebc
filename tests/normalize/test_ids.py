"""Each layout is a file of its own, and one scan reads them all."""

import json

import polars as pl
from support.logs import TRACEBACK, invented, write

from lbs import read_logs
from lbs.frames import comparable
from lbs.normalize.ids import with_ids
from lbs.rules.loader import load_rules

UUID, OTHER = "8f5c0a52-1111-4222-8333-444455556666", "1bf95132-cb9b-4823-99d4-13582e3cbd3d"
HEX, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
PARENT = f"00-{HEX}-{SPAN}-01"
STAMP = "2026-03-01 10:00:00,100"
ACCESS = '127.0.0.1 - - [01/Mar/2026:10:00:00 +0000] "GET /a HTTP/1.1" 500 2 "-"'
OPENAI = "Error code: 500 - {'error': {'message': 'down'}, 'request_id': 'req_011CabC'}"
NOTHING = (None, None)

FIELDS = [
    *(
        ({name: "r-1"}, ("r-1", None))
        for name in (
            *("request_id", "requestId", "req_id", "reqId", "req.id", "x_request_id", "x-request-id"),
            *("http_x_request_id", "correlation_id", "http.request.id", "aws_request_id", "AWSRequestId"),
            "function_request_id",
        )
    ),
    *(({name: HEX}, (None, HEX)) for name in ("trace_id", "traceId", "trace.id", "otelTraceID")),
    *(({"request_id": each}, NOTHING) for each in ("-", "none", "None", None, "", "unknown", "N/A", 0, "0")),
    ({"request_id": "00000000-0000-0000-0000-000000000000", "trace_id": "0" * 32}, NOTHING),
    ({"request_id": "none", "correlation_id": "r-1"}, ("r-1", None)),
    ({"req": {"method": "GET", "id": 17}, "dd": {"trace_id": 123}}, ("17", "123")),
    ({"http": {"request": {"id": "r-1"}}, "trace": {"id": HEX}}, ("r-1", HEX)),
    ({"request": {"headers": {"X-Request-Id": ["r-1"], "Traceparent": [PARENT]}}}, ("r-1", HEX)),
    ({"context": {"request_id": "r-2"}, "request_id": "r-1"}, ("r-1", None)),
    ({"response": {"a": {"b": "}"}, "request_id": "r-2"}, "extra": {"request_id": "r-1"}}, ("r-1", None)),
    ({"ResponseMetadata": {"RequestId": "r-2"}, "items": [{"request_id": "r-3"}]}, NOTHING),
    (
        {"detail": '{"request_id":"r-2"}', "url": "/a?request_id=r-2", "user_id": UUID, "span_id": SPAN},
        NOTHING,
    ),
    ({"error": OPENAI}, NOTHING),
    ({"msg": OPENAI, "request_id": "r-1"}, ("r-1", None)),
    ({"request_id": "sk-" + invented(40)}, NOTHING),
]
MESSAGES = [
    ("failed request_id=r-1, user_id=7", ("r-1", None)),
    ("failed rid='r-1'", ("r-1", None)),
    ("failed X-Request-ID: 0HN7:00000001.", ("0HN7:00000001", None)),
    ('failed {"request_id": "r-1"}', ("r-1", None)),
    (f"[req-{UUID}] failed", (f"req-{UUID}", None)),
    (f"sent traceparent={PARENT}", (None, HEX)),
    (f"{OPENAI} request_id=r-1", ("r-1", None)),
    ("failed error='no request_id=r-2 here' request_id=r-1", ("r-1", None)),
    ("failed: KeyError: 'a' [request_id=r-1]", ("r-1", None)),
    *(
        (each, NOTHING)
        for each in (
            f"failed: {OPENAI}",
            'provider said: {"code": 1, "request_id": "r-2"}',
            "failed: ApiError(status=500, request_id='r-2')",
            "dashscope.ApiError: throttled, request_id: r-2",
            "denied (Service: S3; Status Code: 403; Request ID: 7C1E)",
            "S3: GetObject, StatusCode: 403, RequestID: 7C1E, HostID: a",
            f"order {UUID} and [{HEX}] failed",
            f"fetching /a/{UUID}?request_id=r-2&rid=3&trace_id={HEX}",
            "slow: SELECT 1 FROM a WHERE request_id=7",
            "request_id=None trace_id=0 rid=-",
            "bad request_id: missing",
            "user message: my request_id=r-2",
            f"request_id=sk-{invented(40)}",
            "failed\n" + TRACEBACK.replace("cart[key]", "pay(request_id=17)").rstrip(),
        )
    ),
]
LINES = [
    *((f"ERROR {STAMP} [{id}] shop.views failed", (id, None)) for id in (HEX, UUID, "773fa6885")),
    (f"ERROR    [{STAMP}] [{HEX}] shop.views: failed", (HEX, None)),
    (f"{STAMP} ERROR shop.views [{HEX}] failed", (HEX, None)),
    (f"{STAMP} | ERROR | {UUID} | failed", (UUID, None)),
    (f"ERROR:    [{HEX}] failed", (HEX, None)),
    (f"{STAMP} 7 ERROR nova.api [None req-{UUID} a b] failed", (f"req-{UUID}", None)),
    (f"[ERROR]\t2026-03-01T10:00:00.000Z\t{UUID}\t{OPENAI}", (UUID, None)),
    (f"START RequestId: {UUID} Version: $LATEST", (UUID, None)),
    (f"2026-03-01T10:00:00.000Z {UUID} Task timed out after 3.00 seconds", (UUID, None)),
    (f"{STAMP} ERROR [shop] [a.py:7] [trace_id={HEX} span_id={SPAN} trace_sampled=True] - no", (None, HEX)),
    ("time=2026-03-01T10:00:00Z level=error msg=no request_id=r-1 dd.trace_id=17", ("r-1", "17")),
    (f"ERROR:shop:[{HEX}] failed", (HEX, None)),
    (f'{ACCESS} "curl/8" {HEX}', (HEX, None)),
    (f'{ACCESS} "curl/8" "{UUID}" 0.003', (UUID, None)),
    (f'{ACCESS} "curl/8" "-" "{PARENT}"', (None, HEX)),
    *(
        (each, NOTHING)
        for each in (
            f'{ACCESS} "shop/1 {UUID}"',
            ACCESS.replace("/a", f"/a/{UUID}"),
            *(f"{STAMP} ERROR [{each}] failed" for each in ("140234567890123", "7f3a2c1b4700", "none", "-")),
            *(f"{STAMP} ERROR [{each}{UUID}] failed" for each in ("user ", "user_id=", "order: ", "Job ")),
            f"{STAMP} ERROR [span_id={SPAN}] failed",
            f"[{STAMP}: ERROR/ForkPoolWorker-1] shop.mail[{UUID}]: failed",
            "\n".join(f"10:00:00 Worker {HEX}: {word} it" for word in ("start", "take", "do", "end", "go")),
        )
    ),
]
TASKS = [
    f"[{STAMP}: ERROR/ForkPoolWorker-1] Task shop.mail[{UUID}] raised unexpected: KeyError('{OTHER}')",
    f"[{STAMP}: ERROR/ForkPoolWorker-1] shop.mail[{UUID}]: failed",
    f"[{STAMP}: ERROR/MainProcess] Hard time limit (3s) exceeded for shop.mail[{UUID}]",
    f"10:00:00 Worker {HEX}: default: shop.mail('{OTHER}') ({UUID})",
    f"10:00:00 Worker {HEX}: job {UUID}: exception raised while executing (shop.mail)",
    f"10:00:00 [Job {UUID}]: exception raised while executing (shop.mail)",
    f"[{STAMP}] [PID 7] [Thread-4] [dramatiq.middleware.retries.Retries] [WARNING] Retries exceeded for message '{UUID}'.",
    f"[{STAMP}] ERROR:huey:Worker-1:Unhandled exception in task {UUID}.",
    f"10:00:00:   0.01s ! {UUID}:mail failed, KeyError: 1",
    json.dumps({"level": "error", "event": "failed", "parent_task_id": OTHER, "task_id": UUID}),
]


def test_ids_in_fields_messages_and_headers():
    cases = {
        "fields": [(json.dumps({"level": "error", "msg": "no"} | each), ids) for each, ids in FIELDS],
        "messages": [(f"INFO:shop:{each}", ids) for each, ids in MESSAGES],
    } | {f"line-{number}": [case] for number, case in enumerate(LINES)}
    paths = [write(f"{name}.log", "".join(f"{line}\n" for line, _ in each)) for name, each in cases.items()]
    records = pl.DataFrame(read_logs(backend=paths))
    wrong = []
    for name, each in cases.items():
        found = records.filter(pl.col("path").str.ends_with(f"{name}.log")).select("request_id", "trace_id")
        rows = found.head(len(each)).rows()
        wrong += [(line, ids) for (line, wanted), ids in zip(each, rows, strict=True) if ids != wanted]
    assert wrong == []


def test_each_queues_task_id():
    """`task_id` is in no public table, so this calls the stage itself."""
    lines = pl.DataFrame({"text": TASKS}).with_columns(
        pl.lit(None, pl.String).alias(name) for name in ("header", "fields", "format", "http_status")
    )
    is_json = pl.col("text").str.starts_with("{")
    lines = lines.with_columns(fields=pl.when(is_json).then("text"), chat=False, source=pl.lit("backend"))
    assert with_ids(lines, load_rules())["task_id"].to_list() == [UUID] * len(TASKS)


def test_a_projects_own_marker_comes_first():
    marker = {
        "id": "ticket",
        "role": "request-id",
        "pattern": r"ticket (?P<text>T\d+)",
        "examples": ["ticket T1"],
    }
    rules = write("rules.yaml", json.dumps({"format_version": "1", "markers": [marker]}))
    log = write("a.log", "INFO:shop:ticket T7 rid=r-1\nINFO:shop:rid=r-2\n")
    assert read_logs(backend=log, rules=[rules])["request_id"].to_pylist() == ["T7", "r-2"]


def test_spellings_of_one_id_compare_equal():
    ids = pl.Series("id", [UUID, UUID.upper(), UUID.replace("-", ""), f"0x{HEX}", "aB-1", "1-2", None])
    plain = UUID.replace("-", "")
    assert pl.select(comparable(pl.lit(ids))).to_series().to_list() == [
        *[plain] * 3,
        HEX,
        "aB-1",
        "1-2",
        None,
    ]

import json

import pytest
from support.logs import failing, guard, scanned, write

from lbs import read_logs

URL = "http://127.0.0.1:8000/api/chat"


def scanned_har(response, **entry):
    entry = {"startedDateTime": "2026-03-01T10:00:00.000Z", "time": -1, "response": response} | entry
    entry.setdefault("request", {"method": "GET", "url": URL})
    return guard(network=write("page.har", json.dumps({"log": {"entries": [entry]}})))


@pytest.mark.parametrize(
    ("response", "status"),
    [
        ({"status": 200, "content": {"text": "a\ud83d \\ud83d \U0001f600"}, "_error": None}, "pass"),
        ({"status": "500"}, "fail"),
        ({"status": 200, "_failureText": "net::ERR_INCOMPLETE_CHUNKED_ENCODING"}, "fail"),
        ({"status": 200, "_failureText": "NS_ERROR_NET_PARTIAL_TRANSFER"}, "fail"),
        ({"status": 204, "_error": "net::ERR_ABORTED"}, "pass"),
        ({"status": 0, "_error": "net::ERR_CONNECTION_REFUSED"}, "fail"),
        ({"status": -1, "_failureText": "Could not connect to the server."}, "fail"),
        ({"status": -1, "_failureText": "Load request cancelled"}, "pass"),
        ({"status": 0, "statusText": ""}, "warning"),
        (None, "warning"),
    ],
)
def test_each_browsers_failed_request(response, status):
    assert scanned_har(response)["status"] == status


@pytest.mark.parametrize(
    ("frame", "count"),
    [
        ({"data": '{"type": "reply", "text": "an error"}'}, 0),
        ({"data": '{"type": "error"}', "type": "send"}, 0),
        ({"data": '{"type": "error", "message": "the model is down"}'}, 1),
        ({"data": '42["error", {"message": "the model is down"}]'}, 1),
        ({"data": "Invalid frame header", "type": "error", "opcode": -1}, 1),
    ],
)
def test_a_websocket_frame_that_reports_an_error(frame, count):
    frames = [{"type": "receive", "time": 1772359201.5, "opcode": 1} | frame]
    request = {"method": "GET", "url": "ws://127.0.0.1:8000/ws"}
    result = scanned_har({"status": 101}, request=request, _webSocketMessages=frames)
    assert [incident["samples"][0]["line"] for incident in failing(result)] == [1] * count


@pytest.mark.parametrize(
    ("failure", "console"),
    [
        ("net::ERR_CONNECTION_REFUSED", "Failed to load resource: net::ERR_CONNECTION_REFUSED"),
        ("Could not connect to the server.", "Failed to load resource: Could not connect to the server."),
        ("The network connection was lost.", f"Fetch API cannot load {URL} due to access control checks."),
        (
            "NS_ERROR_CONNECTION_REFUSED",
            (
                '[JavaScript Error: "Cross-Origin Request Blocked: The Same Origin Policy disallows reading the '
                f'remote resource at {URL}. (Reason: CORS request did not succeed). Status code: (null)."]'
            ),
        ),
    ],
)
def test_a_failed_request_and_the_consoles_words_for_it_are_one_incident(failure, console):
    stamp = "[2026-03-01T10:00:00.000Z]"
    result = scanned(
        network=f"{stamp} [requestfailed] GET {URL} {failure}", console=f"{stamp} [error] {console}"
    )
    assert [incident["count"] for incident in failing(result)] == [1]


def test_only_the_headers_with_ids_are_read_and_they_change_no_fingerprint():
    trace = "4bf92f3577b34da6a3ce929d0e0e4736"

    def entry(second, status, sent, received):
        sent, received = ([{"name": k, "value": v} for k, v in each.items()] for each in (sent, received))
        return {
            "startedDateTime": f"2026-03-01T10:00:{second}.000Z",
            "request": {"method": "GET", "url": URL, "headers": sent},
            "response": {"status": status, "headers": received},
        }

    entries = [
        entry(10, 500, {}, {}),
        entry(20, 500, {"X-Request-ID": "r-0", "X-User": "private"}, {"x-request-id": "r-1, r-1"}),
        entry(30, 200, {"traceparent": f"00-{trace}-00f067aa0ba902b7-01"}, {"ETag": "private"}),
        entry(40, 200, {"X-Correlation-ID": "r-2"}, {"X-Request-ID": "-", "Request-Id": None}),
    ]
    har = write("page.har", json.dumps({"log": {"entries": entries}}))
    records = read_logs(network=har).to_pylist()
    assert [(each["line"], each["request_id"], each["trace_id"]) for each in records] == [
        (1, None, None),
        (2, "r-1", None),
        (3, None, trace),
        (4, "r-2", None),
    ]
    assert "private" not in str(records)
    assert (records[1]["message"], records[1]["fields"]) == (records[0]["message"], None)
    assert [incident["count"] for incident in failing(guard(network=har))] == [2]

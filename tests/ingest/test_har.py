import json

import pytest
from support.logs import failing, guard, scanned, write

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

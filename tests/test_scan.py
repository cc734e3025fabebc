import hashlib
import json
from pathlib import Path

import pytest
from lbs.cli.main import app
from lbs.rules.loader import load
from typer.testing import CliRunner

HEAD = "[03-01 10:00:00.000] app.py (1) - [INFO] : "
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\nKeyError: 1\n'


@pytest.fixture
def scan(tmp_path):
    def run(text, encoding="utf-8", args=()):
        path = tmp_path / "backend.log"
        if text is not None:
            path.write_bytes(text.encode(encoding))
        result = CliRunner().invoke(app, ["log", "scan", "--json", "--backend-log", str(path), *args])
        return json.loads(result.stdout)

    return run


@pytest.mark.parametrize("rule", load("formats"), ids=lambda rule: rule["id"])
def test_clean_line_passes(scan, rule):
    assert scan(rule["example"])["status"] == "pass"


@pytest.mark.parametrize("rule", load("detections"), ids=lambda rule: rule["kind"])
def test_detection_example(scan, rule):
    kinds = [finding["kind"] for finding in scan(HEAD + rule["example"])["findings"]]
    assert kinds == ([] if rule["kind"] == "chat" else [rule["kind"]])


@pytest.mark.parametrize("rule", load("secrets"), ids=lambda rule: rule["id"])
def test_secret_fails_and_is_not_printed(scan, rule):
    fill = hashlib.sha256(b"invented").hexdigest()[:24]
    result = scan(HEAD + rule["example"].replace("FILL", fill))
    assert result["status"] == "fail"
    assert fill not in json.dumps(result)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_traceback_after_chat_is_found(scan, encoding):
    text = f"{HEAD}Processing request from p (0): hi\n{TRACEBACK}".replace("\n", "\r\n")
    assert [(f["kind"], f["line"]) for f in scan(text, encoding)["findings"]] == [("python_traceback", 2)]


@pytest.mark.parametrize(
    ("text", "status"),
    [(None, "fail"), ("", "inconclusive"), ("\0\1", "inconclusive"), ("hi", "inconclusive")],
)
def test_unread_log_never_passes(scan, text, status):
    assert scan(text)["status"] == status


def test_real_chained_traceback_is_one_finding(scan):
    text = (Path(__file__).parents[1] / "data/fixtures/provider-401.log").read_text("utf-8")
    assert [f["kind"] for f in scan(text)["findings"]].count("python_traceback") == 1


def test_real_provider_failure_is_one_incident_and_can_be_declared(scan):
    text = (Path(__file__).parents[1] / "data/fixtures/provider-401.log").read_text("utf-8")
    assert [i["count"] for i in scan(text)["incidents"] if i["severity"] == "fail"] == [1]
    assert scan(text, args=["--expected-failure", "incorrect api key"])["status"] == "warning"


@pytest.mark.parametrize(
    ("since", "zone", "status"),
    [
        ("2026-03-01T09:30:00Z", "UTC", "fail"),
        ("2026-03-01T10:30:00Z", "UTC", "pass"),
        ("2026-03-01T09:30:00Z", "Asia/Shanghai", "inconclusive"),
        ("10m", "UTC", "inconclusive"),
        ("10分钟前", "UTC", "inconclusive"),
        ("10", "UTC", "fail"),
    ],
)
def test_window(scan, since, zone, status):
    text = f"2026-03-01 10:00:00,5 ERROR boom\n{TRACEBACK}2026-03-01 11:00:00 INFO fine"
    assert scan(text, args=["--since", since, "--tz", zone])["status"] == status


@pytest.mark.parametrize(("codes", "status"), [((429, 200), "warning"), ((200, 429), "fail")])
@pytest.mark.parametrize("prefix", ["", "bot-1  | "])
def test_only_a_later_success_recovers(scan, codes, status, prefix):
    lines = [f'{prefix}{HEAD}HTTP Request: POST /v1 "HTTP/1.1 {code}"' for code in codes]
    assert scan("\n".join(lines))["status"] == status


def test_warning_does_not_cover_another_traceback(scan):
    line = HEAD.replace("INFO", "WARNING") + "Failed to post telemetry\n"
    assert scan(line + TRACEBACK)["status"] == "fail"


@pytest.mark.parametrize(("port", "status"), [(5300, "fail"), (9000, "warning")])
def test_only_the_backends_refusal_fails(scan, tmp_path, port, status):
    network = tmp_path / "network.log"
    network.write_text(
        f"[2026-03-01T10:00:00Z] [requestfailed] GET http://localhost:{port}/a net::ERR_CONNECTION_REFUSED"
    )
    backend = HEAD + load("origins")[0]["example"]
    assert scan(backend, args=["--network-log", str(network)])["status"] == status


def test_harmless_traceback_does_not_absorb_a_500(scan):
    telemetry = 'Failed to post telemetry\n  File "telemetry.py", line 1, in send\nConnectError: refused\n'
    text = HEAD.replace("INFO", "WARNING") + telemetry + HEAD + "GET /a 1.1 500 1 2"
    assert scan(text)["status"] == "fail"

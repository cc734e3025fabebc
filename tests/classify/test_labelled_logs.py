import base64
import json
import os
import re
from datetime import datetime

import pytest
from support.logs import events, guard, invented, kinds, write
from support.paths import FIXTURES

SOURCES = {
    "frontend.log": "frontend",
    "console.log": "console",
    "network.log": "network",
    "page.har": "network",
}
SECRETS = {
    "openai": "sk-" + invented(48),
    "hex32": invented(35).lower()[3:],
    "password": "q7-" + invented(14),
    "jwt": ".".join([base64.b64encode(b'{"alg": "HS256"}').decode().rstrip("=")] * 2 + [invented(43)]),
    "telegram": "7123456789:AA" + invented(33),
    "github": "ghp_" + invented(36),
    "aws": "AKIA" + invented(16).upper(),
}


@pytest.mark.parametrize("label", sorted(FIXTURES.glob("*/*/expect.json")), ids=lambda path: path.parent.name)
def test_scan_agrees_with_the_label(label):
    expected, options = json.loads(label.read_text("utf-8")), {}
    for name in expected.get("logs") or [
        path.name for path in sorted(label.parent.iterdir()) if path != label
    ]:
        text = (label.parent / name).read_bytes()
        path = write(name, re.sub(rb"\{\{SECRET:(\w+)\}\}", lambda m: SECRETS[m[1].decode()].encode(), text))
        if "finished_at" in expected:
            os.utime(path, (datetime.fromisoformat(expected["finished_at"]).timestamp(),) * 2)
        options.setdefault(SOURCES.get(name, "backend"), []).append(path)
    arguments = expected.get("args", [])
    for flag, value in zip(arguments[::2], arguments[1::2], strict=True):
        options[flag[2:].replace("-", "_").replace("_failure", "_failures")] = value

    result = guard(**options)

    assert result["status"] in (
        [expected["status"]] if isinstance(expected["status"], str) else expected["status"]
    )
    assert events(result) == expected.get("incidents", events(result))
    types = {(each["exception_type"] or "").rpartition(".")[2] for each in result["incidents"]}
    assert types >= set(expected.get("exception_types", []))
    assert kinds(result) >= set(expected.get("kinds", []))
    assert {each["id"] for each in result["troubleshooting"]} >= set(expected.get("troubleshooting", []))
    assert not [secret for secret in SECRETS.values() if secret[-12:] in json.dumps(result)]

"""Small logs for tests, and a scan of them through the public API."""

import hashlib
import json
from pathlib import Path

from lbs import scan

TRACEBACK = "Traceback (most recent call last):\n  File \"/app/shop.py\", line 7, in pay\n    cart[key]\nKeyError: 'basket'\n"


def entry(text, level="INFO", stamp="03-01 10:00:00.000"):
    return f"[{stamp}] shop.py (7) - [{level}] : {text}\n"


def invented(length=32, seed="key"):
    """Looks like a key, and is in no file."""
    digest = hashlib.sha512(seed.encode()).hexdigest()
    return ("Zq7" + "".join(c.upper() if i % 3 else c for i, c in enumerate(digest)))[:length]


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def scanned(backend=None, *, frontend=None, console=None, network=None, **options):
    texts = {"backend": backend, "frontend": frontend, "console": console, "network": network}
    paths = {source: write(f"{source}.log", text) for source, text in texts.items() if text is not None}
    return guard(**paths, **options)


def guard(**options):
    return json.loads(scan(**options).to_json())


def failing(result):
    return [incident for incident in result["incidents"] if incident["severity"] in ("fail", "env_issue")]


def events(result):
    return sum(incident["count"] for incident in failing(result))


def kinds(result):
    return {finding["kind"] for finding in result["findings"]}

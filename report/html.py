"""Draws a page as one HTML file that needs no network. `templates/blocks.html` has a macro for each block."""

import hashlib
from base64 import b64encode
from pathlib import Path

from lbs.report.document import Page
from lbs.report.templating import fill

_TEMPLATES = Path(__file__).parent / "templates"


def render(page: Page) -> str:
    style, script = ((_TEMPLATES / name).read_text("utf-8") for name in ("page.css", "page.js"))
    script_hash = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    values = {"page": page, "style": style, "script": script, "script_hash": script_hash}
    return fill(_TEMPLATES / "page.html", values)

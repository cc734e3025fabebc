"""A result, a trend or a batch as one HTML file that needs no network."""

import hashlib
import os
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from lbs.history_results import Trend
from lbs.report import outline as say
from lbs.report import past
from lbs.report.escape import line, visible
from lbs.report.tables import Section
from lbs.report.timeline import timeline
from lbs.results import Report, ScanReport

MAX_INCIDENTS = 100
MAX_SCREENSHOT_BYTES = 8 * 2**20
_IMAGE_TYPES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg"}


def render(result: ScanReport | Report, folder: Path) -> str:
    page = say.outline(result)
    incidents = page.guard.incidents[:MAX_INCIDENTS]
    has_leak = any("secret_leak" in each.kinds for each in page.guard.incidents)
    screenshot, screenshot_note = (None, []) if has_leak else _screenshot(page.report)
    return _fill(
        "run.html",
        page=page,
        guard=page.guard,
        incidents=incidents,
        timeline=timeline(page.guard, incidents),
        screenshot=screenshot,
        screenshot_link=_screenshot_link(page.report, folder) if has_leak else None,
        left_out=say.left_out(page.guard, MAX_INCIDENTS) + screenshot_note,
    )


def render_trend(trend: Trend) -> str:
    return _fill("trend.html", trend=trend)


def render_tables(page: Sequence[Section]) -> str:
    return _fill("tables.html", sections=page)


def _fill(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("lbs.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: visible(value) if type(value) is str else "" if value is None else value,
    )
    environment.filters["line"] = line
    style, script = (
        files("lbs.report").joinpath(f"templates/page.{kind}").read_text("utf-8") for kind in ("css", "js")
    )
    script_hash = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    shared = {"style": Markup(style), "script": Markup(script), "script_hash": script_hash}
    return environment.get_template(template).render(say=say, past=past, **shared, **values) + "\n"


def _screenshot_link(report: Report | None, folder: Path) -> str | None:
    path = Path(report.evidence_dir, "screenshot.png") if report and report.evidence_dir else None
    return (
        f"./{quote(Path(os.path.relpath(path, folder)).as_posix())}"
        if path and os.path.isfile(path)
        else None
    )


def _screenshot(report: Report | None) -> tuple[str | None, list[str]]:
    """The run's screenshot as a data URL, or why it is left out."""
    if not report or not report.evidence_dir:
        return None, []
    path = Path(report.evidence_dir, "screenshot.png")
    try:
        if not path.is_file():
            return None, []
        with path.open("rb") as file:
            data = file.read(MAX_SCREENSHOT_BYTES + 1)
    except OSError as error:
        return None, [f"{path} is left out: {error.strerror}."]
    kind = next((kind for magic, kind in _IMAGE_TYPES.items() if data.startswith(magic)), None)
    if not kind or len(data) > MAX_SCREENSHOT_BYTES:
        return None, [f"{path} is left out: it is no image of up to {MAX_SCREENSHOT_BYTES // 2**20} MiB."]
    return f"data:image/{kind};base64,{b64encode(data).decode()}", []

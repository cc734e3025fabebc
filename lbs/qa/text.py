"""Writes plans and results as Markdown, from the templates in `templates/`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

TEMPLATES = Path(__file__).parent / "templates"


def markdown(name: str, data: Mapping[str, Any]) -> str:
    from lbs.qa.readiness import what_is_missing
    from lbs.report.templating import fill

    return fill(TEMPLATES / f"{name}.md", {**data, "data": data}, lacks=what_is_missing)

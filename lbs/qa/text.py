"""Fills the templates in `templates/`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lbs.report import escape

TEMPLATES = Path(__file__).parent / "templates"
_WHOLE = 100_000


def markdown(name: str, data: Mapping[str, Any]) -> str:
    """Templates pass each value through `prose`, `code` or `fence`, so that it stays text."""
    import jinja2

    from lbs.qa.readiness import what_is_missing

    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters["prose"] = lambda text, limit=_WHOLE: escape.prose(text, limit)
    jinja.filters["code"] = lambda text: escape.code(text, _WHOLE)
    jinja.filters["fence"] = escape.fence
    jinja.filters["lacks"] = what_is_missing
    return jinja.get_template(f"{name}.md").render(data, data=data).rstrip() + "\n"

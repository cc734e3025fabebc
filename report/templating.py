"""The Jinja set-up for every template, whether it is HTML or Markdown."""

from collections.abc import Callable, Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lbs.report import escape
from lbs.report.document import label

_UNCUT = 100_000


def fill(template: Path, values: Mapping[str, object], **filters: Callable[..., object]) -> str:
    """HTML is escaped automatically. A Markdown template must pass each value to `prose`, `code` or `fence`."""
    is_html = template.suffix == ".html"
    environment = Environment(
        loader=FileSystemLoader(template.parent),
        autoescape=is_html,
        finalize=_visible if is_html else None,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        prose=lambda text, limit=_UNCUT: escape.prose(text, limit),
        code=lambda text: escape.code(text, _UNCUT),
        fence=escape.fence,
        line=escape.line,
        fold=escape.fold,
        counted=escape.counted,
        label=label,
        **filters,
    )
    return environment.get_template(template.name).render(values).rstrip() + "\n"


def _visible(value: object) -> object:
    # Markup is a subclass of str, and is escaped already.
    return escape.visible(value) if type(value) is str else "" if value is None else value

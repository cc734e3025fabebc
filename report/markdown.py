"""A result as Markdown: the verdict and why, then the incidents, then what was read."""

from collections.abc import Iterator, Sequence

from lbs.report import outline as say
from lbs.report.escape import code, fence, line, prose, table
from lbs.results import FAILING, Advice, Incident, Report, ScanReport

MAX_DETAILED = 10
MAX_LISTED = 40
MAX_ITEMS = 30
_LITERAL = ("Root cause", "Raised in", "Log", "Kind", "Fingerprint", "Evidence", "Run", "Environment")


def render(result: ScanReport | Report) -> str:
    return "\n\n".join(filter(None, _blocks(say.outline(result)))) + "\n"


def _blocks(page: say.Outline) -> Iterator[str]:
    guard = page.guard
    yield f"# {say.label(page.status)}: {prose(page.subject)}"
    yield _bullets([prose(reason, 600) for reason in page.reasons])
    yield f"{say.tally(guard)}."
    if guard.criteria:
        yield "## Criteria"
        yield _bullets(
            [f"**{say.label(c.status)}** {prose(c.name)}: {prose(c.evidence)}" for c in guard.criteria]
        )
    explained: set[str] = set()
    if guard.incidents:
        yield "## Incidents"
    for number, incident in enumerate(guard.incidents[:MAX_DETAILED], 1):
        advice = [each for each in say.advice_for(guard, incident)[:3] if each.id not in explained]
        explained.update(each.id for each in advice)
        yield from _incident(number, incident, advice)
    if listed := guard.incidents[MAX_DETAILED:MAX_LISTED]:
        yield "### Further incidents"
        yield table(
            ("No.", "Severity", "Count", "Incident", "Log"),
            (
                (number, _badge(each), each.count, line(each.title, 160), *map(say.place, each.samples[:1]))
                for number, each in enumerate(listed, MAX_DETAILED + 1)
            ),
        )
    yield from say.left_out(guard, MAX_LISTED)
    if others := [each for each in guard.troubleshooting if each.id not in explained]:
        yield "## Troubleshooting"
        for each in others[:5]:
            yield from _advice(each)
    if page.report:
        yield "## Run"
        yield _facts(say.run_facts(page.report))
    yield "## Logs"
    if guard.sources:
        yield table(say.SOURCE_HEADER, map(say.source_row, guard.sources[:MAX_ITEMS]))
    if len(guard.sources) > MAX_ITEMS:
        yield f"{say.counted(len(guard.sources) - MAX_ITEMS, 'more log')} left out here. --json lists them."
    yield _facts(say.scan_facts(guard))


def _incident(number: int, incident: Incident, advice: list[Advice]) -> Iterator[str]:
    yield f"### {number}. {_badge(incident)}: {prose(incident.title, 240)}"
    facts = say.incident_facts(incident)
    if repeated := [id for id in incident.troubleshooting if all(each.id != id for each in advice)]:
        facts.append(("Troubleshooting", ", ".join(repeated)))
    yield _facts(facts, brief=incident.severity not in FAILING)
    for each in advice:
        yield from _advice(each)
    if declared := say.declaration(incident):
        yield f"If the test provokes this, add {code(declared[0])} to the case, or pass {code(declared[1])}."
    if incident.allow_entry:
        yield "If this is harmless, add it to lbs.toml:"
        yield fence(incident.allow_entry, "toml")
    for sample in say.samples(incident)[:1]:
        yield fence(say.fold(sample.text, 24 if incident.severity in FAILING else 9))
        if sample.related:
            yield "Other records of this event:"
            yield _bullets(
                [f"{prose(e.source)} {code(say.place(e))}: {code(e.text, 200)}" for e in say.related(sample)],
                6,
            )


def _advice(advice: Advice) -> Iterator[str]:
    yield f"**Known problem** {code(advice.id)}: {prose(advice.title)}"
    yield _facts(say.advice_facts(advice))


def _badge(incident: Incident) -> str:
    state = say.novelty(incident)
    return say.label(incident.severity) + (f" ({state})" if state else "")


def _facts(facts: say.Facts, *, brief: bool = False) -> str:
    items = [f"{name}: {(code if name in _LITERAL else prose)(text, 600)}" for name, text in facts]
    return " · ".join(items) if brief else _bullets(items)


def _bullets(items: Sequence[str], limit: int = MAX_ITEMS) -> str:
    more = [f"{len(items) - limit:,} more left out here. --json lists them."] if len(items) > limit else []
    return "\n".join(f"- {item}" for item in [*items[:limit], *more])

"""A result as one screen of a terminal."""

from collections.abc import Iterator

from lbs.report import outline as say
from lbs.report.escape import line, visible
from lbs.results import FAILING, Incident, Report, ScanReport

MAX_INCIDENTS = 12
MAX_DETAILED = 5
_COLOURS = {"fail": "31", "pass": "32", "ignored_expected_issue": "36"}
_BOLD, _DIM, _PLAIN = "1", "2", ""

Row = list[tuple[str, str]]  # pieces of (style, text)


def render(result: ScanReport | Report, *, colour: bool, width: int) -> str:
    def paint(style: str, text: str) -> str:
        return f"\x1b[{style}m{visible(text)}\x1b[0m" if colour and style else visible(text)

    return "".join("".join(paint(*piece) for piece in row) + "\n" for row in _rows(result, max(width, 60)))


def _rows(result: ScanReport | Report, width: int) -> Iterator[Row]:
    page = say.outline(result)
    guard = page.guard
    yield [_status(page.status), (_BOLD, f"  {line(page.subject)}"), (_DIM, f"  {say.tally(guard)}")]
    yield from ([(_PLAIN, f"  {line(reason, 600)}")] for reason in page.reasons[:10])
    if len(page.reasons) > 10:
        yield [(_DIM, f"  {say.counted(len(page.reasons) - 10, 'more reason')} left out here.")]
    for each in guard.criteria:
        yield [(_PLAIN, "  "), _status(each.status), (_PLAIN, f" {line(f'{each.name}: {each.evidence}')}")]
    for number, incident in enumerate(guard.incidents[:MAX_INCIDENTS]):
        detailed = incident.severity in FAILING and number < MAX_DETAILED
        if (
            detailed
            or number == 0
            or (number <= MAX_DETAILED and guard.incidents[number - 1].severity in FAILING)
        ):
            yield []
        yield from _incident(guard, incident, detailed, width)
    yield []
    yield from ([(_PLAIN, note)] for note in say.left_out(guard, MAX_INCIDENTS))
    facts = (
        [fact for fact in say.run_facts(page.report) if fact[0] in ("Browser result", "Expected verdict")]
        if page.report
        else []
    )
    rows = map(say.source_row, guard.sources[:10])
    facts += [
        (source, ", ".join(filter(None, (path, read, levels)))) for source, path, read, levels, *_ in rows
    ]
    facts += [fact for fact in say.scan_facts(guard) if not fact[0].endswith(" errors")][:20]
    yield from ([(_DIM, f"{name}: {line(text)}")] for name, text in facts)
    yield [(_DIM, "The full report: --format markdown, or --output report.html")]


def _incident(guard: ScanReport, incident: Incident, detailed: bool, width: int) -> Iterator[Row]:
    count = f" ×{incident.count:,}" if incident.count > 1 else ""
    state = f" [{state}]" if (state := say.novelty(incident)) else ""
    title = line(incident.title, 240 if detailed else width - 12 - len(count + state))
    yield [
        _status(incident.severity),
        (_BOLD, f"{count}{state}"),
        (_BOLD if detailed else _PLAIN, f" {title}"),
    ]
    if not detailed:
        yield from ([(_DIM, f"  {line(say.place(sample))}")] for sample in incident.samples[:1])
        return
    facts = say.incident_facts(incident)
    for sample in say.samples(incident)[:1]:
        facts += [
            ("Also", line(f"{each.source}: {each.text}", width - 14)) for each in say.related(sample)[:3]
        ]
    for advice in say.advice_for(guard, incident)[:2]:
        facts += [("Known as", advice.id), *(("Fix", step) for step in advice.fix_steps[:4])]
    if declared := say.declaration(incident):
        facts.append(("If meant", f"{declared[0]} in the case, or {declared[1]}"))
    yield from ([(_DIM, f"  {name:<12}"), (_PLAIN, line(text))] for name, text in facts)
    for sample in say.samples(incident)[:1]:
        text = say.fold(sample.text, 6, width - 4)
        yield from ([(_DIM, "  │ "), (_PLAIN, each)] for each in text.split("\n"))
    if incident.allow_entry:
        yield [(_DIM, "  If this is harmless, add it to lbs.toml:")]
        yield from ([(_PLAIN, f"  {each}")] for each in incident.allow_entry.split("\n"))


def _status(status: str) -> tuple[str, str]:
    return f"1;{_COLOURS.get(status, '33')}", say.label(status)

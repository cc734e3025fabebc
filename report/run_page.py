"""Builds the page of one run: the verdict, what best explains it, the rest, then what was read."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from msgspec import structs

from lbs.report import differences, runner_tests, wording
from lbs.report.document import (
    Banner,
    Block,
    Card,
    Cards,
    Check,
    Checklist,
    Controls,
    Fact,
    Facts,
    Heading,
    Image,
    KnownProblem,
    Line,
    Link,
    Medium,
    Page,
    Paragraph,
    Record,
    Table,
    label,
)
from lbs.report.escape import line
from lbs.results import FAILING, Advice, Excerpt, Incident, Report, ScanReport, SourceSummary

MAX_CARDS: dict[Medium, int] = {"terminal": 12, "markdown": 10, "html": 100}
MAX_LOGS: dict[Medium, int] = {"terminal": 10, "markdown": 30, "html": 100}
MAX_LISTED = 40  # Markdown lists the incidents after the cards in a table, up to this number.
MAX_SCREENSHOT_BYTES = 8 * 2**20
_MORE_INCIDENTS = re.compile(r"And \d+ more of severity \w+\.")
_IMAGE_TYPES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg"}


def run_page(result: ScanReport | Report, medium: Medium, folder: Path = Path()) -> Page:
    """The `medium` decides how much the page holds. Links are relative to `folder`."""
    report, scan = wording.report_and_scan(result)
    banner = wording.banner(result)
    # All numbers of incidents on the page follow this order.
    scan = structs.replace(scan, incidents=wording.leading_order(scan.incidents))
    failing = any(each.severity in FAILING for each in scan.incidents)
    screenshot, omissions = _screenshot(report, folder) if report and medium == "html" else ([], [])
    incidents = list(_incidents(scan, medium))
    tests = list(runner_tests.section(scan, medium, MAX_CARDS[medium]))
    changes = list(differences.section(scan, medium))
    checks = [Check(each.status, each.name, each.evidence) for each in scan.criteria]
    criteria = [Checklist("Criteria", checks)] if checks else []
    blocks: list[Block] = [_without_titles(banner, scan) if failing else banner]
    if medium == "html":
        blocks += _controls(scan, failing)
    if not failing:
        blocks += [*changes, *criteria, *tests, *incidents]
    elif medium == "html":
        # The two views take turns in one place.
        blocks += [*incidents, *tests, *changes, *criteria]
    else:
        blocks += [*incidents, *changes, *criteria, *tests]
    if medium != "terminal":
        blocks += _other_advice(scan, medium)
    if medium == "html":
        from lbs.report.timeline import timeline

        blocks += timeline(scan, scan.incidents[: MAX_CARDS[medium]])
    blocks += [Paragraph(note, quiet=True) for note in omissions]
    blocks += screenshot
    blocks += _footer(report, scan) if medium == "terminal" else _run_and_logs(report, scan, medium)
    return Page(f"{label(banner.status)}: {line(banner.subject)}", blocks)


def _without_titles(banner: Banner, scan: ScanReport) -> Banner:
    """Drops the reasons that only name an incident, for a page on which the incidents come next."""
    titles = {each.title + f" ({each.count} times)" * (each.count > 1) for each in scan.incidents}
    reasons = [each for each in banner.reasons if each not in titles and not _MORE_INCIDENTS.fullmatch(each)]
    return structs.replace(banner, reasons=reasons)


def _controls(scan: ScanReport, failing: bool) -> list[Block]:
    if not (scan.incidents or scan.tests or scan.differences):
        return []
    views: list[Literal["incident", "test"]] = ["incident", "test"] if scan.incidents and scan.tests else []
    tests_lead = not failing and (scan.runner_errors or any(each.result == "failed" for each in scan.tests))
    severities = dict.fromkeys(each.severity for each in scan.incidents[: MAX_CARDS["html"]])
    return [Controls(views, "test" if tests_lead else "incident", list(severities))]


def _incidents(scan: ScanReport, medium: Medium) -> Iterator[Block]:
    cards: list[Card] = []
    explained: set[str] = set()
    for incident in scan.incidents[: MAX_CARDS[medium]]:
        advice, facts = wording.advice_for(scan, incident), wording.incident_facts(incident)
        if medium == "markdown":
            # To stay short, Markdown spells out each entry once and only names it afterwards.
            advice = [each for each in advice if each.id not in explained]
            spelled_out = {each.id for each in advice}
            if named := [id for id in incident.troubleshooting if id not in spelled_out]:
                facts.append(Fact("Troubleshooting", ", ".join(named)))
            explained |= spelled_out
        cards.append(_card(incident, runner_tests.causes(incident), facts, advice))
    yield Cards("Incidents", cards)
    if medium == "terminal":
        yield from map(Line, wording.left_out(scan, len(cards)))
        return
    listed = scan.incidents[len(cards) : MAX_LISTED]
    if listed:
        yield Heading("Further incidents", 3)
        rows = [_listed_row(scan, number, each) for number, each in enumerate(listed, len(cards) + 1)]
        yield Table(("No.", "Severity", "Count", "Incident", "Log"), rows)
    for note in wording.left_out(scan, len(cards) + len(listed)):
        yield Paragraph(note, quiet=True)


def _other_advice(scan: ScanReport, medium: Medium) -> Iterator[Block]:
    """The troubleshooting entries that no card has."""
    explained = {id for each in scan.incidents[: MAX_CARDS[medium]] for id in each.troubleshooting}
    if others := [each for each in scan.troubleshooting if each.id not in explained]:
        yield Heading("Troubleshooting")
        yield from map(_known_problem, others if medium == "html" else others[:5])


def _card(incident: Incident, causes: list[str], facts: list[Fact], advice: list[Advice]) -> Card:
    samples = incident.samples
    related = [] if incident.chain else [each for sample in samples[:1] for each in sample.related]
    return Card(
        status=incident.severity,
        failing=incident.severity in FAILING,
        title=incident.title,
        count=incident.count,
        novelty=wording.novelty(incident),
        location=incident.location,
        place=wording.place(*incident.samples[:1]),
        causes=causes,
        rerun=incident.rerun,
        facts=facts,
        known_problems=[_known_problem(each) for each in advice],
        declaration=wording.declaration(incident),
        allow_entry=incident.allow_entry,
        sample_title="Traceback" if incident.exception_type else "Log text",
        samples=[_record(each) for each in samples],
        chain=[Record(each.service, wording.place(each), each.text) for each in incident.chain],
        related=[_record(each) for each in related],
        before=[_record(each) for sample in samples[:1] for each in sample.before],
    )


def _record(excerpt: Excerpt) -> Record:
    return Record(excerpt.source, wording.place(excerpt), excerpt.text)


def _known_problem(advice: Advice) -> KnownProblem:
    return KnownProblem(advice.id, advice.title, wording.advice_facts(advice), advice.fix_steps)


def _listed_row(scan: ScanReport, number: int, incident: Incident) -> tuple[object, ...]:
    novelty = wording.novelty(incident)
    severity = label(incident.severity) + (f" ({novelty})" if novelty else "")
    places = map(wording.place, incident.samples[:1])
    text = " · ".join(
        filter(None, [line(incident.title, 160), incident.location, *runner_tests.causes(incident)])
    )
    return number, severity, incident.count, text, *places


def _screenshot(report: Report, folder: Path) -> tuple[list[Block], list[str]]:
    """Returns the section with the run's screenshot, or else a note on why it is left out."""
    path = Path(report.evidence_dir or "", "screenshot.png")
    if not report.evidence_dir:
        return [], []
    if any("secret_leak" in each.kinds for each in report.log_guard.incidents):
        url = f"./{quote(Path(os.path.relpath(path, folder)).as_posix())}"
        why = (
            "is linked and not embedded, because this run leaked a secret and an image cannot be redacted. "
            "Look at it before you share it."
        )
        return [Heading("Screenshot"), Link(url, path.name, why)] if os.path.isfile(path) else [], []
    try:
        if not path.is_file():
            return [], []
        with path.open("rb") as file:
            data = file.read(MAX_SCREENSHOT_BYTES + 1)
    except OSError as error:
        return [], [f"{path} is left out: {error.strerror}."]
    kind = next((kind for magic, kind in _IMAGE_TYPES.items() if data.startswith(magic)), None)
    if not kind or len(data) > MAX_SCREENSHOT_BYTES:
        why = f"it is no image of up to {MAX_SCREENSHOT_BYTES // 2**20} MiB"
        return [], [f"{path} is left out: {why}."]
    url = f"data:image/{kind};base64,{b64encode(data).decode()}"
    return [Heading("Screenshot"), Image(url, "The browser at the end of the run")], []


def _shown_sources(scan: ScanReport) -> list[SourceSummary]:
    """A project that has not said where LangBot is need not hear that its log was not found."""
    return [each for each in scan.sources if each.status != "auto_not_found" or os.path.isabs(each.path)]


def _run_and_logs(report: Report | None, scan: ScanReport, medium: Medium) -> Iterator[Block]:
    if report:
        yield Heading("Run")
        yield Facts(wording.run_facts(report))
    yield Heading("Logs")
    sources = _shown_sources(scan)
    rows = [wording.source_row(each) for each in sources[: MAX_LOGS[medium]]]
    yield Table(("Source", "Log", "Read", "Records by level", "From", "To"), rows)
    if more := len(sources) - len(rows):
        note = (
            wording.more_in_json(more, "log") if medium == "markdown" else f"--json lists {more} more logs."
        )
        yield Paragraph(note, quiet=True)
    yield Facts(wording.scan_facts(scan))


def _footer(report: Report | None, scan: ScanReport) -> Iterator[Block]:
    """The few lines to which a terminal shortens the sections on the run and its logs."""
    yield Line("")
    if report:
        wanted = ("Browser result", "Expected verdict")
        yield Facts([fact for fact in wording.run_facts(report) if fact.name in wanted])
    rows = map(wording.source_row, _shown_sources(scan)[: MAX_LOGS["terminal"]])
    yield Facts([Fact(source, ", ".join(filter(None, cells[:3]))) for source, *cells in rows])
    yield Facts([fact for fact in wording.scan_facts(scan) if not fact.name.endswith(" errors")][:20])
    yield Facts([Fact("The full report", "--format markdown, or --output report.html")])

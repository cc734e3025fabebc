"""Describes a test runner's tests, and the blame for incidents, in plain text and as a section of a page."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import structs

from lbs.report import differences, wording
from lbs.report.document import (
    Blame,
    Block,
    Check,
    Checklist,
    Heading,
    Line,
    Medium,
    Outcome,
    Outcomes,
    Paragraph,
    Table,
    label,
)
from lbs.report.escape import counted, line
from lbs.results import Incident, JudgedTest, ScanReport

MAX_ROWS: dict[Medium, int] = {"terminal": 10, "markdown": 20, "html": 50}
MAX_FOLDED = 500
_MAX_TITLES = 6
_MAX_INCIDENTS = 3
_MAX_BLAMES = 10
_MAX_ERRORS = 5
_VERDICTS = ("fail", "inconclusive", "not_run", "pass")
_HEADER = ("Verdict", "Runner's result", "Test", "File", "Incidents")


class Part(NamedTuple):
    """A test's part in the incident that has this `number` in the report."""

    number: int
    incident: Incident
    certain: bool


def name(title: str, project: str | None) -> str:
    return f"{title} [{project}]" if project else title


def causes(incident: Incident) -> list[str]:
    """Names the tests that caused the incident, and those that may have."""
    certain, possible = incident.tests[: incident.certain_count], incident.tests[incident.certain_count :]
    groups = {"Caused by": certain, "Possibly also by" if certain else "Possibly caused by": possible}
    return [f"{words}: {some_titles(titles)}" for words, titles in groups.items() if titles]


def incidents_by_test(scan: ScanReport) -> Iterator[tuple[JudgedTest, list[Part]]]:
    """Each test with its part in each of its incidents, the certain ones first.

    A fingerprint alone is not enough: a fault that one test declares and another does not is two incidents.
    """
    parts: dict[str, list[dict[str, Part]]] = defaultdict(list)
    for number, incident in enumerate(scan.incidents, 1):
        suspects = dict.fromkeys(incident.tests, Part(number, incident, False))
        culprits = dict.fromkeys(incident.tests[: incident.certain_count], Part(number, incident, True))
        parts[incident.fingerprint].append(suspects | culprits)
    for test in scan.tests:
        own = (
            by_title[test.title]
            for each in test.incidents
            for by_title in parts[each]
            if test.title in by_title
        )
        yield test, sorted(own, key=lambda part: (not part.certain, part.number))


def some_titles(titles: Sequence[str]) -> str:
    more = len(titles) - _MAX_TITLES
    named = "; ".join(line(title, 120) for title in titles[:_MAX_TITLES])
    return f"{named}; and {counted(more, 'more test')}" if more > 0 else named


def section(scan: ScanReport, medium: Medium, cards: int) -> Iterator[Block]:
    """Lists the tests that need a look, worst first, and counts the rest. The first incidents have `cards`."""
    if not scan.tests and not scan.runner_errors:
        return
    rows = sorted(incidents_by_test(scan), key=lambda row: _rank(*row))
    notable = sum(each.verdict != "pass" or each.result == "failed" for each in scan.tests)
    shown = rows[: min(notable, MAX_ROWS[medium])]
    summary = [_summary(scan.tests), *_errors(scan.runner_errors)]
    more = notable - len(shown)
    notes = [f"{counted(more, 'more test')} did not pass. --json lists them."] if more else []
    if medium == "terminal":
        yield from map(Line, ["", *summary])
        yield Checklist("Tests", [_check(*each) for each in shown])
        yield from (Line(note, "  ") for note in notes)
    elif medium == "markdown":
        yield Heading("Tests")
        yield from map(Paragraph, summary)
        yield Table(_HEADER, [_row(*each) for each in shown])
        yield from (Paragraph(note, quiet=True) for note in notes)
    else:
        rest = len(rows) - len(shown)
        title = counted(rest, "more test" if shown else "test")
        title += f", of which {more:,} did not pass" if more else ""
        if rest > MAX_FOLDED:
            title += f". The first {MAX_FOLDED} are here, and --json lists all."
        outcomes = [_outcome(scan, *each, cards) for each in rows[: len(shown) + MAX_FOLDED]]
        first, folded = outcomes[: len(shown)], outcomes[len(shown) :]
        yield Outcomes(title="Tests", summary=summary, shown=first, folded=folded, folded_title=title)


def _rank(test: JudgedTest, parts: Sequence[Part]) -> tuple[bool, bool, int, int]:
    """Failing tests follow the order of their incidents, so that those with a new one come first."""
    first = parts[0].number if parts and test.verdict == "fail" else 0
    return test.verdict != "fail", test.result != "failed", _VERDICTS.index(test.verdict), first


def _summary(tests: Sequence[JudgedTest]) -> str:
    if not tests:
        return "The runner ran no test."
    verdicts = Counter[str](each.verdict for each in tests)
    ours = ", ".join(f"{verdicts[each]:,} {label(each).lower()}" for each in _VERDICTS if verdicts[each])
    theirs = ", ".join(
        f"{n:,} {result}" for result, n in Counter(each.result for each in tests).most_common()
    )
    return f"{counted(len(tests), 'test')}. By the logs: {ours}. By the runner: {theirs}."


def _errors(errors: Sequence[str]) -> list[str]:
    more = len(errors) - _MAX_ERRORS
    texts = [f"Failed outside any test: {line(each, 300)}" for each in errors[:_MAX_ERRORS]]
    return [*texts, f"--json lists {counted(more, 'more such error')}."] if more > 0 else texts


def _some_incidents(parts: Sequence[Part], medium: Medium) -> str:
    named = ", ".join(
        ("" if certain else "possibly ")
        + line(incident.exception_type or incident.title, 60)
        + ("" if medium == "terminal" else f" (no. {number})")
        for number, incident, certain in parts[:_MAX_INCIDENTS]
    )
    more = len(parts) - _MAX_INCIDENTS
    return f"{named} and {more:,} more" if more > 0 else named


def _check(test: JudgedTest, parts: Sequence[Part]) -> Check:
    evidence = "; ".join(filter(None, (f"{test.result} in the runner", _some_incidents(parts, "terminal"))))
    return Check(test.verdict, line(name(test.title, test.project), 160), evidence)


def _row(test: JudgedTest, parts: Sequence[Part]) -> tuple[str, ...]:
    return (
        *(label(test.verdict), line(test.result, 40), name(line(test.title, 240), test.project)),
        *(line(test.file or "", 160), _some_incidents(parts, "markdown")),
    )


def _outcome(scan: ScanReport, test: JudgedTest, parts: Sequence[Part], cards: int) -> Outcome:
    blames = [
        Blame(
            number if number <= cards else None,
            each.severity,
            certain,
            each.title,
            each.location,
            wording.novelty(each),
        )
        for number, each, certain in parts[:_MAX_BLAMES]
    ]
    more = len(parts) - len(blames)
    return Outcome(
        status=test.verdict,
        title=name(line(test.title, 240), test.project),
        detail=" · ".join(
            filter(None, (line(test.file or "", 160), f"{line(test.result, 40)} in the runner"))
        ),
        blames=blames,
        changes=[
            differences.change(structs.replace(each, test=None))
            for each in scan.differences
            if each.test == test.title
        ],
        note=wording.more_in_json(more, "incident") if more else "",
    )

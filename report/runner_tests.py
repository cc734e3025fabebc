"""Describes a test runner's tests, and the blame for incidents, in plain text and as a section of a page."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lbs.report.document import Block, Check, Checklist, Heading, Line, Medium, Paragraph, Table, label
from lbs.report.escape import counted, line
from lbs.results import Incident, JudgedTest, ScanReport

MAX_ROWS: dict[Medium, int] = {"terminal": 10, "markdown": 20, "html": 20}
MAX_FOLDED = 500
_MAX_TITLES = 6
_MAX_INCIDENTS = 3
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


def section(scan: ScanReport, medium: Medium) -> Iterator[Block]:
    """Lists the tests that need a look, worst first, and counts the rest."""
    if not scan.tests and not scan.runner_errors:
        return
    rows = [(test, _some_incidents(parts, medium)) for test, parts in incidents_by_test(scan)]
    rows.sort(key=lambda row: _rank(row[0]))
    notable = sum(each.verdict != "pass" or each.result == "failed" for each in scan.tests)
    shown = rows[: min(notable, MAX_ROWS[medium])]
    summary = [_summary(scan.tests), *_errors(scan.runner_errors)]
    more = notable - len(shown)
    notes = [f"{counted(more, 'more test')} did not pass. --json lists them."] if more else []
    if medium == "terminal":
        yield from map(Line, ["", *summary])
        yield Checklist("Tests", [_check(*each) for each in shown])
        yield from (Line(note, "  ") for note in notes)
        return
    yield Heading("Tests")
    yield from map(Paragraph, summary)
    yield _table(shown)
    if medium == "html":
        rest = rows[len(shown) :]
        title = counted(len(rest), "more test") + (f", of which {more:,} did not pass" if more else "")
        if len(rest) > MAX_FOLDED:
            title += f". The first {MAX_FOLDED} are here, and --json lists all."
        yield _table(rest[:MAX_FOLDED], title)
    else:
        yield from (Paragraph(note, quiet=True) for note in notes)


def _rank(test: JudgedTest) -> tuple[bool, bool, int]:
    return test.verdict != "fail", test.result != "failed", _VERDICTS.index(test.verdict)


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


def _check(test: JudgedTest, incidents: str) -> Check:
    evidence = "; ".join(filter(None, (f"{test.result} in the runner", incidents)))
    return Check(test.verdict, line(name(test.title, test.project), 160), evidence)


def _table(tests: Sequence[tuple[JudgedTest, str]], folded: str = "") -> Table:
    rows = [
        (
            *(label(each.verdict), line(each.result, 40), name(line(each.title, 240), each.project)),
            *(line(each.file or "", 160), incidents),
        )
        for each, incidents in tests
    ]
    return Table(_HEADER, rows, badges=["Verdict"], wrapping=["Test"], folded=folded)

"""What the plugin says about a test and about the session."""

from collections.abc import Collection

from msgspec import structs

from lbs.report import differences, terminal
from lbs.report.document import Cards, Page
from lbs.report.escape import line, without_ci_commands
from lbs.report.run_page import run_page
from lbs.results import FAILING, Incident, JudgedTest, ScanReport

_WIDTH = 120


def failure_of(test: JudgedTest, guard: ScanReport) -> str:
    """The first line is the one that pytest's short summary shows."""
    suspected = [each for each in _failing(guard) if each.fingerprint in test.incidents]
    own = [each for each in suspected if test.title in each.tests[: each.certain_count]] or suspected
    cards = terminal.render(Page("", [_cards(guard, own)]), width=_WIDTH)
    return f"lbs: {line(own[0].title) if own else 'the logs hold a fault.'}\n{cards}"


def shown_with_tests(guard: ScanReport) -> set[tuple[str, int]]:
    return {(each.fingerprint, each.count) for each in _failing(guard) if each.blame == "certain"}


def summary(guard: ScanReport) -> str:
    records = sum(each.record_count or 0 for each in guard.sources)
    warnings = sum(each.severity == "warning" for each in guard.incidents)
    saved = f" Saved as {line(guard.saved_as)}." if guard.saved_as else ""
    return f"lbs: log records checked: {records:,}. Warnings: {warnings:,}.{saved}"


def session_failure(guard: ScanReport, shown: Collection[tuple[str, int]]) -> str | None:
    """Reports all that the failures of tests have not `shown`, if that is anything."""
    rest = [each for each in _failing(guard) if (each.fingerprint, each.count) not in shown]
    unmet = any(each.status != "pass" for each in guard.criteria)
    bad_input = any(each.severity in FAILING and not each.incident for each in guard.findings)
    if shown and not (rest or unmet or bad_input or guard.doubts):
        return None
    blocks = run_page(guard, "terminal").blocks
    page = Page("", [_cards(guard, rest) if isinstance(each, Cards) else each for each in blocks])
    return f"lbs: the session fails because of the logs.\n{without_ci_commands(terminal.render(page, width=_WIDTH))}"


def differences_of_failed_session(guard: ScanReport) -> str | None:
    """They may be the only clue to a test that failed. A session without one stays quiet."""
    if not guard.differences or not any(each.result in ("failed", "flaky") for each in guard.tests):
        return None
    page = Page("", list(differences.section(guard, "terminal")))
    return without_ci_commands(terminal.render(page, width=_WIDTH))


def _failing(guard: ScanReport) -> list[Incident]:
    return [each for each in guard.incidents if each.severity in FAILING]


def _cards(guard: ScanReport, incidents: list[Incident]) -> Cards:
    page = run_page(structs.replace(guard, incidents=incidents, tests=[]), "terminal")
    return next(each for each in page.blocks if isinstance(each, Cards))

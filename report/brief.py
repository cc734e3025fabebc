"""Writes a run's report as a short plain text, for coding agents and for chat."""

from collections.abc import Callable

from lbs.report import heading, page_of, wording
from lbs.report.differences import describe
from lbs.report.document import label
from lbs.report.escape import counted, line
from lbs.results import Difference, Incident, Report, ScanReport

MAX_CHARACTERS = 2000
# With a command of this length, the verdict, one reason and one incident still fit.
MAX_COMMAND = 500
# Who gets room first. Each turn adds the next item of its kind, if that fits.
_TURNS = (
    *("reason", "incident", "reason", "difference", "incident", "incident", "difference", "difference"),
    *("reason", "incident", "incident", "difference", "difference", "reason", "reason"),
    *("incident",) * 15,
)


def render(result: ScanReport | Report, more: Callable[[Incident | None], str] | None = None) -> str:
    """`more` gives the shell command that shows one incident in full, or for None the whole report."""
    scan, banner = wording.report_and_scan(result)[1], heading.banner_of(page_of(result, "terminal"))
    incidents = wording.leading_order(scan.incidents)
    reasons = [*filter(None, [banner.headline]), *banner.reasons]
    reasons += [f"Failed outside any test: {each}" for each in scan.runner_errors]
    if failed := [each.title for each in scan.tests if each.result == "failed"]:
        reasons.insert(1, f"Failed in the runner: {_first_of(failed)}")
    most = len(_TURNS)
    items = {
        "reason": [f"- {line(each, 200)}" for each in reasons[:most]],
        "incident": [_incident(*each, set(failed)) for each in enumerate(incidents[:most], 1)],
        "difference": [_difference(each) for each in scan.differences[:most]],
    }
    totals = {
        "reason": len(reasons),
        "incident": len(incidents) + scan.left_out.get("incidents", 0),
        "difference": len(scan.differences),
    }
    head = f"{label(banner.status)}: {line(banner.subject, 60)}. {line(banner.totals, 140)}."
    end = _more(more, next(iter(incidents), None)) if more else []

    def text(shown: dict[str, int]) -> str:
        lines = [head, *items["reason"][: shown["reason"]], *items["incident"][: shown["incident"]]]
        if shown["difference"]:
            lines += ["Differences from passing runs:", *items["difference"][: shown["difference"]]]
        if rest := [counted(n - shown[kind], kind) for kind, n in totals.items() if n > shown[kind]]:
            lines.append(f"Left out: {', '.join(rest)}.")
        return "\n".join([*lines, *end]) + "\n"

    shown = dict.fromkeys(items, 0)
    for kind in _TURNS:
        longer = shown | {kind: shown[kind] + 1}
        if longer[kind] <= len(items[kind]) and len(text(longer)) <= MAX_CHARACTERS:
            shown = longer
    return text(shown)


def _incident(number: int, incident: Incident, failed: set[str]) -> str:
    marks = [wording.novelty(incident), f"{incident.count:,} times" * (incident.count > 1)]
    said = ", ".join(filter(None, marks))
    cause = incident.root_cause
    facts = {
        "Cause": line(cause, 140) if cause and cause not in incident.title[:160] else "",
        "At": _end(incident.location or "", 110),
        "Test" if incident.certain_count else "Possible test": _tests(incident, failed),
        "Log": _end(wording.place(*incident.samples[:1]), 60),
        "Id": line(incident.fingerprint, 40),
    }
    first = f"{number}. {label(incident.severity)}{f' ({said})' * bool(said)}: {line(incident.title, 160)}"
    return "\n".join([first, *(f"   {name}: {text}" for name, text in facts.items() if text)])


def _tests(incident: Incident, failed: set[str]) -> str:
    """Only one is named, and a test that failed is the likeliest."""
    tests = incident.tests[: incident.certain_count] or incident.tests
    return _first_of(sorted(tests, key=lambda each: each not in failed))


def _first_of(tests: list[str]) -> str:
    return "".join(_end(each, 100) for each in tests[:1]) + f" and {len(tests) - 1:,} more" * (len(tests) > 1)


def _difference(difference: Difference) -> str:
    # The place of a missing line is in another run's log.
    place = "" if difference.kind == "missing" else _end(wording.place(difference), 40)
    where = ", ".join(filter(None, (line(difference.service, 24), _end(difference.test or "", 50), place)))
    return f"- {line(describe(difference), 110)}: {line(difference.text, 140)} ({where})"


def _more(more: Callable[[Incident | None], str], first: Incident | None) -> list[str]:
    command = more(first)
    if not command or len(command) > MAX_COMMAND:
        return ["For more, use --format markdown."]
    return ["More about incident 1, or another by its id:" if first else "The whole report:", command]


def _end(text: str, limit: int) -> str:
    """Keeps the end of a path or a test's title, which tells the most."""
    flat = line(text[-2 * limit :], 20 * limit)
    return flat if len(flat) <= limit else "…" + flat[1 - limit :]

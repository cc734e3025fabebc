"""Results as JUnit XML: a suite per run, with a test for the verdict, each criterion and each incident."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lbs.report import outline as say
from lbs.report.escape import line, visible
from lbs.results import Incident, Report, ScanReport

MAX_INCIDENTS = 100
# CI shows a skipped test as green, so a run that proved nothing is an error.
_OUTCOMES = {"pass": None, "warning": None, "fail": "failure", "ignored_expected_issue": "skipped"}
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(result: ScanReport | Report) -> str:
    return render_all([result], {})


def render_all(results: Sequence[ScanReport | Report], unreported: Mapping[str, str]) -> str:
    """`unreported` holds the error of each run that has no result."""
    root = Element("testsuites", name="lbs")
    root.extend(_suite(say.outline(result)) for result in results)
    for name, error in unreported.items():
        _test(SubElement(root, "testsuite", name=line(name)), "verdict", "error", error, error)
    return _document(root)


def render_outcomes(name: str, tests: Sequence[tuple[str, str, Sequence[str]]]) -> str:
    """One suite of tests, each given as its name, its status and the reasons."""
    root = Element("testsuites", name="lbs")
    suite = SubElement(root, "testsuite", name=line(name))
    for test, status, reasons in tests:
        _test(suite, test, status, " ".join(reasons[:3]), "\n".join(reasons[:30]))
    return _document(root)


def _document(root: Element) -> str:
    for group in (root, *root):
        group.attrib |= {name: str(len(group.findall(f".//{tag}"))) for name, tag in _COUNTS.items()}
    del root.attrib["skipped"]  # The schema has it on a suite only.
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _suite(page: say.Outline) -> Element:
    guard, run_id = page.guard, page.report and page.report.run_id
    suite = Element("testsuite", name=line(page.subject))
    if run_id:
        SubElement(SubElement(suite, "properties"), "property", name="run_id", value=line(run_id))
    facts = (say.run_facts(page.report) if page.report else []) + say.scan_facts(guard)
    story = [*page.reasons[:30], say.tally(guard), *say.left_out(guard, MAX_INCIDENTS), *_lines(facts[:60])]
    _test(suite, "verdict", page.status, " ".join(page.reasons[:3]), "\n".join(story))
    for each in guard.criteria:
        _test(suite, f"criterion: {each.name}", each.status, each.evidence, each.evidence)
    for incident in guard.incidents[:MAX_INCIDENTS]:
        # CI follows a test by its name, so the name holds nothing that changes between runs.
        name = f"{incident.exception_type or ', '.join(incident.kinds)} [{incident.fingerprint}]"
        _test(suite, name, incident.severity, incident.title, _details(guard, incident))
    return suite


def _details(guard: ScanReport, incident: Incident) -> str:
    facts = say.incident_facts(incident)
    for advice in say.advice_for(guard, incident)[:3]:
        facts += [("Known problem", advice.id), *say.advice_facts(advice)]
    if declared := say.declaration(incident):
        facts.append(("If the test provokes this", " or ".join(declared)))
    return "\n".join([*_lines(facts), *(f"\n{say.fold(each.text, 60)}" for each in incident.samples[:1])])


def _test(suite: Element, name: str, status: str, message: str, details: str) -> None:
    test = SubElement(suite, "testcase", classname=suite.attrib["name"], name=line(name), time="0")
    summary = line(f"{say.label(status)}: {message}" if message else say.label(status))
    # Jenkins and GitLab attach the file that [[ATTACHMENT|path]] names.
    details = visible(details).replace("[[ATTACHMENT|", "[ [ATTACHMENT|")
    if (outcome := _OUTCOMES.get(status, "error")) in ("failure", "error"):
        SubElement(test, str(outcome), message=summary, type=status).text = details
        return
    if outcome:
        SubElement(test, outcome, message=summary)
    SubElement(test, "system-out").text = f"{summary.replace('[[', '[ [')}\n{details}"


def _lines(facts: say.Facts) -> list[str]:
    return [f"{name}: {line(text, 600)}" for name, text in facts]

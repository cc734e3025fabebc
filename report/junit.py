"""Writes results as JUnit XML: a suite per run, with a test for the verdict, each criterion and each incident."""

from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lbs.report import wording
from lbs.report.document import Fact, label
from lbs.report.escape import fold, line, visible
from lbs.results import Incident, Report, ScanReport

MAX_INCIDENTS = 100
# CI shows a skipped test as green, so a run that proved nothing is an error.
_OUTCOMES = {"pass": None, "warning": None, "fail": "failure", "ignored_expected_issue": "skipped"}
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(results: Sequence[ScanReport | Report], unreported: Mapping[str, str] | None = None) -> str:
    """`unreported` holds the error of each run that has no result."""
    root = Element("testsuites", name="lbs")
    root.extend(map(_run, results))
    for name, error in (unreported or {}).items():
        _test(SubElement(root, "testsuite", name=line(name)), "verdict", "error", error, error)
    return _document(root)


def render_suite(suite: Mapping[str, Any]) -> str:
    """Writes a test for each case and one for the decision. `suite` is the JSON of `lbs suite report`."""
    root = Element("testsuites", name="lbs")
    element = SubElement(root, "testsuite", name=line(suite["suite"]["id"]))
    tests = [(case["id"], case["outcome"], case["verdict"]["reasons"]) for case in suite["cases"]]
    tests.append(("decision", suite["status"], [suite["decision"], wording.suite_summary(suite)]))
    for name, status, reasons in tests:
        _test(element, name, status, " ".join(reasons[:3]), "\n".join(reasons[:30]))
    return _document(root)


def _document(root: Element) -> str:
    for group in (root, *root):
        group.attrib |= {name: str(len(group.findall(f".//{tag}"))) for name, tag in _COUNTS.items()}
    del root.attrib["skipped"]  # The schema has it on a suite only.
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _run(result: ScanReport | Report) -> Element:
    report, scan = wording.report_and_scan(result)
    banner = wording.banner(result)
    suite = Element("testsuite", name=line(banner.subject))
    if report and report.run_id:
        SubElement(SubElement(suite, "properties"), "property", name="run_id", value=line(report.run_id))
    facts = (wording.run_facts(report) if report else []) + wording.scan_facts(scan)
    details = [
        *banner.reasons[:30],
        banner.totals,
        *wording.left_out(scan, MAX_INCIDENTS),
        *_lines(facts[:60]),
    ]
    _test(suite, "verdict", banner.status, " ".join(banner.reasons[:3]), "\n".join(details))
    for each in scan.criteria:
        _test(suite, f"criterion: {each.name}", each.status, each.evidence, each.evidence)
    for incident in scan.incidents[:MAX_INCIDENTS]:
        # CI follows a test by its name, so the name holds nothing that changes between runs.
        name = f"{incident.exception_type or ', '.join(incident.kinds)} [{incident.fingerprint}]"
        _test(suite, name, incident.severity, incident.title, _details(scan, incident))
    return suite


def _details(scan: ScanReport, incident: Incident) -> str:
    facts = wording.incident_facts(incident)
    for advice in wording.advice_for(scan, incident):
        facts += [Fact("Known problem", advice.id), *wording.advice_facts(advice)]
    if declared := wording.declaration(incident):
        facts.append(Fact("If the test provokes this", " or ".join(declared)))
    return "\n".join([*_lines(facts), *(f"\n{fold(each.text, 60)}" for each in incident.samples[:1])])


def _test(suite: Element, name: str, status: str, message: str, details: str) -> None:
    test = SubElement(suite, "testcase", classname=suite.attrib["name"], name=line(name), time="0")
    summary = line(f"{label(status)}: {message}" if message else label(status))
    # Jenkins and GitLab attach the file that [[ATTACHMENT|path]] names.
    details = visible(details).replace("[[ATTACHMENT|", "[ [ATTACHMENT|")
    if (outcome := _OUTCOMES.get(status, "error")) in ("failure", "error"):
        SubElement(test, str(outcome), message=summary, type=status).text = details
        return
    if outcome:
        SubElement(test, outcome, message=summary)
    SubElement(test, "system-out").text = f"{summary.replace('[[', '[ [')}\n{details}"


def _lines(facts: Sequence[Fact]) -> list[str]:
    return [f"{name}: {line(text, 600)}" for name, text, _ in facts]

"""Writes results as JUnit XML: a suite per run, with the verdict, criteria, incidents and runner's tests."""

from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lbs.report import runner_tests, wording
from lbs.report.document import Fact, label
from lbs.report.escape import fold, line, visible
from lbs.results import Incident, JudgedTest, Report, ScanReport

MAX_INCIDENTS = 100
_MAX_OF_A_TEST = 10
# CI shows a skipped test as green, so a run that proved nothing is an error.
_OUTCOMES = {"pass": None, "warning": None, "fail": "failure", "ignored_expected_issue": "skipped"}
# A test that the runner skipped is no gap in the evidence.
_TEST_OUTCOMES = _OUTCOMES | {"not_run": "skipped"}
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
    reasons = [*filter(None, [banner.headline]), *banner.reasons]
    details = [
        *reasons[:30],
        *(f"Failed outside any test: {line(each, 600)}" for each in scan.runner_errors[:30]),
        banner.totals,
        *wording.left_out(scan, MAX_INCIDENTS),
        *_lines(facts[:60]),
    ]
    _test(suite, "verdict", banner.status, " ".join(reasons[:3]), "\n".join(details))
    if failure := scan.command_failure:
        _test(suite, "command", "fail", failure, failure)
    for each in scan.criteria:
        _test(suite, f"criterion: {each.name}", each.status, each.evidence, each.evidence)
    told = [(each, _details(scan, each)) for each in scan.incidents]
    for incident, text in told[:MAX_INCIDENTS]:
        # CI follows a test by its name, so the name holds nothing that changes between runs.
        name = f"{incident.exception_type or ', '.join(incident.kinds)} [{incident.fingerprint}]"
        _test(suite, name, incident.severity, incident.title, text)
    for test, parts in runner_tests.incidents_by_test(scan):
        _runner_test(suite, test, [told[each.number - 1] for each in parts])
    return suite


def _runner_test(suite: Element, test: JudgedTest, incidents: Sequence[tuple[Incident, str]]) -> None:
    """Each of the `incidents` comes with its details."""
    message = " ".join(
        [f"{test.result.capitalize()} in the runner.", *(each.title for each, _ in incidents[:1])]
    )
    parts = [f"The runner's result: {line(test.result)}"]
    for number, (incident, details) in enumerate(incidents[:_MAX_OF_A_TEST]):
        parts.append(f"{label(incident.severity)}: {line(incident.title)} [{incident.fingerprint}]")
        # One fault may have thousands of suspects, and each incident is told in full as a test of its own.
        if test.verdict == "fail" and number < 3:
            parts[-1] += f"\n{details}"
        elif test.verdict == "inconclusive" and not number:
            parts[-1] += "\n" + details.partition("\n\n")[0]
    if len(incidents) > _MAX_OF_A_TEST:
        parts.append(wording.more_in_json(len(incidents) - _MAX_OF_A_TEST, "incident"))
    name = runner_tests.name(line(test.title, 300), test.project)
    element = _test(suite, name, test.verdict, message, "\n\n".join(parts), _TEST_OUTCOMES)
    element.set("time", f"{test.seconds or 0:.3f}")
    if test.file:
        element.set("classname", line(test.file))


def _details(scan: ScanReport, incident: Incident) -> str:
    facts = wording.incident_facts(incident)
    for advice in wording.advice_for(scan, incident):
        facts += [Fact("Known problem", advice.id), *wording.advice_facts(advice)]
    if declared := wording.declaration(incident):
        facts.append(Fact("If the test provokes this", " or ".join(declared)))
    blame = runner_tests.causes(incident)
    if incident.rerun:
        blame.append(f"To tell which, run them one at a time:\n{incident.rerun}")
    texts = (f"\n{fold(each.text, 60, location=incident.location)}" for each in incident.samples[:1])
    return "\n".join([*blame, *_lines(facts), *texts])


def _test(
    suite: Element,
    name: str,
    status: str,
    message: str,
    details: str,
    outcomes: Mapping[str, str | None] = _OUTCOMES,
) -> Element:
    test = SubElement(suite, "testcase", classname=suite.attrib["name"], name=line(name), time="0")
    summary = line(f"{label(status)}: {message}" if message else label(status))
    # Jenkins and GitLab attach the file that [[ATTACHMENT|path]] names.
    details = visible(details).replace("[[ATTACHMENT|", "[ [ATTACHMENT|")
    if (outcome := outcomes.get(status, "error")) in ("failure", "error"):
        SubElement(test, str(outcome), message=summary, type=status).text = details
        return test
    if outcome:
        SubElement(test, outcome, message=summary)
    SubElement(test, "system-out").text = f"{summary.replace('[[', '[ [')}\n{details}"
    return test


def _lines(facts: Sequence[Fact]) -> list[str]:
    return [f"{name}: {line(text, 600)}" for name, text, _ in facts]

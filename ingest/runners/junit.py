"""Reads JUnit XML as pytest, Playwright, mocha-junit-reporter and Maven write it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from lbs.errors import FileError
from lbs.ingest.runners.attachments import TraceFinder, is_trace_name
from lbs.ingest.runners.common import (
    PLAYWRIGHT,
    PYTEST,
    RUN_AGAIN,
    TITLE_JOINT,
    GroupedTest,
    earliest,
    expected_faults,
    latest,
    moment,
    trace_advice,
)
from lbs.runner_results import Attempt, Result, RunnerResults

MAX_ELEMENTS = 1_000_000
_NO_ZONE = (
    "The JUnit timestamps name no time zone, so lbs reads them both as UTC and as local time, "
    "and takes the widest span. For exact times, use CTRF or Playwright's JSON report."
)


def read_junit(path: Path, text: str) -> RunnerResults:
    root, finder = _parse(path, text), TraceFinder(path)
    if root.tag not in ("testsuites", "testsuite"):
        raise FileError(path, None, "is XML, but no JUnit report. Give the file that the runner wrote.")
    suites = list(root.iter("testsuite"))
    tests, errors, command = [], [], _command(root, suites)
    for suite, case, file in _cases([root, *suites] if root.tag == "testsuites" else suites):
        if case.find("error[@message='collection failure']") is not None:
            errors.append(f"{case.get('name')} could not be collected.")
        else:
            tests.append(_test(suite, case, file, command, finder))
    start, end = _run_span(root, suites, command)
    stamps = filter(None, (_stamp(each) for each in root.iter()))
    notes = [_NO_ZONE] if any(stamp.tzinfo is None for stamp in stamps) else []
    return RunnerResults(
        name=str(path),
        tests=_without_repeats(tests) if command == PYTEST else tests,
        start=start,
        end=end,
        command=command,
        errors=errors,
        losses=finder.losses,
        notes=notes + (trace_advice(tests, finder.losses) if command == PLAYWRIGHT else []),
    )


def _parse(path: Path, text: str) -> Element:
    """Entities can be declared only in a DOCTYPE, so refusing that leaves none to expand."""
    parser, builder = expat.ParserCreate(), TreeBuilder()

    def refuse(*_: object) -> NoReturn:
        raise FileError(path, parser.CurrentLineNumber, "has a DOCTYPE, which JUnit XML has not. Remove it.")

    if text.count("<") - text.count("</") > MAX_ELEMENTS:
        raise FileError(path, None, f"is over the limit of {MAX_ELEMENTS:,} XML elements. Split it.")
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = refuse
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        # Reporters pass on the control characters of a test's output, which XML forbids.
        parser.Parse(re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", text), True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        problem = "is cut short" if re.match("no element|unclosed", cause) else f"is no valid XML: {cause}"
        raise FileError(path, error.lineno, f"{problem}. {RUN_AGAIN}") from error
    return builder.close()


def _command(root: Element, suites: list[Element]) -> tuple[str, ...]:
    if any(suite.get("name") == "pytest" for suite in suites):
        return PYTEST
    # Playwright names each suite after its file.
    is_playwright = all(re.search(r"\.[cm]?[jt]sx?$", suite.get("name", "")) for suite in suites)
    return PLAYWRIGHT if suites and is_playwright and "id" in root.attrib else ()


def _cases(suites: Iterable[Element]) -> Iterator[tuple[Element, Element, str | None]]:
    """Cypress names the file only on the empty suite that comes before the others."""
    spec = None
    for suite in suites:
        spec = suite.get("file") if suite.get("name") == "Root Suite" else spec
        for case in suite.findall("testcase"):
            yield suite, case, case.get("file") or suite.get("file") or spec


def _test(
    suite: Element, case: Element, file: str | None, command: tuple[str, ...], finder: TraceFinder
) -> GroupedTest:
    title, owner = case.get("name", ""), case.get("classname", "")
    groups, project, selector = [owner], None, None
    if command == PLAYWRIGHT:
        *groups, title = title.split(TITLE_JOINT)
        file, project = owner or None, suite.get("hostname") or None
    elif command == PYTEST and (found := re.fullmatch(r"(.+?)((?:\.[A-Z]\w*)*)", owner[:1000])):
        file, groups = file or f"{found[1].replace('.', '/')}.py", found[2].split(".")[1:]
        selector = "::".join([file, *groups, title])
    properties = case.iterfind("properties/property")
    annotations = [{"type": each.get("name"), "description": each.get("value")} for each in properties]
    traces = _traces(case)
    retries = sum(bool(re.search(r"-retry\d+(?:-repeat\d+)?$", folder.name)) for folder in traces)
    result = _result(case, retried=retries > 0)
    start, end = _span(case)
    attempts = [finder.add(Attempt(), names) for names in traces.values()]
    if retries and retries == len(attempts):
        # With `trace: 'on-first-retry'`, nothing tells when the first attempt ran.
        attempts.insert(0, Attempt())
    if len(attempts) < 2 and (start or attempts or result != "skipped"):
        own = attempts[0] if attempts else Attempt()
        attempts = [replace(own, start=own.start or start, end=own.end or end)]
    return GroupedTest(
        title=title,
        groups=tuple(filter(None, groups)),
        file=file,
        project=project,
        result=result,
        selector=selector,
        expected=expected_faults(annotations),
        attempts=attempts,
    )


def _traces(case: Element) -> dict[PureWindowsPath, list[str]]:
    """Each attempt has a folder of its own."""
    traces = defaultdict(list)
    for output in (*case.iter("system-out"), *case.iter("system-err")):
        for name in re.findall(r"\[\[ATTACHMENT\|([^\n|]{1,1000}?)\]\]", output.text or ""):
            if is_trace_name(name):
                traces[PureWindowsPath(name).parent].append(name)
    return traces


def _result(case: Element, retried: bool) -> Result:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    # pytest writes an expected failure as a skip, though the test ran.
    if "skipped" in tags and case.find("skipped[@type='pytest.xfail']") is None:
        return "skipped"
    return "flaky" if retried or tags & {"flakyFailure", "flakyError"} else "passed"


def _without_repeats(tests: list[GroupedTest]) -> list[GroupedTest]:
    """pytest writes a test again for each rerun, and for an error in its teardown."""
    merged: dict[tuple[str | None, str], GroupedTest] = {}
    for test in tests:
        key = test.selector, test.title
        if (earlier := merged.get(key)) and test.result == "passed":
            test = replace(test, result="flaky")
        merged[key] = replace(test, attempts=[*earlier.attempts, *test.attempts]) if earlier else test
    return list(merged.values())


def _run_span(
    root: Element, suites: list[Element], command: tuple[str, ...]
) -> tuple[float | None, float | None]:
    if any(_stamp(suite) is None and suite.find("testcase") is not None for suite in suites):
        return _span(root)
    spans = [_span(each) for each in (root, *suites)]
    start = earliest(start for start, _ in spans)
    whole = start and moment(start + _duration(root))
    # Playwright adds up the tests of a suite, also those that ran side by side.
    if command == PLAYWRIGHT and _duration(root):
        return start, whole
    return start, latest([whole, *(end for _, end in spans)])


def _span(element: Element) -> tuple[float | None, float | None]:
    if stamp := _stamp(element):
        with suppress(ValueError, OverflowError, OSError):
            readings = stamp.timestamp(), stamp.replace(tzinfo=stamp.tzinfo or UTC).timestamp()
            # A stamp in whole seconds may be almost a second early.
            rounding = 0 if "." in element.attrib["timestamp"] else 1
            return moment(min(readings)), moment(max(readings) + _duration(element) + rounding)
    return None, None


def _stamp(element: Element) -> datetime | None:
    with suppress(KeyError, ValueError):
        return datetime.fromisoformat(element.attrib["timestamp"])
    return None


def _duration(element: Element) -> float:
    """Maven may write 1,234.5."""
    time = element.get("time", "")
    with suppress(ValueError):
        return max(0, float(time.replace(",", "" if "." in time else ".")))
    return 0

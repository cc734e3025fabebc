"""A suite's matrix as a page and as JUnit. It takes the JSON of `lbs suite report`."""

from collections.abc import Mapping
from typing import Any

from lbs.report.outline import label
from lbs.report.tables import Section


def render(suite: Mapping[str, Any], format: str) -> str:
    from lbs.report import html, junit

    name, cases = suite["suite"]["id"], suite["cases"]
    summary = (
        f"The suite's status is {suite['status']}. Each case's evidence is under {suite['evidence_root']}."
    )
    if format == "junit":
        tests = [(case["id"], case["outcome"], case["verdict"]["reasons"]) for case in cases]
        return junit.render_outcomes(
            name, [*tests, ("decision", suite["status"], [suite["decision"], summary])]
        )
    header = ("Verdict", "Case", "Browser result", "Guard", "Why")
    rows = [
        (label(case["outcome"]), case["id"], case["result"]["status"], case["guard_status"], _why(case))
        for case in cases
    ]
    return html.render_tables([Section(f"{suite['decision']}: {name}", [summary], header, rows)])


def _why(case: Mapping[str, Any]) -> str:
    verdict = case["verdict"]
    if case["outcome"] != "pass":
        return str(verdict["reasons"][0])
    return "" if verdict["status"] == "pass" else f"Its verdict is {verdict['status']}, as expected."

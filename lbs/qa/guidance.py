"""What plans and reports tell the tester or agent who follows them."""

from lbs.workspace.assets import Case
from lbs.workspace.run_folder import RESULTS

BROWSER_PRINCIPLE = (
    "Judge the case by what a user sees in the browser. Use the API and the logs to explain a result, "
    "never in place of the UI."
)
PROBE_PRINCIPLE = "Run the probe against its target, and judge the case by what the probe measured."
VISUAL_CHECKS = [
    "The page is not blank, and no panel overlaps or hides another.",
    "No error toast, endless spinner or untranslated text is left on the page.",
    "If you cannot look at a screenshot, say so, and rely on the page's text and the console.",
]
EVIDENCE_CHECKLIST = [
    "Save the browser's console as console.log, and its failed requests as network.log, in the evidence folder.",
    "Save a screenshot of the final state as screenshot.png.",
    "Record the result with the result command, naming only the evidence that you collected.",
    "Run the report command: a pass in the browser is no pass until the logs agree.",
]
SUITE_GUIDANCE = "Record a result for each case, then run `suite report` for the decision."
EVIDENCE_POLICY = [
    "Each case keeps its evidence in its own folder under the suite's.",
    "Each case needs a result.json, from its script or from `test result`.",
    "Record each result as soon as its case ends: the next case's window starts there.",
]
DECISION_POLICY = [
    "GO needs every case to have a passing result, all of its required evidence, and a passing verdict.",
    "A fault in a case's logs fails the case, whatever the browser showed.",
    "A case that is missing, skipped, blocked, flaky or inconclusive makes the suite NO-GO.",
    "A case that states expect_verdict needs that verdict instead, and a failure only for the reason that it names.",
]

_BROWSER = {
    "url_tested": "The URL that you opened.",
    "browser_path": "How you drove the browser.",
    "ui_result": "What the page showed.",
    "console_errors": "Unexpected console errors, or none.",
    "backend_logs": "What the backend logged during the run.",
    "screenshots": "The paths of the screenshots.",
}
_BROWSER_LOGS = {
    "network_symptoms": "Requests that failed, or none.",
    "frontend_logs": "What the dev server logged during the run.",
}
_PROBE = {
    "target_tested": "What the probe ran against.",
    "execution_path": "The command or script that ran.",
    "probe_result": "What the probe found.",
    "metrics_or_artifacts": "Its figures and files.",
}
_CLOSING = {
    "diagnostics": "What you did to explain a failure.",
    "matched_troubleshooting": "The ids of the entries that matched.",
    "assets_to_update": "Cases or entries that this run showed to be out of date.",
}


def report_template(case: Case) -> dict[str, str]:
    return {"result": " | ".join(RESULTS), **(_PROBE if case.mode == "probe" else _BROWSER), **_CLOSING}


def manual_evidence(case: Case) -> dict[str, str]:
    return report_template(case) | ({} if case.mode == "probe" else _BROWSER_LOGS)

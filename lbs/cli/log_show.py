"""`lbs log show`, which draws a JSON report again, whole or for one incident."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer
from msgspec import structs

from lbs.cli.invocation import open_workspace
from lbs.cli.options import Format, Json, Outputs
from lbs.cli.reporting import Reporting
from lbs.errors import FileError, LbsError
from lbs.files import MAX_REPORT_BYTES, load_json
from lbs.report.escape import counted
from lbs.results import SCHEMA_VERSION, Report, ScanReport

app = typer.Typer()


@app.command()
def show(
    file: Annotated[Path, typer.Argument(help="The JSON report of one run.")],
    incident: Annotated[
        str | None, typer.Option(metavar="FINGERPRINT", help="Only this incident. The verdict stays.")
    ] = None,
    json: Json = False,
    output: Outputs = None,
    format: Format = None,
) -> None:
    """Show a JSON report in any format, or one of its incidents. It reads no log."""
    reporting = Reporting.of(json, output, format)
    result = _load(file)
    if incident is not None:
        result = _narrowed(result, incident)
    reporting.show(open_workspace().redactor.texts(result), stored_in=file.absolute())


def _load(file: Path) -> ScanReport | Report:
    what, advice = "JSON report of one run", "Write one with `lbs log scan --output report.json`."
    data = load_json(file, dict[str, Any], what, advice, MAX_REPORT_BYTES)
    if data.get("schema_version", SCHEMA_VERSION) != SCHEMA_VERSION:
        raise FileError(file, None, "has a schema_version that this lbs does not know. Upgrade lbs.")
    try:
        if "log_guard" in data:
            return msgspec.convert(data, Report)
        return msgspec.convert(data.get("result") if "session" in data else data, ScanReport)
    except msgspec.ValidationError as error:
        raise FileError(file, None, f"is no {what}: {error}. {advice}") from error


def _narrowed(result: ScanReport | Report, fingerprint: str) -> ScanReport | Report:
    if isinstance(result, ScanReport):
        return _narrowed_scan(result, fingerprint)
    scan = _narrowed_scan(result.log_guard, fingerprint)
    return structs.replace(result, log_guard=scan, tests=scan.tests)


def _narrowed_scan(scan: ScanReport, fingerprint: str) -> ScanReport:
    incidents = [each for each in scan.incidents if each.fingerprint == fingerprint]
    if not incidents:
        raise LbsError(f"The report has no incident {fingerprint!r}. Leave out --incident to see them all.")
    note = f"The run has {counted(len(scan.incidents), 'incident')}. Only {fingerprint} is shown, with its tests."
    advice = {id for each in incidents for id in each.troubleshooting}
    # Where this incident does not explain the verdict, the titles of the others must.
    explains = any(each.severity == "fail" for each in incidents)
    others = {each.title for each in scan.incidents if explains and each.fingerprint != fingerprint}
    return structs.replace(
        scan,
        reasons=[*(each for each in scan.reasons if each not in others), note],
        incidents=incidents,
        findings=[each for each in scan.findings if each.incident in (None, fingerprint)],
        troubleshooting=[each for each in scan.troubleshooting if each.id in advice],
        tests=[each for each in scan.tests if fingerprint in each.incidents],
    )

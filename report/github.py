"""Tells GitHub Actions of a run: the job summary, and annotations at the application's lines."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from lbs.report.escape import line
from lbs.results import FAILING, Incident, ScanReport

# GitHub drops a step's whole summary if it is larger, and shows no more errors than these for a step.
MAX_SUMMARY_BYTES = 2**20
MAX_ANNOTATIONS = 10
_CUT = "\n\nThe rest is left out, because a step's summary holds 1 MiB. `--output` writes the whole report.\n"
_MESSAGE_ESCAPES = {ord(each): f"%{ord(each):02X}" for each in "%\r\n"}
_PROPERTY_ESCAPES = {ord(each): f"%{ord(each):02X}" for each in "%\r\n:,"}


def publish(markdown: Callable[[], str], scans: Iterable[ScanReport], outputs: Iterable[Path] = ()) -> None:
    """Does nothing off GitHub. `outputs` have the report already, and one of them may be the summary."""
    turned_off = os.environ.get("LBS_GITHUB", "").lower() in ("off", "0", "false", "no")
    if os.environ.get("GITHUB_ACTIONS") != "true" or turned_off:
        return
    if (summary := os.environ.get("GITHUB_STEP_SUMMARY")) and not _is_among(summary, [1, *outputs]):
        try:
            _append(summary, markdown())
        except OSError as error:
            print(f"WARN: The job summary was not written: {error.strerror}.", file=sys.stderr)
    if root := os.environ.get("GITHUB_WORKSPACE"):
        # The runner reads commands from stderr too, but only at the start of a line, even after 2>&1.
        sys.stdout.flush()
        for command in islice(_annotations(scans, Path(root)), MAX_ANNOTATIONS):
            print(command, file=sys.stderr, flush=True)


def _is_among(path: str, files: Iterable[Path | int]) -> bool:
    for file in files:
        with suppress(OSError):
            if os.path.samefile(path, file):
                return True
    return False


def _append(path: str, markdown: str) -> None:
    with open(path, "ab") as file:
        size = os.fstat(file.fileno()).st_size
        # A cut in the middle could leave a code block open, so only the heading stays.
        for text in (markdown, markdown.partition("\n")[0] + _CUT):
            data = b"\n\n" * bool(size) + text.encode(errors="replace")
            if size + len(data) <= MAX_SUMMARY_BYTES:
                file.write(data)
                return
    print("WARN: The job summary was not written: this step's summary is full.", file=sys.stderr)


def _annotations(scans: Iterable[ScanReport], root: Path) -> Iterator[str]:
    from lbs.report import wording
    from lbs.report.checkout import Checkout

    checkout, seen = Checkout(root), set()
    for incident in wording.leading_order(each for scan in scans for each in scan.incidents):
        if incident.severity not in FAILING or incident.fingerprint in seen:
            continue
        seen.add(incident.fingerprint)
        if place := checkout.place_of(incident):
            title = f"lbs: {line(incident.exception_type or ', '.join(incident.kinds), 100)}"
            file, title = (each.translate(_PROPERTY_ESCAPES) for each in (place[0], title))
            message = _message(incident).translate(_MESSAGE_ESCAPES)
            yield f"::error file={file},line={place[1]},title={title}::{message}"


def _message(incident: Incident) -> str:
    """It stays under the 4,096 characters that the runner keeps."""
    from lbs.report import runner_tests, wording

    wanted = ("Root cause", "Seen", "Log", "History", "Fingerprint")
    facts = [f"{each.name}: {each.text}" for each in wording.incident_facts(incident) if each.name in wanted]
    return "\n".join(line(each) for each in (incident.title, *runner_tests.causes(incident), *facts))

"""Copies the lines of a run's window into a bundle, without their secrets."""

import os
import re
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

from lbs.errors import FileError, LbsError
from lbs.frames import with_fields
from lbs.ingest.files import LogFile
from lbs.ingest.lines import LineSplitter, open_lines
from lbs.ingest.names import COMPRESSED
from lbs.qa.bundle.format import RUN, PackedLog
from lbs.qa.bundle.hiding import Hider
from lbs.results import SOURCES, ScanReport, SourceSummary
from lbs.scanning.plan import ScanPlan
from lbs.scanning.reader import LogReader
from lbs.scanning.redacted_copy import LineRedactor
from lbs.secrets.markers import leak_marker
from lbs.secrets.redactor import Redactor
from lbs.times import Window
from lbs.workspace.run_folder import is_result

_EPOCH = datetime.fromtimestamp(0, UTC)
_CONTROL = r"[\x00-\x06\x0e-\x1a\x1c-\x1f]"
_line, _text = pl.col("line"), pl.col("text")


def pack_logs(plan: ScanPlan, guard: ScanReport, folder: Path, hider: Hider) -> dict[str, PackedLog]:
    """Copies the logs, and returns their descriptions by each one's original name."""
    files = [file for file in plan.files if not (file.own and is_result(file.name))]
    # A name may be redacted in the guard's list, so its place there tells which file is meant.
    by_source = sorted(plan.files, key=lambda file: SOURCES.index(file.source))
    read = dict(
        zip(by_source, (each for each in guard.sources if each.record_count is not None), strict=True)
    )
    homes = list(dict.fromkeys(Path(file.name).parent for file in files if not file.own))
    packed: dict[str, PackedLog] = {}
    for file in files:
        parent = Path(file.name).parent
        home = _home_in_run(parent, plan, hider) if file.own else f"logs/{homes.index(parent) + 1}"
        name = hider.name(Path(file.name).name.strip("<>"))
        while any(each.name == f"{home}/{name}" for each in packed.values()):
            name = f"_{name}"
        plain = re.sub(r"\.har$", "-har.log", COMPRESSED.sub("", name)).replace(".har.", "-har.")
        while (folder / home / plain).exists():
            plain = f"_{plain}"
        (folder / home).mkdir(parents=True, exist_ok=True)
        unreadable = any(gap.kind == "unreadable" and read[file].path in gap.reason for gap in guard.doubts)
        with (folder / home / plain).open("w", encoding="utf-8", newline="") as target:
            target.writelines(_cleaned(file, read[file], plan, unreadable))
        packed[file.name] = PackedLog(
            source=file.source,
            path=f"{home}/{plain}",
            name=f"{home}/{name}",
            first_line=read[file].start_line,
            written_at=_written_at(file, read[file], plan),
            own=file.own,
            remembered=file.remembered,
            service=plan.naming.service_of(file.name),
            zone=str(plan.zone_of(file)) if plan.naming.zone_of(file) else None,
        )
    return packed


def _home_in_run(parent: Path, plan: ScanPlan, hider: Hider) -> str:
    run = Path(os.path.abspath(plan.options.evidence_dir or ""))
    parts = parent.relative_to(run).parts if parent.is_relative_to(run) else ()
    return "/".join((RUN, *map(hider.name, parts)))


def _cleaned(file: LogFile, read: SourceSummary, plan: ScanPlan, unreadable: bool) -> Iterator[str]:
    if read.start_line is None:
        return
    # Only a time can end the window before the file ends.
    last = read.end_line if plan.window_of(file) else None
    cleaner = LineRedactor(plan.redactor, browser=file.source == "network")
    with suppress(FileError) if unreadable else nullcontext():
        for block in open_lines(file, LineSplitter(file.name, plan.encoding), for_copy=True):
            if block.is_empty() or block["line"][-1] < read.start_line:
                continue
            if last and block["line"][0] > last:
                break
            block = block.with_columns(cleaner.lines(block["text"]))
            block = block.filter(_line >= read.start_line, _line <= last if last else True)
            if unreadable:  # No search can find a secret in bytes that are no text.
                block = block.filter(~_text.str.contains(_CONTROL))
            yield (block["text"] + "\n").str.join().item()


def _written_at(file: LogFile, read: SourceSummary, plan: ScanPlan) -> datetime:
    """Returns a time that gives the same dates and gaps as the file's own, and is equal for a copy of it."""
    if read.last_seen:
        last = datetime.fromisoformat(read.last_seen)
        return max(last, plan.window_of(file).since or last)
    since = plan.window.since or _EPOCH
    return (
        since - timedelta(seconds=1) if not read.record_count and file.modified < since.timestamp() else since
    )


def withhold_escaped_secrets(packed: ScanPlan, redactor: Redactor) -> None:
    """Withholds each record whose secret shows only once it is decoded, as behind JSON's escapes."""
    for file in packed.files:
        for _ in range(4):
            if not (lines := _leaking_lines(file, packed, redactor)):
                break
            hidden = "[redacted]" if file.source == "network" else leak_marker("withheld")
            scratch = file.path.with_name(".withheld")
            with file.path.open("rb") as source, scratch.open("wb") as target:
                target.writelines(
                    f"{hidden}\n".encode() if n in lines else text for n, text in enumerate(source, 1)
                )
            status = scratch.replace(file.path).stat()
            file = replace(file, size=status.st_size, inode=status.st_ino)
        else:
            raise LbsError(f"{file.name} holds a secret that cannot be cut out, so nothing was packed.")


def _leaking_lines(file: LogFile, packed: ScanPlan, redactor: Redactor) -> set[int]:
    lines: set[int] = set()
    for block in LogReader(replace(packed, files=[file], explicit=Window(), window=Window())).blocks():
        suspects = block.filter(redactor.may_hold_secret(block.select(with_fields(_text)).to_series()))
        clean = redactor.frame(suspects, "text", "fields", is_leak=file.source != "network")
        changed = clean["text"].ne_missing(suspects["text"]) | clean["fields"].ne_missing(suspects["fields"])
        for first, last in suspects.filter(changed).select("line", "end_line").iter_rows():
            lines.update(range(first, last + 1))
    return lines

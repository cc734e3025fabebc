"""Takes the secrets out of the text files that a run left in its evidence folder, so that it can be uploaded."""

import csv
import io
import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import polars as pl
import webencodings

from lbs.errors import FileError
from lbs.files import find_encoding, read_text, replacing
from lbs.ingest.discovery import CAPTURED, SCRIPT_OUTPUT, SECRET_PLACES, describe
from lbs.ingest.files import LogFile, open_like, peek
from lbs.ingest.har import MAX_HAR_BYTES, is_har
from lbs.ingest.lines import LineSplitter, read_blocks
from lbs.ingest.names import is_log_name, source_of
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import resolve
from lbs.scanning.redacted_copy import LineRedactor
from lbs.scanning.secret_places import store_places
from lbs.secrets.documents import redact_document
from lbs.secrets.redactor import Redactor
from lbs.secrets.settings import secret_values
from lbs.workspace.project import Workspace
from lbs.workspace.run_folder import AUTOMATION, CAPTURE, FINAL, RECORD

# Each file's size and time of last modification.
Listing = dict[Path, tuple[int, int]]


def list_evidence(workspace: Workspace, folder: Path) -> Listing:
    """Lists the folder's files. A link is not followed, since what it names lies outside.

    In a folder that holds the project, it lists only the files that a script usually writes.
    """
    holds_project = workspace.root.resolve().is_relative_to(folder.resolve())
    usual = [FINAL, AUTOMATION, "console.log", "network.log", SCRIPT_OUTPUT]
    usual += [path.name for path in folder.glob(f"*{CAPTURED}")]
    listing = {}
    for parent, _, names in [(str(folder), [], usual)] if holds_project else os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if stat.S_ISREG((status := path.lstat()).st_mode):
                    listing[path] = status.st_size, status.st_mtime_ns
    return listing


@contextmanager
def redacting_evidence(
    workspace: Workspace, folder: Path, before: Listing, options: ScanOptions
) -> Iterator[None]:
    """Surrounds a run's scan, so that a secret found in the folder or in the logs is hidden in both.

    It changes only files that differ from the listing `before` the run. The others are the user's.
    """
    rewriter = _Rewriter(workspace.redactor, find_encoding(options.encoding or workspace.config.encoding))
    written = [path for path, state in list_evidence(workspace, folder).items() if before.get(path) != state]
    files = list(filter(rewriter.is_text, (describe(source_of(path.name), path) for path in written)))
    for file in files:
        rewriter.find_secrets(file)
    try:
        yield
    finally:
        for file in files:
            with suppress(FileNotFoundError):
                rewriter.rewrite(describe(file.source, file.path))
    if workspace.redactor.found_count and options.span.start.checkpoints is not None:
        with resolve(workspace, replace(options, evidence_dir=folder)) as plan:
            store_places(folder, plan.outside_logs, workspace.redactor)


def redact_evidence(workspace: Workspace, folder: Path, before: Listing, options: ScanOptions) -> None:
    with redacting_evidence(workspace, folder, before, options):
        pass


class _Rewriter:
    def __init__(self, redactor: Redactor, encoding: webencodings.Encoding) -> None:
        self._redactor, self._encoding = redactor, encoding

    def is_text(self, file: LogFile) -> bool:
        start = peek(file, self._encoding)
        return is_log_name(file.path.name) or not ("\0" in start or start.startswith(("%PDF", "\ufffd")))

    def find_secrets(self, file: LogFile) -> None:
        if file.path.suffix == ".csv":
            self._redactor.add_private(_secret_cells(file))
        if not _is_redacted(file):
            self._clean(file, lambda _: None, is_log=False)

    def rewrite(self, file: LogFile) -> None:
        if _is_redacted(file) and not self._redactor.found_count:
            return
        if not self._clean(file, lambda _: None):
            return
        with replacing(file.path) as scratch:
            with open_like(file.path, scratch) as target:
                # A BOM outranks --encoding in a later scan.
                target.write(b"" if self._encoding == webencodings.UTF8 else "\ufeff".encode())
                self._clean(file, lambda text: target.write(text.encode(errors="replace")))
            # A log's own time dates its stamps.
            os.utime(scratch, (file.modified, file.modified))

    def _clean(self, file: LogFile, write: Callable[[str], object], *, is_log: bool = True) -> bool:
        """Writes the redacted text, and says whether it differs."""
        if not _is_redacted(file) and (
            file.path.suffix == ".json" or is_har(file, peek(file, self._encoding))
        ):
            with suppress(ValueError, RecursionError, FileError):
                document = json.loads(read_text(file.path, MAX_HAR_BYTES))
                clean = redact_document(document, self._redactor, is_request_log=file.source == "network")
                write(json.dumps(clean, indent=2, ensure_ascii=False) + "\n")
                return bool(clean != document)
        is_log = is_log and is_log_name(file.path.name)
        cleaner = LineRedactor(self._redactor, browser=file.source == "network", is_log=is_log)
        changed = False
        with suppress(FileError):  # A damaged archive counts up to the damage.
            for block in read_blocks(file, LineSplitter(file.name, self._encoding)):
                if _is_redacted(file):
                    lines = block.select(self._redactor.hide_found(pl.col("text"))).to_series()
                else:
                    lines = cleaner.lines(block["text"])
                changed = changed or not lines.equals(block["text"])
                write((lines + "\n").str.join().item())
        return changed


def _is_redacted(file: LogFile) -> bool:
    """Tells whether lbs wrote the file itself, without the secrets that it knew at that time."""
    name = file.path.name
    is_report = name in ("report.json", "report.md") and file.path.with_name(RECORD).exists()
    return is_report or name in (SCRIPT_OUTPUT, RECORD, CAPTURE, SECRET_PLACES) or name.endswith(CAPTURED)


def _secret_cells(file: LogFile) -> Iterator[str]:
    """Yields, from a CSV file, the values of the columns that have a secret's name."""
    with suppress(FileError, csv.Error):
        for row in csv.DictReader(io.StringIO(read_text(file.path, MAX_HAR_BYTES))):
            yield from secret_values({name: text for name, text in row.items() if name and text})

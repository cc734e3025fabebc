"""Makes a bundle of one run or of a suite's run. The folder appears whole, or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lbs.errors import FileError, LbsError
from lbs.qa.bundle.manifest import MANIFEST, checksum, write_manifest
from lbs.qa.bundle.pack_run import pack_run
from lbs.qa.bundle.pack_suite import is_suite_run, pack_suite
from lbs.qa.bundle.summary import Summary
from lbs.scanning.options import ScanOptions
from lbs.workspace.project import Workspace

_HINT = "Give --evidence-dir the folder of one case's run, or of a suite's."


def pack(workspace: Workspace, options: ScanOptions, output: Path) -> Summary:
    output, run = Path(os.path.realpath(output)), options.evidence_dir
    if run and not run.is_dir():
        raise FileError(run, None, f"is no folder. {_HINT}")
    with _new_folder(output) as folder:
        if run and is_suite_run(run):
            summary = pack_suite(workspace, options, run, folder)
        elif packed := pack_run(workspace, options, folder):
            index = packed.index
            summary = Summary(verdict=index.verdict, semantic_digest=index.semantic_digest, notes=index.notes)
        else:
            raise LbsError(f"There is no log and no result to pack. {_HINT}")
        write_manifest(folder)
    summary.bundle, summary.verified, summary.digest = str(output), True, checksum(output / MANIFEST)
    return summary


@contextmanager
def _new_folder(output: Path) -> Iterator[Path]:
    if output.suffix.lower() in (".zip", ".tar", ".gz", ".tgz"):
        raise FileError(output, None, "is an archive's name. A bundle is a folder: pack it, then archive it.")
    if output.exists() and (not output.is_dir() or any(output.iterdir()) or output.samefile(".")):
        raise FileError(output, None, "exists already, and a bundle replaces nothing. Name a new folder.")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".lbs-", dir=output.parent) as scratch:
            (folder := Path(scratch, "bundle")).mkdir()
            yield folder
            folder.replace(output)
    except OSError as error:
        raise FileError(output, None, f"cannot be written: {error.strerror}. Choose another path.") from error

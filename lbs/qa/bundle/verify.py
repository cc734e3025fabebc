"""Checks that a bundle is as it was packed, and that its verdicts follow from its logs."""

import os
from pathlib import Path

from lbs.errors import FileError
from lbs.qa.bundle.format import INDEX, SuiteIndex, load_index
from lbs.qa.bundle.manifest import MANIFEST, checksum, differences
from lbs.qa.bundle.summary import Problem, Summary


def verify(folder: Path, digest: str | None = None) -> Summary:
    folder = Path(os.path.abspath(folder))
    if not (os.path.lexists(folder / MANIFEST) or os.path.lexists(folder / INDEX)):
        raise FileError(folder, None, "is no bundle. Give the folder that `lbs evidence pack` wrote.")
    problems = [Problem(*each) for each in differences(folder)]
    if not problems and digest is not None and digest.strip().lower() != checksum(folder / MANIFEST):
        problems.append(Problem("digest", "This is not the bundle that --digest names."))
    if problems:
        return Summary(bundle=str(folder), problems=problems)
    from lbs.qa.bundle.verify_run import verify_run
    from lbs.qa.bundle.verify_suite import verify_suite

    index = load_index(folder)
    summary = verify_suite(folder, index) if isinstance(index, SuiteIndex) else verify_run(folder, index)[0]
    summary.bundle, summary.verified, summary.digest = (
        str(folder),
        not summary.problems,
        checksum(folder / MANIFEST),
    )
    return summary

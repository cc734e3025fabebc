"""Finds the saved incidents whose tracebacks passed through a changed file."""

import re
from collections import defaultdict
from os.path import commonprefix
from posixpath import basename
from typing import NamedTuple

from lbs.history.store import Contents
from lbs.qa.changes import Change
from lbs.stacks import INSTALLED, frame_files, is_application


class PastFault(NamedTuple):
    case_id: str
    change: Change
    run_id: str
    title: str


def faults_in(contents: Contents, changes: list[Change]) -> list[PastFault]:
    """Returns the latest incident for each case and file."""
    by_name = defaultdict(list)
    for change in changes:
        by_name[basename(change.path)].append(change)
    incidents = (
        contents.incidents.drop_nulls(["case_id", "location"])
        .sort("started_at", descending=True, maintain_order=True)
        .unique(["case_id", "fingerprint", "location"], keep="first", maintain_order=True)
        .select("case_id", "run_id", "title", "location", "text")
    )
    found: dict[tuple[str, Change], PastFault] = {}
    for case_id, run_id, title, location, text in incidents.iter_rows():
        # The location stands in where the stored text has lost its frames.
        for frame in frame_files(text or "") or [re.sub(r":\d+(?: in .*)?$", "", location)]:
            for change in by_name.get(basename(frame), ()):
                if _is_same_file(frame, change.path):
                    found.setdefault((case_id, change), PastFault(case_id, change, run_id, title))
    return list(found.values())


def _is_same_file(frame: str, changed: str) -> bool:
    """The code may have run from an image, a package or a web server, so only the paths' ends can agree."""
    if installed := INSTALLED.match(frame):
        return f"/{changed}".endswith(f"/{frame[installed.end() :]}")
    if not is_application(frame, (), ()):
        return False
    ends = [
        [part for part in reversed(path.split("/")) if part not in ("", ".")] for path in (frame, changed)
    ]
    return len(commonprefix(ends)) >= min(2, *map(len, ends))

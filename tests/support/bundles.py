"""Reads and edits the bundle in the test's folder."""

import hashlib
from pathlib import Path

from lbs.qa.bundle.verify import verify
from support.logs import write

BUNDLE = Path("bundle")


def contents(folder=BUNDLE):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def problems(folder=BUNDLE):
    return [(each.kind, each.text) for each in verify(folder).problems]


def reseal(name, old, new):
    """Edits a file as someone would who also corrects the checksums."""
    text = (BUNDLE / name).read_text("utf-8")
    assert old in text
    write(BUNDLE / name, text.replace(old, new))
    files = sorted(each for each in contents().items() if each[0] != "SHA256SUMS")
    write(
        BUNDLE / "SHA256SUMS",
        "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in files),
    )

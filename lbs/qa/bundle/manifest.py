"""A bundle's checksums, as `sha256sum` writes them.

A name in the manifest is only ever compared with the names in the folder. It is never opened.
"""

import hashlib
import os
import re
from pathlib import Path

MANIFEST = "SHA256SUMS"
_LINE = re.compile(rb"([0-9a-f]{64})  ([^\n]+)\n")
_MAX_BYTES = 8 * 2**20


def write_manifest(folder: Path) -> None:
    (folder / MANIFEST).write_bytes(_text({name: checksum(folder / name) for name in _entries(folder)}))


def differences(folder: Path) -> list[tuple[str, str]]:
    """Lists each file that differs from the manifest, as `missing`, `added` or `changed` and its name."""
    entries = _entries(folder)
    if MANIFEST not in entries:
        return [("missing", MANIFEST)]
    if not entries.pop(MANIFEST) or (folder / MANIFEST).stat().st_size > _MAX_BYTES:
        return [("changed", MANIFEST)]
    text = (folder / MANIFEST).read_bytes()
    listed = {os.fsdecode(name): digest.decode() for digest, name in _LINE.findall(text)}
    found = [("changed", MANIFEST)] * (text != _text(listed))
    for name in sorted(listed.keys() | entries.keys()):
        if name not in entries:
            found.append(("missing", name))
        elif name not in listed:
            found.append(("added", name))
        elif not entries[name] or checksum(folder / name) != listed[name]:
            found.append(("changed", name))
    return found


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _text(checksums: dict[str, str]) -> bytes:
    return b"".join(os.fsencode(f"{checksums[name]}  {name}\n") for name in sorted(checksums))


def _entries(folder: Path) -> dict[str, bool]:
    """Lists all but folders, and whether each is a plain file. A link is not followed."""
    found, waiting = {}, [""]
    while waiting:
        with os.scandir(folder / (inside := waiting.pop())) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{inside}{entry.name}/")
                else:
                    found[inside + entry.name] = entry.is_file(follow_symlinks=False)
    return found

"""Copies into a bundle what a verdict rests on beside the logs: the case, the rules and the run's files."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import yaml

from lbs.errors import FileError
from lbs.files import read_text, write_text
from lbs.qa.bundle.format import CASE, RULES, effective_fields
from lbs.qa.bundle.hiding import Hider
from lbs.qa.records import RunRecord
from lbs.qa.runs import write_json
from lbs.rules.loader import PATTERN_FIELDS, built_in_secrets
from lbs.rules.model import Rules
from lbs.scanning.criteria import files_of
from lbs.workspace.assets import Case
from lbs.workspace.run_folder import AUTOMATION, FINAL, RECORD

_STAND_IN = "The run had this file. Its content is left out, because it cannot be redacted.\n"


def pack_case(case: Case | None, folder: Path, hider: Hider) -> None:
    if case:
        _write_yaml(folder / CASE, hider.data(case.raw | {"id": case.id}))


def pack_rules(rules: Rules, folder: Path, hider: Hider) -> None:
    """Writes the project's own rules. Examples may quote real logs and a secret's shape may spell the secret."""
    sections = {
        name: [each for each in entries if each["origin"]]
        for name, entries in msgspec.to_builtins(rules).items()
    }
    replaceable = {each.id for each in built_in_secrets()}
    sections["secrets"] = [each for each in sections["secrets"] if each["id"] in replaceable]
    own = {
        name: [_hidden(effective_fields(each), hider) | {"examples": ["left out"]} for each in entries]
        for name, entries in sections.items()
        if entries
    }
    if own:
        _write_yaml(folder / RULES, {"format_version": 1, **own})


def pack_run_files(run: Path | None, case: Case | None, folder: Path, hider: Hider) -> list[str]:
    """Copies the results, and the files that criteria name. Returns a note on each whose content is left out."""
    if run is None:
        return []
    if record := RunRecord.load(run):
        # Where the logs lay, and their offsets, mean nothing once the logs are cut.
        kept = msgspec.structs.replace(
            record, logs={}, checkpoints=None, end_checkpoints=None, losses=[], excused_in_setup=[]
        )
        kept.flags = msgspec.structs.replace(kept.flags, rules=[], log_names={})
        write_json(folder / RECORD, hider.texts(msgspec.to_builtins(kept)))
    criteria = case.criteria if case else []
    read = [run / name for name in (FINAL, AUTOMATION, *(each.json for each in criteria if each.json))]
    named = [path for each in criteria if each.file for path in files_of(each.file, run)[:1]]
    notes = []
    for path in dict.fromkeys([*read, *named]):
        name = Path(*map(hider.name, path.relative_to(run).parts))
        if not path.exists() or (folder / name).exists():
            continue
        if path in read:
            with suppress(FileError, msgspec.DecodeError, RecursionError):
                write_json(folder / name, hider.data(msgspec.json.decode(read_text(path))))
                continue
        write_text(folder / name, _STAND_IN)
        notes.append(f"{folder.name}/{name.as_posix()} only stands in for the run's file.")
    return notes


def _hidden(entry: dict[str, Any], hider: Hider) -> dict[str, Any]:
    def field(key: str, value: Any) -> Any:
        if key in ("records", "then"):
            return _hidden(value, hider)
        return hider.pattern(value) if key in PATTERN_FIELDS else hider.texts(value)

    # A rule file has no way to say null.
    return {key: field(key, value) for key, value in entry.items() if value is not None}


def _write_yaml(path: Path, value: object) -> None:
    write_text(path, yaml.safe_dump(value, allow_unicode=True, sort_keys=False, width=120))

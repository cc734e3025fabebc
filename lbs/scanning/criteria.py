"""Judges a case's named criteria, from the records of a scan and the files of its run folder."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import Any, Literal

import msgspec
import polars as pl

from lbs.errors import FileError
from lbs.files import read_text
from lbs.frames import holds_any, with_fields
from lbs.normalize.enrich import enrich
from lbs.results import CoverageGap, CriterionResult, Incident, SequenceResult
from lbs.scanning.file_reader import FileStats
from lbs.scanning.plan import ScanPlan
from lbs.secrets.markers import HIDDEN
from lbs.workspace.assets import Criterion
from lbs.workspace.run_folder import EARLIER, RECORD, read_run_result

Answer = tuple[Literal["pass", "fail", "inconclusive"], str]
_QUOTED_CHARACTERS = 200
_NO_FOLDER: Answer = ("inconclusive", "There is no run folder. Give --evidence-dir.")


class Criteria:
    """Takes raw records block by block, and keeps the first that holds each criterion's pattern."""

    def __init__(self, plan: ScanPlan) -> None:
        self._plan = plan
        self._criteria = plan.options.case.criteria if plan.options.case else []
        self._found: dict[tuple[str, str], str] = {}

    def add(self, raw_records: pl.DataFrame) -> None:
        for each in self._criteria:
            for check in ("present", "absent"):
                wanted = getattr(each, check) and (each.name, check) not in self._found
                if wanted and (
                    paths := [path for path in raw_records["path"].unique() if _covers(each, path)]
                ):
                    self._seek(raw_records.filter(pl.col("path").is_in(paths)), each, check)

    def _seek(self, raw_records: pl.DataFrame, criterion: Criterion, check: str) -> None:
        patterns, text = [getattr(criterion, check)], with_fields(pl.col("text"))
        found = raw_records.filter(holds_any(text, patterns))
        if found.is_empty():
            return
        found = enrich(found, self._plan.policy.rules, self._plan.redactor)
        if check == "present":  # A traceback quotes source lines that may never have run.
            searched = pl.when("has_traceback").then("message_text").otherwise("text")
            found = found.filter(~pl.col("has_traceback") | holds_any(with_fields(searched), patterns))
        for path, line, record in found.head(1).select("path", "line", text).iter_rows():
            quoted = _around(record, patterns[0])
            self._found[criterion.name, check] = f"{PurePath(path).name}:{line}: {quoted}"

    def results(
        self,
        file_stats: list[FileStats],
        coverage_gaps: list[CoverageGap],
        sequences: list[SequenceResult],
        incidents: list[Incident],
    ) -> list[CriterionResult]:
        gaps = [gap.reason for gap in coverage_gaps if gap.kind in ("unreadable", "lost")]
        folder = self._plan.options.evidence_dir

        def answers(criterion: Criterion) -> Iterator[Answer]:
            for check in ("present", "absent"):
                if getattr(criterion, check):
                    yield self._of_pattern(criterion, check, file_stats, gaps)
            if criterion.holds:
                rule = next(each for each in sequences if each.id == criterion.holds)
                yield _of_sequence(rule, incidents, gaps)
            judges = {"file": _of_file, "json": self._of_json, "left_running": _of_processes}
            for check, judge in judges.items():
                if getattr(criterion, check):
                    yield judge(criterion, folder) if folder else _NO_FOLDER

        return [_worst(each.name, list(answers(each))) for each in self._criteria]

    def _of_pattern(
        self, criterion: Criterion, check: str, file_stats: list[FileStats], gaps: list[str]
    ) -> Answer:
        if quote := self._found.get((criterion.name, check)):
            return "pass" if check == "present" else "fail", quote
        if gaps:
            return "inconclusive", gaps[0]
        searched = [stats for stats in file_stats if _covers(criterion, stats.file.name)]
        count = sum(stats.records for stats in searched)
        quiet_browser = searched and all(stats.file.source in ("console", "network") for stats in searched)
        if not count and not quiet_browser:
            return "inconclusive", f"No record of {criterion.log or 'any log'} was read."
        detail = f'No record holds "{getattr(criterion, check)}". Records: {count}.'
        return "fail" if check == "present" else "pass", detail

    def _of_json(self, criterion: Criterion, folder: Path) -> Answer:
        if not os.path.isfile(path := folder / criterion.json):
            return "inconclusive", f"The run folder has no {criterion.json}."
        try:
            value = msgspec.json.decode(read_text(path))
        except FileError as error:
            return "inconclusive", str(error)
        except (msgspec.DecodeError, RecursionError) as error:
            return "inconclusive", f"{criterion.json} is no JSON: {error}."
        place = f"{criterion.at} in {criterion.json}" if criterion.at else criterion.json
        try:
            held = _at(value, criterion.at.split(".") if criterion.at else [])
        except LookupError:
            return "fail", f"There is no {place}."
        shown = self._shown(criterion.at, held, json.dumps(held, ensure_ascii=False))
        if _equal(held, criterion.equals):
            return "pass", f"{place} is {shown}."
        return (
            "fail",
            f"{place} is {shown}, not {self._shown(criterion.at, criterion.equals, str(criterion.equals))}.",
        )

    def _shown(self, key: str, value: object, text: str) -> str:
        """Returns the text to show for a value, which is tried with its key so that a secret's name counts too."""
        named = json.dumps({key: value}, ensure_ascii=False)
        return _short(text) if self._plan.redactor.text(named) == named else HIDDEN


def files_of(pattern: str, folder: Path) -> list[Path]:
    """Returns the run folder's files that a criterion names, without those that an earlier run left."""
    paths = [folder / pattern] if not pattern or os.path.lexists(folder / pattern) else folder.glob(pattern)
    return sorted(path for path in paths if os.path.isfile(path) and folder / EARLIER not in path.parents)


def _worst(name: str, answers: list[Answer]) -> CriterionResult:
    status = min((status for status, _ in answers), key=("fail", "inconclusive", "pass").index)
    evidence = dict.fromkeys(detail for each, detail in answers if each == status)
    return CriterionResult(name, status, " ".join(evidence))


def _of_file(criterion: Criterion, folder: Path) -> Answer:
    if found := files_of(criterion.file, folder):
        return "pass", f"The run folder has {found[0].relative_to(folder).as_posix()}."
    return "fail", f"The run folder has no {criterion.file}."


def _covers(criterion: Criterion, path: str) -> bool:
    return fnmatchcase(PurePath(path).name, criterion.log or "*")


def _short(text: str) -> str:
    return " ".join(text[:_QUOTED_CHARACTERS].split()) + "…" * (len(text) > _QUOTED_CHARACTERS)


def _around(text: str, pattern: str) -> str:
    """Returns the start of a record, or the part with the pattern if the start would not show it."""
    start = text.lower().find(pattern.lower())
    return (
        _short(text)
        if start + len(pattern) <= _QUOTED_CHARACTERS
        else "…" + _short(text[text.rfind(" ", 0, max(start - 40, 0)) + 1 :])
    )


def _of_sequence(rule: SequenceResult, incidents: list[Incident], gaps: list[str]) -> Answer:
    if rule.status == "idle":
        return "inconclusive", f"The rule {rule.id} met no record."
    if rule.status == "held":
        held = f"The rule {rule.id} held. Records: {rule.record_count}."
        return ("inconclusive", gaps[0]) if gaps else ("pass", held)
    own = [each for each in incidents if each.title.endswith(f"(rule {rule.id})")]
    proofs = [f" {PurePath(s.path).name}:{s.line}: {_short(s.text)}" for each in own for s in each.samples]
    detail = f"The rule {rule.id} is {rule.status}.{''.join(proofs[:1])}"
    return "fail" if rule.status == "broken" else "inconclusive", detail


def _of_processes(_: Criterion, folder: Path) -> Answer:
    left = read_run_result(folder, (RECORD,)).data.get("left_running")
    if not isinstance(left, list):
        return "inconclusive", "The run's processes were not watched. That takes `lbs test run` on Linux."
    if left:
        return "fail", f"Left running: {_short(', '.join(map(str, left)))}."
    return "pass", "Every process that the case started had ended."


def _at(value: Any, steps: Sequence[str]) -> Any:
    if not steps:
        return value
    if isinstance(value, list) and steps[0].isdecimal():
        return _at(value[int(steps[0])], steps[1:])
    members, dotted = value if isinstance(value, dict) else {}, ".".join(steps)
    return members[dotted] if dotted in members else _at(members[steps[0]], steps[1:])


def _equal(held: object, wanted: str | None) -> bool:
    """Compares a JSON value with a case's text, which is read as JSON if possible, so "false" is not false."""
    value: object = wanted
    with suppress(msgspec.DecodeError, RecursionError):
        value = msgspec.json.decode(wanted or "")
    return _typed(held) == _typed(value)


def _typed(value: object) -> object:
    """Tags each value with whether it is a boolean, because in Python True equals 1."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    return list(map(_typed, value)) if isinstance(value, list) else (isinstance(value, bool), value)

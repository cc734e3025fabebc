"""Settles a request, the workspace and lbs.toml into what one scan reads, and how."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta, timezone, tzinfo
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import webencodings

from lbs.classify.policy import Declaration, Policy
from lbs.errors import LbsError
from lbs.files import find_encoding
from lbs.ingest import discovery, names
from lbs.ingest.copies import Candidate
from lbs.ingest.files import LogFile, peek
from lbs.results import SOURCES, Skipped, SourceSummary
from lbs.rules.loader import load_rules
from lbs.rules.model import Rules, Trouble
from lbs.scanning.checkpoints import is_marked, since_marks, until_marks, with_relatives
from lbs.scanning.locating import displaced, locate
from lbs.scanning.options import ScanOptions
from lbs.scanning.run_error import error_log
from lbs.scanning.secret_places import learn_from_places
from lbs.scanning.sought_texts import sought_texts
from lbs.secrets.redactor import Redactor
from lbs.times import Window, machine_zone, parse_time, parse_zone, stated_offset
from lbs.workspace import langbot
from lbs.workspace.config import Config, load_config
from lbs.workspace.project import Workspace
from lbs.workspace.run_folder import is_result

# Some file systems keep times only to this many seconds.
_FILE_TIME_STEP = 2
_STAMP_OFFSET = re.compile(r"(?m)^.{0,60}?\d\d:\d\d:\d\d(?:[.,]\d+)? ?([+-](?:0\d|1[0-4]):?(?:00|30|45))\b")


@dataclass
class ScanPlan:
    request: ScanOptions
    policy: Policy
    redactor: Redactor
    encoding: webencodings.Encoding
    backend_url: str | None
    zone: tzinfo = field(default_factory=lambda: timezone(timedelta()))
    zone_basis: str = ""
    files: list[LogFile] = field(default_factory=list)
    absent: list[SourceSummary] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    explicit: Window = field(default_factory=Window)
    window: Window = field(default_factory=Window)
    tail_lines: int | None = None
    bad_options: list[str] = field(default_factory=list)

    @property
    def outside_logs(self) -> list[LogFile]:
        return [file for file in self.files if not file.own]

    def window_of(self, file: LogFile) -> Window:
        return self.explicit if file.own or file.remembered else self.window

    def is_named_by_criterion(self, file: LogFile) -> bool:
        criteria = self.request.case.criteria if self.request.case else []
        patterns = (name for each in criteria for name in (each.file, each.json, each.log) if name)
        return any(fnmatch(file.name, f"*/{pattern}") for pattern in patterns)


@contextmanager
def resolve(workspace: Workspace, request: ScanOptions) -> Iterator[ScanPlan]:
    config = load_config(workspace.root)
    rules = all_rules(workspace, config, request)
    # A script or a service may have variables of its own, and --rules may name further secrets.
    workspace.redactor.add_environment(workspace.env)
    workspace.redactor.add_rules(rule for rule in rules.secrets if rule.origin)
    plan = ScanPlan(
        request,
        _policy(rules, config, request),
        workspace.redactor,
        find_encoding(request.encoding or config.encoding),
        workspace.env.get(langbot.BACKEND_URL) or config.backend_url,
    )
    with TemporaryDirectory(prefix="lbs-") as scratch:
        plan.files, plan.absent = locate(workspace, request, Path(scratch))
        _add_displaced(workspace, plan)
        if request.marks is not None and not (request.since or request.until):
            plan.files, plan.absent, losses = since_marks(plan.files, plan.absent, request.marks)
            if request.end_marks is not None:
                plan.files, lost_since = until_marks(plan.files, request.end_marks)
                losses = list(dict.fromkeys(losses + lost_since))
            plan.request = replace(request, losses=[*request.losses, *losses])
        errors, unread = error_log(request.evidence_dir, Path(scratch))
        plan.files += errors
        plan.request = replace(plan.request, losses=[*plan.request.losses, *unread])
        _settle_zone(plan, config)
        _settle_window(plan)
        _narrow_discovered(plan)
        _add_rotated(plan)
        if request.evidence_dir:
            learn_from_places(request.evidence_dir, plan.outside_logs, plan.redactor)
        workspace.logs.update(file.path for file in plan.files)
        _list_skipped(plan)
        _drop_copies(plan)
        workspace.redactor.add_sought_texts(sought_texts(plan.policy, request.case))
        yield plan


def all_rules(workspace: Workspace, config: Config, request: ScanOptions) -> Rules:
    rules = load_rules([*map(Path, request.rules)], [workspace.root / each for each in config.rules])
    entries = {entry.id: entry for entry in rules.troubleshooting}
    for own in workspace.troubleshooting:
        known = entries.get(own.id) or Trouble(id=own.id, title=own.id, examples=[])
        words = {
            name: getattr(own, name) or getattr(known, name)
            for name in ("title", "category", "likely_causes", "fix_steps", "verification")
        }
        patterns = [pattern for pattern in (*known.patterns, *own.patterns) if pattern.strip()]
        entries[own.id] = msgspec.structs.replace(known, patterns=patterns, origin=str(own.path), **words)
    rules.troubleshooting = list(entries.values())
    return rules


def _policy(rules: Rules, config: Config, request: ScanOptions) -> Policy:
    case = request.case

    def patterns(name: str) -> list[str]:
        return [
            each
            for each in dict.fromkeys((*getattr(case, name, ()), *getattr(request, name)))
            if each.strip()
        ]

    declarations = [
        Declaration(match, "case" if case and match in case.expected_failures else "--expected-failure")
        for match in patterns("expected_failures")
    ] + [
        Declaration(
            each.match,
            "lbs.toml",
            each.reason,
            each.max_count,
            bool(each.expires and each.expires < date.today()),
            each.service,
            each.logger,
        )
        for each in config.allow
        if not each.cases or (case and case.id in each.cases)
    ]
    declarations += [
        Declaration(fingerprint, "a set-up case", max_count=count)
        for fingerprint, count in request.excused_in_setup.items()
    ]
    asked = [*case.sequences, *(each.holds for each in case.criteria if each.holds)] if case else []
    for name in {*asked, *config.sequences} - {rule.id for rule in rules.sequences}:
        raise LbsError(f"There is no sequence rule {name!r}. Add its folder to `rules` in lbs.toml.")
    return Policy(
        rules,
        case.troubleshooting if case else (),
        patterns("success_patterns"),
        patterns("failure_patterns"),
        declarations,
        [path.replace("\\", "/") for path in config.app_paths],
        [rule for rule in rules.sequences if rule.always or rule.id in (*asked, *config.sequences)],
        asked,
    )


def _add_displaced(workspace: Workspace, plan: ScanPlan) -> None:
    """A log in the evidence folder does not stand in for one that the run watched, or that it was copied from."""
    configured, added = displaced(workspace, plan.request, plan.files), []
    for source in dict.fromkeys(file.source for file in configured):
        logs = [file for file in configured if file.source == source]
        own = (Candidate(file, plan.encoding) for file in plan.files if file.own and file.source == source)
        watched = any(is_marked(file, plan.request.marks or ()) for file in logs)
        if watched or any(each.is_numbered or each.share_in(with_relatives(logs, [])) >= 0.5 for each in own):
            added += logs
    if added:
        files = sorted([*added, *plan.files], key=lambda file: SOURCES.index(file.source))
        plan.files = discovery.in_time_order(files)


def _add_rotated(plan: ScanPlan) -> None:
    """Adds the rotated files of each named log that the window can touch."""
    if not plan.window:
        return
    named = [
        file
        for file in plan.files
        if not (file.remembered or file.auto_detected) and names.is_current(file.path.name)
    ]
    since = plan.window.since
    touched = [
        file
        for file in with_relatives(named, [])
        if since is None or file.modified >= since.timestamp() - _FILE_TIME_STEP
    ]
    plan.files = discovery.in_time_order([*plan.files, *touched])


def _list_skipped(plan: ScanPlan) -> None:
    if (folder := plan.request.evidence_dir) and folder.is_dir():
        read = {os.path.realpath(file.path) for file in plan.files}
        others = discovery.survey(folder)[1]
        plan.skipped = [each for each in others if os.path.realpath(each.path) not in read]


def _drop_copies(plan: ScanPlan) -> None:
    named = {os.path.abspath(name) for each in plan.request.logs.values() for name in each}
    for file in [file for file in plan.files if file.own]:
        if file.name in named or file.name.endswith(discovery.CAPTURED) or is_result(file.name):
            continue
        if not plan.is_named_by_criterion(file) and (original := _original_of(file, plan)):
            plan.files.remove(file)
            plan.skipped.append(Skipped(file.name, f"It is a copy: it only repeats lines of {original}."))


def _original_of(file: LogFile, plan: ScanPlan) -> str | None:
    """The name of the log, or logs, that hold each line of a file of the evidence folder."""
    copy = Candidate(file, plan.encoding)
    # Two logs of the folder may share lines by chance, unless one quotes the other with line numbers.
    logs = [
        each
        for each in plan.files
        if each is not file
        and (copy.is_numbered or not each.own or each.name.endswith(discovery.CAPTURED))
        and file.source in (each.source, "backend")
    ]
    if copy.is_dated:
        cut = [each for each in logs if each.remembered or plan.window_of(each)]
        whole = [replace(each, start=0) for each in discovery.in_time_order(logs + with_relatives(cut, []))]
        is_copy = copy.share_in(whole) == 1
    else:
        uncut = [each for each in logs if not plan.window_of(each)]
        grown = (each for each in logs if each.size > each.start)
        is_copy = copy.share_in(uncut) == 1 or any(map(copy.is_all_of, grown))
    if not is_copy:
        return None
    return logs[0].name if len(logs) == 1 else "the other logs"


def _narrow_discovered(plan: ScanPlan) -> None:
    """Of the discovered files, those that the window can touch, and the newest in any case."""
    discovered = [file for file in plan.files if file.auto_detected and not file.remembered]
    newest = max(reversed(discovered), key=lambda file: file.modified, default=None)
    since = plan.window.since

    def touched(file: LogFile) -> bool:
        return bool(plan.window) and (since is None or file.modified >= since.timestamp() - 86_400)

    plan.files = [file for file in plan.files if file not in discovered or file is newest or touched(file)]


def _settle_zone(plan: ScanPlan, config: Config) -> None:
    request = plan.request
    if named := request.tz or config.tz:
        plan.zone, plan.zone_basis = parse_zone(named), "--tz" if request.tz else "lbs.toml"
        return
    plan.zone, plan.zone_basis = machine_zone(), "this machine's zone"
    bounds = (request.since, request.until, request.started_at, request.finished_at)
    offset, basis = next(filter(None, map(stated_offset, bounds)), None), "the window's offset"
    if not offset:
        stated = (
            found[1] for file in plan.files for found in _STAMP_OFFSET.finditer(peek(file, plan.encoding))
        )
        offset, basis = (
            next(filter(None, (parse_zone(each).utcoffset(None) for each in stated)), None),
            "other stamps of this run",
        )
    year = date.today().year
    if offset and offset not in {plan.zone.utcoffset(datetime(year, month, 1)) for month in (1, 7)}:
        plan.zone, plan.zone_basis = timezone(offset), basis


def _settle_window(plan: ScanPlan) -> None:
    request = plan.request

    def bound(text: str | None, name: str, end: bool) -> datetime | None:
        time = None if text is None else parse_time(text, plan.zone, end)
        if text is not None and time is None:
            plan.bad_options.append(
                f"{name} is no time: {text[:60]!r}. Use ISO 8601, or a span with its unit, such as 10m."
            )
        return time

    explicit = Window(bound(request.since, "--since", False), bound(request.until, "--until", True))
    window = Window(
        explicit.since or bound(request.started_at, "The result's start", False),
        explicit.until or bound(request.finished_at, "The result's end", True),
    )
    if window.since and window.until and window.since > window.until:
        plan.bad_options.append(
            "The window starts after it ends. Check --since, --until and the result's times."
        )
    else:
        plan.explicit, plan.window = explicit, window
    if request.tail_lines is not None and request.tail_lines < 1:
        plan.bad_options.append("--tail-lines must be 1 or more.")
    else:
        plan.tail_lines = request.tail_lines


def require_sound(plan: ScanPlan) -> None:
    """For callers that have no report in which bad input could be a finding."""
    missing = [missing_message(each) for each in plan.absent if each.status == "missing"]
    problems = plan.bad_options + missing
    if not problems and not plan.files:
        problems = ["There is no log to read. Name one, here or in lbs.toml."]
    if problems:
        raise LbsError(" ".join(problems))


def missing_message(source: SourceSummary) -> str:
    if Path(source.path).is_dir():
        return f"The {source.source} log {source.path} is a folder. Give a quoted glob, or --evidence-dir."
    return f"There is no {source.source} log at {source.path}. Check the path."

"""Resolves the options, the workspace and lbs.toml into a frozen plan of what one scan reads, and how."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from pathlib import Path
from tempfile import TemporaryDirectory

import webencodings
from msgspec import structs

from lbs.classify.policy import LogName, Policy
from lbs.errors import LbsError
from lbs.files import find_encoding
from lbs.ingest.files import LogFile, peek
from lbs.results import Skipped, SourceSummary
from lbs.scanning import runner_input, selection
from lbs.scanning.checkpoints import cut_to_span
from lbs.scanning.locating import locate
from lbs.scanning.naming import Naming, stem_of
from lbs.scanning.options import ScanOptions
from lbs.scanning.rule_choice import all_rules, policy_of
from lbs.scanning.run_error import error_log
from lbs.scanning.secret_places import learn_from_places
from lbs.scanning.sought_texts import sought_texts
from lbs.scanning.zones import choose_zone
from lbs.secrets.redactor import Redactor
from lbs.times import Window, parse_time
from lbs.workspace import langbot
from lbs.workspace.project import Workspace


@dataclass(frozen=True, kw_only=True)
class ScanPlan:
    options: ScanOptions
    policy: Policy
    redactor: Redactor
    encoding: webencodings.Encoding
    backend_url: str | None
    # The zone of stamps without an offset, and where it came from.
    zone: tzinfo
    zone_basis: str
    naming: Naming
    files: Sequence[LogFile]
    absent: Sequence[SourceSummary]
    skipped: Sequence[Skipped] = ()
    # The span's known losses, and those that showed when the files were located.
    losses: Sequence[str] = ()
    # --since and --until alone.
    explicit: Window
    # The explicit window, with the span's times in place of absent bounds.
    window: Window
    tail_lines: int | None = None
    bad_options: Sequence[str] = ()

    @property
    def outside_logs(self) -> list[LogFile]:
        return [file for file in self.files if not file.own]

    @property
    def has_browser_logs(self) -> bool:
        return any(file.source in ("console", "network") for file in self.files)

    def window_of(self, file: LogFile) -> Window:
        return self.explicit if file.own or file.remembered else self.window

    def zone_of(self, file: LogFile) -> tzinfo:
        own = self.naming.zone_of(file)
        return own.zone if own else self.zone

    def zone_basis_of(self, file: LogFile) -> str:
        own = self.naming.zone_of(file)
        return own.basis if own else self.zone_basis

    def policy_for(self, files: Iterable[LogFile]) -> Policy:
        """Returns the policy with the names of these files. Followed logs may have more than the plan."""
        names = {file.name: LogName(self.naming.service_of(file.name), stem_of(file)) for file in files}
        return replace(self.policy, log_names=names)


@contextmanager
def resolve(workspace: Workspace, options: ScanOptions) -> Iterator[ScanPlan]:
    """Yields the plan. Its copies of stdin and pipes exist until the block ends."""
    config, redactor = workspace.config, workspace.redactor
    rules = all_rules(workspace, config, options)
    # A script or a service may have variables of its own, and --rules may name further secrets.
    redactor.add_environment(workspace.env)
    redactor.add_rules(rule for rule in rules.secrets if rule.origin)
    policy = policy_of(rules, config, options)
    if run := runner_input.runner_results_of(options):
        redactor.add_private(runner_input.credentials_of(run))
        declarations = [*policy.declarations, *runner_input.declarations_of(run)]
        policy = replace(
            policy, runner_results=run, declarations=declarations, quiet_seconds=config.quiet_seconds
        )
    redactor.add_sought_texts(sought_texts(policy, options.case))
    encoding = find_encoding(options.encoding or config.encoding)
    with TemporaryDirectory(prefix="lbs-") as scratch:
        files, absent, losses = _inputs(workspace, options, encoding, Path(scratch))
        naming = Naming.of(workspace, options)
        heads = (peek(file, encoding) for file in files if not naming.zone_of(file))
        zone, zone_basis = choose_zone(options, config, heads)
        if run:
            # A runner's times are in UTC wherever it ran, so they must not choose the zone.
            pages = runner_input.page_logs(run, Path(scratch))
            files, losses = files + pages, [*losses, *run.losses]
            policy = replace(policy, page_logs=[file.name for file in pages])
            if not options.runner_results:
                options = options.within(runner_input.span_of(run, config.quiet_seconds))
        explicit, window, bad_options = _windows(options, zone)
        tail_lines = options.tail_lines
        if tail_lines is not None and tail_lines < 1:
            tail_lines, bad_options = None, [*bad_options, "--tail-lines must be 1 or more."]
        files = selection.with_rotated(selection.without_stale(files, window), window)
        plan = ScanPlan(
            options=options,
            policy=policy,
            redactor=redactor,
            encoding=encoding,
            backend_url=workspace.env.get(langbot.BACKEND_URL) or config.backend_url,
            zone=zone,
            zone_basis=zone_basis,
            naming=naming,
            files=files,
            absent=[structs.replace(each, service=naming.service_of(each.path)) for each in absent],
            losses=losses,
            explicit=explicit,
            window=window,
            tail_lines=tail_lines,
            bad_options=bad_options,
        )
        if options.evidence_dir:
            learn_from_places(options.evidence_dir, plan.outside_logs, redactor)
        workspace.logs.update(file.path for file in files)
        originals, copies = selection.without_copies(files, options, encoding, plan.window_of)
        yield replace(
            plan, files=originals, skipped=selection.unread_in(options.evidence_dir, files) + copies
        )


def _inputs(
    workspace: Workspace, options: ScanOptions, encoding: webencodings.Encoding, scratch: Path
) -> tuple[list[LogFile], list[SourceSummary], list[str]]:
    """Returns the files cut to the span, the logs that are absent, and all known losses."""
    files, absent = locate(workspace, options, scratch)
    files = selection.with_displaced(workspace, options, files, encoding)
    lost: list[str] = []
    if not (options.since or options.until):
        files, absent, lost = cut_to_span(files, absent, options.span)
    errors, unread = error_log(options.evidence_dir, scratch)
    return files + errors, absent, [*options.span.losses, *lost, *unread]


def _windows(options: ScanOptions, zone: tzinfo) -> tuple[Window, Window, list[str]]:
    """Returns the explicit window, the one that the span's times complete, and what is wrong with them."""
    problems = []

    def bound(text: str | None, name: str, end: bool) -> datetime | None:
        time = None if text is None else parse_time(text, zone, end)
        if text is not None and time is None:
            problems.append(
                f"{name} is no time: {text[:60]!r}. Use ISO 8601, or a span with its unit, such as 10m."
            )
        return time

    explicit = Window(bound(options.since, "--since", False), bound(options.until, "--until", True))
    window = Window(
        explicit.since or bound(options.span.start.time, "The result's start", False),
        explicit.until or bound(options.span.end.time, "The result's end", True),
    )
    if window.since and window.until and window.since > window.until:
        problems.append("The window starts after it ends. Check --since, --until and the result's times.")
        return Window(), Window(), problems
    return explicit, window, problems


def require_sound(plan: ScanPlan) -> None:
    """Raises on bad input. It is for callers that have no report in which that could be a finding."""
    missing = [missing_message(each) for each in plan.absent if each.status == "missing"]
    problems = [*plan.bad_options, *missing]
    if not problems and not plan.files:
        problems = ["There is no log to read. Name one, here or in lbs.toml."]
    if problems:
        raise LbsError(" ".join(problems))


def missing_message(source: SourceSummary) -> str:
    log = f"log of the service {source.service}" if source.service else f"{source.source} log"
    if Path(source.path).is_dir():
        return f"The {log} at {source.path} is a folder. Give a quoted glob, or --evidence-dir."
    return f"There is no {log} at {source.path}. Check the path."

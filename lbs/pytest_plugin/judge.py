"""Scans the logs of a pytest session, and saves and writes the one report."""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from lbs import report
from lbs.capture.quiet import wait_for_quiet
from lbs.errors import LbsError
from lbs.history.options import HistoryOptions
from lbs.history.writer import HistoryWriter
from lbs.pytest_plugin.log_watch import LogWatch
from lbs.pytest_plugin.traffic import clock, stamp
from lbs.report import github
from lbs.report.destinations import destinations, write_all
from lbs.results import Checkpoint, ScanReport
from lbs.runner_results import RunnerResults
from lbs.scanning.engine import run_scan
from lbs.scanning.options import ScanOptions
from lbs.scanning.spans import Boundary, Span
from lbs.workspace.project import Workspace


class Judge:
    def __init__(self, workspace: Workspace, logs: LogWatch, flags: Namespace, folder: Path) -> None:
        """Refuses bad flags before any test runs. Their paths start from `folder`."""
        self._workspace, self._logs = workspace, logs
        self._case = workspace.case(flags.lbs_case) if flags.lbs_case else None
        self._writer = HistoryWriter(workspace.root, _history_options(flags))
        # `addopts` and the command line may name the same file.
        paths = dict.fromkeys(folder / Path(each).expanduser() for each in flags.lbs_output or ())
        self._outputs = destinations(list(paths))
        self._report: ScanReport | None = None
        self._scanned_to: list[Checkpoint] = []

    def scan(self, results: RunnerResults, *, may_be_silent: bool) -> ScanReport:
        """Judges the session so far. A second call reads only what is new, unless that may change the verdict."""
        self._logs.drop_unused()
        if self._logs.watched.logs:
            wait_for_quiet(self._logs.look, self._workspace.config.quiet_seconds)
        workspace = self._workspace.reloaded()  # A test may have written a secret to `.env`.
        if not self._report or self._is_outdated(self._report, workspace):
            self._scanned_to = self._logs.latest
            options = self._options(results)
            # A suite that has no backend log may leave its other logs silent.
            captured = may_be_silent or not options.logs.get("backend")
            self._report = self._writer.scan(workspace, replace(options, captured=captured))
        return self._report

    def publish(self, results: RunnerResults, guard: ScanReport) -> None:
        options = self._options(results).within(Span(end=Boundary(stamp(clock()))))
        try:
            self._writer.record(self._workspace, options, guard)
        finally:
            write_all(self._outputs, partial(report.render, guard), self._workspace.logs)

    def tell_github(self, guard: ScanReport) -> None:
        github.publish(
            partial(report.render, guard, "markdown"), [guard], [each.path for each in self._outputs]
        )

    def _options(self, results: RunnerResults) -> ScanOptions:
        logs = self._logs
        # The span has no end, so a line that comes during the scan may be read twice, but is never missed.
        start = Boundary(stamp(results.start or clock()), logs.watched.start)
        return replace(
            logs.options(),
            span=Span(start).with_losses(logs.losses),
            runner_results=replace(results, log_sizes=logs.sizes_by_path()),
            case=self._case,
        )

    def _is_outdated(self, earlier: ScanReport, workspace: Workspace) -> bool:
        if self._logs.latest == self._scanned_to:
            return False
        if self._case or self._logs.losses or earlier.doubts or earlier.sequences:
            return True
        if any(each.status != "scanned" for each in earlier.sources):
            return True
        rest = replace(self._logs.options(), span=Span.of_checkpoints(self._scanned_to), captured=True)
        return run_scan(workspace, rest).status != "pass"


def _history_options(flags: Namespace) -> HistoryOptions:
    if flags.lbs_fail_on == "new" and not flags.lbs_baseline:
        raise LbsError("--lbs-fail-on new needs --lbs-baseline, with a saved run's id or a JSON report.")
    labels = [label.partition("=") for label in flags.lbs_label or ()]
    if not all(key.strip() and equals for key, equals, _ in labels):
        raise LbsError("--lbs-label takes KEY=VALUE, such as --lbs-label branch=main.")
    return HistoryOptions(
        folder=Path(flags.lbs_history).expanduser().absolute() if flags.lbs_history else None,
        save=flags.lbs_save,
        run_id=flags.lbs_run_id,
        labels={key.strip(): value.strip() for key, _, value in labels},
        baseline=flags.lbs_baseline,
        only_new_fails=flags.lbs_fail_on == "new",
        any_fails=flags.lbs_fail_on == "any",
    )

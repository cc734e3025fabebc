"""What commands use to compare a run with the baseline and the history, and to save it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import polars as pl
from msgspec import UNSET

from lbs.errors import LbsError
from lbs.history import git, queries, snapshots, store
from lbs.history.baseline import Baseline, add_gap_for_left_out_incidents
from lbs.history.differences import differences_from_history
from lbs.history.options import DEFAULT_FOLDER, HistoryOptions
from lbs.history_results import Label, SavedRun, Snapshot
from lbs.results import Report, ScanReport
from lbs.scanning.engine import record_blocks, run_scan
from lbs.scanning.options import ScanOptions
from lbs.scanning.run_options import result_folder, with_run_window
from lbs.scanning.stored_scan import best_scan
from lbs.scanning.template_counts import TOO_MANY, cleaned
from lbs.secrets.redactor import Redactor
from lbs.workspace.project import Workspace
from lbs.workspace.run_folder import read_run_result

MAX_NAMED_FILES = 5
Scanner = Callable[[Workspace, ScanOptions], ScanReport]


class HistoryWriter:
    """Scans and saves runs. Create it before a run starts, so that a missing baseline is refused early."""

    def __init__(self, root: Path, options: HistoryOptions) -> None:
        self._options = options
        self._folder = options.folder or root / DEFAULT_FOLDER
        self._contents = store.read(self._folder)
        self._heads: dict[Path, git.Commit | None] = {}
        self._baseline: list[Snapshot] = []
        if options.baseline and snapshots.names_file(options.baseline):
            self._baseline = [snapshots.of_file(Path(options.baseline))]
        elif options.baseline:
            self._baseline = snapshots.named(self._contents, options.baseline)

    @property
    def has_baseline(self) -> bool:
        """Whether the flags say which incidents fail, in place of the baseline that a run was made with."""
        return self._options.only_new_fails or self._options.any_fails

    def judge(self, workspace: Workspace, scan_options: ScanOptions, scan: Scanner = run_scan) -> ScanReport:
        """Calls `scan` and then `record`, for a command whose result is the scan itself."""
        report = self.scan(workspace, scan_options, scan)
        self.record(workspace, scan_options, report)
        return report

    def scan(self, workspace: Workspace, scan_options: ScanOptions, scan: Scanner = run_scan) -> ScanReport:
        """Calls `scan` once, with the baseline applied."""
        if self._options.records and any("-" in logs for logs in scan_options.logs.values()):
            raise LbsError("--save-records reads the logs again, so not from stdin. Write them to a file.")
        counts_templates = self._options.save or self._contents.runs["template_count"].count() > 0
        report = self._against_baseline(
            workspace, replace(scan_options, counts_templates=counts_templates), scan
        )
        return report if self.has_baseline else best_scan(report, scan_options)

    def _against_baseline(self, workspace: Workspace, scan_options: ScanOptions, scan: Scanner) -> ScanReport:
        if not self._baseline:
            return scan(workspace, scan_options)
        baseline = Baseline.for_case(self._baseline, scan_options.case.id if scan_options.case else None)
        lenient = baseline.declare(scan_options) if self._options.only_new_fails else scan_options
        report = scan(workspace, lenient)
        baseline.mark(report, set(lenient.expected_failures) - set(scan_options.expected_failures))
        if self._options.only_new_fails:
            add_gap_for_left_out_incidents(report)
        return report

    def record(self, workspace: Workspace, scan_options: ScanOptions, result: ScanReport | Report) -> None:
        """Marks the incidents as new or known, adds the differences, and saves the run if that was asked for."""
        if not (self._options.save or self._contents.runs.height or self._contents.skipped):
            return
        report, redactor = snapshots.scan_of(result), workspace.redactor
        span = with_run_window(scan_options).span
        run_id = self._options.run_id or _default_run_id(result, scan_options)
        snapshot = snapshots.of_result(
            result,
            run_id=run_id and redactor.text(run_id),
            case_id=redactor.text(scan_options.case.id) if scan_options.case else None,
            started_at=span.start.time,
            finished_at=span.end.time,
        )
        if (folder := result_folder(scan_options)) and not snapshot.run.evidence_dir:
            snapshot.run.evidence_dir = redactor.text(str(folder))
        if run_id and not self._options.run_id:
            if self._options.save and store.saved_since(self._folder, snapshot.run, self._contents):
                self._contents = store.read(self._folder)
            times = (span.start.time, span.end.time, *snapshots.window_of_tests(report))
            dated = any((*times, *(each.first_seen for each in report.sources)))
            snapshot.run.run_id = snapshots.unique_name(snapshot, self._contents, dated=dated)
        queries.mark_new_and_known(report.incidents, snapshot.run, self._contents, self._folder)
        warnings = self._contents.skipped[:MAX_NAMED_FILES]
        if len(self._contents.skipped) > MAX_NAMED_FILES:
            warnings.append(f"`lbs history list` names all {len(self._contents.skipped):,} skipped files.")
        counted, report.templates = report.templates, UNSET
        templates = cleaned(counted, redactor) if isinstance(counted, pl.DataFrame) else None
        if templates is not None:
            found, skipped = differences_from_history(
                report, templates, snapshot.run, self._folder, self._contents
            )
            # A saved line may hold what is only now known as a secret.
            report.differences = redactor.many_texts(found) if found else []
            warnings += skipped[:MAX_NAMED_FILES]
        elif counted is None:
            warnings.append(f"Differences are not sought. {TOO_MANY}")
        if isinstance(result, Report):
            result.differences = report.differences
        if self._options.save:
            self._add_metadata(snapshot.run, workspace, redactor)
            try:
                warnings += self._save(snapshot, templates, workspace, scan_options)
                report.saved_as = snapshot.run.run_id
            except LbsError as error:
                if not self._options.best_effort:
                    raise
                warnings.append(f"The run is not in the history. {error}")
        report.scan.warnings += map(redactor.text, warnings)

    def _add_metadata(self, run: SavedRun, workspace: Workspace, redactor: Redactor) -> None:
        labels = {
            redactor.text(key): redactor.setting(key, text) for key, text in self._options.labels.items()
        }
        run.suite_id, run.git_commit = self._options.suite_id, labels.pop("commit", None)
        # Reporting on a run again may change its verdict, but not how it came about.
        again = self._contents.runs.filter(queries.is_run(run), started_at=run.started_at)
        for earlier in snapshots.saved_runs(again):
            run.suite_id = run.suite_id or earlier.suite_id
            run.git_commit = run.git_commit or earlier.git_commit
            labels = {each.key: each.value for each in earlier.labels} | labels
        run.labels = [Label(key, value) for key, value in labels.items()]
        if run.git_commit or again.height:
            return
        if (repository := git.repository(workspace)) not in self._heads:
            self._heads[repository] = git.checked_out(repository)
        head = self._heads[repository]
        if head and not (self._options.old_runs and head.made_at > run.started_at):
            run.git_commit = head.name

    def _save(
        self,
        snapshot: Snapshot,
        templates: pl.DataFrame | None,
        workspace: Workspace,
        scan_options: ScanOptions,
    ) -> list[str]:
        """Saves the run, without its records if the logs cannot be read again. Returns warnings."""
        rows, warnings = None, []
        if self._options.records:
            try:
                rows = store.save(self._folder, snapshot, templates, record_blocks(workspace, scan_options))
            except LbsError as error:
                warnings.append(f"The run is saved without its records. {error}")
        self._contents = self._contents.adding(*(rows or store.save(self._folder, snapshot, templates)))
        return warnings


def _default_run_id(result: ScanReport | Report, scan_options: ScanOptions) -> str | None:
    if isinstance(result, Report) and result.run_id:
        return result.run_id
    if not (folder := result_folder(scan_options)):
        return None
    folder = folder.resolve()
    # A suite's folders bear their cases' names, in every run of the suite.
    in_suite = scan_options.case and folder.name == scan_options.case.id
    by_folder = f"{folder.parent.name}-{folder.name}" if in_suite else folder.name
    return read_run_result(folder).text("run_id") or by_folder

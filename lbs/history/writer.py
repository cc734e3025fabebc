"""The one way in for commands: judge a run against the baseline and the history, and save it."""

from collections.abc import Callable
from pathlib import Path

from lbs.errors import LbsError
from lbs.history import commit, novelty, snapshots, store
from lbs.history.baseline import Baseline, doubt_what_is_left_out
from lbs.history.naming import unique_name
from lbs.history.options import DEFAULT_FOLDER, HistoryOptions
from lbs.history_results import Label, SavedRun, Snapshot
from lbs.results import Report, ScanReport
from lbs.scanning.engine import record_blocks, run_scan
from lbs.scanning.options import ScanOptions
from lbs.scanning.run_options import result_folder, with_run_window
from lbs.scanning.stored_scan import best_scan
from lbs.secrets.redactor import Redactor
from lbs.workspace.project import Workspace
from lbs.workspace.run_folder import read_run_result

MAX_NAMED_FILES = 5
Scanner = Callable[[Workspace, ScanOptions], ScanReport]


class HistoryWriter:
    """Open it before the work starts: a baseline that does not exist is refused here."""

    def __init__(self, root: Path, options: HistoryOptions) -> None:
        self._options = options
        self._folder = options.folder or root / DEFAULT_FOLDER
        self._contents = store.read(self._folder)
        self._heads: dict[Path, commit.Commit | None] = {}
        self._baseline: list[Snapshot] = []
        if options.baseline and snapshots.names_file(options.baseline):
            self._baseline = [snapshots.of_file(Path(options.baseline))]
        elif options.baseline:
            self._baseline = snapshots.named(self._contents, options.baseline)

    @property
    def has_baseline(self) -> bool:
        """Whether the flags say which incidents fail, in place of the baseline that a run was made with."""
        return self._options.only_new_fails or self._options.any_fails

    def judge(self, workspace: Workspace, request: ScanOptions, scan: Scanner = run_scan) -> ScanReport:
        """`scan` and then `record`, for a command whose result is the guard's own."""
        guard = self.scan(workspace, request, scan)
        self.record(workspace, request, guard)
        return guard

    def scan(self, workspace: Workspace, request: ScanOptions, scan: Scanner = run_scan) -> ScanReport:
        """Calls `scan` once, with the baseline applied."""
        if self._options.records and any("-" in logs for logs in request.logs.values()):
            raise LbsError("--save-records reads the logs again, so not from stdin. Write them to a file.")
        guard = self._against_baseline(workspace, request, scan)
        return guard if self.has_baseline else best_scan(guard, request)

    def _against_baseline(self, workspace: Workspace, request: ScanOptions, scan: Scanner) -> ScanReport:
        if not self._baseline:
            return scan(workspace, request)
        baseline = Baseline.for_case(self._baseline, request.case.id if request.case else None)
        lenient = baseline.declare(request) if self._options.only_new_fails else request
        guard = scan(workspace, lenient)
        baseline.mark(guard, set(lenient.expected_failures) - set(request.expected_failures))
        if self._options.only_new_fails:
            doubt_what_is_left_out(guard)
        return guard

    def record(self, workspace: Workspace, request: ScanOptions, result: ScanReport | Report) -> None:
        """Marks the incidents as new, known or returned, and saves the run if that was asked for."""
        if not (self._options.save or self._contents.runs.height or self._contents.skipped):
            return
        guard, times, redactor = snapshots.guard_of(result), with_run_window(request).span, workspace.redactor
        run_id = self._options.run_id or _own_name(result, request)
        snapshot = snapshots.of_result(
            result,
            run_id=run_id and redactor.text(run_id),
            case_id=redactor.text(request.case.id) if request.case else None,
            started_at=times.start.time,
            finished_at=times.end.time,
        )
        if (folder := result_folder(request)) and not snapshot.run.evidence_dir:
            snapshot.run.evidence_dir = redactor.text(str(folder))
        if run_id and not self._options.run_id:
            if self._options.save and store.saved_since(self._folder, snapshot.run, self._contents):
                self._contents = store.read(self._folder)
            dated = any((times.start.time, times.end.time, *(each.first_seen for each in guard.sources)))
            snapshot.run.run_id = unique_name(snapshot, self._contents, dated=dated)
        novelty.annotate(guard.incidents, snapshot.run, self._contents)
        warnings = self._contents.skipped[:MAX_NAMED_FILES]
        if len(self._contents.skipped) > MAX_NAMED_FILES:
            warnings.append(f"`lbs history list` names all {len(self._contents.skipped):,} skipped files.")
        if self._options.save:
            self._add_circumstances(snapshot.run, workspace, redactor)
            try:
                warnings += self._save(snapshot, workspace, request)
                guard.saved_as = snapshot.run.run_id
            except LbsError as error:
                if not self._options.best_effort:
                    raise
                warnings.append(f"The run is not in the history. {error}")
        guard.scan.warnings += map(redactor.text, warnings)

    def _add_circumstances(self, run: SavedRun, workspace: Workspace, redactor: Redactor) -> None:
        labels = {
            redactor.text(key): redactor.setting(key, text) for key, text in self._options.labels.items()
        }
        run.suite_id, run.git_commit = self._options.suite_id, labels.pop("commit", None)
        # Reporting on a run again may change its verdict, but not how it came about.
        again = self._contents.runs.filter(novelty.is_run(run), started_at=run.started_at)
        for earlier in snapshots.saved_runs(again):
            run.suite_id = run.suite_id or earlier.suite_id
            run.git_commit = run.git_commit or earlier.git_commit
            labels = {each.key: each.value for each in earlier.labels} | labels
        run.labels = [Label(key, value) for key, value in labels.items()]
        if run.git_commit or again.height:
            return
        if (repository := commit.repository(workspace)) not in self._heads:
            self._heads[repository] = commit.checked_out(repository)
        head = self._heads[repository]
        if head and not (self._options.old_runs and head.made_at > run.started_at):
            run.git_commit = head.name

    def _save(self, snapshot: Snapshot, workspace: Workspace, request: ScanOptions) -> list[str]:
        """Returns warnings. A run whose logs cannot be read whole is still worth saving."""
        rows, warnings = None, []
        if self._options.records:
            try:
                rows = store.save(self._folder, snapshot, record_blocks(workspace, request))
            except LbsError as error:
                warnings.append(f"The run is saved without its records. {error}")
        self._contents = self._contents.adding(*(rows or store.save(self._folder, snapshot)))
        return warnings


def _own_name(result: ScanReport | Report, request: ScanOptions) -> str | None:
    if isinstance(result, Report) and result.run_id:
        return result.run_id
    if not (folder := result_folder(request)):
        return None
    folder = folder.resolve()
    # A suite's folders bear their cases' names, in every run of the suite.
    in_suite = request.case and folder.name == request.case.id
    by_folder = f"{folder.parent.name}-{folder.name}" if in_suite else folder.name
    return read_run_result(folder).text("run_id") or by_folder

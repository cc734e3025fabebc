"""The one way in for commands: judge a run against the baseline and the history, and save it."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from lbs.errors import LbsError
from lbs.history import commit, novelty, snapshots, store
from lbs.history.baseline import Baseline
from lbs.history.options import DEFAULT_FOLDER, HistoryOptions
from lbs.request import Request
from lbs.run_result import read_run_result, result_folder, with_run_window
from lbs.saved import Label, SavedRun, Snapshot
from lbs.schemas import Guard, Report
from lbs.secrecy import Scrubber
from lbs.workspace import Workspace

MAX_NAMED_FILES = 5


class Ledger:
    """Open it before the work starts: a baseline that does not exist is refused here."""

    def __init__(self, workspace: Workspace, options: HistoryOptions) -> None:
        self._workspace, self._options = workspace, options
        self._folder = options.folder or workspace.root / DEFAULT_FOLDER
        self._contents = store.read(self._folder)
        self._baseline: list[Snapshot] = []
        if options.baseline and snapshots.names_file(options.baseline):
            self._baseline = [snapshots.of_file(Path(options.baseline))]
        elif options.baseline:
            self._baseline = snapshots.named(self._contents, options.baseline)

    def judge(self, request: Request, scan: Callable[[Request], Guard]) -> Guard:
        """Both steps, for a command whose result is the guard's own."""
        guard = self.scan(request, scan)
        self.record(guard, request)
        return guard

    def scan(self, request: Request, scan: Callable[[Request], Guard]) -> Guard:
        """Calls `scan` once, with the baseline applied."""
        if self._options.records and any("-" in logs for logs in request.logs.values()):
            raise LbsError("--save-records reads the logs again, so not from stdin. Write them to a file.")
        if not self._baseline:
            return scan(request)
        baseline = Baseline.for_case(self._baseline, request.case.id if request.case else None)
        lenient = baseline.declare(request) if self._options.only_new_fails else request
        guard = scan(lenient)
        baseline.mark(guard, set(lenient.expected_failures) - set(request.expected_failures))
        return guard

    def record(self, result: Guard | Report, request: Request) -> None:
        """Marks the incidents as new, known or returned, and saves the run if that was asked for."""
        guard, times = snapshots.guard_of(result), with_run_window(request)
        run_id = self._options.run_id or _own_name(result, request)
        snapshot = snapshots.of_result(
            result,
            run_id=run_id and self._scrubber.text(run_id),
            case_id=request.case.id if request.case else None,
            started_at=times.started_at,
            finished_at=times.finished_at,
        )
        novelty.annotate(guard.incidents, snapshot.run, self._contents)
        skipped = self._contents.skipped
        guard.scan.warnings += [self._scrubber.text(each) for each in skipped[:MAX_NAMED_FILES]]
        if len(skipped) > MAX_NAMED_FILES:
            guard.scan.warnings.append(f"`lbs history list` names all {len(skipped):,} skipped files.")
        if not self._options.save:
            return
        try:
            self._save(snapshot, request)
            guard.saved_as = snapshot.run.run_id
        except LbsError as error:
            if not self._options.best_effort:
                raise
            guard.scan.warnings.append(self._scrubber.text(f"The run is not in the history. {error}"))

    def _save(self, snapshot: Snapshot, request: Request) -> None:
        from lbs.pipeline import record_blocks

        run, scrubber, suite_id = snapshot.run, self._scrubber, self._options.suite_id
        labels = {
            scrubber.text(key): scrubber.value(key, value) for key, value in self._options.labels.items()
        }
        run.suite_id, run.git_commit = suite_id, labels.pop("commit", None)
        # Reporting on a run again changes the verdict, not the circumstances of the run.
        for earlier in snapshots.saved_runs(self._contents.runs.filter(novelty.is_run(run))):
            if earlier.started_at == run.started_at:
                run.suite_id, run.git_commit = (
                    suite_id or earlier.suite_id,
                    run.git_commit or earlier.git_commit,
                )
                labels = {each.key: each.value for each in earlier.labels} | labels
        run.git_commit = run.git_commit or self._commit_of(run)
        run.labels = [Label(key, value) for key, value in labels.items()]
        records = record_blocks(self._workspace, request) if self._options.records else None
        self._contents = self._contents.adding(*store.save(self._folder, snapshot, records))

    def _commit_of(self, run: SavedRun) -> str | None:
        head = self._head
        return head.name if head and not (self._options.old_runs and head.made_at > run.started_at) else None

    @cached_property
    def _head(self) -> commit.Commit | None:
        return commit.checked_out(self._workspace)

    @cached_property
    def _scrubber(self) -> Scrubber:
        return Scrubber(self._workspace.env)


def _own_name(result: Guard | Report, request: Request) -> str | None:
    if isinstance(result, Report) and result.run_id:
        return result.run_id
    if not (folder := result_folder(request)):
        return None
    folder = folder.resolve()
    # A suite's folders bear their cases' names, in every run of the suite.
    in_suite = request.case and folder.name == request.case.id
    by_folder = f"{folder.parent.name}-{folder.name}" if in_suite else folder.name
    return read_run_result(folder).text("run_id") or by_folder

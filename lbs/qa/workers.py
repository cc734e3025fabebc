"""Worker processes for many small scans. Most of such a scan holds the GIL, so threads would not do."""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial

from lbs.errors import LbsError, explained
from lbs.history.writer import Scanner
from lbs.results import ScanReport
from lbs.scanning.options import ScanOptions
from lbs.secrets.redactor import Redactor
from lbs.workspace.project import Workspace

# A worker takes as long to start as a few scans do.
_SCANS_PER_WORKER = 8
_MAX_WORKERS = 8


@contextmanager
def scanners(
    workspace: Workspace, scan: Scanner, count: int
) -> Iterator[Callable[[ScanOptions], Callable[[], ScanReport]]]:
    """Yields a function that begins one of `count` scans, and returns the function that waits for it."""
    workers = min(os.cpu_count() or 1, _MAX_WORKERS, count // _SCANS_PER_WORKER)
    if workers < 2:
        yield lambda options: partial(scan, workspace, options)
        return
    # The workers fill the cores themselves, and must import nothing from the user's folder.
    variables = {"POLARS_MAX_THREADS": "1", "PYTHONSAFEPATH": "1"}
    # A fork would copy the locks of polars' threads.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _start)
    # Pickled now, because the pool would do it in a thread of its own while this one changes the redactor.
    pickled = pickle.dumps((scan, workspace))

    def begin(options: ScanOptions) -> Callable[[], ScanReport]:
        # The pool starts its workers as work is submitted, and they inherit this process's variables.
        with _environment_with(variables):
            return partial(_received, pool.submit(_work, pickled, options), workspace)

    try:
        yield begin
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _environment_with(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


def _received(scanning: "Future[tuple[ScanReport, Redactor]]", workspace: Workspace) -> ScanReport:
    guard, redactor = scanning.result()
    workspace.redactor.learn_from(redactor)
    return guard


def _start() -> None:
    gc.freeze()  # What the imports made is no garbage.
    gc.set_threshold(100_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(pickled: bytes, options: ScanOptions) -> tuple[ScanReport, Redactor]:
    scan, workspace = pickle.loads(pickled)
    try:
        return scan(workspace, options), workspace.redactor
    except Exception as error:  # Not every error survives pickling.
        raise LbsError(explained(error)) from error

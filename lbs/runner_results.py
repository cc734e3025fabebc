"""What a test runner says about its tests, in one form for all runners. Times are seconds since 1970."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

# `failed` is every outcome that fails the runner's own run: a timeout or an error too, but no expected failure.
Result = Literal["passed", "failed", "flaky", "skipped"]


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One run of a test. A retry is another."""

    start: float | None = None
    end: float | None = None
    # The path of its trace, if one was read.
    trace: str | None = None
    # The request and trace ids of all its own requests, also of those that went well.
    ids: Sequence[str] = ()
    # What its requests sent to log in. These are hidden wherever a log repeats them.
    credentials: Sequence[str] = ()
    # Its own page's errors and failed requests, as the lines of a console log and of a network log.
    # They are not redacted.
    console: Sequence[str] = ()
    network: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class RunnerTest:
    title: str
    file: str | None = None
    # Playwright's project, such as a browser.
    project: str | None = None
    result: Result
    # The argument that makes the runner run only this test.
    selector: str | None = None
    # The faults that the test declares, as for --expected-failure.
    expected: Sequence[str] = ()
    attempts: Sequence[Attempt] = ()


@dataclass(frozen=True, kw_only=True)
class RunnerResults:
    # Where they come from, as reports show it.
    name: str
    tests: Sequence[RunnerTest]
    start: float | None = None
    end: float | None = None
    # The words that run one test when its `selector` is added.
    command: Sequence[str] = ()
    # Other tests may have run too, so being alone at a time proves nothing.
    may_lack_tests: bool = False
    # What failed outside any test, such as a global set-up.
    errors: Sequence[str] = ()
    # One sentence for each thing that was meant to be read and was not. The scan cannot pass then.
    losses: Sequence[str] = ()
    # Advice that changes no verdict, such as how to turn traces on.
    notes: Sequence[str] = ()
    # For each log's absolute path, its size in bytes at moments of the run, in order. This dates records without a stamp.
    log_sizes: Mapping[str, Sequence[tuple[float, int]]] = field(default_factory=dict)

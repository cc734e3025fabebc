"""Times whole processes, checks what a scan found, and prints the rows of a table."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

LBS = [sys.executable, "-P", "-m", "lbs"]
ROUNDS = 3


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def once(*command: object, env: dict[str, str] | None = None, cwd: Path | None = None) -> Run:
    # An installed lbs has its bytecode, as polars has. The first try writes it for a checkout.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | (env or {})
    words, start = list(map(str, command)), time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=env, cwd=cwd) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    check(status == 0, f"{' '.join(words)} failed:\n{output[-2000:]}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def best(runs: list[Run]) -> Run:
    """The fastest, with the highest peak of memory."""
    return min(runs)._replace(megabytes=max(each.megabytes for each in runs))


def run(*command: object, env: dict[str, str] | None = None, cwd: Path | None = None) -> Run:
    return best([once(*command, env=env, cwd=cwd) for _ in range(ROUNDS)])


def in_turns(ours: Callable[[], Run], other: Callable[[], Run]) -> tuple[Run, Run]:
    """The two take turns, so that a busy moment is not all on one side."""
    pairs = [(ours(), other()) for _ in range(ROUNDS)]
    return best([each for each, _ in pairs]), best([each for _, each in pairs])


def check(holds: bool, problem: str) -> None:
    if not holds:
        sys.exit(f"Wrong answer: {problem}")


def failing(result: dict) -> list[dict]:
    return [each for each in result["incidents"] if each["severity"] == "fail"]


def found(result: dict) -> dict[str, int]:
    counts = {each["exception_type"]: each["count"] for each in failing(result)}
    check(len(counts) == len(failing(result)), "one fault is several incidents")
    return counts


def checked(scan: Run, faults: dict[str, int]) -> Run:
    result = json.loads(scan.output)
    counts = found(result.get("log_guard", result))
    check(counts == faults, f"the incidents are {counts}, not {faults}")
    return scan


class Table:
    def __init__(self) -> None:
        self.missed = False
        print("| Work | Against | Measured | Target | Seconds | CPU ratio | Peak memory |")
        print("|---|---|---|---|---|---|---|", flush=True)

    def ratio(self, work: str, ours: Run, name: str, other: Run, most: float = 0, memory: float = 0) -> None:
        ratio = ours.seconds / other.seconds
        target = ", in ".join([f"{most:g}"] * bool(most) + [f"{memory:g} MB"] * bool(memory)) or "none"
        missed = 0 < most < ratio or 0 < memory < ours.megabytes
        self.row(work, ours, name, other, f"{ratio:.2f}", target, missed=missed)

    def row(
        self, work: str, ours: Run, name: str, other: Run, measured: str, target: str, *, missed: bool
    ) -> None:
        self.missed |= missed
        cells = [work, name, measured, target + ", **missed**" * missed]
        cells += [f"{ours.seconds:.2f} / {other.seconds:.2f}", f"{ours.cpu_seconds / other.cpu_seconds:.2f}"]
        print(f"| {' | '.join(cells)} | {ours.megabytes:.0f} MB |", flush=True)

"""Times `history trend` on 20 and 2,000 runs, and a batch of 100 runs against 100 single calls.

Run it with .venv/bin/python. It exits 1 if a ratio of elapsed times misses its target.
The ratio of CPU times is steadier on a busy machine.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from lbs.history import snapshots, store

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "data/fixtures"
BATCH_RUNS = 100


class Seconds(NamedTuple):
    elapsed: float
    cpu: float


def seconds(*arguments: object) -> Seconds:
    command = [sys.executable, "-P", "-m", "lbs", "--root", ROOT / "examples/langbot", *arguments]
    start, before = time.perf_counter(), os.times()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Seconds(time.perf_counter() - start, cpu)


def trend_seconds(folder: Path, runs: int) -> Seconds:
    sample = store.read(FIXTURES / "history-format-1")
    models = [snapshots.find(sample, id) for id in sample.runs["run_id"]]
    for number in range(runs):
        model = models[number % len(models)]
        at = models[0].run.started_at + timedelta(hours=number)
        run = replace(model.run, run_id=f"run-{number}", started_at=at, finished_at=at)
        store.save(folder, replace(model, run=run), None)
    return min(seconds("history", "trend", "--history", folder) for _ in range(5))


def batch_seconds(folder: Path) -> tuple[Seconds, Seconds]:
    recorded = sorted((ROOT / "examples/langbot/evidence").iterdir())
    for number in range(BATCH_RUNS):
        shutil.copytree(recorded[number % len(recorded)], folder / f"run-{number}")
    calls = [seconds("test", "report", "--evidence-dir", run) for run in folder.iterdir()]
    singly = Seconds(sum(each.elapsed for each in calls), sum(each.cpu for each in calls))
    return seconds("test", "report", "--batch", folder), singly


def meets(name: str, measured: Seconds, reference: Seconds, target: float) -> bool:
    print(f"{name} (at most {target})")
    for clock, over, under in zip(Seconds._fields, measured, reference, strict=True):
        print(f"  {clock}: {over:.2f} s / {under:.2f} s = {over / under:.2f}", flush=True)
    return measured.elapsed <= target * reference.elapsed


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        few, many = (trend_seconds(Path(scratch, str(runs)), runs) for runs in (20, 2000))
        trend = meets("trend on 2,000 runs / on 20", many, few, 5)
        batch = meets("a batch of 100 runs / 100 calls", *batch_seconds(Path(scratch, "evidence")), 0.2)
    sys.exit(not (trend and batch))


if __name__ == "__main__":
    main()

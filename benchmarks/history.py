"""Times `history trend` on 20 and 2,000 runs, and a batch of 100 runs against 100 single calls.

Run it with .venv/bin/python. It exits 1 if a ratio misses its target.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from msgspec.structs import replace

from lbs.history import snapshots, store

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "data/fixtures"
BATCH_RUNS = 100


def seconds(*arguments: object) -> float:
    command = [sys.executable, "-P", "-m", "lbs", "--root", ROOT / "examples/langbot", *arguments]
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def trend_seconds(folder: Path, runs: int) -> float:
    sample = store.read(FIXTURES / "history-format-1")
    models = [snapshots.find(sample, id) for id in sample.runs["run_id"]]
    for number in range(runs):
        model = models[number % len(models)]
        at = models[0].run.started_at + timedelta(hours=number)
        run = replace(model.run, run_id=f"run-{number}", started_at=at, finished_at=at)
        store.save(folder, replace(model, run=run))
    return min(seconds("history", "trend", "--history", folder) for _ in range(5))


def batch_seconds(folder: Path) -> tuple[float, float]:
    recorded = sorted((ROOT / "examples/langbot/evidence").iterdir())
    for number in range(BATCH_RUNS):
        shutil.copytree(recorded[number % len(recorded)], folder / f"run-{number}")
    singly = sum(seconds("test", "report", "--evidence-dir", run) for run in folder.iterdir())
    return seconds("test", "report", "--batch", folder), singly


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        few, many = (trend_seconds(Path(scratch, str(runs)), runs) for runs in (20, 2000))
        print(f"trend: {many:.2f} s on 2,000 runs, {few:.2f} s on 20: ratio {many / few:.2f} (at most 5)")
        batch, singly = batch_seconds(Path(scratch, "evidence"))
        print(f"batch: {batch:.1f} s, single calls {singly:.1f} s: ratio {batch / singly:.3f} (at most 0.2)")
    sys.exit(many / few > 5 or batch / singly > 0.2)


if __name__ == "__main__":
    main()

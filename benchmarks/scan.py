"""Times lbs beside lnav and ripgrep, checks its answers, and prints the table of docs/performance.md.

Run it with .venv/bin/python on an idle Linux machine. It exits 1 if a target is missed.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import inputs

HERE = Path(__file__).parent
LBS = [sys.executable, "-P", "-m", "lbs"]
ROUNDS, SECONDS = 3, 10


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def run(*command: object, env: dict[str, str] | None = None) -> Run:
    """The fastest of several runs of the whole process, with the highest peak of memory."""
    runs = []
    while len(runs) < ROUNDS or sum(each.seconds for each in runs) < SECONDS:
        start = time.perf_counter()
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, env=env) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        check(status == 0, f"{command} failed")
        cpu = usage.ru_utime + usage.ru_stime
        runs.append(Run(time.perf_counter() - start, cpu, usage.ru_maxrss / 1024, output))
    return min(runs)._replace(megabytes=max(each.megabytes for each in runs))


def check(holds: bool, problem: str) -> None:
    if not holds:
        sys.exit(f"Wrong answer: {problem}")


class Bench:
    def __init__(self, folder: Path, generator: Path) -> None:
        self.folder, self.generator, self.missed = folder, generator, False
        self.root = inputs.write_workspace(folder / "workspace", patterns=100)
        (folder / "lnav/formats/langbot").mkdir(parents=True)
        shutil.copy(HERE / "lnav-format.json", folder / "lnav/formats/langbot")

    def log(self, megabytes: float, fault_every: int = 2000) -> tuple[Path, dict[str, int]]:
        path = self.folder / f"langbot-{inputs.START:%Y-%m-%d}-{megabytes}-{fault_every}.log"
        flags = ["--mb", str(megabytes), "--fault-every", str(fault_every)]
        made = subprocess.check_output([sys.executable, self.generator, path, *flags])
        return path, json.loads(made)["tracebacks"]

    def scan(self, log: Path, *flags: object, root: Path | None = None) -> Run:
        return run(*LBS, "--root", root or self.root, "log", "scan", "--backend-log", log, "--json", *flags)

    def export(self, log: Path) -> Run:
        output = self.folder / "records.parquet"
        return run(*LBS, "--root", self.root, "log", "export", "--backend-log", log, "--output", output)

    def lnav(self, log: Path) -> Run:
        count = ["-c", ";select count(*) from langbot_log where log_level = 'error'"]
        env = os.environ | {"HOME": str(self.folder)}
        return run("lnav", "-n", "-I", self.folder / "lnav", *count, log, env=env)

    def row(
        self, work: str, ours: Run, name: str, reference: Run, most: float = 0, memory: float = 0
    ) -> None:
        ratio = ours.seconds / reference.seconds
        missed = 0 < most < ratio or 0 < memory < ours.megabytes
        self.missed |= missed
        target = ", ".join([f"{most}"] * bool(most) + [f"{memory:.0f} MB"] * bool(memory))
        cells = [work, name, f"{ratio:.2f}", f"{ours.cpu_seconds / reference.cpu_seconds:.2f}"]
        cells += [f"{ours.megabytes:.0f} MB", target + ": missed" * missed]
        print(f"| {' | '.join(cells)} |", flush=True)
        print(f"{ours.seconds:.2f} s against {reference.seconds:.2f} s", file=sys.stderr)


def found(result: dict) -> dict[str, int]:
    failing = [each for each in result["incidents"] if each["severity"] == "fail"]
    return {each["exception_type"]: each["count"] for each in failing}


def checked(scan: Run, faults: dict[str, int]) -> Run:
    check(found(json.loads(scan.output)) == faults, f"the incidents are not {faults}")
    return scan


def hundred_megabytes(bench: Bench) -> tuple[Run, Run]:
    log, faults = bench.log(100)
    scan, lnav = checked(bench.scan(log), faults), bench.lnav(log)
    check(lnav.output.split()[-1] == str(sum(faults.values())), "lnav's count of errors differs")
    bench.row("`log scan`, 100 MB", scan, "lnav", lnav, 0.75)
    bench.row("`log scan`, 100 MB", scan, "ripgrep", run("rg", "-c", r"\[ERROR\]|Traceback", log))
    export = bench.export(log)
    bench.row("`log export`, 100 MB", export, "lnav", lnav, 2)
    crowded = inputs.write_workspace(bench.folder / "crowded", patterns=600)
    bench.row("500 more patterns", checked(bench.scan(log, root=crowded), faults), "100 MB scan", scan, 1.3)
    log, faults = bench.log(100, fault_every=2)
    bench.row("every second event a fault", checked(bench.scan(log), faults), "100 MB scan", scan, 6, 600)
    return scan, export


def recorded(bench: Bench) -> None:
    log = bench.folder / f"recorded-{inputs.START:%Y-%m-%d}.log"
    faults = inputs.write_recorded(log, 100_000_000)
    scan = bench.scan(log)
    check(list(found(json.loads(scan.output)).values()) == [faults], f"there are {faults} faults of one kind")
    bench.row("`log scan`, 100 MB of recorded runs", scan, "lnav", bench.lnav(log), 0.75)


def gigabyte(bench: Bench, small_scan: Run, small_export: Run) -> None:
    log, faults = bench.log(1000)
    scan = checked(bench.scan(log), faults)
    bench.row("`log scan`, 1 GB", scan, "100 MB scan", small_scan, 11, 350)
    bench.row(
        "`log export`, 1 GB",
        bench.export(log),
        "100 MB export",
        small_export,
        0,
        small_export.megabytes * 1.25,
    )
    lines = json.loads(scan.output)["sources"][0]["end_line"]

    tail = bench.scan(log, "--tail-lines", 2000)
    source = json.loads(tail.output)["sources"][0]
    check(source["end_line"] == lines and 1999 <= lines - source["start_line"] < 2010, "the tail's lines")
    bench.row("`--tail-lines 2000`, 1 GB", tail, "1 GB scan", scan, 0.2)

    since = bench.scan(log, "--since", (inputs.START + inputs.SPAN * 0.99).isoformat())
    check(0.009 < json.loads(since.output)["sources"][0]["line_count"] / lines < 0.011, "the window's lines")
    bench.row("`--since` the last 1%, 1 GB", since, "1 GB scan", scan, 0.6)

    guard = [*LBS, "--root", bench.root, "log", "guard"]
    session = ["--run-id", "a", "--output-dir", bench.folder, "--json"]
    with log.open("r+b") as file:
        file.seek(log.stat().st_size * 99 // 100)
        file.readline()
        cut, rest = file.tell(), file.read()
        file.truncate(cut)
    subprocess.run([*guard, "start", "--backend-log", log, *session], check=True, stdout=subprocess.DEVNULL)
    with log.open("ab") as file:
        file.write(rest)
    stop = run(*guard, "stop", "--no-strict", *session)
    source = json.loads(stop.output)["result"]["sources"][0]
    check(source["start_line"] == lines - rest.count(b"\n") + 1, "the session's lines")
    bench.row("a guard session over the last 1%, 1 GB", stop, "1 GB scan", scan, 0.2)


def small(bench: Bench) -> None:
    log, faults = bench.log(0.1, fault_every=300)
    report = run(*LBS, "--root", bench.root, "test", "report", "case-0", "--backend-log", log, "--json")
    check(found(json.loads(report.output)["log_guard"]) == faults, f"the incidents are not {faults}")
    bench.row(
        "`test report`, 100 KB", report, "`import polars`", run(sys.executable, "-c", "import polars"), 2
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--generator", type=Path, default=HERE / "inputs.py", help="another with the same flags"
    )
    parser.add_argument("--quick", action="store_true", help="leave out the 1 GB log")
    given = parser.parse_args()
    if not (shutil.which("lnav") and shutil.which("rg")):
        sys.exit("The benchmark needs lnav and rg on PATH. Debian and conda-forge have both.")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), given.generator)
        print("| Work | Against | Time | CPU time | Peak memory | At most |\n|---|---|---|---|---|---|")
        small(bench)
        scan, export = hundred_megabytes(bench)
        recorded(bench)
        if not given.quick:
            gigabyte(bench, scan, export)
    sys.exit(bench.missed)


if __name__ == "__main__":
    main()

"""Times lbs beside lnav and its other yardsticks, checks every answer, and prints a table.

Run it with .venv/bin/python on an idle Linux machine, with lnav on PATH. It exits 1 if a target is missed.
Each figure is the best of three whole processes. What is not given is made, which for the row `stack` takes
a quarter of an hour, unless --stack-load is small.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import inputs
import timing
from timing import LBS, Run, Table, best, check, checked, failing, in_turns, once, run

HERE = Path(__file__).parent
# A commit that runs every rule on every line.
OLD_COMMIT = "bd3c10e"
FILES, TESTS, REPORT_LINES = 1000, 1000, 200
MILLISECONDS_A_TEST = 10
LOG_NAME = f"langbot-{inputs.START:%Y-%m-%d}.log"


class Log(NamedTuple):
    path: Path
    faults: dict[str, int]


def size(*paths: Path) -> str:
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    return f"{megabytes / 1000:.3g} GB" if megabytes >= 999.5 else f"{megabytes:.3g} MB"


class Bench:
    """Makes each input, and times each scan, when a row first needs it."""

    def __init__(self, given: argparse.Namespace, scratch: Path) -> None:
        self.given, self.scratch, self.table = given, scratch, Table()
        self.root = given.workspace or inputs.write_workspace(scratch / "workspace", patterns=100)
        self.scans: dict[Path, Run] = {}
        (scratch / "formats/benchmark").mkdir(parents=True)
        shutil.copy(HERE / "lnav-formats.json", scratch / "formats/benchmark")

    def made(self, name: str, write: Callable[[Path], object]) -> Path:
        """A folder of inputs. It gets its name when it is whole, so that an interrupted run keeps no half."""
        folder = (self.given.keep or self.scratch) / name
        if not folder.exists():
            print(f"Making {name} ...", file=sys.stderr)
            shutil.rmtree(half := folder.with_name(f"{name}.part"), ignore_errors=True)
            half.mkdir(parents=True)
            write(half)
            half.rename(folder)
        return folder

    def made_log(self, name: str, write: Callable[[Path], dict[str, int]]) -> Log:
        folder = self.made(name, lambda at: (at / "faults").write_text(json.dumps(write(at / LOG_NAME))))
        return Log(folder / LOG_NAME, json.loads((folder / "faults").read_text()))

    def generated(self, megabytes: float, *flags: str) -> Log:
        def write(path: Path) -> dict[str, int]:
            command = [sys.executable, self.given.generator, path, "--mb", str(megabytes), *flags]
            return json.loads(subprocess.check_output(command))["tracebacks"]

        return self.made_log(f"{self.given.generator.stem}-{megabytes:g}mb{''.join(flags)}", write)

    def given_or_generated(self, path: Path | None, *flags: str) -> Log:
        return Log(path, inputs.count_exceptions(path)) if path else self.generated(self.given.mb, *flags)

    @cached_property
    def text(self) -> Log:
        return self.given_or_generated(self.given.text_log)

    def command(self, *words: object) -> list[object]:
        return [*LBS, "--root", self.root, *words]

    def scanning(self, log: Path, *flags: object) -> list[object]:
        return self.command("log", "scan", "--backend-log", log, "--json", *flags)

    def scan(self, log: Log) -> Run:
        if log.path not in self.scans:
            self.scans[log.path] = checked(run(*self.scanning(log.path)), log.faults)
        return self.scans[log.path]

    def lnav(self, table: str, logs: list[Path], errors: int) -> Run:
        count = f";select count(*) from {table} where log_level = 'error'"
        home = {"HOME": str(self.scratch), "XDG_CONFIG_HOME": str(self.scratch / "settings")}
        done = once("lnav", "-n", "-I", self.scratch, "-c", count, *logs, env=home)
        check(done.output.split()[-1] == str(errors), f"lnav's {done.output.split()} is not {errors} errors")
        return done

    def beside_lnav(self, kind: str, log: Log, table: str, most: float) -> None:
        scan, lnav = in_turns(
            lambda: checked(once(*self.scanning(log.path)), log.faults),
            lambda: self.lnav(table, [log.path], sum(log.faults.values())),
        )
        self.scans[log.path] = scan
        self.table.ratio(f"{size(log.path)} of {kind}", scan, "lnav", lnav, most)


def text(bench: Bench) -> None:
    bench.beside_lnav("text", bench.text, "langbot_log", 0.75)


def json_lines(bench: Bench) -> None:
    log = bench.given_or_generated(bench.given.json_log, "--json")
    bench.beside_lnav("JSON lines", log, "structlog_log", 1.5)


def stack_logs(bench: Bench) -> tuple[Path, str]:
    """The folder, and what the row must admit about it."""
    megabytes = bench.given.stack_load or bench.given.mb
    drive = [inputs.ROOT / "examples/stack/run", "--load", str(megabytes), "--keep"]
    load = bench.given.stack_logs or bench.made(
        f"stack-{megabytes:g}mb", lambda at: subprocess.run([*drive, at], stdout=sys.stderr, check=True)
    )
    logs = list(load.glob("*.log"))
    times = round(bench.given.mb * 1e6 / sum(log.stat().st_size for log in logs))
    if times <= 1:
        return load, ""
    name = f"stack-{hashlib.md5((load / 'provoked.json').read_bytes()).hexdigest()[:8]}-{times}-times"
    repeated = bench.made(name, lambda at: inputs.write_repeated(load, at, times))
    return repeated, f" ({size(*logs)} repeated {times} times, with shifted times and fresh ids)"


def stack(bench: Bench) -> None:
    folder, note = stack_logs(bench)
    logs, faults = sorted(folder.glob("*.log")), json.loads((folder / "provoked.json").read_text())["faults"]
    # Django, gunicorn and nginx each log a failed request, and PostgreSQL logs the bad query too.
    lines = {"failing-task": 1, "bad-query": 4}
    errors = sum(fault["count"] * lines.get(name, 3) for name, fault in faults.items())
    command = bench.command("log", "scan", "--json", *[f"--log={log.stem}={log}" for log in logs])
    scan, lnav = in_turns(lambda: once(*command), lambda: bench.lnav("all_logs", logs, errors))
    counts = {each["title"]: each["count"] for each in failing(json.loads(scan.output))}
    for fault in faults.values():
        own = [count for title, count in counts.items() if fault["text"] in title]
        check(own == [fault["count"]], f"{fault} is not among {counts}")
    check(len(failing(json.loads(scan.output))) == len(faults), f"{counts} has more than was provoked")
    bench.table.ratio(f"{size(*logs)} of `examples/stack` under load{note}", scan, "lnav", lnav, 1)


def write_old_commit(folder: Path) -> None:
    """Lays the commit's folders out as its wheel would."""
    archive = subprocess.check_output(["git", "-C", inputs.ROOT, "archive", OLD_COMMIT])
    (source := folder / "source").mkdir()
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    places = tomllib.loads((source / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
    for package, place in sorted(places.items()):
        shutil.copytree(source / place, folder.joinpath(*package.split(".")), dirs_exist_ok=True)


def shapeless(bench: Bench) -> None:
    log = bench.made_log(
        f"shapeless-{bench.given.mb:g}mb",
        lambda path: inputs.write_invented(path, int(bench.given.mb * 1e6), 20_000, shapeless=True),
    )
    write_old_commit(old := Path(tempfile.mkdtemp(dir=bench.scratch)))
    scan, before = in_turns(
        lambda: checked(once(*bench.scanning(log.path)), log.faults),
        lambda: checked(once(*bench.scanning(log.path), env={"PYTHONPATH": str(old)}), log.faults),
    )
    check("services" not in before.output, f"the scan was not by {OLD_COMMIT}")
    work = f"{size(log.path)} in which no two records share a shape"
    bench.table.ratio(work, scan, f"commit {OLD_COMMIT}", before, 1)


def gigabyte(bench: Bench) -> None:
    usual, large = bench.generated(bench.given.mb), bench.generated(bench.given.mb * 10)
    bench.table.ratio(size(large.path), bench.scan(large), size(usual.path), bench.scan(usual), 11, 350)


def since(bench: Bench) -> None:
    usual, large = bench.generated(bench.given.mb), bench.generated(bench.given.mb * 10)
    start = inputs.START + inputs.SPAN * 0.99
    scan = run(*bench.scanning(large.path, "--since", start.isoformat()))

    with large.path.open("rb") as log, (end := bench.scratch / "end.log").open("wb") as kept:
        log.seek(large.path.stat().st_size * 98 // 100)
        rest = log.read()
        kept.write(rest := rest[rest.rindex(b"\n", 0, rest.index(f"[{start:%m-%d %H:%M}".encode())) + 1 :])
    checked(scan, inputs.count_exceptions(end))
    lines = json.loads(scan.output)["sources"][0]["line_count"]
    check(lines == rest.count(b"\n"), f"the window does not have {lines} lines")
    work = f"`--since` that keeps the last 1% of {size(large.path)}"
    bench.table.ratio(work, scan, size(usual.path), bench.scan(usual), 0.3)


def files(bench: Bench) -> None:
    log = bench.text
    (folder := bench.scratch / "pieces").mkdir()
    inputs.write_pieces(log.path, folder, FILES)
    scan = checked(run(*bench.scanning(folder / "*.log")), log.faults)
    check(len(json.loads(scan.output)["sources"]) == FILES, "some files were not read")
    work = f"{FILES:,} files of {log.path.stat().st_size / FILES / 1000:.0f} KB"
    bench.table.ratio(work, scan, f"one file of {size(log.path)}", bench.scan(log), 5)


def report(bench: Bench) -> None:
    lines = bench.generated(0.1, "--fault-every=60").path.read_bytes().splitlines(keepends=True)
    (log := bench.scratch / LOG_NAME).write_bytes(b"".join(lines[:REPORT_LINES]))
    cases = sorted(path.stem for path in bench.root.glob("skills/*/cases/*.yaml"))
    case = "pipeline-debug-chat" if "pipeline-debug-chat" in cases else cases[0]
    command = bench.command("test", "report", case, "--backend-log", log, "--json")
    ours, polars = in_turns(lambda: once(*command), lambda: once(sys.executable, "-c", "import polars"))
    checked(ours, inputs.count_exceptions(log))
    bench.table.ratio(f"A report on a {REPORT_LINES}-line log", ours, "`import polars`", polars, 2)


def plugin(bench: Bench) -> None:
    (folder := bench.scratch / "suite").mkdir()
    inputs.write_suite(folder, TESTS)
    pytest = [sys.executable, "-m", "pytest", "-q"]
    plain = run(*pytest, "-p", "no:lbs", cwd=folder)
    guarded = run(*pytest, "--lbs-log=shop=app.log", "--lbs-output=report.json", cwd=folder)
    result = json.loads((folder / "report.json").read_text())
    result = result.get("log_guard", result)
    seen = result["status"], result["sources"][0]["line_count"], len(result["tests"])
    check(seen == ("pass", TESTS, TESTS), f"the plugin's status, lines and tests are {seen}")
    each = (guarded.seconds - plain.seconds) / TESTS * 1000
    work = f"The pytest plugin, for each of {TESTS:,} quiet tests, with its last wait and scan"
    measured, target = f"{each:.1f} ms", f"{MILLISECONDS_A_TEST} ms"
    bench.table.row(work, guarded, "pytest alone", plain, measured, target, missed=each > MILLISECONDS_A_TEST)


def export(bench: Bench) -> None:
    log, output = bench.text, bench.scratch / "records.parquet"
    done = run(*bench.command("log", "export", "--backend-log", log.path, "--output", output))
    # In another process, since a child's peak of memory starts at that of its parent.
    count = (
        "import polars, sys; print(polars.scan_parquet(sys.argv[1]).select(polars.len()).collect().item())"
    )
    records = json.loads(bench.scan(log).output)["sources"][0]["record_count"]
    check(int(once(sys.executable, "-c", count, output).output) == records, "the export's records")
    bench.table.ratio(f"`log export` of {size(log.path)}", done, "the plain scan", bench.scan(log))


def templates(bench: Bench) -> None:
    log = bench.text
    histories = [bench.scratch / f"history-{number}" for number in range(timing.ROUNDS)]
    saved = best([once(*bench.scanning(log.path, "--save", "--history", each)) for each in histories])
    work = f"`--save` of {size(log.path)}, which counts the templates"
    bench.table.ratio(work, checked(saved, log.faults), "the plain scan", bench.scan(log))


ROWS = {
    row.__name__.removesuffix("_lines"): row
    for row in (text, json_lines, stack, shapeless, gigabyte, since, files, report, plugin, export, templates)
}


def arguments() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--rows", nargs="+", choices=ROWS, default=list(ROWS), metavar="ROW", help=f"of: {', '.join(ROWS)}")
    add("--keep", type=path, metavar="DIR", help="keep the inputs that are made here, and use them again")
    add("--workspace", type=path, metavar="DIR", help="default: 45 cases and 100 troubleshooting patterns")
    add("--generator", type=path, default=HERE / "inputs.py", help="a script with the flags of inputs.py")
    add("--text-log", type=path, metavar="FILE", help="a log that such a generator wrote")
    add("--json-log", type=path, metavar="FILE", help="one that it wrote with --json")
    add("--stack-logs", type=path, metavar="DIR", help="what `examples/stack/run --load` kept")
    add("--stack-load", type=float, metavar="MB", help="drive the stack for so much only, and repeat that")
    add("--mb", type=float, default=100, help="the size of the logs; the targets are meant for 100")
    add("--rounds", type=int, default=timing.ROUNDS, help="the tries of which the best counts")
    given = parser.parse_args()
    if {"text", "json", "stack"} & set(given.rows) and not shutil.which("lnav"):
        parser.error("lnav is not on PATH. conda-forge has it.")
    return given


def main() -> None:
    given = arguments()
    timing.ROUNDS = given.rounds
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given, Path(scratch))
        for name, row in ROWS.items():
            if name in given.rows:
                row(bench)
    sys.exit(bench.table.missed)


if __name__ == "__main__":
    main()

"""Times the joining of many failed requests at two sizes, with and without request ids.

Run it with .venv/bin/python on an idle Linux machine. It exits 1 if time or memory grow faster than the number.
"""

import json
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from timing import LBS, Run, check, found, run

SIZES = (25_000, 100_000)
# What the larger size may cost beyond its share.
SLACK = 1.15
START = datetime(2026, 3, 1, 10, tzinfo=UTC)
REQUESTS_PER_SECOND = 200
FAULTS = {"/cart": "KeyError: 'basket'", "/offers": "ValueError: no discount", "/pay": "TypeError: no card"}


def write_logs(folder: Path, count: int, with_ids: bool) -> list[str]:
    """Writes each request as the application, its server and a proxy log it. Returns the flags that name the logs."""
    lines: dict[str, list[str]] = {"app": [], "server": [], "proxy": []}
    for number in range(count):
        time = START + timedelta(seconds=number / REQUESTS_PER_SECOND)
        path, exception = list(FAULTS.items())[number % len(FAULTS)]
        id = f" request_id=r{number:07x}" if with_ids else ""
        lines["app"].append(
            f"{time:%Y-%m-%d %H:%M:%S.%f} ERROR shop Internal Server Error: {path}{id}\n"
            f'Traceback (most recent call last):\n  File "/srv/shop.py", line 7, in {path[1:]}\n    work()\n{exception}\n'
        )
        for minor, name in enumerate(("server", "proxy")):
            request = f'"GET {path} HTTP/1.{minor}" 500 145 "-" "bench"'
            lines[name].append(f"10.0.0.1 - - [{time:%d/%b/%Y:%H:%M:%S +0000}] {request}{id}\n")
    for name, own in lines.items():
        (folder / f"{name}.log").write_text("".join(own))
    return [f"--log={name}={folder / name}.log" for name in lines]


def scan(count: int, with_ids: bool) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        done = run(*LBS, "log", "scan", *write_logs(Path(folder), count, with_ids), "--tz=UTC", "--json")
    events = found(json.loads(done.output))
    check(len(events) == len(FAULTS) and sum(events.values()) == count, f"{events} are not {count} events")
    return done


def main() -> None:
    few, many = SIZES
    print(
        f"| {many:,} requests against {few:,} | Time ratio | Memory ratio | Peak memory |\n|---|---|---|---|"
    )
    missed = False
    for with_ids in (True, False):
        small, large = scan(few, with_ids), scan(many, with_ids)
        ratios = large.seconds / small.seconds, large.megabytes / small.megabytes
        missed |= max(ratios) > many / few * SLACK
        name = "With ids" if with_ids else "Without ids"
        print(f"| {name} | {ratios[0]:.2f} | {ratios[1]:.2f} | {large.megabytes:.0f} MB |", flush=True)
        print(f"{large.seconds:.1f} s against {small.seconds:.1f} s", file=sys.stderr)
    sys.exit(missed)


if __name__ == "__main__":
    main()

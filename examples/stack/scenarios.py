"""Breaks a real stack in known ways, and checks that lbs reports each fault once, led by its cause."""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import load
import quiet
from stack import LBS, Stack, StackError, running, save

WEB = {"nginx", "gunicorn", "django"}


class Fault(NamedTuple):
    """The incident that lbs must report."""

    title: str  # A regular expression.
    counts: list[int]
    services: set[str]
    may_also_name: frozenset[str] = frozenset()

    def fits(self, incident: dict) -> bool:
        return (
            re.search(self.title, incident["title"]) is not None
            and incident["count"] in self.counts
            and set(incident["services"]) - self.may_also_name == self.services
        )


def place_order(stack: Stack, currency: str = "EUR", outcome: str = "succeeded") -> None:
    task = stack.request(f"/orders/?currency={currency}", 202, "POST")
    stack.wait_for("celery", rf"{task}\] {outcome}")


def healthy(stack: Stack) -> list[Fault]:
    for path in ("/", "/cart/", "/products/", "/products/1/"):
        stack.request(path, 200)
    stack.request("/no-such-page/", 404)
    place_order(stack)
    stack.shut_down()
    return []


def bad_query(stack: Stack) -> list[Fault]:
    stack.request("/offers/", 500)
    stack.request("/products/", 200)
    stack.request("/offers/", 500)
    return [Fault('column "discount" does not exist', [2], WEB | {"postgres"})]


def failing_task(stack: Stack) -> list[Fault]:
    place_order(stack, "XTS", "raised unexpected")
    return [Fault("no exchange rate for XTS", [1], {"celery"})]


@contextmanager
def export_in_flight(stack: Stack) -> Iterator[int]:
    """Yields the id of the gunicorn worker that serves a slow request. The request must end in a 502."""
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(stack.request, "/export/", 502)
        yield int(stack.wait_for("django", r"Export started in process (\d+)\n")[1])
        reply.result()
    stack.wait_for("gunicorn", "Booting worker")


KILLED = Fault("SIGKILL", [1], {"nginx", "gunicorn"})


def killed_worker(stack: Stack) -> list[Fault]:
    with export_in_flight(stack) as worker:
        os.kill(worker, signal.SIGKILL)
    stack.request("/products/", 200)
    return [KILLED]


def redis_down(stack: Stack) -> list[Fault]:
    pages = ["/", "/cart/", "/products/1/", "/products/2/"] * 2
    stack.stop("redis")
    for path in pages:
        stack.request(path, 500)
        time.sleep(0.3)
    stack.request("/orders/", 500, "POST")
    stack.request("/products/", 200)
    stack.start("redis")
    stack.request("/", 200)
    place_order(stack)
    # Each failed request counts once. The worker's lost connection and its attempts to reconnect may count too.
    requests = len(pages) + 1
    attempts = len(re.findall(rb"Connection to broker lost|Cannot connect to", stack.log("celery")))
    title = rf"(?i)redis|connecting to 127\.0\.0\.1:{stack.ports['redis']}"
    return [
        Fault(title, list(range(requests, requests + attempts + 1)), WEB | {"celery"}, frozenset({"redis"}))
    ]


def two_faults(stack: Stack) -> list[Fault]:
    """A worker is killed between two bad queries, all within a fraction of a second."""
    with export_in_flight(stack) as worker:
        stack.request("/offers/", 500)
        os.kill(worker, signal.SIGKILL)
        stack.request("/offers/", 500)
    return [Fault('column "discount" does not exist', [2], WEB | {"postgres"}), KILLED]


def scan(folder: Path, logs: dict[str, bytes]) -> tuple[int, dict]:
    save(folder, logs)
    command = [LBS, "log", "scan", "--strict", "--json", "--no-auto-log", "--tz", "UTC"]
    for service, log in logs.items():
        if log:  # A service that took no part in the scenario has nothing to scan.
            command += ["--log", f"{service}={service}.log"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if not done.stdout.startswith("{"):
        raise StackError(f"lbs wrote no report:\n{done.stderr}")
    return done.returncode, json.loads(done.stdout)


def judge(name: str, faults: list[Fault], code: int, report: dict) -> bool:
    incidents = [each for each in report["incidents"] if each["severity"] == "fail"]
    met = (code, len(incidents)) == (1 if faults else 0, len(faults))
    met = met and all(any(map(fault.fits, incidents)) for fault in faults)
    found = [f"{each['title']} ({each['count']}x; {', '.join(each['services'])})" for each in incidents]
    print(f"{'ok' if met else 'WRONG':5} {name:21} {' | '.join(found) or report['status']}", flush=True)
    if not met:
        wanted = [
            f"/{each.title}/ (count in {each.counts}; {', '.join(sorted(each.services))})" for each in faults
        ]
        print(f"      wanted: {' | '.join(wanted) or 'pass'}", file=sys.stderr)
    return met


def play(stack: Stack, scenario, folder: Path) -> bool:
    name = f"{scenario.__name__.replace('_', '-')}-ids-{stack.ids}"
    faults = scenario(stack)
    return judge(name, faults, *scan(folder / name, stack.take_logs()))


def play_all(folder: Path, thorough: bool) -> Iterator[bool]:
    for ids in ("on", "off"):
        with running(ids) as stack:  # From start-up to shutdown.
            yield play(stack, healthy, folder)
        with running(ids) as stack:
            stack.take_logs()
            if ids == "on":
                quiet.record_all(stack, folder)
            for scenario in (bad_query, failing_task, killed_worker, redis_down, two_faults):
                yield play(stack, scenario, folder)
    yield from quiet.judge(folder, thorough)


def main() -> None:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--keep", metavar="DIR", type=Path, help="Keep each scenario's logs in this folder.")
    parser.add_argument(
        "--load", metavar="MB", type=float, help="Only make this many megabytes of logs, full of faults."
    )
    parser.add_argument("--thorough", action="store_true", help="Compare all ten healthy runs, not three.")
    options = parser.parse_args()
    keep = options.keep
    if options.load is not None and not keep:
        parser.error("--load needs --keep DIR")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        if options.load is not None:
            load.drive(options.load, keep)
            return
        with TemporaryDirectory(prefix="lbs-stack-logs-") as folder:
            results = list(play_all(keep or Path(folder), options.thorough))
    except (StackError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    if not all(results):
        sys.exit(f"{results.count(False)} of {len(results)} scenarios did not end as expected.")


if __name__ == "__main__":
    main()

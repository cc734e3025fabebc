"""Three faults that log no error, and the healthy runs that `lbs log diff` compares them with."""

import json
import random
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from stack import LBS, Stack, StackError, save

ITEMS = ["tea", "green tea", "coffee", "cocoa", "mug", "teapot", "milk jug", "honey"]
SYLLABLES = ["an", "bel", "cor", "da", "el", "fi", "gus", "ha", "is", "jo", "ka", "lin", "mar", "no", "ra"]


class QuietFault(NamedTuple):
    breaks: str  # SQL, as is `mends`.
    mends: str
    kind: str  # Of the difference that must show it.
    text: str  # A piece of that difference's line.


FAULTS = {
    "skipped": QuietFault(
        "UPDATE setting SET value = 0 WHERE name = 'track_stock'",
        "UPDATE setting SET value = 1 WHERE name = 'track_stock'",
        "missing",
        "Reserved ",
    ),
    "retry": QuietFault(
        "UPDATE setting SET value = 6 WHERE name = 'provider_busy_calls'",
        "UPDATE setting SET value = 0 WHERE name = 'provider_busy_calls'",
        "changed",
        "Charging ",
    ),
    "fallback": QuietFault(
        "UPDATE rate SET valid = false",
        "UPDATE rate SET valid = true",
        "new",
        "Using the flat shipping rate",
    ),
}


def customer(stack: Stack, buys: bool) -> Iterator[str | None]:
    """Yields after each request, so that customers can take turns. An order yields its task's id."""

    def post(path: str, status: int, **values):
        return json.loads(stack.request(f"{path}?{urlencode(values)}", status, "POST"))

    name = "".join(random.choices(SYLLABLES, k=random.randint(2, 3))).title()
    cart = post("/accounts/", 201, name=name, country=random.choice(["DE", "FR", "NL", "PL", "SE"]))
    for _ in range(random.randint(1, 3)):
        search = "/search/?" + urlencode({"q": random.choice([*ITEMS, "gift card", name.lower()])})
        stack.request(random.choice(["/", "/products/", f"/products/{random.randint(1, 99)}/", search]), 200)
        yield None
    if random.random() < 0.05:
        stack.request("/favicon.ico", 404)
    for item in random.sample(ITEMS, random.randint(1, 3)):
        post(f"/carts/{cart}/items/", 200, item=item, amount=random.randint(1, 5))
        yield None
    if buys:
        coupon = random.choice(["WELCOME", "SPRING10", "FRIEND"]) if random.random() < 0.2 else ""
        yield post(f"/carts/{cart}/checkout/", 201, **({"coupon": coupon} if coupon else {}))


def shop(stack: Stack) -> None:
    """One run of a test suite: its names, ids, amounts, length and order of requests are random."""
    customers = [customer(stack, True) for _ in range(random.randint(4, 6))]
    customers += [customer(stack, False) for _ in range(random.randint(0, 2))]
    tasks = []
    while customers:
        turn = random.choice(customers)
        try:
            tasks.append(next(turn))
        except StopIteration:
            customers.remove(turn)
    for task in filter(None, tasks):
        stack.wait_for("celery", rf"{task}\] succeeded")


def record(stack: Stack, folder: Path) -> None:
    shop(stack)
    save(folder, stack.take_logs(wait=0.1))


def differences(good: list[Path], bad: Path) -> list[dict]:
    done = subprocess.run(
        [LBS, "log", "diff", *good, bad, "--json"], capture_output=True, text=True, check=False
    )
    if not done.stdout.startswith("{"):
        raise StackError(f"lbs wrote no differences:\n{done.stderr}")
    return json.loads(done.stdout)["differences"]


def tell(met: bool, name: str, result: str, found: list[dict]) -> bool:
    print(f"{'ok' if met else 'WRONG':5} {name:21} {result}", flush=True)
    if not met:
        for each in found:
            print(f"      {each['kind']} in {each['service']}: {each['template']}", file=sys.stderr)
    return met


def judge(folder: Path, thorough: bool) -> Iterator[bool]:
    good = sorted(folder.glob("healthy-[0-9][0-9]"))
    # Each comparison reads all the runs, so by default only three healthy ones take their turn.
    runs = [folder / name for name in FAULTS] + (good if thorough else good[:3])
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda run: differences([each for each in good if each != run], run), runs))
    for name, fault in FAULTS.items():
        found = results.pop(0)[:5]
        shown = [
            f"difference {rank}, {each['kind']}: {each['template']}"
            for rank, each in enumerate(found, 1)
            if each["kind"] == fault.kind and fault.text in each["text"]
        ]
        yield tell(bool(shown), name, shown[0] if shown else "not among the first five differences", found)
    counts = [len(found) for found in results]
    yield tell(max(counts) <= 2, "healthy-runs", f"differences in each: {counts}", max(results, key=len))


def record_all(stack: Stack, folder: Path) -> None:
    for number in range(1, 11):
        record(stack, folder / f"healthy-{number:02}")
    for name, fault in FAULTS.items():
        stack.execute(fault.breaks)
        record(stack, folder / name)
        stack.execute(fault.mends)

"""Drives the stack with many faults until its logs have a given size, and notes what was provoked."""

import json
import random
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from quiet import customer
from stack import SERVICES, Stack, running

# Each fault's request, the status of its reply, and a piece of its exception's line.
FAULTS = {
    "bad-query": ("GET", "/offers/", 500, 'column "discount" does not exist'),
    "missing-field": ("POST", "/accounts/?name=Guest{}", 500, "MultiValueDictKeyError: 'country'"),
    "bad-amount": ("POST", "/carts/{0:x}/items/?item=tea&amount={0}.5", 500, "invalid literal for int()"),
    "expired-cart": ("POST", "/carts/{:016x}/checkout/", 500, "'NoneType' object is not subscriptable"),
    "failing-task": ("POST", "/orders/?currency=XTS", 202, "no exchange rate for XTS"),
}


def act(stack: Stack, name: str) -> None:
    if name in FAULTS:
        method, path, status, _ = FAULTS[name]
        stack.request(path.format(random.getrandbits(32)), status, method)
    else:
        list(customer(stack, buys=True))


def drive(megabytes: float, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    counts: Counter[str] = Counter()
    with running("on") as stack, ThreadPoolExecutor(4) as pool:
        logs = [stack.folder / f"{service}.log" for service in SERVICES]
        start = time.monotonic()
        while (size := sum(log.stat().st_size for log in logs) / 1e6) < megabytes:
            batch = random.choices([*FAULTS, "healthy"], weights=[8, 4, 2, 4, 1, 2], k=50)
            list(pool.map(lambda name: act(stack, name), batch))
            counts.update(batch)
        seconds = time.monotonic() - start
        failed = counts["failing-task"]
        stack.wait(
            "celery", "the last task", lambda: stack.log("celery").count(b"raised unexpected") >= failed
        )
        stack.shut_down()
        for log in logs:
            shutil.copy(log, folder)
    faults = {name: {"count": counts[name], "text": fault[-1]} for name, fault in FAULTS.items()}
    provoked = {"faults": faults, "healthy_customers": counts["healthy"]}
    (folder / "provoked.json").write_text(json.dumps(provoked, indent=2) + "\n")
    print(f"Wrote {size:.1f} MB of logs in {seconds:.1f} s to {folder}")

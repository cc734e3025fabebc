"""A run of 200 tests against a shop behind a proxy, as the files that such a run leaves."""

import json
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

AREAS = (
    "cart",
    "checkout",
    "search",
    "orders",
    "account",
    "coupons",
    "shipping",
    "reviews",
    "stock",
    "invoices",
)
ACTIONS = list(
    product(("create", "update", "list", "export", "delete"), ("guest", "member", "admin", "partner"))
)
ERRORS = (
    "KeyError: 'currency'",
    "ValueError: quantity must be positive",
    "TypeError: 'NoneType' object is not iterable",
)
_LIBRARY = (
    '  File "/opt/venv/lib/python3.12/site-packages/flask/app.py", line 880, in dispatch\n    return view()\n'
)


def write_large_run(faulty, day=1):
    """The tests whose numbers are in `faulty` each cause an incident. Returns the flags that scan the run."""
    start = datetime(2026, 3, day, 10, tzinfo=UTC)
    api, proxy, tests = [], [], []
    for number, ((action, user), area) in enumerate(product(ACTIONS, AREAS)):
        began = start + timedelta(seconds=10 * number)
        now, route = began + timedelta(seconds=1), f"/api/{area}/{action}"
        stamp = f"{now:%F %T},000 - shop.{area}"
        api.append(f"{stamp} - INFO - Handling {route}\n")
        if number in faulty:
            api.append(
                f"{stamp} - ERROR - Exception on {route} [POST]\nTraceback (most recent call last):\n{_LIBRARY * 6}"
                f'  File "/srv/shop/{area}.py", line {20 + number}, in {action}_for_{user}\n    total = price(order)\n'
                f"{ERRORS[number % 3]}\n"
            )
        status = 500 if number in faulty else 200
        proxy.append(
            f'10.0.0.7 - - [{now:%d/%b/%Y:%T} +0000] "POST {route} HTTP/1.1" {status} 512 "-" "Chrome"\n'
        )
        milliseconds = int(began.timestamp() * 1000)
        tests.append(
            {"name": f"{area}: {action} as {user}", "status": "passed", "filePath": f"{area}.spec.ts"}
            | {"start": milliseconds, "stop": milliseconds + 4000, "duration": 4000}
        )
    summary = {"tests": len(tests), "start": tests[0]["start"], "stop": tests[-1]["stop"]}
    results = {"tool": {"name": "playwright"}, "summary": summary, "tests": tests}
    Path("results.json").write_text(json.dumps({"reportFormat": "CTRF", "results": results}))
    Path("api.log").write_text("".join(api))
    Path("nginx.log").write_text("".join(proxy))
    return "--tz", "UTC", "--results", "results.json", "--log", "api=api.log", "--log", "nginx=nginx.log"

"""Grouping accuracy of lbs's templates beside Drain3's defaults, on real logs whose templates are known.

    python -m venv DIR/env
    DIR/env/bin/pip install drain3 alembic apscheduler botocore huey luigi paramiko pyftpdlib scrapy virtualenv
    .venv/bin/python benchmarks/templates.py --python DIR/env/bin/python [--keep DIR/logs | FOLDER ...]

A record is grouped right if its group holds exactly the records of its true group, as in Loghub's benchmarks.
A folder holds pairs of X.log and X.log_structured.csv, with the columns LineId, Content and EventId.
Without folders, template_logs.py makes such pairs, in which the truth is each record's logging call.
It leaves out calls that only pass on a ready-made text, such as "%s", and stops at 2,000 records.
lbs reads the log as it is. Drain3 gets the first line of each message, without the header.
"""

import argparse
import csv
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import template_logs

import lbs

# Runs in the other environment, since Drain3 is no dependency of lbs.
DRAIN = """
import json, sys
from drain3 import TemplateMiner
from drain3.template_miner_config import TemplateMinerConfig
miner = TemplateMiner(config=TemplateMinerConfig())
print(json.dumps([miner.add_log_message(text)["cluster_id"] for text in json.load(sys.stdin)]))
"""


def groups(labels: list) -> set[tuple[int, ...]]:
    members = defaultdict(list)
    for index, label in enumerate(labels):
        members[label].append(index)
    return set(map(tuple, members.values()))


def accuracy(truth: list, found: list) -> float:
    return sum(map(len, groups(truth) & groups(found))) / len(truth)


def measure(table: Path, python: str) -> tuple[float, float]:
    log = table.with_name(table.name.removesuffix("_structured.csv"))
    with table.open(newline="", encoding="utf-8", errors="replace") as file:
        rows = list(csv.DictReader(file))
    truth = [row["EventId"] for row in rows]
    records = lbs.read_logs(backend=log)
    templates = dict(zip(records["line"].to_pylist(), records["template"].to_pylist(), strict=True))
    # The lines at which lbs starts no record share the group None.
    ours = [templates.get(int(row["LineId"])) for row in rows]
    messages = json.dumps([row["Content"] for row in rows])
    drain = json.loads(subprocess.check_output([python, "-c", DRAIN], input=messages, text=True))
    scores = accuracy(truth, ours), accuracy(truth, drain)
    print(f"| {log.stem} | {len(rows)} | {len(set(truth))} | {scores[0]:.1%} | {scores[1]:.1%} |", flush=True)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument(
        "--python", default=sys.executable, help="The Python that has Drain3 and the programs."
    )
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="Keep the logs that are made in this folder."
    )
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        made = options.keep or Path(temporary)
        if not options.folders:
            made.mkdir(parents=True, exist_ok=True)
            for program in template_logs.PROGRAMS:
                command = [options.python, template_logs.__file__, program.__name__, made]
                subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        tables = [
            each for folder in options.folders or [made] for each in folder.rglob("*.log_structured.csv")
        ]
        if not tables:
            parser.error("found no X.log_structured.csv")
        print("| Log | Records | Templates | lbs | Drain3 |\n|---|---:|---:|---:|---:|")
        ours, drain = zip(*[measure(table, options.python) for table in sorted(tables)], strict=True)
        print(f"| Mean | | | {mean(ours):.1%} | {mean(drain):.1%} |")


if __name__ == "__main__":
    main()

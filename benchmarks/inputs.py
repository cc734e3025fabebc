"""Makes the logs and workspaces that benchmarks/scan.py reads.

As a command, `inputs.py OUT --mb N --fault-every K` writes an invented LangBot log and prints what it holds.
"""

import argparse
import json
import random
import re
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

ROOT = Path(__file__).parents[1]
START, SPAN = datetime(2026, 5, 21), timedelta(hours=20)
RECORDED = ROOT / "data/fixtures/recorded"
_COLOURS = {"DEBUG": 32, "INFO": 37, "ERROR": 31}
_ROUTINE = [
    [
        (
            "INFO",
            "process.py (41)",
            "Processing request from person_websocket_{id} ({number}): 第{small}页说了什么",
        ),
        ("INFO", "chat.py (118)", "Conversation({number}) Streaming completed: {small} chunks, {id} chars"),
    ],
    [("INFO", "main.py (97)", "127.0.0.1:{id} GET /api/v1/knowledge/{id:x}/files 1.1 200 {small} {id}")],
    [("DEBUG", "sessionmgr.py (64)", "Session person_{id} took its turn after {small} ms in the queue")],
    [
        (
            "DEBUG",
            "handler.py (233)",
            'action get_config seq={id} {{"plugin": "weather", "max_tokens": {small}}}',
        )
    ],
    [
        (
            "DEBUG",
            "pipelinemgr.py (204)",
            "Stage RateLimit{small} let query {number} continue to the next stage",
        )
    ],
]
_FAULTS = {
    "KeyError": "'person_{id}'",
    "OSError": "disk {small} is full",
    "IndexError": "list index out of range",
}
_TRACEBACK = """Query {number} failed
Traceback (most recent call last):
  File "/app/langbot/pkg/pipeline/controller.py", line 70, in consume
    await pipeline.run(query)
  File "/app/langbot/pkg/pipeline/pipelinemgr.py", line 190, in run
    await self.run_stages(query)
  File "/app/langbot/pkg/pipeline/stages.py", line 31, in process
    reply = compose(query)
"""


def write_invented(path: Path, size: int, fault_every: int) -> Counter[str]:
    rng, faults, written, number = random.Random(1), Counter[str](), 0, 0
    with path.open("wb") as log:
        while written < size:
            number += 1
            records = rng.choice(_ROUTINE)
            if number % fault_every == 0:
                name = rng.choice(list(_FAULTS))
                faults[name] += 1
                records = [("ERROR", "controller.py (77)", f"{_TRACEBACK}{name}: {_FAULTS[name]}")]
            stamp = (START + SPAN * (written / size)).isoformat(" ", "milliseconds")[5:]
            values = {"number": number, "id": rng.randrange(20_000, 60_000), "small": rng.randrange(1, 300)}
            for level, place, text in records:
                line = (
                    f"\x1b[{_COLOURS[level]}m[{stamp}] {place} - [{level}] : {text.format(**values)}\x1b[0m\n"
                )
                written += log.write(line.encode())
    return faults


def write_recorded(path: Path, size: int) -> int:
    """Real runs over and over, each five minutes after the last. Returns how often the one fault is in it."""
    runs = [(run / "backend.log").read_text("utf-8") for run in sorted(RECORDED.glob("langbot-healthy-*"))]
    failing = (RECORDED / "langbot-provider-401/backend.log").read_text("utf-8")
    minute = re.compile(r"(?<=\[)\d\d-\d\d \d\d:(\d\d)(?=:\d\d\.)")
    written = number = faults = 0
    with path.open("wb") as log:
        while written < size:
            fails = number % 20 == 0
            text = failing if fails else runs[number % len(runs)]
            shift = 5 * number - int(minute.findall(text)[0])
            stamps = {
                each: f"{START + timedelta(minutes=shift + int(each)):%m-%d %H:%M}"
                for each in minute.findall(text)
            }
            written += log.write(minute.sub(lambda found, stamps=stamps: stamps[found[1]], text).encode())
            number, faults = number + 1, faults + fails
    return faults


def write_workspace(root: Path, patterns: int, cases: int = 45) -> Path:
    """The example's case many times, and troubleshooting entries of five patterns each."""
    skill, rng = root / "skills/benchmark", random.Random(2)
    example = ROOT / "examples/langbot/skills/langbot-testing"
    words = "plugin runtime query session stage action failed refused missing stale model socket invalid lost"
    for folder in ("cases", "troubleshooting"):
        (skill / folder).mkdir(parents=True)
    (skill / "SKILL.md").write_bytes((example / "SKILL.md").read_bytes())
    case = (example / "cases/pipeline-debug-chat.yaml").read_text("utf-8")
    for number in range(cases):
        text = case.replace("id: pipeline-debug-chat", f"id: case-{number}")
        (skill / f"cases/case-{number}.yaml").write_text(text, "utf-8")
    for number in range(patterns // 5):
        phrases = [" ".join(rng.sample(words.split(), 4)).capitalize() for _ in range(5)]
        entry = f"id: entry-{number}\ntitle: Entry {number}\npatterns: {json.dumps(phrases)}\n"
        (skill / f"troubleshooting/entry-{number}.yaml").write_text(entry, "utf-8")
    return root


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--mb", type=float, default=100)
    parser.add_argument("--fault-every", type=int, default=2000)
    given = parser.parse_args()
    print(json.dumps({"tracebacks": write_invented(given.output, int(given.mb * 1e6), given.fault_every)}))

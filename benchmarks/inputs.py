"""Makes the logs and workspaces that benchmarks/scan.py reads.

As a command, `inputs.py OUT --mb N --fault-every K [--json]` writes an invented LangBot log and prints its faults.
"""

import argparse
import hashlib
import json
import random
import re
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

ROOT = Path(__file__).parents[1]
START, SPAN = datetime(2026, 5, 21), timedelta(hours=20)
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
# No digit and no hex letter, so that a shape keeps all of them.
_LETTERS = "ghijklmnopqrstuvwxyz"
_STAMPS = {
    r"\d{4}-\d\d-\d\d \d\d:\d\d": "%Y-%m-%d %H:%M",
    r"\d\d/[A-Z][a-z]{2}/\d{4}:\d\d:\d\d": "%d/%b/%Y:%H:%M",
    r"\d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d": "%d %b %Y %H:%M",
}
_ID = re.compile(r"\b[0-9a-f]{8}(?=-[0-9a-f]{4}-)|\b[0-9a-f]{16,32}\b")
_EXCEPTION = re.compile(rb"(?:^|\\n)(\w+Error): ")


def _text_line(time: datetime, level: str, place: str, text: str) -> str:
    stamp = time.isoformat(" ", "milliseconds")[5:]
    return f"\x1b[{_COLOURS[level]}m[{stamp}] {place} - [{level}] : {text}\x1b[0m\n"


def _json_line(time: datetime, level: str, place: str, text: str) -> str:
    event, _, exception = text.partition("\n")
    fields = {"event": event, "level": level.lower(), "logger": place.split()[0]}
    fields["timestamp"] = time.isoformat(timespec="milliseconds") + "Z"
    fields["request_id"] = hashlib.md5(str(time).encode()).hexdigest()
    return json.dumps(fields | ({"exception": exception} if exception else {})) + "\n"


def write_invented(
    path: Path, size: int, fault_every: int, *, as_json: bool = False, shapeless: bool = False
) -> Counter[str]:
    """`shapeless` ends each record's first line with random words. Only the frames of tracebacks repeat."""
    rng, faults, written, number = random.Random(1), Counter[str](), 0, 0
    line = _json_line if as_json else _text_line
    with path.open("wb") as log:
        while written < size:
            number += 1
            records = rng.choice(_ROUTINE)
            if number % fault_every == 0:
                name = rng.choice(list(_FAULTS))
                faults[name] += 1
                records = [("ERROR", "controller.py (77)", f"{_TRACEBACK}{name}: {_FAULTS[name]}")]
            time = START + SPAN * (written / size)
            values = {"number": number, "id": rng.randrange(20_000, 60_000), "small": rng.randrange(1, 300)}
            for level, place, template in records:
                text = template.format(**values)
                if shapeless:
                    words = " ".join("".join(rng.choices(_LETTERS, k=6)) for _ in range(3))
                    first, newline, rest = text.partition("\n")
                    text = f"{first} {words}{newline}{rest}"
                written += log.write(line(time, level, place, text).encode())
    return faults


def count_exceptions(path: Path) -> Counter[str]:
    """The right answer for a generator's log, text or JSON, whose printed counts are not at hand."""
    with path.open("rb") as log:
        found = (_EXCEPTION.search(line) for line in log if b"Error: " in line)
        return Counter(each[1].decode() for each in found if each)


def write_pieces(log: Path, folder: Path, count: int) -> None:
    """Cuts a LangBot log into files of one size, each of which starts with a record."""
    size, header = log.stat().st_size, re.compile(rb"(\x1b\[\d+m)?\[\d\d-\d\d ")
    with log.open("rb") as whole:
        line = whole.readline()
        for number in range(1, count + 1):
            piece = line + whole.read(max(0, size * number // count - whole.tell())) + whole.readline()
            while (line := whole.readline()) and not header.match(line):
                piece += line
            (folder / f"worker{number:04}-{START:%Y-%m-%d}.log").write_bytes(piece)


def write_repeated(load: Path, folder: Path, times: int) -> None:
    """The logs of examples/stack several times over, each an hour before the next and with ids of its own."""
    for log in load.glob("*.log"):
        text = log.read_text("utf-8")
        with (folder / log.name).open("w", encoding="utf-8") as repeated:
            for hours in reversed(range(times)):
                repeated.write(_earlier(text, hours))
    provoked = json.loads((load / "provoked.json").read_text())
    for fault in provoked["faults"].values():
        fault["count"] *= times
    (folder / "provoked.json").write_text(json.dumps(provoked))


def _earlier(text: str, hours: int) -> str:
    for pattern, form in _STAMPS.items():
        for stamp in sorted(set(re.findall(pattern, text))):
            text = text.replace(stamp, f"{datetime.strptime(stamp, form) - timedelta(hours=hours):{form}}")
    return _ID.sub(lambda id: hashlib.md5(f"{id[0]} {hours}".encode()).hexdigest()[: len(id[0])], text)


def write_suite(folder: Path, tests: int) -> None:
    """Tests that do nothing but add a healthy line to app.log."""
    (folder / "pytest.ini").write_text("[pytest]\n")
    (folder / "test_quiet.py").write_text(
        "import logging\nimport pytest\n\n"
        "handler = logging.FileHandler('app.log')\n"
        "handler.setFormatter(logging.Formatter('%(asctime)s %(levelname)s %(name)s: %(message)s'))\n"
        "log = logging.Logger('shop')\nlog.addHandler(handler)\n\n"
        f"@pytest.mark.parametrize('number', range({tests}))\n"
        "def test_order(number):\n    log.info('Stored order %d', number)\n"
    )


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
    parser.add_argument("--json", action="store_true", help="write structlog's JSON lines")
    given = parser.parse_args()
    held = write_invented(given.output, int(given.mb * 1e6), given.fault_every, as_json=given.json)
    print(json.dumps({"tracebacks": held}))

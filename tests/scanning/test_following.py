import gzip
import json
import os
import random
import signal
import subprocess
from collections import Counter
from pathlib import Path

import msgspec
import pytest
from support.logs import TRACEBACK, entry, events, write
from support.paths import LBS

from lbs import scan
from lbs.files import find_encoding
from lbs.ingest.files import read_chunks
from lbs.ingest.lines import LineSplitter
from lbs.scanning.checkpoints import take_checkpoints
from lbs.scanning.follow import Follower, Watch
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import resolve
from lbs.scanning.spans import Span
from lbs.workspace.project import Workspace

pytestmark = pytest.mark.slow

FAULT = entry("no\n" + TRACEBACK.rstrip(), "ERROR")
SEEDS = 1000 if os.environ.get("CI") else 100


def append(name, text):
    with open(name, "a", encoding="utf-8") as file:
        file.write(text)


def rename():
    os.rename("app.log", "app.log.1")


def copy_and_truncate():
    write("app.log.1", Path("app.log").read_bytes())
    write("app.log", "")


def pack():
    write("app.log.1.gz", gzip.compress(Path("app.log").read_bytes()))
    os.remove("app.log")


@pytest.mark.parametrize("rotate", [lambda: None, rename, copy_and_truncate, pack])
def test_a_session_reads_exactly_what_was_written_since(lbs, rotate):
    write("app.log", FAULT)
    lbs("log", "guard", "start", "--run-id", "a", "--backend-log", "app.log")
    append("app.log", FAULT.replace("basket", "first"))
    rotate()
    append("app.log", FAULT.replace("basket", "second"))
    done = lbs("log", "guard", "stop", "--run-id", "a", "--json")
    assert (done.returncode, events(done.json["result"]), done.json["result"]["doubts"]) == (1, 2, [])
    assert done.json["result"]["sources"][0]["start_line"] == 6


@pytest.mark.parametrize(("now_holds", "doubt"), [(entry("restarted") * 9, "lost"), (None, "idle")])
def test_a_session_that_lost_or_got_nothing_is_inconclusive(lbs, now_holds, doubt):
    write("app.log", entry("up"))
    lbs("log", "guard", "start", "--run-id", "a", "--backend-log", "app.log")
    if now_holds:
        write("app.log", now_holds)
    done = lbs("log", "guard", "stop", "--run-id", "a", "--json")
    assert (done.returncode, [each["kind"] for each in done.json["result"]["doubts"]]) == (3, [doubt])


def test_a_run_by_hand_keeps_its_bytes_whatever_the_stamps_say(lbs):
    lbs("init")
    case = lbs("case", "list", "--json").json[0]
    write("app.log", FAULT)
    started = lbs("test", "start", case["id"], "--backend-log", "app.log", "--json").json
    folder = f"reports/evidence/{started['run_id']}"
    append("app.log", entry("served"))
    evidence = ",".join(case["evidence_required"])
    lbs(
        "test",
        "result",
        case["id"],
        "--result",
        "pass",
        "--reason",
        "ok",
        "--evidence-dir",
        folder,
        "--evidence",
        evidence,
    )
    append("app.log", FAULT)
    report = lbs("test", "report", "--evidence-dir", folder, "--json").json
    assert "--since" not in started["report_command"]
    assert (report["verdict"]["status"], report["log_guard"]["sources"][0]["record_count"]) == ("pass", 1)


@pytest.fixture
def watch():
    processes = []

    def start(*flags):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen([*LBS, "log", "watch", "--duration-ms", "60000", *flags], **pipes))
        assert processes[-1].stderr.readline().startswith("Watching")
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def test_watch_shows_each_incident_once_and_whole_through_rotation_and_midnight(watch):
    write("app-2026-03-01.log", FAULT.replace("pay", "before"))
    process = watch(
        "--backend-log", "app-2026-03-01.log", "--console-log", "console.log", "--jsonl", "--strict"
    )
    append("app-2026-03-01.log", entry("pay failed: KeyError: 'basket'", "WARNING") + FAULT)
    first = json.loads(process.stdout.readline())
    os.rename("app-2026-03-01.log", "app-2026-03-01.log.1")
    append("app-2026-03-02.log", FAULT.replace("10:00:00", "10:09:00") + FAULT.replace("pay", "refund"))
    second = json.loads(process.stdout.readline())
    append("console.log", "[2026-03-02T00:00:00.000Z] [pageerror] boom\n")
    third = json.loads(process.stdout.readline())
    process.send_signal(signal.SIGTERM)
    assert (process.stdout.read(), process.wait()) == ("", 1)
    assert (first["samples"][0]["text"], first["samples"][0]["line"]) == (FAULT.rstrip(), 7)
    assert (second["location"], third["kinds"]) == ("/app/shop.py:7 in refund", ["frontend_uncaught_error"])


PREFIXED = [
    "api | ERROR: cannot open the cache\n",
    "api | 01.03.2026 10:00:00 INFO shop: up\napi | 01.03.2026 10:0",
    "0:01 ERROR shop: cannot pay\n" + "".join(f"api | {line}\n" for line in TRACEBACK.splitlines()),
    "api | 01.03.2026 10:00:02 INFO shop: served\n",
]


@pytest.mark.parametrize("prefix", ["api | ", "shop@eu => "])
@pytest.mark.parametrize("filler", [0, 4000])
def test_a_log_that_starts_empty_is_followed_as_it_is_scanned(tmp_path, monkeypatch, prefix, filler):
    monkeypatch.setattr("lbs.scanning.follow._PAUSE_SECONDS", 0)
    write("app.log", "")
    write("other.log", entry("up") * 4000 + FAULT.replace("basket", "other").replace("KeyError", "OSError"))
    logs = [str(tmp_path / name) for name in ("app.log", "other.log")]
    workspace = Workspace(tmp_path)

    with resolve(workspace, ScanOptions(logs={"backend": logs})) as plan:
        watching, shown = Watch(workspace, plan, from_start=True), []
        for piece in [*PREFIXED, PREFIXED[-1] * filler, PREFIXED[0]]:
            append("app.log", piece.replace("api | ", prefix))
            shown += watching.poll() + watching.poll()
        last, followed = watching.finish()
    scanned = json.loads(scan(backend=logs).to_json())

    assert len(shown) == len(scanned["incidents"]) == 3
    assert not last
    assert json.loads(msgspec.json.encode(followed.incidents)) == scanned["incidents"]
    assert [each.record_count for each in followed.sources if each.record_count] == [
        each["record_count"] for each in scanned["sources"] if each["record_count"]
    ]


def test_fail_fast_stops_at_the_first_failure(watch):
    process = watch("--backend-log", write("app.log", ""), "--fail-fast")
    append("app.log", TRACEBACK)
    assert (process.wait(30), "KeyError: 'basket'" in process.stdout.read()) == (1, True)


class Writer:
    """Writes numbered records, and treats its file as loggers and logrotate do."""

    def __init__(self, folder, rng):
        self.path, self.rng, self.count, self.rest, self.destroyed = folder / "app.log", rng, 0, "", False
        self.born, self.traceless = 0, set()
        write(self.path, "")
        self.write()
        self.looked_at()

    def looked_at(self):
        self.witnessed = self.path.stat().st_size > 0

    def start_anew(self):
        self.born, self.witnessed = self.count, False

    def write(self):
        self.partial()
        self.finish()

    def partial(self):
        self.finish()
        text = entry(f"record {self.count}")
        cut, self.count = self.rng.randrange(1, len(text)), self.count + 1
        append(self.path, text[:cut])
        self.rest = text[cut:]

    def finish(self):
        if self.rest:
            append(self.path, self.rest)
        self.rest = ""

    def rotate(self):
        self.finish()
        self.destroyed |= Path(f"{self.path}.2").exists()
        for old, new in ((".1", ".2"), ("", ".1")):
            if Path(f"{self.path}{old}").exists():
                os.replace(f"{self.path}{old}", f"{self.path}{new}")
        self.start_anew()
        self.write()

    def truncate(self):
        self.finish()
        self.destroyed = True
        # What comes and goes between two looks, in a file that held nothing at the first, leaves no trace.
        if not self.witnessed:
            self.traceless.update(range(self.born, self.count))
        self.start_anew()
        write(self.path, "")

    def act(self):
        self.rng.choice([self.write, self.write, self.partial, self.partial, self.rotate, self.truncate])()


def followed(workspace, options, writer, rng):
    with resolve(workspace, options) as plan:
        follower, texts = Follower(workspace, plan, from_start=False), []
        for _ in range(rng.randrange(2, 9)):
            writer.act()
            if rng.random() < 0.4:
                texts += [text for block in follower.poll() for text in block["text"]]
                writer.looked_at()
        writer.finish()
        texts += [text for block in follower.finish() for text in block["text"]]
        return texts, follower.plan.losses


def remembered(workspace, options, writer, rng):
    options = ScanOptions(
        logs=options.logs, tz="UTC", span=Span.of_checkpoints(take_checkpoints(workspace, options))
    )
    for _ in range(rng.randrange(2, 9)):
        writer.act()
    writer.finish()
    with resolve(workspace, options) as plan:
        data = b"".join(chunk for file in plan.files for chunk in read_chunks(file, file.start))
        return LineSplitter("", find_encoding(None)).feed(data, final=True)["text"], plan.losses


@pytest.mark.parametrize(
    ("read", "seeds"), [(remembered, range(SEEDS)), *((followed, range(part, SEEDS, 4)) for part in range(4))]
)
def test_each_record_is_read_exactly_once_or_a_loss_is_reported(tmp_path, read, seeds):
    for seed in seeds:
        rng = random.Random(seed)
        writer = Writer(tmp_path / str(seed), rng)
        texts, losses = read(
            Workspace(tmp_path), ScanOptions(logs={"backend": [str(writer.path)]}, tz="UTC"), writer, rng
        )
        seen = Counter(texts)
        written = Counter(
            entry(f"record {number}").rstrip() for number in set(range(1, writer.count)) - writer.traceless
        )
        assert max(seen.values(), default=1) == 1, seed
        assert seen == written or (losses and writer.destroyed), seed
        assert writer.destroyed or not losses, seed

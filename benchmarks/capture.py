"""Has a child print 20 MB and 200 MB under `log run` and `test run`: how long it waits, and our peak memory.

Run it with .venv/bin/python, on Linux or macOS. It exits 1 if a ratio misses its target.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

LBS = [sys.executable, "-P", "-m", "lbs"]
SMALL_MB, LARGE_MB = 20, 200
MAX_MEMORY_RATIO, MAX_WAIT_SHARE = 1.5, 0.1

CHILD = """
import json, os, pathlib, time
line = "[03-14 10:00:05.000] process.py (41) - [INFO] : Stage {} processed query 7 (今天天气怎么样), max_tokens=4096\\n"
block = "".join(map(line.format, range(100))).encode()
start, longest = time.perf_counter(), 0
for _ in range(int(os.environ["MEGABYTES"]) * 10**6 // len(block)):
    before = time.perf_counter()
    os.write(1, block)
    longest = max(longest, time.perf_counter() - before)
pathlib.Path("waits.json").write_text(json.dumps([time.perf_counter() - start, longest]))
"""
CASE = {
    "id": "loud",
    "title": "Loud",
    "mode": "probe",
    "area": "output",
    "type": "performance",
    "priority": "p2",
    "risk": "low",
    "ci_eligible": False,
    "tags": ["loud"],
    "skills": ["loud"],
    "steps": ["Print."],
    "checks": ["It ends."],
    "evidence_required": ["ui"],
    "automation": "child.py",
}
COMMANDS = {
    "log run": ["log", "run", "--evidence-dir", "run", "--", sys.executable, "child.py"],
    "test run": ["test", "run", "loud", "--output", "run"],
}


def measure(arguments: list[str], megabytes: int) -> tuple[float, float, float]:
    """The child's seconds in all and in its longest write, and the peak memory of lbs in MB."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "skills/loud/cases").mkdir(parents=True)
        (root / "skills/loud/SKILL.md").write_text("---\nname: loud\ndescription: Prints.\n---\n")
        (root / "skills/loud/cases/loud.yaml").write_text(json.dumps(CASE))
        (root / "child.py").write_text(CHILD, "utf-8")
        env = os.environ | {"MEGABYTES": str(megabytes)}
        process = subprocess.Popen(
            [*LBS, "--root", ".", *arguments],
            cwd=root,
            env=env,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        stored = sum(path.stat().st_size for path in (root / "run").glob("*.log"))
        if status or stored < megabytes * 0.99e6:
            sys.exit(f"lbs ended with status {status}, and stored {stored:,} bytes.")
        total, longest = json.loads((root / "waits.json").read_text())
    return total, longest, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    missed = False
    for name, arguments in COMMANDS.items():
        *_, small = measure(arguments, SMALL_MB)
        total, longest, large = measure(arguments, LARGE_MB)
        print(f"{name}: the child printed {LARGE_MB} MB in {total:.1f} s")
        print(f"  longest write: {longest:.2f} s, {longest / total:.3f} of that (at most {MAX_WAIT_SHARE})")
        sizes = f"{large:.0f} MB, and {small:.0f} MB for {SMALL_MB} MB"
        print(f"  peak memory: {sizes}: ratio {large / small:.2f} (at most {MAX_MEMORY_RATIO})")
        missed |= large / small > MAX_MEMORY_RATIO or longest / total > MAX_WAIT_SHARE
    sys.exit(missed)


if __name__ == "__main__":
    main()

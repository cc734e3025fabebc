import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "data/fixtures"
LBS = [sys.executable, "-P", "-m", "lbs"]


@pytest.fixture(autouse=True)
def neutral_surroundings(tmp_path, monkeypatch):
    """Each test runs in its own folder and zone, without the developer's settings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TZ", "Asia/Shanghai")
    for name in list(os.environ):
        if name.startswith(("LANGBOT_", "LBS_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def lbs():
    """Runs the real command. The result has `.json` when it printed JSON."""

    def run(*arguments, **options):
        done = subprocess.run(
            [*LBS, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=120, **options
        )
        done.json = json.loads(done.stdout) if "--json" in arguments and done.stdout else None
        return done

    return run

import json
import os
import shutil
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
            [*LBS, *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=False,
            **options,
        )
        done.json = json.loads(done.stdout) if "--json" in arguments and done.stdout else None
        return done

    return run


@pytest.fixture(scope="module")
def chromium():
    """A Playwright browser: the Chromium on PATH, headless, which can resolve no name but localhost."""
    from playwright.sync_api import sync_playwright

    executable = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not executable:
        pytest.skip("There is no Chromium on PATH.")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=["--disable-quic", offline])
        yield browser
        browser.close()

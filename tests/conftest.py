import gc
import os
import shutil
import time

import pytest
from support.commands import as_process, in_process

# As in the command itself. With the default, the tests spend much of their time collecting garbage.
gc.set_threshold(100_000)
# The faults that tests provoke must not reach our own job's page, not even from a fixture of wider scope.
os.environ.pop("GITHUB_ACTIONS", None)


@pytest.fixture(autouse=True)
def neutral_surroundings(tmp_path, monkeypatch):
    """Each test runs in its own folder and zone, without the developer's settings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TZ", "Asia/Shanghai")
    time.tzset()
    for name in list(os.environ):
        if name.startswith(("LANGBOT_", "LBS_", "GITHUB_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def lbs():
    """Runs a command in this process. Options of `subprocess.run` ask for a process of its own."""

    def run(*arguments, **options):
        if options:
            return as_process(*arguments, **options)
        time.tzset()
        return in_process(*arguments)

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

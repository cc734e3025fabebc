"""Starts the shop, and chooses the browser. Nothing here is for lbs."""

import os
import shutil
import subprocess
import sys

import pytest


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput"):  # The workers share one server, and inherit its address.
        return
    with (config.rootpath / "shop.log").open("w") as log:
        command = [sys.executable, str(config.rootpath / "server.py")]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
    config.add_cleanup(server.communicate)
    config.add_cleanup(server.terminate)
    assert server.stdout
    os.environ["SHOP_URL"] = server.stdout.readline().strip()


@pytest.fixture(scope="session")
def shop() -> str:
    return os.environ["SHOP_URL"]


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args: dict[str, object]) -> dict[str, object]:
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    return browser_type_launch_args | {
        "executable_path": next(found, None),
        "args": ["--disable-quic", offline],
    }

"""Reporters that make Playwright and pytest write their results, beside those that a project has itself.

They are turned on through the environment, so that they also reach a runner behind `npm test` or `make`.
"""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

_HERE = Path(__file__).absolute().parent
_PLUGIN = "lbs_check_pytest"


class Reporters:
    """The folder through which lbs and the reporters talk. The reporters know the names in it too."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # Playwright's reporter sends the lines of its web servers here.
        self.server_pipe = folder / "server-output"

    def turned_on(self, env: Mapping[str, str], quiet_seconds: float) -> dict[str, str]:
        """Returns the variables for the command."""
        ours = {
            "LBS_CHECK_FOLDER": str(self._folder),
            "LBS_CHECK_QUIET_SECONDS": str(quiet_seconds),
            "PYTHONPATH": os.pathsep.join(filter(None, (env.get("PYTHONPATH"), str(self._install_plugin())))),
            # It has room for one reporter, and the project's own stays.
            "PW_TEST_REPORTER": env.get("PW_TEST_REPORTER") or str(_HERE / "playwright.cjs"),
        }
        if env.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
            ours["PYTEST_PLUGINS"] = ",".join(filter(None, (env.get("PYTEST_PLUGINS"), _PLUGIN)))
        return {**env, **ours}

    def tell_of_activity(self) -> None:
        """A reporter holds back its runner's teardown for as long as this file grows."""
        with (self._folder / "activity").open("ab") as file:
            file.write(b".")

    def playwright_has_started(self) -> bool:
        return (self._folder / "playwright-started").exists()

    def results(self) -> list[str]:
        """Returns one file for each time that a runner ran."""
        return [str(path) for path in sorted(self._folder.glob("*.json"))]

    def notes(self) -> list[str]:
        return [path.read_text("utf-8") for path in sorted(self._folder.glob("*.note"))]

    def _install_plugin(self) -> Path:
        """Gives the plugin an entry point. Named in PYTEST_PLUGINS, it would crash `PYTHONPATH=src pytest`."""
        site = self._folder / "python"
        metadata = site / "lbs_check-1.dist-info"
        metadata.mkdir(parents=True)
        (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: lbs-check\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(f"[pytest11]\n{_PLUGIN} = {_PLUGIN}\n")
        shutil.copyfile(_HERE / f"{_PLUGIN}.py", site / f"{_PLUGIN}.py")
        return site

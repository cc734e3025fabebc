"""What pyproject.toml puts into a wheel. `.ci/check-install` tries the installed copies."""

import os
import tomllib
from pathlib import Path

from support.paths import ROOT


def test_every_package_is_listed_and_every_linked_folder_is_mapped():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    packages = {
        ".".join(Path(folder).relative_to(ROOT).parts)
        for folder, _, names in os.walk(ROOT / "lbs", followlinks=True)
        if any(name.endswith(".py") for name in names)
    }
    assert set(settings["packages"]) == packages
    links = {f"lbs.{path.name}": path.name for path in (ROOT / "lbs").iterdir() if path.is_symlink()}
    assert settings["package-dir"] == {"lbs": "lbs", **links}

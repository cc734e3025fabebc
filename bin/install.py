"""Creates or refreshes .venv. The argument is the checksum to record once that has worked."""

import compileall
import fcntl
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"


def pip_install(*arguments: str) -> None:
    command = [str(VENV / "bin/python"), "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    done = subprocess.run(
        [*command, "-c", ".ci/versions.txt", *arguments], cwd=ROOT, capture_output=True, check=False
    )
    if done.returncode:
        sys.exit(f"{done.stderr.decode(errors='replace')}\nERROR: pip could not set up .venv. See above.")


def main(checksum: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("ERROR: lbs needs Python 3.11 or later as `python3`.")
    VENV.mkdir(exist_ok=True)
    with (VENV / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        installed = VENV / "installed"
        if installed.exists() and installed.read_text() == checksum:
            return
        print("Setting up .venv ...")
        if not installed.exists():
            venv.create(VENV, with_pip=True, symlinks=True)
            pip_install("setuptools>=77", "pip>=25.1")
        pip_install("--no-build-isolation", "-e", ".")
        # Python may be told to write no bytecode, and would then compile the source on each call.
        for folder in (ROOT / "lbs").iterdir():
            (compileall.compile_dir if folder.is_dir() else compileall.compile_file)(folder, quiet=2)
        installed.write_text(checksum)


if __name__ == "__main__":
    main(sys.argv[1])

"""Runs a command line of lbs. The result has `.json` when it printed JSON."""

import io
import json
import os
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

from support.paths import LBS


def as_process(*arguments, **options):
    command = [*LBS, *map(str, arguments)]
    return _with_json(
        subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=False, **options)
    )


def in_process(*arguments):
    from lbs.cli.main import run

    words, code = list(map(str, arguments)), 0
    stdout, stderr = (
        io.TextIOWrapper(io.BytesIO(), "utf-8", "replace", write_through=True) for _ in range(2)
    )
    # As with a process of its own, the variables that a command sets do not outlast it.
    with redirect_stdout(stdout), redirect_stderr(stderr), patch.dict(os.environ):
        try:
            run(words)
        except SystemExit as exit:
            code = exit.code or 0
    printed = (each.buffer.getvalue().decode().replace("\r\n", "\n") for each in (stdout, stderr))
    return _with_json(subprocess.CompletedProcess(words, code, *printed))


def _with_json(done):
    done.json = json.loads(done.stdout) if "--json" in done.args and done.stdout else None
    return done

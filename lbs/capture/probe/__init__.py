"""The probe, which makes a Python process print the faults that its logging set-up would hide."""

import os
from collections.abc import Mapping
from pathlib import Path


def captured_env(env: Mapping[str, str], probe: bool) -> dict[str, str]:
    """The variables for a captured process. Output is unbuffered, so that its arrival times are true."""
    search = os.pathsep.join(filter(None, (str(Path(__file__).absolute().parent), env.get("PYTHONPATH"))))
    return {"PYTHONUNBUFFERED": "1", **env, **({"PYTHONPATH": search} if probe else {})}

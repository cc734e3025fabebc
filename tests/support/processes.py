"""What the tests of live capture share."""

import socket
import sys
from pathlib import Path

import psutil

SERVER = [sys.executable, str(Path(__file__).with_name("quiet_server.py"))]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def counts(guard):
    """Each incident's first kind that is more telling than a traceback, with its count."""
    return sorted(
        (
            next((kind for kind in each["kinds"] if kind != "python_traceback"), "python_traceback"),
            each["count"],
        )
        for each in guard["incidents"]
    )

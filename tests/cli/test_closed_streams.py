"""Commands whose standard streams are closed."""

import os
import subprocess

import pytest
from support.paths import LBS


@pytest.mark.parametrize("closing", [">&-", "2>&- <&-", "pipe"])
def test_a_closed_stream_changes_no_exit_code(closing):
    reader, writer = os.pipe()
    os.close(reader)
    command = ["sh", "-c", f'exec "$@" {closing.replace("pipe", "")}', "sh", *LBS, "log", "scan", "--strict"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (3, b"")

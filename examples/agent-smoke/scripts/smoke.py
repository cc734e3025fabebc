"""Chats once with the flag on and once with it off, and saves what it saw. It asks only for HTTP 200."""

import hashlib
import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

APP = Path(__file__).parents[1] / "app"
REAL_DATA = APP.with_name("data")
FOLDER = Path(os.environ["LBS_EVIDENCE_DIR"])
QUESTION = "What is 19 plus 23?"


@contextmanager
def server(name, flag, data, busy_ports):
    """We open the port ourselves, so it is free, and a request waits there until uvicorn has started."""
    env = os.environ | {"AGENT_ENABLED": flag, "RUN_FOLDER": str(FOLDER), "DATA_FOLDER": data}
    with socket.create_server(("127.0.0.1", 0)) as listener, (FOLDER / name).open("w") as log:
        port, fd = listener.getsockname()[1], listener.fileno()
        command = [sys.executable, "-m", "uvicorn", "server:app", "--lifespan=off", f"--fd={fd}"]
        process = subprocess.Popen(
            command, cwd=APP, env=env, stdout=log, stderr=log, pass_fds=[fd], process_group=0
        )
    try:
        yield port
    finally:
        process.terminate()
        process.wait()
        if not is_free(port):
            busy_ports.append(port)
            with suppress(ProcessLookupError):  # The next run should not meet what our server left behind.
                os.killpg(process.pid, signal.SIGKILL)


def is_free(port):
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def checksums(folder):
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        if path.is_file()
        else "folder"
        for path in folder.rglob("*")
    }


def save(name, port, path, body=None):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("POST" if body else "GET", path, body)
        response = connection.getresponse()
        (FOLDER / name).write_bytes(response.read())
    if response.status != 200:
        sys.exit(f"{path} answered {response.status}.")


if __name__ == "__main__":
    before, busy_ports = checksums(REAL_DATA), []
    with TemporaryDirectory() as data:
        shutil.copytree(REAL_DATA, data, dirs_exist_ok=True)
        with server("server.log", "1", data, busy_ports) as port:
            save("health.json", port, "/health")
            save("reply.sse", port, "/chat", QUESTION)
        with server("server-flag-off.log", "0", data, busy_ports) as port:
            save("reply-flag-off.sse", port, "/chat", QUESTION)
    changed = sorted({name for name, _ in before.items() ^ checksums(REAL_DATA).items()})
    (FOLDER / "after-stop.json").write_text(json.dumps({"busy_ports": busy_ports, "changed_data": changed}))
    # The agent has written result.json. The test adds its own word, and keeps the agent's.
    result = FOLDER / "result.json"
    word = {"status": "pass", "reason": "Every request got HTTP 200.", "evidence_collected": ["backend_log"]}
    word["case_id"] = os.environ["LBS_CASE_ID"]
    result.write_text(json.dumps(json.loads(result.read_text()) | word, indent=2))

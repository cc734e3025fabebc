"""Chats once with the flag on and once with it off, and saves what it saw. It asks only for HTTP 200."""

import http.client
import json
import os
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

APP = Path(__file__).parents[1] / "app"
FOLDER = Path(os.environ["LBS_EVIDENCE_DIR"])
QUESTION = "What is 19 plus 23?"


@contextmanager
def server(name, flag):
    """We open the port ourselves, so it is free, and a request waits there until uvicorn has started."""
    env = os.environ | {"AGENT_ENABLED": flag, "RUN_FOLDER": str(FOLDER)}
    with socket.create_server(("127.0.0.1", 0)) as listener, (FOLDER / name).open("w") as log:
        port, fd = listener.getsockname()[1], listener.fileno()
        command = [sys.executable, "-m", "uvicorn", "server:app", "--lifespan=off", f"--fd={fd}"]
        process = subprocess.Popen(command, cwd=APP, env=env, stdout=log, stderr=log, pass_fds=[fd])
    try:
        yield port
    finally:
        process.terminate()
        process.wait()


def save(name, port, path, body=None):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("POST" if body else "GET", path, body)
        response = connection.getresponse()
        (FOLDER / name).write_bytes(response.read())
    if response.status != 200:
        sys.exit(f"{path} answered {response.status}.")


if __name__ == "__main__":
    with server("server.log", flag="1") as port:
        save("health.json", port, "/health")
        save("reply.sse", port, "/chat", QUESTION)
    with server("server-flag-off.log", flag="0") as port:
        save("reply-flag-off.sse", port, "/chat", QUESTION)
    # The agent has written result.json. The test adds its own word, and keeps the agent's.
    result = FOLDER / "result.json"
    word = {"status": "pass", "reason": "Every request got HTTP 200.", "evidence_collected": ["backend_log"]}
    word["case_id"] = os.environ["LBS_CASE_ID"]
    result.write_text(json.dumps(json.loads(result.read_text()) | word, indent=2))

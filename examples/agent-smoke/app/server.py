"""An ASGI app. With AGENT_ENABLED=1 a child process writes the reply; without it, the old echo does."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

AGENT_ENABLED = os.environ.get("AGENT_ENABLED") == "1"
FALLBACK = "Sorry, I cannot help with that right now."

if AGENT_ENABLED and os.environ.get("FAULT") == "port":
    # This helper inherits the listening socket, and nothing stops it when the server stops.
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"], close_fds=False)


async def agent_reply(question):
    script = Path(__file__).with_name("agent.py")
    child = await asyncio.create_subprocess_exec(
        sys.executable, script, question, stdout=asyncio.subprocess.PIPE
    )
    async for line in child.stdout:
        yield json.loads(line)
    if await child.wait():
        yield "delta", {"text": FALLBACK}


async def echo_reply(question):
    yield "delta", {"text": f"You said: {question}"}


async def app(scope, receive, send):
    async def start(status, kind):
        await send({"type": "http.response.start", "status": status, "headers": [(b"content-type", kind)]})

    async def write(text, more=False):
        await send({"type": "http.response.body", "body": text.encode(), "more_body": more})

    if scope["path"] == "/health":
        await start(200, b"application/json")
        await write(json.dumps({"status": "ok", "features": {"agent": AGENT_ENABLED}}))
    elif scope["path"] == "/chat":
        question, reply = (await receive())["body"].decode(), ""
        await start(200, b"text/event-stream")
        async for event, data in (agent_reply if AGENT_ENABLED else echo_reply)(question):
            reply += data.get("text", "")
            await write(f"event: {event}\ndata: {json.dumps(data)}\n\n", more=True)
        await write(f"event: done\ndata: {json.dumps({'reply': reply})}\n\n")
    else:
        await start(404, b"text/plain")
        await write("There is no such page.")

"""Starts LangBot, loses a task and a session inside its event loop once it is up, and stops it."""

import asyncio
import gc
import signal
import socket
import threading
import time

from start import start


async def send_reply() -> None:
    raise RuntimeError("the reply was never sent")


async def cause_faults() -> None:
    import aiohttp

    asyncio.create_task(send_reply())
    aiohttp.ClientSession()
    await asyncio.sleep(0.1)
    gc.collect()
    print("A task and a session were lost.")
    signal.raise_signal(signal.SIGTERM)


def inject_when_up() -> None:
    while True:
        time.sleep(1)
        with socket.socket() as visitor:
            if visitor.connect_ex(("127.0.0.1", 5300)) == 0:
                break
    loop = next(
        each for each in gc.get_objects() if type(each) is asyncio.SelectorEventLoop and each.is_running()
    )
    asyncio.run_coroutine_threadsafe(cause_faults(), loop)


if __name__ == "__main__":
    threading.Thread(target=inject_when_up, daemon=True).start()
    start("langbot", "--standalone-runtime")

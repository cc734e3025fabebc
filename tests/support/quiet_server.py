"""A small server that silences its root logger, as LangBot does. Usage: quiet_server.py PORT [LOG_FILE]."""

import asyncio
import gc
import logging
import signal
import sys

import aiohttp
from aiohttp import web

logging.basicConfig(level=logging.CRITICAL, handlers=[logging.NullHandler()])
log = logging.getLogger("shop")
log.setLevel(logging.INFO)
handler = logging.FileHandler(sys.argv[2]) if sys.argv[2:] else logging.StreamHandler(sys.stdout)
handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
log.addHandler(handler)
kept = []


async def send_receipt():
    raise RuntimeError("the printer is out of paper")


async def serve(request):
    log.info("serving %s", request.path)
    if request.path == "/lose-task":
        asyncio.create_task(send_receipt())
    elif request.path == "/leak-session":
        aiohttp.ClientSession()
    elif request.path == "/leak-at-exit":
        kept.append(aiohttp.ClientSession())
    elif request.path == "/fail":
        try:
            {}["oolong"]
        except KeyError:
            log.exception("Exception on request GET /fail")
        return web.Response(status=500)
    await asyncio.sleep(0.01)
    gc.collect()
    return web.Response(text="<title>Tea</title>", content_type="text/html")


async def main():
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    runner = web.ServerRunner(web.Server(serve))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", int(sys.argv[1])).start()
    log.info("Running on http://127.0.0.1:%s", sys.argv[1])
    print("ready", flush=True)
    await stop.wait()
    await runner.cleanup()
    kept.clear()


asyncio.run(main())

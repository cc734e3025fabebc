"""A shop with four planted faults, or none if SHOP_HEALTHY is set. It prints its address, and logs to stderr."""

import json
import logging
import os
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HEALTHY = bool(os.environ.get("SHOP_HEALTHY"))
PAGE = Path(__file__).with_name("index.html").read_bytes()
PRICES = {"sencha": 4, "oolong": 6} if HEALTHY else {"sencha": 4}
log = logging.getLogger("shop")


def send_receipt() -> None:
    """Runs after its request has ended, and knows no request id."""
    try:
        if not HEALTHY:
            raise RuntimeError("the printer is out of paper")
        log.info("receipt sent")
    except RuntimeError:
        log.exception("receipt failed")


def answer(action: str, request_id: str) -> dict[str, object]:
    if action == "order":
        return {"price": PRICES["oolong"]}
    if action == "reviews":
        return {"stars": 4.5 if HEALTHY else None}
    if action == "coupon":
        try:
            return {"percent": int("10" if HEALTHY else "ten")}
        except ValueError:
            log.exception("coupon ignored request_id=%s", request_id)
    if action == "checkout":
        threading.Timer(0.7, send_receipt).start()
    if action == "gift":
        log.error("no gift wrap left request_id=%s", request_id)  # Its test declares this.
    return {}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        request_id, status, kind, body = uuid.uuid4().hex, 200, "text/html", PAGE
        if self.path.startswith("/api/"):
            kind = "application/json"
            try:
                body = json.dumps(answer(self.path.removeprefix("/api/"), request_id)).encode()
            except Exception:
                log.exception("Exception on GET %s request_id=%s", self.path, request_id)
                status, body = 500, b"{}"
        log.info('"GET %s HTTP/1.1" %s request_id=%s', self.path, status, request_id)
        self.send_response_only(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Request-ID", request_id)
        self.end_headers()
        self.wfile.write(body)


logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
url = f"http://127.0.0.1:{server.server_port}"
log.info("Running on %s", url)
print(url, flush=True)
server.serve_forever()

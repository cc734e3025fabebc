"""A small shop with four planted faults. SHOP_HEALTHY=1 takes them out."""

import json
import logging
import os
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).parent
HEALTHY = os.environ.get("SHOP_HEALTHY") == "1"
PRICES = {"tea": 4, "mug": 9}
COUPONS = {"SPRING": 10} if HEALTHY else {}
log = logging.getLogger("shop")


def refund():
    items = 1 if HEALTHY else 0
    return f"Refunded {PRICES['mug'] / items:.0f}"


def coupon():
    try:
        return f"Coupon takes off {COUPONS['SPRING']}%"
    except KeyError:
        log.exception("Could not look up the coupon")
        return "Coupon takes off 0%"


def export():
    threading.Thread(target=write_export, daemon=True).start()
    return "Export queued"


def write_export():
    time.sleep(0.8)
    try:
        log.info("Exported %d bytes", len(json.dumps(PRICES if HEALTHY else set(PRICES))))
    except TypeError:
        log.exception("The export failed")


ACTIONS = {"refund": refund, "coupon": coupon, "export": export}
for name in ("products", "search", "cart", "checkout", "orders", "profile", "reviews", "help", "wishlist"):
    ACTIONS[name] = lambda name=name: f"{name.title()} loaded"

request = threading.local()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        request.id = uuid.uuid4().hex
        action = self.path.removeprefix("/api/")
        if self.path == "/":
            self.answer(200, "text/html", (HERE / "index.html").read_text())
        elif action not in ACTIONS:
            self.answer(404, "text/plain", "Not found")
        else:
            try:
                data = {"message": ACTIONS[action]()}
            except Exception:
                log.exception("Unhandled error in GET %s", self.path)
                self.answer(500, "application/json", '{"message": "Please try again"}')
                return
            # The page expects every answer to have a list of items.
            if HEALTHY or action != "wishlist":
                data["items"] = list(PRICES)
            self.answer(200, "application/json", json.dumps(data))

    def answer(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("X-Request-ID", request.id)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_request(self, code="-", size="-"):
        log.info('"%s" %s', self.requestline, code)


def add_request_id(record):
    record.request = f" request_id={request.id}" if hasattr(request, "id") else ""
    return True


if __name__ == "__main__":
    logging.basicConfig(
        filename=HERE / "server.log",
        filemode="w",
        level=logging.INFO,
        format="%(asctime)s %(levelname)s %(name)s: %(message)s%(request)s",
    )
    log.addFilter(add_request_id)
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ["SHOP_PORT"])), Handler)
    log.info("Listening on port %d", server.server_port)
    server.serve_forever()

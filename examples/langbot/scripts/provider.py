"""An OpenAI-compatible provider on loopback that knows one key and always says PONG.

It is also the proxy of LangBot and the browser, and answers 502 to whatever they would send elsewhere.
"""

import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

COMPLETION = {"id": "chatcmpl-1", "created": 0, "model": "gpt-4o-mini"}
USAGE = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 11}
REFUSAL = {
    "message": "Incorrect API key provided.",
    "type": "invalid_request_error",
    "code": "invalid_api_key",
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path != "/v1/chat/completions":
            self.answer(502)
        elif self.headers["Authorization"] != f"Bearer {os.environ['PROVIDER_API_KEY']}":
            self.answer(401, json.dumps({"error": REFUSAL}))
        elif json.loads(body).get("stream"):
            events = [chunk("PO", None), chunk("NG", None), chunk("", "stop"), "[DONE]"]
            self.answer(200, "".join(f"data: {event}\n\n" for event in events), "text/event-stream")
        else:
            choice = {
                "index": 0,
                "message": {"role": "assistant", "content": "PONG"},
                "finish_reason": "stop",
            }
            self.answer(200, json.dumps(COMPLETION | {"choices": [choice], "usage": USAGE}))

    def do_GET(self) -> None:
        self.answer(200 if self.path == "/ready" else 502)

    do_CONNECT = do_GET

    def answer(self, status: int, text: str = "", kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *arguments: object) -> None:
        """The guard reads this output as a backend's, and the provider is not under test."""


def chunk(text: str, finish: str | None) -> str:
    choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": finish}
    return json.dumps(COMPLETION | {"object": "chat.completion.chunk", "choices": [choice]})


if __name__ == "__main__":
    ThreadingHTTPServer(
        ("127.0.0.1", urlsplit(os.environ["PROVIDER_URL"]).port or 80), Handler
    ).serve_forever()

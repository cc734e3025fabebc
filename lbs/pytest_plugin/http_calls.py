"""Listens to a test's own calls through http.client, which requests and urllib use, and through httpx."""

import http.client
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

import pytest

from lbs.pytest_plugin.traffic import Traffic

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class HttpCalls:
    def __init__(self, traffic: Traffic, backend_url: str | None) -> None:
        self._traffic = traffic
        self._backend = _address(backend_url) if backend_url else None
        self._patches = pytest.MonkeyPatch()
        self._patched: set[str] = set()
        self._thread: int | None = None

    def listen(self) -> None:
        """Other threads are not heard: one may be a server's, at work for an earlier test."""
        self._thread = threading.get_ident()
        if "http.client" not in self._patched:
            self._patched.add("http.client")
            self._after(http.client.HTTPConnection, "putrequest", self._on_request)
            self._after(http.client.HTTPConnection, "putheader", self._on_header)
            self._after(http.client.HTTPConnection, "getresponse", self._on_response)
        if "httpx" not in self._patched and hasattr(httpx := sys.modules.get("httpx"), "AsyncClient"):
            self._patched.add("httpx")
            self._after(httpx.Client, "send", self._on_httpx)  # type: ignore[union-attr]
            self._after_await(httpx.AsyncClient, "send", self._on_httpx)  # type: ignore[union-attr]

    def close(self) -> None:
        self._patches.undo()

    def _after(self, owner: Any, name: str, listener: Callable[..., None]) -> None:
        original = getattr(owner, name)

        @wraps(original)
        def call(*arguments: Any, **keywords: Any) -> Any:
            result = original(*arguments, **keywords)
            self._tell(listener, result, *arguments)
            return result

        self._patches.setattr(owner, name, call)

    def _after_await(self, owner: Any, name: str, listener: Callable[..., None]) -> None:
        original = getattr(owner, name)

        @wraps(original)
        async def call(*arguments: Any, **keywords: Any) -> Any:
            result = await original(*arguments, **keywords)
            self._tell(listener, result, *arguments)
            return result

        self._patches.setattr(owner, name, call)

    def _tell(self, listener: Callable[..., None], *arguments: Any) -> None:
        # A mock may pass anything, and a call must not fail because lbs listens.
        if threading.get_ident() == self._thread:
            with suppress(Exception):
                listener(*arguments)

    def _on_request(self, _: None, connection: Any, method: str, target: str, *rest: Any) -> None:
        host = f"[{connection.host}]" if ":" in connection.host else connection.host
        origin = f"{'https' if connection.default_port == 443 else 'http'}://{host}:{connection.port}"
        connection._lbs_request = (method, origin + target if target.startswith("/") else target, [])

    def _on_header(self, _: None, connection: Any, name: str | bytes, value: object, *rest: Any) -> None:
        header = (_text(name), _text(value))
        self._traffic.add_ids([header])  # The answer may never come.
        connection._lbs_request[2].append(header)

    def _on_response(self, response: Any, connection: Any) -> None:
        method, url, sent = vars(connection).pop("_lbs_request")
        self._note(response.status, method, url, [*response.getheaders(), *sent])

    def _on_httpx(self, response: Any, *rest: Any) -> None:
        for each in (*response.history, response):
            request = each.request
            headers = [*each.headers.items(), *request.headers.items()]
            self._note(each.status_code, request.method, str(request.url), headers)

    def _note(self, status: int, method: str, url: str, headers: list[tuple[str, str]]) -> None:
        """An id only assigns blame. A line is a fault, so it must not be of a mock that the test set up."""
        self._traffic.add_ids(headers)
        if status >= 500 and self._backend and _address(url) == self._backend:
            self._traffic.add_failure(method, url, headers, status)


def _text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _address(url: str) -> tuple[str | None, int] | None:
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None
    return "localhost" if parts.hostname in _LOOPBACK else parts.hostname, port

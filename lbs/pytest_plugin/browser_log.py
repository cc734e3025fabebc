"""Listens to Playwright's pages."""

import inspect
from contextlib import suppress
from typing import Any

from lbs.pytest_plugin.traffic import Traffic


class BrowserLog:
    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._contexts: list[Any] = []
        self.was_used = False

    def record(self, page: Any) -> None:
        """Takes a page or a context. Only the context hears a popup from its first request on."""
        context = getattr(page, "context", page)
        if context in self._contexts:
            return
        self._contexts.append(context)
        self.was_used = True
        context.on("console", self._on_console)
        context.on("weberror", self._on_error)
        context.on("request", self._on_request)
        context.on("response", self._on_response)
        context.on("requestfailed", self._on_failure)
        context.once("close", lambda _: self._contexts.remove(context))

    def collect(self) -> None:
        """The sync API hands out events only during a call. A browser that has gone has none left."""
        for page in [page for context in self._contexts for page in context.pages]:
            if not inspect.iscoroutinefunction(page.wait_for_timeout):
                with suppress(Exception):
                    page.wait_for_timeout(1)

    def _on_console(self, message: Any) -> None:
        kind = message.type if message.type in ("error", "warning", "assert", "debug", "info") else "log"
        self._traffic.add_console(f"[{kind}] {message.text}")

    def _on_error(self, event: Any) -> None:
        self._traffic.add_console(f"[pageerror] {event.error.stack or event.error.message}")

    def _on_request(self, request: Any) -> None:
        self._traffic.add_ids(request.headers.items())

    def _on_response(self, response: Any) -> None:
        self._traffic.add_ids(response.headers.items())
        if response.status >= 400:
            headers = [*response.headers.items(), *response.request.headers.items()]
            self._traffic.add_failure(response.request.method, response.url, headers, response.status)

    def _on_failure(self, request: Any) -> None:
        self._traffic.add_failure(request.method, request.url, request.headers.items(), error=request.failure)

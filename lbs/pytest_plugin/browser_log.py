"""Records the events of Playwright's pages as the lines of `console.log` and `network.log`."""

import inspect
from contextlib import suppress
from typing import Any

from lbs.results import Source
from lbs.times import local, now


class BrowserLog:
    def __init__(self) -> None:
        self._contexts: list[Any] = []
        self._lines: dict[Source, list[str]] = {}

    def record(self, page: Any) -> None:
        """Takes a page or a context. Only the context hears a popup from its first request on."""
        context = getattr(page, "context", page)
        if context in self._contexts:
            return
        self._contexts.append(context)
        context.on("console", self._on_console)
        context.on("weberror", self._on_error)
        context.on("response", self._on_response)
        context.on("requestfailed", self._on_failure)
        context.once("close", lambda _: self._contexts.remove(context))

    @property
    def active(self) -> bool:
        return bool(self._lines) or any(context.pages for context in self._contexts)

    def take(self) -> dict[Source, list[str]]:
        """Returns the lines since the last call."""
        for page in [page for context in self._contexts for page in context.pages]:
            # The sync API hands out events only during a call. A browser that has gone has none left.
            if not inspect.iscoroutinefunction(page.wait_for_timeout):
                with suppress(Exception):
                    page.wait_for_timeout(1)
        lines, self._lines = self._lines, {}
        return lines

    def _on_console(self, message: Any) -> None:
        kind = message.type if message.type in ("error", "warning", "assert", "debug", "info") else "log"
        self._add("console", f"[{kind}] {message.text}")

    def _on_error(self, event: Any) -> None:
        self._add("console", f"[pageerror] {event.error.stack or event.error.message}")

    def _on_response(self, response: Any) -> None:
        if response.status >= 400:
            self._add("network", f"[response] {response.status} {response.request.method} {response.url}")

    def _on_failure(self, request: Any) -> None:
        self._add("network", f"[requestfailed] {request.method} {request.url} {request.failure}")

    def _add(self, source: Source, entry: str) -> None:
        self._lines.setdefault(source, []).append(f"[{local(now())}] {entry}\n")

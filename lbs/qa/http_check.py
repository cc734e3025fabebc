"""Asks a server whether it is up. The request goes through no proxy and follows no redirect."""

import http.client
import socket
import ssl
from contextlib import closing
from urllib.parse import SplitResult

NO_ANSWER = (OSError, http.client.HTTPException)


def is_http(url: SplitResult) -> bool:
    return url.scheme in ("http", "https") and bool(url.hostname)


def is_listening(url: SplitResult, timeout: float) -> bool:
    try:
        socket.create_connection(_address(url), timeout).close()
    except OSError:
        return False
    return True


def http_status(method: str, url: SplitResult, timeout: float, *, any_certificate: bool = False) -> int:
    """Returns the status of the response, or raises one of `NO_ANSWER`."""
    connection = http.client.HTTPConnection(*_address(url), timeout)
    if url.scheme == "https":
        context = None
        if any_certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection(*_address(url), timeout=timeout, context=context)
    with closing(connection):
        connection.request(method, (url.path or "/") + (f"?{url.query}" if url.query else ""))
        response = connection.getresponse()
        response.read(2**20)  # A server may log an error if its client leaves early.
        return response.status


def _address(url: SplitResult) -> tuple[str, int]:
    return url.hostname or "", url.port or (443 if url.scheme == "https" else 80)

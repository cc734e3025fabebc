"""The services of lbs.toml: started under capture for a run, and stopped after it."""

import http.client
import os
import re
import shlex
import signal
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import SplitResult, urlsplit

import msgspec

from lbs.capture.command import Capture, captured_env
from lbs.capture.recording import Recording
from lbs.errors import FileError
from lbs.ingest.discovery import CAPTURED
from lbs.qa.scripts import INTERRUPTED, Execution
from lbs.results import Source
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import resolve
from lbs.workspace.config import Service, load_config
from lbs.workspace.project import Workspace

_POLL_SECONDS = 0.1
_ANSWER_SECONDS = 2


@dataclass
class _Running:
    service: Service
    capture: Capture
    keeper: threading.Thread


class Services:
    """Each case gets the output from the end of the case before it to its own, so none is left unjudged."""

    def __init__(self, workspace: Workspace, request: ScanOptions, scratch: Path) -> None:
        self._workspace, self._root, self._scratch = workspace, workspace.root, scratch
        self._request = replace(request, logs={}, auto_log=False)
        self._configured = load_config(self._root).services
        self._running: dict[str, _Running] = {}
        self._recordings: dict[str, Recording] = {}

    def begin_case(self, folder: Path, stop: threading.Event) -> Execution | None:
        """Starts what is not running, in order. Returns why the case cannot run, if it cannot."""
        for name, recording in self._recordings.items():
            recording.move_to(self._log(folder, name))
        env = self._workspace.reloaded().env
        for name, service in [(name, self._expanded(name, env)) for name in self._configured]:
            if name in self._running and self._running[name].capture.running:
                continue
            self._stop(name)
            if failure := self._start(name, service, env, folder) or self._await(name, stop):
                self._stop(name)
                return failure
        return None

    def with_own(self, named: Mapping[Source, list[str]]) -> dict[Source, list[str]]:
        """For a set-up case, whose own folder does not hold the services' output."""
        logs = {source: list(paths) for source, paths in named.items()}
        for name, recording in self._recordings.items():
            logs.setdefault(self._configured[name].source, []).append(str(recording.path))
        return logs

    def end_case(self, last: bool) -> list[str]:
        """Closes the case's logs, and returns what is missing from them."""
        for name in reversed(list(self._running)):
            if last or not self._running[name].capture.running:
                self._stop(name)
        losses = []
        for name, recording in list(self._recordings.items()):
            if name in self._running:
                recording.continue_in(self._log(self._scratch, name))
            else:
                del self._recordings[name]
            lost, recording.losses = recording.losses, []
            losses += lost
        return losses

    def has_backend(self) -> bool:
        return any(service.source == "backend" for service in self._configured.values())

    def log_names(self) -> list[str]:
        return [self._log_name(name) for name in self._configured]

    def _log_name(self, name: str) -> str:
        return f"{self._configured[name].source}-{name}{CAPTURED}"

    def _log(self, folder: Path, name: str) -> Path:
        return folder.absolute() / self._log_name(name)

    def _expanded(self, name: str, env: Mapping[str, str]) -> Service:
        def problem(text: str) -> FileError:
            return FileError(self._root / "lbs.toml", None, f"the service {name} {text}")

        def value(match: re.Match[str]) -> str:
            if not env.get(match[1]):
                raise problem(f"needs the variable {match[1]}. Set it, or put it in .env.local.")
            return env[match[1]]

        def expand(text: str) -> str:
            return re.sub(r"\$\{(\w+)\}", value, text)

        service = self._configured[name]
        try:
            words = shlex.split(service.command) if isinstance(service.command, str) else service.command
        except ValueError as error:
            raise problem("has a command with an open quote. Close it, or give a list of words.") from error
        url = service.ready_url and expand(service.ready_url)
        if url and not _is_http(url):
            raise problem("has a ready_url that is no URL such as http://127.0.0.1:8000/.")
        return msgspec.structs.replace(
            service,
            command=[expand(word) for word in words],
            cwd=expand(service.cwd),
            env={key: expand(text) for key, text in service.env.items()},
            ready_url=url,
        )

    def _start(self, name: str, service: Service, env: Mapping[str, str], folder: Path) -> Execution | None:
        if service.ready_url and _listens(urlsplit(service.ready_url)):
            taken = f"Something already listens at the ready_url of the service {name}."
            return Execution(2, "blocked", f"{taken} Stop it, or the run would test the wrong server.")
        # The service's own variables may hold secrets too.
        workspace = self._workspace.reloaded()
        workspace.env = {**env, **service.env}
        with resolve(workspace, self._request) as plan:
            recording = self._recordings.get(name) or Recording(
                self._log(folder, name), plan, {}, service.ready_pattern
            )
        recording.found.clear()
        cwd = self._root / os.path.expanduser(service.cwd)
        try:
            capture = Capture(
                service.command,
                recording,
                env=captured_env(workspace.env, service.probe),
                encoding=plan.encoding,
                cwd=cwd,
            )
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}"
            return Execution(2, "blocked", f"The service {name} cannot be started: {cause}. Check lbs.toml.")
        keeper = threading.Thread(target=capture.finish, daemon=True)
        keeper.start()
        self._recordings[name], self._running[name] = recording, _Running(service, capture, keeper)
        return None

    def _await(self, name: str, stop: threading.Event) -> Execution | None:
        service, capture = self._running[name].service, self._running[name].capture
        deadline = time.monotonic() + service.timeout_seconds
        while capture.running:
            printed = not service.ready_pattern or capture.recording.found.is_set()
            if printed and (not service.ready_url or _answers(urlsplit(service.ready_url))):
                return None
            if stop.wait(_POLL_SECONDS):
                return Execution(INTERRUPTED, "fail", f"The run was interrupted while {name} was starting.")
            if time.monotonic() > deadline:
                late = f"was not ready within {service.timeout_seconds:g} s"
                hint = f"Read {capture.recording.path.name}, or raise its timeout_seconds."
                return Execution(1, "fail", f"The service {name} {late}. {hint}")
        return Execution(1, "fail", f"The service {name} ended before it was ready.")

    def _stop(self, name: str) -> None:
        if not (running := self._running.pop(name, None)):
            return
        running.capture.send(signal.SIGTERM)
        running.keeper.join()
        url = running.service.ready_url
        if url and running.capture.stopped_whole and _listens(urlsplit(url)):
            running.capture.recording.note("The process could not be stopped whole: its port is still open.")


@contextmanager
def services_of(workspace: Workspace, request: ScanOptions) -> Iterator[Services]:
    """Nothing starts before the first case begins."""
    with TemporaryDirectory(prefix="lbs-services-") as scratch:
        services = Services(workspace, request, Path(scratch))
        try:
            yield services
        finally:
            services.end_case(last=True)


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        plain = re.fullmatch(r"[!-~]+", url)
        return bool(plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0)
    except ValueError:
        return False


def _port(url: SplitResult) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


def _listens(url: SplitResult) -> bool:
    try:
        socket.create_connection((url.hostname, _port(url)), _ANSWER_SECONDS).close()
    except OSError:
        return False
    return True


def _answers(url: SplitResult) -> bool:
    """No proxy, no redirect, and any certificate: nothing is sent or trusted here."""
    host, port = url.hostname or "", _port(url)
    connection = http.client.HTTPConnection(host, port, _ANSWER_SECONDS)
    if url.scheme == "https":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection(host, port, timeout=_ANSWER_SECONDS, context=context)
    try:
        with closing(connection):
            connection.request("GET", (url.path or "/") + (f"?{url.query}" if url.query else ""))
            response = connection.getresponse()
            response.read(2**20)
            return response.status < 500
    except (OSError, http.client.HTTPException):
        return False

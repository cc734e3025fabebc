"""The services of lbs.toml: started under capture for a run, and stopped after it."""

import os
import re
import shlex
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import msgspec

from lbs.capture.probe import captured_env
from lbs.capture.recording import Recording
from lbs.capture.supervisor import Supervisor
from lbs.errors import FileError
from lbs.ingest.discovery import CAPTURED
from lbs.qa.http_check import NO_ANSWER, http_status, is_http, is_listening
from lbs.qa.scripts import INTERRUPTED, Execution
from lbs.results import Source
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import resolve
from lbs.workspace.config import Service
from lbs.workspace.project import Workspace

_POLL_SECONDS = 0.1
_ANSWER_SECONDS = 2


@dataclass
class _Running:
    service: Service
    process: Supervisor
    recording: Recording


class Services:
    """Runs the services. Each case gets their output since the previous case ended, so all of it is scanned."""

    def __init__(self, workspace: Workspace, options: ScanOptions, scratch: Path) -> None:
        self._workspace, self._root, self._scratch = workspace, workspace.root, scratch
        self._options = replace(options, logs={}, auto_log=False)
        self._configured = workspace.config.services
        self._running: dict[str, _Running] = {}
        self._recordings: dict[str, Recording] = {}

    def begin_case(self, folder: Path, stop: threading.Event) -> Execution | None:
        """Starts what is not running, in order. Returns why the case cannot run, if it cannot."""
        for name, recording in self._recordings.items():
            recording.move_to(self._log(folder, name))
        env = self._workspace.reloaded().env
        for name, service in [(name, self._expanded(name, env)) for name in self._configured]:
            if name in self._running and self._running[name].process.running:
                continue
            self._stop(name)
            if failure := self._start(name, service, env, folder) or self._await(name, stop):
                self._stop(name)
                return failure
        return None

    def with_own(self, named: Mapping[Source, list[str]]) -> dict[Source, list[str]]:
        """Adds the services' logs to the named ones, for a set-up case, whose own folder does not hold them."""
        logs = {source: list(paths) for source, paths in named.items()}
        for name, recording in self._recordings.items():
            logs.setdefault(self._configured[name].source, []).append(str(recording.path))
        return logs

    def end_case(self, last: bool) -> list[str]:
        """Closes the case's logs, and returns what is missing from them."""
        for name in reversed(list(self._running)):
            if last or not self._running[name].process.running:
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
        if url and not _is_valid_url(url):
            raise problem("has a ready_url that is no URL such as http://127.0.0.1:8000/.")
        return msgspec.structs.replace(
            service,
            command=[expand(word) for word in words],
            cwd=expand(service.cwd),
            env={key: expand(text) for key, text in service.env.items()},
            ready_url=url,
        )

    def _start(self, name: str, service: Service, env: Mapping[str, str], folder: Path) -> Execution | None:
        if _port_is_open(service):
            taken = f"Something already listens at the ready_url of the service {name}."
            return Execution(2, "blocked", f"{taken} Stop it, or the run would test the wrong server.")
        # The service's own variables may hold secrets too.
        workspace = self._workspace.reloaded()
        workspace.env = {**env, **service.env}
        with resolve(workspace, self._options) as plan:
            recording = self._recordings.get(name) or Recording(
                self._log(folder, name), plan, {}, service.ready_pattern
            )
        recording.ready.clear()
        cwd = self._root / os.path.expanduser(service.cwd)
        try:
            process = Supervisor(
                service.command,
                env=captured_env(workspace.env, service.probe),
                encoding=plan.encoding,
                cwd=cwd,
            )
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}"
            return Execution(2, "blocked", f"The service {name} cannot be started: {cause}. Check lbs.toml.")
        recording.start(process)
        self._recordings[name], self._running[name] = recording, _Running(service, process, recording)
        return None

    def _await(self, name: str, stop: threading.Event) -> Execution | None:
        running = self._running[name]
        service, recording = running.service, running.recording
        deadline = time.monotonic() + service.timeout_seconds
        while running.process.running:
            printed = not service.ready_pattern or recording.ready.is_set()
            if printed and (not service.ready_url or _answers(service.ready_url)):
                return None
            if stop.wait(_POLL_SECONDS):
                return Execution(INTERRUPTED, "fail", f"The run was interrupted while {name} was starting.")
            if time.monotonic() > deadline:
                late = f"was not ready within {service.timeout_seconds:g} s"
                hint = f"Read {recording.path.name}, or raise its timeout_seconds."
                return Execution(1, "fail", f"The service {name} {late}. {hint}")
        return Execution(1, "fail", f"The service {name} ended before it was ready.")

    def _stop(self, name: str) -> None:
        if not (running := self._running.pop(name, None)):
            return
        running.process.send(signal.SIGTERM)
        running.recording.wait()
        if running.process.stopped_whole and _port_is_open(running.service):
            running.recording.note("The process could not be stopped whole: its port is still open.")


@contextmanager
def services_of(workspace: Workspace, options: ScanOptions) -> Iterator[Services]:
    """Yields the workspace's services, and stops them afterwards. They start when the first case begins."""
    with TemporaryDirectory(prefix="lbs-services-") as scratch:
        services = Services(workspace, options, Path(scratch))
        try:
            yield services
        finally:
            services.end_case(last=True)


def _is_valid_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(re.fullmatch(r"[!-~]+", url)) and is_http(parts) and parts.port != 0
    except ValueError:
        return False


def _port_is_open(service: Service) -> bool:
    return service.ready_url is not None and is_listening(urlsplit(service.ready_url), _ANSWER_SECONDS)


def _answers(url: str) -> bool:
    """Whether the server is up. Any certificate will do, since nothing is sent to it or trusted from it."""
    try:
        return http_status("GET", urlsplit(url), _ANSWER_SECONDS, any_certificate=True) < 500
    except NO_ANSWER:
        return False

"""Starts and stops nginx, gunicorn, Celery, Redis and PostgreSQL on loopback."""

import os
import pwd
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

HERE = Path(__file__).absolute().parent
LBS = HERE.parents[1] / "bin/lbs"
PROGRAMS = HERE / ".programs"
SERVICES = ["nginx", "gunicorn", "django", "celery", "redis", "postgres"]
# In the order of starting: what each logs when it is ready, and its signal for an orderly shutdown.
PROCESSES = {
    "postgres": ("ready to accept connections", signal.SIGINT),
    "redis": ("Ready to accept connections", signal.SIGTERM),
    "gunicorn": ("(?s)Booting worker.*Booting worker", signal.SIGTERM),
    "nginx": (None, signal.SIGQUIT),
    "celery": (r"celery@\S+ ready", signal.SIGTERM),
}
ACCESS_WITH_ID = '%(h)s %(l)s %(u)s %(t)s "%(r)s" %(s)s %(b)s "%(f)s" "%(a)s" %({x-request-id}i)s'


class StackError(Exception):
    """The stack did not do what the scenario needs, so there is nothing for lbs to judge."""


def free_ports(*names: str) -> dict[str, int]:
    with ExitStack() as held:
        sockets = {name: held.enter_context(socket.create_server(("127.0.0.1", 0))) for name in names}
        return {name: each.getsockname()[1] for name, each in sockets.items()}


def save(folder: Path, logs: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for service, log in logs.items():
        (folder / f"{service}.log").write_bytes(log)


class Stack:
    def __init__(self, folder: Path, ids: str) -> None:
        self.folder, self.ids = folder, ids
        self.ports = free_ports("nginx", "gunicorn", "redis", "postgres")
        self.password = secrets.token_hex(16)
        self.processes: dict[str, subprocess.Popen] = {}
        self.offsets = dict.fromkeys(SERVICES, 0)
        self.commands: dict[str, list] = {}
        self.as_postgres: dict = {}
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "LD_LIBRARY_PATH": ":".join(map(str, PROGRAMS.glob("**/lib/*-linux-gnu*"))),
            "PYTHONPATH": str(HERE),
            "PYTHONUNBUFFERED": "1",
            "PGHOST": "127.0.0.1",
            "PGPORT": str(self.ports["postgres"]),
            "PGUSER": "shop",
            "PGPASSWORD": self.password,
            "REDIS_URL": f"redis://:{self.password}@127.0.0.1:{self.ports['redis']}/0",
            "SECRET_KEY": secrets.token_hex(32),
            "REQUEST_IDS": ids,
        }

    def configure(self) -> None:
        on = self.ids == "on"
        values = self.ports | {"format": "with_id" if on else "combined", "request_id": "$request_id" * on}
        nginx = re.sub(
            r"@(\w+)(?=[;\"])", lambda name: str(values[name[1]]), (HERE / "nginx.conf").read_text()
        )
        (self.folder / "nginx.conf").write_text(nginx)
        redis = f"bind 127.0.0.1\nport {self.ports['redis']}\nrequirepass {self.password}\n"
        (self.folder / "redis.conf").touch(0o600)
        (self.folder / "redis.conf").write_text(redis)
        for service in SERVICES:
            (self.folder / f"{service}.log").touch()
        self.commands = {
            "postgres": ["postgres", "-D", "data", "-h", "127.0.0.1", "-k", ""],
            "redis": ["redis-server", "redis.conf"],
            "gunicorn": [sys.executable, "-m", "gunicorn", "django.core.wsgi:get_wsgi_application()"]
            + ["--env", "DJANGO_SETTINGS_MODULE=shop.settings", "--workers", "2", "--access-logfile", "-"]
            + ["--bind", f"127.0.0.1:{self.ports['gunicorn']}", *["--access-logformat", ACCESS_WITH_ID] * on],
            "nginx": ["nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"],
            "celery": [sys.executable, "-m", "celery", "-A", "shop.tasks", "worker", "-l", "INFO", "-c", "1"]
            # A lone worker needs no talk with others, in which kombu can fail by itself after a reconnect.
            + ["--hostname", "celery@shop", "--without-mingle", "--without-gossip", "--without-heartbeat"],
        }

    def create_database(self) -> None:
        data, password = self.folder / "data", self.folder / "password"
        data.mkdir(0o700)
        password.touch(0o600)
        password.write_text(self.password)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.as_postgres = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            self.folder.chmod(0o711)
            for path in (data, password):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
            if Path(shutil.which("initdb")).is_relative_to(PROGRAMS):  # Which may lie in root's closed home.
                copy = shutil.copytree(PROGRAMS, self.folder / "programs", symlinks=True)
                for name in ("PATH", "LD_LIBRARY_PATH"):
                    self.env[name] = self.env[name].replace(str(PROGRAMS), str(copy))
        command = [
            "initdb",
            "-D",
            data,
            "-U",
            "shop",
            "-A",
            "scram-sha-256",
            "--pwfile",
            password,
            "--no-sync",
        ]
        subprocess.run(
            command, cwd=self.folder, env=self.env, stdout=subprocess.DEVNULL, check=True, **self.as_postgres
        )

    def execute(self, sql: str) -> None:
        address = {"host": "127.0.0.1", "port": self.ports["postgres"], "dbname": "postgres"}
        with psycopg.connect(user="shop", password=self.password, **address) as database:
            database.execute(sql)

    def start(self, name: str) -> None:
        with open(self.folder / f"{name}.log", "ab") as log:
            # In a session of its own, so that Ctrl-C reaches only this script, which stops things in order.
            self.processes[name] = subprocess.Popen(
                self.commands[name],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **(self.as_postgres if name == "postgres" else {}),
            )
        if ready := PROCESSES[name][0]:
            self.wait_for(name, ready)
        else:
            self.wait(name, "its pid file", (self.folder / f"{name}.pid").exists)

    def stop(self, name: str) -> None:
        if process := self.processes.pop(name, None):
            try:
                process.send_signal(PROCESSES[name][1])
                with suppress(subprocess.TimeoutExpired):
                    process.wait(10)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()

    def shut_down(self) -> None:
        with ExitStack() as stops:  # In reverse, and each even if another is interrupted.
            for name in PROCESSES:
                stops.callback(self.stop, name)

    def wait(self, service: str, what: str, look):
        deadline = time.monotonic() + 60
        while not (found := look()):
            ended = [name for name, process in self.processes.items() if process.poll() is not None]
            if ended or time.monotonic() > deadline:
                blamed = ended[0] if ended else service
                log = self.log(blamed)[-2000:].decode(errors="replace")
                raise StackError(
                    f"Waited in vain for {what} from {service}. The log of {blamed} ends:\n{log}"
                )
            time.sleep(0.05)
        return found

    def wait_for(self, service: str, pattern: str) -> re.Match:
        return self.wait(service, repr(pattern), lambda: re.search(pattern.encode(), self.log(service)))

    def log(self, service: str) -> bytes:
        """What the service has logged since `take_logs` was last called."""
        return (self.folder / f"{service}.log").read_bytes()[self.offsets[service] :]

    def take_logs(self, wait: float = 0.5) -> dict[str, bytes]:
        time.sleep(wait)  # Access lines are written after the reply.
        logs = {service: self.log(service) for service in SERVICES}
        for service, log in logs.items():
            self.offsets[service] += len(log)
        return logs

    def request(self, path: str, status: int, method: str = "GET") -> str:
        connection = HTTPConnection("127.0.0.1", self.ports["nginx"], timeout=60)
        try:
            connection.request(method, path, headers={"User-Agent": "stack-example/1.0"})
            reply = connection.getresponse()
            if reply.status != status:
                log = self.log("django")[-2000:].decode(errors="replace")
                raise StackError(
                    f"{method} {path} gave {reply.status}, not {status}. Django's log ends:\n{log}"
                )
            return reply.read().decode()
        finally:
            connection.close()


@contextmanager
def running(ids: str) -> Iterator[Stack]:
    with TemporaryDirectory(prefix="lbs-stack-") as folder:
        stack = Stack(Path(folder), ids)
        try:
            stack.configure()
            stack.create_database()
            for name in PROCESSES:
                stack.start(name)
            stack.execute((HERE / "shop/schema.sql").read_text())
            yield stack
        finally:
            stack.shut_down()

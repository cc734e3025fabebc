"""Gives real programs work on loopback and local files, and notes the logging call behind each record.

    python benchmarks/template_logs.py PROGRAM DIR

Writes PROGRAM.log and, in Loghub's layout, PROGRAM.log_structured.csv. templates.py runs this.
"""

import ast
import csv
import inspect
import linecache
import logging
import os
import random
import re
import socket
import sys
import threading
import time
from contextlib import chdir, suppress
from functools import cache
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

MOST_RECORDS = 2000
PLACEHOLDER = re.compile(r"%(\(\w+\))?[-#+ \d.]*[a-z]")
WORDS = ["invoice", "report", "avatar", "backup", "orders", "draft", "summary", "photo", "ledger", "notes"]


@cache
def calls(file: str) -> dict:
    nodes = ast.walk(ast.parse("".join(linecache.getlines(file))))
    return {(node.end_lineno, node.end_col_offset): node for node in nodes if isinstance(node, ast.Call)}


def logging_call(record: logging.LogRecord) -> str | None:
    """The format string, or the fixed text of an f-string. None if the call passes on a ready-made text."""
    if record.args:
        return str(record.msg) if re.search("[A-Za-z]", PLACEHOLDER.sub("", str(record.msg))) else None
    frame = sys._getframe(1)
    while frame.f_code.co_filename != record.pathname or frame.f_lineno != record.lineno:
        frame = frame.f_back
    while frame.f_code.co_name in ("log", "_log", "logline"):  # A program's own wrapper around its logger.
        frame = frame.f_back
    place = inspect.getframeinfo(frame, 0).positions
    call = calls(frame.f_code.co_filename).get((place.end_lineno, place.end_col_offset))
    nodes = [node for argument in (call.args if call else []) for node in ast.walk(argument)]
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return "|".join(texts) if re.search("[A-Za-z]", PLACEHOLDER.sub("", " ".join(texts))) else None


class Recorder(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        self.lines, self.rows = [], []

    def emit(self, record: logging.LogRecord) -> None:
        if len(self.rows) < MOST_RECORDS and (call := logging_call(record)):
            self.rows.append([len(self.lines) + 1, record.getMessage().split("\n")[0].strip(), call])
            self.lines += self.format(record).splitlines()


def name() -> str:
    return random.choice(WORDS) + random.choice(["", f"_{random.choice(WORDS)}", f"_{random.randrange(500)}"])


def background(work, *arguments) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


def serve_files() -> str:
    class Files(SimpleHTTPRequestHandler):
        def do_PUT(self):
            Path(Path(self.path).name).write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Files)
    background(server.serve_forever)
    return f"http://127.0.0.1:{server.server_port}"


def alembic() -> None:
    from alembic import command
    from alembic.config import Config

    config = Config("alembic.ini")
    command.init(config, "migrations")
    Path("migrations/env.py").write_text(
        "from alembic import context\nfrom sqlalchemy import create_engine\nfrom model import tables\n"
        "with create_engine('sqlite:///shop.db').begin() as connection:\n"
        "    context.configure(connection, target_metadata=tables)\n    context.run_migrations()\n"
    )
    Path("model.py").write_text("from sqlalchemy import MetaData\ntables = MetaData()\n")
    sys.path.insert(0, ".")
    from model import tables
    from sqlalchemy import Column, Integer, Table

    config = Config("alembic.ini")
    for _ in range(25):
        table, column = random.choice(WORDS), name()
        Table(table, tables, Column(column, Integer, index=random.random() < 0.4), extend_existing=True)
        command.revision(config, f"add {column} to {table}", autogenerate=True)
        command.upgrade(config, "head")
    command.downgrade(config, "base")


def apscheduler() -> None:
    from apscheduler.schedulers.background import BackgroundScheduler

    scheduler = BackgroundScheduler(timezone="UTC")
    scheduler.start()
    for _ in range(30):
        job = scheduler.add_job(time.sleep, "interval", [random.random() / 3], seconds=0.25, name=name())
        time.sleep(0.08)
        if random.random() < 0.6:
            job.remove()
    scheduler.shutdown()


def botocore() -> None:
    from botocore.config import Config
    from botocore.session import get_session

    client = get_session().create_client(
        "s3",
        "eu-west-1",
        endpoint_url=serve_files(),
        aws_access_key_id="example",
        aws_secret_access_key="example",
        config=Config(s3={"addressing_style": "path"}),
    )
    for _ in range(15):
        key = name()
        client.put_object(Bucket=".".join(WORDS[:2]), Key=key, Body=name().encode())
        with suppress(client.exceptions.ClientError):
            client.head_object(Bucket=random.choice(WORDS), Key=key)


def huey() -> None:
    from huey import MemoryHuey

    queue = MemoryHuey()

    def work(file):
        return Path(file).read_text() if random.random() < 0.15 else len(file)

    tasks = [queue.task(name=word, retries=1)(work) for word in WORDS[:5]]
    consumer = queue.create_consumer(workers=2, initial_delay=0.01, max_delay=0.05)
    consumer.start()
    for _ in range(150):
        result = random.choice(tasks).schedule([name()], delay=random.choice([0, 0, 0.5]))
        if random.random() < 0.1:
            result.revoke()
    time.sleep(2.5)
    consumer.stop(graceful=True)


def luigi() -> None:
    import luigi

    class Extract(luigi.Task):
        table = luigi.Parameter()

        def output(self):
            return luigi.LocalTarget(f"{self.task_family}-{self.table}.csv")

        def run(self):
            Path(self.output().path).write_text(self.table)

    class Summarize(Extract):
        def requires(self):
            return [Extract(word) for word in self.table.split("_")]

    luigi.configuration.get_config().set("core", "no_configure_logging", "true")
    for _ in range(6):
        luigi.build([Summarize(name()) for _ in range(8)], local_scheduler=True)


def paramiko() -> None:
    import paramiko

    class Server(paramiko.ServerInterface):
        def check_auth_password(self, username, password):
            return paramiko.AUTH_SUCCESSFUL if password == "right" else paramiko.AUTH_FAILED

        def check_channel_request(self, kind, chanid):
            return paramiko.OPEN_SUCCEEDED

        def check_channel_exec_request(self, channel, command):
            return True

    key = paramiko.ECDSAKey.generate()
    for _ in range(15):
        near, far = socket.socketpair()
        with paramiko.Transport(far) as server, paramiko.Transport(near) as client:
            server.add_server_key(key)
            server.start_server(threading.Event(), Server())
            with suppress(paramiko.AuthenticationException):
                client.connect(key, name(), random.choice(["right", "right", "right", "wrong"]))
                for _ in range(random.randint(1, 4)):
                    with client.open_session() as channel:
                        channel.exec_command(f"cat {name()}")


def pyftpdlib() -> None:
    from ftplib import FTP, error_perm

    from pyftpdlib.authorizers import DummyAuthorizer
    from pyftpdlib.handlers import FTPHandler
    from pyftpdlib.servers import FTPServer

    FTPHandler.authorizer = DummyAuthorizer()
    for user in WORDS:
        FTPHandler.authorizer.add_user(user, "example", ".", "elradfmw")
    server = FTPServer(("127.0.0.1", 0), FTPHandler)
    background(server.serve_forever)
    for _ in range(25):
        with FTP() as client, suppress(error_perm):
            client.connect(*server.address)
            client.login(random.choice(WORDS), "example")
            client.storbinary(f"STOR {name()}.txt", BytesIO(b"x" * random.randrange(9000)))
            client.retrbinary(f"RETR {random.choice(client.nlst())}", len)
            client.delete(f"{name()}.txt")


def scrapy() -> None:
    from scrapy import Spider
    from scrapy.crawler import CrawlerProcess

    pages = ["index"] + [name() for _ in range(150)]
    for page in pages[:130]:
        links = "".join(f'<a href="{other}.html">more</a>' for other in random.sample(pages, 6))
        Path(f"{page}.html").write_text(f"<title>{page}</title>{links}")

    class Site(Spider):
        name, start_urls = "site", (serve_files(),)

        def parse(self, response):
            yield {"title": response.css("title::text").get()}
            yield from response.follow_all(css="a")

    settings = {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False, "DOWNLOAD_DELAY": 0}
    process = CrawlerProcess(settings | {"LOG_INSTALL_ROOT_HANDLER": False})
    process.crawl(Site)
    process.start()


def virtualenv() -> None:
    from virtualenv import cli_run

    for _ in range(4):
        cli_run([name(), "--clear", "--no-periodic-update", "--app-data", "cache"], setup_logging=False)


PROGRAMS = [alembic, apscheduler, botocore, huey, luigi, paramiko, pyftpdlib, scrapy, virtualenv]


def main() -> None:
    work = {each.__name__: each for each in PROGRAMS}[sys.argv[1]]
    log = Path(sys.argv[2], f"{work.__name__}.log").absolute()
    recorder = Recorder()
    logging.basicConfig(level=logging.DEBUG, handlers=[recorder])
    random.seed(1)
    with TemporaryDirectory() as folder, chdir(folder):
        # No program may find the user's settings, credentials or proxy, or ask a cloud for its own.
        os.environ.clear()
        os.environ.update(HOME=folder, PATH=os.defpath, AWS_EC2_METADATA_DISABLED="true")
        work()
        logging.disable()
    log.write_text("\n".join(recorder.lines) + "\n", "utf-8")
    with open(f"{log}_structured.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["LineId", "Content", "EventId"], *recorder.rows])


if __name__ == "__main__":
    main()

"""The programs around a Python service: a fault is one event, and a healthy life is no failure."""

from datetime import UTC, datetime

import pytest
from support.logs import events, failing, scanned, write

from lbs import read_logs


def lines(header, *messages):
    """The header may hold {second}, which counts up."""
    return "".join(f"{header.format(second=f'{n:02}')}{text}\n" for n, text in enumerate(messages))


def nginx(*messages):
    return lines("2026/03/01 10:00:{second} ", *(each.replace("] ", "] 7#7: ", 1) for each in messages))


def postgres(*messages):
    return lines("2026-03-01 10:00:{second}.100 UTC [7] ", *messages)


def redis(*messages):
    return lines("1:M 01 Mar 2026 10:00:{second}.100 ", *messages)


def systemd(*messages):
    return lines("Mar 01 10:00:{second} host systemd[1]: ", *messages)


def gunicorn(*messages):
    return lines("[2026-03-01 10:00:{second} +0000] [7] ", *messages)


def celery(*messages):
    return lines("[2026-03-01 10:00:{second},100: ", *(m.replace(" ", "/MainProcess] ", 1) for m in messages))


def rq(*messages):
    return lines("10:00:{second} ", *messages)


def traceback(raised):
    return f'Traceback (most recent call last):\n  File "/app/shop.py", line 7, in run\n    go()\n{raised}'


def from_pool(raised):
    return f'{traceback("billiard.einfo.ExceptionWithTraceback: ")}\n"""\n{traceback(raised)}\n"""'


NO_MODULE = traceback("ModuleNotFoundError: No module named 'cart'")
UPSTREAM = 'while connecting to upstream, client: ::1, server: , request: "GET /a HTTP/1.1"'
KILLED = "ERROR Process 'ForkPoolWorker-1' pid:8 exited with 'signal 9 (SIGKILL)'"
LOST = "Worker exited prematurely: signal 9 (SIGKILL) Job: 5."
NO_BROKER = "ERROR consumer: Cannot connect to redis://localhost:6379/0: Connection refused."
EXITED = "{}.service: Main process exited, code=exited, status=1/FAILURE"
FAILED = "{}.service: Failed with result 'exit-code'."
NO_APP = (
    "--- no python application found, check your startup logs for errors ---\n"
    "[pid: 8|app: -1|req: -1/1] ::1 () {24 vars in 246 bytes} [Sun Mar  1 10:00:00 2026] GET / => "
    "generated 21 bytes in 0 msecs (HTTP/1.1 500) 2 headers in 83 bytes (0 switches on core 0)\n"
)

# A piece of the title, and the log of one fault.
FAULTS = {
    "nginx could not reach the backend: connect() failed": nginx(
        f"[error] *2 connect() failed (111: Connection refused) {UPSTREAM}",
        f"[warn] *2 upstream server temporarily disabled {UPSTREAM}",
        f"[error] *3 no live upstreams {UPSTREAM}",
    ),
    "could not start: bind() to": nginx(
        *["[emerg] bind() to 0.0.0.0:80 failed (98: Address already in use)"] * 3,
        "[emerg] still could not bind()",
    ),
    "(PID 8) was terminated by signal 9": postgres(
        "LOG:  server process (PID 8) was terminated by signal 9: Killed",
        "DETAIL:  Failed process was running: SELECT 1",
        "LOG:  terminating any other active server processes",
        "WARNING:  terminating connection because of crash of another server process",
        "LOG:  all server processes terminated; reinitializing",
        "FATAL:  the database system is in recovery mode",
        "LOG:  database system is ready to accept connections",
    ),
    "The database failed: could not fork": postgres(
        "LOG:  could not fork new process for connection: Cannot allocate memory"
    ),
    "Redis cannot save its data: Failed opening": redis(
        "# Failed opening the temp RDB file temp-8.rdb (in server root dir /data) for saving: Permission denied",
        "# Background saving error",
    ),
    "Redis cannot save its data: Background": redis("# Background saving terminated by signal 15"),
    "Redis is out of memory": redis(
        "# Out Of Memory allocating 4096 bytes!", "# Guru Meditation: Redis aborting for OUT OF MEMORY."
    ),
    "Redis crashed": redis("# Redis 7.2.4 crashed by signal: 11, si_code: 1")
    + "".join(f"{name}_time:1772359200\n" for name in ("save", "start", "sync", "load")),
    "Redis reported a fault: Wrong signature": redis(
        "# Wrong signature trying to load DB from file", "# Fatal error loading the DB: Invalid argument."
    ),
    "status=1/FAILURE": systemd(
        EXITED.format("shop"),
        FAILED.format("shop"),
        "shop.service: Start request repeated too quickly.",
        FAILED.format("shop"),
        "Failed to start Shop service.",
    ),
    "A service ran out of memory": systemd(
        "shop.service: A process of this unit has been killed by the OOM killer.",
        "shop.service: Main process exited, code=killed, status=9/KILL",
        "shop.service: Failed with result 'oom-kill'.",
    ),
    "start operation timed out": systemd(
        "shop.service: start operation timed out. Terminating.",
        "shop.service: Failed with result 'timeout'.",
        "Failed to start shop.service - Shop.",
    ),
    "A worker could not start: ModuleNotFoundError": gunicorn(
        f"[ERROR] Exception in worker process\n{NO_MODULE}",
        "[ERROR] Worker (pid:8) exited with code 3",
        "[ERROR] Shutting down: Master",
        "[ERROR] Reason: Worker failed to boot.",
    ),
    "Reason: App failed to load": gunicorn(
        "[INFO] Shutting down: Master", "[INFO] Reason: App failed to load."
    ),
    "A worker hung": gunicorn(
        "[CRITICAL] WORKER TIMEOUT (pid:8)",
        f"[ERROR] Error handling request /a\n{traceback('SystemExit: 1')}",
    ),
    "Unexpected exit from worker-1": lines(
        "[ERROR] ", "Unexpected exit from worker-1", "Worker crash loop detected, exiting"
    ),
    "No module named 'cart'": f"{NO_MODULE}\n"
    "unable to load app 0 (mountpoint='') (callable not found or import error)\n"
    f"*** no app loaded. going in full dynamic mode ***\n{NO_APP}{NO_APP}",
    "got Segmentation Fault": "!!! uWSGI process 8 got Segmentation Fault !!!\n*** backtrace of 8 ***\n"
    "DAMN ! worker 1 (pid: 8) died :( trying respawn ...\n",
    "A worker was lost: WorkerLostError": celery(
        KILLED,
        *["INFO Task shop.mail[1] received"] * 10,
        f"ERROR Task handler raised error: WorkerLostError('{LOST}')\n"
        + from_pool(f"billiard.exceptions.WorkerLostError: {LOST}"),
    ),
    "time limit: TimeLimitExceeded": celery(
        "WARNING Soft time limit (1s) exceeded for shop.mail[1]",
        "ERROR Task handler raised error: TimeLimitExceeded(2)\n"
        + from_pool("billiard.exceptions.TimeLimitExceeded: TimeLimitExceeded(2,)"),
        "ERROR Hard time limit (2s) exceeded for shop.mail[1]",
        KILLED,
    ),
    "does not know a task": celery(
        "ERROR Received unregistered task of type 'mail'.\n" + traceback("KeyError: 'mail'")
    ),
    "lost its broker": celery("WARNING consumer: Connection to broker lost.", NO_BROKER, NO_BROKER),
    "Work-horse terminated unexpectedly": rq(
        "Worker a1: job 1 failed (Work-horse terminated unexpectedly; waitpid returned 9 (signal 9); )",
        "Work horse killed for job 1: retpid=8, ret_val=9",
    ),
    "time limit: JobTimeoutException": rq(
        "Worker a1: job 1: exception raised while executing (shop.mail)\n"
        + traceback("rq.timeouts.JobTimeoutException: Task exceeded maximum timeout value (1 seconds)")
    ),
    "could not reach its broker": rq(
        *["Worker a1: could not connect to Redis instance: Connection refused. retrying in 2 seconds..."] * 2
    ),
}
HEALTHY = {
    "nginx": nginx(
        "[notice] signal 1 (SIGHUP) received from 9, reconfiguring",
        '[error] *1 open() "/srv/favicon.ico" failed (2: No such file or directory), client: ::1',
        "[notice] worker process 8 exited with code 0",
    ),
    "postgres": postgres(
        "FATAL:  the database system is starting up",
        "LOG:  received fast shutdown request",
        "FATAL:  terminating connection due to administrator command",
        "STATEMENT:  SELECT 1",
        'LOG:  background worker "logical replication launcher" (PID 8) exited with exit code 1',
    ),
    "redis": redis(
        "# WARNING Memory overcommit must be enabled! Without it, a background save or replication may fail",
        "# WARNING: The TCP backlog setting of 511 cannot be enforced because somaxconn is set to 128.",
        "# Warning: Could not create server TCP listening socket ::*:6379: unable to bind socket, errno: 97",
        "# Server initialized",
        "* Background saving terminated with success",
        "# Redis is now ready to exit, bye bye...",
    ),
    "systemd": systemd("Stopping Shop...", "shop.service: Deactivated successfully.", "Started Shop."),
    "gunicorn": gunicorn("[ERROR] Worker (pid:8) was sent SIGTERM!", "[INFO] Shutting down: Master"),
    "granian": lines("[INFO] ", "Stopping old worker-1", "Granian shutdown completed, see ya!"),
    "uwsgi": "*** WARNING: you are running uWSGI as root !!! (use the --uid flag) ***\n"
    "SIGINT/SIGTERM received...killing workers...\nworker 1 buried after 1 seconds\n",
    "celery": celery(NO_BROKER, "INFO Connected to redis://localhost:6379/0"),
    "rq": rq("Worker a1: default: Job OK (1)", "Worker a1 [PID 8]: warm shut down requested"),
}


@pytest.mark.parametrize("title", FAULTS)
def test_a_fault_is_one_event_whose_title_names_it(title):
    result = scanned(FAULTS[title])
    assert [(title in each["title"], each["count"]) for each in failing(result)] == [(True, 1)], [
        (each["title"], each["count"]) for each in failing(result)
    ]


@pytest.mark.parametrize("program", HEALTHY)
def test_a_healthy_start_and_stop_does_not_fail(program):
    assert scanned(HEALTHY[program])["status"] in ("pass", "warning")


def test_the_failure_of_one_unit_does_not_excuse_that_of_another():
    log = systemd(EXITED.format("shop"), FAILED.format("mail"), FAILED.format("shop"))
    [incident] = failing(scanned(log, expected_failures=["shop.service"]))
    assert "mail.service" in incident["title"]


def test_a_message_long_after_a_fault_is_another_event():
    log = systemd(EXITED.format("shop")) + systemd(FAILED.format("shop")).replace("10:00", "10:05")
    assert events(scanned(log)) == 2


def test_headers_are_read_and_details_are_folded():
    log = (
        nginx("[crit] *12 pwrite() failed")
        + redis("# Server initialized")
        + postgres("a@b ERROR:  deadlock detected", "a@b DETAIL:  Process 7\n\twaits", "a@b HINT:  Retry.")
    )
    records = read_logs(backend=write("all.log", log), tz="UTC").to_pylist()
    assert [(each["level"], each["message"]) for each in records] == [
        ("critical", "pwrite() failed"),
        ("warning", "Server initialized"),
        ("error", "deadlock detected\nDETAIL:  Process 7\n\twaits\nHINT:  Retry."),
    ]
    start = datetime(2026, 3, 1, 10, tzinfo=UTC)
    assert {each["timestamp"].replace(microsecond=0) for each in records} == {start}

"""Runs one of a case's scripts, and says how it ended."""

import re
import sys
import threading
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from lbs.qa.automation import script_command, script_env
from lbs.qa.runs import Run
from lbs.scanning.options import ScanOptions
from lbs.times import local, utc
from lbs.workspace.assets import Case
from lbs.workspace.project import Workspace

if TYPE_CHECKING:
    from lbs.capture.supervisor import Supervisor
    from lbs.history.writer import HistoryWriter

OUTPUT_LOG = "automation.log"
DEFAULT_TIMEOUT_SECONDS = 1800
INTERRUPTED = 130
_KEPT_CHARACTERS = 4000


@dataclass(frozen=True)
class RunOptions:
    headed: bool = False
    timeout: float | None = None
    # Whether the scripts' output is passed through to ours.
    echo: bool = False
    stop: threading.Event = field(default_factory=threading.Event)
    history: "HistoryWriter | None" = None


@dataclass(frozen=True)
class Execution:
    exit_status: int
    # What the ending means as a result, if the script wrote no result file.
    result: str
    reason: str
    ended_itself: bool = False
    stdout: str = ""
    stderr: str = ""

    @property
    def status(self) -> str:
        return {0: "ok", 2: "classified"}.get(self.exit_status, "nonzero")

    def described(self) -> dict[str, Any]:
        reason = {} if self.ended_itself else {"reason": self.reason}
        streams = {"stdout": self.stdout, "stderr": self.stderr}
        return {"status": self.status, "exit_status": self.exit_status, **reason, **streams}


def run_script(
    workspace: Workspace,
    case: Case,
    run: Run,
    script: str,
    args: list[str],
    scan_options: ScanOptions,
    options: RunOptions,
) -> Execution:
    from lbs.capture.recording import StreamRedactor, stream_chunks
    from lbs.capture.supervisor import Supervisor
    from lbs.scanning.plan import resolve

    root = workspace.root
    if not (root / script).is_file():
        return Execution(1, "fail", f"The script {script} is not in {root}. Correct the case, or add it.")
    # An earlier script may have written .env.local.
    workspace = workspace.reloaded()
    workspace.env = env = script_env(case, workspace.env) | {
        "LBS_ROOT": str(root),
        "LBS_CASE_ID": case.id,
        "LBS_RUN_ID": run.id,
        "LBS_STARTED_AT": utc(run.started),
        "LBS_STARTED_AT_LOCAL": local(run.started),
        "LBS_EVIDENCE_DIR": str(run.folder.absolute()),
        "PYTHONUNBUFFERED": "1",
        **({"LBS_HEADED": "1"} if options.headed else {}),
    }
    command = script_command(root / script, env) + args
    timeout = options.timeout or case.automation_timeout_seconds or DEFAULT_TIMEOUT_SECONDS
    with resolve(workspace, replace(scan_options, logs={}, auto_log=False)) as plan:
        redactor = StreamRedactor(plan.redactor, is_log=False)
    tails = {"stdout": "", "stderr": ""}
    with (run.folder / OUTPUT_LOG).open("a", encoding="utf-8", newline="") as log:
        try:
            process = Supervisor(
                command, cwd=root, env=env, timeout=timeout, stop=options.stop, keep_leftovers=True
            )
        except OSError as error:
            # Only a failure to start names the program.
            if error.filename is None:
                raise
            return Execution(2, "blocked", _cannot_start(command[0], script, error))
        try:
            for batch in process.streams.batches():
                for stream, text in stream_chunks(redactor.redact(batch)):
                    tails[stream] = (tails[stream] + text)[-_KEPT_CHARACTERS:]
                    for target in (log, getattr(sys, stream)) if options.echo else (log,):
                        target.write(text)
                        target.flush()
        finally:
            process.end()
    ended_itself = not process.ended_by and process.exit_code >= 0
    return Execution(
        *_outcome(process, script, timeout), ended_itself, *map(_from_a_whole_word, tails.values())
    )


def _from_a_whole_word(tail: str) -> str:
    """Drops a word that was cut, because the end of a secret would not be recognised later."""
    return (re.sub(r"^[!-~]{1,200}", "", tail) if len(tail) == _KEPT_CHARACTERS else tail).strip()


def _cannot_start(program: str, script: str, error: OSError) -> str:
    if program == "node":
        return f"Node.js is not on PATH, and {script} needs it. Install Node.js."
    step = "Check LBS_PYTHON." if script.endswith(".py") else "It must be executable, with a valid #! line."
    return f"{program} cannot be started: {error.strerror}. {step}"


def _outcome(process: "Supervisor", script: str, timeout: float) -> tuple[int, str, str]:
    """The exit status, the result and the reason."""
    code = process.exit_code
    if process.ended_by == "interrupt":
        return INTERRUPTED, "fail", f"The run was interrupted, and {script} was ended."
    if process.ended_by == "timeout":
        return 1, "fail", f"{script} was ended at its timeout of {timeout:g} s. --timeout sets another."
    if code < 0:
        return 1, "fail", f"{script} was killed by signal {-code}."
    return (code, {0: "pass", 2: "env_issue"}.get(code, "fail"), f"{script} exited {code}.")

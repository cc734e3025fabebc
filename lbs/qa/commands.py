"""The commands that plans suggest, quoted for a POSIX shell."""

import shlex
import shutil
from pathlib import Path

from lbs.qa.runs import Run
from lbs.qa.sessions import IN_RUN
from lbs.scanning.options import ScanOptions, whole_path
from lbs.times import local
from lbs.workspace.assets import Case
from lbs.workspace.project import Workspace


class Commands:
    def __init__(self, workspace: Workspace) -> None:
        installed = shutil.which("lbs") and not Path("bin/lbs").exists()
        self._start = ["lbs" if installed else "bin/lbs"]
        if Workspace.open().root != workspace.root:
            self._start += ["--root", str(workspace.root)]

    def line(self, *words: object, **flags: object) -> str:
        pairs = (word for name, value in flags.items() for word in (f"--{name.replace('_', '-')}", value))
        return shlex.join(map(str, (*self._start, *words, *pairs)))

    def run(self, case_id: str, run: Run, options: ScanOptions) -> str:
        """The `test run` command. It repeats the log flags, without which it could pass where this run fails."""
        flags = [_log_flag(source, path, options) for source, paths in options.logs.items() for path in paths]
        flags += [("--rules", str(path)) for path in options.rules]
        flags += [
            (flag, text) for flag, text in (("--tz", options.tz), ("--encoding", options.encoding)) if text
        ]
        words = [word for pair in flags for word in pair] + ["--no-auto-log"] * (not options.auto_log)
        return self.line("test", "run", case_id, *words, run_id=run.id, output=run.folder)

    def report(self, case: Case, run: Run) -> str:
        # An explicit window would override the offsets that the start has remembered.
        window = {} if (run.folder / IN_RUN).exists() else {"since": local(run.started)}
        return self.line("test", "report", case.id, **window, evidence_dir=run.folder, output=run.report_path)

    def result(self, case: Case, run: Run) -> str:
        return self.line(
            *("test", "result", case.id),
            result="<status>",
            reason="<short reason>",
            evidence_dir=run.folder,
            run_id=run.id,
            started_at=local(run.started),
            evidence=",".join(case.evidence_required),
        )


def _log_flag(source: str, path: str, options: ScanOptions) -> tuple[str, str]:
    service = options.log_names.get(whole_path(path))
    return ("--log", f"{service}={path}") if service else (f"--{source}-log", path)

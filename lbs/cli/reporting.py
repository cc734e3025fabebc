"""Gives a run's report to all who want it: stdout or each `--output`, and GitHub Actions."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TextIO

import typer

from lbs import report
from lbs.cli.invocation import current_invocation, open_workspace
from lbs.cli.output import announce, choose, emit, terminal_settings
from lbs.errors import FileError, LbsError
from lbs.report import Format, github
from lbs.report.destinations import Destination, destinations, write_all
from lbs.results import Report, ScanReport


@dataclass(frozen=True)
class Reporting:
    files: Sequence[Destination]
    # The format that a flag has asked for.
    format: Format | None

    @classmethod
    def of(cls, json: bool, outputs: Sequence[Path] | None, format: Format | None) -> "Reporting":
        """Refuses flags that contradict each other, so call it before anything runs."""
        asked = choose(json, None, format) if json or format else None
        try:
            return cls(destinations(outputs or (), asked), asked)
        except FileError:
            raise
        except LbsError as error:
            raise typer.BadParameter(open_workspace().safe_message(str(error))) from error

    @property
    def formats(self) -> set[Format]:
        return {each.format for each in self.files} or {self.format or "markdown"}

    @property
    def shared_stream(self) -> TextIO:
        """Where a command's own output goes. A report that a program reads has stdout to itself."""
        return sys.stderr if self.format and not self.files else sys.stdout

    def for_many_runs(self) -> "Reporting":
        if "brief" in self.formats:
            raise typer.BadParameter(
                "--format brief tells of one run. Use it with `lbs test report --evidence-dir DIR`."
            )
        return self

    def show(
        self,
        result: ScanReport | Report,
        *,
        as_json: Callable[[], str] | None = None,
        stored_in: Path | None = None,
        announced: bool = True,
    ) -> None:
        """`as_json` gives a command's own JSON. A result that is `stored_in` a file is of an earlier run."""

        def render(format: Format, folder: Path) -> str:
            if format == "brief":
                return _brief(result, stored_in)
            return as_json() if as_json and format == "json" else report.render(result, format, folder)

        scans = None if stored_in else [result if isinstance(result, ScanReport) else result.log_guard]
        on_terminal = partial(report.render_terminal, result, **terminal_settings())
        self.deliver(render, scans, on_terminal, announced=announced)
        if scans and scans[0].status == "not_run" and not (isinstance(result, Report) and result.case):
            _suggest_logs()

    def deliver(
        self,
        render: Callable[[Format, Path], str],
        scans: Iterable[ScanReport] | None,
        on_terminal: Callable[[], str] | None = None,
        *,
        announced: bool = True,
    ) -> None:
        """`render` is given a format and the report's folder. Without `scans`, GitHub is told nothing."""
        workspace = current_invocation().workspace
        try:
            if self.files:
                logs = workspace.logs if workspace else ()
                write_all(self.files, render, logs, announce if announced else lambda _: None)
            elif on_terminal and not self.format and sys.stdout.isatty():
                emit(on_terminal())
            else:
                emit(render(self.format or "markdown", Path()))
        finally:
            if scans is not None:
                github.publish(lambda: render("markdown", Path()), scans, [each.path for each in self.files])


def _suggest_logs() -> None:
    from lbs.cli.nearby_logs import suggestion
    from lbs.report.escape import visible

    if text := suggestion():
        sys.stdout.flush()
        print(visible(open_workspace().safe_message(text)), file=sys.stderr)


def _brief(result: ScanReport | Report, stored_in: Path | None) -> str:
    from lbs.cli.kept_reports import keep, show_command
    from lbs.report import brief

    workspace = open_workspace()
    return brief.render(result, partial(show_command, workspace, stored_in or keep(workspace, result)))

"""`lbs history`: list, compare and export saved runs."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import typer

from lbs.cli.flag_groups import Store, parse_labels
from lbs.cli.invocation import open_workspace
from lbs.cli.options import Json, Output, group
from lbs.cli.output import announce, choose, emit, require_format, show_answer, show_page, to_json
from lbs.errors import LbsError
from lbs.history.options import DEFAULT_FOLDER
from lbs.history_results import RunList, SavedTest, Snapshot, TestList, TestTrend
from lbs.report import history_pages
from lbs.report.escape import line

if TYPE_CHECKING:
    import polars as pl

    from lbs.history.store import Contents


app = group("Look at saved runs: what is new, and since when.")

Case = Annotated[str | None, typer.Option(metavar="ID", help="Only runs of this case.")]
Suite = Annotated[str | None, typer.Option(metavar="ID", help="Only runs of this suite.")]
Labels = Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Only runs with this label.")]
Last = Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the latest N runs.")]
Reference = Annotated[str, typer.Argument(help="A saved run's id, or a JSON report.")]


@app.command("list")
def list_runs(
    history: Store = None,
    case: Case = None,
    suite: Suite = None,
    label: Labels = None,
    last: Last = 50,
    json: Json = False,
    output: Output = None,
) -> None:
    """List saved runs, newest first."""
    from lbs.history.snapshots import saved_runs

    contents = _select(history, case, suite, label)
    runs = saved_runs(contents.runs.reverse()[:last])
    show_answer(
        RunList(runs=runs, total=contents.runs.height, skipped=contents.skipped),
        history_pages.list_page,
        json,
        output,
    )


@app.command()
def show(
    run: Reference, history: Store = None, case: Case = None, json: Json = False, output: Output = None
) -> None:
    """Show one run with its incidents and its tests."""
    from lbs.history.queries import is_run
    from lbs.history.snapshots import find, names_file, of_file

    if names_file(run):
        found = of_file(Path(run))
    else:
        contents = _select(history, case)
        found = find(contents, run)
        contents, rows = _with_tests(history, contents.with_runs(contents.runs.filter(is_run(found.run))))
        found.tests, found.skipped = (
            msgspec.convert(rows.collect().to_dicts(), list[SavedTest]),
            contents.skipped,
        )
    show_answer(found, history_pages.saved_run_page, json, output)


@app.command()
def trend(
    history: Store = None,
    case: Case = None,
    suite: Suite = None,
    label: Labels = None,
    last: Last = None,
    top: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="Rows in each ranking.")] = 10,
    format: Annotated[
        Literal["json", "markdown", "html"] | None,
        typer.Option(help="Default: by the extension of --output."),
    ] = None,
    json: Json = False,
    output: Output = None,
) -> None:
    """Pass rates, top incidents, flaky cases, tests with faults, and incidents that nothing explains."""
    from lbs.history.queries import trend

    chosen = choose(json, output, format)
    contents, rows = _with_tests(history, _select(history, case, suite, label, last))
    found = trend(contents, rows, top)
    found = open_workspace().redactor.texts(found)
    if chosen == "json":
        emit(to_json(found), output)
    else:
        require_format(chosen, "markdown", "html")
        show_page(lambda medium: history_pages.trend_page(found, medium), output, format)


@app.command()
def tests(
    history: Store = None,
    case: Case = None,
    suite: Suite = None,
    label: Labels = None,
    last: Last = None,
    json: Json = False,
    output: Output = None,
) -> None:
    """Which tests have backend faults in every run, in some runs, or in none."""
    from lbs.history.queries import test_trends

    contents, rows = _with_tests(history, _select(history, case, suite, label, last))
    runs = rows.select("save_id").unique().collect().height
    found = TestList(
        runs=runs,
        runs_without_tests=contents.runs.height - runs,
        tests=msgspec.convert(test_trends(contents, rows).collect().to_dicts(), list[TestTrend]),
        skipped=contents.skipped,
    )
    show_answer(found, history_pages.tests_page, json, output)


@app.command()
def diff(
    before: Reference,
    after: Reference,
    history: Store = None,
    case: Case = None,
    json: Json = False,
    output: Output = None,
) -> None:
    """Incidents that are new, gone, and more or less frequent in the second run."""
    from lbs.history.queries import diff

    show_answer(diff(*_snapshots([before, after], history, case)), history_pages.diff_page, json, output)


@app.command()
def export(
    output: Annotated[Path, typer.Option(help="A file that ends in .parquet or .csv.")],
    table: Annotated[
        Literal["runs", "incidents", "tests", "templates", "records"], typer.Option(help="What to write.")
    ] = "runs",
    history: Store = None,
    case: Case = None,
    suite: Suite = None,
    label: Labels = None,
    last: Last = None,
) -> None:
    """Write one table of the store as one parquet or CSV file."""
    from lbs.history.export import export
    from lbs.history.store import scan_records, scan_templates

    contents = _select(history, case, suite, label, last)
    if table == "records":
        rows, skipped = scan_records(_folder(history), contents)
        _warn(skipped)
        if rows.head(1).collect().is_empty():
            raise LbsError("None of these runs has records. Save a run with --save-records.")
    elif table == "templates":
        rows, _, skipped = scan_templates(_folder(history), contents.runs)
        _warn(skipped)
    elif table == "tests":
        _, rows = _with_tests(history, contents)
    else:
        rows = getattr(contents, table).lazy()
    export(rows, output, open_workspace().redactor)
    announce(output)


def _folder(history: Path | None) -> Path:
    return history or open_workspace().root / DEFAULT_FOLDER


def _select(
    history: Path | None,
    case: str | None = None,
    suite: str | None = None,
    labels: list[str] | None = None,
    last: int | None = None,
) -> "Contents":
    from lbs.history.api import open_store

    wanted = parse_labels(labels)
    contents = open_store(_folder(history))
    _warn(contents.skipped)
    return contents.matching(case, suite, wanted, last)


def _with_tests(history: Path | None, contents: "Contents") -> "tuple[Contents, pl.LazyFrame]":
    """The tests of these runs. The contents that are returned also name the files that were skipped for them."""
    from lbs.history.store import scan_tests

    rows, skipped = scan_tests(_folder(history), contents)
    _warn(skipped)
    return replace(contents, skipped=[*contents.skipped, *skipped]), rows


def _snapshots(references: list[str], history: Path | None, case: str | None) -> list[Snapshot]:
    from lbs.history.snapshots import find, names_file, of_file

    if all(map(names_file, references)):
        return [of_file(Path(each)) for each in references]
    contents = _select(history, case)
    return [of_file(Path(each)) if names_file(each) else find(contents, each) for each in references]


def _warn(messages: Sequence[str]) -> None:
    for message in messages:
        print(f"WARNING: {line(message, 2000)}", file=sys.stderr)

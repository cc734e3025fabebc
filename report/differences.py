"""Describes how a run differs from passing runs, in plain text and as a section of a page."""

from collections.abc import Iterator

from lbs.report import wording
from lbs.report.document import Block, Change, Changes, Heading, Line, Medium, Page, Paragraph
from lbs.report.escape import counted, line
from lbs.results import Difference, LogDiff, ScanReport

MAX_SHOWN: dict[Medium, int] = {"terminal": 5, "markdown": 10, "html": 100}


def section(scan: ScanReport, medium: Medium) -> Iterator[Block]:
    if not scan.differences:
        return
    shown = [change(each) for each in scan.differences[: MAX_SHOWN[medium]]]
    yield Changes("Differences from passing runs", "They change no verdict.", shown)
    if more := len(scan.differences) - len(shown):
        note = wording.more_in_json(more, "difference")
        yield Line(note, "  ") if medium == "terminal" else Paragraph(note, quiet=True)


def diff_page(diff: LogDiff) -> Page:
    title = f"{line(diff.bad)} against {counted(len(diff.good), 'passing run')}"
    note = "The most telling come first."
    if len(diff.good) < 3:
        note += " With more passing runs, lines that come and go by chance are left out."
    if not diff.differences:
        return Page(title, [Heading(title, 1), Paragraph("Nothing differs but numbers, ids and names.")])
    return Page(title, [Heading(title, 1), Changes("Differences", note, list(map(change, diff.differences)))])


def change(difference: Difference) -> Change:
    test = difference.test and f"test: {line(difference.test, 160)}"
    place = wording.place(difference)
    if difference.kind == "missing":
        place += f" of run {difference.from_run}" if difference.from_run else " of a passing run"
    return Change(
        kind=difference.kind,
        summary=describe(difference),
        origin=" · ".join(filter(None, (line(difference.service, 60), test))),
        place=place,
        text=difference.text,
    )


def describe(difference: Difference) -> str:
    """Says how the count differs, such as `41 times; passing runs had 2 to 3`."""
    value = f"{line(difference.value, 60)}: " if difference.value else ""
    times = "once" if difference.count == 1 else counted(difference.count, "time")
    if difference.kind == "new":
        return f"{value}new, {times}"
    usual = " to ".join(f"{n:,}" for n in dict.fromkeys((difference.usual_min, difference.usual_max)))
    runs = "the passing run" if difference.passing_runs == 1 else "passing runs"
    return f"{value}{'missing' if difference.kind == 'missing' else times}; {runs} had {usual}"

"""Describes how a run differs from passing runs, in plain text and as a section of a page."""

from lbs.report.escape import counted
from lbs.results import Difference


def describe(difference: Difference) -> str:
    """Says how the count differs, such as `41 times; passing runs had 2 to 3`."""
    times = "once" if difference.count == 1 else counted(difference.count, "time")
    if difference.kind == "new":
        return f"new, {times}"
    usual = " to ".join(f"{n:,}" for n in dict.fromkeys((difference.usual_min, difference.usual_max)))
    runs = "the passing run" if difference.passing_runs == 1 else "passing runs"
    return f"{'missing' if difference.kind == 'missing' else times}; {runs} had {usual}"

"""The page model: a page is a list of blocks, and a block holds only plain, unescaped values.

The `*_page` functions decide what a page says. `markdown`, `terminal` and `html` decide how each block
looks, and escape its text.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

Medium = Literal["markdown", "terminal", "html"]


def label(status: str) -> str:
    """The word that stands for a status or a severity, such as ENV ISSUE."""
    return "EXPECTED" if status == "ignored_expected_issue" else status.upper().replace("_", " ")


class Heading(Struct):
    text: str
    level: int = 2


class Paragraph(Struct):
    text: str
    quiet: bool = False


class Line(Struct):
    """One line that a terminal does not wrap. `prefix` is our own text, and keeps its spaces."""

    text: str
    prefix: str = ""


class Verbatim(Struct):
    """Log text. On a terminal, `quoted` sets it off with a bar where it would otherwise be dimmed."""

    text: str
    quoted: bool = False


class Table(Struct):
    """`badges` names the columns that hold a status label, and `wrapping` those that hold long text."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    badges: Sequence[str] = ()
    wrapping: Sequence[str] = ()


class Fact(NamedTuple):
    """A named value. `code` is always monospaced, and an `identifier` only in Markdown."""

    name: str
    text: str
    style: Literal["prose", "identifier", "code"] = "prose"


class Facts(Struct):
    items: Sequence[Fact]


class Banner(Struct):
    """The head of a report: the verdict, its reasons, and a count of what was found."""

    status: str
    subject: str
    reasons: Sequence[str]
    totals: str
    headline: str = ""  # The reason that stands out above the others.


class Check(Struct):
    status: str
    name: str
    evidence: str


class Checklist(Struct):
    title: str
    checks: Sequence[Check]


class KnownProblem(Struct):
    id: str
    title: str
    facts: Sequence[Fact]
    fix_steps: Sequence[str]


class Record(Struct):
    source: str
    place: str
    text: str


class Card(Struct, kw_only=True):
    """One incident. `chain`, `related` and `before` are the records around the first of the `samples`."""

    status: str
    failing: bool
    title: str
    count: int
    novelty: str | None
    location: str | None = None  # The application's innermost frame.
    place: str
    causes: Sequence[str] = ()  # The tests that are blamed, in a line for each degree of blame.
    rerun: str | None = None  # A shell command, which must not be shortened.
    facts: Sequence[Fact]
    known_problems: Sequence[KnownProblem]
    declaration: tuple[str, str] | None  # A line for the case, and the flag that does the same.
    allow_entry: str | None
    sample_title: str
    samples: Sequence[Record]
    chain: Sequence[Record]
    related: Sequence[Record]
    before: Sequence[Record]


class Cards(Struct):
    title: str
    cards: Sequence[Card]


class Change(Struct, kw_only=True):
    """A difference from passing runs. `origin` names the service and the test, and `text` is a real line."""

    kind: str
    summary: str
    origin: str
    place: str
    text: str


class Changes(Struct):
    title: str
    note: str
    changes: Sequence[Change]


# Only HTML draws the remaining blocks. Positions and sizes are in percent.


class Controls(Struct):
    """The filter, and the switch between the `views`, of which `first` is shown at the start."""

    views: Sequence[Literal["incident", "test"]]
    first: str
    severities: Sequence[str]


class Blame(Struct):
    """An incident under a test. It links to the card with this `number`, if the page has that card."""

    number: int | None
    status: str
    certain: bool
    title: str
    location: str | None
    novelty: str | None


class Outcome(Struct, kw_only=True):
    """One of a runner's tests, with what the logs say of it."""

    status: str
    title: str
    detail: str
    blames: Sequence[Blame]
    changes: Sequence[Change]
    note: str


class Outcomes(Struct, kw_only=True):
    """The view by test. The `folded` tests are behind the title `folded_title`."""

    title: str
    summary: Sequence[str]
    shown: Sequence[Outcome]
    folded: Sequence[Outcome]
    folded_title: str


class Extent(Struct):
    left: float
    width: float


class Mark(Struct):
    """An incident on the timeline. It links to the card with this `number`."""

    number: int
    status: str
    tooltip: str
    extent: Extent
    row: int


class Lane(Struct):
    name: str
    covered: Sequence[Extent]
    marks: Sequence[Mark]
    rows: int


class Timeline(Struct):
    lanes: Sequence[Lane]
    ticks: Sequence[str]


class Image(Struct):
    data_url: str
    description: str


class Link(Struct):
    """A paragraph that begins with a link."""

    url: str
    text: str
    rest: str


class Bar(Struct):
    value: int
    percent: float
    tooltip: str


class Overview(Struct):
    """The head of a trend: a summary above the share of runs that passed over time."""

    title: str
    summary: str
    bars: Sequence[Bar]
    ticks: Sequence[str]


class ChartRow(Struct, kw_only=True):
    """A row with a series of `bars`, a `rate` with the latest `verdicts`, or only its text."""

    title: str
    detail: str
    code: str = ""
    note: str = ""
    status: str = ""
    bars: Sequence[Bar] = ()
    rate: str = ""
    verdicts: Sequence[str] = ()


class Chart(Struct):
    rows: Sequence[ChartRow]


Graphic = Controls | Outcomes | Timeline | Image | Link | Overview | Chart
Block = (
    Heading
    | Paragraph
    | Line
    | Verbatim
    | Table
    | Facts
    | Banner
    | Checklist
    | KnownProblem
    | Cards
    | Changes
    | Graphic
)


class Page(Struct):
    title: str
    blocks: Sequence[Block]


def titled(title: str, *blocks: Block) -> Page:
    """Makes a page that begins with its title."""
    return Page(title, [Heading(title, 1), *blocks])

"""The part of the logs that belongs to one run, case or test."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from lbs.results import Checkpoint


@dataclass(frozen=True)
class Boundary:
    """The start or the end of a span. Either part may be unknown."""

    # ISO 8601, as the run wrote it. It cuts the logs that have no checkpoint, but never the evidence folder's.
    time: str | None = None
    # Where each log ended at that moment. An empty list means that there was no log yet.
    checkpoints: Sequence[Checkpoint] | None = None

    def filled_from(self, other: "Boundary") -> "Boundary":
        checkpoints = other.checkpoints if self.checkpoints is None else self.checkpoints
        return Boundary(self.time or other.time, checkpoints)


@dataclass(frozen=True)
class Span:
    """Where a run starts and ends in its logs. --since and --until take precedence over it."""

    start: Boundary = Boundary()
    end: Boundary = Boundary()
    # One sentence for each thing that is known to be missing from the logs.
    losses: Sequence[str] = ()

    @classmethod
    def of_times(cls, start: str | None, end: str | None = None) -> "Span":
        return cls(Boundary(start), Boundary(end))

    @classmethod
    def of_checkpoints(cls, start: Sequence[Checkpoint], end: Sequence[Checkpoint] | None = None) -> "Span":
        return cls(Boundary(None, start), Boundary(None, end))

    def filled_from(self, other: "Span") -> "Span":
        """Takes what this span does not know from the other one, and keeps the losses of both."""
        start, end = self.start.filled_from(other.start), self.end.filled_from(other.end)
        return Span(start, end, self.losses).with_losses(other.losses)

    def with_losses(self, losses: Iterable[str]) -> "Span":
        return replace(self, losses=tuple(dict.fromkeys((*self.losses, *losses))))

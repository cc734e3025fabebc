"""What keeps a scan that found nothing from being a pass."""

from datetime import timedelta

from lbs.ingest.discovery import CAPTURED
from lbs.reading import Tally
from lbs.run_result import is_result
from lbs.schemas import Doubt, SequenceResult
from lbs.settings import Settings


def doubts_of(tallies: list[Tally], settings: Settings) -> list[Doubt]:
    doubts = [Doubt("unreadable", reason) for tally in tallies if (reason := _unreadable(tally))]
    doubts += [Doubt("lost", reason) for reason in settings.request.losses]
    # An error in the run's result does not show that any log was written.
    tallies = [tally for tally in tallies if not is_result(tally.file.name)]
    backend = [tally for tally in tallies if tally.file.source == "backend"]
    silent = backend or tallies
    if silent and not any(tally.records for tally in silent) and not settings.request.captured:
        doubts.append(_silence(silent, settings))
    return doubts


def warnings_of(tallies: list[Tally], settings: Settings) -> list[str]:
    warnings = []
    for tally in tallies:
        name = tally.file.name
        if tally.undecodable:
            count = f"{name}: {tally.undecodable} byte sequences did not decode as {settings.encoding.name}."
            warnings.append(f"{count} If the log is from Chinese Windows, give --encoding gb18030.")
        if tally.records and not tally.span and not is_result(name) and settings.window_of(tally.file):
            warnings.append(f"{name} has no time stamps, so it was read whole.")
        # Captured output begins with a line of our own.
        if (
            tally.records > name.endswith(CAPTURED)
            and not tally.recognised
            and tally.file.source in ("backend", "network")
        ):
            warnings.append(
                f"{name} is in no known format. Its text was searched, but its levels are unknown."
            )
    return warnings


def idle_rules(results: list[SequenceResult], settings: Settings) -> list[str]:
    """A project's rule that selects nothing may be mistaken. One that the case asked for is a doubt already."""
    lookout = settings.lookout
    own = {rule.id for rule in lookout.sequences if rule.origin}.difference(lookout.asked_sequences)
    idle = [each.id for each in results if each.status == "idle" and each.id in own]
    return [f"These sequence rules met no record, and prove nothing: {', '.join(idle)}."] if idle else []


def _unreadable(tally: Tally) -> str | None:
    if tally.problem:
        return tally.problem
    garbled = tally.undecodable > 0.2 * tally.file.size and not tally.recognised
    if garbled or tally.binary_lines > 0.1 * tally.total_lines:
        return f"{tally.file.name} is no readable text. Unpack it, or give its --encoding."
    return None


def _silence(tallies: list[Tally], settings: Settings) -> Doubt:
    subject = "The backend log has" if tallies[0].file.source == "backend" else "The logs have"
    window = settings.window
    reason = f"{subject} no record{' in the window' if window else ''}."
    if newest := max((tally.newest for tally in tallies if tally.newest), default=None):
        reason += f" The last one is from {newest.astimezone(settings.zone).isoformat(timespec='seconds')}."
    # A file's own time does not depend on any zone, so it proves what the stamps cannot.
    untouched = all(
        (tally.file.remembered and tally.file.start >= tally.file.size)
        or (window.since is not None and tally.file.modified < window.since.timestamp())
        for tally in tallies
    )
    if shift := _zone_that_fits(tallies, settings):
        reason += f" Read as UTC{shift}, the stamps would fill the window: give --tz {shift} if that is the log's zone."
    return Doubt("idle" if untouched and tallies[0].file.source == "backend" else "silent", reason)


def _zone_that_fits(tallies: list[Tally], settings: Settings) -> str | None:
    since, until = settings.window.since, settings.window.until
    assumed = settings.zone.utcoffset((since or until).replace(tzinfo=None)) if since or until else None  # type: ignore[union-attr]
    minutes = [
        minute
        for tally in tallies
        if any("zone" in each for each in tally.assumptions)
        for minute in tally.minutes
    ]
    if assumed is None or not minutes:
        return None
    offsets = [timedelta(hours=hours) for hours in (*range(-12, 15), 5.5, 5.75, 9.5, 3.5, -3.5)]
    # UTC first: it is what containers log in.
    for offset in sorted(offsets, key=lambda offset: (bool(offset), abs(offset - assumed))):
        moments = (minute + assumed - offset for minute in minutes)
        if offset != assumed and any(
            (not since or each + timedelta(minutes=1) > since) and (not until or each <= until)
            for each in moments
        ):
            total = int(abs(offset).total_seconds() // 60)
            return f"{'-' if offset < timedelta() else '+'}{total // 60:02}:{total % 60:02}"
    return None

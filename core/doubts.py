"""What keeps a scan that found nothing from being a pass."""

from datetime import timedelta
from itertools import groupby

from lbs.ingest.discovery import CAPTURED
from lbs.ingest.files import peek
from lbs.reading import Tally
from lbs.run_result import is_result
from lbs.schemas import Doubt, SequenceResult
from lbs.settings import Settings
from lbs.window import Window
from lbs.zones import offset_text, offset_that_fills

# A record that was stamped just before the window may reach its file just inside it.
_FLUSH = timedelta(seconds=2)
# Files that were copied together have times this close, and at least that long after their last records.
_COPIED_TOGETHER, _COPIED_AFTER = timedelta(minutes=1), timedelta(minutes=10)


def doubts_of(tallies: list[Tally], settings: Settings) -> list[Doubt]:
    doubts = [Doubt("unreadable", reason) for tally in tallies if (reason := _unreadable(tally, settings))]
    doubts += [Doubt("lost", reason) for reason in settings.request.losses]
    # An error in the run's result does not show that any log was written.
    tallies = [tally for tally in tallies if not is_result(tally.file.name)]
    backend = [tally for tally in tallies if tally.file.source == "backend"]
    silent = backend or tallies
    unjudged = tallies
    if silent and not any(map(_spoke, silent)) and not settings.request.captured:
        doubts.append(_silence(silent, settings))
        unjudged = [tally for tally in tallies if tally.file.source != "backend"] if backend else []
    for _, family in groupby(unjudged, lambda tally: tally.file.family):
        if reason := _missed_window(list(family), tallies, settings):
            doubts.append(Doubt("lost", reason))
    return doubts


def _spoke(tally: Tally) -> bool:
    """A stale log that was just copied can fit some zone by chance. Only UTC is common enough to be trusted."""
    return tally.records > tally.uncertain and not tally.offset


def _missed_window(family: list[Tally], everyone: list[Tally], settings: Settings) -> str | None:
    """Why a log without a record in the window cannot be taken for idle."""
    last = next((tally for tally in reversed(family) if tally.newest), None)
    if not (last and last.newest) or any(tally.stamped for tally in family):
        return None
    name, window = last.file.name, settings.window_of(last.file)
    if window.since and last.written < window.since:
        return None
    was_copied = any(
        other.stamped
        and other.newest
        and other.written - other.newest > _COPIED_AFTER
        and abs(other.written - last.written) < _COPIED_TOGETHER
        for other in everyone
    )
    ends_unstamped = last.records > last.uncertain
    if not (was_copied or ends_unstamped) and last.written <= (window.until or last.written):
        if abs(last.written - last.newest) <= _FLUSH:
            return None
        newest = last.newest.astimezone(settings.zone).isoformat(timespec="seconds")
        return (
            f"{name} was written to during the window, but has no record in it: its last is from {newest}. "
            "Check its clock and --tz. If it was copied later, give --until."
        )
    # The file's time does not show its zone, so a fault that another zone would move into it counts.
    if settings.zone_basis in ("--tz", "lbs.toml"):
        return None
    run = Window(window.since, window.until or last.written)
    minutes = {minute for tally in family for minute in tally.suspect_minutes}
    if (offset := offset_that_fills(run, minutes, settings.zone)) is None:
        return None
    return (
        f"{name} has no record in the window, but read as UTC{offset_text(offset)} it may have a fault there. "
        "Give --tz to say which zone it is in."
    )


def warnings_of(tallies: list[Tally], settings: Settings) -> list[str]:
    warnings = []
    for tally in tallies:
        name = tally.file.name
        if tally.undecodable:
            count = f"{name}: {tally.undecodable} byte sequences did not decode as {settings.encoding.name}."
            warnings.append(f"{count} If the log is from Chinese Windows, give --encoding gb18030.")
        if (
            tally.records
            and not (tally.span or tally.newest)
            and not is_result(name)
            and settings.window_of(tally.file)
        ):
            warnings.append(f"{name} has no time stamps, so it was read whole.")
        if tally.uncertain:
            warnings.append(
                f"{name} has records without a stamp at the edge of the window. A fault in them counts."
            )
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


def _unreadable(tally: Tally, settings: Settings) -> str | None:
    if tally.problem:
        return tally.problem
    garbled = tally.undecodable > 0.2 * tally.file.size and not tally.recognised
    if garbled or tally.binary_lines > 0.1 * tally.total_lines:
        return f"{tally.file.name} is no readable text. Unpack it, or give its --encoding."
    # The last element of an array can pass for a JSON line.
    if tally.unknown_json * 2 > tally.records and not _holds_data(tally, settings):
        is_array = tally.recognised == 1 and peek(tally.file, settings.encoding).lstrip().startswith("[\n")
        if is_array or not tally.recognised:
            return (
                f"{tally.file.name} is JSON in which no record was understood. "
                "Give one object on each line, with a time, a level or a message."
            )
    return None


def _holds_data(tally: Tally, settings: Settings) -> bool:
    """Captured output and the files that a case's criteria name may hold any JSON."""
    return tally.file.name.endswith(CAPTURED) or settings.is_named_by_criterion(tally.file)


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
    minutes = {minute for tally in tallies if tally.lacks_zone for minute in tally.minutes}
    offset = next((tally.offset for tally in tallies if tally.offset and tally.records), None)
    if offset:
        reason = f"{subject} no record in the window."
    if (offset := offset or offset_that_fills(window, minutes, settings.zone)) is not None:
        shift = offset_text(offset)
        reason += f" Read as UTC{shift}, the stamps would fill the window: give --tz {shift} if that is the log's zone."
    return Doubt("idle" if untouched and tallies[0].file.source == "backend" else "silent", reason)

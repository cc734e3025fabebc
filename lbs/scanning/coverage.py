"""Finds the coverage gaps that keep a scan without incidents from passing."""

from datetime import timedelta
from itertools import groupby

from lbs.ingest.discovery import CAPTURED
from lbs.ingest.files import peek
from lbs.results import CoverageGap, SequenceResult
from lbs.scanning.file_reader import FileStats
from lbs.scanning.plan import ScanPlan
from lbs.scanning.zones import offset_text, offset_that_fills
from lbs.times import Window
from lbs.workspace.run_folder import is_result

# A record that was stamped just before the window may reach its file just inside it.
_FLUSH = timedelta(seconds=2)
# Files that were copied together have times this close, and at least that long after their last records.
_COPIED_TOGETHER, _COPIED_AFTER = timedelta(minutes=1), timedelta(minutes=10)


def doubts_of(file_stats: list[FileStats], plan: ScanPlan) -> list[CoverageGap]:
    gaps = [CoverageGap("unreadable", reason) for stats in file_stats if (reason := _unreadable(stats, plan))]
    gaps += [CoverageGap("lost", reason) for reason in plan.losses]
    gaps += [
        CoverageGap(
            "lost",
            f"{stats.file.name} does not show whether {min(stats.undecided_dates)} has the day or the month first, "
            "and the window depends on it. Put the log's date in its file name, as in app-2026-03-14.log.",
        )
        for stats in file_stats
        if stats.undecided_dates and plan.window_of(stats.file)
    ]
    # An error in the run's result does not show that any log was written.
    file_stats = [stats for stats in file_stats if not is_result(stats.file.name)]
    backend = [stats for stats in file_stats if stats.file.source == "backend"]
    silent = backend or file_stats
    unjudged = file_stats
    if silent and not any(map(_has_records, silent)) and not plan.options.captured:
        gaps.append(_silence(silent, plan))
        unjudged = [stats for stats in file_stats if stats.file.source != "backend"] if backend else []
    for _, family in groupby(unjudged, lambda stats: stats.file.family):
        if reason := _missed_window(list(family), file_stats, plan):
            gaps.append(CoverageGap("lost", reason))
    return gaps


def _has_records(stats: FileStats) -> bool:
    """A stale log that was just copied can fit some zone by chance. Only UTC is common enough to be trusted."""
    return stats.records > stats.uncertain and not stats.offset


def _missed_window(family: list[FileStats], all_stats: list[FileStats], plan: ScanPlan) -> str | None:
    """Explains why a log without a record in the window cannot be taken for idle."""
    last = next((stats for stats in reversed(family) if stats.newest), None)
    if not (last and last.newest) or any(stats.stamped for stats in family):
        return None
    name, window = last.file.name, plan.window_of(last.file)
    if window.since and last.written < window.since:
        return None
    was_copied = any(
        other.stamped
        and other.newest
        and other.written - other.newest > _COPIED_AFTER
        and abs(other.written - last.written) < _COPIED_TOGETHER
        for other in all_stats
    )
    ends_unstamped = last.records > last.uncertain
    if not (was_copied or ends_unstamped) and last.written <= (window.until or last.written):
        if abs(last.written - last.newest) <= _FLUSH:
            return None
        newest = last.newest.astimezone(plan.zone).isoformat(timespec="seconds")
        return (
            f"{name} was written to during the window, but has no record in it: its last is from {newest}. "
            "Check its clock and --tz. If it was copied later, give --until."
        )
    # The file's time does not show its zone, so a fault that another zone would move into it counts.
    if plan.zone_basis in ("--tz", "lbs.toml"):
        return None
    run = Window(window.since, window.until or last.written)
    minutes = {minute for stats in family for minute in stats.suspect_minutes}
    if (offset := offset_that_fills(run, minutes, plan.zone)) is None:
        return None
    return (
        f"{name} has no record in the window, but read as UTC{offset_text(offset)} it may have a fault there. "
        "Give --tz to say which zone it is in."
    )


def warnings_of(file_stats: list[FileStats], plan: ScanPlan) -> list[str]:
    warnings = []
    for stats in file_stats:
        name = stats.file.name
        if stats.undecodable:
            count = f"{name}: {stats.undecodable} byte sequences did not decode as {plan.encoding.name}."
            warnings.append(f"{count} If the log is from Chinese Windows, give --encoding gb18030.")
        if (
            stats.records
            and not (stats.span or stats.newest)
            and not is_result(name)
            and plan.window_of(stats.file)
        ):
            warnings.append(f"{name} has no time stamps, so it was read whole.")
        if stats.uncertain:
            warnings.append(
                f"{name} has records without a stamp at the edge of the window. A fault in them counts."
            )
        # Captured output begins with a line of our own.
        if (
            stats.records > name.endswith(CAPTURED)
            and not stats.recognised
            and stats.file.source in ("backend", "network")
        ):
            warnings.append(
                f"{name} is in no known format. Its text was searched, but its levels are unknown."
            )
    return warnings


def idle_rules(results: list[SequenceResult], plan: ScanPlan) -> list[str]:
    """A project's rule that selects nothing may be mistaken. One that the case asked for is a gap already."""
    policy = plan.policy
    own = {rule.id for rule in policy.sequences if rule.origin}.difference(policy.asked_sequences)
    idle = [each.id for each in results if each.status == "idle" and each.id in own]
    return [f"These sequence rules met no record, and prove nothing: {', '.join(idle)}."] if idle else []


def _unreadable(stats: FileStats, plan: ScanPlan) -> str | None:
    if stats.problem:
        return stats.problem
    garbled = stats.undecodable > 0.2 * stats.file.size and not stats.recognised
    if garbled or stats.binary_lines > 0.1 * stats.total_lines:
        return f"{stats.file.name} is no readable text. Unpack it, or give its --encoding."
    # The last element of an array can pass for a JSON line.
    if stats.unknown_json * 2 > stats.records and not _holds_data(stats, plan):
        is_array = stats.recognised == 1 and peek(stats.file, plan.encoding).lstrip().startswith("[\n")
        if is_array or not stats.recognised:
            return (
                f"{stats.file.name} is JSON in which no record was understood. "
                "Give one object on each line, with a time, a level or a message."
            )
    return None


def _holds_data(stats: FileStats, plan: ScanPlan) -> bool:
    """Captured output and the files that a case's criteria name may hold any JSON."""
    return stats.file.name.endswith(CAPTURED) or plan.options.is_named_by_criterion(stats.file.name)


def _silence(file_stats: list[FileStats], plan: ScanPlan) -> CoverageGap:
    subject = "The backend log has" if file_stats[0].file.source == "backend" else "The logs have"
    window = plan.window
    reason = f"{subject} no record{' in the window' if window else ''}."
    if newest := max((stats.newest for stats in file_stats if stats.newest), default=None):
        reason += f" The last one is from {newest.astimezone(plan.zone).isoformat(timespec='seconds')}."
    # A file's own time does not depend on any zone, so it proves what the stamps cannot.
    untouched = all(
        (stats.file.remembered and stats.file.start >= stats.file.size)
        or (window.since is not None and stats.file.modified < window.since.timestamp())
        for stats in file_stats
    )
    minutes = {minute for stats in file_stats if stats.lacks_zone for minute in stats.minutes}
    offset = next((stats.offset for stats in file_stats if stats.offset and stats.records), None)
    if offset:
        reason = f"{subject} no record in the window."
    if (offset := offset or offset_that_fills(window, minutes, plan.zone)) is not None:
        shift = offset_text(offset)
        reason += f" Read as UTC{shift}, the stamps would fill the window: give --tz {shift} if that is the log's zone."
    return CoverageGap("idle" if untouched and file_stats[0].file.source == "backend" else "silent", reason)

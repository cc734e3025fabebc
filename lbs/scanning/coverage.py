"""Finds the coverage gaps that keep a scan without incidents from passing."""

from datetime import timedelta
from itertools import groupby

from lbs.ingest.discovery import CAPTURED
from lbs.ingest.files import LogFile, peek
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
            f"{_label(stats.file, plan)} does not show whether {min(stats.undecided_dates)} has the day or "
            "the month first, and the window depends on it. "
            "Put the log's date in its file name, as in app-2026-03-14.log.",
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


def _label(file: LogFile, plan: ScanPlan) -> str:
    service = plan.naming.service_of(file.name)
    return f"{file.name} (service {service})" if service else file.name


def _zone_setting(file: LogFile, plan: ScanPlan) -> str | None:
    """Returns where a log's own zone is set, or could be. --tz would move the other logs too."""
    if own := plan.naming.zone_of(file):
        return f"`tz` of {own.basis}"
    service = plan.naming.service_of(file.name)
    return f"`tz` of [logs.{service}] in lbs.toml" if service else None


def _has_records(stats: FileStats) -> bool:
    """A stale log that was just copied can fit some zone by chance. Only UTC is common enough to be trusted."""
    return stats.records > stats.uncertain and not stats.offset


def _missed_window(family: list[FileStats], all_stats: list[FileStats], plan: ScanPlan) -> str | None:
    """Explains why a log without a record in the window cannot be taken for idle."""
    last = next((stats for stats in reversed(family) if stats.newest), None)
    if not (last and last.newest) or any(stats.stamped for stats in family):
        return None
    name, window = _label(last.file, plan), plan.window_of(last.file)
    zone, setting = plan.zone_of(last.file), _zone_setting(last.file, plan) or "--tz"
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
            f"Check its clock and {setting}. If it was copied later, give --until."
        )
    # The file's time does not show its zone, so a fault that another zone would move into it counts.
    if plan.zone_basis in ("--tz", "lbs.toml") or plan.naming.zone_of(last.file):
        return None
    run = Window(window.since, window.until or last.written)
    minutes = {minute for stats in family for minute in stats.suspect_minutes}
    if (offset := offset_that_fills(run, minutes, zone)) is None:
        return None
    return (
        f"{name} has no record in the window, but read as UTC{offset_text(offset)} it may have a fault there. "
        f"Give {setting} to say which zone it is in."
    )


def warnings_of(file_stats: list[FileStats], plan: ScanPlan) -> list[str]:
    warnings = []
    for stats in file_stats:
        path, name = stats.file.name, _label(stats.file, plan)
        if stats.undecodable:
            count = f"{name}: {stats.undecodable} byte sequences did not decode as {plan.encoding.name}."
            warnings.append(f"{count} If the log is from Chinese Windows, give --encoding gb18030.")
        if (
            stats.records
            and not (stats.span or stats.newest)
            and not is_result(path)
            and plan.window_of(stats.file)
        ):
            warnings.append(f"{name} has no time stamps, so it was read whole.")
        if stats.uncertain:
            warnings.append(
                f"{name} has records without a stamp at the edge of the window. A fault in them counts."
            )
        # Captured output begins with a line of our own.
        if (
            stats.records > path.endswith(CAPTURED)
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
        return stats.problem.replace(stats.file.name, _label(stats.file, plan), 1)
    garbled = stats.undecodable > 0.2 * stats.file.size and not stats.recognised
    if garbled or stats.binary_lines > 0.1 * stats.total_lines:
        return f"{_label(stats.file, plan)} is no readable text. Unpack it, or give its --encoding."
    # The last element of an array can pass for a JSON line.
    if stats.unknown_json * 2 > stats.records and not _holds_data(stats, plan):
        is_array = stats.recognised == 1 and peek(stats.file, plan.encoding).lstrip().startswith("[\n")
        if is_array or not stats.recognised:
            return (
                f"{_label(stats.file, plan)} is JSON in which no record was understood. "
                "Give one object on each line, with a time, a level or a message."
            )
    return None


def _holds_data(stats: FileStats, plan: ScanPlan) -> bool:
    """Captured output and the files that a case's criteria name may hold any JSON."""
    return stats.file.name.endswith(CAPTURED) or plan.options.is_named_by_criterion(stats.file.name)


def _silence(file_stats: list[FileStats], plan: ScanPlan) -> CoverageGap:
    subject, window = _subject([stats.file for stats in file_stats], plan), plan.window
    reason = f"{subject} no record{' in the window' if window else ''}."
    if newest := max((stats.newest for stats in file_stats if stats.newest), default=None):
        reason += f" The last one is from {newest.astimezone(plan.zone).isoformat(timespec='seconds')}."
    # A file's own time does not depend on any zone, so it proves what the stamps cannot.
    untouched = all(
        (stats.file.remembered and stats.file.start >= stats.file.size)
        or (window.since is not None and stats.file.modified < window.since.timestamp())
        for stats in file_stats
    )
    shifted = [stats for stats in file_stats if stats.offset and stats.records]
    if shifted:
        reason = f"{subject} no record in the window."
    reason += _zone_advice(shifted or file_stats, plan)
    return CoverageGap("idle" if untouched and file_stats[0].file.source == "backend" else "silent", reason)


def _subject(files: list[LogFile], plan: ScanPlan) -> str:
    services = [plan.naming.service_of(file.name) for file in files]
    named = sorted(set(filter(None, services)))
    if len(named) == 1 and all(services):
        return f"The log of the service {named[0]} has"
    if named:
        return f"The logs of {', '.join(named)}{'' if all(services) else ' and the rest of the backend'} have"
    return "The backend log has" if files[0].source == "backend" else "The logs have"


def _zone_advice(file_stats: list[FileStats], plan: ScanPlan) -> str:
    """Names a zone in which silent logs would have records. Those that share a setting are tried together."""
    by_setting: dict[str | None, list[FileStats]] = {}
    for stats in file_stats:
        by_setting.setdefault(_zone_setting(stats.file, plan), []).append(stats)
    for setting, logs in by_setting.items():
        minutes = {minute for stats in logs if stats.lacks_zone for minute in stats.minutes}
        found = logs[0].offset if logs[0].records else None
        offset = found or offset_that_fills(plan.window, minutes, plan.zone_of(logs[0].file))
        if offset is not None:
            shift = offset_text(offset)
            step = f'set {setting} to "{shift}"' if setting else f"give --tz {shift}"
            return f" Read as UTC{shift}, the stamps would fill the window: {step} if that is the log's zone."
    return ""

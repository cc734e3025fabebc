"""The schemas of the tables in which the stages meet.

lines -> raw records -> enriched records -> hits and their matches -> links -> events

A table has exactly the declared columns, in any order.
"""

import polars as pl

TIME = pl.Datetime("us", "UTC")
PRECISION = pl.Enum(["minute", "second", "fraction"])

# From ingest to normalize.
LINES = pl.Schema(
    {
        "line": pl.Int64(),  # The line's number in its file, from 1.
        "text": pl.String(),  # The line without its line end.
    }
)

# The same, after the lines that make up one entry of the log were joined.
WHOLE_LINES = pl.Schema({**LINES, "last_line": pl.Int64()})

# The public table, which `lbs log export` writes and `read_logs` returns. It is redacted.
RECORDS_VERSION = 3
RECORDS = pl.Schema(
    {
        "source": pl.String(),  # backend, frontend, console or network.
        "path": pl.String(),  # The file's name, as reports show it.
        "line": pl.Int64(),  # The record's first line.
        "end_line": pl.Int64(),  # Its last line that is not blank.
        "timestamp": TIME,
        "timestamp_inferred": pl.Boolean(),  # The time is that of an earlier record.
        "level": pl.String(),  # debug, info, warning, error or critical.
        "service": pl.String(),  # The name in a container's or process manager's line prefix.
        "logger": pl.String(),
        "message": pl.String(),  # All lines of the record, without its header.
        "template": pl.String(),  # The message's first line, with its variable parts as <*>.
        "exception_type": pl.String(),  # The last exception that was raised.
        "exception_message": pl.String(),
        "root_cause": pl.String(),  # The first exception of the chain, with its message.
        "http_method": pl.String(),
        "http_status": pl.Int64(),
        "url": pl.String(),
        "request_id": pl.String(),
        "trace_id": pl.String(),
        "fields": pl.String(),  # A structured record's other keys, as a JSON object.
        "secret_kinds": pl.List(pl.String),  # The kinds of secret that were redacted as leaks.
    }
)


def _columns(schema: pl.Schema, *names: str) -> dict[str, pl.DataType]:
    return {name: schema[name] for name in names}


# Every record, folded and dated. It is not redacted, so nothing of it may be shown or stored.
# `service` is "" where there is none.
RAW_RECORDS = pl.Schema(
    {
        **_columns(RECORDS, "source", "path", "line", "end_line", "timestamp", "timestamp_inferred"),
        **_columns(RECORDS, "level", "service", "logger", "message", "fields"),
        "text": pl.String(),  # The header and the message.
        "header": pl.String(),
        "format": pl.String(),  # The id of the header's format. Null without a header.
        "position": pl.Int64(),  # The record's number among those of its file and service, from 0.
        "stamped": pl.Boolean(),  # It has a time of its own.
        "precision": PRECISION,  # The smallest unit that its stamp gives.
        "uncertain": pl.Boolean(),  # It may lie on either side of the window's edge.
        "follows_single": pl.Boolean(),  # The record before it is from the same logger, and was printed once.
        "stands_for": pl.Int64(),  # How many routine records of its minute, level and service were left out.
        "is_cleared": pl.Boolean(),  # Its first line is known to match no rule and to hold no secret.
    }
)
# What a parsed line has where none were left out. `skipped_before` counts those since its service's last line.
NOTHING_SKIPPED = {
    "stands_for": pl.lit(0, pl.Int64),
    "is_cleared": pl.lit(False),
    "skipped_before": pl.lit(0, pl.Int64),
}

# What `Sequences.breaches` adds to raw records.
BREACHES = pl.Schema(
    {
        "sequence": pl.String(),  # The id of the sequence rule.
        "breach": pl.UInt32(),  # A number that the record shares with its proof.
        "unresolved": pl.Boolean(),  # The rule is undecided, not broken.
    }
)

# From normalize to classify: redacted records with their exceptions and requests.
ENRICHED_RECORDS = pl.Schema(
    {
        **RAW_RECORDS,
        **{name: kind for name, kind in RECORDS.items() if name != "template"},
        "task_id": pl.String(),  # The id of the queued task or job that the record is about.
        "may_leak": pl.Boolean(),  # A quick search found something that could be a secret.
        "chat": pl.Boolean(),  # It quotes a user or a model.
        "has_traceback": pl.Boolean(),  # It holds a Python traceback.
        "script_stack": pl.Boolean(),  # It holds a JavaScript error with its stack.
        "message_text": pl.String(),  # The message without frames and source lines.
        "frames": pl.String(),  # The lines that name a frame, outermost first.
        "stack": pl.String(),  # The frames of the last exception that was raised.
        "branches": pl.String(),  # The separate faults in a chain or group of exceptions.
    }
)
# In `branches`, BRANCH_END divides the faults, and HANDLED starts an exception that was being handled.
BRANCH_END, HANDLED = "\x1e", "\x1f"

# What matched in the hits. Hits with the same matches share one set of rows.
MATCHES = pl.Schema(
    {
        "match_set": pl.UInt32(),
        "type": pl.String(),  # A value of `classify.matches.MatchType`.
        "id": pl.String(),  # The id of the rule, entry or check, or "".
        "number": pl.Int64(),  # The index of the pattern or declaration in its list, or -1.
    }
)

# The records in which something matched. Long texts are cut or hashed, because all hits stay in memory.
HITS = pl.Schema(
    {
        **_columns(RECORDS, "source", "path", "service", "line", "end_line", "timestamp", "logger"),
        **_columns(
            RECORDS, "exception_type", "exception_message", "root_cause", "http_method", "http_status"
        ),
        **_columns(
            ENRICHED_RECORDS, "position", "stamped", "follows_single", "format", "has_traceback", "stack"
        ),
        "match_set": pl.UInt32(),  # Its rows in MATCHES.
        "key": pl.String(),  # What the hit is about, by the group `key` of a rule's pattern.
        "breach": pl.UInt32(),  # As in BREACHES. Null unless a sequence rule found the hit.
        "route": pl.String(),  # The path of `url`.
        **_columns(ENRICHED_RECORDS, "request_id", "trace_id", "task_id"),
        "text": pl.String(),  # The record with its fields. Null unless the hit could become a sample.
        "excerpt": pl.String(),  # The start of the record's first line.
        "message_head": pl.String(),  # The start of `message_text`.
        "first_line": pl.String(),  # The start of the first line of `message_text`.
        "masked_line": pl.String(),  # `first_line` with its ids and numbers masked.
        "text_hash": pl.UInt64(),  # Of the whole record.
        "content_hash": pl.UInt64(),  # Of a traceback's exception, or else of the first line and the fields.
        "header": pl.String(),
        "header_hash": pl.UInt64(),
        "layout_hash": pl.UInt64(),  # Of the format, and the header without its numbers.
        "trace": pl.Int64(),  # A number that hits with the same frames share.
        "signature": pl.String(),  # The files and functions of the application's frames.
        "location": pl.String(),  # The application's innermost frame.
        "own_stack": pl.String(),  # `stack` without the libraries' frames before the application's last.
        "is_caught": pl.Boolean(),  # The traceback starts in the application, which caught the exception itself.
        "statement": pl.String(),  # The source line of that frame.
        "leaks": pl.String(),  # The kinds of its secrets, as a title lists them.
        "leak_texts": pl.List(pl.String),  # The text around each of its secrets.
    }
)

# What grading adds to a hit.
GRADES = pl.Schema(
    {
        "rank": pl.Int8(),  # A value of `classify.severity.Rank`. Lower is worse.
        "kind": pl.String(),  # The kind of fault, such as python_traceback.
        "rule_id": pl.String(),  # The rule, troubleshooting entry, pattern or check that names the fault.
        "background": pl.Boolean(),  # The fault is outside any request.
        "retries": pl.Boolean(),  # Its rule says that repeated hits are tries at one thing.
    }
)

# Why hits were joined. At first each hit is an event, and each link moves one event into another.
LINKS = pl.Schema(
    {
        "event": pl.Int64(),
        "lead": pl.Int64(),  # The event that it joined.
        "reason": pl.String(),  # The name of a linker in `classify.correlate`, or "proof" for a breach's proof.
    }
)
NO_LINKS = LINKS.to_frame().drop("reason")

# One row for each time that something went wrong.
EVENTS = pl.Schema(
    {
        "event": pl.Int64(),
        "rank": pl.Int8(),  # The lowest among its hits.
        "kind": pl.String(),  # This and the next two are those of the hit that leads it.
        "timestamp": TIME,
        "logger": pl.String(),
        "sides": pl.Int8(),  # The number of sources that logged it.
        "has_text": pl.Boolean(),  # The leading hit has its `text`.
        "has_traceback": pl.Boolean(),  # The leading hit has one.
        "fingerprint": pl.String(),
        "aliases": pl.List(pl.String),  # Other fingerprints that name it; see `classify.aliases`.
        "includes": pl.List(pl.String),  # The fingerprints of its other parts; see `classify.parts`.
        "unreached": pl.String(),  # The dependency that it could not reach, if any.
        "outage": pl.String(),  # The fingerprint of that dependency's outage.
        "suspects": pl.String(),  # Its rows in SUSPECTS. Null if no test can have caused it.
        "excused_by": pl.String(),  # The `match` of the declaration that excuses it.
        "severity": pl.String(),  # As in the report. Null if it changes no status.
    }
)

# The tests that may have caused an event.
SUSPECTS = pl.Schema(
    {
        "suspects": pl.String(),  # A name that the events with these suspects share.
        "test": pl.Int64(),  # Its place in the runner's results.
        "certain": pl.Boolean(),
        "may_declare": pl.Boolean(),  # False for a test that had ended while another was running.
    }
)

# The hits at the end of a scan. The first hit of each event leads it, and `service` is "" where there is none.
JUDGED_HITS = pl.Schema(
    {
        **HITS,
        **GRADES,
        **_columns(EVENTS, "event", "fingerprint", "excused_by", "severity"),
        "service_name": pl.String(),  # The name that reports give to the service that wrote it.
        "file": pl.Int64(),  # A number for `path`.
        "moment": pl.Int64(),  # The best known time, in microseconds since 1970.
        "hit": pl.Int64(),  # The number of the event that it was before any link.
        "whole": pl.Int64(),  # Its event by all links. It differs from `event` where a part of that is excused.
        "before_success": pl.Boolean(),  # The next record of its service is a request that went well.
        "next_stamp": TIME,  # If it has no stamp, the next one of its service.
        "earliest": pl.Int64(),  # It was logged between this moment and the next. Null is no bound.
        "latest": pl.Int64(),
        "is_cause": pl.Boolean(),  # Another service's failure quotes it.
        "is_remote_failure": pl.Boolean(),  # It is an exception about another service's failed answer.
        "is_reaction": pl.Boolean(),  # It is a page's own error about a request that failed.
        "group": pl.UInt32(),  # The number of its incident. Null if the report leaves that out.
    }
)

# How often each template came, and each word that a template hides.
TEMPLATES = pl.Schema(
    {
        "test": pl.Int64(),  # Its place among the run's tests. Null stands for the whole run.
        "template": pl.String(),
        "slot": pl.String(),  # The name or the place of a variable part. Null in the row of the template itself.
        "value": pl.String(),  # What stood there, with its numbers as <*>. MANY_VALUES if there were too many.
        "count": pl.Int64(),
        # The first record.
        **_columns(RECORDS, "source", "service", "level", "path", "line"),
        "text": pl.String(),
    }
)
MANY_VALUES = "<many>"

# The keys of a structured record that become columns. The first that is there is taken.
FIELD_NAMES = {
    "stamp": (
        *("timestamp", "@timestamp", "time", "ts", "asctime", "datetime", "created", "@t", "Timestamp"),
        *("time_iso8601", "time_local", "msec", "start_time", "StartUTC", "timeMillis"),
    ),
    "level": (
        *(
            "level",
            "levelname",
            "severity",
            "log.level",
            "log_level",
            "lvl",
            "severity_text",
            "@l",
            "loglevel",
        ),
        *("LogLevel", "Level", "level_name", "Severity", "SeverityText", "severityText", "levelno"),
    ),
    "logger": ("logger", "logger_name", "name", "log.logger"),
    "message": ("message", "msg", "event", "text", "@m", "Message", "@message"),
}
QUIET_LEVELS = ["debug", "info"]
ERROR_LEVELS = ["error", "critical"]

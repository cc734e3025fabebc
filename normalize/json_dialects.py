"""Rewrites the JSON records of particular libraries and platforms with the usual keys."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from lbs.lenient_json import as_object

_SYSLOG_LEVELS = ("critical", "critical", "critical", "error", "warning", "info", "info", "debug")
_SYSLOG = {str(number): level for number, level in enumerate(_SYSLOG_LEVELS)}
# A record with none of these keys is in no dialect.
TELLING_KEYS = frozenset(
    ("record", "log", "short_message", "errorType", "@mt", "@x", "severity_text", "SeverityText")
)

Object = dict[str, Any]


def with_usual_keys(fields: Object) -> Object:
    if isinstance(fields.get("message"), dict) and "errorType" in fields["message"]:
        fields = fields.pop("message") | fields
    if TELLING_KEYS.isdisjoint(fields):
        return fields
    if isinstance(fields.get("record"), dict) and "text" in fields:
        return _from_loguru(fields)
    if "record" in fields and str(fields.get("type")).startswith("platform."):
        return _from_lambda_platform(fields)
    if "short_message" in fields:
        return _from_gelf(fields)
    if isinstance(fields.get("log"), dict):  # ECS allows both `log.level` and `log: {level}`.
        return {f"log.{key}": value for key, value in fields.pop("log").items()} | fields
    if "errorType" in fields and "errorMessage" in fields:  # Lambda's answer for a failed call has no level.
        return fields if "level" in fields or "log_level" in fields else fields | {"levelno": 40}
    if "severity_text" in fields or "SeverityText" in fields:  # OpenTelemetry's console exporters
        body = fields.pop("body", None) or fields.pop("Body", None)
        attributes = as_object(fields.pop("attributes", None) or fields.pop("Attributes", None))
        return attributes | ({"message": body} if body else {}) | fields
    if "@t" in fields:  # Serilog leaves out the level Information.
        return {"@l": "info", "@m": fields.pop("@mt", None), "exception": fields.pop("@x", None)} | fields
    return fields


def iso_stamp(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, str) and ":" in value:
        return value
    with suppress(ValueError, TypeError, OverflowError, OSError):
        seconds = float(value)
        while 1e11 < seconds < 1e20:  # milliseconds, microseconds or nanoseconds
            seconds /= 1000
        if 1e9 < seconds < 1e10:  # 20260301100000 is a date
            return datetime.fromtimestamp(seconds, UTC).isoformat()
    return str(value)


def syslog_level(number: Any) -> str | None:
    return _SYSLOG.get(str(number))


def level_name(value: Any, stamp: Any, fields: Object) -> str | None:
    """Names a level that was logged as a number. The record's other keys tell whose numbers they are."""
    if not (
        isinstance(value, int | float) or (isinstance(value, str) and value.isascii() and value.isdecimal())
    ):
        return None if value is None else str(value)
    for key in ("level_name", "levelname"):
        if isinstance(fields.get(key), str):
            return str(fields[key])
    if value and (level := syslog_level(value)):
        return level
    # Python's warning is 30 and its error 40. Pino and bunyan count ten higher.
    from_node = "hostname" in fields or "v" in fields or (isinstance(stamp, int) and 1e12 < stamp < 1e13)
    number = float(str(value)) - 10 * from_node if not isinstance(value, bool) else 0
    if number >= 100:  # Monolog and Google Cloud
        number /= 10
    return "error" if number >= 40 else "warning" if number >= 30 else "info"


def _from_loguru(fields: Object) -> Object:
    record = fields["record"]
    return {
        "time": as_object(record.get("time")).get("repr"),
        "level": as_object(record.get("level")).get("name"),
        "logger": record.get("name"),
        "message": record.get("message"),
        "exception": record.get("exception") and str(fields["text"]).partition("\n")[2],
        "extra": record["extra"] if isinstance(record.get("extra"), dict) else None,
    }


def _from_lambda_platform(fields: Object) -> Object:
    kind, record = fields["type"], as_object(fields["record"])
    status = record.get("status", "failure" if kind == "platform.fault" else "success")
    level, message = "info", kind
    if status != "success":
        # Two records report the end of one call. With the same words, they are one incident.
        level, message = "error", f"The Lambda function ended with status {status}"
    elif kind == "platform.logsDropped":
        level = "warning"
    details = record or {"record": fields["record"]}
    return details | {"time": fields.get("time"), "level": level, "message": message}


def _from_gelf(fields: Object) -> Object:
    short, full = str(fields.pop("short_message")), str(fields.pop("full_message", None) or "")
    message = full if full.startswith(short) else f"{short}\n{full}".rstrip()
    level = fields.pop("level", None)
    rest = {key.removeprefix("_"): value for key, value in fields.items()}
    return rest | {"message": message, "level": syslog_level(level) or level}

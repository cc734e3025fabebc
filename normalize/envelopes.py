"""Takes a program's output out of the JSON in which a runtime, a journal or a collector has wrapped it."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
import polars as pl

from lbs.frames import update_where
from lbs.lenient_json import as_object, loads, objects_in, repaired
from lbs.normalize.json_dialects import iso_stamp, syslog_level
from lbs.normalize.structured import is_record

# The `format` of a line that has no header but the level of its envelope.
ENVELOPE = "envelope"
COLUMNS = ("outer_level", "outer_fields")
_DOCKER_LINE = r'^\{"log":".*"stream":"std(?:out|err)".*"time":"[^"]*"\}$'
_LISTS = ("events", "logEvents", "entries", "logs", "records", "Records")
# A quick test. Only the lines that pass it are decoded.
_KEYS = r'"(?:__REALTIME_TIMESTAMP|resource_?[lL]ogs|textPayload|jsonPayload|ingestionTime|logEvents|_container_id|_harEntry|stream" ?: ?"std(?:out|err)|type" ?: ?"(?:function|extension))"|\}\{"'
_LIST_FIRST = rf'^\{{\s*"(?:{"|".join(_LISTS)})" ?: ?\[\s*\{{'
_JOURNAL_OWN = ("_", "MESSAGE", "PRIORITY", "SYSLOG_", "CODE_", "CONTAINER_", "IMAGE_NAME", "TID")
_OTLP_LEVELS = ("debug", "debug", "info", "warning", "error", "critical")
_text = pl.col("text")

Object = dict[str, Any]


class _Entry(NamedTuple):
    text: str
    service: Any = None
    stamp: Any = None
    # It counts only if the text has no level of its own.
    level: Any = None
    fields: Object | None = None


def unwrapped(lines: pl.DataFrame) -> pl.DataFrame:
    """Returns the same frame if no line is an envelope. The lines of one envelope all keep its number."""
    if not lines["text"].str.starts_with("{").any():
        return lines
    lines = update_where(lines, _text.str.contains(_DOCKER_LINE), _from_docker)
    places = (lines["text"].str.contains(_KEYS) | lines["text"].str.contains(_LIST_FIRST)).arg_true()
    rows = [
        (place, *row)
        for place, text in zip(places, lines["text"][places], strict=True)
        for row in _rows(text)
    ]
    if not rows:
        return lines
    names = ("text", "name", "stamp", *COLUMNS)
    new = pl.DataFrame(rows, {"place": pl.UInt32(), **dict.fromkeys(names, pl.String())}, orient="row")
    lines = lines.with_row_index("place")
    opened = lines[new["place"]].with_columns(
        new["text"],
        *(pl.coalesce(new[name], name) for name in COLUMNS),
        service=pl.concat_str("service", new["name"], separator=" ", ignore_nulls=True).str.strip_chars(),
        prefix_stamp=pl.coalesce(new["stamp"], "prefix_stamp"),
    )
    others = lines.filter(~pl.col("place").is_in(new["place"].implode()))
    return pl.concat([others, opened]).sort("place", maintain_order=True).drop("place")


def with_outer_values(lines: pl.DataFrame) -> pl.DataFrame:
    """Gives a line the level and the fields of its envelope, unless it has its own."""
    if all(lines[name].null_count() == lines.height for name in COLUMNS):
        return lines.drop(COLUMNS)
    lacks_level = pl.col("level").is_null() & pl.col("outer_level").is_not_null()
    return lines.with_columns(
        format=pl.when(lacks_level).then(pl.lit(ENVELOPE)).otherwise("format"),
        header=pl.when(lacks_level).then(pl.col("header").fill_null("")).otherwise("header"),
        level=pl.coalesce("level", "outer_level"),
        fields=pl.coalesce("fields", "outer_fields"),
    ).drop(COLUMNS)


def is_envelope(value: Object) -> bool:
    return _reader(value) is not None


def _from_docker(rows: pl.DataFrame) -> pl.DataFrame:
    """Docker's own spelling is so common that it is read without Python."""
    return rows.with_columns(
        text=pl.coalesce(_text.str.json_path_match("$.log").str.strip_chars_end("\r\n"), _text.str.slice(1)),
        service=pl.col("service") + _text.str.extract(r'"stream":"(std\w+)"[^{]*(?:\{.*)?$').fill_null(""),
        prefix_stamp=_text.str.extract(r'"time":"([^"]*)"\}$'),
    )


def _rows(text: str) -> list[tuple[str | None, ...]]:
    rows: list[tuple[str | None, ...]] = []
    with suppress(ValueError, RecursionError):
        value = _decoded(text)
        if not (read := _reader(value)):
            return []
        for entry in read(value):
            first, *rest = entry.text.rstrip("\r\n").split("\n")
            origin = (_string(entry.service), iso_stamp(entry.stamp))
            rows.append((first, *origin, _string(entry.level), _json(entry.fields) if entry.fields else None))
            rows += ((line, *origin, None, None) for line in rest)
        return rows or [("", None, None, None, None)]
    return []


def _decoded(text: str) -> Object:
    """Objects that were written without a newline between them come back as one list of records."""
    with suppress(ValueError):
        return as_object(loads(text))
    text, decoder, end, values = repaired(text).rstrip(), json.JSONDecoder(strict=False), 0, []
    while end < len(text):
        value, end = decoder.raw_decode(text, end)
        values.append(value)
    return {"records": values}


def _reader(value: Object) -> Callable[[Object], Iterator[_Entry]] | None:
    if "__REALTIME_TIMESTAMP" in value:
        return _journal
    if isinstance(value.get("_harEntry"), str):
        return _har_entry
    if "resourceLogs" in value or "resource_logs" in value:
        return _otlp
    if isinstance(value.get("textPayload"), str) or isinstance(value.get("jsonPayload"), dict):
        return _google_cloud
    if isinstance(value.get("log"), str) and value.get("stream") in ("stdout", "stderr"):
        return _container
    if isinstance(value.get("message"), str) and "ingestionTime" in value:
        return _cloudwatch
    if "_container_id" in value and isinstance(value.get("short_message"), str):
        return _docker_gelf
    if value.get("type") in ("function", "extension") and value.keys() == {"time", "type", "record"}:
        return _lambda_telemetry
    if not is_record(value) and any(is_envelope(each) or is_record(each) for each in _listed(value)):
        return _list
    return None


def _listed(value: Object) -> list[Object]:
    return [each for key in _LISTS for each in objects_in(value.get(key))]


def _list(value: Object) -> Iterator[_Entry]:
    for each in _listed(value):
        read = _cloudwatch if "logEvents" in value else _reader(each)
        yield from read(each) if read else [_Entry(_json(each))]


def _container(value: Object) -> Iterator[_Entry]:
    name = value.get("container_name") or as_object(value.get("kubernetes")).get("pod_name") or ""
    stamp = value.get("time") or value.get("@timestamp") or value.get("date")
    yield _Entry(value["log"], f"{name} {value['stream']}", stamp)


def _har_entry(value: Object) -> Iterator[_Entry]:
    """`ingest/har.py` wraps an entry that has ids."""
    yield _Entry(value["_harEntry"], fields=as_object(value.get("fields")))


def _cloudwatch(value: Object) -> Iterator[_Entry]:
    yield _Entry(str(value.get("message", "")), value.get("logStreamName"), value.get("timestamp"))


def _docker_gelf(value: Object) -> Iterator[_Entry]:
    """Its level only tells stdout from stderr."""
    stream = "stderr" if value.get("level") == 3 else "stdout"
    yield _Entry(
        value["short_message"], f"{value.get('_container_name', '')} {stream}", value.get("timestamp")
    )


def _lambda_telemetry(value: Object) -> Iterator[_Entry]:
    yield _Entry(_as_text(value["record"]), None, value["time"])


def _journal(value: Object) -> Iterator[_Entry]:
    name = value.get("CONTAINER_NAME") or value.get("SYSLOG_IDENTIFIER") or value.get("_SYSTEMD_UNIT")
    name, process = name or value.get("_COMM"), value.get("_PID") or value.get("SYSLOG_PID")
    level = syslog_level(value.get("PRIORITY"))
    # The journal calls all of a service's output `info`, unless a line starts with a priority such as <3>.
    # Docker calls all of stderr `error`.
    if "CONTAINER_ID" in value or (level == "info" and value.get("_TRANSPORT", "stdout") == "stdout"):
        level = None
    yield _Entry(
        _journal_text(value.get("MESSAGE")),
        f"{name}[{process}]" if name and process else name,
        value["__REALTIME_TIMESTAMP"],
        level,
        {key: _journal_text(each) for key, each in value.items() if not key.startswith(_JOURNAL_OWN)},
    )


def _journal_text(value: Any) -> str:
    """A field with a control character is a list of bytes. One that was given twice is a list of values."""
    if not isinstance(value, list):
        return "" if value is None else str(value)
    if all(isinstance(each, int) for each in value):
        return bytes(value).decode(errors="replace")
    return "\n".join(map(_journal_text, value))


def _google_cloud(value: Object) -> Iterator[_Entry]:
    labels = as_object(as_object(value.get("resource")).get("labels"))
    name = labels.get("service_name") or labels.get("container_name") or labels.get("function_name")
    level = None if value.get("severity") == "DEFAULT" else value.get("severity")
    fields: Object = {key: value[key] for key in ("httpRequest", "trace") if key in value}
    if isinstance(text := value.get("textPayload"), str):
        # All of stdout is called INFO and all of stderr ERROR, which says nothing about a line.
        is_default = (str(value.get("logName"))[-6:], level) in (("stdout", "INFO"), ("stderr", "ERROR"))
        yield _Entry(text, name, value.get("timestamp"), None if is_default else level, fields)
    else:
        record = {"timestamp": value.get("timestamp"), "severity": level, **fields, **value["jsonPayload"]}
        yield _Entry(_json(_without_nulls(record)), name, value.get("timestamp"))


def _otlp(value: Object) -> Iterator[_Entry]:
    for resource in objects_in(_either(value, "resourceLogs", "resource_logs")):
        name = _attributes(as_object(resource.get("resource")).get("attributes")).get("service.name")
        for scope in objects_in(_either(resource, "scopeLogs", "scope_logs", "instrumentationLibraryLogs")):
            for record in objects_in(_either(scope, "logRecords", "log_records")):
                yield _otlp_record(record, name, as_object(scope.get("scope")).get("name"))


def _otlp_record(record: Object, service: Any, logger: Any) -> _Entry:
    times = ("timeUnixNano", "time_unix_nano", "observedTimeUnixNano", "observed_time_unix_nano")
    stamp = _either(record, *times)
    number = str(_either(record, "severityNumber", "severity_number"))
    level = _either(record, "severityText", "severity_text")
    if number.isdecimal() and 0 < int(number) <= 4 * len(_OTLP_LEVELS):
        level = _OTLP_LEVELS[(int(number) - 1) // 4]
    elif number.startswith("SEVERITY_NUMBER_") and "UNSPECIFIED" not in number:
        level = number.removeprefix("SEVERITY_NUMBER_").rstrip("234")
    body, fields = _any_value(record.get("body")), _attributes(record.get("attributes"))
    fields |= _without_nulls({"trace_id": _either(record, "traceId", "trace_id")})
    # A collector that only forwards a file's lines gives them no level.
    is_line = level is None or str(body).startswith('{"')
    if is_line and isinstance(body, str) and not any(key.startswith("exception.") for key in fields):
        return _Entry(body, service, stamp, level, fields)
    own = {"timestamp": stamp, "level": level, "logger": logger}
    content = body if isinstance(body, dict) else {"message": None if body is None else _as_text(body)}
    return _Entry(_json(fields | _without_nulls(content) | _without_nulls(own)), service, stamp)


def _attributes(pairs: Any) -> Object:
    return {str(pair.get("key")): _any_value(pair.get("value")) for pair in objects_in(pairs)}


def _any_value(value: Any) -> Any:
    """OTLP wraps each value in an object whose one key names its type."""
    if not isinstance(value, dict):
        return value
    kind, inner = next(iter(value.items()), ("", None))
    if kind.startswith("kvlist"):
        return _attributes(as_object(inner).get("values"))
    if kind.startswith("array"):
        return [_any_value(each) for each in objects_in(as_object(inner).get("values"))]
    return int(str(inner)) if kind.startswith("int") and str(inner).isdecimal() else inner


def _either(value: Object, *keys: str) -> Any:
    """In OTLP, a zero or an empty value stands for none."""
    return next((value[key] for key in keys if value.get(key) and value[key] != "0"), None)


def _without_nulls(value: Object) -> Object:
    return {key: each for key, each in value.items() if each is not None}


def _string(value: Any) -> str | None:
    return None if value is None else str(value)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else _json(value)


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()

"""Joins the pieces into which Docker, a CRI runtime or journald cut a long line."""

from typing import NamedTuple

import polars as pl

from lbs.errors import FileError

MAX_JOINED_BYTES = 64 * 2**20
_DOCKER_PIECE_BYTES = 16_000
_STRING = r'(?:[^"\\]|\\.)*'
_text = pl.col("text")


class _Runtime(NamedTuple):
    # Divides an entry into the line's text and what stands around it.
    parts: str
    # Pieces of different streams interleave.
    stream: str
    is_piece: pl.Expr


_CRI_START = r"^\d{4}-\d\d-\d\dT\S+ std(?:out|err) "
_CRI = _Runtime(
    rf"(?P<start>{_CRI_START}[FP](?::\S*)?(?: |$))(?P<body>.*)(?P<end>)",
    r"^\S+ (std\w+)",
    _text.str.contains(rf"{_CRI_START}P\b"),
)
_DOCKER_START = r'^\{"log": ?"'
_ends_line = _text.str.contains(rf'{_DOCKER_START}{_STRING}\\n", ?"stream"')
_DOCKER = _Runtime(
    rf'(?P<start>{_DOCKER_START})(?P<body>{_STRING})(?P<end>", ?"stream".*)',
    r'", ?"stream": ?"(\w+)"',
    # Some log shippers take the newline off every entry, so in their files only the length tells a piece.
    _text.str.contains(_DOCKER_START)
    & ~_ends_line
    & (pl.col("keeps_newlines") | (_text.str.len_bytes() > _DOCKER_PIECE_BYTES)),
)
_JOURNAL_PIECE = r'"_LINE_BREAK" ?: ?"line-max"|"CONTAINER_PARTIAL_MESSAGE" ?: ?"true"'
_JOURNAL = _Runtime(
    rf'^(?P<start>\{{.*?"MESSAGE" ?: ?")(?P<body>{_STRING})(?P<end>".*)',
    r'"(?:_STREAM_ID|CONTAINER_ID|_PID|PRIORITY)" ?: ?"\w+"',
    _text.str.contains(_JOURNAL_PIECE),
)
BODY_PATTERNS = [runtime.parts for runtime in (_CRI, _DOCKER, _JOURNAL)]
ENTRY = rf'{_CRI_START}|{_DOCKER_START}|^\{{.*"MESSAGE"'
MAY_BE_PIECE = rf'{_CRI_START}P\b|{_DOCKER_START}.*(?:[^n]|[^\\]n)", ?"stream"|{_JOURNAL_PIECE}'
PIECE_START = rf"{_CRI_START}P\b|{_DOCKER_START}"
_SAMPLE = 50


def has_journal_entries(lines: pl.DataFrame) -> bool:
    return lines["text"].head(_SAMPLE).str.contains('"__REALTIME_TIMESTAMP"', literal=True).any()


class PieceJoiner:
    """Takes lines block by block. A joined line has the envelope and the number of its first piece."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._held: pl.DataFrame | None = None
        self._keeps_newlines = False

    @property
    def is_holding(self) -> bool:
        return self._held is not None

    def feed(self, lines: pl.DataFrame, final: bool) -> pl.DataFrame:
        if self._held is not None:
            lines, self._held = pl.concat([self._held, lines]), None
        runtimes = [_JOURNAL] if has_journal_entries(lines) else []
        if lines["text"].str.contains(PIECE_START).any():
            runtimes += [_CRI, _DOCKER]
            self._keeps_newlines = self._keeps_newlines or lines.select(_ends_line.any()).item()
        for runtime in runtimes:
            marked = lines.with_columns(keeps_newlines=self._keeps_newlines)
            marked = marked.select(*lines.columns, is_piece=runtime.is_piece)
            if marked["is_piece"].any():
                lines = self._joined(marked, runtime, final)
        return lines

    def _joined(self, lines: pl.DataFrame, runtime: _Runtime, final: bool) -> pl.DataFrame:
        is_piece, columns = pl.col("is_piece"), lines.drop("is_piece").columns
        stream = _text.str.extract(runtime.stream)
        if runtime is _JOURNAL:  # Its keys come in any order.
            stream = _text.str.extract_all(runtime.stream).list.sort().list.join("")
        lines = lines.with_row_index("place")
        entries = lines.filter(_text.str.contains(runtime.parts)).with_columns(stream=stream)
        follows = is_piece.shift(fill_value=False).over("stream")
        pieces = entries.with_columns(follows=follows).filter(is_piece | pl.col("follows"))
        pieces = pieces.with_columns(number=(~pl.col("follows")).cum_sum().over("stream"))
        others = lines.filter(~pl.col("place").is_in(pieces["place"].implode()))
        if not final:
            pieces = pieces.with_columns(is_open=is_piece.last().over("stream", "number"))
            self._hold(pieces.filter("is_open").select(columns))
            pieces = pieces.filter(~pl.col("is_open"))
        joined = (
            pieces.with_columns(_text.str.extract_groups(runtime.parts).struct.unnest())
            .group_by("stream", "number")
            # It stands where its last piece stood, which is the same wherever a block ends.
            .agg(
                pl.col("place", "last_line").last(),
                pl.col("line", "start", "end").first(),
                pl.col("body").str.join(),
            )
            .with_columns(text=pl.concat_str("start", "body", "end"))
        )
        both = pl.concat(each.select("place", *columns) for each in (others, joined))
        return both.sort("place").drop("place")

    def _hold(self, pieces: pl.DataFrame) -> None:
        if pieces.height:
            self._held = pieces if self._held is None else pl.concat([self._held, pieces])
        if pieces["text"].str.len_bytes().sum() > MAX_JOINED_BYTES:
            problem = f"starts a line over the limit of {MAX_JOINED_BYTES // 2**20} MiB. Is this a log?"
            raise FileError(self._name, pieces["line"][0], problem)

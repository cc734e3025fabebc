"""Makes each entry of a log one line, however many lines of the file it takes up."""

import polars as pl

from lbs.errors import FileError
from lbs.lenient_json import loads
from lbs.normalize.json_documents import DocumentReader, is_document
from lbs.normalize.split_lines import PIECE_START, PieceJoiner, has_journal_entries

_HEAD_LINES = 200


class LineJoiner:
    """Turns the LINES of one file into WHOLE_LINES. It must see the blocks in order."""

    def __init__(self, name: str, head: str) -> None:
        """`head` is the start of the file. If that is still empty, the first lines stand in for it."""
        self._name = name
        self._head = head
        self._documents = DocumentReader() if is_document(head) else None
        self._pieces = PieceJoiner(name)
        # Set if the file itself says that it lacks some of the log.
        self.problem: str | None = None

    @property
    def reads_documents(self) -> bool:
        return self._documents is not None or not self._head.strip()

    def feed(self, lines: pl.DataFrame, final: bool = False) -> pl.DataFrame:
        if lines.height and not self._head.strip():
            self._head = "\n".join(lines["text"].head(_HEAD_LINES))
            self._documents = DocumentReader() if is_document(self._head) else None
        lines = lines.with_columns(last_line="line")
        if self._documents:
            lines = self._documents.feed(lines, final)
        if not (self._pieces.is_holding or needs_joining(lines)):
            return lines
        self.problem = self.problem or self._loss_in(lines)
        return self._pieces.feed(lines, final)

    def _loss_in(self, lines: pl.DataFrame) -> str | None:
        text = pl.col("text")
        if has_journal_entries(lines):
            lost = lines.filter(text.str.contains(r'"MESSAGE" ?: ?null'))
            problem = "lacks a message that was too long for journalctl. Export the journal again with --all."
        else:
            batches = lines.filter(text.str.starts_with('{"resourceLogs"'))
            lost = batches.filter(
                pl.Series([not _is_json(each) for each in batches["text"]], dtype=pl.Boolean)
            )
            problem = "holds an OTLP batch that was cut off. Let the collector finish, and scan again."
        return str(FileError(self._name, lost["line"][0], problem)) if lost.height else None


def needs_joining(lines: pl.DataFrame) -> bool:
    """Is false if none of the lines is from a runtime, a journal or a collector."""
    texts = lines["text"]
    if texts.str.contains(rf'{PIECE_START}|^\{{"resourceLogs"').any():
        return True
    return has_journal_entries(lines)


def _is_json(text: str) -> bool:
    try:
        loads(text)
    except ValueError:
        return False
    return True

"""Tells an application's frames from its libraries', and shortens a traceback around them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby

INSTALLED = re.compile(r".*/(?:site|dist)-packages/")
_LIBRARY = re.compile(
    r"^<|^node:|/node_modules/|(?i:/lib(?:64)?/python[\d.]+t?/|/(?:python[\d. ]*|cpython-[^/]*|\w*conda\d?(?:/envs/[^/]+)?)/lib/)"
)
# True of every text that has a frame, and cheap to ask of a column.
MAY_HAVE_FRAMES = r'File \\?"|File \S+:\d|:\d+ in |(?m:^\s+at )| @ \S+:\d'
_MAX_FRAME_CHARACTERS = 1000
_PYTHON = re.compile(r'([\s|>]*)File (?:"(.+)", line \d|(\S+):\d+(?:, in |$))')
_SCRIPT = re.compile(r"(?:\s+at (?:[^(]*\(|async )?|\S* @ )([^\s(]+:\d+|<anonymous>)\)?(?: \{)?$")
# Rich wraps a long path over the lines of its box.
_BOXED = re.compile(r"[│|] (\S+):\d+(?: in|$)")
_BOX_EDGES = re.compile(r" [│|]\n[│|] ")
_GUTTER = re.compile(r"[\s|]*")
_MARKED_SOURCE = re.compile(r"[│|] [❱>?] |-+> ")
_NOTE = re.compile(r"\s*\[\.\.\. .* left out \.\.\.\]$")
_ESCAPED = re.compile(r"Traceback \(most recent call last\):(?:\\n|#012)")


class _Need(IntEnum):
    """How much a reader needs a line. Lower ones are kept first."""

    CAUSE = 0
    STATEMENT = 1
    EXCEPTION = 2
    OWN_FRAME = 3
    BESIDE = 4
    SOURCE = 5
    REST = 6


@dataclass
class _Piece:
    """A frame with its source lines or, without a `file`, one other line."""

    lines: range
    file: str | None = None
    is_script: bool = False
    head_lines: int = 1
    is_library: bool = False


def is_application(file: str, packages: Sequence[str], app_paths: Sequence[str]) -> bool:
    installed = INSTALLED.match(file)
    inner = file[installed.end() :] if installed else file
    if any(file.startswith(path) or inner.startswith(path) for path in app_paths):
        return True
    if installed:
        return any(re.match(package, inner) for package in packages)
    return not _LIBRARY.search(file)


def unescaped(text: str) -> str:
    """Gives a traceback that was logged on one line its line breaks back."""
    return re.sub(r"\\n|#012", "\n", text).replace('\\"', '"') if _ESCAPED.search(text) else text


def frame_files(text: str) -> list[str]:
    """Returns the file of each frame in the text."""
    files = (piece.file for piece in _pieces(_unboxed(unescaped(text).split("\n"))) if piece.file)
    # A script's frame ends in its line and column, and a development server adds a query.
    return [re.sub(r"\?.*|(?::\d+)+$", "", file) for file in files]


def clipped(line: str, width: int) -> str:
    """Shortens a line. A frame loses the start of its path, since the end says where it is."""
    if len(line) <= width:
        return line
    frame = len(line) < _MAX_FRAME_CHARACTERS and _PYTHON.match(line)
    if frame and frame[2] and (start := frame.start(2)) < width // 2:
        return f"{line[:start]}…{line[start + 1 - width :]}"
    return line[: width - 1] + "…"


def shortened(
    lines: Sequence[str], is_own: Callable[[str], bool], room: int, size: Callable[[str], int]
) -> list[str] | None:
    """Drops the libraries' frames, then the least needed lines until the sizes of the rest fit the room.

    A note, which takes no room, stands for each gap. Returns None if the lines hold no frame.
    """
    bare = _unboxed(lines)
    pieces = list(_pieces(bare))
    if not (frames := [each for each in pieces if each.file]):
        return None
    # JavaScript prints the innermost frame first.
    inner_first = [each for each in reversed(frames) if not each.is_script]
    inner_first += [each for each in frames if each.is_script]
    own = [each for each in inner_first if is_own(each.file or "")] or inner_first[:1]
    starts = {each.lines.start for each in own}
    for frame in frames:
        frame.is_library = frame.lines.start not in starts
    kept: set[int] = set()
    for need, numbers in sorted(_needs(bare, pieces, own), key=lambda each: each[0]):
        cost = sum(size(lines[number]) for number in numbers if number not in kept)
        if cost > room and need > _Need.CAUSE:
            break
        kept.update(numbers)
        room -= cost
    return list(_written(lines, pieces, kept))


def _unboxed(lines: Sequence[str]) -> list[str]:
    """Takes the members of an exception group out of the boxes that rich draws around them."""
    bare, inside = [], False
    for line in lines:
        inside = inside and not line.startswith("╰")
        bare.append(line[2:-1].rstrip() if inside else line)
        inside = inside or (line.startswith("╭") and " Sub-exception " in line)
    return bare


def _pieces(lines: Sequence[str]) -> Iterator[_Piece]:
    start = 0
    while start < len(lines):
        piece = _frame_at(lines, start) or _Piece(range(start, start + 1))
        yield piece
        start = piece.lines.stop


def _frame_at(lines: Sequence[str], start: int) -> _Piece | None:
    def until(first: int, goes_on: Callable[[int], object]) -> range:
        return range(start, next((n for n in range(first, len(lines)) if not goes_on(n)), len(lines)))

    if len(lines[start]) >= _MAX_FRAME_CHARACTERS:
        return None
    if found := _PYTHON.match(lines[start]):
        indent = len(found[1])
        span = until(start + 1, lambda n: _is_source(lines[n], indent))
        return _Piece(span, (found[2] or found[3]).replace("\\", "/"))
    if found := _SCRIPT.match(lines[start]):
        return _Piece(range(start, start + 1), found[1].replace("\\", "/"), is_script=True)
    if boxed := _boxed_at(lines, start):
        file, height = boxed
        span = until(start + height, lambda n: lines[n][:1] == lines[start][0] and not _boxed_at(lines, n))
        return _Piece(span, file.replace("\\", "/"), head_lines=height)
    return None


def _is_source(line: str, indent: int) -> bool:
    """Tells whether the line belongs to the frame above it, whose own line has this indent."""
    text = _GUTTER.sub("", line, 1)
    is_deeper = len(line) - len(text) > indent and not _PYTHON.match(line[:_MAX_FRAME_CHARACTERS])
    return is_deeper or not text or text.startswith("[Previous line") or bool(_MARKED_SOURCE.match(text))


def _boxed_at(lines: Sequence[str], start: int) -> tuple[str, int] | None:
    """Returns the file of a frame in one of rich's boxes, and the number of lines that name it."""
    for height in (1, 2, 3) if lines[start].startswith(("│ ", "| ")) else ():
        text = _BOX_EDGES.sub("", "\n".join(lines[start : start + height])).rstrip("│| ")
        if found := _BOXED.match(text[:_MAX_FRAME_CHARACTERS]):
            return found[1], height
    return None


def _needs(
    lines: Sequence[str], pieces: list[_Piece], own: list[_Piece]
) -> Iterator[tuple[_Need, Sequence[int]]]:
    """Yields groups of lines that are kept or dropped together. Of equal needs, the earlier is greater."""
    others = [each.lines.start for each in pieces if not each.file]
    exceptions = _exceptions(lines, pieces)
    yield _Need.CAUSE, [*others[:1], *exceptions[:1], *exceptions[-1:]]
    yield from ((_Need.EXCEPTION, [number]) for number in reversed(exceptions))
    for frame in own:
        head, source = frame.lines[: frame.head_lines], frame.lines[frame.head_lines :]
        statement = [number for number in source if _MARKED_SOURCE.match(lines[number])] or source[:1]
        yield _Need.CAUSE if frame is own[0] else _Need.OWN_FRAME, head
        yield _Need.STATEMENT if frame is own[0] else _Need.SOURCE, statement
    # The first words and an exception's further lines say the most.
    ends = [*others[:2], *(n for n in others if exceptions and n > exceptions[-1])][:5]
    yield from ((_Need.BESIDE, [number]) for number in ends)
    outside_in = sorted(range(len(others)), key=lambda place: min(place, len(others) - 1 - place))
    yield from ((_Need.REST, [others[place]]) for place in outside_in)
    yield from ((_Need.REST, frame.lines) for frame in own)


def _exceptions(lines: Sequence[str], pieces: list[_Piece]) -> list[int]:
    """Finds the lines that name an exception: the first words after Python's frames, or before JavaScript's."""
    found = set()
    for is_script, ordered in ((False, pieces), (True, pieces[::-1])):
        waiting = False
        for piece in ordered:
            line = lines[piece.lines.start]
            if piece.file:
                waiting = piece.is_script == is_script
            elif waiting and re.search(r"\w", line) and not _NOTE.match(line):
                found.add(piece.lines.start)
                waiting = False
    return sorted(found)


def _written(lines: Sequence[str], pieces: list[_Piece], kept: set[int]) -> Iterator[str]:
    for is_kept, group in groupby(pieces, lambda piece: piece.lines.start in kept):
        run = list(group)
        if is_kept:
            yield from (lines[number] for piece in run for number in piece.lines if number in kept)
            continue
        counts = {
            "library frame": sum(piece.is_library for piece in run),
            "application frame": sum(bool(piece.file) and not piece.is_library for piece in run),
            "line": sum(not piece.file for piece in run),
        }
        if len(run) == counts["line"] == 1 and len(line := lines[run[0].lines.start]) < 200:
            yield line  # Its note would be no shorter.
        else:
            named = ", ".join(f"{n:,} {noun}{'s' * (n > 1)}" for noun, n in counts.items() if n)
            yield f"[... {named} left out ...]"

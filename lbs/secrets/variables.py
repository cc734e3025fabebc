"""Finds secrets among the values that loguru prints below a traceback's source lines.

Each value hangs on an arrow that starts in the column of its variable:

    connect(user, password)
            │     └ 'hunter2'
            └ 'ann'
"""

import re
from collections.abc import Callable, Iterator

_ARROW = re.compile(r"(?<=[ │|]{2})(?:└|->) ")
_VARIABLE = re.compile(r"(?<!\w)[^\W\d]\w*")
# What receives the variable: `name=`, `name: str = `, `"name": ` or `["name"] = `, then any `owner.`.
_RECEIVER = re.compile(r"""(?<![\w-])([\w-]+)(?:(?:["']\]|: [\w\[\] |]+?)? ?= ?|["']: ?)(?:\w+\.)*$""")
_RECEIVER_REACH = 160
# Loguru cuts a long value, so the closing quote may be missing.
_STRING = re.compile(r"""b?(['"])((?:\\.|(?!\1)[^\\])*?)(?:\1(?:, )?|\\?\.\.\.$)""")
_NO_VALUE = re.compile(
    r"(?:Bearer |Basic )?(?:[\s.•]*|.*\*\*\*.*|<[^>]*>|\$\{\w+\}|\[(?:lbs-)?(?:redacted|masked|hidden|filtered).*)",
    re.IGNORECASE,
)


def secret_variables(text: str, is_secret_name: Callable[[str], bool]) -> list[tuple[int, int]]:
    """Returns the spans of the secret values, without quotes. It needs the unredacted text, because columns matter."""
    spans: list[tuple[int, int]] = []
    source, offset, value_column = "", 0, 0
    for line in text.split("\n"):
        if arrow := _ARROW.search(line):
            value_column = arrow.end()
            if any(map(is_secret_name, _names(source, arrow.start()))):
                spans += [(offset + start, offset + end) for start, end in _strings(line, value_column)]
        elif not value_column or len(line) <= value_column or line[:value_column].strip(" │|"):
            # Anything but a further line of the value above.
            source, value_column = line, 0
        offset += len(line) + 1
    return spans


def _names(source: str, column: int) -> Iterator[str]:
    """Yields the name of the variable in this column, and the name that it is passed or assigned to."""
    if variable := _VARIABLE.match(source, column):
        yield variable[0]
        receiver = _RECEIVER.search(source, max(0, column - _RECEIVER_REACH), column)
        if receiver and not source.startswith("[", variable.end()):
            yield receiver[1]


def _strings(line: str, start: int) -> Iterator[tuple[int, int]]:
    """Yields the span of the string that starts here, or each one of a list of strings."""
    line = line.rstrip()
    start += line.startswith(("[", "("), start)
    while string := _STRING.match(line, start):
        if not _NO_VALUE.fullmatch(string[2]):
            yield string.span(2)
        start = string.end()

"""The object that knows every secret of a run."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct, structs

from lbs.files import encodable
from lbs.rules.loader import built_in_secrets
from lbs.rules.model import Secret
from lbs.secrets import shapes
from lbs.secrets.known import MIN_LENGTH, MIN_LENGTH_INSIDE_A_WORD, PLAIN_WORD, KnownValues
from lbs.secrets.markers import HIDDEN, REPEATED, leak_marker
from lbs.secrets.settings import is_secret_setting, secret_values

if TYPE_CHECKING:
    import polars as pl

Data = TypeVar("Data")


class Redactor:
    """Knows the rules for secrets, the environment's values, and each value that it has found so far.

    A value that was found is hidden only in output, so no verdict depends on the order of the logs.
    Polars is imported only for columns, and for a project's own rules.
    """

    def __init__(self, own_rules: Iterable[Secret] = ()) -> None:
        self._own_rules: dict[str, Secret] = {}
        self._environment = KnownValues(leak_marker("known-value"))
        self._leaked = KnownValues(leak_marker(REPEATED))
        self._private = KnownValues(HIDDEN)
        self._redacted: dict[str, str] = {}
        self._sought = {"traceback exception critical warning"}
        self.add_rules(own_rules)

    @property
    def rules(self) -> list[Secret]:
        """Lists the rules. A project's come first, and replace a built-in one of the same id."""
        return [*self._own_rules.values(), *self._built_in_rules()]

    @property
    def found_count(self) -> int:
        return len(self._leaked.values) + len(self._private.values)

    def add_rules(self, rules: Iterable[Secret]) -> None:
        if new := {rule.id: rule for rule in rules if self._own_rules.get(rule.id) != rule}:
            self._own_rules |= new
            self._redacted.clear()

    def add_environment(self, env: Mapping[str, str]) -> None:
        for value in secret_values(env):
            is_common = len(value) < MIN_LENGTH_INSIDE_A_WORD or PLAIN_WORD.fullmatch(value)
            (self._private if is_common else self._environment).add([value])

    def add_private(self, values: Iterable[str]) -> None:
        self._private.add(values)

    def found_spellings(self) -> list[str]:
        """Returns the spellings of the values found so far, longest first."""
        return sorted({*self._leaked.spellings(), *self._private.spellings()}, key=len, reverse=True)

    def add_sought_texts(self, texts: Iterable[str]) -> None:
        """Keeps the plain words that a scan looks for in a redacted log, which must give the original's verdict."""
        self._sought.update(text.lower() for text in texts)

    def learn_from(self, other: "Redactor") -> None:
        """Takes over what a copy in another process has found."""
        self._leaked.add(other._leaked.values)
        self._private.add(other._private.values)

    def hide_also(self, other: "Redactor") -> None:
        """Hides what another run's redactor knows, without marking it as a leak of this run."""
        self._private.add([*other._leaked.values, *other._private.values])

    def text(self, text: str) -> str:
        return self.hide_known(self._without_shapes(text))

    def setting(self, name: str, value: str) -> str:
        """Returns a variable's value as it may be shown."""
        return self.hide_known(self._without_secret_setting(name, value))

    def data(self, data: Data) -> Data:
        """Redacts each text in nested data, and whatever stands under a secret's name."""
        return self.hide_known(map_texts(data, self._without_secret_setting, _without_number))

    def texts(self, data: Data) -> Data:
        """Redacts like `data`, for data in which a key such as `token` names a field and holds no token."""
        return self.hide_known(map_texts(data, lambda _, text: self._without_shapes(text)))

    def many_texts(self, data: Data) -> Data:
        """Redacts like `texts`, but with polars, which is faster for much text."""
        import polars as pl

        found: dict[str, str] = {}
        map_texts(data, lambda _, text: found.setdefault(text, encodable(text)))
        clean = self.column(pl.Series("text", list(found.values()), pl.String), is_leak=False)
        found = dict(zip(found, clean, strict=True))
        return self.hide_known(map_texts(data, lambda _, text: found[text]))

    def hide_known(self, data: Data) -> Data:
        """Hides the known values in data that was redacted before all of them were known."""
        known = [each for each in (self._environment, self._leaked, self._private) if each.values]

        def hide(_: str, text: str) -> str:
            for each in known:
                text = each.hide(text)
            return text

        return map_texts(data, hide) if known else data

    def may_hold_secret(self, texts: "pl.Series", *, are_blanked: bool = False) -> "pl.Series":
        from lbs.secrets import columns
        from lbs.shapes import as_blanked, as_written

        if texts.null_count() == texts.len():
            return texts.is_not_null()
        spelling = as_blanked if are_blanked else as_written
        found = columns.may_match(texts, self.rules, spelling.pattern).fill_null(False)
        values = list(map(spelling.text, self._environment.spellings()))
        return found | texts.str.contains_any(values).fill_null(False) if values else found

    def column(self, texts: "pl.Series", *, is_leak: bool = True) -> "pl.Series":
        """Redacts by the rules and the environment. `hide_found` does the rest.

        `is_leak` is false for text in which a secret is no fault, such as the browser's own requests.
        """
        import polars as pl

        from lbs.secrets import columns

        places = self.may_hold_secret(texts).arg_true()
        if places.is_empty():
            return texts
        hidden = columns.hide_values(pl.col("text"), self._environment.spellings(), self._environment.marker)
        rows = texts[places].to_frame("text").select(hidden).to_series()
        rows = columns.redact_shapes(rows, self.rules, (self._leaked if is_leak else self._private).add)
        return texts.clone().scatter(places, rows)

    def frame(self, frame: "pl.DataFrame", *names: str, is_leak: bool = True) -> "pl.DataFrame":
        """Redacts several columns as one, because compiling the patterns is most of the work on a small frame."""
        import polars as pl

        texts = self.column(pl.concat(frame[name] for name in names), is_leak=is_leak)
        return frame.with_columns(
            texts.slice(number * frame.height, frame.height).alias(name) for number, name in enumerate(names)
        )

    def hide_found(self, texts: "pl.Expr") -> "pl.Expr":
        from lbs.secrets import columns

        def is_sought(word: str) -> bool:
            return bool(PLAIN_WORD.fullmatch(word)) and any(word.lower() in text for text in self._sought)

        for known in (self._leaked, self._private):
            texts = columns.hide_values(texts, list(filterfalse(is_sought, known.spellings())), known.marker)
        return texts

    def _built_in_rules(self) -> Sequence[Secret]:
        return [rule for rule in built_in_secrets() if rule.id not in self._own_rules]

    def _without_secret_setting(self, name: str, value: str) -> str:
        if not is_secret_setting(name, value):
            redacted = self._without_shapes(value)
            return re.sub(r"(?<=://)[^\s/]+@", f"{HIDDEN}@", redacted)
        self._private.add(each for each in secret_values({name: value}) if shapes.is_secret_name(name))
        return HIDDEN

    def _without_shapes(self, original: str) -> str:
        text = encodable(original)
        if len(text) < MIN_LENGTH:
            return text
        text = self._environment.hide(text)
        # A suite or a batch shows the same texts of a case in each report.
        if text not in self._redacted:
            self._redacted[text] = shapes.redact_text(
                self._without_own_shapes(text), self._built_in_rules(), self._private.add
            )
        return self._redacted[text]

    def _without_own_shapes(self, text: str) -> str:
        """Applies a project's patterns with polars, because Python's re may read them differently."""
        if not self._own_rules:
            return text
        import polars as pl

        from lbs.secrets import columns

        return str(
            columns.redact_shapes(pl.Series([text]), [*self._own_rules.values()], self._private.add)[0]
        )


def _without_number(name: str, number: int) -> object:
    """Hides a number under a name such as `password`. One under `token` is a count, and stays."""
    return HIDDEN if re.search(r"(?i)(?:password|secret|api[_-]?key)$", name) else number


def map_texts(
    data: Data, change: Callable[[str, str], str], change_number: Callable[[str, int], object] | None = None
) -> Data:
    """Returns a copy of nested data with each text changed. `change` also gets the key that the text stands under."""

    def mapped(value: Any, key: str) -> Any:
        if isinstance(value, str):
            return change(key, value)
        if type(value) is int and change_number:
            return change_number(key, value)
        if isinstance(value, Mapping):
            return {change("", str(name)): mapped(item, str(name)) for name, item in value.items()}
        if isinstance(value, Struct):
            fields = {name: mapped(item, "") for name, item in structs.asdict(value).items()}
            return structs.replace(value, **fields)
        return [mapped(item, key) for item in value] if isinstance(value, list | tuple) else value

    result: Data = mapped(data, "")
    return result

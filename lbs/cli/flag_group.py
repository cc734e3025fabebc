"""A set of flags that several commands take as one value."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

Command = Callable[..., None]


def flag_group(
    parameter: str, flags: dict[str, Any], build: Callable[[dict[str, Any]], object]
) -> Callable[[Command], Command]:
    """Shows typer these flags in place of the command's `parameter`, which `build` makes from their values."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**values: Any) -> None:
            built = build({name: values.pop(name) for name in flags})
            command(**{parameter: built}, **values)

        keyword = inspect.Parameter.KEYWORD_ONLY
        own = inspect.signature(command).parameters.values()
        parameters = [each.replace(kind=keyword) for each in own if each.name != parameter] + [
            inspect.Parameter(
                name, keyword, default=False if get_args(kind)[0] is bool else None, annotation=kind
            )
            for name, kind in flags.items()
        ]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {each.name: each.annotation for each in parameters}
        return call

    return decorate

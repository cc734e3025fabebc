"""Prints on stderr the faults that a Python program's logging set-up would swallow.

It runs inside the program, on Python 3.9 or later. It imports nothing early that the program may want to
patch or shadow, and leaves the program's loggers, handlers, filters and hooks as they are.
"""

from __future__ import annotations

import faulthandler
import os
import sys
import warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from logging import Logger
    from typing import Any

_ERROR, _WARNING = 40, 30
_told: set[tuple[str, str, int]] = set()
_showwarning = warnings.showwarning
_write_warning = vars(warnings).get("_showwarnmsg_impl")


def _identity(descriptor: int) -> tuple[int, int] | None:
    try:
        status = os.fstat(descriptor)
    except OSError:
        return None
    return status.st_dev, status.st_ino


_STDERR = _identity(2)
_CONSOLE = {_identity(1), _STDERR} - {None}


def _tell(text: str, error: BaseException | None = None, trace: Any = None) -> None:
    try:
        if error is not None:
            text += "\n" + _traceback(error, trace or error.__traceback__)
        # A daemon may have closed stderr, and opened its data under the same number.
        if _identity(2) == _STDERR:
            os.write(2, f"ERROR:lbs.probe:{text.rstrip()}\n".encode(errors="backslashreplace"))
    except Exception:  # Whatever goes wrong here must not reach the program.
        pass


def _traceback(error: BaseException, trace: Any) -> str:
    try:
        from traceback import format_exception
    except ImportError:  # The interpreter is shutting down.
        return f"{type(error).__name__}: {error}"
    return "".join(format_exception(type(error), error, trace))


def _is_console(stream: Any) -> bool:
    try:
        return _identity(stream.fileno()) in _CONSOLE
    except Exception:
        return False


def _reaches_console(logger: Logger, level: int) -> bool:
    """True only where that is certain. The guard merges what a handler of unknown kind prints again."""
    if not logger.isEnabledFor(level) or logger.filters:
        return False
    handlers: list[Any] = []
    link: Logger | None = logger
    while link:
        handlers += link.handlers
        link = link.parent if link.propagate else None
    return any(
        _is_console(getattr(handler, "stream", None)) and handler.level <= level and not handler.filters
        for handler in handlers or [sys.modules["logging"].lastResort]
    )


def _watch_asyncio() -> None:
    """Lost tasks and unclosed sessions all end in this logger's `error`, under uvloop too."""
    import logging

    logger = logging.getLogger("asyncio")

    def error(message: object, *arguments: object, **options: Any) -> None:
        if not _reaches_console(logger, _ERROR):
            info = options.get("exc_info")
            _, cause, trace = info if isinstance(info, tuple) else sys.exc_info() if info else (None,) * 3
            _tell(str(message) % arguments if arguments else str(message), cause, trace)
        options["stacklevel"] = options.get("stacklevel", 1) + 1
        type(logger).error(logger, message, *arguments, **options)

    vars(logger)["error"] = error


def _watch_threads() -> None:
    import threading

    inside = vars(threading)
    make_invoker = inside["_make_invoke_excepthook"]

    def make_telling_invoker() -> Any:
        invoke = make_invoker()

        def tell_and_invoke(thread: Any) -> None:
            error = sys.exc_info()[1]
            default = threading.excepthook is sys.modules["_thread"]._excepthook
            if not isinstance(error, SystemExit) and not (default and _is_console(sys.stderr)):
                _tell(f"Exception in thread {thread.name}:", error)
            invoke(thread)

        return tell_and_invoke

    inside["_make_invoke_excepthook"] = make_telling_invoker


_ON_IMPORT = {"threading": _watch_threads, "asyncio.log": _watch_asyncio}


def _on_unraisable(hook: object, unraisable: Any) -> None:
    if hook is not sys.__unraisablehook__ or not _is_console(sys.stderr):
        heading = f"{unraisable.err_msg or 'Exception ignored in'}: {unraisable.object!r}"
        _tell(heading, unraisable.exc_value, unraisable.exc_traceback)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    """Audit events still come after a program has put its own hooks in place of Python's."""
    try:
        if event == "import":
            if watch := _ON_IMPORT.pop(arguments[0], None):
                watch()
        elif event == "sys.unraisablehook":
            _on_unraisable(*arguments)
    except Exception:  # An audit hook that raises would abort the operation.
        pass


def _warning_is_swallowed(message: str, module: str, line: int) -> bool:
    def matches(pattern: Any, text: str) -> bool:
        return pattern is None or bool(pattern == text if isinstance(pattern, str) else pattern.match(text))

    for action, text, category, place, number in warnings.filters:
        applies = issubclass(RuntimeWarning, category) and number in (0, line)
        if applies and matches(text, message) and matches(place, module):
            if action in ("ignore", "error"):
                return action == "ignore"
            break
    logging = sys.modules.get("logging")
    if logging and warnings.showwarning is logging._showwarning:
        logger = logging.Logger.manager.loggerDict.get("py.warnings")
        # Logging gives this logger a null handler at its first use, which rules out the last resort.
        first_use = not logger and not logging.root.handlers
        return first_use or not _reaches_console(logger or logging.root, _WARNING)
    if vars(warnings).get("_showwarnmsg_impl") is not _write_warning:
        return False  # The program records warnings, as a test that expects one does.
    return warnings.showwarning is not _showwarning or not _is_console(sys.stderr)


def _warn_unawaited_coroutine(coroutine: Any) -> None:
    """Stands in for Python's own. A wrapper would make the warning point at this file."""
    message = f"coroutine '{coroutine.__qualname__}' was never awaited"
    if coroutine.cr_origin is not None:
        import traceback

        frames = traceback.format_list(
            [(file, line, name, None) for file, line, name in coroutine.cr_origin[::-1]]
        )
        message += "\nCoroutine created at (most recent call last)\n" + "".join(frames).rstrip("\n")
    caller = sys._getframe().f_back
    file, line = (caller.f_code.co_filename, caller.f_lineno or 0) if caller else ("sys", 1)
    module = caller.f_globals.get("__name__", "") if caller else "sys"
    if (message, file, line) not in _told and _warning_is_swallowed(message, module, line):
        _told.add((message, file, line))
        _tell(f"{file}:{line}: RuntimeWarning: {message}")
    warnings.warn(message, RuntimeWarning, stacklevel=2, source=coroutine)


def _install() -> None:
    if getattr(vars(warnings).get("_warn_unawaited_coroutine"), "__module__", None) == __name__:
        return  # Captured twice, by two installations of lbs.
    vars(warnings)["_warn_unawaited_coroutine"] = _warn_unawaited_coroutine
    if _STDERR and not faulthandler.is_enabled():
        faulthandler.enable(2)
    for name in _ON_IMPORT.keys() & sys.modules.keys():
        _audit("import", (name,))
    sys.addaudithook(_audit)


def _run_the_hidden_sitecustomize() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    _install()
    _run_the_hidden_sitecustomize()

"""Prints on stderr the faults that a Python program's logging set-up would swallow.

It runs inside the program, on Python 3.9 or later. It imports nothing early that the program may want to
patch or shadow, and leaves the program's loggers, handlers, filters and hooks as they are.
"""

from __future__ import annotations

import faulthandler
import os
import sys
import warnings
from _thread import get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from logging import Logger, LogRecord
    from typing import Any

_ERROR, _WARNING = 40, 30
_printed_warnings: set[tuple[str, str, int]] = set()
# By thread, what was written to the console while an error record was being handled.
_console_writes: dict[int, list[str]] = {}
_tapped: list[tuple[dict[str, Any], object]] = []
_formatting: set[int] = set()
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


def _print_fault(
    text: str, error: BaseException | None = None, trace: Any = None, header: str = "ERROR:lbs.probe:"
) -> None:
    try:
        if error is not None:
            text += "\n" + _traceback(error, trace or error.__traceback__)
        # A daemon may have closed stderr, and opened its data under the same number.
        if _identity(2) == _STDERR:
            os.write(2, f"{header}{text.rstrip()}\n".encode(errors="backslashreplace"))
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


def _handlers(logger: Logger) -> list[Any]:
    handlers: list[Any] = []
    link: Logger | None = logger
    while link:
        handlers += link.handlers
        link = link.parent if link.propagate else None
    return handlers or [sys.modules["logging"].lastResort]


def _prints(handler: Any, level: int) -> bool:
    if handler is None or handler.level > level or handler.filters:
        return False
    if (queue := getattr(handler, "queue", None)) is not None:
        for thread in sys.modules["threading"].enumerate():
            listener = getattr(getattr(thread, "_target", None), "__self__", None)
            if getattr(listener, "queue", None) is queue:
                return any(_prints(each, level) for each in getattr(listener, "handlers", ()))
    plain = type(handler).emit is sys.modules["logging"].StreamHandler.emit
    return (plain or hasattr(handler, "baseFilename")) and _is_console(handler.stream)


def _reaches_console(logger: Logger, level: int) -> bool:
    """True only where the set-up alone makes that certain."""
    if logger.disabled or logger.filters or not logger.isEnabledFor(level):
        return False
    return any(_prints(handler, level) for handler in _handlers(logger))


def _print_record(name: str, level: int, message: object, arguments: Any, info: Any) -> None:
    """Prints a record in logging's default layout, unless a handler has just printed it."""
    thread = get_ident()
    if thread in _formatting:  # An argument's __str__ may log an error too.
        return
    _formatting.add(thread)
    try:
        text = str(message) % arguments if arguments else str(message)
    except Exception:
        text = message if isinstance(message, str) else type(message).__name__
    finally:
        _formatting.discard(thread)
    # Handlers wrap, colour and escape a message, so only its first word is looked for.
    words = "".join(each if each.isascii() and each.isalnum() else " " for each in text[:200]).split()
    heard = _console_writes.get(thread, [])
    if heard and (not words or words[0][:12] in "".join(heard)):
        return
    heard.append(text)  # A handler may have passed the record on from another logger.
    if isinstance(info, BaseException):
        info = (None, info, None)
    _, error, trace = info if isinstance(info, tuple) else sys.exc_info() if info else (None,) * 3
    name = "".join(each if each.isalnum() or each in ".-" else "_" for each in str(name))
    _print_fault(text, error, trace, f"{'CRITICAL' if level > _ERROR else 'ERROR'}:{name}:")


def _watch_writes(stream: Any) -> None:
    """Notes in `_console_writes` what is written to the stream."""
    if not _is_console(stream) or "write" in getattr(stream, "__dict__", ["write"]):
        return
    write = stream.write

    def noting_write(data: Any) -> Any:
        if (heard := _console_writes.get(get_ident())) is not None:
            heard.append(str(data))
        return write(data)

    vars(stream)["write"] = noting_write
    _tapped.append((vars(stream), noting_write))


def _before_handling(logger: Logger, record: LogRecord) -> bool | None:
    """Only running a filter or an unknown handler shows whether it prints, so the console is listened to.

    None if the record needs no watching. Else whether this call began the listening.
    """
    if record.levelno < _ERROR or _reaches_console(logger, record.levelno):
        return None
    handlers = _handlers(logger)
    if any(type(handler).__module__ == "unittest._log" for handler in handlers):
        return None  # A test expects the record, with assertLogs.
    began = get_ident() not in _console_writes
    _console_writes.setdefault(get_ident(), [])
    streams: list[Any] = [sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__]
    for stream in streams + [getattr(handler, "stream", None) for handler in handlers]:
        try:
            _watch_writes(stream)
            _watch_writes(stream.buffer)
        except Exception:
            pass
    return began


def _after_handling(record: LogRecord, began: bool) -> None:
    try:
        _print_record(record.name, record.levelno, record.msg, record.args, record.exc_info)
    finally:
        if began:
            del _console_writes[get_ident()]
        while _tapped and not _console_writes:
            attributes, write = _tapped.pop()
            if attributes.get("write") is write:
                del attributes["write"]


def _on_refused_level(logger: Logger, level: int) -> None:
    """No record is made, so the message is taken from the call that asked for the level."""
    frame: Any = sys._getframe(1)
    while frame.f_code.co_name in ("isEnabledFor", "quietly"):
        frame = frame.f_back
    if frame.f_globals.get("__name__") == "logging" and frame.f_code.co_name in ("error", "critical", "log"):
        call = frame.f_locals
        arguments = call["args"]
        if len(arguments) == 1 and isinstance(arguments[0], dict) and arguments[0]:
            arguments = arguments[0]
        _print_record(logger.name, level, call["msg"], arguments, call["kwargs"].get("exc_info"))


def _watch_logging() -> None:
    """Lost tasks and unclosed sessions are error records too, of the logger `asyncio`."""
    import logging

    is_enabled_for, own_code = logging.Logger.isEnabledFor, logging.Logger.handle.__code__
    # Held here, because a program may log while the interpreter clears this module's names.
    refused, before, after, error_level = _on_refused_level, _before_handling, _after_handling, _ERROR

    def quietly(function: Any, *arguments: object) -> Any:
        try:
            return function(*arguments)
        except Exception:
            return None

    def isEnabledFor(self: Logger, level: int) -> bool:
        enabled = is_enabled_for(self, level)
        if not enabled and isinstance(level, int) and level >= error_level:
            quietly(refused, self, level)
        return enabled

    def handle(self: Logger, record: LogRecord) -> None:
        began = quietly(before, self, record)
        try:
            if not self.disabled and (kept := self.filter(record)):
                record = record if isinstance(kept, bool) else kept  # From 3.12, filters may replace it.
                self.callHandlers(record)
        finally:
            if began is not None:
                quietly(after, record, began)

    # Handlers such as loguru's find the caller by counting logging's frames, or by their file name.
    # So `handle` stands in for Python's own, under its file name, and does not wrap it.
    handle.__code__ = handle.__code__.replace(
        co_filename=own_code.co_filename, co_firstlineno=own_code.co_firstlineno
    )
    for method in (isEnabledFor, handle):
        setattr(logging.Logger, method.__name__, method)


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
                _print_fault(f"Exception in thread {thread.name}:", error)
            invoke(thread)

        return tell_and_invoke

    inside["_make_invoke_excepthook"] = make_telling_invoker


_ON_IMPORT = {"threading": _watch_threads, "logging": _watch_logging}


def _on_unraisable(hook: object, unraisable: Any) -> None:
    if hook is not sys.__unraisablehook__ or not _is_console(sys.stderr):
        heading = f"{unraisable.err_msg or 'Exception ignored in'}: {unraisable.object!r}"
        _print_fault(heading, unraisable.exc_value, unraisable.exc_traceback)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    """Audit events still come after a program has put its own hooks in place of Python's."""
    try:
        if event == "import":
            if watch := _ON_IMPORT.pop(arguments[0], None):
                watch()
            elif "logging" in _ON_IMPORT and hasattr(sys.modules.get("logging"), "captureWarnings"):
                _ON_IMPORT.pop("logging")()  # importlib.import_module raises no event.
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
    if (message, file, line) not in _printed_warnings and _warning_is_swallowed(message, module, line):
        _printed_warnings.add((message, file, line))
        _print_fault(f"{file}:{line}: RuntimeWarning: {message}")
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

"""Report what the program raises: what ends it, what ends a thread, and what it swallows."""

from __future__ import annotations

import ast
import builtins
import linecache
import os
import re
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .file_calls import is_users
from .patching import after_import, replace

_HOOK = "__tfmigrate_caught__"
# Programs steer by these, and whether one comes can depend on timing.
_SIGNALS = {
    "CancelledError", "DeadlineExceededError", "Empty", "Full", "GeneratorExit",
    "KeyboardInterrupt", "OutOfRangeError", "StopIteration", "SystemExit", "TimeoutError",
    "BrokenPipeError", "EOFError",
}  # fmt: skip
_ABSENCES = ("ImportError", "ModuleNotFoundError", "NameError", "AttributeError")
_YEAR = 365 * 24 * 3600
_MOST_FRAMES, _MOST_CAUSES, _LONGEST_MESSAGE = 20, 3, 1500
# What TensorFlow puts around an op's message.
_BEFORE_MESSAGE = re.compile(
    r"Graph execution error:\s*|Detected at node .*\n(?:[ \t].*\n|\n|<stack.*\n)*|Node: '.*\n"
    r"|\d+ root error\(s\) found.\s*(?:\(0\) [\w ]+: )?|\{\{function_node \w+\}\} "
    r"|in (?:user|converted) code:[\s\S]*\n    (?=\w+: )"
)
_AFTER_MESSAGE = re.compile(
    r"\s*(?:\[\[|\[Op:|Original stack trace|Errors may have originated|Traceback \(most)[\s\S]*"
)


class _State:
    send: Callable[..., None]
    sites: set[Any] = set()
    caught = threading.local()
    in_callback: Any = None  # The latest exception of a `py_func`, as described.


def watch(send: Callable[..., None], seconds: float) -> None:
    """`seconds` is the time limit, just before which the program's place is reported."""
    _State.send = staticmethod(send)
    main: Any = threading.current_thread().ident

    def report_place() -> None:
        time.sleep(min(max(seconds * 0.9 - 1, seconds / 2), _YEAR))
        stack = traceback.extract_stack(sys._current_frames()[main])
        send("raised", fate="waiting", type="", message="", frames=_own(stack))

    timer = threading.Thread(target=report_place)
    timer.daemon = True
    timer.start()
    setattr(builtins, _HOOK, _caught)
    replace(threading.Thread, "start", _start)
    after_import("multiprocessing.process", _watch_processes)
    after_import("tensorflow", _watch_tensorflow)


def report(error: BaseException, fate: str, trace: Any = None, **more: Any) -> str:
    """Returns the exception in one line, after the program's last place in its traceback."""
    found = _describe(error, trace or _trace_of(error))
    _State.send("raised", fate=fate, **{**found, **more})
    place = "{file}:{line}: ".format(**found["frames"][-1]) if found["frames"] else ""
    return f"{place}{found['type']}: {' '.join(found['message'].splitlines()[:2])}"


def unwinding() -> str | None:
    """Reports the exception, if one is on its way out through a `finally` or `with` block."""
    _, error, trace = sys.exc_info()
    is_handled = id(error) == getattr(_State.caught, "id", None)
    if error is None or is_handled or _is_signal(error) or not _own(traceback.extract_tb(trace)):
        return None
    return report(error, "fatal")


def watch_handlers(tree: Any) -> None:
    """Makes each `except` block first tell what it has caught."""
    for node in ast.walk(tree):
        for handler in getattr(node, "handlers", ()):
            if not isinstance(handler.body[-1], ast.Raise):
                call = ast.parse(f"{_HOOK}({_has_fallback(node, handler)})").body[0]
                for part in ast.walk(call):
                    ast.copy_location(part, handler)
                handler.body.insert(0, call)


def _has_fallback(statement: Any, handler: Any) -> bool:
    """Whether it asks which version or library is there, and does not skip work."""
    named = {getattr(node, "id", "") for node in ast.walk(handler.type or ast.Pass())}
    tried = [node for inner in statement.body for node in ast.walk(inner)]
    calls = [getattr(node.func, "id", "") for node in tried if isinstance(node, ast.Call)]
    skips = any(isinstance(node, (ast.Continue, ast.Break)) for node in ast.walk(handler))
    return not skips and (not named.isdisjoint(_ABSENCES) or calls[:1] in ([], ["reload"]))


def _caught(has_fallback: bool) -> None:
    error: Any
    _, error, trace = sys.exc_info()
    _State.caught.id = id(error)
    frame, last = sys._getframe(1), trace
    while last and last.tb_next:
        last = last.tb_next
    site = frame.f_code, frame.f_lineno, type(error), last and last.tb_lineno
    if site not in _State.sites and not _is_signal(error):
        _State.sites.add(site)
        is_expected = has_fallback and type(error).__name__ in _ABSENCES
        handler = _own(traceback.extract_stack(frame, 1))[0]
        report(error, "fallback" if is_expected else "swallowed", trace, handler=handler)


def _is_signal(error: BaseException) -> bool:
    return type(error).__name__ in _SIGNALS or "use a closed Session" in _text(error)


def _start(real: Any, worker: Any) -> Any:
    run = worker.run

    def watched() -> None:
        try:
            run()
        except Exception as error:
            if not _is_signal(error):
                report(error, "thread")
            raise

    worker.run = watched
    return real(worker)


def _watch_processes(module: Any) -> None:
    def bootstrap(real: Any, process: Any, *args: Any, **keywords: Any) -> Any:
        return _start(lambda _: real(process, *args, **keywords), process)

    replace(getattr(module, "BaseProcess", None) or module.Process, "_bootstrap", bootstrap)


def _watch_tensorflow(_: Any) -> None:
    from tensorflow.python.ops import script_ops
    from tensorflow.python.training import coordinator

    def call(real: Any, *args: Any) -> Any:
        """TensorFlow keeps only the text of what a `py_func` raises."""
        try:
            return real(*args)
        except Exception as error:
            if not _is_signal(error):
                _State.in_callback = _describe(error, _trace_of(error))
            raise

    def request_stop(real: Any, self: Any, ex: Any = None) -> Any:
        """A Coordinator keeps a thread's exception for a `join` that may never come."""
        error = ex[1] if isinstance(ex, tuple) else ex
        is_new = error is not None and id(error) != getattr(_State.caught, "id", None)
        is_in_thread = threading.current_thread().name != "MainThread"
        if is_new and is_in_thread and not _is_signal(error):
            report(error, "thread")
        return real(self, ex)

    replace(script_ops.FuncRegistry, "__call__", call)
    replace(coordinator.Coordinator, "request_stop", request_stop)


def _trace_of(error: Any) -> Any:
    """Python 2 keeps a traceback only beside the exception that is being handled."""
    _, handled, trace = sys.exc_info()
    return getattr(error, "__traceback__", trace if error is handled else None)


def _describe(error: Any, trace: Any, depth: int = 0) -> dict[str, Any]:
    found: dict[str, Any] = {
        "type": type(error).__name__,
        "message": _message(error),
        "frames": _own(traceback.extract_tb(trace)),
    }
    if isinstance(error, SyntaxError) and error.filename:
        found["message"] = error.msg
        found["frames"] += _own([(error.filename, error.lineno or 1, "<module>")])
    if hasattr(error, "error_code"):
        found["made"] = made_at(error.op)
        if _State.in_callback and _State.in_callback["message"][:80] in _text(error):
            found["cause"] = _State.in_callback
    hides_context = getattr(error, "__suppress_context__", False)
    cause = getattr(error, "__cause__" if hides_context else "__context__", None)
    if cause is not None and depth < _MOST_CAUSES and "cause" not in found:
        earlier = _describe(cause, _trace_of(cause), depth + 1)
        if earlier["frames"]:
            found["cause"] = earlier
    return found


def made_at(op: Any) -> list[dict[str, Any]]:
    return _own(getattr(op, "traceback", None) or ())


def _text(error: Any) -> str:
    with suppress(Exception):
        return str(error.message if hasattr(error, "error_code") else error)
    return repr(error)


def _message(error: Any) -> str:
    text = _AFTER_MESSAGE.sub("", _BEFORE_MESSAGE.sub("", _text(error)))
    return text.strip()[:_LONGEST_MESSAGE]


def is_own(filename: str) -> bool:
    """Whether the user wrote it, and neither a library's author, AutoGraph nor tfmigrate."""
    generated = "tfmigrate_compat" in filename or "__autograph_generated" in filename
    return is_users(filename) and not generated


def _own(stack: Any) -> list[dict[str, Any]]:
    places = [tuple(entry)[:3] for entry in stack]
    return [
        {
            "file": os.path.relpath(file),
            "line": line,
            "function": function,
            "code": linecache.getline(file, line).strip(),
        }
        for file, line, function in [place for place in places if is_own(place[0])][-_MOST_FRAMES:]
    ]

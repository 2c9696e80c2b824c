"""What the probe uses of Python 3's library, for Python 2.7. Only its lowered copy imports this."""

from __future__ import annotations

import json
import math
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

monotonic = perf_counter = time.time
inf, nan = float("inf"), float("nan")


class PathLike:
    """Python 2 has no such objects."""


def fsdecode(path: Any) -> Any:
    return path if isinstance(path, bytes) else path.encode("utf-8")


fsencode = fspath = fsdecode


def makedirs(path: str, exist_ok: bool = False) -> None:
    if not (exist_ok and os.path.isdir(path)):
        os.makedirs(path)


def get_ident() -> Any:
    return threading.current_thread().ident


def Thread(*args: Any, **keywords: Any) -> threading.Thread:
    is_daemon = keywords.pop("daemon", False)
    thread = threading.Thread(*args, **keywords)
    thread.daemon = is_daemon
    return thread


def isfinite(number: float) -> bool:
    return not (math.isnan(number) or math.isinf(number))


@contextmanager
def suppress(*kinds: Any) -> Iterator[None]:
    try:  # noqa: SIM105
        yield
    except kinds:
        pass


def lru_cache(maxsize: int | None = None) -> Any:
    def decorate(function: Any) -> Any:
        results: dict[Any, Any] = {}

        def cached(*args: Any) -> Any:
            if args not in results:
                if len(results) == maxsize:
                    results.clear()
                results[args] = function(*args)
            return results[args]

        return cached

    return decorate


def load(file: Any) -> Any:
    return loads(file.read())


def loads(text: str) -> Any:
    """With Python 2's own strings, which are bytes."""
    return _each_string(json.loads(text, object_pairs_hook=OrderedDict), fsdecode)


def dumps(value: Any) -> str:
    return json.dumps(_each_string(value, lambda text: fsdecode(text).decode("utf-8", "replace")))


def _each_string(value: Any, change: Any) -> Any:
    if isinstance(value, dict):
        return {_each_string(k, change): _each_string(v, change) for k, v in value.items()}
    if isinstance(value, (list, tuple)):
        return [_each_string(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def spelled(value: Any) -> str:
    """`repr` as Python 3 has it, since data is compared by that."""
    if isinstance(value, (list, tuple)):
        items = ", ".join(map(spelled, value))
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, bytes):
        return f"b{value!r}"
    return str(value) if isinstance(value, int) else repr(value).lstrip("u")


def hexadecimal(data: bytes) -> str:
    return "".join(f"{byte:02x}" for byte in bytearray(data))


def merged(*parts: Any) -> Any:
    """A dict that keeps its order."""
    result: Any = OrderedDict()
    for part in parts:
        result.update(part)
    return result


def spread(values: Any, before: int, after: int) -> list[Any]:
    """What the targets of `a, *b, c = values` get."""
    items = list(values)
    end = len(items) - after
    return [*items[:before], items[before:end], *items[end:]]


def with_default(function: Any, values: Any, **keywords: Any) -> Any:
    default, items = keywords.pop("default"), list(values)
    return function(items, **keywords) if items else default


class field:
    def __init__(self, default_factory: Any) -> None:
        self.make = default_factory


def dataclass(cls: Any = None, **_: Any) -> Any:
    """The lowering lists a class's fields in `_fields`. Instances compare by identity."""

    def initialise(self: Any, *args: Any, **keywords: Any) -> None:
        for name in cls._fields:
            default = getattr(cls, name, None)
            setattr(self, name, default.make() if isinstance(default, field) else default)
        vars(self).update(zip(cls._fields, args), **keywords)  # noqa: B905

    if cls is None:
        return dataclass
    cls.__init__ = initialise
    return cls

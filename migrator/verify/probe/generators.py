"""Python's and NumPy's generators give both sides the same numbers, whether seeded or not.

A seed that the program states is kept, so a migration that changes its numbers still shows. The
main thread has the real generators. Whatever runs beside it, or reads ahead, gets a *stream* of
its own, so that timing cannot decide who gets which number.
"""

from __future__ import annotations

import itertools
import numbers
import os
import random
import re
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .file_calls import is_users
from .patching import after_import, replace

_SEED = 1
_GYM_SEEDS = "gym.utils.seeding"
_CLOCK_UNITS = (1, 1e3, 1e6, 1e9)
_KERAS_BACKEND = re.compile(r"keras\b.*backend$")
_SHIM_KERAS = "tfmigrate_compat.tf1.standalone_keras."  # A library, though it lies in the tree.
_PASSING_ON = ("tfmigrate_compat.python2_random", "tfmigrate_compat.libraries.")
_KINDS = ("python", "numpy")


class _State:
    main = threading.current_thread()
    current = threading.local()  # Its `stream`, where one is set.
    streams: dict[str, Stream] = {}
    stated: dict[str, Any] = {"python": None, "numpy": None}  # The program's seeds.
    fresh = threads = 0
    names = itertools.count()


class Stream:
    def __init__(self, name: str) -> None:
        seeds = [seed if isinstance(seed, int) else None for seed in map(stated_seed, _KINDS)]
        self._seed = zlib.crc32(f"{name} {seeds}".encode()) & 0x7FFFFFFF
        self.generators: dict[str, Any] = {}  # Those that it has been asked for.

    def generator(self, kind: str) -> Any:
        if kind not in self.generators:
            make = random.Random if kind == "python" else sys.modules["numpy.random"].RandomState
            self.generators[kind] = make(self._seed)
            if kind == "python":
                _choose_as_python_2(self.generators[kind], stated_seed(kind) is None)
        return self.generators[kind]


def stated_seed(kind: str) -> Any:
    return _State.stated[kind]


def stream(name: str) -> Stream:
    """It goes on where it was last left."""
    if name not in _State.streams:
        _State.streams[name] = Stream(name)
    return _State.streams[name]


@contextmanager
def drawing_from(chosen: Stream, overrules: bool = False) -> Iterator[None]:
    """The choice of a caller stands, unless this one overrules it."""
    before = getattr(_State.current, "stream", None)
    _State.current.stream = chosen if overrules else before or chosen
    try:
        yield
    finally:
        _State.current.stream = before


def fix() -> None:
    replace(random.Random, "seed", _seed_own)
    _seed(random._inst, "python", True)
    _divert(random, "python", random._inst)
    after_import("numpy.random", _fix_numpy)
    replace(os, "urandom", _system_entropy)
    replace(tempfile, "_get_candidate_names", _temporary_names)


def _temporary_names(real: Any) -> Any:
    """A file's name can be part of the data."""
    frame: Any = sys._getframe(2)
    while frame.f_globals is vars(tempfile):
        frame = frame.f_back
    return (str(n).zfill(8) for n in _State.names) if is_users(frame.f_code.co_filename) else real()


def _fix_numpy(module: Any) -> None:
    module.seed(_SEED)
    _divert(module, "numpy", module.rand.__self__)
    for name in ("bit_generator", "_bit_generator"):
        replace(getattr(module, name, None), "randbits", _entropy)


def _divert(module: Any, kind: str, shared: Any) -> None:
    def diverted(name: str) -> Any:
        def call(real: Any, *args: Any, **keywords: Any) -> Any:
            caller, chosen = _drawing_code(sys._getframe(2)), _current_stream()
            module = str(caller.f_globals.get("__name__"))
            is_library = module.startswith(_SHIM_KERAS) or not is_users(caller.f_code.co_filename)
            if stated_seed(kind) is None and is_library:
                # Libraries name things and seed their ops from these, each version in its own way.
                if kind == "python" and not chosen:
                    chosen = stream(module.partition(".")[0])
                if kind == "numpy" and name == "randint" and _KERAS_BACKEND.search(module):
                    return None  # An op without a seed has its draws replayed.
            generator = chosen.generator(kind) if chosen else shared
            if name == "seed":
                return _seed(generator, kind, not chosen, *args, *keywords.values())
            return (getattr(generator, name) if chosen else real)(*args, **keywords)

        return call

    for name, value in list(vars(module).items()):
        if getattr(value, "__self__", None) is shared or name == "seed":
            replace(module, name, diverted(value.__name__))


def _drawing_code(frame: Any) -> Any:
    """Parts of the shim only stand between the program and a generator."""
    while str(frame.f_globals.get("__name__")).startswith(_PASSING_ON):
        frame = frame.f_back
    return frame


def _current_stream() -> Stream | None:
    current = _State.current
    if getattr(current, "stream", None) or threading.current_thread() is _State.main:
        return getattr(current, "stream", None)
    if not hasattr(current, "own"):
        _State.threads += 1
        current.own = Stream(f"thread {_State.threads}")
    own: Stream = current.own
    return own


def _seed(generator: Any, kind: str, is_shared: bool, seed: Any = None, *more: Any) -> None:
    is_stated = not _is_by_chance(seed)
    if is_shared:
        _State.stated[kind] = seed if is_stated else None
    generator.seed(seed if is_stated else _fresh(), *more)
    if kind == "python":
        _choose_as_python_2(generator, not is_stated)


def _seed_own(real: Any, generator: Any, a: Any = None, *args: Any, **keywords: Any) -> None:
    """For a generator that the program makes."""
    frame: Any = sys._getframe(2)
    frame = _drawing_code(frame.f_back if frame.f_globals is vars(random) else frame)
    is_fixed = _is_by_chance(a) and is_users(frame.f_code.co_filename)
    real(generator, _fresh() if is_fixed else a, *args, **keywords)
    _choose_as_python_2(generator, is_fixed)


def _entropy(real: Any, bits: int) -> int:
    """Only the program's generators are counted. How many a library makes varies by version."""
    return _fresh() if is_users(sys._getframe(2).f_code.co_filename) else _SEED


def _system_entropy(real: Any, size: int) -> Any:
    """Gym seeds its environments from it. Other libraries make keys and unique names."""
    caller = sys._getframe(2)
    is_own = is_users(caller.f_code.co_filename)
    if not is_own and caller.f_globals.get("__name__") != _GYM_SEEDS:
        return real(size)
    source = random.Random(_fresh() if is_own else _SEED)
    return bytes(bytearray(source.getrandbits(8) for _ in range(size)))


def _fresh() -> int:
    _State.fresh += 1
    return _SEED + _State.fresh


def _is_by_chance(seed: Any) -> bool:
    """No seed, or the time."""
    if not isinstance(seed, numbers.Real):
        return seed is None or type(seed).__name__ == "datetime"
    return any(abs(float(seed) / unit - time.time()) < 3600 for unit in _CLOCK_UNITS)


def _choose_as_python_2(generator: Any, is_wanted: bool) -> None:
    """From one seed, Python 3 shuffles in another way. Without a seed, either way is right."""
    vars(generator).pop("_randbelow", None)
    if is_wanted and sys.version_info[0] > 2:  # noqa: UP036 - The probe also runs on 2.7.
        generator._randbelow = lambda count: int(generator.random() * count)

"""Python's and NumPy's generators give both sides the same numbers, whether seeded or not.

A seed that the program states is kept, so a migration that changes its numbers still shows.
"""

from __future__ import annotations

import numbers
import random
import sys
import time
from typing import Any

from .file_calls import is_users
from .patching import after_import, replace

_SEED = 1
_CLOCK_UNITS = (1, 1e3, 1e6, 1e9)


def fix() -> None:
    _Python().install()
    after_import("numpy.random", _NumPy().install)


def _is_by_chance(seed: Any) -> bool:
    """No seed, or the time."""
    if not isinstance(seed, numbers.Real):
        return seed is None or type(seed).__name__ == "datetime"
    return any(abs(float(seed) / unit - time.time()) < 3600 for unit in _CLOCK_UNITS)


def _caller() -> Any:
    frame: Any = sys._getframe()
    while frame.f_back and ".verify.probe." in str(frame.f_globals.get("__name__")):
        frame = frame.f_back
    return frame


def _is_keras_asking() -> bool:
    """Keras takes seeds for its ops from these generators, and each version takes others."""
    module = str(_caller().f_globals.get("__name__"))
    return "keras" in module and ("backend" in module or module.endswith("seed_generator"))


class _Python:
    def __init__(self) -> None:
        self._is_seeded = False
        self._count = 0
        self._for_keras = random.Random(_SEED)

    def install(self) -> None:
        replace(random.Random, "seed", self._seed_own)
        replace(random, "seed", self._seed)
        replace(random, "randint", self._randint)
        random.seed()

    def _fresh(self) -> int:
        self._count += 1
        return _SEED + self._count

    def _seed(self, real: Any, a: Any = None, *args: Any, **keywords: Any) -> None:
        self._is_seeded = not _is_by_chance(a)
        real(a if self._is_seeded else self._fresh(), *args, **keywords)
        _choose_as_python_2(getattr(random, "_inst"), not self._is_seeded)  # noqa: B009

    def _seed_own(self, real: Any, generator: Any, a: Any = None, *args: Any, **kw: Any) -> None:
        frame = _caller()
        frame = frame.f_back if frame.f_globals is vars(random) else frame
        is_fixed = _is_by_chance(a) and is_users(frame.f_code.co_filename)
        real(generator, self._fresh() if is_fixed else a, *args, **kw)
        _choose_as_python_2(generator, is_fixed)

    def _randint(self, real: Any, *args: Any, **keywords: Any) -> Any:
        is_apart = not self._is_seeded and _is_keras_asking()
        return (self._for_keras.randint if is_apart else real)(*args, **keywords)


def _choose_as_python_2(generator: Any, is_wanted: bool) -> None:
    """From one seed, Python 3 shuffles in another way. Without a seed, either way is right."""
    vars(generator).pop("_randbelow", None)
    if is_wanted and sys.version_info[0] > 2:  # noqa: UP036 - The probe also runs on 2.7.
        generator._randbelow = lambda count: int(generator.random() * count)


class _NumPy:
    def __init__(self) -> None:
        self._is_seeded = False
        self._count = 0

    def install(self, module: Any) -> None:
        module.seed(_SEED)
        replace(module, "seed", self._seed)
        replace(module, "randint", self._randint)
        for name in ("bit_generator", "_bit_generator"):
            replace(getattr(module, name, None), "randbits", self._entropy)

    def _seed(self, real: Any, seed: Any = None) -> None:
        self._is_seeded = not _is_by_chance(seed)
        self._count += not self._is_seeded
        real(seed if self._is_seeded else _SEED + self._count)

    def _entropy(self, real: Any, bits: int) -> Any:
        """For a generator of the program's own. Those of libraries vary with their version."""
        self._count += is_users(_caller().f_code.co_filename)
        return _SEED + self._count

    def _randint(self, real: Any, *args: Any, **keywords: Any) -> Any:
        """An op without a seed has its draws replayed."""
        is_seed = args in ((10e6,), (10e8,)) if len(args) == 1 and type(args[0]) is float else False
        if is_seed and not self._is_seeded and _is_keras_asking():
            return None
        return real(*args, **keywords)

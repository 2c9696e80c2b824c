"""The draws that Python 2 made from a seed. Python 3 has the same floats, but other integers."""

from __future__ import annotations  # `verify` also imports it on Python 3.7.

import math
import random as _random
from typing import Any

_FLOAT_STEPS = 2**53


class Random(_random.Random):
    def _below(self, count: int) -> int:
        if count >= _FLOAT_STEPS:  # A float cannot pick among so many.
            return super().randrange(count)
        return int(self.random() * count)

    def randrange(self, start: Any, stop: Any = None, step: Any = 1) -> int:
        bounds = [start] if stop is None else [start, stop, step]
        if any(bound != int(bound) for bound in bounds):
            raise ValueError(f"randrange needs whole numbers, not {bounds}")
        choices = range(*map(int, bounds))
        if not choices:
            raise ValueError(f"empty range for randrange: {choices}")
        return choices[self._below((choices[-1] - choices.start) // choices.step + 1)]

    def randint(self, a: Any, b: Any) -> int:
        return self.randrange(a, b + 1)

    def choice(self, seq: Any) -> Any:
        return seq[self._below(len(seq))]

    def shuffle(self, x: Any, random: Any = None) -> None:
        draw = random or self.random
        for last in range(len(x) - 1, 0, -1):
            other = int(draw() * (last + 1))
            x[last], x[other] = x[other], x[last]

    def sample(self, population: Any, k: int) -> list[Any]:  # type: ignore[override]
        count = len(population)
        if not 0 <= k <= count:
            raise ValueError("sample larger than population")
        if hasattr(population, "keys") or not hasattr(population, "__getitem__"):
            is_drained, population = hasattr(population, "keys"), list(population)
        else:
            is_drained = False
        # Python 2 drew from a shrinking copy where that took less memory than a set of indexes.
        if is_drained or count <= 21 + (4 ** math.ceil(math.log(3 * k, 4)) if k > 5 else 0):
            left, taken = list(population), []
            for _ in range(k):
                index = self._below(len(left))
                taken.append(left[index])
                left[index] = left[-1]
                left.pop()
            return taken
        indexes: dict[int, None] = {}
        while len(indexes) < k:
            indexes[self._below(count)] = None
        return [population[index] for index in indexes]


class _Shared(Random):
    """Draws from the generator that `random.seed` seeds."""

    def random(self) -> float:
        return _random.random()

    def getrandbits(self, k: int) -> int:
        return _random.getrandbits(k)


_shared = _Shared()
choice, randint, randrange = _shared.choice, _shared.randint, _shared.randrange
sample, shuffle = _shared.sample, _shared.shuffle

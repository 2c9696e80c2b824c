"""`random` takes sets, whole floats and any seed, as it did on Python 3.7."""

import random
import sys
from collections.abc import Set
from typing import Any

from .old_calls import retrying
from .own_code import intercept

USED_BY = ("random.Random", "random.randint", "random.randrange", "random.sample", "random.seed")


def _whole(bound: Any) -> Any:
    is_whole = hasattr(bound, "__float__") and int(bound) == bound
    return int(bound) if is_whole else bound


def _seed(seed: Any) -> Any:
    """Any other object stood for its hash, without a sign."""
    is_taken = seed is None or isinstance(seed, (int, float, str, bytes, random.Random))
    return seed if is_taken else hash(seed) % (2 * sys.maxsize + 2)


def _population(given: Any) -> Any:
    return tuple(given) if isinstance(given, Set) else given


def _new_generator(present: Any, generator: Any, x: Any = None) -> None:
    present(generator, _seed(x))


def restore() -> None:
    for owner in (random, random.Random):
        intercept(owner, "randint randrange", retrying(_whole, TypeError))
        intercept(owner, "sample", retrying(_population, TypeError))
        intercept(owner, "seed", retrying(_seed, TypeError))
    intercept(random.Random, "__init__", _new_generator)

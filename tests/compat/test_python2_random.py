import random

import pytest

from tfmigrate.compat import python2_random


def draws(source):
    items = list(range(8))
    source.shuffle(items)
    return [
        items,
        source.choice("abcdefg"),
        source.randint(-5, 500),
        source.randrange(10.0),
        source.randrange(90, 3, -7),
        source.sample(range(10), 3),
        source.sample(range(30), 5),
        source.sample(range(80), 6),
        source.sample(range(90), 6),
    ]


# What Python 2.7 gives for the seed 7.
EXPECTED = [
    [5, 4, 6, 7, 0, 3, 1, 2],
    "d",
    13,
    4,
    90,
    [0, 3, 6],
    [3, 6, 18, 28, 17],
    [31, 77, 3, 66, 22, 10],
    [10, 27, 73, 16, 52, 57],
]


def test_the_functions_follow_the_seed_of_the_standard_module():
    random.seed(7)
    assert draws(python2_random) == EXPECTED


def test_a_generator_of_its_own():
    assert draws(python2_random.Random(7)) == EXPECTED


@pytest.mark.parametrize("bounds", [(0,), (3, 3), (1.5,)])
def test_bad_bounds_raise(bounds):
    with pytest.raises(ValueError, match="randrange"):
        python2_random.randrange(*bounds)

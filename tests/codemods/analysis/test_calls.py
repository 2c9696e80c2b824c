import ast

import pytest

from tfmigrate.codemods.analysis.apis.flags import flags_defined
from tfmigrate.codemods.analysis.apis.seeds import is_seeded
from tfmigrate.codemods.analysis.arguments import bind
from tfmigrate.codemods.analysis.effects import Effect

from .probing import probed, probed_alone


@pytest.mark.parametrize(
    ("call", "parameters", "expected"),
    [
        ("f(1, b=2)", "a b", {"a": "1", "b": "b=2"}),
        ("f(1, *rest, 3, **more)", "a b c", {"a": "1"}),
        ("f(1, 2, c=3)", "a *args **kwargs", {"a": "1", "c": "c=3"}),
        ("f(1, a=2)", "a b", None),
        ("f(1, 2)", "a", None),
    ],
)
def test_arguments_are_bound_as_python_binds_them(call, parameters, expected):
    bound = bind(ast.parse(call, mode="eval").body, parameters.split())
    assert (bound and {name: ast.unparse(given) for name, given in bound.items()}) == expected


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("probe(sum(x))", "sum"),
        ("sum = f\nprobe(sum(x))", ""),
        ("from numpy import *\nprobe(sum(x))", ""),
    ],
)
def test_a_builtin_can_be_hidden(text, name):
    assert probed_alone(text)[1].called_builtin == name


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("data.shuffle(9, 7)", True),
        ("data.shuffle(9, **options)", True),
        ("data.shuffle(9, seed=no_seed)", False),
        ("tf.data.experimental.shuffle_and_repeat(9, 2)", False),
        ("tf.image.random_crop(x, size, 7)", True),
    ],
)
def test_a_seed_is_anything_but_none(call, expected):
    facts, place = probed_alone(f"no_seed = None\nprobe({call})")
    assert is_seeded(facts.values, place) == expected


def test_flags_are_read_from_syntax():
    _, place = probed_alone("""
        # tf.flags.DEFINE_string("commented", "", "")
        tf.flags.DEFINE_float(  # The rate, at first.
            name="rate", default=0.5, help="")
        probe(parser.add_argument("-n", "--batch-size", help="(rows)", type=int, default=8))
    """)
    flags = [(flag.name, flag.type, flag.default.value) for flag in flags_defined(place.module)]
    assert flags == [("rate", "float", 0.5), ("batch_size", "integer", 8)]


def test_effects_are_followed_into_other_files():
    lib = "import tensorflow as tf\ndef noise():\n  return tf.random_normal([], seed=1)"
    facts, place = probed({"main.py": "import lib\nprobe(lib.noise() + 1)", "lib.py": lib})
    assert {Effect.RANDOM, Effect.SEEDED} <= facts.effects.of_running([place]).keys()
    assert facts.effects.behind([place])[Effect.RANDOM].module.path == "lib.py"

"""A slice of the sweep of Keras, against what TF 1.15.5 gave."""

import re
from importlib.util import find_spec

import pytest

pytest.importorskip("numpy")

from . import sides  # noqa: E402

_SLICE = re.compile(
    r"A GAN|An optimizer|of one's own without|after save|The best|NumPy's seed fixes a|Two outputs"
    r"|masked\(L.Dense\(3|Convolution2D|kind=list|zoom_range=0.2|Whitening|\"binary_cross.*=40"
    r"|batch_dot.*-1|clipnorm|Lambda is saved|is popped"
)


@pytest.mark.parametrize("keras", sides.KERASES)
def test_migrated_recipes_give_what_was_recorded(keras, tmp_path):
    if not find_spec("tensorflow"):
        pytest.skip("needs TensorFlow")
    old, known = sides.recorded(keras), sides.recipes()
    chosen = {
        name: known[name] for name in old if _SLICE.search(name) and not sides.reason(keras, name)
    }
    new = sides.migrated(tmp_path / "program", keras, chosen)
    assert len(new) > 10
    assert {name: how for name in new if (how := sides.difference(old[name], new[name]))} == {}


def test_only_rounding_is_no_difference():
    old = {"value": [1.0, ["acc"]]}
    assert sides.difference(old, {"value": [1.00001, ["acc"]]}) is None
    assert sides.difference(old, {"value": [1.01, ["acc"]]}) == "[0] was 1.0, is 1.01"
    assert sides.difference(old, {"value": [1.0, ["accuracy"]]})
    assert sides.difference(old, {"error": "ValueError"}) == "ValueError"

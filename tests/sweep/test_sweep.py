"""A slice of the sweep, against what TF 1.15.5 gave. `python -m tests.sweep --record` writes it."""

from importlib.util import find_spec

import pytest

from tests.proof.running import TF1_PYTHON

pytest.importorskip("numpy")

from . import recording  # noqa: E402
from .comparing import difference, reason  # noqa: E402
from .sides import Migrated, Original  # noqa: E402


def differences(call):
    rows = recording.read()
    found = {(code, edge): difference(code, old, call(code, edge)) for code, edge, old in rows}
    return {key: how for key, how in found.items() if how}


def test_migrated_calls_give_what_was_recorded():
    if not find_spec("tensorflow"):
        pytest.skip("needs TensorFlow")
    with Migrated(code for code, _, _ in recording.read()) as migrated:
        assert differences(migrated.call) == {}


@pytest.mark.tf1
def test_the_recording_is_true(tmp_path):
    with Original(TF1_PYTHON, tmp_path) as original:
        assert differences(lambda code, edge: original.ask("call", code, edge)) == {}


def result(*values, dtype="float32", shape=(None,)):
    array = {"dtype": dtype, "shape": [len(values)], "values": list(values)}
    return {"stage": "run", "dtypes": [dtype], "static shapes": [list(shape)], "values": [array]}


@pytest.mark.parametrize(
    ("new", "aspect"),
    [
        (result(1.00001, float("nan")), None),
        (result(1.0, float("nan"), shape=[2]), None),
        (result(1.01, float("nan")), "values"),
        (result(1.0, 0.0), "values"),
        (result(1.0, float("nan"), dtype="float64"), "dtypes"),
        (result(1.0, float("nan"), shape=[None, 1]), "static shapes"),
        ({"stage": "build", "error": "crash", "message": ""}, "error"),
    ],
)
def test_only_rounding_and_a_better_known_shape_are_no_difference(new, aspect):
    assert (difference("f()", result(1.0, float("nan")), new) or [None])[0] == aspect


def test_a_reason_covers_only_its_edge():
    assert reason("svd", "tf.svd(x(4, 3))", "nan", "values")
    assert not reason("svd", "tf.svd(x(4, 3))", "", "values")

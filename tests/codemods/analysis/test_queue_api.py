import pytest

from tfmigrate.codemods.analysis.apis.catalog import lookup
from tfmigrate.codemods.analysis.apis.queue_api import HAND_QUEUES, SIGNATURES
from tfmigrate.codemods.syntax.module import api_name

QUEUE_NAMES = {*SIGNATURES, *HAND_QUEUES}


@pytest.mark.parametrize(
    "inner", ["training.input", "training.training", "ops.io_ops", "ops.data_flow_ops"]
)
def test_a_queue_name_is_the_same_through_a_module_that_defines_it(inner):
    names = (f"tensorflow.python.{inner}.{name.rpartition('.')[2]}" for name in QUEUE_NAMES)
    defined = [name for name in names if not lookup(name).is_gone]
    assert defined
    assert set(map(api_name, defined)) <= QUEUE_NAMES


def test_bucketing_and_slim_resolve_through_their_inner_modules_and_private_names_do_not():
    contrib = "tensorflow.contrib"
    assert api_name(f"{contrib}.training.python.training.bucket_ops.bucket") in SIGNATURES
    assert api_name(f"{contrib}.slim.python.slim.data.prefetch_queue.prefetch_queue") in SIGNATURES
    assert api_name("tensorflow.python.training.input._batch") == "tf.python.training.input._batch"

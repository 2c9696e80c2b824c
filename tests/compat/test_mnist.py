import gzip
import struct
import zlib

import numpy as np
import pytest
import tensorflow as tf

from tfmigrate.compat import mnist

# What the loader of TensorFlow 1.15.5 gives.
RECORDED = [
    (7, {}, "float32 (4, 784) uint8 2 3e801e47"),
    (None, {"seed": 3, "one_hot": True}, "float32 (4, 784) float64 2 9f4a9d0a"),
    (7, {"seed": 3, "reshape": False, "dtype": tf.uint8}, "uint8 (4, 28, 28, 1) uint8 2 88dc296c"),
]


@pytest.fixture
def folder(tmp_path):
    random = np.random.RandomState(0)
    for split, count in (("train", 12), ("t10k", 5)):
        for name, shape, top in (
            ("images-idx3", (count, 28, 28), 256),
            ("labels-idx1", (count,), 10),
        ):
            header = struct.pack(f">{len(shape) + 1}I", 0x800 + len(shape), *shape)
            content = header + random.randint(0, top, shape).astype(np.uint8).tobytes()
            (tmp_path / f"{split}-{name}-ubyte.gz").write_bytes(gzip.compress(content))
    return tmp_path


def summary(folder, graph_seed, **options):
    with tf.Graph().as_default():
        tf.compat.v1.set_random_seed(graph_seed)
        data = mnist.read_data_sets(str(folder), validation_size=2, **options)
    arrays = [data.validation.images, data.test.labels]
    for _ in range(7):
        arrays += data.train.next_batch(4)
    checksum = zlib.crc32(b"".join(array.tobytes() for array in arrays))
    images, labels = arrays[-2:]
    return (
        f"{images.dtype} {images.shape} {labels.dtype} {data.train.epochs_completed} {checksum:08x}"
    )


@pytest.mark.parametrize(("graph_seed", "options", "recorded"), RECORDED)
def test_the_batches_are_those_of_tensorflow_1(folder, graph_seed, options, recorded):
    assert summary(folder, graph_seed, **options) == recorded


def test_missing_files_are_fetched_from_the_source(folder):
    source = f"{folder.as_uri()}/"
    data = mnist.read_data_sets(str(folder / "new"), validation_size=2, source_url=source)
    assert [part.num_examples for part in data] == [10, 2, 5]


def test_the_tutorial_model_learns_under_its_old_variable_names():
    v1 = tf.compat.v1
    with tf.Graph().as_default():
        v1.set_random_seed(0)
        logits = mnist.inference(tf.eye(3, mnist.IMAGE_PIXELS), 32, 16)
        labels = tf.range(3)
        step = mnist.training(mnist.loss(logits, labels), 1.0)
        correct = mnist.evaluation(logits, labels)
        names = [variable.op.name for variable in v1.global_variables()]
        with v1.Session() as session:
            session.run(v1.global_variables_initializer())
            for _ in range(100):
                session.run(step)
            assert session.run(correct) == 3
    assert names[3:] == [
        "hidden2/biases",
        "softmax_linear/weights",
        "softmax_linear/biases",
        "global_step",
    ]

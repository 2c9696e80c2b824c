"""The MNIST loader and the small model of TensorFlow 1's tutorials.

TensorFlow is imported late, so that a program's own settings come before it.
"""

import gzip
import math
import os
import struct
from typing import Any, NamedTuple
from urllib.request import urlretrieve

import numpy as np

SOURCE_URL = DEFAULT_SOURCE_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
NUM_CLASSES = 10
IMAGE_SIZE = 28
IMAGE_PIXELS = IMAGE_SIZE * IMAGE_SIZE


def _v1() -> Any:
    import tensorflow as tf

    return tf.compat.v1


class DataSet:
    def __init__(
        self,
        images: Any,
        labels: Any,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = "float32",
        reshape: bool = True,
        seed: Any = None,
    ) -> None:
        # The loader always reseeded NumPy: from the graph's seed if there is one.
        graph_seed, own_seed = _v1().random.get_seed(seed)
        np.random.seed(graph_seed if seed is None else own_seed)
        type_name = _v1().as_dtype(dtype).base_dtype.name
        if type_name not in ("uint8", "float32"):
            raise TypeError(f"Images can be uint8 or float32, not {type_name}.")
        if not fake_data:
            if len(images) != len(labels):
                raise ValueError(f"There are {len(images)} images and {len(labels)} labels.")
            if reshape:
                images = images.reshape(len(images), images.shape[1] * images.shape[2])
            if type_name == "float32":
                images = images.astype(np.float32) * (1 / 255)
        self.one_hot = one_hot
        # Programs assign to these private names to take a subset.
        self._images, self._labels = images, labels
        self._num_examples = 10_000 if fake_data else len(images)
        self._epochs_completed = self._index_in_epoch = 0

    images = property(lambda self: self._images)
    labels = property(lambda self: self._labels)
    num_examples = property(lambda self: self._num_examples)
    epochs_completed = property(lambda self: self._epochs_completed)

    def next_batch(self, batch_size: int, fake_data: bool = False, shuffle: bool = True) -> Any:
        """A batch runs on from the end of one epoch into the next."""
        if fake_data:
            label = [1] + [0] * (NUM_CLASSES - 1) if self.one_hot else 0
            return [[1] * IMAGE_PIXELS] * batch_size, [label] * batch_size
        if shuffle and self._epochs_completed == self._index_in_epoch == 0:
            self._shuffle()
        left = self._num_examples - self._index_in_epoch
        if batch_size <= left:
            return self._take(batch_size)
        ending = self._take(left)
        self._epochs_completed += 1
        self._index_in_epoch = 0
        if shuffle:
            self._shuffle()
        parts = zip(ending, self._take(batch_size - left), strict=True)
        return tuple(np.concatenate(part) for part in parts)

    def _take(self, count: int) -> tuple[Any, Any]:
        rows = slice(self._index_in_epoch, self._index_in_epoch + count)
        self._index_in_epoch += count
        return self._images[rows], self._labels[rows]

    def _shuffle(self) -> None:
        order = np.random.permutation(self._num_examples)
        self._images, self._labels = self._images[order], self._labels[order]


class Datasets(NamedTuple):
    train: Any
    validation: Any
    test: Any


def _read_idx(file: Any, dimensions: int) -> Any:
    name = getattr(file, "name", "the stream")
    print("Extracting", name)
    content = gzip.decompress(file.read())
    magic, *shape = struct.unpack_from(f">{dimensions + 1}I", content)
    if magic != 0x800 + dimensions:
        raise ValueError(f"{name} is not the MNIST file that its name says.")
    return np.frombuffer(content, np.uint8, math.prod(shape), 4 * (dimensions + 1)).reshape(shape)


def extract_images(f: Any) -> Any:
    return _read_idx(f, 3)[..., np.newaxis]


def extract_labels(f: Any, one_hot: bool = False, num_classes: int = NUM_CLASSES) -> Any:
    labels = _read_idx(f, 1)
    return dense_to_one_hot(labels, num_classes) if one_hot else labels


def dense_to_one_hot(labels_dense: Any, num_classes: int = NUM_CLASSES) -> Any:
    return np.eye(num_classes)[labels_dense.ravel()]


def maybe_download(filename: str, work_directory: str, source_url: str) -> str:
    path = os.path.join(work_directory, filename)
    gfile = _v1().io.gfile
    if not gfile.exists(path):
        gfile.makedirs(work_directory or ".")
        gfile.copy(urlretrieve(source_url)[0], path)
        print("Downloaded", filename)
    return path


def read_data_sets(
    train_dir: str,
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = "float32",
    reshape: bool = True,
    validation_size: int = 5000,
    seed: Any = None,
    source_url: str = DEFAULT_SOURCE_URL,
) -> Datasets:
    if fake_data:
        return Datasets(*(DataSet([], [], True, one_hot, dtype, seed=seed) for _ in range(3)))

    def opened(name: str) -> Any:
        path = maybe_download(name, train_dir, (source_url or DEFAULT_SOURCE_URL) + name)
        return _v1().io.gfile.GFile(path, "rb")

    def read(split: str) -> tuple[Any, Any]:
        with opened(f"{split}-images-idx3-ubyte.gz") as file:
            images = extract_images(file)
        with opened(f"{split}-labels-idx1-ubyte.gz") as file:
            return images, extract_labels(file, one_hot)

    (images, labels), test = read("train"), read("t10k")
    if not 0 <= validation_size <= len(images):
        raise ValueError(f"validation_size is {validation_size}, of {len(images)} images.")
    train = images[validation_size:], labels[validation_size:]
    validation = images[:validation_size], labels[:validation_size]
    parts = (train, validation, test)
    return Datasets(*(DataSet(*part, False, one_hot, dtype, reshape, seed) for part in parts))


def load_mnist(train_dir: str = "MNIST-data") -> Datasets:
    return read_data_sets(train_dir)


def load_dataset(name: str) -> Datasets:
    if name != "mnist":
        raise ValueError(f"Only 'mnist' is left of the sample data sets, not {name!r}.")
    return load_mnist()


def inference(images: Any, hidden1_units: int, hidden2_units: int) -> Any:
    v1, values, width = _v1(), images, IMAGE_PIXELS
    layers = {"hidden1": hidden1_units, "hidden2": hidden2_units, "softmax_linear": NUM_CLASSES}
    for scope, units in layers.items():
        with v1.name_scope(scope):
            start = v1.truncated_normal([width, units], stddev=1 / math.sqrt(width))
            weights = v1.Variable(start, name="weights")
            values = v1.matmul(values, weights) + v1.Variable(v1.zeros([units]), name="biases")
            if scope.startswith("hidden"):
                values = v1.nn.relu(values)
        width = units
    return values


def loss(logits: Any, labels: Any) -> Any:
    return _v1().losses.sparse_softmax_cross_entropy(_v1().cast(labels, "int64"), logits)


def training(loss: Any, learning_rate: Any) -> Any:
    v1 = _v1()
    v1.summary.scalar("loss", loss)
    step = v1.Variable(0, trainable=False, name="global_step")
    return v1.train.GradientDescentOptimizer(learning_rate).minimize(loss, step)


def evaluation(logits: Any, labels: Any) -> Any:
    v1 = _v1()
    return v1.reduce_sum(v1.cast(v1.nn.in_top_k(logits, labels, 1), "int32"))

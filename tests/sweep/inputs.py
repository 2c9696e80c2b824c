"""The values that the sweep's calls are made of. This runs on TF 1.15.5 too, so on Python 3.7.

An edge changes every value that a call makes: `nan` puts NaN into each `x(...)`, in other places.
"""

import io
import zlib

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
DTYPES = ("float64", "float16", "int32", "int64", "uint8", "complex64")
# The edges that change each kind of value.
EDGES = {
    "float": ("nan", "inf", "ties", "zeros", "large", "empty", "unknown", "numpy", *DTYPES),
    "index": ("negative", "beyond", "long", "empty", "unknown", "numpy"),
    "text": ("odd", "empty", "unknown", "numpy"),
    "other": ("empty", "unknown", "numpy"),
}
_ODD = [b"", b" a  b ", "é中\U0001f600".encode(), b"\xff\xfe", b"1e40", b"-0x1F", b"a\0b", b"nan"]


class Made:
    """What the current call has asked for."""

    edges, kinds, floats, count = (), set(), [], 0

    @classmethod
    def start(cls, edge):
        cls.edges, cls.kinds, cls.floats, cls.count = edge.split(), set(), [], 0


def _draws():
    Made.count += 1
    return np.random.RandomState(Made.count)


def _tensor(array, kind):
    Made.kinds.add(kind)
    if "empty" in Made.edges and array.ndim:
        array = array[:0]
    if "numpy" in Made.edges:
        return array
    tensor = tf.constant(array, tf.as_dtype(array.dtype))
    if "unknown" in Made.edges:
        tensor = v1.placeholder_with_default(tensor, [None, *array.shape[1:]][: array.ndim])
    if tensor.dtype.is_floating:
        Made.floats.append(tensor)
    return tensor


def floats(values):
    array = np.array(values, np.float32)
    flat, places = array.reshape(-1), _draws().permutation(array.size)[: array.size // 4 + 1]
    for edge in Made.edges:
        if edge == "nan":
            flat[places] = np.nan
        elif edge == "inf":
            flat[places] = np.resize([np.inf, -np.inf], len(places))
        elif edge == "ties":
            flat[:] = np.round(flat * 2) / 2
        elif edge == "zeros":
            flat[:] = 0
        elif edge == "large":
            flat *= np.resize([30, 300, 1e5, 1e10], flat.size)
        elif edge in DTYPES:
            whole = np.round(array * 4).astype("int64")
            array = (whole if "int" in edge else array).astype(edge)
    return _tensor(np.asarray(array), "float")


def x(*shape):
    return floats(_draws().normal(size=shape))


def unit(*shape):
    return floats(_draws().uniform(0.05, 0.95, shape))


def bits(*shape):
    return floats(_draws().randint(0, 2, shape))


def definite(size):
    root = _draws().normal(size=(size, size))
    return floats(root @ root.T + np.eye(size))


def waves(*shape):
    return _tensor(_draws().normal(size=(*shape, 2)).dot([1, 1j]).astype("complex64"), "other")


def indices(values, dtype="int32"):
    array = np.array(values, "int64" if "long" in Made.edges else dtype)
    if "negative" in Made.edges:
        array.reshape(-1)[:1] = -1
    if "beyond" in Made.edges:
        array.reshape(-1)[-1:] = 40
    return _tensor(array, "index")


def ids(*shape, below=3, dtype="int32"):
    return indices(_draws().randint(0, below, shape), dtype)


def longs(*shape, below=3):
    return ids(*shape, below=below, dtype="int64")


def flags(*shape):
    return _tensor(_draws().uniform(size=shape) < 0.6, "other")


def pixels(*shape):
    return _tensor(_draws().randint(0, 256, shape).astype("uint8"), "other")


def text(*values):
    values = _ODD if "odd" in Made.edges else values or ["a b", "Cd,e", "12", "a b"]
    return _tensor(np.array(values, object), "text")


def sparse(values=None):
    places = [[0, 0], [0, 2], [2, 1], [2, 2], [2, 3]][: 0 if "empty" in Made.edges else 5]
    values = x(5) if values is None else values
    return tf.SparseTensor(np.array(places, "int64").reshape(-1, 2), values, [3, 4])


def ragged(values=None):
    return tf.RaggedTensor.from_row_splits(x(5) if values is None else values, [0, 2, 2, 5])


def boxes():
    """Some are equal, some overlap by exactly a half or not at all, and one has no area."""
    corners = [[0, 0, 4, 4], [0, 0, 4, 2], [0, 4, 4, 8], [0, 4, 2, 8], [0, 0, 4, 4], [1, 1, 5, 5]]
    return floats(np.array([*corners, [6, 6, 6, 6], [8, 8, 5, 5]]) / 8)


def variable(*shape, resource=False):
    return v1.Variable(x(*shape), use_resource=resource)


def rows():
    """The same under every edge: datasets only pass values on."""
    return v1.data.Dataset.from_tensor_slices(_draws().normal(size=(5, 2)).astype("float32"))


def cell(size=3):
    return v1.nn.rnn_cell.GRUCell(size)


def encoded(kind, mode="RGB"):
    from PIL import Image

    ramp = np.add.outer(np.arange(16) * 9, np.arange(48) * 2).reshape(16, 16, 3).astype("uint8")
    if kind == "JPEG":  # Pillow's own bytes would differ between its versions.
        return tf.image.encode_jpeg(ramp if mode == "RGB" else ramp[..., :1])
    stream = io.BytesIO()
    Image.fromarray(ramp // 64 * 64 if kind == "GIF" else ramp).convert(mode).save(stream, kind)
    return stream.getvalue()


def example(number=1):
    message = tf.train.Example()
    message.features.feature["a"].int64_list.value.append(number)
    message.features.feature["b"].float_list.value.extend([0.5] * number)
    return message.SerializeToString(deterministic=True)


def sequence_example():
    message = tf.train.SequenceExample()
    for number in range(3):
        message.feature_lists.feature_list["a"].feature.add().int64_list.value.append(number)
    return message.SerializeToString()


def features():
    return {"a": tf.io.FixedLenFeature([], tf.int64), "b": tf.io.VarLenFeature(tf.float32)}


def file(content="a,b\n1,2.5\n3,\n5,6\n"):
    """A file in the working folder, which is a scratch folder."""
    name = f"{zlib.crc32(content.encode())}.txt"
    with open(name, "w", newline="") as stream:
        stream.write(content)
    return name


def records():
    with tf.io.TFRecordWriter("examples.tfrecord") as writer:
        for number in range(5):
            writer.write(example(number))
    return "examples.tfrecord"


def members(value, names):
    """The named attributes of a value, with methods called."""
    found = (getattr(value, name) for name in names.split())
    return [member() if callable(member) else member for member in found]


def after(first, then):
    """What the function `then` makes, once the op `first` has run."""
    with tf.control_dependencies(None if tf.executing_eagerly() else [first]):
        return then()

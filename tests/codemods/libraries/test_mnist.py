import pytest

from tests.codemods.rewriting import rewrite

SHIM = "from tfmigrate_compat import mnist"
TF = "import tensorflow as tf\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import tensorflow.examples.tutorials.mnist.input_data as data", f"{SHIM} as data"),
        (
            "from tensorflow.examples.tutorials.mnist import input_data, mnist",
            f"{SHIM} as input_data, mnist",
        ),
        (
            "from tensorflow.contrib.learn.python.learn.datasets.mnist import read_data_sets",
            "from tfmigrate_compat.mnist import read_data_sets",
        ),
        (f"{TF}tf.contrib.learn.datasets.mnist.load_mnist()", f"{TF}{SHIM}\nmnist.load_mnist()"),
        (
            f"{TF}mnist = tf.contrib.learn.datasets.load_dataset('mnist')",
            f"{TF}{SHIM} as tfmigrate_compat_mnist\n"
            "mnist = tfmigrate_compat_mnist.load_dataset('mnist')",
        ),
    ],
)
def test_conversions(before, after):
    assert rewrite(f"{before}\n", ["mnist"])[0] == f"{after}\n"


@pytest.mark.parametrize(
    "code",
    [
        "tf.contrib.learn.datasets.load_dataset('iris')",
        "tf.contrib.learn.datasets.load_dataset(not_mnist)",
        "tf.keras.datasets.mnist.load_data()",
    ],
)
def test_other_data_is_left(code):
    assert rewrite(f"{TF}{code}\n", ["mnist"])[1].changed == {}

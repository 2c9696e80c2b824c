"""`tf.estimator`, from the tensorflow-estimator package."""

from importlib.util import find_spec

USED_BY = ("tf.estimator", "tf.keras.estimator", "tensorflow_estimator", "tensorflow_hub")


def restore() -> None:
    if find_spec("tensorflow_estimator"):  # The tree's other programs run without it.
        from .. import estimator_feeding

        estimator_feeding.restore()

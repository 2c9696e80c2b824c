"""Results that `tf.keras` of TF 1.15 and standalone Keras 2 shared, and tf-keras has changed."""

from functools import cache
from importlib.util import find_spec

USED_BY = ("tf.keras", "tf_keras", "tfmigrate_compat.tf1_keras", "tfmigrate_compat.tf1_losses")


@cache
def restore() -> None:
    if find_spec("tf_keras"):
        from . import callbacks, files, functions, images, layers, losses, models

        for topic in (callbacks, files, functions, images, layers, losses, models):
            topic.restore()

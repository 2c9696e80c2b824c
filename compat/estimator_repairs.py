"""Importing this brings `tf.estimator` back, from the tensorflow-estimator package.

Its last release, 2.15, uses a few private names that TensorFlow has dropped since.
"""

import re
import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any
from unittest import mock

import tensorflow as tf
from tensorflow.python.util import deprecation, tf_export

from . import estimator_cluster, removed
from .tf1 import keras_2

_ROOT = re.compile(r"tensorflow(\._api\.v2)?(\.compat\.v[12])*")


def _install(name: str, module: Any) -> None:
    """Makes the module an attribute of its package, and what an import finds."""
    package, _, attribute = name.rpartition(".")
    setattr(import_module(package), attribute, module)
    sys.modules[name] = module


def _restore_private_names() -> None:
    tf_export.ESTIMATOR_API_NAME = "estimator"
    for table, suffix in ((tf_export.API_ATTRS, ""), (tf_export.API_ATTRS_V1, "_v1")):
        names = f"_estimator_api_names{suffix}", f"_estimator_api_constants{suffix}"
        table["estimator"] = tf_export._Attributes(*names)
    _install("tensorflow.python.distribute.estimator_training", estimator_cluster)

    # Only a real TPU needs these, but the package imports them.
    for name in ("session_support", "tpu_embedding", "tpu_embedding_gradient"):
        path = f"tensorflow.python.tpu.{name}"
        try:
            import_module(path)
        except ImportError:
            module = ModuleType(path)
            vars(module)["__getattr__"] = partial(getattr, removed.name(path))
            _install(path, module)


def _publish(package: str, name: str, module: ModuleType) -> None:
    _install(f"{package}.{name}", module)
    for inner in ("experimental", "export", "inputs", "tpu"):
        if hasattr(module, inner):
            _publish(f"{package}.{name}", inner, getattr(module, inner))


def _restore() -> None:
    _restore_private_names()
    # The package would warn, at the first use of each of its names, that it is deprecated.
    with mock.patch.object(deprecation, "deprecated", lambda *_, **__: lambda target: target):
        from tensorflow_estimator.python.estimator.api._v1 import estimator as v1
        from tensorflow_estimator.python.estimator.api._v2 import estimator as v2

    for version in ("v1", "v2"):
        import_module(f"tensorflow.compat.{version}")
    for root in list(filter(_ROOT.fullmatch, sys.modules)):
        _publish(root, "estimator", v1 if root.endswith("v1") else v2)


keras_2.restore()  # The package derives its classes from those of `tf.keras`.
if not hasattr(tf, "estimator"):  # Up to 2.15, TensorFlow has its Estimator.
    _restore()

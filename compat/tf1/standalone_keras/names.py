"""Gives each public module of `tf_keras` the names of the old modules that it replaces."""

from __future__ import annotations

import copy
import warnings
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras
from tf_keras.src import constraints, layers
from tf_keras.src.applications.imagenet_utils import obtain_input_shape
from tf_keras.src.engine.node import Node
from tf_keras.src.layers.merging.base_merge import _Merge
from tf_keras.src.layers.rnn import base_conv_rnn
from tf_keras.src.saving.legacy.serialization import (
    deserialize_keras_object,
    serialize_keras_object,
)

from . import (
    applications,
    backend,
    compiling,
    files,
    initializers,
    legacy_layers,
    measures,
    optimizers,
    release,
    utilities,
)
from .normalization import BatchNormalization

# What a public module lacks, it takes from these modules of `tf_keras.src`.
_PRIVATE = {
    "backend": "backend",
    "callbacks": "callbacks",
    "losses": "losses",
    "metrics": "metrics",
    "models": "saving.legacy.hdf5_format engine.training_utils_v1 utils.generic_utils",
    "preprocessing.image": "preprocessing.image",
    "preprocessing.sequence": "preprocessing.sequence",
    "utils": "utils.generic_utils utils.conv_utils utils.data_utils utils.io_utils "
    "utils.layer_utils utils.losses_utils utils.metrics_utils utils.vis_utils",
}
CONSTRAINTS = {
    "maxnorm": constraints.MaxNorm,
    "nonneg": constraints.NonNeg,
    "unitnorm": constraints.UnitNorm,
}
LAYERS = {
    "BatchNormalization": BatchNormalization,
    **{
        name: getattr(legacy_layers, name)
        for name in ("Highway", "MaxoutDense", "Merge", "Recurrent")
    },
}
_SERIALIZING = {f.__name__: f for f in (deserialize_keras_object, serialize_keras_object)}
# `from keras.layers import *` did not bring these, and must not hide a program's own.
_NEWER_LAYERS = {"AbstractRNNCell", "AdditiveAttention", "Attention", "DenseFeatures"}


def _offered(module: Any) -> dict[str, Any]:
    return {name: getattr(module, name) for name in module.__all__}


def _public(module: Any) -> dict[str, Any]:
    members = vars(module).items()
    return {n: v for n, v in members if not n.startswith("_") and not isinstance(v, ModuleType)}


def _layers() -> dict[str, Any]:
    merges = ["add", "average", "concatenate", "dot", "maximum", "minimum", "multiply", "subtract"]
    for name in (*merges, *map(str.capitalize, merges)):  # In later versions `merge` was a module.
        setattr(legacy_layers.merge, name, getattr(layers, name))
    vars(legacy_layers.merge)["_Merge"] = _Merge
    aliases = {
        **dict.fromkeys(("Deconv2D", "Deconvolution2D"), layers.Conv2DTranspose),
        **dict.fromkeys(("Deconv3D", "Deconvolution3D"), layers.Conv3DTranspose),
        **dict.fromkeys(
            ("AtrousConv1D", "AtrousConvolution1D"), legacy_layers.dilated(layers.Conv1D)
        ),
        **dict.fromkeys(
            ("AtrousConv2D", "AtrousConvolution2D"), legacy_layers.dilated(layers.Conv2D)
        ),
    }
    bases = {"_Merge": _Merge, "ConvRNN2D": base_conv_rnn.ConvRNN}
    modules = {
        n: getattr(tf_keras, n)
        for n in ("activations", "constraints", "initializers", "regularizers")
    }
    modules.update(conv_utils=tf_keras.utils, copy=copy, warnings=warnings)
    helpers = {
        n: getattr(tf_keras.utils, n)
        for n in ("has_arg", "to_list", "transpose_shape", "func_dump", "func_load")
    }
    return {
        **LAYERS,
        **aliases,
        **bases,
        **modules,
        **helpers,
        **_SERIALIZING,
        "merge": legacy_layers.merge,
    }


def _models() -> dict[str, Any]:
    return {
        **_offered(files),
        **{name: getattr(layers, name) for name in ("Input", "InputLayer", "InputSpec", "Layer")},
        **dict.fromkeys(("Container", "Network"), tf_keras.Model),
        "Node": Node,
        "get_source_inputs": tf_keras.utils.get_source_inputs,
        "weighted_masked_objective": compiling.weighted_masked_objective,
    }


def _taking_text(name: str) -> Any:
    """Its first parameter has another name now."""
    function = getattr(tf_keras.preprocessing.text, name)
    return lambda text, *args, **kwargs: function(text, *args, **kwargs)


def _fill(name: str, more: dict[str, Any]) -> None:
    module = import_module(f"tf_keras.{name}")
    names = {**vars(module), **_public(import_module(f"tf_keras.api._v1.keras.{name}")), **more}
    starred = {n for n in names if not n.startswith("_")} - {"tf"}
    for private in _PRIVATE.get(name, "").split():
        names = {**vars(import_module(f"tf_keras.src.{private}")), **names}
    vars(module).update({n: value for n, value in names.items() if not n.startswith("__")})
    module.__all__ = sorted(starred - _NEWER_LAYERS)  # type: ignore[attr-defined]


def _fill_applications() -> None:
    package = tf_keras.applications
    package.ResNet50 = package.resnet50.ResNet50 = applications.ResNet50
    for module in (package, *(m for m in vars(package).values() if isinstance(m, ModuleType))):
        vars(module).update(
            {n: applications.without_modules(f) for n, f in _public(module).items()}
        )
    package.resnet50.identity_block = applications.identity_block
    package.resnet50.conv_block = applications.conv_block
    package.imagenet_utils._obtain_input_shape = obtain_input_shape
    package.mobilenet.relu6, package.mobilenet.DepthwiseConv2D = tf.nn.relu6, layers.DepthwiseConv2D
    package.correct_pad = lambda _, *given: import_module(
        "tf_keras.src.applications.imagenet_utils"
    ).correct_pad(*given)


def restore() -> None:
    usual = {"K": tf_keras.backend, "np": np}  # Star imports brought these along.
    _fill(
        "utils",
        {
            **_offered(utilities),
            **_SERIALIZING,
            "normalize_data_format": backend.normalize_data_format,
        },
    )
    _fill("backend", {**_offered(backend), "tf": tf.compat.v1, "_BACKEND": "tensorflow"})
    _fill("activations", usual)
    _fill("regularizers", usual)
    _fill("callbacks", usual)
    _fill("constraints", {**usual, **CONSTRAINTS})
    _fill(
        "initializers",
        {**usual, **initializers.BY_NAME, "_compute_fans": initializers._compute_fans},
    )
    _fill("losses", {**usual, **measures.LOSSES})
    _fill("metrics", {**usual, **measures.METRICS})
    own = {name: getattr(optimizers, name) for name in ("Optimizer", "TFOptimizer", "clip_norm")}
    _fill("optimizers", {**usual, **optimizers.BY_NAME, **own, "tf": tf.compat.v1})
    _fill("layers", {**usual, **_layers()})
    _fill("models", {**usual, **_models()})
    _fill("preprocessing.image", {"list_pictures": utilities.list_pictures})
    _fill("preprocessing.sequence", {})
    _fill("preprocessing.text", {n: _taking_text(n) for n in ("one_hot", "text_to_word_sequence")})
    _fill_applications()
    del tf_keras.__version__
    tf_keras.__getattr__ = _version


def _version(name: str) -> str:
    if name != "__version__":
        raise AttributeError(f"module 'tf_keras' has no attribute {name!r}")
    return release.version

"""Standalone Keras's ResNet50, whose layers and weights are not those of tf-keras's."""

from __future__ import annotations

from functools import wraps
from typing import Any

from tf_keras.src import backend, layers
from tf_keras.src.applications import imagenet_utils
from tf_keras.src.engine.training import Model
from tf_keras.src.utils import data_utils, layer_utils

from .normalization import BatchNormalization

_RELEASE = "https://github.com/fchollet/deep-learning-models/releases/download/v0.2"
_CHECKSUMS = {"": "a7b3fe01876f51b976af0dea6bc144eb", "_notop": "a268eb855778b3df3c7506639542a6af"}
_POOLINGS = {"avg": layers.GlobalAveragePooling2D, "max": layers.GlobalMaxPooling2D}


def without_modules(function: Any) -> Any:
    """Keras-Applications took the modules of a Keras as keywords."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        modules = "backend", "layers", "models", "utils"
        return function(*args, **{name: v for name, v in kwargs.items() if name not in modules})

    return call


def _normalized(x: Any, names: tuple[str, str], filters: int, size: Any, **settings: Any) -> Any:
    x = layers.Conv2D(filters, size, kernel_initializer="he_normal", name=names[0], **settings)(x)
    axis = 3 if backend.image_data_format() == "channels_last" else 1
    return BatchNormalization(axis, name=names[1])(x)


def _block(x: Any, size: Any, filters: Any, stage: int, block: str, strides: Any) -> Any:
    """After He and others, "Deep Residual Learning". With strides, it projects its input."""

    def names(branch: str) -> tuple[str, str]:
        return f"res{stage}{block}_branch{branch}", f"bn{stage}{block}_branch{branch}"

    y = layers.Activation("relu")(_normalized(x, names("2a"), filters[0], 1, strides=strides or 1))
    y = layers.Activation("relu")(_normalized(y, names("2b"), filters[1], size, padding="same"))
    y = _normalized(y, names("2c"), filters[2], 1)
    x = _normalized(x, names("1"), filters[2], 1, strides=strides) if strides else x
    return layers.Activation("relu")(layers.add([y, x]))


def identity_block(
    input_tensor: Any, kernel_size: Any, filters: Any, stage: int, block: str
) -> Any:
    return _block(input_tensor, kernel_size, filters, stage, block, None)


def conv_block(
    input_tensor: Any, kernel_size: Any, filters: Any, stage: int, block: str, strides: Any = (2, 2)
) -> Any:
    return _block(input_tensor, kernel_size, filters, stage, block, strides)


def ResNet50(  # noqa: N802
    include_top: bool = True,
    weights: Any = "imagenet",
    input_tensor: Any = None,
    input_shape: Any = None,
    pooling: Any = None,
    classes: int = 1000,
) -> Any:
    data_format = backend.image_data_format()
    shape = imagenet_utils.obtain_input_shape(
        input_shape, 224, 32, data_format, include_top, weights
    )
    is_ready = hasattr(input_tensor, "_keras_history")
    image = input_tensor if is_ready else layers.Input(shape, tensor=input_tensor)
    x = layers.ZeroPadding2D(3, name="conv1_pad")(image)
    x = layers.Activation("relu")(_normalized(x, ("conv1", "bn_conv1"), 64, 7, strides=2))
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1, name="pool1_pad")(x))
    for stage, blocks in enumerate(("abc", "abcd", "abcdef", "abc"), 2):
        filters = [factor * 2**stage for factor in (16, 16, 64)]
        for block in blocks:
            x = _block(x, 3, filters, stage, block, block == "a" and min(stage - 1, 2))
    if include_top:
        x = layers.GlobalAveragePooling2D(name="avg_pool")(x)
        x = layers.Dense(classes, activation="softmax", name="fc1000")(x)
    elif pooling in _POOLINGS:
        x = _POOLINGS[pooling]()(x)
    model = Model(layer_utils.get_source_inputs(image), x, name="resnet50")
    if weights == "imagenet":
        kind = "" if include_top else "_notop"
        name = f"resnet50_weights_tf_dim_ordering_tf_kernels{kind}.h5"
        weights = data_utils.get_file(
            name, f"{_RELEASE}/{name}", cache_subdir="models", md5_hash=_CHECKSUMS[kind]
        )
    if weights is not None:
        model.load_weights(weights)
    return model

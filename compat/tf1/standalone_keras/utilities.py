"""The functions of `keras.utils` and `keras.preprocessing` that tf-keras has dropped."""

# ruff: noqa: B905 - Python 3.9 lacks `strict`.
from __future__ import annotations

import os
from typing import Any

import h5py
import numpy as np
import tensorflow as tf
from tf_keras.src import backend, layers
from tf_keras.src.engine.training import Model
from tf_keras.src.models import clone_model
from tf_keras.src.utils import conv_utils, generic_utils

__all__ = [
    "HDF5Matrix",
    "conv_output_length",
    "convert_all_kernels_in_model",
    "convert_kernel",
    "deconv_length",
    "multi_gpu_model",
    "object_list_uid",
    "to_list",
    "transpose_shape",
    "unpack_singleton",
]


def to_list(x: Any, allow_tuple: bool = False) -> Any:
    return list(x) if allow_tuple and isinstance(x, tuple) else generic_utils.to_list(x)


def unpack_singleton(x: Any) -> Any:
    return x[0] if len(x) == 1 else x


def object_list_uid(object_list: Any) -> str:
    return ", ".join(str(id(one)) for one in to_list(object_list))


def transpose_shape(shape: Any, target_format: str, spatial_axes: Any) -> Any:
    if target_format == "channels_last":
        return shape
    return type(shape)([*shape[: spatial_axes[0]], shape[-1], *(shape[a] for a in spatial_axes)])


def conv_output_length(
    input_length: Any, filter_size: int, padding: str, stride: int, dilation: int = 1
) -> Any:
    length = tf.compat.dimension_value(input_length)
    return conv_utils.conv_output_length(length, filter_size, padding, stride, dilation)


def deconv_length(
    dim_size: Any,
    stride_size: int,
    kernel_size: int,
    padding: str,
    output_padding: Any = None,
    dilation: int = 1,
) -> Any:
    return conv_utils.deconv_output_length(
        dim_size, kernel_size, padding, output_padding, stride_size, dilation
    )


def convert_kernel(kernel: Any) -> Any:
    """Between Theano's convolution and TensorFlow's correlation."""
    return np.flip(kernel, tuple(range(np.ndim(kernel) - 2))).copy()


def convert_all_kernels_in_model(model: Any) -> None:
    kinds = "Conv1D", "Conv2D", "Conv3D", "Conv2DTranspose"
    for kernel in (layer.kernel for layer in model.layers if type(layer).__name__ in kinds):
        backend.set_value(kernel, convert_kernel(backend.get_value(kernel)))


class HDF5Matrix:
    """Rows of a dataset in an HDF5 file, which a model can take in place of an array."""

    def __init__(
        self, datapath: Any, dataset: str, start: int = 0, end: Any = None, normalizer: Any = None
    ) -> None:
        self.data = h5py.File(datapath, "r")[dataset]
        self.start, self.end, self.normalizer = (
            start,
            len(self.data) if end is None else end,
            normalizer,
        )
        first = self[:1]
        self.shape, self.dtype = (len(self), *first.shape[1:]), first.dtype
        self.ndim, self.size = len(self.shape), np.prod(self.shape)

    def __len__(self) -> int:
        return int(self.end - self.start)

    def __getitem__(self, key: Any) -> Any:
        wanted = np.arange(self.start, self.end)[key]
        rows, places = np.unique(wanted, return_inverse=True)  # HDF5 reads only in order.
        values = self.data[rows][places.reshape(np.shape(wanted))]
        return self.normalizer(values) if self.normalizer else values


def multi_gpu_model(
    model: Any, gpus: Any = None, cpu_merge: bool = True, cpu_relocation: bool = False
) -> Any:
    """A model that gives each GPU a part of the batch."""
    present = range(len(backend._get_available_gpus()))
    chosen = present if gpus is None else range(gpus) if isinstance(gpus, int) else gpus
    if len(chosen) < 2 or not set(chosen) <= set(present):
        raise ValueError(
            f"This needs two or more GPUs: {list(chosen)} of {len(present)} were chosen."
        )
    if cpu_relocation:
        with tf.device("/cpu:0"):
            model = clone_model(model)

    def part(batch: Any, index: int, parts: int) -> Any:
        size = tf.shape(batch)[0] // parts
        return (
            batch[size * index :]
            if index == parts - 1
            else batch[size * index : size * (index + 1)]
        )

    towers = []
    for index, gpu in enumerate(chosen):
        with tf.device(f"/gpu:{gpu}"), backend.name_scope(f"replica_{gpu}"):
            place = {"index": index, "parts": len(chosen)}
            inputs = [layers.Lambda(part, arguments=place)(x) for x in model.inputs]
            towers.append(to_list(model(unpack_singleton(inputs))))
    with tf.device("/cpu:0" if cpu_merge else f"/gpu:{chosen[0]}"):
        named = zip(model.output_names, zip(*towers))
        return Model(
            model.inputs, [layers.concatenate(list(parts), 0, name=n) for n, parts in named]
        )


def list_pictures(
    directory: Any, ext: Any = ("jpg", "jpeg", "bmp", "png", "ppm", "tif", "tiff")
) -> list[str]:
    endings = tuple(f".{one}" for one in (ext.split("|") if isinstance(ext, str) else ext))
    paths = (
        os.path.join(folder, name) for folder, _, names in os.walk(directory) for name in names
    )
    return [path for path in paths if path.lower().endswith(endings)]

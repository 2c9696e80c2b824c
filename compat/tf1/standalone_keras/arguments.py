"""The spellings of Keras 1 that Keras 2 went on accepting, such as `nb_epoch` and `border_mode`."""

from __future__ import annotations

from functools import partial
from typing import Any

from tf_keras.src import callbacks_v1, layers
from tf_keras.src.engine import training, training_v1
from tf_keras.src.engine.functional import Functional
from tf_keras.src.layers.rnn import gru_v1, lstm_v1

from ..patching import wrap
from .backend import DATA_FORMATS
from .normalization import BatchNormalization

Given = tuple[tuple[Any, ...], dict[str, Any]]

_DROPPED = ""
_PLACING = {"border_mode": "padding", "dim_ordering": "data_format"}
_BIAS = {"bias": "use_bias", "b_regularizer": "bias_regularizer", "b_constraint": "bias_constraint"}
_KERNEL = {
    **_BIAS,
    "init": "kernel_initializer",
    "W_regularizer": "kernel_regularizer",
    "W_constraint": "kernel_constraint",
}
_FILTERS = {"nb_filter": "filters", "subsample": "strides", **_PLACING}
_RECURRENT = {
    **_KERNEL,
    "inner_init": "recurrent_initializer",
    "inner_activation": "recurrent_activation",
    "U_regularizer": "recurrent_regularizer",
    "dropout_W": "dropout",
    "dropout_U": "recurrent_dropout",
    "consume_less": "implementation",
    "forget_bias_init": _DROPPED,
}
_GENERATORS = {
    "nb_epoch": "epochs",
    "val_samples": "steps",
    "nb_val_samples": "validation_steps",
    "nb_worker": "workers",
    "pickle_safe": "use_multiprocessing",
    "max_q_size": "max_queue_size",
}
_ENDS = {"input": "inputs", "output": "outputs"}
_VALUES: dict[str, Any] = {
    "dim_ordering": DATA_FORMATS,
    "consume_less": {"cpu": 1, "mem": 1, "gpu": 2},
}


def _kernel_size(sides: tuple[str, ...], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Given:
    """In `Conv2D(32, 3, 3)` the last number is the kernel's width, and no stride."""
    sizes = [*args[1:], *(kwargs.pop(side) for side in sides if side in kwargs)]
    if len(sizes) >= len(sides) and all(isinstance(size, int) for size in sizes[: len(sides)]):
        return args[:1], {**kwargs, "kernel_size": tuple(sizes[: len(sides)])}
    return args, kwargs


def _steps_and_width(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Given:
    length = kwargs.pop("input_length", None)
    if "input_dim" in kwargs:
        kwargs["input_shape"] = (length, kwargs.pop("input_dim"))
    return args, kwargs


def _both_initializers(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Given:
    if "init" in kwargs:
        kwargs["depthwise_initializer"] = kwargs["pointwise_initializer"] = kwargs.pop("init")
    return args, kwargs


def _sides(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Given:
    padding = args[0] if args else kwargs.get("padding")
    if not isinstance(padding, dict):
        return args, kwargs
    pairs = ("top", "bottom"), ("left", "right")
    sizes = tuple(tuple(padding.get(f"{side}_pad", 0) for side in pair) for pair in pairs)
    return (), {**kwargs, "padding": sizes}


def _examples_as_steps(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Given:
    if "samples_per_epoch" in kwargs:
        batch_size = getattr(args[0] if args else kwargs["generator"], "batch_size", 1)
        kwargs["steps_per_epoch"] = kwargs.pop("samples_per_epoch") // batch_size
    return args, kwargs


def _without_profiler(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Given:
    return args, {"profile_batch": 0, **kwargs}


def _renamed(names: dict[str, str], kwargs: dict[str, Any]) -> dict[str, Any]:
    return {
        names.get(name, name): _VALUES[name].get(value, value) if name in _VALUES else value
        for name, value in kwargs.items()
        if names.get(name) != _DROPPED
    }


def _translated(
    names: dict[str, str], steps: Any, original: Any, instance: Any, /, *args: Any, **kwargs: Any
) -> Any:
    for step in steps:
        args, kwargs = step(args, kwargs)
    return original(instance, *args, **_renamed(names, kwargs))


def _accept(owners: Any, names: dict[str, str], *steps: Any, method: str = "__init__") -> None:
    for owner in (
        [getattr(layers, n) for n in owners.split()] if isinstance(owners, str) else owners
    ):
        wrap(owner, method, partial(_translated, names, steps))


def restore() -> None:
    rows_and_columns = partial(_kernel_size, ("nb_row", "nb_col"))
    three_sides = partial(_kernel_size, ("kernel_dim1", "kernel_dim2", "kernel_dim3"))
    of_1d = {"filter_length": "kernel_size", "subsample_length": "strides"}
    _accept("Dense", {**_KERNEL, "output_dim": "units"})
    _accept("Conv1D", {**_KERNEL, **_FILTERS, **of_1d}, _steps_and_width)
    _accept("Conv2D", {**_KERNEL, **_FILTERS}, rows_and_columns)
    _accept("Conv2DTranspose", {**_KERNEL, **_FILTERS, "output_shape": _DROPPED}, rows_and_columns)
    _accept("SeparableConv2D", {**_BIAS, **_FILTERS}, _both_initializers, rows_and_columns)
    _accept("Conv3D", {**_KERNEL, **_FILTERS}, three_sides)
    _accept("ConvLSTM2D", {**_RECURRENT, **_FILTERS}, rows_and_columns)
    recurrent = layers.SimpleRNN, gru_v1.GRU, lstm_v1.LSTM
    _accept(recurrent, {**_RECURRENT, "output_dim": "units"}, _steps_and_width)
    of_embeddings = {old: new.replace("kernel", "embeddings") for old, new in _KERNEL.items()}
    _accept("Embedding", {**of_embeddings, "dropout": _DROPPED})
    for kind in ("Max", "Average"):
        _accept(f"{kind}Pooling1D", {**_PLACING, "pool_length": "pool_size", "stride": "strides"})
        _accept(
            f"{kind}Pooling2D {kind}Pooling3D Global{kind}Pooling2D Global{kind}Pooling3D", _PLACING
        )
    _accept("UpSampling2D UpSampling3D ZeroPadding3D Cropping2D Cropping3D", _PLACING)
    _accept("ZeroPadding2D", _PLACING, _sides)
    _accept("UpSampling1D", {"length": "size"})
    dropouts = "Dropout GaussianDropout SpatialDropout1D SpatialDropout2D SpatialDropout3D"
    _accept(dropouts, {**_PLACING, "p": "rate"})
    _accept("GaussianNoise", {"sigma": "stddev"})
    _accept("PReLU", {"init": "alpha_initializer"})
    _accept("InputLayer", {"input_dtype": "dtype"})
    of_norm = {"beta_init": "beta_initializer", "gamma_init": "gamma_initializer", "mode": _DROPPED}
    _accept([BatchNormalization], of_norm)
    _accept([callbacks_v1.TensorBoard], {}, _without_profiler)

    _accept([training_v1.Model], {"nb_epoch": "epochs"}, method="fit")
    for action in ("fit", "evaluate", "predict"):
        _accept([training_v1.Model], _GENERATORS, _examples_as_steps, method=f"{action}_generator")
    _accept([training.Model, Functional], _ENDS)
    wrap(
        training,
        "is_functional_model_init_params",
        lambda original, args, kwargs: original(args, _renamed(_ENDS, kwargs)),
    )

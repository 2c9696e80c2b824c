"""Standalone Keras's model files: HDF5 under any name, with the state of the optimizer."""

from __future__ import annotations

import io
import json
import os
from types import SimpleNamespace
from typing import Any

import tensorflow as tf
from tf_keras.src import optimizers
from tf_keras.src.engine.training_v1 import Model
from tf_keras.src.saving import object_registration
from tf_keras.src.saving.legacy import hdf5_format, serialization
from tf_keras.src.saving.legacy.saved_model.json_utils import get_json_type
from tf_keras.src.utils.io_utils import ask_to_proceed_with_overwrite

from ..keras_results.files import as_text, opened
from .optimizers import TFOptimizer
from .overriding import override

__all__ = [
    "load_model",
    "load_weights_from_hdf5_group",
    "load_weights_from_hdf5_group_by_name",
    "save_model",
    "save_weights_to_hdf5_group",
]


def _as_model(layers: Any) -> Any:
    """The functions of tf-keras now take a model where they took its layers."""
    nothing: dict[str, Any] = {"_trainable_weights": [], "_non_trainable_weights": []}
    return SimpleNamespace(layers=layers, _flatten_layers=lambda: layers, **nothing)


def save_weights_to_hdf5_group(f: Any, layers: Any) -> None:
    hdf5_format.save_weights_to_hdf5_group(f, _as_model(layers))


def load_weights_from_hdf5_group(f: Any, layers: Any, reshape: bool = False) -> None:
    hdf5_format.load_weights_from_hdf5_group(f, _as_model(layers))


def load_weights_from_hdf5_group_by_name(
    f: Any, layers: Any, skip_mismatch: bool = False, reshape: bool = False
) -> None:
    hdf5_format.load_weights_from_hdf5_group_by_name(f, _as_model(layers), skip_mismatch)


def _may_write(filepath: Any, overwrite: bool) -> bool:
    return overwrite or not os.path.isfile(filepath) or ask_to_proceed_with_overwrite(filepath)


def save_model(
    model: Any, filepath: Any, overwrite: bool = True, include_optimizer: bool = True, **_: Any
) -> None:
    if not _may_write(filepath, overwrite):
        return
    with opened(filepath, "w") as file:
        hdf5_format.save_model_to_hdf5(model, file, include_optimizer=False)
        if include_optimizer and model.optimizer and not isinstance(model.optimizer, TFOptimizer):
            names = "loss", "loss_weights", "sample_weight_mode", "weighted_metrics"
            settings = {name: getattr(model, name) for name in names}
            settings["metrics"] = model._compile_metrics
            settings["optimizer_config"] = serialization.serialize_keras_object(model.optimizer)
            file.attrs["training_config"] = json.dumps(settings, default=get_json_type).encode()
            hdf5_format.save_optimizer_weights_to_hdf5_group(file, model.optimizer)


def load_model(filepath: Any, custom_objects: Any = None, compile: bool = True) -> Any:
    with opened(filepath, "r") as file:
        model = hdf5_format.load_model_from_hdf5(file, custom_objects, compile=False)
        if compile and "training_config" in file.attrs:
            settings = json.loads(as_text(file.attrs["training_config"]))
            with object_registration.CustomObjectScope(custom_objects or {}):
                model.compile(optimizers.deserialize(settings.pop("optimizer_config")), **settings)
            if "optimizer_weights" in file:
                model._make_train_function()
                _restore_optimizer(model, hdf5_format.load_optimizer_weights_from_hdf5_group(file))
    return model


def _restore_optimizer(model: Any, state: list[Any]) -> None:
    try:
        model.optimizer.set_weights(state)
    except ValueError as error:  # As when layers were frozen after the model was compiled.
        tf.get_logger().warning("The optimizer starts afresh: %s", error)


def _unpickled(content: bytes) -> Any:
    return load_model(io.BytesIO(content))


class _Model:
    save = save_model

    def save_weights(self: Any, filepath: Any, overwrite: bool = True, **_: Any) -> None:
        if _may_write(filepath, overwrite):
            with opened(filepath, "w") as file:
                save_weights_to_hdf5_group(file, self.layers)

    def load_weights(
        self: Any,
        filepath: Any,
        by_name: bool = False,
        skip_mismatch: bool = False,
        reshape: bool = False,
    ) -> None:
        with opened(filepath, "r") as file:
            group = (
                file["model_weights"]
                if "layer_names" not in file.attrs and "model_weights" in file
                else file
            )
            if by_name:
                load_weights_from_hdf5_group_by_name(group, self.layers, skip_mismatch)
            else:
                load_weights_from_hdf5_group(group, self.layers)

    def __reduce__(self) -> Any:
        save_model(self, content := io.BytesIO())
        return _unpickled, (content.getvalue(),)

    def __deepcopy__(self, memo: Any) -> Any:
        rebuild, given = self.__reduce__()
        return rebuild(*given)


def restore() -> None:
    override(Model, _Model)

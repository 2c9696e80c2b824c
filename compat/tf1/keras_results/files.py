"""Reads the models and tokenizers that old Keras saved, and keeps the old form of a config."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import h5py
from tf_keras.src.engine.training import Model
from tf_keras.src.layers import Lambda
from tf_keras.src.preprocessing import text
from tf_keras.src.saving import saving_api, serialization_lib
from tf_keras.src.saving.legacy import hdf5_format, model_config, save, serialization

from ..patching import wrap

_OLD_WRITERS = ("1.", "2.0.", "2.1.", "2.2.", "2.3.")
_writer: ContextVar[str] = ContextVar("writer", default="")  # Of the model that is being read.
_BYTECODE = """\
The Lambda layer "{name}" was saved by Keras {version} as bytecode of an older Python, which \
this one cannot run. The weights are intact. Build the model with the code that first built it, \
and call `model.load_weights(path)` on the same file. Or give the layer's function under the \
layer's name: `custom_objects={{"{name}": function}}`."""


def as_text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


@contextmanager
def _written_by(version: Any) -> Iterator[None]:
    token = _writer.set(as_text(version))
    try:
        yield
    finally:
        _writer.reset(token)


@contextmanager
def opened(file: Any, mode: str) -> Iterator[Any]:
    """An HDF5 file by its path, or one that is open already and stays so."""
    with ExitStack() as stack:
        yield file if isinstance(file, h5py.Group) else stack.enter_context(h5py.File(file, mode))


def _from_hdf5(original: Any, filepath: Any, *args: Any, **kwargs: Any) -> Any:
    with opened(filepath, "r") as file, _written_by(file.attrs.get("keras_version", "1.0")):
        return original(file, *args, **kwargs)


def _from_json(original: Any, json_string: Any, custom_objects: Any = None) -> Any:
    with _written_by(json.loads(json_string).get("keras_version", "")):
        return original(json_string, custom_objects)


def _lambda_from(original: Any, config: Any, custom_objects: Any = None) -> Any:
    """Foreign bytecode is never handed to Python, which it could crash."""
    config, name, version = dict(config), config.get("name"), _writer.get()
    if version.startswith(_OLD_WRITERS):
        if config["function_type"] == "lambda":
            if name not in (custom_objects or {}):
                raise ValueError(_BYTECODE.format(name=name, version=version))
            config.update(function=custom_objects[name], function_type="raw")
        for part in ("output_shape", "mask"):
            if config.get(f"{part}_type") == "lambda":
                if part == "mask":
                    raise ValueError(_BYTECODE.format(name=name, version=version))
                config.update(output_shape=None, output_shape_type="raw")  # It is inferred.
    return original(config, custom_objects)


def _in_old_format(name: str, _: Any, *args: Any, **kwargs: Any) -> Any:
    """A name that ends in `.keras` or `.weights.h5` meant an HDF5 file like any other."""
    return getattr(save, name)(*args, **kwargs)


def _to_yaml(model: Any, **kwargs: Any) -> str:
    return str(import_module("yaml").safe_dump(json.loads(model.to_json()), **kwargs))


def _from_yaml(_: Any, yaml_string: Any, custom_objects: Any = None) -> Any:
    yaml = import_module("yaml")
    loader: Any = type("Loader", (yaml.SafeLoader,), {})
    loader.add_constructor("tag:yaml.org,2002:python/tuple", loader.construct_sequence)
    return model_config.model_from_json(json.dumps(yaml.load(yaml_string, loader)), custom_objects)


def _serialize(_: Any, obj: Any) -> Any:
    return serialization.serialize_keras_object(obj)


def _deserialize(original: Any, config: Any, custom_objects: Any = None, **kwargs: Any) -> Any:
    if isinstance(config, dict) and "module" in config:
        return original(config, custom_objects, **kwargs)
    known, kind = kwargs.get("module_objects"), kwargs.get("printable_module_name", "object")
    return serialization.deserialize_keras_object(config, known, custom_objects, kind)


def restore() -> None:
    wrap(hdf5_format, "load_model_from_hdf5", _from_hdf5)
    wrap(model_config, "model_from_json", _from_json)
    wrap(model_config, "model_from_yaml", _from_yaml)
    wrap(serialization_lib, "serialize_keras_object", _serialize)
    wrap(serialization_lib, "deserialize_keras_object", _deserialize)
    for name in ("load_weights", "save_model", "save_weights"):
        wrap(saving_api, name, partial(_in_old_format, name))
    Model.to_yaml = _to_yaml
    from_config = Lambda.from_config.__func__
    Lambda.from_config = classmethod(
        lambda cls, config, custom_objects=None: _lambda_from(
            lambda *given: from_config(cls, *given), config, custom_objects
        )
    )
    # A pickled tokenizer names the module that it came from.
    text.Tokenizer.analyzer = None
    if not find_spec("keras_preprocessing"):
        sys.modules["keras_preprocessing"] = import_module("tf_keras.src.preprocessing")
        sys.modules["keras_preprocessing.text"] = text
    sys.modules.setdefault("keras.preprocessing.text", text)

"""One Keras 2, from the tf-keras package, behind every name that TF 1.15 had for it."""

import os
import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

# These private modules hand out the layers and cells of a stale copy of Keras inside TensorFlow.
_PRIVATE = {
    "layers.base": ["legacy_tf_layers.base"],
    "layers.convolutional": ["legacy_tf_layers.convolutional"],
    "layers.core": ["legacy_tf_layers.core"],
    "layers.pooling": ["legacy_tf_layers.pooling"],
    "layers.layers": [
        f"legacy_tf_layers.{n}" for n in ("base", "convolutional", "core", "pooling")
    ],
    "ops.rnn_cell_impl": ["layers.rnn.legacy_cells", "layers.rnn.legacy_cell_wrappers"],
    "ops.rnn_cell": ["layers.rnn.legacy_cells", "layers.rnn.legacy_cell_wrappers"],
}


@cache
def restore() -> None:
    is_late = "tensorflow" in sys.modules
    os.environ["TF_USE_LEGACY_KERAS"] = "1"  # TensorFlow reads this when it is imported.
    if find_spec("tf_keras"):  # A program without layers runs without it.
        if is_late:
            _reroute_public_names()
        _reroute_private_names()


def _reroute_public_names() -> None:
    v1, v2 = (import_module(f"tf_keras.api.{version}.keras") for version in ("_v1", "_v2"))
    legacy = v1.__internal__.legacy
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] != "tensorflow" or name.startswith("tensorflow.python"):
            continue
        if ".keras" in name:
            del sys.modules[name]
        elif {"keras", "layers"} <= vars(module).keys():
            _set(module, keras=v1, layers=legacy.layers)
            _set(module.nn, rnn_cell=legacy.rnn_cell)
        elif "keras" in vars(module):
            _set(module, keras=v2)
            for alias in ("initializers", "losses", "metrics", "optimizers"):
                setattr(module, alias, getattr(v2, alias))


def _set(package: ModuleType, **modules: ModuleType) -> None:
    """Makes each module an attribute of the package, and what an import from it finds."""
    for name, module in modules.items():
        setattr(package, name, module)
        package.__path__ = [os.path.dirname(module.__path__[0]), *package.__path__]


def _reroute_private_names() -> None:
    for private, homes in _PRIVATE.items():
        names = vars(import_module(f"tensorflow.python.{private}"))
        for home in (import_module(f"tf_keras.src.{home}") for home in homes):
            for name, value in names.items():
                if getattr(value, "__module__", "").startswith("tensorflow.python.keras"):
                    names[name] = getattr(home, value.__name__, value)

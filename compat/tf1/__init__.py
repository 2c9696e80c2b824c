"""Makes current TensorFlow behave as TF 1.15 did. Each module here restores one topic."""

import pkgutil
from functools import cache
from importlib import import_module

from ..libraries import restore_library_behavior
from . import keras_2

# Each declares `USED_BY`, and is copied only into trees that use one of those names.
_OPTIONAL_TOPICS: tuple[str, ...] = (
    "estimators",
    "feature_columns",
    "keras_results",
    "located_names",
    "slim_slices",
    "standalone_keras",
    "unit_tests",
)
_is_native = False


def stay_eager() -> None:
    """A native program may import modules that it shares with Sessions, and that ask for graphs."""
    global _is_native
    _is_native = True


def restore_tf1_behavior(*, eager: bool = False, keras: str = "") -> None:
    """Call this before anything is built. It holds for the process; calling again is harmless.

    With `eager`, execution stays eager, and only the results of single calls are restored.
    `keras` is the version of standalone Keras that `tf_keras` stands in for.
    """
    restore_library_behavior()
    _restore_calls()
    if not (eager or _is_native):
        _restore_graphs()
    _restore_optional_topics()
    if keras:
        import_module(".standalone_keras", __name__).restore_models(keras)


@cache
def _restore_calls() -> None:
    keras_2.restore()  # Ahead of the other modules, which import TensorFlow.
    from . import (
        autograph,
        batch_norm,
        callbacks,
        dimensions,
        lenient_inputs,
        regularizers,
        results,
        shuffles,
        slim,
    )

    slim.restore()
    batch_norm.restore()
    results.restore()
    dimensions.restore()
    lenient_inputs.restore()
    regularizers.restore()
    autograph.restore()
    callbacks.restore()
    shuffles.restore()


@cache
def _restore_graphs() -> None:
    from . import freezing, graph_mode, seeds

    graph_mode.restore()
    freezing.restore()
    seeds.restore()


@cache
def _restore_optional_topics() -> None:
    present = {module.name for module in pkgutil.iter_modules(__path__)}
    for topic in _OPTIONAL_TOPICS:
        if topic in present:
            import_module(f".{topic}", __name__).restore()

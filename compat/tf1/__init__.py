"""Makes current TensorFlow behave as TF 1.15 did. Each module here restores one topic."""

from functools import cache

from . import keras_2


def restore_tf1_behavior(*, eager: bool = False) -> None:
    """Call this before anything is built. It holds for the process; calling again is harmless.

    With `eager`, execution stays eager, and only the results of single calls are restored.
    """
    _restore_calls()
    if not eager:
        _restore_graphs()


@cache
def _restore_calls() -> None:
    keras_2.restore()  # Ahead of the other modules, which import TensorFlow.
    from . import (
        autograph,
        batch_norm,
        callbacks,
        dimensions,
        regularizers,
        results,
        shuffles,
        slim,
    )

    slim.restore()
    batch_norm.restore()
    results.restore()
    dimensions.restore()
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

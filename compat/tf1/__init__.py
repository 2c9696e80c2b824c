"""Makes current TensorFlow behave as TF 1.15 did. Each module here restores one topic."""

import os
from functools import cache


def restore_tf1_behavior(*, eager: bool = False) -> None:
    """Call this before anything is built. It holds for the process; calling again is harmless.

    With `eager`, execution stays eager, and only the results of single calls are restored.
    """
    _restore_calls()
    if not eager:
        _restore_graphs()


@cache
def _restore_calls() -> None:
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    from . import autograph, batch_norm, callbacks, slim

    slim.restore()
    batch_norm.restore()
    autograph.restore()
    callbacks.restore()


@cache
def _restore_graphs() -> None:
    from . import freezing, graph_mode, seeds

    graph_mode.restore()
    freezing.restore()
    seeds.restore()

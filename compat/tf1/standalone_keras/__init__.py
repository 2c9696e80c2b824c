"""Makes `tf_keras` stand in for the standalone Keras of versions 2.0 to 2.3."""

from functools import cache

from . import release

USED_BY = ("tf_keras",)


@cache
def restore() -> None:
    """Gives `tf_keras` the old names. `tf.keras` keeps its own."""
    from . import names

    names.restore()


def restore_models(version: str) -> None:
    """From now on, all layers and models of the process behave as in that version."""
    release.choose(version)
    _restore_models()


@cache
def _restore_models() -> None:
    from . import (
        arguments,
        backend,
        builtin_layers,
        calls,
        compiling,
        files,
        layers,
        lookup,
        loops,
        models,
    )

    topics = backend, layers, calls, builtin_layers, models, compiling, loops, files, lookup
    for topic in (*topics, arguments):
        topic.restore()

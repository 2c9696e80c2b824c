"""`KMeans` of `tf.contrib.factorization`: TensorFlow's private class, with its old seed."""

from __future__ import annotations

import inspect
from typing import Any

from tensorflow.python.ops import clustering_ops


class KMeans(clustering_ops.KMeans):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        given = inspect.signature(super().__init__).bind(*args, **kwargs).arguments
        self._seed = given.get("random_seed", 0)  # The base now takes the graph's seed instead.

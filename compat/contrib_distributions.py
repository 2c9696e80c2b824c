"""All of `tf.contrib.distributions` that the shim has, for code that picks one by its name."""

# ruff: noqa: F403
from typing import Any

import tensorflow as tf

from .contrib_categories import *
from .contrib_continuous import *
from .contrib_counts import *
from .contrib_mixtures import *
from .contrib_normals import *
from .contrib_statistics import *
from .contrib_transformed import *


def __getattr__(name: str) -> Any:
    return getattr(tf.compat.v1.distributions, name)

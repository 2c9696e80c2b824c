"""All of `tf.contrib.opt` that the shim has, for code that picks an optimizer by its name."""

# ruff: noqa: F403
from .contrib_adagrad import *
from .contrib_adam import *
from .contrib_external_optimizer import *
from .contrib_lars import *
from .contrib_optimizer_wrappers import *
from .contrib_sign_optimizers import *
from .contrib_weight_decay import *

"""Whether a file can tell that an operation in `compat/tf1_ops.py` has changed."""

import re

from tfmigrate.codemods.analysis.outline import Outline

_TRANSPOSED = re.compile(r"\.nn(_ops)?\.((atrous_)?conv([12]d)?_transpose|conv2d_backprop_input)$")
_BATCH_NORM = re.compile(r"\.(\w*batch_norm|layers\.batch_normalization|BatchNormalization)$")
_VOLUMES = re.compile(r"(?i)conv\w*3d|pool\w*3d")
_EPSILON = re.compile(r"""(?i)eps(?:ilon)?["']?\s*[=:,]\s*((?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)""")
_SMALLEST_EPSILON = 1.001e-5


def has_volumes(outline: Outline) -> bool:
    return any(map(_VOLUMES.search, outline.usage.names))


def sees_changed_ops(outline: Outline, text: str, with_volumes: bool) -> bool:
    """`with_volumes`: its program has 3-D layers, whose tensors have five axes."""
    names = outline.usage.names
    # slim's own ResNets default to an epsilon of 1e-5.
    if any(_TRANSPOSED.search(name) or name.endswith(".resnet_arg_scope") for name in names):
        return True
    if not any(map(_BATCH_NORM.search, names)):
        return False
    if with_volumes:
        return True
    if epsilons := _EPSILON.findall(text):
        return any(float(number) < _SMALLEST_EPSILON for number in epsilons)
    return "epsilon" in text  # It comes from another file.

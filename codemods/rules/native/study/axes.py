"""The two facts about a tensor's shape on which a count of ops depends."""

import ast
import re

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.values import Values

from .code import call_node

_SHAPING = ("tf.placeholder", "tf.reshape")
_KEEPS_AXES = re.compile(
    r"(tf|slim)\.(nn\.|layers\.)?(dense|fully_connected|conv2d|max_pool\w*|dropout|relu|sigmoid|tanh)"
)


def is_matrix(values: Values, tensor: Place) -> bool:
    shapes = (_shape_of(call) for call in _chain(values, tensor))
    return len(next(filter(None, shapes), ())) == 2


def has_open_batch(values: Values, tensor: Place) -> bool:
    """Whether its first size is surely unknown until it is fed."""
    chain = _chain(values, tensor)
    shapes = [_shape_of(call) for call in chain if call.called_api in _SHAPING]
    is_fed = bool(chain) and chain[-1].called_api == "tf.placeholder"
    return is_fed and all(s and ast.unparse(s[0]) in ("None", "-1") for s in shapes)


def _chain(values: Values, tensor: Place) -> list[Place]:
    """The calls that led to it, from the last, along their first operands."""
    chain: list[Place] = []
    while (made := values.origin(tensor)) and made not in chain:
        if not (made.called_api in _SHAPING or _KEEPS_AXES.fullmatch(made.called_api)):
            break
        chain.append(made)
        first = argument_at(call_node(made), 0, "inputs", "tensor")
        if not first or (made.called_api in _SHAPING and not _shape_of(made)):
            break
        tensor = made.at(first)
    return chain


def _shape_of(call: Place) -> list[ast.expr]:
    """The sizes that a placeholder or a reshape writes out."""
    shape = argument_at(call_node(call), 1, "shape") if call.called_api in _SHAPING else None
    sizes = getattr(shape, "elts", [])
    return [] if any(isinstance(size, ast.Starred) for size in sizes) else sizes

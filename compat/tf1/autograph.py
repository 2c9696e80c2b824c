"""Keeps AutoGraph out of callbacks, `tf.map_fn` and contrib, where TF 1.15 did not start it.

It converts a nested function together with the map function around it, and a converted callback
takes many times as long on each example.
"""

from functools import partial
from types import SimpleNamespace
from typing import Any

import gast  # type: ignore[import-untyped]
from tensorflow.python.autograph.core import config
from tensorflow.python.autograph.impl.api import PyToTF, tf_convert
from tensorflow.python.autograph.pyct import anno, ast_util
from tensorflow.python.ops import map_fn

_TAKE_CALLBACKS = {"py_func", "numpy_function", "py_function", "from_generator"}
_FUNCTIONS = gast.FunctionDef, gast.Lambda
_convert = PyToTF.transform_ast


def _callbacks(function: Any) -> list[Any]:
    """The nested functions that such a call is given, and those that they use in turn."""
    nodes = [node for node in gast.walk(function) if node is not function]
    named: dict[str, list[Any]] = {}
    for node in nodes:
        if isinstance(node, gast.FunctionDef):
            named.setdefault(node.name, []).append(node)
        elif isinstance(node, gast.Assign) and not _takes_callback(node.value):
            named.setdefault(getattr(node.targets[0], "id", ""), []).append(node.value)
    pending = [_callback_of(node) for node in nodes if _takes_callback(node)]
    found = []
    while pending:
        for node in gast.walk(pending.pop()):
            found += [node] if isinstance(node, _FUNCTIONS) else []
            pending += named.pop(node.id, []) if isinstance(node, gast.Name) else []
    return found


def _takes_callback(node: Any) -> bool:
    callee = node.func if isinstance(node, gast.Call) else None
    return getattr(callee, "attr", getattr(callee, "id", "")) in _TAKE_CALLBACKS


def _callback_of(call: Any) -> Any:
    given = [keyword.value for keyword in call.keywords if keyword.arg in ("func", "generator")]
    return [*call.args, *given, call.func][0]


def _position(node: Any) -> Any:
    """Where the node stood in the source. A converted node keeps that."""
    origin = anno.getanno(node, anno.Basic.ORIGIN, None)
    return origin and (type(node), origin.loc)


class _PutBack(gast.NodeTransformer):  # type: ignore[misc]
    def __init__(self, originals: dict[Any, Any]) -> None:
        self._originals = originals

    def visit(self, node: Any) -> Any:
        original = isinstance(node, _FUNCTIONS) and self._originals.get(_position(node))
        return original or self.generic_visit(node)


def _convert_around_callbacks(converter: Any, function: Any, context: Any) -> Any:
    """They are converted too and then put back, so that what they read still counts as used."""
    originals = {
        _position(node): ast_util.copy_clean(node, preserve_annos={anno.Basic.ORIGIN})
        for node in filter(_position, _callbacks(function))
    }
    converted = _convert(converter, function, context)
    return _PutBack(originals).visit(converted) if originals else converted


def restore() -> None:
    shim = config.DoNotConvert(__name__.rsplit(".", 2)[0])  # It stands in for parts of TensorFlow.
    config.CONVERSION_RULES = (shim, *config.CONVERSION_RULES)
    PyToTF.transform_ast = _convert_around_callbacks
    map_fn.autograph = SimpleNamespace(tf_convert=partial(tf_convert, convert_by_default=False))

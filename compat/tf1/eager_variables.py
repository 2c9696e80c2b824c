"""Without a graph, variables still get TF1's names, collections and regularizers."""

from __future__ import annotations

import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout
from functools import cache, partial, update_wrapper
from importlib.util import find_spec
from io import StringIO
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python import tf2
from tensorflow.python.eager import context, lift_to_graph
from tensorflow.python.framework import ops
from tensorflow.python.layers import base as slim_base
from tensorflow.python.ops import resource_variable_ops, variable_scope

from . import shuffles
from .patching import wrap

v1 = tf.compat.v1
KEPT = (*v1.GraphKeys._VARIABLE_COLLECTIONS, "global_step", "regularization_losses")
_running: list[Layers] = []


def install() -> None:
    _patch()
    creators = v1.get_default_graph()._variable_creator_stack
    if all(creator is not _make_variable for _, creator in creators):
        creators.append((100, _make_variable))
        for key in KEPT:
            v1.get_default_graph()._collections[key] = _Collection(v1.get_collection(key))
    variable_scope._get_default_variable_store()._store_eager_variables = True


def trace(function: Any, specs: Any) -> Any:
    return tf.function(function, input_signature=specs, autograph=False).get_concrete_function()


class Layers:
    """A function that makes its variables on its first call, and finds them again on later ones.

    Each call sees the scopes, counters and random state that the first one saw.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._name_scope = context.context().scope_name
        self._device = context.context().device_name
        self._first: dict[str, Any] | None = None
        self._made: dict[Any, list[Any]] = defaultdict(list)  # By the name that was asked for.
        self._unused: dict[Any, list[Any]] = {}
        update_wrapper(self, function)

    def build(self, *specs: Any) -> None:
        """Makes the variables, for inputs of these shapes and types."""

        def call(*inputs: Any) -> None:
            self(*inputs)

        trace(call, specs)

    def __call__(self, *inputs: Any) -> Any:
        for key in KEPT:  # A function that is being traced has only copies of some.
            v1.get_default_graph()._collections[key] = outer_graph().get_collection_ref(key)
        with ExitStack() as stack:
            stack.enter_context(self._again() if self._first else self._once())
            stack.enter_context(ops.name_scope(self._name_scope, skip_on_eager=False))
            stack.enter_context(tf.device(self._device))
            _running.append(self)
            stack.callback(_running.pop)
            return self._function(*inputs)

    @contextmanager
    def _once(self) -> Iterator[None]:
        self._first = _surroundings()
        _take_names(v1.get_default_graph()._names_in_use, outer_graph()._names_in_use)
        yield
        _take_names(outer_graph()._names_in_use, v1.get_default_graph()._names_in_use)

    @contextmanager
    def _again(self) -> Iterator[None]:
        first, now = self._first, _surroundings()
        assert first is not None
        self._unused = {name: list(made) for name, made in self._made.items()}
        if not tf.executing_eagerly():
            own = {v.name[:-2].lower(): 1 for made in self._made.values() for v in made}
            _take_names(v1.get_default_graph()._names_in_use, {**own, **first["names"]})
        _restore(first)
        try:
            with redirect_stdout(StringIO()) if not tf.executing_eagerly() else nullcontext():
                yield
        finally:
            _restore(now)

    def variable(self, make: Callable[[], Any], name: str | None) -> Any:
        if self._unused.get(name):
            return self._unused[name].pop(0)
        self._made[name].append(make())
        return self._made[name][-1]


def _surroundings() -> dict[str, Any]:
    scopes = variable_scope.get_variable_scope_store()
    slim = sys.modules.get("tf_slim.ops.arg_scope")
    return {
        "names": dict(outer_graph()._names_in_use),
        "scope": scopes.current_scope,
        "settings": dict(vars(scopes.current_scope)),
        "counts": dict(scopes.variable_scopes_count),
        "arguments": (slim, list(slim._get_arg_stack())) if slim else None,
        "random": (random.getstate(), np.random.get_state()),
    }


def _restore(state: dict[str, Any]) -> None:
    scopes = variable_scope.get_variable_scope_store()
    scopes.current_scope, scopes.variable_scopes_count = state["scope"], dict(state["counts"])
    vars(scopes.current_scope).update(state["settings"])
    if state["arguments"]:
        slim, stack = state["arguments"]
        slim._get_arg_stack()[:] = stack
    random.setstate(state["random"][0])
    np.random.set_state(state["random"][1])


def outer_graph() -> Any:
    """It stays empty of ops, and keeps the names and collections."""
    return ops._default_graph_stack._GetGlobalDefaultGraph()


def _take_names(names: dict[str, int], others: dict[str, int]) -> None:
    names.update({name: max(count, names.get(name, 0)) for name, count in others.items()})


def _make_variable(next_creator: Any, **settings: Any) -> Any:
    if not v1.executing_eagerly_outside_functions():
        return next_creator(**settings)
    make = partial(_new_variable, **settings)
    return _running[-1].variable(make, settings.get("name")) if _running else make()


def _new_variable(initial_value: Any, name: str | None = None, **settings: Any) -> Any:
    keys = list(settings.get("collections") or [v1.GraphKeys.GLOBAL_VARIABLES])
    given = {key: settings.get(key) for key in ("trainable", "dtype", "constraint", "shape")}
    with ops.name_scope(name or "Variable", skip_on_eager=False) as unique, tf.init_scope():
        if tf.is_symbolic_tensor(initial_value):
            initial_value = lifted(initial_value)()
        variable = resource_variable_ops.ResourceVariable(initial_value, name=unique, **given)
        variable.start = initial_value if callable(initial_value) else variable.read_value()
        context.context().clear_kernel_cache()  # The next op with the same seed starts afresh.
    keys += [v1.GraphKeys.TRAINABLE_VARIABLES] * bool(variable.trainable)
    for key in set(keys):
        outer_graph().add_to_collection(key, variable)
    return variable


def lifted(tensor: Any) -> Any:
    """A function that computes a tensor of another function, and needs none of its inputs."""

    def copy() -> Any:
        copies = lift_to_graph.lift_to_graph(
            [tensor], v1.get_default_graph(), add_sources=True, handle_captures=True
        )
        return copies[tensor]

    return tf.function(copy, autograph=False).get_concrete_function()


class _Collection(list[Any]):
    """Outside a graph, `get_variable` and layers collect some variables a second time."""

    def append(self, value: Any) -> None:
        if all(value is not other for other in self):
            super().append(value)


def _regularize(variable: Any, regularizer: Any) -> None:
    """The loss is computed where it is used, and so under the tape."""
    with tf.init_scope():
        if not hasattr(variable, "is_regularized") and regularizer(variable) is not None:
            variable.is_regularized = True
            with ops.name_scope(f"{variable.name[:-2]}/Regularizer/", skip_on_eager=False):
                loss = variable_scope._LazyEvalTensor(partial(regularizer, variable))
            outer_graph().add_to_collection(v1.GraphKeys.REGULARIZATION_LOSSES, loss)


def _unique_scope(enter: Any, scope: Any) -> Any:
    """Eagerly too, the second `layer` is `layer_1`."""
    name = scope._name
    if tf.executing_eagerly() and name and not name.endswith("/"):
        unique = outer_graph().unique_name(context.context().scope_name + name)
        scope._name = f"{unique}/"
    return enter(scope)


def _get_variable(get: Any, store: Any, name: str, *args: Any, **kwargs: Any) -> Any:
    regularizer, is_new = kwargs.pop("regularizer", None), name not in store._vars
    variable = get(store, name, *args, **{**kwargs, "reuse": v1.AUTO_REUSE})
    if regularizer and is_new:
        _regularize(variable, regularizer)
    return variable


def _named_for_slim(
    restorer: Any, model_path: str, var_list: Any, *args: Any, **kwargs: Any
) -> Any:
    named = var_list if isinstance(var_list, dict) else {v.name[:-2]: v for v in var_list}
    return restorer(model_path, named, *args, **kwargs)


@cache
def _patch() -> None:
    tf2.disable()  # Or layers take Keras's initializers, which draw from Python's `random`.
    v1.disable_v2_tensorshape()
    v1.disable_tensor_equality()
    wrap(ops.name_scope_v2, "__enter__", _unique_scope)
    wrap(variable_scope._VariableStore, "_get_single_variable", _get_variable)
    shuffles.restore_without_graph()
    base_variable = resource_variable_ops.BaseResourceVariable
    base_variable.initialized_value = base_variable.read_value
    for name in ("add", "sub", "mul", "truediv", "pow"):  # In a graph, `w += x` gave a tensor.
        setattr(base_variable, f"__i{name}__", getattr(base_variable, f"__{name}__"))
    slim_base.Layer._handle_weight_regularization = lambda _, name, v, f: _regularize(v, f)
    if find_spec("tf_keras"):
        from tf_keras.src.legacy_tf_layers import base

        base.Layer._handle_weight_regularization = slim_base.Layer._handle_weight_regularization
    if find_spec("tf_slim"):
        from tf_slim.ops import variables as slim_variables

        wrap(slim_variables, "assign_from_checkpoint_fn", _named_for_slim)

"""What a TF1 model needs to run under `tf.function`: its variables, under their old names.

`tfmigrate rewrite --native` writes the calls. Nothing here runs a graph but by `tf.function`.
"""

from __future__ import annotations

import itertools
import os
import random
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout, suppress
from functools import cache, partial, update_wrapper, wraps
from importlib.util import find_spec
from io import StringIO
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python import tf2
from tensorflow.python.eager import context, lift_to_graph
from tensorflow.python.framework import constant_op, ops, random_seed
from tensorflow.python.layers import base as slim_base
from tensorflow.python.ops import op_selector, resource_variable_ops, variable_scope

from .tf1 import restore_tf1_behavior, shuffles, stay_eager
from .tf1.patching import wrap, wrap_in_graphs

v1 = tf.compat.v1
_UPDATES, _IN_PLACE = "pending_updates", "updates_in_place"
_CHANGING = re.compile(r"Assign|Resource(Sparse)?(Apply|Scatter)")
_KEPT = (*v1.GraphKeys._VARIABLE_COLLECTIONS, "global_step", "regularization_losses")
_op_seeds = itertools.count(1)
_running: list[Layers] = []
_checkpointers: list[Checkpointer] = []
_DEFAULT: Any = object()


def start() -> None:
    """From here on, variables get TF1's names and collections. Execution stays eager."""
    if tf.executing_eagerly():  # A program that keeps its Session may import this script.
        stay_eager()
        restore_tf1_behavior(eager=True)
        _patch()
        creators = v1.get_default_graph()._variable_creator_stack
        if all(creator is not _make_variable for _, creator in creators):
            creators.append((100, _make_variable))
            for key in _KEPT:
                v1.get_default_graph()._collections[key] = _Collection(v1.get_collection(key))
        variable_scope._get_default_variable_store()._store_eager_variables = True


def forget_variables() -> None:
    """Lets the next model take the same names, as a new graph did."""
    v1.reset_default_graph()
    start()


class Step:
    """A `tf.function` that takes lists and arrays of any number type, and gives NumPy values.

    It is traced at once, so an optimizer's slots exist before a checkpoint is read.
    `step.function` is the plain `tf.function`, for callers that have tensors.
    """

    def __init__(self, function: Any) -> None:
        self.function = function
        function._decorate(lambda plain: wraps(plain)(partial(_with_updates, plain)))
        self._traced = function.get_concrete_function()
        self._specs = tuple(function.input_signature)
        self._names = function.function_spec.arg_names
        update_wrapper(self, function.python_function)

    def __call__(self, *values: Any, **named: Any) -> Any:
        values += tuple(named[name] for name in self._names[len(values) :])
        tensors = [_tensor(value, spec) for value, spec in zip(values, self._specs)]
        results = numpy(self._run(tensors))
        for checkpointer in _checkpointers:
            checkpointer.after_step()
        return results

    def _run(self, tensors: list[Any]) -> Any:
        if tf.config.functions_run_eagerly():
            return self.function(*tensors)
        # A plain call would check the arguments again, which takes a tenth of a small step.
        flat = tf.nest.flatten(tensors, expand_composites=True)
        return self._traced._call_flat(flat, self._traced.captured_inputs)


step = Step


def _tensor(value: Any, spec: Any) -> Any:
    if isinstance(spec, tf.TensorSpec):
        if not tf.is_tensor(value):
            array = np.asarray(value, spec.dtype.as_numpy_dtype)
            value = constant_op.convert_to_eager_tensor(array, context.context(), spec.dtype)
        if not spec.shape.is_compatible_with(value.shape):
            raise ValueError(f"Cannot use a value of shape {value.shape} for {spec}")
        return value
    if isinstance(spec, tf.SparseTensorSpec) and not tf.is_tensor(value):
        indices, values, shape = value
        values = np.asarray(values, spec.dtype.as_numpy_dtype)
        return tf.SparseTensor(np.asarray(indices, np.int64), values, np.asarray(shape, np.int64))
    if isinstance(spec, (tuple, list, dict)):
        return tf.__internal__.nest.map_structure_up_to(
            spec, _tensor, value, spec, check_types=False
        )
    return value


def numpy(values: Any) -> Any:
    """The present values of tensors and variables, in any nest of lists, tuples and dicts."""
    return tf.nest.map_structure(_array, values)


def _array(value: Any) -> Any:
    if isinstance(value, tf.SparseTensor):
        return v1.SparseTensorValue(*numpy([value.indices, value.values, value.dense_shape]))
    if isinstance(value, tf.IndexedSlices):
        parts = numpy([value.values, value.indices, value.dense_shape])
        return ops.indexed_slices.IndexedSlicesValue(*parts)
    return None if value is None else value.numpy()


def without_ops(values: Any) -> Any:
    """A function runs its ops without being asked to, and gives `None` for each."""
    return tf.nest.map_structure(lambda v: None if isinstance(v, tf.Operation) else v, values)


def spec_of(values: Any) -> Any:
    """The shapes and types of a nest of tensors, for an `input_signature`."""
    return tf.nest.map_structure(tf.type_spec_from_value, values)


def build(*specs: Any) -> Callable[[Any], None]:
    """Traces a function once, and does not run it, so that its layers make their variables."""

    def trace(function: Any) -> None:
        tf.function(function, input_signature=specs, autograph=False).get_concrete_function()

    return trace


def dataset(*specs: Any) -> Callable[[Any], Any]:
    """For a function that builds a dataset on values of these shapes and types.

    Its attribute `empty` is a dataset of the same structure, for an iterator that has not started.
    """

    def decorate(function: Any) -> Any:
        names = function.__code__.co_varnames
        traced = tf.function(function, input_signature=specs, autograph=False)
        structure = traced.get_concrete_function().structured_outputs.element_spec

        @wraps(function)
        def build_dataset(**values: Any) -> Any:
            return function(*(_tensor(values[name], spec) for name, spec in zip(names, specs)))

        vars(build_dataset)["empty"] = tf.data.Dataset.from_generator(
            tuple, output_signature=structure
        )
        return build_dataset

    return decorate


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

        build(*specs)(call)

    def __call__(self, *inputs: Any) -> Any:
        for key in _KEPT:  # A function that is being traced has only copies of some.
            v1.get_default_graph()._collections[key] = _outer_graph().get_collection_ref(key)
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
        _take_names(v1.get_default_graph()._names_in_use, _outer_graph()._names_in_use)
        yield
        _take_names(_outer_graph()._names_in_use, v1.get_default_graph()._names_in_use)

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


layers = Layers


def _surroundings() -> dict[str, Any]:
    scopes = variable_scope.get_variable_scope_store()
    slim = sys.modules.get("tf_slim.ops.arg_scope")
    return {
        "names": dict(_outer_graph()._names_in_use),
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


def _outer_graph() -> Any:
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
            initial_value = _lifted(initial_value)()
        variable = resource_variable_ops.ResourceVariable(initial_value, name=unique, **given)
        variable.start = initial_value if callable(initial_value) else variable.read_value()
        context.context().clear_kernel_cache()  # The next op with the same seed starts afresh.
    keys += [v1.GraphKeys.TRAINABLE_VARIABLES] * bool(variable.trainable)
    for key in set(keys):
        _outer_graph().add_to_collection(key, variable)
    return variable


def initialize(variables: Any = None) -> None:
    """Gives these variables, or all, their starting values again. An initializer draws anew."""
    every = [*v1.global_variables(), *v1.local_variables()]
    for variable in every if variables is None else tf.nest.flatten(variables):
        variable.assign(variable.start() if callable(variable.start) else variable.start)
        context.context().clear_kernel_cache()


def _lifted(tensor: Any) -> Any:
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
            _outer_graph().add_to_collection(v1.GraphKeys.REGULARIZATION_LOSSES, loss)


def update_moving_averages() -> list[Any]:
    """Updates the batch norms that this step has passed. In other steps they stay as they are."""
    pending = v1.get_default_graph().get_collection_ref(_UPDATES)
    updates, pending[:] = list(pending), []
    return [update() for update in updates]


def _with_updates(function: Callable[..., Any], *inputs: Any) -> Any:
    """A batch norm that updates in place does so if its output is needed, as in a graph."""
    results = function(*inputs)
    graph = v1.get_default_graph()
    if waiting := graph.get_collection(_IN_PLACE):
        ends = [t.op for t in tf.nest.flatten(results, True) if tf.is_symbolic_tensor(t)]
        ends += [op for op in graph.get_operations() if _CHANGING.match(op.type)]
        needed = set(op_selector.get_backward_walk_ops(ends, control_inputs=True))
        for output, updates in waiting:
            for update in updates if output.op in needed else ():
                update()
    return results


class Metric:
    """One of `tf.compat.v1.metrics`, whose result can be read without a batch."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.result: Any = None  # A function, from the first trace of `accumulate` on.

    def accumulate(self, *args: Any, **kwargs: Any) -> Any:
        value, update = self._function(*args, **kwargs)
        self.result = self.result or _lifted(value)
        return value, update


def reset_metrics(variables: Any = None) -> None:
    for variable in v1.local_variables() if variables is None else variables:
        variable.assign(tf.zeros_like(variable))


def _summary_writer(*args: Any, **kwargs: Any) -> Any:
    """TF1's `FileWriter`, which needs no TensorBoard. Only its constructor needs a graph."""
    with tf.Graph().as_default():
        return v1.summary.FileWriter(*args, **kwargs)


summary_writer = _summary_writer


class Checkpointer:
    """Goes on from the last checkpoint in a folder, and saves there from time to time."""

    def __init__(
        self,
        logdir: str | None = None,
        saver: Any = _DEFAULT,
        global_step: Any = _DEFAULT,
        init_fn: Callable[[None], object] | None = None,
        summarize: Callable[[], bytes] | None = None,
        summary_writer: Any = _DEFAULT,
        save_model_secs: float | None = 600,
        save_summaries_secs: float | None = 120,
        checkpoint_basename: str = "model.ckpt",
    ) -> None:
        variables = v1.global_variables()
        named = [v for v in variables if v.name == "global_step:0" and v.dtype.is_integer]
        steps = [*v1.get_collection("global_step"), *named, None]
        self.global_step: Any = steps[0] if global_step is _DEFAULT else global_step
        self.saver: Any = (
            (v1.train.Saver(variables) if variables else None) if saver is _DEFAULT else saver
        )
        self.save_path = logdir and os.path.join(logdir, checkpoint_basename)
        is_default = summary_writer is _DEFAULT
        self.summary_writer: Any = (
            (logdir and _summary_writer(logdir)) if is_default else summary_writer
        )
        self.coord = tf.train.Coordinator()
        self.should_stop, self.request_stop = self.coord.should_stop, self.coord.request_stop
        self._folder, self._init_fn, self._summarize = logdir, init_fn, summarize
        self._periods = {self.save: save_model_secs, self._log: save_summaries_secs}
        self._due = dict.fromkeys(self._periods, 0.0)

    def start(self) -> None:
        latest = self.saver and self._folder and tf.train.latest_checkpoint(self._folder)
        if latest:
            self.saver.restore(None, latest)
            state = tf.train.get_checkpoint_state(self._folder)
            self.saver.recover_last_checkpoints(state.all_model_checkpoint_paths)
        elif self._init_fn:
            self._init_fn(None)
        self._if_due(self.save)
        _checkpointers.append(self)

    def stop(self) -> None:
        if self in _checkpointers:
            _checkpointers.remove(self)
        if self.summary_writer:
            self.summary_writer.flush()
        self.request_stop()
        self.coord.join()

    @contextmanager
    def running(self) -> Iterator[None]:
        """The end of the data ends the block."""
        self.start()
        try:
            with suppress(tf.errors.OutOfRangeError):
                yield
            self._finish()
        finally:
            self.stop()

    def _finish(self) -> None:
        pass

    def after_step(self) -> None:
        self._if_due(self.save)
        self._if_due(self._log)

    def _if_due(self, task: Callable[[], None]) -> None:
        if (period := self._periods[task]) and time.time() >= self._due[task]:
            self._due[task] = time.time() + period
            task()

    def save(self) -> None:
        if self.saver and self.save_path:
            self.saver.save(None, self.save_path, global_step=self.global_step)

    def _log(self) -> None:
        if self._summarize and self.summary_writer:
            self.write_summary(self._summarize())

    def write_summary(self, summary: bytes, global_step: int | None = None) -> None:
        step = numpy(self.global_step) if global_step is None else global_step
        self.summary_writer.add_summary(summary, step)


class Monitor(Checkpointer):
    """Also stops at a step, and saves at the end."""

    def __init__(
        self,
        checkpoint_dir: str | None = None,
        last_step: int | None = None,
        num_steps: int | None = None,
        save_checkpoint_secs: float | None = _DEFAULT,
        save_checkpoint_steps: int | None = None,
        save_summaries_steps: int | None = 100,
        **settings: Any,
    ) -> None:
        if save_checkpoint_secs is _DEFAULT:
            save_checkpoint_secs = None if save_checkpoint_steps else 600
        super().__init__(checkpoint_dir, save_model_secs=save_checkpoint_secs, **settings)
        self._last_step, self._num_steps = last_step, num_steps
        self._saves = bool(save_checkpoint_secs or save_checkpoint_steps)
        self._save_steps, self._log_steps = save_checkpoint_steps, save_summaries_steps
        self._saved_at = self._logged_at = -np.inf

    def start(self) -> None:
        super().start()
        if self._num_steps is not None:
            self._last_step = self.global_step.numpy() + self._num_steps
        if self._save_steps:
            self.save()

    def after_step(self) -> None:
        super().after_step()
        step = numpy(self.global_step)
        if self._save_steps and step >= self._saved_at + self._save_steps:
            self.save()
        if self._last_step is not None and step >= self._last_step:
            self.request_stop()

    def save(self) -> None:
        super().save()
        self._saved_at = numpy(self.global_step)

    def _finish(self) -> None:
        if self._saves and self._saved_at != numpy(self.global_step):
            self.save()

    def logged(self, results: Any, summary: bytes) -> Any:
        step = self.global_step.numpy()
        if self.summary_writer and self._log_steps and step >= self._logged_at + self._log_steps:
            self.write_summary(summary)
            self._logged_at = step
        return results


def train(
    step: Callable[[], float],
    logdir: str | None,
    number_of_steps: int | None = None,
    log_every_n_steps: int = 1,
    save_interval_secs: float = 600,
    **settings: Any,
) -> float | None:
    """slim's training loop. It gives the last loss."""
    given = {key: value for key, value in settings.items() if value is not None}
    given = {
        "global_step": v1.train.get_or_create_global_step(),
        "save_summaries_secs": 600,
        **given,
    }
    given["summary_writer"] = settings.get("summary_writer", _DEFAULT)
    checkpointer, loss = Checkpointer(logdir, save_model_secs=save_interval_secs, **given), None
    with checkpointer.running():
        with suppress(tf.errors.OutOfRangeError):
            while True:
                started, loss, done = time.time(), step(), checkpointer.global_step.numpy()
                if log_every_n_steps > 0 and done % log_every_n_steps == 0:
                    line = "global step %d: loss = %.4f (%.3f sec/step)"
                    v1.logging.info(line, done, loss, time.time() - started)
                if number_of_steps and done >= number_of_steps:
                    break
        checkpointer.save()
    return loss


def _unique_scope(enter: Any, scope: Any) -> Any:
    """Eagerly too, the second `layer` is `layer_1`."""
    name = scope._name
    if tf.executing_eagerly() and name and not name.endswith("/"):
        unique = _outer_graph().unique_name(context.context().scope_name + name)
        scope._name = f"{unique}/"
    return enter(scope)


def _get_variable(get: Any, store: Any, name: str, *args: Any, **kwargs: Any) -> Any:
    regularizer, is_new = kwargs.pop("regularizer", None), name not in store._vars
    variable = get(store, name, *args, **{**kwargs, "reuse": v1.AUTO_REUSE})
    if regularizer and is_new:
        _regularize(variable, regularizer)
    return variable


def _own_seed(get_seed: Any, op_seed: Any) -> Any:
    """Under a graph seed, every function would count its ops from 0, and so repeat the others."""
    graph = v1.get_default_graph()
    is_counted = op_seed is None and graph.building_function and graph.seed is not None
    return get_seed(next(_op_seeds) if is_counted else op_seed)


def _slim_batch_norm(call: Any, inputs: Any, **given: Any) -> Any:
    """Rows and updates in place go through the layer too, whose updates can wait."""
    inputs, pending = tf.convert_to_tensor(inputs), v1.get_collection_ref(_UPDATES)
    count, call = len(pending), partial(call, updates_collections=v1.GraphKeys.UPDATE_OPS)
    is_rows = inputs.shape.rank == 2 and given["fused"] is not False
    in_place, known = given["updates_collections"] is None, len(v1.global_variables())
    if is_rows:
        outputs = call(inputs=inputs[:, None, None, :], data_format="NHWC")[:, 0, 0, :]
    else:
        outputs = call()
    if (is_rows or in_place) and given["center"] and given["scale"]:
        _swap(v1.global_variables()[known : known + 2])  # slim made beta first.
    if in_place:
        updates, pending[count:] = pending[count:], []
        if getattr(v1.get_default_graph(), "is_control_flow_graph", False):
            for update in updates:
                update()
        else:
            v1.add_to_collection(_IN_PLACE, (outputs, updates))
    return outputs


def _swap(pair: list[Any]) -> None:
    for listed in map(_outer_graph().get_collection_ref, _KEPT):
        places = [index for index, v in enumerate(listed) if any(v is each for each in pair)]
        for index, variable in zip(places, [listed[index] for index in reversed(places)]):
            listed[index] = variable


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
    wrap(random_seed, "get_seed", _own_seed)
    shuffles.restore_without_graph()
    base_variable = resource_variable_ops.BaseResourceVariable
    base_variable.initialized_value = base_variable.read_value
    for name in ("add", "sub", "mul", "truediv", "pow"):  # In a graph, `w += x` gave a tensor.
        setattr(base_variable, f"__i{name}__", getattr(base_variable, f"__{name}__"))
    slim_base.Layer._handle_weight_regularization = lambda _, name, v, f: _regularize(v, f)
    if find_spec("tf_keras"):
        from tf_keras.src.layers.normalization import batch_normalization
        from tf_keras.src.legacy_tf_layers import base, normalization

        # Or the op itself computes the new average, and a second tower's overwrites the first's.
        batch_normalization.get_enclosing_xla_context = object
        base.Layer._handle_weight_regularization = slim_base.Layer._handle_weight_regularization
        normalization.BatchNormalization.add_update = lambda _, update: v1.add_to_collection(
            _UPDATES, update
        )
    if find_spec("tf_slim"):
        from tf_slim.layers import layers as slim_layers
        from tf_slim.ops import variables as slim_variables

        wrap_in_graphs(slim_layers, "batch_norm", _slim_batch_norm)
        wrap(slim_variables, "assign_from_checkpoint_fn", _named_for_slim)

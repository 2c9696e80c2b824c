"""Takes each call of a `native.Step` as a step, and values read in place as evaluations."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import tensorflow as tf
from tensorflow.python.framework import ops
from tensorflow.python.ops import resource_variable_ops

from ..model import closeness
from ..model.recording import storable
from ..model.runs import LOOK, SETUP
from ..model.steps import EVALUATION, READ, TRAINING, Steps, Value
from ..model.taking import Call, Taking, computation_of, set_up
from ..patching import replace
from ..raising import is_own
from .datasets import Elements
from .draws import NativeDraws
from .mirror import Mirror
from .turns import Turns
from .variables import Registry


class NativeSteps:
    def __init__(
        self, steps: Steps, fail: Callable[[], None], is_steady: Callable[[Any], bool]
    ) -> None:
        """`fail` reports the probe's own exception. `is_steady` is asked of a dataset."""
        self._steps, self._fail, self._is_steady = steps, fail, is_steady
        self._turns, self._registry = Turns(steps), Registry(steps.starts)
        self._draws = NativeDraws(steps, lambda: self.is_tracing and not self._is_compiling)
        self.elements = Elements()
        self.is_tracing = self._is_compiling = False
        self._mirrors: dict[Any, Mirror] = {}
        self._main = threading.current_thread()
        self._is_busy = self._has_stepped = self._was_set_up = False

    def install(self, native: Any) -> None:
        self._registry.install()
        self._draws.install()
        replace(native.Step, "__init__", self._trace)
        replace(native.Step, "_run", self._run)
        for owner in (native, ops._EagerTensorBase, resource_variable_ops.BaseResourceVariable):
            replace(owner, "numpy", self._look)

    def has_just_stepped(self) -> bool:
        """Since this was last asked."""
        answer, self._has_stepped = self._has_stepped, False
        return answer

    def _trace(self, real: Any, step: Any, function: Any, *args: Any, **keywords: Any) -> None:
        self.is_tracing, self._is_compiling = True, bool(function._jit_compile)
        try:
            real(step, function, *args, **keywords)
        finally:
            self.is_tracing = False

    @property
    def _is_observed(self) -> bool:
        return not self._is_busy and threading.current_thread() is self._main

    @contextmanager
    def _observing(self) -> Iterator[None]:
        self._is_busy = self._has_stepped = True
        self._draws.notice_seed()
        try:
            yield
        except tf.errors.OpError:
            raise
        except Exception:
            self._fail()
        finally:
            self._is_busy = False

    def next(self, real: Any, iterator: Any) -> Any:
        if not (self._is_observed and tf.executing_eagerly()):
            return real(iterator)
        try:
            element = real(iterator)
        except tf.errors.OutOfRangeError as error:
            step = self._turns.for_end_of_data()
            if step:
                step.end(type(error).__name__)
            raise
        self.elements.add(iterator, element)
        return element

    def _run(self, real: Any, step: Any, arguments: list[Any]) -> Any:
        if not self._is_observed:
            if not self._is_busy:
                self._steps.channel.note("steps that other threads take were not compared")
            return real(step, arguments)
        traced = step.function.get_concrete_function()
        specs = tf.nest.flatten(step.function.input_signature, expand_composites=True)
        given = tf.nest.flatten(arguments, expand_composites=True)
        if len(given) != len(specs) or any(t.dtype != specs[i].dtype for i, t in enumerate(given)):
            return real(step, arguments)  # TensorFlow is about to say what is wrong.
        with self._observing():
            results = iter(self._take(step, traced, given))
            leaves = tf.nest.flatten(traced.structured_outputs, expand_composites=True)
            leaves = [leaf if leaf is None else next(results) for leaf in leaves]
            return tf.nest.pack_sequence_as(
                traced.structured_outputs, leaves, expand_composites=True
            )

    def _take(self, step: Any, traced: Any, given: list[Any]) -> list[Any]:
        batches = self.elements.among(given)
        layout = [(element.specs, uses) for element, uses in batches]
        key = step, repr(layout)
        if key not in self._mirrors:
            is_compiled = bool(step.function._jit_compile)
            self._mirrors[key] = Mirror(traced, layout, self._registry, is_compiled)
        mirror = self._mirrors[key]
        elements = {tap: batches[index][0] for index, tap in enumerate(mirror.taps)}
        feeds = {name: storable(given[index].numpy()) for index, name in mirror.fed.items()}
        inputs = dict(feeds)
        for tap, element in elements.items():
            inputs.update((t.name, element.tensors[t.value_index]) for t in tap.outputs)

        def execute(wanted: Any, more: dict[str, Any], _: bool) -> Any:
            return mirror.execute(wanted, {**inputs, **more})

        call = Call(execute, mirror.results, feeds)
        if mirror.run.kind == SETUP:
            self._was_set_up = True
            set_up(self._steps, mirror.run, call)
        else:
            self._take_step(mirror, call, lambda tap: self._is_steady(elements[tap].dataset))
        return [tf.convert_to_tensor(call.values[t.name], t.dtype) for t in mirror.results]

    def _take_step(self, mirror: Mirror, call: Call, is_steady: Callable[[Any], bool]) -> None:
        run = mirror.run
        step = self._turns.for_step(EVALUATION if run.kind == LOOK else run.kind, run.in_place())
        found, computation = computation_of(step, run)
        self._draws.follow(step, computation.ops)
        used = [mirror.variables[op.name] for op in computation.ops if op.name in mirror.variables]
        store = self._registry.store(used, step.expected_listing)
        if run.kind != READ:
            # Eager code can set a variable at any time. Reading all before each evaluation is slow.
            step.variables_before(store, self._was_set_up or run.kind == TRAINING)
            self._was_set_up = False
        Taking(step, run, computation, call, store).take(found, is_steady)

    def _look(self, real: Any, values: Any) -> Any:
        if not (self._is_observed and is_own(sys._getframe(2).f_code.co_filename)):
            return real(values)
        self._is_busy = True
        try:
            result = real(values)
        finally:
            self._is_busy = False
        leaves = [leaf for leaf in tf.nest.flatten(values) if leaf is not None]
        is_plain = all(isinstance(leaf, (tf.Tensor, tf.Variable)) for leaf in leaves)
        if is_plain and not self.elements.among(leaves):
            with self._observing():
                self._compare_look(leaves)
        return result

    def _compare_look(self, leaves: list[Any]) -> None:
        variables = list(filter(self._registry.knows, leaves))
        names = sorted(set(map(self._registry.name_of, variables)))
        is_bare = len(variables) == len(leaves)
        step = self._turns.for_look(
            [leaf.dtype.name for leaf in leaves], names if is_bare else None
        )
        if step is None:
            return
        if step.fact("in place")["draws"]:
            step.give_up("it draws random numbers outside a function")
        step.variables_before(self._registry.store(variables, step.expected_listing), False)
        labels = [self._registry.name_of(v) if self._registry.knows(v) else "" for v in leaves]
        arrays = [storable(leaf.numpy()) for leaf in leaves]
        step.compare(
            "fetch", [Value(labels[i], None, a, closeness.COMPUTED) for i, a in enumerate(arrays)]
        )
        step.end()

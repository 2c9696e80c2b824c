"""The variants of Adam in `tf.contrib.opt`: lazy, Nesterov, AdaMax, and on the global step."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.ops.resource_variable_ops import is_resource_variable
from tensorflow.python.training.adam import AdamOptimizer

from .op_count import count_more
from .variable_updates import Updates, cast_for


class _Adam(Updates, AdamOptimizer):  # type: ignore[misc]
    def _state(self, var: Any) -> dict[str, Any]:
        return {"var": var, "m": self.get_slot(var, "m"), "v": self.get_slot(var, "v")}

    def _rates(self, var: Any) -> dict[str, Any]:
        rates = cast_for(var, self._lr_t, self._beta1_t, self._beta2_t, self._epsilon_t)
        return dict(zip(("lr", "beta1", "beta2", "epsilon"), rates))

    def _corrected_rates(self, var: Any) -> tuple[Any, Any, Any, Any]:
        """As `_rates`, with the bias correction of both moments in the learning rate."""
        lr, beta1, beta2, epsilon = self._rates(var).values()
        power1, power2 = cast_for(var, *self._get_beta_accumulators())
        return lr * tf.sqrt(1 - power2) / (1 - power1), beta1, beta2, epsilon

    def _create_moments(self, var_list: Any) -> None:
        for var in var_list:
            self._zeros_slot(var, "m", self._name)
            self._zeros_slot(var, "v", self._name)


class LazyAdamOptimizer(_Adam):
    """A sparse gradient moves only its own rows, and only their moments."""

    def _sparse(self, values: Any, var: Any, rows: Any) -> Any:
        count_more(-4 if is_resource_variable(var) else 3)
        lr, beta1, beta2, epsilon = self._corrected_rates(var)
        _, m, v = self._state(var).values()
        mean = beta1 * tf.gather(m, rows) + (1 - beta1) * values
        square = beta2 * tf.gather(v, rows) + (1 - beta2) * tf.square(values)
        return tf.group(
            self._set_rows(m, rows, mean),
            self._set_rows(v, rows, square),
            self._add_to_rows(var, rows, -lr * mean / (tf.sqrt(square) + epsilon)),
        )


class NadamOptimizer(_Adam):
    """Adam with Nesterov momentum (Dozat, 2016). A sparse gradient moves only its own rows."""

    def _dense(self, grad: Any, var: Any) -> Any:
        power1, power2 = cast_for(var, *self._get_beta_accumulators())
        inputs = {**self._rates(var), "beta1_power": power1, "beta2_power": power2}
        return self._kernel("ApplyAdam", self._state(var), **inputs, grad=grad, use_nesterov=True)

    def _sparse(self, values: Any, var: Any, rows: Any) -> Any:
        lr, beta1, beta2, epsilon = self._corrected_rates(var)
        _, m, v = self._state(var).values()

        def advanced(moment: Any, decay: Any, added: Any) -> Any:
            with tf.control_dependencies([moment.assign(moment * decay, self._use_locking)]):
                return self._rows_with(moment, rows, added)

        count_more(1)
        fresh = values * (1 - beta1)
        ahead = fresh + beta1 * advanced(m, beta1, fresh)
        square = advanced(v, beta2, values * values * (1 - beta2))
        return self._add_to_rows(var, rows, -lr * ahead / (tf.sqrt(square) + epsilon))


class AdaMaxOptimizer(_Adam):
    """Adam on the infinity norm (Kingma and Ba, 2015, section 7.1). It has no `beta2_power`."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdaMax",
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, use_locking, name)

    def _create_slots(self, var_list: Any) -> None:
        first = min(var_list, key=lambda var: var.name)
        self._create_non_slot_variable(self._beta1, "beta1_power", colocate_with=first)
        self._create_moments(var_list)

    def _get_beta_accumulators(self) -> Any:
        graph = None if tf.executing_eagerly() else tf.compat.v1.get_default_graph()
        return self._get_non_slot_variable("beta1_power", graph)

    def _dense(self, grad: Any, var: Any) -> Any:
        [power] = cast_for(var, self._get_beta_accumulators())
        rates = self._rates(var)
        return self._kernel("ApplyAdaMax", self._state(var), **rates, beta1_power=power, grad=grad)

    def _sparse(self, values: Any, var: Any, rows: Any) -> Any:
        lr, beta1, beta2, epsilon = self._rates(var).values()
        [power] = cast_for(var, self._get_beta_accumulators())
        _, m, v = self._state(var).values()
        mean = beta1 * tf.gather(m, rows) + (1 - beta1) * values
        peak = tf.maximum(beta2 * tf.gather(v, rows), tf.abs(values))
        return tf.group(
            self._set_rows(m, rows, mean),
            self._set_rows(v, rows, peak),
            self._add_to_rows(var, rows, -lr / (1 - power) * (mean / (peak + epsilon))),
        )

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        power = self._get_beta_accumulators()
        with tf.control_dependencies(update_ops), tf.compat.v1.colocate_with(power):
            advance = power.assign(power * self._beta1_t, self._use_locking)
        return tf.group(*update_ops, advance, name=name_scope)


class AdamGSOptimizer(_Adam):
    """Takes the bias correction from the global step, and so has no variables for the powers."""

    def __init__(
        self,
        global_step: Any = 0,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, use_locking, name)
        self._global_step = global_step

    def _create_slots(self, var_list: Any) -> None:
        self._create_moments(var_list)

    def _prepare(self) -> None:
        super()._prepare()
        self._steps_taken = tf.cast(tf.identity(self._global_step) + 1, tf.float32)

    def _get_beta_accumulators(self) -> Any:
        return self._beta1_t**self._steps_taken, self._beta2_t**self._steps_taken

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        return tf.group(*update_ops, name=name_scope)


class LazyAdamGSOptimizer(AdamGSOptimizer, LazyAdamOptimizer):
    """Both of its bases in one."""

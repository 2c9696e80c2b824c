"""Decoupled weight decay of `tf.contrib.opt` (Loshchilov and Hutter, 2019), as in AdamW."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.training.adam import AdamOptimizer
from tensorflow.python.training.momentum import MomentumOptimizer

from .op_count import count_more


class DecoupledWeightDecayExtension:
    """Ahead of an optimizer among the bases, shrinks each variable before it is updated.

    The decay is not multiplied by the learning rate. A sparse gradient decays only its own rows.
    """

    _use_locking: bool

    def __init__(self, weight_decay: Any, **kwargs: Any) -> None:
        self._weight_decay = weight_decay
        self._decay_var_list: Any = None
        super().__init__(**kwargs)

    @property
    def _optimizer_base(self) -> Any:
        return super()

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = AdamOptimizer.GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
        decay_var_list: Any = None,
    ) -> Any:
        """As in TF 1.15, `decay_var_list` has no effect here. `apply_gradients` obeys it."""
        return self._optimizer_base.minimize(
            loss,
            global_step=global_step,
            var_list=var_list,
            gate_gradients=gate_gradients,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
            name=name,
            grad_loss=grad_loss,
        )

    def apply_gradients(
        self,
        grads_and_vars: Any,
        global_step: Any = None,
        name: str | None = None,
        decay_var_list: Any = None,
    ) -> Any:
        count_more(not tf.is_tensor(self._weight_decay))  # TF 1.15 made a constant of it.
        self._decay_var_list = decay_var_list and list(decay_var_list)
        return self._optimizer_base.apply_gradients(grads_and_vars, global_step, name=name)

    def _after_decay(self, grad: Any, var: Any, rows: Any = None) -> Any:
        """A context whose ops run once the variable, or these rows of it, have decayed.

        The decay waits for the gradient, as in the paper. In TF 1.15 the two raced.
        """
        if self._decay_var_list and not any(var is chosen for chosen in self._decay_var_list):
            return tf.control_dependencies([])
        rate = self._weight_decay() if callable(self._weight_decay) else self._weight_decay
        with tf.control_dependencies([grad]):
            if rows is None:
                decay = var.assign_sub(rate * var, self._use_locking)
            else:
                count_more(tf.is_tensor(rate))  # TF 1.15 negated it.
                loss = rate * tf.gather(var, rows)
                decay = tf.compat.v1.scatter_sub(var, rows, loss, self._use_locking)
        return tf.control_dependencies([decay])

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        with self._after_decay(grad, var):
            return self._optimizer_base._apply_dense(grad, var)

    def _resource_apply_dense(self, grad: Any, var: Any) -> Any:
        with self._after_decay(grad, var):
            return self._optimizer_base._resource_apply_dense(grad, var)

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        with self._after_decay(grad.values, var, grad.indices):
            return self._optimizer_base._apply_sparse(grad, var)

    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        with self._after_decay(grad, var, indices):
            return self._optimizer_base._resource_apply_sparse(grad, var, indices)


def extend_with_decoupled_weight_decay(base_optimizer: type) -> type:
    """A subclass that takes `weight_decay`, and the arguments of its base by keyword."""
    bases = DecoupledWeightDecayExtension, base_optimizer
    return type("OptimizerWithDecoupledWeightDecay", bases, {})


class MomentumWOptimizer(DecoupledWeightDecayExtension, MomentumOptimizer):  # type: ignore[misc]
    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "MomentumW",
        use_nesterov: bool = False,
    ) -> None:
        rates = {"learning_rate": learning_rate, "momentum": momentum, "use_nesterov": use_nesterov}
        super().__init__(weight_decay, **rates, use_locking=use_locking, name=name)


class AdamWOptimizer(DecoupledWeightDecayExtension, AdamOptimizer):  # type: ignore[misc]
    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdamW",
    ) -> None:
        rates = {"learning_rate": learning_rate, "beta1": beta1, "beta2": beta2, "epsilon": epsilon}
        super().__init__(weight_decay, **rates, use_locking=use_locking, name=name)

"""`ScipyOptimizerInterface` of `tf.contrib.opt`: SciPy's minimizers on the variables of a graph."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np
import scipy.optimize
import tensorflow as tf

# The arguments of `scipy.optimize.minimize` that come from the graph.
_SUPPLIED = ("jac", "callback", "constraints", "bounds")


class ExternalOptimizerInterface:
    """Shows the variables as one flat vector to an optimizer, which `_minimize` supplies.

    Trial points are fed, so the variables change only once, at the end.
    """

    def __init__(
        self,
        loss: Any,
        var_list: Any = None,
        equalities: Any = None,
        inequalities: Any = None,
        var_to_bounds: Any = None,
        **optimizer_kwargs: Any,
    ) -> None:
        self._loss, self.optimizer_kwargs = loss, optimizer_kwargs
        self._equalities, self._inequalities = equalities or [], inequalities or []
        self._vars = list(tf.compat.v1.trainable_variables() if var_list is None else var_list)
        self._shapes = [tuple(var.shape.as_list()) for var in self._vars]
        ends = list(accumulate(var.shape.num_elements() for var in self._vars))
        self._packing_slices = list(map(slice, [0, *ends], ends))
        self._packed_bounds = None if var_to_bounds is None else self._bounds(var_to_bounds)
        self._update_placeholders = [tf.compat.v1.placeholder(var.dtype) for var in self._vars]
        self._var_updates = [
            var.assign(tf.reshape(flat, shape))
            for var, flat, shape in zip(self._vars, self._update_placeholders, self._shapes)
        ]
        self._packed_loss_grad = self._gradient(loss)
        self._packed_equality_grads = list(map(self._gradient, self._equalities))
        self._packed_inequality_grads = list(map(self._gradient, self._inequalities))
        self._packed_var = self._pack(self._vars)

    @classmethod
    def _pack(cls, tensors: list[Any]) -> Any:
        flat = [tf.reshape(tensor, [-1]) for tensor in tensors]
        return tf.concat(flat, 0) if len(flat) > 1 else next(iter(flat), None)

    def _gradient(self, tensor: Any) -> Any:
        pairs = zip(self._vars, tf.compat.v1.gradients(tensor, self._vars))
        return self._pack([tf.zeros_like(var) if grad is None else grad for var, grad in pairs])

    def _bounds(self, given: Any) -> list[tuple[float, float]]:
        bounds: list[tuple[float, float]] = []
        for var, shape in zip(self._vars, self._shapes):
            low, high = given.get(var, (-np.inf, np.inf))
            bounds += zip(np.broadcast_to(low, shape).flat, np.broadcast_to(high, shape).flat)
        return bounds

    def _make_eval_func(
        self, tensors: Any, session: Any, feed_dict: Any, fetches: Any, callback: Any = None
    ) -> Callable[[Any], list[Any]]:
        """A function from a point to the list of the tensors' values there."""
        wanted = tensors if isinstance(tensors, list) else [tensors]

        def evaluate(point: Any) -> list[Any]:
            parts = zip(self._vars, self._packing_slices, self._shapes)
            trial = {var: point[place].reshape(shape) for var, place, shape in parts}
            values, watched = session.run([wanted, list(fetches)], {**trial, **feed_dict})
            if callable(callback):
                callback(*watched)
            return list(values)

        return evaluate

    def _make_eval_funcs(self, tensors: Any, *args: Any, **kwargs: Any) -> list[Any]:
        return [self._make_eval_func(tensor, *args, **kwargs) for tensor in tensors]

    def minimize(
        self,
        session: Any = None,
        feed_dict: Any = None,
        fetches: Any = None,
        step_callback: Any = None,
        loss_callback: Any = None,
        **run_kwargs: Any,
    ) -> None:
        """`loss_callback` gets the fetches at each evaluation, `step_callback` each iterate."""
        session = session or tf.compat.v1.get_default_session()
        run = session, feed_dict or {}, fetches or []
        objective = [self._loss, self._packed_loss_grad]
        best = self._minimize(
            initial_val=session.run(self._packed_var),
            loss_grad_func=self._make_eval_func(objective, *run, loss_callback),
            equality_funcs=self._make_eval_funcs(self._equalities, *run),
            equality_grad_funcs=self._make_eval_funcs(self._packed_equality_grads, *run),
            inequality_funcs=self._make_eval_funcs(self._inequalities, *run),
            inequality_grad_funcs=self._make_eval_funcs(self._packed_inequality_grads, *run),
            packed_bounds=self._packed_bounds,
            step_callback=step_callback or (lambda *_: None),
            optimizer_kwargs=self.optimizer_kwargs,
        )
        parts = zip(self._update_placeholders, self._packing_slices)
        session.run(self._var_updates, {flat: best[place] for flat, place in parts}, **run_kwargs)

    def _minimize(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("A subclass of ExternalOptimizerInterface defines _minimize.")


class ScipyOptimizerInterface(ExternalOptimizerInterface):
    """Other keywords, such as `method` and `options`, go to `scipy.optimize.minimize`."""

    _DEFAULT_METHOD = "L-BFGS-B"

    def _minimize(
        self,
        initial_val: Any,
        loss_grad_func: Any,
        equality_funcs: Any,
        equality_grad_funcs: Any,
        inequality_funcs: Any,
        inequality_grad_funcs: Any,
        packed_bounds: Any,
        step_callback: Any,
        optimizer_kwargs: dict[str, Any],
    ) -> Any:
        if "bounds" in optimizer_kwargs:
            raise ValueError("Give the bounds as var_to_bounds.")
        for name in set(_SUPPLIED) & set(optimizer_kwargs):
            raise ValueError(f"ScipyOptimizerInterface sets '{name}' itself.")
        constraints = [
            {"type": kind, "fun": _in_double(function), "jac": _in_double(gradient)}
            for kind, functions, gradients in (
                ("eq", equality_funcs, equality_grad_funcs),
                ("ineq", inequality_funcs, inequality_grad_funcs),
            )
            for function, gradient in zip(functions, gradients)
        ]

        def objective(point: Any) -> tuple[Any, Any]:
            loss, gradient = loss_grad_func(point)
            return loss, gradient.astype(np.float64)

        settings = {"method": self._DEFAULT_METHOD, "bounds": packed_bounds, **optimizer_kwargs}
        result = scipy.optimize.minimize(
            objective,
            initial_val.astype(np.float64),  # SciPy would now search in the variables' own dtype.
            jac=True,
            callback=step_callback,
            constraints=constraints,
            **_for_current_scipy(**settings),
        )
        summary = "%s ended after %s evaluations, at a loss of %s: %s"
        facts = settings["method"], result.get("nfev"), result.fun, result.message
        tf.compat.v1.logging.info(summary, *facts)
        return result.x


def _in_double(function: Any) -> Callable[[Any], Any]:
    return lambda point: np.asarray(function(point), np.float64)


def _for_current_scipy(method: Any, options: Any = None, **rest: Any) -> dict[str, Any]:
    """The settings that now mean what these meant to the SciPy of TF 1.15's day."""
    options, name = dict(options or {}), str(method).lower()
    if name == "tnc" and "maxiter" in options:
        options["maxfun"] = options.pop("maxiter")
    if name in ("nelder-mead", "powell", "cobyla"):  # They ignored bounds.
        rest["bounds"] = None
    return {"method": method, "options": options, **rest}

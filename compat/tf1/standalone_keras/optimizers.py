"""Standalone Keras's optimizers, and the base class of those that define `get_updates`.

They step every row of a sparse gradient, clip by the norm of all gradients together, and keep their
state in the order of old `.h5` files.
"""

# ruff: noqa: B905 - Python 3.9 lacks `strict`.
from __future__ import annotations

from typing import Any

import tensorflow as tf
from tf_keras.src import backend
from tf_keras.src.optimizers import optimizer_v1

from . import release

TFOptimizer = optimizer_v1.TFOptimizer


def clip_norm(g: Any, c: float, n: Any) -> Any:
    return tf.scalar_mul(c / tf.maximum(n, c), g) if c > 0 else g


class Optimizer(optimizer_v1.Optimizer):  # type: ignore[misc]
    """Its rate is both `lr` and `learning_rate`, whichever a subclass sets."""

    def __getattr__(self, name: str) -> Any:
        other = {"lr": "learning_rate", "learning_rate": "lr"}.get(name, name)
        return vars(self)[other] if other in vars(self) else object.__getattribute__(self, name)

    def get_gradients(self, loss: Any, params: Any) -> list[Any]:
        gradients = backend.gradients(loss, params)
        if any(gradient is None for gradient in gradients):
            raise ValueError("The loss has no gradient for one of the trainable weights.")
        if getattr(self, "clipnorm", 0) > 0:
            norm = tf.sqrt(tf.add_n([tf.reduce_sum(tf.square(g)) for g in map(_dense, gradients)]))
            gradients = [clip_norm(gradient, self.clipnorm, norm) for gradient in gradients]
        if (most := getattr(self, "clipvalue", 0)) > 0:
            gradients = [tf.clip_by_value(gradient, -most, most) for gradient in gradients]
        return list(gradients)


def _dense(gradient: Any) -> Any:
    return tf.convert_to_tensor(gradient)


class _BuiltIn(Optimizer):
    _DEFAULTS: dict[str, Any]  # In the order of the parameters.
    _AFTER_2_3: tuple[str, ...] = ("epsilon", "decay", "schedule_decay")  # Then only keywords.
    _VARIABLES: tuple[str, ...] = ("lr", "decay")
    _SLOTS = 1
    _saves_iterations = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        order = [n for n in self._DEFAULTS if release.is_before(2, 3) or n not in self._AFTER_2_3]
        settings = {**self._DEFAULTS, **dict(zip(order, args))}
        settings["lr"] = kwargs.pop("learning_rate", settings["lr"])
        settings.update({name: kwargs.pop(name) for name in self._DEFAULTS if name in kwargs})
        super().__init__(**kwargs)
        if settings.get("epsilon", 0) is None:
            settings["epsilon"] = 1e-8 if release.is_before(2, 1, 3) else backend.epsilon()
        self.initial_decay = settings.get("decay", 0)
        with backend.name_scope(type(self).__name__):
            self.iterations = backend.variable(0, "int64", "iterations")
            for name, value in settings.items():
                is_variable = name in self._VARIABLES
                setattr(self, name, backend.variable(value, name=name) if is_variable else value)

    def get_updates(self, loss: Any, params: Any) -> list[Any]:
        gradients = map(_dense, self.get_gradients(loss, params))
        self.updates = [backend.update_add(self.iterations, 1)]
        count = backend.cast(self.iterations, backend.floatx())
        rate = self.lr / (1 + self.decay * count) if self.initial_decay > 0 else self.lr
        shared = self._schedule(rate, count + 1)
        slots = [[self._slot(index, p) for p in params] for index in range(self._SLOTS)]
        self.weights = [*self._counters(), *(slot for kind in slots for slot in kind)]
        for param, gradient, *own in zip(params, gradients, *slots):
            change, *states = self._step(shared, gradient, *own)
            constrain = getattr(param, "constraint", None) or (lambda value: value)
            self.updates += map(backend.update, [param, *own], [constrain(param - change), *states])
        return self.updates

    def _slot(self, index: int, param: Any) -> Any:
        return backend.zeros(param.shape, param.dtype.base_dtype)

    def _counters(self) -> list[Any]:
        return [self.iterations] if self._saves_iterations or not release.is_before(2, 3) else []

    def _schedule(self, rate: Any, step: Any) -> Any:
        """What the steps of all weights share."""
        return rate

    def _step(self, shared: Any, gradient: Any, *slots: Any) -> tuple[Any, ...]:
        """What to subtract from the weight, and the new values of its slots."""
        raise NotImplementedError

    def set_weights(self, weights: Any) -> None:
        """A file of another version may have more or fewer counters."""
        slots = [weight for weight in weights if weight.shape]
        known = [weight for weight in self.weights if weight.shape.rank]
        if len(weights) == len(self.weights) or len(slots) != len(known):
            super().set_weights(weights)
            return
        counters = zip(self._counters(), weights[: len(weights) - len(slots)])
        backend.batch_set_value([*counters, *zip(known, slots)])

    def get_config(self) -> dict[str, Any]:
        config = {name: getattr(self, name) for name in self._DEFAULTS}
        config.update(
            {n: float(backend.get_value(config[n])) for n in self._VARIABLES if n in config}
        )
        if not release.is_before(2, 3):
            config["learning_rate"] = config.pop("lr")
        return {**super().get_config(), **config}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        return cls(**{name: value for name, value in config.items() if name != "name"})


def _mixed(average: Any, value: Any, kept: Any) -> Any:
    return kept * average + (1.0 - kept) * value


class SGD(_BuiltIn):
    _DEFAULTS = {"lr": 0.01, "momentum": 0.0, "decay": 0.0, "nesterov": False}
    _VARIABLES = ("lr", "momentum", "decay")

    def _step(self, rate: Any, gradient: Any, *slots: Any) -> tuple[Any, ...]:
        velocity = self.momentum * slots[0] - rate * gradient
        return rate * gradient - self.momentum * velocity if self.nesterov else -velocity, velocity


class RMSprop(_BuiltIn):
    _DEFAULTS = {"lr": 0.001, "rho": 0.9, "epsilon": None, "decay": 0.0}
    _VARIABLES = ("lr", "rho", "decay")
    _saves_iterations = False

    def _step(self, rate: Any, gradient: Any, *slots: Any) -> tuple[Any, ...]:
        square = _mixed(slots[0], tf.square(gradient), self.rho)
        return rate * gradient / (tf.sqrt(square) + self.epsilon), square


class Adagrad(_BuiltIn):
    _DEFAULTS = {"lr": 0.01, "epsilon": None, "decay": 0.0}
    _saves_iterations = False

    def _step(self, rate: Any, gradient: Any, *slots: Any) -> tuple[Any, ...]:
        total = slots[0] + tf.square(gradient)
        return rate * gradient / (tf.sqrt(total) + self.epsilon), total


class Adadelta(_BuiltIn):
    _DEFAULTS = {"lr": 1.0, "rho": 0.95, "epsilon": None, "decay": 0.0}
    _SLOTS = 2
    _saves_iterations = False

    def _step(self, rate: Any, gradient: Any, *slots: Any) -> tuple[Any, ...]:
        square = _mixed(slots[0], tf.square(gradient), self.rho)
        move = gradient * tf.sqrt(slots[1] + self.epsilon) / tf.sqrt(square + self.epsilon)
        return rate * move, square, _mixed(slots[1], tf.square(move), self.rho)


class _WithMoments(_BuiltIn):
    _VARIABLES = ("lr", "beta_1", "beta_2", "decay")
    _SLOTS = 2


_MOMENTS = {"beta_1": 0.9, "beta_2": 0.999, "epsilon": None}


class Adam(_WithMoments):
    _DEFAULTS = {"lr": 0.001, **_MOMENTS, "decay": 0.0, "amsgrad": False}
    _SLOTS = 3

    def _slot(self, index: int, param: Any) -> Any:
        return super()._slot(index, param) if index < 2 or self.amsgrad else backend.zeros(1)

    def _schedule(self, rate: Any, step: Any) -> Any:
        return rate * (tf.sqrt(1.0 - self.beta_2**step) / (1.0 - self.beta_1**step))

    def _step(self, rate: Any, gradient: Any, *slots: Any) -> tuple[Any, ...]:
        mean = _mixed(slots[0], gradient, self.beta_1)
        squares = [_mixed(slots[1], tf.square(gradient), self.beta_2)]
        squares += [tf.maximum(slots[2], squares[0])] if self.amsgrad else []
        return rate * mean / (tf.sqrt(squares[-1]) + self.epsilon), mean, *squares

    def set_weights(self, weights: Any) -> None:
        """Files of `tf.keras`, and those from before AMSGrad, lack its slots."""
        lacks_some = 3 * (len(weights) - 1) == 2 * (len(self.weights) - 1)
        rest = backend.batch_get_value(self.weights[len(weights) :]) if lacks_some else []
        super().set_weights([*weights, *rest])


class Adamax(_WithMoments):
    _DEFAULTS = {"lr": 0.002, **_MOMENTS, "decay": 0.0}

    def _schedule(self, rate: Any, step: Any) -> Any:
        return rate / (1.0 - self.beta_1**step)

    def _step(self, rate: Any, gradient: Any, *slots: Any) -> tuple[Any, ...]:
        mean = _mixed(slots[0], gradient, self.beta_1)
        largest = tf.maximum(self.beta_2 * slots[1], tf.abs(gradient))
        return rate * mean / (largest + self.epsilon), mean, largest


class Nadam(_WithMoments):
    """After Dozat, "Incorporating Nesterov Momentum into Adam"."""

    _DEFAULTS = {"lr": 0.002, **_MOMENTS, "schedule_decay": 0.004}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.m_schedule = backend.variable(1.0, name=f"{type(self).__name__}/m_schedule")

    def _counters(self) -> list[Any]:
        return [self.iterations] if release.is_before(2, 3) else [self.iterations, self.m_schedule]

    def _schedule(self, rate: Any, step: Any) -> Any:
        now, then = (
            self.beta_1 * (1 - 0.5 * 0.96 ** (t * self.schedule_decay)) for t in (step, step + 1)
        )
        product = self.m_schedule * now
        self.updates.append(backend.update(self.m_schedule, product))
        return rate, (1 - now) / (1 - product), then / (1 - product * then), 1 - self.beta_2**step

    def _step(self, shared: Any, gradient: Any, *slots: Any) -> tuple[Any, ...]:
        rate, of_gradient, of_mean, bias = shared
        mean = _mixed(slots[0], gradient, self.beta_1)
        square = _mixed(slots[1], tf.square(gradient), self.beta_2)
        ahead = of_gradient * gradient + of_mean * mean
        return rate * ahead / (tf.sqrt(square / bias) + self.epsilon), mean, square


BY_NAME: dict[str, Any] = {
    name: kind
    for kind in (SGD, RMSprop, Adagrad, Adadelta, Adam, Adamax, Nadam)
    for name in (kind.__name__, kind.__name__.lower())
}


def updates_of(optimizer: Any, loss: Any, params: Any) -> list[Any]:
    """The optimizer's updates. They count the step before they read the count.

    Standalone Keras left that order to chance, and nearly always got this one.
    """
    graph = tf.compat.v1.get_default_graph()
    start = len(graph.get_operations())
    updates = optimizer.get_updates(loss=loss, params=params)
    handle = getattr(getattr(optimizer, "iterations", None), "handle", None)
    users = [op for op in graph.get_operations()[start:] if any(i is handle for i in op.inputs)]
    counting = [op for op in users if op.type == "AssignAddVariableOp"][:1]
    for read in users if counting and isinstance(optimizer, Optimizer) else ():
        if read.type == "ReadVariableOp" and counting[0].inputs[1].op.type == "Const":
            read._add_control_inputs(counting)
    return list(updates)

"""`tf.contrib.integrate`: differentiable solvers for ordinary differential equations."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

# Dormand and Prince (1980): each stage's time and weights. The last stage is the solution.
_STAGES = (
    (1 / 5, [1 / 5]),
    (3 / 10, [3 / 40, 9 / 40]),
    (4 / 5, [44 / 45, -56 / 15, 32 / 9]),
    (8 / 9, [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729]),
    (1, [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656]),
    (1, [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84]),
)
# Shampine (1986): a solution of fourth order for the error, and twice the way to the midpoint.
_FOURTH_ORDER = [1951 / 21600, 0, 22642 / 50085, 451 / 720, -12231 / 42400, 649 / 6300, 1 / 60]
_ERROR = [low - high for low, high in zip(_FOURTH_ORDER, [*_STAGES[-1][1], 0])]
_MIDDLE = [
    *(6025192743 / 30085553152, 0, 51252292925 / 65400821598, -2691868925 / 45128329728),
    *(187940372067 / 1594534317056, -1776094331 / 19743644256, 11237099 / 235043384),
]


def _moved(step: Any, weights: Any, slopes: list[Any]) -> Any:
    return tf.add_n([step * weight * slope for weight, slope in zip(weights, slopes) if weight])


def _checked(y0: Any, t: Any) -> tuple[Any, Any]:
    y0, t = tf.convert_to_tensor(y0), tf.convert_to_tensor(t, dtype_hint=tf.float64)
    if not (y0.dtype.is_floating or y0.dtype.is_complex) or not t.dtype.is_floating:
        raise TypeError("`y0` and `t` must have a floating point dtype.")
    rises = tf.Assert(tf.reduce_all(t[1:] > t[:-1]), ["`t` must be monotonic increasing"])
    with tf.control_dependencies([rises]):
        return y0, tf.identity(t)


def _at_each_time(y0: Any, t: Any, start: Any, advance: Any) -> tuple[Any, Any]:
    """`advance(state, i)` gives the solution at `t[i]`, and the next state."""

    def record(i: Any, solution: Any, state: Any) -> Any:
        y, state = advance(state, i)
        return i + 1, solution.write(i, y), state

    first = 1, tf.TensorArray(y0.dtype, tf.size(t)).write(0, y0), start
    _, solution, end = tf.while_loop(lambda i, *_: i < tf.size(t), record, first)
    stacked = solution.stack()
    stacked.set_shape(t.shape.concatenate(y0.shape))
    return stacked, end


def _quartic(y0: Any, y1: Any, slopes: list[Any], step: Any) -> list[Any]:
    """The polynomial through a step's ends and middle with its end slopes, highest power first."""
    rise, half = y1 - y0, _moved(step / 2, _MIDDLE, slopes)
    first, last = step * slopes[0], step * slopes[-1]
    return [
        2 * (last - first) - 8 * rise + 16 * half,
        5 * first - 3 * last + 14 * rise - 32 * half,
        last - 4 * first - 5 * rise + 16 * half,
        first,
        y0,
    ]


def _dopri5(
    func: Any,
    y0: Any,
    t: Any,
    rtol: Any,
    atol: Any,
    first_step: Any = None,
    safety: float = 0.9,
    ifactor: float = 10.0,
    dfactor: float = 0.2,
    max_num_steps: int = 1000,
) -> tuple[Any, dict[str, Any]]:
    def attempt(count: Any, state: Any) -> Any:
        y, slope, before, now, dt, curve, ends, ratios = state
        checks = [
            tf.Assert(now + dt > now, ["underflow in dt", dt]),
            tf.Assert(count < max_num_steps, ["max_num_steps exceeded"]),
            tf.Assert(tf.reduce_all(tf.math.is_finite(abs(y))), ["non-finite values in `y`", y]),
        ]
        with tf.control_dependencies(checks):
            step, slopes = tf.cast(tf.identity(dt), y.dtype), [slope]
        for share, weights in _STAGES:
            reached = y + _moved(step, weights, slopes)
            slopes.append(func(reached, now + share * dt))
        allowed = atol + rtol * tf.maximum(abs(y), abs(reached))
        ratio = tf.sqrt(tf.reduce_mean(tf.square(abs(_moved(step, _ERROR, slopes)) / allowed)))
        shrink = tf.cast(ratio, dt.dtype) ** 0.2 / safety
        taken = reached, slopes[-1], now + dt, _quartic(y, reached, slopes, step)
        y, slope, after, curve = tf.cond(ratio <= 1, lambda: taken, lambda: (y, slope, now, curve))
        history = ends.write(ends.size(), now + dt), ratios.write(ratios.size(), ratio)
        dt /= tf.clip_by_value(shrink, 1 / ifactor, 1 / dfactor)
        return count + 1, (y, slope, now, after, dt, curve, *history)

    def advance(state: Any, i: Any) -> Any:
        _, state = tf.while_loop(lambda _, state: state[3] < t[i], attempt, (0, state))
        before, now, curve = state[2], state[3], state[5]
        return tf.math.polyval(curve, tf.cast((t[i] - before) / (now - before), y0.dtype)), state

    dt = tf.convert_to_tensor(1.0 if first_step is None else first_step, t.dtype)
    logs = (tf.TensorArray(kind, 0, dynamic_size=True) for kind in (t.dtype, y0.dtype.real_dtype))
    start = y0, func(y0, t[0]), t[0], t[0], dt, [y0] * 5, *logs
    solution, (*_, ends, ratios) = _at_each_time(y0, t, start, advance)
    facts = {"integrate_points": ends.stack(), "error_ratio": ratios.stack()}
    return solution, {"num_func_evals": len(_STAGES) * ends.size() + 1, **facts}


def odeint(
    func: Any,
    y0: Any,
    t: Any,
    rtol: Any = 1e-6,
    atol: Any = 1e-12,
    method: str | None = None,
    options: Any = None,
    full_output: bool = False,
    name: str | None = None,
) -> Any:
    """Solves `dy/dt = func(y, t)` with steps of adaptive size, and interpolates at each `t`."""
    if method not in (None, "dopri5") or (method is None and options is not None):
        raise ValueError("The only method is 'dopri5', and `options` need it to be named.")
    with tf.compat.v1.name_scope(name, "odeint"):
        solution, facts = _dopri5(func, *_checked(y0, t), rtol, atol, **(options or {}))
        return (solution, facts) if full_output else solution


def _midpoint(func: Any, y: Any, now: Any, dt: Any, step: Any) -> Any:
    return step * func(y + func(y, now) * step / 2, now + dt / 2)


def _rk4(func: Any, y: Any, now: Any, dt: Any, step: Any) -> Any:
    slopes = [func(y, now)]
    for share in (0.5, 0.5, 1):
        slopes.append(func(y + share * step * slopes[-1], now + share * dt))
    return _moved(step / 6, (1, 2, 2, 1), slopes)


def odeint_fixed(
    func: Any, y0: Any, t: Any, dt: Any = None, method: str = "rk4", name: str | None = None
) -> Any:
    """Splits each interval of `t` into equal steps of at most `dt`."""
    if (change := {"midpoint": _midpoint, "rk4": _rk4}.get(method)) is None:
        raise ValueError(f"method not supported: {method}")
    with tf.compat.v1.name_scope(name, "odeint_fixed"):
        y0, t = _checked(y0, t)
        spans = t[1:] - t[:-1]
        counts = tf.math.ceil(spans / (spans if dt is None else dt))

        def advance(state: Any, i: Any) -> Any:
            size = spans[i - 1] / counts[i - 1]

            def step(done: Any, y: Any, now: Any) -> Any:
                moved = change(func, y, now, size, tf.cast(size, y.dtype))
                return done + 1, y + tf.cast(moved, y.dtype), now + size

            steps = tf.cast(counts[i - 1], tf.int32)
            _, y, now = tf.while_loop(lambda done, *_: done < steps, step, (0, *state))
            return y, (y, now)

        return _at_each_time(y0, t, (y0, t[0]), advance)[0]

"""The fused LSTM and GRU kernels, which TensorFlow still has, with the gradients that it lacks."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import tensorflow as tf

_raw = tf.raw_ops


def _options(
    h_prev: Any, diagonals: Any, forget_bias: Any, cell_clip: Any, use_peephole: Any
) -> dict[str, Any]:
    if diagonals[0] is None:
        diagonals = [tf.zeros(h_prev.shape[1:], h_prev.dtype)] * 3
    return {
        **dict(zip(("wci", "wcf", "wco"), diagonals)),  # noqa: B905
        "forget_bias": forget_bias,
        "cell_clip": -1 if cell_clip is None else cell_clip,
        "use_peephole": use_peephole,
    }


def lstm_block_cell(
    x: Any,
    cs_prev: Any,
    h_prev: Any,
    w: Any,
    b: Any,
    wci: Any = None,
    wcf: Any = None,
    wco: Any = None,
    forget_bias: float | None = None,
    cell_clip: float | None = None,
    use_peephole: bool | None = None,
    name: str | None = None,
) -> Any:
    """One step. Of its seven results, `cs` is the memory and `h` is the output."""
    options = _options(h_prev, (wci, wcf, wco), forget_bias, cell_clip, use_peephole)
    return _raw.LSTMBlockCell(x=x, cs_prev=cs_prev, h_prev=h_prev, w=w, b=b, name=name, **options)


def block_lstm(
    seq_len_max: Any,
    x: Any,
    w: Any,
    b: Any,
    cs_prev: Any = None,
    h_prev: Any = None,
    wci: Any = None,
    wcf: Any = None,
    wco: Any = None,
    forget_bias: float | None = None,
    cell_clip: float | None = None,
    use_peephole: bool | None = None,
    name: str | None = None,
) -> Any:
    """The same results for all steps: as lists for a list, and else as time-major tensors."""
    steps = tf.stack(x) if isinstance(x, (list, tuple)) else x
    cs_prev, h_prev = (
        tf.zeros([tf.shape(steps)[1], b.shape[0] // 4], steps.dtype) if start is None else start
        for start in (cs_prev, h_prev)
    )
    options = _options(h_prev, (wci, wcf, wco), forget_bias, cell_clip, use_peephole)
    results = _raw.BlockLSTM(
        seq_len_max=seq_len_max, x=steps, cs_prev=cs_prev, h_prev=h_prev, w=w, b=b, name=name,
        **options,
    )  # fmt: skip
    return results if steps is x else tuple(map(tf.unstack, results))


def _by_name(op: Any) -> dict[str, Any]:
    """The op's inputs and results but the last, as the kernel of its gradient takes them."""
    names = [argument.name for argument in (*op.op_def.input_arg, *op.op_def.output_arg)]
    return dict(zip(names[:-1], (*op.inputs, *op.outputs)))  # noqa: B905


def _for_weights(inputs: list[Any], for_sums: Any) -> tuple[Any, Any]:
    """The gradients of a kernel and its bias, from that of their weighted sums."""
    for_kernel = tf.matmul(tf.concat(inputs, 1), for_sums, transpose_a=True)
    return for_kernel, _raw.BiasAddGrad(out_backprop=for_sums)


def _lstm_gradient(op: Any, *grads: Any) -> Any:
    seen = _by_name(op)
    for_memory, for_gates, *for_diagonals = _raw.LSTMBlockCellGrad(
        **seen, cs_grad=grads[1], h_grad=grads[6], use_peephole=op.get_attr("use_peephole")
    )
    for_both = tf.matmul(for_gates, seen["w"], transpose_b=True)
    depth = tf.compat.dimension_value(seen["x"].shape[1])
    for_input = tf.slice(for_both, [0, 0], [-1, depth])
    for_output = tf.slice(for_both, [0, depth], [-1, -1])
    for_kernel, for_bias = _for_weights([seen["x"], seen["h_prev"]], for_gates)
    return for_input, for_memory, for_output, for_kernel, *for_diagonals, for_bias


def _gru_gradient(op: Any, *grads: Any) -> Any:
    seen = _by_name(op)
    for_input, for_state, for_candidate, for_gates = _raw.GRUBlockCellGrad(**seen, d_h=grads[3])
    gates = _for_weights([seen["x"], seen["h_prev"]], for_gates)
    candidate = _for_weights([seen["x"], seen["h_prev"] * seen["r"]], for_candidate)
    return for_input, for_state, gates[0], candidate[0], gates[1], candidate[1]


for _op, _gradient in (("LSTMBlockCell", _lstm_gradient), ("GRUBlockCell", _gru_gradient)):
    with suppress(KeyError):  # Another copy of the shim in this process came first.
        tf.RegisterGradient(_op)(_gradient)

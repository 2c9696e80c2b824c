"""A TF1 program that makes each call of `calls.txt` in a seeded graph, and then its gradient.

It prints the seeds of the call's random ops, and those that ops after either step would get.
"""

import re
from pathlib import Path

_LISTS = Path(__file__).with_name("calls.txt").read_text().split("# These are known to differ.\n")
EXACT, INEXACT = (text.splitlines() for text in _LISTS)
CALLS = EXACT + INEXACT
# The batch size and the length of images and sequences.
SIZES = {"known": (3, 6), "any batch": (None, 6), "any size": (None, None)}

_PROGRAM = """\
import tensorflow as tf
import tensorflow.contrib.slim as slim
from tensorflow.contrib import rnn


def make(name, batch, size):
    floats = dict(x=[batch, 4], y=[batch, 4], s=[], seq=[batch, size and 2, 4])
    floats.update(im=[batch, size, size, 4], one=[size, size, 3])
    variables = dict(w=[4, 4], b=[4], k=[3, 3, 4, 4])
    others = dict(i=(tf.int32, [batch]), flag=(tf.bool, []), text=(tf.string, []))
    if name in variables:
        return tf.Variable(tf.ones(variables[name]))
    if name == "loss":
        return tf.nn.l2_loss(make("w", batch, size))
    if name == "sparse":
        indices, shape = tf.placeholder(tf.int64, [None, 2]), tf.placeholder(tf.int64, [2])
        return tf.SparseTensor(indices, tf.placeholder(tf.float32, [None]), shape)
    return tf.placeholder(*others.get(name) or (tf.float32, floats[name]))


def measure(label, call, names, sizes):
    with tf.Graph().as_default() as graph:
        tf.set_random_seed(1)
        inputs = [make(name, *sizes) for name in names]
        try:
            results = tf.nest.flatten(call(*inputs))
        except ValueError:  # The call needs sizes that are known, or others.
            return print(label, "refused")
        nodes = [op.node_def for op in graph.get_operations()]
        draws = [node for node in nodes if "seed2" in node.attr and "Queue" not in node.op]
        seeds = sorted({node.attr["seed2"].i for node in draws})
        seeds.append(tf.get_seed(None)[1])
        ends = [end for end in results if isinstance(end, tf.Tensor) and end.dtype.is_floating]
        starts = [tensor for tensor in inputs if isinstance(tensor, tf.Tensor)]
        try:
            tf.gradients(ends, starts + tf.trainable_variables(), gate_gradients=True)
            seeds.append(tf.get_seed(None)[1])
        except LookupError:
            pass
        print(label, str(seeds))


fixed, ragged = tf.FixedLenFeature([], tf.string), tf.VarLenFeature(tf.int64)
"""
_INPUT = re.compile(r"""(?<![\w."])(x|y|s|seq|im|one|w|b|k|i|flag|text|loss|sparse)\b""")


def program(calls):
    lines = []
    for call in calls:
        names = sorted(set(_INPUT.findall(call)))
        has_size, has_batch = {"im", "one", "seq"} & {*names}, {"x", "y", "i"} & {*names}
        for kind in list(SIZES)[: 3 if has_size else 2 if has_batch else 1]:
            function = f"lambda {', '.join(names)}: ({call})"
            lines.append(f"measure({f'{call}; {kind}'!r}, {function}, {names}, {SIZES[kind]})\n")
    return {"main.py": _PROGRAM + "".join(lines)}

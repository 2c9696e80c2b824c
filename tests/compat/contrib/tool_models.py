"""Losses, lookups, samplers, solvers and the graph editor."""

import os
import tempfile

import numpy as np
import tensorflow as tf
import tensorflow.contrib.graph_editor as ge
from samples import data, error_of, numbers, with_gradients
from tensorflow.contrib.factorization import KMeans
from tensorflow.contrib.layers.python.layers import embedding_ops
from tensorflow.contrib.layers.python.ops.sparse_feature_cross_op import sparse_feature_cross
from tensorflow.contrib.training.python.training.hparam_pb2 import HParamDef
from tensorflow.python.eager import context
from tensorflow.python.framework import test_util

tfe = tf.contrib.eager


def _words():
    return tf.SparseTensor([[0, 0], [0, 1], [2, 0]], ["ash", "elm", "oak"], [3, 2])


def sparsemax_and_its_loss():
    logits = data(3, 4) * 2
    shares = tf.contrib.sparsemax.sparsemax(logits)
    loss = tf.contrib.sparsemax.sparsemax_loss(logits, shares, tf.one_hot([0, 3, 1], 4))
    extremes = tf.contrib.sparsemax.sparsemax([[0, -np.inf], [np.inf, 1], [np.nan, 0]])
    return with_gradients(shares, logits), with_gradients(loss, logits), extremes


def activations():
    x, alpha = data(2, 3), tf.constant([0.5, 1.0, 2.0])
    soft = tf.contrib.nn.scaled_softplus(x, alpha, clip=1.2)
    return tf.contrib.nn.alpha_dropout(x, 0.6, seed=1), with_gradients(soft, x, alpha)


def sampled_losses():
    given = data(6, 2), data(6), tf.constant([[1], [4]], tf.int64), data(2, 2)
    drawn = [0, 2, 4, 5], [[0.3], [0.2]], [0.1, 0.4, 0.2, 0.3]
    return (
        tf.contrib.nn.sampled_sparse_softmax_loss(*given, 4, 6, drawn),
        tf.contrib.nn.rank_sampled_softmax_loss(*given, 4, 2, 6, 1, drawn, 0.5, True, "div"),
    )


def crosses():
    columns = [tf.constant([[1, 2], [3, 4], [5, 6]]), _words()]
    settings = [(False, 0, None, None), (True, 0, None, None), (True, 97, None, None)]
    crossed = [sparse_feature_cross(columns, *given) for given in [*settings, (True, 97, None, 5)]]
    return crossed[0].indices, [cross.values for cross in crossed]


def hashed_and_averaged_embeddings():
    shards = [data(4), data(3)]
    table = tf.constant_initializer(numbers(5, 2))
    return (
        embedding_ops.scattered_embedding_lookup(shards, ["ash", "elm"], 3),
        embedding_ops.scattered_embedding_lookup_sparse(shards, _words(), 2, "sqrtn"),
        tf.contrib.layers.bow_encoder([[1, 4, 0], [0, 0, 0]], 5, 2, initializer=table),
    )


def shape_checks_and_nested_callbacks():
    framework = tf.contrib.framework
    unknown = tf.placeholder_with_default(data(2, 3), None)
    types = {"sum": tf.float32}
    nested = framework.py_func(
        lambda x, by: {"sum": x + by}, [1.0], {"by": 2.0}, types, {"sum": []}
    )
    return (
        nested,
        framework.with_shape([2, 3], unknown),
        framework.remove_squeezable_dimensions(data(2, 1), data(2)),
        [error_of(lambda x=x: framework.with_shape([3, 2], x)) for x in (unknown, data(2, 3))],
    )


def partitions_assigned_from_a_checkpoint():
    halves = tf.fixed_size_partitioner(2)
    table = tf.get_variable("table", [4, 2], initializer=tf.zeros_initializer(), partitioner=halves)
    bias = tf.Variable(0.0, name="bias")
    with tempfile.TemporaryDirectory() as folder:
        with tf.Graph().as_default(), tf.Session() as writer:
            tf.Variable(numbers(4, 2), name="table"), tf.Variable(3.0, name="bias")
            writer.run(tf.global_variables_initializer())
            path = tf.train.Saver().save(writer, os.path.join(folder, "whole"))
        assign, feeds = tf.contrib.slim.assign_from_checkpoint(path, [*table, bias])
    return lambda session: session.run(assign, feeds), list(table), bias


def a_test_decorator_takes_its_old_keyword():
    return callable(test_util.run_in_graph_and_eager_modes(reset_test=True)) and "decorates"


def bytes_of_documents():
    processor = tf.contrib.learn.preprocessing.ByteProcessor(3)
    rows = list(processor.fit_transform(["a", "né", b"long", "abé"]))
    return rows, list(processor.reverse(rows))


def hyperparameters_as_a_message():
    first = tf.contrib.training.HParams(rate=0.5, sizes=[1, 2], cell="gru", tied=True)
    stored = first.to_proto().SerializeToString(deterministic=True)
    second = tf.contrib.training.HParams.from_proto(HParamDef.FromString(stored))
    return second.to_json(sort_keys=True), tf.contrib.training.HParams(
        a=[0.5]
    ).to_proto().SerializeToString()


def resampled_rows():
    rows, weights = [tf.range(4)], tf.constant([0.5, 3.0, 0.0, 1.0])
    return (
        tf.reshape(tf.contrib.training.resample_at_rate(rows, weights, seed=2), [-1]),
        tf.reshape(tf.contrib.training.weighted_resample(rows, weights, 1.5, seed=2)[1], [-1]),
    )


def batches_by_acceptance():
    label = tf.random_uniform([], 0, 3, tf.int32)
    _, classes = tf.contrib.training.stratified_sample(
        [label], label, [0, 1, 0], 4, [0.25, 0.5, 0.25]
    )
    kept = tf.contrib.training.rejection_sample([label], lambda x: tf.to_float(x[0] > 1), 3)
    return classes, kept


def variables_spread_over_servers():
    training = tf.contrib.training
    ops = [tf.zeros([size], name=f"v{size}").op for size in (9, 2, 3, 5)]
    strategies = (
        training.RandomStrategy(3, 1),
        training.GreedyLoadBalancingStrategy(2, training.byte_size_load_fn),
    )
    return [int(strategy(op)) for strategy in strategies for op in ops]


def differential_equations():
    start, times = tf.constant([1.0, 0.0], tf.float64), [0.0, 0.4, 3.0]

    def spring(y, t):
        return tf.stack([y[1], t / 10 - y[0]])

    path, facts = tf.contrib.integrate.odeint(spring, start, times, 1e-4, full_output=True)
    fixed = [
        tf.contrib.integrate.odeint_fixed(spring, start, times, 0.3, m) for m in ("rk4", "midpoint")
    ]
    return with_gradients(path, start), facts, fixed


def expectations():
    centre, estimates = tf.constant(0.5), tf.contrib.bayesflow.monte_carlo
    p, q = tf.distributions.Normal(centre, 1.0), tf.distributions.Normal(0.0, 2.0)
    scored = estimates.expectation(tf.square, data(5), p.log_prob, False, keep_dims=True)
    weighted = estimates.expectation_importance_sampler(tf.sin, p.log_prob, q, data(5))
    return with_gradients(scored, centre), weighted


def clusters():
    graph = KMeans(data(12, 2), 3, distance_metric="cosine").training_graph()
    _, nearest, distances, _, choose, step = graph
    return tf.group(choose), tf.group(step), nearest, distances


def parameter_count():
    tf.Variable(numbers(3, 4)), tf.Variable(numbers(5), trainable=False)
    analyzer = tf.contrib.tfprof.model_analyzer
    options = {**analyzer.TRAINABLE_VARS_PARAMS_STAT_OPTIONS, "output": "none"}
    return analyzer.print_model_analysis(
        tf.get_default_graph(), tfprof_options=options
    ).total_parameters


def replaced_inputs():
    weights = tf.Variable(numbers(2))
    loss = tf.reduce_sum(tf.sin(weights * [2, 3]))
    [slope] = tf.gradients(loss, weights)
    ahead = ge.graph_replace({"loss": loss}, {weights.value(): weights - 0.1 * slope})["loss"]
    start = tf.constant(2.0)
    looped = tf.while_loop(lambda x: x < 20, lambda x: x * x, [start])
    return (
        ahead,
        ahead.name,
        tf.gradients(ahead, weights),
        ge.graph_replace(looped, {start: start + 1}),
    )


def recomputed_activations():
    x = data(2)
    hidden = tf.tanh(x, "hidden")
    top = tf.square(tf.exp(hidden), "top")
    ops = ge.get_backward_walk_ops([top.op], stop_at_ts=[hidden])
    view, info = ge.copy_with_input_replacements(ge.sgv(ops), {})
    count = ge.reroute_ts([x], [hidden], can_modify=list(info._transformed_ops.values()))
    ge.add_control_inputs(info.transformed(top).op, [top.op])
    names = sorted(op.name for op in ge.get_forward_walk_ops([x.op], inclusive=False))
    return count, names, top, list(view.outputs)


def rewired_views():
    a, b = tf.constant(1.0, name="a"), tf.constant(5.0, name="b")
    left, right = tf.negative(a, "left"), tf.square(b, "right")
    total = tf.subtract(tf.exp(left), right, "total")
    ge.swap_inputs(left.op, right.op)
    ge.bypass(total.op.inputs[0].op)
    return total, [t.name for t in ge.select_ts("^(a|total)", graph=a.graph)]


def eager_metrics_and_networks():
    class Pair(tfe.Network):
        def __init__(self):
            super().__init__()
            ones = tf.ones_initializer()
            self.first = self.track_layer(tf.layers.Dense(2, kernel_initializer=ones))
            self.second = self.track_layer(tf.layers.Dense(1, kernel_initializer=ones))

        def call(self, x):
            return self.second(self.first(x))

    with context.eager_mode():
        network, mean, right = Pair(), tfe.metrics.Mean(), tfe.metrics.SparseAccuracy()
        mean(network(data(3, 2)))
        right([0, 1, 1], data(3, 2), weights=[1, 2, 4])
        names = [variable.name for variable in network.trainable_variables]
        return names, mean.result().numpy(), right.result().numpy()


def summaries_every_other_step():
    summary, step, folder = tf.contrib.summary, tf.placeholder(tf.int64, []), tempfile.mkdtemp()
    with summary.create_file_writer(folder).as_default():
        with summary.record_summaries_every_n_global_steps(2, step):
            summary.scalar("loss", tf.to_float(step) / 2, step=step)
        flush = summary.flush()

    def written(session):
        session.run(summary.summary_writer_initializer_op())
        for number in range(3):
            session.run(summary.all_summary_ops(), {step: number})
        session.run(flush)
        [name] = os.listdir(folder)
        events = list(tf.train.summary_iterator(os.path.join(folder, name)))
        tf.gfile.DeleteRecursively(folder)
        return [
            (e.step, value.tag, value.simple_value) for e in events for value in e.summary.value
        ]

    return written

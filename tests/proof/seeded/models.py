"""Small seeded TF1 models, made at random. Each prints its weights, dropout masks and losses."""

import random

_START = """\
import numpy as np
import tensorflow as tf
import tensorflow.contrib.slim as slim
from tensorflow.contrib import rnn

rng = np.random.RandomState(0)
"""
_RUN = """\
with tf.Session() as session:
    session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    coordinator = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(session, coordinator)
    for weights in session.run(tf.trainable_variables()):
        print("weights", weights)
    for _ in range(2):
        print("results", *session.run(results, feed))
    session.run(train, feed)
    print("results after a step", *session.run(results, feed))
    coordinator.request_stop()
    coordinator.join(threads)
"""
INITIALIZERS = [
    *("None", "tf.truncated_normal_initializer(stddev=0.3)", "slim.xavier_initializer()"),
    *("tf.random_uniform_initializer(-0.4, 0.4)", "tf.variance_scaling_initializer()"),
    *("tf.random_normal_initializer(0, 0.3, seed=3)", "slim.variance_scaling_initializer()"),
    *("tf.orthogonal_initializer()", "tf.keras.initializers.he_normal()"),
]
ANY_RANK = [
    "h = tf.nn.dropout(h, keep)",
    "h = tf.nn.dropout(h, 0.8, seed=5)",
    "h = tf.layers.dropout(h, 0.3, training=training)",
    "h = slim.dropout(h, 0.7, is_training=training)",
    "h = tf.layers.batch_normalization(h, training=training)",
    "h = slim.batch_norm(h, is_training=training, updates_collections=None)",
    "h = slim.layer_norm(h)",
    "h = tf.maximum(h, 0.2 * h)",
    "h = tf.nn.elu(h) + 0.1 * tf.random_normal(tf.shape(h))",
    "h = tf.layers.dense(h, 4, tf.tanh, kernel_initializer={initializer})",
    "h = slim.fully_connected(h, 4, tf.tanh, weights_regularizer=slim.l2_regularizer(0.01))",
    "h = tf.nn.l2_normalize(h, -1)",
    "h = tf.multiply(*tf.split(tf.concat([h, tf.sigmoid(h)], -1), 2, -1))",
    "tf.summary.histogram('h', h)",
]
FLAT = [
    "h = tf.matmul(h, tf.Variable(tf.truncated_normal([4, 4], stddev=0.4))) + tf.zeros([4])",
    "h = tf.nn.softplus(h @ tf.get_variable('w{n}', [4, 4], initializer={initializer}))",
    "h = h * tf.Variable(tf.random_uniform([4])) + tf.ones([tf.shape(h)[0], 4])",
    "h = tf.cond(tf.equal(keep, 1), lambda: h, lambda: tf.nn.dropout(h, keep))",
]
IMAGES = [
    "h = tf.layers.conv2d(h, 4, 3, padding='same', kernel_initializer={initializer})",
    "h = tf.layers.conv2d_transpose(h, 4, 2, 2, 'same')",
    "h = tf.layers.max_pooling2d(h, 2, 1, 'same')",
    "h = slim.conv2d(h, 4, 3, activation_fn=tf.tanh, normalizer_fn=slim.batch_norm)",
    "h = slim.conv2d(h, 4, 3, rate=2, activation_fn=tf.tanh)",
    "h = slim.separable_conv2d(h, 4, 3, 1, activation_fn=tf.tanh)",
    "h = tf.nn.conv2d(h, tf.Variable(tf.random_normal([2, 2, 4, 4], 0, 0.2)), [1] * 4, 'SAME')",
    "h = tf.pad(h, [[0, 0], [1, 1], [1, 1], [0, 0]], 'REFLECT')[:, 1:, :-1]",
]
CELLS = [
    *("rnn.BasicLSTMCell({size})", "rnn.GRUCell({size})", "tf.nn.rnn_cell.BasicRNNCell({size})"),
    "tf.nn.rnn_cell.LSTMCell({size}, use_peepholes=True, initializer={initializer})",
    "rnn.DropoutWrapper(rnn.GRUCell({size}), output_keep_prob=keep)",
    "rnn.DropoutWrapper(rnn.LSTMCell({size}), 0.8, state_keep_prob=keep)",
    "rnn.MultiRNNCell([rnn.DropoutWrapper(rnn.BasicLSTMCell({size}), 1.0, keep) for _ in 'ab'])",
]
_SCOPED = "dtype=tf.float32, scope='rnn{n}'"
# Iterations that overlap would race for the draws of a dropout.
_IN_TURN = f"parallel_iterations=1, {_SCOPED}"
SEQUENCES = [
    f"h = tf.nn.dynamic_rnn({{cell}}, h, {_IN_TURN})[0]",
    f"h = tf.nn.dynamic_rnn({{cell}}, h, labels + 1, {_IN_TURN})[0]",
    f"h = tf.stack(rnn.static_rnn({{cell}}, tf.unstack(h, axis=1), {_SCOPED})[0], 1)",
    f"h = tf.concat(tf.nn.bidirectional_dynamic_rnn({{half}}, {{half}}, h, {_IN_TURN})[0], 2)",
    "h = tf.stack(rnn.static_bidirectional_rnn({half}, {half}, tf.unstack(h, axis=1),"
    f" {_SCOPED})[0], 1)",
    "h = tf.layers.conv1d(h, 4, 2, padding='same')",
    "h = tf.matmul(tf.nn.softmax(tf.matmul(h, h, transpose_b=True)), h)",
]
# The shape of an example, its own layers, and ways to make it flat.
KINDS = [
    ([4], FLAT, ["pass"]),
    ([3, 3, 4], IMAGES, ["h = tf.layers.flatten(h)", "h = tf.reduce_mean(h, [1, 2])"]),
    ([3, 4], SEQUENCES, ["h = h[:, -1]", "h = tf.reduce_max(h, 1)", "h = slim.flatten(h)"]),
]
EMBEDDING = "h += tf.nn.embedding_lookup(tf.get_variable('embedding', [3] + {shape}), labels)"
LOSSES = [
    "tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=h))",
    "tf.losses.softmax_cross_entropy(tf.one_hot(labels, 3), h)",
    "tf.reduce_mean(tf.reduce_sum((h - tf.one_hot(labels, 3)) ** 2, 1))",
    "tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels=tf.ones_like(h), logits=h))",
    "tf.reduce_mean(tf.abs(h)) + tf.losses.get_regularization_loss()",
    "-tf.reduce_mean(tf.log(tf.clip_by_value(tf.nn.softmax(h), 1e-8, 1)))",
]
TRAINING = [
    "train = tf.train.GradientDescentOptimizer(0.01).minimize(loss)",
    "rate = tf.train.exponential_decay(0.01, tf.train.get_or_create_global_step(), 5, 0.5)\n"
    "train = tf.train.MomentumOptimizer(rate, 0.9).minimize(loss, tf.train.get_global_step())",
    "variables = tf.trainable_variables()\n"
    "clipped, _ = tf.clip_by_global_norm(tf.gradients(loss, variables), 1)\n"
    "train = tf.train.AdamOptimizer(epsilon=0.1).apply_gradients(zip(clipped, variables))",
    "train = slim.learning.create_train_op(loss, tf.train.RMSPropOptimizer(0.001))",
]
BOOKKEEPING = [
    "saver = tf.train.Saver()",
    "tf.summary.scalar('loss', loss)\nsummaries = tf.summary.merge_all()",
    "averages = tf.train.ExponentialMovingAverage(0.9).apply(tf.trainable_variables())",
    "accuracy = tf.metrics.accuracy(labels, labels)",
]
FED = """\
x, labels = tf.placeholder(tf.float32, [{batch}] + {shape}), tf.placeholder(tf.int32, [{batch}])
feed = {{x: rows[:4], labels: classes[:4]}}"""
QUEUED = """\
scale = tf.constant(0.5)
row, label = tf.train.slice_input_producer([rows, classes], shuffle={shuffle})
{step}
x, labels = tf.train.batch([row, label], 4)
feed = {{}}"""
STEPS = ["row = row * 2 - 1", "row += tf.random_uniform([], 0, 0.5)"]
STEPS += ["row = tf.cond(tf.random_uniform([]) > 0.5, lambda: -row, lambda: row * scale)"]
DATASET = """\
dataset = tf.data.Dataset.from_tensor_slices((rows, classes)).shuffle(9).repeat()
dataset = dataset.map(lambda row, label: (row + tf.random_normal([]), label)).batch(4)
x, labels = dataset.make_one_shot_iterator().get_next()
feed = {{}}"""


def model(seed):
    """A net, its training, and then a second net, as in a GAN."""
    choose = (chance := random.Random(seed)).choice

    def filled(text, **facts):
        while "{" in text and (name := text[text.index("{") + 1 : text.index("}")]):
            size = {"cell": 4, "half": 2}.get(name)
            value = choose(CELLS).replace("{size}", str(size)) if size else facts.get(name)
            text = text.replace(
                f"{{{name}}}", str(choose(INITIALIZERS) if value is None else value), 1
            )
        return text

    shape, own, flattening = choose(KINDS)
    layers = [choose(choose([own, ANY_RANK])) for _ in range(chance.randint(1, 3))]
    layers = [EMBEDDING] * (chance.random() < 0.3) + [choose(own), *layers, choose(flattening)]
    body = [filled(layer, n=n, shape=shape) for n, layer in enumerate(layers)]
    source = choose([FED, FED, QUEUED, DATASET]).format(
        batch=choose([4, None]), shape=shape, shuffle=choose([True, False]), step=choose(STEPS)
    )
    lines = [
        f"tf.set_random_seed({chance.randrange(1000)})",
        f"rows = rng.rand(12, *{shape}).astype('float32')",
        "classes = rng.randint(3, size=12).astype('int32')",
        source,
        f"keep = {choose(['0.75', 'tf.placeholder_with_default(0.75, [])'])}",
        f"training = {choose(['True', 'tf.placeholder_with_default(True, [])'])}",
        "def net(h, labels):",
        *(f"    {line}" for line in [*body, "h = tf.layers.dense(h, 3)"]),
        f"    return {choose(LOSSES)}",
        "with tf.variable_scope('first'):\n    loss = net(x, labels)",
        choose(TRAINING),
        *chance.sample(BOOKKEEPING, chance.randint(0, 2)),
        "with tf.variable_scope('second'):\n    other = net(x, labels)",
        "results = [loss, other, tf.nn.dropout(tf.ones([8]), 0.5)]",
    ]
    return {"main.py": _START + "\n".join(lines) + "\n" + _RUN}

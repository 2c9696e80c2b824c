"""Seeded TF1 training programs. Each prints its losses, and at the end every variable by name.

A program is a free choice of data, layers, loss, optimizers, extras, Session and layout. Parts are
written with `@name` for a tensor that the loop uses, which a layout spells as it holds that.
"""

import random
import re
from dataclasses import dataclass, field
from textwrap import indent

from .cases import HEADER

OPTIMIZERS = [
    "GradientDescentOptimizer({})",
    "MomentumOptimizer({}, 0.9)",
    "MomentumOptimizer({}, 0.5, use_nesterov=True)",
    "AdamOptimizer({}, epsilon=1e-3)",
    "RMSPropOptimizer({}, momentum=0.5)",
    "AdagradOptimizer({})",
    "AdadeltaOptimizer({}, epsilon=1e-2)",
    "FtrlOptimizer({})",
]
# Each takes `net` from 4 columns to 4. `#` is the layer's number.
SHARABLE_LAYERS = [
    'net = tf.tanh(tf.matmul(net, tf.get_variable("w#", [4, 4], initializer=fixed)))',
    'with tf.variable_scope("block#", regularizer=slim.l2_regularizer(0.1)):\n'
    '    net = tf.sin(tf.matmul(net, tf.get_variable("w", [4, 4], initializer=fixed)))',
    'net = tf.layers.dense(net, 4, tf.nn.elu, kernel_initializer=fixed, name="dense#")',
    'net = slim.fully_connected(net, 4, tf.tanh, weights_initializer=fixed, scope="fc#",\n'
    "                           weights_regularizer=slim.l1_regularizer(0.05))",
    'table = tf.get_variable("table#", [5, 4], initializer=fixed)\n'
    "net = net * tf.nn.embedding_lookup(table, tf.range(tf.shape(net)[0]) % 3)",
    "net = tf.nn.softsign(net) + 0.5 * net",
]
OTHER_LAYERS = [
    "net = tf.tanh(tf.matmul(net, tf.Variable(fixed([4, 4]))) + tf.Variable(tf.zeros([4])))",
    "net = tf.layers.dense(net, 4, tf.tanh, kernel_initializer=fixed)",
    "with slim.arg_scope([slim.fully_connected], weights_initializer=fixed):\n"
    "    net = slim.repeat(net, 2, slim.fully_connected, 4, activation_fn=tf.nn.softplus)",
    "cell = tf.nn.rnn_cell.GRUCell(4, kernel_initializer=fixed)\n"
    'net = tf.nn.dynamic_rnn(cell, tf.stack([net, -net], 1), dtype=tf.float32, scope="rnn#")[1]',
]
NORMS = [
    "net = tf.layers.batch_normalization(net, momentum=0.6, epsilon=0.1, training={})",
    "net = slim.batch_norm(net, 0.7, scale=True, epsilon=0.1, is_training={})",
]
LOSSES = [
    "@loss = tf.reduce_mean(tf.square(@output - @y))",
    "@loss = tf.reduce_mean(tf.abs(@output - @y), 1) / 4",  # A vector, which TF1 sums.
    "@loss = tf.losses.mean_squared_error(@y, @output)",
    # The root makes gradients wait for the regularizers, whose values TF1 read in a race.
    "tf.losses.huber_loss(@y, @output)\n@loss = tf.sqrt(1 + tf.losses.get_total_loss())",
    'tf.add_to_collection("terms", tf.nn.l2_loss(@output - @y) / 8)\n'
    'tf.add_to_collection("terms", tf.reduce_mean(tf.square(@output)) / 4)\n'
    '@loss = tf.add_n(tf.get_collection("terms"))',
    "@loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(\n"
    "    labels=tf.nn.softmax(@y), logits=@output))\n"
    "@loss += tf.sqrt(1 + tf.losses.get_regularization_loss())",
]
UPDATES = [
    "@train_op = optimizer.minimize(@loss, global_step=@step)",
    "pairs = optimizer.compute_gradients(@loss)\n"
    "clipped = [(tf.clip_by_value(g, -0.1, 0.1), v) for g, v in pairs]\n"
    "@train_op = optimizer.apply_gradients(clipped, @step)",
    "trained = tf.trainable_variables()\n"
    "gradients, _ = tf.clip_by_global_norm(tf.gradients(@loss, trained), 0.5)\n"
    "@train_op = optimizer.apply_gradients(zip(gradients, trained), global_step=@step)",
    'head = tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, "head")\n'
    "@train_op = optimizer.minimize(@loss, @step, var_list=head)",
]
DATASET = "tf.data.Dataset.from_tensor_slices((X, Y))"


@dataclass
class Parts:
    network: list = field(default_factory=list)
    graph: list = field(default_factory=list)
    feeds: dict = field(default_factory=dict)
    each_epoch: list = field(default_factory=list)
    each_step: list = field(default_factory=list)
    after_epoch: list = field(default_factory=list)
    at_end: list = field(default_factory=list)
    data: str = "fed"

    def fed(self, **changes):
        feeds = self.feeds | {f"@{key}": v for key, v in changes.items() if f"@{key}" in self.feeds}
        return "{" + ", ".join(f"{key}: {value}" for key, value in feeds.items()) + "}"

    def run(self, fetches, **changes):
        return f"sess.run({fetches}{f', {self.fed(**changes)}' * bool(self.feeds)})"


def add_data(rng, parts):
    parts.data = rng.choice(["fed", "fed", "one shot", "restarted", "queue"])
    if parts.data == "fed":
        parts.graph += ["@x = tf.placeholder(tf.float32, [None, 4])"]
        parts.graph += ['@y = tf.placeholder("float", shape=(None, 2), name="y")']
        parts.feeds = {"@x": "X[4 * i:4 * i + 4]", "@y": "Y[4 * i:4 * i + 4].tolist()"}
    elif parts.data == "one shot":
        parts.graph += [f"@x, @y = {DATASET}.repeat().batch(5).make_one_shot_iterator().get_next()"]
    elif parts.data == "restarted":
        parts.graph += [f"data = {DATASET}.repeat().batch(5)"]
        parts.graph += ["@iterator = data.make_initializable_iterator()"]
        parts.graph += ["@x, @y = @iterator.get_next()"]
        parts.each_epoch += ["sess.run(@iterator.initializer)"]
    else:
        parts.graph += ["row, target = tf.train.slice_input_producer([X, Y], shuffle=False)"]
        parts.graph += ["@x, @y = tf.train.batch([row, target], 5)"]


def add_network(rng, parts):
    """Gives whether it has a batch norm."""
    has_towers = rng.random() < 0.25
    layers = rng.choices(SHARABLE_LAYERS + OTHER_LAYERS * (not has_towers), k=rng.randint(1, 3))
    parts.network = [layer.replace("#", str(number)) for number, layer in enumerate(layers)]
    training, normalizes = "True", not has_towers and rng.random() < 0.35
    if normalizes:
        parts.network.insert(0, rng.choice(NORMS).format("training"))
        if rng.random() < 0.6:
            parts.graph += ["@training = tf.placeholder(tf.bool, [])"]
            parts.feeds["@training"], training = "True", "@training"
    parts.network += ['return tf.layers.dense(net, 2, kernel_initializer=fixed, name="head")']
    parts.graph += [f"@output = network(@x, {training})"]
    if has_towers:
        parts.graph += ["with tf.variable_scope(tf.get_variable_scope(), reuse=True):"]
        parts.graph += ["    mirrored = network(-@x, True)", "@output = @output - 0.5 * mirrored"]
    return normalizes


def add_training(rng, parts, normalizes):
    parts.graph += [rng.choice(LOSSES)]
    counter = 'tf.Variable(0, trainable=False, name="global_step")'
    parts.graph += ["@step = " + rng.choice([counter, "tf.train.get_or_create_global_step()"])]
    rate = rng.choice(["0.05", "@rate", "decayed"])
    if rate == "@rate":
        parts.graph += ["@rate = tf.placeholder(tf.float32, [])"]
        parts.feeds["@rate"] = "0.1 / (1 + epoch + i)"
    elif rate == "decayed":
        parts.graph += ["decayed = tf.train.exponential_decay(0.1, @step, 2, 0.5, staircase=True)"]
    parts.graph += [f"optimizer = tf.train.{rng.choice(OPTIMIZERS).format(rate)}"]
    update = rng.choice(UPDATES)
    if normalizes and rng.random() < 0.7:
        waiting = "with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):\n"
        update = waiting + indent(update, "    ")
    parts.graph += [update]


def add_second_optimizer(rng, parts):
    optimizer = rng.choice(OPTIMIZERS).format(0.02)
    parts.graph += ['kernels = [v for v in tf.trainable_variables() if "head/kernel" in v.name]']
    parts.graph += ["@spread = tf.reduce_mean(tf.square(@output))"]
    parts.graph += [f"@shrink_op = tf.train.{optimizer}.minimize(@spread, var_list=kernels)"]
    parts.each_step += [f'print("spread", {parts.run("[@spread, @shrink_op]")}[0])']


def add_average(rng, parts):
    parts.graph += [
        f"average = tf.train.ExponentialMovingAverage(0.6{rng.choice(['', ', @step'])})"
    ]
    parts.graph += ["@average_op = average.apply(tf.trainable_variables())"]
    parts.each_step += ["sess.run(@average_op)"]


def add_metric(rng, parts):
    metric = rng.choice(["mean_absolute_error(@y, @output)", "mean(@output)"])
    parts.graph += [f"@error, @error_op = tf.metrics.{metric}"]
    parts.each_step += [parts.run("@error_op", training="False")]
    parts.after_epoch += ['print("error", sess.run(@error))']


def add_summaries(rng, parts):
    summary = 'tf.summary.scalar("size", tf.reduce_sum(tf.square(@output)))'
    parts.graph += [rng.choice([summary, f'with tf.name_scope("shown"):\n    {summary}'])]
    parts.graph += ["@summaries = tf.summary.merge_all()"]
    parts.after_epoch += [f"for value in tf.Summary.FromString({parts.run('@summaries')}).value:"]
    parts.after_epoch += ['    if "fraction_of" not in value.tag:']  # A queue's own are gone.
    parts.after_epoch += ['        print("summary " + value.tag, value.simple_value)']


def add_evaluation(rng, parts):
    evaluated = f"@output.eval({parts.fed(training='False')}, session=sess)"
    fetched = parts.run('{"output": @output, "step": @step}', training="False") + '["output"]'
    parts.after_epoch += [f'print("output", {rng.choice([evaluated, fetched])})']


def add_checkpoint(rng, parts):
    parts.graph += ["@saver = tf.train.Saver()"]
    parts.after_epoch += ["if epoch == 0:"]
    parts.after_epoch += ['    path = @saver.save(sess, tempfile.mkdtemp() + "/model", @step)']
    parts.at_end += ['print("saved", [name for name, _ in tf.train.list_variables(path)])']
    parts.at_end += rng.choice([[], ["@saver.restore(sess, path)"]])


EXTRAS = [add_second_optimizer, add_average, add_metric, add_summaries, add_evaluation]
EXTRAS += [add_checkpoint]


def loop_of(rng, parts):
    step = [f"_, value = {parts.run('[@train_op, @loss]')}"]
    if parts.feeds and rng.random() < 0.4:
        step = [
            f"feeds = {parts.fed()}",
            "value, _ = sess.run([@loss, @train_op], feed_dict=feeds)",
        ]
    step += ['print("loss", value, sess.run(@step))', *parts.each_step]
    epoch = [*parts.each_epoch, "for i in range(3):", inside(step), *parts.after_epoch]
    shown = ["for variable in tf.global_variables():"]
    shown += ['    print("variable " + variable.name, sess.run(variable))']
    return ["for epoch in range(2):", inside(epoch), *parts.at_end, *shown]


def in_session(rng, parts, body):
    start = ["sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])"]
    if parts.data == "queue":
        start += ["coordinator = tf.train.Coordinator()"]
        start += ["threads = tf.train.start_queue_runners(sess, coordinator)"]
        body = [*body, "coordinator.request_stop()", "coordinator.join(threads)"]
    kind = rng.choice(["with", "with", "Session", "InteractiveSession", "Supervisor"])
    if kind == "Supervisor" and parts.data != "queue":
        supervisor = "supervisor = tf.train.Supervisor(summary_op=None)"
        return [supervisor, "with supervisor.managed_session() as sess:", inside(body)]
    if kind in ("Session", "InteractiveSession"):
        return [f"sess = tf.{kind}()", *start, *body, "sess.close()"]
    return ["with tf.Session() as sess:", inside([*start, *body])]


def inside(lines):
    return indent("\n".join(lines), "    ")


def spelled(lines, owner=""):
    return "\n".join(lines).replace("@", owner) + "\n"


def laid_out(rng, parts):
    network = spelled(["def network(net, training):", inside(parts.network)])
    loop, layout = loop_of(rng, parts), rng.choice(["flat", "main", "passed", "class", "method"])
    if layout == "flat":
        return {"main.py": network + spelled([*parts.graph, *in_session(rng, parts, loop)])}
    if layout == "main":
        body = [*parts.graph, *in_session(rng, parts, loop)]
        return {"main.py": network + spelled(["def main():", inside(body), "main()"])}
    if layout == "passed":
        names = ", ".join(dict.fromkeys(re.findall(r"@\w+", "\n".join(loop))))
        lines = ["def build():", inside([*parts.graph, f"return {names}"])]
        lines += [f"def fit(sess, {names}):", inside(loop), f"{names} = build()"]
        return {
            "main.py": network + spelled(lines + in_session(rng, parts, [f"fit(sess, {names})"]))
        }
    methods = ["def __init__(self):", inside(parts.graph)]
    if layout == "method":
        methods, loop = [*methods, "def fit(self, sess):", inside(loop)], ["model.fit(sess)"]
    main = ["from model import Model", "model = Model()", *in_session(rng, parts, loop)]
    model = spelled(["class Model(object):", inside(methods)], "self.")
    return {"main.py": spelled(main, "model."), "model.py": network + model}


def random_training(seed):
    """The program's texts, by path."""
    rng, parts = random.Random(seed), Parts()
    add_data(rng, parts)
    add_training(rng, parts, add_network(rng, parts))
    for extra in EXTRAS:
        if rng.random() < 0.3:
            extra(rng, parts)
    return {path: HEADER + text for path, text in laid_out(rng, parts).items()}

"""What a random program builds behind its pipeline. `batch[1]` holds rows of four floats."""

import re
from dataclasses import dataclass, field

ROWS = "tf.reshape(batch[1], [-1, 4])"
LAYERS = [
    "tf.Variable(tf.random_normal([4, 2]))",
    'tf.get_variable("kernel", [4, 3])',
    f"tf.layers.dense({ROWS}, 3)",
    f"slim.fully_connected({ROWS}, 2)",
    "tf.layers.conv2d(tf.reshape(batch[1], [-1, 2, 2, 1]), 2, 2)",
    f"tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(2), {ROWS}[:, None], dtype=tf.float32)",
]
FLOAT_SHAPES = [
    'tf.get_variable("half", [8 / 2], initializer=tf.ones_initializer())',
    "tf.placeholder(tf.float32, [None, 8 / 2])",
    "tf.ones([6 / 3, 2])",
    "tf.placeholder_with_default([1, 2], tf.TensorShape([4 * 0.5]))",
]


@dataclass
class Model:
    start: list = field(default_factory=list)  # Before anything is built.
    build: list = field(default_factory=list)
    ending: list = field(default_factory=list)  # In the Session, after the last batch.
    needs_tf1: bool = False  # The queues of current TensorFlow are no measure for it.


def random_model(rng, pipeline):
    model = Model()
    if rng.random() < 0.35:
        return model
    model.build = ['print("static", batch)', "weights = tf.Variable([1.0, -2.0, 0.5, 3.0])"]
    parts = [
        _lookup,
        _batch_name,
        _average,
        _summary_tag,
        _freezing,
        _seeded_layers,
        _seeded_layers,
    ]
    parts += [_whole_floats, _regularized, _changed_ops]
    for part in dict.fromkeys(rng.sample(parts, rng.choice([0, 1, 1, 2]))):
        part(rng, pipeline, model)
    model.build += [
        "batch = batch + [tf.reduce_sum(batch[1] * weights, -1)]",
        'print("variables", [variable.name for variable in tf.global_variables()])',
    ]
    return model


def _lookup(rng, pipeline, model):
    name, code = rng.choice(
        [
            ("mul", "batch[1] * n"),
            ("add", "batch[1] + n"),
            ("Reshape", "tf.reshape(batch[1], [-1])"),
            ("Sum", "tf.reduce_sum(batch[1])"),
            ("ToFloat", "tf.to_float(batch[0])"),
        ]
    )
    lookup = rng.choice(
        [
            f'get_tensor_by_name("{name}_3:0").op',
            f'get_operation_by_name("{name}_3")',
            f'get_tensor_by_name("{name}_%d:0" % 3).op',
        ]
    )
    model.build += [
        f"twins = [{code} for n in range(4)]",
        f"found = tf.get_default_graph().{lookup}",
        'print("found", [twin.op is found for twin in twins])',
    ]


def _batch_name(rng, pipeline, model):
    if function := re.match(r"tf\.train\.(?:maybe_)?(\w+)", pipeline.call):
        names = [f"{scope}{function[1]}:1" for scope in ("", "in/")]
        model.build.append(f'print("named", batch[1].name in {names})')


def _average(rng, pipeline, model):
    loss = rng.choice(["mean", "sum", "min"])
    loss = f"tf.reduce_{loss}(batch[1])" + rng.choice(["", "", " * 2", " - 1"])
    averaged = rng.choice(["[loss]", 'tf.get_collection("costs") + [weights]'])
    model.build += [
        f"loss = {loss}",
        'tf.add_to_collection("costs", loss)',
        f"tf.train.ExponentialMovingAverage(0.9).apply({averaged})",
    ]


def _summary_tag(rng, pipeline, model):
    tag = rng.choice(['"mean"', '"batch"', "output.op.name", '"all/" + output.op.name'])
    model.build += [
        f"output = {rng.choice(['batch[1] * 2', 'tf.abs(batch[1])', 'batch[1] + 1'])}",
        f'print("tag", tf.summary.histogram({tag}, output).op.name)',
    ]


def _freezing(rng, pipeline, model):
    if not pipeline.call:  # The steps would be frozen too, and these may assign variables.
        return
    prefix = rng.choice(["", "net/"])
    model.build += [
        'given = tf.identity(batch[1], name="given")',
        'tf.multiply(given, weights, name="score")',
    ]
    model.ending += [
        "whole = sess.graph.as_graph_def()",
        'frozen = tf.graph_util.convert_variables_to_constants(sess, whole, ["score"])',
        "with tf.Graph().as_default(), tf.Session() as other:\n"
        f'    tf.import_graph_def(frozen, name="{prefix[:-1]}")\n'
        "    ones = np.ones([size or 2 for size in given.shape.as_list()])\n"
        f'    print("frozen", other.run("{prefix}score:0", {{"{prefix}given:0": ones}}))',
    ]


def _seeded_layers(rng, pipeline, model):
    model.needs_tf1 = True
    model.start.append(f"tf.set_random_seed({rng.randint(1, 99)})")
    model.build += [*rng.sample(LAYERS, 2), "mask = tf.nn.dropout(tf.ones([12]), 0.5)"]
    model.ending.append('print("seeded", sess.run([mask, tf.trainable_variables()]))')


def _whole_floats(rng, pipeline, model):
    model.build.append(f'print("whole", {rng.choice(FLOAT_SHAPES)})')


def _regularized(rng, pipeline, model):
    model.build += [
        f"tf.layers.dense({ROWS}, 2, kernel_initializer=tf.ones_initializer(),\n"
        "    kernel_regularizer=tf.nn.l2_loss)",
        "penalties = tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)",
    ]
    model.ending.append('print("penalties", sess.run(penalties))')


def _changed_ops(rng, pipeline, model):
    overlap = rng.choice([0.25, 0.5, 1.0])
    boxes = f"[[0.0, 0, 1, 1], [0, 0, 1, {overlap}]]"
    model.build += [
        f"kept_boxes = tf.image.non_max_suppression({boxes}, [0.9, 0.8], 2, 0.5)",
        f"factor = tf.cholesky([[1.0, {overlap * 2}], [{overlap * 2}, 1.5]])",
    ]
    model.ending += [
        'print("boxes", sess.run(kept_boxes))',
        'try:\n    print("factor", sess.run(factor))\n'
        'except tf.errors.InvalidArgumentError:\n    print("factor", None)',
    ]

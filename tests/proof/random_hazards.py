"""State that a random pipeline shares with the rest of its program, and that moving code can lose.

Each function adds one such thing to a pipeline that has room for it.
"""

DRAWS = [
    "tf.nn.uniform_candidate_sampler([[0]], 1, 1, False, 10**9)[0][0]",
    "tf.nn.uniform_candidate_sampler([[0]], 1, 2, True, 10**9).sampled_candidates[1]",
    "tf.distributions.Uniform(0.0, 9.0).sample()",
    "tf.distributions.Normal(0.0, 1.0).sample([2])[0]",
    "tf.truncated_normal_initializer()([])",
    "tf.random_gamma([], 2.0)",
    "tf.reduce_sum(tf.nn.dropout(2.0 ** tf.range(24.0), 0.5))",
]
SCHEDULES = [
    "tf.train.piecewise_constant(progress, [10], [1.0, 0.5])",
    "tf.train.exponential_decay(1.0, progress, 50, 0.5)",
    "1 / (1 + tf.to_float(progress))",
    "tf.cast(tf.identity(progress), tf.float32)",
]


def add_hazards(rng, pipeline):
    hazards = [_changed_array, _accumulated_array, _rebound_name, _counter, _unsafe_callback]
    if "enqueue_many" not in pipeline.call:
        hazards += [_seeded_noise, _draw, _draw, _schedule, _schedule]
    for hazard in dict.fromkeys(rng.sample(hazards, rng.choice([0, 0, 1, 1, 2]))):
        hazard(rng, pipeline)


def _shared(rng, pipeline, name, tensor):
    """Makes the tensor above the pipeline, and returns the code by which a step reaches it."""
    store, load = rng.choice(
        [
            ("NAME = TENSOR", "NAME"),
            ("class NAME:\n    tensor = TENSOR", "NAME.tensor"),
            ("NAME = []\nNAME.append(TENSOR)", "NAME[0]"),
            ("NAME = dict(tensor=TENSOR)", 'NAME["tensor"]'),
            ('tf.add_to_collection("NAME", TENSOR)', 'tf.get_collection("NAME")[0]'),
        ]
    )
    pipeline.shared.append(store.replace("NAME", name).replace("TENSOR", tensor))
    return load.replace("NAME", name)


def _seeded_noise(rng, pipeline):
    if pipeline.ordered:
        pipeline.built_once = True
        noise = rng.choice(["tf.distributions.Normal(0.0, 1.0).sample(", "tf.random_normal([], "])
        noise = _shared(rng, pipeline, "noise", noise + "seed=4)")
        pipeline.steps.append(f"values = tf.minimum(values, 5 + {noise})")


def _draw(rng, pipeline):
    """Unseeded, so the program only checks that each example has a `drawn` of its own."""
    draw = rng.choice(DRAWS)
    if rng.random() < 0.5:
        draw = _shared(rng, pipeline, "chance", draw)
    in_argument = f"tf.one_hot(number * 0, 2, on_value={draw})[0]"
    pipeline.read.append(f"drawn = {rng.choice([draw, in_argument])}")
    pipeline.fields.append("drawn")


def _schedule(rng, pipeline):
    """The examples show a new value of the variable once those read ahead are used up."""
    if pipeline.count is not None:
        return
    schedule, kind = rng.choice(SCHEDULES), rng.choice(["", ", use_resource=True"])
    pipeline.shared += [
        f"progress = tf.Variable(0, trainable=False{kind})",
        'tf.add_to_collection("advance", tf.assign(progress, 50))',
    ]
    if rng.random() < 0.6:
        schedule = _shared(rng, pipeline, "strength", schedule)
    pipeline.read.append(f"level = {schedule} + tf.to_float(number * 0)")
    pipeline.fields.insert(2, "level")
    pipeline.ending += [
        "first = np.max(sess.run(batch[2]))",
        'sess.run(tf.get_collection("advance"))',
        "levels = (np.ravel(sess.run(batch[2]))[-1] for _ in range(3000))",
        'print("level", first, next((level for level in levels if level != first), "frozen"))',
    ]


def _counter(rng, pipeline):
    if pipeline.count is None or "enqueue_many" in pipeline.call:
        return
    pipeline.built_once = True
    pipeline.shared.append('tally = tf.Variable(0, trainable=False, name="tally")')
    pipeline.shared.append('tf.add_to_collection("tally", tally)')
    add = rng.choice(["tf.assign_add(tally, ", "tally.assign_add("])
    add += "tf.to_int32(number >= 0), use_locking=True)"
    if rng.random() < 0.3:
        pipeline.read.append(add)  # Nothing depends on it, so it never runs.
    else:
        pipeline.read.append(f"with tf.control_dependencies([{add}]):\n    values = values + 0")
    pipeline.ending.append('print("tally", sess.run(tf.get_collection("tally")))')


def _changed_array(rng, pipeline):
    """The producer holds the rows as they were."""
    if not any(line.startswith("table") for line in pipeline.setup):
        return
    change = rng.choice(["table[:, 2:] -= 3", "table.fill(0)", "np.negative(table, out=table)", ""])
    if not change:
        pipeline.shared.append("def centre(rows):\n    rows -= rows.mean(axis=0)")
    (pipeline.produce or pipeline.read).insert(1, change or "centre(table)")


def _accumulated_array(rng, pipeline):
    """It starts as a number, and would meet the batch's axis if taken for one."""
    if "enqueue_many" not in pipeline.call:
        pipeline.shared.append(
            'total = 0\nfor part in np.eye(4, dtype="f")[1:]:\n    total += part'
        )
        pipeline.steps.insert(rng.randint(0, len(pipeline.steps)), "values = values[0] - total")


def _rebound_name(rng, pipeline):
    if pipeline.produce and pipeline.readers == 1:
        pipeline.produce += rng.choice([[], ['files = ["missing"]']])
        pipeline.read.append(rng.choice(["queue = None", "reader = record = 0", "files = values"]))
    elif any(line.startswith("table") for line in pipeline.setup):
        pipeline.read.append(rng.choice(["table = None", "table = table[:2]"]))


def _unsafe_callback(rng, pipeline):
    """It keeps state, so it needs one thread and the examples in their order."""
    if pipeline.threads > 1 or pipeline.readers > 1 or "enqueue_many" in pipeline.call:
        return
    pipeline.shared.append("import time")
    kept = rng.choice(["held[:] = row", "held[:] += row" if pipeline.ordered else "held[:] = -row"])
    pipeline.steps.append(
        'held = np.zeros(4, "f")\n'
        f"def copied(row):\n    {kept}\n    time.sleep(0.0005)\n    return held.copy()\n"
        "values = tf.reshape(tf.py_func(copied, [values], tf.float32), [4])"
    )

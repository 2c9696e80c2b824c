"""What a random pipeline computes from each example. Each step binds `values` anew."""

# Each means something else if it is applied to a whole batch unchanged.
TENSOR_STEPS = [
    "values = values + values[0]",
    "values = values[::-1] * 2",
    "values = values * [1.0, 2.0, 3.0, 4.0]",
    "values = values[1] * tf.constant([1.0, 2.0, 3.0, 4.0])",
    "values = values - tf.reduce_min(values)",
    "values = tf.concat([values[2:], values[:2]], 0)",
    "values = tf.reshape(tf.transpose(tf.reshape(values, [2, 2])), [-1])",
    "values = tf.reshape(tf.reshape(values, [2, 2]) * values[:2], [4])",
    "values = tf.reshape(tf.reshape(values, (2, 1, 2))[:, 0, ::-1], (4,))",
    "values = tf.reduce_sum(values * tf.constant([[1.0], [2.0], [3.0], [4.0]]), 0)",
    "values = tf.reduce_sum(tf.stack([values, values * 3], axis=1), axis=1)",
    "values = tf.squeeze(tf.expand_dims(values, 0))",
    "values = values + tf.one_hot(tf.argmax(values), 4)",
    "values = tf.pad(tf.slice(values, [1], [3]), [[0, 1]])",
    "values = tf.tile(tf.strided_slice(values, [1], [3]), [2])",
    "values = tf.where(values > 4, values, tf.zeros_like(values))",
    "values = values / tf.to_float(tf.size(values) + tf.shape(values)[0])",
    "values = tf.gather(values, [3, 3, 0, 1])",
    "values = tf.cumsum(values)",
    "a, b, c, d = tf.unstack(values)\nvalues = tf.stack([d, a + b, c, a])",
    "left, right = tf.split(values, 2)\nvalues = tf.concat([right, left], axis=-1)",
    "values = tf.convert_to_tensor([values[0], 1.0, values[-1], values[2]])",
]
# These let a whole batch go first, each with an edit or a condition of its own.
ROW_WISE_STEPS = [
    "values = -tf.square(values) * [1.0, -2.0, 3.0, 4.0]",
    "values = tf.clip_by_value(tf.abs(values - 3), 1, 5)",
    "values = values[0] * [1.0, 2.0, 3.0, 4.0]",
    "half = tf.strided_slice(values, [1], [3])\nvalues = tf.reshape(tf.stack([half, -half]), [4])",
    "values = tf.expand_dims(values, 0)[0] + 1",
    "values = tf.reshape(tf.expand_dims(values, -1) * [2.0], [4])",
    "if ON:\n    values = tf.reshape(values[::-1], [4])\nelse:\n    values = values / 2",
    "if OFF:\n    values = values[0]",
    'with tf.name_scope("scale"):\n    values = values[::-1] * GAIN',
    "values = values + values[1]",
]


def add_steps(rng, pipeline):
    steps = [
        "values = values / 4 - 1",
        "values *= GAIN  # Set once, at the top.",
        "# Keep it positive.\nvalues = tf.maximum(values, 0.5)",
        "values = tf.log(tf.abs(values) + 1)",
        "values -= tf.reduce_mean(values)",
        "values = values + np.arange(4, dtype=np.float32)",
        "if ON:\n    values = -values",
        "if OFF:\n    values = values * 0\nelse:\n    values = values + 2",
        "for power in range(2):\n    values = values + 2 ** power",
        "values = tf.add_n([values * weight for weight in (1.0, 0.5)])",
        "values = tf.cond(tf.reduce_sum(values) > 9.3, lambda: values / 2, lambda: values + 1)",
        "values = tf.map_fn(lambda value: value * 2, values)",
        'with tf.name_scope("tidy"):\n    values = tf.clip_by_value(values, -9, 9)',
        "shape = values.get_shape()\nvalues = tf.py_func(np.cumsum, [values], tf.float32)\n"
        "values = tf.reshape(values, shape)",
        "values = values / values.shape[-1].value",
        "values = tf.sort(tf.transpose(tf.random_shuffle(tf.transpose(values))))",
        "shift = 1.0\nvalues += shift\nshift = 5.0",
        "parts = []\nfor factor in (1, 3):\n    parts.append(values * factor)\nvalues = sum(parts)",
        "def doubled(x):\n    return x + x\nvalues = doubled(values)",
        "with tf.control_dependencies([tf.assert_less(values, 1e9)]):\n"
        "    values = tf.identity(values)",
        'names = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [3.]), 0.)\n'
        'values += names.lookup(tf.constant("a"))',
        'tf.summary.histogram("values", values)',
        "if values == 0:\n    values = values * 0",
        "assert values.dtype == tf.float32",
        "tf.assert_less(values, -1e9)",
        'checked = tf.check_numerics(values / 0.0, "no")\nvalues = checked if OFF else values',
        "cropped = tf.random_crop(values, tf.shape(values) + 5)\n"
        "values = [values + 1, cropped][OFF]",
        'views = {"odd": tf.random_crop(values, tf.shape(values) + 1), "same": values}\n'
        'values = views["same"]',
        "spare = values\nvalues = tf.py_func(lambda row: 1 // 0, [values], tf.float32)\n"
        "values = spare",
        'setting = {"gain": 2.0}\nvalues *= setting["gain"]\nsetting["gain"] = 3.0\n'
        'values += setting["gain"]',
        "for stage in [partial(tf.multiply, 2.0), tf.abs]:\n    values = stage(values)",
        "values = slim.dropout(values, 0.5, is_training=OFF)",
        'offsets = np.ones(4, "f")\nvalues = values + offsets\noffsets *= 3',
        "backwards = slice(None, None, -1)\nvalues = values[backwards]",
        "values = values + tf.zeros([8 / 2])",
        "def halved(row):\n    return row.flat[0] / 2\n"
        "values += tf.reshape(tf.to_float(tf.py_func(halved, [values], tf.float64)), [])",
        "wide = tf.py_func(lambda byte: byte * 100, [tf.constant(7, tf.uint8)], tf.int64)\n"
        "values += tf.to_float(tf.reshape(wide, []))",
        "try:\n    width = len(values)\nexcept TypeError:\n    width = 9\nvalues = values * width",
    ]
    if pipeline.ordered:
        steps += [
            "values += tf.random_uniform([4], seed=3)",
            "values += tf.random_uniform([], seed=5) - 2 * tf.random_uniform([], seed=5)",
            "values += tf.distributions.Laplace(0.0, 1.0).sample(seed=3)",
            "values += tf.to_float(tf.multinomial([[0.0] * 9], 4, seed=2)[0])",
        ] * 2
    kinds = [steps] if "enqueue_many" in pipeline.call else [steps, TENSOR_STEPS, ROW_WISE_STEPS]
    pipeline.steps = rng.sample(rng.choice(kinds), rng.choice([0, 1, 1, 2, 3]))

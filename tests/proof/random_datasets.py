"""Random programs without a producer: tf.data of the owner's own, and arrays that are batched."""


def random_dataset_code(rng):
    kinds = [_paired_branches, _split, _seeded_maps, _own_map, _sparse_rows]
    return "\n".join(rng.choice(kinds)(rng))


def _session(iterators, *lines):
    starts = ", ".join(f"{iterator}.initializer" for iterator in iterators)
    body = [f"sess.run([{starts}])", *lines]
    return ["with tf.Session() as sess:", *(f"    {line}" for line in body)]


def _paired_branches(rng):
    source = rng.choice(
        [
            "tf.data.Dataset.range(30).shuffle(30)",
            "tf.data.Dataset.range(30).shuffle(8).repeat(2)",
            'tf.data.Dataset.list_files("images/*.png")',
        ]
    )
    return [
        f"source = {source}",
        f"branches = source.map(tf.identity), {rng.choice(['source', 'source.prefetch(2)'])}",
        "iterator = tf.data.Dataset.zip(branches).batch(99).make_initializable_iterator()",
        "pair = iterator.get_next()",
        *_session(
            ["iterator"], "left, right = sess.run(pair)", 'print("paired", (left == right).all())'
        ),
    ]


def _split(rng):
    seed = rng.choice(["", f"tf.set_random_seed({rng.randint(1, 9)})"])
    cut = rng.randint(5, 30)
    return [
        seed,
        "source = tf.data.Dataset.range(40).shuffle(40, reshuffle_each_iteration=False)",
        f"first = source.take({cut}).batch(40).make_initializable_iterator()",
        f"second = source.skip({cut}).batch(40).make_initializable_iterator()",
        "parts = first.get_next(), second.get_next()",
        *_session(["first", "second"], 'print("split", np.sort(np.hstack(sess.run(parts))))'),
    ]


def _seeded_maps(rng):
    draw = rng.choice(["tf.random_uniform([])", "tf.random_normal([])"])
    return [
        f"tf.set_random_seed({rng.randint(1, 99)})",
        f"source = tf.data.Dataset.range(20).map(lambda _: {draw})",
        f"source = source.map(lambda first: (first, {draw})).batch(20)",
        "iterator = source.make_initializable_iterator()",
        "pair = iterator.get_next()",
        *_session(["iterator"], 'print("alike", np.allclose(*sess.run(pair)))'),
    ]


def _own_map(rng):
    size = rng.choice(["3", "tf.constant(3, tf.int64)"])
    calls = rng.choice(["2", "tf.constant(2)", "np.int32(2)"])
    result = rng.choice(["label - 1", "label * 2**40", "sum(range(label)) + label * 2"])
    return [
        "def prepare(label):",
        f"    def widen(label):\n        return {result}",
        "    return tf.py_func(widen, [label], tf.int64)",
        f"source = tf.data.Dataset.from_tensor_slices(tf.range(7)).map(prepare, {calls})",
        f"batch = source.batch({size}).make_one_shot_iterator().get_next()",
        *_session([], "for _ in range(3):", '    print("data", sess.run(batch))'),
    ]


def _sparse_rows(rng):
    cells = sorted(rng.sample([[row, column] for row in range(5) for column in range(3)], 8))
    return [
        f"rows = tf.SparseTensor({cells}, tf.range(8.0), [5, 3])",
        f"batch = tf.train.batch([rows, tf.range(5)], {rng.randint(1, 4)}, enqueue_many=True)",
        "with tf.train.MonitoredSession() as sess:",
        '    for _ in range(4):\n        print("data", sess.run(batch))',
    ]

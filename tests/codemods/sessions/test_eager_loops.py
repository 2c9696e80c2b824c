from textwrap import dedent

import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree

DATA = "import tensorflow as tf\ndata = tf.data.Dataset.range(3)\n"
NEXT = "x = data.make_one_shot_iterator().get_next()\n"
SESSION = "sess = tf.Session()\n"
FETCH = "print(sess.run(x))\n"


def migrated(code):
    return rewrite(DATA + dedent(code), ["eager-loops"])[0].removeprefix(DATA)


@pytest.mark.parametrize(
    "code",
    [
        NEXT + SESSION + "sess.run(x * tf.Variable(2))\n",
        NEXT + SESSION + "noise = tf.random.uniform([])\nfor _ in 'ab': sess.run([x, noise])\n",
        NEXT + SESSION + "at = tf.random.uniform([], 0, 2, tf.int32)\nsess.run(x[at])\n",
        NEXT + SESSION + "print(sess.run(x), sess.run(x))\n",
        NEXT + SESSION + FETCH + "report(session=sess)\n",
        NEXT + SESSION + FETCH + "print(x.dtype)\n",
        NEXT + SESSION + "sess.run(x, {x: 1})\n",
        NEXT + "sess = tf.Session('grpc://worker')\n" + FETCH,
        NEXT + "with tf.Session() as sess, open('log') as log:\n    " + FETCH,
        NEXT.replace("x", "x, n", 1) + "n = 5\n" + SESSION + FETCH + "print(n)\n",
        "data = data.shuffle(3, seed=1)\n" + NEXT + SESSION + FETCH,
        "tf.random.set_random_seed(1)\n" + NEXT + SESSION + FETCH,
        "data = tf.data.Dataset.list_files('*', True, 1)\n" + NEXT + SESSION + FETCH,
        "data = data.apply(tf.contrib.data.shuffle_and_repeat(3, 2, 1))\n" + NEXT + SESSION + FETCH,
        "data = tf.data.experimental.make_csv_dataset('*', 2, shuffle_seed=1)\n"
        + (NEXT + SESSION + FETCH),
        "data = data.shuffle(3)\ndata = tf.data.Dataset.zip((data, data.map(abs)))\n"
        + (NEXT + SESSION + FETCH),
        "data = data.shuffle(3)\n"
        + NEXT
        + NEXT.replace("x =", "y =")
        + SESSION
        + "sess.run([x, y])\n",
        "data = data.shuffle(3)\n" + SESSION + "for _ in 'ab':\n    " + NEXT + "    " + FETCH,
        "data = data.filter(lambda v: v != 1)\n" + NEXT + SESSION + FETCH,
        "data = data.map(lambda v: (v.shape[0]\n  ).value)\n" + NEXT + SESSION + FETCH,
        "data = data.map(lambda v: v / n.value)\nn, = tf.zeros([2]).shape\n"
        + NEXT
        + SESSION
        + FETCH,
        "data = data.filter(lambda v: v[0] == 1)\n" + NEXT + SESSION + FETCH,
        "if tf.constant(1) == 1: exit()\n" + NEXT + SESSION + FETCH,
        NEXT + "self.sess = tf.Session()\nself.sess.run(x)\n",
        NEXT + "tf.Session().run(x)\n",
        "class Own:\n    def make_one_shot_iterator(self): ...\n" + NEXT + SESSION + FETCH,
        "def f():\n    if a: return tf.zeros([])\n    " + NEXT + "    return x\n"
        "x = f()\n" + SESSION + FETCH,
        "def f(o):\n    o." + NEXT + "    return o.x\nx = f(a)\n" + SESSION + FETCH,
    ],
)
def test_a_session_stays_unless_eager_code_gives_the_same(code):
    assert migrated(code) == code


def test_a_shuffle_that_is_read_once_needs_no_session():
    steps = "data = data.shuffle(3)\nfor _ in 'ab':\n    data = data.map(abs)\n"
    assert "Session" not in migrated(steps + NEXT + SESSION + FETCH)


def test_a_session_stays_if_another_file_uses_its_element():
    files = {"lib.py": DATA + NEXT + SESSION + FETCH, "main.py": "import lib\nprint(lib.x)\n"}
    assert rewrite_tree(files, ["eager-loops"])[0] == files


def test_words_in_comments_and_strings_decide_nothing():
    assert "Session" not in migrated(NEXT + SESSION + FETCH + "'shape.dims'  # shape[0].value\n")


@pytest.mark.parametrize(
    "loop",
    [
        "while True:\n    try: print(sess.run(x))\n    except END: print('end'); break\n",
        "try:\n    while 1: print(sess.run(x));\nexcept END: print('end'); sess.close()\n",
    ],
)
def test_a_loop_to_the_end_becomes_a_for_loop_in_any_layout(loop):
    text = migrated(NEXT + SESSION + loop.replace("END", "tf.errors.OutOfRangeError"))
    assert text.replace(";", "").split() == "for x in data: print(x.numpy()) print('end')".split()  # noqa: SIM905
    assert text.endswith("\nprint('end')\n")


def test_comments_stay_unless_they_are_about_the_session():
    code = """\
        iterator = data.make_one_shot_iterator()  # One pass.
        # Launch the session.
        with tf.Graph().as_default(), tf.Session() as sess:
            # Initialize the counters.
            sess.run(tf.local_variables_initializer())
            try:
                while True:
                    print(sess.run(iterator.get_next()))  # A scalar.
            except tf.errors.OutOfRangeError:
                # Say so.
                print("end")
    """
    assert migrated(code) == dedent("""\
        # One pass.
        for element in data:
            print(tf.nest.map_structure(lambda t: t.numpy(), element))  # A scalar.
        # Say so.
        print("end")
    """)


def test_a_loop_reads_the_dataset_that_the_iterator_was_made_of():
    loop = "try:\n    while True: sess.run(x)\nexcept tf.errors.OutOfRangeError: pass\n"
    assert migrated(NEXT + "data = None\n" + SESSION + loop) == (
        "iterator = iter(data)\ndata = None\nfor x in iterator: x.numpy()\n"
    )


def test_any_number_of_sessions_convert_and_each_change_is_reported():
    block = "tf.reset_default_graph()\n" + NEXT + "with tf.Session(): print(x.eval())\n"
    text, result = rewrite(DATA + block * 20, ["eager-loops"])
    assert text.endswith("batches_19 = iter(data)\nx = batches_19.get_next()\nprint(x.numpy())\n")
    assert len(result.findings) == 40


def test_a_function_that_returns_the_next_element_returns_the_dataset():
    texts, result = rewrite_tree(
        {
            "lib.py": DATA + f"def numbers():\n    {NEXT}    return x\n",
            "main.py": f"import lib, tensorflow as tf\nx = lib.numbers()\n{SESSION}{FETCH}",
        },
        ["eager-loops"],
    )
    assert texts["lib.py"] == DATA + "def numbers():\n    return data\n"
    assert "iterator = iter(lib.numbers())\nx = iterator.get_next()\n" in texts["main.py"]
    assert [finding.status for finding in result.findings] == ["changed", "converted"]


def test_a_close_goes_also_from_deep_inside_the_handler():
    loop = "try:\n    while True: sess.run(x)\nexcept tf.errors.OutOfRangeError:\n"
    assert "sess" not in migrated(NEXT + SESSION + loop + "    if last: sess.close()\n")


@pytest.mark.parametrize(
    "loop",
    [
        "while True:\n    try: sess.run(x)\n    except END: exit()\n",
        "try:\n    while True: sess.run(x); break\nexcept END: print('end')\n",
        "try:\n    while True: sess.run(x); sess.run(x)\nexcept END: pass\n",
    ],
)
def test_any_other_loop_keeps_its_handler(loop):
    text = migrated(NEXT + SESSION + loop.replace("END", "tf.errors.OutOfRangeError"))
    assert text.count("x = iterator.get_next()\n") == text.count("x.numpy()") == loop.count("run")
    assert "except tf.errors.OutOfRangeError" in text


def test_an_element_that_was_made_a_list_stays_one():
    code = "it = data.make_one_shot_iterator()\nx = list(it.get_next())\n" + SESSION
    assert migrated(code + "y = x[0].eval(session=sess)\n") == (
        "it = iter(data)\nx = list(it.get_next())\n"
        "y = tf.nest.map_structure(lambda t: t.numpy(), x[0])\n"
    )


def test_sparse_tensors_get_one_converter():
    text = migrated("data = data.map(tf.sparse.from_dense)\n" + NEXT + SESSION + FETCH * 2)
    assert text.count("def to_numpy(tensor):") == 1
    assert text.count("print(tf.nest.map_structure(to_numpy, x))") == 2


def test_a_function_may_return_the_parts_of_the_element():
    parts = f"def pair():\n    {NEXT.replace('x', 'a, b', 1)}    return {{}}\nx = pair()\n"
    assert "return data\n" in migrated(parts.format("a, b") + SESSION + FETCH)
    assert "Session" in migrated(parts.format("b, a") + SESSION + FETCH)

"""What a rewrite leaves reads as a person's work: no idle code, stale word or overlong line."""

import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree

IMPORT = "import tensorflow as tf\n"
LONG = "w = tf.get_variable('weights_of_layer', [3], initializer=tf.constant_initializer(0.5))"
EPOCHS = f"""{IMPORT}
# Make a queue of numbers, and
# take one at a time.
number = tf.train.range_input_producer(3, num_epochs=1).dequeue()
weight = tf.Variable(1)
# Jobs wait in the cluster's queue.
with tf.Session() as sess:
    sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    print(sess.run(number * weight))
"""


def test_imports_that_lost_their_last_use_go_and_others_stay():
    text, _ = rewrite(f"import os\n{IMPORT}slim = tf.contrib.slim\nRATE = 1\n")
    assert text == "import os\nRATE = 1\n"


@pytest.mark.parametrize("user", ["from base import *\nnp.ones(1)\n", "import base\nbase.np\n"])
def test_an_import_that_another_file_reads_stays(user):
    texts, _ = rewrite_tree({"base.py": "import numpy as np\nn = np.int(2)\n", "user.py": user})
    assert texts["base.py"] == "import numpy as np\nn = int(2)\n"


def test_a_line_that_grows_far_over_the_width_is_broken():
    assert max(map(len, rewrite(IMPORT + "x = 1\n" * 200 + f"{LONG}\n")[0].split("\n"))) <= 80


@pytest.mark.parametrize(
    "line", [LONG.replace("0.5", "0.5" + " * 1" * 20), LONG.replace("'weights", "f'weights")]
)
def test_a_line_stays_whole_if_it_was_as_long_or_formats_a_string(line):
    text, _ = rewrite(IMPORT + "x = 1\n" * 200 + f"{line}\n")
    assert text.endswith(line.replace("tf.", "tf.compat.v1.") + "\n")


def test_only_comments_on_the_queues_that_went_go():
    text, _ = rewrite(EPOCHS)
    assert [line for line in text.split("\n") if "#" in line] == [
        "# Jobs wait in the cluster's queue."
    ]


@pytest.mark.parametrize(
    ("more", "stays"),
    [
        ("", False),
        ("tf.metrics.mean(weight)", True),
        ("tf.Variable(0, collections=['local_variables'])", True),
        ("tf.set_random_seed(1)", True),
        ("import unknown_library", True),
    ],
)
def test_the_local_initializer_goes_if_only_the_queue_needed_it(more, stays):
    text, _ = rewrite(EPOCHS.replace("weight = tf.Variable(1)", f"weight = tf.Variable(1)\n{more}"))
    assert ("local_variables_initializer" in text) is stays
    assert "global_variables_initializer" in text


def test_parameters_are_named_for_what_they_hold():
    text, _ = rewrite(f"""{IMPORT}
images = tf.train.string_input_producer(["a.png"], shuffle=False)
masks = tf.train.string_input_producer(["b.png"], shuffle=False)
image = tf.image.decode_png(tf.WholeFileReader().read(images)[1])
mask = tf.image.decode_png(tf.WholeFileReader().read(masks)[1])
pairs = tf.train.batch([image, mask], 2, dynamic_pad=True)

input_queue = tf.train.slice_input_producer([[1, 2], [3, 4]], shuffle=False)
total = tf.random_uniform([], 0, input_queue[0] + input_queue[1], tf.int32)
totals = tf.train.batch([total], 2)
""")
    assert "(image_contents, mask_contents):" in text and "queue" not in text

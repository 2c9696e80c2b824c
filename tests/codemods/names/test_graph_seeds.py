import pytest

from tests.codemods.rewriting import rewrite_tree

IMPORT = "import tensorflow as tf\n"
SEEDED = f"{IMPORT}import net\ntf.set_random_seed(1)\n"


def reported(main, net):
    result = rewrite_tree({"main.py": main, "net.py": IMPORT + net}, ["graph-seeds"])[1]
    return [(finding.path, finding.line) for finding in result.findings]


def test_an_inexact_name_is_reported_once_in_each_file_of_a_seeded_program():
    net = "x = tf.log(y)\ntf.contrib.rnn.GLSTMCell(3)\ntf.contrib.rnn.GLSTMCell(4)\n"
    assert reported(SEEDED, net) == [("net.py", 3)]
    assert reported(f"{IMPORT}import net\n", net) == []


@pytest.mark.parametrize(
    "code",
    [
        "tf.contrib.seq2seq.dynamic_decode(d)",
        "tf.contrib.rnn.GRUCell(3)",
        "tf.contrib.slim.conv2d(x, 3, 3)",
        "tf.layers.dense(x, 3)",
    ],
)
def test_a_counted_name_is_not(code):
    assert reported(SEEDED, code + "\n") == []

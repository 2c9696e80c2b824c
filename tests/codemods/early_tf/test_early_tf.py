import pytest

from tests.codemods.rewriting import rewrite
from tfmigrate.codemods.findings import Status

RULES = ["before-1.0"]
TF = "import tensorflow as tf\n"
OLD_CONCAT = ("tf.concat(0, [a])\n", "tf.concat([a], axis=0)\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tf.sub(tf.mul(a, b), tf.neg(c))", "tf.subtract(tf.multiply(a, b), tf.negative(c))"),
        ("tf.select(c, t=a, e=b)", "tf.where(c, x=a, y=b)"),
        ("tf.batch_matmul(a, b, False, True)", "tf.matmul(a, b, adjoint_a=False, adjoint_b=True)"),
        ("tf.image_summary('x', x, max_images=9)", "tf.summary.image('x', x, max_outputs=9)"),
        ("tf.scalar_summary('x', x, name='op')", "tf.summary.scalar('x', x)"),
        ("tf.nn.rnn(cell, xs)", "tf.nn.static_rnn(cell, xs)"),
        ("tf.nn.seq2seq.sequence_loss(a)", "tf.contrib.legacy_seq2seq.sequence_loss(a)"),
        ("from tensorflow import mul", "from tensorflow import multiply as mul"),
        ("tf.concat(1, xs, 'n')", "tf.concat(xs, axis=1, name='n')"),
        ("tf.concat(n - 1, [tf.concat(0, xs)])", "tf.concat([tf.concat(xs, axis=0)], axis=n - 1)"),
        ("tf.concat(concat_dim=d, values=xs)", "tf.concat(axis=d, values=xs)"),
        ("tf.concat(1,  # why\n    [a, b])", "# why\ntf.concat([a, b],\n    axis=1)"),
        ("tf.concat(\n    1, xs)", "tf.concat(\n    xs, axis=1)"),
        ("(tf.concat) ((1), (xs))", "(tf.concat) ((xs), axis=(1))"),
        ("last = 3\ntf.split(last, 2, x)", "last = 3\ntf.split(x, 2, axis=last)"),
        ("tf.reverse(x,\n    dims=[True, False])", "tf.reverse(x,\n    axis=[0])"),
        ("tf.ones_initializer(x.get_shape())", "tf.ones(x.get_shape())"),
        ("tf.split(0, num_split=2, value=x)", "tf.split(axis=0, num_or_size_splits=2, value=x)"),
        ("tf.sparse_split(1, 2, x)", "tf.sparse_split(axis=1, num_split=2, sp_input=x)"),
        (
            "tf.nn.sigmoid_cross_entropy_with_logits(a, targets=b)",
            "tf.nn.sigmoid_cross_entropy_with_logits(logits=a, labels=b)",
        ),
        (
            "tf.nn.ctc_loss(out['logits'], labels, n)",
            "tf.nn.ctc_loss(inputs=out['logits'], labels=labels, sequence_length=n)",
        ),
        ("tf.split(0, steps, x)", "tf.split(x, steps, axis=0)"),
        ("tf.reverse(x, [False, True, True])", "tf.reverse(x, [1, 2])"),
        ("tf.SparseTensor(i, v, shape=s)", "tf.SparseTensor(i, v, dense_shape=s)"),
        ("tf.zeros_initializer([3])", "tf.zeros([3])"),
        ("tf.image.resize_images(x, h, w, 1)", "tf.image.resize_images(x, [h, w], 1)"),
        ("tf.nn.rnn_cell.GRUCell(8, input_size=4)", "tf.nn.rnn_cell.GRUCell(8)"),
        (
            "tf.Session(); tf.nn.softmax_cross_entropy_with_logits(y, y_)",
            "tf.Session(); tf.nn.softmax_cross_entropy_with_logits(logits=y, labels=y_)",
        ),
        (
            "tf.nn.nce_loss(w, b, embed, labels, 5, n)",
            "tf.nn.nce_loss(w, b, inputs=embed, labels=labels, num_sampled=5, num_classes=n)",
        ),
        (f"{OLD_CONCAT[0]}tf.concat(a, b)", f"{OLD_CONCAT[1]}tf.concat(b, axis=a)"),
    ],
)
def test_conversions(before, after):
    text, result = rewrite(f"{TF}{before}\n", RULES)
    assert text == f"{TF}{after}\n"
    assert {finding.status for finding in result.findings} == {Status.CONVERTED}


@pytest.mark.parametrize(
    "code",
    [
        "tf.concat([a, b], 1), tf.concat(xs, -1), tf.concat(a, b)",
        "tf.concat(xs, axis=1), tf.concat(*both)",
        "tf.split(x, 2, 1), tf.split(x, n), tf.split(a, b, c)",
        "tf.nn.softmax_cross_entropy_with_logits(labels, logits)",
        "tf.nn.nce_loss(w, b, f(a  # Logits.\n), f(b  # Labels.\n), 5, n)",
        "tf.nn.nce_loss(w, b, labels, embed, 5, n)",
        "tf.image.resize_images(x, size, 1), tf.reverse(x, [1]), tf.zeros_initializer(tf.int32)",
        "def f(tf): tf.mul(a, b)",
    ],
)
def test_later_code_is_left_in_peace(code):
    result = rewrite(f"{TF}{code}\n", RULES)[1]
    assert (result.changed, result.findings) == ({}, [])


@pytest.mark.parametrize(
    "code",
    [
        "tf.mul(a, b)\ntf.concat(a, b)",
        "tf.concat(0, [a]), tf.concat([a], 0)\ntf.split(a, b, c)",
        "pass\ntf.nn.weighted_cross_entropy_with_logits(logits, targets, 2)",
        "pass\ntf.select(*arguments)",
        "pass\ntf.scalar_summary(['a', 'b'], x)",
        "tf.pack(x)\ntf.nn.rnn_cell.MultiRNNCell([cell] * 2)",
    ],
)
def test_what_the_source_does_not_show_is_reported(code):
    text, result = rewrite(f"{TF}{code}\n", RULES)
    assert text.endswith(code[code.rindex("(") :] + "\n")
    assert [f.line for f in result.findings if f.status is Status.LEFT] == [3]

import pytest

from tests.codemods.rewriting import rewrite

HEAD = "import numpy as np\nimport tensorflow as tf\nfrom tensorflow import image\n\ntf.Session()\n"


def reports(code, head=HEAD):
    findings = rewrite(f"{head}{code}\n")[1].findings
    return [finding.message for finding in findings if finding.rule == "changed-results"]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("image.non_max_suppression(boxes, scores, 5)", "2,048 candidates"),
        ("map(tf.linalg.svd, matrices)", "NaN or infinity"),
        ("tf.contrib.data.rejection_resample(f, shares)", "other elements"),
        ("tf.contrib.cudnn_rnn.CudnnGRU(1, 8)", "canonical variables"),
        ("tf.matrix_diag(x, k=1)", "ignored `k`"),
    ],
)
def test_a_use_is_reported(code, words):
    assert [words in message for message in reports(code)] == [True]


@pytest.mark.parametrize(
    "code",
    [
        "np.linalg.svd(x)",
        "np.diag(x, k=1)",
        "tf.matrix_diag(x)",
        "tf.contrib.cudnn_rnn.CudnnCompatibleGRUCell(8)",
    ],
)
def test_a_near_miss_is_not(code):
    assert reports(code) == []


def test_tf2_code_is_not():
    assert reports("tf.linalg.svd(x).numpy()", "import tensorflow as tf\n") == []

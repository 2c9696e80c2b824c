"""Libraries of which no release works beside current TensorFlow, and what to do without them."""

from typing import NamedTuple


class UnusableLibrary(NamedTuple):
    distribution: str  # Empty if PyPI has none that is its authors'.
    why: str
    fix: str


def _for_tf1(distribution: str, requirement: str = "") -> UnusableLibrary:
    """Such a library is a TF1 program like any other, once it lies in the tree."""
    copy = f"with `pip install --no-deps --target . '{requirement or distribution}'`"
    fix = (
        f"Copy its source into the project {copy if distribution else 'from its repository'}, and "
        "rewrite again: it is then migrated with your code, and what is left in it is named."
    )
    return UnusableLibrary(distribution, "is written for TensorFlow 1, and fails on this one", fix)


def _abandoned(distribution: str) -> UnusableLibrary:
    why = "does not install or run on current Python and NumPy"
    fix = "Remove this use, or run the code that needs it in an environment of its own."
    return UnusableLibrary(distribution, why, fix)


# Both by the module's name.
UNUSABLE_ON_TENSORFLOW = {
    "baselines": _for_tf1(""),
    "edward": _for_tf1("edward"),
    "mesh_tensorflow": _for_tf1("mesh-tensorflow"),
    "prettytensor": _for_tf1("prettytensor"),
    "sonnet": _for_tf1("dm-sonnet", "dm-sonnet<2"),
    "stable_baselines": _for_tf1("stable-baselines"),
    "sugartensor": _for_tf1("sugartensor"),
    "tensor2tensor": _for_tf1("tensor2tensor"),
    "tensorlayer": _for_tf1("tensorlayer", "tensorlayer<2"),
    "tflearn": _for_tf1("tflearn"),
    "object_detection": _for_tf1(""),
    "tensorflow_addons": UnusableLibrary(
        "tensorflow-addons",
        "ended with TensorFlow 2.15, and cannot be imported beside a later one",
        "Copy the functions that you use from its source, or take those of Keras.",
    ),
    "tensorflow_fold": UnusableLibrary(
        "tensorflow-fold",
        "holds ops that were compiled for TensorFlow 1.0",
        "Write the recursion with `tf.while_loop`, or run it eagerly.",
    ),
}
UNUSABLE = UNUSABLE_ON_TENSORFLOW | {
    "caffe": UnusableLibrary(
        "",
        "is not on PyPI, and a build for the old Python does not load in this one",
        "Build it for this Python, or run the code that needs it in an environment of its own.",
    ),
    "chainer": _abandoned("chainer"),
    "lasagne": _abandoned("lasagne"),
    "mxnet": _abandoned("mxnet"),
    "theano": _abandoned("theano"),
}

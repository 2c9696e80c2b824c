import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree

IMPORT = "import tensorflow as tf\n"
DATA = "tf.compat.v1.data"


def migrated(code):
    text, _ = rewrite(f"{IMPORT}{code}\n", ["dataset-methods", "tf-names", "contrib"])
    return text.partition(IMPORT)[2].rstrip("\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "d.batch(2).make_one_shot_iterator().get_next()",
            "@.make_one_shot_iterator(d.batch(2)).get_next()",
        ),
        (
            "d.make_initializable_iterator(shared_name='n')",
            "@.make_initializable_iterator(d, shared_name='n')",
        ),
        ("(a if b else c).make_one_shot_iterator()", "@.make_one_shot_iterator(a if b else c)"),
        ("d.batch(2) \\\n  .make_one_shot_iterator()", "@.make_one_shot_iterator(d.batch(2))"),
        (
            "(d  # all (x.y)\n .make_one_shot_iterator())",
            "# all (x.y)\n(@.make_one_shot_iterator(d))",
        ),
        (
            "tf.data.Iterator.from_structure(d.output_types, self.d.output_shapes[0])",
            "@.Iterator.from_structure(\n"
            "    @.get_output_types(d),\n    @.get_output_shapes(self.d)[0])",
        ),
        (
            "tf.contrib.data.Dataset.range(1).output_classes",
            "@.get_output_classes(tf.data.Dataset.range(1))",
        ),
        ("self.iterator.output_shapes", "@.get_output_shapes(self.iterator)"),
        ("d.output_types, d.output_classes", "@.get_output_types(d), @.get_output_classes(d)"),
        (
            "class Net:\n    output_shapes = []\ntf.data.Dataset.range(1).output_shapes",
            "class Net:\n    output_shapes = []\n@.get_output_shapes(tf.data.Dataset.range(1))",
        ),
        ("d.map(f, output_buffer_size=None)", "d.map(f)"),
        ("d.map_with_legacy_function(f)", "d.map(f)"),
        ("tf.data.Dataset.from_sparse_tensor_slices(s)", "@.Dataset.from_sparse_tensor_slices(s)"),
        (
            "d.map(f, num_threads=2, output_buffer_size=n)",
            "d.map(f, num_parallel_calls=2).prefetch(n)",
        ),
    ],
)
def test_rewrites(before, after):
    assert migrated(before) == after.replace("@", DATA)


@pytest.mark.parametrize(
    "code",
    [
        f"it = {DATA}.make_one_shot_iterator(d)\nit.output_types",
        "args.output_classes",
        "import config\nconfig.output_shapes",
        "class Pool:\n    def map(self): pass\nPool().map(f, output_buffer_size=2)",
        "class Net:\n    output_shapes = []\nnet.output_shapes",
        "class Feed:\n    def make_one_shot_iterator(self): pass\nfeed.make_one_shot_iterator()",
        "pool.map(f, num_threads=2)",
    ],
)
def test_leaves_alone(code):
    assert migrated(code) == code


OWN = """
    import argparse, collections
    import tensorflow as tf
    class Feed:
        def make_one_shot_iterator(self): ...
    def load(): return tf.data.Dataset.range(3)
    Spec = collections.namedtuple("Spec", "output_types")
    options = argparse.ArgumentParser().parse_args()
"""


@pytest.mark.parametrize(
    ("code", "statuses"),
    [
        ("own.load().make_one_shot_iterator()", ["converted"]),
        ("def f(data): data.make_one_shot_iterator()\nf(own.load())", ["converted"]),
        ("def f(data): data.make_one_shot_iterator()\nf(own.Feed())", []),
        ("def f(data): data.make_one_shot_iterator()", ["changed"]),
        ("def f(spec): spec.output_types\nf(own.Spec(1)), own.options.output_types", []),
    ],
)
def test_own_members_are_told_apart_through_calls_and_files(code, statuses):
    files = {"main.py": f"import own\n{code}\n", "own.py": OWN}
    texts, result = rewrite_tree(files, ["dataset-methods"])
    assert [finding.status.value for finding in result.findings] == statuses
    assert ("compat.v1.data" in texts["main.py"]) == (statuses == ["converted"])


def test_an_own_function_does_not_hide_the_method_of_its_name():
    start = "def make_one_shot_iterator(data): return "
    code = f"{start}data.make_one_shot_iterator()"
    assert migrated(code) == f"{start}{DATA}.make_one_shot_iterator(data)"

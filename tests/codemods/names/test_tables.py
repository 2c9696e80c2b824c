"""Holds the generated tables and the reviewed names against the installed TensorFlow."""

import json
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.codemods.rewriting import rewrite
from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.findings import Dialect
from tfmigrate.codemods.rules.names import successors
from tfmigrate.codemods.rules.names.bindings import import_item
from tfmigrate.codemods.rules.names.reviewed import CASTS, NATIVE
from tfmigrate.codemods.syntax.import_items import import_lines

# TF1 arguments by TF2 name: each renamed keyword and each moved position appears.
ARGUMENTS = {
    "argmax argmin": ["x(), 1, 'n'", "x(), dimension=1"],
    "boolean_mask": ["x(), [True, False], 'n', 1"],
    "confusion_matrix": ["[0], [1], 2, tf.int64, 'n', [2]"],
    "constant": ["0.1, shape=[2]", "[1, 2], tf.int64"],
    "conv1d": ["value=x(1, 4, 1), filters=x(2, 1, 1), stride=1, padding='SAME'"],
    "conv2d": ["image(), filter=kernel(), strides=[1] * 4, padding='SAME'"],
    "conv2d_transpose": ["value=image(), filter=kernel(), output_shape=[1, 2, 2, 4], strides=1"],
    "conv3d": ["x(1, 1, 1, 1, 1), filter=x(1, 1, 1, 1, 1), strides=[1] * 5, padding='SAME'"],
    "conv3d_transpose": ["x(1, 1, 1, 1, 1), x(1, 1, 1, 1, 1), [1] * 5, 1, 'SAME', 'NDHWC', 'n'"],
    "convert_to_tensor": ["[1], None, 'n', tf.float32"],
    "count_nonzero": ["input_tensor=x(), reduction_indices=1, keep_dims=True"],
    "crelu": ["x(), 'n', 0"],
    "crop_and_resize": ["image(), x(1, 4), box_ind=[0], crop_size=[1, 1]"],
    "decode_csv": ["'1', [[0]], ',', True, 'n', 'NA'"],
    "decode_raw": ["bytes='ab', out_type=tf.uint8", "'ab', tf.uint16, False, 'n'"],
    "depth_to_space space_to_depth": ["image(), 2, 'n', 'NHWC'"],
    "depthwise_conv2d": ["image(), kernel(), [1] * 4, 'SAME', [2, 2], 'n'"],
    "device": ["'/cpu:%d' % 0"],
    "dropout": ["x(), rate=0.2, seed=1"],
    "expand_dims log_softmax softmax": ["x(), dim=0", "x(), 0, 'n'"],
    "foldl foldr scan": ["tf.add, x()"],
    "gather": ["x(), [0], None, 'n', 1", "x(), [0]"],
    "gather_nd": ["x(), [[0]], 'n'"],
    "in_top_k": ["x(), [0, 1], 1"],
    "length": ["'a', 'n', 'UTF8_CHAR'"],
    "map_fn": ["tf.square, x(), tf.float32"],
    "moments": ["x(), [0], None, 'n', True"],
    "name_scope": ["'n'"],
    "norm": ["x(), keep_dims=True"],
    "ones_like zeros_like": ["tensor=x()"],
    "pad": ["x(), [[1, 1]] * 2, 'CONSTANT', 'n', 3"],
    "parse_example": ["['a'], SPEC, 'n', ['e']"],
    "parse_single_example": ["'a', SPEC, 'n'"],
    "reduce_all reduce_any": ["x() > 0, reduction_indices=0, keep_dims=True"],
    "reduce_join": ["[['a']], 0, True, '-'", "['a'], reduction_indices=0"],
    "reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod reduce_sum": [
        "x(), reduction_indices=0, keep_dims=True",
        "x()",
    ],
    "reverse_sequence": ["x(), [1, 2], seq_dim=1, batch_dim=0"],
    "separable_conv2d": ["image(), x(1, 1, 4, 1), kernel(), [1] * 4, 'SAME', rate=[2, 2]"],
    "serialize_many_sparse serialize_sparse": ["tf.SparseTensor([[0, 0]], [1], [1, 1]), 'n'"],
    "set_seed": ["3"],
    "shape size": ["x(), 'n', tf.int64", "x()"],
    "sigmoid_cross_entropy_with_logits": ["labels=x(), logits=x()"],
    "sparse_softmax_cross_entropy_with_logits": ["labels=[0, 1], logits=x()"],
    "squeeze": ["image(), squeeze_dims=[0]"],
    "substr": ["'abc', 0, 1, 'n'"],
    "to_hash_bucket": ["string_tensor='a', num_buckets=3"],
    "to_number": ["string_tensor='1'"],
    "transpose": ["x(), [1, 0], 'n'"],
    "tuple": ["[x()], 'n'"],
    "weighted_cross_entropy_with_logits": ["targets=x(), logits=x(), pos_weight=2"],
    "where": ["x() > 0"],
    "copy": ["oldpath='f', newpath='g'"],
    "exists glob remove stat": ["filename='f'"],
    "isdir listdir rmtree": ["dirname='d'"],
    "makedirs mkdir": ["dirname='e'"],
    "rename": ["oldname='f', newname='g'"],
}
PRELUDE = """
SPEC = {'a': tf.FixedLenFeature([], tf.int64)}
def x(*shape): return tf.placeholder(tf.float32, shape or [2, 2])
def image(): return x(1, 2, 2, 4)
def kernel(): return x(1, 1, 4, 4)
"""


def reviewed_calls():
    by_name = {name: given for names, given in ARGUMENTS.items() for name in names.split()}
    return [
        f"tf.{old}({given})"
        for old, native in NATIVE.items()
        for given in by_name[native.name.rpartition(".")[2]]
    ]


def program(first_line):
    rows = "".join(f"    {call!r}: lambda: {call},\n" for call in reviewed_calls())
    return f"{first_line}{PRELUDE}CALLS = {{\n{rows}}}\n"


def all_targets():
    fates = catalog.table("public")["fates"]
    names = [f"tensorflow.{name}" for name in fates]
    for table in ("contrib", "private"):
        for module, facts in catalog.table(table).items():
            # The `same` names of a private module were read from that very module.
            same = facts["same"].split() if table == "contrib" else []
            names += [module] * (table == "contrib")
            names += [f"{module}.{name}" for name in (*same, *facts["moved"])]
    for entry in set(map(catalog.lookup, names)):
        if entry.target:
            yield entry.target
        elif entry.public:
            yield successors.for_value(entry.public, entry.is_module, Dialect.TF1)
            yield successors.with_old_variable_names(entry.public)
    yield from (catalog.Target("tensorflow", name) for name in CASTS.values())


def statements():
    for target in set(filter(None, all_targets())):
        if target.module.startswith("tensorboard") and not find_spec("tensorboard"):
            continue
        reached = catalog.through_slim(target)
        yield f"importlib.import_module({reached.module!r}).{reached.path}".rstrip(".")
        if item := import_item(target, "name"):
            yield from import_lines([item])


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    if not find_spec("tensorflow"):
        pytest.skip("needs TensorFlow")
    folder = tmp_path_factory.mktemp("names")
    (folder / "old.py").write_text(program("import tensorflow.compat.v1 as tf"))
    (folder / "new.py").write_text(rewrite(program("import tensorflow as tf"), ["tf-names"])[0])
    (folder / "statements.txt").write_text("\n".join(sorted(statements())))
    command = [sys.executable, Path(__file__).with_name("on_tensorflow.py"), folder]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_every_target_resolves_as_an_attribute_and_as_an_import(report):
    assert report["unresolved"] == []


def test_each_reviewed_call_builds_the_graph_that_compat_v1_builds(report):
    # The two versions make their ones with different ops.
    assert report["different"] == ["tf.ones_like(tensor=x())"]


@pytest.mark.parametrize("table", ["contrib", "private"])
def test_the_tables_hold_every_name_of_the_shim(table, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "scripts")
    entered = import_module("build_name_tables").with_chosen_names(table)
    stale = [module for module, entry in catalog.table(table).items() if entry != entered[module]]
    assert stale == [], "run python scripts/build_name_tables.py"


def test_each_reviewed_call_gets_its_native_name():
    text, _ = rewrite(program("import tensorflow as tf"), ["tf-names"])
    calls = [line.partition("lambda:")[2] for line in text.splitlines() if "lambda:" in line]
    assert len(calls) > len(NATIVE)
    assert [call for call in calls if "compat.v1" in call] == []

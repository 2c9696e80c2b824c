import random

import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree
from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.apis.graph_api import needs_graph
from tfmigrate.codemods.findings import Status

RULES = ["tf-names", "slim", "contrib", "private-imports", "no-successor", "changed-results"]
IMPORT = "import tensorflow as tf\n"
OLD, NEW = "tf.log(x)\n", "tf.math.log(x)\n"  # Shows that the file is TF1 code.


def in_tf1(code):
    text, result = rewrite(f"{IMPORT}{OLD}{code}\n", RULES)
    result.findings = [finding for finding in result.findings if finding.line > 2]
    return text.partition(NEW)[2].rstrip("\n"), result


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tf.random_uniform([2])", "tf.random.uniform([2])"),
        ("tf.python_io.TFRecordWriter(p)", "tf.io.TFRecordWriter(p)"),
        ("tf.GraphKeys.UPDATE_OPS", "tf.compat.v1.GraphKeys.UPDATE_OPS"),
        ("tf.logging.INFO", "tf.compat.v1.logging.INFO"),
        ("tf.app.flags.FLAGS.rate = 1", "tf.compat.v1.app.flags.FLAGS.rate = 1"),
        ("tf.decode_csv(a, b, ',', True, 'n')", "tf.io.decode_csv(a, b, ',', True, name='n')"),
        ("tf.argmax(x, 1,  # a (b\n ('n'))", "tf.argmax(x, 1,  # a (b\n name=('n'))"),
        ("tf.nn.in_top_k((p), t, 1)", "tf.nn.in_top_k(predictions=(p), targets=t, k=1)"),
        ("tf.nn.top_k(x, 2, True, 'n')", "tf.nn.top_k(x, 2, True, name='n')"),
        ("tf.to_float((a + b))", "tf.cast(a + b, tf.float32)"),
        ("tf.to_int32(tf.to_float(a))", "tf.cast(tf.cast(a, tf.float32), tf.int32)"),
        ("tf.to_float(a,)", "tf.cast(a, tf.float32)"),
        ("tf.to_float(  # why\n    a)", "tf.cast(  # why\n    a, tf.float32)"),
        ("tf.log(a,\n       b)", "tf.math.log(a,\n            b)"),
        ("tf . contrib.data. unbatch()", "tf.data.experimental.unbatch()"),
        ("tf.nn.dropout(x, 1 - (rate))", "tf.compat.v1.nn.dropout(x, 1 - (rate))"),
        ("tf.to_float(a, name='n')", "tf.compat.v1.to_float(a, name='n')"),
        ("tf.nn.dropout(x, 0.8)", "tf.compat.v1.nn.dropout(x, 0.8)"),
        ("tf.device('/gpu:%d' % n + m).x, tf.ceil", "tf.device('/gpu:%d' % n + m).x, tf.math.ceil"),
        ("tf.nn.__dict__[name]", "tf.compat.v1.nn.__dict__[name]"),
        ("tf.where(c, a, b)", "tf.compat.v1.where(c, a, b)"),
        ("tf.constant([1], shape=[2])", "tf.compat.v1.constant([1], shape=[2])"),
        ("tf.name_scope(name, 'default')", "tf.compat.v1.name_scope(name, 'default')"),
        ("tf.device(setter)", "tf.compat.v1.device(setter)"),
        ("tf.image.resize(x, s)", "tf.compat.v1.image.resize(x, s)"),
        ("tf.strings.split(x)", "tf.compat.v1.strings.split(x)"),
        ("tf.reduce_sum(*given)", "tf.compat.v1.reduce_sum(*given)"),
        ("tf.decode_raw(x, **given)", "tf.compat.v1.decode_raw(x, **given)"),
        ("map(tf.to_float, xs)", "map(tf.compat.v1.to_float, xs)"),
        ("getattr(tf.train, name)", "getattr(tf.compat.v1.train, name)"),
        ("getattr(tf, name)", "getattr(tf.compat.v1, name)"),
        ("f'é{tf.exp(x)} {tf.ceil(x):>{n}}'", "f'é{tf.exp(x)} {tf.math.ceil(x):>{n}}'"),
        ("f'''a\n  {tf.ceil(x)}'''", "f'''a\n  {tf.math.ceil(x)}'''"),
        ("tf.keras.optimizers.Adam(lr=1)", "tf.keras.optimizers.legacy.Adam(lr=1)"),
        ("tf.keras.layers.GRU(2)", "tf.compat.v1.keras.layers.GRU(2)"),
        ("tf.contrib.data.unbatch()", "tf.data.experimental.unbatch()"),
        ("tf.contrib.data.Dataset.range(1)", "tf.data.Dataset.range(1)"),
        ("tf.contrib.eager.Iterator(d)", "iter(d)"),
        ("tf.contrib.signal.stft(x, 2, 1)", "tf.signal.stft(x, 2, 1)"),
        ("tf.estimator.DNNClassifier([4], c)", "tf.compat.v1.estimator.DNNClassifier([4], c)"),
        ("mode == tf.estimator.ModeKeys.PREDICT", 'mode == "infer"'),
        (
            "nn = tf.nn\nnn.relu(nn.xw_plus_b(x))",
            "nn = tf.nn\nnn.relu(tf.compat.v1.nn.xw_plus_b(x))",
        ),
        ("log = tf.logging\nlog.info(x)", "log = tf.compat.v1.logging\nlog.info(x)"),
    ],
)
def test_renames(before, after):
    assert in_tf1(before)[0] == after


@pytest.mark.parametrize(
    "code",
    [
        "tf.reduce_mean(x, 1, keepdims=True)",
        "tf.nn.dropout(x, rate=0.2)",
        "tf.summary.scalar('a', x, step=1)",
        "tf.image.resize(x, s, tf.image.ResizeMethod.AREA, antialias=True)",
        "tf.data.TFRecordDataset(f).prefetch(tf.data.AUTOTUNE)",
        "tf.name_scope('tower_{}'.format(n))",
        "tf.size(x, out_type=tf.int64)",
        "isinstance(x, (tf.Tensor, tf.Variable))",
        "tf.compat.v1.random_uniform([1])",
        "v1 = tf.compat.v1\nv2 = tf.compat.v2\nv1.log(v2.nn.dropout(x, 0.1), tf.compat.v1.nn)",
        "def f(tf):\n    return tf.Session()",
        "'tf.Session()'  # tf.Session()",
        "from tensorflow.lite.python.interpreter import Interpreter\nInterpreter(model)",
        "import tensorflow.compiler.tf2xla.python.xla as xla\nxla.sort(x)",
        "from tensorflow import __version__ as version\nprint(version)",
        "from tensorflow.compat.v1 import __file__ as path\nprint(path)",
        "import tensorflow._api.v2.compat.v1 as v1\nv1.Session()",
        "tf.model = 1\nprint(tf.model.real)",
        "try:\n    f = tf.no_such_name\nexcept AttributeError:\n    f = None",
        "tf.image.per_image_standardization(tf.image.flip_up_down(tf.cast(x, tf.float32)))",
    ],
)
def test_leaves_alone(code):
    text, result = in_tf1(code)
    assert (text, result.findings) == (code, [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "from tensorflow import flags, nn",
            "from tensorflow import nn\nfrom tensorflow.compat.v1 import flags",
        ),
        (
            "from tensorflow import random_normal",
            "from tensorflow.random import normal as random_normal",
        ),
        (
            "from tensorflow.train import (Saver,  # best\n    Scaffold)",
            "from tensorflow.compat.v1.train import (Saver,  # best\n    Scaffold)",
        ),
        (
            "from tensorflow.nn import top_k\ntop_k(x, 2, True, 'n')",
            "from tensorflow.nn import top_k\ntop_k(x, 2, True, name='n')",
        ),
        (
            "import tensorflow.contrib.rnn\ntensorflow.contrib.rnn.GRUCell(1)",
            "import tensorflow\ntf.compat.v1.nn.rnn_cell.GRUCell(1)",
        ),
        (
            "trees = tf.contrib.tensor_forest\ntrees.grow(x)",
            'trees = removed.name("tf.contrib.tensor_forest")\ntrees.grow(x)',
        ),
        (
            "class Net(tf.estimator.Estimator): pass",
            "class Net(tf.compat.v1.estimator.Estimator): pass",
        ),
        (
            "try:\n    from tensorflow.contrib import kafka\nexcept ImportError:\n    kafka = None",
            "try:\n    from tensorflow.contrib import kafka\nexcept ImportError:\n    kafka = None",
        ),
        (
            "from tensorflow._api.v1.train import Saver\nSaver()",
            "from tensorflow.compat.v1.train import Saver\nSaver()",
        ),
        ("import tensorflow.gfile as gfile", "from tensorflow.compat.v1 import gfile"),
        ("from tensorflow import *\nSession()", "from tensorflow.compat.v1 import *\nSession()"),
        (
            "if a: from tensorflow import app, nn",
            "if a:\n    from tensorflow import nn\n    from tensorflow.compat.v1 import app",
        ),
        (
            "from tensorflow. contrib .slim.nets import vgg\nvgg.vgg_16(x)",
            "from tf_slim.nets import vgg\nvgg.vgg_16(x)",
        ),
        (
            "from tensorflow.contrib import rnn\nrnn.static_rnn(rnn.GRUCell(1))",
            "rnn = tf.compat.v1.nn.rnn_cell\ntf.compat.v1.nn.static_rnn(rnn.GRUCell(1))",
        ),
        (
            "from tensorflow.contrib.rnn import *\nstatic_rnn(GRUCell(1))",
            "GRUCell = tf.compat.v1.nn.rnn_cell.GRUCell\n"
            "static_rnn = tf.compat.v1.nn.static_rnn\nstatic_rnn(GRUCell(1))",
        ),
        ("import tensorflow.contrib.eager as tfe\ntfe.Variable(1)", "tf.compat.v1.Variable(1)"),
        ("tfe = tf.contrib.eager\ntfe.defun(f)", "tf.function(f)"),
        (
            "from tensorflow.contrib.framework.python.ops import arg_scope\narg_scope([])",
            "from tf_slim import arg_scope\narg_scope([])",
        ),
        (
            "from tensorflow.python.keras.layers import Dense\nDense(1)",
            "from tensorflow.keras.layers import Dense\nDense(1)",
        ),
        (
            "from tensorflow.python.util import nest\nnest.is_sequence(nest.flatten(x))",
            "from tensorflow.python.util import nest\ntf.nest.is_nested(nest.flatten(x))",
        ),
        (
            "from tensorflow.python import pywrap_tensorflow as c\nc.NewCheckpointReader(p)",
            "tf.compat.v1.train.NewCheckpointReader(p)",
        ),
    ],
)
def test_imports_and_aliases(before, after):
    assert in_tf1(before)[0].lstrip("\n") == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "ops = tf.python.ops\nops.nn_ops.relu(x)",
            "from tensorflow.python import ops\nops.nn_ops.relu(x)",
        ),
        (
            "slim = tf.contrib.slim\ntf.contrib.slim.dataset.Dataset(slim.layers.flatten)",
            "import tf_slim as slim\nslim.dataset.Dataset(slim.layers.flatten)",
        ),
        (
            "import tensorflow.contrib.slim.nets as nets\nvgg = nets.vgg\nvgg.vgg_16(x)",
            "from tf_slim.nets import vgg\nvgg.vgg_16(x)",
        ),
    ],
)
def test_an_alias_of_a_module_joins_the_imports(before, after):
    text, _ = rewrite(f"{IMPORT}{OLD}{before}\n", RULES)
    assert text == IMPORT + after.replace("\n", f"\n{NEW}") + "\n"


def test_a_private_package_is_imported_since_it_is_no_attribute():
    text, _ = rewrite(f"{IMPORT}tf.core.framework.tensor_pb2.TensorProto()\n", RULES)
    imported = "from tensorflow.core.framework import tensor_pb2\n"
    assert text == f"{IMPORT}{imported}tensor_pb2.TensorProto()\n"


def test_names_lent_by_a_star_import_are_renamed_and_stay_bound():
    texts, _ = rewrite_tree(
        {
            "ops.py": f"{IMPORT}import tensorflow.contrib.slim as slim\n",
            "main.py": "from ops import *\nslim.flatten(tf.contrib.layers.softmax(tf.log(x)))\n",
        },
        RULES,
    )
    assert texts["ops.py"] == f"{IMPORT}import tf_slim as slim\n"
    assert texts["main.py"] == "from ops import *\nslim.flatten(slim.softmax(tf.math.log(x)))\n"


@pytest.mark.parametrize(
    "sign", ["tf.data.AUTOTUNE", "x.numpy()", "tf.compat.v1.disable_v2_behavior()"]
)
def test_tf2_code_keeps_its_meaning_beside_tf1_code(sign):
    new = f"{IMPORT}{sign}\ntf.Variable(tf.nn.dropout(tf.image.resize(x, s), 0.2))\n"
    texts, result = rewrite_tree({"new.py": new, "old.py": IMPORT + OLD}, RULES)
    assert (texts["new.py"], [f.path for f in result.findings]) == (new, ["old.py"])


def test_a_helper_is_tf1_code_if_its_program_is():
    helper = f"{IMPORT}def thin(x):\n    return tf.nn.dropout(x, 0.8)\n"
    texts, _ = rewrite_tree(
        {"helper.py": helper, "main.py": f"{IMPORT}import helper\n{OLD}"}, RULES
    )
    assert "tf.compat.v1.nn.dropout(x, 0.8)" in texts["helper.py"]


def test_a_call_that_nothing_dates_is_left_and_reported():
    code = f"{IMPORT}tf.nn.dropout(x, 0.8)\n"
    text, result = rewrite(code, RULES)
    assert text == code
    assert [(f.line, f.status) for f in result.findings] == [(2, Status.LEFT)]
    assert "compat.v1" in rewrite(code.replace("0.8", "keep_prob"), RULES)[0]


@pytest.mark.parametrize("share", ["1 - (keep_prob)", "1 - keep_prob", "(1-\n((keep_prob)))"])
def test_a_rate_that_tf_upgrade_v2_wrote_stays_a_rate_in_any_layout(share):
    files = {
        "main.py": f"{IMPORT}import net\ntf.flags.FLAGS\ntf.compat.v1.Session()\n",
        "net.py": f"{IMPORT}tf.nn.dropout(x, {share})\n",
    }
    texts, result = rewrite_tree(files, RULES)
    assert texts["net.py"] == files["net.py"]
    assert [finding for finding in result.findings if finding.path == "net.py"] == []


@pytest.mark.parametrize(
    ("sign", "share", "keeps"),
    [
        ("tf.compat.v1.Session()", "1 - dropout", False),
        ("tf.Session()  # tf.compat.v1.Session", "1 - (keep_prob)", True),
        ("tf.compat.v1.Session(tf.log(x))", "1 - (0.8)", True),
        ("x.numpy()", "keep_prob", False),
    ],
)
def test_dropout_is_reported_where_the_evidence_disagrees(sign, share, keeps):
    text, result = rewrite(f"{IMPORT}{sign}\ntf.nn.dropout(x, {share})\n", RULES)
    assert ("tf.compat.v1.nn.dropout" in text) == keeps
    assert [f.line for f in result.findings if f.fix] == [3]


def test_one_minus_the_share_to_keep_stays_a_rate_in_a_partly_upgraded_file():
    code = "tf.compat.v1.Session()\ntf.nn.dropout(x, 1 - (keep_prob))"
    assert in_tf1(code)[0] == code


def test_each_rename_is_a_finding_of_its_rule():
    code = "slim = tf.contrib.slim\ntf.log(tf.reduce_sum(x, keep_dims=True))\n"
    code += "from tensorflow.contrib import eager"
    assert [(f.line, f.rule, f.status, f.message) for f in in_tf1(code)[1].findings] == [
        (3, "slim", "converted", "tf.contrib.slim is now tf_slim."),
        (4, "tf-names", "converted", "tf.log is now tf.math.log."),
        (4, "tf-names", "converted", "tf.reduce_sum now takes this argument as keepdims=."),
        (5, "contrib", "converted", "tf.contrib.eager is no longer needed."),
    ]


@pytest.mark.parametrize(
    "code",
    [
        "LIMIT = tf.added_next_year.LIMIT",
        "from tensorflow.nn import added_next_year\nadded_next_year(x.numpy())",
        "tf.compat.v1.added_next_year(tf.compat.v2.added_next_year)",
        "import tf_slim as slim\nslim.added_next_year(slim.__version__, tf._major_api_version)",
        "from tensorflow.python.ops import array_ops\narray_ops.added_next_year(x)",
    ],
)
def test_a_name_that_may_be_newer_than_the_tables_is_left_alone(code):
    text, result = rewrite(f"{IMPORT}{code}\n", RULES)
    assert (text, result.findings) == (f"{IMPORT}{code}\n", [])


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("tf.contrib.seq2seq.prepare_attention()", "AttentionWrapper"),
        ("tf.contrib.image.single_image_random_dot_stereograms()", "compiled op"),
        ("from tensorflow.contrib import quantize as q\nq.create_eval_graph()", "family's folder"),
        ("tf.contrib.opt.ModelAverageOptimizer()", "Copy its module"),
        ("tf.contrib.distributions.WishartFull()", "tensorflow-probability"),
        ("getattr(tf.contrib.data, name)", "tf.contrib.data.MEMBER"),
        ("tf.contrib.learn.SVM()", "binary_svm_head"),
        (
            "from tensorflow.tools.graph_transforms import TransformGraph as t\nt()",
            "optimize_for_inference",
        ),
        ("from tensorflow.models.rnn.ptb import reader\nreader.read()", "tutorial"),
        (
            "from tensorflow.python.eager import context\ncontext.add_function(f)",
            "private",
        ),
        ("from tensorflow.python.eager import context\ntf.log(context.in_some_mode())", "private"),
    ],
)
def test_a_name_that_is_gone_gets_its_own_advice(code, advice):
    findings = rewrite(f"{IMPORT}{code}\n", RULES)[1].findings
    assert [advice in f.fix for f in findings if f.status is Status.LEFT] == [True]


@pytest.mark.parametrize(
    "code",
    [
        "x = tf.image.decode_png(p)",
        "x = tf.image.decode_png(p)\nif a:\n    x = tf.cast(x, tf.float32)",
        "x = tf.cast(p, tf.float32)\nx = tf.cast(x, tf.uint8)",
    ],
)
def test_standardization_of_what_may_be_integers_keeps_the_old_result(code):
    text, _ = in_tf1(f"{code}\ntf.image.per_image_standardization(x)")
    assert text.endswith("\ntf1_image.per_image_standardization(x)")


@pytest.mark.parametrize(
    ("code", "successor"),
    [
        ("from tensorflow.contrib.eager.python import tfe\ntfe.Network()", "contrib_eager_network"),
        ("from tensorflow.contrib.summary import summary as s\ns.scalar()", "contrib_summary"),
        ("from tensorflow.contrib import opt\ngetattr(opt, name)", "getattr(contrib_opt, name)"),
        ("tf.contrib.lite.TFLiteConverter", "tf.compat.v1.lite.TFLiteConverter"),
        ("from tensorflow.contrib import nccl\nnccl.all_sum(x)", "import nccl_ops as nccl"),
    ],
)
def test_a_family_is_found_by_each_of_its_paths(code, successor):
    text, result = in_tf1(code)
    assert successor in text
    assert {finding.status for finding in result.findings} == {Status.CONVERTED}


def test_a_missing_name_does_not_stop_the_import_and_is_reported_by_every_run():
    code = """
        import tensorflow as tf
        from tensorflow.contrib import rpc

        class Cell(tf.contrib.rnn.LostCell):
            def tags(self):
                return rpc.try_rpc(tf.contrib.cloud.BigQueryReader())
    """
    text, result = rewrite(code, RULES)
    assert 'rpc = removed.name("tf.contrib.rpc")' in text
    assert 'class Cell(removed.name("tf.contrib.rnn.LostCell")):' in text
    assert "return rpc.try_rpc(tf.contrib.cloud.BigQueryReader())" in text
    assert [(f.line, f.status, bool(f.fix)) for f in result.findings] == [
        (2, Status.CONVERTED, False),
        *((line, Status.LEFT, True) for line in (4, 6, 6)),
    ]
    assert len(rewrite(text, RULES)[1].findings) == 3


def test_an_estimator_program_keeps_its_modes_and_leaves_nothing():
    text, result = in_tf1("def f(): tf.estimator.Estimator(tf.estimator.ModeKeys.TRAIN)")
    assert text == "def f(): tf.compat.v1.estimator.Estimator(tf.estimator.ModeKeys.TRAIN)"
    assert not any(finding.fix for finding in result.findings)


@pytest.mark.parametrize(
    "code",
    [
        "tf.enable_eager_execution()\ntf.data.Dataset.range(9).shuffle(9, seed=1).repeat()",
        "tf.enable_eager_execution()\ntf.contrib.data.shuffle_and_repeat(9, seed=1)",
        "if tf.__version__.split('.')[0] != '1':\n    raise SystemExit",
    ],
)
def test_reports_what_behaves_differently(code):
    findings = in_tf1(code)[1].findings
    assert [(f.rule, f.status) for f in findings if f.status != "converted"] == [
        ("changed-results", Status.CHANGED)
    ]


@pytest.mark.parametrize("version", ["tf.__version__", "tf.VERSION", "tf.version.VERSION"])
def test_a_test_for_version_1_passes_whatever_the_comments_say(version):
    text, _ = in_tf1(f"assert '1' == {version}[0]  # Some day: tf.compat.v1.")
    assert text == "# Some day: tf.compat.v1."


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("if tf.__version__.split('.')[0] != '1':\n    raise OSError\nrun()", "run()"),
        ("old = tf.__version__.startswith('1.')", "old = True"),
        ("f(tf.__version__[0] == '2' or x)", "f(False or x)"),
        (
            "if tf.__version__[0] != '1' or x:\n    raise OSError",
            "if False or x:\n    raise OSError",
        ),
    ],
)
def test_a_test_of_the_version_goes_or_keeps_its_result(before, after):
    assert in_tf1(before)[0] == after


def test_each_family_can_be_left_out():
    code = f"{IMPORT}slim = tf.contrib.slim\ntf.contrib.rnn.GRUCell(tf.log(x))\n"
    assert rewrite(code, ["tf-names"])[0] == code.replace("tf.log", "tf.math.log")
    assert rewrite(code, ["slim"])[0] == code.replace(
        "slim = tf.contrib.slim", "import tf_slim as slim"
    )
    assert rewrite(code, ["contrib"])[0] == code.replace("contrib.rnn", "compat.v1.nn.rnn_cell")


def test_needs_graph():
    graph = "tf.Session tf.train.Saver tf.summary.scalar slim.conv2d tf.contrib.rnn.GRUCell"
    plain = "tf.decode_raw tf.train.Example tf.app.run slim.dataset.Dataset tf.contrib.data.unbatch"
    assert all(map(needs_graph, graph.split()))
    assert not any(map(needs_graph, [*plain.split(), "tf", "tf.py_func", "numpy.zeros"]))


@pytest.mark.parametrize("seed", range(6))
def test_any_mix_of_names_and_spellings_is_settled_by_one_run(seed):
    rng = random.Random(seed)
    names = [f"tensorflow.{name}" for name in catalog.table("public")["fates"]]
    for table in ("contrib", "private"):
        for module, facts in catalog.table(table).items():
            names += [f"{module}.{name}" for name in facts["moved"]][:5]
    lines = [IMPORT]
    for index, name in enumerate(rng.sample(names, 150)):
        parts = name.split(".")
        cut = rng.randrange(1, len(parts) + 1)
        bound = rng.choice(
            [
                f"n{index} = {'.'.join(['tf', *parts[1:cut]])}",
                f"from {'.'.join(parts[: cut - 1])} import {parts[cut - 1]} as n{index}"
                if cut > 1
                else f"import tensorflow as n{index}",
            ]
        )
        use = ".".join([f"n{index}", *parts[cut:]])
        call = rng.choice(["", "()", "(a)", "(a, b, c)", "(a, b, c, d, e)", "(*a)", "(a, name=b)"])
        lines.append(f"{bound}\nprint({use}{call})\n")
    text, _ = rewrite("".join(lines), RULES)
    assert [line for line in text.splitlines() if "tensorflow.contrib" in line] == []

import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree

RULES = ["tf-names", "slim", "contrib", "tf1-behavior", "legacy-keras", "slim-repairs"]
RULES += ["dataset-methods", "dimension-values"]
IMPORT = "import tensorflow as tf\n"
SWITCH = "tf.compat.v1.disable_v2_behavior()"
LIBRARY = f"{IMPORT}def build():\n    return tf.placeholder(tf.float32)\n"
RUN = "if __name__ == '__main__':\n    model.build()\n"


def switched(files):
    texts, _ = rewrite_tree(files, RULES)
    return sorted(path for path, text in texts.items() if "disable_v2_behavior" in text)


def test_the_script_switches_for_its_library():
    texts, _ = rewrite_tree({"model.py": LIBRARY, "train.py": f"import model\n{RUN}"}, RULES)
    assert texts["train.py"] == f"import model\n{IMPORT}\n{SWITCH}\n{RUN}"
    assert SWITCH not in texts["model.py"]


@pytest.mark.parametrize(
    "work", ["x = build()", "def f(x=tf.zeros([])): pass", "class A: x = tf.ones([])"]
)
def test_the_switch_precedes_an_import_that_builds(work):
    files = {"model.py": f"{LIBRARY}{work}\n", "middle.py": "import model\n"}
    texts, _ = rewrite_tree(files | {"train.py": f"import os\nimport middle\n{RUN}"}, RULES)
    assert texts["train.py"].startswith(f"import os\n{IMPORT}{SWITCH}\nimport middle\n")


def test_a_library_without_a_script_switches_for_itself():
    test = f"{IMPORT}import model\nif __name__ == '__main__':\n    tf.test.main()\n"
    assert switched({"model.py": LIBRARY}) == ["model.py"]
    assert switched({"model.py": LIBRARY, "model_test.py": test}) == ["model.py", "model_test.py"]


def test_a_module_that_nothing_imports_prepares_for_what_it_loads():
    model = f"{IMPORT}def build():\n    return tf.contrib.slim.batch_norm(x)\n"
    files = {"model.py": model, "train.py": f"import model\n{RUN}", "api.py": "import model\n"}
    texts, _ = rewrite_tree(files, RULES)
    assert "slim_repairs" in texts["api.py"]
    assert SWITCH in texts["api.py"]


def test_settings_stay_ahead_of_tensorflow():
    code = f"import os\nos.environ['GPU'] = pick()\n{IMPORT}import sys\nx = tf.Session()\n"
    assert f"pick()\n{IMPORT}import sys\n\n{SWITCH}\n" in rewrite(code, RULES)[0]


def test_an_import_inside_a_function_is_followed_by_the_switch():
    text, _ = rewrite(f"def main():\n    {IMPORT}    tf.Session()\nmain()\n", RULES)
    assert f"    {IMPORT}\n    {SWITCH}\n    tf.compat.v1.Session()" in text


@pytest.mark.parametrize(
    "code",
    [
        "tf.decode_raw(x, tf.uint8)",
        "tf.enable_eager_execution()\ntf.train.AdamOptimizer()",
        "if not tf.executing_eagerly():\n    tf.enable_eager_execution()\ntf.train.AdamOptimizer()",
        "tfe = tf.contrib.eager\ntfe.enable_eager_execution()\ntfe.Variable(1)",
        "v = tf.Variable(1)\nwith tf.GradientTape():\n    tf.summary.scalar('v', v)",
        "tf.compat.v1.Session(config=c)\ntf.keras.Sequential().fit()",
        "with tf.Graph().as_default():\n    tf.compat.v1.placeholder(t)\nx.numpy()",
    ],
)
def test_no_switch(code):
    assert switched({"main.py": f"{IMPORT}{code}\n"}) == []


@pytest.mark.parametrize(
    "code",
    [
        "import tensorflow.compat.v1 as tf\ntf.placeholder(t)",
        f"{IMPORT}tf.compat.v1.disable_eager_execution()\ntf.placeholder(t)",
        f"{IMPORT}if eager:\n    tf.enable_eager_execution()\ntf.Session()",
        f"{IMPORT}tf.data.Dataset.range(1).make_one_shot_iterator()",
        "import tensorflow as tf; import os; tf.layers.dense(x, 1)",
        "from tensorflow import *\nSession()",
    ],
)
def test_switch(code):
    assert switched({"main.py": f"{code}\n"}) == ["main.py"]


def test_a_library_shared_with_an_eager_script_leaves_that_eager():
    eager = f"{IMPORT}import model\ntf.enable_eager_execution()\n"
    assert switched({"model.py": LIBRARY, "a.py": f"import model\n{RUN}", "b.py": eager}) == [
        "a.py"
    ]


def test_keras_is_selected_before_anything_loads_tensorflow():
    model = f"{IMPORT}def build():\n    return tf.contrib.rnn.GRUCell(1)\n"
    texts, _ = rewrite_tree(
        {"model.py": model, "train.py": f"import sys\nimport model\n{RUN}"}, RULES
    )
    setting = "os.environ['TF_USE_LEGACY_KERAS'] = '1'"
    assert texts["train.py"].startswith(f"import sys\nimport os\n{setting}\nimport model\n")


def test_tf2_keras_code_keeps_keras_3():
    code = f"{IMPORT}tf.keras.layers.LSTM(1)(x).numpy()\n"
    assert rewrite(code, RULES)[0] == code


def test_predict_classes_comes_from_the_shim():
    text, _ = rewrite(f"{IMPORT}tf.keras.Sequential().predict_classes(x)\n", ["keras-models"])
    assert text.endswith("tf1_models.predict_classes(tf.keras.Sequential(), x)\n")


def test_a_method_that_is_passed_on_keeps_its_object():
    text, _ = rewrite(f"{IMPORT}run(tf.keras.Sequential().predict_classes)\n", ["keras-models"])
    assert "run(functools.partial(tf1_models.predict_classes, tf.keras.Sequential()))" in text


def test_the_keras_package_is_reported_in_a_graph_program():
    _, result = rewrite(f"import keras\n{IMPORT}tf.Session()\n", [*RULES, "no-successor"])
    assert [(f.line, "Keras 3" in f.message) for f in result.findings if f.fix] == [(1, True)]


def test_a_subclass_inherits_the_lost_method_though_another_class_has_its_own():
    code = "class Own(tf.keras.Model):\n    def predict_classes(self): pass\n"
    code += "class Heir(Own): pass\nclass Plain(tf.keras.Sequential): pass\n"
    code += "Heir().predict_classes(), Plain().predict_classes()\n"
    text, _ = rewrite(IMPORT + code, ["keras-models"])
    assert text.endswith("Heir().predict_classes(), tf1_models.predict_classes(Plain())\n")


def test_a_model_with_its_own_predict_classes_keeps_it():
    code = f"{IMPORT}class Net(tf.keras.Model):\n    def predict_classes(self): pass\n"
    code += "Net().predict_classes()\n"
    assert rewrite(code, ["keras-models"])[0] == code


def test_only_the_librarys_members_change_where_the_program_has_its_own():
    own = "class Net:\n    def predict_classes(self): pass\n    def compile(self, metrics): pass\n"
    own += "Net().predict_classes()\nNet().compile(metrics=['accuracy'])\n"
    code = "model = tf.keras.Sequential()\nmodel.compile(metrics={'accuracy': ['accuracy']})\n"
    text, _ = rewrite(f"{IMPORT}tf.log(x)\n{own}{code}model.predict_classes(x)\n", ["keras-models"])
    assert own in text
    assert text.endswith("{'accuracy': ['acc']})\ntf1_models.predict_classes(model, x)\n")


def test_first_lines_are_findings_and_spare_the_rest_of_a_shared_line():
    code = (
        "import os; import tensorflow as tf; seed(7)\ntf.layers.dense(tf.contrib.slim.flatten(x))"
    )
    text, result = rewrite(code, ["tf1-behavior", "legacy-keras", "slim-repairs"])
    assert text.splitlines()[:-1] == [
        "import os",
        'os.environ["TF_USE_LEGACY_KERAS"] = "1"',
        "import tensorflow as tf",
        "from tfmigrate_compat import slim_repairs  # noqa: F401",
        "",
        SWITCH,
        "seed(7)",
    ]
    assert [(f.line, f.rule, f.status) for f in result.findings] == [
        (1, rule, "converted") for rule in ("legacy-keras", "slim-repairs", "tf1-behavior")
    ]


def test_keras_is_selected_ahead_of_the_other_lines_before_an_import_that_builds():
    model = f"{IMPORT}tf.layers.dense(tf.contrib.slim.flatten(x))\n"
    texts, _ = rewrite_tree({"model.py": model, "train.py": f"import model\n{RUN}"}, RULES)
    assert texts["train.py"].startswith("import os\nos.environ['TF_USE_LEGACY_KERAS'] = '1'\nfrom")


@pytest.mark.parametrize(
    ("line", "loads"), [("__import__ (name)", True), ("# __import__(n)", False)]
)
def test_only_a_real_call_imports_by_name(line, loads):
    other = f"{IMPORT}{line}\ntf.log(x)\n"
    files = {"model.py": LIBRARY, "a.py": f"import model\n{RUN}", "b.py": other}
    assert ("b.py" in switched(files)) == loads


def test_a_script_that_imports_by_name_prepares_for_every_library():
    model = f"{IMPORT}def build():\n    return tf.contrib.slim.batch_norm(x)\n"
    dynamic = f"import importlib\n{IMPORT}tf.Session().run(importlib.import_module(name).build())\n"
    texts, _ = rewrite_tree(
        {"model.py": model, "a.py": f"import model\n{RUN}", "b.py": dynamic}, RULES
    )
    assert sorted(path for path, text in texts.items() if "slim_repairs" in text) == [
        "a.py",
        "b.py",
    ]


def test_dimension_values_change_only_without_the_switch():
    code = "shape = x.get_shape()\nsizes = [d.value for d in shape], shape[0].value, row[0].value\n"
    assert code in rewrite(f"{IMPORT}tf.Session()\n{code}", RULES)[0]
    value = "tf.compat.dimension_value"
    assert (
        f"[{value}(d) for d in shape], {value}(shape[0]), row[0].value"
        in rewrite(IMPORT + code, RULES)[0]
    )


@pytest.mark.parametrize(
    "start",
    [
        f"import os\ntry:\n    {IMPORT}except ImportError:\n    raise\n",
        f"import os\nif os.name:\n    {IMPORT}",
        f"try:\n    {IMPORT}    x = tf.contrib.rnn.LayerNormBasicLSTMCell(1)\nfinally:\n    pass\n",
        f"import os\nfrom tensorflow.contrib.rnn import NASCell\n{IMPORT}",
        f"from tfmigrate_compat import queues\n{IMPORT}",
    ],
)
def test_no_added_import_precedes_the_choice_of_keras(start):
    code = f"{start}tf.contrib.rnn.LayerNormBasicLSTMCell(tf.layers.dense(x, 1))\n"
    text, _ = rewrite(code, [*RULES, "no-successor"])
    assert text.count("TF_USE_LEGACY_KERAS") == 1
    assert text.index("import os") < text.index("TF_USE_LEGACY_KERAS")
    assert text.index("TF_USE_LEGACY_KERAS") < text.index("tfmigrate_compat")


@pytest.mark.parametrize(
    ("call", "is_restored"),
    [
        ("tf.nn.conv2d_transpose(x, w, shape, strides)", True),
        ("tf.layers.batch_normalization(x, epsilon=1e-5)", True),
        ("tf.contrib.slim.arg_scope([tf.contrib.slim.batch_norm], **{'epsilon': 0.00001})", True),
        ("tf.layers.batch_normalization(x, epsilon=config.epsilon)", True),
        ("tf.layers.batch_normalization(x, -1, 0.9, tiny)  # epsilon=0.1", True),
        ("tf.layers.batch_normalization(x, **settings)", True),
        ("tf.contrib.slim.conv2d(x, normalizer_fn=tf.contrib.slim.batch_norm)", True),
        ("tf.layers.batch_normalization(x, epsilon=1e-3)", False),
        ("tf.layers.batch_normalization(x, epsilon=0.1)  # epsilon=1e-8", False),
        ("tf.layers.batch_normalization(x, epsilon=SET_BY_ANY_FILE)", True),
        ("tf.layers.BatchNormalization().epsilon = 1e-8", True),
        ("from tensorflow.python.layers.normalization import BatchNorm as B; B(1, 1, 0.0)", True),
        ("tf.layers.batch_normalization(tf.layers.conv2d_transpose(x, 1, 1))", False),
        ("tf.train.AdamOptimizer(epsilon=1e-8)", False),
    ],
)
def test_changed_operations_are_restored_where_they_matter(call, is_restored):
    files = {"model.py": f"{LIBRARY}    {call}\n", "train.py": f"import model\n{RUN}"}
    texts, _ = rewrite_tree(files, [*RULES, "tf1-ops"])
    assert ("import tf1_ops" in texts["train.py"]) == is_restored
    assert "tf1_ops" not in texts["model.py"]


def test_names_of_the_first_lines_do_not_stand_in_for_them():
    code = """
        import os, own
        import tensorflow as tf
        own.disable_v2_behavior(os.environ.get("TF_USE_LEGACY_KERAS"))
        tf.layers.dense(tf.placeholder(tf.float32), 1)
    """
    texts, _ = rewrite_tree({"main.py": code, "own.py": "def disable_v2_behavior(_): ..."})
    assert 'os.environ["TF_USE_LEGACY_KERAS"] = "1"' in texts["main.py"]
    assert "tf.compat.v1.disable_v2_behavior()" in texts["main.py"]

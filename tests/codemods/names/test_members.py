from tests.codemods.rewriting import rewrite

RULES = ["tf-names", "dataset-methods", "dimension-values"]
IMPORT = "import tensorflow as tf\n"


def test_predict_classes_comes_from_the_shim():
    text, _ = rewrite(f"{IMPORT}tf.keras.Sequential().predict_classes(x)\n", ["keras-models"])
    assert text.endswith("tf1_models.predict_classes(tf.keras.Sequential(), x)\n")


def test_a_method_that_is_passed_on_keeps_its_object():
    text, _ = rewrite(f"{IMPORT}run(tf.keras.Sequential().predict_classes)\n", ["keras-models"])
    assert "run(functools.partial(tf1_models.predict_classes, tf.keras.Sequential()))" in text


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
    text, _ = rewrite(
        f"{IMPORT}tf.enable_eager_execution()\n{own}{code}model.predict_classes(x)\n",
        ["keras-models"],
    )
    assert own in text
    assert text.endswith("{'accuracy': ['acc']})\ntf1_models.predict_classes(model, x)\n")


def test_dimension_values_change_only_without_the_switch():
    code = "shape = x.get_shape()\nsizes = [d.value for d in shape], shape[0].value, row[0].value\n"
    assert code in rewrite(f"{IMPORT}tf.Session()\n{code}", RULES)[0]
    value = "tf.compat.dimension_value"
    code_of_eager = f"{IMPORT}tf.enable_eager_execution()\n{code}"
    assert (
        f"[{value}(d) for d in shape], {value}(shape[0]), row[0].value"
        in rewrite(code_of_eager, RULES)[0]
    )

"""Where Estimator code is prepared, what it is given of the shim, and what earlier runs left."""

import pytest

from tests.codemods.rewriting import rewrite_tree
from tfmigrate.codemods.analysis.apis import shim_manifest
from tfmigrate.codemods.findings import Status

TF = "import tensorflow as tf\n"
CALL = "from tfmigrate_compat.tf1 import restore_tf1_behavior\n\nrestore_tf1_behavior()\n"
SESSION = "tf.Session()\n"


def migrated(text):
    texts, result = rewrite_tree({"main.py": text})
    assert [finding for finding in result.findings if finding.status is Status.LEFT] == []
    assert rewrite_tree(texts)[0] == texts
    return texts["main.py"], result.requirements


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "tensorflow.python.estimator import gc",
            "tensorflow_estimator.python.estimator import gc",
        ),
        (
            "tensorflow_estimator import estimator as gc",
            "tensorflow_estimator import estimator as gc",
        ),
        ("tensorflow.estimator import export as gc", "tensorflow.estimator import export as gc"),
        ("tensorflow_hub import Module as gc", "tensorflow_hub import"),
    ],
)
def test_the_call_goes_ahead_of_an_import_from_estimator(old, new):
    text, requirements = migrated(f"{TF}from {old}\ngc.__name__\n{SESSION}")
    assert text.index("restore_tf1_behavior()") < text.index(f"from {new}")
    assert "tensorflow-estimator>=2.15" in requirements


def test_a_file_that_only_names_a_mode_is_prepared_if_its_program_has_an_estimator():
    files = {
        "modes.py": f"{TF}DEFAULT = tf.estimator.ModeKeys.TRAIN\n",
        "train.py": f"{TF}import modes\ntf.estimator.Estimator(f)\n{SESSION}",
    }
    assert rewrite_tree(files)[0]["modes.py"].startswith(f"{TF}{CALL}")
    del files["train.py"]
    assert rewrite_tree(files)[0]["modes.py"].endswith('DEFAULT = "train"\n')


def test_a_tf2_program_keeps_its_own_estimators():
    code = "tf.random.set_seed(1)\ntf.estimator.DNNClassifier([2], columns)\n"
    text, requirements = migrated(TF + code)
    assert text.endswith(f"import estimator_repairs  # noqa: F401\n{code}")
    assert "tensorflow-estimator>=2.15" in requirements


def test_what_an_earlier_release_left_is_brought_up_to_date():
    text, _ = migrated(
        f"{TF}from tensorflow.compat.v1 import estimator\n"
        f"from tfmigrate_compat import removed\n{CALL}"
        'learn = removed.name("tf.contrib.learn")\n'
        'class Model(removed.name("tf.compat.v1.estimator.Estimator")): pass\n'
        "learn.Experiment(Model(), estimator.RunConfig())\n"
    )
    assert text.index("restore_tf1_behavior()") < text.index("import estimator")
    assert "import contrib_learn as learn" in text
    assert "removed" not in text


def test_a_placeholder_stays_while_its_name_has_no_successor():
    text = 'from tfmigrate_compat import removed\nnet = removed.name("tf.contrib.tensor_forest")\n'
    assert rewrite_tree({"main.py": text}, ["placeholders"])[0] == {"main.py": text}


def test_a_tree_gets_only_the_modules_of_learn_that_it_names():
    def copied(name):
        files = shim_manifest.files_for({f"tfmigrate_compat.contrib_learn.{name}"})
        return {file for file in shim_manifest.with_imports(files) if "learn" in file}

    assert copied("ModeKeys.TRAIN") == {"contrib_learn/__init__.py"}
    assert copied("run_n") == {"contrib_learn/__init__.py", "contrib_learn/graph_actions.py"}
    assert "contrib_learn/canned.py" in copied("DNNClassifier") - copied("Estimator")

import re

import pytest

from tests.codemods.rewriting import rewrite_tree
from tfmigrate.codemods.findings import Status

RULE = "keras-package"
PIN = {"requirements.txt": "Keras==2.2.4\n"}
PLAIN = "from keras.layers import LSTM\nLSTM(3)\n"


def moved(code, **others):
    files = {"main.py": code, **PIN, **{f"{name}.py": text for name, text in others.items()}}
    return rewrite_tree(files, [RULE])[0]["main.py"]


def left(result):
    return [f"{f.message} {f.fix}" for f in result.findings if f.status is Status.LEFT]


def version(code, **files):
    """What the start-up call says of Keras; None if the file stays as it is."""
    text = rewrite_tree({"main.py": code, **files})[0]["main.py"]
    return (
        None
        if text == code
        else re.search(r"restore_tf1_behavior\((?:keras=.(.*).)?\)", text)[1] or ""
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("import keras\nkeras.layers.Dense", "import tf_keras as keras\nkeras.layers.Dense"),
        ("import keras\nkeras.layers.core.Dense", "import tf_keras as keras\nkeras.layers.Dense"),
        (
            "import keras.engine\nkeras.engine.topology.Layer",
            "import tf_keras as keras\nkeras.layers.Layer",
        ),
        ("import keras\nimport keras.backend", "import tf_keras as keras"),
        (
            "import keras.backend as K\nK.tensorflow_backend.set_session(s)",
            "import tf_keras.backend as K\nK.set_session(s)",
        ),
        ("import keras.backend.tensorflow_backend as B", "import tf_keras.backend as B"),
        (
            "from keras.engine import Layer, Model",
            "from tf_keras.layers import Layer\nfrom tf_keras.models import Model",
        ),
        (
            "from keras.engine import topology\ntopology.Layer",
            "from tf_keras import models as topology\ntopology.Layer",
        ),
        ("from keras import objectives", "from tf_keras import losses as objectives"),
        ("from keras.layers import merge", "from tf_keras.layers import merge"),
        ("from keras.layers.merge import _Merge", "from tf_keras.layers import _Merge"),
        (
            "from keras.legacy import interfaces",
            "from tfmigrate_compat import keras_interfaces as interfaces",
        ),
        (
            "from keras_preprocessing.text import Tokenizer",
            "from tf_keras.preprocessing.text import Tokenizer",
        ),
        (
            "from keras_applications.vgg16 import VGG16",
            "from tf_keras.applications.vgg16 import VGG16",
        ),
        (
            "from keras.optimizers import *\ntf.log",
            "from tf_keras.optimizers import *\nimport tensorflow.compat.v1 as tf\ntf.log",
        ),
        ("from keras.layers import *\nK.sum", "from tf_keras.layers import *\nK.sum"),
        (
            "from keras.layers.core import *\nDense, LSTM",
            "from tf_keras.layers import Dense\nDense, LSTM",
        ),
        (
            "import keras\nkeras.backend.floatx = f",
            "import tf_keras as keras\nkeras.backend.floatx = f",
        ),
    ],
)
def test_names_go_to_the_public_modules_of_tf_keras(old, new):
    assert moved(f"{old}\n") == f"{new}\n"


def test_a_wrapper_that_is_reached_through_the_package_gets_an_import():
    text = moved("import keras\nkeras.wrappers.scikit_learn.KerasRegressor(f)\n")
    assert text.endswith("import keras_scikit_learn\nkeras_scikit_learn.KerasRegressor(f)\n")


def test_a_name_that_comes_through_another_file_is_followed():
    text = moved("from base import *\nkeras.layers.core.Dense(1)\n", base="import keras\n")
    assert text == "from base import *\nkeras.layers.Dense(1)\n"


def test_a_star_that_other_files_take_over_stays_one():
    text = moved("from keras.layers.core import *\n", user="from main import *\nDense\n")
    assert text == "from tf_keras.layers import *\n"


def test_a_module_of_that_name_in_the_tree_is_left_alone():
    assert (
        moved("import keras\nkeras.layers\n", keras="layers = 1\n")
        == "import keras\nkeras.layers\n"
    )


def test_a_lost_name_is_reported_and_its_module_still_imports():
    code = (
        "import keras\nfrom keras.engine.training_arrays import fit_loop\nkeras.utils.h5dict(f)\n"
    )
    texts, result = rewrite_tree({"main.py": code, **PIN}, [RULE])
    assert "fit_loop = removed.name(" in texts["main.py"]
    assert [message.split("`")[1] for message in sorted(left(result))] == [
        "keras.engine.training_arrays.fit_loop",
        "keras.utils.h5dict",
    ]


def test_an_import_with_a_fallback_still_fails_over():
    code = "try:\n    from keras import initializations\nexcept ImportError:\n    pass\n"
    texts, result = rewrite_tree({"main.py": code, **PIN}, [RULE])
    assert (texts["main.py"], left(result)) == (code.replace("keras", "tf_keras"), [])


@pytest.mark.parametrize(
    ("pins", "expected"),
    [
        ("keras==2.1.2", "2.1.2"),
        ("Keras<2.3", "2.2.5"),
        ("keras==2.3.1", "2.3.1"),
        ("keras>=2.0.8", "2.2.4"),
        ("tensorflow==1.12.0", "2.2.4"),
        ("keras==2.3.1\ntensorflow==2.1.0", "2.3.1"),
        ("keras==2.9.0", None),
        ("keras>=3", None),
    ],
)
def test_a_pin_gives_the_version(pins, expected):
    assert version(PLAIN, **{"requirements.txt": f"{pins}\n"}) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from keras.layers.core import Dense", "2.2.4"),
        ("import keras\nkeras.optimizers.SGD(lr=1)", "2.2.4"),
        ("import keras\nkeras.backend.mean(x)", "2.2.4"),
        ("model.fit(x, nb_epoch=1)", "2.2.4"),
        ("model.fit_generator(x)", "2.2.4"),
        ("print(run.history['acc'])", "2.2.4"),
        ("print 1", "2.2.4"),
        ("from keras.layers import merge\nmerge([a, b], mode='sum', output=1)", "2.1.6"),
        ("from keras.layers.core import Dense\nlogs.get('accuracy')", "2.3.1"),
        (
            "import keras.engine\nkeras.optimizers.SGD(learning_rate=1)",
            "2.3.1",
        ),
        ("model.fit_generator(x).history['val_accuracy']", None),
        ("from keras.layers import Rescaling\nmodel.fit_generator(x)", None),
        ("from keras import ops", None),
        ("import keras_hub\nimport keras\nkeras.backend.mean(x)", None),
    ],
)
def test_without_a_pin_the_code_shows_the_version(code, expected):
    assert version(f"{PLAIN}{code}\n") == expected


def test_code_that_suits_both_kerases_is_asked_about():
    texts, result = rewrite_tree({"main.py": PLAIN})
    assert texts["main.py"] == PLAIN
    assert ["--from tf1" in message for message in left(result)] == [True]


@pytest.mark.parametrize(
    "code", ["from keras.datasets import mnist\n", f"{PLAIN}from keras import ops\n"]
)
def test_code_that_runs_on_keras_3_as_it_did_gets_no_finding(code):
    texts, result = rewrite_tree({"main.py": code})
    assert (texts["main.py"], list(result.findings)) == (code, [])


def test_keras_2_on_tf2_is_reported():
    pins = {"requirements.txt": "keras==2.3.1\ntensorflow==2.1.0\n"}
    code = f"import tensorflow as tf\n{PLAIN}\ntf.reduce_sum(x)\n"
    (message,) = left(rewrite_tree({"main.py": code, **pins})[1])
    assert "`keras==2.3.1`" in message


def test_a_tf_keras_program_that_borrows_helpers_keeps_its_own_behaviour():
    code = "import tensorflow as tf\nimport keras.backend as K\ntf.keras.layers.Lambda(K.abs)\n"
    assert version(code, **PIN) == ""


@pytest.mark.parametrize(
    ("code", "word"),
    [
        ("import tensorflow as tf\ntf.keras.layers.Dense(1)", "`tf.keras` too"),
        ("from keras_contrib.layers import CRF", "`keras_contrib` imports"),
    ],
)
def test_a_second_keras_in_the_program_is_reported(code, word):
    result = rewrite_tree({"main.py": f"{PLAIN}{code}\n", **PIN}, [RULE])[1]
    assert [word in message for message in left(result)] == [True]


def test_a_call_from_an_earlier_rewrite_gains_the_version():
    call = "from tfmigrate_compat.tf1 import restore_tf1_behavior\nrestore_tf1_behavior({})\n"
    code = "from keras.layers.core import Dense\n"
    text = rewrite_tree({"main.py": call.format("") + code})[0]["main.py"]
    assert text == call.format('keras="2.2.4"') + "from tf_keras.layers import Dense\n"

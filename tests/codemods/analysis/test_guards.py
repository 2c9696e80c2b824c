import pytest

from tfmigrate.codemods.analysis.guards import is_for_one_python, is_guarded

from .probing import probed_alone


def holds(question, text):
    _, place = probed_alone(text)
    return question(place.module, place.node)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("if hasattr(tf, 'contrib'):\n  probe(tf.contrib.gan)", True),
        ("if not hasattr(tf, 'contrib'):\n  pass\nelse:\n  probe(tf.contrib.gan)", True),
        ("hasattr(tf, 'contrib') and probe(tf.contrib.gan)", True),
        ("x = 1 if hasattr(tf, 'stack') else probe(tf.pack)", True),
        ("if tf.__version__ < '1.0':\n  probe(tf.pack)", True),
        ("if int(tf.VERSION.split('.')[0]) == 0:\n  probe(tf.pack)", True),
        ("if hasattr(options, 'gan'):\n  probe(tf.contrib.gan)", False),
        ("if hasattr(tf, 'contrib'):\n  pass\nelse:\n  probe(tf.contrib.gan)", False),
        ("if hasattr(tf, 'contrib') or debug:\n  probe(tf.contrib.gan)", False),
        ("if tf.__version__.startswith('1.'):\n  probe(tf.contrib.gan)", False),
        ("try:\n  f = probe(tf.contrib.gan)\nexcept AttributeError:\n  f = None", True),
        ("try:\n  f = probe(tf.contrib.gan)\nexcept AttributeError:\n  raise", False),
        ("try:\n  f = probe(tf.contrib.gan)\nexcept Exception:\n  f = None", False),
    ],
)
def test_a_guard_tests_that_name_or_the_version(text, expected):
    assert holds(is_guarded, text) == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("sys.version_info[0] < 3", True),
        ("sys.version_info >= (3, 0)", True),
        ("sys.version.startswith('2')", True),
        ("six.PY2 and debug", True),
        ("is_old", True),
        ("str is bytes", True),
        ("hasattr(__builtins__, 'xrange')", True),
        ("model_version < 2", False),
        ("hasattr(model, 'size')", False),
        ("sys.version_info >= (2, 6)", False),
        ("six.PY2 or debug", False),
    ],
)
def test_only_the_interpreters_version_chooses_a_python(test, expected):
    names = "import six\nmodel_version = 1\nis_old = sys.version_info.major == 2\n"
    assert holds(is_for_one_python, f"{names}if {test}:\n  probe(xrange)") == expected

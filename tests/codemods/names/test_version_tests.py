import re
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from tests.codemods.rewriting import rewrite
from tfmigrate.codemods.findings import Status

START = "import re, sys\nimport tensorflow as tf\ntf.Session()\n"


def rewritten(code):
    text, result = rewrite(f"{START}{code}\n")
    statuses = [f.status for f in result.findings if f.rule == "changed-results"]
    return text.partition("Session()\n")[2].strip(), statuses


@pytest.mark.parametrize(
    "code",
    [
        "ok = tf.__version__ < '2'",
        "ok = not tf.__version__.startswith('2')",
        "ok = tf.__version__.startswith(('1.14', '1.15'))",
        "ok = tf.__version__.split('.')[0] in ('0', '1')",
        "ok = float(tf.__version__[:3]) < 2",
        "ok = re.match('1[.]', tf.__version__)",
        "ok = tuple(int(part) for part in tf.__version__.split('.')) < (2, 0)",
        "version = tf.__version__\nmajor = int(version[0])\nok = major == 1",
        "class Config: pass\nConfig.version = tf.__version__\nok = Config.version < '2'",
        "major, minor, _ = tf.__version__.split('.')\nok = major == '1'",
        "def major(): return int(tf.__version__.split('.')[0])\nok = major() == 1",
        "tf.compat.v1.Graph()\nok = re.match('1', tf.__version__)\nassert ok",
        "tf.compat.v1.Graph()\nif tf.__version__[0] != '1': sys.exit(1)\nok = True",
    ],
)
def test_a_test_of_the_version_keeps_its_result(code):
    text, statuses = rewritten(code)
    today = SimpleNamespace(__version__="2.22.0", compat=MagicMock())
    exec(text, variables := {"tf": today, "re": re, "sys": sys})
    assert variables["ok"] and statuses == [Status.CHANGED]


@pytest.mark.parametrize(
    "code",
    [
        "print('version', tf.__version__)",
        "if tf.__version__ < '1.4.0': raise ImportError",
        "log = {'version': tf.__version__}\nok = log['step'] == 1",
        "log.version = tf.__version__\nok = log.step == 1 or version == 1",
        "ok = tf.__version__ >= '1.4'",
        "ok = int(tf.__version__.split('.')[1]) >= 4",
        "if tf.__version__ >= '2': tf.compat.v1.Graph()",
        "ok = hasattr(tf, 'function'), hasattr(tf, 'concat_v2'), hasattr(x, 'Session')",
        "if hasattr(tf, 'contrib'): tf.contrib.tensor_forest.grow()",
    ],
)
def test_other_uses_of_the_version_stay(code):
    assert rewritten(code) == (code, [])


def test_a_demand_for_another_release_is_left():
    code = "assert tf.__version__ == '1.4.0'"
    assert rewritten(code) == (code, [Status.LEFT])


@pytest.mark.parametrize(
    "code",
    [
        "if hasattr(tf, 'placeholder'): tf.placeholder(x)",
        "if hasattr(tf.train, 'Saver'): tf.train.Saver()",
        "if hasattr(tf, 'contrib'): tf.contrib.layers.flatten(x)",
    ],
)
def test_a_moved_name_is_still_found(code):
    text, statuses = rewritten(code)
    assert text.startswith("if True: ") and statuses == [Status.CHANGED]

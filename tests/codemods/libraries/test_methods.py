import pytest

from tests.codemods.rewriting import rewrite_tree
from tfmigrate.codemods.findings import Status

LIBRARY = """\
class Settings:
    def tostring(self): ...
    def as_matrix(self): ...
    def getsize(self, unit): ...
def tostring(): ...
def make(): return Settings()
default = Settings()
"""
START = "import numpy as np, pandas, PIL\nimport library\nfrom library import *\n"


def rewritten(code, library=LIBRARY):
    files = {"main.py": f"{START}{code}\n", "library.py": library}
    texts, result = rewrite_tree(files, ["libraries", "numpy"])
    return texts["main.py"].removeprefix(START).strip(), [f.status for f in result.findings]


@pytest.mark.parametrize(
    "code",
    [
        "Settings().tostring(), make().as_matrix(), library.default.getsize('kB')",
        "library.tostring()",
        "class Mine(Settings):\n    def name(self): return self.tostring()",
        "class Mine(Settings):\n    def tostring(self): return super().tostring()",
        "def name(of): return of.tostring()\nname(Settings())",
        "for each in [Settings(), make()]: each.tostring()",
        "runs = [Settings() for _ in x]\n[each.tostring() for each in runs], runs[0].tostring()",
        "runs = []\nruns.append(Settings())\nfor i, each in enumerate(runs): each.tostring()",
        "best = None\nif x: best = Settings()\nbest.tostring()",
        "import xml.etree.ElementTree as ET\nET.tostring(root), ET.tostring(element=root)",
        "from scipy.spatial.transform import Rotation\nRotation.from_quat(q).as_matrix()",
        "from os import path\npath.getsize(p)",
    ],
)
def test_other_methods_of_the_name_are_left_in_peace(code):
    assert rewritten(code) == (code, [])


def test_a_function_of_the_tree_is_no_method():
    assert rewritten("library.tostring()", "def tostring(): ...\n") == ("library.tostring()", [])


def test_an_unknown_object_beside_rotations_is_taken_for_one():
    code = "from scipy.spatial import transform\ntransform.Slerp, turn.as_matrix()"
    assert rewritten(code, "") == (code, [])


@pytest.mark.parametrize(
    "receiver",
    [
        "np.zeros(2)",
        "x.astype(np.uint8)",
        "session.run(x)",
        "PIL.Image.open(p)",
        "import cv2\ncv2.Canny(x, 1, 2)",
        "import array\narray.array('B')",
    ],
)
def test_the_libraries_own_is_renamed(receiver):
    assert rewritten(f"{receiver}.tostring()") == (f"{receiver}.tobytes()", [Status.CONVERTED])


def test_an_object_of_another_library_is_reported():
    code = "import svgwrite\ndrawing = svgwrite.Drawing()\ndrawing.tostring()"
    assert rewritten(code, "") == (code, [Status.LEFT])


def test_an_unknown_object_is_reported_only_if_the_tree_has_such_a_method():
    assert rewritten("load().tostring()") == ("load().tostring()", [Status.LEFT])
    assert rewritten("load().tostring()", "") == ("load().tobytes()", [Status.CONVERTED])


def test_a_copy_of_an_own_object_keeps_its_method():
    code = "import copy\ncopy.deepcopy(Settings()).tostring()"
    assert rewritten(code) == (code, [Status.LEFT])


def test_tostring_takes_an_order():
    assert rewritten("np.eye(2).tostring(order='F')")[0] == "np.eye(2).tobytes(order='F')"


def test_iteritems_is_gone_from_dicts_and_pandas_alike():
    assert rewritten("def f(x): return x.iteritems()")[0] == "def f(x): return x.items()"


def test_an_empty_separator_means_binary_data():
    assert rewritten("np.fromstring(x, int, sep='')")[0] == "np.frombuffer(x, int).copy()"

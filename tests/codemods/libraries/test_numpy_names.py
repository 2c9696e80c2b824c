import pytest

from tests.codemods.rewriting import rewrite
from tfmigrate.codemods.findings import Status

NP = "import numpy as np\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("np.int(x.astype(np.float)), np.NaN, np.int32", "int(x.astype(float)), np.nan, np.int32"),
        ("np.fromstring(s, np.int)[0]", "np.frombuffer(s, int).copy()[0]"),
        ("np.array(x, dtype=np.bool, copy=False)", "np.asarray(x, dtype=bool)"),
        ("np.array((x), copy=False, dtype=t)", "np.asarray((x), dtype=t)"),
        ("np.array(x, copy = (False))", "np.asarray(x)"),
        ("np.array(x,  # why\n    copy=False)", "np.asarray(x,  # why\n    )"),
        ("np.fromstring(string=s)", "np.frombuffer(buffer=s).copy()"),
        *(
            (
                f"np.set_printoptions(threshold={nan})",
                "import sys\nnp.set_printoptions(threshold=sys.maxsize)",
            )
            for nan in ("np.nan", "np.NaN", "'nan'", "float('nan')")
        ),
        ("from numpy.lib.function_base import flip", "from numpy import flip"),
        ("np.math.ceil(x)", "import math\nmath.ceil(x)"),
        ("def f(int): return np.int", "import builtins\ndef f(int): return builtins.int"),
        ("from numpy import (pi, NaN)", "from numpy import (pi, nan as NaN)"),
        ("from numpy import *\nmat(x)", "from numpy import *\nnp.asmatrix(x)"),
        ("np.asscalar(x)", "from tfmigrate_compat import numpy1\nnumpy1.asscalar(x)"),
    ],
)
def test_conversions(before, after):
    assert rewrite(f"{NP}{before}\n", ["numpy"])[0] == f"{NP}{after}\n"


@pytest.mark.parametrize(
    "code",
    [
        "np.fromstring(s, sep=' ')",
        "np.core.multiarray._reconstruct",
        "np.array(x, copy=is_False), np.set_printoptions(threshold=conan)",
        "etree.tostring(root)",
        "def f(np): np.int",
        "'np.int'",
    ],
)
def test_near_misses(code):
    assert rewrite(f"{NP}{code}\n", ["numpy"])[1].changed == {}


def test_a_name_without_successor_is_reported():
    (finding,) = rewrite(f"{NP}np.npv(r, v)\n", ["numpy"])[1].findings
    assert (finding.line, finding.status, finding.fix) == (2, Status.LEFT, "Use numpy-financial.")


def test_a_copy_with_other_keywords_is_reported():
    (finding,) = rewrite(f"{NP}np.array(x, copy=False, ndmin=2)\n", ["numpy"])[1].findings
    assert (finding.status, finding.fix) == (Status.LEFT, "Write `copy=None`.")

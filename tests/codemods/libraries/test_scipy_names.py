import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree

SHIM = "from tfmigrate_compat import scipy_misc"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import scipy.misc\nscipy.misc.imread(p)", f"{SHIM}\nscipy_misc.imread(p)"),
        ("from scipy import misc\nmisc.imread(p)", f"{SHIM} as misc\nmisc.imread(p)"),
        ("import scipy.misc as m\nm.imread(p)", f"{SHIM} as m\nm.imread(p)"),
        ("from scipy import io, misc", f"from scipy import io\n{SHIM} as misc"),
        (
            "import scipy.misc\nscipy.misc.imread(scipy.io.x)",
            f"import scipy\n{SHIM}\nscipy_misc.imread(scipy.io.x)",
        ),
        (
            "from scipy.misc import (imread,  # reads\n    imsave as save)",
            "from tfmigrate_compat.scipy_misc import (imread,  # reads\n    imsave as save)",
        ),
        (
            "from scipy.misc import comb, imread",
            "from scipy.special import comb\nfrom tfmigrate_compat.scipy_misc import imread",
        ),
        ("from scipy.misc import *", "from tfmigrate_compat.scipy_misc import *"),
        (
            "from scipy import misc\nmisc.comb(4, 2)",
            "from scipy import special\nspecial.comb(4, 2)",
        ),
        ("import misc\nmisc.imread(p)", "import misc\nmisc.imread(p)"),
    ],
)
def test_conversions(before, after):
    assert rewrite(f"{before}\n", ["scipy"])[0] == f"{after}\n"


def test_names_that_arrive_by_a_star_import():
    files = {
        "utils.py": "import scipy.misc\n",
        "main.py": "from utils import *\nscipy.misc.imread\n",
    }
    texts, _ = rewrite_tree(files, ["scipy"])
    assert texts["utils.py"] == "import scipy\n"
    assert texts["main.py"] == f"from utils import *\n{SHIM}\nscipy_misc.imread\n"

import pytest

from tests.codemods.rewriting import rewrite_tree

CALL = "\nrestore_library_behavior()\n"
TF1 = "import tensorflow as tf\ntf.Session()\n"
TF2 = "import tensorflow as tf\ntf.summary.create_file_writer(p)\n"
SCRIPT = "import numpy as np\nnp.save(path, rows)\n"
HELPERS = "import numpy as np\ndef load():\n    return np.array(rows)\n"


def calling(files):
    texts, _ = rewrite_tree(files)
    return {path for path, text in texts.items() if CALL in text}


@pytest.mark.parametrize(
    "code",
    [
        SCRIPT,
        "import numpy as np\nROWS = np.array([[1], [2, 3]])\n",
        "import helpers\nROWS = helpers.load()\n",
        "from helpers import *\ndef main():\n    load()\nif __name__ == '__main__':\n    main()\n",
        "import numpy as np\nrow = np.r_[rows]\nprint(row)\n",
        SCRIPT + TF1,
        "import tensorflow as tf\n" + SCRIPT + "tf.train.Example()\n",
    ],
)
def test_code_that_runs_without_tensorflows_call_gets_one(code):
    assert calling({"a.py": code, "helpers.py": HELPERS, "model.py": TF1}) == {"a.py"}


@pytest.mark.parametrize(
    "code",
    [
        "import numpy as np\nMEAN = np.array([[1, -2], [3, 4]], dtype=np.float32)\n",
        "import os\nimport numpy as np\nnp.random.seed(1)\nHERE = os.getcwd()\n",
        "import os\ndef main():\n    os.listdir()\nmain()\n",
        "import numpy, setuptools\nsetuptools.setup(include_dirs=[numpy.get_include()])\n",
        "import helpers\n" + TF1 + "helpers.load()\n",
    ],
)
def test_constants_and_started_code_get_none(code):
    assert calling({"a.py": code, "helpers.py": HELPERS, "model.py": TF1}) == set()


def test_only_the_scripts_of_old_code_get_it():
    files = {"old/model.py": TF1, "new/model.py": TF2, "shared/rows.py": SCRIPT}
    files |= dict.fromkeys(["old/tools/a.py", "new/tools/a.py", "a.py"], SCRIPT)
    assert calling(files) == {"old/tools/a.py"}
    assert calling({"a.py": SCRIPT}) == set()


def test_a_script_that_is_new_beside_migrated_code_gets_none():
    migrated, _ = rewrite_tree({"model.py": TF1})
    assert calling({**migrated, "a.py": SCRIPT}) == set()


def test_the_call_comes_after_the_imports_that_precede_the_first_use():
    code = "import sys\nsys.path.append('..')\nimport numpy as np\nnp.save(p, r)\nimport os\n"
    texts, _ = rewrite_tree({"a.py": code, "model.py": TF1})
    assert texts["a.py"].index("as np") < texts["a.py"].index(CALL) < texts["a.py"].index("np.save")

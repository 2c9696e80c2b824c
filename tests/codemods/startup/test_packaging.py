import pytest

from tests.codemods.rewriting import rewrite_tree
from tests.migrator.trees import python, tfmigrate, write
from tfmigrate.codemods.syntax.tokens import one_line

NET = "import tensorflow as tf\ndef build():\n    return tf.placeholder(tf.float32)\n"
IMPORT = "from setuptools import find_packages, setup\n"
SHIM = 'find_packages(include=["tfmigrate_compat*"])'


def migrated(arguments, net=NET):
    texts, result = rewrite_tree({"setup.py": f"{IMPORT}setup({arguments})\n", "nets/a.py": net})
    statuses = [f.status for f in result.findings if f.rule == "shim-packaging"]
    return texts["setup.py"].removeprefix(f"{IMPORT}setup(").removesuffix(")\n"), statuses


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('packages=["nets"]', f'packages=["nets"] + {SHIM}'),
        ("packages=NAMES", f"packages=list(NAMES) + {SHIM}"),
        ('py_modules=["a"]', f'py_modules=["a"], packages={SHIM}'),
        (
            'packages=find_packages("src"), package_dir={"": "src"}',
            f'packages=find_packages("src") + {SHIM}, '
            'package_dir=dict({"": "src"}, tfmigrate_compat="tfmigrate_compat")',
        ),
    ],
)
def test_setup_installs_the_shim(before, after):
    arguments, statuses = migrated(before)
    assert (one_line(f"({arguments})"), statuses) == (f"({after})", ["converted"])


@pytest.mark.parametrize(
    "arguments", ['packages=find_packages(".", exclude=["tests"])', "ext_modules=[compiled]"]
)
def test_a_setup_that_finds_it_or_installs_no_python_stays(arguments):
    assert migrated(arguments) == (arguments, [])


def test_a_project_without_the_shim_keeps_its_setup():
    assert migrated('packages=["nets"]', net="print 1\n") == ('packages=["nets"]', [])


@pytest.mark.parametrize("arguments", ["", "**settings"])
def test_a_setup_that_hides_its_packages_is_reported(arguments):
    assert migrated(arguments) == (arguments, ["changed"])


@pytest.mark.parametrize("start", ["", "# Nets", '"""Nets."""\nfrom .top import answer\n'])
def test_a_project_that_is_a_package_is_imported_from_its_parent(tmp_path, start):
    files = {"__init__.py": start, "top.py": "from .base import answer\n", "README": ""}
    write(
        tmp_path / "nets", files | {"base.py": "from tfmigrate_compat import python2 as answer\n"}
    )
    assert tfmigrate("rewrite", tmp_path / "nets").exit_code == 0
    code = "import nets.top; print(nets.top.answer.__name__)"
    assert python(tmp_path, "-c", code) == "tfmigrate_compat.python2"


def test_an_unused_init_at_the_top_stays_empty():
    assert rewrite_tree({"__init__.py": "", "net.py": NET})[0]["__init__.py"] == ""

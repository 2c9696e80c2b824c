import json
import shutil

import pytest

from tests.migrator.trees import OLD, USES_SHIM, python, report, snapshot, tfmigrate, write

PRINTS = USES_SHIM + "print(answer.VALUE)\n"
ADD_PATH = "import os, sys\nsys.path.append(os.path.join(os.path.dirname(__file__), '{}'))\n"


def shim_files(tree):
    names = (name for name, content in snapshot(tree).items() if content)
    return {name for name in names if "tfmigrate_compat" in name and "pycache" not in name}


def test_only_the_needed_modules_are_copied(tree, small_shim):
    write(tree, {"a.py": PRINTS, "lib/plain.py": OLD})
    tfmigrate("rewrite", ".")
    needed = ["__init__", "answer", "parts/__init__", "parts/tens", "ten"]
    assert shim_files(tree) == {f"tfmigrate_compat/{name}.py" for name in needed}


def test_a_tree_that_only_mentions_the_shim_gets_none(tree, small_shim):
    mentions = f"# {USES_SHIM}NAME = 'import tfmigrate_compat'\n'''\n{USES_SHIM}'''\n"
    write(tree, {"a.py": mentions + OLD})
    tfmigrate("rewrite", ".")
    assert shim_files(tree) == set()


@pytest.mark.parametrize(
    "statement",
    [
        "from tfmigrate_compat import (  # (not other)\n    answer)",
        "from \\\n    tfmigrate_compat . answer import VALUE",
        "import os, \\\n    tfmigrate_compat.answer as other",
    ],
)
def test_the_layout_of_an_import_does_not_matter(tree, small_shim, statement):
    write(tree, {"a.py": f"{statement}\nprint('ran')\n"})
    tfmigrate("rewrite", ".")
    assert python(tree, "a.py") == "ran"
    assert "tfmigrate_compat/other.py" not in shim_files(tree)


def test_a_file_that_is_only_read_brings_no_shim(tree, small_shim):
    write(tree, {"a.py": OLD, "b.py": "import a\n" + PRINTS})
    tfmigrate("rewrite", "a.py")
    assert shim_files(tree) == set()


def test_a_script_that_imports_a_linked_module_finds_the_shim(tree, small_shim):
    write(tree, {"lib/a.py": PRINTS, "run/main.py": "import alias\n"})
    (tree / "run/alias.py").symlink_to("../lib/a.py")
    tfmigrate("rewrite", ".")
    assert python(tree, "run/main.py") == "42"


def test_lines_that_the_rewrite_adds_do_not_make_a_second_run_add_forwarders(tree):
    layer = "import tensorflow as tf\nX = tf.layers.dense(tf.placeholder(tf.float32), 1)\n"
    uses_shim = "HYPER = tf.contrib.training.HParams()\n"
    write(tree, {"main.py": "", "nets/__init__.py": "", "nets/a.py": layer + uses_shim})
    assert any(file["shim"] for file in report(".")["files"])
    assert report(".")["files"] == []


@pytest.mark.parametrize(
    ("code", "is_script"),
    [
        ("x = 1; print(x)", True),
        ("(print)(1)", True),
        ('"""Helpers\nfor all\nscripts (and tests)."""', False),
        ("flags.DEFINE_bool('fast', True, '')", False),
    ],
)
def test_only_a_folder_with_a_script_gets_a_forwarder(tree, small_shim, code, is_script):
    write(tree, {"main.py": "import pkg.a\n", "pkg/__init__.py": "", "pkg/a.py": USES_SHIM + code})
    tfmigrate("rewrite", ".")
    assert (tree / "pkg/tfmigrate_compat.py").exists() == is_script


def test_every_way_of_starting_finds_the_one_copy(tree, small_shim):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": [PRINTS]}
    files = {
        "compat.py": "raise SystemExit('the user has a module of this name')\n",
        "deep/er/script.py": PRINTS,
        "src/pkg/__init__.py": "",
        "src/pkg/__main__.py": "from . import core\nprint(core.answer.VALUE)\n",
        "src/pkg/core.py": USES_SHIM,
        "ns/space/tool.py": "from space import lib\nprint(lib.answer.VALUE)\n",
        "ns/space/lib.py": USES_SHIM,
        "lib/helper.py": USES_SHIM,
        "tools/run.py": ADD_PATH.format("../lib") + "import helper\nprint(helper.answer.VALUE)\n",
        "app/main.py": "print(__import__('nets.' + 'vgg').vgg.answer.VALUE)\n",
        "app/nets/vgg.py": USES_SHIM,
        "books/a.ipynb": json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}),
        "idle/x.py": "print(1)\n",
    }
    write(tree, files)
    assert tfmigrate("rewrite", ".").exit_code == 0
    moved = tree.rename(tree.with_name("moved"))
    starts = [
        ("..", moved / "deep/er/script.py"),
        (".", "-m", "deep.er.script"),
        ("src", "-m", "pkg"),
        ("ns", "-m", "space.tool"),
        ("idle", "../tools/run.py"),
        (".", "app/main.py"),
        ("books", "-c", PRINTS),
    ]
    assert [python(moved / folder, *rest) for folder, *rest in starts] == ["42"] * len(starts)
    assert list(moved.rglob("tfmigrate_compat")) == [moved / "tfmigrate_compat"]
    assert not (moved / "idle/tfmigrate_compat.py").exists()


@pytest.mark.parametrize("path", ["pkg", "pkg/mod.py"])
def test_a_package_gets_the_shim_beside_it(tree, small_shim, path):
    write(
        tree,
        {
            "pkg/__init__.py": "",
            "pkg/mod.py": PRINTS + "def f():\n    import tensorflow as tf\n    tf.gfile.Glob(1)\n",
        },
    )
    before = snapshot(tree)
    tfmigrate("rewrite", path)
    assert python(tree, "-B", "-m", "pkg.mod") == python(tree, "-B", "pkg/mod.py") == "42"
    assert tfmigrate("undo", path).exit_code == 0
    assert snapshot(tree) == before


def test_partial_rewrites_complete_the_copy_that_each_folder_finds(tree, small_shim):
    other = "import tfmigrate_compat.other as o\nprint(o.VALUE)\n"
    write(tree, {"one/a.py": PRINTS, "two/a.py": PRINTS})
    tfmigrate("rewrite", "one")
    tfmigrate("rewrite", ".")
    write(tree, {"one/b.py": other, "two/b.py": other})
    tfmigrate("rewrite", "two/b.py")
    tfmigrate("rewrite", ".")
    scripts = ["one/a.py", "two/a.py", "one/b.py", "two/b.py"]
    assert [python(tree, script) for script in scripts] == ["42", "42", "7", "7"]
    assert not (tree / "two/tfmigrate_compat").exists()


def test_a_folder_that_was_taken_out_of_its_project_gets_its_own_copy(tree, small_shim):
    write(tree, {"sub/a.py": PRINTS, "sub/inner/b.py": PRINTS})
    tfmigrate("rewrite", ".")
    alone = shutil.copytree(tree / "sub", tree.parent / "alone")
    tfmigrate("rewrite", alone)
    assert python(alone, "a.py") == python(alone, "inner/b.py") == "42"


def test_an_old_copy_is_updated_but_an_edited_one_is_not(tree, small_shim):
    write(tree, {"a.py": PRINTS})
    tfmigrate("rewrite", ".")
    ten = tree / "tfmigrate_compat/ten.py"
    write(small_shim, {"ten.py": "VALUE = 100\n"})
    assert tfmigrate("rewrite", ".").exit_code == 0
    assert python(tree, "-B", "a.py") == "402"

    ten.write_text(edited := ten.read_text() + OLD)
    assert tfmigrate("rewrite", ".").exit_code == 0
    write(small_shim, {"ten.py": "VALUE = 1000\n"})
    assert [f["path"] for f in report(".")["findings"]] == ["tfmigrate_compat/ten.py"]
    assert ten.read_text() == edited


def test_a_copy_that_git_gave_other_line_ends_is_unchanged(tree, small_shim):
    write(tree, {"a.py": PRINTS})
    tfmigrate("rewrite", ".")
    for path in tree.rglob("*.py"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    result = report(".")
    assert result["files"] == result["findings"] == []


@pytest.mark.parametrize("name", ["tfmigrate_compat", ".tfmigrate"])
@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_nothing_is_added_through_a_link(tree, small_shim, name, options):
    outside = tree.parent / "outside"
    outside.mkdir()
    (tree / name).symlink_to(outside)
    write(tree, {"a.py": USES_SHIM + OLD})
    before = snapshot(tree.parent)
    result = tfmigrate("rewrite", ".", *options)
    assert (result.exit_code, snapshot(tree.parent)) == (2, before)
    assert "link" in result.stderr


@pytest.mark.parametrize(("module", "is_copied"), [("wave", True), ("waves", False)])
def test_an_optional_topic_is_copied_only_where_it_is_used(tree, small_shim, module, is_copied):
    write(tree, {"a.py": "import tfmigrate_compat.tf1\nimport b\n", "b.py": f"import {module}\n"})
    tfmigrate("rewrite", ".")
    assert (tree / "tfmigrate_compat/tf1/__init__.py").exists()
    assert (tree / "tfmigrate_compat/tf1/sound.py").exists() == is_copied

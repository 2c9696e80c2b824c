import json
import os

import pytest

from tests.migrator.trees import NEW, OLD, report, snapshot, tfmigrate, write
from tfmigrate.reading.discovery import gather
from tfmigrate.reading.workspace import locate


def changed(*arguments):
    return {file["path"] for file in report("--dry-run", *arguments)["files"]}


def test_environments_and_tool_folders_are_skipped(tree):
    skipped = [".git", ".hg", "CVS", ".ipynb_checkpoints", "v", "conda", "old", "x/site-packages"]
    write(tree, {f"{folder}/a.py": OLD for folder in [*skipped, "env", "build"]})
    write(tree, {"v/pyvenv.cfg": "", "conda/conda-meta/x": "", "old/bin/activate_this.py": ""})
    write(tree, {"._a.py": b"\0\5", "folder.py/a.txt": OLD})
    os.mkfifo(tree / "pipe.py")
    (tree / "loop.py").symlink_to("loop.py")
    assert changed(".") == {"env/a.py", "build/a.py"}
    assert tfmigrate("rewrite", ".").exit_code == 0


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("vendor", {"vendor/a.py", "src/vendor/b.py"}),
        ("./src/vendor/", {"src/vendor/b.py"}),
        ("*_test.py", {"src/a_test.py"}),
        ("**/vendor/**", {"vendor/a.py", "src/vendor/b.py"}),
        ("src/*", {"src/vendor/b.py", "src/a_test.py"}),
        ("../project/vendors.py", {"vendors.py"}),
    ],
)
def test_exclude(tree, pattern, left):
    names = {"vendor/a.py", "src/vendor/b.py", "src/a_test.py", "vendors.py"}
    write(tree, dict.fromkeys(names, OLD))
    assert changed(".", "--exclude", pattern) == names - left


def test_notebooks_and_requirements_are_found(tree):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": OLD.splitlines(True)}
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}, indent=1)
    write(tree, {"a.ipynb": notebook, "requirements.txt": "tensorflow==1.15\r\n", "b.txt": OLD})
    assert changed(".") == {"a.ipynb", "requirements.txt"}
    tfmigrate("rewrite", ".")
    assert (tree / "a.ipynb").read_text() == notebook.replace("tf.gfile.Glob", "tf.io.gfile.glob")


def test_nothing_is_written_through_a_link_out_of_the_tree(tree):
    outside = tree.parent / "outside"
    write(outside, {"a.py": OLD, "lib/b.py": OLD, "hard.py": OLD, "data/x.csv": "1"})
    for name in ("a.py", "lib", "data"):
        (tree / name).symlink_to(outside / name)
    (tree / "hard.py").hardlink_to(outside / "hard.py")
    before = snapshot(outside)
    result = report(".")
    assert {f["path"] for f in result["findings"] if f["status"] == "left"} == {"a.py", "lib"}
    assert tfmigrate("rewrite", "a.py").exit_code == 1
    assert snapshot(outside) == before
    assert (tree / "a.py").is_symlink()
    assert (tree / "hard.py").read_text() == NEW


@pytest.mark.parametrize("path", [".", "link.py"])
def test_a_link_inside_the_tree_stays_a_link(tree, path):
    write(tree, {"lib/a.py": OLD})
    (tree / "link.py").symlink_to("lib/a.py")
    (tree / "lib/up").symlink_to("..")
    assert tfmigrate("rewrite", path).exit_code == 0
    assert (tree / "link.py").is_symlink()
    assert (tree / "link.py").read_text() == NEW


def test_one_file_is_read_with_the_programs_that_it_is_part_of(tree):
    files = {
        "data/__init__.py": "",
        "data/reader.py": "from . import names\n",
        "data/names.py": "",
        "train.py": "from data import (\n    reader,\n)\nimport model\n",
        "model.py": "",
        "tools/run.py": "import sys; import train\n",
        "unrelated.py": "import model\n",
        "elsewhere/model.py": "",
    }
    write(tree, files)
    inputs = gather(locate([tree / "data/reader.py"]), [])
    assert inputs.read_only == set(files) - {"data/reader.py", "unrelated.py", "elsewhere/model.py"}


def test_names_from_a_sibling_count_but_the_sibling_stays(tree):
    common, user = OLD, "from common import *\n\n\ndef f(x):\n    return tf.log(x)\n"
    write(tree, {"common.py": common, "user.py": user})
    assert tfmigrate("rewrite", "user.py").exit_code == 0
    assert "tf.math.log(x)" in (tree / "user.py").read_text()
    assert (tree / "common.py").read_text() == common


@pytest.mark.parametrize(
    ("files", "is_package"),
    [
        ({"README.md": "", "a.py": ""}, False),
        ({"src/a.py": ""}, False),
        ({"a.py": "import b", "b.py": ""}, False),
        ({"a.py": "import project", "project.py": ""}, False),
        ({"README.md": "", "../other.py": "from os import path as project"}, False),
        ({"a.py": ""}, True),
        ({"a.py": "from . import b", "b.py": ""}, True),
        ({"a.py": "from project import b", "b.py": ""}, True),
        ({"README.md": "", "a.py": "", "../train.py": "import project.a"}, True),
    ],
)
def test_an_init_file_that_nothing_uses_does_not_move_the_project_up(tree, files, is_package):
    write(tree, {"__init__.py": "", **files})
    assert locate([tree]).projects == (tree.parent if is_package else tree,)


def test_separate_projects_keep_separate_records(tree):
    write(tree, {"one/a.py": OLD, "two/b.py": OLD, "three/c.py": OLD})
    assert changed("one", "two", "two/b.py") == {"one/a.py", "two/b.py"}
    tfmigrate("rewrite", "one", "two")
    assert {path.parent.name for path in tree.rglob(".tfmigrate")} == {"one", "two"}


@pytest.mark.parametrize("path", ["notes.md", "missing", "tfmigrate_compat"])
def test_a_path_that_is_not_user_code_is_an_error(tree, path):
    write(tree, {"notes.md": "", "tfmigrate_compat/a.py": OLD})
    result = tfmigrate("rewrite", path)
    assert result.exit_code == 2
    assert path in result.stderr


def test_a_python_command_without_a_suffix_is_rewritten(tree):
    script = "#!/usr/bin/env python\n"
    write(tree, {"train": script + OLD, "shell": "#!/bin/sh\n" + OLD, "blob": b"\0\xff"})
    assert [file["path"] for file in report("--dry-run", "train")["files"]] == ["train"]
    assert [file["path"] for file in report(".")["files"]] == ["train"]
    assert "tf.io.gfile.glob" in (tree / "train").read_text()


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-8", "latin-1"])
def test_a_requirement_list_keeps_its_encoding(tree, encoding):
    text = "\ufeff" * (encoding != "latin-1") + "# M\u00fcller\r\n tensorflow{}\r\nnumpy<2.6\r\n"
    write(tree, {"a.py": OLD, "requirements.txt": text.format("==1.15.0").encode(encoding)})
    assert tfmigrate("rewrite", ".").exit_code == 0
    assert (tree / "requirements.txt").read_bytes() == text.format(">=2.16").encode(encoding)


def test_a_copy_of_tensorflow_is_left_alone(tree):
    write(tree, {"vendor/tensorflow/python/framework/ops.py": OLD, "kaffe/tensorflow/net.py": OLD})
    assert tfmigrate("rewrite", ".").exit_code == 0
    assert (tree / "vendor/tensorflow/python/framework/ops.py").read_text() == OLD
    assert (tree / "kaffe/tensorflow/net.py").read_text() != OLD
    assert "is TensorFlow itself" in tfmigrate("rewrite", "vendor/tensorflow").stderr

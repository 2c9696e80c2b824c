"""Trees that hold more than one run should change, or that two runs want."""

import json
import subprocess

import pytest

from tests.migrator.trees import COMMAND, OLD, tfmigrate, write
from tfmigrate.writing.lock import locked

NEW = "import tensorflow as tf\nx = tf.math.log(1.0)\n"


def repository(folder):
    subprocess.run(["git", "init", "-q", folder], check=True)


def rewritten(*arguments):
    report = json.loads(tfmigrate("rewrite", "--dry-run", "--format=json", *arguments).stdout)
    named = {f["path"] for f in report["findings"] if f["rule"] == "file"}
    return {file["path"] for file in report["files"] if not file["shim"]}, named


@pytest.fixture
def project(tree):
    write(tree, {".gitignore": "logs/\nnew/\nlocal.py\n", "train.py": OLD, "local.py": OLD})
    write(tree, {"logs/1/train.py": OLD, "new/a.py": NEW, "vendor/lib/model.py": OLD})
    repository(tree)
    repository(tree / "vendor/lib")
    return tree


def test_what_git_would_not_show_is_left_and_named_if_it_is_old(project):
    assert rewritten(".") == ({"train.py"}, {"local.py", "logs", "vendor/lib"})


def test_it_is_rewritten_when_named_and_not_reported_when_excluded(project):
    files, named = rewritten(".", "logs/1", "vendor/lib", "--exclude", "local.py")
    assert (files, named) == ({"train.py", "logs/1/train.py", "vendor/lib/model.py"}, set())


def test_a_tracked_file_is_rewritten_though_a_pattern_matches_it(project):
    subprocess.run(["git", "add", "-f", "local.py"], cwd=project, check=True)
    assert rewritten(".")[0] == {"train.py", "local.py"}


def test_a_project_inside_an_ignored_folder_is_rewritten_whole(project):
    write(project, {"logs/1/more/util.py": OLD})
    assert rewritten("logs/1") == ({"train.py", "more/util.py"}, set())


def test_repositories_side_by_side_are_not_nested(tree):
    write(tree, {"a/main.py": OLD, "b/main.py": OLD})
    repository(tree / "a")
    assert rewritten(".") == ({"a/main.py", "b/main.py"}, set())


@pytest.mark.parametrize(("held", "wanted"), [(".", "."), (".", "part"), ("part", ".")])
def test_a_second_run_waits_for_the_first(tree, held, wanted):
    write(tree, {"part/main.py": OLD})
    with locked([(tree / held).resolve()], print):
        second = subprocess.Popen([*COMMAND, "rewrite", wanted], stderr=subprocess.PIPE, text=True)
        assert second.stderr.readline().startswith("Waiting for another run")
        assert (tree / "part/main.py").read_text() == OLD
    second.communicate()
    assert second.returncode == 0
    assert (tree / "part/main.py").read_text() != OLD


def test_undo_keeps_the_shim_for_a_file_that_was_added_since(tree):
    old = "import scipy.misc\nprint(scipy.misc.imread)\n"
    write(tree, {"main.py": old})
    tfmigrate("rewrite", ".")
    write(tree, {"more/copy.py": (tree / "main.py").read_text()})
    assert "imported by more/copy.py" in tfmigrate("undo", ".").stderr
    assert (tree / "main.py").read_text() == old
    assert (tree / "tfmigrate_compat/scipy_misc.py").exists()
    (tree / "more/copy.py").unlink()
    tfmigrate("undo", ".")
    assert not (tree / "tfmigrate_compat").exists()

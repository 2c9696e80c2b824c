import os

import pytest

from tests.migrator.trees import NEW, OLD, report, snapshot, tfmigrate, write


@pytest.fixture
def linked(tree):
    write(tree, {"a.py": OLD, "equal.py": OLD, "sub/data.csv": "1"})
    (tree / "sub/b.py").hardlink_to(tree / "a.py")
    return snapshot(tree)


def parted(result):
    return [(f["path"], f["status"]) for f in result["findings"] if "hard link" in f["message"]]


def test_names_of_one_file_stay_so_through_rewrite_and_undo(tree, linked):
    assert parted(report(".")) == []
    assert (tree / "sub/b.py").read_text() == NEW
    assert os.path.samefile("a.py", "sub/b.py")
    assert not os.path.samefile("a.py", "equal.py")
    assert tfmigrate("undo", ".").exit_code == 0
    assert snapshot(tree) == linked
    assert os.path.samefile("a.py", "sub/b.py")


def test_a_copy_has_links_of_its_own(tree, linked):
    out = tree.with_name("out")
    tfmigrate("rewrite", ".", "--out", out)
    assert (out / "a.py").read_text() == NEW
    assert (out / "a.py").samefile(out / "sub/b.py")
    assert snapshot(tree) == linked


def test_a_name_that_is_not_rewritten_keeps_its_text_and_undo_links_it_again(tree, linked):
    (tree / "a.txt").hardlink_to(tree / "a.py")
    assert parted(report(".")) == [("a.py", "changed"), ("sub/b.py", "changed")]
    assert (tree / "a.txt").read_text() == OLD
    assert tfmigrate("undo", ".").exit_code == 0
    assert (tree / "a.txt").stat().st_nlink == 3


def test_undo_does_not_link_to_a_name_that_was_edited_since(tree, linked):
    tfmigrate("rewrite", ".", "--exclude", "sub")
    (tree / "sub/b.py").write_text("# mine\n")
    assert tfmigrate("undo", ".").exit_code == 0
    assert [(tree / name).read_text() for name in ("a.py", "sub/b.py")] == [OLD, "# mine\n"]

import errno
import hashlib
import itertools
import json
import os
import random
import zipfile

import pytest

from tests.migrator.trees import NEW, OLD, git, python, snapshot, tfmigrate, write
from tfmigrate import plan
from tfmigrate.writing import atomic

NEEDS_SHIM = "from scipy.misc import imread\n"
USES_SHIM = "from tfmigrate_compat.scipy_misc import imread\n"
FILES = {
    "a.py": NEEDS_SHIM + OLD,
    "b.py": OLD.replace("\n", "\r\n"),
    "sub/c.py": NEEDS_SHIM + OLD,
    "sub/deep/d.py": OLD,
    "data.csv": "1,2\n",
}


@pytest.fixture
def first(tree):
    write(tree, FILES)
    (tree / "b.py").chmod(0o500)
    return snapshot(tree)


def test_undo_leaves_no_trace(tree, first):
    git(tree, "init")
    tfmigrate("rewrite", ".")
    assert ".tfmigrate" not in git(tree, "status", "--porcelain", "-uall")
    python(tree / "sub", "-c", "import tfmigrate_compat")  # Leaves bytecode.
    moved = tree.rename(tree.with_name("moved"))
    assert tfmigrate("undo", moved).exit_code == 0
    assert snapshot(moved) == first
    again = tfmigrate("undo", moved)
    assert (again.exit_code, "nothing to undo" in again.stderr) == (2, True)


def test_any_series_of_partial_runs_undoes_to_the_first_state(tree, first):
    rng = random.Random(3)
    paths = [".", "a.py", "b.py", "sub", "sub/c.py", "sub/deep"]
    for _ in range(15):
        for _ in range(rng.randint(1, 5)):
            tfmigrate(rng.choice(["rewrite", "rewrite", "undo"]), rng.choice(paths))
        assert tfmigrate("undo", ".").exit_code != 1
        assert snapshot(tree) == first


def test_one_file_rewritten_rule_by_rule_goes_all_the_way_back(tree):
    write(tree, {"a.py": f"{OLD}print 'x'\n"})
    first = snapshot(tree)
    tfmigrate("rewrite", ".", "--select", "python-2")
    tfmigrate("rewrite", ".")
    assert len(list(tree.glob(".tfmigrate/run-*"))) == 2
    tfmigrate("undo", ".")
    assert snapshot(tree) == first


def test_undoing_a_part_keeps_the_rest_running(tree, first):
    tfmigrate("rewrite", ".")
    assert tfmigrate("undo", "sub").exit_code == 0
    assert (tree / "sub/deep/d.py").read_text() == OLD
    assert (tree / "a.py").read_text() == USES_SHIM + NEW
    assert (tree / "tfmigrate_compat/scipy_misc.py").exists()


def test_an_edited_file_is_named_and_can_be_restored_later(tree, first):
    tfmigrate("rewrite", ".")
    (tree / "a.py").write_text(edited := USES_SHIM + NEW + "# mine\n")
    result = tfmigrate("undo", ".")
    assert (result.exit_code, (tree / "a.py").read_text()) == (1, edited)
    assert "a.py was edited" in result.stderr
    assert (tree / "sub/deep/d.py").read_text() == OLD
    assert (tree / "tfmigrate_compat/scipy_misc.py").exists()
    (tree / "a.py").unlink()
    assert tfmigrate("undo", ".").exit_code == 0
    assert snapshot(tree) == first


def test_an_edit_between_two_rewrites_is_not_lost(tree):
    write(tree, {"a.py": OLD})
    tfmigrate("rewrite", ".")
    write(tree, {"a.py": NEW + OLD})
    tfmigrate("rewrite", ".")
    result = tfmigrate("undo", ".")
    assert (result.exit_code, (tree / "a.py").read_text()) == (1, NEW + OLD)
    assert "a.py was edited between" in result.stderr


def test_a_file_that_became_a_link_is_not_written_through(tree):
    write(tree, {"sub/a.py": OLD})
    tfmigrate("rewrite", ".")
    (tree / "sub").symlink_to((tree / "sub").rename(tree.parent / "outside"))
    assert tfmigrate("undo", ".").exit_code == 1
    assert (tree / "sub/a.py").read_text() == NEW


def killed_at(count, *arguments):
    """Run the command in a child that dies at its count-th change to the disk."""
    if (child := os.fork()) == 0:
        calls = itertools.count(1)

        def dying(function):
            return lambda *a, **k: os._exit(9) if next(calls) == count else function(*a, **k)

        try:
            for name in ("replace", "unlink", "mkdir", "rmdir"):
                setattr(os, name, dying(getattr(os, name)))
            os.fsync = lambda descriptor: None
            tfmigrate(*arguments)
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] != 0


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("command", ["rewrite", "undo"])
def test_a_kill_at_any_point_leaves_files_old_or_new_and_undo_works(tree, first, command):
    tfmigrate("rewrite", ".")
    done = snapshot(tree)
    tfmigrate("undo", ".")
    for count in itertools.count(1):
        if command == "undo":
            tfmigrate("rewrite", ".")
        killed = killed_at(count, command, ".")
        now = snapshot(tree)
        assert all(now[name] in (first[name], done[name]) for name in FILES)
        assert tfmigrate("undo", ".").exit_code != 1
        assert snapshot(tree) == first
        if not killed:
            break
    assert count > 10


def test_a_full_disk_changes_nothing(tree, first, monkeypatch):
    stage = atomic._stage
    for room in itertools.count():
        calls = itertools.count()

        def filling(path, data, room=room, calls=calls):
            stage(path, data[:5])
            if next(calls) == room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            stage(path, data)

        monkeypatch.setattr(atomic, "_stage", filling)
        result = tfmigrate("rewrite", ".")
        if next(calls) <= room:  # Every file had room.
            break
        assert (result.exit_code, snapshot(tree)) == (2, first)
        assert "No space left" in result.stderr
    assert (result.exit_code, room > 8) == (0, True)


def test_a_file_edited_during_the_run_is_not_overwritten(tree, monkeypatch):
    write(tree, {"a.py": OLD, "b.py": OLD})
    rewrite_sources = plan.rewrite_sources

    def slow(*arguments, **keywords):
        write(tree, {"b.py": "# mine\n"})
        return rewrite_sources(*arguments, **keywords)

    monkeypatch.setattr(plan, "rewrite_sources", slow)
    result = tfmigrate("rewrite", ".")
    assert (result.exit_code, "b.py was edited" in result.stderr) == (2, True)
    assert [path.read_text() for path in sorted(tree.iterdir())] == [OLD, "# mine\n"]


def store_version_1(tree, path="a.py", version=1, original=b"old"):
    """The format as it was released. Later versions must keep reading exactly this."""
    old, new = (hashlib.sha256(data).hexdigest() for data in (b"old", b"new"))
    files = [
        {"path": path, "before": old, "after": new, "mode": 0o644, "shim": False},
        {"path": "tfmigrate_compat.py", "before": None, "after": new, "mode": None, "shim": True},
    ]
    write(tree, {path: "new", "tfmigrate_compat.py": "new", ".tfmigrate/.gitignore": "*\n"})
    with zipfile.ZipFile(tree / ".tfmigrate/run-1.zip", "w") as archive:
        archive.writestr("run.json", json.dumps({"version": version, "files": files}))
        archive.writestr(f"originals/{old}", original)


def test_version_1_records_open(tree):
    store_version_1(tree)
    assert tfmigrate("undo", ".").exit_code == 0
    assert [(path.name, path.read_text()) for path in tree.iterdir()] == [("a.py", "old")]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"version": 2}, "newer"), ({"path": "../a.py"}, "outside"), ({"original": b"x"}, "checksum")],
)
def test_a_record_that_cannot_be_trusted_restores_nothing(tree, fault, cause):
    store_version_1(tree, **fault)
    before = snapshot(tree.parent)
    result = tfmigrate("undo", ".")
    assert (result.exit_code, snapshot(tree.parent)) == (2, before)
    assert cause in result.stderr

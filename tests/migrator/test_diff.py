import random
import shutil

import pytest

from tests.migrator.test_source_file import SAVED_AS
from tests.migrator.trees import NEW, OLD, USES_SHIM, git, snapshot, tfmigrate, write
from tfmigrate.alignment import matching_lines
from tfmigrate.change import Change
from tfmigrate.reporting.diff import patch

NAMES = [
    "my dir/a b.py",
    "数据/读.py",
    'q"uote\\.py',
    "tab\t.py",
    "line\n.py",
    "\x1b[2J.py",
    "-.py",
]


@pytest.mark.parametrize("repository", [None, ".", ".."])
def test_git_apply_gives_the_files_of_a_real_run(tree, small_shim, repository):
    write(tree, {f"{name}.py": save(OLD) for name, save in SAVED_AS.items()})
    write(tree, dict.fromkeys(NAMES, USES_SHIM + OLD))
    (tree / "crlf.py").chmod(0o755)
    before = snapshot(tree)
    dry = tfmigrate("rewrite", "--dry-run", ".")
    assert snapshot(tree) == before

    copy = shutil.copytree(tree, tree.parent / "copy")
    if repository:
        git(copy / repository, "init")
    git(copy, "apply", stdin=dry.stdout_bytes)
    assert tfmigrate("rewrite", ".").exit_code == dry.exit_code == 0
    assert snapshot(copy) == snapshot(tree, store=False) != before
    assert (copy / "数据/tfmigrate_compat.py").exists()


def test_paths_count_from_here_unless_the_given_path_does_not(tree):
    write(tree, {"sub/a.py": OLD})
    assert tfmigrate("rewrite", "--dry-run", "sub").stdout.startswith("--- a/sub/a.py\n")
    absolute = tfmigrate("rewrite", "--dry-run", tree / "sub")
    assert absolute.stdout.startswith("--- a/a.py\n")
    assert f"`git apply` in {tree / 'sub'}" in absolute.stderr


def test_paths_count_from_inside_a_package_while_all_changes_do(tree):
    write(tree, {"__init__.py": "", "a.py": OLD})
    assert tfmigrate("rewrite", "--dry-run", ".").stdout.startswith("--- a/a.py\n")


def test_the_diff_is_an_ordinary_one(tree):
    write(tree, {"a.py": OLD})
    assert tfmigrate("rewrite", "--dry-run", "a.py").stdout == (
        "--- a/a.py\n+++ b/a.py\n@@ -2,4 +2,4 @@\n \n \n def parse(raw):\n"
        f"-{OLD.splitlines()[-1]}\n+{NEW.splitlines()[-1]}\n"
    )


def test_random_edits_apply(tree):
    rng = random.Random(2)
    pool = [b"\n", b"a\n", b"a\r\n", b"-- b\n", b"++ c\n", b"\\ d\n", b"\xff\n", b"@@\n"]
    changes = []
    for index in range(150):
        old = rng.choices(pool[: rng.randint(1, 8)], k=rng.choice([1, 5, 40, 400]))
        new = [x for line in old for x in rng.choices([[line], [], [line, b"n\n"]], [20, 1, 1])[0]]
        before, after = (b"".join(lines) + rng.choice([b"", b"end"]) for lines in (old, new))
        if after and before != after:
            write(tree, {f"{index}.py": before})
            changes.append(Change(tree / f"{index}.py", before, after))
    git(tree, "apply", stdin=b"".join(patch(changes, tree)))
    assert [change.path.read_bytes() for change in changes] == [c.after for c in changes]


def test_a_long_repetitive_file_keeps_every_unchanged_line():
    old = ["def f():", "old", "", "pass", ""] * 20_000
    new = ["import x", *("new" if line == "old" else line for line in old)]
    assert matching_lines(old, new) == [(i, i + 1) for i, line in enumerate(old) if line != "old"]

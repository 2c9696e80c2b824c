"""Rewriting a tree in two steps gives what one step gives."""

import os
import random
from collections import Counter

import pytest

from tests.migrator.trees import report, snapshot, tfmigrate, write
from tfmigrate.codemods.rules import all_rules

IMPORT = "import tensorflow as tf\n"
# Each holds the only evidence of its kind, so that converting it hides that from a later run.
TF1_SIGNS = [
    "tf.Session().run(tf.placeholder(tf.float32))",
    "tf.reduce_sum(tf.ones([2]), keep_dims=True)",
    "tf.contrib.layers.flatten(tf.ones([2, 2]))",
    "tf.log(2.0)",
]
PYTHON2_SIGNS = ["print 'done'", "steps = xrange(3)", "import cPickle", "steps = {}.iteritems()"]
DEPENDENT = [
    "tf.nn.dropout(x, 0.9)",
    "tf.nn.dropout(x, 1 - y)",
    "tf.image.resize(x, [3, 3])",
    "tf.where(x, y, y)",
    "tf.strings.split(x)",
    "tf.Variable(x)",
    "tf.scalar_summary('x', x)",
    "tf.nn.softmax_cross_entropy_with_logits(labels=x, logits=y)",
    "tf.nn.softmax_cross_entropy_with_logits_v2(labels=x, logits=y)",
    "tf.keras.layers.LSTM(3)",
    "tf.image.per_image_standardization(x)",
    "x / y",
    "len(x) / 2",
    "round(x)",
    "map(abs, x)",
]
MODULES = ["net.py", "lib/ops.py", "lib/util.py"]


def random_tree(rng):
    """A script that loads three modules, with its evidence in one place."""
    files = {"README": "", "lib/__init__.py": ""}
    for name in MODULES:
        files[name] = (
            f"{IMPORT}\n\ndef run(x, y):\n    return {', '.join(rng.sample(DEPENDENT, 3))}\n"
        )
    files["main.py"] = (
        f"{IMPORT}import net\nfrom lib import ops, util\n\nnet.run(ops.run, util.run)\n"
    )
    holders = ["main.py", "main.py", *MODULES]
    if rng.random() < 0.25:
        files["requirements.txt"] = "tensorflow==1.15.0\n"
    else:
        files[rng.choice(holders)] += f"{rng.choice(TF1_SIGNS)}\n"
    if rng.random() < 0.7:
        files[rng.choice(holders)] += f"{rng.choice(PYTHON2_SIGNS)}\n"
    return files


def first_step(rng, folder):
    files = [path for path in folder.rglob("*") if path.suffix in (".py", ".txt")]
    used = {finding["rule"] for finding in report("--dry-run", folder)["findings"]}
    rules = ",".join(rng.sample(sorted(used & {rule.name for rule in all_rules()}), 1))
    kind = rng.choice(["file", "file", "folder", "--exclude", "--select", "--ignore", "mended"])
    if kind == "mended":
        broken = folder / rng.choice([*MODULES, "main.py"])
        whole = broken.read_bytes()
        broken.write_bytes(b"# M\xfcller\n" + whole)
        assert tfmigrate("rewrite", folder).exit_code == 2
        broken.write_bytes(whole)
        return kind
    arguments = {
        "file": [rng.choice(sorted(files))],
        "folder": [folder / "lib"],
        "--exclude": [folder, kind, rng.choice(MODULES)],
    }.get(kind, [folder, kind, rules])
    tfmigrate("rewrite", *arguments)
    if "--select" not in arguments and "--ignore" not in arguments and rng.random() < 0.4:
        (folder / ".tfmigrate/decisions.json").unlink(missing_ok=True)  # As the first release.
        arguments.append("without decisions")
    return arguments


def own_lines(folder):
    """Without the shim. Lines that separate runs add to the top of a file come in another order."""
    return Counter(
        (name, line)
        for name, file in snapshot(folder, store=False).items()
        if file and "tfmigrate_compat" not in name
        for line in filter(None, file[0].decode().splitlines())
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("TWO_STEP_SEEDS", "25"))))
def test_two_steps_give_what_one_gives(seed, tmp_path):
    rng, one, two = random.Random(seed), tmp_path / "one", tmp_path / "two"
    files = random_tree(rng)
    write(one, files)
    write(two, files)
    expected = tfmigrate("rewrite", one).exit_code
    step = first_step(rng, two)
    code = tfmigrate("rewrite", two).exit_code
    missing, extra = own_lines(one) - own_lines(two), own_lines(two) - own_lines(one)
    # A file that is rewritten without the rest of its program may need a start-up call of its own.
    extra = [place for place in extra if "restore_tf1_behavior" not in place[1]]
    assert (list(missing), extra, code) == ([], [], expected), step
    assert report("--dry-run", two)["files"] == []


MAIN = f"{IMPORT}import net\nprint tf.Session().run(net.thin(1))\n"
NET = f"{IMPORT}def thin(x):\n    return tf.nn.dropout(x, 0.9), len(x) / 2\n"


def questions(*arguments):
    findings = report(*arguments)["findings"]
    return [(f["path"], f["line"]) for f in findings if "again with `--from" in f["fix"]]


def test_code_that_is_written_after_the_rewrite_keeps_its_meaning(tree):
    write(tree, {"main.py": MAIN, "net.py": NET})
    tfmigrate("rewrite", ".")
    with open("net.py", "a") as file:
        file.write("def later(x):\n    return tf.nn.dropout(x, 0.1), 7 / 2\n")
    assert (report(".")["files"], questions(".")) == ([], [])


def test_a_file_that_is_added_after_the_rewrite_is_asked_about(tree):
    write(tree, {"main.py": MAIN, "net.py": NET})
    tfmigrate("rewrite", ".")
    write(tree, {"extra.py": NET})
    with open("net.py", "a") as file:
        file.write("import extra\n")
    later = (tree / "net.py").stat().st_mtime + 5
    os.utime("extra.py", (later, later))
    for _ in range(2):
        assert [path for path, _ in questions(".")] == ["extra.py", "extra.py"]
    assert questions(".", "--from", "tf2,py3") == questions(".") == []
    assert "tf.nn.dropout(x, 0.9), len(x) / 2" in (tree / "extra.py").read_text()


@pytest.mark.parametrize("mended", ["", "# Mended.\n"])
def test_files_that_went_back_are_converted_again(tree, mended):
    write(tree, {"main.py": MAIN, "net.py": NET})
    tfmigrate("rewrite", ".")
    first = (tree / "net.py").read_text()
    write(tree, {"main.py": MAIN, "net.py": NET + mended})
    tfmigrate("rewrite", ".")
    assert (tree / "net.py").read_text() == first + mended


def test_a_file_that_undo_has_left_is_not_converted_twice(tree):
    write(tree, {"main.py": "import net\nprint net\n", "net.py": "x = 7 / 2\n"})
    tfmigrate("rewrite", ".")
    write(tree, {"net.py": "x = 7 // 2\ny = 1 / 2\n"})
    tfmigrate("undo", ".")
    assert [file["path"] for file in report(".")["files"]] == ["main.py"]


def test_a_question_comes_again_until_it_is_answered(tree):
    write(
        tree,
        {"main.py": "#!/usr/bin/python3\nimport lib\n", "lib.py": "sum(xrange(1))\nx = 7 / 2\n"},
    )
    assert questions(".") == questions(".") == [("lib.py", 2)]
    assert questions(".", "--from", "py2") == questions(".") == []
    assert (tree / "lib.py").read_text() == "sum(range(1))\nx = 7 // 2\n"


def test_an_answer_that_changes_nothing_is_kept_until_undo(tree):
    write(tree, {"net.py": NET})
    before = snapshot(tree)
    assert (questions("."), snapshot(tree)) == ([("net.py", 3)], before)
    assert questions(".", "--from", "tf2") == questions(".") == []
    tfmigrate("undo", ".")
    assert snapshot(tree) == before


def test_a_pin_above_the_path_counts_and_stays(tree):
    write(tree, {"requirements.txt": "tensorflow==1.4\n", "src/net.py": NET})
    assert [file["path"] for file in report("src")["files"] if not file["shim"]] == ["net.py"]
    assert "tf.compat.v1.nn.dropout" in (tree / "src/net.py").read_text()


@pytest.mark.parametrize(
    ("text", "said"), [("{", "damaged"), ('{"version": 2}', "newer"), ("[]", "damaged")]
)
def test_decisions_that_cannot_be_read_stop_the_run(tree, text, said):
    write(tree, {"net.py": NET, ".tfmigrate/decisions.json": text})
    result = tfmigrate("rewrite", ".")
    assert (result.exit_code, said in result.stderr) == (2, True)

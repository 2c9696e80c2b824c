"""What `verify` says when a program fails. Few of these programs need TensorFlow."""

import ast
import json
import os
import sys

import pytest

from tests.migrator.test_verify import (
    DRAINING,
    migrated,
    needs_tensorflow,
    on_both_tensorflows,
    verify,
)
from tests.migrator.trees import CHECKOUT, snapshot, write
from tests.proof.running import TF1_PYTHON
from tfmigrate.verify.causes import fix_for
from tfmigrate.verify.failures import own_lines
from tfmigrate.verify.lowering import lowered
from tfmigrate.verify.raised import CodeLine, Fate, Raised

OLD_LINE = "print 'started'\n"  # So that the file is rewritten, and its original stored.
PYTHON2 = os.environ.get("TFMIGRATE_TF1_PYTHON2")  # Python 2.7 with TensorFlow 1.15.0.
needs_python2 = pytest.mark.skipif(not PYTHON2, reason="needs TFMIGRATE_TF1_PYTHON2")


def spoiled(tree, program, old="SOUND", new="SPOILED", *options):
    """The result for a program in which `old` became `new` after the rewrite."""
    migrated(tree, {"main.py": OLD_LINE + "SOUND, SPOILED = 1, 0\n" + program})
    head, text = (tree / "main.py").read_text().split("= 1, 0\n")
    assert old in text
    (tree / "main.py").write_text(head + "= 1, 0\n" + text.replace(old, new))
    return verify(".", *options, "--", "main.py")


def test_a_crash_shows_only_the_programs_own_frames_and_the_fix(tree):
    program = "import json\ndef save(name):\n    return json.dumps(name)\nsave('a')\n"
    result = spoiled(tree, program, "'a'", "b'a'")
    assert result.exit_code == 1
    frames = [line.strip() for line in result.stdout.splitlines() if "File " in line]
    assert frames == ['File "main.py", line 6, in <module>', 'File "main.py", line 5, in save']
    assert "return json.dumps(name)" in result.stdout
    assert "Fix: Python 3 keeps bytes and text apart" in result.stdout
    assert "ifferent data" not in result.stdout


THREAD = """\
import queue, threading
batches = queue.Queue()
def fill():
    batches.put(1 / SOUND)
threading.Thread(target=fill).start()
batches.get()
"""


def test_a_dead_thread_is_the_failure_and_not_the_wait_that_follows(tree):
    result = spoiled(tree, THREAD, "SOUND", "SPOILED", "--timeout", "20", "--format", "json")
    assert result.exit_code == 1
    side = json.loads(result.stdout)["migrated"]
    assert side["error"].startswith("a thread died: main.py:")
    assert side["failure"]["exceptions"][0]["type"] == "ZeroDivisionError"


def test_a_dead_child_process_counts(tree):
    program = (
        "import multiprocessing as m\np = m.get_context('fork').Process(target=lambda: 1 % SOUND)"
    )
    result = spoiled(tree, program + "\np.start()\np.join()\n")
    assert result.exit_code == 1
    assert "ZeroDivisionError" in result.stdout


SWALLOWING = """\
def label(text):
    try:
        number = int(text)
        return int("1" * SOUND) + number
    except Exception:
        return 0
label("x"), label("2")
"""


def test_an_exception_that_is_swallowed_only_after_migration_is_a_failure(tree):
    result = spoiled(tree, SWALLOWING)
    assert result.exit_code == 1
    assert "the `except` at main.py:7 swallowed an exception: main.py:6" in result.stdout
    assert "'x'" not in result.stdout


@pytest.mark.parametrize(
    "program",
    [
        SWALLOWING.replace("SOUND", "1") + "SOUND\n",
        "try:\n    __import__('os' if SOUND else 'absent')\nexcept ImportError:\n    pass\n",
        "try:\n    next(iter([1] * SOUND))\nexcept StopIteration:\n    pass\n",
        "import threading\nt = threading.Thread(target=lambda: SOUND % 0)\nt.start()\nt.join()\n",
    ],
)
def test_what_the_original_met_too_or_steers_by_is_no_failure(tree, program):
    result = spoiled(tree, program)
    assert result.exit_code == 2
    assert "nothing was captured" in result.stderr


def test_an_exit_shows_the_last_output_without_log_lines(tree):
    noise = "W0102 14:00:00.000000 140 deprecation.py:50] old"
    result = spoiled(tree, f"print({noise!r})\nprint('no data')\nraise SystemExit(1 - SOUND)\n")
    assert result.exit_code == 1
    assert "| no data" in result.stdout
    assert noise not in result.stdout


def test_a_hang_shows_where_the_program_was(tree):
    program = "import time\ntime.sleep(0 if SOUND else 99)\n"
    result = spoiled(tree, program, "SOUND", "SPOILED", "--timeout", "3")
    assert result.exit_code == 1
    assert 'It was here:\n    File "main.py", line 4' in result.stdout


def test_the_migrated_program_runs_although_the_original_cannot(tree):
    result = spoiled(tree, "import absent\n", "import absent", "pass")
    assert result.exit_code == 2
    assert "The original program failed: main.py:3: ModuleNotFoundError" in result.stdout
    assert "Shown: the migrated program" in result.stdout
    assert "Not shown: that its data and numbers" in result.stdout


def notebook(*cells):
    listed = [{"cell_type": "markdown", "source": "# Title"}]
    listed += [{"cell_type": "code", "source": cell, "outputs": []} for cell in cells]
    return json.dumps({"cells": listed, "metadata": {}, "nbformat": 4})


def test_a_notebook_runs_cell_by_cell_in_its_folder(tree):
    cells = [
        "%matplotlib inline\n!rm -r data\nprint 'old'\n%env SIZE=3",
        "%%writefile made.py\nMADE = 4",
        "%%bash\nrm -r data",
        "%run made.py\nfrom __future__ import division\n"
        "%cd data\nimport os\n%time text = open('a.txt').read()\ndisplay(text)",
        "%%time\nassert (text, os.environ['SIZE'], MADE) == ('a', '3', 4)\nsize = 1 % 1",
    ]
    migrated(tree, {"work/train.ipynb": notebook(*cells), "work/data/a.txt": "a"})
    path = tree / "work/train.ipynb"
    path.write_text(path.read_text().replace("1 % 1", "1 % 0"))
    before = snapshot(tree)
    result = verify(".", "--", "work/train.ipynb")
    assert snapshot(tree) == before
    assert result.exit_code == 1
    assert 'train.ipynb, cell 6", line 3, in <module>\n      size = 1 % 0' in result.stdout
    assert "a command was not run: !rm -r data" in result.stdout


def test_a_file_that_is_no_notebook_is_refused(tree):
    migrated(tree, {})
    write(tree.parent, {"a.ipynb": "[1]"})
    result = verify(".", "--", "../a.ipynb")
    assert result.exit_code == 2
    assert "is not a Jupyter notebook" in result.stderr


@needs_tensorflow
def test_an_op_that_fails_is_a_failure_with_the_line_that_made_it(tree):
    migrated(tree, {"main.py": DRAINING, "table.csv": "1,0.5\n2,1.5\n"})
    text = (tree / "main.py").read_text()
    (tree / "main.py").write_text(text.replace("[[0], [0.0]]", "[[0], [0.0]], field_delim=';'"))
    result = verify(".", "--", "main.py")
    assert result.exit_code == 1
    assert "Expect 2 fields but have 1" in result.stdout
    assert not any(
        word in result.stdout for word in ("ifferent data", "DIFFERS", "-packages", "[[")
    )


@pytest.mark.parametrize(
    ("error", "code", "fix"),
    [
        ("ModuleNotFoundError: No module named 'cv2'", "", "py -m pip install opencv-python"),
        ("ModuleNotFoundError: No module named 'helpers'", "", "PYTHONPATH"),
        ("ModuleNotFoundError: No module named 'cPickle'", "", "pickle`"),
        ("ModuleNotFoundError: No module named 'tfmigrate_compat'", "", "adds the shim"),
        ("ModuleNotFoundError: No module named 'lib.old'", "", "has no `lib.old`"),
        ("AttributeError: module 'numpy' has no attribute 'float'.", "", "Write `float`"),
        ("AttributeError: `np.Inf` was removed in the NumPy 2.0 release.", "", "numpy.inf"),
        ("AttributeError: module 'lib' has no attribute 'old'", "", "release notes"),
        ("ImportError: cannot import name 'imread' from 'scipy.misc' (a.py)", "", "scipy_misc"),
        (
            "AttributeError: module 'tensorflow._api.v2.train' has no attribute 'Saver'",
            "tf.train.Saver()",
            "compat.v1.train.Saver",
        ),
        (
            "AttributeError: module 'tensorflow' has no attribute 'contrib'",
            "tf.contrib.layers.flatten(x)",
            "flatten`",
        ),
        ("NameError: name 'xrange' is not defined", "", "Write `range`"),
        ("TypeError: a bytes-like object is required, not 'str'", "", ".decode()"),
        ('TypeError: can only concatenate str (not "bytes") to str', "", ".decode()"),
        ("RuntimeError: generator raised StopIteration", "", "`return`"),
        ("AttributeError: 'Dataset' object has no attribute 'value'", "", "`[()]`"),
        ("NameError: name 'typo' is not defined", "", None),
        ("KeyError: 'label'", "", None),
    ],
)
def test_known_causes_have_a_fix_and_others_have_none(error, code, fix):
    raised = Raised(Fate.FATAL, *error.split(": ", 1), [CodeLine("a.py", 1, "f", code)])
    found = fix_for(raised, "py", is_migrated=True)
    assert found is None if fix is None else fix in found


def test_warnings_and_their_second_lines_are_noise():
    output = """\
2027-01-02 14:00:00.123456: I tensorflow/core/util/port.cc:153] oneDNN
WARNING:tensorflow:From a.py:1: old is deprecated.
Instructions for updating:
Use new.
/lib/a.py:3: FutureWarning: soon
  old()
step 1
"""
    assert own_lines(output) == ["step 1"]


def test_the_whole_probe_lowers_to_python_2_syntax():
    from fissix import pygram, pytree
    from fissix.pgen2.driver import Driver

    files = [*CHECKOUT.glob("migrator/verify/probe/**/*.py"), CHECKOUT / "migrator/comparison.py"]
    for file in files:
        text = lowered(file.read_text("utf-8"), "backports")
        tree = Driver(pygram.python_grammar_no_print_statement, pytree.convert).parse_string(text)
        kinds = {pytree.type_repr(node.type) for node in tree.pre_order()}
        words = {leaf.value for leaf in tree.leaves()}
        assert kinds.isdisjoint({"star_expr", "annassign", "tname", "yield_arg"}), file
        assert words.isdisjoint({"->", "nonlocal", ":="}), file
        signatures = [node for node in ast.walk(ast.parse(text)) if type(node) is ast.arguments]
        assert not any(each.kwonlyargs or each.posonlyargs for each in signatures), file


def test_lowered_code_computes_the_same():
    program = """\
a: int = 1
b, *c, d = [*range(3), a, 5]
e = {**{"x": 1}, "y": [n for n in c]}, {n: n for n in c}, (*c, 1), {*c}
def f(*args: int, **keywords: int) -> object:
    yield from (args, keywords)
result = b, c, d, e, list(f(*c, 1, **e[0], z=2)), f"{a!r:>3}{{{d}", max([], default=7)
"""
    backports = {}
    exec((CHECKOUT / "migrator/verify/probe/backports.py").read_text("utf-8"), backports)
    before, after = {}, {"_backports": type(sys)("backports")}
    vars(after["_backports"]).update(backports)
    exec(program, before)
    exec(lowered(program, "backports").split("as _backports\n")[1], after)
    assert after["result"] == before["result"]


@pytest.mark.tf1
@needs_python2
def test_on_python_2_the_original_runs_as_it_was(tree):
    library = (
        "import words\nassert 'a' == b'a' and 7 / 2 == 3\nfile('notes.txt', 'w').write('new')\n"
    )
    files = {"tool/__init__.py": "", "tool/words.py": "print 'words'\n", "tool/text.py": library}
    main = "import tool.text\nprint 'é'\nraise KeyError(type(u'a'))\n"
    migrated(tree, {**files, "tool/main.py": f"# coding: utf-8\n{main}", "notes.txt": "old"})
    before = snapshot(tree)
    result = verify(".", "--tf1-python", PYTHON2, "--", "-m", "tool.main")
    assert snapshot(tree) == before
    assert "tool/main.py:4: KeyError: <type 'unicode'>" in result.stderr


OLD_TRAINING = """\
import random
import tensorflow as tf

words = tf.train.slice_input_producer([["a", "bb", "ccc"], [1.0, 2.0, 3.0]])
word, target = tf.train.shuffle_batch(words, 2, 8, 2)
scale = tf.placeholder(tf.float32, [])
weight = tf.get_variable("weight", [8])
loss = tf.reduce_sum(tf.nn.dropout(weight * scale, 0.5) - tf.reduce_sum(target)) ** 2
step = tf.train.AdamOptimizer(0.1).minimize(loss)
with tf.train.MonitoredSession() as session:
    for number in xrange(9):
        print session.run([step, loss, word], {scale: random.random() + number / 2})
"""


@pytest.mark.tf1
@needs_python2
def test_data_and_steps_on_python_2_are_the_measure(tree):
    migrated(tree, {"main.py": OLD_TRAINING})
    result = verify(".", "--tf1-python", PYTHON2, "--", "main.py")
    assert result.exit_code == 0, result.output
    assert "TensorFlow 1.15.0, as it was" in result.stdout
    assert "same data in 1 pipeline, and the same model in 3 training steps" in result.stdout


@pytest.mark.tf1
@needs_python2
def test_code_that_is_too_old_for_python_2s_tensorflow_is_sent_to_python_3(tree):
    migrated(tree, {"main.py": "import tensorflow as tf\nprint tf.mul(2, 3)\n"})
    result = verify(".", "--tf1-python", PYTHON2, "--", "main.py")
    assert result.exit_code == 2
    assert "a Python 3.7, or auto" in " ".join(result.stdout.split())


@needs_tensorflow
def test_the_strings_of_a_python_2_program_are_compared_as_bytes(tree):
    migrated(tree, {"main.py": OLD_TRAINING})
    assert "same data in 1 pipeline" in verify(".", "--", "main.py").stdout


@pytest.mark.tf1
def test_the_shim_that_converted_code_needs_loads_on_python_3_7(tree):
    modules = "old_flags, python2, python2_random"
    migrated(tree, {"main.py": f"{OLD_LINE}from tfmigrate_compat import {modules}\n"})
    result = verify(".", "--tf1-python", TF1_PYTHON, "--", "main.py")
    assert "nothing was captured" in result.stderr, result.output


def test_a_set_of_text_has_one_order_whatever_the_hashes(tree, tmp_path):
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\nPYTHONHASHSEED=5 exec '{sys.executable}' \"$@\"\n")
    python.chmod(0o755)
    program = "s = set('abcdefgh')\nraise KeyError(''.join(s), [c for c in s - {'a'}], [*s])\n"
    migrated(tree, {"main.py": program})
    result = verify(".", "--tf1-python", python, "--format", "json", "--", "main.py")
    report = json.loads(result.stdout)
    assert "KeyError" in report["original"]["error"]
    assert report["original"]["error"] == report["migrated"]["error"]


SAVING = """\
import contextlib, os, sys
import tensorflow as tf

def words(text):
    return text + b"!"

folder = sys.argv[1]
with tf.Graph().as_default() as graph:
    weight = tf.get_variable("weight", initializer=1.0)
    step = tf.train.GradientDescentOptimizer(0.1).minimize(weight * weight)
    said = tf.py_func(words, [tf.constant("a")], tf.string)
    saver = tf.train.Saver()
with contextlib.closing(tf.Session(graph=graph)) as session:
    session.run(weight.initializer)
    session.run(step)
    saver.save(session, os.path.join(folder, "model"))
    saver.restore(session, os.path.join(folder, "model"))
    saver.restore(session, tf.train.latest_checkpoint(folder))
    assert tf.train.NewCheckpointReader(folder + "/model").get_tensor("weight") < 1
    try:
        session.run(said)
    finally:
        while True:
            session.run(step)
"""


@needs_tensorflow
@on_both_tensorflows
def test_a_callbacks_failure_shows_through_a_finally_and_checkpoints_stay_apart(tree, tf1_python):
    migrated(tree, {"main.py": SAVING, "out/model.index": "trained for a week"})
    (tree / "main.py").write_text((tree / "main.py").read_text().replace('b"!"', '"!"'))
    before = snapshot(tree)
    options = ["--tf1-python", tf1_python] if tf1_python else []
    result = verify(".", *options, "--", "main.py", tree / "out")
    assert snapshot(tree) == before
    assert result.exit_code == 1, result.output
    assert 'in words\n      return text + "!"' in result.stdout
    assert "The op was made here:" in result.stdout
    assert "Fix: Python 3 keeps bytes and text apart" in result.stdout
    assert not any(word in result.stdout for word in ("DIFFERS", "-packages", "[["))

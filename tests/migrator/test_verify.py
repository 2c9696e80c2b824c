"""`tfmigrate verify`, as a user runs it."""

import ast
import json
import re
import shutil
import sys
from importlib.util import find_spec

import pytest

from tests.migrator.trees import CHECKOUT, OLD, snapshot, tfmigrate, write
from tests.proof.running import TF1_PYTHON
from tfmigrate.commands.verify import command

needs_tensorflow = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")
on_both_tensorflows = pytest.mark.parametrize(
    "tf1_python",
    [pytest.param(None, id="current"), pytest.param(TF1_PYTHON, id="tf1", marks=pytest.mark.tf1)],
)

READER = """
def {name}(files):
    names = tf.train.string_input_producer(files, num_epochs={epochs}, shuffle={shuffle})
    _, record = tf.FixedLengthRecordReader(17).read(names)
    raw = tf.decode_raw(record, tf.uint8)
    image = tf.cast(tf.reshape(raw[1:], [4, 4, 1]), tf.float32) / 255
    image = {augmented}
    label = tf.cast(raw[0], tf.int32)
    return {batch}
"""
ORDERED = {"shuffle": False, "augmented": "image", "batch": "tf.train.batch([image, label], 4)"}
SHUFFLED = ORDERED | {"shuffle": True, "batch": "tf.train.shuffle_batch([image, label], 4, 20, 8)"}
RANDOM = SHUFFLED | {"augmented": "tf.image.random_brightness(image, 0.5)"}
CROPPED = "tf.image.random_contrast(tf.random_crop(image, [2, 3, 1]), 0.5, 2)"
NOISY = "tf.reshape(tf.py_func(lambda x: x + np.random.rand(), [image], tf.float32), [4, 4, 1])"
BUCKETS = "tf.contrib.training.bucket_by_sequence_length(label, [image, label], 4, [5])[1]"
# Each pipeline, the edit that spoils it, and the comparison that should notice.
PIPELINES = {
    "ordered": (ORDERED, 2, None, None),
    "shuffled": (SHUFFLED, 2, None, None),
    "augmented": (RANDOM, None, None, None),
    "cropped": (SHUFFLED | {"augmented": CROPPED}, None, None, None),
    "called_back": (SHUFFLED | {"augmented": NOISY}, None, None, None),
    "bucketed": (ORDERED | {"batch": BUCKETS}, 2, None, None),
    "scale": (RANDOM, None, ("/ 255", "/ 256"), "multiset"),
    "shard": (RANDOM, None, ("tensor(files)", "tensor(files[1:])"), "multiset"),
    "epochs": (SHUFFLED, 2, ("repeat(2)", "repeat(4)"), "count"),
    "labels": (RANDOM, None, ("raw[:, 0]", "raw[:, 1] % 10"), "multiset"),
    "unbatched": (ORDERED | {"batch": "image, label"}, 2, ("/ 255", "/ 256"), "sequence"),
    "order": (ORDERED, 2, (".batch(", ".shuffle(24, seed=1).batch("), "sequence"),
    "augmentation": (RANDOM, None, ("image, 0.5", "image, 0.1"), "multiset"),
}
# Their inner stages deliver what another of them does, so one too many would shift the pairs.
PREFETCHED = f"tf.contrib.slim.prefetch_queue.prefetch_queue({ORDERED['batch']}).dequeue()"
REBATCHED = f"tf.train.batch({ORDERED['batch']}, 4, enqueue_many=True)"
NUMBERED = "tf.contrib.training.bucket([image, label], label % 2, 4, 2)[1]"
STAGED = {
    "prefetched": (ORDERED | {"batch": PREFETCHED}, 1, None, None),
    "rebatched": (ORDERED | {"batch": REBATCHED}, 2, None, None),
    "bucketed": (ORDERED | {"batch": BUCKETS}, 3, None, None),
    "numbered": (ORDERED | {"batch": NUMBERED}, 4, None, None),
    "sound": (ORDERED, 5, None, None),
    "scale": (ORDERED, 6, ("/ 255", "/ 256"), "sequence"),
}
TRAINING = """
if tf.gfile.Exists(sys.argv[1]):
    tf.gfile.DeleteRecursively(sys.argv[1])
tf.gfile.MakeDirs(sys.argv[1])
with tf.gfile.GFile("notes.txt", "w") as file:
    file.write("new")
weight = tf.get_variable("weight", [])
loss = sum(weight * tf.reduce_mean(f(["a.bin", "b.bin"])[0]) for f in ({names}))
step = tf.train.GradientDescentOptimizer(0.1).minimize(loss, tf.train.create_global_step())
with tf.train.MonitoredTrainingSession(checkpoint_dir=sys.argv[1]) as session:
    while not session.should_stop():
        session.run(step)
"""
DRAINING = """\
import tensorflow as tf

names = tf.train.string_input_producer(["table.csv"], num_epochs=1, shuffle=False)
_, line = tf.TextLineReader().read(names)
number, value = tf.decode_csv(line, [[0], [0.0]])
number, value = tf.train.batch([number, value * 2], 1)
with tf.Session() as sess:
    sess.run(tf.local_variables_initializer())
    tf.train.start_queue_runners(sess)
    try:
        while True:
            print(sess.run([number, value]))
    except tf.errors.OutOfRangeError:
        pass
"""


def verify(*arguments):
    return tfmigrate("verify", *arguments)


def migrated(tree, files, *options):
    write(tree, {"old.py": OLD, **files})
    assert tfmigrate("rewrite", ".", *options).exit_code in (0, 1)


def spoiled(tree, pipelines, *rewrite_options):
    """Migrate a program that trains on these pipelines, then make each one's edit."""
    readers = [READER.format(name=n, epochs=p[1], **p[0]) for n, p in pipelines.items()]
    program = ["import sys\nimport numpy as np\nimport tensorflow as tf\n", *readers]
    records = [bytes([n % 10, *((n * 7 + i * i) % 256 for i in range(16))]) for n in range(12)]
    files = {
        "train.py": "\n".join([*program, TRAINING.format(names=", ".join(pipelines))]),
        "a.bin": b"".join(records[:6]),
        "b.bin": b"".join(records[6:]),
        "out/model.ckpt.index": "trained for a week",
        "notes.txt": "old",
    }
    migrated(tree, files, *rewrite_options)
    text = (tree / "train.py").read_text()
    for name, (_, _, edit, _) in pipelines.items():
        if edit:
            head, tail = text.split(f"def {name}(")
            assert edit[0] in tail.split("\ndef ")[0]
            text = f"{head}def {name}({tail.replace(*edit, 1)}"
    (tree / "train.py").write_text(text)


def comparisons(tree, pipelines, tf1_python):
    """Those that `verify` makes for each pipeline, having noticed each edit and nothing else."""
    before = snapshot(tree)
    options = ["--tf1-python", tf1_python] if tf1_python else []
    result = verify(".", *options, "--format", "json", "--", "train.py", tree / "out")

    assert snapshot(tree) == before
    assert result.exit_code == 1, result.stderr
    report = json.loads(result.stdout)
    assert report["migrated"]["error"] is None
    assert report["original"]["ran_on"] == ("tf1" if tf1_python else "current")
    found = dict(zip(pipelines, report["pipelines"], strict=True))
    made = {name: [check["comparison"] for check in p["checks"]] for name, p in found.items()}
    failed = {name: None if p["same"] else made[name][-1] for name, p in found.items()}
    assert failed == {name: pipeline[3] for name, pipeline in pipelines.items()}
    return made


@needs_tensorflow
@on_both_tensorflows
def test_each_spoiled_pipeline_differs_the_others_do_not_and_no_file_changes(tree, tf1_python):
    spoiled(tree, PIPELINES)
    made = comparisons(tree, PIPELINES, tf1_python)
    assert "sequence" in made["ordered"]
    assert "multiset" in made["shuffled"]
    assert "statistics" in made["augmented"]


@needs_tensorflow
@on_both_tensorflows
def test_a_pipeline_that_the_shim_builds_in_stages_counts_once(tree, tf1_python):
    spoiled(tree, STAGED, "--ignore", "queues")
    assert "tf.data" not in (tree / "train.py").read_text()
    assert comparisons(tree, STAGED, tf1_python).keys() == STAGED.keys()


@needs_tensorflow
def test_an_eager_loop_is_compared_with_the_session_that_it_replaced(tree):
    migrated(tree, {"main.py": DRAINING, "table.csv": "1,0.5\n2,1.5\n3,2.5\n"})
    assert "Session" not in (tree / "main.py").read_text()
    result = verify(".", "--", "main.py")
    assert result.exit_code == 0, result.output
    assert "with its names mapped" in result.stdout
    assert "sequence: all 3 examples" in result.stdout


MONITORED = """\
import tensorflow as tf
numbers = tf.train.batch([tf.train.range_input_producer(6, 1, shuffle=False).dequeue()], 2)
with tf.train.MonitoredSession() as sess:
    while not sess.should_stop():
        print(sess.run(tf.get_default_graph().as_graph_element(numbers)))
"""


@needs_tensorflow
def test_a_sessions_readiness_check_is_no_step_once_the_last_variable_has_gone(tree):
    migrated(tree, {"main.py": MONITORED})
    assert "MonitoredSession" in (tree / "main.py").read_text()
    result = verify(".", "--", "main.py")
    assert result.exit_code == 0, result.output


@needs_tensorflow
def test_a_buckets_number_is_not_replayed_as_a_column(tree):
    fixtures = CHECKOUT / "fixtures"
    shutil.copytree(fixtures / "data", tree, dirs_exist_ok=True)
    migrated(tree, {p.name: p.read_text() for p in (fixtures / "buckets/before").glob("*.py")})
    result = verify(".", "--", "main.py")
    assert result.exit_code == 0, result.output


PADDED = """\
import tensorflow as tf

sentences = tf.data.Dataset.range(3, 40).map(lambda n: tf.range(3, n + 1)).shuffle(40)
batch = sentences.padded_batch(4, [None], tf.constant(2, tf.int64))
tf.Session().run(batch.make_one_shot_iterator().get_next())
"""


@needs_tensorflow
@pytest.mark.parametrize(("padding", "status"), [(2, 0), (1, 1)])
def test_shuffled_batches_that_end_in_a_token_are_compared_unshuffled(tree, padding, status):
    migrated(tree, {"main.py": PADDED})
    script = tree / "main.py"
    script.write_text(script.read_text().replace("constant(2,", f"constant({padding},"))
    assert verify(tree, "--", "main.py").exit_code == status


CHANGES = """\
import os, pathlib, shutil, sqlite3, subprocess, sys
root = pathlib.Path(sys.argv[1])
(root / "logs/new/deep").mkdir(parents=True)
with open(root / "logs/run.txt", "a") as file:
    file.write(" more")
assert (root / "logs/run.txt").read_text() == "old more"
os.rename(root / "logs/run.txt", root / "logs/new/moved.txt")
shutil.copy(root / "data/a/x.txt", root / "data/kept.txt")
assert sum(len(files) for _, _, files in os.walk(root / "data")) == 2
assert sorted(os.listdir(root / "logs")) == ["new"]
os.chmod(root / "data/a/x.txt", 0o600)
os.remove(root / "data/a/x.txt")
shutil.rmtree(root / "checkpoints")
assert not os.path.exists(root / "checkpoints")
os.makedirs(root / "checkpoints")
assert os.listdir(root / "checkpoints") == []
(root / "link.txt").write_text("through a link")
sqlite3.connect(str(root / "results.db")).execute("create table t (x)")
os.system("rm -r data")
os.system("mkdir -p %s/runs/a %s/runs/b" % (root, root))
subprocess.call(["mkdir", str(root / "runs/c"), str(root / "no/parent")])
os.system("mkdir %s/runs/d && echo made" % root)
assert sorted(os.listdir(root / "runs")) == ["a", "b", "c"] and not (root / "no").exists()
subprocess.check_call(["rm", "-r", "logs"])
os.makedirs(root / "data/a", exist_ok=True)
os.makedirs(root.resolve().parent, exist_ok=True)
assert os.path.isdir(os.path.realpath(root.resolve().parent))
assert os.path.realpath(root / "data/a").endswith("/project/data/a")
assert [path.name for path in root.rglob("y.txt")] == ["y.txt"]
assert {entry.name for entry in os.scandir(root) if entry.is_symlink()} == {"link.txt"}
assert os.readlink(root / "link.txt").endswith("data/kept.txt")
assert (root / "data/kept.txt").read_text() == "through a link"
shutil.copytree(root / "deep", root / "copy", symlinks=True)
shutil.copytree(root / "copy", root / "second", symlinks=True)
assert not (root / "second/er").is_symlink() and shutil.disk_usage(root / "second").total
assert os.path.exists(root / "deep/../copy")
os.symlink((root / "copy").absolute(), root / "latest")
(root / "latest/z.txt").write_text("z")
assert (root / "copy/z.txt").read_text() == "z"
os.chdir(root / "data")
open("kept.txt", "w").close()
"""


@pytest.mark.parametrize("absolute", [False, True])
def test_the_program_sees_its_changes_and_the_user_sees_none(tree, absolute):
    names = [
        "logs/run.txt",
        "data/a/x.txt",
        "data/kept.txt",
        "checkpoints/1/model",
        "deep/er/y.txt",
    ]
    migrated(tree, {"main.py": CHANGES, **dict.fromkeys(names, "old")})
    (tree / "link.txt").symlink_to("data/kept.txt")
    before = snapshot(tree)
    result = verify(".", "--", "main.py", tree if absolute else ".")
    assert snapshot(tree) == before
    assert result.exit_code == 2
    assert "nothing was captured" in result.stderr


def test_the_original_is_the_stored_text_however_it_is_imported(tree):
    migrated(tree, {"tool/__init__.py": "", "tool/main.py": "print 'old'\nraise KeyError(1)\n"})
    (tree / "tool/main.py").write_text("raise KeyError(2)\n")
    on_tf1 = ["--tf1-python", sys.executable, "--", "tool/main.py"]
    inline = ["--", "-c", "import tool.main"]
    for arguments in (["--", "tool/main.py"], ["--", "-m", "tool.main"], inline, on_tf1):
        result = verify(".", *arguments)
        assert result.exit_code == 2
        assert re.search(r"original program failed: tool/main.py:\d+: KeyError: 1", result.stderr)


def test_a_hanging_program_meets_the_time_limit(tree):
    migrated(tree, {"main.py": "import time\ntime.sleep(600)\n"})
    result = verify(".", "--timeout", "0.5", "--", "main.py")
    assert result.exit_code == 2
    assert "time limit of 0.5 seconds" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--", "absent.py"], "there is no script absent.py"),
        (["--", "python3", "old.py"], "and not python3"),
        (["--python", "absent", "--", "old.py"], "absent cannot be run"),
        (["--tf1-python", "true", "--", "old.py"], "must be Python 3.7 or later"),
        ([], "Missing argument"),
    ],
)
def test_bad_input_gets_a_clear_error(tree, arguments, message):
    migrated(tree, {})
    result = verify(".", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_tree_that_was_not_rewritten_is_refused(tree):
    write(tree, {"old.py": OLD})
    result = verify(".", "--", "old.py")
    assert result.exit_code == 2
    assert "Run `tfmigrate rewrite`" in result.stderr


def test_the_probe_needs_only_python_3_7_and_tensorflow():
    files = [*CHECKOUT.glob("migrator/verify/probe/**/*.py"), CHECKOUT / "migrator/comparison.py"]
    imported = set()
    for path in files:
        for node in ast.walk(ast.parse(path.read_bytes(), feature_version=(3, 7))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    assert imported - sys.stdlib_module_names == {"numpy", "tensorflow"}


def test_every_option_is_described():
    options = {name for p in command.params for name in p.opts if name.startswith("--")}
    text = (CHECKOUT / "docs/verify.md").read_text("utf-8")
    assert set(re.findall(r"(?m)^\| `(--[\w-]+)", text)) == options

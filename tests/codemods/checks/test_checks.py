import gc
from weakref import ref

import pytest

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.engine.check import check_sources
from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.rules import all_rules
from tfmigrate.codemods.rules.checks.inspection import Inspection
from tfmigrate.codemods.rules.rule import Check

CHECKS = [rule for rule in all_rules() if isinstance(rule, Check)]
HEADER = "import numpy as np\nimport tensorflow as tf\nslim = tf.contrib.slim\n"
EPOCHS = """\
dataset = tf.data.Dataset.range(8).batch(2){}
element = dataset.make_one_shot_iterator().get_next()
sess = tf.Session()
for epoch in range(3):
    for step in range(4):
        sess.run(element * 2)
"""
QUEUE = """\
_, line = tf.TextLineReader().read(tf.train.string_input_producer(["a"], num_epochs={}))
sess = tf.Session()
{}
sess.run(line)
"""
START = "tf.train.start_queue_runners(sess)"
MATCH = "tf.train.match_filenames_once(a)\ntf.Session().run(tf.{}_variables_initializer())\n"
RECORDS = """\
def _int64(value):
    return tf.train.Feature(int64_list=tf.train.Int64List(value=[value]))
def _bytes(value):
    return tf.train.Feature(bytes_list=tf.train.BytesList(value=[value]))
raw = pixels.astype(np.float32).tobytes()
tf.train.Features(feature={{"n": _int64(1), "raw": _bytes(raw), "name": _bytes(b"a")}})
spec = {{"n": tf.FixedLenFeature({}), "raw": tf.FixedLenFeature([], tf.string)}}
image = tf.decode_raw(tf.parse_single_example(record, spec)["raw"], tf.{})
"""
SKIP = """\
def parse(record):
    if {}:
        return None
    return record
dataset = tf.data.TextLineDataset("a").map(parse)
"""
WRAPPED = SKIP.replace("(record)", "(record, dry_run)").replace(
    "(parse)", "(lambda r: parse(r, DRY))"
)
CHOICE = "tf.data.TextLineDataset('a').map(lambda line: line if {} else None)\n"
FILTER = "dataset = tf.data.TextLineDataset('a').filter(lambda line: {})\n"
MASK = """\
images, labels = dataset.make_one_shot_iterator().get_next()
kept = tf.boolean_mask(images, labels > 0)
first = kept[{}]
"""
BATCHED = "dataset = tf.data.Dataset.from_tensor_slices((x, y)).batch(4)\n"
MASK_IN_MAP = """\
dataset = tf.data.Dataset.range(9){}
for i in range(4):
    dataset.make_one_shot_iterator().get_next()[i]
"""
FETCHED = """\
rows = tf.train.batch({{"x": x}}, 4)["x"]
for _ in range(2):
    rows = rows[:3]
    kept = tf.{}(rows, rows > 0)
    while more(): kept = sess.run(kept)
    kept[0, 1]
"""
MASKING = ".map(lambda x: tf.boolean_mask(x, x > 2))"
PROVIDER = "slim.dataset_data_provider.DatasetDataProvider({})\n"
SLIM = "slim.dataset.Dataset('a', tf.{}, slim.tfexample_decoder.TFExampleDecoder(a, b), 1, {{}})\n"

# The check, the line that it names, a faulty program, and the same program mended.
CASES = [
    ("exhausted-iterator", 5, EPOCHS.format(""), EPOCHS.format(".repeat()")),
    ("uninitialized-epochs", 4, QUEUE.format(1, START), QUEUE.format(None, START)),
    ("uninitialized-epochs", 4, MATCH.format("global"), MATCH.format("local")),
    ("unstarted-queues", 7, QUEUE.format(None, ""), QUEUE.format(None, START)),
    ("impossible-feature", 4, "tf.FixedLenFeature([], tf.uint8)", "tf.VarLenFeature(tf.int64)"),
    *(
        ("writer-mismatch", line, RECORDS.format(*wrong), RECORDS.format("[], tf.int64", "float32"))
        for line, wrong in [
            (10, ("[], tf.float32", "float32")),
            (10, ("[3], tf.int64", "float32")),
            (11, ("[1], tf.int64", "uint8")),
        ]
    ),
    ("none-as-skip", 6, SKIP.format("tf.equal(record, '')"), SKIP.format("FLAGS.dry_run")),
    ("none-as-skip", 6, WRAPPED.format("tf.equal(record, '')"), WRAPPED.format("dry_run")),
    ("none-as-skip", 4, CHOICE.format("line > ''"), CHOICE.format("FLAGS.keep")),
    ("none-as-skip", 4, FILTER.format("line is not None"), FILTER.format("tf.equal(line, '')")),
    ("mask-after-batch", 9, FETCHED.format("boolean_mask"), FETCHED.format("gather")),
    ("mask-after-batch", 7, BATCHED + MASK.format(3), BATCHED + MASK.format(":3")),
    (
        "mask-after-batch",
        6,
        MASK_IN_MAP.format(".batch(4)" + MASKING),
        MASK_IN_MAP.format(MASKING + ".batch(4)"),
    ),
    (
        "provider-given-dataset",
        4,
        PROVIDER.format("tf.data.TFRecordDataset('a').map(parse)"),
        PROVIDER.format("flowers.get_split('train')"),
    ),
    ("decoder-behind-text", 4, SLIM.format("TextLineReader"), SLIM.format("TFRecordReader")),
]


@pytest.mark.parametrize(("name", "line", "faulty", "sound"), CASES, ids=[c[0] for c in CASES])
def test_a_fault_is_named_and_its_mended_twin_is_not(name, line, faulty, sound):
    (finding,) = check_sources({"main.py": HEADER + faulty})
    assert (finding.rule, finding.line) == (name, line)
    assert "You would see" in finding.message
    assert finding.fix
    assert check_sources({"main.py": HEADER + sound}) == []


def test_every_check_has_a_case():
    assert {check.name for check in CHECKS} == {name for name, *_ in CASES}


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.name)
def test_an_example_has_its_own_fault_and_no_other(check):
    assert [finding.rule for finding in check_sources({"main.py": check.before})] == [check.name]


def test_epochs_are_told_by_the_loops_names_and_not_by_its_comments():
    code = HEADER + EPOCHS.format("").replace("epoch in range(3)", "i in range({}\n)")
    assert check_sources({"main.py": code.format("3  # Not epochs.")}) == []
    (finding,) = check_sources({"main.py": code.format("  # Many.\n config['epochs']")})
    assert finding.fix == "dataset.repeat()"


@pytest.mark.parametrize(
    ("feature", "is_fault"),
    [
        ("_bytes(np.asarray(a, 'float64').tobytes())", True),
        ("_bytes(np.asarray(a, '<f4').tobytes())", False),
        ("tf.train.Feature(bytes_list=tf.train.BytesList(value=rows))", False),
        ("library.feature(raw)", False),
    ],
)
def test_a_writer_counts_only_where_its_source_shows_the_dtype(feature, is_fault):
    code = RECORDS.format("[], tf.int64", "float32").replace("_bytes(raw)", feature)
    assert bool(check_sources({"main.py": HEADER + code})) is is_fault


def test_no_check_parses_a_file_without_its_names(monkeypatch):
    monkeypatch.setattr(Project, "module", None)
    code = (
        "import tensorflow as tf\n# boolean_mask, FixedLenFeature\ntf.Session().run(pool.map(f))\n"
    )
    assert check_sources({"main.py": code}) == []


def test_the_checks_share_their_facts_until_the_run_ends(monkeypatch):
    made, init = [], Inspection.__init__
    monkeypatch.setattr(
        Inspection, "__init__", lambda *args: (made.append(ref(args[0])), init(*args))[1]
    )
    check_sources({"main.py": HEADER + EPOCHS.format("")})
    gc.collect()
    assert [inspection() for inspection in made] == [None]


def test_a_crash_in_one_check_is_an_error_and_the_others_go_on(monkeypatch):
    monkeypatch.setattr("tfmigrate.codemods.rules.checks.exhausted_iterator._is_one_pass", None)
    findings = check_sources({"main.py": HEADER + EPOCHS.format("") + "tf.VarLenFeature(tf.int8)"})
    assert [(finding.rule, finding.status) for finding in findings] == [
        ("exhausted-iterator", "error"),
        ("impossible-feature", "left"),
    ]


def test_a_fault_is_mentioned_by_rewrite_and_found_again_afterwards():
    result = rewrite_sources({"main.py": HEADER + EPOCHS.format("") + "tf.Variable(0)\n"})
    assert "exhausted-iterator" in [finding.rule for finding in result.findings]
    after = {"main.py": result.changed["main.py"].text}
    assert [finding.rule for finding in check_sources(after)] == ["exhausted-iterator"]


def test_a_fault_that_the_conversion_removes_is_not_mentioned():
    result = rewrite_sources({"main.py": HEADER + QUEUE.format(1, "")})
    assert {finding.status for finding in result.findings} == {"converted"}

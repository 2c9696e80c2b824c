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
CHOICE = "d = tf.data.TextLineDataset('a').map(lambda line: line if {} else None)\n"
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
PAIR = """\
dataset = tf.data.Dataset.from_tensor_slices((x, y)).batch(4)
images, labels = dataset.make_one_shot_iterator().get_next()
sess = tf.Session()
{}
"""
RECORD_PAIR = """\
def read(paths):
    _, record = tf.TFRecordReader().read(tf.train.string_input_producer(paths))
    features = tf.parse_single_example(record, SPEC)
    return tf.decode_raw(features["image"], tf.uint8) / 255, tf.cast(features["label"], tf.int32)
image, label = read(["a"])
with tf.train.MonitoredSession() as sess:
    for _ in range(9):
        show({})
"""
LOGITS = "tf.matmul(images, tf.Variable(w))"
DROPPED = "dataset = tf.data.Dataset.range(8)\n{}dataset.shuffle(8).batch(2)\n"
RESTARTED = """\
dataset = tf.data.Dataset.range(8).batch(2)
iterator = {0}
element, start, sess = iterator.get_next(), iterator.{1}, tf.Session()
sess.run(start)
for epoch in range(3):
    {2}
    for step in range(4):
        sess.run(element)
"""
ITERATORS = [
    ("dataset.make_initializable_iterator()", "initializer"),
    ("tf.data.Iterator.from_structure(tf.int64)", "make_initializer(dataset)"),
]
KEEP = """\
def keep(line):
    if tf.equal(line, ""):
        return {}
    {}
dataset = tf.data.TextLineDataset("a").filter(keep)
"""
FED = """\
rows = tf.placeholder(tf.float32, [8, 2])
row, = tf.train.slice_input_producer([{}])
sess = tf.train.MonitoredSession()
"""
LATE = """\
def inputs(paths):
    return tf.train.batch([tf.train.string_input_producer(paths).dequeue()], 2)
training, sess = inputs(["a"]), tf.Session()
{}
{}
print(sess.run(testing))
"""
TESTING = "testing = inputs(['b'])"
SHAPED = (
    "image = tf.image.decode_png(content{})\n{}\nimages = tf.train.batch([image, label], 4{})\n"
)
RESIZE = "image = tf.image.resize_images(image, [8, 8]) / 255"
SIZED = """\
features = tf.parse_single_example(record, SPEC)
height = tf.cast(features["height"], tf.int32)
image = tf.reshape(tf.decode_raw(features["image"], tf.uint8), tf.stack([{}, 8]))
images = tf.train.shuffle_batch({{"image": image}}, 4, 20, 10)
"""
TWO_MAPS = """\
def large(boxes, name):
    return tf.boolean_mask(boxes, boxes > 2), name
dataset = tf.data.Dataset.from_tensor_slices((a, b)){}.map(large){}
dataset = dataset.map(lambda boxes, name: {}[0])
"""
TWO_PIPELINES = """\
def inputs(rows):
    return tf.data.Dataset.from_tensor_slices(rows).make_one_shot_iterator().get_next()
images, labels = inputs(training)
test_images, test_labels = inputs(testing)
show(sess.run(images), sess.run({}))
"""
DRAINED = """\
iterator = tf.data.Dataset.range(4).make_initializable_iterator()
def drain(sess, element=iterator.get_next()):
    while True:
        try: sess.run(element)
        except tf.errors.OutOfRangeError: break
        {}
sess.run(iterator.initializer)
for _ in range(3):
    drain(sess)
"""
DICT_MAPS = """\
dataset = tf.data.Dataset.from_tensor_slices(rows).map(
    lambda row: {{"all": row, "large": tf.cast(tf.boolean_mask(row, row > 2), tf.int32)}})
dataset = dataset.shuffle(9).map(lambda parts: parts["{}"][0])
"""
JOINED = """\
def read():
    words, label = tf.py_func(load, [], [tf.int64, tf.int64])
    return {}, 1
batch = tf.train.batch_join([read() for _ in range(2)], 4)
"""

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
    *(
        ("separate-fetches", 7, PAIR.format(faulty), PAIR.format(sound))
        for faulty, sound in [
            ("show(images.eval(), labels.eval())", "show(*sess.run([images, labels]))"),
            ("a = sess.run(images); b = sess.run(labels)", "a = images.eval(); b = images.eval()"),
            (
                f"score(sess.run({LOGITS}), sess.run(labels))",
                f"score(sess.run({LOGITS} - labels), sess.run(labels))",
            ),
            (
                "sess.run(step, {x: images.eval(), y: tf.one_hot(labels, 3).eval()})",
                "print(images.eval().shape, labels.eval().shape)",
            ),
            (
                "show(images.eval(), labels.eval())",
                "show(sess.run(net.fit(images)), labels.eval())",
            ),
        ]
    ),
    (
        "separate-fetches",
        11,
        RECORD_PAIR.format("sess.run(image), sess.run(label)"),
        RECORD_PAIR.format("sess.run((image, label))"),
    ),
    ("dropped-dataset", 5, DROPPED.format(""), DROPPED.format("dataset = ")),
    ("dropped-dataset", 5, DROPPED.format(""), DROPPED.format("with self.assertRaises(E): ")),
    *(
        ("exhausted-iterator", 7, RESTARTED.format(*made, "pass"), RESTARTED.format(*made, again))
        for made, again in zip(ITERATORS, ["sess.run([start, a])", "start.run()"], strict=True)
    ),
    ("none-as-skip", 4, FILTER.format("line if ok(line) else None"), FILTER.format("ok(line)")),
    ("none-as-skip", 5, KEEP.format("line", ""), KEEP.format("False", "return True")),
    ("placeholder-in-producer", 5, FED.format("rows * 2"), FED.format("tf.Variable(rows)")),
    ("late-queue", 8, LATE.format(START, TESTING), LATE.format(TESTING, START)),
    ("late-queue", 8, LATE.format(START, TESTING), LATE.format(START, f"{TESTING}; {START}")),
    *(
        ("unknown-shape", 6, SHAPED.format(*faulty), SHAPED.format(*sound))
        for faulty, sound in [
            ((", 3", "", ""), (", 3", "image.set_shape([8, 8, 3])", "")),
            (("", RESIZE, ""), (", channels=3", RESIZE, "")),
            (("", "image = tf.to_float(image)", ""), ("", "", ", dynamic_pad=True")),
            (("", "", ", shapes=None"), ("", "image = prepare(image)", "")),
        ]
    ),
    ("unknown-shape", 7, SIZED.format("height"), SIZED.format(8)),
    *(
        ("mask-after-batch", 7, TWO_MAPS.format(before, "", "boxes"), TWO_MAPS.format(*sound))
        for before, sound in [
            ("", ("", ".filter(lambda boxes, _: tf.size(boxes) > 0)", "boxes")),
            (".batch(4)", (".batch(4)", "", "name")),
        ]
    ),
    ("separate-fetches", 8, TWO_PIPELINES.format("labels"), TWO_PIPELINES.format("test_labels")),
    ("exhausted-iterator", 10, DRAINED.format(""), DRAINED.format("if enough(): break")),
    ("mask-after-batch", 6, DICT_MAPS.format("large"), DICT_MAPS.format("all")),
    ("unknown-shape", 7, JOINED.format("2 * words"), JOINED.format("tf.reshape(words, [3])")),
    ("decoder-behind-text", 4, SLIM.format("TextLineReader"), SLIM.format("TFRecordReader")),
]


@pytest.mark.parametrize(("name", "line", "faulty", "sound"), CASES, ids=[c[0] for c in CASES])
def test_a_fault_is_named_and_its_mended_twin_is_not(name, line, faulty, sound):
    (finding,) = check_sources({"main.py": HEADER + faulty})
    assert (finding.rule, finding.line) == (name, line)
    assert "You would see" in finding.message
    assert finding.fix
    assert check_sources({"main.py": HEADER + sound}) == []


def test_separate_fetches_are_followed_into_the_file_that_builds_the_pipeline():
    builder = HEADER + TWO_PIPELINES.partition("images")[0]
    main = HEADER + "import data\nx, y = data.inputs(rows)\nshow(x.eval(), y.eval())\n"
    (finding,) = check_sources({"data.py": builder, "main.py": main})
    assert (finding.rule, finding.path) == ("separate-fetches", "main.py")


@pytest.mark.parametrize(("steps", "status"), [("", "kept"), (".shuffle(8)", "left")])
def test_a_lost_prefetch_alone_is_no_work_left(steps, status):
    code = f"{HEADER}dataset = tf.data.Dataset.range(8)\ndataset{steps}.prefetch(2)\n"
    assert [finding.status for finding in check_sources({"main.py": code})] == [status]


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
